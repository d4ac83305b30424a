//! Rewrites of array reads.

use klee_basic::CompareOp;

use super::Rewriter;
use super::compare::differ_by_offset;
use crate::{Array, ArrayKind, Kind, Term};

impl Rewriter<'_> {
    pub fn read(&self, mut array: &Array, index: &Term) -> Term {
        if index.facts().min >= array.size().into() {
            return self.word(8, 0);
        }
        while let Some(write) = array.newest_write() {
            if write.index == *index {
                let is_inside =
                    self.compare(CompareOp::Ult, index, &self.word(32, array.size().into()));
                return self.select(&is_inside, &write.value, &self.word(8, 0));
            }
            if write.index.facts().may_equal(index.facts())
                && !differ_by_offset(&write.index, index)
            {
                break;
            }
            array = &write.previous;
        }
        match (array.kind(), index.as_u64()) {
            (ArrayKind::Constant(bytes), Some(index)) => self.word(8, bytes[index as usize].into()),
            (ArrayKind::Input(_), Some(index)) => self.table.term(
                8,
                Kind::Input {
                    array: array.clone(),
                    index: index as u32,
                },
            ),
            _ => self.finish(
                8,
                Kind::Read {
                    array: array.clone(),
                    index: index.clone(),
                },
            ),
        }
    }
}
