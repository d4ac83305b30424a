//! Runs a program on concrete inputs, as machine code over flat memory, for the concrete search.
//!
//! Invariant: a run only suggests. Its checks are coarser than the engine's and its addresses differ,
//! so nothing that it finds is reported before the engine has run the same input. Whatever the
//! program does, it touches no memory but its own.
//!
//! A function is [compiled](compile) at its first call. Compiled code does the common cases, and
//! returns to [`step`] for one instruction at anything else.

// The data of a run, and what a caller passes in and gets back.
mod frame;
mod inputs;
mod memory;
mod shim;

mod interface;

mod heap;

// Machine code.
mod processor;
pub mod words;

mod compile;

mod guest;

// What compiled code leaves to Rust.
mod calls;
mod varargs;

mod shims;

mod step;

mod runner;

pub use self::inputs::{Object, Streams};
pub use self::interface::{Comparison, Counted, Ending, Settings, System};
pub use self::memory::Memory;
pub use self::runner::Runner;
pub use self::shim::has_shim;
