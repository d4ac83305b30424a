//! libkleeRuntest, the C library that replays a test in a native build of the program.
//!
//! Invariant: building this package leaves the library in [`DIRECTORY`], beside the tools.

/// `target/debug` or `target/release`, as an absolute path.
pub const DIRECTORY: &str = env!("TOOL_DIRECTORY");
