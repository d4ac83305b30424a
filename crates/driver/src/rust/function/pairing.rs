//! Matches the parameters and the result of a Rust port with those of the C function.
//!
//! Invariant: the arguments are made as values of the port's types, and C gets views of those. Each
//! guess about which parameters belong together is stated as a bound.

use klee_module::interface::{self, Interface, Parameter, ScalarKind, TypeId};
use syn::{ReturnType, Type};

use super::against::observing;
use super::call::{Call, Made, RUNTIME, statement, variable};
use super::items::Function;
use super::layout::{Layouts, PrimitiveKind, rust_name};
use super::syntax::{self, as_written, detached, first_argument, last_segment, type_name};

/// The functions of C that call the original, and that evaluate `--assume`.
pub(super) const ORIGINAL: &str = "klee_original";
pub(super) const PRECONDITION: &str = "klee_original_accepts";
const LENGTH_WORDS: [&str; 6] = ["len", "size", "count", "num", "cap", "bytes"];

/// What a parameter of the port is to C.
enum Shape<'a> {
    Value,
    /// A reference to one value.
    Single(&'a Type),
    Sequence(&'a Type),
    Text,
}

/// The statements and expressions for the calls of both versions.
pub(super) struct Pairing<'a> {
    pub layouts: Layouts<'a>,
    pub original: &'a interface::Function,
    pub port: &'a Function,
    pub call: Call,
    /// The type and the value of each argument of the C function, in Rust.
    pub c_arguments: Vec<(String, String)>,
}

fn is_integer(api: &Interface, ty: TypeId) -> bool {
    (api.scalar(ty)).is_some_and(|it| it.kind == ScalarKind::Integer)
}

fn is_like_length(api: &Interface, parameter: &Parameter) -> bool {
    let name = parameter.name.to_lowercase();
    is_integer(api, parameter.ty)
        && (name == "n" || LENGTH_WORDS.iter().any(|it| name.contains(it)))
}

fn shape_of(ty: &Type) -> Shape<'_> {
    let (inner, is_reference) = match ty {
        Type::Reference(it) => (&*it.elem, true),
        owned => (owned, false),
    };
    let element = last_segment(inner).and_then(first_argument);
    match (inner, type_name(inner).as_str(), element) {
        (Type::Slice(it), ..) => Shape::Sequence(&it.elem),
        (Type::Array(it), ..) => Shape::Sequence(&it.elem),
        (_, "Vec", Some(element)) => Shape::Sequence(element),
        (_, "str" | "String" | "CStr" | "CString", _) => Shape::Text,
        _ if is_reference => Shape::Single(inner),
        _ => Shape::Value,
    }
}

