//! Keeps native code from changing the host's files and from reaching the network, with Landlock
//! and seccomp. Neither needs privileges or user namespaces.
//!
//! Invariant: a system call is denied unless it is listed as harmless, so one that a later kernel
//! adds is denied too. This guards against accidents; files stay readable.

mod calls;
mod files;
mod filter;

use std::io;

pub use files::WriteRules;
pub use filter::{call_name, notifying_filter};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Landlock is not available (it needs Linux 5.13 or later)")]
    NoLandlock,
    #[error("Landlock: {0}")]
    Landlock(#[from] landlock::RulesetError),
    #[error("seccomp: {0}")]
    Seccomp(#[from] libseccomp::error::SeccompError),
    #[error(transparent)]
    Path(#[from] landlock::PathFdError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Confines the calling thread and all that it starts, for good. They can write only where `rules`
/// say, and a denied call fails with `EACCES` or `EPERM`.
pub fn confine_thread(rules: WriteRules) -> Result<(), Error> {
    let coverage = rules.coverage();
    if !rules.enforce()? {
        return Err(Error::NoLandlock);
    }
    Ok(filter::beside_landlock(coverage)?.load()?)
}

/// Whether [`confine_thread`] works here.
pub fn check() -> Result<(), Error> {
    let trial = std::thread::Builder::new().spawn(|| confine_thread(WriteRules::new(&[])?))?;
    trial
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
