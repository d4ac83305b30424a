//! Walks over the operands, results and edges of an instruction.
//!
//! Invariant: passes and analyses learn these from here, and match on no opcode for them.

use klee_basic::Width;

use super::{Callee, EdgeId, FunctionId, Inst, Operand, Reg};

impl Inst {
    pub fn visit_operands(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match self {
            Self::Move { src, .. }
            | Self::Unary { src, .. }
            | Self::Resize { src, .. }
            | Self::Extract { src, .. }
            | Self::Freeze { src, .. }
            | Self::Alloca { count: src, .. }
            | Self::StackRestore { mark: src }
            | Self::Lifetime { pointer: src, .. }
            | Self::ThreadLocal { pointer: src, .. }
            | Self::Load { pointer: src, .. }
            | Self::VaStart { list: src }
            | Self::Check { valid: src, .. }
            | Self::Branch { condition: src, .. } => visit(src),
            Self::Binary { lhs, rhs, .. } | Self::Compare { lhs, rhs, .. } => {
                [lhs, rhs].into_iter().for_each(visit);
            }
            Self::Guard { src, valid, .. } => [src, valid].into_iter().for_each(visit),
            Self::Store { src, pointer, .. } => [src, pointer].into_iter().for_each(visit),
            Self::Resume {
                exception,
                selector,
            } => [exception, selector].into_iter().for_each(visit),
            Self::Select {
                condition,
                on_true,
                on_false,
                ..
            } => {
                [condition, on_true, on_false].into_iter().for_each(visit);
            }
            Self::Copy {
                to, from, length, ..
            } => [to, from, length].into_iter().for_each(visit),
            Self::Fill { to, byte, length } => [to, byte, length].into_iter().for_each(visit),
            Self::Concat { parts, .. } | Self::Return { values: parts, .. } => {
                parts.iter_mut().for_each(|(part, _)| visit(part));
            }
            Self::Float { args, .. } => args.iter_mut().for_each(visit),
            Self::Address { base, index, .. } => {
                visit(base);
                index.iter_mut().for_each(|index| visit(&mut index.value));
            }
            Self::Switch(switch) => visit(&mut switch.value),
            Self::Call(call) => {
                if let Callee::Pointer(pointer) = &mut call.callee {
                    visit(pointer);
                }
                call.args
                    .iter_mut()
                    .for_each(|argument| visit(&mut argument.value));
            }
            Self::StackSave { .. }
            | Self::Atomic
            | Self::Caveat(_)
            | Self::Jump { .. }
            | Self::LandingPad(_)
            | Self::Trap(_) => {}
        }
    }

    pub fn visit_results(&mut self, mut visit: impl FnMut(&mut Reg)) {
        match self {
            Self::Move { dst, .. }
            | Self::Binary { dst, .. }
            | Self::Unary { dst, .. }
            | Self::Compare { dst, .. }
            | Self::Resize { dst, .. }
            | Self::Extract { dst, .. }
            | Self::Concat { dst, .. }
            | Self::Select { dst, .. }
            | Self::Freeze { dst, .. }
            | Self::Guard { dst, .. }
            | Self::Float { dst, .. }
            | Self::Alloca { dst, .. }
            | Self::StackSave { dst }
            | Self::Address { dst, .. }
            | Self::ThreadLocal { dst, .. }
            | Self::Load { dst, .. } => visit(dst),
            Self::Call(call) => call.results.iter_mut().for_each(|(dst, _)| visit(dst)),
            Self::LandingPad(pad) => [&mut pad.exception, &mut pad.selector]
                .into_iter()
                .for_each(visit),
            Self::StackRestore { .. }
            | Self::Lifetime { .. }
            | Self::Check { .. }
            | Self::Store { .. }
            | Self::Copy { .. }
            | Self::Fill { .. }
            | Self::VaStart { .. }
            | Self::Atomic
            | Self::Caveat(_)
            | Self::Jump { .. }
            | Self::Branch { .. }
            | Self::Switch(_)
            | Self::Return { .. }
            | Self::Resume { .. }
            | Self::Trap(_) => {}
        }
    }

