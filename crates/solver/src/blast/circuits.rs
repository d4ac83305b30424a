//! Circuits for the operators on bit-vectors.
//!
//! Invariant: a word is its bits, the least significant first, and every circuit computes exactly
//! what `klee_basic::BitVec` does, division by zero and long shifts included.

use std::iter;

use klee_basic::{BinaryOp, CompareOp};

use super::gates::{Bit, Gates};

pub type Word = Vec<Bit>;

fn invert(word: &[Bit]) -> Word {
    word.iter().map(|bit| !*bit).collect()
}

fn sign(word: &[Bit]) -> Bit {
    word[word.len() - 1]
}

fn is_constant(word: &[Bit]) -> bool {
    word.iter().all(|bit| bit.as_constant().is_some())
}

/// The length of `word` without its leading constant zeros.
pub fn significant_bits(word: &[Bit]) -> usize {
    let highest = word.iter().rposition(|bit| *bit != Bit::FALSE);
    highest.map_or(0, |position| position + 1)
}

impl Gates {
    pub fn binary(&mut self, op: BinaryOp, left: &[Bit], right: &[Bit]) -> Word {
        match op {
            BinaryOp::Add => self.add(left, right, Bit::FALSE).0,
            BinaryOp::Sub => self.add(left, &invert(right), Bit::TRUE).0,
            BinaryOp::Mul if is_constant(left) => self.multiply_by_constant(right, left),
            BinaryOp::Mul if is_constant(right) => self.multiply_by_constant(left, right),
            BinaryOp::Mul => self.multiply(left, right),
            BinaryOp::UDiv => self.divide(left, right).0,
            BinaryOp::URem => self.divide(left, right).1,
            BinaryOp::SDiv => {
                let (quotient, _) = self.divide_magnitudes(left, right);
                let negative = self.xor(sign(left), sign(right));
                self.negate_if(negative, &quotient)
            }
            BinaryOp::SRem => {
                let (_, remainder) = self.divide_magnitudes(left, right);
                self.negate_if(sign(left), &remainder)
            }
            BinaryOp::And => self.bitwise(left, right, Self::and),
            BinaryOp::Or => self.bitwise(left, right, Self::or),
            BinaryOp::Xor => self.bitwise(left, right, Self::xor),
            BinaryOp::Shl => {
                let mirrored: Word = left.iter().rev().copied().collect();
                let mut shifted = self.shift_right(&mirrored, right, Bit::FALSE);
                shifted.reverse();
                shifted
            }
            BinaryOp::LShr => self.shift_right(left, right, Bit::FALSE),
            BinaryOp::AShr => self.shift_right(left, right, sign(left)),
        }
    }

    pub fn compare(&mut self, op: CompareOp, left: &[Bit], right: &[Bit]) -> Bit {
        match op {
            CompareOp::Eq => self.equal(left, right),
            CompareOp::Ne => !self.equal(left, right),
            CompareOp::Ult => self.less(left, right, false),
            CompareOp::Ule => !self.less(right, left, false),
            CompareOp::Ugt => self.less(right, left, false),
            CompareOp::Uge => !self.less(left, right, false),
            CompareOp::Slt => self.less(left, right, true),
            CompareOp::Sle => !self.less(right, left, true),
            CompareOp::Sgt => self.less(right, left, true),
            CompareOp::Sge => !self.less(left, right, true),
        }
    }

