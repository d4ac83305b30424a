//! Intrinsics that move lanes without computing on them: shuffles, blends, masks and stores.

use smallvec::smallvec;

use super::Expansion::{Blockwise, Lanewise, Whole};
use super::{Operands, Table};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::x86::operations::{bit, sign};

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("pshuf.b", Blockwise(shuffle_bytes)),
    ("permd permps", Whole(permute)),
    ("pblendvb blendvps blendvpd blendv", Lanewise(blend)),
    ("pmovmskb movmsk", Whole(gather_signs)),
    ("insertps", Whole(insert_single)),
    ("maskmov.dqu maskmovq", Whole(store_chosen_bytes)),
    ("ldu.dq", Whole(load)),
    // For wider vectors, clang emits plain instructions in place of these.
    ("pshuf.w", Whole(|_, operands| (0..4).map(|lane| operands.args[0][operands.field(2 * lane, 2)]).collect())),
    ("punpcklbw punpcklwd punpckldq", Whole(|_, operands| interleave(operands, 0))),
    ("punpckhbw punpckhwd punpckhdq", Whole(|_, operands| interleave(operands, 1))),
    ("palignr.b", Whole(align_bytes)),
    ("pextr.w", Whole(|_, operands| smallvec![operands.args[0][operands.field(0, 2)]])),
    ("pinsr.w", Whole(insert_word)),
    ("movnt.dq", Whole(store)),
];

/// The lane that the low bits of `index` name. The number of lanes is a power of two.
fn pick(emit: &mut Emitter, lanes: &[Bits], index: Bits) -> Bits {
    let mut candidates = Scalars::from(lanes);
    for position in 0..lanes.len().ilog2() {
        let is_odd = bit(emit, index, position);
        let pairs = candidates.chunks(2);
        candidates = pairs
            .map(|pair| emit.select(is_odd, pair[1], pair[0]))
            .collect();
    }
    candidates[0]
}

fn shuffle_bytes(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let look_up = |&index| {
        let (byte, zero) = (pick(emit, operands.args[0], index), emit.zero(8));
        blend(emit, &[byte, zero, index])
    };
    operands.args[1].iter().map(look_up).collect()
}

fn permute(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let indices = operands.args[1].iter();
    indices
        .map(|&index| pick(emit, operands.args[0], index))
        .collect()
}

fn blend(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let takes_second = sign(emit, lane[2]);
    emit.select(takes_second, lane[1], lane[0])
}

fn gather_signs(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let signs: Scalars = operands.args[0]
        .iter()
        .map(|&lane| sign(emit, lane))
        .collect();
    smallvec![emit.concat(&signs)]
}

fn insert_single(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let mut lanes = Scalars::from(operands.args[0]);
    lanes[operands.field(4, 2)] = operands.args[1][operands.field(6, 2)];
    for cleared in (0..4).filter(|&lane| operands.field(lane, 1) == 1) {
        lanes[cleared] = emit.zero(32);
    }
    lanes
}

/// Forks on a symbolic mask, as a byte that is not chosen may lie outside the object.
fn store_chosen_bytes(emit: &mut Emitter, operands: &Operands) -> Scalars {
    for (offset, [byte, mask]) in (0..).zip(operands.pairs()) {
        let is_chosen = sign(emit, mask);
        emit.only_if(is_chosen, |emit| {
            emit.store(byte, operands.scalar(2), offset)
        });
    }
    Scalars::new()
}

fn load(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let offsets = 0..i64::from(operands.result_width / 8);
    offsets
        .map(|offset| emit.load(8, operands.scalar(0), offset, 1))
        .collect()
}

fn store(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let value = emit.concat(operands.args[1]);
    emit.store(value, operands.scalar(0), 0);
    Scalars::new()
}

fn interleave(operands: &Operands, half: usize) -> Scalars {
    let count = operands.args[0].len() / 2;
    operands
        .pairs()
        .skip(half * count)
        .take(count)
        .flatten()
        .collect()
}

fn align_bytes(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let joined = operands.args[1].iter().chain(operands.args[0]).copied();
    let padded = joined.chain(std::iter::repeat(emit.zero(8)));
    padded.skip(operands.field(0, 8)).take(8).collect()
}

fn insert_word(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let mut lanes = Scalars::from(operands.args[0]);
    lanes[operands.field(0, 2)] = emit.resize(operands.scalar(1), 16, false);
    lanes
}
