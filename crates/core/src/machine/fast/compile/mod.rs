//! Compiles a hot function to x86-64, each instruction by a fixed template.
//!
//! Invariant: a template does exactly what the instruction's operation does, or changes nothing and
//! jumps to that operation. Every register is in its frame between two instructions, and the code has
//! no stack frame, so compiled code and operations can hand over at any instruction.

#[macro_use]
mod emitter;

mod access;
mod arithmetic;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use dynasmrt::ExecutableBuffer;
use index_vec::IndexVec;
use klee_ir::{EdgeId, FunctionId, Inst, Operand, Pc, Program};

use self::emitter::{Emitter, Kind};
use super::operands::Operands;
use super::threaded::{Code, Scope};
use crate::image::Image;

/// A function is compiled once this many slices have ended in it, and this many more for each of its
/// instructions. They have then taken several times as long as compiling does.
const LEAST_SLICES: u32 = 200;
const SLICES_PER_INSTRUCTION: u32 = 4;

pub(super) struct Compiler(IndexVec<FunctionId, Function>);

#[derive(Default)]
struct Function {
    slices: AtomicU32,
    /// `None` inside if the function has nothing to compile, or the host allows no new code.
    machine_code: OnceLock<Option<ExecutableBuffer>>,
}

impl Compiler {
    pub fn new(program: &Program) -> Self {
        Self(
            program
                .functions
                .iter()
                .map(|_| Function::default())
                .collect(),
        )
    }

    /// Notes that a slice has ended in `function`.
    #[inline]
    pub fn note_slice(&self, image: &Image, code: &Code, function: FunctionId) {
        let Function {
            slices,
            machine_code,
        } = &self.0[function];
        if machine_code.get().is_none()
            && let Some(body) = &image.program.functions[function].body
        {
            let length = body.code.end.raw() - body.code.start.raw();
            if slices.fetch_add(1, Relaxed) >= LEAST_SLICES + SLICES_PER_INSTRUCTION * length {
                self.compile(image, code, function);
            }
        }
    }

    #[cold]
    pub fn compile(&self, image: &Image, code: &Code, function: FunctionId) {
        self.0[function].machine_code.get_or_init(|| {
            let (program, config) = (&image.program, &image.config);
            let body = program.functions[function].body.as_ref()?;
            let operands = Operands {
                scope: Scope { program, body },
                config,
            };
            let mut emitter = Emitter::new(operands, code)?;
            for pc in (body.code.start.index()..body.code.end.index()).map(Pc::new) {
                emitter.begin(pc);
                if !code.has_operation(pc) || instruction(&mut emitter, pc).is_none() {
                    emitter.hand_over();
                }
            }
            emitter.install()
        });
    }
}

/// Gives `None`, having emitted nothing, if the instruction has no template.
fn instruction(emitter: &mut Emitter, pc: Pc) -> Option<()> {
    let inst = &emitter.operands.scope.program.code[pc];
    match *inst {
        Inst::Jump { .. } | Inst::Branch { .. } if emitter.operands.loops_uncounted(pc) => None,
        Inst::Jump { edge } => {
            emitter.operands.scope.jump(edge)?;
            emitter.take(edge, true);
            Some(())
        }
        Inst::Branch {
            condition,
            on_true,
            on_false,
        } => {
            emitter.operands.sides(pc, condition)?;
            branch(emitter, condition, [on_true, on_false])
        }
        Inst::Address { .. } | Inst::Load { .. } | Inst::Store { .. } => {
            access::emit(emitter, inst)
        }
        _ => arithmetic::emit(emitter, inst),
    }
}

fn branch(
    emitter: &mut Emitter,
    condition: Operand,
    [on_true, on_false]: [EdgeId; 2],
) -> Option<()> {
    let condition = emitter.operands.plain(condition)?;
    emitter.require(condition, Kind::Word);
    emitter.load(emitter::RAX, condition);
    let other = emitter.assembler.new_dynamic_label();
    asm!(emitter; test rax, rax; jz =>other);
    emitter.take(on_true, false);
    asm!(emitter; =>other);
    emitter.take(on_false, true);
    Some(())
}
