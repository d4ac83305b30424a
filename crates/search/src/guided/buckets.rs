//! Waiting paths, grouped by a key and chosen by how seldom that key has been visited.
//!
//! Invariant: a bucket has weight exactly while it has a path.

use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;

use crate::sum_tree::SumTree;
use crate::{PathId, entry};

/// Keys beyond this many share buckets, which bounds the memory of a long run.
const MOST_BUCKETS: u64 = 1 << 17;

/// The children of each node of a heap. They are many, since each level costs a cache miss.
const ARITY: usize = 8;

pub(super) type BucketId = u32;

#[derive(Default)]
pub(super) struct Buckets {
    ids: FxHashMap<u32, BucketId>,
    buckets: Vec<Bucket>,
    weights: SumTree,
    /// Each waiting path's position in its bucket.
    positions: Vec<u32>,
}

struct Bucket {
    /// A heap by length.
    paths: Vec<(u32, PathId)>,
    visits: f32,
    worth: f32,
}

impl Buckets {
    /// What is left of a key that [`Self::find`] goes by.
    pub fn reduce(key: u64) -> u32 {
        (key % MOST_BUCKETS) as u32
    }

    /// `worth` multiplies the weight of a bucket that is new.
    pub fn find(&mut self, key: u64, worth: f32) -> BucketId {
        *(self.ids.entry(Self::reduce(key))).or_insert_with(|| {
            self.buckets.push(Bucket {
                paths: Vec::new(),
                visits: 0.0,
                worth,
            });
            self.buckets.len() as BucketId - 1
        })
    }

    pub fn set_worth(&mut self, id: BucketId, worth: f32) {
        self.buckets[id as usize].worth = worth;
        self.visit(id, 0.0);
    }

    pub fn visits(&self, id: BucketId) -> f32 {
        self.buckets[id as usize].visits
    }

    pub fn visit(&mut self, id: BucketId, amount: f32) {
        let bucket = &mut self.buckets[id as usize];
        bucket.visits += amount;
        if !bucket.paths.is_empty() {
            self.weigh(id);
        }
    }

    pub fn insert(&mut self, id: BucketId, path_id: PathId, length: u32) {
        let paths = &mut self.buckets[id as usize].paths;
        *entry(&mut self.positions, path_id) = paths.len() as u32;
        paths.push((length, path_id));
        settle(paths, &mut self.positions, path_id);
        if paths.len() == 1 {
            self.weigh(id);
        }
    }

    pub fn remove(&mut self, id: BucketId, path_id: PathId) {
        let paths = &mut self.buckets[id as usize].paths;
        let position = self.positions[path_id.index()];
        paths.swap_remove(position as usize);
        if let Some(&(_, moved)) = paths.get(position as usize) {
            self.positions[moved.index()] = position;
            settle(paths, &mut self.positions, moved);
        } else if paths.is_empty() {
            self.weigh(id);
        }
    }

    /// The paths of a bucket chosen by weight, with their lengths; the shortest is first.
    pub fn choose(&self, random: &mut SmallRng) -> Option<&[(u32, PathId)]> {
        Some(self.paths(self.choose_id(random)?))
    }

    pub fn choose_id(&self, random: &mut SmallRng) -> Option<BucketId> {
        Some(self.weights.choose(random.random())? as BucketId)
    }

    pub fn paths(&self, id: BucketId) -> &[(u32, PathId)] {
        &self.buckets[id as usize].paths
    }

    /// Every path, from the last to be needed: each bucket's share of the choices is spread over its paths.
    pub fn least_promising(&self) -> impl Iterator<Item = PathId> {
        let mut buckets: Vec<_> = (self.buckets.iter())
            .filter(|bucket| !bucket.paths.is_empty())
            .collect();
        let share = |bucket: &Bucket| bucket.weight() / bucket.paths.len() as f64;
        buckets.sort_by(|one, other| share(one).total_cmp(&share(other)));
        let kept = |bucket: &Bucket| bucket.paths.len().div_ceil(8);
        let longer = (buckets.clone().into_iter()).flat_map(move |it| &it.paths[kept(it)..]);
        let shorter = (buckets.into_iter()).flat_map(move |it| &it.paths[..kept(it)]);
        longer.chain(shorter).map(|(_, path_id)| *path_id)
    }

    fn weigh(&mut self, id: BucketId) {
        let weight = self.buckets[id as usize].weight();
        self.weights.set(id as usize, weight);
    }
}

impl Bucket {
    fn weight(&self) -> f64 {
        if self.paths.is_empty() {
            return 0.0;
        }
        f64::from(self.worth) / f64::from(1.0 + self.visits).powi(2)
    }
}

/// Moves a path up or down its heap, to where it belongs.
fn settle(heap: &mut [(u32, PathId)], positions: &mut [u32], path_id: PathId) {
    let mut at = positions[path_id.index()] as usize;
    loop {
        let parent = at.checked_sub(1).map(|before| before / ARITY);
        let children = ARITY * at + 1..heap.len().min(ARITY * (at + 1) + 1);
        let child = children.min_by_key(|child| heap[*child].0);
        let longer_parent = parent.filter(|parent| heap[*parent].0 > heap[at].0);
        let Some(other) = longer_parent.or(child.filter(|child| heap[*child].0 < heap[at].0))
        else {
            positions[path_id.index()] = at as u32;
            return;
        };
        heap.swap(at, other);
        positions[heap[at].1.index()] = at as u32;
        at = other;
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    use super::{Buckets, PathId};

    #[test]
    fn the_rare_bucket_is_chosen_and_its_shortest_path_is_first() {
        let (mut buckets, mut random) = (Buckets::default(), SmallRng::seed_from_u64(1));
        let [common, rare] = [1, 2].map(|key| buckets.find(key, 1.0));
        buckets.insert(common, PathId::new(100), 0);
        buckets.visit(common, 1e6);
        for path_id in 0..100 {
            buckets.insert(rare, PathId::new(path_id), path_id as u32 * 37 % 100);
        }
        buckets.remove(rare, PathId::new(1));
        for expected in (0..100).filter(|length| *length != 37) {
            let (length, path_id) = buckets.choose(&mut random).unwrap()[0];
            assert_eq!(length, expected);
            buckets.remove(rare, path_id);
        }
        assert_eq!(
            buckets.choose(&mut random).unwrap(),
            [(0, PathId::new(100))]
        );
    }
}
