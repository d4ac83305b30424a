//! Operations on values: the bits, and how marks pass from operands to results.
//!
//! Invariant: nothing here forks, faults or looks at a path.

use klee_basic::{BinaryOp, CompareOp, FloatOp, FloatOpKind, UnaryOp, Width, word};
use klee_expr::{Term, Terms};
use smallvec::SmallVec;

use super::{Marks, Provenance, Value};

#[derive(Clone)]
pub struct Algebra {
    pub terms: Terms,
    pub pointer_width: Width,
    /// Whether `x + y` and `y + x` are one term, and so for products. Of two NaNs, either is then the result.
    pub commutes_floats: bool,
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
        let mut marks = self.derived(&[lhs, rhs], || self.binary_shadow(op, width, lhs, rhs));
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
        self.marked(bits, &[operand], || self.unary_shadow(op, width, operand))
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
        self.marked(bits, &[lhs, rhs], || {
            self.compare_shadow(op, width, lhs, rhs)
        })
    }

    pub fn float(&self, op: FloatOp, operands: &[Value]) -> Value {
        let width = op.operand_width();
        let concrete: Option<SmallVec<[_; 3]>> =
            operands.iter().map(|value| value.concrete(width)).collect();
        let bits = match concrete {
            Some(operands) => Value::from_bits(&self.terms, op.apply(&operands)),
            None => {
                let mut operands: Vec<_> = operands
                    .iter()
                    .map(|value| value.term(&self.terms, width))
                    .collect();
                let may_commute = matches!(
                    op.kind,
                    FloatOpKind::Add | FloatOpKind::Mul | FloatOpKind::FusedMulAdd
                );
                if self.commutes_floats && may_commute {
                    operands[..2].sort_by_key(Term::structural_hash);
                }
                self.terms.float(op, &operands).into()
            }
        };
        self.marked(bits, &SmallVec::<[_; 3]>::from_iter(operands), || {
            self.tainted_shadow(op.result_width(), operands)
        })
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
        let mut marks = self.derived(&[value], || {
            self.resize(&self.shadow(value, from), from, to, signed)
        });
        if let distance @ Provenance::Distance(..) = value.provenance() {
            marks.provenance = distance;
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
        let marks = self.derived(&[value], || {
            self.extract(&self.shadow(value, from), from, offset, to)
        });
        bits.with_marks(Marks {
            provenance: value.provenance(),
            ..marks
        })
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
        let mut marks = self.derived(&[low, high], || {
            self.join(
                &self.shadow(high, high_width),
                high_width,
                &self.shadow(low, low_width),
                low_width,
            )
        });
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
        let mut marks = chosen.marks();
        marks.inherit_poison(&self.terms, &condition.marks(), None);
        if condition.uninitialised().is_some() {
            marks = marks.with_shadow(self.select_shadow(
                width,
                condition,
                [on_true, on_false],
                &chosen,
            ));
        }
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
        for (guard, side) in sides {
            marks.inherit_poison(terms, &side, Some(&guard));
        }
        if on_true
            .uninitialised()
            .or(on_false.uninitialised())
            .is_some()
        {
            let [on_true, on_false] = [on_true, on_false].map(|side| self.shadow(side, width));
            marks = marks.with_shadow(self.choose(width, condition, &on_true, &on_false));
        }
        bits.with_marks(marks)
    }

    /// `bits` with the marks of a result of `operands` that has no origin.
    #[inline]
    fn marked(&self, bits: Value, operands: &[&Value], shadow: impl FnOnce() -> Value) -> Value {
        match operands
            .iter()
            .any(|operand| matches!(operand, Value::Marked(_)))
        {
            true => bits.with_marks(self.derived(operands, shadow)),
            false => bits,
        }
    }

    /// The poison of all `operands`, and the `shadow` of their result if any of them has one.
    fn derived(&self, operands: &[&Value], shadow: impl FnOnce() -> Value) -> Marks {
        let mut marks = Marks::default();
        for operand in operands {
            if let Value::Marked(operand) = operand {
                marks.inherit_poison(&self.terms, &operand.marks, None);
            }
        }
        match operands
            .iter()
            .any(|operand| operand.uninitialised().is_some())
        {
            true => marks.with_shadow(shadow()),
            false => marks,
        }
    }
}
