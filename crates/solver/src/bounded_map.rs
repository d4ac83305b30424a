//! The map behind every cache.
//!
//! Invariant: it holds about twice its capacity at most, and what it forgets depends only on the
//! order of the calls, never on addresses or time.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Two generations: when the newer is full the older is dropped, and an entry that is used moves
/// to the newer.
pub struct BoundedMap<Key, Value> {
    newer: FxHashMap<Key, (Value, usize)>,
    older: FxHashMap<Key, (Value, usize)>,
    /// The weight of the newer generation.
    weight: usize,
    capacity: usize,
}

impl<Key: Eq + Hash, Value> BoundedMap<Key, Value> {
    pub fn new(capacity: usize) -> Self {
        Self {
            newer: FxHashMap::default(),
            older: FxHashMap::default(),
            weight: 0,
            capacity,
        }
    }

    pub fn get(&mut self, key: &Key) -> Option<&Value> {
        if !self.older.is_empty()
            && let Some((key, (value, weight))) = self.older.remove_entry(key)
        {
            self.insert(key, value, weight);
        }
        self.newer.get(key).map(|(value, _)| value)
    }

    pub fn remove(&mut self, key: &Key) -> Option<Value> {
        let Some((value, weight)) = self.newer.remove(key) else {
            return self.older.remove(key).map(|(value, _)| value);
        };
        self.weight -= weight;
        Some(value)
    }

    /// Adds an entry for a key that has none.
    pub fn insert(&mut self, key: Key, value: Value, weight: usize) {
        if self.weight + weight > self.capacity {
            self.older = std::mem::take(&mut self.newer);
            self.weight = 0;
        }
        self.weight += weight;
        self.newer.insert(key, (value, weight));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_only_what_is_not_used() {
        let mut map = BoundedMap::new(10);
        map.insert(0, "kept", 1);
        for key in 1..100 {
            map.insert(key, "dropped", 2);
            assert_eq!(map.get(&0), Some(&"kept"));
        }
        assert_eq!(map.get(&1), None);
        assert!(map.newer.len() + map.older.len() <= 12);
    }

    #[test]
    fn a_removed_entry_leaves_room() {
        let mut map = BoundedMap::new(10);
        map.insert(0, "kept", 4);
        for key in 1..10 {
            map.insert(key, "removed", 6);
            assert_eq!(map.remove(&key), Some("removed"));
            assert!(map.older.is_empty());
        }
    }
}
