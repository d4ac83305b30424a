//! Entering a function, whose prototype need not match its call.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::FunctionId;
use klee_memory::Value;

use super::frames::{self, Passed};
use super::poison::{self, Usage};
use super::stack::{self, stack_overflow};
use super::{Machine, host_memory, varargs};
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::stop::{Early, Fault, Flow, Stop};

/// Forks over the functions that `pointer` may point to.
pub(super) fn function_at(machine: &mut Machine, pointer: &Value) -> Flow<FunctionId> {
    poison::require_defined(machine, pointer, Usage::Address)?;
    let (program, algebra) = (machine.program(), machine.algebra());
    let points_to = |address| {
        algebra.compare(
            CompareOp::Eq,
            program.pointer_width,
            pointer,
            &Value::Word(address),
        )
    };
    loop {
        let address = machine.example_word(pointer);
        let Some(function) = program.function_at(address) else {
            let addresses = program
                .functions
                .iter()
                .map(|function| function.address)
                .filter(|address| *address != 0);
            let is_valid = addresses.fold(false.into(), |any, address| {
                algebra.binary(BinaryOp::Or, 1, &any, &points_to(address))
            });
            if !pointer.is_symbolic() && host_memory::may_be_native_function(machine, address) {
                let what = "a call of native code through a pointer, such as one from dlsym";
                return Err(Fault::unsupported(format!("{what}, is not supported")).into());
            }
            machine.check(&is_valid, ForkCause::Call, |_| {
                Fault::new(FaultKind::Execution, "invalid function pointer")
            })?;
            continue;
        };
        if machine.decide_on(&points_to(address), ForkCause::Call)? {
            if pointer.is_symbolic() {
                let warning = format!(
                    "resolved symbolic function pointer to: {}",
                    program.functions[function].name
                );
                machine.warn_once(&warning, &warning);
            }
            return Ok(function);
        }
    }
}

/// Starts a defined function; its return completes the call that the path is at.
pub(super) fn enter(machine: &mut Machine, function: FunctionId, args: &[Passed]) -> Flow {
    let callee = &machine.image.program.functions[function];
    let body = callee.body.as_ref().expect("the function is defined");
    if machine
        .image
        .config
        .limits
        .stack_frames
        .is_some_and(|limit| machine.state.thread().frames.len() > limit as usize)
    {
        machine.warn_once("stack frames", Early::StackSize.message());
        return Err(Stop::Early(Early::StackSize));
    }
    let Some((named, rest)) = args.split_at_checked(callee.params.len()) else {
        return Err(Fault::user("calling function with too few arguments").into());
    };
    if !rest.is_empty() && !callee.is_variadic {
        let warning = format!("calling {} with extra arguments.", callee.name);
        machine.warn_once(&warning, &warning);
    }
    // The user's code may have no frame yet in which to show the fault.
    let culprit = machine.running_body().is_library.then_some(body.code.start);
    let stack_left = stack::claim_stack(machine, &Value::Word(body.frame_size.into()), || Fault {
        culprit,
        ..stack_overflow()
    })?;
    let varargs = if callee.is_variadic {
        Some(varargs::lay_out_varargs(machine, named, rest)?)
    } else {
        None
    };

    // The edges count the direct calls already.
    if machine.program().code[machine.state.pc()].direct_callee() != Some(function) {
        let call = machine.state.pc();
        machine
            .local
            .counters
            .indirect_calls
            .count((call, function));
    }
    let algebra = machine.algebra();
    let thread = machine.state.thread_mut();
    let coerced = named.iter().zip(&callee.params).map(|(arg, param)| {
        algebra.resize(
            &arg.value,
            arg.width(),
            param.scalar.width,
            arg.form.sign_extend,
        )
    });
    thread.registers.extend(coerced);
    thread.push_frame(function, named.len(), body.registers);
    thread.frame_mut().stack_left = stack_left;
    if let Some(varargs) = varargs {
        varargs::attach_varargs(machine, varargs)?;
    }
    frames::take_edge(machine, body.entry);
    Ok(())
}
