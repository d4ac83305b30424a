//! The operators of terms, on words of decision diagrams.
//!
//! Invariant: a word has its least significant bit first, and each operator computes what
//! `klee_basic::BitVec` does, division by zero and long shifts included.

use klee_basic::{BinaryOp, CompareOp};

use super::nodes::{Bit, Built, FALSE, Nodes, TRUE};

pub(super) type Word = Vec<Bit>;

impl Nodes {
    fn bitwise(
        &mut self,
        left: &[Bit],
        right: &[Bit],
        gate: impl Fn(&mut Self, Bit, Bit) -> Built,
    ) -> Built<Word> {
        self.spend(left.len() as u64 / 8)?;
        left.iter()
            .zip(right)
            .map(|(left, right)| gate(self, *left, *right))
            .collect()
    }

    pub fn invert(&mut self, word: &[Bit]) -> Built<Word> {
        word.iter().map(|bit| self.not(*bit)).collect()
    }

    pub fn select_word(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Built<Word> {
        self.bitwise(then, otherwise, |this, then, otherwise| {
            this.select(condition, then, otherwise)
        })
    }

    pub fn binary(&mut self, op: BinaryOp, left: &[Bit], right: &[Bit]) -> Built<Word> {
        let sign = |word: &[Bit]| word[word.len() - 1];
        match op {
            BinaryOp::And => self.bitwise(left, right, Self::and),
            BinaryOp::Or => self.bitwise(left, right, Self::or),
            BinaryOp::Xor => self.bitwise(left, right, Self::xor),
            BinaryOp::Add => self.add(left, right, FALSE),
            BinaryOp::Sub => self.subtract(left, right),
            BinaryOp::Mul => self.multiply(left, right),
            BinaryOp::UDiv => Ok(self.divide(left, right)?.0),
            BinaryOp::URem => Ok(self.divide(left, right)?.1),
            BinaryOp::SDiv | BinaryOp::SRem => {
                let dividend = self.negate_if(sign(left), left)?;
                let divisor = self.negate_if(sign(right), right)?;
                let (quotient, remainder) = self.divide(&dividend, &divisor)?;
                if op == BinaryOp::SRem {
                    return self.negate_if(sign(left), &remainder);
                }
                let is_negative = self.xor(sign(left), sign(right))?;
                self.negate_if(is_negative, &quotient)
            }
            BinaryOp::LShr => self.shift_right(left, right, FALSE),
            BinaryOp::AShr => self.shift_right(left, right, sign(left)),
            BinaryOp::Shl => {
                let mirrored = Word::from_iter(left.iter().rev().copied());
                let mut shifted = self.shift_right(&mirrored, right, FALSE)?;
                shifted.reverse();
                Ok(shifted)
            }
        }
    }

    pub fn compare(&mut self, op: CompareOp, left: &[Bit], right: &[Bit]) -> Built {
        use CompareOp::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let is_signed = matches!(op, Slt | Sle | Sgt | Sge);
        let strict = match op {
            Eq | Ne => {
                let differences = self.bitwise(left, right, Self::xor)?;
                differences
                    .into_iter()
                    .try_fold(FALSE, |any, one| self.or(any, one))?
            }
            Ult | Slt | Uge | Sge => self.is_less(left, right, is_signed)?,
            Ugt | Sgt | Ule | Sle => self.is_less(right, left, is_signed)?,
        };
        match op {
            Ne | Ult | Slt | Ugt | Sgt => Ok(strict),
            Eq | Uge | Sge | Ule | Sle => self.not(strict),
        }
    }

    /// The highest bit in which the words differ decides.
    fn is_less(&mut self, left: &[Bit], right: &[Bit], is_signed: bool) -> Built {
        let mut is_less = FALSE;
        for at in 0..left.len() {
            let differs = self.xor(left[at], right[at])?;
            let is_sign = is_signed && at + 1 == left.len();
            is_less = self.select(differs, if is_sign { left[at] } else { right[at] }, is_less)?;
        }
        Ok(is_less)
    }

    fn add(&mut self, left: &[Bit], right: &[Bit], mut carry: Bit) -> Built<Word> {
        self.spend(left.len() as u64 / 4)?;
        let add_bits = |(left, right): (&Bit, &Bit)| {
            let differs = self.xor(*left, *right)?;
            let sum = self.xor(differs, carry)?;
            carry = self.select(differs, carry, *left)?;
            Ok(sum)
        };
        left.iter().zip(right).map(add_bits).collect()
    }

    fn subtract(&mut self, left: &[Bit], right: &[Bit]) -> Built<Word> {
        let inverse = self.invert(right)?;
        self.add(left, &inverse, TRUE)
    }

    fn negate_if(&mut self, condition: Bit, word: &[Bit]) -> Built<Word> {
        let flipped = self.bitwise(word, &vec![condition; word.len()], Self::xor)?;
        self.add(&flipped, &vec![FALSE; word.len()], condition)
    }

    /// A constant factor is on the left, and costs one addition for each bit that is set.
    fn multiply(&mut self, left: &[Bit], right: &[Bit]) -> Built<Word> {
        let mut product = vec![FALSE; left.len()];
        for (at, factor) in left.iter().enumerate().filter(|(_, bit)| **bit != FALSE) {
            let row = self.bitwise(&vec![*factor; left.len() - at], right, Self::and)?;
            let sum = self.add(&product[at..], &row, FALSE)?;
            product[at..].copy_from_slice(&sum);
        }
        Ok(product)
    }

    /// Gives the quotient and the remainder, by long division.
    fn divide(&mut self, dividend: &[Bit], divisor: &[Bit]) -> Built<(Word, Word)> {
        let (mut quotient, mut remainder) = (dividend.to_vec(), vec![FALSE; dividend.len()]);
        for at in (0..dividend.len()).rev() {
            // The remainder is at most the bits brought down so far, so its top bit is still clear.
            remainder.rotate_right(1);
            remainder[0] = dividend[at];
            quotient[at] = self.compare(CompareOp::Uge, &remainder, divisor)?;
            let taken = self.bitwise(&vec![quotient[at]; divisor.len()], divisor, Self::and)?;
            remainder = self.subtract(&remainder, &taken)?;
        }
        Ok((quotient, remainder))
    }

    fn shift_right(&mut self, word: &[Bit], amount: &[Bit], fill: Bit) -> Built<Word> {
        let mut word = word.to_vec();
        for (at, bit) in amount.iter().enumerate().filter(|(_, bit)| **bit != FALSE) {
            let mut shifted = word.get(1 << at.min(31)..).unwrap_or_default().to_vec();
            shifted.resize(word.len(), fill);
            word = self.select_word(*bit, &shifted, &word)?;
        }
        Ok(word)
    }
}
