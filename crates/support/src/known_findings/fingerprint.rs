//! The name by which a finding is known from one run to the next.
//!
//! Invariant: no line number, directory, address or input goes into it. Where it is in doubt
//! whether two findings are the same they get different names, since a finding that is reported
//! again does less harm than one that is hidden.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::statements::{Statement, statement_at};
use crate::records::coverage::read_source;
use crate::records::finding::{DOUBT_MARK, Place};

const FAULT_DIGITS: usize = 12;
const CONTEXT_DIGITS: usize = 6;

/// Written as `FAULT-CONTEXT`, in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint {
    /// The hash of the kind of fault, its function and its statement.
    fault: u64,
    /// The hash of what tells the statement from identical ones in its function.
    context: u64,
}

impl Fingerprint {
    /// Whether the two differ at most in which of several identical statements they mean.
    pub fn is_alike(self, other: Self) -> bool {
        self.fault == other.fault
    }

    /// The first part alone.
    pub fn without_context(self) -> String {
        format!("{:0FAULT_DIGITS$x}", self.fault)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fault, context } = self;
        write!(out, "{fault:0FAULT_DIGITS$x}-{context:0CONTEXT_DIGITS$x}")
    }
}

impl FromStr for Fingerprint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let part = |digits: &str, length| {
            let number = u64::from_str_radix(digits, 16).ok();
            number.filter(|_| digits.len() == length)
        };
        let parsed = text.split_once('-').and_then(|(fault, context)| {
            Some(Self {
                fault: part(fault, FAULT_DIGITS)?,
                context: part(context, CONTEXT_DIGITS)?,
            })
        });
        parsed.ok_or("not a fingerprint")
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Collects what a fingerprint is made of. Users commit fingerprints, so neither the parts nor
/// their order may change between releases.
#[derive(Default)]
pub struct Fingerprinter {
    fault: Xxh3,
    context: Xxh3,
    has_twin: bool,
}

fn add(hash: &mut Xxh3, part: impl AsRef<[u8]>) {
    hash.update(part.as_ref());
    hash.update(&[0]);
}

fn statement(place: &Place) -> Option<Statement> {
    statement_at(&read_source(&place.path())?, place.line, place.column)
}

impl Fingerprinter {
    pub fn add(&mut self, text: &str) {
        add(&mut self.fault, text);
    }

    /// Leaves out the words that may be a size, an address or a position.
    pub fn add_message(&mut self, message: &str) {
        let is_varying = |character: char| character.is_ascii_digit() || character == '/';
        let words = message.trim_end_matches(DOUBT_MARK).split_whitespace();
        self.add(&String::from_iter(
            words.filter(|word| !word.contains(is_varying)),
        ));
    }

    /// Adds the file's name, the statement and the token at `place`, or gives `false` if the source
    /// cannot be read.
    pub fn add_place(&mut self, place: &Place) -> bool {
        let Some(statement) = statement(place) else {
            return false;
        };
        self.add(place.file.rsplit('/').next().unwrap_or_default());
        add(&mut self.fault, statement.text);
        self.add(&statement.token.to_string());
        add(&mut self.context, statement.guard);
        add(&mut self.context, statement.rank.to_string());
        self.has_twin |= statement.has_twin;
        true
    }

    /// Adds only the text of the statement at `place`, if it can be read.
    pub fn add_statement(&mut self, place: &Place) {
        let text = statement(place).map(|statement| statement.text);
        add(&mut self.fault, text.unwrap_or_default());
    }

    /// Also says whether a statement has an identical one in its function.
    pub fn finish(self) -> (Fingerprint, bool) {
        let fingerprint = Fingerprint {
            fault: self.fault.digest() >> (64 - 4 * FAULT_DIGITS),
            context: self.context.digest() >> (64 - 4 * CONTEXT_DIGITS),
        };
        (fingerprint, self.has_twin)
    }
}
