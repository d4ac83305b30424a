//! The concrete tier: pre-decoded instructions, each of which jumps straight to the next.
//!
//! Invariant: an operation either does exactly what its instruction does, or changes nothing that
//! the program can see and leaves it to the general tier. It never forks, faults or asks the
//! solver. On words it takes no lock and touches no atomic counter.
//!
//! [`decode`] makes each instruction a closure from [`arithmetic`], [`access`], [`control`] or
//! [`calls`], and [`threaded`] runs them. What a closure cannot do in a few steps goes to
//! [`assist`].

#[macro_use]
mod sources;

mod access;
mod arithmetic;
mod assist;
mod calls;
mod control;
mod decode;
mod threaded;

use klee_ir::{Operand, Program};

use self::calls::Calls;
use self::control::Switches;
use self::threaded::{Code, Pause, Processor};
use crate::config::Config;
use crate::engine::Engine;
use crate::executor::Executor;
use crate::memory::Windows;
use crate::records::Tally;
use crate::thread::Thread;
use crate::value::Value;

/// Operations return to the loop below after this many instructions. That bounds the native stack
/// wherever the compiler has not made their last call a jump. Unoptimised code has no such jump
/// and large frames, and one instruction can be hundreds of operations, so it returns at each edge.
const SLICE: u64 = if cfg!(unoptimised) { 0 } else { 512 };

pub(crate) struct FastCode {
    code: Code,
    calls: Calls,
    switches: Switches,
}

impl FastCode {
    pub fn new(program: &Program, config: &Config) -> Self {
        decode::decode(program, config)
    }
}

/// What operations work on.
struct Machine<'a> {
    engine: &'a Engine,
    thread: &'a mut Thread,
    memory: Windows<'a>,
    tally: &'a mut Tally,
    bulk_bytes: &'a mut u64,
}

impl Machine<'_> {
    #[inline(always)]
    fn operand(&self, operand: Operand) -> &Value {
        match operand {
            Operand::Reg(register) => self.thread.register(register),
            Operand::Const(constant) => &self.engine.constants[constant.index()],
        }
    }
}

impl Executor<'_> {
    /// Runs until an instruction needs the general tier, or up to the first edge with which
    /// `budget` instructions are counted. Gives how many were.
    pub(super) fn run_fast(&mut self, budget: u64) -> u64 {
        let (thread, memory) = self.state.thread_and_memory();
        let machine = Machine {
            engine: self.engine,
            thread,
            memory: Windows::new(memory),
            tally: &mut self.bench.tally,
            bulk_bytes: &mut self.bench.bulk_bytes,
        };
        let mut processor = Processor::new(machine, &mut self.bench.edges);
        let mut used = 0;
        loop {
            let (pause, counted) = processor.run((budget - used).min(SLICE));
            used += counted;
            let goes_on = match pause {
                Pause::OutOfFuel => used < budget,
                Pause::Assist => processor.machine.assist().is_some(),
                Pause::General => false,
            };
            if !goes_on {
                return used;
            }
        }
    }
}
