//! A sparse persistent array: cloning is free, and a write copies one path of small nodes.
//!
//! Invariant: all leaves are at one depth, and no branch is empty.

use triomphe::Arc;

const LEVEL_BITS: u32 = 3;
const FAN_OUT: usize = 1 << LEVEL_BITS;

#[derive(Debug)]
pub(crate) struct Trie<T> {
    root: Node<T>,
    /// How many bits of a key the branches consume.
    key_bits: u32,
}

#[derive(Debug)]
enum Node<T> {
    Empty,
    Leaf(Arc<T>),
    Branch(Arc<[Node<T>; FAN_OUT]>),
}

impl<T> Trie<T> {
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&Arc<T>> {
        if key >> self.key_bits != 0 {
            return None;
        }
        let (mut node, mut shift) = (&self.root, self.key_bits);
        loop {
            match node {
                Node::Branch(children) => {
                    shift -= LEVEL_BITS;
                    node = &children[child_index(key, shift)];
                }
                Node::Leaf(item) => return Some(item),
                Node::Empty => return None,
            }
        }
    }

    /// The item, if no other clone shares it, so that writing copies nothing.
    #[inline(always)]
    pub fn get_unshared(&mut self, key: u64) -> Option<&mut T> {
        if key >> self.key_bits != 0 {
            return None;
        }
        let (mut node, mut shift) = (&mut self.root, self.key_bits);
        loop {
            match node {
                Node::Branch(children) => {
                    shift -= LEVEL_BITS;
                    node = &mut Arc::get_mut(children)?[child_index(key, shift)];
                }
                Node::Leaf(item) => return Arc::get_mut(item),
                Node::Empty => return None,
            }
        }
    }

    /// The item for writing; `absent` makes it if there is none.
    pub fn get_mut(&mut self, key: u64, absent: impl FnOnce() -> T) -> &mut T
    where
        T: Clone,
    {
        let node = self.node_mut(key);
        if matches!(node, Node::Empty) {
            *node = Node::Leaf(Arc::new(absent()));
        }
        match node {
            Node::Leaf(item) => Arc::make_mut(item),
            _ => unreachable!("the last level holds leaves"),
        }
    }

    pub fn insert(&mut self, key: u64, item: Arc<T>) {
        *self.node_mut(key) = Node::Leaf(item);
    }

    pub fn remove(&mut self, key: u64) {
        if self.get(key).is_some() {
            self.root.remove(key, self.key_bits);
        }
    }

    /// The last item for which `is_before` holds; it must hold for a prefix of the items.
    pub fn last_where(&self, is_before: impl Fn(&T) -> bool) -> Option<&T> {
        let mut node = &self.root;
        while let Node::Branch(children) = node {
            node = children
                .iter()
                .rfind(|child| child.first().is_some_and(&is_before))?;
        }
        node.first().filter(|item| is_before(item))
    }

    /// All items with their keys, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Arc<T>)> {
        let mut pending = vec![(0, &self.root)];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    (key, Node::Leaf(item)) => return Some((key, item)),
                    (prefix, Node::Branch(children)) => {
                        let keyed = children.iter().enumerate();
                        pending.extend(
                            keyed
                                .rev()
                                .map(|(index, child)| (prefix << LEVEL_BITS | index as u64, child)),
                        );
                    }
                    (_, Node::Empty) => {}
                }
            }
        })
    }

    fn node_mut(&mut self, key: u64) -> &mut Node<T> {
        while key >> self.key_bits != 0 {
            if !matches!(self.root, Node::Empty) {
                let mut children = [const { Node::Empty }; FAN_OUT];
                children[0] = std::mem::replace(&mut self.root, Node::Empty);
                self.root = Node::Branch(Arc::new(children));
            }
            self.key_bits += LEVEL_BITS;
        }
        let mut node = &mut self.root;
        for level in (0..self.key_bits / LEVEL_BITS).rev() {
            node = &mut node.children_mut()[child_index(key, level * LEVEL_BITS)];
        }
        node
    }
}

#[inline(always)]
fn child_index(key: u64, shift: u32) -> usize {
    (key >> shift) as usize % FAN_OUT
}

impl<T> Node<T> {
    fn first(&self) -> Option<&T> {
        match self {
            Self::Empty => None,
            Self::Leaf(item) => Some(item),
            Self::Branch(children) => children.iter().find_map(Self::first),
        }
    }

    fn children_mut(&mut self) -> &mut [Self; FAN_OUT] {
        if matches!(self, Self::Empty) {
            *self = Self::Branch(Arc::new([const { Self::Empty }; FAN_OUT]));
        }
        match self {
            Self::Branch(children) => Arc::make_mut(children),
            _ => unreachable!("only the last level holds leaves"),
        }
    }

    fn remove(&mut self, key: u64, key_bits: u32) {
        if let Some(shift) = key_bits.checked_sub(LEVEL_BITS) {
            let children = self.children_mut();
            children[child_index(key, shift)].remove(key, shift);
            if children.iter().any(|child| !matches!(child, Self::Empty)) {
                return;
            }
        }
        *self = Self::Empty;
    }
}

// Derived impls would ask the same of `T`, which is only ever shared.
impl<T> Clone for Node<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Empty => Self::Empty,
            Self::Leaf(item) => Self::Leaf(item.clone()),
            Self::Branch(children) => Self::Branch(children.clone()),
        }
    }
}

impl<T> Clone for Trie<T> {
    fn clone(&self) -> Self {
        Self {
            root: self.root.clone(),
            key_bits: self.key_bits,
        }
    }
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Self {
            root: Node::Empty,
            key_bits: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn every_clone_behaves_like_its_own_map() {
        let mut random = SmallRng::seed_from_u64(1);
        let mut versions = vec![(Trie::<(u64, u32)>::default(), BTreeMap::new())];
        for step in 0..4000 {
            let chosen = random.random_range(0..versions.len());
            if step % 100 == 0 {
                versions.push(versions[chosen].clone());
            }
            let (trie, map) = &mut versions[chosen];
            let key = random.random_range(0..40) * [1, 7, 5000][step as usize % 3];
            if random.random_bool(0.4) {
                trie.remove(key);
                map.remove(&key);
            } else {
                match trie.get_unshared(key) {
                    Some(item) => item.1 = step,
                    None => trie.get_mut(key, || (key, 0)).1 = step,
                }
                map.insert(key, (key, step));
            }
            let probe = random.random_range(0..300);
            assert_eq!(trie.get(probe).map(|item| &**item), map.get(&probe));
            assert_eq!(
                trie.last_where(|item| item.0 <= probe),
                map.range(..=probe).next_back().map(|(_, item)| item)
            );
        }
        for (trie, map) in versions {
            assert_eq!(
                trie.iter()
                    .map(|(key, item)| (key, **item))
                    .collect::<BTreeMap<_, _>>(),
                map
            );
        }
    }
}
