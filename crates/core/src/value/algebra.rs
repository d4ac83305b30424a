//! Operations on values: the bits, and how marks pass from operands to results.
//!
//! Invariant: nothing here forks, faults or looks at a path.

use klee_basic::{BinaryOp, CompareOp, FloatOp, UnaryOp, Width, word};
use klee_expr::{Term, Terms};
use smallvec::SmallVec;

use super::{ByteMask, Marks, Poison, PoisonCause, Provenance, Value, byte_mask};

#[derive(Clone)]
pub(crate) struct Algebra {
    pub terms: Terms,
    pub pointer_width: Width,
}

impl Algebra {
    pub fn binary(&self, op: BinaryOp, width: Width, lhs: &Value, rhs: &Value) -> Value {
        let bits = match (lhs.word(), rhs.word()) {
            (Some(lhs), Some(rhs)) => Value::Word(word::binary(op, width, lhs, rhs)),
            _ => self
                .terms
                .binary(
                    op,
                    &lhs.term(&self.terms, width),
                    &rhs.term(&self.terms, width),
                )
                .into(),
        };
        if !lhs.has_marks() && !rhs.has_marks() {
            return bits;
        }
        if let (Value::Word(word), true) = (&bits, lhs.is_plain() && rhs.is_plain()) {
            return match (width == self.pointer_width).then(|| self.provenance_after(op, lhs, rhs))
            {
                None | Some(Provenance::None) => bits,
                Some(Provenance::Object(origin)) => Value::Pointer(origin, *word),
                Some(provenance) => bits.with_marks(provenance.into()),
            };
        }
        let after = |left, right| uninitialised_after(op, width, (lhs, left), (rhs, right));
        let (left, right) = (lhs.marks(), rhs.marks());
        let uninitialised = after(left.uninitialised, right.uninitialised);
        let mut marks = self.united([
            left.map_uninitialised(|bytes| after(bytes, 0)),
            right.map_uninitialised(|bytes| after(0, bytes)),
        ]);
        marks.uninitialised = uninitialised;
        if width == self.pointer_width {
            marks.provenance = self.provenance_after(op, lhs, rhs);
        }
        bits.with_marks(marks)
    }

