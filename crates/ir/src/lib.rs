//! The register IR that the engine runs, and the debug facts that go with it.
//!
//! This crate is plain data and links no LLVM. `klee-module` makes a [`Program`].
//!
//! Invariant: every register holds one scalar, a bit pattern of a width that the instruction
//! states. Vectors and aggregates are spread over one register per lane or leaf field, floats
//! and pointers are bit patterns, and phis are moves. Registers are mutable, and none is read
//! before it is written.

mod control_flow;
mod debug;
mod dump;
mod inst;
mod program;
mod source_type;
mod visit;

pub use control_flow::*;
pub use debug::*;
pub use inst::*;
pub use program::*;
pub use source_type::*;

index_vec::define_index_type! {
    /// A position in [`Program::code`].
    pub struct Pc = u32;
}
index_vec::define_index_type! {
    /// A register of the running frame.
    pub struct Reg = u32;
}
index_vec::define_index_type! { pub struct ConstId = u32; }
index_vec::define_index_type! { pub struct EdgeId = u32; }
index_vec::define_index_type! { pub struct FileId = u32; }
index_vec::define_index_type! { pub struct FunctionId = u32; }
index_vec::define_index_type! { pub struct GlobalId = u32; }
index_vec::define_index_type! {
    /// An instruction of the LLVM module. One site lowers to any number of [`Inst`]s.
    pub struct SiteId = u32;
}
