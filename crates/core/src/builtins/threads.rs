//! The scheduler as the C library's threads see it; `runtime/threads/scheduler.h` describes each call.

use klee_support::records::bounds::BoundKind;

use super::{Arguments, Builtin, Detour, Returned};
use crate::engine::Binding;
use crate::executor::{Executor, ForkCause};
use crate::interpreter::landing_pad_of;
use crate::memory::{Blank, ObjectKind, Origin};
use crate::start::initialise;
use crate::state::Thread;
use crate::stop::{Fault, Flow};
use crate::summary::Loss;

const MOST_ALIGNMENT_BITS: u32 = 16;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_thread_create"], 2, create).with_detour(Detour::CallsPointer),
    Builtin::new(&["__klee_thread_abandon_frames"], 0, abandon_frames),
    Builtin::new(&["__klee_thread_exit"], 0, |executor, _| {
        executor.finish_thread().map(|()| Returned::Jumped)
    }),
    Builtin::new(&["__klee_thread_self"], 0, |executor, _| {
        Ok(Returned::word(executor.state.running as u64))
    }),
    Builtin::new(&["__klee_has_threads"], 0, |executor, _| {
        Ok(Returned::word(executor.has_threads().into()))
    }),
    Builtin::new(&["__klee_thread_wait"], 2, wait),
    Builtin::new(&["__klee_thread_wake"], 1, |executor, args| {
        on_address(executor, args, |executor, address| executor.wake(address))
    }),
    Builtin::new(&["__klee_thread_release"], 1, |executor, args| {
        on_address(executor, args, |executor, address| {
            executor.release(address)
        })
    }),
    Builtin::new(&["__klee_thread_acquire"], 1, |executor, args| {
        on_address(executor, args, |executor, address| {
            executor.acquire(address)
        })
    }),
    Builtin::new(&["__klee_thread_yield"], 0, |executor, _| {
        executor.complete_call(&[]);
        executor.yield_thread().map(|()| Returned::Jumped)
    }),
    Builtin::new(&["__klee_thread_preempt"], 0, |executor, _| {
        executor.complete_call(&[]);
        executor.offer_preemption().map(|()| Returned::Jumped)
    }),
];

fn abandon_frames(executor: &mut Executor, _: &Arguments) -> Flow<Returned> {
    let program = &executor.engine.program;
    if (executor.outer_calls(usize::MAX)).any(|(_, call)| landing_pad_of(program, call).is_some()) {
        let skipped = "pthread_exit ran none of its callers' destructors";
        executor.lose(Loss::Approximated(skipped.into()));
    }
    Ok(Returned::Nothing)
}

fn on_address(
    executor: &mut Executor,
    args: &Arguments,
    act: fn(&mut Executor, u64),
) -> Flow<Returned> {
    if executor.has_threads() {
        let address = executor.split_word(&args.get(0), ForkCause::ResolvePointer)?;
        act(executor, address);
    }
    Ok(Returned::Nothing)
}

fn wait(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (nanoseconds, forever) = (args.resized(1, 64), u64::MAX);
    if !executor.has_threads() && nanoseconds.word() != Some(forever) {
        return Ok(Returned::word(0));
    }
    let channel = executor.split_word(&args.get(0), ForkCause::ResolvePointer)?;
    let patience = executor
        .concretize(&nanoseconds, "length of a thread's wait")?
        .word();
    let patience = patience.filter(|patience| *patience != forever);
    if patience.is_some() {
        let early = "timeouts and sleeps that end while another thread can run";
        executor.state_bound(BoundKind::Unchecked, early);
    }
    executor.wait_on(channel, patience)?;
    Ok(Returned::Jumped)
}

fn create(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (engine, function) = (executor.engine, executor.function_at(&args.get(0))?);
    let (Binding::Defined, Some(body)) = (
        engine.bindings[function],
        &engine.program.functions[function].body,
    ) else {
        return Err(Fault::unsupported("a thread that starts in an undefined function").into());
    };
    let mut thread = Thread::new();
    for (id, global) in engine
        .program
        .globals
        .iter_enumerated()
        .filter(|(_, global)| global.is_thread_local)
    {
        // The first thread's copy is at least as aligned as the variable asks.
        let align = 1 << global.address.trailing_zeros().min(MOST_ALIGNMENT_BITS);
        let copy = executor.allocate(ObjectKind::Static, global.size.into(), align, Blank::Zero)?;
        initialise(copy, global, engine.program.pointer_width);
        thread
            .thread_locals
            .push((Origin::of_global(id), copy.origin));
    }
    thread.registers.push(args.get(1));
    thread.push_frame(function, 1, body.registers);

    executor.admit_thread()?;
    let parent = std::mem::replace(&mut executor.state.running, executor.state.threads.len());
    executor.state.threads.push(thread);
    executor.take_edge(body.entry);
    executor.state.running = parent;
    Ok(Returned::Nothing)
}
