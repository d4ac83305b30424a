//! Boolector, built from source and wrapped in a safe interface.
//!
//! This crate knows nothing of our terms. It is apart from the solver so that its minutes of C
//! compilation depend on as little as possible.

// Boolector's C code calls CaDiCaL, which must therefore be linked.
use cadical as _;

mod ffi;

pub use ffi::{Binary, Boolector, Node};
