//! Directories of raw inputs, in the form that libFuzzer keeps them.
//!
//! Invariant: a file appears whole or not at all, and no file that exists is changed or removed.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use klee_support::ktest::KTest;

use crate::error::{DriverError, OrCannot, Result};
use crate::harness::fuzzer::raw_input;

/// How the files start that libFuzzer writes for its findings.
const ARTIFACT_NAMES: [&str; 5] = ["crash-", "leak-", "oom-", "slow-unit-", "timeout-"];

/// Whether a path that does not exist is meant as a new directory, and not as an input.
pub(super) fn is_named_like_a_directory(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_test = (name.strip_prefix("test")).is_some_and(|rest| rest.parse::<u64>().is_ok());
    let is_hash = name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_artifact = ARTIFACT_NAMES.iter().any(|start| name.starts_with(start));
    path.as_os_str().as_encoded_bytes().ends_with(b"/")
        || !(path.extension().is_some() || is_test || is_hash || is_artifact)
}

/// A run's directory gives its tests, and any other all the files under it that are not hidden.
pub(crate) fn inputs_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let entries = entries.or_cannot("read", directory)?;
    let has_tests = entries.iter().any(|entry| is_test(&entry.path()));
    let mut paths = Vec::new();
    for entry in entries {
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") || has_tests && !is_test(&path) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            paths.extend(inputs_in(&path)?);
        } else if path.is_file() {
            paths.push(path);
        }
    }
    Ok(paths)
}

pub(super) fn is_test(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "ktest")
}

/// The first `limit` bytes of a raw input or of a test's, and whether there were more.
pub(crate) fn read_input(path: &Path, limit: u32) -> Result<(Vec<u8>, bool)> {
    let mut input = Vec::new();
    if is_test(path) {
        let test = KTest::read(path).map_err(|source| DriverError::Test {
            path: path.to_owned(),
            source,
        })?;
        let problem = || DriverError::malformed(path, "not a test of a libFuzzer harness");
        input = raw_input(test).ok_or_else(problem)?;
    } else {
        let read = |file: File| file.take(u64::from(limit) + 1).read_to_end(&mut input);
        File::open(path).and_then(read).or_cannot("read", path)?;
    }
    let is_cut = input.len() > limit as usize;
    input.truncate(limit as usize);
    Ok((input, is_cut))
}

/// Writes `input` to the file whose path is `prefix` and its SHA-1. Gives that path if it is new.
pub(super) fn store(prefix: &Path, input: &[u8]) -> Result<Option<PathBuf>> {
    let mut path = prefix.to_owned();
    let hash = sha1_smol::Sha1::from(input).digest().to_string();
    path.as_mut_os_string().push(hash);
    let write = || {
        let directory = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(directory)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(directory)?;
        file.write_all(input)?;
        Ok(file.persist_noclobber(&path).map(drop)?)
    };
    let outcome: io::Result<()> = write();
    match outcome {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => Ok(None),
        outcome => outcome.or_cannot("write", &path).map(|()| Some(path)),
    }
}
