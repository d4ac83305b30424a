//! Arithmetic on vectors of integers.

use klee_basic::BinaryOp::{self, AShr, Add, And, LShr, Or, Shl, Sub};
use klee_basic::CompareOp::{Eq, Sgt, Slt, Ugt, Ult};
use klee_basic::{BitVec, CompareOp, Width};
use smallvec::smallvec;

use super::Expansion::{Blockwise, Lanewise, Whole};
use super::{Operands, Table};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::x86::operations::{absolute, halves, is_zero, keep_if, reduce, wide_product};

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("psll pslli", Whole(|emit, operands| shift_all(emit, operands, Shl))),
    ("psrl psrli", Whole(|emit, operands| shift_all(emit, operands, LShr))),
    ("psra psrai", Whole(|emit, operands| shift_all(emit, operands, AShr))),
    ("psllv", Lanewise(|emit, lane| shift(emit, &lane[..1], lane[1], Shl)[0])),
    ("psrlv", Lanewise(|emit, lane| shift(emit, &lane[..1], lane[1], LShr)[0])),
    ("psrav", Lanewise(|emit, lane| shift(emit, &lane[..1], lane[1], AShr)[0])),
    ("packsswb packssdw", Blockwise(|emit, operands| pack(emit, operands, true))),
    ("packuswb packusdw", Blockwise(|emit, operands| pack(emit, operands, false))),
    ("pavg", Lanewise(average)),
    ("pmulh", Lanewise(|emit, lane| high_product(emit, lane, true))),
    ("pmulhu", Lanewise(|emit, lane| high_product(emit, lane, false))),
    ("pmul.hr.sw", Lanewise(rounded_product)),
    ("pmadd.wd", Whole(multiply_add_words)),
    ("pmadd.ub.sw", Whole(multiply_add_bytes)),
    ("psad.bw", Whole(distances_of_groups)),
    ("mpsadbw", Blockwise(sliding_distances)),
    ("phadd", Blockwise(|emit, operands| horizontal(emit, operands, Add))),
    ("phsub", Blockwise(|emit, operands| horizontal(emit, operands, Sub))),
    ("psign", Lanewise(apply_sign)),
    ("phminposuw", Whole(minimum_and_position)),
    ("ptestz ptestc ptestnzc", Whole(test_bits)),
    // For wider vectors, clang emits plain instructions in place of these.
    ("padd", Lanewise(|emit, lane| emit.add(lane[0], lane[1]))),
    ("psub", Lanewise(|emit, lane| emit.sub(lane[0], lane[1]))),
    ("padds", Lanewise(|emit, lane| saturating(emit, Add, lane, true))),
    ("psubs", Lanewise(|emit, lane| saturating(emit, Sub, lane, true))),
    ("paddus", Lanewise(|emit, lane| saturating(emit, Add, lane, false))),
    ("psubus", Lanewise(|emit, lane| saturating(emit, Sub, lane, false))),
    ("pmull", Lanewise(|emit, lane| emit.mul(lane[0], lane[1]))),
    ("pmulu.dq", Whole(|emit, operands| smallvec![wide_product(emit, operands.scalar(0), operands.scalar(1), false)])),
    ("pabs", Lanewise(|emit, lane| absolute(emit, lane[0]))),
    ("pand", Lanewise(|emit, lane| emit.and(lane[0], lane[1]))),
    ("pandn", Lanewise(and_not)),
    ("por", Lanewise(|emit, lane| emit.or(lane[0], lane[1]))),
    ("pxor", Lanewise(|emit, lane| emit.xor(lane[0], lane[1]))),
    ("pcmpeq", Lanewise(|emit, lane| compare(emit, Eq, lane))),
    ("pcmpgt", Lanewise(|emit, lane| compare(emit, Sgt, lane))),
    ("pmaxs", Lanewise(|emit, lane| emit.choose(Sgt, lane[0], lane[1]))),
    ("pmins", Lanewise(|emit, lane| emit.choose(Slt, lane[0], lane[1]))),
    ("pmaxu", Lanewise(|emit, lane| emit.choose(Ugt, lane[0], lane[1]))),
    ("pminu", Lanewise(|emit, lane| emit.choose(Ult, lane[0], lane[1]))),
];

/// The count is an integer, or the low 64 bits of a vector.
fn shift_all(emit: &mut Emitter, operands: &Operands, op: BinaryOp) -> Scalars {
    let count = operands.args[1];
    let count = emit.concat(&count[..count.len().min((64 / count[0].width) as usize)]);
    shift(emit, operands.args[0], count, op)
}

/// A count of the width or more shifts every bit out.
fn shift(emit: &mut Emitter, lanes: &[Bits], count: Bits, op: BinaryOp) -> Scalars {
    let width = lanes[0].width;
    let in_range = emit.compare_word(Ult, count, width.into());
    let (count, most) = (
        emit.resize(count, width, false),
        emit.word(width, u64::from(width) - 1),
    );
    let count = emit.binary(And, count, most);
    let count = emit.select(in_range, count, most);
    let shift_lane = |&lane| {
        let shifted = emit.binary(op, lane, count);
        match op {
            AShr => shifted,
            _ => keep_if(emit, in_range, shifted),
        }
    };
    lanes.iter().map(shift_lane).collect()
}

/// The number of `width` bits that is nearest to the signed `value`.
fn saturate(emit: &mut Emitter, value: Bits, width: Width, signed: bool) -> Bits {
    let (least, most) = match signed {
        true => (-1 << (width - 1), (1 << (width - 1)) - 1),
        false => (0, (1 << width) - 1),
    };
    let mut result = emit.resize(value, width, false);
    for (beyond, limit) in [(Slt, least), (Sgt, most)] {
        let [wide, narrow] =
            [value.width, width].map(|to| emit.constant(BitVec::from_i64(to, limit)));
        let is_beyond = emit.compare(beyond, value, wide);
        result = emit.select(is_beyond, narrow, result);
    }
    result
}

