//! Bit-vector and float values, and time spans.
//!
//! Invariant: nothing here knows of LLVM, terms or programs.

mod op;

pub use op::*;
