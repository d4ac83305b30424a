//! One turn of a path, in the two tiers.
//!
//! The [fast](super::fast) tier runs the common instructions on concrete words and gives up, having
//! changed nothing, at anything else. The [general](super::instructions) tier then runs that one
//! instruction in full.

use klee_ir::Loop;

use super::fast::{self, FastCode};
use super::{
    Machine, endless, frames, instructions, losses, pruning, scheduler, trial_schedule, witness,
};
use crate::event::Event;
use crate::image::Image;
use crate::stop::{Fault, Flow, Stop};

/// About the nanoseconds of an instruction in the general tier, with its share of easy queries.
const GENERAL_STEP_WORK: u64 = 1000;

/// How many instructions a turn lasts.
#[derive(Clone, Copy)]
pub(crate) struct Quantum {
    pub usual: u64,
    /// The most, for a turn that ends in one long run of the fast tier.
    pub stretched: u64,
}

impl Quantum {
    pub fn of(instructions: u64) -> Self {
        Self {
            usual: instructions,
            stretched: instructions,
        }
    }
}

/// Takes the program's first state to its first instruction.
pub(crate) fn enter_program(machine: &mut Machine) {
    frames::take_edge(machine, machine.running_body().entry);
    for caveat in &machine.program().caveats {
        losses::heed(machine, caveat);
    }
}

/// Runs the path until it forks, ends or has used up its quantum.
pub(crate) fn take_turn(machine: &mut Machine, code: &FastCode, quantum: Quantum) -> Flow {
    if !take_up(machine)? {
        return Ok(());
    }
    let [limit, stretched_limit] = [quantum.usual, quantum.stretched]
        .map(|length| machine.local.counters.instructions.saturating_add(length));
    let was_seeded = machine.state.condition.is_seeded();
    while machine.local.counters.instructions < limit
        && machine.local.new_paths.is_empty()
        && !machine.local.is_review_due()
        && !machine.halt.is_requested()
        && !machine.state.condition.log().is_paused()
        && was_seeded == machine.state.condition.is_seeded()
    {
        let until_trial = trial_schedule::until_trial(machine);
        if until_trial == 0 {
            endless::hold_trial(machine)?;
            continue;
        }
        let share = match machine.state.process.has_threads() {
            true => scheduler::share_processor(machine),
            false => u64::MAX,
        };
        let [budget, stretch] = [limit, stretched_limit].map(|limit| {
            let left = limit.saturating_sub(machine.local.counters.instructions);
            share.min(until_trial).min(left)
        });
        let used = fast::run(machine, code, budget, stretch);
        frames::count_instructions(machine, used);
        if used < budget {
            machine.local.overhead += GENERAL_STEP_WORK;
            let loops = &machine.image.input_loops;
            if !loops.is_empty() && loops.contains(&machine.state.pc()) {
                pruning::end_if_seen(machine)?;
            }
            match machine.image.is_watched {
                true => watched_step(machine)?,
                false => instructions::step(machine)?,
            }
        }
    }
    Ok(())
}

/// Runs the path to the head of a loop that it is in: the innermost, or one so many levels further
/// out. Gives the loop, unless the path does not get there soon.
pub(crate) fn run_to_loop_head<'a>(
    machine: &mut Machine,
    image: &'a Image,
    levels: usize,
) -> Flow<Option<&'a Loop>> {
    /// The longest round that is waited for, in instructions.
    const LONGEST_ROUND: usize = 1 << 14;
    let thread = machine.state.thread();
    let frames = (1..=thread.frames.len()).rev().zip(thread.positions());
    let mut loops = frames.flat_map(|(depth, (frame, pc))| {
        let around = image.control_flow(frame.function).loops_around(pc);
        around.map(move |each| (depth, each))
    });
    let Some((depth, wanted)) = loops
        .nth(levels)
        .filter(|_| !machine.state.process.has_threads())
    else {
        return Ok(None);
    };
    drop(loops);
    for _ in 0..LONGEST_ROUND {
        if (machine.state.thread().frames.len(), machine.state.pc()) == (depth, wanted.head) {
            return Ok(Some(wanted));
        }
        instructions::step(machine)?;
    }
    Ok(None)
}

/// Gets the path ready to run. Gives `false` if it is still pending.
fn take_up(machine: &mut Machine) -> Flow<bool> {
    let hint = machine.state.condition.guidance.hint.take();
    let awaited = machine.state.record.awaited_fault.clone();
    // Another witness may have been found while this one waited.
    if (awaited.as_ref()).is_some_and(|fault| witness::has_witness(machine, fault)) {
        return Err(Stop::Infeasible);
    }
    let is_ready = machine.ask_oracle(|oracle, path, site| oracle.take_up(path, site, hint))?;
    match awaited {
        Some(fault) if is_ready => Err(witness::note_witness(machine, Fault::clone(&fault))),
        _ => Ok(is_ready),
    }
}

#[cold]
fn watched_step(machine: &mut Machine) -> Flow {
    machine.notice(Event::StepStarted);
    let outcome = instructions::step(machine);
    machine.notice(Event::StepEnded);
    outcome
}
