//! Declares the arguments of a call, as a careful caller would give them.

use klee_module::interface::{Function, Parameter, Type, TypeId};
use klee_support::text;

use super::code::{is_one_expression, quoted};
use super::roles::{Extent, extents, is_byte, is_char, is_destination, is_evident, is_integer};
use super::spelling::declaration;
use super::values::Level;
use super::{Made, Place, Writer};

/// The bytes of a buffer that is written to and has no length.
const ROOM: u32 = 256;

/// The text between the brackets, if the source declares the parameter as an array.
fn declared_length(function: &Function, parameter: &str) -> Option<String> {
    let source = text::read(function.file.as_ref()?).ok()?;
    let source = String::from_utf8_lossy(&source);
    let lines = source
        .lines()
        .skip(function.line.checked_sub(1)? as usize)
        .take(20);
    let head = Vec::from_iter(lines).join(" ");
    let head = head.split('{').next()?;
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let mut starts = head
        .match_indices(parameter)
        .filter(|(at, _)| !head[..*at].ends_with(is_in_name));
    let inside =
        starts.find_map(|(at, _)| head[at + parameter.len()..].trim_start().strip_prefix('['))?;
    let words = inside.split(']').next()?.split_whitespace();
    let length =
        Vec::from_iter(words.filter(|it| !matches!(*it, "static" | "const" | "restrict" | "*")))
            .join(" ");
    is_one_expression(&length).then_some(length)
}

