//! Traps, and questions about the processor.
//!
//! Invariant: `cpuid` is the same on every host, and claims no extension that cannot be run.

use klee_basic::CompareOp;

use super::AsmResult;
use super::instructions::{Decoded, Table};
use super::machine::{Machine, RAX, RBX, RCX, RDX, low};
use super::syntax::Operand;
use crate::lower::caveats::PROCESSOR;
use crate::lower::x86::operations::halves;
use crate::lower::x86::time_stamp;
use klee_ir::Trap;

pub const TABLE: Table = &[
    ("cpuid", identify),
    ("rdtsc rdtscp", read_time_stamp),
    ("ud2 ud2a int3 int", trap),
];

const fn text(letters: &[u8; 4]) -> u32 {
    u32::from_le_bytes(*letters)
}

/// SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT.
const NEWER_FEATURES: u32 = 1 | 1 << 9 | 1 << 13 | 1 << 19 | 1 << 20 | 1 << 23;
/// FPU, TSC, CMPXCHG8B, CMOV, CLFLUSH, MMX, SSE and SSE2.
const OLDER_FEATURES: u32 = 1 | 1 << 4 | 1 << 8 | 1 << 15 | 1 << 19 | 1 << 23 | 1 << 25 | 1 << 26;
/// RDTSCP and long mode.
const EXTENDED_FEATURES: u32 = 1 << 27 | 1 << 29;

/// The `eax`, `ebx`, `ecx` and `edx` of a Nehalem with one core and cache lines of 64 bytes. Every
/// other leaf is zero.
const LEAVES: [(u32, [u32; 4]); 4] = [
    (0, [1, text(b"Genu"), text(b"ntel"), text(b"ineI")]),
    (
        1,
        [0x0001_06A5, 0x0001_0800, NEWER_FEATURES, OLDER_FEATURES],
    ),
    (0x8000_0000, [0x8000_0001, 0, 0, 0]),
    (0x8000_0001, [0, 0, 0, EXTENDED_FEATURES]),
];

fn identify(machine: &mut Machine, _: &Decoded) -> AsmResult {
    machine.emit.caveat(PROCESSOR);
    // Used as a barrier, it is given no leaf.
    let leaf = machine.read_if_set(low(RAX, 32), 32)?;
    for (position, register) in [RAX, RBX, RCX, RDX].into_iter().enumerate() {
        let emit = &mut *machine.emit;
        let answer = leaf.map(|leaf| {
            LEAVES
                .iter()
                .fold(emit.zero(32), |otherwise, (number, values)| {
                    let is_asked = emit.compare_word(CompareOp::Eq, leaf, (*number).into());
                    let value = emit.word(32, values[position].into());
                    emit.select(is_asked, value, otherwise)
                })
        });
        machine.write_or_unset(low(register, 32), answer)?;
    }
    Ok(())
}

fn read_time_stamp(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let now = time_stamp::read(machine.emit).map_err(|_| "is not modelled in this spelling")?;
    let [low_half, high_half] = halves(machine.emit, now);
    machine.set_whole(RAX, low_half);
    machine.set_whole(RDX, high_half);
    if decoded.name == "rdtscp" {
        let processor = machine.emit.zero(32);
        machine.set_whole(RCX, processor);
    }
    Ok(())
}

fn trap(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    if decoded.name == "int" && decoded.operands != [Operand::Immediate(3)] {
        return Err("is modelled only as a breakpoint".into());
    }
    machine.emit.trap(Trap::Abort);
    Ok(())
}
