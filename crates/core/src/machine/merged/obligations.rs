//! The places that no input should reach, and the queries that settle whether one does.
//!
//! Invariant: an obligation goes away only if it is refuted, or the run already has the test or the
//! finding that its inputs would give. Any other leaves its mark in the attempt's record.

use klee_expr::{Evaluator, Model, Term};
use klee_ir::{Inst, Pc};
use klee_solver::{Answer, Effort};
use rustc_hash::FxHashMap;

use super::attempt::{Attempt, Concern, Failure, Obligation, Progress, Proof};
use crate::fault_kind::FaultKind;
use crate::oracle::PathCondition;
use crate::state::State;
use crate::stop::Stop;

/// Obligations are first settled after this much work, and again whenever the work has doubled.
const FIRST_SETTLING: u64 = 20_000_000;
/// Up to this many places get a query each. More share one.
const MOST_QUERIES: usize = 24;
/// The work that is counted for running an input, and for evaluating each condition under it.
const INPUT_WORK: u64 = 300_000;
const EVALUATING_WORK: u64 = 100;

impl Attempt<'_> {
    /// Takes in a strand that has ended.
    pub(super) fn conclude(&mut self, state: Box<State>, stop: Stop) -> Progress {
        let pc = self.setting.image.own_pc(state.thread());
        let concern = match stop {
            Stop::Infeasible => return Ok(()),
            Stop::Exit => {
                self.note_survivors(&state);
                return Ok(());
            }
            Stop::Silent | Stop::FalseAssumption => {
                self.record.has_dropped_inputs = true;
                // An assumption is a mistake unless some run gets past it.
                match &self.setting.image.program.code[state.pc()] {
                    Inst::Call(call) if matches!(stop, Stop::FalseAssumption) => {
                        Concern::Edge(call.next)
                    }
                    _ => return Ok(()),
                }
            }
            Stop::Fault(fault) if fault.loss.is_none() => {
                Concern::Fault(Box::new((state.process, *fault)))
            }
            Stop::Fault(_) => {
                return self.lose(&state, "an operation that cannot be run on merged paths");
            }
            Stop::Interrupted => return Err(Failure::Stopped),
            Stop::Early(_) | Stop::AwaitMerge(_) | Stop::Subsumed => {
                return self.lose(&state, "a limit");
            }
        };
        self.oblige(state.condition, pc, concern);
        Ok(())
    }

    pub(super) fn note_survivors(&mut self, state: &State) {
        if self.record.tentative_depth == 0 {
            let condition = state.condition.route().condition(self.terms());
            self.record.survivors.push(condition);
        }
    }

    /// Takes in a strand that cannot be followed. What is learnt from a tentative round must hold
    /// for all its inputs, so there the strand must have none.
    pub(super) fn lose(&mut self, state: &State, reason: &'static str) -> Progress {
        let pc = self.setting.image.own_pc(state.thread());
        if self.record.tentative_depth > 0 && !self.is_infeasible(state, Effort::Moderate)? {
            return Err(Failure::Inconclusive(reason, pc));
        }
        self.oblige(state.condition.clone(), pc, Concern::Loss(reason));
        Ok(())
    }

    pub(super) fn oblige(&mut self, path: PathCondition, pc: Pc, concern: Concern) {
        let obligation = Obligation { path, pc, concern };
        if self.record.tentative_depth == 0 && !self.is_moot(&obligation) {
            self.record.obligations.push(obligation);
        }
    }

    /// Whether it no longer matters if an input gets there.
    fn is_moot(&self, obligation: &Obligation) -> bool {
        let (record, config) = (&self.record, &self.setting.image.config);
        let is_unexplained = || {
            record
                .unexplained
                .iter()
                .any(|(_, pc)| *pc == obligation.pc)
        };
        match &obligation.concern {
            Concern::Edge(edge) => {
                self.setting.coverage.is_taken(*edge) || record.awaited_edges.contains(edge)
            }
            Concern::Loss(_) => is_unexplained(),
            Concern::Fault(fault) => {
                let (process, fault) = &**fault;
                // A path goes on from an uninitialised value with a loss, and a task's goal may lie
                // behind any other fault or need another test.
                let is_all_known =
                    fault.kind != FaultKind::Uninitialised && !config.search.is_goal_only;
                is_all_known && self.exploration.has_reported(process, fault) || is_unexplained()
            }
        }
    }

    pub(super) fn settle_if_due(&mut self) -> Progress {
        let is_due = self.work() >= self.record.settling_due.max(FIRST_SETTLING);
        match is_due && self.record.tentative_depth == 0 {
            true => self.settle(),
            false => Ok(()),
        }
    }

    pub(super) fn settle(&mut self) -> Progress {
        let (mut groups, mut positions) = (Vec::<Vec<Obligation>>::new(), FxHashMap::default());
        for obligation in std::mem::take(&mut self.record.obligations) {
            let edge = match obligation.concern {
                Concern::Edge(edge) => Some(edge),
                _ => None,
            };
            let position = *positions
                .entry((obligation.pc, edge))
                .or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push(obligation);
        }
        // Faults come first, since an input that has one covers edges on its way.
        let is_edge = |group: &Vec<Obligation>| matches!(group[0].concern, Concern::Edge(_));
        let (edges, faults): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_edge);
        for mut groups in [faults, edges] {
            if groups.len() > MOST_QUERIES {
                groups = vec![groups.into_iter().flatten().collect()];
            }
            groups
                .into_iter()
                .try_for_each(|group| self.settle_together(group))?;
        }
        self.record.settling_due = 2 * self.work();
        Ok(())
    }

    fn settle_together(&mut self, mut open: Vec<Obligation>) -> Progress {
        let terms = self.terms();
        loop {
            open.retain(|obligation| !self.is_moot(obligation));
            let conditions = Vec::from_iter(open.iter().map(|it| it.path.route().condition(terms)));
            // One alone can have the solver's stages for a path, and is often refuted by one of them.
            if let [.., last] = &open[..]
                && open.len() > 1
                && open.len() <= MOST_QUERIES
                && self.is_refuted(&last.path, &terms.boolean(true), Effort::Brief)?
            {
                open.pop();
                continue;
            }
            let answer = match &open[..] {
                [] => return Ok(()),
                [only] => self.solve(&only.path, &terms.boolean(true), Effort::Full)?,
                _ => self.solve(
                    &PathCondition::default(),
                    &any_of(terms, &conditions),
                    Effort::Full,
                )?,
            };
            match answer {
                Answer::Unsat => return Ok(()),
                Answer::Sat(model) => open = self.follow_up(open, &conditions, &model)?,
                Answer::Unknown(_) => {
                    return Err(Failure::Inconclusive(
                        "a query without an answer",
                        open[0].pc,
                    ));
                }
            }
        }
    }

    /// Runs the input of `model`, and gives back the obligations that it does not break.
    fn follow_up(
        &mut self,
        open: Vec<Obligation>,
        conditions: &[Term],
        model: &Model,
    ) -> Progress<Vec<Obligation>> {
        self.exploration
            .run_input(self.symbols.objects_under(model));
        let (mut evaluator, mut unbroken, count) = (Evaluator::new(model), Vec::new(), open.len());
        let first_pc = open[0].pc;
        for (obligation, condition) in open.into_iter().zip(conditions) {
            let reason = match obligation.concern {
                _ if !evaluator.holds(condition) => {
                    unbroken.push(obligation);
                    continue;
                }
                _ if self.is_moot(&obligation) => continue,
                Concern::Edge(edge) => {
                    self.record.awaited_edges.insert(edge);
                    continue;
                }
                Concern::Loss(reason) => reason,
                Concern::Fault(_) => "a fault that it could not rule out",
            };
            if self.record.inductions > 0 {
                return Err(Failure::Inconclusive(reason, obligation.pc));
            }
            self.record.unexplained.push((reason, obligation.pc));
        }
        self.spend(INPUT_WORK + evaluator.steps() as u64 * EVALUATING_WORK)?;
        match unbroken.len() < count {
            true => Ok(unbroken),
            false => Err(Failure::Inconclusive(
                "a model that leads nowhere",
                first_pc,
            )),
        }
    }

    /// Called once all strands have ended.
    pub(super) fn into_proof(mut self, start: Pc) -> Progress<Proof> {
        self.settle()?;
        match (self.record.cut, self.record.unexplained.first()) {
            (Some(pc), _) => return Err(Failure::Inconclusive("more rounds than it unrolls", pc)),
            (None, Some(&(reason, pc))) => return Err(Failure::Hopeless(reason, pc)),
            (None, None) => {}
        }
        // A run in which assumptions drop every input has checked nothing, and the paths must say so.
        let survives = any_of(self.terms(), &self.record.survivors);
        if self.record.has_dropped_inputs
            && !self.setting.image.config.search.is_goal_only
            && !matches!(
                self.solve(&PathCondition::default(), &survives, Effort::Full)?,
                Answer::Sat(_)
            )
        {
            return Err(Failure::Hopeless("assumptions that no input meets", start));
        }
        Ok(Proof {
            awaited_edges: self.record.awaited_edges.into_iter().collect(),
            bounds: self.heard.bounds.into_inner(),
            has_used_induction: self.record.inductions > 0,
        })
    }
}

pub(super) fn any_of(terms: &klee_expr::Terms, conditions: &[Term]) -> Term {
    (conditions.iter()).fold(terms.boolean(false), |any, one| terms.or(&any, one))
}
