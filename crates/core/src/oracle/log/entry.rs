//! The format of a log's entries.

/// Each entry starts with a number: its tag, and above that the count of default answers before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    /// Counted bytes follow.
    Answer,
    /// The question got no answer, and the instruction started again.
    Interruption,
    /// One byte follows: 0 for the path that forked, 1 for its copy.
    Fork,
    /// What the parts of the path have saved of themselves follows.
    End,
}

impl Tag {
    const ALL: [Self; 4] = [Self::Answer, Self::Interruption, Self::Fork, Self::End];
    const BITS: u32 = 2;

    pub fn opening(self, defaults: u16) -> u64 {
        u64::from(defaults) << Self::BITS | self as u64
    }

    /// The count of default answers and the tag in an [opening](Self::opening).
    pub fn of_opening(opening: u64) -> Option<(u16, Self)> {
        let tag = Self::ALL[opening as usize % Self::ALL.len()];
        Some(((opening >> Self::BITS).try_into().ok()?, tag))
    }
}
