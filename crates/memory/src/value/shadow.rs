//! How uninitialised bits pass from operands to results.
//!
//! A value's *shadow* has its width, and a one for each bit that is uninitialised. It is a term
//! where that depends on the input.
//!
//! Invariant: a bit whose shadow is zero has the same value whatever the uninitialised bits are.
//! The converse holds too, but for products, quotients and floats.

use klee_basic::{BinaryOp, BitVec, CompareOp, UnaryOp, Width};

use super::{Algebra, Value};

/// Unmarked values of one width, and the operations on them that shadows need.
struct Bitwise<'a> {
    algebra: &'a Algebra,
    width: Width,
}

/// An operand's bits beside its shadow.
struct Partial {
    bits: Value,
    shadow: Value,
}

impl Bitwise<'_> {
    fn constant(&self, bits: BitVec) -> Value {
        Value::from_bits(&self.algebra.terms, bits)
    }

    fn apply(&self, op: BinaryOp, lhs: &Value, rhs: &Value) -> Value {
        self.algebra.binary(op, self.width, lhs, rhs)
    }

    fn and(&self, lhs: &Value, rhs: &Value) -> Value {
        self.apply(BinaryOp::And, lhs, rhs)
    }

    fn or(&self, lhs: &Value, rhs: &Value) -> Value {
        self.apply(BinaryOp::Or, lhs, rhs)
    }

    fn xor(&self, lhs: &Value, rhs: &Value) -> Value {
        self.apply(BinaryOp::Xor, lhs, rhs)
    }

    fn not(&self, operand: &Value) -> Value {
        self.xor(operand, &self.constant(BitVec::ones(self.width)))
    }

    fn negate(&self, operand: &Value) -> Value {
        self.apply(
            BinaryOp::Sub,
            &self.constant(BitVec::zero(self.width)),
            operand,
        )
    }

    fn is_nonzero(&self, operand: &Value) -> Value {
        let zero = self.constant(BitVec::zero(self.width));
        self.algebra
            .compare(CompareOp::Ne, self.width, operand, &zero)
    }

    /// Gives all ones if any bit of `operand` is one.
    fn spread(&self, operand: &Value) -> Value {
        self.algebra
            .resize(&self.is_nonzero(operand), 1, self.width, true)
    }

    fn partial(&self, value: &Value) -> Partial {
        Partial {
            bits: value.bare(),
            shadow: self.algebra.shadow(value, self.width),
        }
    }

    /// The least and the greatest unsigned value that the uninitialised bits can make.
    fn extremes(&self, operand: &Partial) -> [Value; 2] {
        let Partial { bits, shadow } = operand;
        [self.and(bits, &self.not(shadow)), self.or(bits, shadow)]
    }

    /// The bits of a product that the shadow of `operand` reaches, which carries only move up.
    fn product_shadow(&self, operand: &Partial, factor: &Partial) -> Value {
        let [_, factor] = self.extremes(factor);
        let lowest = match factor.concrete(self.width) {
            Some(bits) => self.constant(bits.binary(BinaryOp::And, &bits.negate())),
            None => self
                .algebra
                .resize(&self.is_nonzero(&factor), 1, self.width, false),
        };
        let first = match lowest.is_symbolic() {
            true => self.and(&operand.shadow, &self.negate(&lowest)),
            false => self.apply(BinaryOp::Mul, &operand.shadow, &lowest),
        };
        self.or(&first, &self.negate(&first))
    }
}

