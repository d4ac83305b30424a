//! Runs compiled code, which keeps its state in fixed registers of the host and makes no call.
//!
//! | Register | Holds |
//! |---|---|
//! | `rax` | The result of the instruction before; on return, the instruction to step |
//! | `rcx`, `rdx`, `r14`, `r15`, `xmm0`, `xmm1` | Nothing for long |
//! | `rdi`, `r13` | The running frame, and the last address at which one may start |
//! | `rsi` | The mapping of the program's memory |
//! | `r8`, `r9` | The table of links, and the edges' counters |
//! | `r10` | The top of the program's stack |
//! | `r11` | The fuel |
//! | `r12` | Whether comparisons are traced |
//!
//! Invariant: a frame is always of the function whose code runs, and lies within `frames`. The
//! program can reach neither frames nor links, so every address that code jumps to is the compiler's.

// Compiled code is entered with inline assembly.
#![allow(unsafe_code)]

use klee_ir::{Pc, Program};

use crate::frame;
use crate::memory::Memory;

/// The words that all frames together may take.
const FRAME_WORDS: usize = 1 << 20;

/// The address of compiled code. Only the compiler makes one, and it frees none while it lives.
#[derive(Clone, Copy)]
pub struct CodeAddress(pub(crate) usize);

/// The words that compiled code shares with Rust, apart from frames and memory.
pub struct Tables {
    /// The results of a return after the first, then each function's entry, then a hash table of
    /// the known callees of indirect calls, each as its key and its entry.
    pub links: Vec<u64>,
    pub counters: Vec<u8>,
}

pub struct Processor {
    pub frames: Vec<u64>,
    /// The position in `frames` of the running frame.
    pub frame: usize,
    pub pc: Pc,
    pub stack_top: u64,
    /// The instructions that the run may still take.
    pub fuel: i64,
    pub last_result: u64,
    pub is_tracing: bool,
}

impl Processor {
    pub fn new(program: &Program, stack_top: u64) -> Self {
        let bodies = program.functions.iter().flat_map(|function| &function.body);
        let largest_frame = bodies.map(frame::size).max().unwrap_or(0);
        Self {
            frames: vec![0; FRAME_WORDS + largest_frame],
            frame: 0,
            pc: Pc::new(0),
            stack_top,
            fuel: 0,
            last_result: 0,
            is_tracing: false,
        }
    }

    pub fn has_room_for_frame_at(&self, position: usize) -> bool {
        position <= FRAME_WORDS
    }

    /// Runs from `start`, the code of `self.pc`, until the fuel is negative or `self.pc` is an
    /// instruction that compiled code cannot do.
    pub fn run(&mut self, start: CodeAddress, tables: &mut Tables, memory: &mut Memory) {
        let frames = self.frames.as_mut_ptr();
        let (mut frame, pc): (_, u64);
        frame = frames.wrapping_add(self.frame);
        // SAFETY: by the module's invariant the code indexes frames and tables within their bounds,
        // and it masks every address of the program's. It changes only the registers named here.
        unsafe {
            std::arch::asm!(
                "call rcx",
                inout("rax") self.last_result => pc,
                inout("rcx") start.0 => _,
                out("rdx") _,
                out("r14") _,
                out("r15") _,
                out("xmm0") _,
                out("xmm1") _,
                inout("rdi") frame,
                in("rsi") memory.base(),
                in("r8") tables.links.as_mut_ptr(),
                in("r9") tables.counters.as_mut_ptr(),
                inout("r10") self.stack_top,
                inout("r11") self.fuel,
                in("r12") u64::from(self.is_tracing),
                in("r13") frames.wrapping_add(FRAME_WORDS),
            );
        }
        self.frame = (frame.addr() - frames.addr()) / size_of::<u64>();
        self.pc = Pc::from_raw_unchecked(pc as u32);
    }
}
