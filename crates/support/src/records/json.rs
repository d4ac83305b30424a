//! Reads and writes the records that are JSON.
//!
//! Invariant: a file is replaced in one step, so a reader or a kill never meets half of one, and
//! its version is checked before anything else in it is believed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot read {}: {}", path.display(), text::reason(source))]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {}", path.display(), text::reason(source))]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is damaged: {problem}", path.display())]
    Damaged { path: PathBuf, problem: String },
    #[error("{} has version {found}, but this release reads version {known}", path.display())]
    Version {
        path: PathBuf,
        found: u32,
        known: u32,
    },
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub(super) fn read<T: DeserializeOwned>(path: PathBuf, known: u32) -> Result<T, RecordError> {
    let bytes = match fs::read(&path) {
        Ok(bytes) => bytes,
        Err(source) => return Err(RecordError::Read { path, source }),
    };
    let bytes = bytes.strip_prefix(text::BYTE_ORDER_MARK).unwrap_or(&bytes);
    let damaged = |problem: serde_json::Error| RecordError::Damaged {
        path: path.clone(),
        problem: text::printable(&problem.to_string()),
    };
    let Versioned { version: found } = serde_json::from_slice(bytes).map_err(damaged)?;
    if found != known {
        return Err(RecordError::Version { path, found, known });
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

pub(super) enum Layout {
    Indented,
    Compact,
}

pub(super) fn write(
    path: &Path,
    record: &impl Serialize,
    layout: Layout,
) -> Result<(), RecordError> {
    let replace = || {
        let mut bytes = match layout {
            Layout::Indented => serde_json::to_vec_pretty(record),
            Layout::Compact => serde_json::to_vec(record),
        }?;
        bytes.push(b'\n');
        let draft = path.with_extension("json.new");
        fs::write(&draft, bytes)?;
        fs::rename(draft, path)
    };
    replace().map_err(|source| RecordError::Write {
        path: path.to_owned(),
        source,
    })
}
