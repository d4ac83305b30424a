//! The scheduler as the C library's threads see it; `runtime/threads/scheduler.h` describes each call.

use klee_memory::{Blank, ObjectKind, Origin, Thread};
use klee_support::records::bounds::BoundKind;

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::image::{Binding, ControlEffect, initialise};
use crate::machine::unwind;
use crate::machine::{Machine, entering, frames, memory, races, scheduler};
use crate::stop::{Fault, Flow};
use crate::summary::Loss;

const MOST_ALIGNMENT_BITS: u32 = 16;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_thread_create"], 2, create)
        .with_control_effect(ControlEffect::CallsPointer),
    Builtin::new(&["__klee_thread_abandon_frames"], 0, abandon_frames),
    Builtin::new(&["__klee_thread_exit"], 0, |machine, _| {
        scheduler::finish_thread(machine).map(|()| Returned::Jumped)
    }),
    Builtin::new(&["__klee_thread_self"], 0, |machine, _| {
        Ok(Returned::word(machine.state.process.running as u64))
    }),
    Builtin::new(&["__klee_has_threads"], 0, |machine, _| {
        Ok(Returned::word(machine.state.process.has_threads().into()))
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

fn abandon_frames(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    let program = machine.program();
    if (unwind::outer_calls(machine, usize::MAX))
        .any(|(_, call)| program.landing_pad_of(call).is_some())
    {
        let skipped = "pthread_exit ran none of its callers' destructors";
        machine.lose(Loss::Approximated(skipped.into()));
    }
    Ok(Returned::Nothing)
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
    if !machine.state.process.has_threads() && nanoseconds.word() != Some(forever) {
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
    let (Binding::Defined, Some(body)) = (
        image.bindings[function],
        &image.program.functions[function].body,
    ) else {
        return Err(Fault::unsupported("a thread that starts in an undefined function").into());
    };
    let mut thread = Thread::default();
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
        thread
            .thread_locals
            .push((Origin::of_global(id), copy.origin));
    }
    thread.registers.push(args.get(1));
    thread.push_frame(function, 1, body.registers);

    scheduler::admit_thread(machine)?;
    let parent = std::mem::replace(
        &mut machine.state.process.running,
        machine.state.process.threads.len(),
    );
    machine.state.process.threads.push(thread);
    frames::take_edge(machine, body.entry);
    machine.state.process.running = parent;
    Ok(Returned::Nothing)
}
