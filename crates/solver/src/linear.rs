//! A term as a sum of multiples of other terms.
//!
//! Invariant: the form has the term's value modulo two to its width. An addend may be wider, and
//! then only its low bits count.

use klee_basic::BinaryOp::{Add, Mul, Shl, Sub};
use klee_basic::{Width, word};
use klee_expr::{Kind, PostOrder, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

const MINUS_ONE: u64 = u64::MAX;

pub struct LinearForm<'a> {
    /// At most 64.
    pub width: Width,
    pub constant: u64,
    /// Each addend with its factor, which is not zero.
    pub addends: Vec<(&'a Term, u64)>,
}

/// The multiples of operands whose sum has the low `width` bits of `term`, if it is such a sum.
pub fn summands(term: &Term, width: Width) -> Option<SmallVec<[(&Term, u64); 2]>> {
    Some(match term.kind() {
        Kind::Binary(Add, left, right) => smallvec![(left, 1), (right, 1)],
        Kind::Binary(Sub, left, right) => smallvec![(left, 1), (right, MINUS_ONE)],
        Kind::Binary(Mul, factor, operand) => smallvec![(operand, factor.as_constant()?.low_u64())],
        Kind::Binary(Shl, operand, distance) => {
            let distance = u32::try_from(distance.as_u64()?).ok()?;
            smallvec![(operand, 1_u64.checked_shl(distance)?)]
        }
        Kind::Extract { operand, offset: 0 } => smallvec![(operand, 1)],
        Kind::ZeroExtend(operand) | Kind::SignExtend(operand) if operand.width() >= width => {
            smallvec![(operand, 1)]
        }
        _ => return None,
    })
}

impl<'a> LinearForm<'a> {
    /// The form of `left - right`. A sum that several others share is taken apart once.
    pub fn of_difference(left: &'a Term, right: &'a Term) -> Self {
        let width = left.width();
        let (mut leaves, mut is_leaf) = (Vec::new(), FxHashSet::default());
        let (mut sums, mut walk) = (Vec::new(), PostOrder::new([left, right]));
        while let Some(sum) = walk.next_unless(|term| {
            let is_sum = summands(term, width).is_some();
            leaves.extend((!is_sum && is_leaf.insert(term)).then_some(term));
            !is_sum
        }) {
            sums.push(sum);
        }
        let mut factors = FxHashMap::<&Term, u64>::default();
        let add = |factors: &mut FxHashMap<&'a Term, u64>, term, amount: u64| {
            let factor: &mut u64 = factors.entry(term).or_default();
            *factor = factor.wrapping_add(amount);
        };
        add(&mut factors, left, 1);
        add(&mut factors, right, MINUS_ONE);
        for sum in sums.into_iter().rev() {
            let outer = factors.remove(sum).unwrap_or(0);
            for (operand, factor) in summands(sum, width).unwrap_or_default() {
                add(&mut factors, operand, outer.wrapping_mul(factor));
            }
        }
        let mut form = Self {
            width,
            constant: 0,
            addends: Vec::new(),
        };
        for leaf in leaves {
            let factor = factors.get(leaf).map_or(0, |it| it & word::mask(width));
            match leaf.as_constant() {
                Some(value) => {
                    form.constant =
                        (form.constant).wrapping_add(factor.wrapping_mul(value.low_u64()));
                }
                None if factor != 0 => form.addends.push((leaf, factor)),
                None => {}
            }
        }
        form
    }
}
