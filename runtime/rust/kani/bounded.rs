//! Vectors, slices and other collections of every length up to a bound.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

use crate::arbitrary::choose;
use crate::{any, assume, rt, Arbitrary};

pub mod vec {
    use super::*;

    /// Gives every vector of up to `MAX_LENGTH` elements, with no spare capacity.
    pub fn any_vec<T: Arbitrary, const MAX_LENGTH: usize>() -> Vec<T> {
        let (chosen, mut length) = (choose(MAX_LENGTH + 1), 0);
        // On each path the length is then a constant.
        while length != chosen {
            length += 1;
        }
        let mut vector = Vec::with_capacity(length);
        rt::describe(c"rust=vec!$");
        rt::describe(c"rust[");
        for _ in 0..length {
            vector.push(any());
        }
        rt::describe(c"rust>");
        vector
    }

    pub fn exact_vec<T: Arbitrary, const EXACT_LENGTH: usize>() -> Vec<T> {
        rt::describe(c"rust=vec!$");
        Vec::from(any::<[T; EXACT_LENGTH]>())
    }
}

pub mod slice {
    use std::ops::Range;

    use super::*;

    pub fn any_slice_of_array<T, const LENGTH: usize>(array: &[T; LENGTH]) -> &[T] {
        &array[any_range(LENGTH)]
    }

    pub fn any_slice_of_array_mut<T, const LENGTH: usize>(array: &mut [T; LENGTH]) -> &mut [T] {
        &mut array[any_range(LENGTH)]
    }

    fn any_range(length: usize) -> Range<usize> {
        let range: Range<usize> = any();
        assume((range.start <= range.end) & (range.end <= length));
        range
    }
}

pub trait BoundedArbitrary {
    /// Gives every value whose size is at most `N`.
    fn bounded_any<const N: usize>() -> Self;
}

pub fn bounded_any<T: BoundedArbitrary, const N: usize>() -> T {
    T::bounded_any::<N>()
}

macro_rules! collections {
    ($([$($parameters:tt)*] $ty:ty, $element:ty;)*) => {$(
        impl<$($parameters)*> BoundedArbitrary for $ty {
            fn bounded_any<const N: usize>() -> Self {
                vec::any_vec::<$element, N>().into_iter().collect()
            }
        }
    )*};
}
collections! {
    [T: Arbitrary] Vec<T>, T;
    [T: Arbitrary] Box<[T]>, T;
    [T: Arbitrary + Ord] BTreeSet<T>, T;
    [K: Arbitrary + Ord, V: Arbitrary] BTreeMap<K, V>, (K, V);
    [T: Arbitrary + Hash + Eq, S: BuildHasher + Default] HashSet<T, S>, T;
    [K: Arbitrary + Hash + Eq, V: Arbitrary, S: BuildHasher + Default] HashMap<K, V, S>, (K, V);
}

impl BoundedArbitrary for String {
    /// `N` counts bytes.
    fn bounded_any<const N: usize>() -> Self {
        rt::describe(c"rust=String::from_utf8($)");
        let text = String::from_utf8(vec::any_vec::<u8, N>());
        assume(text.is_ok());
        text.unwrap_or_default()
    }
}

impl<T: BoundedArbitrary> BoundedArbitrary for Option<T> {
    fn bounded_any<const N: usize>() -> Self {
        any::<bool>().then(bounded_any::<T, N>)
    }
}
