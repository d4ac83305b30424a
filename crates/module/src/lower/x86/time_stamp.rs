//! The counter that `rdtsc` reads.
//!
//! Invariant: it depends on the path alone, and grows at each reading, so a loop that waits for
//! it ends.

use klee_basic::BinaryOp;

use crate::llvm::{Module, Value};
use crate::lower::emit::{Bits, Emitter};
use crate::lower::{Lowered, unsupported};
use klee_ir::Caveat;

/// The name of the global variable that holds the counter.
pub const TIME_STAMP_COUNTER: &str = "klee.time_stamp_counter";

const CYCLES_PER_READING: u64 = 1000;

/// Defines the counter if the module may read it.
pub fn add_time_stamp_counter(module: &Module) {
    let reads_counter = |instruction: Value| {
        instruction.callee().is_some_and(|callee| {
            callee.is_inline_assembly() && super::assembly::reads_time(&callee.assembly_text())
        })
    };
    let is_needed = module.functions().any(|function| {
        function.name_bytes().starts_with(b"llvm.x86.rdtsc")
            || function.instructions().any(reads_counter)
    });
    if is_needed && module.global(TIME_STAMP_COUNTER).is_none() {
        let ty = module.context.integer(64);
        module
            .declare(TIME_STAMP_COUNTER, ty)
            .set_initialiser(ty.zero());
    }
}

pub fn read(emit: &mut Emitter) -> Lowered<Bits> {
    let Some(counter) = emit.unit.time_stamp_counter.clone() else {
        return unsupported("instruction", "rdtsc");
    };
    emit.caveat(Caveat::Fixed("the processor's time stamps".into()));
    let counter = emit.intern(counter);
    let before = emit.load(64, counter, 0, 8);
    let now = emit.binary_word(BinaryOp::Add, before, CYCLES_PER_READING);
    emit.store(now, counter, 0);
    Ok(now)
}
