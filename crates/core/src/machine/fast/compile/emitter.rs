//! The assembler of one function, with the operands, results and exits that all templates share.
//!
//! `rsi` holds the frame, `r9` the processor, `r10` the edge counters and `r11` the fuel. Templates may
//! use `rax`, `rcx`, `rdx`, `rdi` and `r8`. A handler may change all of these.
//!
//! Invariant: what the emitter knows of a register holds on every way to the next instruction.
//! Wherever code can be entered, it forgets all but what the guard of a [loop](super::loops) checks.

// dynasm converts the number of each register that is chosen at run time, whatever its type.
#![allow(clippy::useless_conversion)]

use dynasmrt::x64::Assembler;
use dynasmrt::{AssemblyOffset, DynamicLabel, DynasmApi};
use klee_concrete::words::Words;
pub use klee_concrete::words::{RAX, RCX};
use klee_ir::{EdgeId, Pc};
use klee_memory::ValueLayout;
use rustc_hash::FxHashMap;

use super::super::operands::Operands;
use super::super::sources::{Either, Literal};
use super::super::threaded::{Code, Layout, RegisterOffset};
use super::loops::GuardedLoops;
pub use super::loops::Kind;
use crate::coverage::EdgeCounter;

macro_rules! asm {
    ($emitter:expr; $($code:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        dynasmrt::dynasm!($emitter.assembler; .arch x64; $($code)*)
    }};
}

mod stubs;

pub use self::stubs::Opening;
use self::stubs::OpeningCode;

pub const RDX: u8 = 2;
pub const RDI: u8 = 7;

/// With more registers or edges, the place of one would not fit the displacement of an instruction.
const MOST_PLACES: usize = 1 << 24;

pub type Source = Either<Literal>;

pub struct Emitter<'a> {
    pub assembler: Assembler,
    pub operands: Operands<'a>,
    pub code: &'a Code,
    loops: &'a GuardedLoops,
    pc: Pc,
    /// Where the code of the running instruction starts.
    start: AssemblyOffset,
    /// The label of each instruction that an edge leads to.
    targets: FxHashMap<Pc, DynamicLabel>,
    /// The instructions with a template that an operation can come before, with their labels.
    entries: Vec<(Pc, DynamicLabel)>,
    follows_operation: bool,
    /// The exits to an instruction's operation, and those that pause before an instruction.
    hand_overs: Vec<(Pc, DynamicLabel)>,
    pauses: FxHashMap<Pc, DynamicLabel>,
    openings: Vec<OpeningCode>,
    landings: Vec<(Pc, AssemblyOffset)>,
    /// The labels at which an instruction is reached through its loop's guard.
    guarded_targets: FxHashMap<Pc, DynamicLabel>,
    /// What is known of registers beyond what the guard has checked.
    kinds: FxHashMap<RegisterOffset, Kind>,
    /// The register whose bits `rax` has at the start of this instruction, and of the next.
    cached: [Option<RegisterOffset>; 2],
}

impl<'a> Emitter<'a> {
    pub fn new(operands: Operands<'a>, code: &'a Code, loops: &'a GuardedLoops) -> Option<Self> {
        let (program, body) = (operands.scope.program, operands.scope.body);
        (program.edges.len().max(body.registers as usize) <= MOST_PLACES).then_some(())?;
        let (mut assembler, mut targets) = (Assembler::new().ok()?, FxHashMap::default());
        for inst in &program.code[body.code.clone()] {
            inst.visit_edges(|edge| {
                let target = targets.entry(program.edges[edge].target);
                target.or_insert_with(|| assembler.new_dynamic_label());
            });
        }
        (targets.entry(program.edges[body.entry].target)).or_insert(assembler.new_dynamic_label());
        Some(Self {
            pc: body.code.start,
            start: assembler.offset(),
            entries: Vec::new(),
            follows_operation: true,
            hand_overs: Vec::new(),
            pauses: FxHashMap::default(),
            openings: Vec::new(),
            landings: Vec::new(),
            guarded_targets: FxHashMap::default(),
            kinds: FxHashMap::default(),
            cached: [None; 2],
            assembler,
            operands,
            code,
            loops,
            targets,
        })
    }

