//! Names for the arrays of a query.
//!
//! Invariant: whatever the program called its inputs, each array gets a distinct, legal identifier,
//! and a name that is already one is kept.

use rustc_hash::{FxHashMap, FxHashSet};

use super::QueryView;
use crate::{Array, Part, PostOrder};

/// What a text format takes as an identifier, beyond a letter or `_` followed by those and digits.
pub(super) struct Identifiers {
    pub extra_characters: &'static str,
    pub is_reserved: fn(&str) -> bool,
}

impl Identifiers {
    pub fn legalise(&self, name: &str) -> String {
        let is_legal = |character: char| {
            character.is_ascii_alphanumeric() || self.extra_characters.contains(character)
        };
        let mut legal = name.replace(|character| !is_legal(character), "_");
        if !legal.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            || (self.is_reserved)(&legal)
        {
            legal.insert(0, '_');
        }
        legal
    }
}

/// Whether a word is the prefix followed by a number.
pub(super) fn is_numbered(word: &str, prefix: &str) -> bool {
    word.strip_prefix(prefix)
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(super) struct Names<'a>(FxHashMap<&'a Array, String>);

impl<'a> Names<'a> {
    pub fn new(query: QueryView<'a>, identifiers: &Identifiers) -> Self {
        let used = PostOrder::new(query.terms())
            .parts()
            .filter_map(|part| match part {
                Part::Array(array) if array.root() == array => Some(array),
                _ => None,
            });
        let given: FxHashMap<_, _> = query
            .constant_names
            .iter()
            .map(|(array, name)| (array, name.as_str()))
            .collect();
        let mut seen = FxHashSet::default();
        let mut unnamed_count = 0;
        let roots = query
            .wanted_arrays
            .iter()
            .map(Array::root)
            .chain(used)
            .filter(|array| seen.insert(*array));
        let mut wishes: Vec<(bool, &Array, String)> = roots
            .map(|array| {
                let own = array.name().or(given.get(array).copied());
                let name = own.map_or_else(
                    || {
                        unnamed_count += 1;
                        format!("const_arr{unnamed_count}")
                    },
                    |own| identifiers.legalise(own),
                );
                (own != Some(&name), array, name)
            })
            .collect();
        wishes.sort_by_key(|(is_made_up, ..)| *is_made_up);

        let mut taken = FxHashSet::default();
        let mut clashes = 0;
        let names = wishes.into_iter().map(|(_, array, wish)| {
            let mut name = wish.clone();
            while !taken.insert(name.clone()) {
                clashes += 1;
                name = format!("{wish}_{clashes}");
            }
            (array, name)
        });
        Self(names.collect())
    }

    pub fn of(&self, array: &Array) -> &str {
        &self.0[array.root()]
    }

    pub fn sorted(&self) -> Vec<(&str, &'a Array)> {
        let mut arrays: Vec<_> = self
            .0
            .iter()
            .map(|(array, name)| (name.as_str(), *array))
            .collect();
        arrays.sort_unstable_by_key(|(name, _)| *name);
        arrays
    }
}
