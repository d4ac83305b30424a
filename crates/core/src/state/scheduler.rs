//! Which of a process's threads can run, and in which order they have.

use rpds::VectorSync;

use super::family::Family;
use super::races::History;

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
        let timeout_of = |status: &ThreadStatus| match status {
            ThreadStatus::Waiting { timeout, .. } => *timeout,
            _ => None,
        };
        let Some(shortest) = self.statuses.iter().filter_map(timeout_of).min() else {
            return;
        };
        for status in &mut self.statuses {
            if let ThreadStatus::Waiting {
                timeout: Some(timeout),
                ..
            } = status
            {
                *timeout -= shortest;
            }
        }
        if let Some(status) = self
            .statuses
            .iter_mut()
            .find(|status| timeout_of(status) == Some(0))
        {
            *status = ThreadStatus::Waking { was_woken: false };
        }
    }
}
