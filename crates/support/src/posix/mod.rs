//! The inputs of the POSIX model as a test holds them: the `--sym-*` arguments, and the objects
//! that follow from those.
//!
//! Invariant: the grammar, the objects' order and the meaning of a status are those of
//! `runtime/posix/start.c` and `inputs.c`. The order is written once, in [`Request::collect`].

mod layout;
mod random;
mod request;
mod seed;
mod status;
#[cfg(test)]
mod tests;

pub use layout::{CLOCK_READING_BYTES, Content, FileInput, Inputs, InputsError, ObjectSpec};
pub use request::{ArgumentError, Request, Word, is_model_option};
pub use seed::{Seed, SeedError, SeedFile};
pub use status::{FileKind, FileRole, FileStatus};
