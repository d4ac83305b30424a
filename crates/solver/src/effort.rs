//! How hard a query is tried before it is put off.
//!
//! Invariant: an effort counts work and not time, so the same queries are put off in every run.

/// How much work a query may take. Each level is about ten times the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// No search: a fraction of a millisecond.
    #[default]
    Minimal,
    Brief,
    Moderate,
    /// The whole budget of every stage that has one.
    Long,
    /// The back end too, which has none.
    Full,
}

impl Effort {
    pub fn next(self) -> Self {
        match self {
            Self::Minimal => Self::Brief,
            Self::Brief => Self::Moderate,
            Self::Moderate => Self::Long,
            Self::Long | Self::Full => Self::Full,
        }
    }

    /// The most gates that are handed to the SAT solver.
    pub(crate) fn largest_circuit(self) -> usize {
        match self {
            Self::Long | Self::Full => usize::MAX,
            lesser => lesser.share_of(1 << 20),
        }
    }

    /// The part of a stage's whole budget that this allows.
    pub(crate) fn share_of(self, budget: usize) -> usize {
        match self {
            Self::Minimal => budget >> 10,
            Self::Brief => budget >> 6,
            Self::Moderate => budget >> 3,
            Self::Long | Self::Full => budget,
        }
    }
}
