//! The parts of instructions that neither fork nor fault, whatever the values are.
//!
//! Invariant: both tiers run them here, so they cannot differ in these.

use klee_basic::{BinaryOp, Width, word};

use klee_ir::{Inst, Operand, Reg};
use klee_memory::{Algebra, Contents, Marks, Object, Status, Value};

use crate::config::Check;
use crate::image::Image;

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

pub(super) fn begin_or_end_scope(image: &Image, local: &mut Object, starts: bool) {
    let checks = image.config.semantics.checks;
    local.set_status(match starts || !checks.has(Check::Scope) {
        true => Status::Live,
        false => Status::OutOfScope,
    });
    if starts && checks.has(Check::Uninitialised) {
        local.contents = Contents::new(image.fresh_memory());
    }
}

/// Whether the bounds of the operands' terms leave room for a signed overflow. They nearly always
/// rule it out for sums of bytes, which then cost no query.
pub(super) fn may_overflow(op: BinaryOp, width: Width, lhs: &Value, rhs: &Value) -> bool {
    let (Some(lhs), Some(rhs)) = (signed_bounds(lhs, width), signed_bounds(rhs, width)) else {
        return true;
    };
    let apply = |left: i128, right: i128| match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        _ => left * right,
    };
    let limit = 1 << (width - 1);
    lhs.iter().any(|left| {
        rhs.iter()
            .any(|right| !(-limit..limit).contains(&apply(*left, *right)))
    })
}

fn signed_bounds(value: &Value, width: Width) -> Option<[i128; 2]> {
    if width > 64 {
        return None;
    }
    Some(match value.as_term() {
        Some(term) => <[i64; 2]>::from(term.signed_bounds()).map(i128::from),
        None => [word::sign_extend(value.word()?, width).into(); 2],
    })
}
