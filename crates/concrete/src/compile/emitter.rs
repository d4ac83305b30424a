//! The assembler of one function, with the operands, results and exits that all templates share.

// dynasm converts the number of each register that is chosen at run time, whatever its type.
#![allow(clippy::useless_conversion)]

use dynasmrt::x64::Assembler;
use dynasmrt::{DynamicLabel, ExecutableBuffer};
use index_vec::IndexVec;
use klee_ir::{Body, EdgeId, FunctionId, Operand, Pc, Program, Reg};
use rustc_hash::FxHashMap;

use crate::frame;
use crate::interface::{Counted, Ending, Flow};
use crate::shim::Shim;
use crate::words::Words;

macro_rules! asm {
    ($emitter:expr; $($code:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        dynasmrt::dynasm!($emitter.assembler; .arch x64; $($code)*)
    }};
}

/// A return with more results than this takes a step.
pub const MOST_RESULTS: usize = 64;
/// A larger frame or table would not fit the displacement of an instruction.
const MOST_WORDS: usize = 1 << 24;

/// The bits of a known callee's key that give the distance of its two words from the first callee's.
pub const CALLEE_MASK: u64 = 0xfff0;

/// What the code of all functions agrees on.
pub struct Layout {
    pub shims: IndexVec<FunctionId, Option<Shim>>,
    pub counters: IndexVec<EdgeId, Option<Counter>>,
    pub counted: Vec<Counted>,
    /// The position of the counters of matches, once there are any.
    pub first_match: Option<u32>,
    /// The position among the links of the table of known callees.
    pub first_callee: usize,
    pub checks_signed_overflow: bool,
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub position: u32,
    /// Whether it only says that the edge was taken. How often a library loops is no news.
    pub is_flag: bool,
}

impl Layout {
    /// Gives the position of the first.
    pub fn new_counters(&mut self, counted: Counted, count: usize) -> u32 {
        let first = self.counted.len();
        self.counted.resize(first + count, counted);
        first as u32
    }

    /// The position of the function's entry among the links.
    pub fn entry_of(function: FunctionId) -> usize {
        MOST_RESULTS + function.index()
    }
}

pub struct Emitter<'a> {
    pub assembler: Assembler,
    pub program: &'a Program,
    pub function: FunctionId,
    pub body: &'a Body,
    pub layout: &'a mut Layout,
    /// The instruction that is being compiled. It is `None` in the prologue.
    pc: Option<Pc>,
    /// The label of each instruction that an edge leads to.
    targets: FxHashMap<Pc, DynamicLabel>,
    /// The exits that come after the function's code, each with the instruction that it steps.
    exits: Vec<(DynamicLabel, Pc)>,
    pub out_of_fuel: DynamicLabel,
    /// The register whose value `rax` has.
    cached: Option<Reg>,
    /// The register that the running instruction has written.
    result: Option<Reg>,
    /// The offset that each call is returned to.
    pub returns: Vec<(Pc, usize)>,
}

/// The distance in bytes of a word from the start of its frame or table.
pub fn displacement(position: usize) -> i32 {
    (position * size_of::<u64>()) as i32
}

pub fn slot(register: Reg) -> i32 {
    displacement(frame::position(register))
}

impl<'a> Emitter<'a> {
    pub fn new(
        program: &'a Program,
        function: FunctionId,
        body: &'a Body,
        layout: &'a mut Layout,
    ) -> Flow<Self> {
        let mut assembler = Assembler::new().map_err(|_| Ending::Unsupported)?;
        let (mut targets, code) = (FxHashMap::default(), &program.code[body.code.clone()]);
        let mut add_target = |edge: EdgeId| {
            let target = targets.entry(program.edges[edge].target);
            target.or_insert_with(|| assembler.new_dynamic_label());
        };
        add_target(body.entry);
        code.iter()
            .for_each(|inst| inst.visit_edges(&mut add_target));
        let is_closed = code.last().is_some_and(|inst| inst.is_terminator())
            && targets.keys().all(|target| body.code.contains(target));
        if !is_closed || frame::size(body).max(program.code.len()) > MOST_WORDS {
            return Err(Ending::Unsupported);
        }
        Ok(Self {
            out_of_fuel: assembler.new_dynamic_label(),
            assembler,
            program,
            function,
            body,
            layout,
            pc: None,
            targets,
            exits: Vec::new(),
            cached: None,
            result: None,
            returns: Vec::new(),
        })
    }

