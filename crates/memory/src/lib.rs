//! What a running program keeps its data in: values, objects with their pages, and call stacks.
//!
//! Invariant: cloning any of it is cheap, and nothing here asks a solver or reads a configuration.
//! Whoever calls an access has already made sure that it is in bounds.
//!
//! The modules stand in layers, the lowest first. None names a module of a later layer.

mod value;
mod vector_layout;

mod objects;

mod stack;

pub use objects::{
    Access, Allocator, Barred, Barrier, Barriers, Blank, ConcreteBytes, Contents, MANY_OFFSETS,
    MAX_CONCRETE_SIZE, MAX_OBJECT_SIZE, Memory, Object, ObjectKind, Offset, PageLayout, Piece,
    Regions, Request, Restrictions, Spot, Status, WindowLayout, WindowTable, Windows,
};
pub use stack::{Frame, Stack, StackLayout, Thread};
pub use value::{
    Algebra, Marks, ObjectIndex, Origin, Plain, Poison, PoisonCause, Provenance, Value, ValueLayout,
};
pub use vector_layout::VectorLayout;
