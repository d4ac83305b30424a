//! What differs between a path and itself one or more rounds of a loop earlier.
//!
//! Invariant: a place whose earlier value was wholly uninitialised stood for any value, and so
//! never differs.

use klee_basic::{BitVec, CompareOp, Width};
use klee_expr::{Evaluator, Term};
use klee_ir::Reg;
use klee_memory::{Origin, Value};

use crate::machine::Machine;
use crate::state::{State, live_width};

/// A loop that changes more bytes than this is not worth following.
const MOST_BYTES: usize = 256;
/// Evaluating this many parts of a term counts as one instruction.
const PARTS_PER_INSTRUCTION: u64 = 64;

#[derive(Default)]
pub(super) struct Difference {
    registers: Vec<(Reg, Width)>,
    /// Memory is compared only if no register differs, as one nearly always does.
    bytes: Vec<(Origin, u64)>,
    /// The conditions under which the terms are equal that the model makes equal.
    pub equalities: Vec<Term>,
    /// The parts of large terms that comparing has evaluated.
    evaluated_parts: u64,
}

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.registers.is_empty() && self.bytes.is_empty()
    }

    /// Whether a place still holds its value, for the model's input.
    fn is_kept(&mut self, machine: &Machine, [earlier, now]: [&Value; 2], width: Width) -> bool {
        let algebra = machine.algebra();
        let is_arbitrary =
            earlier.uninitialised().and_then(|it| it.concrete(width)) == Some(BitVec::ones(width));
        if is_arbitrary {
            return true;
        }
        // Equal bits that are partly uninitialised may have been made of other ones.
        if earlier.uninitialised().or(now.uninitialised()).is_some()
            || earlier.provenance() != now.provenance()
        {
            return false;
        }
        let is_equal = algebra.compare(CompareOp::Eq, width, &earlier.bare(), &now.bare());
        let mut evaluator = Evaluator::new(machine.model());
        let is_kept = is_equal
            .as_term()
            .map_or(is_equal.word() == Some(1), |term| evaluator.holds(term));
        self.evaluated_parts += evaluator.steps() as u64;
        self.equalities.extend(is_equal.as_term().cloned());
        is_kept
    }
}

/// `earlier` is at the same instruction of the same frame. Also gives the work that it took, in
/// instructions. Gives `None` if more differs than values.
pub(super) fn difference_from(machine: &Machine, earlier: &State) -> Option<(Difference, u64)> {
    let (before, now, mut difference) = (
        earlier.thread(),
        machine.state.thread(),
        Difference::default(),
    );
    if before.locals != now.locals || before.errno != now.errno {
        return None;
    }
    for register in (0..machine.running_body().registers).map(Reg::from_raw) {
        let values = [before.register(register), now.register(register)];
        if (values[0] != values[1] || values[0].uninitialised().is_some())
            && let Some(width) = live_width(machine.program(), register, now.pc, false)
            && !difference.is_kept(machine, values, width)
        {
            difference.registers.push((register, width));
        }
    }
    let work = match difference.is_empty() {
        true => compare_memory(machine, earlier, &mut difference)?,
        false => 0,
    };
    let work = work + difference.evaluated_parts / PARTS_PER_INSTRUCTION;
    Some((difference, work))
}

/// Gives the work that it took, in instructions.
fn compare_memory(machine: &Machine, earlier: &State, difference: &mut Difference) -> Option<u64> {
    let (mut objects, mut count) = (machine.state.process.memory.live_objects(), 0);
    for before in earlier.process.memory.live_objects() {
        let now = objects.next().filter(|now| now.has_layout_of(before))?;
        count += 1;
        if std::ptr::eq(before, now) {
            continue;
        }
        let offsets = now
            .contents
            .ranges_rewritten_since(&before.contents)
            .into_iter()
            .flatten();
        for at in offsets.filter(|at| *at < now.capacity) {
            let [old, new] = [before, now].map(|it| it.contents.load(machine.algebra(), at, 1));
            if !difference.is_kept(machine, [&old, &new], 8) {
                difference.bytes.push((now.origin, at));
            }
            if difference.bytes.len() > MOST_BYTES {
                return None;
            }
        }
    }
    objects.next().is_none().then_some(count / 16)
}

/// Marks what differs as uninitialised, so that any use of it ends the trial.
pub(super) fn forget(machine: &mut Machine, difference: &Difference) {
    let algebra = machine.algebra();
    for &(register, width) in &difference.registers {
        let value = machine.state.thread().register(register).clone();
        machine.set(register, algebra.uninitialised(value, width));
    }
    for &(origin, at) in &difference.bytes {
        let contents = &mut machine.state.process.memory.object_mut(origin).contents;
        contents.store(
            at,
            1,
            &algebra.uninitialised(contents.load(algebra, at, 1), 8),
        );
    }
}
