//! Which of a process's threads can run, and in which order they have.

use rpds::VectorSync;

use super::family::Family;
use super::races::History;

/// Work passes time in steps this long, so that a short computation always ends before a sleep does.
const BUSY_STEP_NANOSECONDS: u64 = 100_000_000;

/// A path has one from when it starts its second thread, process or stack.
#[derive(Clone, Default)]
pub(crate) struct Scheduler {
    pub statuses: Vec<ThreadStatus>,
    /// The number of each thread's process.
    pub owners: Vec<usize>,
    /// A path has one from its first fork.
    pub family: Option<Family>,
    /// Whether the program has called `pthread_create`.
    pub has_created_thread: bool,
    pub preemptions: u32,
    pub synchronisations_in_turn: u32,
    pub turn_started_at: u64,
    /// The work since time last passed for the threads in timed waits.
    pub busy_nanoseconds: u64,
    pub schedule: VectorSync<u16>,
    pub history: History,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ThreadStatus {
    Ready,
    /// The thread's wait is over, and its call of `__klee_thread_wait` returns `was_woken` when it next
    /// runs.
    Waking {
        was_woken: bool,
    },
    Waiting {
        channel: u64,
        timeout: Option<u64>,
    },
    /// A stack that no thread is on, until one jumps to it.
    Suspended,
    Finished,
}

impl ThreadStatus {
    fn timeout(self) -> Option<u64> {
        match self {
            Self::Waiting { timeout, .. } => timeout,
            _ => None,
        }
    }
}

impl Scheduler {
    /// The threads that can run, in order from the one after `running` round to itself.
    pub fn runnable_after(&self, running: usize) -> Vec<usize> {
        let count = self.statuses.len();
        let in_turn = (1..=count).map(|step| (running + step) % count);
        in_turn
            .filter(|thread| {
                matches!(
                    self.statuses[*thread],
                    ThreadStatus::Ready | ThreadStatus::Waking { .. }
                )
            })
            .collect()
    }

    /// Whether no thread but `running` will ever run again.
    pub fn is_alone(&self, running: usize) -> bool {
        let is_idle = |status| matches!(status, ThreadStatus::Suspended | ThreadStatus::Finished);
        (self.statuses.iter().enumerate()).all(|(thread, it)| thread == running || is_idle(*it))
    }

    /// Lets the least patient waiter give up, if there is one.
    pub fn time_out(&mut self) {
        self.pass_time(u64::MAX);
    }

    /// Counts a thread's work as time, so that a sleeper wakes although others never stop.
    pub fn account_for_work(&mut self, nanoseconds: u64) {
        self.busy_nanoseconds = match self.shortest_timeout() {
            Some(_) => self.busy_nanoseconds + nanoseconds,
            None => 0,
        };
        if self.busy_nanoseconds >= BUSY_STEP_NANOSECONDS {
            self.busy_nanoseconds = 0;
            self.pass_time(BUSY_STEP_NANOSECONDS);
        }
    }

    fn shortest_timeout(&self) -> Option<u64> {
        self.statuses.iter().filter_map(|it| it.timeout()).min()
    }

    /// Time stops at the first timeout, whose waiter gives up.
    fn pass_time(&mut self, most_nanoseconds: u64) {
        let Some(shortest) = self.shortest_timeout() else {
            return;
        };
        for status in &mut self.statuses {
            if let ThreadStatus::Waiting {
                timeout: Some(timeout),
                ..
            } = status
            {
                *timeout -= shortest.min(most_nanoseconds);
            }
        }
        if let Some(status) = self.statuses.iter_mut().find(|it| it.timeout() == Some(0)) {
            *status = ThreadStatus::Waking { was_woken: false };
        }
    }
}
