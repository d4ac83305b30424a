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
use crate::records::finding::Finding;
use crate::text::{printable, printable_lines};
use crate::{OutputDirectory, OutputError, run_files};

const BOLD: &str = "\x1b[1m";
const BOLD_RED: &str = "\x1b[1;31m";
const MAGENTA: &str = "\x1b[35m";
const RESET: &str = "\x1b[0m";

/// `KLEE: TEXT` on standard error alone, for what is said before and after a run.
pub fn say(text: impl Display) {
    let line = printable_lines(format!("KLEE: {text}\n").as_bytes());
    let _ = io::stderr().write_all(line.as_bytes());
}

#[derive(Debug)]
pub struct Console {
    messages: File,
    warnings: File,
    warnings_only_to_file: bool,
    coloured: bool,
    /// Whether control characters are shown as escapes.
    escapes: bool,
    /// Whether the program's output so far ends in the middle of a line.
    is_line_open: Mutex<bool>,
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
            escapes: false,
            is_line_open: Mutex::default(),
            warned_keys: Mutex::default(),
            status: StatusLine::default(),
            muted_threads: Mutex::default(),
        };
        if let Some(failure) = directory.link_failure() {
            console.warning(failure);
        }
        Ok(console)
    }

    /// Chooses whether control characters in messages are escaped. At first they are not.
    pub fn escaping(mut self, escapes: bool) -> Self {
        self.escapes = escapes;
        self
    }

    /// A text of the program's, made fit to stand within one line.
    pub fn quoted(&self, text: &str) -> String {
        match self.escapes {
            true => printable(text),
            false => text.to_owned(),
        }
    }

    fn escaped(&self, line: String) -> String {
        match self.escapes {
            true => printable_lines(line.as_bytes()),
            false => line,
        }
    }

    /// Shows what the program printed, with control characters escaped. If that leaves a line
    /// open, the console's next message starts a new one.
    pub fn relay(&self, mut stream: impl Write, text: &[u8]) {
        let (_terminal, mut is_line_open) = (self.hold_terminal(), self.is_line_open());
        let written = stream.write_all(printable_lines(text).as_bytes());
        let _ = written.and_then(|()| stream.flush());
        *is_line_open = text.last().map_or(*is_line_open, |last| *last != b'\n');
    }

    fn is_line_open(&self) -> MutexGuard<'_, bool> {
        (self.is_line_open.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// The program cannot open another line while the result lives.
    fn start_line(&self) -> MutexGuard<'_, bool> {
        let mut is_line_open = self.is_line_open();
        if std::mem::take(&mut *is_line_open) {
            let _ = io::stderr().write_all(b"\n");
        }
        is_line_open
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
        self.show(&self.escaped(format!("{text}\n")), None);
    }

    /// Shows what goes below the line of a finding, in no file.
    pub fn explain(&self, finding: &Finding) {
        let shown = finding.render(self.coloured);
        if !shown.is_empty() {
            self.show(&format!("{shown}\n"), None);
        }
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
        let _line = self.start_line();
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
        let line = self.escaped(format!("KLEE: {label}{text}\n"));
        if !self.is_muted() {
            let _ = file.write_all(line.as_bytes());
        }
        line
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        drop(self.start_line());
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
