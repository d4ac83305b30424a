//! Jumps, branches and switches, and the counting that every transfer of control pays for.

use klee_basic::{BinaryOp, BitVec, CompareOp, Width, word};
use klee_expr::{Term, Terms};
use klee_ir::{Body, EdgeId, Operand, Switch};

use super::Usage;
use crate::executor::{Executor, Fork, ForkCause};
use crate::stop::{Fault, Flow};
use crate::summary::Loss;
use crate::value::Value;

/// More runs of cases than this are told by the value's bits, not one after the other.
const MOST_LISTED_RANGES: usize = 1024;

impl<'a> Executor<'a> {
    pub fn running_body(&self) -> &'a Body {
        let function = &self.engine.program.functions[self.state.thread().frame().function];
        function
            .body
            .as_ref()
            .expect("only defined functions have frames")
    }

    pub fn take_edge(&mut self, edge: EdgeId) {
        if self.is_on_trial() {
            self.state.thread_mut().pc = self.engine.program.edges[edge].target;
            return;
        }
        self.record_edge(edge);
        let counter = &mut self.bench.edges[edge.index()];
        counter.taken += 1;
        let (is_first, instructions) = (counter.taken == 1, counter.instructions);
        self.count_instructions(instructions.into());
        self.state.thread_mut().pc = self.engine.program.edges[edge].target;
        if is_first && let Some(sites) = self.engine.coverage.cover(&self.engine.program, edge) {
            self.state.progress.has_covered_new = true;
            self.state.progress.last_new_coverage = self.state.progress.instructions;
            if self.engine.config.output.coverage {
                self.state.extras_mut().covered_sites.extend(sites);
            }
        }
    }

    pub(super) fn branch(&mut self, condition: Operand, on_true: EdgeId, on_false: EdgeId) -> Flow {
        let condition = self.operand(condition).clone();
        self.require_defined(&condition, Usage::Branch)?;
        let fork = match (&self.engine.replayed_path, condition.as_term()) {
            (Some(path), _) => Fork::Only(self.follow_path(path, &condition)?),
            (None, Some(term)) => self.fork(term, ForkCause::Conditional)?,
            (None, None) => Fork::Only(condition.word() != Some(0)),
        };
        match fork {
            Fork::Only(side) => {
                self.count_settled_branch(&condition);
                let edges = if side {
                    [on_true, on_false]
                } else {
                    [on_false, on_true]
                };
                // With offspring, the other side is pending and may yet be feasible.
                if let Some(term) = condition
                    .as_term()
                    .filter(|_| self.bench.offspring.is_empty() && !self.is_on_trial())
                {
                    self.guess_input_for(term, side, edges);
                }
                self.take_branch(side, edges[0], false)
            }
            Fork::Both(mut sibling) => {
                self.take_branch(true, on_true, true);
                self.on(&mut sibling).take_branch(false, on_false, true);
                self.spawn(sibling);
            }
        }
        Ok(())
    }

    fn count_settled_branch(&mut self, condition: &Value) {
        let count = &mut self.state.progress.settled_branches;
        *count = count.saturating_add(condition.is_symbolic().into());
    }

    fn take_branch(&mut self, side: bool, edge: EdgeId, has_forked: bool) {
        let output = &self.engine.config.output;
        if output.paths || self.engine.replayed_path.is_some() {
            self.state.extras_mut().branches.push_front_mut(side);
        }
        if output.symbolic_paths && has_forked {
            self.state.extras_mut().forked_branches.push_front_mut(side);
        }
        self.take_edge(edge);
    }

    fn follow_path(&mut self, path: &[bool], condition: &Value) -> Flow<bool> {
        let position = self.state.extras().branches.len();
        let side = *path
            .get(position)
            .ok_or_else(|| Fault::user("ran out of branches in replay path mode"))?;
        let is_taken = self
            .algebra()
            .compare(CompareOp::Eq, 1, condition, &side.into())
            .term(self.terms(), 1);
        if condition.is_symbolic() && !self.must_hold(&is_taken)? {
            self.lose(Loss::ForkSkipped("--replay-path"));
        }
        if !self.assume(&is_taken)? {
            return Err(Fault::user(format!(
                "hit invalid branch in replay path mode (line {} of the path file)",
                position + 1
            ))
            .into());
        }
        Ok(side)
    }

    /// Goes where the model does. The other inputs come back to the switch as a new path.
    pub(super) fn switch(&mut self, switch: &Switch) -> Flow {
        let value = self.operand(switch.value).clone();
        self.require_defined(&value, Usage::Branch)?;
        loop {
            let edge = destination(switch, &self.example(&value, switch.width));
            let goes_there = match value.as_term().filter(|_| value.is_symbolic()) {
                Some(term) => self.decide(&self.leads_to(switch, term, edge), ForkCause::Switch)?,
                None => true,
            };
            if goes_there {
                if self.bench.offspring.is_empty() {
                    self.count_settled_branch(&value);
                }
                self.take_edge(edge);
                return Ok(());
            }
        }
    }

    fn leads_to(&self, switch: &Switch, value: &Term, edge: EdgeId) -> Term {
        let terms = self.terms();
        let is_default = edge == switch.default;
        let cases: Vec<_> = switch
            .cases
            .iter()
            .filter(|(_, target)| (*target == edge) != is_default)
            .map(|(case, _)| case)
            .collect();
        let one = BitVec::new(switch.width, 1);
        let ranges: Vec<_> = cases
            .chunk_by(|case, next| case.binary(BinaryOp::Add, &one) == **next)
            .collect();
        let is_in = |range: &[&BitVec]| match range {
            [only] => terms.compare(CompareOp::Eq, value, &terms.constant((*only).clone())),
            _ => {
                let distance =
                    terms.binary(BinaryOp::Sub, value, &terms.constant(range[0].clone()));
                let last = terms.word(switch.width, range.len() as u64 - 1);
                terms.compare(CompareOp::Ule, &distance, &last)
            }
        };
        let is_listed = if ranges.len() > MOST_LISTED_RANGES && switch.width <= 64 {
            is_among(terms, value, &cases, switch.width)
        } else {
            (ranges.iter()).fold(terms.boolean(false), |any, range| {
                terms.or(&any, &is_in(range))
            })
        };
        if is_default {
            terms.not(&is_listed)
        } else {
            is_listed
        }
    }
}

/// Whether the low `bits` of `value` are those of one of the cases, which ascend and differ in no
/// other bit. Parts that are alike become one term, so a regular set gets a small one.
fn is_among(terms: &Terms, value: &Term, cases: &[&BitVec], bits: Width) -> Term {
    match cases {
        [] => terms.boolean(false),
        _ if cases.len() as u128 == 1 << bits => terms.boolean(true),
        [only] => {
            let low = terms.word(bits, only.low_u64() & word::mask(bits));
            terms.compare(CompareOp::Eq, &terms.extract(value, 0, bits), &low)
        }
        _ => {
            let top = bits - 1;
            let (clear, set) = cases.split_at(cases.partition_point(|case| !case.bit(top)));
            let [clear, set] = [clear, set].map(|half| is_among(terms, value, half, top));
            terms.select(&terms.extract(value, top, 1), &set, &clear)
        }
    }
}

fn destination(switch: &Switch, value: &BitVec) -> EdgeId {
    let position = switch
        .cases
        .partition_point(|(case, _)| case.compare(CompareOp::Ult, value));
    switch
        .cases
        .get(position)
        .filter(|(case, _)| case == value)
        .map_or(switch.default, |(_, edge)| *edge)
}
