//! The instructions that only compute a register from their operands.
//!
//! Invariant: they neither fork nor fault, whatever the values are, so both tiers run them here.

use klee_ir::{Inst, Operand, Reg};

use crate::value::{Algebra, Marks, Value};

/// The pattern of the instructions for which [`compute`] has a result.
macro_rules! pure_inst {
    () => {
        Inst::Move { .. }
            | Inst::Unary { .. }
            | Inst::Compare { .. }
            | Inst::Resize { .. }
            | Inst::Extract { .. }
            | Inst::Concat { .. }
            | Inst::Select { .. }
            | Inst::Freeze { .. }
    };
}
pub(super) use pure_inst;

/// The instruction's register and its new value.
#[inline(always)]
pub(super) fn compute<'a>(
    algebra: &Algebra,
    inst: &Inst,
    value: impl Fn(Operand) -> &'a Value,
) -> (Reg, Value) {
    match *inst {
        Inst::Move { dst, src } => (dst, value(src).clone()),
        Inst::Unary {
            op,
            width,
            dst,
            src,
        } => (dst, algebra.unary(op, width, value(src))),
        Inst::Compare {
            op,
            width,
            dst,
            lhs,
            rhs,
        } => (dst, algebra.compare(op, width, value(lhs), value(rhs))),
        Inst::Resize {
            signed,
            from,
            to,
            dst,
            src,
        } => (dst, algebra.resize(value(src), from, to, signed)),
        Inst::Extract {
            from,
            offset,
            to,
            dst,
            src,
        } => (dst, algebra.extract(value(src), from, offset, to)),
        Inst::Concat { dst, ref parts } => {
            let parts = parts
                .iter()
                .map(|&(part, width)| (value(part).clone(), width));
            (dst, algebra.concat(parts))
        }
        Inst::Select {
            width,
            dst,
            condition,
            on_true,
            on_false,
        } => {
            let (on_true, on_false) = (value(on_true), value(on_false));
            (
                dst,
                algebra.select(width, value(condition), on_true, on_false),
            )
        }
        Inst::Freeze { dst, src } => {
            let value = value(src);
            (
                dst,
                value.clone().with_marks(Marks::from(value.provenance())),
            )
        }
        _ => unreachable!("the instruction is pure"),
    }
}
