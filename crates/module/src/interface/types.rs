//! Reads source types in full, with the pointers between them.

use std::iter::successors;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{Member, Parameter, Record, Scalar, ScalarKind, Signature, Type, TypeId};
use crate::dwarf::*;
use crate::llvm::{self, DebugNode, Facts, NodeKind, TypeKind};

/// Bits of LLVM's `DIFlags`.
const ACCESS: u32 = 3;
const PUBLIC: u32 = 3;
const DECLARATION: u32 = 1 << 2;
const ARTIFICIAL: u32 = 1 << 6;
const VECTOR: u32 = 1 << 11;
const BIT_FIELD: u32 = 1 << 19;

pub struct TypeTable<'a> {
    types: &'a mut IndexVec<TypeId, Type>,
    known: FxHashMap<Option<DebugNode>, TypeId>,
    /// The types that have a number and are still to be read.
    pending: Vec<(TypeId, DebugNode)>,
}

/// The name with its namespaces and classes. `None` for what is inside a function, or has no name.
pub fn qualified_name(facts: &Facts) -> Option<String> {
    let mut name = facts.name()?;
    for scope in successors(facts.scope().map(DebugNode::facts), |it| {
        Some(it.scope()?.facts())
    }) {
        match (scope.tag, scope.name()) {
            (TAG_NAMESPACE, None) => {}
            _ if scope.tag == TAG_NAMESPACE || scope.kind == NodeKind::CompositeType => {
                name = format!("{}::{name}", scope.name()?);
            }
            (TAG_SUBPROGRAM | TAG_LEXICAL_BLOCK, _) => return None,
            _ => {}
        }
    }
    Some(name)
}

pub fn is_system(facts: &Facts) -> bool {
    (facts.file()).is_some_and(|file| file.to_source_file().is_system_header())
}

/// Whether code outside of the class `owner` may use its member.
pub fn is_accessible(member: &Facts, owner: &Facts) -> bool {
    match member.flags & ACCESS {
        0 => owner.tag != TAG_CLASS_TYPE,
        access => access == PUBLIC,
    }
}

/// Whether the first parameter of a function of this type is `this`.
pub fn takes_this(signature: DebugNode) -> bool {
    let first = signature.facts().list().nth(1).flatten();
    first.is_some_and(|ty| ty.facts().flags & ARTIFICIAL != 0)
}

impl<'a> TypeTable<'a> {
    pub fn new(types: &'a mut IndexVec<TypeId, Type>) -> Self {
        let known = FxHashMap::from_iter([(None, types.push(Type::Void))]);
        Self {
            types,
            known,
            pending: Vec::new(),
        }
    }

    /// The number of a type, which [`finish`](Self::finish) reads. `None` is `void`.
    pub fn id(&mut self, node: Option<DebugNode>) -> TypeId {
        *self.known.entry(node).or_insert_with(|| {
            let id = self.types.push(Type::Other);
            self.pending.extend(node.map(|node| (id, node)));
            id
        })
    }

    pub fn finish(mut self) {
        while let Some((id, node)) = self.pending.pop() {
            self.types[id] = self.read(&node.facts());
        }
    }

    pub fn signature(&mut self, facts: &Facts) -> Signature {
        let mut list = facts.list();
        let result = self.id(list.next().flatten());
        let list = Vec::from_iter(list);
        let is_variadic = list.last() == Some(&None);
        let parameters = list
            .into_iter()
            .flatten()
            .map(|ty| unnamed(self.id(Some(ty))));
        Signature {
            result,
            parameters: parameters.collect(),
            is_variadic,
        }
    }

    /// The signature that has the same calling convention as a function of the IR.
    pub fn lowered_signature(&mut self, function: llvm::Type) -> Signature {
        let parameters = function.parameters().into_iter();
        Signature {
            parameters: parameters.map(|ty| unnamed(self.lowered(ty))).collect(),
            result: self.lowered(function.result()),
            is_variadic: function.is_variadic(),
        }
    }

    fn lowered(&mut self, ty: llvm::Type) -> TypeId {
        let scalar = |kind, name: &str, bytes| {
            Type::Scalar(Scalar {
                kind,
                name: name.into(),
                bytes,
                is_signed: true,
            })
        };
        let ty = match ty.kind() {
            TypeKind::Void => Type::Void,
            TypeKind::Pointer => Type::Pointer(self.id(None)),
            TypeKind::Integer(1) => scalar(ScalarKind::Boolean, "_Bool", 1),
            TypeKind::Integer(32) => scalar(ScalarKind::Integer, "int", 4),
            TypeKind::Integer(64) => scalar(ScalarKind::Integer, "long long", 8),
            _ => Type::Other,
        };
        self.types.push(ty)
    }

