//! The vector clocks of a process's threads, and the accesses that a later one could race with.

use klee_ir::Pc;
use klee_memory::Access;
use rpds::RedBlackTreeMapSync;
use smallvec::SmallVec;

/// A vector clock: for each thread, the last of its epochs that is known to have happened before.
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
pub(crate) struct Touch {
    pub thread: usize,
    epoch: u32,
    /// One bit for each byte of the word.
    bytes: u8,
    pub access: Access,
    pub pc: Pc,
}

#[derive(Clone, Default)]
pub(crate) struct History {
    threads: Vec<Clock>,
    released: RedBlackTreeMapSync<u64, Clock>,
    /// The accesses to each word that a later one could still race with.
    touches: RedBlackTreeMapSync<u64, Vec<Touch>>,
}

impl History {
    pub fn start_thread(&mut self, parent: usize, child: usize) {
        if self.threads.is_empty() {
            self.threads.push(Clock::default());
            self.threads[0].advance(0);
        }
        self.threads.push(self.threads[parent].clone());
        self.threads[child].advance(child);
        self.threads[parent].advance(parent);
    }

    pub fn release(&mut self, thread: usize, address: u64) {
        let mut clock = self.released.get(&address).cloned().unwrap_or_default();
        clock.join(&self.threads[thread]);
        self.released.insert_mut(address, clock);
        self.threads[thread].advance(thread);
    }

    pub fn acquire(&mut self, thread: usize, address: u64) {
        if let Some(clock) = self.released.get(&address) {
            self.threads[thread].join(clock);
        }
    }

    /// Records an access, unless it races with an earlier one, which is then given.
    pub fn touch(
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
