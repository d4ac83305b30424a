//! Statements that record a value and all that it reaches, for a comparison of two versions.

use klee_module::interface::{Record, Scalar, ScalarKind, Signature, Type, TypeId};

use super::code::quoted;
use super::library_types::{LibraryType, library_type};
use super::roles::is_char;
use super::{Made, Place, Writer};

fn form(scalar: &Scalar) -> &'static str {
    match scalar.kind {
        ScalarKind::Float => "KLEE_FLOAT",
        _ if scalar.name == "char" => "KLEE_BYTES",
        _ if scalar.is_signed => "KLEE_SIGNED",
        _ => "KLEE_UNSIGNED",
    }
}

/// The expression that names a value in a report.
pub(super) fn root(name: &str) -> String {
    part("0", name)
}

fn part(whole: &str, suffix: &str) -> String {
    format!("klee_part({whole}, {})", quoted(suffix))
}

impl Writer<'_> {
    pub(super) fn cannot_compare(&mut self, what: &str) {
        self.line(format!(
            "klee_cannot_compare({});",
            quoted(&format!("comparing {what}"))
        ));
    }

    /// `name` is an expression for the value's name.
    pub(super) fn observe(&mut self, code: &str, name: &str, ty: TypeId) -> Made {
        match self.api.bare(ty) {
            Type::Void => {}
            Type::Scalar(scalar) => self.line(format!(
                "klee_observe({name}, &{code}, sizeof {code}, {});",
                form(scalar)
            )),
            Type::Reference { to, .. } => {
                self.expect_static_type(code, *to);
                self.observe(code, name, *to)?
            }
            Type::Array(element, Some(count)) => {
                self.observe_elements(code, name, *element, &count.to_string())?
            }
            Type::Pointer(to) => self.observe_pointer(code, name, *to)?,
            Type::Record(record) => self.observe_record(code, name, ty, record)?,
            Type::Array(_, None) => self.cannot_compare("a flexible array"),
            _ => self.cannot_compare("a value of an unusual type"),
        }
        Ok(())
    }

    /// A caller may write through a reference, so it counts as a pointer does.
    pub(super) fn observe_result(&mut self, code: &str, ty: TypeId) -> Made {
        match *self.api.bare(ty) {
            Type::Reference { to, .. } if !self.api.is_const(to) => {
                let address = self.fresh("address");
                self.line(format!("auto *{address} = __builtin_addressof({code});"));
                return self.observe_pointer(&address, &root("result"), to);
            }
            Type::Reference { .. } => self.state_unchecked("where the constant result refers to"),
            _ => {}
        }
        self.observe(code, &root("result"), ty)
    }

    fn is_polymorphic(&self, ty: TypeId) -> bool {
        self.api.record(ty).is_some_and(|record| {
            let mut bases = record.members.iter().filter(|it| it.name.is_empty());
            record.has_virtual_functions || bases.any(|it| self.is_polymorphic(it.ty))
        })
    }

    /// An object is observed by its static type, which misses what a derived class adds.
    fn expect_static_type(&mut self, object: &str, ty: TypeId) {
        if self.is_polymorphic(ty) {
            self.line(format!("klee_expect_static_type(&{object});"));
        }
    }

    fn observe_elements(&mut self, code: &str, name: &str, element: TypeId, count: &str) -> Made {
        if let Some(scalar) = self.api.scalar(element) {
            self.line(format!(
                "klee_observe_array({name}, {code}, {count}, {}, {});",
                scalar.bytes,
                form(scalar)
            ));
            return Ok(());
        }
        self.repeat(count, |this, index| {
            this.observe(
                &format!("{code}[{index}]"),
                &format!("klee_element({name}, {index})"),
                element,
            )
        })
    }

    fn observe_pointer(&mut self, code: &str, name: &str, to: TypeId) -> Made {
        match self.api.bare(to) {
            _ if is_char(self.api, to) => self.line(format!("klee_observe_text({name}, &{code});")),
            Type::Scalar(scalar) => self.line(format!(
                "klee_observe_values({name}, &{code}, {}, {});",
                scalar.bytes,
                form(scalar)
            )),
            Type::Record(Record {
                is_complete: true, ..
            })
            | Type::Pointer(_)
            | Type::Array(_, Some(_)) => {
                let count = self.fresh("count");
                self.line(format!(
                    "klee_size {count} = klee_observe_pointer({name}, &{code}, sizeof *{code});"
                ));
                if self.is_polymorphic(to) {
                    self.line(format!("if ({count}) klee_expect_static_type({code});"));
                }
                self.observe_elements(code, name, to, &count)?;
                self.line("klee_end_elements();");
            }
            _ => self.line(format!("klee_observe_address({name}, &{code});")),
        }
        Ok(())
    }

    /// A type with a name gets a function, which may call itself.
    fn observe_record(&mut self, code: &str, name: &str, ty: TypeId, record: &Record) -> Made {
        let Some(spelt) = self.spell_unqualified(ty) else {
            return self.observe_members(code, name, ty, record);
        };
        let id = self.api.bare_id(ty);
        if !self.observers.contains_key(&id) {
            let function = self.fresh("observe");
            let head =
                format!("static void {function}(klee_name_t klee_name, {spelt} *klee_object)");
            self.observers.insert(id, function);
            self.add(format!("{head};\n"));
            self.define(&head, 0, |this| {
                this.observe_members("klee_object[0]", "klee_name", ty, record)
            })?;
        }
        self.line(format!(
            "{}({name}, ({spelt} *)&{code});",
            self.observers[&id]
        ));
        Ok(())
    }

    fn observe_members(&mut self, code: &str, name: &str, ty: TypeId, record: &Record) -> Made {
        if let Some((kind, element)) =
            library_type(record).filter(|(kind, _)| *kind != LibraryType::Aggregate)
        {
            return self.observe_library_type(code, name, kind, element);
        } else if record.is_union && !self.is_plain(ty) {
            self.cannot_compare("a union with pointers");
            return Ok(());
        }
        for member in &record.members {
            let inner = Place::new(code, "").member(&member.name).code;
            let inner_name = part(name, &format!(".{}", member.name));
            match self.api.bare(member.ty) {
                Type::Record(base) if member.name.is_empty() => {
                    self.observe_members(code, name, member.ty, base)?
                }
                _ if member.name.is_empty() => {}
                Type::Scalar(scalar) if member.is_bit_field => {
                    self.observe_copy(&inner, &inner_name, &scalar.name, form(scalar))
                }
                _ => self.observe(&inner, &inner_name, member.ty)?,
            }
        }
        Ok(())
    }

    /// For a value that has no address.
    fn observe_copy(&mut self, code: &str, name: &str, ty: &str, form: &str) {
        let copy = self.fresh("copy");
        self.line(format!("{ty} {copy} = ({ty}){code};"));
        self.line(format!(
            "klee_observe({name}, &{copy}, sizeof {copy}, {form});"
        ));
    }

    fn observe_library_type(
        &mut self,
        code: &str,
        name: &str,
        kind: LibraryType,
        element: Option<TypeId>,
    ) -> Made {
        match (kind, element) {
            (LibraryType::Sequence | LibraryType::View, Some(element)) => {
                let size = format!("{code}.size()");
                self.observe_copy(&size, &part(name, ".size()"), "klee_size", "KLEE_UNSIGNED");
                self.observe_elements(&format!("{code}.data()"), name, element, &size)?;
            }
            (LibraryType::Optional | LibraryType::Owner, Some(element)) => {
                self.observe_copy(code, &part(name, "'s presence"), "bool", "KLEE_UNSIGNED");
                self.line(format!("if ({code}) {{"));
                if kind == LibraryType::Owner {
                    self.expect_static_type(&format!("(*{code})"), element);
                }
                self.observe(&format!("(*{code})"), name, element)?;
                self.line("}");
            }
            _ => self.cannot_compare("this type of C++'s library"),
        }
        Ok(())
    }

    /// Records a call of a function that nothing defines, with what it is given.
    pub(super) fn observe_call(
        &mut self,
        callee: &str,
        signature: &Signature,
        places: &[Place],
        lengths: &[Option<usize>],
        is_own: bool,
    ) -> Made {
        self.line(format!(
            "klee_begin_call({});",
            quoted(&format!("calls {callee}"))
        ));
        self.state_unchecked(format!(
            "the globals and the output at the time that {callee} is called"
        ));
        for ((parameter, place), length) in signature.parameters.iter().zip(places).zip(lengths) {
            let (code, name) = (&place.code, root(&place.name));
            let to = self.api.pointee(parameter.ty);
            let is_plain = self.api.scalar(to.unwrap_or(parameter.ty)).is_some();
            let is_reference = matches!(self.api.bare(parameter.ty), Type::Reference { .. });
            let is_writable = to.is_some_and(|to| !self.api.is_const(to));
            self.line(format!("klee_next_argument({});", u8::from(is_writable)));
            match (to, length) {
                (Some(to), Some(at)) => {
                    let size = format!(
                        "{code} && {0} > 0 ? {0} * {1} : 0",
                        places[*at].code,
                        self.size_of(to).max(1)
                    );
                    self.line(format!(
                        "klee_observe_array({name}, {code}, {size}, 1, KLEE_BYTES);"
                    ));
                }
                _ if is_plain || is_own && !is_reference => {
                    self.observe(code, &name, parameter.ty)?
                }
                _ => self.line(format!("klee_observe_address({name}, &{code});")),
            }
        }
        if signature.is_variadic && !signature.parameters.is_empty() {
            self.cannot_compare(&format!("the variadic arguments of {callee}"));
        }
        self.line("klee_end_call();");
        Ok(())
    }
}
