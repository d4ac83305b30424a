//! The general tier, which defines every instruction in full. Each module has one family of them.

mod access;
mod arithmetic;
mod call;
mod control;
mod float_forms;
mod hash_table;
mod load;
mod unvouched;

use klee_ir::{Inst, Trap};
use klee_memory::{PoisonCause, Value};

use super::pure::{self, pure_inst};
use super::{Machine, frames, losses, memory, pinned, poison, scheduler, unwind, varargs};
use crate::fault_kind::FaultKind;
use crate::stop::{Detail, Fault, Flow};

pub(super) fn step(machine: &mut Machine) -> Flow {
    match machine.image.program.code[machine.state.pc()] {
        // On trial an uninitialised value stands for any, also once it is frozen.
        Inst::Freeze { dst, src } if machine.is_on_trial() => {
            machine.set(dst, machine.operand(src).clone())
        }
        ref inst @ pure_inst!() => {
            let (dst, result) = pure::compute(machine.algebra(), inst, |it| machine.operand(it));
            machine.set(dst, result);
        }
        Inst::Binary {
            op,
            flags,
            width,
            dst,
            lhs,
            rhs,
        } => {
            let result = arithmetic::binary(
                machine,
                op,
                flags,
                width,
                &machine.operand(lhs).clone(),
                &machine.operand(rhs).clone(),
            )?;
            machine.set(dst, result);
        }
        Inst::Guard {
            hazard,
            dst,
            src,
            valid,
            ..
        } => {
            let result = poison::guard(
                machine,
                machine.operand(src).clone(),
                &machine.operand(valid).clone(),
                PoisonCause::Hazard(hazard),
            )?;
            machine.set(dst, result);
        }
        Inst::Check { hazard, valid } => poison::require(
            machine,
            &machine.operand(valid).clone(),
            PoisonCause::Hazard(hazard),
            Detail::None,
        )?,
        Inst::Float { op, dst, ref args } => {
            let result = arithmetic::float(machine, op, args)?;
            machine.set(dst, result);
        }

        Inst::Alloca {
            dst,
            size,
            count,
            align,
            is_dynamic,
        } => access::alloca(machine, dst, size, count, align, is_dynamic)?,
        Inst::StackSave { dst } => {
            machine.set(dst, Value::Word(machine.state.thread().locals.len() as u64))
        }
        Inst::StackRestore { mark } => access::restore_stack(machine, mark),
        Inst::Lifetime { starts, pointer } => access::mark_lifetime(machine, pointer, starts),
        Inst::Address {
            dst,
            base,
            index,
            offset,
        } => machine.set(dst, access::address(machine, base, index, offset)),
        Inst::ThreadLocal { dst, pointer } => {
            machine.set(dst, access::thread_local(machine, pointer))
        }
        Inst::Load {
            width,
            align,
            dst,
            pointer,
            offset,
        } => {
            let pointer = access::pointer_at(machine, pointer, offset)?;
            let pointer = pinned::evidently_pinned(machine, pointer);
            let value = load::load_aligned(machine, &pointer, width, align)?;
            machine.set(dst, value);
        }
        Inst::Store {
            width,
            src,
            pointer,
            offset,
        } => {
            let pointer = access::pointer_at(machine, pointer, offset)?;
            let value = machine.operand(src).clone();
            let pointer = pinned::evidently_pinned(machine, pointer);
            let pointer = hash_table::slot_for(machine, &value, width, pointer)?;
            memory::store(machine, &pointer, width, &value)?;
        }
        Inst::Copy {
            may_overlap,
            to,
            from,
            length,
        } => {
            let [to, from, length] =
                [to, from, length].map(|operand| machine.operand(operand).clone());
            let (to, from, length) = (
                pinned::pinned(machine, to)?,
                pinned::pinned(machine, from)?,
                pinned::pinned(machine, length)?,
            );
            memory::copy(machine, &to, &from, &length, may_overlap)?;
        }
        Inst::Fill { to, byte, length } => {
            let [to, byte, length] =
                [to, byte, length].map(|operand| machine.operand(operand).clone());
            memory::fill(machine, &to, &byte, &length)?;
        }
        Inst::Atomic => {
            let site = machine.image.program.code_sites[machine.state.pc()];
            machine.state.thread_mut().pc += 1;
            return scheduler::before_atomic(machine, site);
        }
        Inst::Caveat(ref caveat) => losses::heed(machine, caveat),
        Inst::VaStart { list } => varargs::start_varargs(machine, list)?,

        Inst::Jump { edge } => {
            frames::take_edge(machine, edge);
            return Ok(());
        }
        Inst::Branch {
            condition,
            on_true,
            on_false,
        } => return control::branch(machine, condition, on_true, on_false),
        Inst::Switch(ref switch) => return control::switch(machine, switch),
        Inst::Call(ref call) => return call::call(machine, call),
        Inst::Return {
            ref values,
            noundef,
        } => return call::return_from_call(machine, values, noundef),
        // Unwinding has written its registers.
        Inst::LandingPad(_) => {}
        Inst::Resume { exception, .. } => {
            return unwind::unwind(machine, &machine.operand(exception).clone());
        }
        Inst::Trap(ref trap) => return Err(trap_fault(trap).into()),
    }
    machine.state.thread_mut().pc += 1;
    Ok(())
}

fn trap_fault(trap: &Trap) -> Fault {
    match trap {
        Trap::Unreachable => {
            Fault::new(FaultKind::Execution, "reached \"unreachable\" instruction")
        }
        Trap::Abort => Fault::new(FaultKind::Abort, "abort failure"),
        Trap::IllegalLabel => Fault::new(FaultKind::Execution, "indirectbr: illegal label address"),
        Trap::FalseAssumption => Fault::new(
            FaultKind::Execution,
            "__builtin_assume of a false condition",
        ),
        Trap::Unsupported(what) => Fault::unsupported(&**what),
    }
}
