//! Which of a path's threads runs, and which schedules are explored.
//!
//! Invariant: the running thread changes only between instructions. By default it keeps the
//! processor until it blocks, yields or has had it too long, and the next one in order takes over.
//! With a bound on preemptions, every other choice at a synchronisation gets a path of its own.

use klee_ir::{FunctionId, SiteId};
use klee_memory::{Thread, Value};
use klee_support::records::bounds::BoundKind;

use super::{Machine, frames, races};
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::image::{Binding, stack_trace};
use crate::state::ThreadStatus;
use crate::stop::{Detail, Fault, Flow};
use crate::summary::Loss;

/// A thread that passes this many synchronisations in one turn is probably spinning, and yields.
const SYNCHRONISATIONS_PER_TURN: u32 = 64;
/// A thread that runs this many instructions in one turn yields too.
const INSTRUCTIONS_PER_TURN: u64 = 1_000_000;
/// An instruction stands for a nanosecond, and a change of thread for at least this many.
const SHORTEST_TURN: u64 = 1000;
/// Schedules number threads in 16 bits.
const MOST_THREADS: usize = 1 << 16;

/// Why the running thread might stop running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Synchronisation,
    /// The thread cannot go on, or has asked to yield.
    Handover,
}

/// Accounts for a thread that the program is about to create.
pub(super) fn admit_thread(machine: &mut Machine) {
    let has_created_thread = &mut machine.state.process.scheduler_mut().has_created_thread;
    if std::mem::replace(has_created_thread, true) {
        return;
    }
    if races::explores_schedules(machine) {
        machine.state_bound(BoundKind::Unchecked, "weak memory orderings");
        machine.state_bound(BoundKind::Unchecked, "data races inside the libraries");
    } else {
        machine.lose(Loss::LeftOut(
            "threads ran in one schedule only (see --max-preemptions)".into(),
        ));
    }
}

/// Gives a stack whose only frame is a call of `function`, which has yet to be entered.
pub(super) fn new_stack(machine: &Machine, function: FunctionId, args: &[Value]) -> Flow<Thread> {
    let callee = &machine.program().functions[function];
    let (Binding::Defined, Some(body)) = (machine.image.bindings[function], &callee.body) else {
        return Err(Fault::unsupported("a thread that starts in an undefined function").into());
    };
    let (mut thread, count) = (Thread::default(), callee.params.len().min(args.len()));
    thread.registers.extend(args[..count].iter().cloned());
    thread.push_frame(function, count, body.registers);
    Ok(thread)
}

pub(super) fn enter_first_frame(machine: &mut Machine) {
    frames::take_edge(machine, machine.running_body().entry);
}

/// Adds a thread to the process of number `owner`, and gives its position.
pub(super) fn add_thread(
    machine: &mut Machine,
    thread: Thread,
    owner: usize,
    status: ThreadStatus,
) -> Flow<usize> {
    let process = &mut machine.state.process;
    let (parent, child) = (process.running, process.threads.len());
    if child == MOST_THREADS {
        return Err(
            Fault::unsupported(format!("a path with more than {MOST_THREADS} threads")).into(),
        );
    }
    let scheduler = process.scheduler_mut();
    scheduler.statuses.push(status);
    scheduler.owners.push(owner);
    scheduler.history.start_thread(parent, child);
    process.threads.push(thread);
    Ok(child)
}

/// Does something to the registers of a thread that is not running. It must not touch memory.
pub(super) fn as_thread(machine: &mut Machine, thread: usize, act: impl FnOnce(&mut Machine)) {
    let running = std::mem::replace(&mut machine.state.process.running, thread);
    act(machine);
    machine.state.process.running = running;
}