    /// Adding an integer to a pointer, tagging it or aligning it keeps its origin.
    fn provenance_after(&self, op: BinaryOp, lhs: &Value, rhs: &Value) -> Provenance {
        use BinaryOp::{AShr, Add, Mul, SDiv, Shl, Sub};
        use Provenance::{Distance, Object};
        let (provenance, integer) = match (lhs.provenance(), rhs.provenance()) {
            (Object(to), Object(from)) if op == Sub && from != to => return Distance(from, to),
            (pointer @ Object(_), distance @ Distance(..))
            | (distance @ Distance(..), pointer @ Object(_))
                if matches!(op, Add | Sub) =>
            {
                return pointer.moved_by(&distance);
            }
            // C counts a distance in elements.
            (distance @ Distance(..), Provenance::None)
            | (Provenance::None, distance @ Distance(..))
                if matches!(op, Add | Sub | Mul | SDiv | Shl | AShr) =>
            {
                return distance;
            }
            (provenance, Provenance::None) => (provenance, rhs),
            (Provenance::None, provenance) if op != BinaryOp::Sub => (provenance, lhs),
            _ => return Provenance::None,
        };
        // A mask that clears these leaves a hash or a tag, which is no longer a pointer.
        let address_bits = word::mask(self.pointer_width.min(47)) & !0xFFFF;
        match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or => provenance,
            BinaryOp::And
                if integer
                    .word()
                    .is_some_and(|mask| mask & address_bits == address_bits) =>
            {
                provenance
            }
            _ => Provenance::None,
        }
    }

    /// `pointer + distance`, with the origin of `pointer` whatever `distance` was computed from.
    pub fn offset(&self, pointer: &Value, distance: &Value) -> Value {
        let sum = self.binary(BinaryOp::Add, self.pointer_width, pointer, distance);
        if !distance.has_marks() {
            return sum;
        }
        let marks = Marks {
            provenance: pointer.provenance(),
            ..sum.marks()
        };
        sum.with_marks(marks)
    }

    pub fn offset_by(&self, pointer: &Value, distance: i64) -> Value {
        if distance == 0 {
            return pointer.clone();
        }
        if let Value::Pointer(origin, address) = *pointer {
            let address = address.wrapping_add_signed(distance);
            return Value::Pointer(origin, address & word::mask(self.pointer_width));
        }
        self.offset(
            pointer,
            &Value::Word(distance as u64 & word::mask(self.pointer_width)),
        )
    }

    pub fn unary(&self, op: UnaryOp, width: Width, operand: &Value) -> Value {
        let bits = match operand.word() {
            Some(bits) => Value::Word(word::unary(op, width, bits)),
            None => self
                .terms
                .unary(op, &operand.term(&self.terms, width))
                .into(),
        };
        self.tainted(bits, width, [operand])
    }

    pub fn compare(&self, op: CompareOp, width: Width, lhs: &Value, rhs: &Value) -> Value {
        let bits = match (lhs.word(), rhs.word()) {
            (Some(lhs), Some(rhs)) => word::compare(op, width, lhs, rhs).into(),
            _ => self
                .terms
                .compare(
                    op,
                    &lhs.term(&self.terms, width),
                    &rhs.term(&self.terms, width),
                )
                .into(),
        };
        self.tainted(bits, 1, [lhs, rhs])
    }

    pub fn float(&self, op: FloatOp, operands: &[Value]) -> Value {
        let width = op.operand_width();
        let concrete: Option<SmallVec<[_; 3]>> =
            operands.iter().map(|value| value.concrete(width)).collect();
        let bits = match concrete {
            Some(operands) => Value::from_bits(&self.terms, op.apply(&operands)),
            None => {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|value| value.term(&self.terms, width))
                    .collect();
                self.terms.float(op, &operands).into()
            }
        };
        self.tainted(bits, op.result_width(), operands)
    }

    pub fn resize(&self, value: &Value, from: Width, to: Width, signed: bool) -> Value {
        if from == to {
            return value.clone();
        }
        let bits = match value.word() {
            Some(bits) if to <= 64 && signed => {
                Value::Word(word::sign_extend(bits, from) as u64 & word::mask(to))
            }
            Some(bits) if to <= 64 => Value::Word(bits & word::mask(to)),
            _ => self
                .terms
                .resize(&value.term(&self.terms, from), to, signed)
                .into(),
        };
        if !value.has_marks() {
            return bits;
        }
        let mut marks = value.marks().map_uninitialised(|bytes| {
            let has_unknown_sign = signed && bytes > byte_mask(from) >> 1;
            (bytes
                | if has_unknown_sign {
                    !byte_mask(from)
                } else {
                    0
                })
                & byte_mask(to)
        });
        if !matches!(marks.provenance, Provenance::Distance(..)) {
            marks.provenance = Provenance::None;
        }
        bits.with_marks(marks)
    }

    /// Takes `to` bits from bit `offset` up. A slice keeps its origin, so that copying a pointer
    /// piece by piece does too.
    pub fn extract(&self, value: &Value, from: Width, offset: Width, to: Width) -> Value {
        if from == to {
            return value.clone();
        }
        let bits = match value.word() {
            Some(bits) => Value::Word(bits >> offset & word::mask(to)),
            None => self
                .terms
                .extract(&value.term(&self.terms, from), offset, to)
                .into(),
        };
        if !value.has_marks() {
            return bits;
        }
        let in_slice = |bytes: ByteMask| bytes.unbounded_shr(offset / 8) & byte_mask(to);
        bits.with_marks(value.marks().map_uninitialised(in_slice))
    }

    /// Joins one or more parts, least significant first.
    pub fn concat(&self, parts: impl IntoIterator<Item = (Value, Width)>) -> Value {
        let joined = parts
            .into_iter()
            .reduce(|(low, low_width), (high, high_width)| {
                (
                    self.join(&high, high_width, &low, low_width),
                    low_width + high_width,
                )
            });
        joined.expect("a value has at least one part").0
    }

    fn join(&self, high: &Value, high_width: Width, low: &Value, low_width: Width) -> Value {
        let bits = match (high.word(), low.word()) {
            (Some(high), Some(low)) if high_width + low_width <= 64 => {
                Value::Word(high << low_width | low)
            }
            _ => self
                .terms
                .concat(
                    &high.term(&self.terms, high_width),
                    &low.term(&self.terms, low_width),
                )
                .into(),
        };
        if !high.has_marks() && !low.has_marks() {
            return bits;
        }
        let above_low = |bytes: ByteMask| bytes.unbounded_shl(low_width / 8);
        let mut marks = self.united([low.marks(), high.marks().map_uninitialised(above_low)]);
        if high.provenance() == low.provenance() {
            marks.provenance = low.provenance();
        }
        bits.with_marks(marks)
    }

    /// LLVM's `select`: the condition's own poison reaches the result.
    pub fn select(
        &self,
        width: Width,
        condition: &Value,
        on_true: &Value,
        on_false: &Value,
    ) -> Value {
        let chosen = match condition.word() {
            Some(0) => on_false.clone(),
            Some(_) => on_true.clone(),
            None => self.choose(width, &condition.term(&self.terms, 1), on_true, on_false),
        };
        if !condition.has_marks() {
            return chosen;
        }
        let (mut marks, of_condition) = (
            chosen.marks(),
            condition.marks().map_uninitialised(|_| {
                if on_true == on_false {
                    0
                } else {
                    byte_mask(width)
                }
            }),
        );
        marks.inherit_poison(&self.terms, &of_condition, None);
        marks.uninitialised |= of_condition.uninitialised;
        chosen.with_marks(marks)
    }

    /// The value that is `on_true`, marks included, where `condition` holds, and else `on_false`.
    pub fn choose(
        &self,
        width: Width,
        condition: &Term,
        on_true: &Value,
        on_false: &Value,
    ) -> Value {
        let terms = &self.terms;
        match condition.as_constant() {
            Some(truth) if truth.is_zero() => return on_false.clone(),
            None if on_true != on_false => {}
            _ => return on_true.clone(),
        }
        let bits = Value::from(terms.select(
            condition,
            &on_true.term(terms, width),
            &on_false.term(terms, width),
        ));
        if !on_true.has_marks() && !on_false.has_marks() {
            return bits;
        }
        let sides = [
            (condition.clone(), on_true.marks()),
            (terms.not(condition), on_false.marks()),
        ];
        let mut marks = Marks::from(Provenance::select(
            terms,
            condition,
            on_true.provenance(),
            on_false.provenance(),
        ));
        marks.uninitialised = sides[0].1.uninitialised & sides[1].1.uninitialised;
        for (guard, side) in sides {
            marks.inherit_poison(terms, &side, Some(&guard));
            let only_here = side.uninitialised & !marks.uninitialised;
            if only_here != 0 {
                marks.add_poison(
                    terms,
                    Poison {
                        condition: guard,
                        cause: PoisonCause::Uninitialised(only_here),
                        source: None,
                    },
                );
            }
        }
        bits.with_marks(marks)
    }

    /// Marks a result each bit of which may depend on every bit of the operands.
    fn tainted<'a>(
        &self,
        bits: Value,
        width: Width,
        operands: impl IntoIterator<Item = &'a Value> + Copy,
    ) -> Value {
        if !operands
            .into_iter()
            .any(|operand| matches!(operand, Value::Marked(_)))
        {
            return bits;
        }
        let marks = self.united(operands.into_iter().map(Value::marks));
        bits.with_marks(marks.map_uninitialised(|_| byte_mask(width)))
    }

    /// All that is undefined in any of the parts, with no provenance.
    fn united(&self, parts: impl IntoIterator<Item = Marks>) -> Marks {
        let mut marks = Marks::default();
        for part in parts {
            marks.uninitialised |= part.uninitialised;
            marks.inherit_poison(&self.terms, &part, None);
        }
        marks
    }
}

