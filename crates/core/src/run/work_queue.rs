//! Where workers hand paths to each other, and wait for each other at a checkpoint.
//!
//! Invariant: a path belongs to one worker at a time. An idle worker asks for work, and a busy one
//! hands some over between two turns. The exploration is over when all are idle at once. For a
//! checkpoint all stop at a barrier, busy and idle ones alike.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::checkpoints::SavedPaths;
use crate::halt::Halt;
use crate::state::State;

#[derive(Default)]
pub(crate) struct WorkQueue {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Whether a worker waits that has not been offered anything. It is read after every turn.
    is_wanted: AtomicBool,
    has_failed: AtomicBool,
    is_barrier_raised: AtomicBool,
}

#[derive(Default)]
struct Queue {
    offers: Vec<Vec<State>>,
    busy: usize,
    waiting: usize,
    /// The paths that the workers at the barrier have saved.
    saved: Vec<SavedPaths>,
    /// How many barriers the workers have passed.
    generation: u64,
    workers: usize,
    /// Set once all are idle: whether the run was halting then.
    end: Option<bool>,
}

/// What an idle worker is to do.
pub(crate) enum Next {
    Follow(Vec<State>),
    /// Go to the barrier for a checkpoint.
    Save,
    /// The exploration is over. All workers get the same `is_halted`.
    End {
        is_halted: bool,
    },
}

/// Counts its worker as busy, until it finds no more work. Dropping it unfinished fails the run.
pub(crate) struct Membership<'a> {
    work_queue: &'a WorkQueue,
    is_busy: bool,
    is_finished: bool,
}

impl WorkQueue {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enrol(&self, workers: usize) -> Vec<Membership<'_>> {
        *self.queue() = Queue {
            busy: workers,
            workers,
            ..Queue::default()
        };
        let membership = |_| Membership {
            work_queue: self,
            is_busy: true,
            is_finished: false,
        };
        (0..workers).map(membership).collect()
    }

    fn wait<'a>(&self, queue: MutexGuard<'a, Queue>) -> MutexGuard<'a, Queue> {
        self.changed
            .wait(queue)
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls all workers to the barrier. The caller is busy, and has to go there too.
    pub fn raise_barrier(&self) {
        let _queue = self.queue();
        self.is_barrier_raised.store(true, Relaxed);
        self.changed.notify_all();
    }

    pub fn is_barrier_raised(&self) -> bool {
        self.is_barrier_raised.load(Relaxed) && !self.has_failed()
    }

    /// The paths that are on their way between workers.
    pub fn take_offers(&self) -> impl Iterator<Item = State> + use<> {
        std::mem::take(&mut self.queue().offers)
            .into_iter()
            .flatten()
    }

    /// Waits for all workers. The last to come calls `write` on what all have saved, unless one fails.
    pub fn wait_at_barrier(&self, saved: SavedPaths, write: impl FnOnce(Vec<SavedPaths>)) {
        let mut queue = self.queue();
        queue.saved.push(saved);
        let generation = queue.generation;
        if queue.saved.len() == queue.workers {
            write(std::mem::take(&mut queue.saved));
            queue.generation += 1;
            self.is_barrier_raised.store(false, Relaxed);
            self.changed.notify_all();
        }
        while queue.generation == generation && !self.has_failed() {
            queue = self.wait(queue);
        }
    }

    pub fn is_work_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    /// Whether a worker has met an error that ends the run at once.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    pub fn offer(&self, states: Vec<State>) {
        let mut queue = self.queue();
        queue.offers.push(states);
        self.is_wanted
            .store(queue.waiting > queue.offers.len(), Relaxed);
        self.changed.notify_one();
    }
}

impl Membership<'_> {
    /// Waits for paths from another worker, for a barrier, or for all to be idle.
    pub fn next(&mut self, halt: &Halt) -> Next {
        let work_queue = self.work_queue;
        let mut queue = work_queue.queue();
        queue.busy -= 1;
        queue.waiting += 1;
        let next = loop {
            if work_queue.is_barrier_raised() {
                break Next::Save;
            } else if let Some(states) = queue.offers.pop() {
                break Next::Follow(states);
            } else if queue.busy == 0 {
                work_queue.changed.notify_all();
                let is_halted = *queue.end.get_or_insert(halt.is_requested());
                break Next::End { is_halted };
            }
            work_queue.is_wanted.store(true, Relaxed);
            queue = work_queue.wait(queue);
        };
        self.is_busy = !matches!(next, Next::End { .. });
        queue.waiting -= 1;
        queue.busy += usize::from(self.is_busy);
        (work_queue.is_wanted).store(queue.waiting > queue.offers.len(), Relaxed);
        next
    }

    pub fn finish(mut self) {
        self.is_finished = true;
    }
}

impl Drop for Membership<'_> {
    /// A worker that fails must not leave the others waiting for it.
    fn drop(&mut self) {
        if !self.is_finished {
            let mut queue = self.work_queue.queue();
            self.work_queue.has_failed.store(true, Relaxed);
            queue.busy -= usize::from(self.is_busy);
            self.work_queue.changed.notify_all();
        }
    }
}
