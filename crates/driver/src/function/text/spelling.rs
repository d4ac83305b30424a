//! Types as text. Each spelling can stand before a name, so that no declarator has to be taken apart.

use klee_module::interface::{Function, Interface, Record, Scalar, ScalarKind, Type, TypeId};

use super::{Made, Writer};

/// The function's name with the types of its parameters, by which overloads are told apart.
pub(crate) fn signature_text(api: &Interface, function: &Function) -> String {
    let parameters = function
        .signature
        .parameters
        .iter()
        .skip(function.is_method.into());
    let spelt = parameters.map(|it| spell(api, true, it.ty).unwrap_or_else(|| "?".into()));
    let this = function
        .signature
        .parameters
        .first()
        .filter(|_| function.is_method);
    let is_const = this
        .and_then(|it| api.pointee(it.ty))
        .is_some_and(|it| api.is_const(it));
    let suffix = if is_const { " const" } else { "" };
    format!(
        "{}({}){suffix}",
        function.name,
        Vec::from_iter(spelt).join(", ")
    )
}

/// `None` if the type has no name.
fn spell(api: &Interface, is_cxx: bool, ty: TypeId) -> Option<String> {
    let inner = |ty| spell(api, is_cxx, ty);
    let tagged = |keyword: &str, name: &str| match is_cxx {
        true => name
            .replace("(anonymous namespace)::", "")
            .replace("std::__1::", "std::"),
        false => format!("{keyword} {name}"),
    };
    let qualified = |qualifier: &str, ty| {
        let text = inner(ty)?;
        Some(if text.ends_with('*') {
            format!("{text}{qualifier}")
        } else {
            format!("{qualifier} {text}")
        })
    };
    Some(match &api.types[ty] {
        Type::Void => "void".into(),
        Type::Scalar(Scalar {
            kind: ScalarKind::Enumeration {
                name: Some(name), ..
            },
            ..
        }) => tagged("enum", name),
        Type::Scalar(Scalar {
            kind: ScalarKind::Boolean,
            ..
        }) if is_cxx => "bool".into(),
        Type::Scalar(scalar) => scalar.name.clone(),
        Type::Pointer(to) => format!("{} *", inner(*to)?).replace("* *", "**"),
        Type::Reference { to, is_rvalue } => {
            format!("{} {}", inner(*to)?, if *is_rvalue { "&&" } else { "&" })
        }
        Type::Array(element, count) => {
            format!(
                "__typeof__({}[{}])",
                inner(*element)?,
                count.map(|it| it.to_string()).unwrap_or_default()
            )
        }
        // The compiler's own structure behind a `va_list` has no name in C.
        Type::Record(record) if !is_cxx && record.name.as_deref() == Some("__va_list_tag") => {
            "__typeof__(**(__builtin_va_list *)0)".into()
        }
        Type::Record(Record { name, is_union, .. }) => {
            tagged(if *is_union { "union" } else { "struct" }, name.as_ref()?)
        }
        Type::Function(signature) => {
            let parameters = signature.parameters.iter().map(|it| inner(it.ty));
            let mut parameters = parameters.collect::<Option<Vec<_>>>()?;
            parameters
                .extend((signature.is_variadic && !parameters.is_empty()).then(|| "...".into()));
            format!(
                "__typeof__({} ({}))",
                inner(signature.result)?,
                parameters.join(", ")
            )
        }
        Type::Alias(Some(name), _) if !is_cxx => name.clone(),
        // A member of a template is often listed without the arguments that it needs.
        Type::Alias(Some(name), _) if !name.contains('<') => tagged("", name),
        Type::Alias(_, to) => inner(*to)?,
        Type::Const(to) => qualified("const", *to)?,
        Type::Volatile(to) => qualified("volatile", *to)?,
        Type::Other => return None,
    })
}

/// `type name`, with the star where C programmers put it.
pub(super) fn declaration(ty: &str, name: &str) -> String {
    format!("{ty}{}{name}", if ty.ends_with('*') { "" } else { " " })
}

impl Writer<'_> {
    pub(super) fn spell(&self, ty: TypeId) -> Option<String> {
        spell(self.api, self.is_cxx, ty)
    }

    /// The type of a variable that can be assigned a value of `ty`.
    pub(super) fn spell_unqualified(&self, ty: TypeId) -> Option<String> {
        let layers = Vec::from_iter(self.api.layers(ty));
        let is_qualifier =
            |ty: &TypeId| matches!(self.api.types[*ty], Type::Const(_) | Type::Volatile(_));
        let first = layers.iter().rposition(is_qualifier).map_or(0, |at| at + 1);
        self.spell(layers[first])
    }

    pub(super) fn spell_for(&self, ty: TypeId, name: &str) -> Made<String> {
        (self.spell_unqualified(ty)).ok_or_else(|| format!("the type of {name} cannot be written"))
    }

    /// A type that is passed in the same way, and needs no declaration of another file.
    pub(super) fn spell_plainly(&self, ty: TypeId) -> Option<String> {
        match self.api.bare(ty) {
            Type::Void => Some("void".into()),
            Type::Scalar(Scalar {
                kind: ScalarKind::Boolean,
                ..
            }) => Some("klee_bool".into()),
            Type::Scalar(scalar) => Some(scalar.name.clone()),
            Type::Pointer(to) if self.api.scalar(*to).is_some() => {
                Some(format!("{} *", self.spell_plainly(*to)?))
            }
            Type::Pointer(_) | Type::Reference { .. } => Some("void *".into()),
            _ => None,
        }
    }
}
