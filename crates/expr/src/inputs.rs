//! Sets of input bytes, which say what a term depends on.
//!
//! Invariant: a set's ranges are not empty, are sorted, and neither overlap nor touch.

use std::cmp::Ordering;
use std::fmt;

use smallvec::SmallVec;
use triomphe::ThinArc;

use crate::node::Content;
use crate::{Array, Kind, PostOrder, Term};

/// With more ranges than this a term keeps no list, so that long sums stay linear in time and space.
const MAX_CACHED_RANGES: usize = 48;

/// The bytes `start..end` of an input array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InputRange {
    pub array: Array,
    pub start: u32,
    pub end: u32,
}

/// Input bytes, in an order that is the same in every run. Cloning is O(1).
#[derive(Clone, Default)]
pub struct InputSet(Option<ThinArc<(), InputRange>>);

fn array_order(left: &Array, right: &Array) -> Ordering {
    if left == right {
        return Ordering::Equal;
    }
    let by_hash = left.structural_hash().cmp(&right.structural_hash());
    by_hash.then_with(|| (left.name(), left.size()).cmp(&(right.name(), right.size())))
}

impl InputSet {
    pub fn ranges(&self) -> &[InputRange] {
        self.0.as_ref().map_or(&[], |ranges| &ranges.slice)
    }

    /// Each byte, as its array and index.
    pub fn bytes(&self) -> impl Iterator<Item = (&Array, u32)> {
        self.ranges()
            .iter()
            .flat_map(|range| (range.start..range.end).map(|index| (&range.array, index)))
    }

    pub fn byte_count(&self) -> u64 {
        self.ranges()
            .iter()
            .map(|range| u64::from(range.end - range.start))
            .sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn contains(&self, array: &Array, index: u32) -> bool {
        self.range_reaching(array, index)
            .is_some_and(|range| range.start <= index)
    }

    pub fn intersects(&self, other: &Self) -> bool {
        let is_shorter = self.ranges().len() <= other.ranges().len();
        let (short, long) = if is_shorter {
            (self, other)
        } else {
            (other, self)
        };
        short.ranges().iter().any(|range| {
            long.range_reaching(&range.array, range.start)
                .is_some_and(|found| found.start < range.end)
        })
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        std::ptr::eq(self.ranges(), other.ranges())
            || self.ranges().iter().all(|range| {
                let found = other.range_reaching(&range.array, range.start);
                found.is_some_and(|found| found.start <= range.start && range.end <= found.end)
            })
    }

    /// Shares an operand's storage if that is already the union.
    pub fn union(&self, other: &Self) -> Self {
        if other.is_subset(self) {
            self.clone()
        } else if self.is_subset(other) {
            other.clone()
        } else {
            self.ranges()
                .iter()
                .chain(other.ranges())
                .cloned()
                .collect()
        }
    }

    /// The array's first range that ends beyond `index`.
    fn range_reaching(&self, array: &Array, index: u32) -> Option<&InputRange> {
        let ranges = self.ranges();
        let is_before = |range: &InputRange| {
            array_order(&range.array, array)
                .then(range.end.cmp(&index))
                .is_le()
        };
        ranges
            .get(ranges.partition_point(is_before))
            .filter(|range| range.array == *array)
    }

    /// The set for a new node, unless it is too scattered to keep.
    pub(crate) fn cached_for(content: &Content) -> Option<Self> {
        let mut inputs: Self = own_range(content)
            .map(|range| Self::from_iter([range]))
            .unwrap_or_default();
        let mut is_scattered = false;
        content.for_each_part(|part| {
            is_scattered |= part.node().is_scattered;
            if !is_scattered && !part.node().inputs.is_subset(&inputs) {
                inputs = part.node().inputs.union(&inputs);
            }
        });
        (!is_scattered && inputs.ranges().len() <= MAX_CACHED_RANGES).then_some(inputs)
    }

    /// Collects the set of a scattered term from the nearest parts that keep theirs.
    pub(crate) fn gather(term: &Term) -> Self {
        let mut ranges = Vec::new();
        let mut walk = PostOrder::new([term]);
        while let Some(part) = walk.next_part_unless(|part| {
            ranges.extend_from_slice(part.node().inputs.ranges());
            !part.node().is_scattered
        }) {
            ranges.extend(own_range(&part.node().content));
        }
        ranges.into_iter().collect()
    }
}

/// The input bytes that a node reads itself, rather than through an operand.
fn own_range(content: &Content) -> Option<InputRange> {
    let (array, (first, last)) = match content {
        Content::Term(Kind::Input { array, index }) => (array, ((*index).into(), (*index).into())),
        Content::Term(Kind::Read { array, index }) if array.name().is_some() => {
            (array.root(), index.unsigned_bounds())
        }
        _ => return None,
    };
    let end = (last + 1).min(array.size().into());
    Some(InputRange {
        array: array.clone(),
        start: first as u32,
        end: end as u32,
    })
}

impl FromIterator<InputRange> for InputSet {
    fn from_iter<I: IntoIterator<Item = InputRange>>(ranges: I) -> Self {
        let mut ranges: SmallVec<[InputRange; 8]> = ranges
            .into_iter()
            .filter(|range| range.start < range.end)
            .collect();
        ranges.sort_by(|left, right| {
            array_order(&left.array, &right.array).then(left.start.cmp(&right.start))
        });
        ranges.dedup_by(|next, kept| {
            let touches = next.array == kept.array && next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self((!ranges.is_empty()).then(|| ThinArc::from_header_and_iter((), ranges.into_iter())))
    }
}

impl PartialEq for InputSet {
    fn eq(&self, other: &Self) -> bool {
        self.ranges() == other.ranges()
    }
}

impl Eq for InputSet {}

impl fmt::Debug for InputSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ranges().fmt(formatter)
    }
}
