//! The values of terms under a model.
//!
//! Invariant: only small trees are evaluated by recursion; larger terms use a stack and a memo.

use klee_basic::{BitVec, word};
use rustc_hash::FxHashMap;

use crate::node::SMALL_TREE;
use crate::{Array, Kind, Model, Term};

/// Evaluates terms under one model, remembering the values of large shared parts.
pub struct Evaluator<'a> {
    model: &'a Model,
    values: FxHashMap<&'a Term, BitVec>,
}

/// A term that waits for an operand.
struct Frame<'a> {
    term: &'a Term,
    /// For a read, the oldest version of the array that its search has reached.
    version: Option<&'a Array>,
}

/// Trees up to this size cost less to evaluate again than to look up.
const TRIVIAL_TREE: u8 = 6;

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            values: FxHashMap::default(),
        }
    }

    /// How many large parts it has worked out so far.
    pub fn steps(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn holds(&mut self, condition: &'a Term) -> bool {
        !self.evaluate(condition).is_zero()
    }

    #[inline]
    pub fn evaluate(&mut self, term: &'a Term) -> BitVec {
        if term.0.tree_size <= SMALL_TREE {
            return BitVec::new(term.width(), self.small(term));
        }
        self.large(term)
    }

    fn small(&self, term: &Term) -> u64 {
        match term.kind() {
            Kind::Constant(value) => value.low_u64(),
            Kind::Input { array, index } => self.model.byte(array, *index).into(),
            Kind::Read { array, index } => {
                let index = self.small(index);
                if index >= array.size().into() {
                    return 0;
                }
                match array
                    .writes()
                    .find(|write| self.small(&write.index) == index)
                {
                    Some(write) => self.small(&write.value),
                    None => self.root_byte(array, index).into(),
                }
            }
            Kind::Not(operand) => !self.small(operand) & word::mask(term.width()),
            Kind::Binary(op, left, right) => {
                word::binary(*op, term.width(), self.small(left), self.small(right))
            }
            Kind::Compare(op, left, right) => {
                word::compare(*op, left.width(), self.small(left), self.small(right)).into()
            }
            Kind::Select(condition, if_true, if_false) => {
                self.small(if self.small(condition) == 1 {
                    if_true
                } else {
                    if_false
                })
            }
            Kind::Extract { operand, offset } => {
                self.small(operand) >> offset & word::mask(term.width())
            }
            Kind::Concat(high, low) => self.small(high) << low.width() | self.small(low),
            Kind::ZeroExtend(operand) => self.small(operand),
            Kind::SignExtend(operand) => {
                word::sign_extend(self.small(operand), operand.width()) as u64
                    & word::mask(term.width())
            }
        }
    }

    fn root_byte(&self, array: &Array, index: u64) -> u8 {
        match array.constant_bytes() {
            Some(bytes) => bytes[index as usize],
            None => self.model.byte(array.root(), index as u32),
        }
    }

    fn large(&mut self, term: &'a Term) -> BitVec {
        if let Ok(value) = self.known(term) {
            return value;
        }
        let mut waiting = Vec::new();
        let mut frame = Frame {
            term,
            version: None,
        };
        loop {
            match self.attempt(&mut frame) {
                Err(term) => waiting.push(std::mem::replace(
                    &mut frame,
                    Frame {
                        term,
                        version: None,
                    },
                )),
                Ok(value) => {
                    self.values.insert(frame.term, value.clone());
                    let Some(parent) = waiting.pop() else {
                        return value;
                    };
                    frame = parent;
                }
            }
        }
    }

    /// The value, or else the term back, to be evaluated first.
    #[inline]
    fn known(&self, term: &'a Term) -> Result<BitVec, &'a Term> {
        if term.0.tree_size <= TRIVIAL_TREE {
            return Ok(BitVec::new(term.width(), self.small(term)));
        }
        self.values.get(term).cloned().ok_or(term)
    }

    /// The value of the frame's term, or else the operand that it needs next.
    fn attempt(&self, frame: &mut Frame<'a>) -> Result<BitVec, &'a Term> {
        let width = frame.term.width();
        Ok(match frame.term.kind() {
            Kind::Constant(value) => value.clone(),
            Kind::Input { array, index } => BitVec::new(8, self.model.byte(array, *index).into()),
            Kind::Read { array, index } => self.read(
                frame.version.get_or_insert(array),
                self.known(index)?.low_u64(),
            )?,
            Kind::Not(operand) => self.known(operand)?.not(),
            Kind::Binary(op, left, right) => self.known(left)?.binary(*op, &self.known(right)?),
            Kind::Compare(op, left, right) => {
                BitVec::from_bool(self.known(left)?.compare(*op, &self.known(right)?))
            }
            Kind::Select(condition, if_true, if_false) => {
                self.known(if self.known(condition)?.is_zero() {
                    if_false
                } else {
                    if_true
                })?
            }
            Kind::Extract { operand, offset } => self.known(operand)?.extract(*offset, width),
            Kind::Concat(high, low) => self.known(high)?.concat(&self.known(low)?),
            Kind::ZeroExtend(operand) => self.known(operand)?.resize(width, false),
            Kind::SignExtend(operand) => self.known(operand)?.resize(width, true),
        })
    }

    fn read(&self, version: &mut &'a Array, index: u64) -> Result<BitVec, &'a Term> {
        if index >= version.size().into() {
            return Ok(BitVec::zero(8));
        }
        while let Some(write) = version.newest_write() {
            let (first, last) = write.index.unsigned_bounds();
            if (first..=last).contains(&index) && self.known(&write.index)?.low_u64() == index {
                return self.known(&write.value);
            }
            *version = &write.previous;
        }
        Ok(BitVec::new(8, self.root_byte(version, index).into()))
    }
}
