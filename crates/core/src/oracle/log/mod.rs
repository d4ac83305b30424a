//! The answers that a path has got: all that is needed to rebuild it from the program's start, with
//! no solver.
//!
//! Most answers are the default one (no such model, no seed, no choice), and those are only counted.
//! Relatives share the part of their logs from before they parted.

mod cursor;
mod entry;
mod tree;

use klee_checkpoint::wire::{Reader, put_number};
use smallvec::SmallVec;
use triomphe::Arc;

pub(crate) use self::cursor::{Cursor, STRAYED};
use self::entry::Tag;
pub(crate) use self::tree::{Saveable, for_each_saved, sample_of_relatives};

type Bytes = SmallVec<[u8; 16]>;

#[derive(Clone, Default)]
pub(crate) struct Log {
    /// The entries up to the last fork.
    shared: Option<Arc<Chunk>>,
    /// The entries since then.
    own: Bytes,
    /// How many questions in a row have got their default answer since the last entry.
    defaults: u16,
    /// A checksum of which questions were asked where, so that a replay that strays is noticed.
    checksum: u32,
    mode: Mode,
    /// The sides of the path's first forks, from the highest bit down. Sorting by it gathers relatives.
    route: u64,
    forks: u8,
    /// Set while the path is being rebuilt.
    cursor: Option<Box<Cursor>>,
}

/// The entries between two forks.
struct Chunk {
    earlier: Option<Arc<Chunk>>,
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

impl Log {
    pub fn is_closed(&self) -> bool {
        self.mode == Mode::Closed
    }

    pub fn cursor(&self) -> Option<&Cursor> {
        self.cursor.as_deref()
    }

    /// Whether a replay has just used up its answers, and must stop until it is known how far to go.
    #[inline]
    pub fn is_paused(&self) -> bool {
        self.cursor().is_some_and(|cursor| cursor.is_paused)
    }

    /// The ending of the saved log, if the replay has no question left before it.
    pub fn saved_ending(&self) -> Option<&[u8]> {
        self.cursor()?.ending(self.defaults)
    }

    pub(super) fn set_cursor(&mut self, cursor: Option<Cursor>) -> Option<Cursor> {
        std::mem::replace(&mut self.cursor, cursor.map(Box::new)).map(|old| *old)
    }

    pub(super) fn unpause(&mut self) {
        if let Some(cursor) = &mut self.cursor {
            cursor.is_paused = false;
        }
    }

    pub(super) fn give_up(&mut self, reason: &str) {
        if let Some(cursor) = &mut self.cursor {
            cursor.give_up(reason);
        }
    }

    /// Whether the answer is wanted. If it is, [`Self::end_question`] must follow.
    pub(super) fn start_question(&mut self) -> bool {
        let is_open = self.mode == Mode::Open;
        if is_open {
            self.mode = Mode::Asking;
        }
        is_open
    }

    /// `answer` is empty for the default one, and `None` for an interruption.
    pub(super) fn end_question(&mut self, key: u64, answer: Option<&[u8]>) {
        self.mode = Mode::Open;
        let mixed = (key ^ u64::from(self.checksum)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.checksum = (mixed >> 32) as u32;
        match answer {
            Some([]) if self.defaults < u16::MAX => self.defaults += 1,
            Some(bytes) => {
                self.open_entry(Tag::Answer);
                put_number(&mut self.own, bytes.len() as u64);
                self.own.extend_from_slice(bytes);
            }
            None => self.open_entry(Tag::Interruption),
        }
    }

    /// Reads the next answer of a replay. Gives `None` if the question was interrupted, or if the
    /// replay has strayed.
    pub(super) fn recall(&mut self, key: u64) -> Option<Vec<u8>> {
        let Some(answer) = self.cursor.as_mut()?.answer(self.defaults) else {
            self.give_up(STRAYED);
            return None;
        };
        self.end_question(key, answer.as_deref());
        let cursor = self.cursor.as_mut()?;
        cursor.is_paused |= cursor.ending(self.defaults).is_some();
        answer
    }

    /// Enters a fork, and gives the log of the new path.
    pub(super) fn fork(&mut self) -> Self {
        let (defaults, is_logged) = (self.defaults, !self.is_closed());
        if is_logged {
            self.open_entry(Tag::Fork);
            self.share();
        }
        let mut copy = self.clone();
        if is_logged {
            self.take_side(0);
            copy.take_side(1);
        }
        if let (Some(ours), Some(theirs)) = (&mut self.cursor, &mut copy.cursor) {
            ours.part_from(theirs, defaults);
        }
        copy
    }

    /// Writes the start of the entry that ends a saved log.
    pub(super) fn write_end(&self, out: &mut Vec<u8>) {
        put_number(out, Tag::End.opening(self.defaults));
        put_number(out, self.checksum.into());
    }

    /// Reads the start of a [saved ending](Self::saved_ending). Fails if it belongs to other questions.
    pub(super) fn check_end(&self, saved: &mut Reader) -> Option<()> {
        (saved.number()? == u64::from(self.checksum)).then_some(())
    }

    /// Ends the log for good, with the entry `ending`.
    pub(super) fn close(&mut self, ending: &[u8]) {
        self.own.extend_from_slice(ending);
        self.share();
        self.mode = Mode::Closed;
    }

    fn open_entry(&mut self, tag: Tag) {
        put_number(
            &mut self.own,
            tag.opening(std::mem::take(&mut self.defaults)),
        );
    }

    fn take_side(&mut self, side: u8) {
        self.own.push(side);
        let bit = (u64::from(side) << 63).checked_shr(self.forks.into());
        self.route |= bit.unwrap_or(0);
        self.forks = self.forks.saturating_add(1);
    }

    /// Makes all entries shared, so that a copy costs nothing.
    fn share(&mut self) {
        let mut bytes = std::mem::take(&mut self.own);
        bytes.shrink_to_fit();
        self.shared = Some(Arc::new(Chunk {
            earlier: self.shared.take(),
            bytes,
        }));
    }
}

impl Drop for Chunk {
    /// A path may have forked a million times, so this must not recurse.
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut chunk) = earlier.and_then(Arc::into_unique) {
            earlier = chunk.earlier.take();
        }
    }
}
