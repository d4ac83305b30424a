//! The engine: states, memory, the interpreter, searchers and seeding.
//!
//! Invariant: every feasible path is followed to its end, or the [`Summary`] says where and why
//! it was not. Nothing here is global, so several engines can run in one process.

mod builtins;
pub mod config;
mod coverage;
mod crew;
mod engine;
mod error;
mod executor;
mod halt;
mod interpreter;
mod libraries;
mod log;
mod memory;
mod memory_cap;
mod merge;
mod native;
mod printing;
mod records;
mod report;
mod run;
mod saved;
mod searcher;
mod seed;
mod start;
mod state;
mod stop;
mod summary;
mod thread;
mod threads;
mod value;
mod worker;

pub use config::Config;
pub use error::EngineError;
pub use halt::Halt;
pub use run::run;
pub use saved::Mismatch;
pub use stop::FaultKind;
pub use summary::{Finding, Loss, LossCount, Summary};
