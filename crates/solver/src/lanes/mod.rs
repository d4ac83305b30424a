//! Evaluates a condition under up to 256 assignments at once, one to a lane.
//!
//! Invariant: every lane gets the value that `Model::evaluate` would give.

mod run;
mod tape;

use std::rc::Rc;

use klee_expr::{Array, Model, Term};

use crate::bounded_map::BoundedMap;
use crate::byte_set::ByteSet;
use crate::literal::atom;
pub use tape::{Action, Step, Tape, steps_of};

pub const LANES: usize = 256;
/// What starting a step costs, and compiling one, in lanes.
const STEP_WORK: usize = 16;
const COMPILING_WORK: usize = 128;
const MAX_CACHED_STEPS: usize = 1 << 17;
const MAX_CACHED_TRUTH_SETS: usize = 1 << 15;

/// Each lane's own number.
pub const EVERY_VALUE: [u8; LANES] = {
    let mut values = [0; LANES];
    let mut lane = 0;
    while lane < LANES {
        values[lane] = lane as u8;
        lane += 1;
    }
    values
};

/// The value of one input byte in each lane.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub array: &'a Array,
    pub index: u32,
    pub values: &'a [u8],
}

/// Assignments that differ from a model only in the bytes that have a column.
pub struct Candidates<'a> {
    pub model: &'a Model,
    pub columns: &'a [Column<'a>],
    pub count: usize,
}

impl Candidates<'_> {
    fn column(&self, array: &Array, index: u32) -> Option<&[u8]> {
        (self.columns.iter())
            .find(|column| column.index == index && column.array == array)
            .map(|column| column.values)
    }
}

/// Fills the step's target register.
#[inline]
pub fn run_step(step: &Step, registers: &mut [Box<[u64]>], candidates: &Candidates) {
    let mut target = std::mem::take(&mut registers[step.target as usize]);
    run::step(step, &mut target[..candidates.count], registers, candidates);
    registers[step.target as usize] = target;
}

pub struct Lanes {
    registers: Vec<Box<[u64]>>,
    tapes: BoundedMap<Term, Option<Rc<Tape>>>,
    truth_sets: BoundedMap<Term, Option<ByteSet>>,
    /// The work so far, in steps of one lane, each about a nanosecond.
    pub work: usize,
    /// The work of looking things up around the lanes. Unlike `work`, it uses up no stage's budget.
    pub overhead: usize,
}

impl Default for Lanes {
    fn default() -> Self {
        Self {
            registers: Vec::new(),
            tapes: BoundedMap::new(MAX_CACHED_STEPS),
            truth_sets: BoundedMap::new(MAX_CACHED_TRUTH_SETS),
            work: 0,
            overhead: 0,
        }
    }
}

impl Lanes {
    /// The compiled form of a term, if it has one.
    pub fn tape(&mut self, condition: &Term) -> Option<Rc<Tape>> {
        if let Some(tape) = self.tapes.get(condition) {
            return tape.clone();
        }
        let tape = Tape::compile(condition).map(Rc::new);
        let weight = tape.as_ref().map_or(1, |tape| tape.steps.len());
        self.work += weight * COMPILING_WORK;
        self.tapes.insert(condition.clone(), tape.clone(), weight);
        tape
    }

    /// The lanes in which the tape's condition holds.
    pub fn run(&mut self, tape: &Tape, candidates: &Candidates) -> ByteSet {
        ByteSet::from_flags(self.values(tape, candidates))
    }

    /// The value of the tape's term in each lane.
    pub fn values(&mut self, tape: &Tape, candidates: &Candidates) -> &[u64] {
        if self.registers.len() < tape.registers {
            self.registers.resize(tape.registers, [0; LANES].into());
        }
        self.work += tape.steps.len() * (candidates.count + STEP_WORK);
        let mut last = 0;
        for step in &tape.steps {
            last = step.target as usize;
            run_step(step, &mut self.registers, candidates);
        }
        &self.registers[last][..candidates.count]
    }

    /// The values of a byte for which a condition on that byte alone holds.
    pub fn truth_set(&mut self, condition: &Term, array: &Array, index: u32) -> Option<ByteSet> {
        let (atom, positive) = atom(condition);
        let set = self.truth_sets.get(atom).copied().unwrap_or_else(|| {
            let values = &EVERY_VALUE;
            let candidates = Candidates {
                model: &Model::default(),
                columns: &[Column {
                    array,
                    index,
                    values,
                }],
                count: LANES,
            };
            let set = Tape::compile(atom).map(|tape| self.run(&tape, &candidates));
            self.truth_sets.insert(atom.clone(), set, 1);
            set
        })?;
        Some(if positive { set } else { !set })
    }
}
