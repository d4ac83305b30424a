//! Bit-vectors at every kind of width against unbounded integers.

use klee_basic::{BinaryOp, BitVec, CompareOp, UnaryOp, Width, word};
use num_bigint::{BigInt, Sign};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fn unsigned(value: &BitVec) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, &value.to_le_bytes())
}

fn signed(value: &BitVec) -> BigInt {
    unsigned(value) - (BigInt::from(u8::from(value.is_negative())) << value.width())
}

fn wrapped(width: Width, value: BigInt) -> BigInt {
    value & ((BigInt::from(1) << width) - 1)
}

fn for_random_pairs(mut check: impl FnMut(Width, &BitVec, &BitVec)) {
    let mut random = SmallRng::seed_from_u64(1);
    for width in [1, 2, 7, 8, 32, 63, 64, 65, 127, 128, 129, 200] {
        let mut draw = || match random.random_range(0..5) {
            0 => BitVec::from_i64(width, random.random_range(-2..3)),
            1 => BitVec::new(width, random.random_range(0..=width + 1).into()),
            2 => BitVec::single_bit(width, width - 1),
            _ => BitVec::from_le_bytes(width, &random.random::<[u8; 25]>()),
        };
        (0..400).for_each(|_| check(width, &draw(), &draw()));
    }
}

#[test]
fn binary_operators_wrap() {
    for_random_pairs(|width, left, right| {
        let distance = right
            .to_u64()
            .map_or(width, |distance| distance.min(width.into()) as u32);
        for op in BinaryOp::ALL {
            let exact = match op {
                BinaryOp::SDiv if right.is_zero() && left.is_negative() => 1.into(),
                BinaryOp::UDiv | BinaryOp::SDiv if right.is_zero() => (-1).into(),
                BinaryOp::URem | BinaryOp::SRem if right.is_zero() => unsigned(left),
                BinaryOp::Add => unsigned(left) + unsigned(right),
                BinaryOp::Sub => unsigned(left) - unsigned(right),
                BinaryOp::Mul => unsigned(left) * unsigned(right),
                BinaryOp::UDiv => unsigned(left) / unsigned(right),
                BinaryOp::SDiv => signed(left) / signed(right),
                BinaryOp::URem => unsigned(left) % unsigned(right),
                BinaryOp::SRem => signed(left) % signed(right),
                BinaryOp::And => unsigned(left) & unsigned(right),
                BinaryOp::Or => unsigned(left) | unsigned(right),
                BinaryOp::Xor => unsigned(left) ^ unsigned(right),
                BinaryOp::Shl => unsigned(left) << distance,
                BinaryOp::LShr => unsigned(left) >> distance,
                BinaryOp::AShr => signed(left) >> distance,
            };
            assert_eq!(
                unsigned(&left.binary(op, right)),
                wrapped(width, exact),
                "{op:?} {left:?} {right:?}"
            );
        }
    });
}

#[test]
fn comparisons_order_the_numbers() {
    for_random_pairs(|width, left, right| {
        let (plain, with_sign) = (
            unsigned(left).cmp(&unsigned(right)),
            signed(left).cmp(&signed(right)),
        );
        let orders = [plain, with_sign]
            .map(|order| [order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()]);
        let outcomes = [plain.is_eq(), plain.is_ne()]
            .into_iter()
            .chain(orders.concat());
        for (op, expected) in CompareOp::ALL.into_iter().zip(outcomes) {
            assert_eq!(
                left.compare(op, right),
                expected,
                "{op:?} {left:?} {right:?}"
            );
            assert!(
                width > 64 || word::compare(op, width, left.low_u64(), right.low_u64()) == expected
            );
        }
    });
}

#[test]
fn unary_operators_count_and_move_bits() {
    for_random_pairs(|width, value, _| {
        let bits = || (0..width).map(|index| value.bit(index));
        let gathered = |source: &dyn Fn(u32) -> u32| {
            (0..width)
                .map(|index| BigInt::from(u8::from(value.bit(source(index)))) << index)
                .sum()
        };
        let mut cases: Vec<(UnaryOp, BigInt)> = vec![
            (UnaryOp::CountOnes, bits().filter(|bit| *bit).count().into()),
            (
                UnaryOp::LeadingZeros,
                bits().rev().take_while(|bit| !bit).count().into(),
            ),
            (
                UnaryOp::TrailingZeros,
                bits().take_while(|bit| !bit).count().into(),
            ),
            (UnaryOp::ReverseBits, gathered(&|index| width - 1 - index)),
        ];
        if width % 8 == 0 {
            cases.push((
                UnaryOp::SwapBytes,
                gathered(&|index| (width - 1 - index) ^ 7),
            ));
        }
        for (op, expected) in cases {
            assert_eq!(unsigned(&value.unary(op)), expected, "{op:?} {value:?}");
            assert!(
                width > 64 || BigInt::from(word::unary(op, width, value.low_u64())) == expected
            );
        }
    });
}

#[test]
fn slices_and_conversions_keep_the_number() {
    for_random_pairs(|width, high, low| {
        let joined = high.concat(low);
        assert_eq!(unsigned(&joined), (unsigned(high) << width) + unsigned(low));
        assert_eq!(
            (&joined.extract(width, width), &joined.resize(width, true)),
            (high, low)
        );
        assert_eq!(signed(&low.resize(width + 70, true)), signed(low));
        assert_eq!(signed(&low.resize(width + 70, false)), unsigned(low));
        assert_eq!(low.to_string(), unsigned(low).to_string());
        assert_eq!(
            BitVec::from_str_radix(width, &signed(low).to_str_radix(16), 16).as_ref(),
            Some(low)
        );
        assert_eq!(
            (low.to_u64(), low.to_i64()),
            (unsigned(low).try_into().ok(), signed(low).try_into().ok())
        );
    });
    for text in ["", "-", "--1", "1_0", "12a"] {
        assert_eq!(BitVec::from_str_radix(8, text, 10), None, "{text}");
    }
}
