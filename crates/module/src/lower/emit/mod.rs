//! Writes the code of one function, over as many registers as it likes.
//!
//! Invariant: a [`Bits`] never changes its value while it can be used, so any instruction may be
//! folded into a later one that reads it. What must change is a [`Variable`].

mod control;
mod float;
mod integer;
mod memory;

use index_vec::IndexVec;
use klee_basic::{BitVec, Width};
use smallvec::SmallVec;

pub use control::{Label, LabelPlace, PendingEdge};

use super::constant::{plain, undefined};
use super::unit::Unit;
use klee_ir::{Constant, ConstantKind, EdgeId, Inst, Operand, Reg, SiteId};

/// One scalar value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub operand: Operand,
    pub width: Width,
}

/// The lanes or leaf fields of one LLVM value.
pub type Scalars = SmallVec<[Bits; 2]>;

/// A register that may be written many times.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub reg: Reg,
    pub width: Width,
}

impl Variable {
    /// The register itself as a value, for a caller who knows that it is written only when the
    /// old value is dead.
    pub fn as_bits(self) -> Bits {
        Bits {
            operand: Operand::Reg(self.reg),
            width: self.width,
        }
    }
}

pub struct Line {
    pub inst: Inst,
    pub site: SiteId,
    /// Lines of one region run one after the other: no edge enters it but at its start.
    pub region: u32,
    pub is_deleted: bool,
}

/// The code of one function before its registers are assigned.
pub struct EmittedCode {
    pub lines: Vec<Line>,
    pub labels: IndexVec<Label, LabelPlace>,
    /// Edge `first_edge + i` of the program.
    pub edges: Vec<PendingEdge>,
    pub first_edge: EdgeId,
    /// For each register that holds a [`Bits`], the line that computes it.
    pub definitions: IndexVec<Reg, Option<u32>>,
    /// The variables that must hold their values to the end of the function, also once they are dead.
    pub kept: Vec<Reg>,
}

pub struct Emitter<'u> {
    pub unit: &'u mut Unit,
    /// The LLVM instruction that is being lowered.
    pub site: SiteId,
    emitted: EmittedCode,
    region: u32,
    /// The label whose edges count the sites that are being lowered.
    counting: Option<Label>,
}

impl<'u> Emitter<'u> {
    pub fn new(unit: &'u mut Unit, site: SiteId, first_edge: EdgeId) -> Self {
        let emitted = EmittedCode {
            lines: Vec::new(),
            labels: IndexVec::new(),
            edges: Vec::new(),
            first_edge,
            definitions: IndexVec::new(),
            kept: Vec::new(),
        };
        Self {
            unit,
            site,
            emitted,
            region: 0,
            counting: None,
        }
    }

    pub fn finish(self) -> EmittedCode {
        self.emitted
    }

    pub fn push(&mut self, inst: Inst) {
        self.emitted.lines.push(Line {
            inst,
            site: self.site,
            region: self.region,
            is_deleted: false,
        });
    }

    /// Emits the instruction that `make` builds round a new register, and gives its result.
    pub fn produce(&mut self, width: Width, make: impl FnOnce(Reg) -> Inst) -> Bits {
        let reg = self
            .emitted
            .definitions
            .push(Some(self.emitted.lines.len() as u32));
        self.push(make(reg));
        Variable { reg, width }.as_bits()
    }

    fn definition(&self, bits: Bits) -> Option<&Inst> {
        let Operand::Reg(reg) = bits.operand else {
            return None;
        };
        Some(&self.emitted.lines[self.emitted.definitions[reg]? as usize].inst)
    }

    /// Makes a variable, which must be assigned before it is read.
    pub fn variable(&mut self, width: Width) -> Variable {
        let reg = self.emitted.definitions.push(None);
        Variable { reg, width }
    }

    pub fn keep(&mut self, variable: Variable) {
        self.emitted.kept.push(variable.reg);
    }

    /// A variable that starts as `value`.
    pub fn variable_from(&mut self, value: Bits) -> Variable {
        let variable = self.variable(value.width);
        self.assign(variable, value);
        variable
    }

    pub fn assign(&mut self, variable: Variable, value: Bits) {
        let (dst, src) = (variable.reg, value.operand);
        self.push(Inst::Move { dst, src });
    }

    /// The value that `variable` has now.
    pub fn read(&mut self, variable: Variable) -> Bits {
        let src = Operand::Reg(variable.reg);
        self.produce(variable.width, |dst| Inst::Move { dst, src })
    }

    pub fn intern(&mut self, constant: Constant) -> Bits {
        let width = constant.bits.width();
        let operand = Operand::Const(self.unit.constants.intern(constant));
        Bits { operand, width }
    }

    pub fn constant(&mut self, bits: BitVec) -> Bits {
        self.intern(plain(bits))
    }

    pub fn word(&mut self, width: Width, value: u64) -> Bits {
        self.constant(BitVec::new(width, value))
    }

    /// An integer as wide as a pointer.
    pub fn size(&mut self, value: u64) -> Bits {
        self.word(self.unit.pointer_width, value)
    }

    pub fn zero(&mut self, width: Width) -> Bits {
        self.constant(BitVec::zero(width))
    }

    pub fn ones(&mut self, width: Width) -> Bits {
        self.constant(BitVec::ones(width))
    }

    pub fn undefined(&mut self, width: Width) -> Bits {
        self.intern(undefined(width))
    }

    /// The value of `bits`, if it is a constant that is neither a pointer nor undefined.
    pub fn known(&self, bits: Bits) -> Option<&BitVec> {
        let Operand::Const(id) = bits.operand else {
            return None;
        };
        let constant = self.unit.constants.get(id);
        (constant.kind == ConstantKind::Plain).then_some(&constant.bits)
    }
}

impl Emitter<'_> {
    /// Calls `operation` for each of `count` lanes with that lane of every operand. An operand of
    /// one scalar goes to every lane, and one of none is left out.
    pub fn each_lane(
        &mut self,
        count: usize,
        operands: &[Scalars],
        mut operation: impl FnMut(&mut Emitter, &[Bits]) -> Bits,
    ) -> Scalars {
        (0..count)
            .map(|lane| operation(self, &lane_of(operands, lane)))
            .collect()
    }
}

/// Lane `lane` of each operand, as [`Emitter::each_lane`] passes it.
pub fn lane_of(operands: &[Scalars], lane: usize) -> SmallVec<[Bits; 4]> {
    operands
        .iter()
        .filter_map(|operand| operand.get(lane).or(operand.first()).copied())
        .collect()
}
