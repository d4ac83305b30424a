//! Symbolic floats, as circuits of ordinary terms over their bit patterns.
//!
//! Invariant: under every model a circuit gives the bits that [`FloatOp::apply`] gives.
//!
//! Those are the bits of x86-64 code from clang. Where C libraries differ, one choice is fixed: for the
//! NaN that `fma` returns, `fmin` of two zeros, and a conversion out of range to more than 64 bits.

mod arithmetic;
mod convert;
mod number;
mod wire;

use klee_basic::{FloatFormat, FloatOp, FloatOpKind, FloatPredicate};

use self::arithmetic::Addend;
use self::number::Float;
use self::wire::Wire;
use crate::{Term, Terms};

/// Whether the operation's circuit is small enough to give to a solver. [`Terms::float`] builds the
/// others too, but they run to millions of gates.
pub fn float_is_encodable(op: FloatOp) -> bool {
    op.kind != FloatOpKind::Rem || op.format.width() <= 64
}

impl Terms {
    pub fn float(&self, op: FloatOp, operands: &[Term]) -> Term {
        assert_eq!(operands.len(), op.arity(), "operands of {op:?}");
        assert!(
            operands
                .iter()
                .all(|operand| operand.width() == op.operand_width()),
            "operands of {op:?}"
        );
        if let Some(values) = operands
            .iter()
            .map(|operand| operand.as_constant().cloned())
            .collect::<Option<Vec<_>>>()
        {
            return self.constant(op.apply(&values));
        }
        let wires: Vec<Wire> = operands
            .iter()
            .map(|operand| Wire::new(self, operand.clone()))
            .collect();
        circuit(op, &wires).term
    }
}

fn circuit<'a>(op: FloatOp, wires: &[Wire<'a>]) -> Wire<'a> {
    let format = op.format;
    let floats: Vec<Float> = match op.kind {
        FloatOpKind::FromInt { .. } => Vec::new(),
        _ => wires
            .iter()
            .map(|wire| Float::new(format, wire.clone()))
            .collect(),
    };
    let unless_nan = |result| propagate_nan(op, &floats, &result);
    match op.kind {
        FloatOpKind::Add => unless_nan(arithmetic::add(
            format,
            Addend::of(&floats[0]),
            Addend::of(&floats[1]),
        )),
        FloatOpKind::Sub => unless_nan(arithmetic::add(
            format,
            Addend::of(&floats[0]),
            Addend::of(&floats[1]).negated(),
        )),
        FloatOpKind::Mul => unless_nan(arithmetic::multiply(format, &floats[0], &floats[1])),
        FloatOpKind::Div => unless_nan(arithmetic::divide(format, &floats[0], &floats[1])),
        FloatOpKind::Rem => unless_nan(arithmetic::remainder(format, &floats[0], &floats[1])),
        FloatOpKind::Sqrt => unless_nan(arithmetic::square_root(format, &floats[0])),
        FloatOpKind::FusedMulAdd => unless_nan(arithmetic::multiply_add(
            format, &floats[0], &floats[1], &floats[2],
        )),
        FloatOpKind::MinNum => second_if(
            compare(LESS, &floats[1], &floats[0]) | &floats[0].is_nan,
            wires,
        ),
        FloatOpKind::MaxNum => second_if(
            compare(LESS, &floats[0], &floats[1]) | &floats[0].is_nan,
            wires,
        ),
        FloatOpKind::Minimum => unless_nan(second_if(precedes(&floats[1], &floats[0]), wires)),
        FloatOpKind::Maximum => unless_nan(second_if(precedes(&floats[0], &floats[1]), wires)),
        FloatOpKind::Round(rounding) => {
            unless_nan(convert::to_integral(format, &floats[0], rounding))
        }
        FloatOpKind::Compare(predicate) => compare(predicate, &floats[0], &floats[1]),
        FloatOpKind::Convert(to) => convert::between_formats(format, to, &floats[0]),
        FloatOpKind::ToInt { signed, width } => convert::to_int(format, &floats[0], signed, width),
        FloatOpKind::FromInt { signed, .. } => convert::from_int(format, &wires[0], signed),
    }
}

const LESS: FloatPredicate = FloatPredicate {
    less: true,
    equal: false,
    greater: false,
    unordered: false,
};

fn second_if<'a>(condition: Wire<'a>, wires: &[Wire<'a>]) -> Wire<'a> {
    condition.choose(&wires[1], &wires[0])
}

/// The order of numbers in which -0 comes before +0.
fn precedes<'a>(left: &Float<'a>, right: &Float<'a>) -> Wire<'a> {
    let (left_sign, right_sign) = (&left.number.sign, &right.number.sign);
    let if_negative = right_sign.not() | right.magnitude.is_below(&left.magnitude);
    left_sign.choose(
        &if_negative,
        &(right_sign.not() & left.magnitude.is_below(&right.magnitude)),
    )
}

fn compare<'a>(predicate: FloatPredicate, left: &Float<'a>, right: &Float<'a>) -> Wire<'a> {
    let flag = |value| left.bits.flag(value);
    let is_same =
        left.number.sign.equals(&right.number.sign) & left.magnitude.equals(&right.magnitude);
    let is_equal = &left.is_zero & &right.is_zero | is_same;
    let if_different =
        precedes(left, right).choose(&flag(predicate.less), &flag(predicate.greater));
    let if_ordered = is_equal.choose(&flag(predicate.equal), &if_different);
    (&left.is_nan | &right.is_nan).choose(&flag(predicate.unordered), &if_ordered)
}

/// The NaN that x86-64 gives if an operand is one, and otherwise `result`.
fn propagate_nan<'a>(op: FloatOp, operands: &[Float<'a>], result: &Wire<'a>) -> Wire<'a> {
    let format = op.format;
    let fraction = |bits: &Wire<'a>| bits.resize(format.precision() - 1);
    let first = &operands[0];
    let (mut chosen, mut is_nan, mut is_malformed) = (
        first.bits.clone(),
        first.is_nan.clone(),
        first.is_malformed.clone(),
    );
    for next in &operands[1..] {
        let outranks = |wins_tie: Wire<'a>| {
            fraction(&chosen)
                .above(&result.flag(false))
                .is_below(&next.fraction.above(&wins_tie))
        };
        let next_wins = match format {
            FloatFormat::X87 => outranks(chosen.top_bit()),
            FloatFormat::Quad => {
                outranks(result.flag(matches!(op.kind, FloatOpKind::Sub | FloatOpKind::Div)))
            }
            _ => result.flag(false),
        };
        chosen = (is_nan.not() | next_wins & &next.is_nan).choose(&next.bits, &chosen);
        is_nan = is_nan | &next.is_nan;
        is_malformed = is_malformed | &next.is_malformed;
    }
    let nan = is_malformed.choose(
        &result.number(format.default_nan()),
        &(result.number(format.quiet_bit()) | chosen),
    );
    is_nan.choose(&nan, result)
}
