//! The templates that call a known function, and that return to compiled code.
//!
//! A return checks its own frame, and jumps to the *landing* of the call that made it. That checks
//! the caller's frame, and only then pops.
//!
//! Invariant: they change the stack as [`Thread::call`](klee_memory::Thread::call) and
//! [`Thread::pop_frame`](klee_memory::Thread::pop_frame) do, and miss where those would allocate, copy
//! or drop anything.

use std::mem::offset_of;

use klee_basic::Width;
use klee_concrete::words::Words;
use klee_ir::{Call, Callee, Inst, Operand, Pc};
use klee_memory::{Frame, StackLayout, Value, ValueLayout};

use super::super::calls::Calls;
use super::super::threaded::Layout;
use super::emitter::{Emitter, Kind, RAX, RCX, RDX};

/// A function with more registers is entered and left by operations, which have loops for them.
const MOST_REGISTERS: u32 = 48;
const REGISTER: i32 = size_of::<Value>() as i32;
/// A call writes each of these seven fields.
const FRAME: i32 = {
    assert!(size_of::<Frame>() == 7 * size_of::<u32>());
    size_of::<Frame>() as i32
};
const FUNCTION: i32 = offset_of!(Frame, function) as i32;
const CALL: i32 = offset_of!(Frame, call) as i32;
const FIRST_REGISTER: i32 = offset_of!(Frame, first_register) as i32;
const FIRST_LOCAL: i32 = offset_of!(Frame, first_local) as i32;
const VARARGS: i32 = offset_of!(Frame, varargs) as i32;
const JUMP_TOKEN: i32 = offset_of!(Frame, jump_token) as i32;
const STACK_LEFT: i32 = offset_of!(Frame, stack_left) as i32;

/// With the stack in `r8` and its number of frames in `rcx`, points `rcx` past the last frame.
fn find_frames_end(emitter: &mut Emitter, stack: StackLayout) {
    asm!(emitter; imul rcx, rcx, FRAME; add rcx, [r8 + stack.frames.address]);
}

pub(super) fn call(emitter: &mut Emitter, calls: &Calls, pc: Pc, call: &Call) -> Option<()> {
    let (operands, stack) = (emitter.operands, StackLayout::default());
    let Callee::Direct(function) = call.callee else {
        return None;
    };
    let (body, frame_size) = calls.plain_callee(operands.scope.program, call, function)?;
    let arguments = call.args.iter().map(|it| operands.plain(it.value));
    let arguments = arguments.collect::<Option<Vec<_>>>()?;
    let (count, frame_size) = (
        body.registers.cast_signed(),
        i32::try_from(frame_size).ok()?,
    );
    (arguments.len() as u32..=MOST_REGISTERS)
        .contains(&body.registers)
        .then_some(())?;
    (arguments.iter()).for_each(|argument| emitter.require(*argument, Kind::Plain));
    let (miss, own) = (emitter.exit(), stack.own_registers);
    emitter.require_taken(body.entry, miss);
    emitter.forget_rax();
    asm!(emitter
        ; mov r8, [r9 + Layout::STACK]
        ; mov rcx, [r8 + stack.frames.length]
        ; cmp rcx, [r8 + stack.frames.capacity]
        ; jae =>miss
        ; cmp rcx, calls.frame_limit().try_into().unwrap_or(i32::MAX)
        ; ja =>miss
    );
    find_frames_end(emitter, stack);
    asm!(emitter
        ; mov edx, [rcx + STACK_LEFT - FRAME]
        ; sub edx, frame_size
        ; jb =>miss
        ; mov rax, [r8 + own.length]
        ; lea rdi, [rax + count]
        ; cmp rdi, [r8 + own.capacity]
        ; ja =>miss
        ; mov [r8 + own.length], rdi
        ; inc QWORD [r8 + stack.frames.length]
        ; mov [rcx + STACK_LEFT], edx
        ; mov edx, [r8 + stack.shared_count]
        ; add edx, eax
        ; mov [rcx + FIRST_REGISTER], edx
        ; mov edx, [r8 + stack.locals.length]
        ; mov [rcx + FIRST_LOCAL], edx
        ; mov DWORD [rcx + FUNCTION], function.raw().cast_signed()
        ; mov DWORD [rcx + CALL], pc.raw().cast_signed()
        ; mov DWORD [rcx + VARARGS], 0
        ; mov DWORD [rcx + JUMP_TOKEN], 0
        ; shl rax, REGISTER.ilog2() as i8
        ; add rax, [r8 + own.address]
        ; pxor xmm0, xmm0
    );
    for position in 0..count {
        let place = position * REGISTER;
        let Some(argument) = arguments.get(position as usize) else {
            asm!(emitter; movups [rax + place], xmm0);
            continue;
        };
        emitter.load_header(RDX, *argument);
        emitter.load(RCX, *argument);
        asm!(emitter; mov [rax + place], rdx; mov [rax + place + ValueLayout::BITS], rcx);
    }
    asm!(emitter; mov rsi, rax);
    let target = emitter.count(body.entry);
    emitter.jump_to_operation(target);
    Some(())
}