    /// Starts the code of the instruction at `pc`.
    pub fn begin(&mut self, pc: Pc) {
        (self.pc, self.cached) = (pc, [self.cached[1], None]);
        let target = self.targets.get(&pc).copied();
        let before = self
            .operands
            .scope
            .body
            .code
            .start
            .max(pc.max(Pc::new(1)) - 1);
        if !self.follows_operation
            && !self.operands.scope.program.code[before].is_terminator()
            && self.loops.changes_guard(before, pc)
        {
            let guarded = self.label_from(before, pc);
            asm!(self; jmp =>guarded);
        }
        if std::mem::take(&mut self.follows_operation) || target.is_some() {
            let label = target.unwrap_or_else(|| self.assembler.new_dynamic_label());
            asm!(self; =>label);
            self.entries.push((pc, label));
            self.kinds.clear();
            self.cached[0] = None;
        }
        self.start = self.assembler.offset();
    }

    /// Leaves the instruction to its operation in every case.
    pub fn hand_over(&mut self) {
        assert!(
            self.start == self.assembler.offset(),
            "no template has begun"
        );
        self.entries.pop_if(|(pc, _)| *pc == self.pc);
        self.jump_to(self.pc, self.code.handler_address(self.pc));
        self.follows_operation = true;
    }

    fn jump_to(&mut self, pc: Pc, handler: usize) {
        self.pass_operation(pc);
        asm!(self; mov rax, QWORD handler as i64; jmp rax);
    }

    /// Sets up the arguments of a handler.
    fn pass_operation(&mut self, pc: Pc) {
        asm!(self
            ; mov [r9 + Layout::FUEL], r11
            ; mov rdx, r9
            ; mov rdi, QWORD self.code.operation_address(pc) as i64
        );
    }

    pub fn kind_of(&self, source: Source) -> Option<Kind> {
        match source {
            Either::Register(slot) => {
                (self.kinds.get(&slot).copied()).or_else(|| self.loops.kind_at(self.pc, slot))
            }
            Either::Constant(Literal { origin: None, .. }) => Some(Kind::Word),
            Either::Constant(_) => Some(Kind::Pointer),
        }
    }

    /// Misses unless the source is of this kind.
    pub fn require(&mut self, source: Source, kind: Kind) {
        if (self.kind_of(source)).is_some_and(|known| known == kind || kind == Kind::Plain) {
            return;
        }
        let miss = self.exit();
        let Either::Register(slot) = source else {
            return asm!(self; jmp =>miss);
        };
        let tag = slot.displacement() + ValueLayout::TAG;
        match kind {
            Kind::Word => asm!(self; cmp DWORD [rsi + tag], ValueLayout::WORD; jne =>miss),
            Kind::Pointer => asm!(self; cmp DWORD [rsi + tag], ValueLayout::POINTER; jne =>miss),
            Kind::Plain => asm!(self; cmp DWORD [rsi + tag], ValueLayout::POINTER; ja =>miss),
        }
        self.kinds.insert(slot, kind);
    }

    /// Misses if the register holds what would have to be dropped. Each template calls this first.
    pub fn reserve(&mut self, dst: RegisterOffset) {
        self.require(Either::Register(dst), Kind::Plain);
    }

    /// Puts the bits of a plain source into a host register. A template loads `rax` last.
    pub fn load(&mut self, host: u8, source: Source) {
        match source {
            Either::Register(slot) if self.cached[0] == Some(slot) && host == RAX => {}
            Either::Register(slot) if self.cached[0] == Some(slot) => asm!(self; mov Rq(host), rax),
            Either::Register(slot) => {
                asm!(self; mov Rq(host), [rsi + slot.displacement() + ValueLayout::BITS])
            }
            Either::Constant(Literal { bits, .. }) => self.load_word(host, bits),
        }
        self.cached[0].take_if(|_| host == RAX);
    }

    /// Puts the tag and the origin of a plain source into a host register, as one word.
    pub fn load_header(&mut self, host: u8, source: Source) {
        match source {
            Either::Register(slot) => asm!(self; mov Rq(host), [rsi + slot.displacement()]),
            Either::Constant(Literal { origin, .. }) => {
                self.load_word(host, ValueLayout::header(origin))
            }
        }
    }

    /// Makes `rax` the instruction's result, as a word.
    pub fn finish_word(&mut self, dst: RegisterOffset) {
        if self.kind_of(Either::Register(dst)) != Some(Kind::Word) {
            asm!(self; mov QWORD [rsi + dst.displacement()], ValueLayout::WORD);
        }
        self.finish_bits(dst, Kind::Word);
    }

