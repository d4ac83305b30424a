//! The host that the engine runs on.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use klee_native::Failure;
use klee_support::Console;
use rustc_hash::FxHashSet;

use super::input::StandardInput;
use super::process::ChildProcess;
use super::{Host, NativeProcess, Query, Reply, system};
use crate::halt::Halt;
use crate::oracle::Permit;
use crate::stop::Flow;

const MOST_KNOWN_FILES: usize = 1 << 12;

pub(crate) struct LinuxHost {
    launcher: klee_native::Host,
    /// How long one native call may take.
    time_limit: Option<Duration>,
    standard_input: StandardInput,
    /// Native code may write to the terminal, so the status line has to make way for it.
    console: Arc<Console>,
    halt: Halt,
    /// The files that have been asked about, up to [`MOST_KNOWN_FILES`].
    known_files: RwLock<FxHashSet<PathBuf>>,
}

impl LinuxHost {
    pub fn new(
        launcher: klee_native::Host,
        time_limit: Option<Duration>,
        console: Arc<Console>,
        halt: Halt,
    ) -> Self {
        Self {
            launcher,
            time_limit,
            standard_input: StandardInput::default(),
            console,
            halt,
            known_files: RwLock::default(),
        }
    }

    /// Whether the query is of no file, or of one that has been asked about before.
    pub fn is_familiar(&self, query: Query) -> bool {
        let known = self
            .known_files
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        query.file().is_none_or(|file| known.contains(file))
    }

    /// Starts a process for the engine's own use, before there is any path.
    pub fn spawn(&self) -> Result<ChildProcess, Failure> {
        Ok(ChildProcess {
            process: self.launcher.spawn()?,
            time_limit: self.time_limit,
            console: Arc::clone(&self.console),
            halt: self.halt.clone(),
        })
    }
}

impl Host for LinuxHost {
    fn query(&self, _: &Permit, query: Query) -> Reply {
        if !self.is_familiar(query) {
            let mut known = self
                .known_files
                .write()
                .unwrap_or_else(PoisonError::into_inner);
            if known.len() < MOST_KNOWN_FILES {
                known.extend(query.file().map(PathBuf::from));
            }
        }
        match query {
            Query::Status(path) => system::status(path),
            Query::FileSystem(path) => system::file_system(path),
            Query::Read {
                path,
                count,
                offset,
            } => system::read(path, count, offset),
            Query::Link(path) => system::link(path),
            Query::List(path) => system::list(path),
            Query::WorkingDirectory => system::working_directory(),
            Query::Ids => Ok(system::ids()),
            Query::SystemNames => Ok(system::names()),
            Query::StreamStatus(stream) => system::stream(stream).0,
        }
    }

    fn is_terminal(&self, _: &Permit, stream: u64) -> bool {
        system::stream(stream).1
    }

    fn read_input(&self, _: &Permit, count: u64, offset: u64) -> Flow<Reply> {
        self.standard_input.read(count, offset, &self.halt)
    }

    fn start_process(&self, _: &Permit) -> Result<Box<dyn NativeProcess>, Failure> {
        Ok(Box::new(self.spawn()?))
    }
}
