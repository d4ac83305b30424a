//! The templates that compute a register from others, for values of up to 64 bits.

use klee_basic::{CompareOp, FloatOpKind, UnaryOp, Width};
use klee_ir::{Inst, Operand, Reg};

use super::emitter::Emitter;
use crate::interface::Counted;
use crate::words::{RAX, Words, has_float_code};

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
            count_outcome(code, dst);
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
        Inst::Float { op, dst, ref args } if has_float_code(op) => {
            code.load_rcx(*args.last()?);
            code.load_rax(args[0]);
            code.float(op);
            if matches!(op.kind, FloatOpKind::Compare(_)) {
                count_outcome(code, dst);
            }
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
    if let (CompareOp::Eq | CompareOp::Ne, 16 | 32, Operand::Reg(_), Operand::Reg(_)) =
        (op, width, lhs, rhs)
        && !code.body.is_library
    {
        count_match(code);
    }
}

/// Notes the number in `rcx` if it has just compared equal, unless it is small like a count.
fn count_match(code: &mut Emitter) {
    const COUNTERS: u32 = 2048;
    const BITS_PER_COMPARISON: u32 = 7;
    const MIXER: u32 = 0x9e37_79b1;
    let first = (code.layout.first_match)
        .unwrap_or_else(|| code.layout.new_counters(Counted::Match, COUNTERS as usize));
    code.layout.first_match = Some(first);
    let own = code.pc().raw().wrapping_mul(MIXER) % (COUNTERS - (1 << BITS_PER_COMPARISON));
    asm!(code
        ; jne >done
        ; lea edx, [rcx + 256]; cmp edx, 512; jb >done
        ; imul edx, ecx, MIXER.cast_signed()
        ; shr edx, 32 - BITS_PER_COMPARISON as i8
        ; mov BYTE [r9 + rdx + (first + own) as i32], 1
        ; done:
    );
}

/// Notes which way the comparison in `rax` has come out, unless a branch or a check is about to.
/// So each condition of `a && b` and of `a ? b : c` counts, though it has no edge of its own.
fn count_outcome(code: &mut Emitter, result: Reg) {
    let is_tested = match code.program.code[code.pc() + 1] {
        Inst::Branch { condition: it, .. }
        | Inst::Check { valid: it, .. }
        | Inst::Guard { valid: it, .. } => it == Operand::Reg(result),
        _ => false,
    };
    if !is_tested && !code.body.is_library {
        let on_false = code.layout.new_counters(Counted::Outcome, 2);
        asm!(code; mov BYTE [r9 + rax + on_false as i32], 1);
    }
}
