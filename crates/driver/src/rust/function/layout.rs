//! Tells whether a type of C and one of its Rust port hold the same, and names them for each other.

use std::collections::BTreeSet;

use klee_module::interface::{self, Interface, Scalar, ScalarKind, TypeId};
use syn::{Data, Type};

use super::items::Items;
use super::syntax::{lists, type_name};

/// The primitives under the names of `core::ffi` and of the crate `libc`, for x86-64 Linux.
const C_NAMES: &str = "c_char=i8 c_schar=i8 c_uchar=u8 c_short=i16 c_ushort=u16 c_int=i32 c_uint=u32 c_long=i64 \
    c_ulong=u64 c_longlong=i64 c_ulonglong=u64 c_float=f32 c_double=f64 size_t=u64 ssize_t=i64 usize=u64 isize=i64";

/// A number, `bool` or `char` of Rust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Primitive {
    pub bytes: u64,
    pub kind: PrimitiveKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PrimitiveKind {
    Integer,
    Float,
    Bool,
    Char,
}

fn primitive_called(name: &str) -> Option<Primitive> {
    let mut pairs = C_NAMES
        .split_whitespace()
        .filter_map(|it| it.split_once('='));
    let name = pairs.find(|it| it.0 == name).map_or(name, |it| it.1);
    let bytes = || Some(name.get(1..)?.parse::<u64>().ok()? / 8);
    let (bytes, kind) = match name {
        "bool" => (1, PrimitiveKind::Bool),
        "char" => (4, PrimitiveKind::Char),
        _ if name.starts_with('f') => (bytes()?, PrimitiveKind::Float),
        _ if name.starts_with(['i', 'u']) => (bytes()?, PrimitiveKind::Integer),
        _ => return None,
    };
    Some(Primitive { bytes, kind })
}

/// The type that Rust has for a scalar of C.
pub(super) fn rust_name(scalar: &Scalar) -> String {
    match scalar.kind {
        ScalarKind::Boolean => "bool".into(),
        ScalarKind::Float => format!("f{}", 8 * scalar.bytes),
        _ if scalar.is_signed => format!("i{}", 8 * scalar.bytes),
        _ => format!("u{}", 8 * scalar.bytes),
    }
}

/// The type in C, if it has a name there.
pub(super) fn c_name(api: &Interface, ty: TypeId) -> Option<String> {
    use interface::Type::*;
    Some(match &api.types[ty] {
        Void => "void".into(),
        Alias(Some(name), _) => name.clone(),
        Scalar(scalar) => scalar.name.clone(),
        Pointer(to) => format!("{} *", c_name(api, *to)?),
        Record(record) if !record.is_union => format!("struct {}", record.name.as_ref()?),
        Alias(None, inner) | Const(inner) | Volatile(inner) => c_name(api, *inner)?,
        _ => return None,
    })
}

pub(super) struct Layouts<'a> {
    pub api: &'a Interface,
    pub items: &'a Items,
    /// The structs that must be given C's order of fields, by their position among the definitions.
    pub reordered: BTreeSet<usize>,
}

impl Layouts<'_> {
    pub fn primitive(&self, ty: &Type) -> Option<Primitive> {
        let name = matches!(ty, Type::Path(_)).then(|| type_name(ty))?;
        let meanings = Vec::from_iter(self.items.aliases.get(&name).into_iter().flatten());
        match meanings[..] {
            [only] => primitive_called(only),
            _ => primitive_called(&name),
        }
    }

    /// Whether it is an enum that `as` turns into a number.
    pub fn is_plain_enum(&self, ty: &Type) -> bool {
        let name = type_name(ty);
        let mut all = self.items.definitions_of(&name).map(|it| &it.item.data);
        matches!(ty, Type::Path(_))
            && all.any(|data| matches!(data, Data::Enum(it) if it.variants.iter().all(|it| it.fields.is_empty())))
    }

    /// Whether C can read and write the Rust value in place.
    pub fn agree(&mut self, c: TypeId, rust: &Type) -> bool {
        let (api, items) = (self.api, self.items);
        match (api.bare(c), rust) {
            (interface::Type::Scalar(scalar), _) => self.primitive(rust).is_some_and(|it| {
                let kind = match scalar.kind {
                    ScalarKind::Boolean => PrimitiveKind::Bool,
                    ScalarKind::Float => PrimitiveKind::Float,
                    _ => PrimitiveKind::Integer,
                };
                (it.bytes, it.kind) == (scalar.bytes, kind)
            }),
            (interface::Type::Array(element, Some(count)), Type::Array(array)) => {
                // A length that is a named constant is left to the check of the whole's size.
                let length = super::syntax::code(&array.len).parse::<u64>();
                length.ok().is_none_or(|it| it == *count) && self.agree(*element, &array.elem)
            }
            (interface::Type::Record(record), Type::Path(_)) if !record.is_union => {
                let name = type_name(rust);
                let mut all = items.definitions.iter().enumerate();
                let Some((position, definition)) = all.find(|(_, it)| it.item.ident == name) else {
                    return false;
                };
                let Data::Struct(data) = &definition.item.data else {
                    return false;
                };
                if !lists(&definition.item.attrs, "repr", "C") {
                    self.reordered.insert(position);
                }
                let plain = |name: &str| name.to_lowercase().replace(['_'], "").replace("r#", "");
                let is_elsewhere = |name: &syn::Ident, own: &interface::Member| {
                    let name = plain(&name.to_string());
                    name != plain(&own.name)
                        && record.members.iter().any(|it| plain(&it.name) == name)
                };
                record.members.len() == data.fields.len()
                    && record
                        .members
                        .iter()
                        .zip(&data.fields)
                        .all(|(member, field)| {
                            !member.is_bit_field
                                && !field.ident.iter().any(|it| is_elsewhere(it, member))
                                && self.agree(member.ty, &field.ty)
                        })
            }
            _ => false,
        }
    }
}