/// Moves the running thread to a suspended stack, whose place the thread's own stack takes.
pub(super) fn change_stack(machine: &mut Machine, suspended: usize) {
    let process = &mut machine.state.process;
    let (errno, signal_mask, copies) = (
        process.thread().errno,
        process.thread().signal_mask.clone(),
        process.thread().thread_locals.clone(),
    );
    process.threads.swap(process.running, suspended);
    process.thread_mut().errno = errno;
    process.thread_mut().signal_mask = signal_mask;
    process.thread_mut().thread_locals = copies;
}

/// Blocks the running thread in its pending call.
pub(super) fn wait_on(machine: &mut Machine, channel: u64, timeout: Option<u64>) -> Flow {
    let running = machine.state.process.running;
    machine.state.process.scheduler_mut().statuses[running] =
        ThreadStatus::Waiting { channel, timeout };
    reschedule(machine, Occasion::Handover)
}

pub(super) fn wake(machine: &mut Machine, woken: u64) {
    if !machine.state.process.has_threads() {
        return;
    }
    for status in &mut machine.state.process.scheduler_mut().statuses {
        if matches!(status, ThreadStatus::Waiting { channel, .. } if *channel == woken) {
            *status = ThreadStatus::Waking { was_woken: true };
        }
    }
}

pub(super) fn finish_thread(machine: &mut Machine) -> Flow {
    let pc = machine.user_pc();
    let (thread, memory) = machine.state.process.thread_and_memory();
    for (_, copy) in std::mem::take(&mut thread.thread_locals) {
        memory.free(copy, pc, None);
    }
    discard_thread(machine, machine.state.process.running);
    reschedule(machine, Occasion::Handover)
}

/// Ends a thread of the running process. Its locals are released, and its frames stay for the report
/// of a path that ends here.
pub(super) fn discard_thread(machine: &mut Machine, position: usize) {
    let process = &mut machine.state.process;
    let thread = &mut process.threads[position];
    thread.release_locals(0, &mut process.memory);
    thread.registers.fill(Value::ZERO);
    process.scheduler_mut().statuses[position] = ThreadStatus::Finished;
}

pub(super) fn yield_thread(machine: &mut Machine) -> Flow {
    if machine.state.process.has_threads() {
        reschedule(machine, Occasion::Handover)
    } else {
        Ok(())
    }
}

pub(super) fn offer_preemption(machine: &mut Machine) -> Flow {
    if !machine.state.process.has_threads() {
        return Ok(());
    }
    let scheduler = machine.state.process.scheduler_mut();
    scheduler.synchronisations_in_turn += 1;
    let is_spinning = scheduler.synchronisations_in_turn > SYNCHRONISATIONS_PER_TURN;
    reschedule(
        machine,
        if is_spinning {
            Occasion::Handover
        } else {
            Occasion::Synchronisation
        },
    )
}

/// Gives another thread a chance to run before an atomic access by the instruction at `site`. Libraries
/// have no locks of their own, so a thread is never preempted at their atomics.
pub(super) fn before_atomic(machine: &mut Machine, site: SiteId) -> Flow {
    machine.state.thread_mut().atomic_site = Some(site);
    if !machine.running_body().policy.is_preemptible {
        Ok(())
    } else {
        offer_preemption(machine)
    }
}

/// Ends a turn that has lasted too long, so that a loop on a plain variable lets others run.
/// Gives the instructions after which to call it again, so that every replay switches here too.
pub(super) fn share_processor(machine: &mut Machine) -> u64 {
    let used =
        machine.state.process.instructions - machine.state.process.scheduler_mut().turn_started_at;
    if used < INSTRUCTIONS_PER_TURN || !machine.running_body().policy.is_preemptible {
        return INSTRUCTIONS_PER_TURN.saturating_sub(used).max(1);
    }
    // Where this falls is not part of the schedule, so it offers no choice.
    let running = machine.state.process.running;
    let next = machine
        .state
        .process
        .scheduler_mut()
        .runnable_after(running)[0];
    switch_to(machine, next);
    INSTRUCTIONS_PER_TURN
}

