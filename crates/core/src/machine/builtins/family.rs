//! Forking, replacing and ending processes; `runtime/posix/family.h` describes each call.
//!
//! Invariant: the engine knows a process only as threads with an address space. Its id, its
//! descriptors and its signals are the POSIX model's.

use std::os::unix::ffi::OsStrExt;

use klee_ir::FunctionId;
use klee_memory::{Blank, Contents, Origin, Value};
use klee_support::records::bounds::BoundKind;

use super::declaration::{Arguments, Builtin, Returned};
use super::objects::object_at;
use crate::image::{ControlEffect, initialise};
use crate::machine::{Machine, entering, frames, memory, scheduler};
use crate::state::{Family, KERNEL_PREFIX, LASTING_PREFIX, ThreadStatus};
use crate::stop::{Fault, Flow};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_process_fork"], 1, fork),
    Builtin::new(&["__klee_process_end"], 0, |machine, _| {
        end_other_threads(machine);
        scheduler::finish_thread(machine).map(|()| Returned::Jumped)
    }),
    Builtin::new(&["__klee_process_interrupt"], 2, |machine, args| {
        let owner = machine.example_word(&args.resized(0, 32)) as usize;
        let function = entering::function_at(machine, &args.get(1))?;
        let thread = scheduler::new_stack(machine, function, &[])?;
        let thread = scheduler::add_thread(machine, thread, owner, ThreadStatus::Ready)?;
        scheduler::as_thread(machine, thread, scheduler::enter_first_frame);
        Ok(Returned::Nothing)
    })
    .with_control_effect(ControlEffect::CallsPointer),
    Builtin::new(&["__klee_process_share"], 1, share),
    Builtin::new(&["__klee_process_return_memory"], 1, |machine, args| {
        let parent = machine.example_word(&args.resized(0, 32)) as usize;
        (machine.state.process).return_memory(parent, &machine.image.program);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_process_replace"], 4, replace)
        .with_control_effect(ControlEffect::Restarts),
    Builtin::new(&["__klee_process_is_own_program"], 1, |machine, args| {
        let path = memory::read_text(machine, &args.get(0))?;
        let own = machine.image.config.process.arguments.first();
        let is_own = own.is_some_and(|own| own.as_bytes() == path);
        Ok(Returned::word(is_own.into()))
    }),
];

fn fork(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let exit_hook = entering::function_at(machine, &args.get(0))?;
    let mut globals = machine.program().globals.iter();
    if !globals.any(|global| global.name.starts_with(KERNEL_PREFIX)) {
        return Err(Fault::unsupported("fork needs the symbols that --strip-all drops").into());
    }
    machine.state_bound(BoundKind::Fixed, "the schedule of the processes");
    let process = &mut machine.state.process;
    let space = process.copy_address_space();
    let family = process.scheduler_mut().family.get_or_insert(Family {
        spaces: vec![None],
        shared_pages: Vec::new(),
        exit_hook,
    });
    let child = family.spaces.len();
    family.spaces.push(Some(space));

    let caller = process.thread().clone();
    for stack in Vec::from_iter(process.suspended_stacks()) {
        let stack = machine.state.process.threads[stack].clone();
        scheduler::add_thread(machine, stack, child, ThreadStatus::Suspended)?;
    }
    let thread = scheduler::add_thread(machine, caller, child, ThreadStatus::Ready)?;
    scheduler::as_thread(machine, thread, |machine| {
        frames::complete_call(machine, &[(Value::ZERO, 64)]);
    });
    Ok(Returned::word(child as u64))
}

fn share(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let origin = object_at(machine, &args.get(0), "fork")?;
    let process = &mut machine.state.process;
    if let Some(family) = process.family_mut()
        && !family.shared_pages.contains(&origin)
    {
        family.shared_pages.push(origin);
    }
    process.publish_shared_pages();
    Ok(Returned::Nothing)
}

fn end_other_threads(machine: &mut Machine) {
    let process = &machine.state.process;
    let others = process.own_threads().filter(|it| *it != process.running);
    for thread in Vec::from_iter(others) {
        scheduler::discard_thread(machine, thread);
    }
}

/// Starts a program in the running process. The old one's blocks stay, but nothing points to them.
fn replace(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let program = machine.program();
    let entry: FunctionId = match args.get(0) {
        Value::Word(0) => program.entry,
        pointer => entering::function_at(machine, &pointer)?,
    };
    let arguments = [args.resized(1, 32), args.get(2), args.get(3)];
    let mut thread = scheduler::new_stack(machine, entry, &arguments)?;
    thread.signal_mask = machine.state.thread().signal_mask.clone();
    end_other_threads(machine);
    let (old, memory) = machine.state.process.thread_and_memory();
    old.release_locals(0, memory);
    *old = thread;
    for (id, global) in program.globals.iter_enumerated() {
        let is_kept = |prefix| global.name.starts_with(prefix);
        let can_change = !global.is_constant && global.initialiser.is_some();
        if can_change && !is_kept(KERNEL_PREFIX) && !is_kept(LASTING_PREFIX) {
            let object = memory.object_mut(Origin::of_global(id));
            object.contents = Contents::new(Blank::Zero);
            object.restrict(|restrictions| *restrictions = Default::default());
            initialise(object, global, program.pointer_width);
        }
    }
    let extras = machine.state.process.extras.make_mut();
    let expects_signal = extras.checking.expects_signal;
    (extras.abort_hook, extras.checking) = Default::default();
    extras.checking.expects_signal = expects_signal;
    scheduler::enter_first_frame(machine);
    Ok(Returned::Jumped)
}
