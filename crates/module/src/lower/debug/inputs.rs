//! Finds the calls that make symbolic inputs, and the source type of what each makes symbolic.

use std::sync::Arc;

use klee_ir::{Form, Program, SourceType, SymbolicCall};
use rustc_hash::FxHashMap;

use super::{Locals, types};
use crate::llvm::{DebugNode, Module, Opcode, TypeKind, Value};
use crate::lower::symbols::Symbols;

const MAKE_SYMBOLIC: &str = "klee_make_symbolic";
/// Each of these takes its input's name as its last argument.
const INPUT_FUNCTIONS: [&str; 3] = [MAKE_SYMBOLIC, "klee_int", "klee_range"];

/// The calls whose input has a constant name, by that name.
pub fn symbolic_calls(
    module: &Module,
    symbols: &Symbols,
    program: &Program,
) -> FxHashMap<Vec<u8>, Vec<SymbolicCall>> {
    let mut calls = FxHashMap::<_, Vec<_>>::default();
    let mut targets = Targets::default();
    for name in INPUT_FUNCTIONS {
        let Some(callee) = module.global(name) else {
            continue;
        };
        for call in callee.users() {
            if !call.is_instruction() || call.callee() != Some(callee) {
                continue;
            }
            let arguments = Vec::from_iter(call.arguments());
            let Some(input) = arguments
                .last()
                .and_then(|it| string(*it, symbols, program))
            else {
                continue;
            };
            calls.entry(input).or_default().push(match arguments[..] {
                [pointer, size, ..] if name == MAKE_SYMBOLIC => SymbolicCall {
                    target: targets.of(pointer, call.block().function()),
                    has_computed_size: !size.is_constant(),
                },
                _ => SymbolicCall {
                    target: Some(Arc::new(SourceType {
                        bits: 32,
                        form: Form::Integer { is_signed: true },
                    })),
                    has_computed_size: false,
                },
            });
        }
    }
    calls
}

/// The C string with which the global variable `pointer` starts.
fn string(pointer: Value, symbols: &Symbols, program: &Program) -> Option<Vec<u8>> {
    let global = &program.globals[symbols.variable_id(pointer)?];
    let (0, bytes) = global.initialiser.as_ref()?.runs.first()? else {
        return None;
    };
    Some(bytes.split(|byte| *byte == 0).next()?.to_vec())
}

/// Tells what pointers point to. It reads each function's variables and each type only once.
#[derive(Default)]
struct Targets {
    locals: FxHashMap<Value, Locals>,
    types: FxHashMap<DebugNode, Option<Arc<SourceType>>>,
}

impl Targets {
    /// The type at `pointer`, which is a variable's address or the value of a pointer variable.
    fn of(&mut self, pointer: Value, function: Value) -> Option<Arc<SourceType>> {
        if let Some(ty) = self.declared_type(pointer, function) {
            return self.read(ty);
        }
        match pointer.opcode().filter(|_| pointer.is_instruction())? {
            Opcode::LLVMAlloca => match pointer.allocated_type().kind() {
                TypeKind::Integer(width) => Some(Arc::new(SourceType {
                    bits: width.into(),
                    form: Form::Word,
                })),
                _ => None,
            },
            Opcode::LLVMLoad => {
                let variable = self.declared_type(pointer.operand(0), function)?;
                self.read(types::underlying(variable)?.ty()?)
            }
            // An array decays to a pointer to its first element.
            Opcode::LLVMGetElementPtr if pointer.operands().skip(1).all(is_zero) => {
                let variable = self.declared_type(pointer.operand(0), function)?;
                (self.read(variable)).filter(|ty| matches!(ty.form, Form::Array(_)))
            }
            _ => None,
        }
    }

    /// The type of the variable that lies at `address`.
    fn declared_type(&mut self, address: Value, function: Value) -> Option<DebugNode> {
        let variable = if address.is_variable() {
            address.described_variable()?
        } else {
            let locals = self.locals.entry(function);
            *locals
                .or_insert_with(|| super::locals(function))
                .get(&address)?
        };
        variable.facts().ty()
    }

    fn read(&mut self, ty: DebugNode) -> Option<Arc<SourceType>> {
        let known = self.types.entry(ty);
        known
            .or_insert_with(|| types::read(ty).map(Arc::new))
            .clone()
    }
}

fn is_zero(index: Value) -> bool {
    index.is_constant() && index.is_zero()
}
