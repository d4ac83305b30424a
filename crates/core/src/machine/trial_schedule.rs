//! When a path is next put on trial for an endless loop.

use super::Machine;
use crate::config::Check;

/// A path has its first trial after this much work, in instructions.
pub(super) const FIRST_TRIAL: u64 = 1 << 18;

/// A branch on a term that does not fork counts as this many instructions.
const BRANCH_WORK: u64 = 1 << 13;

pub(super) fn work(machine: &Machine) -> u64 {
    let process = &machine.state.process;
    process.instructions + BRANCH_WORK * u64::from(process.settled_branches)
}

/// The instructions that the path may run before its next trial.
pub(super) fn until_trial(machine: &Machine) -> u64 {
    match machine.semantics().checks.has(Check::EndlessLoop) {
        true => (FIRST_TRIAL << machine.state.process.trials).saturating_sub(work(machine)),
        false => u64::MAX,
    }
}

/// Makes the path's first trial due, and gives `false` if it has had that or gets none.
pub(super) fn call_first_trial(machine: &mut Machine) -> bool {
    let is_to_come =
        machine.state.process.trials == 0 && machine.semantics().checks.has(Check::EndlessLoop);
    if is_to_come {
        let branches = &mut machine.state.process.settled_branches;
        *branches = (*branches).max((FIRST_TRIAL / BRANCH_WORK) as _);
    }
    is_to_come
}
