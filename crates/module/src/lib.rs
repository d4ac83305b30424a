//! Loads, links and lowers LLVM modules into the engine's own register IR.
//!
//! Invariant: this is the only crate that sees LLVM. An [`ir::Program`] holds no LLVM handle.

pub mod ir;
