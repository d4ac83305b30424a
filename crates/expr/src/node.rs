//! The shared allocation behind terms and arrays.
//!
//! Invariant: a node never changes while it is shared, and dropping one never recurses.

use std::hash::{Hash, Hasher};
use std::mem;

use klee_basic::BitVec;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::facts::Facts;
use crate::handle::{Handle, ReuseCount};
use crate::{ArrayKind, InputSet, Kind, Part};

/// The tree size up to which a walk may recurse and do without a memo.
pub(crate) const SMALL_TREE: u8 = 96;

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Content {
    Term(Kind),
    Array(ArrayKind),
}

pub(crate) struct Node {
    pub content: Content,
    /// Depends on structure alone, so it is the same in every run.
    pub hash: u64,
    /// A term's width in bits, or an array's size in bytes.
    pub extent: u32,
    /// The size as a tree, saturating; saturated too if any part is wider than a word.
    pub tree_size: u8,
    /// Whether the inputs are too many ranges to keep a list of in every node.
    pub is_scattered: bool,
    pub reuse_count: ReuseCount,
    /// The input bytes that the term mentions; for an array, those that its writes mention.
    pub inputs: InputSet,
    /// What is known of the term's value; for an array, what holds for each of its bytes.
    pub facts: Facts,
}

pub(crate) type Operands = SmallVec<[Handle; 8]>;

impl Content {
    pub fn structural_hash(&self, extent: u32) -> u64 {
        let mut hasher = FxHasher::default();
        (extent, self).hash(&mut hasher);
        // The hasher is linear; without this, different nestings of one operator would collide.
        let product = u128::from(hasher.finish() ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    }

    #[inline]
    pub fn for_each_part<'a>(&'a self, mut visit: impl FnMut(Part<'a>)) {
        match self {
            Self::Term(Kind::Constant(_)) => {}
            Self::Term(Kind::Input { array, .. }) => visit(Part::Array(array)),
            Self::Term(Kind::Read { array, index }) => {
                visit(Part::Term(index));
                visit(Part::Array(array));
            }
            Self::Term(
                Kind::Not(operand)
                | Kind::Extract { operand, .. }
                | Kind::ZeroExtend(operand)
                | Kind::SignExtend(operand),
            ) => visit(Part::Term(operand)),
            Self::Term(
                Kind::Binary(_, left, right)
                | Kind::Compare(_, left, right)
                | Kind::Concat(left, right),
            ) => {
                visit(Part::Term(left));
                visit(Part::Term(right));
            }
            Self::Term(Kind::Select(condition, if_true, if_false)) => {
                [condition, if_true, if_false]
                    .into_iter()
                    .map(Part::Term)
                    .for_each(visit);
            }
            Self::Array(ArrayKind::Input(_) | ArrayKind::Constant(_)) => {}
            Self::Array(ArrayKind::Write(write)) => {
                visit(Part::Term(&write.index));
                visit(Part::Term(&write.value));
                visit(Part::Array(&write.previous));
            }
        }
    }
}

impl Node {
    pub fn new(content: Content, extent: u32, hash: u64) -> Self {
        let is_wide = matches!(content, Content::Term(_)) && extent > 64;
        let mut tree_size = if is_wide { u8::MAX } else { 1 };
        content.for_each_part(|part| tree_size = tree_size.saturating_add(part.node().tree_size));
        let facts = match &content {
            Content::Term(kind) => Facts::of_term(kind, extent),
            Content::Array(kind) => Facts::of_array(kind),
        };
        let inputs = InputSet::cached_for(&content);
        let is_scattered = inputs.is_none();
        Self {
            content,
            hash,
            extent,
            tree_size,
            is_scattered,
            reuse_count: ReuseCount::default(),
            inputs: inputs.unwrap_or_default(),
            facts,
        }
    }

    /// Empties a node that is about to be freed.
    pub fn move_operands_to(&mut self, operands: &mut Operands) {
        if matches!(self.content, Content::Term(Kind::Constant(_))) {
            return;
        }
        match mem::replace(
            &mut self.content,
            Content::Term(Kind::Constant(BitVec::zero(1))),
        ) {
            Content::Term(Kind::Constant(_)) => {}
            Content::Term(Kind::Input { array, .. }) => operands.push(array.0),
            Content::Term(Kind::Read { array, index }) => operands.extend([array.0, index.0]),
            Content::Term(
                Kind::Not(operand)
                | Kind::Extract { operand, .. }
                | Kind::ZeroExtend(operand)
                | Kind::SignExtend(operand),
            ) => operands.push(operand.0),
            Content::Term(
                Kind::Binary(_, left, right)
                | Kind::Compare(_, left, right)
                | Kind::Concat(left, right),
            ) => operands.extend([left.0, right.0]),
            Content::Term(Kind::Select(condition, if_true, if_false)) => {
                operands.extend([condition.0, if_true.0, if_false.0]);
            }
            Content::Array(ArrayKind::Input(_) | ArrayKind::Constant(_)) => {}
            Content::Array(ArrayKind::Write(write)) => {
                operands.extend([write.root.0, write.previous.0, write.index.0, write.value.0]);
            }
        }
        self.inputs = InputSet::default();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let mut released = Operands::new();
        self.move_operands_to(&mut released);
        while let Some(mut operand) = released.pop() {
            if let Some(node) = operand.get_mut() {
                node.move_operands_to(&mut released);
            }
        }
    }
}

/// Gives a wrapper of [`Handle`] identity as its equality and the structural hash as its hash.
macro_rules! compare_by_identity {
    ($handle:ty) => {
        impl PartialEq for $handle {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.0.address() == other.0.address()
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
                hasher.write_u64(self.0.hash);
            }
        }
    };
}

pub(crate) use compare_by_identity;
