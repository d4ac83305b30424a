//! A persistent map from integers to lists, in which neighbouring keys share their nodes.
//!
//! Invariant: a node exists only where keys differ, so depth grows with the logarithm of the number
//! of keys and never exceeds 22.

use std::ops::RangeInclusive;

use triomphe::Arc;

use super::list::List;

const DIGIT_BITS: u32 = 3;
const FAN_OUT: usize = 1 << DIGIT_BITS;

#[derive(Clone, Default)]
pub struct Trie(Option<Arc<Node>>);

#[derive(Clone)]
struct Node {
    /// The lowest key that could be below this node. Keys are below 2^63.
    base: u64,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Leaf([List; FAN_OUT]),
    /// `shift` is the position of the digit that picks the child.
    Branch {
        shift: u32,
        children: [Trie; FAN_OUT],
    },
}

fn digit(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % FAN_OUT
}

/// The bits in which the keys below a node can differ.
fn span(shift: u32) -> u64 {
    (1 << (shift + DIGIT_BITS)) - 1
}

impl Node {
    fn shift(&self) -> u32 {
        match self.contents {
            Contents::Leaf(_) => 0,
            Contents::Branch { shift, .. } => shift,
        }
    }

    fn covers(&self, key: u64) -> bool {
        key & !span(self.shift()) == self.base
    }

    /// A branch that has `child` below it and room for `key`.
    fn above(child: Arc<Self>, key: u64) -> Self {
        let shift = (child.base ^ key).ilog2() / DIGIT_BITS * DIGIT_BITS;
        let mut children: [Trie; FAN_OUT] = Default::default();
        let slot = digit(child.base, shift);
        children[slot] = Trie(Some(child));
        Self {
            base: key & !span(shift),
            contents: Contents::Branch { shift, children },
        }
    }
}

impl Trie {
    /// The list of `key`, after copying the shared nodes on the way to it.
    pub fn entry(&mut self, key: u64) -> &mut List {
        let node = match self.0.take() {
            Some(node) if node.covers(key) => node,
            Some(node) => Arc::new(Node::above(node, key)),
            None => Arc::new(Node {
                base: key & !span(0),
                contents: Contents::Leaf(Default::default()),
            }),
        };
        match &mut Arc::make_mut(self.0.insert(node)).contents {
            Contents::Leaf(lists) => &mut lists[digit(key, 0)],
            Contents::Branch { shift, children } => children[digit(key, *shift)].entry(key),
        }
    }

    /// Visits the lists of `keys` in ascending order.
    pub fn visit<'a>(&'a self, keys: &RangeInclusive<u64>, visitor: &mut impl FnMut(&'a List)) {
        let Some(node) = &self.0 else { return };
        let shift = node.shift();
        let first = node.base.max(*keys.start());
        let last = (node.base | span(shift)).min(*keys.end());
        if first > last {
            return;
        }
        let digits = digit(first, shift)..digit(last, shift) + 1;
        match &node.contents {
            Contents::Leaf(lists) => lists[digits].iter().for_each(visitor),
            Contents::Branch { children, .. } => {
                for child in &children[digits] {
                    child.visit(keys, visitor);
                }
            }
        }
    }
}
