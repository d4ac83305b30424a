//! libFuzzer's rules for a harness: while it runs on an input, it may not change that input, call
//! `exit` or make a huge allocation. `runtime/harness/fuzzer.c` says when it does.

use klee_basic::CompareOp;
use klee_memory::{Origin, Value};

use super::{Machine, poison};
use crate::config::Check;
use crate::event::ForkCause;
use crate::stop::{Fault, Flow};

/// libFuzzer's default for `-malloc_limit_mb`, in bytes.
const ALLOCATION_LIMIT: u64 = 2048 << 20;

fn enforces_harness_rule(machine: &Machine, check: Check) -> bool {
    machine.state.process.extras.checking.fuzz_call.is_some()
        && machine.semantics().checks.has(check)
}

/// Whether `origin` is the input of the running harness, whose writes are only noted.
pub(super) fn note_write_to_input(machine: &mut Machine, origin: Origin) -> bool {
    let (call, at) = (
        &machine.state.process.extras.checking.fuzz_call,
        machine.image.own_pc(machine.state.thread()),
    );
    let is_input = call.as_ref().is_some_and(|call| call.input == origin);
    if is_input && let Some(call) = &mut machine.state.process.extras.make_mut().checking.fuzz_call
    {
        call.last_write = Some(at);
    }
    is_input
}

pub(super) fn check_harness_exit(machine: &Machine) -> Flow {
    match enforces_harness_rule(machine, Check::HarnessExit) {
        true => Err(Fault::reported("exit.err", "the harness calls exit").into()),
        false => Ok(()),
    }
}

pub(super) fn check_allocation_limit(machine: &mut Machine, size: &Value) -> Flow {
    if !enforces_harness_rule(machine, Check::AllocationLimit) {
        return Ok(());
    }
    poison::require_defined(machine, size, super::poison::Usage::Size)?;
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let is_modest = algebra.compare(
        CompareOp::Ult,
        width,
        &size.bare(),
        &Value::Word(ALLOCATION_LIMIT),
    );
    machine.check(&is_modest, ForkCause::Allocation, |_| {
        Fault::reported(
            "allocation.err",
            "allocation of 2 GiB or more, which is libFuzzer's limit",
        )
    })
}
