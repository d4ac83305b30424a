//! A line on the terminal that is rewritten in place.
//!
//! Invariant: it is drawn below the cursor and leaves the cursor where it was, so it never
//! overwrites a line that the program has only begun. It is gone while anything else is written.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

const ERASE_BELOW: &str = "\x1b[J";
/// Moves down, which scrolls if need be, and up again; then saves the cursor and starts a line.
const GO_BELOW: &str = "\x1bD\x1bM\x1b7\x1bD\r";
const GO_BACK: &str = "\x1b8";

#[derive(Debug, Default)]
pub(super) struct StatusLine(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    is_drawn: bool,
    holds: usize,
}

/// Keeps the status line off the terminal while it lives.
#[must_use]
pub struct Hold<'a>(&'a StatusLine);

impl StatusLine {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn draw(&self, text: &str) {
        let mut state = self.state();
        if state.holds == 0 {
            state.is_drawn = true;
            let drawing = format!("{ERASE_BELOW}{GO_BELOW}{text}{GO_BACK}");
            _ = io::stderr().write_all(drawing.as_bytes());
        }
    }

    pub fn hold(&self) -> Hold<'_> {
        let mut state = self.state();
        state.holds += 1;
        if std::mem::take(&mut state.is_drawn) {
            _ = io::stderr().write_all(ERASE_BELOW.as_bytes());
        }
        Hold(self)
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.state().holds -= 1;
    }
}
