//! The templates that make locals, compute addresses, and load and store.
//!
//! A load or a store checks the shadow of its last byte alone, which a red zone makes nearly exact.

use klee_ir::{Inst, Operand, ScaledIndex};

use super::emitter::Emitter;
use crate::memory::{ACCESSIBLE, ADDRESS_MASK, DATA, READABLE, RED_ZONE, STACK_END, WRITABLE};
use crate::words::Words;

const MASK: i32 = ADDRESS_MASK as i32;
const BYTES: i32 = DATA as i32;
const ZONE: i32 = RED_ZONE as i32;
/// A larger local takes a step.
const LARGEST_LOCAL: u64 = 256;
/// A longer copy or fill takes a step.
const LONGEST_BULK: i32 = 192;

pub fn emit(code: &mut Emitter, inst: &Inst) -> Option<()> {
    match *inst {
        Inst::Alloca {
            dst,
            size,
            count,
            align: ..=16,
            ..
        } => {
            let size = size.checked_mul(code.constant(count)?)?;
            local(code, (size <= LARGEST_LOCAL).then_some(size as i32)?);
            code.set(dst);
        }
        Inst::StackSave { dst } => {
            asm!(code; mov rax, r10);
            code.set(dst);
        }
        Inst::StackRestore { mark } => {
            code.load_rcx(mark);
            asm!(code; mov r10, rcx);
        }
        Inst::Address {
            dst,
            base,
            index,
            offset,
        } => {
            address(code, base, index, offset);
            code.set(dst);
        }
        Inst::Load {
            width: width @ (8 | 16 | 32 | 64),
            dst,
            pointer,
            offset,
            ..
        } => {
            locate(code, pointer, offset);
            require(code, width as i32 / 8 - 1, READABLE);
            match width {
                8 => asm!(code; movzx eax, BYTE [rsi + rcx + BYTES]),
                16 => asm!(code; movzx eax, WORD [rsi + rcx + BYTES]),
                32 => asm!(code; mov eax, [rsi + rcx + BYTES]),
                _ => asm!(code; mov rax, [rsi + rcx + BYTES]),
            }
            code.set(dst);
        }
        Inst::Store {
            width: width @ (8 | 16 | 32 | 64),
            src,
            pointer,
            offset,
        } => {
            locate(code, pointer, offset);
            require(code, width as i32 / 8 - 1, WRITABLE);
            code.load_rax(src);
            match width {
                8 => asm!(code; mov [rsi + rcx + BYTES], al),
                16 => asm!(code; mov [rsi + rcx + BYTES], ax),
                32 => asm!(code; mov [rsi + rcx + BYTES], eax),
                _ => asm!(code; mov [rsi + rcx + BYTES], rax),
            }
        }
        Inst::Copy {
            to, from, length, ..
        } => copy(code, to, from, length),
        Inst::Fill { to, byte, length } => fill(code, to, byte, length),
        _ => return None,
    }
    Some(())
}

/// Makes a local between two red zones, and leaves its address in `rax`. A return leaves the shadow
/// as it is, since the next local writes all that it needs.
fn local(code: &mut Emitter, size: i32) {
    let exit = code.exit();
    asm!(code
        ; mov ecx, r10d; and ecx, MASK
        ; cmp ecx, STACK_END as i32; jae =>exit
        ; pxor xmm0, xmm0; movups [rsi + rcx], xmm0
        ; mov rax, QWORD i64::from_le_bytes([ACCESSIBLE; 8])
    );
    for at in (0..size).step_by(8) {
        asm!(code; mov [rsi + rcx + ZONE + at], rax);
    }
    asm!(code
        ; movups [rsi + rcx + ZONE + size], xmm0
        ; lea rax, [r10 + ZONE]
        ; add r10, ZONE + (size + 15) / 16 * 16
    );
}

