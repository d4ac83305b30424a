//! The file in which a project lists the findings that it accepts.
//!
//! Each entry is a line: a fingerprint, a description for people, and after ` # ` the reason.
//!
//! Invariant: updating the file only adds lines at its end, so no entry, reason or comment is lost.

mod fingerprint;
mod statements;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::fingerprint::{Fingerprint, Fingerprinter};
use crate::records::finding::Finding;
use crate::text::{self, printable};

const HEADING: &str = "# The findings that `klee --known-findings` accepts, one on each line:\n\
    # FINGERPRINT DESCRIPTION # REASON\n";
/// What stands for the reason of an entry that has none.
pub const NO_REASON: &str = "no reason given";

#[derive(Debug, thiserror::Error)]
pub enum KnownFindingsError {
    #[error("cannot {verb} the known findings in {}: {}", path.display(), text::reason(source))]
    File {
        verb: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{}:{line}: {problem}", path.display())]
    Line {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("the finding at {0} has no fingerprint, since an older release found it; run again")]
    NoFingerprint(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Its line in the file.
    pub line: usize,
    pub fingerprint: Fingerprint,
    pub description: String,
    pub reason: String,
}

impl Entry {
    /// The context counts only where it is needed, so that an edited condition loses no entry.
    fn accepts(&self, finding: &Finding) -> bool {
        finding.fingerprint.is_some_and(|found| {
            found == self.fingerprint || !finding.has_twin && found.is_alike(self.fingerprint)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct KnownFindings {
    entries: Vec<Entry>,
}

impl KnownFindings {
    pub fn read(path: &Path) -> Result<Self, KnownFindingsError> {
        Self::parse(&fs::read(path).map_err(failed("read", path))?, path)
    }

    fn parse(content: &[u8], path: &Path) -> Result<Self, KnownFindingsError> {
        let content = text::normalise(content);
        let mut entries = Vec::new();
        for (line, text) in (1..).zip(String::from_utf8_lossy(&content).lines()) {
            let entry = parse_line(line, text).map_err(|problem| KnownFindingsError::Line {
                path: path.to_owned(),
                line,
                problem,
            });
            entries.extend(entry?);
        }
        Ok(Self { entries })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Why the finding is accepted, if it is.
    pub fn reason_for(&self, finding: &Finding) -> Option<&str> {
        let exact = |entry: &&Entry| Some(entry.fingerprint) == finding.fingerprint;
        let entry = (self.entries.iter().find(exact))
            .or_else(|| self.entries.iter().find(|entry| entry.accepts(finding)));
        entry.map(|entry| entry.reason.as_str())
    }

    /// The entries that accept none of `findings`.
    pub fn unmatched(&self, findings: &[Finding]) -> Vec<Entry> {
        let is_unmatched = |entry: &&Entry| !findings.iter().any(|it| entry.accepts(it));
        self.entries.iter().filter(is_unmatched).cloned().collect()
    }

    /// Adds the bugs that the file does not accept yet, and gives them. The file may be missing.
    pub fn update<'a>(
        path: &Path,
        findings: &'a [Finding],
        reason: &str,
    ) -> Result<(Self, Vec<&'a Finding>), KnownFindingsError> {
        let bugs = findings.iter().filter(|finding| finding.is_bug);
        if let Some(old) = bugs.clone().find(|bug| bug.fingerprint.is_none()) {
            return Err(KnownFindingsError::NoFingerprint(printable(&old.position)));
        }
        let (mut file, content) = open_to_append(path).map_err(failed("write", path))?;
        let (mut known, mut added) = (Self::parse(&content, path)?, Vec::new());
        let mut lines = String::from(match content.last() {
            None => HEADING,
            Some(b'\n') => "",
            Some(_) => "\n",
        });
        for (bug, fingerprint) in bugs.filter_map(|bug| Some((bug, bug.fingerprint?))) {
            if known.reason_for(bug).is_none() {
                let line = format!(
                    "{fingerprint} {} # {}",
                    describe(bug, findings),
                    printable(reason)
                );
                known.entries.extend(parse_line(0, &line).ok().flatten());
                lines += &format!("{line}\n");
                added.push(bug);
            }
        }
        if content.windows(2).any(|pair| pair == b"\r\n") {
            lines = lines.replace('\n', "\r\n");
        }
        if content.is_empty() || !added.is_empty() {
            let written = file.write_all(lines.as_bytes());
            // Half a line would make the whole file unreadable.
            let written = written.inspect_err(|_| _ = file.set_len(content.len() as u64));
            written.map_err(failed("write", path))?;
        }
        Ok((known, added))
    }
}

/// Also gives the content. The file is locked, since several jobs may share it.
fn open_to_append(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let mut file = (File::options().read(true).append(true).create(true)).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::new(
            ErrorKind::InvalidInput,
            "not a regular file",
        ));
    }
    // Some file systems have no locks.
    _ = file.lock();
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    Ok((file, content))
}

fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> KnownFindingsError {
    let path = path.to_owned();
    move |source| KnownFindingsError::File { verb, path, source }
}

/// `None` for a comment or a blank line.
fn parse_line(line: usize, text: &str) -> Result<Option<Entry>, String> {
    if text.contains('\0') {
        return Err("this is not UTF-8 text; is the file in UTF-16?".into());
    } else if text.trim_end().contains('\r') {
        return Err("a carriage return ends no line; save the file with LF or CRLF".into());
    }
    let (entry, reason) = text.split_once('#').unwrap_or((text, ""));
    let Some(word) = entry.split_whitespace().next() else {
        return Ok(None);
    };
    let fingerprint = word.parse().map_err(|_| {
        let word = printable(&word[..word.floor_char_boundary(40)]);
        format!("\"{word}\" is not a fingerprint, and a comment starts with #")
    })?;
    let reason = Some(reason.trim()).filter(|reason| !reason.is_empty());
    Ok(Some(Entry {
        line,
        fingerprint,
        description: entry.trim_start()[word.len()..].trim().to_owned(),
        reason: reason.unwrap_or(NO_REASON).to_owned(),
    }))
}

/// It has no directory, which would differ between checkouts, and no `#`, which starts the reason.
fn describe(finding: &Finding, all: &[Finding]) -> String {
    let position = finding.position.rsplit('/').next().unwrap_or_default();
    let frame = finding.stack.iter().find(|frame| !frame.is_library);
    let function = frame.filter(|_| finding.source.is_some());
    let function = function.map_or(String::new(), |frame| format!(" in {}", frame.function));
    let (message, distinction) = (&finding.message, finding.distinction(all));
    printable(&format!("{position}{function}: {message}{distinction}")).replace('#', "\\x23")
}

#[cfg(test)]
mod tests;
