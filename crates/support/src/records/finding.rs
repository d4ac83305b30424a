//! One fault that a run reported, with all that is needed to understand it.
//!
//! Invariant: it stands alone. It names no instruction, state or term, so it means the same in a
//! checkpoint, in another run's summary and on another machine.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::coverage::{read_source, source_lines};
use crate::known_findings::Fingerprint;
use crate::text::BYTE_ORDER_MARK;

/// Ends the message of a fault that may only come from an approximation on its path.
pub const DOUBT_MARK: &str = " (may be no bug)";
/// An excerpt has this many bytes of a line.
const LONGEST_LINE: usize = 300;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The suffix of its error file without `.err`, such as `ptr` or `div`.
    pub kind: String,
    /// False if the program may be fine: the engine or the harness ended the path, or the fault
    /// came after an approximation.
    pub is_bug: bool,
    pub message: String,
    /// `FILE:LINE`, or the function's name without debug information.
    pub position: String,
    /// The number in the names of the test's files.
    pub test: Option<u64>,
    /// The innermost line of the user's own code.
    pub source: Option<Excerpt>,
    pub access: Option<Access>,
    pub object: Option<Object>,
    pub notes: Vec<Note>,
    /// The call stack, innermost first.
    pub stack: Vec<Frame>,
    pub inputs: Vec<Input>,
    /// What a native replay made of it, if one was asked for.
    pub confirmation: Option<Confirmation>,
    /// Its name in a list of known findings. Older releases wrote none.
    pub fingerprint: Option<Fingerprint>,
    /// Whether its function has another statement with the same text.
    #[serde(default)]
    pub has_twin: bool,
    /// Whether the path went on after the fault, as it does after a signed overflow.
    #[serde(default)]
    pub is_survived: bool,
    /// The reason, if the list of known findings accepts it.
    pub accepted: Option<String>,
    /// The end of what its path printed, with control characters escaped.
    #[serde(default)]
    pub output: String,
    pub commands: Option<Commands>,
}

/// Command lines for a shell, which run a finding's test on a native build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commands {
    pub reproduce: String,
    pub debug: String,
}

impl Commands {
    /// `tool` is the name of `klee`. Gives `None` for names that cannot be shown as they are.
    pub fn new(tool: &Path, test: &Path) -> Option<Self> {
        let command = |option| {
            let line = shlex::try_join([tool.to_str()?, option, test.to_str()?]).ok()?;
            (crate::text::printable(&line) == line).then_some(line)
        };
        Some(Self {
            reproduce: command("--reproduce")?,
            debug: command("--gdb")?,
        })
    }
}

impl Finding {
    /// The name of the file with its inputs, in the run's directory.
    pub fn test_file(&self) -> Option<String> {
        self.test
            .map(|number| crate::run_files::test_file(number, "ktest"))
    }

    /// Whether it is a bug that the list of known findings does not accept.
    pub fn is_new_bug(&self) -> bool {
        self.is_bug && self.accepted.is_none()
    }

    /// `POSITION: MESSAGE`, safe to show on one line.
    pub fn headline(&self) -> String {
        crate::text::printable(&format!("{}: {}", self.position, self.message))
    }

    /// `, called from PLACE` if another of `all` has the same headline, and otherwise nothing.
    pub fn distinction(&self, all: &[Self]) -> String {
        let is_namesake = |other: &Self| {
            (&other.position, &other.message) == (&self.position, &self.message)
                && other.stack != self.stack
        };
        let mut own = self.stack.iter().filter(|frame| !frame.is_library);
        let caller = own.nth(1).and_then(|frame| frame.place.as_ref());
        let caller = caller.filter(|_| all.iter().any(is_namesake));
        caller.map_or(String::new(), |place| {
            let file = crate::text::printable(place.file.rsplit('/').next().unwrap_or_default());
            format!(", called from {file}:{}", place.line)
        })
    }

    /// Whether the two are one fault, perhaps on different inputs.
    pub fn is_same_fault(&self, other: &Self) -> bool {
        fn place(finding: &Finding) -> Option<&Place> {
            finding.source.as_ref().map(|source| &source.place)
        }
        let is_same_bug_in_library = [self, other].iter().all(|finding| {
            finding.is_bug && finding.stack.first().is_some_and(|frame| frame.is_library)
        }) && self.kind == other.kind;
        let fingerprints = self.fingerprint.zip(other.fingerprint);
        fingerprints.is_none_or(|(ours, theirs)| ours == theirs)
            && (&self.position, place(self)) == (&other.position, place(other))
            && (is_same_bug_in_library
                || (&self.message, self.stack.first()) == (&other.message, other.stack.first()))
    }
}

