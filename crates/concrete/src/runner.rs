//! Runs a program up to its first input, and then from there on one input after another.
//!
//! Invariant: a runner counts its work and never reads a clock, so the same inputs in the same order
//! have the same outcomes.

use std::hash::{Hash, Hasher};

use klee_ir::{Inst, Pc, Program};

use crate::compile::Code;
use crate::guest::Guest;
use crate::heap::{DEFAULT_ALIGNMENT, Heap};
use crate::inputs::{Inputs, Object, Streams};
use crate::interface::{Comparison, Counted, Ending, Flow, Settings, System};
use crate::memory::Memory;
use crate::processor::Processor;
use crate::shim::{InputShim, Shim};
use crate::{calls, frame, step};

/// The instructions that a program may run before its first input.
const START_FUEL: i64 = 1 << 29;
/// A step, the compiling of one instruction and a reset cost as much as this many instructions.
const STEP_FUEL: i64 = 60;
const COMPILING_FUEL: u64 = 1500;
const RESET_FUEL: u64 = 400;
/// Copying or marking this many bytes costs as much as an instruction.
const BYTES_PER_FUEL: u64 = 16;
/// A fault is told from others by its instruction and this many callers.
const CALLERS_OF_A_FAULT: usize = 2;

pub struct Runner<'a> {
    guest: Guest<'a>,
    snapshot: Snapshot,
    /// The digests of the places at which the last run may have had a fault.
    faults: Vec<u64>,
    work: u64,
    last_work: u64,
}

/// What is not memory of the program as it stands at its first input.
struct Snapshot {
    frames: Vec<u64>,
    frame: usize,
    pc: Pc,
    stack_top: u64,
    wide_values: usize,
}

impl<'a> Runner<'a> {
    /// Gives `None` if the program does not come to an input here.
    pub fn new(program: &'a Program, settings: Settings, system: &'a dyn System) -> Option<Self> {
        let memory = Memory::new(program, settings.memory_budget)?;
        let mut guest = Guest {
            code: Code::new(program, &settings),
            processor: Processor::new(program, memory.stack_start()),
            inputs: Inputs::new(program.function_named("__klee_limit_length").is_some()),
            program,
            settings,
            system,
            memory,
            heap: Heap::default(),
            wide_values: Vec::new(),
            errno: 0,
            longest_input: None,
            is_in_fuzz_call: false,
            comparisons: Vec::new(),
            suspects: Vec::new(),
            callees: Default::default(),
        };
        guest.processor.fuel = START_FUEL;
        enter_program(&mut guest).ok()?;
        run_until(&mut guest, is_at_input).ok()?;
        let processor = &guest.processor;
        guest.memory.take_snapshot(processor.stack_top);
        guest.heap = Heap::after_snapshot(&guest.memory);
        let snapshot = Snapshot {
            frames: processor.frames[..processor.frame + frame::size(guest.body())].to_vec(),
            frame: processor.frame,
            pc: processor.pc,
            stack_top: processor.stack_top,
            wide_values: guest.wide_values.len(),
        };
        Some(Self {
            work: (START_FUEL - processor.fuel) as u64,
            guest,
            snapshot,
            faults: Vec::new(),
            last_work: 0,
        })
    }

    /// Runs for at most about `fuel` instructions. It leaves `input` as the program took it: without
    /// unused bytes, with the zeros that it was extended by, and with each integer within its range.
    pub fn run(&mut self, input: &mut Streams, fuel: u32, is_traced: bool) -> Ending {
        self.reset();
        let guest = &mut self.guest;
        (guest.processor.fuel, guest.processor.is_tracing) = (fuel.into(), is_traced);
        std::mem::swap(&mut guest.inputs.streams, input);
        guest.inputs.rewind();
        // The snapshot stands in a step, and not at the start of an instruction's code.
        let outcome = step::step(guest).and_then(|()| run_until(guest, |_| false));
        let ending = outcome.err().unwrap_or(Ending::Unsupported);
        guest.inputs.trim();
        std::mem::swap(&mut guest.inputs.streams, input);

        let compiled = std::mem::take(&mut guest.code.compiled_instructions);
        self.last_work = (i64::from(fuel) - guest.processor.fuel) as u64;
        self.work += self.last_work + compiled * COMPILING_FUEL;
        self.faults
            .extend(guest.suspects.iter().map(|pc| u64::from(pc.raw())));
        if ending == Ending::Fault {
            let mut hasher = rustc_hash::FxHasher::default();
            guest.processor.pc.hash(&mut hasher);
            let is_library = |call: &Pc| frame::body_at(guest.program, *call).is_library;
            let calls = calls::callers(guest)
                .map(|caller| caller.call)
                .skip_while(is_library);
            calls
                .take(CALLERS_OF_A_FAULT)
                .for_each(|call| call.hash(&mut hasher));
            self.faults.push(hasher.finish());
        }
        ending
    }