/// Leaves the value in `rax` and `rdx`, the stack in `r8`, the end of its frames in `rcx`, and the
/// address of the miss in `xmm0`.
pub(super) fn leave(
    emitter: &mut Emitter,
    calls: &Calls,
    values: &[(Operand, Width)],
) -> Option<()> {
    let (operands, stack) = (emitter.operands, StackLayout::default());
    let (value, width) = match *values {
        [] => (None, 0),
        [(value, width)] => (Some(operands.plain(value)?), width),
        _ => return None,
    };
    let count = Some(operands.scope.body.registers).filter(|it| *it <= MOST_REGISTERS)?;
    let (miss, count) = (emitter.exit(), count.cast_signed());
    emitter.forget_rax();
    asm!(emitter; xor eax, eax);
    for position in 0..count {
        asm!(emitter; or eax, [rsi + position * REGISTER + ValueLayout::TAG]);
    }
    asm!(emitter
        ; cmp eax, ValueLayout::POINTER
        ; ja =>miss
        ; mov r8, [r9 + Layout::STACK]
        ; mov rcx, [r8 + stack.frames.length]
        ; cmp rcx, 2
        ; jb =>miss
    );
    find_frames_end(emitter, stack);
    let landings = calls.landings();
    asm!(emitter
        ; mov eax, [rcx + FIRST_LOCAL - FRAME]
        ; cmp rax, [r8 + stack.locals.length]
        ; jne =>miss
        ; mov eax, [rcx + FIRST_REGISTER - FRAME]
        ; sub eax, [r8 + stack.shared_count]
        ; add eax, count
        ; cmp rax, [r8 + stack.own_registers.length]
        ; jne =>miss
        ; mov edi, [rcx + CALL - FRAME]
        ; cmp edi, landings.len() as i32
        ; jae =>miss
        ; mov rax, QWORD landings.as_ptr().expose_provenance() as i64
        ; mov rdi, [rax + rdi * 8]
        ; test rdi, rdi
        ; jz =>miss
        ; cmp DWORD [rdi - 4], width.cast_signed()
        ; jne =>miss
        ; lea rax, [=>miss]
        ; movq xmm0, rax
    );
    if let Some(value) = value {
        emitter.load(RAX, value);
        emitter.load_header(RDX, value);
    }
    asm!(emitter; jmp rdi);
    Some(())
}

/// Emits the landing of the instruction if it is a call, after the width of the result that it takes.
pub(super) fn landing(emitter: &mut Emitter, calls: &Calls, pc: Pc) -> Option<()> {
    let (scope, stack) = (emitter.operands.scope, StackLayout::default());
    let (Inst::Call(call), true) = (&scope.program.code[pc], calls.is_site(pc)) else {
        return None;
    };
    let (result, width) = match call.results.first() {
        Some((register, scalar)) => (Some(scope.slot(*register)?.displacement()), scalar.width),
        None => (None, 0),
    };
    let (refusal, count) = (
        emitter.assembler.new_dynamic_label(),
        scope.body.registers as i32,
    );
    asm!(emitter; =>refusal; movq rax, xmm0; jmp rax; .u32 width);
    emitter.note_landing(pc);
    asm!(emitter
        ; mov edi, [rcx + FIRST_REGISTER - FRAME]
        ; sub edi, count
        ; cmp edi, [rcx + FIRST_REGISTER - 2 * FRAME]
        ; jne =>refusal
        ; sub edi, [r8 + stack.shared_count]
        ; jb =>refusal
    );
    emitter.require_taken(call.next, refusal);
    if let Some(result) = result {
        let tag = result - count * REGISTER + ValueLayout::TAG;
        asm!(emitter; cmp DWORD [rsi + tag], ValueLayout::POINTER; ja =>refusal);
    }
    asm!(emitter
        ; add edi, count
        ; mov [r8 + stack.own_registers.length], rdi
        ; dec QWORD [r8 + stack.frames.length]
        ; sub rsi, count * REGISTER
    );
    if let Some(result) = result {
        asm!(emitter; mov [rsi + result], rdx; mov [rsi + result + ValueLayout::BITS], rax);
    }
    let target = emitter.count(call.next);
    emitter.jump_through_guard(target);
    Some(())
}