impl Pairing<'_> {
    fn parameters(&self) -> &[Parameter] {
        &self.original.signature.parameters
    }

    /// The positions of the `count` integers of C that are most like lengths.
    fn spare_lengths(&self, count: usize) -> Vec<usize> {
        let (api, all) = (self.layouts.api, self.parameters());
        let mut integers = Vec::from_iter((0..all.len()).filter(|at| is_integer(api, all[*at].ty)));
        let kept = Vec::from_iter(
            syntax::parameters(&self.port.signature)
                .into_iter()
                .map(|it| it.0),
        );
        let follows_pointer = |at: usize| at > 0 && api.pointee(all[at - 1].ty).is_some();
        integers.sort_by_key(|at| {
            let parameter = &all[*at];
            (
                kept.contains(&parameter.name),
                !is_like_length(api, parameter),
                !follows_pointer(*at),
            )
        });
        integers.truncate(count);
        integers.sort_unstable();
        integers
    }

    /// The one of `lengths` that goes with the pointer at `position`. A string can do without one.
    fn length_for(&self, position: usize, lengths: &[usize], may_lack_one: bool) -> Option<usize> {
        let after = lengths.iter().find(|it| **it > position);
        let length = after.or(lengths.last()).copied();
        length.filter(|it| !may_lack_one || it.abs_diff(position) == 1)
    }

    /// The type that a raw pointer of the port is made as.
    fn reference_for(&self, pointer: &syn::TypePtr, c: &Parameter, has_length: bool) -> String {
        let (api, element) = (self.layouts.api, detached(&pointer.elem, None));
        let reference = if pointer.mutability.is_some() {
            "&mut "
        } else {
            "&"
        };
        let is_void = type_name(&pointer.elem) == "c_void";
        match has_length {
            true if is_void => format!("{reference}[u8]"),
            false if is_c_text(api, c.ty) => format!("&{RUNTIME}::std::ffi::CStr"),
            false if !c.is_indexed => format!("{reference}{element}"),
            _ => format!("{reference}[{element}]"),
        }
    }

    pub fn pair_parameters(&mut self) -> Made {
        let (api, all) = (self.layouts.api, self.parameters().to_vec());
        let of_port = syntax::parameters(&self.port.signature);
        let spare = self.spare_lengths(all.len().saturating_sub(of_port.len()));
        if all.len() != of_port.len() + spare.len()
            || self.original.signature.is_variadic && !all.is_empty()
        {
            return Err(
                "the parameters of the port are not those of the C function, but for lengths"
                    .into(),
            );
        }
        let mut lengths = spare.clone();
        if of_port.iter().any(|(_, ty)| matches!(ty, Type::Ptr(_))) {
            lengths = Vec::from_iter(
                (0..all.len()).filter(|at| spare.contains(at) || is_like_length(api, &all[*at])),
            );
        }
        // For each length of C, the variables whose length it is.
        let mut measured = vec![Vec::new(); all.len()];
        self.c_arguments = vec![Default::default(); all.len()];
        let positions = (0..all.len()).filter(|at| !spare.contains(at));
        let pairs = Vec::from_iter(positions.zip(of_port));
        for (at, (name, written)) in &pairs {
            let (c, variable) = (&all[*at], variable(name));
            if lengths.contains(at) {
                self.call.arguments.push(format!("klee_length{at} as _"));
                continue;
            }
            let is_fixed =
                matches!(written, Type::Reference(it) if matches!(*it.elem, Type::Array(_)));
            let length = self.length_for(*at, &lengths, is_fixed || is_c_text(api, c.ty));
            let owner = self.port.owner.as_ref().map(|it| &it.ty);
            let made = match written {
                Type::Ptr(it) => self.reference_for(it, c, length.is_some()),
                _ => detached(written, owner),
            };
            let ty: Type = syn::parse_str(&made).map_err(|it| it.to_string())?;
            let view = self.view(c, variable, &ty, length.is_some());
            self.c_arguments[*at] = view.ok_or_else(|| {
                format!(
                    "{name}: {} cannot be given to C as {}",
                    as_written(written),
                    c.name
                )
            })?;
            let is_sequence = matches!(shape_of(&ty), Shape::Sequence(_) | Shape::Text);
            if let Some(length) = length.filter(|_| is_sequence) {
                measured[length].push(variable);
            }
            self.call.names.extend(syntax::names_in(&ty));
            let value = statement("argument", name);
            (self.call.preparation).push(format!("let {variable}: {made} = {value}"));
            self.call.arguments.push(match written {
                Type::Ptr(_) => {
                    let bound = statement(
                        "state_input",
                        &format!(
                            "{name} is a {}",
                            made.replace(RUNTIME, "").replace("::std::ffi::", "")
                        ),
                    );
                    self.call.preparation.push(bound);
                    format!("{} as _", address(variable, &ty))
                }
                _ => variable.into(),
            });
        }
        lengths
            .iter()
            .try_for_each(|at| self.add_length(*at, &measured[*at]))
    }

    fn add_length(&mut self, position: usize, measured: &[&str]) -> Made {
        let (api, parameter) = (self.layouts.api, self.parameters()[position].clone());
        let (Some(first), Some(scalar)) = (measured.first(), api.scalar(parameter.ty)) else {
            return Err(format!(
                "nothing of the port has the length {}",
                parameter.name
            ));
        };
        let bound = format!(
            "{} is the length of {}",
            parameter.name,
            measured.join(" and ")
        );
        let (preparation, length) = (&mut self.call.preparation, format!("klee_length{position}"));
        preparation.push(statement("state_input", &bound));
        preparation.push(format!("let {length} = {first}.len();"));
        let others = measured[1..].iter();
        preparation.extend(others.map(|it| format!("kani::assume({it}.len() == {length});")));
        let value = format!("{RUNTIME}::to_c({:?}, {length})", parameter.name);
        self.c_arguments[position] = (rust_name(scalar), value);
        Ok(())
    }

    /// The type and the value that C gets for a variable, unless they do not fit.
    fn view(
        &mut self,
        c: &Parameter,
        variable: &str,
        ty: &Type,
        has_length: bool,
    ) -> Option<(String, String)> {
        let (api, pointer) = (self.layouts.api, "*mut u8".to_owned());
        let text = |bytes: &str| {
            format!("{RUNTIME}::c_string({variable:?}, &{variable}{bytes}, {has_length})")
        };
        let is_mutable = matches!(ty, Type::Reference(it) if it.mutability.is_some());
        let is_byte = |to| {
            matches!(api.bare(to), interface::Type::Void)
                || api.scalar(to).is_some_and(|it| it.bytes == 1)
        };
        match (shape_of(ty), api.pointee(c.ty), api.scalar(c.ty)) {
            (Shape::Text, Some(to), _) if is_byte(to) && !is_mutable => {
                let is_c_string = type_name(ty).starts_with('C');
                Some((
                    pointer,
                    text(if is_c_string {
                        ".to_bytes()"
                    } else {
                        ".as_bytes()"
                    }),
                ))
            }
            (Shape::Sequence(element), Some(_), _)
                if is_c_text(api, c.ty)
                    && !has_length
                    && !is_mutable
                    && type_name(element) == "u8" =>
            {
                Some((pointer, text("[..]")))
            }
            (Shape::Sequence(element) | Shape::Single(element), Some(to), _) => {
                let are_bytes = is_byte(to) && matches!(&*type_name(element), "u8" | "i8");
                (are_bytes || self.agree(to, element)).then(|| (pointer, address(variable, ty)))
            }
            (Shape::Value, _, Some(scalar)) if scalar.kind != ScalarKind::Float => {
                let value = match self.layouts.primitive(ty) {
                    Some(it) if it.kind != PrimitiveKind::Float => variable.into(),
                    _ if self.layouts.is_plain_enum(ty) => {
                        format!("{variable} as {}", rust_name(scalar))
                    }
                    _ => return None,
                };
                Some((
                    rust_name(scalar),
                    format!("{RUNTIME}::to_c({variable:?}, {value})"),
                ))
            }
            (Shape::Value, None, _) => {
                (self.agree(c.ty, ty)).then(|| (syntax::code(ty), variable.into()))
            }
            _ => None,
        }
    }

    /// Also has the harness check the size of a struct, which only the compiler knows.
    fn agree(&mut self, c: TypeId, rust: &Type) -> bool {
        if let Some(record) = self.layouts.api.record(c) {
            let (ty, bytes) = (syntax::code(rust), record.bytes);
            let problem = format!("{ty} has another size in C");
            self.call.preparation.push(format!(
                "if {RUNTIME}::std::mem::size_of::<{ty}>() != {bytes} {{ {RUNTIME}::refuse(&[{problem:?}]) }}"
            ));
        }
        self.layouts.agree(c, rust)
    }

    /// The C function's result type in Rust, and what follows the call of each version so that the
    /// results are comparable.
    fn results(&mut self) -> Made<(String, String, &'static str)> {
        let (api, c) = (self.layouts.api, self.original.signature.result);
        let is_void = matches!(api.bare(c), interface::Type::Void);
        let ty = match &self.port.signature.output {
            ReturnType::Default if is_void => return Ok(("()".into(), String::new(), "")),
            ReturnType::Default => {
                return Err("the port has no result, and the C function has".into());
            }
            ReturnType::Type(_, ty) => detached(ty, self.port.owner.as_ref().map(|it| &it.ty)),
        };
        let parsed: Type = syn::parse_str(&ty).map_err(|it| it.to_string())?;
        let integer = api.scalar(c).filter(|it| it.kind != ScalarKind::Float);
        let (old, new) = match (integer, self.layouts.primitive(&parsed)) {
            (Some(_), None) if self.layouts.is_plain_enum(&parsed) => (String::new(), " as i64"),
            (Some(scalar), Some(it)) if it.kind != PrimitiveKind::Float => match it.kind {
                PrimitiveKind::Bool => {
                    let bound = statement("state_unchecked", "which number C gives for true");
                    self.call.preparation.push(bound);
                    (" as i128 != 0".into(), "")
                }
                PrimitiveKind::Integer if it.bytes == scalar.bytes => (format!(" as {ty}"), ""),
                _ => (String::new(), ""),
            },
            _ if self.agree(c, &parsed) => return Ok((ty, String::new(), "")),
            _ => {
                return Err(format!(
                    "the port's result, a {}, cannot be compared with that of C",
                    type_name(&parsed)
                ));
            }
        };
        Ok((integer.map(rust_name).unwrap_or_default(), old, new))
    }

    /// The statements that call the C function, and the one that calls the port.
    pub fn calls(&mut self, assumptions: &[String]) -> Made<(Vec<String>, String)> {
        let (result, after_old, after_new) = self.results()?;
        let numbered = || self.c_arguments.iter().enumerate();
        let declared = Vec::from_iter(numbered().map(|(_, (ty, _))| format!("_: {ty}"))).join(", ");
        let passed =
            numbered().map(|(at, _)| format!("{RUNTIME}::std::ptr::read(&klee_argument{at})"));
        let passed = Vec::from_iter(passed).join(", ");
        let mut old = vec![
            statement(
                "state_unchecked",
                "output, and what a later call finds in the globals of C",
            ),
            format!(
                "unsafe extern \"C\" {{ fn {ORIGINAL}({declared}) -> {result}; fn {PRECONDITION}({declared}) -> bool; }}"
            ),
        ];
        old.extend(
            numbered().map(|(at, (ty, value))| format!("let klee_argument{at}: {ty} = {value};")),
        );
        if !assumptions.is_empty() {
            let shown = format!("{} (--assume)", assumptions.join(" && "));
            old.push(format!(
                "{RUNTIME}::assume_that({shown:?}, || unsafe {{ {PRECONDITION}({passed}) }});"
            ));
        }
        old.push(observing(&format!(
            "(unsafe {{ {ORIGINAL}({passed}) }}){after_old}"
        )));
        Ok((
            old,
            observing(&format!("({}){after_new}", self.call.expression())),
        ))
    }
}

fn is_c_text(api: &Interface, ty: TypeId) -> bool {
    let to = api.pointee(ty).filter(|to| api.is_const(*to));
    to.and_then(|to| api.scalar(to))
        .is_some_and(|it| it.name == "char")
}

/// The address of what a variable refers to or holds.
fn address(variable: &str, ty: &Type) -> String {
    let is_mutable = matches!(ty, Type::Reference(it) if it.mutability.is_some());
    match (shape_of(ty), is_mutable) {
        (Shape::Single(_), true) => format!("(&raw mut *{variable} as *mut u8)"),
        (Shape::Single(_), false) => format!("(&raw const *{variable} as *mut u8)"),
        (_, true) => format!("({variable}.as_mut_ptr() as *mut u8)"),
        (_, false) => format!("({variable}.as_ptr() as *mut u8)"),
    }
}
