//! The order in which strands run, and what becomes of a loop.
//!
//! The strand that is least far along the control flow runs first, so strands wait for each other
//! where their ways join. Those that enter a loop go through all its rounds before any other runs.
//!
//! Invariant: every input that enters a loop is afterwards with a strand that has left it, or with
//! an obligation, or never leaves it. Otherwise the record says that the loop was cut.

use std::collections::BTreeMap;

use klee_expr::Term;
use klee_ir::{FunctionId, Inst, Loop};
use klee_solver::Effort;
use smallvec::SmallVec;

use super::attempt::{Attempt, Failure, Progress, Proof};
use super::cells::{Cells, Generalised};
use super::exit;
use super::invariants::{self, Invariants};
use super::strand::Strand;
use super::termination;
use super::transition::Transition;
use crate::config::Check;
use crate::image::Image;
use crate::machine::{frames, losses};
use crate::state::State;

/// A loop that does not depend on the input is run for this many rounds before an induction is
/// tried, and for the second number where counted loops are unrolled.
const CONCRETE_ROUNDS: u64 = 1 << 12;
const COUNTED_ROUNDS: u64 = 1 << 22;
/// How often a round is run to find all that it changes.
const MOST_PASSES: usize = 6;
/// The work that is counted for each frame, to file a strand by its position.
const FRAME_WORK: u64 = 30;

/// A running loop.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    /// The position of its frame on the stack.
    pub frame: usize,
    pub of_loop: &'a Loop,
}

/// The strands that have come to the end of a round.
#[derive(Default)]
pub(super) struct Round {
    pub back_at_head: Vec<Strand>,
    pub left: Vec<Strand>,
    /// Whether a test for the loop's end, at its head or its foot, had a known outcome.
    is_counted: bool,
    has_forked: bool,
}

/// What is known of all rounds of a loop from `start` on.
struct Summary {
    start: Strand,
    cells: Cells,
    transition: Transition,
    invariants: Invariants,
}

/// The rank of each frame's instruction in its function, outermost first.
type Position = SmallVec<[(FunctionId, u32); 8]>;

fn position(image: &Image, state: &State) -> Position {
    let ranked = |(frame, pc): (&klee_memory::Frame, _)| {
        (frame.function, image.control_flow(frame.function).rank(pc))
    };
    let mut position = Position::from_iter(state.thread().positions().map(ranked));
    position.reverse();
    position
}

/// Tries to prove that nothing new can be found from the program's first state.
pub(crate) fn prove(mut attempt: Attempt, mut state: Box<State>) -> Result<Proof, Failure> {
    state.condition.start_route();
    let mut machine = attempt.machine(&mut state);
    let entry = machine.running_body().entry;
    frames::take_edge(&mut machine, entry);
    (machine.program().caveats.iter()).for_each(|caveat| losses::heed(&mut machine, caveat));
    let (start, input_count) = (state.pc(), 0);
    attempt.run_within(vec![Strand { state, input_count }], None)?;
    attempt.into_proof(start)
}

