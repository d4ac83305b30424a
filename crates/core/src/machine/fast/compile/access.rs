//! The templates that compute addresses, and that load and store aligned words.
//!
//! Invariant: an access finds its page as [`Windows::page`](klee_memory::Windows::page) does, and so
//! only within the accessible bytes of its pointer's origin.

use klee_basic::Width;
use klee_concrete::words::Words;
use klee_ir::Inst;
use klee_memory::{Origin, PageLayout, ValueLayout, WindowLayout};

use super::super::sources::{Either, Literal};
use super::super::threaded::{Layout, RegisterOffset};
use super::emitter::{Emitter, Kind, Opening, RAX, RCX, RDI, RDX, Source};

pub(super) fn emit(emitter: &mut Emitter, inst: &Inst) -> Option<()> {
    let operands = emitter.operands;
    let pointer_width = operands.scope.program.pointer_width;
    match *inst {
        Inst::Address {
            dst,
            base,
            index,
            offset,
        } => {
            let (dst, base) = (operands.scope.slot(dst)?, operands.plain(base)?);
            let index = match index {
                Some(it) if it.width > 64 => return None,
                Some(it) => Some((
                    operands.plain(it.value)?,
                    it.width,
                    it.scale.try_into().ok()?,
                )),
                None => None,
            };
            address(emitter, dst, base, index, offset.try_into().ok()?);
        }
        Inst::Load {
            width: width @ (8 | 16 | 32 | 64),
            dst,
            pointer,
            offset,
            ..
        } => {
            let (dst, pointer) = (operands.scope.slot(dst)?, operands.plain(pointer)?);
            emitter.reserve(dst);
            find_page(emitter, pointer, offset, width, false);
            load(emitter, dst, width, width == pointer_width);
        }
        Inst::Store {
            width: width @ (8 | 16 | 32 | 64),
            src,
            pointer,
            offset,
        } => {
            let (src, pointer) = (operands.plain(src)?, operands.plain(pointer)?);
            let may_be_pointer = width == pointer_width;
            emitter.require(
                src,
                if may_be_pointer {
                    Kind::Plain
                } else {
                    Kind::Word
                },
            );
            find_page(emitter, pointer, offset, width, true);
            store(emitter, src, width);
        }
        _ => return None,
    }
    Some(())
}

fn address(
    emitter: &mut Emitter,
    dst: RegisterOffset,
    base: Source,
    index: Option<(Source, Width, i32)>,
    offset: i32,
) {
    emitter.reserve(dst);
    emitter.require(base, index.map_or(Kind::Plain, |_| Kind::Pointer));
    if let Some((index, width, scale)) = index {
        emitter.require(index, Kind::Plain);
        emitter.load(RCX, index);
        emitter.extend_sign(RCX, width);
        emitter.load(RAX, base);
        match scale {
            1 => asm!(emitter; lea rax, [rax + rcx + offset]),
            4 => asm!(emitter; lea rax, [rax + rcx * 4 + offset]),
            8 => asm!(emitter; lea rax, [rax + rcx * 8 + offset]),
            _ => asm!(emitter; imul rcx, rcx, scale; lea rax, [rax + rcx + offset]),
        }
    } else {
        emitter.load(RAX, base);
        asm!(emitter; add rax, offset);
    }
    emitter.truncate(emitter.operands.scope.program.pointer_width);
    emitter.load_header(RDX, base);
    emitter.finish(dst, emitter.kind_of(base).unwrap_or(Kind::Plain));
}

/// Leaves the page in `r8`, and the start in it in `ecx`. If no window shows the page, it opens one.
fn find_page(emitter: &mut Emitter, pointer: Source, offset: i32, width: Width, is_written: bool) {
    let (miss, low_bits) = (emitter.exit(), width.cast_signed() / 8 - 1);
    emitter.load(RAX, pointer);
    let closed = emitter.open_and_retry(Opening {
        pointer,
        offset,
        size: width / 8,
        is_written,
    });
    match pointer {
        Either::Register(slot) => asm!(emitter
            ; mov edi, [rsi + slot.displacement() + ValueLayout::ORIGIN]
            ; rol edi, WindowLayout::ROTATION
            ; and edi, WindowLayout::MASK
        ),
        Either::Constant(Literal { origin, .. }) => {
            let code = origin.map_or(0, Origin::code);
            let rotated = code.rotate_left(WindowLayout::ROTATION as u32);
            asm!(emitter; mov edi, rotated.cast_signed() & WindowLayout::MASK);
        }
    }
    emitter.load_header(RDX, pointer);
    if offset != 0 {
        asm!(emitter; add rax, offset);
    }
    // Only a pointer has the header of an open window, so its tag needs no other check.
    asm!(emitter
        ; add rdi, [r9 + Layout::WINDOWS]
        ; cmp rdx, [rdi + WindowLayout::HEADER]
        ; jne =>closed
        ; sub rax, [rdi + WindowLayout::START]
    );
    if low_bits == 0 {
        asm!(emitter; cmp rax, [rdi + WindowLayout::LENGTH]);
    } else {
        asm!(emitter
            ; test al, low_bits as i8
            ; jnz =>miss
            ; lea rcx, [rax + low_bits]
            ; cmp rcx, [rdi + WindowLayout::LENGTH]
        );
    }
    let slots = match is_written {
        true => WindowLayout::WRITING,
        false => WindowLayout::READING,
    };
    asm!(emitter
        ; jae =>closed
        ; mov ecx, eax
        ; and ecx, PageLayout::SIZE - 1
        ; shr eax, PageLayout::SIZE.ilog2() as i8
        ; mov r8, [rdi + slots]
        ; mov r8, [r8 + rax * 8]
        ; test r8, r8
        ; jz =>closed
    );
}

