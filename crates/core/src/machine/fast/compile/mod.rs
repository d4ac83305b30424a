//! Compiles a hot function to x86-64, each instruction by a fixed template.
//!
//! Invariant: a template does exactly what the instruction's operation does, or changes nothing and
//! jumps to that operation. Every register is in its frame between two instructions, and the code has
//! no stack frame, so compiled code and operations can hand over at any instruction.

mod loops;

#[macro_use]
mod emitter;

mod access;
mod arithmetic;
mod calls;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use dynasmrt::ExecutableBuffer;
use index_vec::IndexVec;
use klee_concrete::words::Words;
use klee_ir::{EdgeId, FunctionId, Inst, Operand, Pc, Program, Switch};
use rustc_hash::FxHashMap;

use self::emitter::Emitter;
use self::loops::{GuardedLoops, Kind};
use super::calls::Calls;
use super::operands::Operands;
use super::threaded::{Code, Scope};
use crate::image::Image;

/// A function is compiled once this many slices have ended in it, and one more for each of its
/// instructions. They have then taken about as long as compiling does.
const LEAST_SLICES: u32 = 30;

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
    pub fn note_slice(&self, image: &Image, code: &Code, calls: &Calls, function: FunctionId) {
        let Function {
            slices,
            machine_code,
        } = &self.0[function];
        if machine_code.get().is_none()
            && let Some(body) = &image.program.functions[function].body
        {
            let length = body.code.end.raw() - body.code.start.raw();
            if slices.fetch_add(1, Relaxed) >= LEAST_SLICES + length {
                self.compile(image, code, calls, function);
            }
        }
    }

    #[cold]
    pub fn compile(&self, image: &Image, code: &Code, calls: &Calls, function: FunctionId) {
        self.0[function].machine_code.get_or_init(|| {
            let (program, config) = (&image.program, &image.config);
            let body = program.functions[function].body.as_ref()?;
            let operands = Operands {
                scope: Scope { program, body },
                config,
            };
            is_x86_feature_detected!("popcnt").then_some(())?;
            // A first pass, whose code is dropped, tells where guards would have to run again.
            let handed_over = function_body(
                &mut Emitter::new(operands, code, &Default::default())?,
                calls,
            );
            let loops = GuardedLoops::choose(operands.scope, &handed_over);
            let mut emitter = Emitter::new(operands, code, &loops)?;
            function_body(&mut emitter, calls);
            emitter.install(calls)
        });
    }
}

/// Emits all instructions, and gives those at which the function's code is left.
fn function_body(emitter: &mut Emitter, calls: &Calls) -> Vec<Pc> {
    let (Scope { program, body }, mut leaving) = (emitter.operands.scope, Vec::new());
    for pc in (body.code.start.index()..body.code.end.index()).map(Pc::new) {
        emitter.begin(pc);
        let is_left = !emitter.code.has_operation(pc) || instruction(emitter, calls, pc).is_none();
        if is_left {
            emitter.hand_over();
        }
        calls::landing(emitter, calls, pc);
        leaving.extend((is_left || matches!(program.code[pc], Inst::Call(_))).then_some(pc));
    }
    leaving
}

/// Gives `None`, having emitted nothing, if the instruction has no template.
fn instruction(emitter: &mut Emitter, calls: &Calls, pc: Pc) -> Option<()> {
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
        Inst::Call(ref call) => calls::call(emitter, calls, pc, call),
        Inst::Return { ref values, .. } => calls::leave(emitter, calls, values),
        Inst::Switch(ref cases) if cases.width <= 64 => switch(emitter, cases),
        Inst::Address { .. } | Inst::Load { .. } | Inst::Store { .. } => {
            access::emit(emitter, inst)
        }
        _ => arithmetic::emit(emitter, inst),
    }
}

fn switch(emitter: &mut Emitter, switch: &Switch) -> Option<()> {
    let value = emitter.operands.plain(switch.value)?;
    emitter.require(value, Kind::Word);
    emitter.load(emitter::RAX, value);
    let mut labels = FxHashMap::default();
    let mut label_of =
        |edge| *(labels.entry(edge)).or_insert_with(|| emitter.assembler.new_dynamic_label());
    let cases = switch.cases.iter();
    let cases = Vec::from_iter(cases.map(|(case, edge)| (case.low_u64(), label_of(*edge))));
    let default = label_of(switch.default);
    emitter.search(&cases, default);
    for (edge, label) in labels {
        asm!(emitter; =>label);
        emitter.take(edge, false);
    }
    Some(())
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
