//! Integer operations. Constants fold wherever that hides no fault.

use klee_basic::{BinaryOp, BitVec, CompareOp, UnaryOp, Width};

use super::{Bits, Emitter, Scalars};
use klee_ir::{Hazard, Inst, WrapFlags};

/// Defines a method for each binary operator.
macro_rules! operators {
    ($($name:ident => $op:ident),*) => {$(
        pub fn $name(&mut self, lhs: Bits, rhs: Bits) -> Bits {
            self.binary(BinaryOp::$op, lhs, rhs)
        }
    )*};
}

impl Emitter<'_> {
    operators!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, xor => Xor);

    /// A shift by the width or more is an overshift, and a division checks its divisor.
    pub fn binary(&mut self, op: BinaryOp, lhs: Bits, rhs: Bits) -> Bits {
        self.binary_with_flags(op, WrapFlags::default(), lhs, rhs)
    }

    pub fn binary_with_flags(
        &mut self,
        op: BinaryOp,
        flags: WrapFlags,
        lhs: Bits,
        rhs: Bits,
    ) -> Bits {
        use BinaryOp::*;
        debug_assert_eq!(lhs.width, rhs.width, "operands of {op:?}");
        let width = lhs.width;
        if let Some(right) = self.known(rhs) {
            if right.is_zero() && matches!(op, Add | Sub | Or | Shl | LShr | AShr) {
                return lhs;
            }
            let cannot_fault = match op {
                UDiv | URem => !right.is_zero(),
                SDiv | SRem => !right.is_zero() && !right.not().is_zero(),
                Shl | LShr | AShr => right.to_u64().is_some_and(|count| count < width.into()),
                Add | Sub | Mul | And | Or | Xor => true,
            };
            if let Some(left) = self
                .known(lhs)
                .filter(|_| cannot_fault && flags == WrapFlags::default())
            {
                return self.constant(left.binary(op, right));
            }
        }
        let (lhs, rhs) = (lhs.operand, rhs.operand);
        self.produce(width, |dst| Inst::Binary {
            op,
            flags,
            width,
            dst,
            lhs,
            rhs,
        })
    }

    /// `lhs op value`.
    pub fn binary_word(&mut self, op: BinaryOp, lhs: Bits, value: u64) -> Bits {
        let rhs = self.word(lhs.width, value);
        self.binary(op, lhs, rhs)
    }

    pub fn not(&mut self, value: Bits) -> Bits {
        let ones = self.ones(value.width);
        self.xor(value, ones)
    }

    pub fn negate(&mut self, value: Bits) -> Bits {
        let zero = self.zero(value.width);
        self.sub(zero, value)
    }

    pub fn unary(&mut self, op: UnaryOp, value: Bits) -> Bits {
        if let Some(known) = self.known(value) {
            return self.constant(known.unary(op));
        }
        let (width, src) = (value.width, value.operand);
        self.produce(width, |dst| Inst::Unary {
            op,
            width,
            dst,
            src,
        })
    }

    pub fn compare(&mut self, op: CompareOp, lhs: Bits, rhs: Bits) -> Bits {
        debug_assert_eq!(lhs.width, rhs.width, "operands of {op:?}");
        if let (Some(left), Some(right)) = (self.known(lhs), self.known(rhs)) {
            return self.constant(BitVec::from_bool(left.compare(op, right)));
        }
        if matches!(op, CompareOp::Eq | CompareOp::Ne)
            && self.known(rhs).is_some_and(BitVec::is_zero)
        {
            if let Some((narrow, _)) = self.before_extension(lhs) {
                return self.compare_word(op, narrow, 0);
            } else if op == CompareOp::Ne && lhs.width == 1 {
                return lhs;
            }
        }
        let (width, lhs, rhs) = (lhs.width, lhs.operand, rhs.operand);
        self.produce(1, |dst| Inst::Compare {
            op,
            width,
            dst,
            lhs,
            rhs,
        })
    }

    /// `lhs op value`.
    pub fn compare_word(&mut self, op: CompareOp, lhs: Bits, value: u64) -> Bits {
        let rhs = self.word(lhs.width, value);
        self.compare(op, lhs, rhs)
    }

    pub fn is_negative(&mut self, value: Bits) -> Bits {
        self.compare_word(CompareOp::Slt, value, 0)
    }

    pub fn select(&mut self, condition: Bits, on_true: Bits, on_false: Bits) -> Bits {
        debug_assert_eq!((condition.width, on_true.width), (1, on_false.width));
        if let Some(known) = self.known(condition) {
            return if known.is_zero() { on_false } else { on_true };
        }
        let (width, condition) = (on_true.width, condition.operand);
        let (on_true, on_false) = (on_true.operand, on_false.operand);
        self.produce(width, |dst| Inst::Select {
            width,
            dst,
            condition,
            on_true,
            on_false,
        })
    }

    /// `lhs` if `lhs op rhs`, else `rhs`: a minimum or a maximum.
    pub fn choose(&mut self, op: CompareOp, lhs: Bits, rhs: Bits) -> Bits {
        let holds = self.compare(op, lhs, rhs);
        self.select(holds, lhs, rhs)
    }

    /// What `value` was extended from, and whether with its sign.
    pub(super) fn before_extension(&self, value: Bits) -> Option<(Bits, bool)> {
        match *self.definition(value)? {
            Inst::Resize {
                signed,
                from,
                to,
                src,
                ..
            } if from < to => Some((
                Bits {
                    operand: src,
                    width: from,
                },
                signed,
            )),
            _ => None,
        }
    }

    /// Truncates, or extends by `signed`.
    pub fn resize(&mut self, value: Bits, to: Width, signed: bool) -> Bits {
        if value.width == to {
            return value;
        }
        if let Some(known) = self.known(value) {
            return self.constant(known.resize(to, signed));
        }
        if let Some((narrow, was_signed)) = self.before_extension(value)
            && (to < value.width || signed || !was_signed)
        {
            return self.resize(narrow, to, was_signed);
        }
        let (from, src) = (value.width, value.operand);
        self.produce(to, |dst| Inst::Resize {
            signed,
            from,
            to,
            dst,
            src,
        })
    }

    /// `width` bits of `value`, from bit `offset` up.
    pub fn extract(&mut self, value: Bits, offset: Width, width: Width) -> Bits {
        debug_assert!(offset + width <= value.width);
        if let Some(known) = self.known(value) {
            return self.constant(known.extract(offset, width));
        }
        if let Some(Inst::Concat { parts, .. }) = self.definition(value) {
            let mut start = 0;
            for &(operand, part_width) in parts {
                if start <= offset && offset + width <= start + part_width {
                    return self.extract(
                        Bits {
                            operand,
                            width: part_width,
                        },
                        offset - start,
                        width,
                    );
                }
                start += part_width;
            }
        }
        if offset == 0 {
            return self.resize(value, width, false);
        }
        let (from, src) = (value.width, value.operand);
        self.produce(width, |dst| Inst::Extract {
            from,
            offset,
            to: width,
            dst,
            src,
        })
    }

    /// Joins one or more parts, least significant first.
    pub fn concat(&mut self, parts: &[Bits]) -> Bits {
        if let [only] = parts {
            return *only;
        }
        let known: Option<Vec<_>> = parts
            .iter()
            .map(|&part| self.known(part).cloned())
            .collect();
        if let Some(joined) = known
            .into_iter()
            .flatten()
            .reduce(|low, high| high.concat(&low))
        {
            return self.constant(joined);
        }
        let width = parts.iter().map(|part| part.width).sum();
        let parts = parts
            .iter()
            .map(|part| (part.operand, part.width))
            .collect();
        self.produce(width, |dst| Inst::Concat { dst, parts })
    }

    /// The same bits as lanes of `width`, which must divide their number. `lanes` have one width.
    pub fn regroup(&mut self, lanes: &[Bits], width: Width) -> Scalars {
        let from = lanes[0].width;
        let regroup_one = |start: Width| {
            let overlapping = start / from..=(start + width - 1) / from;
            let parts: Scalars = overlapping
                .map(|lane| {
                    let (low, high) = (
                        start.max(lane * from),
                        (start + width).min((lane + 1) * from),
                    );
                    self.extract(lanes[lane as usize], low - lane * from, high - low)
                })
                .collect();
            self.concat(&parts)
        };
        (0..from * lanes.len() as Width)
            .step_by(width as usize)
            .map(regroup_one)
            .collect()
    }

    pub fn freeze(&mut self, value: Bits) -> Bits {
        if self.known(value).is_some() {
            return value;
        }
        self.produce(value.width, |dst| Inst::Freeze {
            dst,
            src: value.operand,
        })
    }

    /// `value`, unless the one-bit `valid` is 0.
    pub fn guard(&mut self, hazard: Hazard, value: Bits, valid: Bits) -> Bits {
        if self.known(valid).is_some_and(|valid| !valid.is_zero()) {
            return value;
        }
        let (width, src, valid) = (value.width, value.operand, valid.operand);
        self.produce(width, |dst| Inst::Guard {
            hazard,
            width,
            dst,
            src,
            valid,
        })
    }

    /// Checks for `hazard`, if that is wanted. The one-bit `valid` says that there is none.
    pub fn check(&mut self, hazard: Hazard, valid: Bits) {
        if self.unit.hazards.contains(&hazard)
            && self.known(valid).is_none_or(|bits| bits.is_zero())
        {
            let valid = valid.operand;
            self.push(Inst::Check { hazard, valid });
        }
    }
}
