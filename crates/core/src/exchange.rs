//! Where workers hand paths to each other, and meet.
//!
//! Invariant: a path belongs to one worker at a time. An idle worker asks for work, and a busy one
//! hands some over between two turns. The exploration is over when all are idle at once. For a
//! checkpoint they meet, busy and idle ones alike.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crossbeam_utils::CachePadded;

use crate::halt::Halt;
use crate::saved::Share;
use crate::state::State;

/// Workers count their instructions apart, up to this many.
const COUNTERS: usize = 16;

/// Where workers meet.
#[derive(Default)]
pub(crate) struct Exchange {
    board: Mutex<Board>,
    changed: Condvar,
    /// Whether a worker waits that has not been offered anything. It is read after every turn.
    is_wanted: AtomicBool,
    has_failed: AtomicBool,
    is_meeting_called: AtomicBool,
    /// Of all workers, up to their last turn.
    instructions: [CachePadded<AtomicU64>; COUNTERS],
}

#[derive(Default)]
struct Board {
    offers: Vec<Vec<State>>,
    busy: usize,
    waiting: usize,
    /// Of the workers that have come to the meeting.
    shares: Vec<Share>,
    meetings: u64,
    workers: usize,
    /// Set once all are idle: whether the run was halting then.
    end: Option<bool>,
}

/// What an idle worker is to do.
pub(crate) enum Next {
    Follow(Vec<State>),
    Meet,
    /// All workers are told the same.
    End {
        is_halted: bool,
    },
}

/// Counts its worker as busy, until it finds no more work. Dropping it unfinished fails the run.
pub(crate) struct Shift<'a> {
    exchange: &'a Exchange,
    is_busy: bool,
    is_finished: bool,
}

impl Exchange {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start_shifts(&self, workers: usize) -> Vec<Shift<'_>> {
        *self.board() = Board {
            busy: workers,
            workers,
            ..Board::default()
        };
        let shift = |_| Shift {
            exchange: self,
            is_busy: true,
            is_finished: false,
        };
        (0..workers).map(shift).collect()
    }

    fn wait<'a>(&self, board: MutexGuard<'a, Board>) -> MutexGuard<'a, Board> {
        self.changed
            .wait(board)
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The caller is busy, and comes itself.
    pub fn call_meeting(&self) {
        let _board = self.board();
        self.is_meeting_called.store(true, Relaxed);
        self.changed.notify_all();
    }

    pub fn is_meeting_called(&self) -> bool {
        self.is_meeting_called.load(Relaxed) && !self.has_failed()
    }

    /// The paths that are on their way between workers.
    pub fn take_offers(&self) -> impl Iterator<Item = State> + use<> {
        std::mem::take(&mut self.board().offers)
            .into_iter()
            .flatten()
    }

    /// Waits for all workers. The last to come runs `chair` on their shares, unless one fails.
    pub fn meet(&self, share: Share, chair: impl FnOnce(Vec<Share>)) {
        let mut board = self.board();
        board.shares.push(share);
        let meeting = board.meetings;
        if board.shares.len() == board.workers {
            chair(std::mem::take(&mut board.shares));
            board.meetings += 1;
            self.is_meeting_called.store(false, Relaxed);
            self.changed.notify_all();
        }
        while board.meetings == meeting && !self.has_failed() {
            board = self.wait(board);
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
        let mut board = self.board();
        board.offers.push(states);
        self.is_wanted
            .store(board.waiting > board.offers.len(), Relaxed);
        self.changed.notify_one();
    }

    pub fn instructions(&self) -> u64 {
        self.instructions.iter().map(|it| it.load(Relaxed)).sum()
    }

    pub fn count_instructions(&self, count: u64) {
        self.count_instructions_of(0, count);
    }

    pub fn count_instructions_of(&self, worker: usize, count: u64) {
        self.instructions[worker % COUNTERS].fetch_add(count, Relaxed);
    }
}

impl Shift<'_> {
    /// Waits for paths from another worker, for a meeting, or for all to be idle.
    pub fn next(&mut self, halt: &Halt) -> Next {
        let exchange = self.exchange;
        let mut board = exchange.board();
        board.busy -= 1;
        board.waiting += 1;
        let next = loop {
            if exchange.is_meeting_called() {
                break Next::Meet;
            } else if let Some(states) = board.offers.pop() {
                break Next::Follow(states);
            } else if board.busy == 0 {
                exchange.changed.notify_all();
                let is_halted = *board.end.get_or_insert(halt.is_requested());
                break Next::End { is_halted };
            }
            exchange.is_wanted.store(true, Relaxed);
            board = exchange.wait(board);
        };
        self.is_busy = !matches!(next, Next::End { .. });
        board.waiting -= 1;
        board.busy += usize::from(self.is_busy);
        (exchange.is_wanted).store(board.waiting > board.offers.len(), Relaxed);
        next
    }

    pub fn finish(mut self) {
        self.is_finished = true;
    }
}

impl Drop for Shift<'_> {
    /// A worker that fails must not leave the others waiting for it.
    fn drop(&mut self) {
        if !self.is_finished {
            let mut board = self.exchange.board();
            self.exchange.has_failed.store(true, Relaxed);
            board.busy -= usize::from(self.is_busy);
            self.exchange.changed.notify_all();
        }
    }
}
