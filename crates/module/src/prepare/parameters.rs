//! Tells whether an entry function can do with what a process starts with.
//!
//! An entry function gets `argc`, `argv` and `envp`. For any other parameter those are one arbitrary
//! value, and a complete run would vouch for all values.

use rustc_hash::FxHashSet;

use crate::dwarf;
use crate::llvm::{DebugNode, NodeKind, Opcode, TypeKind, Value};

/// Whether `function` reads a parameter that is not one of `main`'s, without making it symbolic.
pub fn has_arbitrary_parameters(function: Value) -> bool {
    !takes_command_line(function)
        && (function.parameters()).any(|parameter| is_read(function, parameter))
}

fn takes_command_line(function: Value) -> bool {
    let kinds: Vec<_> = function.parameters().map(|it| it.ty().kind()).collect();
    let is_strings = |index| match parameter_type(function, index) {
        Some(ty) => pointers_to_char(ty) == Some(2),
        // Without debug information, `char **` looks like any other pointer.
        None => function.name().to_lowercase().contains("main"),
    };
    match kinds[..] {
        [TypeKind::Integer(32), TypeKind::Pointer] => is_strings(1),
        [TypeKind::Integer(32), TypeKind::Pointer, TypeKind::Pointer] => {
            is_strings(1) && is_strings(2)
        }
        _ => false,
    }
}

/// The type that the source gives a parameter, if there is debug information.
fn parameter_type(function: Value, index: usize) -> Option<DebugNode> {
    let signature = function.subprogram()?.facts().ty()?;
    // The list starts with the result's type.
    signature.facts().list().nth(index + 1)?
}

/// How many pointers lead from `ty` to a `char`; `None` if they lead to anything else.
fn pointers_to_char(mut ty: DebugNode) -> Option<u32> {
    let (mut pointers, mut seen) = (0, FxHashSet::default());
    while seen.insert(ty) {
        let facts = ty.facts();
        match facts.kind {
            NodeKind::DerivedType => pointers += u32::from(facts.tag == dwarf::TAG_POINTER_TYPE),
            NodeKind::BasicType if facts.name()? == "char" => return Some(pointers),
            _ => break,
        }
        ty = facts.ty()?;
    }
    None
}

/// A parameter that is only stored in a local is not read if nothing else uses that local, or if
/// its next use is to be overwritten or made symbolic.
fn is_read(function: Value, parameter: Value) -> bool {
    let is_in_local = |user: &Value| {
        user.opcode() == Some(Opcode::LLVMStore)
            && user.operand(1).opcode() == Some(Opcode::LLVMAlloca)
    };
    parameter.users().any(|user| match is_in_local(&user) {
        true => is_local_read(function, user),
        // A narrow parameter such as a `bool` is widened first.
        false if user.opcode() == Some(Opcode::LLVMZExt) => is_read(function, user),
        false => true,
    })
}

fn is_local_read(function: Value, store: Value) -> bool {
    let local = store.operand(1);
    // Bitcode with typed pointers casts the local's address before it passes it on.
    let is_cast = |value: Value| value.opcode() == Some(Opcode::LLVMBitCast);
    let is_local = |value: Value| value == local || is_cast(value) && value.operand(0) == local;
    let is_use = |user: &Value| {
        *user != store
            && user.operands().any(is_local)
            && !is_cast(*user)
            && !user.calls("llvm.lifetime.")
    };
    let is_set_by = |user: Value| match user.opcode() {
        Some(Opcode::LLVMStore) => is_local(user.operand(1)),
        _ => user.calls("klee_make_symbolic") && is_local(user.operand(0)),
    };
    // Only the first block is sure to run before all other uses.
    let mut first_block = function.blocks().take(1).flat_map(|it| it.instructions());
    match first_block.find(is_use) {
        Some(first) => !is_set_by(first),
        None => function.instructions().any(|user| is_use(&user)),
    }
}