impl<'a> Attempt<'a> {
    /// Runs strands from the head of a loop through one round, or without a loop to their ends.
    pub(super) fn run_within(
        &mut self,
        mut ready: Vec<Strand>,
        scope: Option<Scope>,
    ) -> Progress<Round> {
        let (image, mut round) = (self.setting.image, Round::default());
        let (mut waiting, mut arrived) = (BTreeMap::<Position, Vec<Strand>>::new(), Vec::new());
        let mut is_first_block = true;
        loop {
            for strand in ready.drain(..) {
                let (earlier, end) = (arrived.len(), self.end_of_block(&strand.state));
                self.run_block(strand, &mut arrived)?;
                round.has_forked |= arrived.len() > earlier + 1;
                if let (Some(scope), [only]) = (scope, &arrived[earlier..]) {
                    let is_at_edge = is_first_block || only.state.pc() == scope.of_loop.head;
                    round.is_counted |= is_at_edge && matches!(end, Inst::Branch { .. });
                }
            }
            is_first_block = false;
            for strand in arrived.drain(..) {
                self.file(strand, scope, &mut round, &mut waiting)?;
            }
            self.settle_if_due()?;
            let Some((_, met)) = waiting.pop_first() else {
                round.back_at_head = self.merge(round.back_at_head)?;
                return Ok(round);
            };
            ready = self.merge(met)?;
            let thread = ready[0].state.thread();
            if let Some(of_loop) = image
                .control_flow(thread.frame().function)
                .loop_with_head(thread.pc)
            {
                let frame = thread.frames.len() - 1;
                arrived = self.run_loop(std::mem::take(&mut ready), Scope { frame, of_loop })?;
                round.has_forked |= arrived.len() > 1;
            }
        }
    }