    /// Makes `rax` the instruction's result, with the header in `rdx`.
    pub fn finish(&mut self, dst: RegisterOffset, kind: Kind) {
        if self.loops.kind_at(self.pc, dst) == Some(Kind::Word) {
            let miss = self.exit();
            asm!(self; cmp edx, ValueLayout::WORD; jne =>miss);
            return self.finish_bits(dst, Kind::Word);
        }
        asm!(self; mov [rsi + dst.displacement()], rdx);
        self.finish_bits(dst, kind);
    }

    fn finish_bits(&mut self, dst: RegisterOffset, kind: Kind) {
        asm!(self; mov [rsi + dst.displacement() + ValueLayout::BITS], rax);
        self.kinds.insert(dst, kind);
        self.cached[1] = Some(dst);
    }

    /// Takes an edge that stays in the function, if it has been taken before. `is_last` says that the
    /// template ends with this.
    pub fn take(&mut self, edge: EdgeId, is_last: bool) {
        let miss = self.exit();
        self.require_taken(edge, miss);
        let target = self.count(edge);
        if !is_last || target != self.pc + 1 || self.loops.changes_guard(self.pc, target) {
            let label = self.label_from(self.pc, target);
            asm!(self; jmp =>label);
        }
    }

    /// Goes to `miss` unless the edge has been taken before.
    pub fn require_taken(&mut self, edge: EdgeId, miss: DynamicLabel) {
        asm!(self; cmp QWORD [r10 + times_taken(edge)], 0; je =>miss);
    }

    /// Counts the edge, and pauses at its target if the fuel has run out. Gives that target.
    pub fn count(&mut self, edge: EdgeId) -> Pc {
        let edge_itself = &self.operands.scope.program.edges[edge];
        let instructions = EdgeCounter::of(edge_itself).instructions.cast_signed();
        let pause = self.pauses.entry(edge_itself.target);
        let pause = *pause.or_insert_with(|| self.assembler.new_dynamic_label());
        asm!(self; inc QWORD [r10 + times_taken(edge)]; sub r11, instructions; jle =>pause);
        edge_itself.target
    }

    /// Goes to whatever runs the instruction now, which may be in another function.
    pub fn jump_to_operation(&mut self, pc: Pc) {
        self.pass_operation(pc);
        asm!(self; jmp QWORD [rdi + Layout::HANDLER]);
    }

    /// Goes to the target of an edge, with nothing known of the registers.
    pub fn jump_through_guard(&mut self, target: Pc) {
        let label = self.guarded_label(target);
        asm!(self; jmp =>label);
    }

    /// Notes that returns to the call at `pc` may come here.
    pub fn note_landing(&mut self, pc: Pc) {
        self.landings.push((pc, self.assembler.offset()));
    }

    pub fn forget_rax(&mut self) {
        self.cached = [None; 2];
    }

    /// Where the code of `source` jumps to get to `target`.
    fn label_from(&mut self, source: Pc, target: Pc) -> DynamicLabel {
        match self.loops.changes_guard(source, target) {
            true => self.guarded_label(target),
            false => self.targets[&target],
        }
    }

    fn guarded_label(&mut self, target: Pc) -> DynamicLabel {
        if self.loops.guard_at(target).is_none() {
            return self.targets[&target];
        }
        *(self.guarded_targets.entry(target)).or_insert_with(|| self.assembler.new_dynamic_label())
    }
}

/// The distance of an edge's count from the first counter.
fn times_taken(edge: EdgeId) -> i32 {
    (edge.index() * size_of::<EdgeCounter>() + std::mem::offset_of!(EdgeCounter, taken)) as i32
}

impl Words for Emitter<'_> {
    fn assembler(&mut self) -> &mut Assembler {
        &mut self.assembler
    }

    /// The exit that leaves the instruction to its operation.
    fn exit(&mut self) -> DynamicLabel {
        if self.hand_overs.last().is_none_or(|(pc, _)| *pc != self.pc) {
            (self.hand_overs).push((self.pc, self.assembler.new_dynamic_label()));
        }
        self.hand_overs[self.hand_overs.len() - 1].1
    }
}
