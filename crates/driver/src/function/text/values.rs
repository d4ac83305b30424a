//! Statements that give a place any value of its type.

use klee_module::interface::{Scalar, ScalarKind, Signature, Type, TypeId};

use super::code::quoted;
use super::roles::{has_word, is_byte, is_char};
use super::spelling::declaration;
use super::{Made, Number, Place, Writer};

/// A harness that would make more objects is written again with less depth.
pub(super) const MOST_OBJECTS: usize = 120;
/// Later lengths stay symbolic, since the paths of all would multiply.
const MOST_FORKED_LENGTHS: usize = 2;

/// Whether a caller gives the pointer itself, and so gives a valid one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Argument,
    Inner,
}

impl Writer<'_> {
    /// Whether every pattern of bits is a value that a caller might pass.
    pub(super) fn is_plain(&self, ty: TypeId) -> bool {
        match self.api.bare(ty) {
            Type::Scalar(scalar) => matches!(scalar.kind, ScalarKind::Integer | ScalarKind::Float),
            Type::Array(element, count) => count.is_some() && self.is_plain(*element),
            Type::Record(record) => {
                let is_plain =
                    |ty| self.is_plain(ty) || record.is_union && self.api.scalar(ty).is_some();
                record.is_complete
                    && !record.is_abridged
                    && !record.has_constructor
                    && !record.has_virtual_functions
                    && record.members.iter().all(|member| is_plain(member.ty))
                    && !self.has_used_length(record)
            }
            _ => false,
        }
    }

    pub(super) fn fill(&mut self, place: &Place, ty: TypeId) -> Made {
        let name = quoted(&place.name);
        match self.api.bare(ty) {
            Type::Scalar(scalar) => self.fill_scalar(place, scalar, false),
            _ if self.is_plain(ty) => {
                let bytes = format!("__typeof__(unsigned char[sizeof {}])", place.code);
                let is_named = !matches!(self.api.bare(ty), Type::Array(..)) && !self.is_cxx;
                let spelt = match self.api.bare(ty) {
                    Type::Array(element, Some(count)) => {
                        let scalar = self.api.scalar(*element);
                        scalar.map(|scalar| format!("__typeof__({}[{count}])", scalar.name))
                    }
                    Type::Record(record) if !is_named => {
                        let is_assignable =
                            record.members.iter().all(|it| !self.api.is_const(it.ty));
                        self.spell_unqualified(ty)
                            .filter(|it| is_assignable && !it.contains(','))
                    }
                    _ => self.spell_unqualified(ty),
                };
                self.body.shape.push(format!("{} bytes", self.size_of(ty)));
                self.line(format!(
                    "KLEE_ANY({}, {}, {name});",
                    spelt.unwrap_or(bytes),
                    place.code
                ));
                self.watch(place);
                if self.api.record(ty).is_some() {
                    self.note_number(place, None);
                }
            }
            Type::Array(element, Some(count)) => {
                self.repeat(&count.to_string(), |this, index| {
                    this.fill(&place.element(index), *element)
                })?;
            }
            Type::Array(_, None) => {}
            Type::Pointer(to) => self.fill_pointer(place, *to, None)?,
            Type::Record(record) => self.fill_record(place, ty, record, None)?,
            _ => return Err(format!("{} has a type that cannot be made", place.name)),
        }
        Ok(())
    }

    /// Gives `size` bytes at `pointer` any contents.
    pub(super) fn fill_data(&mut self, pointer: &str, size: &str, name: &str) {
        self.body.freedoms.data.insert(name.into());
        let name = quoted(name);
        self.line(format!("KLEE_FILL({pointer}, {size}, {name});"));
        if self.compares {
            self.line(format!("klee_watch({pointer}, {size}, {name});"));
        }
    }

    fn watch(&mut self, Place { code, name }: &Place) {
        if self.compares {
            let name = quoted(name);
            self.line(format!("klee_watch(&{code}, sizeof {code}, {name});"));
        }
    }

    /// Without a `scalar`, the place holds a structure of numbers.
    fn note_number(&mut self, place: &Place, scalar: Option<&Scalar>) {
        let (freedoms, name) = (&mut self.body.freedoms, place.name.clone());
        // A single byte is data: a table that it indexes must have room for any.
        let is_wide = |it: &Scalar| it.kind == ScalarKind::Integer && it.bytes > 1;
        if self.body.is_in_linked_structure {
            freedoms.members.insert(name);
        } else if scalar.is_none_or(is_wide) {
            let number = Number {
                bytes: scalar.map_or(4, |it| it.bytes as usize),
                is_signed: scalar.is_some_and(|it| it.is_signed),
            };
            freedoms.numbers.insert(name, number);
        }
    }

    pub(super) fn size_of(&self, ty: TypeId) -> u64 {
        match self.api.bare(ty) {
            Type::Scalar(scalar) => scalar.bytes,
            Type::Record(record) => record.bytes,
            Type::Array(element, count) => count.unwrap_or(0) * self.size_of(*element),
            _ => 0,
        }
    }

    pub(super) fn fill_scalar(&mut self, place: &Place, scalar: &Scalar, is_bit_field: bool) {
        let (Place { code, .. }, name) = (place, quoted(&place.name));
        let kind = if scalar.kind == ScalarKind::Float {
            "float"
        } else {
            "integer"
        };
        self.body
            .shape
            .push(format!("{}-byte {kind}", scalar.bytes));
        self.note_number(place, Some(scalar));
        let ty = match &scalar.kind {
            _ if is_bit_field => None,
            ScalarKind::Boolean => {
                self.line(format!("KLEE_ANY_BOOL({code}, {name});"));
                return self.watch(place);
            }
            ScalarKind::Enumeration { .. } if !self.is_cxx => {
                Some(format!("__typeof__(((void)0, {code}))"))
            }
            ScalarKind::Enumeration {
                name: Some(name), ..
            } if !name.contains([',', '(']) => Some(name.clone()),
            _ => None,
        };
        let ty = match &scalar.kind {
            ScalarKind::Boolean => "unsigned char",
            _ => ty.as_deref().unwrap_or(&scalar.name),
        };
        let maker = if is_bit_field {
            "KLEE_ANY_BIT_FIELD"
        } else {
            "KLEE_ANY"
        };
        self.line(format!("{maker}({ty}, {code}, {name});"));
        if !is_bit_field {
            self.watch(place);
        }
        let ScalarKind::Enumeration { values, last, .. } = &scalar.kind else {
            return;
        };
        // In a comparison, a fault on it is the old version's and does not count.
        let counter = (last.as_ref()).filter(|it| !self.compares && counts_others(it, values));
        let values = &values[..values.len() - usize::from(counter.is_some())];
        if let Some(condition) = among(&format!("({}){code}", scalar.name), values) {
            self.line(format!("klee_assume_by_type({condition});"));
            self.state_input("enums hold their enumerators");
        }
        if let Some(counter) = counter {
            self.state_input(format!("no enum is {counter}"));
        }
    }

    /// A pointer inside an object. `owner` is that object's address, for a link back to it.
    pub(super) fn fill_pointer(
        &mut self,
        place: &Place,
        to: TypeId,
        owner: Option<(TypeId, &str)>,
    ) -> Made {
        let is_record = matches!(self.api.bare(to), Type::Record(_) | Type::Pointer(_));
        if is_record && self.body.depth == 0 || self.body.objects > MOST_OBJECTS {
            self.state_depth();
            return Ok(());
        }
        self.state_input("a pointer inside an object is null or has an object of its own");
        let depth = self.body.depth;
        self.body.depth = depth.saturating_sub(1);
        let outcome = self.point(place, to, Level::Inner, owner);
        self.body.depth = depth;
        outcome
    }

    fn holds_volatile(&self, ty: TypeId) -> bool {
        self.api
            .layers(ty)
            .any(|layer| match &self.api.types[layer] {
                Type::Volatile(_) => true,
                Type::Array(element, _) => self.holds_volatile(*element),
                Type::Record(record) => record.members.iter().any(|it| self.holds_volatile(it.ty)),
                _ => false,
            })
    }

    /// The harness's objects are plain memory, even where their type is that of a device's registers.
    pub(super) fn state_volatile(&mut self, pointee: TypeId) {
        if self.holds_volatile(pointee) {
            self.state_fixed("volatile values behind a pointer change only when they are written");
        }
    }

    fn state_depth(&mut self) {
        let depth = self.sizes.depth;
        self.state_input(format!(
            "up to {depth} links from an argument (--max-links)"
        ));
    }

    pub(super) fn assign(&mut self, place: &Place, pointer: &str, level: Level) {
        let (code, name) = (&place.code, quoted(&place.name));
        self.line(match level {
            Level::Argument => format!("KLEE_SET({code}, {pointer});"),
            Level::Inner => format!("KLEE_NULL_OR({code}, {pointer}, {name});"),
        });
        if self.compares && level == Level::Argument {
            self.line(format!(
                "klee_watch_pointer(&{code}, {pointer}, 1, {name});"
            ));
        }
    }

    /// Makes the pointer at `place` point to one new value of the type `to`, or to a string.
    pub(super) fn point(
        &mut self,
        place: &Place,
        to: TypeId,
        level: Level,
        owner: Option<(TypeId, &str)>,
    ) -> Made {
        self.body.objects += 1;
        match self.api.bare(to) {
            _ if is_char(self.api, to) => self.point_to_string(place, level),
            Type::Function(signature) if !self.body.is_stand_in => {
                self.point_to_callback(place, signature, level)?
            }
            Type::Record(record) => self.point_to_record(place, to, record, level, owner)?,
            Type::Scalar(_) | Type::Pointer(_) | Type::Array(_, Some(_)) => {
                let count = if is_byte(self.api, to) {
                    self.sizes.guess
                } else {
                    1
                };
                self.point_to_guess(place, to, count, level)?;
            }
            _ => self.point_to_stand_in(place, level),
        }
        Ok(())
    }

    pub(super) fn point_to_stand_in(&mut self, place: &Place, level: Level) {
        let pointer = self.fresh("handle");
        self.line(format!("void *{pointer} = klee_stand_in();"));
        self.assign(place, &pointer, level);
        self.state_fixed(match level {
            Level::Argument => format!("{} is a stand-in that cannot be read", place.name),
            Level::Inner => {
                "inner pointers without a usable type are stand-ins that cannot be read".into()
            }
        });
    }

    /// Nothing says how many elements the caller gives.
    pub(super) fn point_to_guess(
        &mut self,
        place: &Place,
        to: TypeId,
        count: u32,
        level: Level,
    ) -> Made {
        if level == Level::Argument && count > 1 {
            self.state_input(format!("{} has {count} elements", place.name));
        }
        self.point_to_array(place, to, &count.to_string(), "klee_guessed_block", level)
    }

    /// `count` is an expression, and `allocator` takes a size.
    pub(super) fn point_to_array(
        &mut self,
        place: &Place,
        to: TypeId,
        count: &str,
        allocator: &str,
        level: Level,
    ) -> Made {
        self.state_volatile(to);
        let element = match self.api.bare(to) {
            Type::Void => "unsigned char".to_owned(),
            Type::Scalar(Scalar {
                kind: ScalarKind::Integer | ScalarKind::Float,
                name,
                ..
            }) => name.clone(),
            _ => self.spell_pointee(place, to),
        };
        let (array, ty) = (
            Place::new(self.fresh("array"), &place.name),
            format!("{element} *"),
        );
        let (pointer, size) = (&array.code, format!("({count}) * sizeof *{}", array.code));
        let is_bytes = matches!(self.api.bare(to), Type::Void) || self.is_plain(to);
        let is_for_delete = self.is_cxx && self.reaches("_Zda") && allocator == "klee_block";
        self.line(
            match is_for_delete || self.is_cxx && self.needs_construction(to) {
                true => {
                    format!("{ty}{pointer} = ({ty})klee_keep(new {element}[{count}](), {size});")
                }
                false => format!("{ty}{pointer} = ({ty}){allocator}({size});"),
            },
        );
        self.assign(place, pointer, level);
        let is_cursor = level == Level::Argument
            && self
                .api
                .pointee(to)
                .is_some_and(|it| is_char(self.api, it) && self.api.is_const(it));
        match count {
            "1" if is_cursor => {
                self.state_input(format!("*{} is a string", place.name));
                self.point_to_string(&array.pointee(), level);
                Ok(())
            }
            "1" if !is_bytes || self.api.scalar(to).is_some() => self.fill(&array.pointee(), to),
            _ if is_bytes => {
                self.body.shape.push(format!(
                    "array of {}-byte elements",
                    self.size_of(to).max(1)
                ));
                self.fill_data(pointer, &size, &place.name);
                Ok(())
            }
            _ => self.repeat(&format!("(klee_size)({count})"), |this, index| {
                match this.api.pointee(to) {
                    Some(inner) if level == Level::Argument => {
                        this.point(&array.element(index), inner, level, None)
                    }
                    _ => this.fill(&array.element(index), to),
                }
            }),
        }
    }

    pub(super) fn spell_pointee(&self, pointer: &Place, to: TypeId) -> String {
        (self.spell_unqualified(to)).unwrap_or_else(|| format!("__typeof__(*{})", pointer.code))
    }

    /// The greatest number of elements of this type that an array has.
    pub(super) fn longest(&mut self, element: TypeId) -> u32 {
        let is_small = matches!(self.api.bare(element), Type::Void | Type::Scalar(_));
        let (length, links) = (self.sizes.length, self.sizes.depth);
        match is_small {
            true => self.state_input(format!(
                "strings and arrays of up to {length} elements (--max-len)"
            )),
            false => self.state_input(format!(
                "arrays of up to {} structures or pointers (--max-links)",
                length.min(links)
            )),
        }
        if is_small { length } else { length.min(links) }
    }

    /// The elements of an array whose length nothing tells.
    pub(super) fn guessed_count(&self, element: TypeId) -> u32 {
        match self.api.scalar(element) {
            Some(_) => self.sizes.guess,
            None => self.sizes.guess.min(self.sizes.depth).max(1),
        }
    }

    /// Gives the integer at `place` any value up to `most`.
    pub(super) fn fill_length(&mut self, place: &Place, ty: &str, most: u32, level: Level) {
        let Place { code, name } = place;
        self.body.shape.push("length".into());
        self.line(format!("KLEE_ANY({ty}, {code}, {});", quoted(name)));
        self.line(format!(
            "klee_assume((unsigned long long){code} <= {most});"
        ));
        if level == Level::Argument && self.body.forked_lengths < MOST_FORKED_LENGTHS {
            self.body.forked_lengths += 1;
            self.line(format!(
                "*({ty} *)&{code} = klee_each_length({code}, {most});"
            ));
        }
    }

    /// Declares a variable with any length for an array of `element`s, and gives its name.
    pub(super) fn new_length(&mut self, name: String, most: u32, level: Level) -> String {
        let length = Place::new(self.fresh("length"), name);
        self.line(format!("unsigned {};", length.code));
        self.fill_length(&length, "unsigned", most, level);
        length.code
    }

    pub(super) fn point_to_string(&mut self, place: &Place, level: Level) {
        let (most, text) = (self.sizes.length, self.fresh("text"));
        self.state_input(format!(
            "strings and arrays of up to {most} elements (--max-len)"
        ));
        let is_forked = level == Level::Argument && self.body.forked_lengths < MOST_FORKED_LENGTHS;
        let length = self.new_length(format!("strlen({})", place.name), most, level);
        self.line(format!("char *{text} = (char *)klee_text_block({length});"));
        self.assign(place, &text, level);
        self.fill_data(&text, &length, &place.name);
        // With a symbolic length this would fork. A string that ends early is still a string.
        if is_forked {
            self.line(format!("klee_assume_no_zero({text}, {length});"));
        }
    }

    fn point_to_callback(&mut self, place: &Place, signature: &Signature, level: Level) -> Made {
        let (function, pointer) = (self.fresh("callback"), self.fresh("code"));
        let is_release = has_word(
            place.name.rsplit(['>', '.']).next().unwrap_or_default(),
            "free deallocate",
        );
        let shown = if level == Level::Argument {
            &place.name
        } else {
            "a callback"
        };
        self.define_stand_in(&function, None, shown, signature, true, is_release)?;
        self.body.doubts += 1;
        self.line(format!(
            "{} = klee_keep((void *)&{function}, 0);",
            declaration("void *", &pointer)
        ));
        self.assign(place, &pointer, level);
        Ok(())
    }

    pub(super) fn reaches(&self, prefix: &str) -> bool {
        self.reached.iter().any(|symbol| symbol.starts_with(prefix))
    }
}

/// Whether the last enumerator is only the number of those before it, as `COLOUR_COUNT` is.
fn counts_others(name: &str, values: &[i128]) -> bool {
    has_word(name, "count num number total max last end sentinel")
        && matches!(values, [.., before, last] if before + 1 == *last)
}

/// A condition without branches for `value` to be one of `values`, or a set of them if they are flags.
fn among(value: &str, values: &[i128]) -> Option<String> {
    let sorted = Vec::from_iter(std::collections::BTreeSet::from_iter(
        values.iter().copied(),
    ));
    let (first, last) = (*sorted.first()?, *sorted.last()?);
    let is_flag = |it: &i128| *it >= 0 && it.count_ones() <= 1;
    Some(if last - first + 1 == sorted.len() as i128 {
        format!("({value} >= {first}) & ({value} <= {last})")
    } else if sorted.len() > 2 && sorted.iter().all(is_flag) {
        format!("({value} & ~{:#x}ull) == 0", sorted.iter().sum::<i128>())
    } else {
        Vec::from_iter(sorted.iter().map(|it| format!("({value} == {it})"))).join(" | ")
    })
}
