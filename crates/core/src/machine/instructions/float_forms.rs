//! Writes in one way the float operations that programmers write in several.
//!
//! Invariant: the result has the same bits for all operands, NaNs included.

use klee_basic::{FloatFormat, FloatOp, FloatOpKind};
use klee_memory::Value;

/// Gives the operation that takes the place of `op`, and changes the operands to suit it.
pub(super) fn usual_form(op: FloatOp, operands: &mut [Value]) -> FloatOp {
    let (format, [left, right, ..]) = (op.format, operands) else {
        return op;
    };
    if !matches!(format, FloatFormat::Single | FloatFormat::Double) {
        return op;
    }
    let (fraction_bits, sign) = (format.precision() - 1, 1 << (format.width() - 1));
    let (least_normal, infinity) = (1 << fraction_bits, sign - (1 << fraction_bits));
    let two = sign >> 1;
    // Of two NaNs the first is the result, so only a number may change places.
    let number = |value: &Value| match value {
        Value::Word(bits) => Some(*bits).filter(|bits| bits & !sign <= infinity),
        _ => None,
    };
    let is_power_of_two = |bits: u64| {
        bits.is_multiple_of(least_normal)
            && (least_normal..infinity - least_normal).contains(&(bits & !sign))
    };
    let (kind, constant) = match (op.kind, number(right)) {
        (FloatOpKind::Add, None) if left == right => (FloatOpKind::Mul, two),
        (FloatOpKind::Add | FloatOpKind::Mul | FloatOpKind::FusedMulAdd, None)
            if number(left).is_some() =>
        {
            std::mem::swap(left, right);
            return op;
        }
        (FloatOpKind::Sub, Some(bits)) => (FloatOpKind::Add, bits ^ sign),
        (FloatOpKind::Div, Some(bits)) if is_power_of_two(bits) => {
            let one = two - least_normal;
            (FloatOpKind::Mul, bits & sign | (2 * one - (bits & !sign)))
        }
        _ => return op,
    };
    *right = Value::Word(constant);
    FloatOp { format, kind }
}

#[cfg(test)]
mod tests {
    use klee_basic::BitVec;
    use klee_expr::Terms;
    use klee_expr::testing::Generator;

    use super::*;

    #[test]
    fn the_usual_form_gives_the_same_bits() {
        use FloatOpKind::{Add, Div, FusedMulAdd, Mul, Sub};
        let (mut generator, mut changed) = (Generator::new(&Terms::new(), 1, &[1]), 0);
        for format in [FloatFormat::Single, FloatFormat::Double] {
            let apply = |op: FloatOp, operands: &[Value]| {
                let bits = operands
                    .iter()
                    .map(|it| BitVec::new(format.width(), it.word().unwrap()));
                op.apply(&Vec::from_iter(bits))
            };
            for kind in [Add, Sub, Mul, Div, FusedMulAdd].repeat(5000) {
                let op = FloatOp { format, kind };
                let given = Vec::from_iter(
                    (0..op.arity()).map(|_| Value::Word(generator.float(format).low_u64())),
                );
                let mut operands = given.clone();
                let usual = usual_form(op, &mut operands);
                changed += usize::from(kind == Div && usual != op);
                assert_eq!(
                    apply(usual, &operands),
                    apply(op, &given),
                    "{op:?} {given:?}"
                );
            }
        }
        assert!(changed > 0);
    }
}
