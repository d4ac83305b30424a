//! Source types, as far as they tell how to show a value's bytes.

use super::text::Node;

/// Types that nest deeper than this are shown as bytes.
const DEEPEST: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceType {
    pub bits: u64,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Integer {
        is_signed: bool,
    },
    Character {
        is_signed: bool,
    },
    /// An integer of which only the module tells, and so not whether it has a sign.
    Word,
    Boolean,
    Float,
    Pointer,
    Enumeration(Vec<(String, i128)>),
    Array(Box<SourceType>),
    Record(Vec<Member>),
    /// A union, or anything else without one reading.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Empty for a base class or an anonymous member.
    pub name: String,
    pub bit_offset: u64,
    pub ty: SourceType,
}

impl SourceType {
    /// `size` bytes of this type: itself, or an array of it.
    pub(super) fn filling(self, size: u64) -> Option<Self> {
        let bits = size.checked_mul(8)?;
        match self.form {
            _ if self.bits == bits => Some(self),
            Form::Array(element) => element.array_of(bits),
            _ => self.array_of(bits),
        }
    }

    pub(super) fn array_of(self, bits: u64) -> Option<Self> {
        (bits.checked_rem(self.bits) == Some(0)).then(|| Self {
            bits,
            form: Form::Array(Box::new(self)),
        })
    }
}

/// Without typedefs and qualifiers.
pub(super) fn underlying(node: Node) -> Option<Node> {
    let mut chain = std::iter::successors(Some(node), |node| node.child("baseType")).take(DEEPEST);
    chain.find(|node| !node.is("DIDerivedType") || node.field("size").is_some())
}

pub(super) fn read(node: Node) -> Option<SourceType> {
    read_nested(node, 0)
}

fn read_nested(node: Node, depth: usize) -> Option<SourceType> {
    let node = underlying(node).filter(|_| depth < DEEPEST)?;
    let bits = node.number("size").unwrap_or(0);
    let form = match node.field("encoding").or(node.field("tag"))? {
        "DW_ATE_signed" => Form::Integer { is_signed: true },
        "DW_ATE_unsigned" | "DW_ATE_UTF" => Form::Integer { is_signed: false },
        "DW_ATE_signed_char" => Form::Character { is_signed: true },
        "DW_ATE_unsigned_char" => Form::Character { is_signed: false },
        "DW_ATE_boolean" => Form::Boolean,
        "DW_ATE_float" => Form::Float,
        "DW_TAG_pointer_type" | "DW_TAG_reference_type" => Form::Pointer,
        "DW_TAG_enumeration_type" => {
            let named = |item: Node| item.string("name").zip(item.number("value"));
            Form::Enumeration(node.children("elements").filter_map(named).collect())
        }
        "DW_TAG_array_type" => {
            let mut element = read_nested(node.child("baseType")?, depth + 1)?;
            let inner: Vec<_> = node.children("elements").skip(1).collect();
            for dimension in inner.into_iter().rev() {
                let bits = element.bits.checked_mul(dimension.number("count")?)?;
                element = element.array_of(bits)?;
            }
            Form::Array(Box::new(element))
        }
        "DW_TAG_structure_type" | "DW_TAG_class_type" => {
            let members = node.children("elements").filter(is_stored);
            let members: Option<_> = members.map(|node| member(node, depth + 1)).collect();
            members.map_or(Form::Opaque, Form::Record)
        }
        _ => Form::Opaque,
    };
    Some(SourceType { bits, form })
}

fn is_stored(node: &Node) -> bool {
    matches!(
        node.field("tag"),
        Some("DW_TAG_member" | "DW_TAG_inheritance")
    ) && !(node.field("flags")).is_some_and(|flags| flags.contains("DIFlagStaticMember"))
}

fn member(node: Node, depth: usize) -> Option<Member> {
    let ty = read_nested(node.child("baseType")?, depth)?;
    Some(Member {
        name: node.string("name").unwrap_or_default(),
        bit_offset: node.number("offset").unwrap_or(0),
        ty: SourceType {
            bits: node.number("size").unwrap_or(ty.bits),
            ..ty
        },
    })
}
