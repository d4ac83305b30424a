//! Finds data races, with vector clocks.
//!
//! Invariant: a race is two accesses to one byte by the user's code in different threads, one of
//! them a write, that no synchronisation orders. Every atomic counts as both an acquire and a
//! release, so weak orderings can hide a race but nothing can make one up.

use klee_ir::Pc;
use rpds::RedBlackTreeMapSync;
use smallvec::SmallVec;

use crate::executor::{Access, Executor, ForkCause};
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::value::Value;

const WORD_SIZE: u64 = 8;

/// For each thread, the last of its epochs that is known to have happened before.
#[derive(Clone, Default)]
struct Clock(SmallVec<[u32; 4]>);

impl Clock {
    fn epoch(&self, thread: usize) -> u32 {
        self.0.get(thread).copied().unwrap_or(0)
    }

    fn advance(&mut self, thread: usize) {
        self.0.resize(self.0.len().max(thread + 1), 0);
        self.0[thread] += 1;
    }

    fn join(&mut self, other: &Self) {
        self.0 = (0..self.0.len().max(other.0.len()))
            .map(|thread| self.epoch(thread).max(other.epoch(thread)))
            .collect();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Touch {
    thread: usize,
    epoch: u32,
    /// One bit for each byte of the word.
    bytes: u8,
    access: Access,
    pc: Pc,
}

#[derive(Clone, Default)]
pub(crate) struct History {
    threads: Vec<Clock>,
    released: RedBlackTreeMapSync<u64, Clock>,
    /// By word, the accesses that a later one could still race with.
    touches: RedBlackTreeMapSync<u64, Vec<Touch>>,
}

impl History {
    pub(super) fn start_thread(&mut self, parent: usize, child: usize) {
        if self.threads.is_empty() {
            self.threads.push(Clock::default());
            self.threads[0].advance(0);
        }
        self.threads.push(self.threads[parent].clone());
        self.threads[child].advance(child);
        self.threads[parent].advance(parent);
    }

    fn release(&mut self, thread: usize, address: u64) {
        let mut clock = self.released.get(&address).cloned().unwrap_or_default();
        clock.join(&self.threads[thread]);
        self.released.insert_mut(address, clock);
        self.threads[thread].advance(thread);
    }

    fn acquire(&mut self, thread: usize, address: u64) {
        if let Some(clock) = self.released.get(&address) {
            self.threads[thread].join(clock);
        }
    }

    /// Records an access, unless it races with an earlier one, which is then given.
    fn touch(
        &mut self,
        thread: usize,
        word: u64,
        bytes: u8,
        access: Access,
        pc: Pc,
    ) -> Option<Touch> {
        let clock = &self.threads[thread];
        let mut touches = self.touches.get(&word).cloned().unwrap_or_default();
        let conflicts = |earlier: &&Touch| {
            earlier.bytes & bytes != 0
                && (access == Access::Write || earlier.access == Access::Write)
        };
        if let Some(earlier) = touches
            .iter()
            .filter(conflicts)
            .find(|earlier| earlier.epoch > clock.epoch(earlier.thread))
        {
            return Some(*earlier);
        }
        touches.retain_mut(|earlier| {
            if access == Access::Write || (earlier.thread, earlier.access) == (thread, access) {
                earlier.bytes &= !bytes;
            }
            earlier.bytes != 0
        });
        touches.push(Touch {
            thread,
            epoch: clock.epoch(thread),
            bytes,
            access,
            pc,
        });
        self.touches.insert_mut(word, touches);
        None
    }
}

impl Executor<'_> {
    pub fn detects_races(&self) -> bool {
        self.has_threads() && self.explores_schedules()
    }

    pub fn release(&mut self, address: u64) {
        let thread = self.state.running;
        if self.detects_races() {
            self.scheduler().history.release(thread, address);
        }
    }

    pub fn acquire(&mut self, address: u64) {
        let thread = self.state.running;
        if self.detects_races() {
            self.scheduler().history.acquire(thread, address);
        }
    }

    /// Checks an access that is known to be in bounds. Races are between bytes, so a symbolic
    /// address or size forks for each value.
    pub fn check_for_race(&mut self, pointer: &Value, size: &Value, access: Access) -> Flow {
        let pc = self.state.pc();
        let is_atomic = self.state.thread().atomic_site == Some(self.engine.program.code_sites[pc]);
        if !is_atomic && !self.running_body().policy.checks_races {
            return Ok(());
        }
        let start = self.split_word(pointer, ForkCause::MemoryAccess)?;
        if is_atomic {
            self.acquire(start);
            if access == Access::Write {
                self.release(start);
            }
            return Ok(());
        }
        let (end, thread) = (
            start + self.split_word(size, ForkCause::MemoryAccess)?,
            self.state.running,
        );
        for word in start / WORD_SIZE..end.div_ceil(WORD_SIZE) {
            let touched =
                (0..WORD_SIZE).filter(|byte| (start..end).contains(&(word * WORD_SIZE + byte)));
            if let Some(earlier) = self.scheduler().history.touch(
                thread,
                word,
                touched.map(|byte| 1 << byte).sum(),
                access,
                pc,
            ) {
                let name = |access| {
                    if access == Access::Write {
                        "write"
                    } else {
                        "read"
                    }
                };
                let other = format!(
                    "{} at {}",
                    name(earlier.access),
                    self.engine.position(earlier.pc)
                );
                let detail = format!(
                    "\taddress: {start}\n\tthread {thread}: this {}\n\tthread {}: the {other}\n",
                    name(access),
                    earlier.thread
                );
                return Err(
                    Fault::new(FaultKind::Race, format!("data race with the {other}"))
                        .with_detail(Detail::Text(detail))
                        .into(),
                );
            }
        }
        Ok(())
    }
}
