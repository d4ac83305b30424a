//! The templates that compute a register from others.
//!
//! Invariant: operands and results are zero-extended, and whatever could fault is a miss.

use klee_basic::{BinaryOp, CompareOp, Width};
use klee_concrete::words::{Words, has_float_code};
use klee_ir::{Inst, Operand};
use klee_memory::ValueLayout;

use super::super::sources::Either;
use super::super::threaded::RegisterOffset;
use super::emitter::{Emitter, Kind, RAX, RCX, RDI, RDX, Source};

pub(super) fn emit(emitter: &mut Emitter, inst: &Inst) -> Option<()> {
    let operands = emitter.operands;
    let (slot, plain) = (
        |dst| operands.scope.slot(dst),
        |it: Operand| operands.plain(it),
    );
    match *inst {
        Inst::Move { dst, src } | Inst::Freeze { dst, src } => {
            copy(emitter, slot(dst)?, plain(src)?)
        }
        Inst::Guard {
            dst, src, valid, ..
        } => {
            let (dst, src) = (slot(dst)?, plain(src)?);
            check(emitter, plain(valid)?);
            copy(emitter, dst, src);
        }
        Inst::Check { valid, .. } => check(emitter, plain(valid)?),
        Inst::Binary {
            op,
            flags,
            width: width @ ..=64,
            dst,
            lhs,
            rhs,
        } => {
            let (dst, sources) = (slot(dst)?, [plain(lhs)?, plain(rhs)?]);
            let is_checked = operands.checks_overflow(flags);
            let can_check = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
            (!is_checked || can_check && matches!(width, 32 | 64)).then_some(())?;
            emitter.reserve(dst);
            match sources {
                [Either::Register(lhs), Either::Register(rhs)]
                    if op == BinaryOp::Sub
                        && !is_checked
                        && width == operands.scope.program.pointer_width =>
                {
                    require_one_origin(emitter, [lhs, rhs])
                }
                _ => sources
                    .into_iter()
                    .for_each(|it| emitter.require(it, Kind::Word)),
            }
            emitter.load(RCX, sources[1]);
            emitter.load(RAX, sources[0]);
            emitter.binary(op, width, is_checked);
            emitter.finish_word(dst);
        }
        Inst::Compare {
            op,
            width: width @ ..=64,
            dst,
            lhs,
            rhs,
        } => compare(emitter, op, width, slot(dst)?, [plain(lhs)?, plain(rhs)?]),
        Inst::Resize {
            signed,
            from: from @ ..=64,
            to: to @ ..=64,
            dst,
            src,
        } if from != to => {
            let (dst, src) = (slot(dst)?, plain(src)?);
            emitter.reserve(dst);
            emitter.require(src, Kind::Plain);
            emitter.load(RAX, src);
            if signed {
                emitter.extend_sign(RAX, from);
            }
            if signed || to < from {
                emitter.truncate(to);
            }
            emitter.finish_word(dst);
        }
        Inst::Extract {
            from: ..=64,
            offset,
            to,
            dst,
            src,
        } => {
            let (dst, src) = (slot(dst)?, plain(src)?);
            emitter.reserve(dst);
            emitter.require(src, Kind::Word);
            emitter.load(RAX, src);
            asm!(emitter; shr rax, offset as i8);
            emitter.truncate(to);
            emitter.finish_word(dst);
        }
        Inst::Select {
            dst,
            condition,
            on_true,
            on_false,
            ..
        } => select(
            emitter,
            slot(dst)?,
            plain(condition)?,
            [plain(on_true)?, plain(on_false)?],
        ),
        Inst::Float { op, dst, ref args } if has_float_code(op) => {
            let (dst, sources) = (slot(dst)?, [plain(*args.first()?)?, plain(*args.last()?)?]);
            emitter.reserve(dst);
            sources
                .into_iter()
                .for_each(|it| emitter.require(it, Kind::Word));
            emitter.load(RCX, sources[1]);
            emitter.load(RAX, sources[0]);
            emitter.float(op);
            emitter.finish_word(dst);
        }
        _ => return None,
    }
    Some(())
}

fn copy(emitter: &mut Emitter, dst: RegisterOffset, src: Source) {
    emitter.reserve(dst);
    emitter.require(src, Kind::Plain);
    emitter.load(RAX, src);
    match emitter.kind_of(src).unwrap_or(Kind::Plain) {
        Kind::Word => emitter.finish_word(dst),
        kind => {
            emitter.load_header(RDX, src);
            emitter.finish(dst, kind);
        }
    }
}

fn check(emitter: &mut Emitter, valid: Source) {
    emitter.require(valid, Kind::Word);
    emitter.load(RCX, valid);
    let miss = emitter.exit();
    asm!(emitter; cmp rcx, 1; jne =>miss);
}

fn select(emitter: &mut Emitter, dst: RegisterOffset, condition: Source, sides: [Source; 2]) {
    emitter.reserve(dst);
    emitter.require(condition, Kind::Word);
    sides
        .into_iter()
        .for_each(|side| emitter.require(side, Kind::Plain));
    emitter.load(RCX, condition);
    emitter.load(RDI, sides[1]);
    emitter.load(RAX, sides[0]);
    asm!(emitter; test rcx, rcx; cmovz rax, rdi);
    // Moves leave the flags alone.
    emitter.load_header(RDX, sides[0]);
    emitter.load_header(RDI, sides[1]);
    asm!(emitter; cmovz rdx, rdi);
    emitter.finish(dst, Kind::Plain);
}

/// Misses unless both are words, or pointers into one object.
fn require_one_origin(emitter: &mut Emitter, slots: [RegisterOffset; 2]) {
    let sources = slots.map(Either::Register);
    if sources
        .iter()
        .any(|it| emitter.kind_of(*it) == Some(Kind::Word))
    {
        return sources
            .into_iter()
            .for_each(|it| emitter.require(it, Kind::Word));
    }
    emitter.require(sources[0], Kind::Plain);
    let ([lhs, rhs], miss) = (slots.map(RegisterOffset::displacement), emitter.exit());
    asm!(emitter
        ; mov ecx, [rsi + lhs + ValueLayout::TAG]
        ; cmp ecx, [rsi + rhs + ValueLayout::TAG]
        ; jne =>miss
        ; cmp ecx, ValueLayout::WORD
        ; je >same
        ; mov ecx, [rsi + lhs + ValueLayout::ORIGIN]
        ; cmp ecx, [rsi + rhs + ValueLayout::ORIGIN]
        ; jne =>miss
        ; same:
    );
}

fn compare(
    emitter: &mut Emitter,
    op: CompareOp,
    width: Width,
    dst: RegisterOffset,
    sources: [Source; 2],
) {
    emitter.reserve(dst);
    sources
        .into_iter()
        .for_each(|it| emitter.require(it, Kind::Plain));
    emitter.load(RCX, sources[1]);
    emitter.load(RAX, sources[0]);
    emitter.compare(op, width);
    emitter.finish_word(dst);
}
