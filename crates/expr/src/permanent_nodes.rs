//! The small terms that a run builds over and over, found without a lock or a write.
//!
//! Invariant: all that a node here holds is here too. These nodes outlive their table, so their
//! number and size are bounded: under a megabyte in all, beside the names of inputs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::handle::Handle;
use crate::node::Content;
use crate::{ArrayKind, Part};

const MOST_NODES: usize = 4096;
/// Most probes are for a node that is not here, and end at the first empty slot.
const SLOTS: usize = 4 * MOST_NODES;
const LARGEST_TREE: u8 = 48;

#[derive(Default)]
pub(crate) struct PermanentNodes {
    /// The hash table. It is made on first use, so that a short run does not pay for it.
    slots: OnceLock<Box<[OnceLock<Handle>]>>,
    taken: AtomicUsize,
}

fn probes(hash: u64) -> impl Iterator<Item = usize> {
    (0..SLOTS).map(move |step| (hash as usize).wrapping_add(step) % SLOTS)
}

impl PermanentNodes {
    #[inline]
    pub fn find(&self, hash: u64, is_same: impl Fn(&Handle) -> bool) -> Option<&Handle> {
        let slots = self.slots.get()?;
        probes(hash)
            .map_while(|slot| slots[slot].get())
            .find(|node| node.hash == hash && is_same(node))
    }

    /// Makes the node and its parts permanent, as far as they are small and there is room.
    #[cold]
    pub fn admit(&self, node: &Handle) -> bool {
        if node.is_permanent() {
            return true;
        }
        let is_bulky =
            matches!(&node.content, Content::Array(kind) if !matches!(kind, ArrayKind::Input(_)));
        let mut fits = !is_bulky && node.tree_size <= LARGEST_TREE;
        (node.content).for_each_part(|part: Part| fits = fits && self.admit(part.node()));
        if !fits || self.taken.fetch_add(1, Relaxed) >= MOST_NODES {
            return false;
        }
        node.make_permanent();
        let slots = (self.slots).get_or_init(|| (0..SLOTS).map(|_| OnceLock::new()).collect());
        probes(node.hash).any(|slot| slots[slot].set(node.clone()).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use klee_basic::BinaryOp;

    use super::MOST_NODES;
    use crate::{Term, Terms};

    const OFTEN: usize = 300;

    fn built_often(build: impl Fn() -> Term) -> Term {
        let first = build();
        (0..OFTEN).for_each(|_| assert_eq!(build(), first));
        first
    }

    #[test]
    fn a_term_that_is_built_often_stays_with_its_parts() {
        let terms = Terms::new();
        let byte = terms.read_at(&terms.input("x", 2), 0);
        let rare = terms.not(&byte);
        let square = built_often(|| terms.binary(BinaryOp::Mul, &byte, &byte));
        assert!(square.0.is_permanent() && byte.0.is_permanent() && !rare.0.is_permanent());
        let address = square.0.address();
        drop((byte, rare, square));
        terms.free_unused();
        assert_eq!(terms.node_count(), 3);
        let byte = terms.read_at(&terms.input("x", 2), 0);
        let square = terms.binary(BinaryOp::Mul, &byte, &byte);
        assert_eq!(square.0.address(), address);
    }

    #[test]
    fn only_a_bounded_number_of_small_terms_stay() {
        let terms = Terms::new();
        let byte = terms.read_at(&terms.input("x", 1), 0);
        let square = |term: &Term| terms.binary(BinaryOp::Mul, term, term);
        let large = (0..10).fold(byte, |term, _| square(&term));
        assert!(!built_often(|| square(&large)).0.is_permanent());
        drop(large);
        for value in 0..MOST_NODES as u64 + 100 {
            built_often(|| terms.word(32, value));
        }
        terms.free_unused();
        assert_eq!(terms.node_count(), MOST_NODES);
    }

    #[test]
    fn threads_agree_on_terms_that_become_permanent_during_sweeps() {
        let terms = Terms::new();
        let byte = terms.read_at(&terms.input("x", 1), 0);
        let build = || {
            let sums = (1..200).map(|addend| {
                terms.free_unused();
                built_often(|| terms.binary(BinaryOp::Add, &byte, &terms.word(8, addend)))
            });
            sums.collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            let others = [(); 3].map(|()| scope.spawn(build));
            let ours = build();
            (others.into_iter()).for_each(|other| assert_eq!(other.join().unwrap(), ours));
        });
    }
}
