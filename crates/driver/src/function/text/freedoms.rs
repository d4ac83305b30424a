//! What a harness chooses freely, by the names of its inputs. A fault is judged by which of it matters.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Number {
    pub bytes: usize,
    pub is_signed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Freedoms {
    /// The contents of strings and arrays, which no caller can be forbidden.
    pub data: BTreeSet<String>,
    /// The integers that are no lengths. A structure of numbers counts as a row of them.
    pub numbers: BTreeMap<String, Number>,
    /// The numbers in made-up structures with pointers, but for the lengths of those.
    pub members: BTreeSet<String>,
    /// Whether it makes up an object that only the library should make.
    pub forges: bool,
    /// How many objects the library makes for it. They know nothing of each other.
    pub new_objects: u32,
}

impl Freedoms {
    /// For a number that has turned out to be a length.
    pub(super) fn forget(&mut self, name: &str) {
        self.numbers.remove(name);
        self.members.remove(name);
    }
}
