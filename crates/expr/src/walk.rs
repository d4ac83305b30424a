//! Visiting the parts of terms, operands first.
//!
//! Invariant: each distinct part is visited once, and depth costs heap, not stack.

use rustc_hash::FxHashSet;

use crate::handle::Handle;
use crate::{Array, Term};

/// A term, or one version of an array that a term reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part<'a> {
    Term(&'a Term),
    Array(&'a Array),
}

impl<'a> Part<'a> {
    #[inline]
    pub(crate) fn node(self) -> &'a Handle {
        match self {
            Self::Term(term) => &term.0,
            Self::Array(array) => &array.0,
        }
    }

    /// Visits the direct operands, left to right.
    pub fn for_each_operand(self, visit: impl FnMut(Part<'a>)) {
        self.node().content.for_each_part(visit);
    }
}

/// Yields every term under some roots after its operands. The operands of a read include the index
/// and value of every write to its array.
pub struct PostOrder<'a> {
    /// Each part, and whether its operands have been pushed.
    stack: Vec<(Part<'a>, bool)>,
    seen: FxHashSet<Part<'a>>,
}

impl<'a> PostOrder<'a> {
    pub fn new(roots: impl IntoIterator<Item = &'a Term>) -> Self {
        let mut stack: Vec<_> = roots
            .into_iter()
            .map(|root| (Part::Term(root), false))
            .collect();
        stack.reverse();
        Self {
            stack,
            seen: FxHashSet::default(),
        }
    }

    /// The next term, leaving out those that the caller already knows and all that only they contain.
    pub fn next_unless(&mut self, mut is_known: impl FnMut(&'a Term) -> bool) -> Option<&'a Term> {
        loop {
            let part =
                self.next_part_unless(|part| matches!(part, Part::Term(term) if is_known(term)))?;
            if let Part::Term(term) = part {
                return Some(term);
            }
        }
    }

    /// Like [`Self::next_unless`], but also yields each version of each array.
    pub fn next_part_unless(
        &mut self,
        mut is_known: impl FnMut(Part<'a>) -> bool,
    ) -> Option<Part<'a>> {
        loop {
            let (part, is_expanded) = self.stack.pop()?;
            if is_expanded {
                return Some(part);
            }
            if is_known(part) || !self.seen.insert(part) {
                continue;
            }
            self.stack.push((part, true));
            let first_operand = self.stack.len();
            part.for_each_operand(|operand| self.stack.push((operand, false)));
            self.stack[first_operand..].reverse();
        }
    }

    /// Terms and array versions alike.
    pub fn parts(mut self) -> impl Iterator<Item = Part<'a>> {
        std::iter::from_fn(move || self.next_part_unless(|_| false))
    }
}

impl<'a> Iterator for PostOrder<'a> {
    type Item = &'a Term;

    fn next(&mut self) -> Option<&'a Term> {
        self.next_unless(|_| false)
    }
}