impl Writer<'_> {
    /// Gives the expression for each argument. Without a `prefix` for the names of their inputs,
    /// the variables are named as the parameters, for `--assume`. `is_foreign` says that the types
    /// are another file's.
    pub(super) fn declare_arguments(
        &mut self,
        parameters: &[Parameter],
        prefix: Option<&str>,
        function: Option<&Function>,
        is_foreign: bool,
    ) -> Made<Vec<String>> {
        let mut places = Vec::new();
        for (number, parameter) in (1..).zip(parameters) {
            let name = match parameter.name.as_str() {
                "" => format!("argument{number}"),
                "this" => "self".to_owned(),
                name => name.to_owned(),
            };
            let hides_callee = function.is_some_and(|it| it.name == name);
            let code = if prefix.is_some() || hides_callee {
                self.fresh("argument")
            } else {
                name.clone()
            };
            places.push(Place::new(
                code,
                format!("{}{name}", prefix.unwrap_or_default()),
            ));
        }
        let mut extents = extents(self.api, parameters);
        let mut fixed = vec![None; parameters.len()];
        for (at, parameter) in parameters
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.name.is_empty())
        {
            let length = function.filter(|_| self.api.pointee(parameter.ty).is_some());
            let Some(length) = length.and_then(|it| declared_length(it, &parameter.name)) else {
                continue;
            };
            let named = parameters
                .iter()
                .position(|it| it.name == length && is_integer(self.api, it.ty));
            let is_constant = !super::roles::words(&length)
                .iter()
                .any(|word| parameters.iter().any(|it| it.name == *word));
            (extents[at], fixed[at]) = (named.map(Extent::Length), is_constant.then_some(length));
        }

        let mut arguments = Vec::new();
        for (parameter, place) in parameters.iter().zip(&places) {
            arguments.push(self.declare_argument(parameter.ty, place, is_foreign)?);
        }
        let is_text = function.is_some_and(|it| {
            super::roles::words(&it.name).iter().any(|it| {
                it.starts_with("str") && !it.starts_with("struct") && !it.starts_with("stream")
            }) || it.references.iter().any(|it| it.starts_with("str"))
        });
        let mut counts = vec![None; parameters.len()];
        for (array, extent) in parameters.iter().zip(&extents) {
            let lengths = match *extent {
                Some(Extent::Length(at)) => vec![at],
                Some(Extent::Product(size, count)) => vec![size, count],
                _ => continue,
            };
            for at in lengths {
                if counts[at].is_none() {
                    let most =
                        self.longest(self.api.pointee(array.ty).expect("an array is a pointer"));
                    counts[at] =
                        Some(self.fill_length_argument(&places[at], parameters[at].ty, most));
                }
            }
        }
        let mut optional = Vec::new();
        for (at, (parameter, place)) in parameters.iter().zip(&places).enumerate() {
            let is_end = at > 0 && extents[at - 1] == Some(Extent::End(at));
            let Some(to) = self
                .api
                .pointee(parameter.ty)
                .filter(|_| counts[at].is_none() && !is_end)
            else {
                if counts[at].is_none() && !is_end && !self.is_held_by_pointer(parameter.ty) {
                    self.fill(place, self.referent(parameter.ty))?;
                }
                continue;
            };
            // The old version's faults do not count, so a null that it does not allow does no harm.
            let is_range = matches!(extents[at], Some(Extent::End(_)));
            if self.compares && function.is_some() && parameter.is_tested && !is_range {
                optional.push((place, self.declare_presence(place)));
            }
            let count = |at: usize| counts[at].clone().unwrap_or_else(|| Place::new("0", "0"));
            let count = match (extents[at], &fixed[at]) {
                (_, Some(length)) => Place::new(length, length),
                (Some(Extent::Length(at)), _) => count(at),
                (Some(Extent::Product(size, number)), _) => {
                    let (size, number) = (count(size), count(number));
                    Place::new(
                        format!("{} * {}", size.code, number.code),
                        format!("{} * {}", size.name, number.name),
                    )
                }
                (Some(Extent::End(end)), _) => {
                    let (most, name) = (
                        self.longest(to),
                        format!("{} - {}", places[end].name, place.name),
                    );
                    Place::new(self.new_length(name.clone(), most, Level::Argument), name)
                }
                (None, None) if is_text && is_byte(self.api, to) && self.api.is_const(to) => {
                    self.point_to_string(place, Level::Argument);
                    continue;
                }
                (None, None) => {
                    self.point_without_length(place, parameter, to)?;
                    continue;
                }
            };
            // The second of two pointers with one length is a string to strlcpy, and not to memcpy.
            let is_shared =
                extents.iter().filter(|it| **it == extents[at]).count() > 1 && fixed[at].is_none();
            let is_apart = is_byte(self.api, to) && extents[at] != Some(Extent::Length(at + 1));
            if is_shared && is_text && (is_char(self.api, to) || is_apart) && self.api.is_const(to)
            {
                self.point_to_string(place, Level::Argument);
                continue;
            }
            let allocator = match self.doubts_lengths
                && fixed[at].is_none()
                && !is_evident(self.api, parameters, &extents, at)
            {
                true => "klee_guessed_block",
                false => "klee_block",
            };
            self.point_to_array(place, to, &count.code, allocator, Level::Argument)?;
            self.state_input(format!("{} has {} elements", place.name, count.name));
            if let Some(Extent::End(end)) = extents[at] {
                self.line(format!(
                    "{} = {} + {};",
                    places[end].code, place.code, count.code
                ));
            }
        }
        for (Place { code, name }, is_given) in optional {
            self.line(format!(
                "klee_watch_pointer(&{code}, (const void *){code}, {is_given}, \"\");"
            ));
            self.line(format!("if (!{is_given}) {code} = 0;"));
            self.state_input(format!("{name} may be null"));
        }
        if parameters
            .iter()
            .any(|it| self.api.pointee(it.ty).is_some())
        {
            self.state_input("pointer arguments are valid and do not overlap");
        }
        Ok(arguments)
    }

    /// Declares the input that says whether the pointer at `place` is not null, and gives its name.
    fn declare_presence(&mut self, place: &Place) -> String {
        let (flag, name) = (self.fresh("is_given"), format!("{} != NULL", place.name));
        self.line(format!("klee_bool {flag};"));
        self.line(format!("KLEE_ANY_BOOL({flag}, {});", quoted(&name)));
        flag
    }

    /// The type that a reference refers to, or else the type itself.
    pub(super) fn referent(&self, ty: TypeId) -> TypeId {
        match self.api.bare(ty) {
            Type::Reference { to, .. } => *to,
            _ => ty,
        }
    }

    /// An object of C++ lies on the heap and is never destroyed, since the function may free its parts.
    fn is_held_by_pointer(&self, ty: TypeId) -> bool {
        self.is_cxx && self.api.record(self.referent(ty)).is_some()
    }

    fn declare_argument(&mut self, ty: TypeId, place: &Place, is_foreign: bool) -> Made<String> {
        let (Place { code, name }, value) = (place, self.referent(ty));
        if self
            .api
            .names(ty)
            .chain(
                self.api
                    .pointee(ty)
                    .into_iter()
                    .flat_map(|to| self.api.names(to)),
            )
            .any(|it| it.contains("va_list"))
        {
            return Err(format!("{name} is a va_list, which cannot be made"));
        }
        if (self.api.pointee(ty))
            .is_some_and(|to| matches!(self.api.bare(to), Type::Array(_, None)))
        {
            return Err(format!(
                "{name} has rows of a variable length, which cannot be made"
            ));
        }
        let spelt = match self.spell_plainly(ty).filter(|_| is_foreign) {
            Some(plain) => plain,
            None => self.spell_for(value, name)?,
        };
        if self.is_held_by_pointer(ty) {
            let pointer = Place::new(self.fresh("holder"), name);
            self.line(format!("{spelt} *{};", pointer.code));
            self.hold_object(&pointer, value)?;
            self.line(format!("{spelt} &{code} = *{};", pointer.code));
        } else if self.api.record(value).is_some() {
            self.line(format!("{} = {{0}};", declaration(&spelt, code)));
        } else {
            self.line(format!("{};", declaration(&spelt, code)));
        }
        Ok(match self.api.bare(ty) {
            Type::Reference {
                is_rvalue: false,
                to,
            } if self.api.is_const(*to) => format!("static_cast<{spelt} const &>({code})"),
            Type::Reference {
                is_rvalue: true, ..
            } => format!("static_cast<{spelt} &&>({code})"),
            Type::Record(_) if self.is_cxx => format!("static_cast<{spelt} &&>({code})"),
            _ => code.clone(),
        })
    }

    fn hold_object(&mut self, pointer: &Place, ty: TypeId) -> Made {
        let record = self
            .api
            .record(ty)
            .expect("only records are held by pointer");
        if !record.is_complete {
            return Err(format!("{} refers to an incomplete type", pointer.name));
        }
        let (spelt, arguments) = (
            self.spell_for(ty, &pointer.name)?,
            self.constructor_arguments(&pointer.name, ty)?,
        );
        self.line(format!(
            "klee_keep({0} = new {spelt}({arguments}), sizeof *{0});",
            pointer.code
        ));
        self.fill(
            &Place::new(format!("(*{})", pointer.code), &pointer.name),
            ty,
        )
    }

    /// Gives the length itself, which may be behind a pointer.
    fn fill_length_argument(&mut self, place: &Place, ty: TypeId, most: u32) -> Place {
        let (mut length, to) = (place.clone(), self.api.pointee(ty));
        if to.is_some() {
            self.line(format!(
                "{0} = (__typeof__({0}))klee_block(sizeof *{0});",
                place.code
            ));
            length = place.map(|pointer| format!("*{pointer}"));
        }
        let scalar = self
            .api
            .scalar(to.unwrap_or(ty))
            .expect("a length is an integer");
        self.fill_length(&length, &scalar.name, most, Level::Argument);
        length
    }

    fn is_wide_text(&self, to: TypeId) -> bool {
        let is_wide = |name| matches!(name, "wchar_t" | "char16_t" | "char32_t");
        self.api.is_const(to) && self.api.names(to).any(is_wide)
    }

    fn point_to_wide_text(&mut self, place: &Place, to: TypeId) {
        let most = self.longest(to);
        let length = self.new_length(format!("strlen({})", place.name), most, Level::Argument);
        let (text, size) = (self.fresh("text"), self.size_of(to));
        self.line(format!(
            "void *{text} = klee_block(({length} + 1) * {size});"
        ));
        self.assign(place, &text, Level::Argument);
        self.fill_data(&text, &format!("{length} * {size}"), &place.name);
    }

    fn point_without_length(&mut self, place: &Place, parameter: &Parameter, to: TypeId) -> Made {
        let is_array = parameter.is_indexed
            && !is_char(self.api, to)
            && !matches!(self.api.bare(to), Type::Void);
        if is_char(self.api, to) && !self.api.is_const(to) && is_destination(&parameter.name) {
            // It holds a string too, since the function may append to it.
            let text = Place::new(self.fresh("start"), &place.name);
            self.line(format!("char *{};", text.code));
            self.point_to_string(&text, Level::Argument);
            let room = ROOM.max(4 * self.sizes.length);
            self.line(format!(
                "{} = (char *)klee_guessed_block({room});",
                place.code
            ));
            self.line(format!("__builtin_strcpy({}, {});", place.code, text.code));
            self.state_input(format!("{} has room for {room} bytes", place.name));
            Ok(())
        } else if self.is_wide_text(to) {
            self.point_to_wide_text(place, to);
            Ok(())
        } else if is_array {
            let count = self.guessed_count(to);
            self.point_to_guess(place, to, count, Level::Argument)
        } else {
            self.point(place, to, Level::Argument, None)
        }
    }
}
