//! Turns the fault of a path into a finding and its `.err` file.

mod arguments;
mod describe;
mod doubts;
mod error_file;
mod fingerprint;
mod inputs;
mod key;
mod known;
mod rust_inputs;
mod source;

pub(crate) use self::describe::finding;
pub(crate) use self::doubts::weigh;
pub(crate) use self::error_file::error_file;
pub(crate) use self::key::fault_key;
pub(crate) use self::known::{annotate, ends_paths, reason_to_accept};
