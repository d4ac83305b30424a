//! Walks over the operands, results and edges of an instruction.

use super::{Callee, EdgeId, Inst, Operand, Reg};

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
            | Self::Store { .. }
            | Self::Copy { .. }
            | Self::Fill { .. }
            | Self::VaStart { .. }
            | Self::Atomic
            | Self::Jump { .. }
            | Self::Branch { .. }
            | Self::Switch(_)
            | Self::Return { .. }
            | Self::Resume { .. }
            | Self::Trap(_) => {}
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
