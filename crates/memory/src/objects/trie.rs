//! A sparse persistent array: cloning is free, and a write copies one path of small nodes.
//!
//! Invariant: all items are at one depth, and no node is empty.

use std::ops::Range;

use triomphe::Arc;

const LEVEL_BITS: u8 = 3;
pub(super) const FAN_OUT: usize = 1 << LEVEL_BITS;

/// The items of consecutive keys.
pub(super) type Row<T> = [Option<Arc<T>>];

#[derive(Debug)]
pub enum Trie<T> {
    /// Only key 0 has been used.
    Single(Option<Arc<T>>),
    Many(Arc<Node<T>>),
}

#[derive(Debug)]
pub enum Node<T> {
    Items([Option<Arc<T>>; FAN_OUT]),
    /// `shift` is the position of the key's digit that picks the child.
    Branch {
        shift: u8,
        children: [Option<Arc<Node<T>>>; FAN_OUT],
    },
}

impl<T> Trie<T> {
    #[inline]
    pub fn get(&self, key: u64) -> Option<&Arc<T>> {
        let (first, row) = self.row(key);
        row?[(key - first) as usize].as_ref()
    }

    /// The row that holds `key`, after its first key. If there is none, the keys from that first
    /// one to the end of their group of [`FAN_OUT`] have no items.
    #[inline]
    pub fn row(&self, key: u64) -> (u64, Option<&Row<T>>) {
        match self {
            Self::Single(item) if key == 0 => (0, Some(std::slice::from_ref(item))),
            Self::Single(_) => (row_start(key).max(1), None),
            Self::Many(root) => (row_start(key), root.row(key)),
        }
    }

    /// Gives the row that holds `key` if no clone shares it, so that changing it moves nothing.
    #[inline]
    pub fn unshared_row(&mut self, key: u64) -> Option<(u64, &mut Row<T>)> {
        let mut node = match self {
            Self::Single(item) if key == 0 => return Some((0, std::slice::from_mut(item))),
            Self::Many(root) if root.reaches(key) => root,
            _ => return None,
        };
        loop {
            match Arc::get_mut(node)? {
                Node::Items(items) => return Some((row_start(key), items)),
                Node::Branch { shift, children } => node = children[digit(key, *shift)].as_mut()?,
            }
        }
    }

    /// The item for writing; `absent` makes it if there is none.
    pub fn get_mut(&mut self, key: u64, absent: impl FnOnce() -> T) -> &mut T
    where
        T: Clone,
    {
        super::unshared(self.entry(key).get_or_insert_with(|| Arc::new(absent())))
    }

    pub fn insert(&mut self, key: u64, item: Arc<T>) {
        *self.entry(key) = Some(item);
    }

    pub fn remove(&mut self, key: u64) {
        if self.get(key).is_none() {
            return;
        }
        if let Self::Many(root) = self
            && Arc::make_mut(root).remove(key)
        {
            return;
        }
        *self = Self::default();
    }

    /// Gives all `keys` the same item, or none. Equal subtrees are shared, so the time and the
    /// memory that it takes grow only with the logarithm of their number.
    pub fn fill(&mut self, keys: Range<u64>, item: Option<Arc<T>>) {
        if keys.is_empty() || (item.is_none() && !self.has_any(&keys)) {
            return;
        }
        while item.is_some() && !self.reaches(keys.end - 1) {
            self.grow(keys.end - 1);
        }
        match self {
            Self::Single(only) => *only = item,
            Self::Many(root) => {
                let full = Vec::new();
                if !super::unshared(root).fill(0, &mut Filling { keys, item, full }) {
                    *self = Self::default();
                }
            }
        }
    }

    pub fn has_any(&self, keys: &Range<u64>) -> bool {
        match self {
            Self::Single(item) => item.is_some() && keys.contains(&0),
            Self::Many(root) => root.has_any(0, keys),
        }
    }

