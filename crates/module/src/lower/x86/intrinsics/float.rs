//! Arithmetic on vectors of floats, with SSE's own treatment of NaNs.
//!
//! Invariant: the rounding mode is to nearest; a program that asks for another is refused.
//!
//! `rcp` and `rsqrt` are left out, since their results differ between processors.

use klee_basic::{BinaryOp, CompareOp, FloatFormat, FloatOpKind, FloatPredicate, Rounding, Width};
use smallvec::smallvec;

use super::Expansion::{Blockwise, Whole};
use super::{Operands, Table};
use crate::lower::emit::{Bits, Emitter, Scalars};
use klee_ir::{Caveat, Trap};

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("min", Whole(|emit, operands| extreme(emit, operands, "<"))),
    ("max", Whole(|emit, operands| extreme(emit, operands, ">"))),
    ("cmp", Whole(compare_lanes)),
    ("comieq ucomieq", Whole(|emit, operands| compare_first(emit, operands, "="))),
    ("comineq ucomineq", Whole(|emit, operands| compare_first(emit, operands, "<>?"))),
    ("comilt ucomilt", Whole(|emit, operands| compare_first(emit, operands, "<"))),
    ("comile ucomile", Whole(|emit, operands| compare_first(emit, operands, "<="))),
    ("comigt ucomigt", Whole(|emit, operands| compare_first(emit, operands, ">"))),
    ("comige ucomige", Whole(|emit, operands| compare_first(emit, operands, ">="))),
    ("cvtss2si cvtss2si64 cvtsd2si cvtsd2si64", Whole(|emit, operands| first_to_integer(emit, operands, true))),
    ("cvttss2si cvttss2si64 cvttsd2si cvttsd2si64", Whole(|emit, operands| first_to_integer(emit, operands, false))),
    ("cvtps2dq cvtpd2dq cvtps2pi cvtpd2pi cvt.ps2dq cvt.pd2dq", Whole(|emit, operands| to_integers(emit, operands, true))),
    ("cvttps2dq cvttpd2dq cvttps2pi cvttpd2pi cvtt.ps2dq cvtt.pd2dq", Whole(|emit, operands| to_integers(emit, operands, false))),
    ("cvtpd2ps cvt.pd2.ps", Whole(|emit, operands| operands.args[0].iter().map(|&lane| narrow(emit, lane)).collect())),
    ("cvtsd2ss", Whole(narrow_first)),
    ("cvtpi2ps", Whole(|emit, operands| with_first(operands, &from_integers(emit, operands.scalar(1), FloatFormat::Single)))),
    ("cvtpi2pd", Whole(|emit, operands| from_integers(emit, operands.scalar(0), FloatFormat::Double))),
    ("round", Whole(round)),
    ("addsub", Whole(alternate)),
    ("hadd", Blockwise(|emit, operands| operands.neighbours().map(|pair| apply(emit, FloatOpKind::Add, &pair)).collect())),
    ("hsub", Blockwise(|emit, operands| operands.neighbours().map(|pair| apply(emit, FloatOpKind::Sub, &pair)).collect())),
    ("dpps dppd dp.ps", Blockwise(dot_product)),
    ("stmxcsr", Whole(store_control_register)),
    ("ldmxcsr", Whole(load_control_register)),
];

/// The orderings for which each predicate of `cmpps` holds; `?` is unordered.
const PREDICATES: [&str; 16] = [
    "=", "<", "<=", "?", "<>?", ">=?", ">?", "<=>", "=?", "<?", "<=?", "", "<>", ">=", ">", "<=>?",
];

/// All exceptions masked, rounding to nearest, and no flushing to zero.
const DEFAULT_CONTROL: u64 = 0x1F80;
const EXCEPTION_FLAGS: u64 = 0x3F;

fn apply(emit: &mut Emitter, kind: FloatOpKind, args: &[Bits]) -> Bits {
    let format = match args[0].width {
        32 => FloatFormat::Single,
        _ => FloatFormat::Double,
    };
    emit.float(format, kind, args)
}

fn compare(emit: &mut Emitter, orderings: &str, pair: [Bits; 2]) -> Bits {
    let predicate = FloatPredicate {
        less: orderings.contains('<'),
        equal: orderings.contains('='),
        greater: orderings.contains('>'),
        unordered: orderings.contains('?'),
    };
    apply(emit, FloatOpKind::Compare(predicate), &pair)
}

/// The first argument, with its first lanes replaced.
fn with_first(operands: &Operands, first: &[Bits]) -> Scalars {
    let kept = &operands.args[0][first.len()..];
    first.iter().chain(kept).copied().collect()
}

/// Whether the instruction computes only the first lane.
fn is_scalar(operands: &Operands) -> bool {
    operands.name.ends_with(".ss") || operands.name.ends_with(".sd")
}

