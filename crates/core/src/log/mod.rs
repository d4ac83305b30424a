//! What a path was told: all that is needed to rebuild it from the program's start, with no solver.
//!
//! Most answers are the usual one (no such model, no seed, no choice), and those are only counted.
//! Relatives share what they were told before they parted.
//!
//! Invariant: a path is a function of the program and its log. Whatever else steers it (a solver,
//! the host, chance, a seed, a limit) must reach it through [`Executor::logged`].
//!
//! [`Executor::logged`]: crate::executor::Executor::logged

mod cursor;
mod ending;
mod questions;
mod rebuild;
mod told;
mod tree;

use klee_checkpoint::wire::put_number;
use smallvec::SmallVec;
use triomphe::Arc;

use self::cursor::Cursor;
pub(crate) use self::rebuild::{Batch, Rebuilt, Stuck, rebuild};
pub(crate) use self::told::Told;
pub(crate) use self::tree::{for_each_saved, sample_of_relatives};

type Bytes = SmallVec<[u8; 16]>;

#[derive(Clone, Default)]
pub(crate) struct Log {
    /// Up to the last fork.
    shared: Option<Arc<Stretch>>,
    own: Bytes,
    /// The usual answers since the last entry.
    usual: u16,
    /// Sums up which questions were asked where, so that a replay that strays is noticed.
    check: u32,
    mode: Mode,
    /// The sides of its first forks, from the highest bit down. Sorting by it gathers relatives.
    route: u64,
    forks: u8,
    /// Set while the path is being rebuilt.
    cursor: Option<Box<Cursor>>,
}

struct Stretch {
    earlier: Option<Arc<Stretch>>,
    bytes: Bytes,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Open,
    /// An answer is being found. A replay skips that, and so any question that it asks in turn.
    Asking,
    /// The path has done something that no log can repeat. The log ends just before that.
    Closed,
}

/// Each entry starts with a number: its tag, and above that the usual answers before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    /// Counted bytes follow.
    Answer,
    /// The question got no answer, and the instruction started again.
    Interruption,
    /// One byte follows: 0 for the path that forked, 1 for its copy.
    Fork,
    /// An [`ending::Ending`] follows.
    End,
}

impl Tag {
    const ALL: [Self; 4] = [Self::Answer, Self::Interruption, Self::Fork, Self::End];
    const BITS: u32 = 2;

    fn opening(self, usual: u16) -> u64 {
        u64::from(usual) << Self::BITS | self as u64
    }
}

impl Log {
    pub fn is_replaying(&self) -> bool {
        self.cursor.is_some()
    }

    pub fn is_closed(&self) -> bool {
        self.mode == Mode::Closed
    }

    fn open_entry(&mut self, tag: Tag) {
        put_number(&mut self.own, tag.opening(std::mem::take(&mut self.usual)));
    }

    /// `answer` is empty for the usual one, and `None` for an interruption.
    fn append(&mut self, question: u64, answer: Option<&[u8]>) {
        let mixed = (question ^ u64::from(self.check)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.check = (mixed >> 32) as u32;
        match answer {
            Some([]) if self.usual < u16::MAX => self.usual += 1,
            Some(bytes) => {
                self.open_entry(Tag::Answer);
                put_number(&mut self.own, bytes.len() as u64);
                self.own.extend_from_slice(bytes);
            }
            None => self.open_entry(Tag::Interruption),
        }
    }

    fn take_side(&mut self, side: u8) {
        self.own.push(side);
        let bit = (u64::from(side) << 63).checked_shr(self.forks.into());
        self.route |= bit.unwrap_or(0);
        self.forks = self.forks.saturating_add(1);
    }

    /// Makes all of it shared, so that a copy costs nothing.
    fn share(&mut self) {
        let mut bytes = std::mem::take(&mut self.own);
        bytes.shrink_to_fit();
        self.shared = Some(Arc::new(Stretch {
            earlier: self.shared.take(),
            bytes,
        }));
    }
}

impl Drop for Stretch {
    /// A path may have forked a million times, so this must not recurse.
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut stretch) = earlier.and_then(Arc::into_unique) {
            earlier = stretch.earlier.take();
        }
    }
}
