//! SSE4.2's string comparisons, `pcmpestr*` and `pcmpistr*`.
//!
//! Invariant: a character past the end of its string never reaches the result, so it may be
//! uninitialised.

use klee_basic::BinaryOp::{And, Or};
use klee_basic::{CompareOp, UnaryOp};
use smallvec::smallvec;

use super::Expansion::Whole;
use super::{Operands, Table};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::x86::operations::{absolute, is_zero, keep_if, reduce};

pub const TABLE: Table = &[(
    "pcmpestri128 pcmpestrm128 pcmpestria128 pcmpestric128 pcmpestrio128 pcmpestris128 \
     pcmpestriz128 pcmpistri128 pcmpistrm128 pcmpistria128 pcmpistric128 pcmpistrio128 \
     pcmpistris128 pcmpistriz128",
    Whole(compare_strings),
)];

#[derive(Clone, Copy)]
struct Character {
    value: Bits,
    /// Whether it comes before the end of the string.
    is_valid: Bits,
}

/// The characters up to `length`, or without one up to the first zero.
fn string(emit: &mut Emitter, values: &[Bits], length: Option<Bits>) -> Vec<Character> {
    let length = length.map(|length| absolute(emit, length));
    let mut is_valid = emit.ones(1);
    let character = |(index, &value)| {
        is_valid = match length {
            Some(length) => emit.compare_word(CompareOp::Ugt, length, index),
            None => {
                let is_nonzero = emit.compare_word(CompareOp::Ne, value, 0);
                keep_if(emit, is_valid, is_nonzero)
            }
        };
        Character { value, is_valid }
    };
    (0..).zip(values).map(character).collect()
}

/// False if either character is past its end.
fn holds(emit: &mut Emitter, op: CompareOp, lhs: Character, rhs: Character) -> Bits {
    let both_valid = emit.and(lhs.is_valid, rhs.is_valid);
    let comparison = emit.compare(op, lhs.value, rhs.value);
    keep_if(emit, both_valid, comparison)
}

/// Whether `text` matches `pattern` at `position`, in the way that the immediate chooses.
fn matches_at(
    emit: &mut Emitter,
    operands: &Operands,
    [pattern, text]: [&[Character]; 2],
    position: usize,
) -> Bits {
    let here = text[position];
    match operands.field(2, 2) {
        // One of a set.
        0 => {
            let equal = |&member| holds(emit, CompareOp::Eq, member, here);
            let members: Scalars = pattern.iter().map(equal).collect();
            reduce(emit, Or, &members)
        }
        // Within one of several ranges.
        1 => {
            let at_most = [CompareOp::Ule, CompareOp::Sle][operands.field(1, 1)];
            let within = |range: &[Character]| {
                let above = holds(emit, at_most, range[0], here);
                let below = holds(emit, at_most, here, range[1]);
                emit.and(above, below)
            };
            let ranges: Scalars = pattern.chunks(2).map(within).collect();
            reduce(emit, Or, &ranges)
        }
        // Equal, or both ended.
        2 => {
            let equal = holds(emit, CompareOp::Eq, pattern[position], here);
            let either_valid = emit.or(pattern[position].is_valid, here.is_valid);
            emit.compare(CompareOp::Eq, equal, either_valid)
        }
        // The start of a substring, which may run off the end of the vector.
        _ => {
            let agrees = |(&wanted, &found): (&Character, _)| {
                let equal = holds(emit, CompareOp::Eq, wanted, found);
                emit.compare(CompareOp::Eq, equal, wanted.is_valid)
            };
            let characters: Scalars = pattern.iter().zip(&text[position..]).map(agrees).collect();
            reduce(emit, And, &characters)
        }
    }
}

fn compare_strings(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let width = 8 << operands.field(0, 1);
    let has_lengths = operands.name.starts_with("pcmpe");
    let [pattern, text] = [0, 1 + usize::from(has_lengths)].map(|index| {
        let values = emit.regroup(operands.args[index], width);
        string(
            emit,
            &values,
            has_lengths.then(|| operands.scalar(index + 1)),
        )
    });
    let polarised_match = |position: usize| {
        let matches = matches_at(emit, operands, [&pattern, &text], position);
        match operands.field(4, 2) {
            1 => emit.not(matches),
            3 => emit.xor(matches, text[position].is_valid),
            _ => matches,
        }
    };
    let matches: Scalars = (0..text.len()).map(polarised_match).collect();
    let mask = emit.concat(&matches);
    let (last, is_alternative) = (text.len() - 1, operands.field(6, 1) == 1);
    let none_match = is_zero(emit, mask);
    match operands.name["pcmpestr".len()..].trim_end_matches("128") {
        "m" if is_alternative => (matches.iter())
            .map(|&matches| emit.resize(matches, width, true))
            .collect(),
        "m" => emit.regroup(&[mask], 8),
        "i" if is_alternative => {
            let zeros = emit.unary(UnaryOp::LeadingZeros, mask);
            let last = emit.word(mask.width, last as u64);
            let highest = emit.sub(last, zeros);
            smallvec![emit.select(none_match, zeros, highest)]
        }
        "i" => smallvec![emit.unary(UnaryOp::TrailingZeros, mask)],
        "ia" => smallvec![emit.and(none_match, text[last].is_valid)],
        "ic" => smallvec![emit.not(none_match)],
        "io" => smallvec![matches[0]],
        "is" => smallvec![emit.not(pattern[last].is_valid)],
        _ => smallvec![emit.not(text[last].is_valid)],
    }
}
