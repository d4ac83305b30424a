//! The `KLEE:` lines of one run, on standard error and in `messages.txt` and `warnings.txt`.
//!
//! Invariant: a line is written whole and at once, so workers do not interleave and a killed run
//! keeps all it said. A stream that cannot be written, such as a closed pipe, never ends the run.

mod status;

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use self::status::{Hold, StatusLine};
use crate::{OutputDirectory, OutputError, run_files};

const BOLD: &str = "\x1b[1m";
const BOLD_RED: &str = "\x1b[1;31m";
const MAGENTA: &str = "\x1b[35m";
const RESET: &str = "\x1b[0m";

/// `KLEE: TEXT` on standard error alone, for what is said before and after a run.
pub fn say(text: impl Display) {
    let _ = io::stderr().write_all(format!("KLEE: {text}\n").as_bytes());
}

#[derive(Debug)]
pub struct Console {
    messages: File,
    warnings: File,
    warnings_only_to_file: bool,
    coloured: bool,
    warned_keys: Mutex<HashSet<String>>,
    status: StatusLine,
    muted_threads: Mutex<HashSet<ThreadId>>,
}

impl Console {
    pub fn new(
        directory: &OutputDirectory,
        warnings_only_to_file: bool,
    ) -> Result<Self, OutputError> {
        let console = Self {
            messages: directory.append_to(run_files::MESSAGES)?,
            warnings: directory.append_to(run_files::WARNINGS)?,
            warnings_only_to_file,
            coloured: io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
            warned_keys: Mutex::default(),
            status: StatusLine::default(),
            muted_threads: Mutex::default(),
        };
        if let Some(failure) = directory.link_failure() {
            console.warning(failure);
        }
        Ok(console)
    }

    /// Runs `work`, and drops what this thread says meanwhile: it has been said before.
    pub fn muted<T>(&self, work: impl FnOnce() -> T) -> T {
        self.muted_threads().insert(thread::current().id());
        let outcome = work();
        self.muted_threads().remove(&thread::current().id());
        outcome
    }

    /// Drops all that this thread says from now on.
    pub fn mute(&self) {
        self.muted_threads().insert(thread::current().id());
    }

    fn muted_threads(&self) -> MutexGuard<'_, HashSet<ThreadId>> {
        (self.muted_threads.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn is_muted(&self) -> bool {
        self.muted_threads().contains(&thread::current().id())
    }

    /// `KLEE: TEXT`
    pub fn message(&self, text: impl Display) {
        self.show(&self.record(&self.messages, "", text), None);
    }

    /// `KLEE: ERROR: TEXT`, for a fault of the analysed program.
    pub fn program_error(&self, text: impl Display) {
        self.show(
            &self.record(&self.messages, "ERROR: ", text),
            Some(BOLD_RED),
        );
    }

    /// `KLEE: NOTE: TEXT`
    pub fn note(&self, text: impl Display) {
        self.show(&self.record(&self.messages, "NOTE: ", text), Some(BOLD));
    }

    /// `KLEE: WARNING: TEXT`
    pub fn warning(&self, text: impl Display) {
        self.warn("WARNING: ", text);
    }

    /// `KLEE: WARNING ONCE: TEXT`, unless `key` has been warned about already.
    pub fn warning_once(&self, key: &str, text: impl Display) {
        let mut keys = self
            .warned_keys
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !keys.contains(key) {
            keys.insert(key.to_owned());
            self.warn("WARNING ONCE: ", text);
        }
    }

    /// Files `KLEE: ERROR: TEXT` for what ends the run. Whoever gets the error shows it.
    pub fn record_fatal(&self, text: impl Display) {
        self.record(&self.warnings, "ERROR: ", text.to_string().trim_end());
    }

    /// One line, as given and in no file.
    pub fn stderr_only(&self, text: impl Display) {
        self.show(&format!("{text}\n"), None);
    }

    pub fn is_coloured(&self) -> bool {
        self.coloured
    }

    /// Replaces the status line. `text` must fit on one line of the terminal.
    pub fn show_status(&self, text: &str) {
        self.status.draw(text);
    }

    /// Erases the status line, for whoever writes to the terminal past the console.
    pub fn hold_terminal(&self) -> Hold<'_> {
        self.status.hold()
    }

    fn warn(&self, label: &str, text: impl Display) {
        let line = self.record(&self.warnings, label, text);
        if !self.warnings_only_to_file {
            self.show(&line, Some(MAGENTA));
        }
    }

    fn show(&self, line: &str, colour: Option<&str>) {
        let _terminal = self.hold_terminal();
        if self.is_muted() {
            return;
        }
        let _ = match colour.filter(|_| self.coloured) {
            Some(colour) => {
                let painted = format!("{colour}{}{RESET}\n", line.trim_end_matches('\n'));
                io::stderr().write_all(painted.as_bytes())
            }
            None => io::stderr().write_all(line.as_bytes()),
        };
    }

    /// Appends a line to `file` and returns it.
    fn record(&self, mut file: &File, label: &str, text: impl Display) -> String {
        let line = format!("KLEE: {label}{text}\n");
        if !self.is_muted() {
            let _ = file.write_all(line.as_bytes());
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn each_line_goes_to_its_file() {
        let parent = tempfile::tempdir().unwrap();
        let directory = OutputDirectory::create(None, &parent.path().join("a.bc")).unwrap();
        let console = Console::new(&directory, true).unwrap();
        console.message("one");
        console.program_error("two");
        console.note("three");
        console.warning("four");
        console.warning_once("key", "five");
        console.warning_once("key", "repeated");
        console.record_fatal("six");
        console.stderr_only("seven");
        let read = |name| fs::read_to_string(directory.path().join(name)).unwrap();
        assert_eq!(
            read("messages.txt"),
            "KLEE: one\nKLEE: ERROR: two\nKLEE: NOTE: three\n"
        );
        assert_eq!(
            read("warnings.txt"),
            "KLEE: WARNING: four\nKLEE: WARNING ONCE: five\nKLEE: ERROR: six\n"
        );
    }
}
