//! Finds data races, with vector clocks.
//!
//! Invariant: a race is two accesses to one byte by the user's code in different threads, one of
//! them a write, that no synchronisation orders. Every atomic counts as both an acquire and a
//! release, so weak orderings can hide a race but nothing can make one up.

use klee_memory::{Access, Value};

use super::Machine;
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::stop::{Detail, Fault, Flow};

const WORD_SIZE: u64 = 8;
const ADDRESS_BITS: u32 = 47;

pub(super) fn detects_races(machine: &Machine) -> bool {
    machine.state.process.has_threads() && explores_schedules(machine)
}

pub(super) fn release(machine: &mut Machine, address: u64) {
    let thread = machine.state.process.running;
    if detects_races(machine) {
        machine
            .state
            .process
            .scheduler_mut()
            .history
            .release(thread, address);
    }
}

pub(super) fn acquire(machine: &mut Machine, address: u64) {
    let thread = machine.state.process.running;
    if detects_races(machine) {
        machine
            .state
            .process
            .scheduler_mut()
            .history
            .acquire(thread, address);
    }
}

/// Checks an access that is known to be in bounds. Races are between bytes, so a symbolic
/// address or size forks for each value.
pub(super) fn check_for_race(
    machine: &mut Machine,
    pointer: &Value,
    size: &Value,
    access: Access,
) -> Flow {
    let pc = machine.state.pc();
    let is_atomic =
        machine.state.thread().atomic_site == Some(machine.image.program.code_sites[pc]);
    if !is_atomic && !machine.running_body().policy.checks_races {
        return Ok(());
    }
    let start = machine.split_word(pointer, ForkCause::MemoryAccess)?;
    if is_atomic {
        acquire(machine, start);
        if access == Access::Write {
            release(machine, start);
        }
        return Ok(());
    }
    let (end, thread) = (
        start + machine.split_word(size, ForkCause::MemoryAccess)?,
        machine.state.process.running,
    );
    // Two processes have different memory at one address.
    let space = (machine.state.process.owner_of(thread) as u64) << ADDRESS_BITS;
    for word in start / WORD_SIZE..end.div_ceil(WORD_SIZE) {
        let touched =
            (0..WORD_SIZE).filter(|byte| (start..end).contains(&(word * WORD_SIZE + byte)));
        if let Some(earlier) = machine.state.process.scheduler_mut().history.touch(
            thread,
            space | word,
            touched.map(|byte| 1 << byte).sum(),
            access,
            pc,
        ) {
            let name = |access| {
                if access == Access::Write {
                    "write"
                } else {
                    "read"
                }
            };
            let other = format!(
                "{} at {}",
                name(earlier.access),
                machine.image.position(earlier.pc)
            );
            let detail = format!(
                "\taddress: {start}\n\tthread {thread}: this {}\n\tthread {}: the {other}\n",
                name(access),
                earlier.thread
            );
            return Err(
                Fault::new(FaultKind::Race, format!("data race with the {other}"))
                    .with_detail(Detail::Text(detail))
                    .into(),
            );
        }
    }
    Ok(())
}

pub(super) fn explores_schedules(machine: &Machine) -> bool {
    machine.semantics().max_preemptions.is_some()
}
