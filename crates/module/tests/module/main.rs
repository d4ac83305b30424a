//! Tests of loading and lowering. What the lowered code computes is tested by running it, in
//! `test-suite/programs/instructions`.

mod debug_info;
mod input;
mod intrinsics;
mod invariants;
mod linking;
mod lowering;
mod program;
mod scratch;
