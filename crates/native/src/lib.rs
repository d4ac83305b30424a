//! Calls functions of the host's libraries in a child process.
//!
//! Invariant: whatever a callee does, the caller's process is unharmed and gets an answer. The
//! child is a small C program (`host/`) that shares no memory with it. This crate deals in
//! concrete bytes and knows nothing of paths. A confined callee cannot change files or reach the
//! network.

mod call;
mod frame;
mod host;
mod job;
mod message;
mod output;
mod process;

pub use call::{Call, Change, Outcome, Return};
pub use frame::{Class, Frame, Results};
pub use host::Host;
pub use job::{Ending, Job};
pub use output::Listener;
pub use process::{Extent, ExtentKind, Failure, Process, Symbol, WaitLimits};
