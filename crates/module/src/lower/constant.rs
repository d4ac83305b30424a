//! Evaluates LLVM's constants, expressions included, keeping the origin of pointers.

use index_vec::IndexVec;
use klee_basic::{BinaryOp, BitVec, Width};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::shape::{Step, address_steps};
use super::unit::Unit;
use super::{Lowered, unsupported};
use crate::llvm::{Opcode, TypeKind, Value, ValueKind};
use klee_ir::{ConstId, Constant, ConstantKind};

/// One for each scalar of a value.
pub type Constants = SmallVec<[Constant; 1]>;

#[derive(Default)]
pub struct ConstantPool {
    table: IndexVec<ConstId, Constant>,
    ids: FxHashMap<Constant, ConstId>,
}

impl ConstantPool {
    pub fn intern(&mut self, constant: Constant) -> ConstId {
        let entry = self.ids.entry(constant);
        *entry.or_insert_with_key(|constant| self.table.push(constant.clone()))
    }

    pub fn get(&self, id: ConstId) -> &Constant {
        &self.table[id]
    }

    pub fn into_table(self) -> IndexVec<ConstId, Constant> {
        self.table
    }
}

pub fn plain(bits: BitVec) -> Constant {
    let kind = ConstantKind::Plain;
    Constant { bits, kind }
}

/// `undef` or `poison`.
pub fn undefined(width: Width) -> Constant {
    let (bits, kind) = (BitVec::zero(width), ConstantKind::Uninitialised);
    Constant { bits, kind }
}

/// The scalars joined, the first being the least significant.
pub fn pack(scalars: &[Constant]) -> Option<BitVec> {
    let parts = scalars.iter().map(|scalar| scalar.bits.clone());
    parts.reduce(|low, high| high.concat(&low))
}

impl Unit {
    pub fn evaluate(&mut self, value: Value) -> Lowered<Constants> {
        if let Some(bits) = value.literal() {
            return Ok(smallvec![plain(bits)]);
        }
        let shape = self.shape(value.ty())?;
        let width = shape.lane_width();
        Ok(match value.kind() {
            ValueKind::LLVMGlobalAliasValueKind => self.evaluate(value.operand(0))?,
            _ if value.is_global() => smallvec![self.symbols.pointer_to(value, width)],
            _ if value.is_undefined() => shape.widths().map(undefined).collect(),
            _ if value.is_zero() => shape
                .widths()
                .map(|width| plain(BitVec::zero(width)))
                .collect(),
            ValueKind::LLVMBlockAddressValueKind => {
                let address = self.symbols.label_address(value.addressed_block());
                smallvec![plain(BitVec::new(width, address))]
            }
            ValueKind::LLVMConstantExprValueKind => self.evaluate_expression(value, width)?,
            _ => {
                let mut scalars = Constants::new();
                for element in (0..).map_while(|index| value.element(index)) {
                    scalars.extend(self.evaluate(element)?);
                }
                if scalars.len() != shape.scalars.len() {
                    return unsupported("constant", value);
                }
                scalars
            }
        })
    }

    fn evaluate_expression(&mut self, value: Value, width: Width) -> Lowered<Constants> {
        use Opcode::*;
        let first = self.evaluate(value.operand(0))?;
        let op = match value.opcode() {
            Some(LLVMAdd) => BinaryOp::Add,
            Some(LLVMSub) => BinaryOp::Sub,
            Some(LLVMMul) => BinaryOp::Mul,
            Some(LLVMXor) => BinaryOp::Xor,
            Some(LLVMGetElementPtr) => return self.evaluate_address(value, &first),
            Some(LLVMBitCast) if first[0].bits.width() != width => {
                let packed = pack(&first).expect("a bitcast has an operand");
                let offsets = (0..packed.width()).step_by(width as usize);
                return Ok(offsets
                    .map(|offset| plain(packed.extract(offset, width)))
                    .collect());
            }
            Some(LLVMTrunc | LLVMPtrToInt | LLVMIntToPtr | LLVMAddrSpaceCast | LLVMBitCast) => {
                let resize = |constant: Constant| match constant.bits.width() == width {
                    true => constant,
                    false => plain(constant.bits.resize(width, false)),
                };
                return Ok(first.into_iter().map(resize).collect());
            }
            _ => return unsupported("constant expression", value),
        };
        let second = self.evaluate(value.operand(1))?;
        Ok(first
            .iter()
            .zip(&second)
            .map(|(lhs, rhs)| combine(op, lhs, rhs))
            .collect())
    }

    fn evaluate_address(&mut self, value: Value, bases: &[Constant]) -> Lowered<Constants> {
        let lanes = match value.ty().kind() {
            TypeKind::Vector { count, .. } => count as usize,
            _ => 1,
        };
        let mut pointers: Constants = bases.iter().cycle().take(lanes).cloned().collect();
        for (step, index) in address_steps(value, &self.layout)? {
            let indices = self.evaluate(index)?;
            for (pointer, index) in pointers.iter_mut().zip(indices.iter().cycle()) {
                let offset = match step {
                    Step::Field { offset } => offset,
                    Step::Element { stride } => {
                        index.bits.resize(64, true).low_u64().wrapping_mul(stride)
                    }
                };
                pointer.bits = pointer
                    .bits
                    .binary(BinaryOp::Add, &BitVec::new(pointer.bits.width(), offset));
            }
        }
        Ok(pointers)
    }
}

/// An origin is kept when an integer is added or subtracted, and moved by a distance.
fn combine(op: BinaryOp, lhs: &Constant, rhs: &Constant) -> Constant {
    use ConstantKind::{Distance, Plain, Pointer};
    let kind = match (op, lhs.kind, rhs.kind) {
        (BinaryOp::Add | BinaryOp::Sub, kept @ (Pointer(_) | Distance { .. }), Plain)
        | (BinaryOp::Add, Plain, kept @ (Pointer(_) | Distance { .. })) => kept,
        (BinaryOp::Sub, Pointer(to), Pointer(from)) if from != to => Distance { from, to },
        (BinaryOp::Add, Pointer(origin), Distance { from, to })
        | (BinaryOp::Add, Distance { from, to }, Pointer(origin))
        | (BinaryOp::Sub, Pointer(origin), Distance { from: to, to: from }) => {
            Pointer(if origin == from { to } else { origin })
        }
        _ => Plain,
    };
    let bits = lhs.bits.binary(op, &rhs.bits);
    Constant { bits, kind }
}