    /// The last item for which `is_before` holds; it must hold for a prefix of the items.
    pub fn last_where(&self, is_before: impl Fn(&T) -> bool) -> Option<&T> {
        let mut node = match self {
            Self::Single(item) => return item.as_deref().filter(|item| is_before(item)),
            Self::Many(root) => root,
        };
        loop {
            match &**node {
                Node::Items(items) => {
                    let mut items = items.iter().filter_map(Option::as_deref);
                    return items.rfind(|item| is_before(item));
                }
                Node::Branch { children, .. } => {
                    let mut children = children.iter().flatten();
                    node = children.rfind(|child| child.first().is_some_and(&is_before))?;
                }
            }
        }
    }

    /// All items with their keys, in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Arc<T>)> {
        let (single, mut pending) = match self {
            Self::Single(item) => (item.as_ref(), Vec::new()),
            Self::Many(root) => (None, vec![(0, &**root)]),
        };
        let rows = std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    (first, Node::Items(items)) => return Some((first..).zip(items)),
                    (first, Node::Branch { shift, children }) => {
                        let keyed = children.iter().enumerate().filter_map(|(index, child)| {
                            Some((first | (index as u64) << shift, child.as_deref()?))
                        });
                        pending.extend(keyed.rev());
                    }
                }
            }
        });
        let items = (rows.flatten()).filter_map(|(key, item)| Some((key, item.as_ref()?)));
        single.map(|item| (0, item)).into_iter().chain(items)
    }

    /// The keys, ascending, at which this and `other` do not share one item. The time that it takes
    /// follows what either has changed since one was cloned from the other.
    pub fn unshared_keys(&self, other: &Self) -> Vec<u64> {
        let mut keys = Vec::new();
        match (self, other) {
            (Self::Many(ours), Self::Many(theirs)) if ours.shift() == theirs.shift() => {
                Node::add_unshared_keys([Some(ours), Some(theirs)], 0, &mut keys);
            }
            _ => {
                keys.extend(self.iter().chain(other.iter()).map(|(key, _)| key));
                keys.sort_unstable();
                keys.dedup();
                keys.retain(|key| !is_shared([self.get(*key), other.get(*key)]));
            }
        }
        keys
    }

    /// The place of `key`, which the caller must fill, after copying the shared nodes above it.
    fn entry(&mut self, key: u64) -> &mut Option<Arc<T>> {
        while !self.reaches(key) {
            self.grow(key);
        }
        let mut node = match self {
            Self::Single(item) => return item,
            Self::Many(root) => root,
        };
        loop {
            match super::unshared(node) {
                Node::Items(items) => return &mut items[digit(key, 0)],
                Node::Branch { shift, children } => {
                    node = children[digit(key, *shift)]
                        .get_or_insert_with(|| Node::empty(*shift - LEVEL_BITS));
                }
            }
        }
    }

    fn reaches(&self, key: u64) -> bool {
        match self {
            Self::Single(_) => key == 0,
            Self::Many(root) => root.reaches(key),
        }
    }

    fn grow(&mut self, key: u64) {
        *self = Self::Many(match std::mem::take(self) {
            Self::Single(None) => Node::empty(key.ilog2() as u8 / LEVEL_BITS * LEVEL_BITS),
            Self::Single(Some(item)) => Arc::new(Node::Items(starting_with(item))),
            Self::Many(root) => Arc::new(Node::Branch {
                shift: root.shift() + LEVEL_BITS,
                children: starting_with(root),
            }),
        });
    }
}

pub(super) fn is_shared<T>(pair: [Option<&Arc<T>>; 2]) -> bool {
    pair[0].map(Arc::as_ptr) == pair[1].map(Arc::as_ptr)
}

struct Filling<T> {
    keys: Range<u64>,
    item: Option<Arc<T>>,
    /// The node of each level that has the item at every key.
    full: Vec<Arc<Node<T>>>,
}

