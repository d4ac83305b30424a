//! How a replayed program ended, in the words that follow `EXIT STATUS: `.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(u8),
    Signal(i32),
    TimedOut,
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(0) => write!(formatter, "NORMAL"),
            Self::Exit(status) => write!(formatter, "ABNORMAL {status}"),
            Self::Signal(signal) => write!(formatter, "CRASHED signal {signal}"),
            Self::TimedOut => write!(formatter, "TIMED OUT"),
        }
    }
}

impl Ending {
    /// The ending that `text` starts with.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split(' ').collect::<Vec<_>>()[..] {
            ["NORMAL", ..] => Some(Self::Exit(0)),
            ["ABNORMAL", status, ..] => status.parse().ok().map(Self::Exit),
            ["CRASHED", "signal", signal, ..] => signal.parse().ok().map(Self::Signal),
            ["TIMED", "OUT", ..] => Some(Self::TimedOut),
            _ => None,
        }
    }
}
