//! Turns the checks that clang has put into a source file into the engine's own.
//!
//! The driver compiles a source with sanitizers but with none of LLVM's passes. The front end then
//! decides, as it does for a native build, which indices, sums and conversions are checked, and
//! writes each check as a branch to a trap.
//!
//! Invariant: afterwards none of those branches is left, so the paths and the coverage are those of
//! the source. In such a function exactly the checked arithmetic has the flag `nsw`.

use super::optimise::run_passes;
use crate::LoadConfig;
use crate::error::LoadError;
use crate::llvm::{Block, Builder, Module, Opcode, SOURCE_ATTRIBUTE, TypeKind, Value};
use crate::lower::check_function_name;
use klee_ir::Hazard;

/// What a trap stands for.
#[derive(Clone, Copy)]
enum Checked {
    Arithmetic,
    /// The engine checks every division itself.
    Division,
    Other(Hazard),
}

pub fn adopt_checks(module: &mut Module, config: &LoadConfig) -> Result<(), LoadError> {
    let functions = module.defined_functions();
    let sources = Vec::from_iter(functions.filter(|it| it.has_attribute(SOURCE_ATTRIBUTE)));
    if sources.is_empty() {
        return Ok(());
    }
    module.with_debug_calls(|| {
        sources
            .iter()
            .for_each(|&function| rewrite(module, function))
    });
    let needs_passes = |function: &Value| {
        function.has_attribute("alwaysinline") || function.has_attribute("presplitcoroutine")
    };
    match sources.iter().any(needs_passes) {
        true => run_passes(module, "default<O0>", config),
        false => Ok(()),
    }
}

fn rewrite(module: &Module, function: Value) {
    use Opcode::{LLVMAdd, LLVMMul, LLVMShl, LLVMSub};
    for instruction in function.instructions() {
        if let Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl) = instruction.opcode() {
            instruction.set_no_signed_wrap(false);
        }
    }
    let traps = function
        .blocks()
        .filter(|&block| checked_by(block).is_some());
    let traps = Vec::from_iter(traps);
    let branches = function.blocks().filter_map(Block::terminator);
    let branches = branches.filter(|branch| {
        branch.opcode() == Some(Opcode::LLVMBr)
            && branch.successors().count() == 2
            && branch.successor(0).as_value().users().count() == 1
            && branch.successor(0).phis().next().is_none()
    });
    for branch in Vec::from_iter(branches) {
        if let Some(checked) = checked_by(branch.successor(1)) {
            replace_check(module, branch, checked);
        }
    }
    for trap in traps {
        if trap.as_value().users().next().is_none() {
            trap.delete();
        }
    }
}

/// The numbers are those that clang 13 to 22 give the handlers of UndefinedBehaviorSanitizer.
fn checked_by(block: Block) -> Option<Checked> {
    let mut instructions = block.instructions();
    let trap = instructions.find(|instruction| !instruction.calls("llvm.dbg."))?;
    let number = trap.calls("llvm.ubsantrap").then(|| trap.operand(0))?;
    Some(match number.literal()?.low_u64() {
        0 | 12 | 13 | 21 => Checked::Arithmetic,
        3 => Checked::Division,
        5 => Checked::Other(Hazard::FloatCast),
        8 => Checked::Other(Hazard::ZeroCount),
        18 => Checked::Other(Hazard::ArrayIndex),
        _ => return None,
    })
}

/// `branch` goes on to its first successor if the operation is valid.
fn replace_check(module: &Module, branch: Value, checked: Checked) {
    let (is_valid, block, rest) = (branch.operand(0), branch.block(), branch.successor(0));
    let mut unused = Vec::new();
    match checked {
        Checked::Arithmetic => match flag_arithmetic(module, is_valid) {
            Some(replaced) => unused.extend(replaced),
            None => return,
        },
        Checked::Division => {}
        Checked::Other(_) if is_valid.literal().is_some_and(|truth| !truth.is_zero()) => {}
        Checked::Other(Hazard::ArrayIndex) if accesses_whole_object(module, is_valid, rest) => {}
        Checked::Other(hazard) => {
            let ty = module.context.void().function(&[is_valid.ty()]);
            let check = module.global_or_declare(check_function_name(hazard), ty);
            check.add_attribute("nounwind");
            Builder::before(module.context, branch).call(ty, check, &[is_valid]);
        }
    }
    branch.erase();
    unused.into_iter().for_each(Value::erase);
    block.absorb(module.context, rest);
}

/// Makes an instruction with `nsw` of the `llvm.s*.with.overflow` that `is_valid` tests, and gives
/// the instructions that this leaves unused, each before those that it uses.
fn flag_arithmetic(module: &Module, is_valid: Value) -> Option<Vec<Value>> {
    let is = |value: Value, opcode| value.is_instruction() && value.opcode() == Some(opcode);
    let overflows = is(is_valid, Opcode::LLVMXor).then(|| is_valid.operand(0))?;
    let call = is(overflows, Opcode::LLVMExtractValue).then(|| overflows.operand(0))?;
    let operations = [
        ("llvm.sadd.with.", Opcode::LLVMAdd),
        ("llvm.ssub.with.", Opcode::LLVMSub),
        ("llvm.smul.with.", Opcode::LLVMMul),
    ];
    let (_, opcode) = operations.into_iter().find(|(name, _)| call.calls(name))?;
    let results = Vec::from_iter(call.users().filter(|&user| user != overflows));
    let is_plain = [is_valid, overflows]
        .iter()
        .all(|it| it.users().count() == 1)
        && (results.iter()).all(|result| result.ty() == call.operand(0).ty());
    if !is_plain {
        return None;
    }
    let builder = Builder::before(module.context, call);
    let exact = builder.without_signed_wrap(opcode, call.operand(0), call.operand(1));
    results.iter().for_each(|result| result.replace_uses(exact));
    Some([&[is_valid, overflows], &results[..], &[call]].concat())
}

/// Whether `is_valid` guards an access to an array that is all of its variable. The engine checks
/// the access itself then, and can say more about it.
fn accesses_whole_object(module: &Module, is_valid: Value, rest: Block) -> bool {
    let is_address = |value: &Value| value.opcode() == Some(Opcode::LLVMGetElementPtr);
    let Some(address) = rest.instructions().take(3).find(is_address) else {
        return false;
    };
    let before_extension = |value: Value| match value.opcode() {
        Some(Opcode::LLVMSExt | Opcode::LLVMZExt) => value.operand(0),
        _ => value,
    };
    let index = before_extension(address.operand(address.operand_count() - 1));
    // Only an access is compared with `<`; an address may be one past the end.
    let guards_access = match is_valid.is_constant() {
        true => index.is_constant(),
        false => is_valid.is_unsigned_less() && before_extension(is_valid.operand(0)) == index,
    };
    let (base, indexed, layout) = (
        address.operand(0),
        address.indexed_type(),
        module.data_layout(),
    );
    let is_local = base.opcode() == Some(Opcode::LLVMAlloca);
    let is_whole = match indexed.kind() {
        _ if is_local && !base.operand(0).is_constant() => base.allocated_type() == indexed,
        TypeKind::Array { .. } if is_local => base.allocated_type() == indexed,
        TypeKind::Array { .. } if base.is_variable() => {
            base.value_type().is_sized()
                && layout.size_of(base.value_type()) == layout.size_of(indexed)
        }
        _ => false,
    };
    guards_access && is_whole
}