fn saturating(emit: &mut Emitter, op: BinaryOp, lane: &[Bits], signed: bool) -> Bits {
    let width = lane[0].width;
    let [lhs, rhs] = [lane[0], lane[1]].map(|operand| emit.resize(operand, 2 * width, signed));
    let exact = emit.binary(op, lhs, rhs);
    saturate(emit, exact, width, signed)
}

fn pack(emit: &mut Emitter, operands: &Operands, signed: bool) -> Scalars {
    let lanes = operands.args.iter().copied().flatten();
    lanes
        .map(|&lane| saturate(emit, lane, lane.width / 2, signed))
        .collect()
}

/// Rounds up.
fn average(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let width = lane[0].width;
    let [lhs, rhs] = [lane[0], lane[1]].map(|operand| emit.resize(operand, 2 * width, false));
    let sum = emit.add(lhs, rhs);
    let rounded = emit.binary_word(Add, sum, 1);
    emit.extract(rounded, 1, width)
}

fn high_product(emit: &mut Emitter, lane: &[Bits], signed: bool) -> Bits {
    let product = wide_product(emit, lane[0], lane[1], signed);
    halves(emit, product)[1]
}

/// The rounded product of two fractions of 15 bits.
fn rounded_product(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let product = wide_product(emit, lane[0], lane[1], true);
    let rounded = emit.binary_word(Add, product, 1 << 14);
    emit.extract(rounded, 15, 16)
}

fn multiply_add_words(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let products: Scalars = (operands.pairs())
        .map(|[lhs, rhs]| wide_product(emit, lhs, rhs, true))
        .collect();
    products
        .chunks(2)
        .map(|pair| emit.add(pair[0], pair[1]))
        .collect()
}

/// Unsigned bytes times signed ones.
fn multiply_add_bytes(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let multiply = |[lhs, rhs]: [Bits; 2]| {
        let (lhs, rhs) = (emit.resize(lhs, 16, false), emit.resize(rhs, 16, true));
        emit.mul(lhs, rhs)
    };
    let products: Scalars = operands.pairs().map(multiply).collect();
    products
        .chunks(2)
        .map(|pair| saturating(emit, Add, pair, true))
        .collect()
}

/// The sum of the absolute differences of unsigned bytes, in 16 bits.
fn distance(emit: &mut Emitter, lhs: &[Bits], rhs: &[Bits]) -> Bits {
    let difference = |(&lhs, &rhs)| {
        let [lhs, rhs] = [lhs, rhs].map(|byte| emit.resize(byte, 16, false));
        let difference = emit.sub(lhs, rhs);
        absolute(emit, difference)
    };
    let differences: Scalars = lhs.iter().zip(rhs).map(difference).collect();
    reduce(emit, Add, &differences)
}

fn distances_of_groups(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let groups = operands.args[0].chunks(8).zip(operands.args[1].chunks(8));
    let group_distance = |(lhs, rhs)| {
        let sum = distance(emit, lhs, rhs);
        emit.resize(sum, 64, false)
    };
    groups.map(group_distance).collect()
}

fn sliding_distances(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let control = 3 * operands.block;
    let pattern = &operands.args[1][4 * operands.field(control, 2)..][..4];
    let windows = operands.args[0][4 * operands.field(control + 2, 1)..].windows(4);
    windows
        .take(8)
        .map(|window| distance(emit, window, pattern))
        .collect()
}

fn horizontal(emit: &mut Emitter, operands: &Operands, op: BinaryOp) -> Scalars {
    let combine = |pair: [Bits; 2]| match operands.name.ends_with(".sw") {
        true => saturating(emit, op, &pair, true),
        false => emit.binary(op, pair[0], pair[1]),
    };
    operands.neighbours().map(combine).collect()
}

fn apply_sign(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let (is_negative, negated) = (emit.is_negative(lane[1]), emit.negate(lane[0]));
    let is_positive = emit.compare_word(Sgt, lane[1], 0);
    let otherwise = keep_if(emit, is_positive, lane[0]);
    emit.select(is_negative, negated, otherwise)
}

fn minimum_and_position(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let (mut minimum, mut position) = (operands.scalar(0), emit.zero(16));
    for (index, &lane) in (0..).zip(operands.args[0]).skip(1) {
        let (is_less, index) = (emit.compare(Ult, lane, minimum), emit.word(16, index));
        minimum = emit.select(is_less, lane, minimum);
        position = emit.select(is_less, index, position);
    }
    smallvec![minimum, position]
}

fn and_not(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let complement = emit.not(lane[0]);
    emit.and(complement, lane[1])
}

fn test_bits(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let mut gives_zero = |operation: fn(&mut Emitter, &[Bits]) -> Bits| {
        let lanes: Scalars = operands
            .pairs()
            .map(|pair| operation(emit, &pair))
            .collect();
        let union = reduce(emit, Or, &lanes);
        is_zero(emit, union)
    };
    let disjoint = gives_zero(|emit, lane| emit.and(lane[0], lane[1]));
    let contains = gives_zero(and_not);
    smallvec![match operands.name {
        "ptestz" => disjoint,
        "ptestc" => contains,
        _ => {
            let either = emit.or(disjoint, contains);
            emit.not(either)
        }
    }]
}

fn compare(emit: &mut Emitter, op: CompareOp, lane: &[Bits]) -> Bits {
    let holds = emit.compare(op, lane[0], lane[1]);
    emit.resize(holds, lane[0].width, true)
}
