//! What happens when the program exits.

use klee_basic::Width;
use klee_memory::Value;

use super::{Machine, harness, leaks};
use crate::stop::Flow;

/// Keeps the byte of `status` that a parent process would see, if tests are to show it.
pub(super) fn note_exit_status(machine: &mut Machine, status: &Value, width: Width) {
    if machine.image.config.output.program_output {
        let status = status.term(machine.terms(), width);
        machine.state.record.make_mut().exit_status =
            Some(machine.terms().resize(&status, 8, false));
    }
}

/// The checks that sanitizers make in an exit handler, and so not at `_exit`.
pub(super) fn check_exit(machine: &mut Machine) -> Flow {
    harness::check_harness_exit(machine)?;
    leaks::report_leaks(machine).map(drop)
}
