//! Float intrinsics that need no C library, as baseline x86-64 computes them.

use klee_basic::FloatOpKind::{self, Round};
use klee_basic::{BinaryOp, BitVec, CompareOp, FloatFormat, FloatOp, FloatPredicate, Rounding};

use super::Expansion::{Custom, Float, FloatLanewise, Identity, Lanewise, Nothing, Number};
use super::{Invocation, Table};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::{Lowered, unsupported};

/// What `FLT_ROUNDS` calls rounding to nearest, the one mode that the engine has.
const ROUND_TO_NEAREST: u64 = 1;

pub const TABLE: Table = &[
    ("fabs", Lanewise(|emit, lane| emit.clear_sign(lane[0]))),
    ("copysign", Lanewise(copy_sign)),
    ("sqrt", Float(FloatOpKind::Sqrt)),
    ("fma", Float(FloatOpKind::FusedMulAdd)),
    ("fmuladd", Custom(multiply_add)),
    ("minnum", Float(FloatOpKind::MinNum)),
    ("maxnum", Float(FloatOpKind::MaxNum)),
    ("minimum", Float(FloatOpKind::Minimum)),
    ("maximum", Float(FloatOpKind::Maximum)),
    ("floor", Float(Round(Rounding::Down))),
    ("ceil", Float(Round(Rounding::Up))),
    ("trunc", Float(Round(Rounding::TowardZero))),
    ("round", Float(Round(Rounding::NearestAway))),
    ("roundeven", Float(Round(Rounding::NearestEven))),
    ("rint", Float(Round(Rounding::NearestEven))),
    ("nearbyint", Float(Round(Rounding::NearestEven))),
    (
        "lround",
        Custom(|emit, call| round_to_integer(emit, call, Rounding::NearestAway)),
    ),
    (
        "llround",
        Custom(|emit, call| round_to_integer(emit, call, Rounding::NearestAway)),
    ),
    (
        "lrint",
        Custom(|emit, call| round_to_integer(emit, call, Rounding::NearestEven)),
    ),
    (
        "llrint",
        Custom(|emit, call| round_to_integer(emit, call, Rounding::NearestEven)),
    ),
    (
        "fptosi.sat",
        Custom(|emit, call| to_integer_saturating(emit, call, true)),
    ),
    (
        "fptoui.sat",
        Custom(|emit, call| to_integer_saturating(emit, call, false)),
    ),
    ("powi", FloatLanewise(integer_power)),
    ("is.fpclass", FloatLanewise(is_in_classes)),
    ("canonicalize", FloatLanewise(canonicalise)),
    ("arithmetic.fence", Identity),
    (
        "convert.to.fp16",
        FloatLanewise(|emit, format, lane| {
            emit.float(format, FloatOpKind::Convert(FloatFormat::Half), lane)
        }),
    ),
    (
        "convert.from.fp16",
        FloatLanewise(|emit, format, lane| {
            emit.float(FloatFormat::Half, FloatOpKind::Convert(format), lane)
        }),
    ),
    ("get.rounding", Number(ROUND_TO_NEAREST)),
    ("set.rounding", Custom(set_rounding)),
    ("reset.fpenv", Nothing),
    ("reset.fpmode", Nothing),
    // These exist only in their constrained form.
    ("fadd", Float(FloatOpKind::Add)),
    ("fsub", Float(FloatOpKind::Sub)),
    ("fmul", Float(FloatOpKind::Mul)),
    ("fdiv", Float(FloatOpKind::Div)),
    ("frem", Float(FloatOpKind::Rem)),
    (
        "fptosi",
        Custom(|emit, call| {
            lanewise(
                emit,
                call,
                FloatOpKind::ToInt {
                    signed: true,
                    width: call.result.lane_width(),
                },
            )
        }),
    ),
    (
        "fptoui",
        Custom(|emit, call| {
            lanewise(
                emit,
                call,
                FloatOpKind::ToInt {
                    signed: false,
                    width: call.result.lane_width(),
                },
            )
        }),
    ),
    (
        "sitofp",
        Custom(|emit, call| {
            lanewise(
                emit,
                call,
                FloatOpKind::FromInt {
                    signed: true,
                    width: call.scalar(0).width,
                },
            )
        }),
    ),
    (
        "uitofp",
        Custom(|emit, call| {
            lanewise(
                emit,
                call,
                FloatOpKind::FromInt {
                    signed: false,
                    width: call.scalar(0).width,
                },
            )
        }),
    ),
    ("fptrunc", Custom(convert)),
    ("fpext", Custom(convert)),
    ("fcmp", Custom(compare)),
    ("fcmps", Custom(compare)),
];

