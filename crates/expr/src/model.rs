//! Values for the input bytes.
//!
//! Invariant: a byte that was never set is 0, and changing a clone copies only the changed page and
//! the few branches above it.

use std::fmt;

use klee_basic::BitVec;
use triomphe::Arc;

use crate::{Array, Evaluator, Term};

/// The bytes of a page. With its array and number, a page fills a block of 48 bytes.
const PAGE_SIZE: usize = 28;
const BRANCH_BITS: u32 = 2;
const BRANCH_COUNT: usize = 1 << BRANCH_BITS;

/// An assignment of all inputs. Cloning is O(1).
#[derive(Clone, Default)]
pub struct Model {
    root: Link,
}

type Link = Option<Arc<Trie>>;

#[derive(Clone)]
enum Trie {
    Page {
        array: Array,
        number: u32,
        bytes: [u8; PAGE_SIZE],
    },
    Branch([Link; BRANCH_COUNT]),
}

/// The branch to take at a depth. The hash spreads the pages; the address only settles collisions.
#[inline]
fn branch_index(array: &Array, number: u32, depth: u32) -> usize {
    let spread = array.structural_hash().wrapping_add(number.into());
    let key = (array.0.address() as u128) << 64 | u128::from(spread);
    (key >> (depth * BRANCH_BITS)) as usize % BRANCH_COUNT
}

/// Visits the pages below `link`, but for those that `other` has in the very same place.
fn unshared_pages(
    link: &Link,
    other: &Link,
    visit: &mut impl FnMut(&Array, u32, &[u8; PAGE_SIZE]),
) {
    let Some(trie) = link else { return };
    match (&**trie, other.as_deref()) {
        (ours, Some(theirs)) if std::ptr::eq(ours, theirs) => {}
        (
            Trie::Page {
                array,
                number,
                bytes,
            },
            _,
        ) => visit(array, *number, bytes),
        (Trie::Branch(links), Some(Trie::Branch(others))) => links
            .iter()
            .zip(others)
            .for_each(|(link, other)| unshared_pages(link, other, visit)),
        (Trie::Branch(links), _) => links
            .iter()
            .for_each(|link| unshared_pages(link, &None, visit)),
    }
}

impl Model {
    pub fn evaluate(&self, term: &Term) -> BitVec {
        Evaluator::new(self).evaluate(term)
    }

    #[inline]
    pub fn holds(&self, condition: &Term) -> bool {
        Evaluator::new(self).holds(condition)
    }

