//! The templates that compute a register from others, for values of up to 64 bits.

use klee_basic::{CompareOp, FloatFormat, FloatOp, FloatOpKind, UnaryOp, Width};
use klee_ir::{Inst, Operand};

use super::emitter::Emitter;
use crate::words::{RAX, Words};

pub fn emit(code: &mut Emitter, inst: &Inst) -> Option<()> {
    let dst = match *inst {
        Inst::Move { dst, src }
        | Inst::Freeze { dst, src }
        | Inst::ThreadLocal { dst, pointer: src } => {
            code.load_rax(src);
            dst
        }
        Inst::Binary {
            op,
            flags,
            width: width @ ..=64,
            dst,
            lhs,
            rhs,
        } => {
            let is_checked = flags.no_signed_wrap
                && code.layout.checks_signed_overflow
                && code.body.policy.checks_undefined_behaviour;
            code.load_rcx(rhs);
            code.load_rax(lhs);
            code.binary(op, width, is_checked);
            dst
        }
        Inst::Unary {
            op: UnaryOp::SwapBytes,
            width: width @ ..=64,
            dst,
            src,
        } => {
            code.load_rax(src);
            asm!(code; bswap rax; shr rax, 64 - width as i8);
            dst
        }
        Inst::Compare {
            op,
            width: width @ ..=64,
            dst,
            lhs,
            rhs,
        } => {
            compare(code, op, width, lhs, rhs);
            dst
        }
        Inst::Resize {
            signed,
            from: from @ ..=64,
            to: to @ ..=64,
            dst,
            src,
        } => {
            code.load_rax(src);
            if signed && from < to {
                code.extend_sign(RAX, from);
            }
            if signed || to < from {
                code.truncate(to);
            }
            dst
        }
        Inst::Extract {
            from: ..=64,
            offset,
            to,
            dst,
            src,
        } => {
            code.load_rax(src);
            asm!(code; shr rax, offset as i8);
            code.truncate(to);
            dst
        }
        Inst::Concat { dst, ref parts } if parts.iter().map(|part| part.1).sum::<Width>() <= 64 => {
            asm!(code; xor edx, edx);
            for (part, width) in parts.iter().rev() {
                code.load_rcx(*part);
                asm!(code; shl rdx, (*width % 64) as i8; or rdx, rcx);
            }
            asm!(code; mov rax, rdx);
            dst
        }
        Inst::Select {
            dst,
            condition,
            on_true,
            on_false,
            ..
        } => {
            code.load_rdx(condition);
            code.load_rcx(on_false);
            code.load_rax(on_true);
            asm!(code; test dl, 1; cmovz rax, rcx);
            dst
        }
        Inst::Guard {
            dst, src, valid, ..
        } => {
            // In optimised code a hazard is only poison, which most runs never use.
            if !code.body.is_optimised {
                require(code, valid);
            }
            code.load_rax(src);
            dst
        }
        Inst::Check { valid, .. } => {
            require(code, valid);
            return Some(());
        }
        Inst::Float { op, dst, ref args } => {
            float(code, op, args)?;
            dst
        }
        _ => return None,
    };
    code.set(dst);
    Some(())
}

fn require(code: &mut Emitter, valid: Operand) {
    let exit = code.exit();
    code.load_rcx(valid);
    asm!(code; test cl, 1; jz =>exit);
}

fn compare(code: &mut Emitter, op: CompareOp, width: Width, lhs: Operand, rhs: Operand) {
    code.step_if_tracing();
    code.load_rcx(rhs);
    code.load_rax(lhs);
    code.compare(op, width);
}

/// Compiles the four basic operations and the comparisons, on `float` and `double`.
fn float(code: &mut Emitter, op: FloatOp, args: &[Operand]) -> Option<()> {
    use FloatOpKind::{Add, Compare, Div, Mul, Sub};
    let (
        &[lhs, rhs],
        Add | Sub | Mul | Div | Compare(_),
        FloatFormat::Single | FloatFormat::Double,
    ) = (args, op.kind, op.format)
    else {
        return None;
    };
    let is_double = op.format == FloatFormat::Double;
    code.load_rcx(rhs);
    code.load_rax(lhs);
    asm!(code; movq xmm0, rax; movq xmm1, rcx);
    match (op.kind, is_double) {
        (Add, false) => asm!(code; addss xmm0, xmm1),
        (Add, true) => asm!(code; addsd xmm0, xmm1),
        (Sub, false) => asm!(code; subss xmm0, xmm1),
        (Sub, true) => asm!(code; subsd xmm0, xmm1),
        (Mul, false) => asm!(code; mulss xmm0, xmm1),
        (Mul, true) => asm!(code; mulsd xmm0, xmm1),
        (Div, false) => asm!(code; divss xmm0, xmm1),
        (Div, true) => asm!(code; divsd xmm0, xmm1),
        (_, false) => asm!(code; ucomiss xmm0, xmm1),
        (_, true) => asm!(code; ucomisd xmm0, xmm1),
    }
    let Compare(holds) = op.kind else {
        asm!(code; movq rax, xmm0);
        return Some(());
    };
    // An unordered pair sets all three flags, so its move comes last.
    asm!(code
        ; mov eax, holds.greater.into()
        ; mov ecx, holds.less.into(); cmovb eax, ecx
        ; mov ecx, holds.equal.into(); cmove eax, ecx
        ; mov ecx, holds.unordered.into(); cmovp eax, ecx
    );
    Some(())
}