fn each_pair(operands: &Operands, operation: impl FnMut([Bits; 2]) -> Bits) -> Scalars {
    let count = if is_scalar(operands) { 1 } else { usize::MAX };
    let results: Scalars = operands.pairs().take(count).map(operation).collect();
    with_first(operands, &results)
}

/// Gives the second operand for NaNs and for two zeros.
fn extreme(emit: &mut Emitter, operands: &Operands, ordering: &str) -> Scalars {
    each_pair(operands, |pair| {
        let first_wins = compare(emit, ordering, pair);
        emit.select(first_wins, pair[0], pair[1])
    })
}

fn compare_lanes(emit: &mut Emitter, operands: &Operands) -> Scalars {
    each_pair(operands, |pair| {
        let holds = compare(emit, PREDICATES[operands.field(0, 4)], pair);
        emit.resize(holds, pair[0].width, true)
    })
}

fn compare_first(emit: &mut Emitter, operands: &Operands, orderings: &str) -> Scalars {
    smallvec![compare(
        emit,
        orderings,
        [operands.scalar(0), operands.scalar(1)]
    )]
}

fn to_integer(emit: &mut Emitter, mut value: Bits, width: Width, rounds: bool) -> Bits {
    if rounds {
        value = apply(emit, FloatOpKind::Round(Rounding::NearestEven), &[value]);
    }
    apply(
        emit,
        FloatOpKind::ToInt {
            signed: true,
            width,
        },
        &[value],
    )
}

fn first_to_integer(emit: &mut Emitter, operands: &Operands, rounds: bool) -> Scalars {
    smallvec![to_integer(
        emit,
        operands.scalar(0),
        operands.result_width,
        rounds
    )]
}

fn to_integers(emit: &mut Emitter, operands: &Operands, rounds: bool) -> Scalars {
    let lanes = operands.args[0]
        .iter()
        .take(operands.result_width as usize / 32);
    lanes
        .map(|&lane| to_integer(emit, lane, 32, rounds))
        .collect()
}

fn from_integers(emit: &mut Emitter, packed: Bits, format: FloatFormat) -> Scalars {
    let kind = FloatOpKind::FromInt {
        signed: true,
        width: 32,
    };
    let lanes = emit.regroup(&[packed], 32).into_iter();
    lanes
        .map(|lane| emit.float(format, kind, &[lane]))
        .collect()
}

fn narrow(emit: &mut Emitter, double: Bits) -> Bits {
    apply(emit, FloatOpKind::Convert(FloatFormat::Single), &[double])
}

fn narrow_first(emit: &mut Emitter, operands: &Operands) -> Scalars {
    with_first(operands, &[narrow(emit, operands.scalar(1))])
}

fn round(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let rounding = match operands.field(0, 3) {
        1 => Rounding::Down,
        2 => Rounding::Up,
        3 => Rounding::TowardZero,
        _ => Rounding::NearestEven,
    };
    let mut round = |lane| apply(emit, FloatOpKind::Round(rounding), &[lane]);
    match is_scalar(operands) {
        true => with_first(operands, &[round(operands.scalar(1))]),
        false => operands.args[0].iter().copied().map(round).collect(),
    }
}

fn alternate(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let kinds = [FloatOpKind::Sub, FloatOpKind::Add].into_iter().cycle();
    (operands.pairs().zip(kinds))
        .map(|(pair, kind)| apply(emit, kind, &pair))
        .collect()
}

fn dot_product(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let zero = emit.zero(operands.scalar(0).width);
    let product = |(lane, pair): (usize, [Bits; 2])| match operands.field(4 + lane, 1) {
        0 => zero,
        _ => apply(emit, FloatOpKind::Mul, &pair),
    };
    let mut terms: Scalars = operands.pairs().enumerate().map(product).collect();
    while terms.len() > 1 {
        terms = terms
            .chunks(2)
            .map(|pair| apply(emit, FloatOpKind::Add, pair))
            .collect();
    }
    let lanes = 0..operands.args[0].len();
    lanes
        .map(|lane| [zero, terms[0]][operands.field(lane, 1)])
        .collect()
}

fn store_control_register(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let what = "the exception flags of arithmetic in MXCSR";
    emit.caveat(Caveat::Approximated(what.into()));
    let control = emit.word(32, DEFAULT_CONTROL);
    emit.store(control, operands.scalar(0), 0);
    Scalars::new()
}

fn load_control_register(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let control = emit.load(32, operands.scalar(0), 0, 1);
    let modes = emit.binary_word(BinaryOp::And, control, !EXCEPTION_FLAGS);
    let changes_mode = emit.compare_word(CompareOp::Ne, modes, DEFAULT_CONTROL);
    let message = "unsupported intrinsic: llvm.x86.sse.ldmxcsr with a mode other than the default";
    emit.only_if(changes_mode, |emit| {
        emit.trap(Trap::Unsupported(message.into()))
    });
    Scalars::new()
}