impl<T> Filling<T> {
    fn full_node(&mut self, shift: u8) -> Option<Arc<Node<T>>> {
        let (item, level) = (self.item.as_ref()?, usize::from(shift / LEVEL_BITS));
        while self.full.len() <= level {
            self.full.push(Arc::new(match self.full.last() {
                None => Node::Items(std::array::from_fn(|_| Some(item.clone()))),
                Some(below) => Node::Branch {
                    shift: below.shift() + LEVEL_BITS,
                    children: std::array::from_fn(|_| Some(below.clone())),
                },
            }));
        }
        Some(self.full[level].clone())
    }
}

/// The slots of a node that starts at key `first` which have any of `keys`, with all their keys.
fn slots_among(
    keys: Range<u64>,
    first: u64,
    shift: u8,
) -> impl Iterator<Item = (usize, Range<u64>)> {
    let start = move |slot: usize| first + ((slot as u64) << shift);
    (0..FAN_OUT)
        .map(move |slot| (slot, start(slot)..start(slot + 1)))
        .filter(move |(_, own)| own.start.max(keys.start) < own.end.min(keys.end))
}

#[inline(always)]
fn digit(key: u64, shift: u8) -> usize {
    (key >> shift) as usize % FAN_OUT
}

#[inline(always)]
fn row_start(key: u64) -> u64 {
    key >> LEVEL_BITS << LEVEL_BITS
}

fn starting_with<T>(first: T) -> [Option<T>; FAN_OUT] {
    let mut slots = [const { None }; FAN_OUT];
    slots[0] = Some(first);
    slots
}

impl<T> Node<T> {
    fn empty(shift: u8) -> Arc<Self> {
        Arc::new(match shift {
            0 => Self::Items(Default::default()),
            _ => Self::Branch {
                shift,
                children: Default::default(),
            },
        })
    }

    #[inline(always)]
    fn shift(&self) -> u8 {
        match self {
            Self::Items(_) => 0,
            Self::Branch { shift, .. } => *shift,
        }
    }

    /// Whether `key` could be below this node, as the root.
    #[inline(always)]
    fn reaches(&self, key: u64) -> bool {
        key >> self.shift() < FAN_OUT as u64
    }

    #[inline(always)]
    fn row(&self, key: u64) -> Option<&Row<T>> {
        let mut node = Some(self).filter(|root| root.reaches(key))?;
        loop {
            match node {
                Self::Items(items) => return Some(items),
                Self::Branch { shift, children } => node = children[digit(key, *shift)].as_ref()?,
            }
        }
    }

    /// The two nodes stand at the same place, whose first key is `first`.
    fn add_unshared_keys(pair: [Option<&Arc<Self>>; 2], first: u64, keys: &mut Vec<u64>) {
        let Some(node) = pair[0].or(pair[1]).filter(|_| !is_shared(pair)) else {
            return;
        };
        for slot in 0..FAN_OUT {
            let key = first | (slot as u64) << node.shift();
            let items = pair.map(|node| match &**node? {
                Self::Items(items) => items[slot].as_ref(),
                Self::Branch { .. } => None,
            });
            keys.extend((!is_shared(items)).then_some(key));
            let children = pair.map(|node| match &**node? {
                Self::Items(_) => None,
                Self::Branch { children, .. } => children[slot].as_ref(),
            });
            Self::add_unshared_keys(children, key, keys);
        }
    }

    fn first(&self) -> Option<&T> {
        match self {
            Self::Items(items) => items.iter().find_map(Option::as_deref),
            Self::Branch { children, .. } => children.iter().flatten().next()?.first(),
        }
    }

    /// `first` is the node's first key.
    fn has_any(&self, first: u64, keys: &Range<u64>) -> bool {
        slots_among(keys.clone(), first, self.shift()).any(|(slot, own)| match self {
            Self::Items(items) => items[slot].is_some(),
            Self::Branch { children, .. } => {
                (children[slot].as_ref()).is_some_and(|child| child.has_any(own.start, keys))
            }
        })
    }

