//! Faults that the native program would survive, such as a leak or a signed overflow.
//!
//! The running path goes on with all its inputs, so it keeps its test and reaches the code behind
//! the fault. A copy of it, the *witness*, is restricted to the faulty inputs and ends at once.
//!
//! Invariant: each place gets one witness in a run, and after that costs no query.

use klee_memory::Value;
use triomphe::Arc;

use super::Machine;
use crate::blame::{blamed_pc, responsible_call};
use crate::event::ForkCause;
use crate::excuse::is_excusing;
use crate::oracle::Witness;
use crate::stop::{Fault, FaultPlace, Flow, Stop};

/// A path prefers a test without the fault only until it has this many preferences.
const MOST_PREFERENCES: usize = 32;

/// Reports `fault` if the one-bit `is_fine` fails for any input, and goes on either way. Gives
/// `false` if it is known to hold for all.
pub(super) fn report_unless(machine: &mut Machine, is_fine: &Value, fault: Fault) -> Flow<bool> {
    let is_fine = is_fine.term(machine.terms(), 1);
    let is_evident = is_fine.as_u64() == Some(1)
        || machine
            .state
            .condition
            .constraints()
            .implies_syntactically(&is_fine)
            == Some(true);
    if is_evident || machine.is_on_trial() {
        return Ok(false);
    }
    if is_excusing(machine.image, machine.state) {
        machine.check(&is_fine.into(), ForkCause::Check, |_| fault)?;
        return Ok(false);
    }
    if !has_witness(machine, &fault) {
        let is_faulty = machine.terms().not(&is_fine);
        match machine.ask_oracle(|oracle, path, site| oracle.find_witness(path, site, is_faulty))? {
            Witness::None => return Ok(false),
            Witness::Found(condition) => {
                let stop = note_witness(machine, fault);
                let witness = machine.sibling_for(condition, ForkCause::Check);
                machine.end(witness, stop);
            }
            Witness::Undecided(condition, failure) => {
                let undecided = machine.sibling_for(condition, ForkCause::Check);
                machine.end(undecided, Stop::Fault(failure));
                return Ok(false);
            }
            Witness::Postponed(condition) => {
                let mut pending = machine.state.fork(condition);
                pending.record.make_mut().awaited_fault = Some(Arc::new(fault));
                machine.spawn(pending);
                return Ok(false);
            }
        }
    }
    if machine.state.condition.inputs().preferences().len() < MOST_PREFERENCES {
        machine.prefer(is_fine);
    }
    Ok(true)
}

/// Whether `fault` has had its witness already.
pub(super) fn has_witness(machine: &mut Machine, fault: &Fault) -> bool {
    let place = place_of(machine, fault);
    match has_own_witnesses(machine) {
        true => machine.state.record.witnessed.contains(&place),
        false => machine.ask_oracle(|oracle, path, site| oracle.has_witness(path, site, place)),
    }
}

/// Notes that `fault` has its witness, and gives what that ends with.
pub(super) fn note_witness(machine: &mut Machine, fault: Fault) -> Stop {
    let place = place_of(machine, &fault);
    match has_own_witnesses(machine) {
        true => machine.state.record.make_mut().witnessed.insert_mut(place),
        false => machine.oracle.note_witness(&machine.state.condition, place),
    }
    Stop::from(Fault {
        is_survived: true,
        ..fault
    })
}

fn place_of(Machine { image, state, .. }: &Machine, fault: &Fault) -> FaultPlace {
    FaultPlace {
        blamed: blamed_pc(image, &state.process, fault),
        responsible_call: responsible_call(image, &state.process, fault),
        pc: state.pc(),
        kind: fault.kind,
        is_doubtful: state.record.doubts.unconditional.is_some(),
    }
}

/// Whether the path needs witnesses of its own. If its doubts depend on the input, only a
/// witness's report shows whether that is a bug.
fn has_own_witnesses(machine: &Machine) -> bool {
    machine.image.config.output.emit_all_errors || machine.state.record.doubts.depend_on_input()
}