fn reschedule(machine: &mut Machine, occasion: Occasion) -> Flow {
    let running = machine.state.process.running;
    let scheduler = machine.state.process.scheduler_mut();
    if scheduler.runnable_after(running).is_empty() {
        scheduler.time_out();
    }
    let mut candidates = scheduler.runnable_after(running);
    let (preemptions, position) = (scheduler.preemptions, scheduler.schedule.len());
    match occasion {
        Occasion::Synchronisation => candidates.rotate_right(1),
        Occasion::Handover if candidates.len() > 1 => {
            candidates.retain(|thread| *thread != running)
        }
        Occasion::Handover => {}
    }
    let Some((&usual, others)) = candidates.split_first() else {
        return Err(deadlock(machine).into());
    };
    let Some(bound) = machine
        .semantics()
        .max_preemptions
        .filter(|_| !others.is_empty())
    else {
        continue_with(machine, usual, occasion);
        return Ok(());
    };
    let chosen = match &machine.state.condition.inputs().replay {
        Some(replay) => replay.scheduled_thread(position).unwrap_or(usual),
        None if occasion == Occasion::Synchronisation && preemptions >= bound => {
            machine.lose(Loss::ForkSkipped("--max-preemptions reached"));
            usual
        }
        None => {
            for &other in others {
                let mut sibling = machine.sibling(ForkCause::Call);
                sibling.condition.drop_seeds();
                choose_thread(&mut machine.on(&mut sibling), other, occasion);
                machine.spawn(sibling);
            }
            usual
        }
    };
    if !candidates.contains(&chosen) {
        return Err(Fault::user("the test's thread schedule does not fit this program").into());
    }
    choose_thread(machine, chosen, occasion);
    Ok(())
}

fn choose_thread(machine: &mut Machine, thread: usize, occasion: Occasion) {
    let is_preemption =
        occasion == Occasion::Synchronisation && thread != machine.state.process.running;
    let scheduler = machine.state.process.scheduler_mut();
    scheduler.preemptions += u32::from(is_preemption);
    scheduler.schedule.push_back_mut(thread as u16);
    continue_with(machine, thread, occasion);
}

fn continue_with(machine: &mut Machine, thread: usize, occasion: Occasion) {
    if thread != machine.state.process.running || occasion == Occasion::Handover {
        switch_to(machine, thread);
    }
}

fn switch_to(machine: &mut Machine, thread: usize) {
    (machine.state.process).run_thread(thread, &machine.image.program);
    let instructions = machine.state.process.instructions;
    let scheduler = machine.state.process.scheduler_mut();
    let work = instructions - scheduler.turn_started_at;
    scheduler.account_for_work(work.clamp(SHORTEST_TURN, INSTRUCTIONS_PER_TURN));
    (
        scheduler.synchronisations_in_turn,
        scheduler.turn_started_at,
    ) = (0, instructions);
    if let ThreadStatus::Waking { was_woken } =
        std::mem::replace(&mut scheduler.statuses[thread], ThreadStatus::Ready)
    {
        frames::complete_call(machine, &[(was_woken.into(), 32)]);
    }
}

fn deadlock(machine: &mut Machine) -> Fault {
    let statuses = machine.state.process.scheduler_mut().statuses.clone();
    let waiting: Vec<_> = (0..statuses.len())
        .filter(|thread| matches!(statuses[*thread], ThreadStatus::Waiting { .. }))
        .collect();
    if statuses[machine.state.process.running] == ThreadStatus::Finished
        && let Some(&last) = waiting.last()
    {
        (machine.state.process).run_thread(last, &machine.image.program);
    }
    let stacks = waiting.iter().map(|thread| {
        format!(
            "\tthread {thread} waits in:\n{}",
            stack_trace(machine.image, &machine.state.process.threads[*thread])
        )
    });
    Fault::new(FaultKind::Deadlock, "deadlock: every thread is waiting")
        .with_detail(Detail::Text(stacks.collect()))
}
