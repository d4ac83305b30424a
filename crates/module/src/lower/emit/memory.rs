//! Addresses and memory accesses. Constant offsets fold into whatever uses the pointer.

use klee_basic::{BinaryOp, BitVec, Width};

use super::{Bits, Emitter, Scalars};
use crate::lower::shape::Shape;
use klee_ir::{Constant, Inst, Operand, ScaledIndex};

impl Emitter<'_> {
    /// `pointer + offset` as a base that has no constant offset of its own, and the rest.
    fn split_offset(&mut self, pointer: Bits, offset: i64) -> (Operand, i64) {
        let pointer = self.resize(pointer, self.unit.pointer_width, false);
        if let Operand::Const(id) = pointer.operand {
            let Constant { bits, kind } = self.unit.constants.get(id).clone();
            let bits = bits.binary(BinaryOp::Add, &BitVec::from_i64(pointer.width, offset));
            return (self.intern(Constant { bits, kind }).operand, 0);
        }
        match self.definition(pointer) {
            Some(&Inst::Address {
                base,
                index: None,
                offset: earlier,
                ..
            }) => (base, earlier.wrapping_add(offset)),
            _ => (pointer.operand, offset),
        }
    }

    pub fn offset(&mut self, pointer: Bits, offset: i64) -> Bits {
        let width = self.unit.pointer_width;
        match self.split_offset(pointer, offset) {
            (operand, 0) => Bits { operand, width },
            (base, offset) => self.produce(width, |dst| Inst::Address {
                dst,
                base,
                index: None,
                offset,
            }),
        }
    }

    /// `pointer + index * scale`, where `index` is signed and of any width.
    pub fn index(&mut self, pointer: Bits, index: Bits, scale: i64) -> Bits {
        if let Some(known) = self.known(index) {
            let count = known.resize(64, true).low_u64() as i64;
            return self.offset(pointer, count.wrapping_mul(scale));
        }
        let width = self.unit.pointer_width;
        let mut index = self.resize(index, index.width.min(width), true);
        if let Some((narrow, true)) = self.before_extension(index) {
            index = narrow;
        }
        let (base, offset) = self.split_offset(pointer, 0);
        let index = Some(ScaledIndex {
            value: index.operand,
            width: index.width,
            scale,
        });
        self.produce(width, |dst| Inst::Address {
            dst,
            base,
            index,
            offset,
        })
    }

    fn place(&mut self, pointer: Bits, offset: i64) -> (Operand, i32) {
        let (base, total) = self.split_offset(pointer, offset);
        match i32::try_from(total) {
            Ok(total) => (base, total),
            Err(_) => (self.offset(pointer, offset).operand, 0),
        }
    }

    pub fn load(&mut self, width: Width, pointer: Bits, offset: i64, align: u32) -> Bits {
        let (pointer, offset) = self.place(pointer, offset);
        self.produce(width, |dst| Inst::Load {
            width,
            align,
            dst,
            pointer,
            offset,
        })
    }

    pub fn store(&mut self, value: Bits, pointer: Bits, offset: i64) {
        let (pointer, offset) = self.place(pointer, offset);
        let (width, src) = (value.width, value.operand);
        self.push(Inst::Store {
            width,
            src,
            pointer,
            offset,
        });
    }

    pub fn load_value(&mut self, shape: &Shape, pointer: Bits, align: u32) -> Scalars {
        let mut scalars = Scalars::new();
        for piece in &shape.pieces {
            let align = 1 << (u64::from(align.max(1)) | piece.offset).trailing_zeros();
            let loaded = self.load(
                piece.scalar_width * piece.count,
                pointer,
                piece.offset as i64,
                align,
            );
            scalars.extend(self.regroup(&[loaded], piece.scalar_width));
        }
        scalars
    }

    pub fn store_value(&mut self, shape: &Shape, mut scalars: &[Bits], pointer: Bits) {
        for piece in &shape.pieces {
            let (parts, rest) = scalars.split_at(piece.count as usize);
            let joined = self.concat(parts);
            self.store(joined, pointer, piece.offset as i64);
            scalars = rest;
        }
    }

    /// A stack object of `size` times `count` bytes.
    pub fn allocate(&mut self, size: u64, count: Bits, align: u32, is_dynamic: bool) -> Bits {
        let width = self.unit.pointer_width;
        let count = self.resize(count, width, false).operand;
        self.produce(width, |dst| Inst::Alloca {
            dst,
            size,
            count,
            align,
            is_dynamic,
        })
    }

    pub fn save_stack(&mut self) -> Bits {
        self.produce(self.unit.pointer_width, |dst| Inst::StackSave { dst })
    }

    pub fn copy(&mut self, to: Bits, from: Bits, length: Bits, may_overlap: bool) {
        let [to, from, length] = [to, from, length].map(|bits| self.as_pointer(bits));
        self.push(Inst::Copy {
            may_overlap,
            to,
            from,
            length,
        });
    }

    pub fn fill(&mut self, to: Bits, byte: Bits, length: Bits) {
        let [to, length] = [to, length].map(|bits| self.as_pointer(bits));
        self.push(Inst::Fill {
            to,
            byte: byte.operand,
            length,
        });
    }

    fn as_pointer(&mut self, bits: Bits) -> Operand {
        self.resize(bits, self.unit.pointer_width, false).operand
    }
}