    pub fn select_word(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Word {
        self.bitwise(then, otherwise, |gates, then, otherwise| {
            gates.select(condition, then, otherwise)
        })
    }

    fn bitwise(
        &mut self,
        left: &[Bit],
        right: &[Bit],
        gate: impl Fn(&mut Self, Bit, Bit) -> Bit,
    ) -> Word {
        iter::zip(left, right)
            .map(|(left, right)| gate(self, *left, *right))
            .collect()
    }

    /// High bits first, so that comparisons with neighbouring constants share most gates.
    pub fn equal(&mut self, left: &[Bit], right: &[Bit]) -> Bit {
        let mut equal = Bit::TRUE;
        for (left, right) in iter::zip(left, right).rev() {
            let differ = self.xor(*left, *right);
            equal = self.and(equal, !differ);
            if equal == Bit::FALSE {
                break;
            }
        }
        equal
    }

    fn less(&mut self, left: &[Bit], right: &[Bit], signed: bool) -> Bit {
        let mut less = Bit::FALSE;
        for (position, (left_bit, right_bit)) in iter::zip(left, right).enumerate() {
            let is_sign = signed && position + 1 == left.len();
            let [left_bit, right_bit] = [left_bit, right_bit].map(|bit| bit.negate_if(is_sign));
            less = self.majority([!left_bit, right_bit, less]);
        }
        less
    }

    /// The sum and the carry out of it.
    fn add(&mut self, left: &[Bit], right: &[Bit], mut carry: Bit) -> (Word, Bit) {
        let mut sum = Word::with_capacity(left.len() + 1);
        for (left, right) in iter::zip(left, right) {
            let half = self.xor(*left, *right);
            sum.push(self.xor(half, carry));
            carry = self.majority([*left, *right, carry]);
        }
        (sum, carry)
    }

    /// Negation flips every bit above the lowest one that is set.
    fn negate_if(&mut self, negate: Bit, word: &[Bit]) -> Word {
        let mut any_below = Bit::FALSE;
        let mut result = Word::with_capacity(word.len());
        for bit in word {
            let flip = self.and(negate, any_below);
            result.push(self.xor(*bit, flip));
            any_below = self.or(any_below, *bit);
        }
        result
    }

    fn add_shifted(&mut self, total: &mut [Bit], addend: &[Bit], shift: usize, carry: Bit) {
        let (sum, _) = self.add(&total[shift..], addend, carry);
        total[shift..].copy_from_slice(&sum);
    }

    fn multiply(&mut self, left: &[Bit], right: &[Bit]) -> Word {
        // One order for both `a * b` and `b * a`, with the fewer rows.
        let (wide, narrow) = if (significant_bits(left), left) > (significant_bits(right), right) {
            (left, right)
        } else {
            (right, left)
        };
        let mut product = vec![Bit::FALSE; left.len()];
        for (shift, factor) in narrow[..significant_bits(narrow)].iter().enumerate() {
            let used = &wide[..wide.len() - shift];
            let row: Word = used.iter().map(|bit| self.and(*bit, *factor)).collect();
            self.add_shifted(&mut product, &row, shift, Bit::FALSE);
        }
        product
    }

    /// A run of three or more ones in the factor costs one subtraction and one addition.
    fn multiply_by_constant(&mut self, word: &[Bit], factor: &[Bit]) -> Word {
        let mut product = vec![Bit::FALSE; word.len()];
        let mut subtracted = Vec::new();
        let mut shift = 0;
        while shift < factor.len() {
            let ones = factor[shift..].iter().take_while(|bit| **bit == Bit::TRUE);
            let run = ones.count();
            if run >= 3 {
                subtracted.push(shift);
                shift += run;
            }
            if run > 0 {
                self.add_shifted(&mut product, word, shift, Bit::FALSE);
            }
            shift += 1;
        }
        let inverted = invert(word);
        for shift in subtracted {
            self.add_shifted(&mut product, &inverted, shift, Bit::TRUE);
        }
        product
    }

    fn divide_magnitudes(&mut self, dividend: &[Bit], divisor: &[Bit]) -> (Word, Word) {
        let dividend = self.negate_if(sign(dividend), dividend);
        let divisor = self.negate_if(sign(divisor), divisor);
        self.divide(&dividend, &divisor)
    }

    /// The quotient and the remainder, by long division. The running remainder is below the
    /// divisor, so a small divisor needs only narrow subtractions.
    fn divide(&mut self, dividend: &[Bit], divisor: &[Bit]) -> (Word, Word) {
        let width = dividend.len();
        let kept = significant_bits(divisor);
        let subtrahend: Word = (invert(&divisor[..kept]).into_iter().chain([Bit::TRUE])).collect();
        let mut quotient = vec![Bit::FALSE; width];
        let mut remainder = vec![Bit::FALSE; kept];
        for position in (0..significant_bits(dividend)).rev() {
            remainder.insert(0, dividend[position]);
            let (difference, fits) = self.add(&remainder, &subtrahend, Bit::TRUE);
            quotient[position] = fits;
            let live = significant_bits(&remainder).min(kept);
            remainder = self.select_word(fits, &difference[..live], &remainder[..live]);
            remainder.resize(kept, Bit::FALSE);
        }
        remainder.resize(width, Bit::FALSE);
        let by_zero = self.equal(divisor, &vec![Bit::FALSE; width]);
        (
            self.select_word(by_zero, &vec![Bit::TRUE; width], &quotient),
            self.select_word(by_zero, dividend, &remainder),
        )
    }

    fn shift_right(&mut self, word: &[Bit], distance: &[Bit], fill: Bit) -> Word {
        let mut result = word.to_vec();
        let mut too_far = Bit::FALSE;
        for (position, bit) in distance.iter().enumerate() {
            if position < 32 && 1 << position < word.len() {
                let mut shifted = result[1 << position..].to_vec();
                shifted.resize(word.len(), fill);
                result = self.select_word(*bit, &shifted, &result);
            } else {
                too_far = self.or(too_far, *bit);
            }
        }
        self.select_word(too_far, &vec![fill; word.len()], &result)
    }
}
