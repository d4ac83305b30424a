//! Sets of input bytes and models of them, against plain collections.

use std::collections::{BTreeMap, BTreeSet};

use klee_expr::{InputRange, InputSet, Model, Terms};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::rewrites::parse;

fn members(set: &InputSet) -> BTreeSet<(u32, u32)> {
    set.bytes()
        .map(|(array, index)| (array.size(), index))
        .collect()
}

#[test]
fn sets_of_ranges_behave_like_sets_of_bytes() {
    let (terms, mut random) = (Terms::new(), SmallRng::seed_from_u64(1));
    let arrays = [terms.input("x", 10), terms.input("y", 11)];
    let mut random_set = |count| -> InputSet {
        let range = |_| {
            let start = random.random_range(0..7);
            let array = arrays[random.random_range(0..2)].clone();
            InputRange {
                array,
                start,
                end: start + random.random_range(0..4),
            }
        };
        (0..count).map(range).collect()
    };
    for round in 0..2000 {
        let (left, right) = (random_set(round % 3), random_set(round % 5));
        let (ours, theirs) = (members(&left), members(&right));
        assert_eq!(left.is_empty(), ours.is_empty());
        assert_eq!(left == right, ours == theirs);
        assert_eq!(left.intersects(&right), !ours.is_disjoint(&theirs));
        assert_eq!(left.is_subset(&right), ours.is_subset(&theirs));
        assert_eq!(members(&left.union(&right)), &ours | &theirs);
    }
}

#[test]
fn a_constant_array_is_no_input() {
    let inputs = parse(&Terms::new(), "(Read w8 za table)").inputs();
    assert_eq!(members(&inputs), [(64, 0)].into());
}

#[test]
fn a_model_lists_the_bytes_in_which_it_differs_from_another() {
    let (terms, mut random) = (Terms::new(), SmallRng::seed_from_u64(1));
    let arrays = [terms.input("x", 3), terms.input("y", 3000)];
    let mut versions = vec![Model::default()];
    for _ in 0..100 {
        let mut model = versions[random.random_range(0..versions.len())].clone();
        for array in &arrays {
            let index = random.random_range(0..=array.size());
            model.set_byte(array, index, random.random_range(0..3));
            assert_eq!(model.byte(array, array.size()), 0);
        }
        let base = &versions[random.random_range(0..versions.len())];
        let (mut listed, mut expected) = (BTreeMap::new(), BTreeMap::new());
        model.for_each_change(base, &mut |array, index, byte| {
            assert_eq!(listed.insert((array.size(), index), byte), None);
        });
        for array in &arrays {
            let pairs = (0..).zip(model.bytes(array).into_iter().zip(base.bytes(array)));
            let changed = pairs.filter(|(_, (new, old))| new != old);
            expected.extend(changed.map(|(index, (new, _))| ((array.size(), index), new)));
        }
        assert_eq!(listed, expected);
        versions.push(model);
    }
}
