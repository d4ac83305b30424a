//! Runs one step of a tape on all lanes.
//!
//! Invariant: each loop has its operator fixed outside it, so that the compiler can vectorise it.

// The loops are compiled a second time for AVX2, which compares 64-bit lanes and has twice as many.
#![allow(unsafe_code)]

use klee_basic::{BinaryOp, CompareOp, Width, word};
use klee_expr::Array;

use super::Candidates;
use super::tape::{Action, Step};

/// Repeats `$body` for each variant, with `$fixed` as a constant.
macro_rules! for_variant {
    ($value:expr, $type:ident[$($variant:ident)*], $fixed:ident => $body:expr) => {
        match $value {
            $($type::$variant => {
                const $fixed: $type = $type::$variant;
                $body
            })*
        }
    };
}

macro_rules! for_binary_op {
    ($value:expr, $fixed:ident => $body:expr) => {
        for_variant!(
            $value,
            BinaryOp[Add Sub Mul UDiv SDiv URem SRem And Or Xor Shl LShr AShr],
            $fixed => $body
        )
    };
}

#[inline(always)]
fn map(target: &mut [u64], operand: &[u64], apply: impl Fn(u64) -> u64) {
    for (target, operand) in target.iter_mut().zip(operand) {
        *target = apply(*operand);
    }
}

#[inline(always)]
fn combine(target: &mut [u64], left: &[u64], right: &[u64], apply: impl Fn(u64, u64) -> u64) {
    for ((target, left), right) in target.iter_mut().zip(left).zip(right) {
        *target = apply(*left, *right);
    }
}

pub fn step(step: &Step, target: &mut [u64], registers: &[Box<[u64]>], candidates: &Candidates) {
    #[target_feature(enable = "avx2")]
    fn with_avx2(
        step: &Step,
        target: &mut [u64],
        registers: &[Box<[u64]>],
        candidates: &Candidates,
    ) {
        act(step, target, registers, candidates);
    }
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has just said that it can run this code.
        return unsafe { with_avx2(step, target, registers, candidates) };
    }
    act(step, target, registers, candidates);
}

#[inline(always)]
fn act(step: &Step, target: &mut [u64], registers: &[Box<[u64]>], candidates: &Candidates) {
    let lanes = target.len();
    let operand = |position: usize| &registers[step.operands[position] as usize][..lanes];
    let width = step.width;
    let mask = word::mask(width);
    match step.action {
        Action::Constant(value) => target.fill(value),
        Action::Input(ref array, index) => match candidates.column(array, index) {
            Some(column) => (target.iter_mut().zip(column))
                .for_each(|(target, value)| *target = (*value).into()),
            None => target.fill(candidates.model.byte(array, index).into()),
        },
        Action::Lookup(ref array) => lookup(target, operand(0), array, candidates),
        Action::Overwrite { size } => {
            let [index, older, written_index, written] = [0, 1, 2, 3].map(operand);
            for lane in 0..lanes {
                let hits = index[lane] == written_index[lane] && index[lane] < size.into();
                target[lane] = if hits { written[lane] } else { older[lane] };
            }
        }
        Action::Not => map(target, operand(0), |value| value ^ mask),
        Action::Binary(op) => for_binary_op!(op, OP => {
            combine(target, operand(0), operand(1), |left, right| word::binary(OP, width, left, right))
        }),
        Action::BinaryWith(op, right) => binary_with(target, op, width, operand(0), right),
        Action::Compare(op, width) => compare(target, op, width, operand(0), operand(1)),
        Action::Select => {
            let [condition, then, otherwise] = [0, 1, 2].map(operand);
            for lane in 0..lanes {
                let chosen = condition[lane].wrapping_neg();
                target[lane] = then[lane] & chosen | otherwise[lane] & !chosen;
            }
        }
        Action::Extract { offset } => map(target, operand(0), |value| value >> offset & mask),
        Action::Concat { low_width } => {
            combine(target, operand(0), operand(1), |high, low| {
                high << low_width | low
            });
        }
        Action::SignExtend { from } => {
            let sign = 1 << (from - 1);
            map(target, operand(0), |value| {
                (value ^ sign).wrapping_sub(sign) & mask
            });
        }
    }
}

fn lookup(target: &mut [u64], indices: &[u64], array: &Array, candidates: &Candidates) {
    if let Some(bytes) = array.constant_bytes() {
        let byte_at = |index| bytes.get(index as usize).copied().unwrap_or(0);
        return map(target, indices, |index| byte_at(index).into());
    }
    for (lane, (target, index)) in target.iter_mut().zip(indices).enumerate() {
        let index = *index as u32;
        *target = u64::from(match candidates.column(array, index) {
            Some(column) => column[lane],
            None if index < array.size() => candidates.model.byte(array, index),
            None => 0,
        });
    }
}

#[inline(always)]
fn binary_with(target: &mut [u64], op: BinaryOp, width: Width, left: &[u64], right: u64) {
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    let is_quotient = matches!(op, BinaryOp::UDiv | BinaryOp::SDiv);
    let has_negative = || left.iter().fold(right, |all, value| all | value) >> (width - 1) != 0;
    let is_division = is_signed || is_quotient || op == BinaryOp::URem;
    if is_division && width <= 32 && right > 1 && !(is_signed && has_negative()) {
        // Exact for all 32-bit operands (Lemire, Kaser and Kurz, 2019).
        let reciprocal = u128::from(u64::MAX / right + 1);
        let quotient = |value| ((reciprocal * u128::from(value)) >> 64) as u64;
        return if is_quotient {
            map(target, left, quotient);
        } else {
            map(target, left, |value| value - quotient(value) * right);
        };
    }
    for_binary_op!(op, OP => map(target, left, |left| word::binary(OP, width, left, right)));
}

#[inline(always)]
fn compare(target: &mut [u64], op: CompareOp, width: Width, left: &[u64], right: &[u64]) {
    // Baseline x86-64 has no comparison of 64-bit lanes, but a difference's sign tells the same.
    let less = |left: u64, right: u64| left.wrapping_sub(right) >> 63;
    let sign = 1 << (width - 1);
    match op {
        CompareOp::Eq if width < 64 => {
            combine(target, left, right, |left, right| less(left ^ right, 1))
        }
        CompareOp::Ult if width < 64 => combine(target, left, right, less),
        CompareOp::Slt if width < 64 => {
            combine(target, left, right, |left, right| {
                less(left ^ sign, right ^ sign)
            });
        }
        _ => for_variant!(op, CompareOp[Eq Ne Ult Ule Ugt Uge Slt Sle Sgt Sge], OP => {
            combine(target, left, right, |left, right| word::compare(OP, width, left, right).into())
        }),
    }
}
