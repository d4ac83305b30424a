//! Compiles one function at a time to x86-64, each instruction by a fixed template.
//!
//! Invariant: a template either does all that its instruction does, or changes nothing and returns
//! for a step. Every register is in its frame between two instructions, so code can start at any.
//! [`processor`](crate::processor) says what the host's registers hold.

#[macro_use]
mod emitter;

mod access;
mod arithmetic;
mod control;

use dynasmrt::ExecutableBuffer;
use index_vec::IndexVec;
use klee_ir::{Body, Callee, EdgeId, FunctionId, Inst, Pc, Program};
use rustc_hash::FxHashMap;

use self::emitter::{CALLEE_MASK, Emitter, Layout, MOST_RESULTS};
use crate::interface::{Counted, Ending, Flow, Settings};
use crate::processor::{CodeAddress, Tables};
use crate::shim::Shim;

/// All the code of one runner.
pub struct Code {
    buffers: Vec<ExecutableBuffer>,
    /// The address of each instruction's code, or 0 while its function is not compiled.
    starts: Vec<usize>,
    /// The address that each compiled call is returned to.
    returns: FxHashMap<Pc, usize>,
    layout: Layout,
    pub tables: Tables,
    /// The instructions that have been compiled since this was last taken.
    pub compiled_instructions: u64,
}

impl Code {
    pub fn new(program: &Program, settings: &Settings) -> Self {
        let first_callee = MOST_RESULTS + program.functions.len();
        let shim = |(id, function)| {
            Shim::of(function).filter(|_| !settings.replacements.contains_key(&id))
        };
        Self {
            buffers: Vec::new(),
            starts: vec![0; program.code.len()],
            returns: FxHashMap::default(),
            layout: Layout {
                shims: program.functions.iter_enumerated().map(shim).collect(),
                counters: IndexVec::from_vec(vec![None; program.edges.len()]),
                counted: Vec::new(),
                first_match: None,
                first_callee,
                checks_signed_overflow: settings.checks_signed_overflow,
            },
            tables: Tables {
                links: vec![0; first_callee + CALLEE_MASK as usize / 8 + 2],
                counters: Vec::new(),
            },
            compiled_instructions: 0,
        }
    }

    pub fn shim(&self, function: FunctionId) -> Option<Shim> {
        self.layout.shims[function]
    }

    /// What each counter stands for.
    pub fn counted(&self) -> &[Counted] {
        &self.layout.counted
    }

    pub fn count(&mut self, edge: EdgeId) {
        if let Some(counter) = self.layout.counters[edge] {
            let count = &mut self.tables.counters[counter.position as usize];
            *count = if counter.is_flag {
                1
            } else {
                count.wrapping_add(1)
            };
        }
    }

    pub fn start_of(&self, pc: Pc) -> CodeAddress {
        assert_ne!(
            self.starts[pc.index()],
            0,
            "a function with a frame is compiled"
        );
        CodeAddress(self.starts[pc.index()])
    }

    pub fn return_address(&self, call: Pc) -> u64 {
        self.returns[&call] as u64
    }

    /// Lets indirect calls like the one at `call` enter a compiled function without a step, if the prototypes match.
    pub fn remember_callee(&mut self, program: &Program, call: Pc, function: FunctionId) {
        if let Inst::Call(site) = &program.code[call]
            && matches!(site.callee, Callee::Pointer(_))
            && control::can_enter(site, &program.functions[function])
        {
            let key = program.functions[function].address ^ control::signature(site);
            let place = self.layout.first_callee + (key & CALLEE_MASK) as usize / 8;
            let links = &mut self.tables.links;
            (links[place], links[place + 1]) = (key, links[Layout::entry_of(function)]);
        }
    }

    /// Compiles the function, unless that has been done.
    pub fn compile(&mut self, program: &Program, function: FunctionId, body: &Body) -> Flow {
        if self.tables.links[Layout::entry_of(function)] != 0 {
            return Ok(());
        }
        let mut emitter = Emitter::new(program, function, body, &mut self.layout)?;
        control::prologue(&mut emitter);
        let instructions = (body.code.start.index()..body.code.end.index()).map(Pc::new);
        let mut starts = Vec::with_capacity(instructions.len());
        for pc in instructions {
            starts.push(emitter.begin(pc));
            if instruction(&mut emitter, &program.code[pc]).is_none() {
                emitter.step();
            }
        }
        let finished = emitter.finish();
        (self.tables.counters).resize(self.layout.counted.len(), 0);
        let (buffer, returns) = finished.ok_or(Ending::Unsupported)?;
        let base = buffer.as_ptr().addr();
        for (start, offset) in self.starts[body.code.start.index()..]
            .iter_mut()
            .zip(&starts)
        {
            *start = base + offset;
        }
        (self.returns).extend(
            returns
                .into_iter()
                .map(|(call, offset)| (call, base + offset)),
        );
        self.tables.links[Layout::entry_of(function)] = base as u64;
        self.compiled_instructions += starts.len() as u64;
        self.buffers.push(buffer);
        Ok(())
    }
}

/// Gives `None`, having emitted nothing, if the instruction has no template.
fn instruction(emitter: &mut Emitter, inst: &Inst) -> Option<()> {
    match inst {
        Inst::Move { .. }
        | Inst::Freeze { .. }
        | Inst::ThreadLocal { .. }
        | Inst::Binary { .. }
        | Inst::Unary { .. }
        | Inst::Compare { .. }
        | Inst::Resize { .. }
        | Inst::Extract { .. }
        | Inst::Concat { .. }
        | Inst::Select { .. }
        | Inst::Guard { .. }
        | Inst::Check { .. }
        | Inst::Float { .. } => arithmetic::emit(emitter, inst),
        Inst::Alloca { .. }
        | Inst::StackSave { .. }
        | Inst::StackRestore { .. }
        | Inst::Address { .. }
        | Inst::Load { .. }
        | Inst::Store { .. }
        | Inst::Copy { .. }
        | Inst::Fill { .. } => access::emit(emitter, inst),
        Inst::Jump { .. }
        | Inst::Branch { .. }
        | Inst::Switch(_)
        | Inst::Call(_)
        | Inst::Return { .. } => control::emit(emitter, inst),
        Inst::Lifetime { .. } | Inst::Atomic | Inst::Caveat(_) | Inst::LandingPad(_) => Some(()),
        Inst::VaStart { .. } | Inst::Resume { .. } | Inst::Trap(_) => None,
    }
}
