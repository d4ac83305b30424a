//! Bit-vector and float values, and time spans.
//!
//! Invariant: nothing here knows of LLVM, terms or programs.

mod bitvec;
mod float;
mod op;
mod time_span;
pub mod word;

pub use bitvec::BitVec;
pub use float::IntConversion;
pub use op::*;
pub use time_span::{TimeSpanError, parse_time_span};
