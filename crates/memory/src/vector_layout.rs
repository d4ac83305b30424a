//! Where machine code finds the parts of a `Vec`, which the language leaves open.

#![allow(unsafe_code)]

/// The offset of each part in whatever holds the vector.
#[derive(Clone, Copy)]
pub struct VectorLayout {
    pub address: i32,
    pub length: i32,
    pub capacity: i32,
}

impl VectorLayout {
    /// Finds out from an example where a vector at `offset` has its parts.
    pub(crate) fn at<T>(offset: usize) -> Self {
        const { assert!(size_of::<Vec<T>>() == size_of::<[usize; 3]>()) };
        let example = Vec::<T>::with_capacity(1);
        // SAFETY: a vector is an address, a capacity and a length, in some order.
        let words: [usize; 3] = unsafe { std::mem::transmute_copy(&example) };
        let place_of = |part: usize| {
            let position = words.iter().position(|word| *word == part);
            (offset + 8 * position.expect("a vector holds each of its parts")) as i32
        };
        Self {
            address: place_of(example.as_ptr().addr()),
            length: place_of(0),
            capacity: place_of(example.capacity()),
        }
    }
}
