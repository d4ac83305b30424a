//! Bit counts and permutations, expanded into basic operators.

use klee_basic::{BinaryOp, CompareOp, UnaryOp};

use crate::{Term, Terms};

impl Terms {
    /// `SwapBytes` needs a whole number of bytes.
    pub fn unary(&self, op: UnaryOp, operand: &Term) -> Term {
        if let Some(value) = operand.as_constant() {
            return self.constant(value.unary(op));
        }
        let result = match op {
            UnaryOp::CountOnes => self.count_ones(operand),
            UnaryOp::LeadingZeros => self.leading_zeros(operand),
            UnaryOp::TrailingZeros => self.leading_zeros(&self.reverse(operand, 1)),
            UnaryOp::SwapBytes => self.reverse(operand, 8),
            UnaryOp::ReverseBits => self.reverse(operand, 1),
        };
        self.resize(&result, operand.width(), false)
    }

    /// A tree of adders, each just wide enough.
    fn count_ones(&self, operand: &Term) -> Term {
        let width = operand.width();
        if width == 1 {
            return operand.clone();
        }
        let count = |offset, length| {
            self.resize(
                &self.count_ones(&self.extract(operand, offset, length)),
                width.ilog2() + 1,
                false,
            )
        };
        self.binary(
            BinaryOp::Add,
            &count(0, width / 2),
            &count(width / 2, width - width / 2),
        )
    }

    /// A binary search, which gives one bit of the count per step.
    fn leading_zeros(&self, operand: &Term) -> Term {
        // Ones below the operand stop the count at its width.
        let padded_width = (operand.width() + 1).next_power_of_two();
        let padding = self.not(&self.word(padded_width - operand.width(), 0));
        let mut rest = self.concat(operand, &padding);
        let mut count = self.boolean(false);
        while rest.width() > 1 {
            let half = rest.width() / 2;
            let high = self.extract(&rest, half, half);
            let is_empty = self.compare(CompareOp::Eq, &self.word(half, 0), &high);
            count = self.concat(&count, &is_empty);
            rest = self.select(&is_empty, &self.extract(&rest, 0, half), &high);
        }
        count
    }

    fn reverse(&self, operand: &Term, unit: u32) -> Term {
        let pieces = (0..operand.width() / unit)
            .rev()
            .map(|piece| self.extract(operand, piece * unit, unit));
        pieces
            .reduce(|low, high| self.concat(&high, &low))
            .expect("a whole number of bytes")
    }
}
