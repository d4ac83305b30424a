//! Weights by position, with logarithmic updates and weighted choice.
//!
//! Invariant: each inner node is the sum of its two children, recomputed and never adjusted, so
//! rounding cannot build up and a weight of zero is never chosen.

#[derive(Default)]
pub(super) struct SumTree {
    /// The root is at 1, and the weights are the upper half.
    nodes: Vec<f64>,
}

impl SumTree {
    pub fn set(&mut self, position: usize, weight: f64) {
        if position >= self.nodes.len() / 2 {
            self.grow((position + 1).next_power_of_two());
        }
        let mut node = self.nodes.len() / 2 + position;
        let mut sum = weight;
        if self.nodes[node] == weight {
            return;
        }
        while node > 0 {
            self.nodes[node] = sum;
            sum += self.nodes[node ^ 1];
            node /= 2;
        }
    }

    fn grow(&mut self, leaves: usize) {
        let mut nodes = vec![0.0; 2 * leaves];
        let weights = &self.nodes[self.nodes.len() / 2..];
        nodes[leaves..leaves + weights.len()].copy_from_slice(weights);
        for node in (1..leaves).rev() {
            nodes[node] = nodes[2 * node] + nodes[2 * node + 1];
        }
        self.nodes = nodes;
    }

    /// The position at `fraction`, from 0 up to 1, of the total weight.
    pub fn choose(&self, fraction: f64) -> Option<usize> {
        let mut target = fraction * self.nodes.get(1).filter(|total| **total > 0.0)?;
        let (mut node, leaves) = (1, self.nodes.len() / 2);
        while node < leaves {
            let (left, right) = (self.nodes[2 * node], self.nodes[2 * node + 1]);
            let goes_right = target >= left && right > 0.0;
            target -= if goes_right { left } else { 0.0 };
            node = 2 * node + usize::from(goes_right);
        }
        Some(node - leaves)
    }
}

#[cfg(test)]
mod tests {
    use super::SumTree;

    #[test]
    fn positions_are_chosen_in_proportion_to_their_weights() {
        let mut tree = SumTree::default();
        assert_eq!(tree.choose(0.5), None);
        for (position, weight) in [(0, 5.0), (1, 1.0), (6, 3.0), (0, 0.0)] {
            tree.set(position, weight);
        }
        assert_eq!(
            [0.0, 0.24, 0.25, 1.0].map(|fraction| tree.choose(fraction)),
            [1, 1, 6, 6].map(Some)
        );
    }
}
