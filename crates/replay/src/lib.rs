//! Runs a native program on the inputs that tests hold.
//!
//! Each test gets a scratch directory and a supervisor: this same executable, started inside the
//! sandbox, which makes the inputs, runs the program and reports how it ended.
//!
//! Invariant: an error means that a test or the executable is unusable. Whatever the program does
//! is an [`Ending`].

mod debugger;
mod descriptors;
mod ending;
mod files;
pub mod log;
mod preload;
mod request;
mod restriction;
mod sandbox;
mod scratch;
mod session;
mod streams;
mod supervisor;
mod terminal;

pub use ending::Ending;
pub use request::{Request, TIMEOUT_VARIABLE};
pub use sandbox::check_sandbox;
pub use session::{create_files, replay};
pub use supervisor::supervise_if_asked;
