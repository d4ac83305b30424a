//! The registers of a thread's frames, as one stack whose lower part forks share.
//!
//! Invariant: the boundary between the shared and the own part is the start of a frame, and
//! dropping a long chain of segments does not recurse.

use std::ops::{Index, IndexMut, Range};

use triomphe::Arc;

use crate::value::Value;

#[derive(Clone, Debug, Default)]
pub struct Registers {
    /// Holds the first `shared_len` registers, and perhaps some that have since been copied out.
    shared: Option<Arc<Segment>>,
    pub(super) shared_len: u32,
    pub(super) own: Vec<Value>,
}

/// The registers of some consecutive frames.
#[derive(Debug)]
struct Segment {
    below: Option<Arc<Segment>>,
    first: u32,
    values: Box<[Value]>,
}

impl Registers {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.shared_len as usize + self.own.len()
    }

    pub(super) fn own_bytes(&self) -> usize {
        size_of_val(&self.own[..])
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        self.own.push(value);
    }

    #[inline(always)]
    pub(super) fn push_zeros(&mut self, count: usize) {
        self.own.extend((0..count).map(|_| Value::ZERO));
    }

    pub fn fill(&mut self, value: Value) {
        self.unshare_from(0);
        self.own.fill(value);
    }

    #[inline(always)]
    pub(super) fn own_from(&self, first: u32) -> &[Value] {
        &self.own[(first - self.shared_len) as usize..]
    }

    #[inline(always)]
    pub(super) fn own_from_mut(&mut self, first: u32) -> &mut [Value] {
        &mut self.own[(first - self.shared_len) as usize..]
    }

    /// Makes `frame` the last registers, and this thread's own.
    #[inline(always)]
    pub(super) fn return_to(&mut self, frame: Range<u32>) {
        self.own.truncate((frame.end - self.shared_len) as usize);
        if frame.start < self.shared_len {
            self.unshare_from(frame.start);
        }
    }

    #[cold]
    fn unshare_from(&mut self, first: u32) {
        while first < self.shared_len
            && let Some(segment) = &self.shared
        {
            let start = first.max(segment.first);
            let range =
                (start - segment.first) as usize..(self.shared_len - segment.first) as usize;
            self.own = [&segment.values[range], &self.own].concat();
            self.shared_len = start;
            if start == segment.first {
                self.shared = segment.below.clone();
            }
        }
    }

    /// Moves the registers below `first` to where clones share them.
    pub(super) fn share_below(&mut self, first: u32) {
        if first > self.shared_len {
            let values = self.own.drain(..(first - self.shared_len) as usize);
            self.shared = Some(Arc::new(Segment {
                values: values.collect(),
                below: self.shared.take(),
                first: std::mem::replace(&mut self.shared_len, first),
            }));
        }
        super::fit(&mut self.own);
    }

    /// The shared registers in runs, from the last down, each after its first position.
    fn shared_runs(&self) -> impl Iterator<Item = (usize, &[Value])> {
        let mut end = self.shared_len;
        std::iter::successors(self.shared.as_deref(), |segment| segment.below.as_deref()).map(
            move |segment| {
                let count = std::mem::replace(&mut end, segment.first) - segment.first;
                (segment.first as usize, &segment.values[..count as usize])
            },
        )
    }
}

impl Extend<Value> for Registers {
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        self.own.extend(values);
    }
}

impl Index<usize> for Registers {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        let own = (self.shared_len as usize, &self.own[..]);
        let mut runs = std::iter::once(own).chain(self.shared_runs());
        let (first, values) = (runs.find(|(first, _)| *first <= position))
            .expect("the lowest run starts at register 0");
        &values[position - first]
    }
}

impl IndexMut<usize> for Registers {
    fn index_mut(&mut self, position: usize) -> &mut Value {
        if position < self.shared_len as usize {
            self.unshare_from(0);
        }
        &mut self.own[position - self.shared_len as usize]
    }
}

impl<'a> IntoIterator for &'a Registers {
    type Item = &'a Value;
    type IntoIter = std::iter::Flatten<std::iter::Rev<std::vec::IntoIter<&'a [Value]>>>;

    fn into_iter(self) -> Self::IntoIter {
        let mut runs = vec![&self.own[..]];
        runs.extend(self.shared_runs().map(|(_, values)| values));
        runs.into_iter().rev().flatten()
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        let mut next = self.below.take();
        while let Some(mut segment) = next.and_then(Arc::into_unique) {
            next = segment.below.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn every_clone_behaves_like_its_own_vector() {
        let mut random = SmallRng::seed_from_u64(1);
        let mut stacks = vec![(Registers::default(), Vec::new(), vec![0])];
        for step in 0..5000 {
            let chosen = random.random_range(0..stacks.len());
            let (registers, expected, starts) = &mut stacks[chosen];
            let (running, value) = (starts[starts.len() - 1], Value::Word(step));
            match random.random_range(0..20) {
                0..8 => {
                    starts.push(expected.len() as u32);
                    let frame = vec![value; random.random_range(0..4)];
                    registers.extend(frame.clone());
                    expected.extend(frame);
                }
                8..13 if starts.len() > 1 => {
                    starts.pop();
                    registers.return_to(starts[starts.len() - 1]..running);
                    expected.truncate(running as usize);
                }
                13 if !expected.is_empty() => {
                    let position = random.random_range(0..expected.len());
                    (registers[position], expected[position]) = (value.clone(), value);
                }
                _ => registers.share_below(running),
            }
            let running = starts[starts.len() - 1];
            assert_eq!(registers.own_from(running), &expected[running as usize..]);
            assert!(registers.into_iter().eq(expected.iter()));
            assert!((0..expected.len()).all(|at| registers[at] == expected[at]));
            if step % 200 == 0 {
                stacks.push(stacks[chosen].clone());
            }
        }
    }
}
