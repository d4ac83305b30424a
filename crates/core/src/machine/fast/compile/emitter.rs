//! The assembler of one function, with the operands, results and exits that all templates share.
//!
//! `rsi` holds the frame, `r9` the processor, `r10` the edge counters and `r11` the fuel. Templates may
//! use `rax`, `rcx`, `rdx`, `rdi` and `r8`. A handler may change all of these.
//!
//! Invariant: what the emitter knows of a register holds on every way to the next instruction, since
//! it forgets all wherever code can be entered.

#![allow(unsafe_code)]
// dynasm converts the number of each register that is chosen at run time, whatever its type.
#![allow(clippy::useless_conversion)]

use dynasmrt::x64::Assembler;
use dynasmrt::{AssemblyOffset, DynamicLabel, DynasmApi, ExecutableBuffer};
use klee_concrete::words::Words;
pub use klee_concrete::words::{RAX, RCX};
use klee_ir::{EdgeId, Pc};
use klee_memory::ValueLayout;
use rustc_hash::FxHashMap;

use super::super::operands::Operands;
use super::super::sources::{Either, Literal};
use super::super::threaded::{Code, Layout, RegisterOffset};
use crate::coverage::EdgeCounter;

macro_rules! asm {
    ($emitter:expr; $($code:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        dynasmrt::dynasm!($emitter.assembler; .arch x64; $($code)*)
    }};
}

pub const RDX: u8 = 2;
pub const RDI: u8 = 7;

/// With more registers or edges, the place of one would not fit the displacement of an instruction.
const MOST_PLACES: usize = 1 << 24;

pub type Source = Either<Literal>;

/// What a register is known to hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    Pointer,
    /// One of those two.
    Plain,
}

pub struct Emitter<'a> {
    pub assembler: Assembler,
    pub operands: Operands<'a>,
    code: &'a Code,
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
    kinds: FxHashMap<RegisterOffset, Kind>,
    /// The register whose bits `rax` has at the start of this instruction, and of the next.
    cached: [Option<RegisterOffset>; 2],
}

impl<'a> Emitter<'a> {
    pub fn new(operands: Operands<'a>, code: &'a Code) -> Option<Self> {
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
            kinds: FxHashMap::default(),
            cached: [None; 2],
            assembler,
            operands,
            code,
            targets,
        })
    }

    /// Starts the code of the instruction at `pc`.
    pub fn begin(&mut self, pc: Pc) {
        (self.pc, self.start, self.cached) = (pc, self.assembler.offset(), [self.cached[1], None]);
        let target = self.targets.get(&pc).copied();
        if std::mem::take(&mut self.follows_operation) || target.is_some() {
            let label = target.unwrap_or_else(|| self.assembler.new_dynamic_label());
            asm!(self; =>label);
            self.entries.push((pc, label));
            self.kinds.clear();
            self.cached[0] = None;
        }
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
        asm!(self
            ; mov [r9 + Layout::FUEL], r11
            ; mov rdx, r9
            ; mov rdi, QWORD self.code.operation_address(pc) as i64
            ; mov rax, QWORD handler as i64
            ; jmp rax
        );
    }

    pub fn kind_of(&self, source: Source) -> Option<Kind> {
        match source {
            Either::Register(slot) => self.kinds.get(&slot).copied(),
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
        if self.kinds.get(&dst) != Some(&Kind::Word) {
            asm!(self; mov QWORD [rsi + dst.displacement()], ValueLayout::WORD);
        }
        self.finish_bits(dst, Kind::Word);
    }

    /// Makes `rax` the instruction's result, with the header in `rdx`.
    pub fn finish(&mut self, dst: RegisterOffset, kind: Kind) {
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
        let edge_itself = &self.operands.scope.program.edges[edge];
        let (target, miss) = (edge_itself.target, self.exit());
        let instructions = EdgeCounter::of(edge_itself).instructions.cast_signed();
        let taken =
            edge.index() * size_of::<EdgeCounter>() + std::mem::offset_of!(EdgeCounter, taken);
        let pause =
            *(self.pauses.entry(target)).or_insert_with(|| self.assembler.new_dynamic_label());
        asm!(self
            ; cmp QWORD [r10 + taken as i32], 0
            ; je =>miss
            ; inc QWORD [r10 + taken as i32]
            ; sub r11, instructions
            ; jle =>pause
        );
        if !is_last || target != self.pc + 1 {
            asm!(self; jmp =>self.targets[&target]);
        }
    }

    /// Completes the code, and lets the operations at its entries go there.
    pub fn install(mut self) -> Option<ExecutableBuffer> {
        for (pc, label) in std::mem::take(&mut self.hand_overs) {
            asm!(self; =>label);
            self.jump_to(pc, self.code.handler_address(pc));
        }
        for (pc, label) in std::mem::take(&mut self.pauses) {
            asm!(self; =>label);
            self.jump_to(pc, Layout::out_of_fuel());
        }
        let mut entries = Vec::new();
        for &(pc, label) in &self.entries {
            entries.push((pc, self.assembler.offset()));
            asm!(self
                ; mov r9, rdx
                ; mov r10, [rdx + Layout::COUNTERS]
                ; mov r11, [rdx + Layout::FUEL]
                ; jmp =>label
            );
        }
        self.assembler.commit().ok()?;
        let buffer = self.assembler.finalize().ok()?;
        for (pc, offset) in entries {
            // SAFETY: the code does what the operations do, by the invariant of the parent module. Its
            // owner keeps it for as long as the operations.
            unsafe { self.code.redirect(pc, buffer.ptr(offset)) };
        }
        Some(buffer)
    }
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
