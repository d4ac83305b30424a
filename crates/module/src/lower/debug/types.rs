//! Reads a source type from its nodes in the debug information.
//!
//! Invariant: a type that cannot be read in full is `None` or opaque, and its value is then shown as
//! bytes. No part of a value is left out.

use std::iter::successors;

use klee_ir::{Form, Member, SourceType};

use crate::dwarf::*;
use crate::llvm::{DebugNode, Facts, NodeKind};

/// The deepest nesting that is read, which also ends any cycle.
const MAX_DEPTH: usize = 16;
/// The most parts that are read of one type. Nested structures can have exponentially many.
const MAX_PARTS: usize = 100_000;

pub fn read(ty: DebugNode) -> Option<SourceType> {
    TypeReader { parts: 0 }.read(ty, 0)
}

/// The type without its typedefs and qualifiers, which are the derived types that have no size.
pub fn underlying(ty: DebugNode) -> Option<Facts> {
    let chain = successors(Some(ty.facts()), |facts| Some(facts.ty()?.facts()));
    (chain.take(MAX_DEPTH)).find(|facts| facts.kind != NodeKind::DerivedType || facts.bits != 0)
}

struct TypeReader {
    parts: usize,
}

impl TypeReader {
    fn read(&mut self, ty: DebugNode, depth: usize) -> Option<SourceType> {
        self.parts += 1;
        let facts = underlying(ty).filter(|_| depth < MAX_DEPTH && self.parts <= MAX_PARTS)?;
        let elements = || facts.list().flatten().map(DebugNode::facts);
        let form = match (facts.kind, facts.tag) {
            (NodeKind::BasicType, _) => basic_form(facts.encoding),
            (_, TAG_POINTER_TYPE | TAG_REFERENCE_TYPE) => Form::Pointer,
            (_, TAG_ENUMERATION_TYPE) => {
                let named = |enumerator: Facts| enumerator.name().zip(enumerator.value());
                Form::Enumeration(elements().filter_map(named).collect())
            }
            (_, TAG_ARRAY_TYPE) => {
                let mut element = self.read(facts.ty()?, depth + 1)?;
                let inner_dimensions = Vec::from_iter(elements().skip(1));
                for dimension in inner_dimensions.iter().rev() {
                    let count = dimension.value()?.try_into().ok()?;
                    let bits = element.bits.checked_mul(count)?;
                    element = element.array_of(bits)?;
                }
                Form::Array(Box::new(element))
            }
            (_, TAG_STRUCTURE_TYPE | TAG_CLASS_TYPE) => {
                let stored = elements().filter(is_stored);
                let members: Option<_> = stored.map(|it| self.member(&it, depth + 1)).collect();
                members.map_or(Form::Opaque, Form::Record)
            }
            _ => Form::Opaque,
        };
        let bits = facts.bits;
        Some(SourceType { bits, form })
    }

    fn member(&mut self, member: &Facts, depth: usize) -> Option<Member> {
        let mut ty = self.read(member.ty()?, depth)?;
        // A bit-field is narrower than its type, and a base class states no size.
        if member.bits != 0 {
            ty.bits = member.bits;
        }
        Some(Member {
            name: member.name().unwrap_or_default(),
            bit_offset: member.bit_offset,
            ty,
        })
    }
}

fn basic_form(encoding: u32) -> Form {
    match encoding {
        ATE_SIGNED => Form::Integer { is_signed: true },
        ATE_UNSIGNED | ATE_UTF => Form::Integer { is_signed: false },
        ATE_SIGNED_CHAR => Form::Character { is_signed: true },
        ATE_UNSIGNED_CHAR => Form::Character { is_signed: false },
        ATE_BOOLEAN => Form::Boolean,
        ATE_FLOAT => Form::Float,
        _ => Form::Opaque,
    }
}

fn is_stored(element: &Facts) -> bool {
    matches!(element.tag, TAG_MEMBER | TAG_INHERITANCE) && !element.is_static_member
}