/// One bit for each byte of a word.
fn byte_mask(width: Width) -> i32 {
    (1 << (width / 8)) - 1
}

/// Leaves the address of the run that starts with the word in `rdi`, or misses unless that is a
/// pointer's and covers all of the word.
fn find_pointer_run(emitter: &mut Emitter, width: Width) {
    let miss = emitter.exit();
    asm!(emitter
        ; mov rdx, [r8 + PageLayout::COVERED]
        ; shr rdx, cl
        ; not edx
        ; test edx, byte_mask(width)
        ; jnz =>miss
        ; mov rdx, [r8 + PageLayout::STARTS]
        ; popcnt rdi, rdx
        ; shr rdx, cl
        // Of the word's bytes, only the first may start a run.
        ; dec rdx
        ; test edx, byte_mask(width)
        ; jnz =>miss
        ; popcnt rdx, rdx
        ; sub edi, edx
        ; dec edi
        ; shl edi, PageLayout::RUN_SHIFT
        ; add rdi, [r8 + PageLayout::runs()]
        ; cmp DWORD [rdi + ValueLayout::TAG], ValueLayout::POINTER
        ; jne =>miss
    );
}

fn load(emitter: &mut Emitter, dst: RegisterOffset, width: Width, may_be_pointer: bool) {
    let miss = emitter.exit();
    asm!(emitter
        ; mov rdx, [r8 + PageLayout::COVERED]
        ; or rdx, [r8 + PageLayout::UNINITIALISED]
        ; shr rdx, cl
    );
    match width {
        8 => asm!(emitter; movzx eax, BYTE [r8 + rcx + PageLayout::BYTES]),
        16 => asm!(emitter; movzx eax, WORD [r8 + rcx + PageLayout::BYTES]),
        32 => asm!(emitter; mov eax, [r8 + rcx + PageLayout::BYTES]),
        _ => asm!(emitter; mov rax, [r8 + rcx + PageLayout::BYTES]),
    }
    if !may_be_pointer {
        asm!(emitter; test edx, byte_mask(width); jnz =>miss);
        return emitter.finish_word(dst);
    }
    // Where nothing covers the bytes, `rdx` is now the header of a word.
    const { assert!(ValueLayout::WORD == 0) };
    asm!(emitter; and edx, byte_mask(width); jz >found);
    find_pointer_run(emitter, width);
    asm!(emitter; mov rdx, [rdi]; found:);
    emitter.finish(dst, Kind::Plain);
}

fn store(emitter: &mut Emitter, src: Source, width: Width) {
    let kind = emitter.kind_of(src);
    if let (Either::Register(slot), Some(Kind::Plain)) = (src, kind) {
        let tag = slot.displacement() + ValueLayout::TAG;
        asm!(emitter; cmp DWORD [rsi + tag], ValueLayout::WORD; jne >pointer);
        make_way_for_word(emitter, width);
        asm!(emitter; jmp >ready; pointer:);
        replace_origin(emitter, src, width);
        asm!(emitter; ready:);
    } else if kind == Some(Kind::Word) {
        make_way_for_word(emitter, width);
    } else {
        replace_origin(emitter, src, width);
    }
    emitter.load(RDI, src);
    match width {
        8 => asm!(emitter; mov [r8 + rcx + PageLayout::BYTES], dil),
        16 => asm!(emitter; mov [r8 + rcx + PageLayout::BYTES], di),
        32 => asm!(emitter; mov [r8 + rcx + PageLayout::BYTES], edi),
        _ => asm!(emitter; mov [r8 + rcx + PageLayout::BYTES], rdi),
    }
}

/// Marks the bytes as initialised, or misses if a run covers any.
fn make_way_for_word(emitter: &mut Emitter, width: Width) {
    let miss = emitter.exit();
    asm!(emitter
        ; mov edx, byte_mask(width)
        ; shl rdx, cl
        ; test [r8 + PageLayout::COVERED], rdx
        ; jnz =>miss
        ; test [r8 + PageLayout::UNINITIALISED], rdx
        ; jz >initialised
        ; not rdx
        ; and [r8 + PageLayout::UNINITIALISED], rdx
        ; initialised:
    );
}

/// Gives the bytes the origin of `src`, or misses unless they are exactly those of another pointer.
fn replace_origin(emitter: &mut Emitter, src: Source, width: Width) {
    let miss = emitter.exit();
    find_pointer_run(emitter, width);
    asm!(emitter
        ; mov rdx, [r8 + PageLayout::STARTS]
        ; not rdx
        ; and rdx, [r8 + PageLayout::COVERED]
        ; shr rdx, cl
        ; test edx, 1 << (width / 8)
        ; jnz =>miss
    );
    emitter.load_header(RDX, src);
    asm!(emitter; mov [rdi], rdx);
}