    fn end_of_block(&self, state: &State) -> &'a Inst {
        let rest = self.setting.image.program.code[state.pc()..].iter();
        let mut ends = rest.filter(|inst| inst.is_terminator());
        ends.next().expect("a function ends with a terminator")
    }

    /// Puts a strand that has come to the start of a block where it belongs.
    fn file(
        &mut self,
        strand: Strand,
        scope: Option<Scope>,
        round: &mut Round,
        waiting: &mut BTreeMap<Position, Vec<Strand>>,
    ) -> Progress {
        let (image, state) = (self.setting.image, &strand.state);
        let position = position(image, state);
        self.spend(position.len() as u64 * FRAME_WORK)?;
        if !image.may_reach_goal(&state.process.threads) || !self.may_recurse(state, &position)? {
            return Ok(());
        }
        let Some(Scope { frame, of_loop }) = scope else {
            waiting.entry(position).or_default().push(strand);
            return Ok(());
        };
        let is_inside = position
            .get(frame)
            .is_some_and(|(_, rank)| of_loop.ranks.contains(rank));
        let list = match (
            is_inside,
            position.len() == frame + 1 && state.pc() == of_loop.head,
        ) {
            (false, _) => &mut round.left,
            (true, true) => &mut round.back_at_head,
            (true, false) => waiting.entry(position).or_default(),
        };
        list.push(strand);
        Ok(())
    }

    /// Whether a strand goes on that may just have entered a function which it is in already.
    fn may_recurse(&mut self, state: &State, position: &Position) -> Progress<bool> {
        let Some(&(function, 0)) = position.last() else {
            return Ok(true);
        };
        let depth = position
            .iter()
            .filter(|(other, _)| *other == function)
            .count();
        if depth < 2 || state.condition.route().depth() == 0 {
            return Ok(true);
        }
        self.note_strategy_matters();
        if self.is_infeasible(state, Effort::Brief)? {
            return Ok(false);
        }
        let is_allowed = depth <= self.strategy.depth as usize;
        if !is_allowed {
            self.cut(state)?;
        }
        Ok(is_allowed)
    }

    /// Leaves out all that the state's inputs still do, so that there will be no proof.
    fn cut(&mut self, state: &State) -> Progress {
        let pc = self.setting.image.own_pc(state.thread());
        if self.record.cut.is_none() && !self.is_infeasible(state, Effort::Long)? {
            if self.strategy.assumed_rounds > 0 || self.record.tentative_depth > 0 {
                return Err(Failure::Inconclusive("more rounds than it unrolls", pc));
            }
            self.record.cut = Some(pc);
        }
        Ok(())
    }

    /// Gives the strands that leave the loop, in any round.
    fn run_loop(&mut self, mut strands: Vec<Strand>, scope: Scope) -> Progress<Vec<Strand>> {
        let (mut left, mut rounds, mut open_rounds) = (Vec::new(), 0, 0_u32);
        let most_rounds = match self.strategy.unrolls_counted_loops {
            true => COUNTED_ROUNDS,
            false => CONCRETE_ROUNDS,
        };
        while !strands.is_empty() && open_rounds < self.strategy.depth && rounds < most_rounds {
            let (inputs, inductions) = (self.symbols.inputs.len(), self.record.inductions);
            let round = self.run_within(strands, Some(scope))?;
            let is_symbolic = round.has_forked || self.symbols.inputs.len() > inputs;
            let is_costly = is_symbolic || self.record.inductions > inductions;
            let is_open = is_costly && !(round.is_counted && self.strategy.unrolls_counted_loops);
            (rounds, open_rounds) = (rounds + 1, open_rounds + u32::from(is_open));
            if is_symbolic && rounds > 2 || rounds > CONCRETE_ROUNDS {
                self.note_strategy_matters();
            }
            strands = Vec::new();
            // The loop may have ended for all inputs, with only the solver able to tell.
            let is_check_due =
                is_open && (open_rounds.is_power_of_two() || open_rounds.is_multiple_of(16));
            for strand in round.back_at_head {
                if !(is_check_due && self.is_infeasible(&strand.state, Effort::Moderate)?) {
                    strands.push(strand);
                }
            }
            left.extend(round.left);
        }
        for strand in strands {
            self.note_strategy_matters();
            match self.strategy.assumed_rounds {
                0 => self.cut(&strand.state)?,
                _ => self.cover_by_induction(strand, scope, &mut left)?,
            }
        }
        Ok(left)
    }

    /// Runs one round, and gives the strand that comes back. Those that leave are added to `left`.
    fn run_round(
        &mut self,
        strand: Strand,
        scope: Scope,
        left: &mut Vec<Strand>,
    ) -> Progress<Option<Strand>> {
        let mut round = self.run_within(vec![strand], Some(scope))?;
        left.append(&mut round.left);
        match round.back_at_head.len() {
            0 | 1 => Ok(round.back_at_head.pop()),
            _ => Err(Failure::Inconclusive(
                "a loop that changes the shape of memory",
                scope.of_loop.head,
            )),
        }
    }

    /// Runs one round only to learn what it does.
    pub(super) fn try_round(&mut self, strand: Strand, scope: Scope) -> Progress<Option<Strand>> {
        self.record.tentative_depth += 1;
        let back = self.run_round(strand, scope, &mut Vec::new());
        self.record.tentative_depth -= 1;
        back
    }

    /// Adds to `left` the strands that leave the loop in this round or any later one.
    ///
    /// The first few rounds are run as they are. Any later round comes after as many others, which
    /// start from some state that meets the loop's invariants, and in which nothing has gone wrong.
    fn cover_by_induction(
        &mut self,
        mut start: Strand,
        scope: Scope,
        left: &mut Vec<Strand>,
    ) -> Progress {
        let mut latest = start.clone();
        for _ in 0..self.strategy.assumed_rounds {
            let Some(back) = self.run_round(latest, scope, left)? else {
                return Ok(());
            };
            latest = back;
        }
        if self.record.tentative_depth == 0 {
            self.settle()?;
        }
        if let Some(&(reason, pc)) = self.record.unexplained.first() {
            return Err(Failure::Inconclusive(reason, pc));
        }
        self.record.inductions += 1;
        // Only the inputs that are still in the loop are left to cover.
        start.state.condition = latest.state.condition.clone();
        let inputs = self.symbols.inputs.len();
        let (cells, transition) = self.find_transition(&start, &latest, scope)?;
        self.symbols.inputs.truncate(inputs);
        let never_ends = Failure::Inconclusive("a loop whose round never ends", scope.of_loop.head);
        let transition = transition.ok_or(never_ends)?;
        let summary = Summary {
            invariants: self.prove_invariants(&start, &transition, scope)?,
            start,
            cells,
            transition,
        };
        let rounds = self.symbols.new_term(self.terms(), 64);
        let mut leaving = self.run_later_round(&summary, &rounds, scope)?;
        // A count that follows from the loop's bounds lets an outer loop be summarised in its turn.
        if self.symbols.inputs.len() == inputs
            && let Some(count) = exit::only_count(self, &summary.transition, &rounds, &leaving)?
        {
            self.record.tentative_depth += 1;
            let counted = self.run_later_round(&summary, &count, scope);
            self.record.tentative_depth -= 1;
            leaving = counted?;
        }
        left.append(&mut leaving);
        Ok(())
    }

    /// Runs the round that comes after so many `rounds` and the assumed ones. Gives the strands that leave.
    fn run_later_round(
        &mut self,
        summary: &Summary,
        rounds: &Term,
        scope: Scope,
    ) -> Progress<Vec<Strand>> {
        let (image, terms, mut left) = (self.setting.image, self.terms(), Vec::new());
        let value_of = |cell| summary.transition.value_after(terms, cell, rounds);
        let Generalised {
            mut strand,
            mut values,
        } = (summary.cells).generalise(image, &mut self.symbols, &summary.start, value_of);
        values.push(rounds.clone());
        let holds = summary.invariants.on(terms, &summary.transition, &values);
        strand.state.condition.restrict(terms, holds, None);
        for _ in 0..self.strategy.assumed_rounds {
            let Some(back) = self.try_round(strand, scope)? else {
                return Ok(left);
            };
            strand = back;
        }
        if let Some(back) = self.run_round(strand, scope, &mut left)? {
            self.note_survivors(&back.state);
        }
        Ok(left)
    }

    /// Finds all that a round changes, and how. `later` has come of `start` by some rounds.
    pub(super) fn find_transition(
        &mut self,
        start: &Strand,
        later: &Strand,
        scope: Scope,
    ) -> Progress<(Cells, Option<Transition>)> {
        let (image, mut cells) = (self.setting.image, Cells::default());
        let unfit =
            Failure::Inconclusive("a loop that changes more than numbers", scope.of_loop.head);
        let processes = [&start.state.process, &later.state.process];
        cells
            .extend(image, &mut self.usage, processes)
            .ok_or(unfit)?;
        for _ in 0..MOST_PASSES {
            let old_symbols = self.symbols.births.len();
            let Generalised { strand, values } =
                cells.generalise(image, &mut self.symbols, start, |_| None);
            let Some(back) = self.try_round(strand.clone(), scope)? else {
                return Ok((cells, None));
            };
            let processes = [&strand.state.process, &back.state.process];
            if !cells
                .extend(image, &mut self.usage, processes)
                .ok_or(unfit)?
            {
                let transition = Transition::new(self, &cells, start, values, back, old_symbols)?;
                return Ok((cells, Some(transition)));
            }
        }
        Err(unfit)
    }

    /// Gives what holds at the head of the loop in every round from `start` on.
    fn prove_invariants(
        &mut self,
        start: &Strand,
        transition: &Transition,
        scope: Scope,
    ) -> Progress<Invariants> {
        let (image, terms, head) = (self.setting.image, self.terms(), scope.of_loop.head);
        let invariants = invariants::infer(self, transition, head)?;
        if !self.is_refuted(
            &transition.back.state.condition,
            &terms.and(&invariants.before(terms, transition), &transition.is_poison),
            Effort::Long,
        )? {
            return Err(Failure::Inconclusive("a loop that may carry poison", head));
        }
        // Without a proof that the loop ends, a verdict would pass over the inputs on which it hangs.
        let takes_input = transition.back.input_count > start.input_count;
        if image.config.semantics.checks.has(Check::EndlessLoop)
            && !takes_input
            && !termination::makes_progress(self, transition, &invariants)?
        {
            return Err(Failure::Inconclusive(
                "a loop that it could not show to end",
                head,
            ));
        }
        Ok(invariants)
    }
}