/// Which bytes of a result are uninitialised. Bit-fields are set by masking, so a byte of which a
/// constant settles any bit counts as initialised.
fn uninitialised_after(
    op: BinaryOp,
    width: Width,
    (lhs, left): (&Value, ByteMask),
    (rhs, right): (&Value, ByteMask),
) -> ByteMask {
    let either = left | right;
    if either == 0 {
        return 0;
    }
    let bytes_equal_to = |value: &Value, byte: u8| match value.word() {
        Some(bits) => (0..8)
            .filter(|index| bits.to_le_bytes()[*index] == byte)
            .map(|index| 1 << index)
            .sum(),
        None => 0,
    };
    let kept_by =
        |byte| left & right | left & bytes_equal_to(rhs, byte) | right & bytes_equal_to(lhs, byte);
    let distance = rhs
        .word()
        .filter(|_| right == 0)
        .map(|bits| bits.min(512) as u32);
    let affected = match (op, distance) {
        (BinaryOp::And, _) => kept_by(0xFF),
        (BinaryOp::Or, _) => kept_by(0),
        (BinaryOp::Xor, _) => either,
        (BinaryOp::Shl, Some(bits)) => {
            left.unbounded_shl(bits / 8) & left.unbounded_shl(bits.div_ceil(8))
        }
        (BinaryOp::LShr | BinaryOp::AShr, Some(bits)) => {
            left.unbounded_shr(bits / 8) & left.unbounded_shr(bits.div_ceil(8))
        }
        // Carries only move up.
        (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, _) => either | either.wrapping_neg(),
        _ => ByteMask::MAX,
    };
    affected & byte_mask(width)
}