    /// Gives whether any item is left.
    fn fill(&mut self, first: u64, filling: &mut Filling<T>) -> bool {
        let slots = slots_among(filling.keys.clone(), first, self.shift());
        match self {
            Self::Items(items) => {
                slots.for_each(|(slot, _)| items[slot].clone_from(&filling.item));
                items.iter().any(Option::is_some)
            }
            Self::Branch { shift, children } => {
                for (slot, own) in slots {
                    let (child, below) = (&mut children[slot], *shift - LEVEL_BITS);
                    if filling.keys.start <= own.start && own.end <= filling.keys.end {
                        *child = filling.full_node(below);
                        continue;
                    }
                    if filling.item.is_some() {
                        child.get_or_insert_with(|| Self::empty(below));
                    }
                    child.take_if(|child| !super::unshared(child).fill(own.start, filling));
                }
                children.iter().any(Option::is_some)
            }
        }
    }

    /// Gives whether any item is left.
    fn remove(&mut self, key: u64) -> bool {
        match self {
            Self::Items(items) => {
                items[digit(key, 0)] = None;
                items.iter().any(Option::is_some)
            }
            Self::Branch { shift, children } => {
                children[digit(key, *shift)].take_if(|child| !Arc::make_mut(child).remove(key));
                children.iter().any(Option::is_some)
            }
        }
    }
}

// Derived impls would ask the same of `T`, which is only ever shared.
impl<T> Clone for Node<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Items(items) => Self::Items(items.clone()),
            Self::Branch { shift, children } => Self::Branch {
                shift: *shift,
                children: children.clone(),
            },
        }
    }
}

impl<T> Clone for Trie<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Single(item) => Self::Single(item.clone()),
            Self::Many(root) => Self::Many(root.clone()),
        }
    }
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Self::Single(None)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn a_range_is_filled_or_emptied_like_each_of_its_keys() {
        let mut random = SmallRng::seed_from_u64(2);
        let (mut trie, mut map) = (Trie::<u32>::default(), BTreeMap::new());
        let items = |trie: &Trie<u32>| -> BTreeMap<_, _> {
            trie.iter().map(|(key, item)| (key, **item)).collect()
        };
        for step in 0..1500 {
            if step % 30 == 0 {
                (trie, map) = Default::default();
            }
            let scale = [2, 10, 70, 700][random.random_range(0..4)];
            let start = random.random_range(0..scale);
            let keys = start..start + random.random_range(0..scale);
            assert_eq!(trie.has_any(&keys), map.range(keys.clone()).count() > 0);
            let before = (trie.clone(), map.clone());
            let item = random.random_bool(0.5).then_some(step);
            trie.fill(keys.clone(), item.map(Arc::new));
            map.retain(|key, _| !keys.contains(key));
            map.extend(keys.filter_map(|key| Some((key, item?))));
            // One key of a shared subtree changes alone.
            if let Some((key, item)) = map.range_mut(start + scale / 2..).next() {
                *item += 1;
                *trie.get_mut(*key, || 0) += 1;
            }
            assert_eq!(items(&trie), map);
            assert_eq!(items(&before.0), before.1);
            assert_eq!(trie.last_where(|_| true), map.values().next_back());
        }
    }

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
                let place = trie.unshared_row(key);
                let item = place.and_then(|(first, row)| row[(key - first) as usize].as_mut());
                match item.and_then(Arc::get_mut) {
                    Some(item) => item.1 = step,
                    None => trie.get_mut(key, || (key, 0)).1 = step,
                }
                let (first, row) = trie.row(key);
                let in_row = row.unwrap()[(key - first) as usize].as_deref();
                assert_eq!(in_row, Some(&(key, step)));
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

    #[test]
    fn a_key_beyond_the_root_has_no_row() {
        let mut trie = Trie::default();
        trie.insert(1, Arc::new(()));
        assert!(trie.unshared_row(1).is_some() && trie.unshared_row(9).is_none());
    }
}