fn lanewise(emit: &mut Emitter, call: &Invocation, kind: FloatOpKind) -> Lowered<Scalars> {
    let format = call.format()?;
    Ok(
        emit.each_lane(call.args[0].len(), &call.args, |emit, lane| {
            emit.float(format, kind, lane)
        }),
    )
}

fn convert(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    match call.call.ty().float_format() {
        Some(to) => lanewise(emit, call, FloatOpKind::Convert(to)),
        None => unsupported("intrinsic", call.name),
    }
}

/// The comparison that LLVM spells `name`, such as `oge`.
fn comparison(name: &str) -> FloatOpKind {
    let relation = name.get(1..).unwrap_or_default();
    FloatOpKind::Compare(FloatPredicate {
        less: matches!(relation, "lt" | "le" | "ne" | "rd"),
        equal: matches!(relation, "eq" | "le" | "ge" | "rd"),
        greater: matches!(relation, "gt" | "ge" | "ne" | "rd"),
        unordered: name.starts_with('u'),
    })
}

fn compare(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let predicate = call.call.operand(2);
    lanewise(
        emit,
        call,
        comparison(&String::from_utf8_lossy(predicate.metadata_string())),
    )
}

fn set_rounding(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let is_other = emit.compare_word(CompareOp::Ne, call.scalar(0), ROUND_TO_NEAREST);
    let message = "unsupported rounding mode: llvm.set.rounding to other than nearest";
    emit.only_if(is_other, |emit| {
        emit.trap(klee_ir::Trap::Unsupported(message.into()))
    });
    Ok(Scalars::new())
}

fn copy_sign(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let (magnitude, mask) = (emit.clear_sign(lane[0]), emit.sign_bit(lane[0].width));
    let sign = emit.and(lane[1], mask);
    emit.or(magnitude, sign)
}

/// LLVM's x86 back end fuses the two where the function's processor can.
fn multiply_add(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let (format, function) = (call.format()?, call.call.block().function());
    if matches!(format, FloatFormat::Single | FloatFormat::Double)
        && (function.has_target_feature("fma") || function.has_target_feature("fma4"))
    {
        return lanewise(emit, call, FloatOpKind::FusedMulAdd);
    }
    let in_two_steps = |emit: &mut Emitter, lane: &[Bits]| {
        let product = emit.float(format, FloatOpKind::Mul, &lane[..2]);
        emit.float(format, FloatOpKind::Add, &[product, lane[2]])
    };
    Ok(emit.each_lane(call.args[0].len(), &call.args, in_two_steps))
}

/// The float nearest to the integer `value`.
fn from_integer(emit: &mut Emitter, format: FloatFormat, value: BitVec, signed: bool) -> Bits {
    let kind = FloatOpKind::FromInt {
        signed,
        width: value.width(),
    };
    emit.constant(FloatOp { format, kind }.apply(&[value]))
}

fn one(emit: &mut Emitter, format: FloatFormat) -> Bits {
    from_integer(emit, format, BitVec::new(32, 1), false)
}

fn canonicalise(emit: &mut Emitter, format: FloatFormat, lane: &[Bits]) -> Bits {
    let one = one(emit, format);
    emit.float(format, FloatOpKind::Mul, &[lane[0], one])
}

fn round_to_integer(emit: &mut Emitter, call: &Invocation, rounding: Rounding) -> Lowered<Scalars> {
    let (format, width) = (call.format()?, call.result.lane_width());
    Ok(
        emit.each_lane(call.args[0].len(), &call.args, |emit, lane| {
            let rounded = emit.float(format, Round(rounding), lane);
            emit.float(
                format,
                FloatOpKind::ToInt {
                    signed: true,
                    width,
                },
                &[rounded],
            )
        }),
    )
}

