//! One attempt at a proof: what it is given, what it knows so far, and how it shares the worker.
//!
//! Invariant: all work is counted and never timed, so the same run makes the same attempts.

use std::cell::{Cell, RefCell};
use std::panic::Location;

use klee_expr::{Array, Model, Term, Terms};
use klee_ir::{EdgeId, Pc};
use klee_solver::{Answer, Effort, Unknown};
use klee_support::records::bounds::BoundKind;
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::trace;

use super::places::Usage;
use crate::coverage::Coverage;
use crate::event::Event;
use crate::halt::Halt;
use crate::host::Host;
use crate::image::Image;
use crate::machine::PerWorker;
use crate::observer::{Context, Observer};
use crate::oracle::{DeferringOracle, Input, Inputs, PathCondition};
use crate::shared::Shared;
use crate::state::{Process, State};
use crate::stop::Fault;

/// An attempt offers to give way after this much work, in nanoseconds.
const TURN: u64 = 1_000_000;
const LONG_QUERY_WORK: u64 = 300_000_000;

/// The exploration that an attempt runs beside.
pub(crate) trait Exploration {
    /// Lets the paths have their share, now that the attempt has done `work` more. Gives `false` if
    /// the attempt has to end.
    fn give_way(&mut self, work: u64) -> bool;

    /// Runs one input, which gets a test if it covers new code, and a finding if it has a new fault.
    fn run_input(&mut self, objects: Vec<Vec<u8>>);

    /// Whether the run has a finding for this fault.
    fn has_reported(&self, process: &Process, fault: &Fault) -> bool;
}

/// The parts of the run that strands use as paths do.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub image: &'a Image,
    pub coverage: &'a Coverage,
    pub halt: &'a Halt,
    pub host: &'a dyn Host,
}

/// What an attempt does with loops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strategy {
    /// How many rounds that depend on the input are unrolled, and how deep a recursion is followed.
    pub depth: u32,
    /// Whether a loop that counts its rounds in plain numbers is unrolled to its end.
    pub unrolls_counted_loops: bool,
    /// How many rounds an induction may assume to have gone well. With 0 there is no induction, and
    /// the further rounds are cut off, so the attempt can only find inputs.
    pub assumed_rounds: u32,
    /// Whether an induction looks for invariants, beside the steps of the loop's variables.
    pub guesses_invariants: bool,
    /// The work after which it is given up, once this strategy has made a difference to it.
    pub budget: u64,
}

/// Holds for all inputs, provided that the run has covered `awaited_edges`.
#[derive(Debug)]
pub(crate) struct Proof {
    /// The branches that have no test, and that it could not show to be unreachable.
    pub awaited_edges: Vec<EdgeId>,
    pub bounds: Vec<(BoundKind, String)>,
    pub has_used_induction: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The exploration has ended or halted, or has no memory to spare.
    Stopped,
    OverBudget,
    /// Another strategy may do better.
    Inconclusive(&'static str, Pc),
    /// Some input really has a loss, so no strategy would give a proof.
    Hopeless(&'static str, Pc),
}

pub(super) type Progress<T = ()> = Result<T, Failure>;

pub(crate) struct Attempt<'a> {
    pub(super) setting: Setting<'a>,
    pub(super) strategy: Strategy,
    pub(super) exploration: &'a mut dyn Exploration,
    pub(super) oracle: DeferringOracle<'a>,
    pub(super) local: PerWorker,
    pub(super) heard: Heard,
    pub(super) usage: Usage,
    pub(super) symbols: Symbols,
    pub(super) record: Record,
    work: Work,
}

/// What the attempt has come to so far.
#[derive(Default)]
pub(super) struct Record {
    /// The obligations that have not been settled.
    pub obligations: Vec<Obligation>,
    pub awaited_edges: FxHashSet<EdgeId>,
    /// The places at which some input has a loss, or a fault that a run does not confirm.
    pub unexplained: Vec<(&'static str, Pc)>,
    /// A loop or a recursion that has been cut off.
    pub cut: Option<Pc>,
    /// How many loops have been covered by induction. After one, a strand may have more behaviours
    /// than its inputs.
    pub inductions: u64,
    /// How many rounds are being run only to learn what they do. Their obligations do not count.
    pub tentative_depth: u32,
    /// What holds for the inputs that get past all assumptions, to an exit or an endless loop.
    pub survivors: Vec<Term>,
    pub has_dropped_inputs: bool,
    /// The work at which the obligations are next settled.
    pub settling_due: u64,
}

/// A place that no input should reach.
pub(super) struct Obligation {
    pub path: PathCondition,
    pub pc: Pc,
    pub concern: Concern,
}

pub(super) enum Concern {
    Fault(Box<(Process, Fault)>),
    /// The strand could not be followed, for this reason.
    Loss(&'static str),
    /// An edge that should be covered if any input gets here.
    Edge(EdgeId),
}

/// The inputs of all strands, and the symbols that stand for any value.
#[derive(Default)]
pub(super) struct Symbols {
    /// Strands share these, so that no two inputs have one name.
    pub names: Shared<Inputs>,
    /// Each input in the order of its making, with what holds for the paths that make it.
    pub inputs: Vec<(Term, Input)>,
    /// The number of each array, in the order of its making.
    pub births: FxHashMap<Array, usize>,
}

/// Hears the events of strands.
#[derive(Default)]
pub(super) struct Heard {
    pub has_lost: Cell<bool>,
    pub has_printed: Cell<bool>,
    pub bounds: RefCell<Vec<(BoundKind, String)>>,
}

#[derive(Default)]
struct Work {
    /// What the oracle does not count.
    own: u64,
    /// The total for which the paths have had their turns.
    reported: u64,
    has_strategy_mattered: bool,
}

impl Observer for Heard {
    fn notice(&self, event: Event, _: &Context) {
        match event {
            Event::Lost(_) => self.has_lost.set(true),
            Event::Printed(..) => self.has_printed.set(true),
            Event::Bound(kind, description) => {
                let (mut bounds, bound) =
                    (self.bounds.borrow_mut(), (kind, description.to_owned()));
                if !bounds.contains(&bound) {
                    bounds.push(bound);
                }
            }
            _ => {}
        }
    }
}

impl Symbols {
    pub fn new_array(&mut self, terms: &Terms, size: u32) -> Array {
        let array = self.names.make_mut().new_array(terms, "any value", size);
        self.note_birth(&array);
        array
    }

