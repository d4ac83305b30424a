//! Memory-mapped registers: declares them, and has each volatile read ask whether it reads one.
//!
//! Invariant: a program that has no fixed object is left as it is.

use crate::LoadConfig;
use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};

const DEFINE: &str = "klee_define_fixed_object";
/// `T f(void *address, T stored)` gives a new input if `address` is a register, and else `stored`.
const READ: &str = "__klee_volatile_read";
/// `void f(void *address, size_t size)` fills the range with a new input if it is in a register.
const READ_RANGE: &str = "__klee_volatile_copy";

/// Declares the registers of `--mmio`, at the start of the run.
pub fn define(module: &Module, body: &Builder, config: &LoadConfig) {
    let word = module.context.integer(module.data_layout().pointer_width());
    let ty = module.context.void().function(&[word, word]);
    for range in &config.registers {
        let arguments = [range.start, range.end - range.start].map(|it| word.constant(it));
        body.call(ty, module.global_or_declare(DEFINE, ty), &arguments);
    }
}

pub fn watch_volatile_reads(module: &Module, config: &LoadConfig) {
    if config.registers.is_empty()
        && !(config.fixed_objects_change && module.global(DEFINE).is_some())
    {
        return;
    }
    for function in module.defined_functions() {
        let instructions = Vec::from_iter(function.instructions());
        for pair in instructions.windows(2) {
            let (instruction, next) = (pair[0], pair[1]);
            if instruction.opcode() == Some(Opcode::LLVMLoad) && instruction.is_volatile() {
                watch_load(module, instruction, next);
            } else if instruction.calls("llvm.memcpy") && !instruction.operand(3).is_zero() {
                let source = [instruction.operand(1), instruction.operand(2)];
                watch_range(module, instruction, source);
            }
        }
    }
}

fn watch_load(module: &Module, load: Value, next: Value) {
    let (address, ty) = (load.operand(0), load.ty());
    if address.is_variable() || address.opcode() == Some(Opcode::LLVMAlloca) {
        return;
    }
    if !matches!(
        ty.kind(),
        TypeKind::Integer(_) | TypeKind::Float(_) | TypeKind::Pointer
    ) {
        let size = module
            .context
            .integer(64)
            .constant(module.data_layout().size_of(ty));
        return watch_range(module, load, [address, size]);
    }
    let signature = ty.function(&[address.ty(), ty]);
    let callee = module.global_or_declare(READ, signature);
    let read = Builder::before(module.context, next).call(signature, callee, &[address, load]);
    load.replace_uses(read);
    read.set_operand(1, load);
}

fn watch_range(module: &Module, reader: Value, range: [Value; 2]) {
    let signature = module.context.void().function(&range.map(Value::ty));
    let callee = module.global_or_declare(READ_RANGE, signature);
    Builder::before(module.context, reader).call(signature, callee, &range);
}
