//! The layout of a frame: a header, and then one word for each register.
//!
//! A value of up to 64 bits is its word, zero-extended. The word of a wider one is a handle, so that
//! moves, calls and returns need not know any width.

use klee_ir::{Body, ConstId, Pc, Program, Reg};

/// The address of the machine code that the frame returns to.
pub const RETURN_ADDRESS: usize = 0;
/// The instruction that made the frame.
pub const CALL: usize = 1;
/// The top of the program's stack when the frame was made.
pub const STACK_MARK: usize = 2;
/// The address of the variadic arguments.
pub const VARARGS: usize = 3;
const HEADER: usize = 4;

/// The handle of a wide constant is its id with this bit set.
pub const WIDE_CONSTANT: u64 = 1 << 32;

pub fn position(register: Reg) -> usize {
    HEADER + register.index()
}

pub fn size(body: &Body) -> usize {
    HEADER + body.registers as usize
}

pub fn body_at(program: &Program, pc: Pc) -> &Body {
    let function = &program.functions[program.site_at(pc).function];
    function.body.as_ref().expect("code belongs to a body")
}

pub fn constant_word(program: &Program, id: ConstId) -> u64 {
    match &program.constants[id].bits {
        bits if bits.width() <= 64 => bits.low_u64(),
        _ => WIDE_CONSTANT | u64::from(id.raw()),
    }
}
