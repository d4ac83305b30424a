//! The engine: it runs the paths of a program, and reports what they find.
//!
//! Invariant: every feasible path is followed to its end, or the [`Summary`] says where and why
//! it was not. Nothing here is global, so several engines can run in one process.
//!
//! The modules stand in layers, the lowest first. A module names only those of earlier layers, and
//! of its own as far as that makes no cycle.

// What a caller passes in and gets back.
pub mod config;
mod error;
mod fault_kind;
mod halt;
mod summary;

// Services that know nothing of a path.
mod coverage;
mod environment;
mod libraries;
mod memory_cap;
mod printing;
mod schedule;
mod shared;

// The program, and what a path can say of itself.
mod event;
mod image;
mod stop;

// What answers a path's questions.
mod host;
mod oracle;

// A path, and who may look at it.
mod blame;
mod excuse;
mod observer;
mod path_view;
mod state;

// What runs a path, and what reports on it. Neither names the other.
mod machine;
mod records;

// Many paths, on many workers.
mod run;

pub use config::Config;
pub use error::{EngineError, Mismatch};
pub use fault_kind::FaultKind;
pub use halt::Halt;
pub use run::{ConcreteRun, ConcreteRunner, provided_symbols, run};
pub use summary::{Finding, Loss, LossCount, REPEATED_FAULT_TEXT, Summary};
