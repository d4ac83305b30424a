//! A set of byte values.

use std::ops::{BitAnd, BitAndAssign, BitOr, Not};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const FULL: Self = Self([u64::MAX; 4]);

    pub fn insert(&mut self, value: u8) {
        self.0[usize::from(value >> 6)] |= 1 << (value & 63);
    }

    pub fn contains(self, value: u8) -> bool {
        self.0[usize::from(value >> 6)] >> (value & 63) & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn first(self) -> Option<u8> {
        self.values().next()
    }

    /// The values, in ascending order.
    pub fn values(self) -> impl Iterator<Item = u8> {
        let mut left = self.0;
        let mut word = 0;
        std::iter::from_fn(move || {
            while *left.get(word)? == 0 {
                word += 1;
            }
            let bit = left[word].trailing_zeros() as usize;
            left[word] &= left[word] - 1;
            Some((word * 64 + bit) as u8)
        })
    }

    pub fn append_to(self, values: &mut Vec<u8>) {
        for (base, word) in (0..=u8::MAX).step_by(64).zip(self.0) {
            if word == u64::MAX {
                values.extend((0..64).map(|bit| base + bit));
            } else {
                values.extend(Self([word, 0, 0, 0]).values().map(|bit| base + bit));
            }
        }
    }

    /// The positions of the ones among up to 256 zeros and ones.
    pub fn from_flags(flags: &[u64]) -> Self {
        let mut words = [0; 4];
        for (word, flags) in words.iter_mut().zip(flags.chunks(64)) {
            *word = flags.iter().rev().fold(0, |word, flag| word << 1 | flag);
        }
        Self(words)
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<Values: IntoIterator<Item = u8>>(values: Values) -> Self {
        let mut set = Self::EMPTY;
        values.into_iter().for_each(|value| set.insert(value));
        set
    }
}

impl BitAnd for ByteSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitAndAssign for ByteSet {
    fn bitand_assign(&mut self, other: Self) {
        *self = *self & other;
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for ByteSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_has_the_values_that_it_was_given() {
        let members: Vec<u8> = [1, 5, 63].into_iter().chain(128..=200).collect();
        let set: ByteSet = members.iter().copied().collect();
        assert!(
            (0..=u8::MAX)
                .filter(|value| set.contains(*value))
                .eq(members.clone())
        );
        let mut listed = Vec::new();
        set.append_to(&mut listed);
        assert_eq!(listed, members);
    }
}