impl Algebra {
    fn bitwise(&self, width: Width) -> Bitwise<'_> {
        Bitwise {
            algebra: self,
            width,
        }
    }

    pub fn shadow(&self, value: &Value, width: Width) -> Value {
        let zero = || Value::from_bits(&self.terms, BitVec::zero(width));
        value.uninitialised().cloned().unwrap_or_else(zero)
    }

    /// The one-bit condition that no bit of `value` is uninitialised.
    pub fn is_initialised(&self, value: &Value) -> Value {
        match value.uninitialised().map(Value::as_term) {
            None => true.into(),
            Some(None) => false.into(),
            Some(Some(shadow)) => {
                let zero = self.terms.constant(BitVec::zero(shadow.width()));
                self.terms.compare(CompareOp::Eq, shadow, &zero).into()
            }
        }
    }

    /// `value` with all its bits uninitialised.
    pub fn uninitialised(&self, value: Value, width: Width) -> Value {
        value.with_shadow(Value::from_bits(&self.terms, BitVec::ones(width)))
    }

    pub(super) fn binary_shadow(
        &self,
        op: BinaryOp,
        width: Width,
        lhs: &Value,
        rhs: &Value,
    ) -> Value {
        let on = self.bitwise(width);
        let (lhs, rhs) = (on.partial(lhs), on.partial(rhs));
        let either = on.or(&lhs.shadow, &rhs.shadow);
        let extremes = || [on.extremes(&lhs), on.extremes(&rhs)];
        match op {
            BinaryOp::Xor => either,
            // The result of these grows with both operands, bit by bit.
            BinaryOp::And | BinaryOp::Or => {
                let [[left_least, left_most], [right_least, right_most]] = extremes();
                let least = on.apply(op, &left_least, &right_least);
                on.and(
                    &either,
                    &on.xor(&least, &on.apply(op, &left_most, &right_most)),
                )
            }
            // A carry is uninitialised where the two extreme results differ.
            BinaryOp::Add | BinaryOp::Sub => {
                let [[left_least, left_most], mut right] = extremes();
                if op == BinaryOp::Sub {
                    right.reverse();
                }
                let least = on.apply(op, &left_least, &right[0]);
                on.or(
                    &either,
                    &on.xor(&least, &on.apply(op, &left_most, &right[1])),
                )
            }
            BinaryOp::Mul => on.or(
                &on.product_shadow(&lhs, &rhs),
                &on.product_shadow(&rhs, &lhs),
            ),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => on.or(
                &on.apply(op, &lhs.shadow, &rhs.bits),
                &on.spread(&rhs.shadow),
            ),
            BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => on.spread(&either),
        }
    }

    pub(super) fn unary_shadow(&self, op: UnaryOp, width: Width, operand: &Value) -> Value {
        let on = self.bitwise(width);
        let operand = on.partial(operand);
        if matches!(op, UnaryOp::SwapBytes | UnaryOp::ReverseBits) {
            return self.unary(op, width, &operand.shadow);
        }
        let [least, most] = on.extremes(&operand).map(|it| self.unary(op, width, &it));
        on.spread(&on.xor(&least, &most))
    }

    pub(super) fn compare_shadow(
        &self,
        op: CompareOp,
        width: Width,
        lhs: &Value,
        rhs: &Value,
    ) -> Value {
        use CompareOp::{Eq, Ne, Sge, Sgt, Sle, Slt};
        let on = self.bitwise(width);
        let (mut lhs, mut rhs) = (on.partial(lhs), on.partial(rhs));
        if matches!(op, Eq | Ne) {
            let either = on.or(&lhs.shadow, &rhs.shadow);
            let is_unequal =
                on.is_nonzero(&on.and(&on.xor(&lhs.bits, &rhs.bits), &on.not(&either)));
            let truth = self.bitwise(1);
            return truth.and(&on.is_nonzero(&either), &truth.not(&is_unequal));
        }
        // Flipping the sign bit turns the signed order into the unsigned one, and back.
        let bias = on.constant(match op {
            Slt | Sle | Sgt | Sge => BitVec::single_bit(width, width - 1),
            _ => BitVec::zero(width),
        });
        (lhs.bits, rhs.bits) = (on.xor(&lhs.bits, &bias), on.xor(&rhs.bits, &bias));
        let extremes = |operand| on.extremes(operand).map(|it| on.xor(&it, &bias));
        let ([left_least, left_most], [right_least, right_most]) = (extremes(&lhs), extremes(&rhs));
        self.bitwise(1).xor(
            &self.compare(op, width, &left_least, &right_most),
            &self.compare(op, width, &left_most, &right_least),
        )
    }

    /// The shadow of a result of `width` bits, each of which may depend on every bit of `operands`.
    pub(super) fn tainted_shadow(&self, width: Width, operands: &[Value]) -> Value {
        let truth = self.bitwise(1);
        let all = (operands.iter()).fold(true.into(), |all, it| {
            truth.and(&all, &self.is_initialised(it))
        });
        self.resize(&truth.not(&all), 1, width, true)
    }

    /// The shadow of `chosen`, which a `condition` that may be uninitialised took from `sides`.
    pub(super) fn select_shadow(
        &self,
        width: Width,
        condition: &Value,
        sides: [&Value; 2],
        chosen: &Value,
    ) -> Value {
        let on = self.bitwise(width);
        let [one, other] = sides.map(|side| on.partial(side));
        let may_differ = on.or(
            &on.xor(&one.bits, &other.bits),
            &on.or(&one.shadow, &other.shadow),
        );
        self.select(
            width,
            &self.shadow(condition, 1),
            &may_differ,
            &self.shadow(chosen, width),
        )
    }
}

