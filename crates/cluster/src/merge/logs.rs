//! Adds the parts' `messages.txt` and `warnings.txt` to the run's.
//!
//! Invariant: an error is logged as often as it has a test. Anything else that several parts have
//! said is logged once, since each says again what the engine says on starting or only once.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use klee_support::OutputDirectory;
use klee_support::run_files::LOGS;

use super::part::Part;
use crate::error::{OrCannot, Result};

const OPENING: &[u8] = b"KLEE: ";
const ERROR: &[u8] = b"KLEE: ERROR: ";
const KNOWN_FINDING: &[u8] = b"KLEE: known finding: ";
const AFTER_ERROR: &[u8] = b"KLEE: NOTE: now ignoring this error";
/// The starts of the log lines that are about the part, and not about the run.
const LINES_ABOUT_THE_PART: [&[u8]; 2] = [b"KLEE: resuming ", b"KLEE: HaltTimer invoked"];

pub struct Logs(Vec<Log>);

struct Log {
    path: PathBuf,
    file: File,
    said: HashSet<Vec<u8>>,
}

impl Logs {
    pub fn open(run: &OutputDirectory) -> Result<Self> {
        let open = |name: &&str| {
            let path = run.path().join(name);
            Ok(Log {
                said: entries(&read(&path, u64::MAX)?).into_iter().collect(),
                file: run.append_to(name)?,
                path,
            })
        };
        LOGS.iter().map(open).collect::<Result<_>>().map(Self)
    }

    /// `is_new` says which of the part's findings the run takes.
    pub fn add(&mut self, part: &Part, is_new: &[bool]) -> Result {
        let checkpoint = &part.checkpoint;
        let (mut is_new, mut keeps_error) = (is_new.iter().copied(), true);
        for ((log, name), length) in (self.0.iter_mut().zip(LOGS)).zip(checkpoint.files.log_lengths)
        {
            let mut added = Vec::new();
            for entry in entries(&read(&part.directory.join(name), length)?) {
                let is_kept = if entry.starts_with(ERROR) || entry.starts_with(KNOWN_FINDING) {
                    keeps_error =
                        checkpoint.header.emits_all_errors || is_new.next().unwrap_or(true);
                    keeps_error
                } else if entry.starts_with(AFTER_ERROR) {
                    keeps_error
                } else {
                    !LINES_ABOUT_THE_PART
                        .iter()
                        .any(|start| entry.starts_with(start))
                        && log.said.insert(entry.clone())
                };
                if is_kept {
                    added.extend(entry);
                }
            }
            log.file.write_all(&added).or_cannot("write", &log.path)?;
        }
        Ok(())
    }
}

fn read(path: &Path, length: u64) -> Result<Vec<u8>> {
    let mut text = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        text => text.or_cannot("read", path)?,
    };
    text.truncate(length.try_into().unwrap_or(usize::MAX));
    Ok(text)
}

/// A message may have several lines.
fn entries(text: &[u8]) -> Vec<Vec<u8>> {
    let mut entries: Vec<Vec<u8>> = Vec::new();
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        match entries.last_mut().filter(|_| !line.starts_with(OPENING)) {
            Some(entry) => entry.extend(line),
            None => entries.push(line.to_vec()),
        }
    }
    entries
}
