//! Which of a path's threads runs, and which schedules are explored.
//!
//! Invariant: the running thread changes only between instructions. By default it keeps the
//! processor until it blocks, yields or has had it too long, and the next one in order takes over.
//! With a bound on preemptions, every other choice at a synchronisation gets a path of its own.

mod races;

use klee_ir::SiteId;
use klee_support::ktest::{KTest, KTestObject};
use klee_support::records::bounds::BoundKind;
use rpds::VectorSync;

pub(crate) use self::races::History;
use crate::executor::{Executor, ForkCause};
use crate::report::thread_trace;
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::summary::Loss;
use crate::value::Value;

/// The test object that holds the thread chosen at each point where there was a choice.
const SCHEDULE_OBJECT: &[u8] = b"thread_schedule";
/// A thread that passes this many synchronisations in one turn is probably spinning, and yields.
const SYNCHRONISATIONS_PER_TURN: u32 = 64;
/// So does one that runs this many instructions.
const INSTRUCTIONS_PER_TURN: u64 = 1_000_000;
/// Schedules number threads in 16 bits.
const MOST_THREADS: usize = 1 << 16;

/// A path has one from when it starts its second thread.
#[derive(Clone, Default)]
pub(crate) struct Scheduler {
    statuses: Vec<Status>,
    preemptions: u32,
    synchronisations_in_turn: u32,
    turn_started_at: u64,
    schedule: VectorSync<u16>,
    pub history: History,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Ready,
    /// In a call of `__klee_thread_wait`, which returns this when the thread next runs.
    Roused {
        was_woken: bool,
    },
    Waiting {
        channel: u64,
        patience: Option<u64>,
    },
    Finished,
}

/// Why the running thread might stop running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Synchronisation,
    /// It cannot go on, or would rather not.
    Handover,
}

/// Takes the schedule off the end of a test, if it has one.
pub(crate) fn take_schedule(test: &mut KTest) -> Option<Vec<u16>> {
    let object = test
        .objects
        .pop_if(|object| object.name == SCHEDULE_OBJECT)?;
    Some(
        object
            .bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u16::from_le_bytes)
            .collect(),
    )
}

pub(crate) fn has_schedule(test: &KTest) -> bool {
    test.objects
        .last()
        .is_some_and(|object| object.name == SCHEDULE_OBJECT)
}

impl Scheduler {
    pub fn schedule_object(&self) -> KTestObject {
        KTestObject {
            name: SCHEDULE_OBJECT.into(),
            bytes: self
                .schedule
                .iter()
                .flat_map(|thread| thread.to_le_bytes())
                .collect(),
        }
    }

    /// The threads that can run, in order from the one after `running` round to itself.
    fn runnable_after(&self, running: usize) -> Vec<usize> {
        let count = self.statuses.len();
        let in_turn = (1..=count).map(|step| (running + step) % count);
        in_turn
            .filter(|thread| {
                matches!(
                    self.statuses[*thread],
                    Status::Ready | Status::Roused { .. }
                )
            })
            .collect()
    }

    /// Lets the least patient waiter give up, if there is one.
    fn time_out(&mut self) {
        let patience_of = |status: &Status| match status {
            Status::Waiting { patience, .. } => *patience,
            _ => None,
        };
        let Some(shortest) = self.statuses.iter().filter_map(patience_of).min() else {
            return;
        };
        for status in &mut self.statuses {
            if let Status::Waiting {
                patience: Some(patience),
                ..
            } = status
            {
                *patience -= shortest;
            }
        }
        if let Some(status) = self
            .statuses
            .iter_mut()
            .find(|status| patience_of(status) == Some(0))
        {
            *status = Status::Roused { was_woken: false };
        }
    }
}