/// A position in a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file's name, as the compiler was given it.
    pub file: String,
    /// The directory in which the compiler ran.
    pub directory: String,
    pub line: u32,
    /// The column in bytes from 1, or 0 if it is not known.
    pub column: u32,
}

impl Place {
    pub fn path(&self) -> PathBuf {
        Path::new(&self.directory).join(&self.file)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        match self.column {
            0 => Ok(()),
            column => write!(out, ":{column}"),
        }
    }
}

/// A place with the text around it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub place: Place,
    /// The number of the first of `lines`.
    pub first_line: u32,
    /// Empty if the file could not be read.
    pub lines: Vec<String>,
}

impl Excerpt {
    /// Reads the line at `place`, with up to `context` lines on each side.
    pub fn read(mut place: Place, context: u32) -> Self {
        let first_line = place.line.saturating_sub(context).max(1);
        let text = read_source(&place.path()).unwrap_or_default();
        if place.line == 1 && !text.is_empty() && starts_with_mark(&place.path()) {
            // The compiler counts its bytes, but `text` is without them.
            place.column = place.column.saturating_sub(BYTE_ORDER_MARK.len() as u32);
        }
        let lines = (1..).zip(source_lines(&text));
        let wanted = first_line..=place.line.saturating_add(context);
        let lines = lines
            .skip(first_line as usize - 1)
            .take_while(|(number, _)| wanted.contains(number));
        let mut lines: Vec<_> = lines.map(|(_, line)| shortened(line)).collect();
        if lines.len() <= place.line.saturating_sub(first_line) as usize {
            lines.clear();
        }
        Self {
            place,
            first_line,
            lines,
        }
    }

    pub fn own_line(&self) -> Option<&str> {
        let index = self.place.line.checked_sub(self.first_line)?;
        self.lines.get(index as usize).map(String::as_str)
    }

    /// The place's own `line` in three: before the word or sign at its column, that, and the rest.
    /// Without a column the middle is all but the indentation.
    pub fn split<'a>(&self, line: &'a str) -> (&'a str, &'a str, &'a str) {
        let start = (self.place.column as usize).checked_sub(1);
        let parts = start.and_then(|start| line.split_at_checked(start));
        let Some((before, rest)) = parts.filter(|(_, rest)| !rest.is_empty()) else {
            let (indentation, code) = line.split_at(line.len() - line.trim_start().len());
            return (indentation, code, "");
        };
        let word = rest.find(|next: char| !next.is_alphanumeric() && next != '_');
        let (token, after) =
            rest.split_at(rest.ceil_char_boundary(word.unwrap_or(rest.len()).max(1)));
        (before, token, after)
    }
}

fn starts_with_mark(path: &Path) -> bool {
    let mut start = [0; BYTE_ORDER_MARK.len()];
    let outcome = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    outcome.is_ok() && start == BYTE_ORDER_MARK
}

/// A byte that is not UTF-8 becomes one `?`, so that columns stay right.
fn shortened(line: &[u8]) -> String {
    let mut text = String::new();
    for chunk in line.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    if text.len() > LONGEST_LINE {
        text.truncate(text.floor_char_boundary(LONGEST_LINE));
        text += "...";
    }
    text
}

/// What the program tried to do with memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub operation: Operation,
    /// The size in bytes.
    pub size: Option<u64>,
    /// `None` for a pointer to an object of which nothing is left, such as a returned call's local.
    pub address: Option<u64>,
    /// The offset from the start of the finding's object.
    pub offset: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Read,
    Write,
    /// The pointer was given to `free` or a function like it.
    Use,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub storage: Storage,
    /// The variable's name in the source.
    pub name: Option<String>,
    pub size: u64,
    /// Where the object was declared or allocated.
    pub allocated: Option<Excerpt>,
    pub freed: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Storage {
    Local,
    Global,
    /// A literal, or another global that cannot be written.
    Constant,
    Heap,
    /// Memory that the process starts with, such as its arguments.
    Process,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    pub source: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub place: Option<Place>,
    /// Whether it is of a runtime library or a system header.
    pub is_library: bool,
}

/// One input of the test, for people to read. The `.ktest` file has its exact bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// An object's name, or what the program knows it as: `argv[1]`, `stdin`, `file A`.
    pub name: String,
    /// The size in bytes.
    pub size: u64,
    /// The value as C would write it, cut short if it is long.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confirmation {
    pub verdict: Verdict,
    /// What the native run said, or why there was none.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Confirmed,
    NotConfirmed,
    /// No native run could show it, or none could be made.
    NotChecked,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Confirmed => "confirmed natively",
            Self::NotConfirmed => "not confirmed natively",
            Self::NotChecked => "not checked natively",
        })
    }
}
