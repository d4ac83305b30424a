//! Jumps, branches and switches, and the counting that every transfer of control pays for.

use klee_basic::{BinaryOp, BitVec, CompareOp, Width, word};
use klee_expr::{Term, Terms};
use klee_ir::{EdgeId, Operand, Switch};
use klee_memory::Value;

use crate::event::ForkCause;
use crate::machine::forks::Fork;
use crate::machine::poison::{self, Usage};
use crate::machine::{Machine, Mode, few_values, frames};
use crate::stop::{Fault, Flow};
use crate::summary::Loss;

/// A switch with more ranges of cases than this is decided by the value's bits, and not range by range.
const MOST_LISTED_RANGES: usize = 1024;

pub(super) fn branch(
    machine: &mut Machine,
    condition: Operand,
    on_true: EdgeId,
    on_false: EdgeId,
) -> Flow {
    let (operand, mut condition) = (condition, machine.operand(condition).clone());
    if let (Some(term), Mode::Path) = (condition.as_term(), machine.mode)
        && few_values::split_if_due(machine, term)?
    {
        condition = machine.operand(operand).clone();
    }
    poison::require_defined(machine, &condition, Usage::Branch)?;
    let fork = match (&machine.image.replayed_path, condition.as_term()) {
        (Some(path), _) => Fork::Only(follow_path(machine, path, &condition)?),
        (None, Some(term)) => machine.fork(term, ForkCause::Conditional)?,
        (None, None) => Fork::Only(condition.word() != Some(0)),
    };
    match fork {
        Fork::Only(side) => {
            count_settled_branch(machine, &condition);
            take_branch(machine, side, if side { on_true } else { on_false }, false)
        }
        Fork::Both(mut sibling) => {
            take_branch(machine, true, on_true, true);
            take_branch(&mut machine.on(&mut sibling), false, on_false, true);
            machine.spawn(sibling);
        }
    }
    Ok(())
}

fn count_settled_branch(machine: &mut Machine, condition: &Value) {
    let count = &mut machine.state.process.settled_branches;
    *count = count.saturating_add(condition.is_symbolic().into());
}

fn take_branch(machine: &mut Machine, side: bool, edge: EdgeId, has_forked: bool) {
    let output = &machine.image.config.output;
    if output.paths || machine.image.replayed_path.is_some() {
        machine
            .state
            .record
            .make_mut()
            .branches
            .push_front_mut(side);
    }
    if output.symbolic_paths && has_forked {
        machine
            .state
            .record
            .make_mut()
            .forked_branches
            .push_front_mut(side);
    }
    frames::take_edge(machine, edge);
}

fn follow_path(machine: &mut Machine, path: &[bool], condition: &Value) -> Flow<bool> {
    let position = machine.state.record.branches.len();
    let side = *path
        .get(position)
        .ok_or_else(|| Fault::user("ran out of branches in replay path mode"))?;
    let is_taken = machine
        .algebra()
        .compare(CompareOp::Eq, 1, condition, &side.into())
        .term(machine.terms(), 1);
    if condition.is_symbolic() && !machine.must_hold(&is_taken)? {
        machine.lose(Loss::ForkSkipped("--replay-path"));
    }
    if !machine.assume(&is_taken)? {
        return Err(Fault::user(format!(
            "hit invalid branch in replay path mode (line {} of the path file)",
            position + 1
        ))
        .into());
    }
    Ok(side)
}

/// Goes where the model does. The other inputs come back to the switch as a new path.
pub(super) fn switch(machine: &mut Machine, switch: &Switch) -> Flow {
    let value = machine.operand(switch.value).clone();
    poison::require_defined(machine, &value, Usage::Branch)?;
    if let (Some(term), Mode::Merged) = (value.as_term(), machine.mode) {
        return switch_everywhere(machine, switch, term);
    }
    loop {
        let edge = destination(switch, &machine.example(&value, switch.width));
        let goes_there = match value.as_term().filter(|_| value.is_symbolic()) {
            Some(term) => {
                machine.decide(&leads_to(machine, switch, term, edge), ForkCause::Switch)?
            }
            None => true,
        };
        if goes_there {
            if machine.local.new_paths.is_empty() {
                count_settled_branch(machine, &value);
            }
            frames::take_edge(machine, edge);
            return Ok(());
        }
    }
}

/// Forks off a strand for each case, and takes the default with the inputs that are left.
fn switch_everywhere(machine: &mut Machine, switch: &Switch, value: &Term) -> Flow {
    let mut edges = Vec::from_iter(switch.cases.iter().map(|(_, edge)| *edge));
    edges.sort_unstable();
    edges.dedup();
    for edge in edges.into_iter().filter(|edge| *edge != switch.default) {
        let goes_elsewhere = machine.terms().not(&leads_to(machine, switch, value, edge));
        match machine.fork(&goes_elsewhere, ForkCause::Switch)? {
            Fork::Only(true) => {}
            Fork::Only(false) => {
                frames::take_edge(machine, edge);
                return Ok(());
            }
            Fork::Both(mut sibling) => {
                frames::take_edge(&mut machine.on(&mut sibling), edge);
                machine.spawn(sibling);
            }
        }
    }
    frames::take_edge(machine, switch.default);
    Ok(())
}

fn leads_to(machine: &Machine, switch: &Switch, value: &Term, edge: EdgeId) -> Term {
    let terms = machine.terms();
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
            let distance = terms.binary(BinaryOp::Sub, value, &terms.constant(range[0].clone()));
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