    fn read(&mut self, facts: &Facts) -> Type {
        let inner = self.id(facts.ty());
        match facts.tag {
            _ if facts.kind == NodeKind::BasicType => {
                basic(facts).map_or(Type::Other, Type::Scalar)
            }
            TAG_POINTER_TYPE => Type::Pointer(inner),
            TAG_REFERENCE_TYPE | TAG_RVALUE_REFERENCE_TYPE => Type::Reference {
                to: inner,
                is_rvalue: facts.tag == TAG_RVALUE_REFERENCE_TYPE,
            },
            TAG_TYPEDEF => Type::Alias(qualified_name(facts), inner),
            TAG_RESTRICT_TYPE | TAG_ATOMIC_TYPE => Type::Alias(None, inner),
            TAG_CONST_TYPE => Type::Const(inner),
            TAG_VOLATILE_TYPE => Type::Volatile(inner),
            TAG_SUBROUTINE_TYPE => Type::Function(self.signature(facts)),
            TAG_ENUMERATION_TYPE => enumeration(facts).map_or(Type::Other, Type::Scalar),
            TAG_ARRAY_TYPE if facts.flags & VECTOR == 0 => {
                let length = |it: DebugNode| u64::try_from(it.facts().value()?).ok();
                let lengths = Vec::from_iter(facts.list().flatten().map(length));
                let Some((&outer, rest)) = lengths.split_first() else {
                    return Type::Other;
                };
                let row = |element, length: &_| self.types.push(Type::Array(element, *length));
                Type::Array(
                    rest.iter().rev().fold(inner, row),
                    outer.filter(|it| *it > 0),
                )
            }
            TAG_STRUCTURE_TYPE | TAG_CLASS_TYPE | TAG_UNION_TYPE => {
                Type::Record(self.record(facts))
            }
            _ => Type::Other,
        }
    }

    fn record(&mut self, facts: &Facts) -> Record {
        let arguments = facts.template_arguments().map(DebugNode::facts);
        let mut record = Record {
            name: qualified_name(facts),
            is_union: facts.tag == TAG_UNION_TYPE,
            is_complete: facts.flags & DECLARATION == 0,
            is_system: is_system(facts),
            bytes: facts.bits / 8,
            arguments: arguments
                .filter_map(|it| it.ty())
                .map(|ty| self.id(Some(ty)))
                .collect(),
            ..Record::default()
        };
        let own_name = facts.name().unwrap_or_default();
        for element in facts.list().flatten().map(DebugNode::facts) {
            let name = element.name().unwrap_or_default();
            let is_implicit = element.flags & ARTIFICIAL != 0;
            match element.tag {
                TAG_MEMBER if is_implicit => record.has_virtual_functions = true,
                TAG_MEMBER | TAG_INHERITANCE if !element.is_static_member => {
                    record.members.push(Member {
                        name,
                        ty: self.id(element.ty()),
                        is_bit_field: element.flags & BIT_FIELD != 0,
                        offset: element.bit_offset / 8,
                    });
                }
                TAG_SUBPROGRAM if !is_implicit && own_name.split('<').next() == Some(&name) => {
                    record.has_constructor = true;
                    if let Some(ty) = element.ty().filter(|_| is_accessible(&element, facts)) {
                        let mut signature = self.signature(&ty.facts());
                        signature
                            .parameters
                            .drain(..signature.parameters.len().min(1));
                        record.constructors.push(signature);
                    }
                }
                _ => {}
            }
        }
        record
    }
}

fn unnamed(ty: TypeId) -> Parameter {
    Parameter {
        name: String::new(),
        ty,
        is_indexed: false,
        copied_to: None,
        is_tested: false,
    }
}

fn basic(facts: &Facts) -> Option<Scalar> {
    let kind = match facts.encoding {
        ATE_BOOLEAN => ScalarKind::Boolean,
        ATE_FLOAT => ScalarKind::Float,
        ATE_SIGNED | ATE_SIGNED_CHAR | ATE_UNSIGNED | ATE_UNSIGNED_CHAR | ATE_UTF => {
            ScalarKind::Integer
        }
        _ => return None,
    };
    Some(Scalar {
        kind,
        name: facts.name()?,
        bytes: facts.bits / 8,
        is_signed: matches!(facts.encoding, ATE_SIGNED | ATE_SIGNED_CHAR),
    })
}

fn enumeration(facts: &Facts) -> Option<Scalar> {
    let mut layers = successors(facts.ty().map(DebugNode::facts), |it| {
        Some(it.ty()?.facts())
    });
    let values = facts.list().flatten().filter_map(|it| it.facts().value());
    Some(Scalar {
        kind: ScalarKind::Enumeration {
            name: qualified_name(facts),
            values: values.collect(),
            last: (facts.list().flatten().last()).and_then(|it| it.facts().name()),
        },
        ..basic(&layers.find(|it| it.kind == NodeKind::BasicType)?)?
    })
}
