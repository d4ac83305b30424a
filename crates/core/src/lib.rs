//! The engine: states, memory, the interpreter, searchers and seeding.
//!
//! Invariant: every feasible path is followed to its end, or the [`Summary`] says where and why
//! it was not. Nothing here is global, so several engines can run in one process.
//!
//! The modules stand in layers, the lowest first. None names a module of a later layer.

// What a caller passes in and gets back.
pub mod config;
mod error;
mod fault_kind;
mod halt;
mod summary;

// Values, and services that know nothing of a path.
mod coverage;
mod environment;
mod libraries;
mod memory_cap;
mod printing;
mod value;

// What a path is made of, and why it stops.
mod memory;
mod stop;
mod thread;

// Running one path. `state` and `engine` gather each topic's data and the topics add their
// methods to `Executor`, so the modules of this layer may use each other.
mod assumptions;
mod builtins;
mod engine;
mod exchange;
mod executor;
mod interpreter;
mod log;
mod merge;
mod native;
mod records;
mod report;
mod saved;
mod searcher;
mod seed;
mod start;
mod state;
mod threads;

// One worker with its many paths.
mod worker;

// All workers, and a run from end to end.
mod crew;
mod run;
mod watch;

// Single inputs, outside any run.
mod concrete;

pub use concrete::{ConcreteRun, ConcreteRunner};
pub use config::Config;
pub use error::{EngineError, Mismatch};
pub use fault_kind::FaultKind;
pub use halt::Halt;
pub use run::run;
pub use summary::{Finding, Loss, LossCount, Summary};
