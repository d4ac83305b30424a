//! Tells code as the front end wrote it from code that an optimiser has been through.

use super::body::promotable_accesses;
use crate::llvm::{Opcode, SOURCE_ATTRIBUTE, Value};

/// Whether an optimiser may have speculated instructions in `function`.
///
/// The code is asked before the debug information, which records only the `-O` flag: that is
/// wrong after `-disable-llvm-passes`, and after `opt`.
pub fn was_optimised(function: Value) -> bool {
    if function.has_attribute("optnone") || function.has_attribute(SOURCE_ATTRIBUTE) {
        return false;
    }
    let has_inferred_facts = function.has_local_unnamed_address()
        || function.has_attribute("nosync")
        || function.instructions().any(Value::is_marked_tail);
    if has_inferred_facts {
        return true;
    }
    // Promoting such locals is the first thing that any pipeline does.
    let is_plain_local = |alloca: Value| {
        alloca.opcode() == Some(Opcode::LLVMAlloca)
            && promotable_accesses(alloca).is_some_and(|accesses| {
                accesses.iter().any(|access| {
                    access.opcode() == Some(Opcode::LLVMStore) && !access.is_volatile()
                })
            })
    };
    if function
        .blocks()
        .take(1)
        .flat_map(|entry| entry.instructions())
        .any(is_plain_local)
    {
        return false;
    }
    let described = function.subprogram().map(|node| node.facts().is_optimised);
    described.unwrap_or_else(|| {
        // Only moving code between blocks or into a `select` speculates it.
        let selects = |instruction: Value| {
            matches!(
                instruction.opcode(),
                Some(Opcode::LLVMSelect | Opcode::LLVMFreeze)
            )
        };
        let is_straight =
            function.blocks().nth(1).is_none() && !function.instructions().any(selects);
        let is_from_o0 =
            function.has_attribute("noinline") && function.has_attribute("frame-pointer");
        !is_straight && !is_from_o0
    })
}
