//! The width of what a register holds, found from the code that will read it.
//!
//! A concrete register does not know its width, and merging has to make a term of it.

use klee_basic::Width;
use klee_module::ir::{Callee, EdgeId, Inst, Operand, Pc, Program, Reg};
use rustc_hash::FxHashSet;

/// `None` if the register is dead at `pc`. With `is_in_call`, the call there has read its operands.
pub(super) fn live_width(
    program: &Program,
    register: Reg,
    pc: Pc,
    is_in_call: bool,
) -> Option<Width> {
    let (mut pending, mut seen) = (vec![(pc, register, is_in_call)], FxHashSet::default());
    while let Some((pc, register, has_read)) = pending.pop() {
        if !seen.insert((pc, register, has_read)) {
            continue;
        }
        let inst = &program.code[pc];
        let read = reads(program, inst)
            .into_iter()
            .find(|(operand, _)| *operand == Operand::Reg(register));
        if let (Some((_, width)), false) = (read, has_read) {
            return Some(width);
        }
        let mut follow = |edge: EdgeId| pending.push((program.edges[edge].target, register, false));
        match inst {
            Inst::Jump { edge } => follow(*edge),
            Inst::Branch {
                on_true, on_false, ..
            } => [*on_true, *on_false].into_iter().for_each(follow),
            Inst::Switch(switch) => switch
                .cases
                .iter()
                .map(|(_, edge)| *edge)
                .chain([switch.default])
                .for_each(follow),
            Inst::Call(call) => {
                let survives = call.results.iter().all(|(result, _)| *result != register);
                call.unwind
                    .into_iter()
                    .chain(survives.then_some(call.next))
                    .for_each(follow);
            }
            Inst::Return { .. } | Inst::Resume { .. } | Inst::Trap(_) => {}
            // A plain copy states no width, so its result is followed too.
            Inst::Move { dst, src } | Inst::Freeze { dst, src }
                if *src == Operand::Reg(register) =>
            {
                pending.extend([(pc + 1, *dst, false), (pc + 1, register, false)]);
            }
            _ if overwrites(inst, register) => {}
            _ => pending.push((pc + 1, register, false)),
        }
    }
    None
}

fn overwrites(inst: &Inst, register: Reg) -> bool {
    match inst {
        Inst::Move { dst, .. }
        | Inst::Binary { dst, .. }
        | Inst::Unary { dst, .. }
        | Inst::Compare { dst, .. }
        | Inst::Resize { dst, .. }
        | Inst::Extract { dst, .. }
        | Inst::Concat { dst, .. }
        | Inst::Select { dst, .. }
        | Inst::Freeze { dst, .. }
        | Inst::Guard { dst, .. }
        | Inst::Float { dst, .. }
        | Inst::Alloca { dst, .. }
        | Inst::StackSave { dst }
        | Inst::Address { dst, .. }
        | Inst::ThreadLocal { dst, .. }
        | Inst::Load { dst, .. } => *dst == register,
        Inst::LandingPad(pad) => [pad.exception, pad.selector].contains(&register),
        _ => false,
    }
}

/// The operands whose width the instruction states.
fn reads(program: &Program, inst: &Inst) -> Vec<(Operand, Width)> {
    let pointer_width = program.pointer_width;
    match *inst {
        Inst::Binary {
            width, lhs, rhs, ..
        }
        | Inst::Compare {
            width, lhs, rhs, ..
        } => vec![(lhs, width), (rhs, width)],
        Inst::Unary { width, src, .. }
        | Inst::Resize {
            from: width, src, ..
        }
        | Inst::Extract {
            from: width, src, ..
        } => vec![(src, width)],
        Inst::Concat {
            parts: ref operands,
            ..
        }
        | Inst::Return {
            values: ref operands,
            ..
        } => operands.to_vec(),
        Inst::Select {
            width,
            condition,
            on_true,
            on_false,
            ..
        } => vec![(condition, 1), (on_true, width), (on_false, width)],
        Inst::Guard {
            width, src, valid, ..
        } => vec![(src, width), (valid, 1)],
        Inst::Float { op, ref args, .. } => {
            args.iter().map(|arg| (*arg, op.operand_width())).collect()
        }
        Inst::Alloca { count: operand, .. }
        | Inst::StackRestore { mark: operand }
        | Inst::Lifetime {
            pointer: operand, ..
        }
        | Inst::ThreadLocal {
            pointer: operand, ..
        }
        | Inst::Load {
            pointer: operand, ..
        }
        | Inst::VaStart { list: operand } => vec![(operand, pointer_width)],
        Inst::Address { base, index, .. } => index
            .map(|index| (index.value, index.width))
            .into_iter()
            .chain([(base, pointer_width)])
            .collect(),
        Inst::Store {
            width,
            src,
            pointer,
            ..
        } => vec![(src, width), (pointer, pointer_width)],
        Inst::Copy {
            to, from, length, ..
        } => [to, from, length]
            .map(|operand| (operand, pointer_width))
            .to_vec(),
        Inst::Fill { to, byte, length } => {
            vec![(to, pointer_width), (byte, 8), (length, pointer_width)]
        }
        Inst::Branch { condition, .. } => vec![(condition, 1)],
        Inst::Switch(ref switch) => vec![(switch.value, switch.width)],
        Inst::Call(ref call) => {
            let callee = match call.callee {
                Callee::Pointer(pointer) => Some((pointer, pointer_width)),
                Callee::Direct(_) => None,
            };
            call.args
                .iter()
                .map(|arg| (arg.value, arg.scalar.width))
                .chain(callee)
                .collect()
        }
        Inst::Resume {
            exception,
            selector,
        } => vec![(exception, pointer_width), (selector, 32)],
        Inst::Move { .. }
        | Inst::Freeze { .. }
        | Inst::StackSave { .. }
        | Inst::Atomic
        | Inst::Jump { .. }
        | Inst::LandingPad(_)
        | Inst::Trap(_) => Vec::new(),
    }
}