    pub fn note_birth(&mut self, array: &Array) {
        self.births.insert(array.clone(), self.births.len());
    }

    pub fn new_term(&mut self, terms: &Terms, width: u32) -> Term {
        terms.read_whole(&self.new_array(terms, width.div_ceil(8)), width)
    }

    /// Whether the term has no symbol but the first `count` that were made.
    pub fn is_older_than(&self, count: usize, term: &Term) -> bool {
        let is_old = |array| self.births.get(array).is_none_or(|birth| *birth < count);
        term.borrow_inputs()
            .ranges()
            .iter()
            .all(|range| is_old(&range.array))
    }

    /// The objects of the test that `model` stands for.
    pub fn objects_under(&self, model: &Model) -> Vec<Vec<u8>> {
        let mut evaluator = klee_expr::Evaluator::new(model);
        let made = self
            .inputs
            .iter()
            .filter(|(is_made, _)| evaluator.holds(is_made));
        made.map(|(_, input)| input.bytes_in(model)).collect()
    }
}

impl<'a> Attempt<'a> {
    pub fn new(
        setting: Setting<'a>,
        strategy: Strategy,
        oracle: DeferringOracle<'a>,
        exploration: &'a mut dyn Exploration,
    ) -> Self {
        Self {
            local: PerWorker::new(setting.image, None),
            heard: Heard::default(),
            usage: Usage::default(),
            symbols: Symbols::default(),
            record: Record::default(),
            work: Work::default(),
            setting,
            strategy,
            exploration,
            oracle,
        }
    }

    pub(super) fn terms(&self) -> &'a Terms {
        &self.setting.image.algebra.terms
    }

    pub(super) fn work(&self) -> u64 {
        self.work.own + self.oracle.work()
    }

    /// The effort for a query whose answer would help an induction, but is not needed.
    pub(super) fn spare_effort(&self) -> Effort {
        match self.strategy.guesses_invariants {
            true => Effort::Moderate,
            false => Effort::Brief,
        }
    }

    /// Notes that another strategy would have done something else here.
    pub(super) fn note_strategy_matters(&mut self) {
        self.work.has_strategy_mattered = true;
    }

    /// Counts `work` more, and lets the paths have their turn if it is due.
    pub(super) fn spend(&mut self, work: u64) -> Progress {
        self.work.own += work;
        let total = self.work();
        self.report(total)?;
        match self.work.has_strategy_mattered && total > self.strategy.budget {
            true => Err(Failure::OverBudget),
            false => Ok(()),
        }
    }

    /// Lets the paths have the turns that they are due once the attempt has done `total` work.
    fn report(&mut self, total: u64) -> Progress {
        if total < self.work.reported + TURN {
            return Ok(());
        }
        let unreported = total - std::mem::replace(&mut self.work.reported, total);
        (self.exploration.give_way(unreported).then_some(())).ok_or(Failure::Stopped)
    }

    /// Looks for an input of `path` that meets `goal`, with growing effort up to `most`.
    /// [`Effort::Full`] lasts until there is an answer or the attempt ends.
    #[track_caller]
    pub(super) fn solve(
        &mut self,
        path: &PathCondition,
        goal: &Term,
        most: Effort,
    ) -> Progress<Answer> {
        let mut effort = Effort::Brief;
        loop {
            // The paths may end before a long query would, and it cannot give way to them.
            if effort == Effort::Long {
                self.report(self.work() + LONG_QUERY_WORK)?;
            }
            let (before, answer) = (self.work(), self.oracle.solve(path, goal, effort));
            // A query that is too large for the SAT stage would otherwise be tried for free.
            let is_stuck = effort == Effort::Full && self.work() - before < TURN;
            if self.work() - before > 10 * TURN {
                let (asker, ms) = (Location::caller(), (self.work() - before) / TURN);
                trace!(target: "klee::search", %asker, ?effort, ms, is_answered = answer.is_some(), "long query");
            }
            self.spend(0)?;
            match answer {
                Some(answer) => return Ok(answer),
                None if is_stuck || effort == most && most != Effort::Full => {
                    return Ok(Answer::Unknown(Unknown::Postponed));
                }
                None => effort = effort.next(),
            }
        }
    }

    #[track_caller]
    pub(super) fn is_refuted(
        &mut self,
        path: &PathCondition,
        goal: &Term,
        most: Effort,
    ) -> Progress<bool> {
        Ok(goal.as_u64() == Some(0) || matches!(self.solve(path, goal, most)?, Answer::Unsat))
    }

    /// Whether a query of up to this effort shows that no input takes the state's route.
    pub(super) fn is_infeasible(&mut self, state: &State, most: Effort) -> Progress<bool> {
        let anything = self.terms().boolean(true);
        Ok(state.condition.is_pending() && self.is_refuted(&state.condition, &anything, most)?)
    }
}
