//! What can be said of an execution tree. Each report expects one that has nodes.

mod counts;
mod dot;

pub use counts::{branches, depths, instructions, size, terminations};
pub use dot::draw;
