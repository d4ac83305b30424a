//! The one way to build terms and arrays.
//!
//! Invariant: what a method returns depends on the structure of its arguments alone, never on
//! addresses, on other threads or on what was built before.

use std::fmt;
use std::sync::Arc;

use klee_basic::{BinaryOp, BitVec, CompareOp, Width};

use crate::rewrite::Rewriter;
use crate::table::Table;
use crate::{Array, ArrayKind, Kind, Term, Write};

/// Builds simplified terms. Clones share one table; terms of different tables must not be mixed.
#[derive(Clone, Default)]
pub struct Terms {
    table: Arc<Table>,
    is_verbatim: bool,
}

impl Terms {
    pub fn new() -> Self {
        Self::default()
    }

    /// A builder on the same table that keeps every operator as it is given.
    pub fn verbatim(&self) -> Self {
        Self {
            table: self.table.clone(),
            is_verbatim: true,
        }
    }

    /// Frees the terms and arrays that nothing holds, as also happens by itself from time to time.
    pub fn free_unused(&self) {
        self.table.sweep();
    }

    /// The number of terms and arrays in memory.
    pub fn node_count(&self) -> usize {
        self.table.len()
    }

    #[inline]
    fn build(
        &self,
        width: Width,
        verbatim: impl FnOnce() -> Kind,
        simplified: impl FnOnce(&Rewriter) -> Term,
    ) -> Term {
        if self.is_verbatim {
            self.table.term(width, verbatim())
        } else {
            simplified(&Rewriter::new(&self.table))
        }
    }

    pub fn constant(&self, value: BitVec) -> Term {
        self.table.constant(value)
    }

    pub fn word(&self, width: Width, value: u64) -> Term {
        self.constant(BitVec::new(width, value))
    }

    pub fn boolean(&self, value: bool) -> Term {
        self.constant(BitVec::from_bool(value))
    }

    pub fn binary(&self, op: BinaryOp, left: &Term, right: &Term) -> Term {
        assert_eq!(left.width(), right.width(), "operands of {op:?}");
        let verbatim = || Kind::Binary(op, left.clone(), right.clone());
        self.build(left.width(), verbatim, |rewriter| {
            rewriter.binary(op, left, right)
        })
    }

    pub fn compare(&self, op: CompareOp, left: &Term, right: &Term) -> Term {
        assert_eq!(left.width(), right.width(), "operands of {op:?}");
        let verbatim = || Kind::Compare(op, left.clone(), right.clone());
        self.build(1, verbatim, |rewriter| rewriter.compare(op, left, right))
    }

    /// Inverts every bit.
    pub fn not(&self, operand: &Term) -> Term {
        self.build(
            operand.width(),
            || Kind::Not(operand.clone()),
            |rewriter| rewriter.not(operand),
        )
    }

    pub fn and(&self, left: &Term, right: &Term) -> Term {
        self.binary(BinaryOp::And, left, right)
    }

    pub fn or(&self, left: &Term, right: &Term) -> Term {
        self.binary(BinaryOp::Or, left, right)
    }

    pub fn select(&self, condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        assert_eq!(
            (condition.width(), if_true.width()),
            (1, if_false.width()),
            "operands of a select"
        );
        let verbatim = || Kind::Select(condition.clone(), if_true.clone(), if_false.clone());
        self.build(if_true.width(), verbatim, |rewriter| {
            rewriter.select(condition, if_true, if_false)
        })
    }

    pub fn extract(&self, operand: &Term, offset: u32, width: Width) -> Term {
        assert!(
            width > 0 && offset + width <= operand.width(),
            "an extract lies within its operand"
        );
        let verbatim = || Kind::Extract {
            operand: operand.clone(),
            offset,
        };
        self.build(width, verbatim, |rewriter| {
            rewriter.extract(operand, offset, width)
        })
    }

    pub fn concat(&self, high: &Term, low: &Term) -> Term {
        let verbatim = || Kind::Concat(high.clone(), low.clone());
        self.build(high.width() + low.width(), verbatim, |rewriter| {
            rewriter.concat(high, low)
        })
    }

    /// Truncates, or extends with zeros or with the sign.
    pub fn resize(&self, operand: &Term, width: Width, signed: bool) -> Term {
        if width == operand.width() {
            return operand.clone();
        }
        if width < operand.width() {
            return self.extract(operand, 0, width);
        }
        let extension = if signed {
            Kind::SignExtend
        } else {
            Kind::ZeroExtend
        };
        self.build(
            width,
            || extension(operand.clone()),
            |rewriter| rewriter.resize(operand, width, signed),
        )
    }

    /// An array of input bytes. The same name and size give the same array.
    pub fn input(&self, name: &str, size: u32) -> Array {
        self.table.array(size, ArrayKind::Input(name.into()))
    }

    pub fn constant_array(&self, bytes: &[u8]) -> Array {
        let size = u32::try_from(bytes.len()).expect("an array's size fits its 32-bit indices");
        self.table.array(size, ArrayKind::Constant(bytes.into()))
    }

    pub fn write(&self, array: &Array, index: &Term, value: &Term) -> Array {
        assert_eq!(
            (index.width(), value.width()),
            (32, 8),
            "index and value of a write"
        );
        let previous = match array.newest_write() {
            Some(hidden) if hidden.index == *index && !self.is_verbatim => hidden.previous.clone(),
            _ => array.clone(),
        };
        let write = Write {
            previous,
            index: index.clone(),
            value: value.clone(),
            root: array.root().clone(),
        };
        self.table
            .array(array.size(), ArrayKind::Write(Box::new(write)))
    }

    pub fn read(&self, array: &Array, index: &Term) -> Term {
        assert_eq!(index.width(), 32, "index of a read");
        let verbatim = || Kind::Read {
            array: array.clone(),
            index: index.clone(),
        };
        self.build(8, verbatim, |rewriter| rewriter.read(array, index))
    }

    /// [`Self::read`] at a constant index.
    pub fn read_at(&self, array: &Array, index: u32) -> Term {
        match array.kind() {
            ArrayKind::Input(_) if index < array.size() => self.table.term(
                8,
                Kind::Input {
                    array: array.clone(),
                    index,
                },
            ),
            _ => self.read(array, &self.word(32, index.into())),
        }
    }

    /// The low `width` bits of all bytes of an array that is not empty, read as a little-endian number.
    pub fn read_whole(&self, array: &Array, width: Width) -> Term {
        let bytes = (0..array.size()).map(|index| self.read_at(array, index));
        let whole = bytes.reduce(|low, high| self.concat(&high, &low));
        self.resize(&whole.expect("the array has a byte"), width, false)
    }
}

impl fmt::Debug for Terms {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Terms({} nodes)", self.table.len())
    }
}
