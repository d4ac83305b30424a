//! Picks few sets that together hold what all of them hold.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// Gives positions in `sets`, in rising order; none can be left out. Of equals it takes the earlier.
pub(super) fn minimal_cover(sets: &[&[u32]]) -> Vec<usize> {
    // How many chosen sets hold each element.
    let mut holders: HashMap<u32, usize> = HashMap::new();
    let mut chosen = Vec::new();
    // A set's gain only falls, so an old figure is an upper bound.
    let bounds = sets
        .iter()
        .enumerate()
        .map(|(at, set)| (set.len(), Reverse(at)));
    let mut queue: BinaryHeap<_> = bounds.collect();
    while let Some((bound, Reverse(at))) = queue.pop() {
        let gain = sets[at]
            .iter()
            .filter(|new| !holders.contains_key(new))
            .count();
        if gain > 0 && gain < bound {
            queue.push((gain, Reverse(at)));
        } else if gain > 0 {
            chosen.push(at);
            (sets[at].iter()).for_each(|element| *holders.entry(*element).or_default() += 1);
        }
    }
    // Later choices can make an earlier one needless.
    chosen.retain(|&at| {
        let is_needed = sets[at].iter().any(|element| holders[element] == 1);
        for element in sets[at].iter().filter(|_| !is_needed) {
            holders.entry(*element).and_modify(|count| *count -= 1);
        }
        is_needed
    });
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_and_nothing_is_spare() {
        let cases: [(&[&[u32]], &[usize]); 4] = [
            (&[], &[]),
            (&[&[1], &[1], &[]], &[0]),
            (&[&[1], &[2], &[1, 2]], &[2]),
            (&[&[1, 2, 3, 4], &[1, 2, 5], &[3, 4, 6]], &[1, 2]),
        ];
        for (sets, expected) in cases {
            assert_eq!(minimal_cover(sets), expected, "{sets:?}");
        }
    }
}
