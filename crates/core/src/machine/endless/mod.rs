//! Proves that a path never ends, by finding that it comes back to a state that it was in.
//!
//! Each time that a path's work has doubled, a copy of it is put on *trial*: it follows the path's
//! model for a short while, and is compared with itself at each round of its outermost loop. What
//! differs, such as a count of rounds, is marked as uninitialised. If a further round neither uses
//! such a value nor changes anything else, all later rounds are the same.
//!
//! Invariant: a trial leaves no trace, and depends on the path alone. It does not fork, print, cover
//! code, make inputs or ask the solver. The log only spares a rebuilt path the trials that failed.

mod difference;

use klee_expr::Term;
use klee_ir::Pc;

use self::difference::Difference;
use super::trial_schedule::{FIRST_TRIAL, work};
use super::{Machine, Mode, instructions};
use crate::event::ForkCause;
use crate::observer::Unobserved;
use crate::oracle::EvaluatingOracle;
use crate::state::State;
use crate::stop::{Fault, Flow};

/// A trial may run one instruction for this much work of its path, and the fewest and the most.
const WORK_PER_INSTRUCTION: u64 = 1 << 12;
const SHORTEST_TRIAL: u64 = 1 << 8;
const LONGEST_TRIAL: u64 = 1 << 22;

/// Copying so many bytes counts as one instruction of a trial.
const BYTES_PER_INSTRUCTION: u64 = 256;

/// The marks may spread for this many rounds, as they do from byte to byte of a counter.
const SPREADING_ROUNDS: usize = 12;

/// A running trial.
struct Trial<'m, 'a> {
    /// The machine of the path whose copies are tried.
    machine: &'m mut Machine<'a>,
    oracle: EvaluatingOracle<'a>,
    /// The instructions that it may still run.
    fuel: u64,
}

/// Where a path stands: its number of frames, and its instruction. Lowering puts the head of a loop
/// before its body, so the least position of a round is at the head of the outermost loop.
type Position = (usize, Pc);

fn position(state: &State) -> Position {
    (state.thread().frames.len(), state.pc())
}

/// Ends the inputs that loop for ever as the model's does. The others are tried again at once.
pub(super) fn hold_trial(machine: &mut Machine) -> Flow {
    let mut found = None;
    let is_endless = machine.choose(|machine| {
        found = find_repetition(machine);
        found.is_some()
    });
    if !is_endless {
        machine.state.process.trials = (work(machine) / FIRST_TRIAL).ilog2() as u8 + 1;
        return Ok(());
    }
    let Some((condition, head)) = found.or_else(|| find_repetition(machine)) else {
        return Err(machine
            .state
            .condition
            .abandon_replay("a loop is no longer endless"));
    };
    let fault = match machine.state.process.extras.checking.expects_signal {
        true => Fault::unsupported("a loop that only a signal can end"),
        false => Fault::reported("hang.err", "endless loop"),
    };
    let culprit = Some(head);
    machine.check(
        &machine.terms().not(&condition).into(),
        ForkCause::Check,
        |_| Fault { culprit, ..fault },
    )
}

/// A condition that holds for the model and under which the path never ends, and the user's
/// line at the head of the loop.
fn find_repetition(machine: &mut Machine) -> Option<(Term, Pc)> {
    // Another thread may end the loop, and a replayed path is a list that each branch uses up.
    if machine.state.process.has_threads() || machine.image.replayed_path.is_some() {
        return None;
    }
    let fuel = (SHORTEST_TRIAL + work(machine) / WORK_PER_INSTRUCTION).min(LONGEST_TRIAL);
    let (bulk_bytes, mut copy) = (
        std::mem::take(&mut machine.local.bulk_bytes),
        machine.state.clone(),
    );
    copy.condition.discard_log();
    let (image, terms) = (machine.image, machine.terms());
    let oracle = EvaluatingOracle::new(terms);
    let mut trial = Trial {
        machine,
        oracle,
        fuel,
    };
    let is_repeating = trial.run_until_repetition(&mut copy).is_some();
    trial.machine.local.bulk_bytes = bulk_bytes;
    let all = |all: Term, one: &Term| terms.and(&all, one);
    let condition = || {
        trial
            .oracle
            .conditions
            .iter()
            .fold(terms.boolean(true), all)
    };
    is_repeating.then(|| (condition(), image.own_pc(copy.thread())))
}

impl Trial<'_, '_> {
    fn on<'b>(&'b mut self, copy: &'b mut State) -> Machine<'b> {
        Machine {
            oracle: &mut self.oracle,
            observer: &Unobserved,
            mode: Mode::Trial,
            ..self.machine.on(copy)
        }
    }

    fn run_until_repetition(&mut self, copy: &mut State) -> Option<()> {
        let (mut earlier, mut rounds) = (copy.clone(), 0u32);
        loop {
            if self.run_round(copy, position(&earlier))? < position(&earlier) {
                (earlier, rounds) = (copy.clone(), 0);
                continue;
            }
            rounds += 1;
            let Some(difference) = self.compare(copy, &earlier) else {
                continue;
            };
            if difference.is_empty() {
                self.oracle.conditions.extend(difference.equalities);
                return Some(());
            }
            let known = self.oracle.conditions.len();
            if rounds.is_power_of_two()
                && self
                    .repeats_despite(&mut copy.clone(), difference, rounds)
                    .is_some()
            {
                return Some(());
            }
            self.oracle.conditions.truncate(known);
        }
    }

    /// Whether every `rounds` rounds do the same, whatever the values in `difference` are.
    fn repeats_despite(
        &mut self,
        copy: &mut State,
        mut difference: Difference,
        rounds: u32,
    ) -> Option<()> {
        let head = position(copy);
        for _ in 0..SPREADING_ROUNDS {
            difference::forget(&mut self.on(copy), &difference);
            let earlier = copy.clone();
            for _ in 0..rounds {
                self.run_round(copy, head)
                    .filter(|reached| *reached == head)?;
            }
            difference = self.compare(copy, &earlier)?;
            if difference.is_empty() {
                self.oracle.conditions.extend(difference.equalities);
                return Some(());
            }
        }
        None
    }

    fn compare(&mut self, copy: &mut State, earlier: &State) -> Option<Difference> {
        let (difference, work) = difference::difference_from(&self.on(copy), earlier)?;
        self.fuel = self.fuel.saturating_sub(work);
        Some(difference)
    }

    /// Runs until the copy is at `head` or before it. Gives `None` if it cannot, or is out of fuel.
    fn run_round(&mut self, copy: &mut State, head: Position) -> Option<Position> {
        loop {
            let cost =
                1 + std::mem::take(&mut self.machine.local.bulk_bytes) / BYTES_PER_INSTRUCTION;
            self.fuel = self.fuel.checked_sub(cost)?;
            instructions::step(&mut self.on(copy)).ok()?;
            if position(copy) <= head {
                return Some(position(copy));
            }
        }
    }
}
