//! How much of the native stack a call of a function takes.
//!
//! Invariant: the size is one that the native frame has at least, so a stack that the sizes
//! overflow does so natively too.

use crate::llvm::{DataLayout, Opcode, Value};

/// The stack is aligned to this at each call, which also makes room for the return address.
const FRAME_ALIGNMENT: u64 = 16;

/// Whether `alloca` takes its room each time that it runs, and not as part of the frame.
pub fn is_dynamic(alloca: Value) -> bool {
    let entry = alloca.block().function().blocks().next();
    !alloca.operand(0).is_constant() || entry != Some(alloca.block())
}

pub fn frame_size(function: Value, layout: &DataLayout, is_optimised: bool) -> u32 {
    // Such a call may become a jump, after which the frame is gone.
    if is_optimised && function.instructions().any(Value::is_marked_tail) {
        return 0;
    }
    let entry = function.blocks().take(1).flat_map(|it| it.instructions());
    let allocas = entry.filter(|it| it.opcode() == Some(Opcode::LLVMAlloca));
    let sizes = allocas.filter_map(|alloca| {
        let count = alloca.operand(0).literal()?.to_u64()?;
        Some(
            layout
                .size_of(alloca.allocated_type())
                .saturating_mul(count),
        )
    });
    // An optimiser lets variables of different scopes share their room.
    let locals = match is_optimised {
        true => sizes.max().unwrap_or(0),
        false => sizes.fold(0, u64::saturating_add),
    };
    let linkage = u64::from(layout.pointer_width() / 8);
    let size = (locals.min(u32::MAX.into()) + linkage).next_multiple_of(FRAME_ALIGNMENT);
    size.try_into().unwrap_or(u32::MAX)
}
