//! The types of C++'s library that a harness can fill.

use klee_module::interface::{Record, Scalar, ScalarKind, Signature, Type, TypeId};

use super::code::quoted;
use super::values::Level;
use super::{Made, Place, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LibraryType {
    /// A string or a vector.
    Sequence,
    /// A string view or a span.
    View,
    Optional,
    Owner,
    /// A pair or an array, which is made member by member.
    Aggregate,
    Other,
}

/// The kind of a type in `std`, and its first type argument.
pub(super) fn library_type(record: &Record) -> Option<(LibraryType, Option<TypeId>)> {
    let name = record.name.as_deref()?.strip_prefix("std::")?;
    let kind = match name.trim_start_matches("__1::").split('<').next()? {
        "basic_string" | "vector" if !name.contains("vector<bool") => LibraryType::Sequence,
        "basic_string_view" | "span" => LibraryType::View,
        "optional" => LibraryType::Optional,
        "unique_ptr" | "shared_ptr" => LibraryType::Owner,
        "pair" | "array" => LibraryType::Aggregate,
        _ => LibraryType::Other,
    };
    Some((kind, record.arguments.first().copied()))
}

impl Writer<'_> {
    /// Whether the record is of the library. It has been made by its default constructor.
    pub(super) fn fill_library_type(&mut self, place: &Place, record: &Record) -> Made<bool> {
        let Some((kind, element)) = library_type(record) else {
            return Ok(false);
        };
        let Place { code, name } = place;
        let level = if name.contains(['.', '>', '[']) {
            Level::Inner
        } else {
            Level::Argument
        };
        if let Some(Type::Function(signature)) = element.map(|it| self.api.bare(it))
            && (record.name.as_ref()).is_some_and(|it| it.contains("::function<"))
            && !self.body.is_stand_in
            && self.fill_function(place, signature)
        {
            return Ok(true);
        }
        match (
            kind,
            element.filter(|it| {
                self.has_default(*it) && self.body.objects <= super::values::MOST_OBJECTS
            }),
        ) {
            (LibraryType::Aggregate, _) => {
                for member in record.members.iter().filter(|it| !it.name.is_empty()) {
                    self.fill(&place.member(&member.name), member.ty)?;
                }
            }
            (LibraryType::Sequence | LibraryType::View, Some(element)) => {
                let is_nested = self.api.scalar(element).is_none();
                let most = if is_nested && self.body.depth == 0 {
                    0
                } else {
                    self.longest(element)
                };
                let length = self.new_length(format!("{name}.size()"), most, level);
                // The library's own code would fork on a symbolic size anyway.
                self.line(format!("{length} = klee_each_length({length}, {most});"));
                if most > 0 {
                    self.with_less_depth(|this| this.fill_elements(place, element, &length, kind))?;
                }
            }
            (LibraryType::Optional | LibraryType::Owner, Some(element)) if self.body.depth > 0 => {
                let (flag, ty) = (self.fresh("is_set"), self.spell_for(element, name)?);
                self.line(format!("bool {flag};"));
                self.line(format!(
                    "KLEE_ANY_BOOL({flag}, {});",
                    quoted(&format!("bool({name})"))
                ));
                self.line(format!("if ({flag}) {{"));
                self.line(match kind {
                    LibraryType::Optional => format!("{code}.emplace();"),
                    _ => format!("{code}.reset(new {ty}());"),
                });
                let is_shared =
                    (record.name.as_ref()).is_some_and(|it| it.contains("::shared_ptr<"));
                if self.compares && kind == LibraryType::Owner && is_shared {
                    // The caller is another owner, and sees what the function writes.
                    self.line(format!(
                        "klee_keep((new auto({code}))->get(), sizeof *{code});"
                    ));
                }
                self.body.objects += 1;
                self.with_less_depth(|this| {
                    this.fill(&place.map(|it| format!("(*{it})")), element)
                })?;
                self.line("}");
            }
            _ => self.state_fixed(format!("{name} is empty")),
        }
        Ok(true)
    }

    /// Gives a `std::function` a callback, if one can be written for its signature.
    fn fill_function(&mut self, place: &Place, signature: &Signature) -> bool {
        let callback = self.fresh("callback");
        let written = self.define_stand_in(&callback, None, &place.name, signature, true, false);
        if written.is_ok() {
            self.body.doubts += 1;
            self.line(format!(
                "klee_set_function({}, (void *)&{callback});",
                place.code
            ));
        }
        written.is_ok()
    }

    fn with_less_depth(&mut self, write: impl FnOnce(&mut Self) -> Made) -> Made {
        let depth = self.body.depth;
        self.body.depth = depth.saturating_sub(1);
        let outcome = write(self);
        self.body.depth = depth;
        outcome
    }

    fn fill_elements(
        &mut self,
        place: &Place,
        element: TypeId,
        length: &str,
        kind: LibraryType,
    ) -> Made {
        let Place { code, name } = place;
        let is_number = matches!(
            self.api.scalar(element),
            Some(Scalar {
                kind: ScalarKind::Integer | ScalarKind::Float,
                ..
            })
        );
        if kind == LibraryType::Sequence && !is_number {
            self.line(format!("{code}.resize({length});"));
            return self.repeat(length, |this, index| {
                this.fill(&place.element(index), element)
            });
        }
        let first = Place::new(self.fresh("first"), name);
        self.line(format!(
            "{} *{};",
            self.spell_for(element, name)?,
            first.code
        ));
        self.point_to_array(&first, element, length, "klee_block", Level::Argument)?;
        self.line(format!(
            "{code} = {{{0}, {1}}};",
            first.code,
            match kind {
                LibraryType::View => length.to_owned(),
                _ => format!("{} + {length}", first.code),
            }
        ));
        Ok(())
    }
}
