//! What only x86 has: the `llvm.x86.*` intrinsics and inline assembly.
//!
//! Invariant: both expand to primitive instructions, so they work on symbolic operands, and give
//! the processor's result bit for bit or refuse.

mod assembly;
mod intrinsics;
mod operations;
mod time_stamp;

pub use assembly::{InlineAssembly, inline_assembly};
pub use intrinsics::intrinsic;
pub use time_stamp::{TIME_STAMP_COUNTER, add_time_stamp_counter};
