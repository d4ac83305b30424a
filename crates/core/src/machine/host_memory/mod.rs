//! The memory of native libraries, as objects of the path.

mod addresses;
mod connection;
mod import;
mod problem;

pub(crate) use self::addresses::{
    LARGEST_COPY, WORD, image_of, may_be_host_address, may_be_native_function, pointee, words_in,
};
pub(crate) use self::connection::connect;
pub(crate) use self::import::{Peer, Session, import_if_host_memory, import_pointer, overwrite};
pub(crate) use self::problem::{Problem, TO_LIFT_CONFINEMENT, stop_for};