    /// The operands whose width the instruction states.
    pub fn sized_operands(&self, pointer_width: Width) -> Vec<(Operand, Width)> {
        match *self {
            Self::Binary {
                width, lhs, rhs, ..
            }
            | Self::Compare {
                width, lhs, rhs, ..
            } => vec![(lhs, width), (rhs, width)],
            Self::Unary { width, src, .. }
            | Self::Resize {
                from: width, src, ..
            }
            | Self::Extract {
                from: width, src, ..
            } => vec![(src, width)],
            Self::Concat {
                parts: ref operands,
                ..
            }
            | Self::Return {
                values: ref operands,
                ..
            } => operands.to_vec(),
            Self::Select {
                width,
                condition,
                on_true,
                on_false,
                ..
            } => vec![(condition, 1), (on_true, width), (on_false, width)],
            Self::Guard {
                width, src, valid, ..
            } => vec![(src, width), (valid, 1)],
            Self::Float { op, ref args, .. } => {
                args.iter().map(|arg| (*arg, op.operand_width())).collect()
            }
            Self::Alloca { count: operand, .. }
            | Self::StackRestore { mark: operand }
            | Self::Lifetime {
                pointer: operand, ..
            }
            | Self::ThreadLocal {
                pointer: operand, ..
            }
            | Self::Load {
                pointer: operand, ..
            }
            | Self::VaStart { list: operand } => vec![(operand, pointer_width)],
            Self::Address { base, index, .. } => index
                .map(|index| (index.value, index.width))
                .into_iter()
                .chain([(base, pointer_width)])
                .collect(),
            Self::Store {
                width,
                src,
                pointer,
                ..
            } => vec![(src, width), (pointer, pointer_width)],
            Self::Copy {
                to, from, length, ..
            } => [to, from, length]
                .map(|operand| (operand, pointer_width))
                .to_vec(),
            Self::Fill { to, byte, length } => {
                vec![(to, pointer_width), (byte, 8), (length, pointer_width)]
            }
            Self::Branch { condition, .. }
            | Self::Check {
                valid: condition, ..
            } => vec![(condition, 1)],
            Self::Switch(ref switch) => vec![(switch.value, switch.width)],
            Self::Call(ref call) => {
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
            Self::Resume {
                exception,
                selector,
            } => vec![(exception, pointer_width), (selector, 32)],
            Self::Move { .. }
            | Self::Freeze { .. }
            | Self::StackSave { .. }
            | Self::Atomic
            | Self::Caveat(_)
            | Self::Jump { .. }
            | Self::LandingPad(_)
            | Self::Trap(_) => Vec::new(),
        }
    }

    /// Whether it never simply goes on to the instruction after it.
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Self::Jump { .. }
                | Self::Branch { .. }
                | Self::Switch(_)
                | Self::Call(_)
                | Self::Return { .. }
                | Self::Resume { .. }
                | Self::Trap(_)
        )
    }

    pub fn direct_callee(&self) -> Option<FunctionId> {
        match self {
            Self::Call(call) if let Callee::Direct(function) = call.callee => Some(function),
            _ => None,
        }
    }

    /// An edge that several cases of a switch share is visited once for each.
    pub fn visit_edges(&self, mut visit: impl FnMut(EdgeId)) {
        match self {
            Self::Jump { edge } => visit(*edge),
            Self::Branch {
                on_true, on_false, ..
            } => [*on_true, *on_false].into_iter().for_each(visit),
            Self::Switch(switch) => {
                switch.cases.iter().for_each(|&(_, edge)| visit(edge));
                visit(switch.default);
            }
            Self::Call(call) => [call.next].into_iter().chain(call.unwind).for_each(visit),
            _ => {}
        }
    }
}
