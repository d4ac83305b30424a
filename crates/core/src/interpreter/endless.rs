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
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::log::Log;
use crate::state::State;
use crate::stop::{Fault, Flow};

/// A path has its first trial after this much work, in instructions.
const FIRST_TRIAL: u64 = 1 << 18;

/// A branch on a term that does not fork counts as this many instructions.
const BRANCH_WORK: u64 = 1 << 13;

/// A trial may run one instruction for this much work of its path, and the fewest and the most.
const WORK_PER_INSTRUCTION: u64 = 1 << 12;
const SHORTEST_TRIAL: u64 = 1 << 8;
const LONGEST_TRIAL: u64 = 1 << 22;

/// Copying so many bytes counts as one instruction of a trial.
const BYTES_PER_INSTRUCTION: u64 = 256;

/// The marks may spread for this many rounds, as they do from byte to byte of a counter.
const SPREADING_ROUNDS: usize = 12;

/// What a running trial keeps.
pub(crate) struct Trial {
    /// The inputs that meet all of these do what the copy has done so far.
    pub conditions: Vec<Term>,
    /// The instructions that it may still run.
    fuel: u64,
}

/// Where a path stands: its number of frames, and its instruction. Lowering puts the head of a loop
/// before its body, so the least position of a round is at the head of the outermost loop.
type Position = (usize, Pc);

fn position(state: &State) -> Position {
    (state.thread().frames.len(), state.pc())
}

impl Executor<'_> {
    pub fn is_on_trial(&self) -> bool {
        self.bench.trial.is_some()
    }

    fn work(&self) -> u64 {
        let progress = &self.state.progress;
        progress.instructions + BRANCH_WORK * u64::from(progress.settled_branches)
    }

    /// The instructions that the path may run before its next trial.
    pub(super) fn until_trial(&self) -> u64 {
        match self.semantics().checks.has(Check::EndlessLoop) {
            true => (FIRST_TRIAL << self.state.progress.trials).saturating_sub(self.work()),
            false => u64::MAX,
        }
    }

    /// Ends the inputs that loop for ever as the model's does. The others are tried again at once.
    pub(super) fn hold_trial(&mut self) -> Flow {
        let mut found = None;
        let is_endless = self.choose(|this| {
            found = this.find_repetition();
            found.is_some()
        });
        if !is_endless {
            self.state.progress.trials = (self.work() / FIRST_TRIAL).ilog2() as u8 + 1;
            return Ok(());
        }
        let Some((condition, head)) = found.or_else(|| self.find_repetition()) else {
            return Err(self.abandon_replay("a loop is no longer endless"));
        };
        let fault = match self.state.extras().checking.expects_signal {
            true => Fault::unsupported("a loop that only a signal can end"),
            false => Fault::reported("hang.err", "endless loop"),
        };
        let culprit = Some(head);
        self.check(
            &self.terms().not(&condition).into(),
            ForkCause::Check,
            |_| Fault { culprit, ..fault },
        )
    }

    /// A condition that holds for the model and under which the path never ends, and the user's
    /// line at the head of the loop.
    fn find_repetition(&mut self) -> Option<(Term, Pc)> {
        // Another thread may end the loop, and a replayed path is a list that each branch uses up.
        if self.has_threads() || self.engine.replayed_path.is_some() {
            return None;
        }
        let fuel = (SHORTEST_TRIAL + self.work() / WORK_PER_INSTRUCTION).min(LONGEST_TRIAL);
        let (counts, mut copy) = (
            (
                self.bench.instructions,
                std::mem::take(&mut self.bench.bulk_bytes),
            ),
            self.state.clone(),
        );
        copy.log = Log::default();
        self.bench.trial = Some(Trial {
            conditions: Vec::new(),
            fuel,
        });
        let is_repeating = self.on(&mut copy).run_until_repetition().is_some();
        let trial = self.bench.trial.take().expect("the trial is still on");
        (self.bench.instructions, self.bench.bulk_bytes) = counts;
        let terms = self.terms();
        let all = |all: Term, one: &Term| terms.and(&all, one);
        let condition = || trial.conditions.iter().fold(terms.boolean(true), all);
        is_repeating.then(|| (condition(), self.engine.own_pc(&copy)))
    }

    fn trial(&mut self) -> &mut Trial {
        self.bench.trial.as_mut().expect("a trial is on")
    }

    fn run_until_repetition(&mut self) -> Option<()> {
        let (mut earlier, mut rounds) = (self.state.clone(), 0u32);
        loop {
            if self.run_round(position(&earlier))? < position(&earlier) {
                (earlier, rounds) = (self.state.clone(), 0);
                continue;
            }
            rounds += 1;
            let Some(difference) = self.difference_from(&earlier) else {
                continue;
            };
            if difference.is_empty() {
                self.trial().conditions.extend(difference.equalities);
                return Some(());
            }
            let known = self.trial().conditions.len();
            if rounds.is_power_of_two()
                && self
                    .on(&mut self.state.clone())
                    .repeats_despite(difference, rounds)
                    .is_some()
            {
                return Some(());
            }
            self.trial().conditions.truncate(known);
        }
    }

    /// Whether every `rounds` rounds do the same, whatever the values in `difference` are.
    fn repeats_despite(&mut self, mut difference: Difference, rounds: u32) -> Option<()> {
        let head = position(self.state);
        for _ in 0..SPREADING_ROUNDS {
            self.forget(&difference);
            let earlier = self.state.clone();
            for _ in 0..rounds {
                self.run_round(head).filter(|reached| *reached == head)?;
            }
            difference = self.difference_from(&earlier)?;
            if difference.is_empty() {
                self.trial().conditions.extend(difference.equalities);
                return Some(());
            }
        }
        None
    }

    /// Runs until the path is at `head` or before it. `None` if it cannot, or is out of fuel.
    fn run_round(&mut self, head: Position) -> Option<Position> {
        loop {
            let cost = 1 + std::mem::take(&mut self.bench.bulk_bytes) / BYTES_PER_INSTRUCTION;
            let trial = self.trial();
            trial.fuel = trial.fuel.checked_sub(cost)?;
            self.step().ok()?;
            if position(self.state) <= head {
                return Some(position(self.state));
            }
        }
    }
}