fn address(code: &mut Emitter, base: Operand, index: Option<ScaledIndex>, offset: i64) {
    if let Some(index) = index {
        code.load_rcx(index.value);
        code.extend_sign(1, index.width);
    }
    code.load_rax(base);
    match index.map(|index| index.scale) {
        None => {}
        Some(1) => asm!(code; add rax, rcx),
        Some(2) => asm!(code; lea rax, [rax + rcx * 2]),
        Some(4) => asm!(code; lea rax, [rax + rcx * 4]),
        Some(8) => asm!(code; lea rax, [rax + rcx * 8]),
        Some(scale) => {
            code.load_word(2, scale as u64);
            asm!(code; imul rcx, rdx; add rax, rcx);
        }
    }
    match i32::try_from(offset) {
        Ok(0) => {}
        Ok(offset) => asm!(code; add rax, offset),
        Err(_) => asm!(code; mov rcx, QWORD offset; add rax, rcx),
    }
    code.truncate(code.program.pointer_width);
}

/// Puts the place of `pointer + offset` into `rcx`.
fn locate(code: &mut Emitter, pointer: Operand, offset: i32) {
    if let Some(address) = code.constant(pointer) {
        return asm!(code; mov ecx, (address as i32).wrapping_add(offset) & MASK);
    }
    code.load_rcx(pointer);
    if offset != 0 {
        asm!(code; add ecx, offset);
    }
    asm!(code; and ecx, MASK);
}

/// Returns for a step unless the byte this far after `rcx` has the right.
fn require(code: &mut Emitter, distance: i32, right: u8) {
    let exit = code.exit();
    asm!(code; test BYTE [rsi + rcx + distance], right as i8; jz =>exit);
}

/// Puts the length of a short range into `rdx`, and goes to the next label `empty` if it is 0.
fn short_length(code: &mut Emitter, length: Operand) {
    let exit = code.exit();
    code.load_rdx(length);
    asm!(code; cmp rdx, LONGEST_BULK; ja =>exit; test edx, edx; jz >empty);
}

/// Puts the place of a range of `rdx` bytes into `rcx`. It checks the first byte, the last, and one
/// in each stretch as long as a red zone.
fn locate_range(code: &mut Emitter, pointer: Operand, right: u8) {
    let exit = code.exit();
    locate(code, pointer, 0);
    require(code, 0, right);
    asm!(code
        ; lea r15, [rcx + rdx - 1]
        ; next:
        ; test BYTE [rsi + r15], right as i8; jz =>exit
        ; sub r15, ZONE
        ; cmp r15, rcx; jg <next
    );
}

pub fn require_readable(code: &mut Emitter, pointer: Operand, length: Operand) {
    short_length(code, length);
    locate_range(code, pointer, READABLE);
    asm!(code; empty:);
}

/// Returns for a step if the ranges overlap.
pub fn copy(code: &mut Emitter, to: Operand, from: Operand, length: Operand) {
    let exit = code.exit();
    short_length(code, length);
    locate_range(code, from, READABLE);
    asm!(code; mov r14, rcx);
    locate_range(code, to, WRITABLE);
    code.forget_rax();
    asm!(code
        ; lea r15, [rcx + rdx - 1]; sub r15, r14
        ; lea rax, [rdx + rdx - 1]; cmp r15, rax; jb =>exit
        ; add r14, rsi
    );
    write_range(code, true);
}

pub fn fill(code: &mut Emitter, to: Operand, byte: Operand, length: Operand) {
    short_length(code, length);
    locate_range(code, to, WRITABLE);
    code.load_rax(byte);
    asm!(code; movzx eax, al; mov r15, QWORD i64::from_le_bytes([1; 8]); imul rax, r15);
    write_range(code, false);
}

/// Writes the `rdx` bytes at the place `rcx`, from the shadow address `r14` or else with `rax`.
fn write_range(code: &mut Emitter, is_copy: bool) {
    asm!(code; add rcx, rsi; cmp edx, 8; jb >bytes; words:);
    if is_copy {
        asm!(code; mov rax, [r14 + rdx + BYTES - 8]);
    }
    asm!(code; mov [rcx + rdx + BYTES - 8], rax; sub edx, 8; cmp edx, 8; jae <words);
    // The first word may overlap the one after it.
    if is_copy {
        asm!(code; mov rax, [r14 + BYTES]);
    }
    asm!(code; mov [rcx + BYTES], rax; jmp >empty; bytes:);
    if is_copy {
        asm!(code; movzx eax, BYTE [r14 + rdx + BYTES - 1]);
    }
    asm!(code; mov [rcx + rdx + BYTES - 1], al; dec edx; jnz <bytes; empty:);
}