    /// Evaluates what the conditions share only once.
    pub fn holds_all<'a>(&'a self, conditions: impl IntoIterator<Item = &'a Term>) -> bool {
        let mut evaluator = Evaluator::new(self);
        conditions
            .into_iter()
            .all(|condition| evaluator.holds(condition))
    }

    /// One byte of an input array.
    #[inline]
    pub fn byte(&self, input: &Array, index: u32) -> u8 {
        self.page(input, index / PAGE_SIZE as u32)
            .map_or(0, |page| page[index as usize % PAGE_SIZE])
    }

    /// Sets one byte of an input array; an index past its end is ignored.
    pub fn set_byte(&mut self, input: &Array, index: u32, value: u8) {
        if index < input.size() && self.byte(input, index) != value {
            self.page_mut(input, index / PAGE_SIZE as u32)[index as usize % PAGE_SIZE] = value;
        }
    }

    /// All bytes of any array, with its writes applied.
    pub fn bytes(&self, array: &Array) -> Vec<u8> {
        let mut bytes = array
            .constant_bytes()
            .map_or_else(|| self.input_bytes(array.root()), <[u8]>::to_vec);
        let mut evaluator = Evaluator::new(self);
        for write in array.writes().collect::<Vec<_>>().into_iter().rev() {
            if let Some(byte) = bytes.get_mut(evaluator.evaluate(&write.index).low_u64() as usize) {
                *byte = evaluator.evaluate(&write.value).low_u64() as u8;
            }
        }
        bytes
    }

    /// Sets the first bytes of an input array; any beyond its end are ignored.
    pub fn set_bytes(&mut self, input: &Array, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(input.size() as usize)];
        for (number, chunk) in (0..).zip(bytes.chunks(PAGE_SIZE)) {
            if !self
                .page(input, number)
                .unwrap_or(&[0; PAGE_SIZE])
                .starts_with(chunk)
            {
                self.page_mut(input, number)[..chunk.len()].copy_from_slice(chunk);
            }
        }
    }

    /// Calls `visit` with each input byte that differs from `base`, and its value here.
    pub fn for_each_change(&self, base: &Self, visit: &mut impl FnMut(&Array, u32, u8)) {
        let mut compare =
            |array: &Array, number: u32, new: &[u8; PAGE_SIZE], old: &[u8; PAGE_SIZE]| {
                for (index, (new, old)) in (number * PAGE_SIZE as u32..).zip(new.iter().zip(old)) {
                    if new != old {
                        visit(array, index, *new);
                    }
                }
            };
        unshared_pages(&self.root, &base.root, &mut |array, number, bytes| {
            compare(
                array,
                number,
                bytes,
                base.page(array, number).unwrap_or(&[0; PAGE_SIZE]),
            );
        });
        unshared_pages(&base.root, &self.root, &mut |array, number, bytes| {
            if self.page(array, number).is_none() {
                compare(array, number, &[0; PAGE_SIZE], bytes);
            }
        });
    }

    fn input_bytes(&self, input: &Array) -> Vec<u8> {
        let mut bytes = vec![0; input.size() as usize];
        for (number, chunk) in (0..).zip(bytes.chunks_mut(PAGE_SIZE)) {
            if let Some(page) = self.page(input, number) {
                chunk.copy_from_slice(&page[..chunk.len()]);
            }
        }
        bytes
    }

    #[inline]
    fn page(&self, input: &Array, wanted: u32) -> Option<&[u8; PAGE_SIZE]> {
        let (mut link, mut depth) = (&self.root, 0);
        loop {
            match link.as_deref()? {
                Trie::Page {
                    array,
                    number,
                    bytes,
                } => {
                    return (array == input && *number == wanted).then_some(bytes);
                }
                Trie::Branch(links) => link = &links[branch_index(input, wanted, depth)],
            }
            depth += 1;
        }
    }

    fn page_mut(&mut self, input: &Array, wanted: u32) -> &mut [u8; PAGE_SIZE] {
        debug_assert!(
            input.name().is_some() && input.root() == input,
            "{input:?} is not an input"
        );
        let empty_page = || {
            Arc::new(Trie::Page {
                array: input.clone(),
                number: wanted,
                bytes: [0; PAGE_SIZE],
            })
        };
        let (mut link, mut depth) = (&mut self.root, 0);
        loop {
            let trie = link.get_or_insert_with(empty_page);
            if let Trie::Page { array, number, .. } = &**trie
                && (array != input || *number != wanted)
            {
                let mut links: [Link; BRANCH_COUNT] = Default::default();
                links[branch_index(array, *number, depth)] = Some(trie.clone());
                *trie = Arc::new(Trie::Branch(links));
            }
            match Arc::make_mut(trie) {
                Trie::Page { bytes, .. } => return bytes,
                Trie::Branch(links) => link = &mut links[branch_index(input, wanted, depth)],
            }
            depth += 1;
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = formatter.debug_map();
        let mut pending: Vec<&Trie> = self.root.as_deref().into_iter().collect();
        while let Some(trie) = pending.pop() {
            match trie {
                Trie::Page {
                    array,
                    number,
                    bytes,
                } => {
                    let start = *number as usize * PAGE_SIZE;
                    let used = &bytes[..PAGE_SIZE.min(array.size() as usize - start)];
                    map.entry(&format_args!("{array:?} from {start}"), &used);
                }
                Trie::Branch(links) => pending.extend(links.iter().filter_map(Option::as_deref)),
            }
        }
        map.finish()
    }
}
