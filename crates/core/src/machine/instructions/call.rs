//! The call and return instructions.

use klee_basic::Width;
use klee_ir::{Call, Callee, Operand};
use klee_memory::{PoisonCause, Value};
use smallvec::SmallVec;

use super::unvouched;
use crate::event::Event;
use crate::image::Binding;
use crate::machine::frames::{self, Passed};
use crate::machine::poison::{self, Usage};
use crate::machine::{Machine, Mode, builtins, entering, exit, host_memory, native};
use crate::stop::{Fault, Flow, Stop};

pub(super) fn call(machine: &mut Machine, call: &Call) -> Flow {
    let callee = match call.callee {
        Callee::Direct(function) => Ok(function),
        Callee::Pointer(pointer) => match machine.operand(pointer).clone() {
            pointer if let Some(address) = native_function(machine, &pointer) => Err(address),
            pointer => Ok(entering::function_at(machine, &pointer)?),
        },
    };
    let mut args: SmallVec<[Passed; 6]> = call
        .args
        .iter()
        .map(|form| Passed {
            value: machine.operand(form.value).clone(),
            form,
        })
        .collect();
    for arg in args.iter_mut().filter(|arg| arg.form.noundef) {
        pass(machine, &mut arg.value)?;
    }
    let function = match callee {
        Ok(function) => function,
        Err(address) => {
            machine.notice(Event::ExternalCall);
            return native::call_address(machine, address, call, &args);
        }
    };
    if machine.is_on_trial() && !builtins::can_run_on_trial(machine.image.bindings[function], &args)
    {
        return Err(Stop::Silent);
    }
    match machine.image.bindings[function] {
        Binding::Defined => entering::enter(machine, function, &args),
        Binding::Unvouched(why) => unvouched::call_unvouched(machine, function, why, &args),
        Binding::Replaced(replacement) => {
            builtins::enter_replacement(machine, function, replacement, &args)
        }
        Binding::Builtin(builtin, _) => builtins::call_builtin(machine, builtin, &args),
        Binding::External if machine.mode == Mode::Merged => {
            Err(Fault::unsupported("a native call on merged paths").into())
        }
        Binding::External => {
            machine.notice(Event::ExternalCall);
            native::call_external(machine, function, call, &args)
        }
    }
}

/// The address, if the pointer is one that a native library may have given the path.
fn native_function(machine: &Machine, pointer: &Value) -> Option<u64> {
    let is_native = |address: &u64| host_memory::may_be_native_function(machine, *address);
    (pointer.word().filter(is_native)).filter(|_| machine.mode == Mode::Path)
}

/// Checks a value that is passed or returned as `noundef`.
fn pass(machine: &mut Machine, value: &mut Value) -> Flow {
    poison::require_defined(machine, value, Usage::Passing)?;
    // One uninitialised variable would otherwise be reported again wherever it goes.
    if value.uninitialised().is_some()
        && machine.running_body().is_from_source
        && !machine.is_on_trial()
    {
        *value = value.clone().with_shadow(Value::ZERO);
    }
    Ok(())
}

pub(super) fn return_from_call(
    machine: &mut Machine,
    values: &[(Operand, Width)],
    noundef: bool,
) -> Flow {
    let mut values: SmallVec<[_; 2]> = values
        .iter()
        .map(|(value, width)| (machine.operand(*value).clone(), *width))
        .collect();
    // What the first thread's entry function returns is the exit status.
    let is_used =
        noundef || (machine.state.process.running == 0 && machine.state.thread().frames.len() <= 2);
    // C marks no result `noundef`, but no optimiser makes up a return of an ended local.
    let is_from_ended_local = |value: &Value| {
        let poison = value.marks().poison;
        poison
            .iter()
            .any(|poison| poison.cause == PoisonCause::OutOfScope)
    };
    for (value, _) in &mut values {
        if is_used || is_from_ended_local(value) {
            pass(machine, value)?;
        }
    }
    if machine.state.thread().frames.len() == 1 {
        exit::check_exit(machine)?;
        if let [(status, width)] = values.as_slice() {
            exit::note_exit_status(machine, status, *width);
        }
        return Err(Stop::Exit);
    }
    let (thread, memory) = machine.state.process.thread_and_memory();
    thread.pop_frame(memory);
    frames::complete_call(machine, &values);
    Ok(())
}
