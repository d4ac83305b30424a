//! Finds the weighted sums of a loop's variables that no round changes.
//!
//! It starts from all sums, and keeps those that each counterexample's round leaves as they are. Each
//! such round takes one dimension away, so a few queries find them all. This is Karr's analysis.

/// A weight beyond this is given up, since the sum would be of no use to a solver.
const LARGEST_WEIGHT: i128 = 1 << 24;

/// A basis of the sums that are still thought to be constant, each as its weights.
pub(super) struct Sums(pub Vec<Vec<i128>>);

fn greatest_common_divisor(mut left: i128, mut right: i128) -> i128 {
    while right != 0 {
        (left, right) = (right, left % right);
    }
    left.abs()
}

impl Sums {
    pub fn all(variables: usize) -> Self {
        let unit = |one| Vec::from_iter((0..variables).map(|other| i128::from(other == one)));
        Self((0..variables).map(unit).collect())
    }

    /// Keeps the sums that these changes of the variables add nothing to. Gives whether any was lost.
    pub fn keep_unchanged_by(&mut self, changes: &[i64]) -> bool {
        let effect = |weights: &[i128]| -> i128 {
            weights
                .iter()
                .zip(changes)
                .map(|(weight, change)| weight * i128::from(*change))
                .sum()
        };
        let changed = (0..self.0.len()).filter(|row| effect(&self.0[*row]) != 0);
        let Some(row) = changed.min_by_key(|row| effect(&self.0[*row]).abs()) else {
            return false;
        };
        let pivot = self.0.remove(row);
        self.0.retain_mut(|weights| {
            let (own, other) = (effect(weights), effect(&pivot));
            let divisor = greatest_common_divisor(own, other);
            let (own, other) = (own / divisor, other / divisor);
            if own.abs().max(other.abs()) > LARGEST_WEIGHT {
                return false;
            }
            weights
                .iter_mut()
                .zip(&pivot)
                .for_each(|(weight, it)| *weight = *weight * other - it * own);
            let common = weights
                .iter()
                .fold(0, |common, weight| greatest_common_divisor(common, *weight));
            weights.iter_mut().for_each(|weight| *weight /= common);
            weights.iter().all(|weight| weight.abs() <= LARGEST_WEIGHT)
        });
        true
    }
}

#[cfg(test)]
mod tests {
    use super::Sums;

    #[test]
    fn each_new_change_takes_one_sum_away() {
        let mut sums = Sums::all(3);
        assert!(sums.keep_unchanged_by(&[2, 0, 1]));
        assert!(!sums.keep_unchanged_by(&[4, 0, 2]));
        assert!(sums.keep_unchanged_by(&[0, 3, 1]));
        assert_eq!(sums.0, [[-3, -2, 6]]);
        assert!(sums.keep_unchanged_by(&[1, 1, 1]));
        assert!(sums.0.is_empty());
    }
}