#[cfg(test)]
mod tests {
    use klee_expr::Terms;

    use super::*;

    const WIDTH: Width = 3;

    /// Every value of `WIDTH` bits with every shadow, and the plain values that it stands for.
    fn partial_values() -> Vec<(Value, Vec<Value>)> {
        let all = || 0..1u64 << WIDTH;
        let pairs = all().flat_map(|bits| all().map(move |shadow| (bits, shadow)));
        let describe = |(bits, shadow): (u64, u64)| {
            let fillings = all().filter(|filling| (filling ^ bits) & !shadow == 0);
            let value = Value::Word(bits).with_shadow(Value::Word(shadow));
            (value, fillings.map(Value::Word).collect())
        };
        pairs.map(describe).collect()
    }

    /// Compares the shadow of each result with the bits that really vary.
    fn check(name: &str, is_exact: bool, operation: impl Fn(&Value, &Value) -> Value) {
        let values = partial_values();
        for ((lhs, lefts), (rhs, rights)) in values
            .iter()
            .flat_map(|l| values.iter().map(move |r| (l, r)))
        {
            let result = operation(lhs, rhs);
            let results = lefts
                .iter()
                .flat_map(|left| rights.iter().map(|right| operation(left, right)));
            let varying = results.fold(0, |all, one| {
                all | one.word().unwrap() ^ result.word().unwrap()
            });
            let shadow = result.uninitialised().map_or(0, |it| it.word().unwrap());
            assert_eq!(
                varying & !shadow,
                0,
                "{name} of {lhs:?} and {rhs:?} claims too little"
            );
            assert!(
                !is_exact || varying == shadow,
                "{name} of {lhs:?} and {rhs:?} claims too much"
            );
        }
    }

    #[test]
    fn a_shadow_holds_the_bits_that_vary() {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, UDiv, Xor};
        use CompareOp::{Eq, Ne, Sge, Slt, Ugt, Ule};
        let algebra = Algebra {
            terms: Terms::new(),
            pointer_width: 64,
            commutes_floats: false,
        };
        for op in [And, Or, Xor, Add, Sub, Mul, Shl, LShr, AShr, UDiv] {
            let is_exact = matches!(op, And | Or | Xor | Add | Sub);
            check(&format!("{op:?}"), is_exact, |lhs, rhs| {
                algebra.binary(op, WIDTH, lhs, rhs)
            });
        }
        for op in [Eq, Ne, Ule, Ugt, Slt, Sge] {
            check(&format!("{op:?}"), true, |lhs, rhs| {
                algebra.compare(op, WIDTH, lhs, rhs)
            });
        }
        for op in [
            UnaryOp::CountOnes,
            UnaryOp::LeadingZeros,
            UnaryOp::TrailingZeros,
        ] {
            check(&format!("{op:?}"), false, |operand, _| {
                algebra.unary(op, WIDTH, operand)
            });
        }
        check("select", true, |lhs, rhs| {
            let condition = algebra.resize(lhs, WIDTH, 1, false);
            algebra.select(WIDTH, &condition, rhs, &Value::Word(5))
        });
    }
}
