//! The templates that compute addresses, and that load and store aligned words.
//!
//! Invariant: an access finds its page as [`Windows::page`](klee_memory::Windows::page) does, and so
//! only within the accessible bytes of its pointer's origin.

use klee_basic::Width;
use klee_concrete::words::Words;
use klee_ir::Inst;
use klee_memory::{PageLayout, ValueLayout, WindowLayout};

use super::super::sources::{Either, Literal};
use super::super::threaded::{Layout, RegisterOffset};
use super::emitter::{Emitter, Kind, RAX, RCX, RDI, RDX, Source};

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
            find_page(emitter, pointer, offset, width, WindowLayout::READABLE);
            load(emitter, dst, width, width == pointer_width);
        }
        Inst::Store {
            width: width @ (8 | 16 | 32 | 64),
            src,
            pointer,
            offset,
        } => {
            let (src, pointer) = (operands.plain(src)?, operands.plain(pointer)?);
            (emitter.kind_of(src) != Some(Kind::Pointer)).then_some(())?;
            emitter.require(src, Kind::Word);
            find_page(emitter, pointer, offset, width, WindowLayout::WRITABLE);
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

/// Leaves the page's allocation in `r8`, or null if it is blank, and the start in it in `ecx`. `rdi`
/// gets the window's distance from the first. `codes` are the windows' origins for this kind of access.
fn find_page(emitter: &mut Emitter, pointer: Source, offset: i32, width: Width, codes: i32) {
    let (miss, low_bits) = (emitter.exit(), width.cast_signed() / 8 - 1);
    let window = |field| Layout::WINDOWS + WindowLayout::FIRST + field;
    emitter.require(pointer, Kind::Pointer);
    emitter.load(RAX, pointer);
    match pointer {
        Either::Register(slot) => {
            asm!(emitter; mov ecx, [rsi + slot.displacement() + ValueLayout::ORIGIN])
        }
        Either::Constant(Literal { origin, .. }) => {
            emitter.load_word(RCX, origin.map_or(0, |it| it.code().into()))
        }
    }
    if offset != 0 {
        asm!(emitter; add rax, offset);
    }
    asm!(emitter
        ; mov rdi, rax
        ; shr rdi, WindowLayout::ROW_SHIFT
        ; add edi, ecx
        ; and edi, WindowLayout::COUNT - 1
        ; cmp ecx, [r9 + rdi * 4 + Layout::WINDOWS + codes]
        ; jne =>miss
        ; shl edi, WindowLayout::SIZE_SHIFT
        ; sub rax, [r9 + rdi + window(WindowLayout::START)]
    );
    if low_bits != 0 {
        asm!(emitter; test al, low_bits as i8; jnz =>miss);
    }
    asm!(emitter
        ; lea rcx, [rax + low_bits]
        ; cmp rcx, [r9 + rdi + window(WindowLayout::LENGTH)]
        ; jae =>miss
        ; mov ecx, eax
        ; and ecx, PageLayout::SIZE - 1
        ; shr eax, PageLayout::SIZE.ilog2() as i8
        ; mov r8, [r9 + rdi + window(WindowLayout::ROW)]
        ; mov r8, [r8 + rax * 8]
    );
}

/// One bit for each byte of a word.
fn byte_mask(width: Width) -> i32 {
    (1 << (width / 8)) - 1
}

fn load(emitter: &mut Emitter, dst: RegisterOffset, width: Width, may_be_pointer: bool) {
    let miss = emitter.exit();
    asm!(emitter
        ; test r8, r8
        ; lea r8, [r8 + PageLayout::IN_ALLOCATION]
        ; cmovz r8, [r9 + rdi + Layout::WINDOWS + WindowLayout::FIRST + WindowLayout::BLANK]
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
    // With the return address, five words keep the stack aligned for a call.
    asm!(emitter
        ; and edx, byte_mask(width)
        ; jz >found
        ; push rax; push rsi; push r9; push r10; push r11
        ; mov rdi, r8
        ; mov esi, ecx
        ; mov rax, QWORD PageLayout::pointer_header_finder(width) as usize as i64
        ; call rax
        ; mov rdx, rax
        ; pop r11; pop r10; pop r9; pop rsi; pop rax
        ; test rdx, rdx
        ; jz =>miss
        ; found:
    );
    emitter.finish(dst, Kind::Plain);
}

fn store(emitter: &mut Emitter, src: Source, width: Width) {
    let (miss, field) = (emitter.exit(), |offset| PageLayout::IN_ALLOCATION + offset);
    asm!(emitter
        ; test r8, r8
        ; jz =>miss
        ; cmp QWORD [r8 + PageLayout::OWNERS], 1
        ; jne =>miss
        ; mov edx, byte_mask(width)
        ; shl rdx, cl
        ; test [r8 + field(PageLayout::COVERED)], rdx
        ; jnz =>miss
        ; test [r8 + field(PageLayout::UNINITIALISED)], rdx
        ; jz >initialised
        ; not rdx
        ; and [r8 + field(PageLayout::UNINITIALISED)], rdx
        ; initialised:
    );
    emitter.load(RDI, src);
    match width {
        8 => asm!(emitter; mov [r8 + rcx + field(PageLayout::BYTES)], dil),
        16 => asm!(emitter; mov [r8 + rcx + field(PageLayout::BYTES)], di),
        32 => asm!(emitter; mov [r8 + rcx + field(PageLayout::BYTES)], edi),
        _ => asm!(emitter; mov [r8 + rcx + field(PageLayout::BYTES)], rdi),
    }
}