impl Executor<'_> {
    pub fn has_threads(&self) -> bool {
        self.state.threads.len() > 1
    }

    pub fn explores_schedules(&self) -> bool {
        self.semantics().max_preemptions.is_some()
    }

    fn scheduler(&mut self) -> &mut Scheduler {
        self.state
            .extras_mut()
            .scheduler
            .get_or_insert_with(|| Scheduler {
                statuses: vec![Status::Ready],
                ..Scheduler::default()
            })
    }

    /// Accounts for a thread that is about to be added to the path.
    pub fn admit_thread(&mut self) -> Flow {
        let (parent, child) = (self.state.running, self.state.threads.len());
        if child == MOST_THREADS {
            return Err(Fault::unsupported(format!(
                "a path with more than {MOST_THREADS} threads"
            ))
            .into());
        }
        if child == 1 && !self.explores_schedules() {
            self.lose(Loss::LeftOut(
                "threads ran in one schedule only (see --max-preemptions)".into(),
            ));
        }
        if child == 1 && self.explores_schedules() {
            self.state_bound(BoundKind::Unchecked, "weak memory orderings");
            self.state_bound(BoundKind::Unchecked, "data races inside the libraries");
        }
        let scheduler = self.scheduler();
        scheduler.statuses.push(Status::Ready);
        scheduler.history.start_thread(parent, child);
        Ok(())
    }

    /// Blocks the running thread in its pending call.
    pub fn wait_on(&mut self, channel: u64, patience: Option<u64>) -> Flow {
        let running = self.state.running;
        self.scheduler().statuses[running] = Status::Waiting { channel, patience };
        self.reschedule(Occasion::Handover)
    }

    pub fn wake(&mut self, woken: u64) {
        if !self.has_threads() {
            return;
        }
        for status in &mut self.scheduler().statuses {
            if matches!(status, Status::Waiting { channel, .. } if *channel == woken) {
                *status = Status::Roused { was_woken: true };
            }
        }
    }

    /// Its frames stay, for the reports of a path that ends here; its locals go.
    pub fn finish_thread(&mut self) -> Flow {
        let running = self.state.running;
        let (thread, memory) = self.state.thread_and_memory();
        thread.release_locals(0, memory);
        thread.registers.fill(Value::ZERO);
        self.scheduler().statuses[running] = Status::Finished;
        self.reschedule(Occasion::Handover)
    }

    pub fn yield_thread(&mut self) -> Flow {
        if self.has_threads() {
            self.reschedule(Occasion::Handover)
        } else {
            Ok(())
        }
    }

    pub fn offer_preemption(&mut self) -> Flow {
        if !self.has_threads() {
            return Ok(());
        }
        let scheduler = self.scheduler();
        scheduler.synchronisations_in_turn += 1;
        let is_spinning = scheduler.synchronisations_in_turn > SYNCHRONISATIONS_PER_TURN;
        self.reschedule(if is_spinning {
            Occasion::Handover
        } else {
            Occasion::Synchronisation
        })
    }

    /// Before an atomic access by the instruction at `site`. Libraries have no locks of their own,
    /// so a thread is never preempted in one's atomics.
    pub fn before_atomic(&mut self, site: SiteId) -> Flow {
        self.state.thread_mut().atomic_site = Some(site);
        if !self.running_body().policy.is_preemptible {
            Ok(())
        } else {
            self.offer_preemption()
        }
    }

    /// Ends a turn that has lasted too long, so that a loop on a plain variable lets others run.
    /// Gives the instructions after which to call it again, so that every replay switches here too.
    pub fn share_processor(&mut self) -> u64 {
        let used = self.state.progress.instructions - self.scheduler().turn_started_at;
        if used < INSTRUCTIONS_PER_TURN || !self.running_body().policy.is_preemptible {
            return INSTRUCTIONS_PER_TURN.saturating_sub(used).max(1);
        }
        // Where this falls is not part of the schedule, so it offers no choice.
        let running = self.state.running;
        let next = self.scheduler().runnable_after(running)[0];
        self.switch_to(next);
        INSTRUCTIONS_PER_TURN
    }

    fn reschedule(&mut self, occasion: Occasion) -> Flow {
        let running = self.state.running;
        let scheduler = self.scheduler();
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
            return Err(self.deadlock().into());
        };
        let Some(bound) = self
            .semantics()
            .max_preemptions
            .filter(|_| !others.is_empty())
        else {
            self.continue_with(usual, occasion);
            return Ok(());
        };
        let chosen = match &self.state.extras().replay {
            Some(replay) => replay.scheduled_thread(position).unwrap_or(usual),
            None if occasion == Occasion::Synchronisation && preemptions >= bound => {
                self.lose(Loss::ForkSkipped("--max-preemptions reached"));
                usual
            }
            None => {
                for &other in others {
                    let mut sibling = self.sibling(ForkCause::Call);
                    sibling.extras_mut().seeds.clear();
                    self.on(&mut sibling).choose_thread(other, occasion);
                    self.spawn(sibling);
                }
                usual
            }
        };
        if !candidates.contains(&chosen) {
            return Err(Fault::user("the test's thread schedule does not fit this program").into());
        }
        self.choose_thread(chosen, occasion);
        Ok(())
    }

    fn choose_thread(&mut self, thread: usize, occasion: Occasion) {
        let is_preemption = occasion == Occasion::Synchronisation && thread != self.state.running;
        let scheduler = self.scheduler();
        scheduler.preemptions += u32::from(is_preemption);
        scheduler.schedule.push_back_mut(thread as u16);
        self.continue_with(thread, occasion);
    }

    fn continue_with(&mut self, thread: usize, occasion: Occasion) {
        if thread != self.state.running || occasion == Occasion::Handover {
            self.switch_to(thread);
        }
    }

    fn switch_to(&mut self, thread: usize) {
        self.state.running = thread;
        let instructions = self.state.progress.instructions;
        let scheduler = self.scheduler();
        (
            scheduler.synchronisations_in_turn,
            scheduler.turn_started_at,
        ) = (0, instructions);
        if let Status::Roused { was_woken } =
            std::mem::replace(&mut scheduler.statuses[thread], Status::Ready)
        {
            self.complete_call(&[(was_woken.into(), 32)]);
        }
    }

    fn deadlock(&mut self) -> Fault {
        let statuses = self.scheduler().statuses.clone();
        let waiting: Vec<_> = (0..statuses.len())
            .filter(|thread| statuses[*thread] != Status::Finished)
            .collect();
        if statuses[self.state.running] == Status::Finished {
            self.state.running = waiting.last().copied().unwrap_or(self.state.running);
        }
        let stacks = waiting.iter().map(|thread| {
            format!(
                "\tthread {thread} waits in:\n{}",
                thread_trace(self.engine, &self.state.threads[*thread])
            )
        });
        Fault::new(FaultKind::Deadlock, "deadlock: every thread is waiting")
            .with_detail(Detail::Text(stacks.collect()))
    }
}
