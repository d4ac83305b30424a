//! Float operations, and the ones that are only logic on the sign bit.

use klee_basic::{BinaryOp, BitVec, FloatFormat, FloatOp, FloatOpKind, Width};

use super::{Bits, Emitter};
use klee_ir::Inst;

impl Emitter<'_> {
    pub fn float(&mut self, format: FloatFormat, kind: FloatOpKind, args: &[Bits]) -> Bits {
        let op = FloatOp { format, kind };
        let args = args.iter().map(|argument| argument.operand).collect();
        self.produce(op.result_width(), |dst| Inst::Float { op, dst, args })
    }

    /// A constant with only the highest bit set: a float's sign, or the most negative integer.
    pub fn sign_bit(&mut self, width: Width) -> Bits {
        let position = BitVec::new(width, (width - 1).into());
        self.constant(BitVec::new(width, 1).binary(BinaryOp::Shl, &position))
    }

    pub fn flip_sign(&mut self, value: Bits) -> Bits {
        let sign = self.sign_bit(value.width);
        self.xor(value, sign)
    }

    pub fn clear_sign(&mut self, value: Bits) -> Bits {
        let sign = self.sign_bit(value.width);
        let magnitude = self.not(sign);
        self.and(value, magnitude)
    }
}