fn to_integer_saturating(emit: &mut Emitter, call: &Invocation, signed: bool) -> Lowered<Scalars> {
    let (format, width) = (call.format()?, call.result.lane_width());
    let bit = |position: u32| {
        BitVec::new(width + 1, 1).binary(BinaryOp::Shl, &BitVec::new(width + 1, position.into()))
    };
    // Both limits are powers of two or zero, and so exact unless they are infinite.
    let past_maximum = bit(width - u32::from(signed));
    let minimum = if signed {
        past_maximum.resize(width, false)
    } else {
        BitVec::zero(width)
    };
    let (low, high) = (
        from_integer(emit, format, minimum.clone(), true),
        from_integer(emit, format, past_maximum, false),
    );
    let limits = [
        ("ole", low, minimum.clone()),
        ("oge", high, minimum.not()),
        ("uno", low, BitVec::zero(width)),
    ];
    Ok(
        emit.each_lane(call.args[0].len(), &call.args, |emit, lane| {
            let mut result = emit.float(format, FloatOpKind::ToInt { signed, width }, lane);
            for (relation, bound, limit) in &limits {
                let (holds, limit) = (
                    emit.float(format, comparison(relation), &[lane[0], *bound]),
                    emit.constant(limit.clone()),
                );
                result = emit.select(holds, limit, result);
            }
            result
        }),
    )
}

/// Squares and multiplies as the compiler's own routine does; `pow` would round differently.
fn integer_power(emit: &mut Emitter, format: FloatFormat, lane: &[Bits]) -> Bits {
    let one = one(emit, format);
    let (is_negative, negated) = (emit.is_negative(lane[1]), emit.negate(lane[1]));
    let magnitude = emit.select(is_negative, negated, lane[1]);
    let [result, square, rest] = [one, lane[0], magnitude].map(|value| emit.variable_from(value));
    let (step, done) = (emit.label(), emit.label());
    emit.jump(step);

    emit.bind(step);
    let [so_far, factor, bits] = [result, square, rest].map(|variable| emit.read(variable));
    let (is_odd, product) = (
        emit.resize(bits, 1, false),
        emit.float(format, FloatOpKind::Mul, &[so_far, factor]),
    );
    let next = emit.select(is_odd, product, so_far);
    let (squared, halved) = (
        emit.float(format, FloatOpKind::Mul, &[factor, factor]),
        emit.binary_word(BinaryOp::LShr, bits, 1),
    );
    for (variable, value) in [(result, next), (square, squared), (rest, halved)] {
        emit.assign(variable, value);
    }
    let has_more = emit.compare_word(CompareOp::Ne, halved, 0);
    emit.branch(has_more, step, done);

    emit.bind(done);
    let power = emit.read(result);
    let reciprocal = emit.float(format, FloatOpKind::Div, &[one, power]);
    emit.select(is_negative, reciprocal, power)
}

/// `lane[1]` is LLVM's mask of ten classes: two of NaN, then from minus to plus infinity.
fn is_in_classes(emit: &mut Emitter, format: FloatFormat, lane: &[Bits]) -> Bits {
    let mask = emit.known(lane[1]).map_or(0, BitVec::low_u64);
    let width = format.width();
    let (fraction_width, integer_bit) = match format {
        FloatFormat::Half => (10, 0),
        FloatFormat::BFloat => (7, 0),
        FloatFormat::Single => (23, 0),
        FloatFormat::Double => (52, 0),
        FloatFormat::X87 => (63, 1u128),
        FloatFormat::Quad => (112, 0),
    };
    let (sign, exponent_unit) = (
        1u128 << (width - 1),
        1u128 << (fraction_width + integer_bit as u32),
    );
    let infinity = (sign - exponent_unit) | integer_bit << fraction_width;
    let quiet = infinity | 1 << (fraction_width - 1);
    // Each class is a range of bit patterns.
    let magnitudes = [
        (0, 0),
        (1, exponent_unit - 1),
        (exponent_unit, infinity - 1),
        (infinity, infinity),
    ];
    let magnitude = emit.clear_sign(lane[0]);
    let nans = [(infinity + 1, quiet - 1), (quiet, sign - 1)].map(|range| (magnitude, range));
    let negative = magnitudes
        .iter()
        .rev()
        .map(|&(low, high)| (lane[0], (sign | low, sign | high)));
    let classes = nans
        .into_iter()
        .chain(negative)
        .chain(magnitudes.map(|range| (lane[0], range)));

    let mut result = emit.zero(1);
    for (_, (value, (low, high))) in classes
        .enumerate()
        .filter(|(class, _)| mask >> class & 1 == 1)
    {
        let [start, length] =
            [low, high - low].map(|bound| emit.constant(BitVec::from_u128(width, bound)));
        let offset = emit.sub(value, start);
        let is_inside = emit.compare(CompareOp::Ule, offset, length);
        result = emit.or(is_inside, result);
    }
    result
}
