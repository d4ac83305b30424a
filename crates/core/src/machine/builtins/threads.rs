//! The scheduler as the C library's threads see it; `runtime/threads/scheduler.h` describes each call.

use klee_ir::{Clause, ConstantKind};
use klee_memory::{Blank, ObjectKind, Origin, Value};
use klee_support::records::bounds::BoundKind;

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::image::{ControlEffect, initialise};
use crate::machine::unwind;
use crate::machine::{Machine, entering, frames, memory, races, scheduler};
use crate::state::ThreadStatus;
use crate::stop::Flow;
use crate::summary::Loss;

const MOST_ALIGNMENT_BITS: u32 = 16;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_thread_create"], 2, create)
        .with_control_effect(ControlEffect::CallsPointer),
    Builtin::new(&["__klee_thread_abandon_frames"], 0, abandon_frames),
    Builtin::new(&["__klee_thread_unwind"], 1, unwind_thread),
    Builtin::new(&["__klee_thread_retire"], 0, retire),
    Builtin::new(&["__klee_thread_exit"], 0, |machine, _| {
        scheduler::finish_thread(machine).map(|()| Returned::Jumped)
    }),
    Builtin::new(&["__klee_thread_self"], 0, |machine, _| {
        Ok(Returned::word(machine.state.process.running as u64))
    }),
    Builtin::new(&["__klee_has_threads"], 0, |machine, _| {
        let scheduler = machine.state.process.extras.scheduler.as_ref();
        let has_threads = scheduler.is_some_and(|it| it.has_created_thread);
        Ok(Returned::word(has_threads.into()))
    }),
    Builtin::new(&["__klee_thread_wait"], 2, wait),
    Builtin::new(&["__klee_thread_wake"], 1, |machine, args| {
        on_address(machine, args, |machine, address| {
            scheduler::wake(machine, address)
        })
    }),
    Builtin::new(&["__klee_thread_release"], 1, |machine, args| {
        on_address(machine, args, |machine, address| {
            races::release(machine, address)
        })
    }),
    Builtin::new(&["__klee_thread_acquire"], 1, |machine, args| {
        on_address(machine, args, |machine, address| {
            races::acquire(machine, address)
        })
    }),
    Builtin::new(&["__klee_thread_yield"], 0, |machine, _| {
        frames::complete_call(machine, &[]);
        scheduler::yield_thread(machine).map(|()| Returned::Jumped)
    }),
    Builtin::new(&["__klee_thread_preempt"], 0, |machine, _| {
        frames::complete_call(machine, &[]);
        scheduler::offer_preemption(machine).map(|()| Returned::Jumped)
    }),
];

/// The depth of a thread's first frame, whose cleanup ends the thread.
const FIRST_DEPTH: usize = 1;

fn abandon_frames(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    let program = machine.program();
    if (unwind::outer_calls(machine, usize::MAX))
        .any(|(depth, call)| depth > FIRST_DEPTH && program.landing_pad_of(call).is_some())
    {
        let skipped = "pthread_exit ran none of its callers' destructors";
        machine.lose(Loss::Approximated(skipped.into()));
    }
    Ok(Returned::Nothing)
}

fn retire(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    let copies = &machine.state.thread().thread_locals;
    let mut variables = Vec::from_iter(copies.iter().map(|(_, copy)| *copy));
    // The first thread has no copies, and uses the module's own variables.
    if variables.is_empty() {
        let globals = machine.program().globals.iter_enumerated();
        let own = globals.filter(|(_, global)| global.is_thread_local);
        variables.extend(own.map(|(id, _)| Origin::of_global(id)));
    }
    let checking = &mut machine.state.process.extras.make_mut().checking;
    for variable in variables {
        checking.retired_variables.insert_mut(variable);
    }
    Ok(Returned::Nothing)
}

/// The type information of `abi::__forced_unwind`, under which libstdc++ catches a thread's end.
const FORCED_UNWIND: &str = "_ZTIN10__cxxabiv115__forced_unwindE";

/// Runs the cleanups of all frames, or returns if the first frame has none to end the thread.
fn unwind_thread(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (image, program) = (machine.image, machine.program());
    let calls = unwind::outer_calls(machine, usize::MAX);
    let pads = Vec::from_iter(
        calls.filter_map(|(depth, call)| Some((depth, program.landing_pad_of(call)?.1))),
    );
    if pads.last().is_none_or(|(depth, _)| *depth != FIRST_DEPTH) {
        return Ok(Returned::Nothing);
    }
    let catches_all = |clause: &Clause| match clause {
        Clause::Catch { type_info, .. } => match program.constants[*type_info].kind {
            ConstantKind::Pointer(global) => program.globals[global].name == FORCED_UNWIND,
            _ => image.constants[type_info.index()] == Value::ZERO,
        },
        Clause::Filter(_) => true,
    };
    // The pad of a `noexcept` function or a `catch (...)` would natively stop the unwinding.
    if (pads.iter().flat_map(|(_, pad)| &pad.clauses)).any(catches_all) {
        let skipped = "the end of a thread passed noexcept, or a catch that takes it";
        machine.lose(Loss::Approximated(skipped.into()));
    }
    unwind::unwind(machine, &args.get(0)).map(|()| Returned::Jumped)
}

fn on_address(
    machine: &mut Machine,
    args: &Arguments,
    act: fn(&mut Machine, u64),
) -> Flow<Returned> {
    if machine.state.process.has_threads() {
        let address = machine.split_word(&args.get(0), ForkCause::ResolvePointer)?;
        act(machine, address);
    }
    Ok(Returned::Nothing)
}

fn wait(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (nanoseconds, forever) = (args.resized(1, 64), u64::MAX);
    let process = &machine.state.process;
    let is_alone =
        (process.extras.scheduler.as_ref()).is_none_or(|it| it.is_alone(process.running));
    if is_alone && nanoseconds.word() != Some(forever) {
        return Ok(Returned::word(0));
    }
    let channel = machine.split_word(&args.get(0), ForkCause::ResolvePointer)?;
    let timeout = machine
        .concretize(&nanoseconds, "length of a thread's wait")?
        .word();
    let timeout = timeout.filter(|timeout| *timeout != forever);
    if timeout.is_some() {
        let early = "timeouts and sleeps that end while another thread can run";
        machine.state_bound(BoundKind::Unchecked, early);
    }
    scheduler::wait_on(machine, channel, timeout)?;
    Ok(Returned::Jumped)
}

fn create(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (image, function) = (machine.image, entering::function_at(machine, &args.get(0))?);
    let mut thread = scheduler::new_stack(machine, function, &[args.get(1)])?;
    let mut copies = Vec::new();
    for (id, global) in image
        .program
        .globals
        .iter_enumerated()
        .filter(|(_, global)| global.is_thread_local)
    {
        // The first thread's copy is at least as aligned as the variable asks.
        let align = 1 << global.address.trailing_zeros().min(MOST_ALIGNMENT_BITS);
        let copy = memory::allocate(
            machine,
            ObjectKind::Static,
            global.size.into(),
            align,
            Blank::Zero,
        )?;
        initialise(copy, global, image.program.pointer_width);
        copies.push((Origin::of_global(id), copy.origin));
    }
    thread.thread_locals = copies.into();
    scheduler::admit_thread(machine);
    let owner = (machine.state.process).owner_of(machine.state.process.running);
    let thread = scheduler::add_thread(machine, thread, owner, ThreadStatus::Ready)?;
    scheduler::as_thread(machine, thread, scheduler::enter_first_frame);
    Ok(Returned::Nothing)
}