    pub fn offset(&self) -> usize {
        dynasmrt::DynasmApi::offset(&self.assembler).0
    }

    /// Starts the code of an instruction, and gives its offset.
    pub fn begin(&mut self, pc: Pc) -> usize {
        (self.pc, self.cached) = (Some(pc), self.result.take());
        if let Some(&label) = self.targets.get(&pc) {
            self.cached = None;
            asm!(self; =>label);
        }
        self.offset()
    }

    pub fn pc(&self) -> Pc {
        self.pc.expect("an instruction has begun")
    }

    pub fn is_behind(&self, target: Pc) -> bool {
        self.pc.is_none_or(|pc| target <= pc)
    }

    pub fn is_next(&self, target: Pc) -> bool {
        target == self.pc.map_or(self.body.code.start, |pc| pc + 1)
    }

    pub fn label_of(&self, target: Pc) -> DynamicLabel {
        self.targets[&target]
    }

    pub fn step(&mut self) {
        let pc = self.pc().raw() as i32;
        asm!(self; mov eax, pc; ret);
    }

    /// Returns for a step if comparisons are traced.
    pub fn step_if_tracing(&mut self) {
        let exit = self.exit();
        asm!(self; test r12d, r12d; jnz =>exit);
    }

    pub fn constant(&self, operand: Operand) -> Option<u64> {
        match operand {
            Operand::Const(id) => Some(frame::constant_word(self.program, id)),
            Operand::Reg(_) => None,
        }
    }

    pub fn load_rax(&mut self, operand: Operand) {
        if self.cached.take().map(Operand::Reg) != Some(operand) {
            self.load(0, operand);
        }
    }

    pub fn forget_rax(&mut self) {
        self.cached = None;
    }

    pub fn load_rcx(&mut self, operand: Operand) {
        self.load(1, operand);
    }

    pub fn load_rdx(&mut self, operand: Operand) {
        self.load(2, operand);
    }

    fn load(&mut self, host: u8, operand: Operand) {
        match operand {
            Operand::Reg(register) if self.cached == Some(register) => {
                asm!(self; mov Rq(host), rax)
            }
            Operand::Reg(register) => {
                assert!(register.raw() < self.body.registers);
                asm!(self; mov Rq(host), [rdi + slot(register)]);
            }
            Operand::Const(id) => self.load_word(host, frame::constant_word(self.program, id)),
        }
    }

    /// Writes `rax` to the register.
    pub fn set(&mut self, register: Reg) {
        assert!(register.raw() < self.body.registers);
        asm!(self; mov [rdi + slot(register)], rax);
        self.result = Some(register);
    }

    pub fn finish(mut self) -> Option<(ExecutableBuffer, Vec<(Pc, usize)>)> {
        for (label, pc) in std::mem::take(&mut self.exits) {
            asm!(self; =>label; mov eax, pc.raw() as i32; ret);
        }
        let (out_of_fuel, start) = (self.out_of_fuel, self.body.code.start);
        asm!(self; =>out_of_fuel; mov eax, start.raw() as i32; ret);
        self.assembler.commit().ok()?;
        Some((self.assembler.finalize().ok()?, self.returns))
    }
}

impl Words for Emitter<'_> {
    fn assembler(&mut self) -> &mut Assembler {
        &mut self.assembler
    }

    /// Gives a label that returns for a step of the running instruction.
    fn exit(&mut self) -> DynamicLabel {
        if let Some(&(label, _)) = self.exits.last().filter(|(_, pc)| *pc == self.pc()) {
            return label;
        }
        let label = self.assembler.new_dynamic_label();
        self.exits.push((label, self.pc()));
        label
    }
}
