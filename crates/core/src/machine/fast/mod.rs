//! The concrete tier: pre-decoded instructions, each of which jumps straight to the next.
//!
//! Invariant: an operation either does exactly what its instruction does, or changes nothing that
//! the program can see and leaves it to the general tier. It never forks, faults or asks the
//! solver. On words it takes no lock, and no atomic counter but that of a function that is getting hot.
//!
//! [`decode`] makes each instruction a closure from [`arithmetic`], [`access`], [`control`] or
//! [`calls`], and [`threaded`] runs them. What a closure cannot do in a few steps goes to
//! [`assist`]. In a hot function, machine code from [`compile`] runs in place of most closures.

#[macro_use]
mod sources;
mod access;
mod arithmetic;
mod assist;
mod calls;
mod compile;
mod control;
mod decode;
mod operands;
mod threaded;

use klee_ir::Operand;
use klee_memory::{Thread, Value, Windows};

use self::calls::Calls;
use self::compile::Compiler;
use self::control::Switches;
use self::threaded::{Code, Pause, Processor};
use super::{BULK_BYTES_PER_REVIEW, Machine};
use crate::coverage::IndirectCalls;
use crate::image::Image;

/// Operations return to the loop below after this many instructions. That bounds the native stack
/// wherever the compiler has not made their last call a jump. Unoptimised code has no such jump
/// and large frames, and one instruction can be hundreds of operations, so it returns at each edge.
const SLICE: u64 = if cfg!(unoptimised) { 0 } else { 2048 };
/// An assisted instruction takes as long as this many compiled ones.
const ASSIST_COST: u64 = 200;

pub(crate) struct FastCode {
    code: Code,
    calls: Calls,
    switches: Switches,
    compiler: Compiler,
}

impl FastCode {
    pub fn new(image: &Image) -> Self {
        let fast = decode::decode(image);
        if image.config.debug.compiles_at_once {
            (image.program.functions.indices())
                .for_each(|it| fast.compiler.compile(image, &fast.code, &fast.calls, it));
        }
        fast
    }
}

/// What operations work on.
struct FastMachine<'a> {
    image: &'a Image,
    thread: &'a mut Thread,
    memory: Windows<'a>,
    code: &'a FastCode,
    allocations: &'a mut u64,
    indirect_calls: &'a mut IndirectCalls,
    bulk_bytes: &'a mut u64,
}

impl FastMachine<'_> {
    #[inline(always)]
    fn operand(&self, operand: Operand) -> &Value {
        match operand {
            Operand::Reg(register) => self.thread.register(register),
            Operand::Const(constant) => &self.image.constants[constant.index()],
        }
    }
}

/// Runs until an instruction needs the general tier, or up to the first edge with which `budget`
/// instructions are counted. While it needs little assistance it goes on up to `stretch`, since a new
/// run has to open all windows again. Gives how many instructions were counted.
pub(super) fn run(machine: &mut Machine, code: &FastCode, budget: u64, stretch: u64) -> u64 {
    let (thread, memory) = machine.state.process.thread_and_memory();
    let (local, stack_bytes) = (&mut *machine.local, thread.bytes_to_copy());
    let machine = FastMachine {
        code,
        image: machine.image,
        thread,
        memory: Windows::new(memory, &mut local.windows),
        allocations: &mut local.counters.allocations,
        indirect_calls: &mut local.counters.indirect_calls,
        bulk_bytes: &mut local.bulk_bytes,
    };
    let mut processor = Processor::new(machine, &mut local.counters.edges);
    let (mut used, mut end) = (0, stretch);
    loop {
        let (pause, counted) = processor.run(end.saturating_sub(used).min(SLICE));
        used += counted;
        let goes_on = match pause {
            Pause::OutOfFuel => {
                let FastMachine { image, thread, .. } = &processor.machine;
                (code.compiler).note_slice(image, &code.code, &code.calls, thread.frame().function);
                // Limits are looked at only between runs.
                let grown = thread.bytes_to_copy().saturating_sub(stack_bytes)
                    + processor.machine.memory.most_bytes_taken();
                if grown + *processor.machine.bulk_bytes >= BULK_BYTES_PER_REVIEW {
                    end = budget;
                }
                used < end
            }
            Pause::Assist => {
                end = end.saturating_sub(ASSIST_COST).max(budget);
                used < end && processor.machine.assist().is_some()
            }
            Pause::General => false,
        };
        if !goes_on {
            // A stretch stands for many turns, so the limits are due a look after it.
            if used > budget.saturating_mul(2) {
                *processor.machine.bulk_bytes += BULK_BYTES_PER_REVIEW;
            }
            return used;
        }
    }
}