    fn reset(&mut self) {
        let (guest, snapshot) = (&mut self.guest, &self.snapshot);
        guest
            .memory
            .reset(std::mem::take(&mut guest.heap.young_blocks) > 0);
        let processor = &mut guest.processor;
        processor.frames[..snapshot.frames.len()].copy_from_slice(&snapshot.frames);
        (processor.frame, processor.pc) = (snapshot.frame, snapshot.pc);
        processor.stack_top = snapshot.stack_top;
        let counters = guest.code.tables.counters.len();
        guest.code.tables.counters.fill(0);
        guest.wide_values.truncate(snapshot.wide_values);
        guest.is_in_fuzz_call = false;
        guest.comparisons.clear();
        guest.suspects.clear();
        self.faults.clear();
        let bytes = std::mem::take(&mut guest.memory.bulk_bytes) + 4 * counters as u64;
        self.work += RESET_FUEL + bytes / BYTES_PER_FUEL;
    }

    /// How often the last run had each of [`Self::counted`], modulo 256.
    pub fn counters(&self) -> &[u8] {
        &self.guest.code.tables.counters
    }

    /// What each counter stands for. The list grows as functions are compiled.
    pub fn counted(&self) -> &[Counted] {
        self.guest.code.counted()
    }

    /// Whether this counter is in the user's code, and not in a runtime library.
    pub fn is_own(&self, counter: usize) -> bool {
        let (program, edge) = (self.guest.program, self.counted()[counter].edge());
        edge.is_none_or(|edge| !frame::body_at(program, program.edges[edge].target).is_library)
    }

    /// A digest of each place at which the last run may have had a fault.
    pub fn faults(&self) -> &[u64] {
        &self.faults
    }

    /// The comparisons of the last run, if it was traced.
    pub fn comparisons(&self) -> &[Comparison] {
        &self.guest.comparisons
    }

    pub fn settings(&self) -> &Settings {
        &self.guest.settings
    }

    /// The memory as the last run left it.
    pub fn memory(&self) -> &Memory {
        &self.guest.memory
    }

    /// The most bytes of the first stream, if the program is a harness that has run.
    pub fn longest_input(&self) -> Option<usize> {
        self.guest.longest_input
    }

    /// The work of all runs, in instructions and their equivalents.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The fuel that the last run has used.
    pub fn last_work(&self) -> u64 {
        self.last_work
    }

    /// Gives the test of the last run, whose input was `input`.
    pub fn objects_of(&self, input: &Streams) -> Vec<Object> {
        self.guest.inputs.objects_of(input)
    }

    pub fn streams_of(&mut self, objects: &[Object]) -> Streams {
        self.guest.inputs.streams_of(objects)
    }
}

/// Makes `errno`, `argv` and `envp`, and the first frame.
fn enter_program(guest: &mut Guest) -> Flow {
    let (heap, memory, settings) = (&mut guest.heap, &mut guest.memory, &guest.settings);
    let size = memory.pointer_size();
    let mut store = |bytes: &[u8]| {
        let block = heap.allocate(memory, bytes.len() as u64, DEFAULT_ALIGNMENT)?;
        memory
            .write(block, bytes)
            .map(|()| block)
            .ok_or(Ending::Fault)
    };
    guest.errno = store(&[0; 4])?;
    let mut vector = Vec::new();
    for texts in [&settings.arguments, &settings.environment] {
        for text in texts {
            vector.extend(&store(&[text, &[0][..]].concat())?.to_le_bytes()[..size]);
        }
        vector.resize(vector.len() + size, 0);
    }
    // An empty auxiliary vector follows the environment.
    vector.resize(vector.len() + 2 * size, 0);
    let (count, argv) = (settings.arguments.len() as u64, store(&vector)?);
    let parameters = [count, argv, argv + (count + 1) * size as u64];
    let entry = guest.program.entry;
    let taken = guest.program.functions[entry]
        .params
        .len()
        .min(parameters.len());
    calls::begin_frame(guest, 0, entry, &parameters[..taken])
}

fn is_at_input(guest: &Guest) -> bool {
    use InputShim::{Choose, Int, MakeSymbolic, Range};
    let callee = Inst::direct_callee(&guest.program.code[guest.processor.pc]);
    let shim = callee.and_then(|function| guest.code.shim(function));
    matches!(shim, Some(Shim::Input(MakeSymbolic | Int | Range | Choose)))
}

/// Runs compiled code and steps by turns, until the run ends or `is_reached` holds before a step.
fn run_until(guest: &mut Guest, is_reached: impl Fn(&Guest) -> bool) -> Flow {
    loop {
        let start = guest.code.start_of(guest.processor.pc);
        guest
            .processor
            .run(start, &mut guest.code.tables, &mut guest.memory);
        if guest.processor.fuel < 0 {
            return Err(Ending::OutOfFuel);
        } else if is_reached(guest) {
            return Ok(());
        }
        step::step(guest)?;
        let bytes = std::mem::take(&mut guest.memory.bulk_bytes);
        guest.processor.fuel -= STEP_FUEL + (bytes / BYTES_PER_FUEL) as i64;
    }
}
