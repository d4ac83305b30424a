//! The process that runs a path's native calls, and what the path has in it.
//!
//! Invariant: a path stays with the first process that it used, even on another worker, since
//! the handles that it got mean nothing elsewhere. If that process dies, the summary says so.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use klee_ir::Program;
use klee_native::{Failure, Host, Process, WaitLimits};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use rustc_hash::FxHashMap;

use super::sharing::Changes;
use crate::config::{Config, ShownOutput};
use crate::engine::Engine;
use crate::environment::Environment;
use crate::executor::Executor;
use crate::memory::{Contents, ObjectKind, Origin};
use crate::stop::{Fault, FaultKind, Stop};
use crate::summary::Loss;

pub(crate) type SharedConnection = Arc<Mutex<Connection>>;

pub(crate) struct Connection {
    pub(super) process: Process,
    /// The read-only extents read so far, by address. Paths share their pages.
    pub(super) constants: FxHashMap<u64, Contents>,
    /// What all paths together have done to the process.
    pub(super) changes: Changes,
}

#[derive(Clone, Default)]
pub(crate) struct NativeState {
    pub(super) connection: Option<SharedConnection>,
    /// The process's count after this path's own last change.
    pub(super) changes: Changes,
    /// Whether a call may have left something behind in its process, such as an open file.
    pub has_library_state: bool,
    library_state: LibraryState,
    /// Whether a call has had to do without it, so that the path may be one that no program takes.
    is_misled: bool,
    /// The objects that are copies of writable host memory.
    pub(super) mirrors: RedBlackTreeMapSync<Origin, Mirror>,
    /// The program's objects that a library may still point to.
    pub(super) kept: RedBlackTreeSetSync<Origin>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum LibraryState {
    #[default]
    Intact,
    LostAtCheckpoint,
    LostInRestart,
}

#[derive(Clone)]
pub(super) struct Mirror {
    /// The object's own address, unless it is an external variable.
    pub host_address: u64,
    /// The contents after the last exchange, which show what the program has written since.
    pub exchanged: Contents,
}

pub(crate) fn host_for(config: &Config, program: &Program, environment: &Environment) -> Host {
    let process = &config.process;
    let name = process.arguments.first().cloned().unwrap_or_default();
    Host::new(
        name,
        environment.entries(),
        super::cxx::needs_host_library(config, program),
    )
    .confined(config.external.is_confined)
    .capturing(config.output.shown_output != ShownOutput::Raw)
}

/// A panic of ours during one path's call is no reason to fail the others.
pub(super) fn lock(connection: &SharedConnection) -> MutexGuard<'_, Connection> {
    connection.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub(super) fn patience(&self) -> WaitLimits<'_> {
        WaitLimits {
            limit: self.config.external.time_limit,
            interrupt: self.halt.as_flag(),
        }
    }
}

impl NativeState {
    /// Whether a library may still point to the object.
    pub fn keeps(&self, origin: Origin) -> bool {
        self.kept.contains(&origin)
    }
}

impl Executor<'_> {
    pub(super) fn connection(&mut self) -> Result<SharedConnection, Failure> {
        let is_alive = |connection: &&SharedConnection| lock(connection).process.is_alive();
        if let Some(own) = &self.state.extras().native.connection {
            if is_alive(&own) {
                return Ok(own.clone());
            }
            self.lose(Loss::LeftOut(
                "state of native libraries lost in a restart".into(),
            ));
            self.forget_host_memory();
            let native = &mut self.state.extras_mut().native;
            native.changes = Changes::default();
            if native.has_library_state {
                native.library_state = LibraryState::LostInRestart;
            }
        }
        let connection = match self.bench.native.as_ref().filter(is_alive) {
            Some(workers) => workers.clone(),
            None => Arc::new(Mutex::new(Connection {
                process: self.engine.native_host.spawn()?,
                constants: FxHashMap::default(),
                changes: Changes::default(),
            })),
        };
        self.bench.native = Some(connection.clone());
        self.state.extras_mut().native.connection = Some(connection.clone());
        Ok(connection)
    }

    /// For a call that may use what earlier ones left in their process, or leave something itself.
    pub(super) fn note_library_state(&mut self) {
        let native = &self.state.extras().native;
        let (before, had_state) = (native.library_state, native.has_library_state);
        // Logged, so that a path that is rebuilt once more still knows.
        let misleads = self.choose(|_| before != LibraryState::Intact);
        let after = match self.is_replaying() {
            true => LibraryState::LostAtCheckpoint,
            false => LibraryState::Intact,
        };
        if had_state && before == after && !misleads {
            return;
        }
        if before == LibraryState::LostAtCheckpoint {
            self.lose(Loss::LeftOut(
                "state of native libraries lost at a checkpoint".into(),
            ));
        }
        let native = &mut self.state.extras_mut().native;
        (native.has_library_state, native.library_state) = (true, after);
        native.is_misled |= misleads;
    }

    /// What to report in place of a bug that may only come from a library's lost state.
    pub fn doubt_about(&self, stop: &Stop) -> Option<Stop> {
        let Stop::Fault(fault) = stop else {
            return None;
        };
        (fault.loss.is_none() && self.state.extras().native.is_misled).then(|| {
            let message = format!(
                "{}, perhaps only because a native library had lost its state",
                fault.message
            );
            let doubtful =
                Fault::new(FaultKind::External, message).losing(Loss::ExternalCallFailed);
            doubtful.with_detail(fault.detail.clone()).into()
        })
    }

    /// The copies stay readable, but only variables are at the same place in the next process.
    fn forget_host_memory(&mut self) {
        let (memory, mirrors) = (&self.state.memory, &self.state.extras().native.mirrors);
        let variables = mirrors
            .iter()
            .filter(|(origin, _)| matches!(memory.object(**origin).kind, ObjectKind::Global(_)))
            .map(|(origin, mirror)| (*origin, mirror.clone()));
        self.state.extras_mut().native.mirrors = variables.collect();
    }
}
