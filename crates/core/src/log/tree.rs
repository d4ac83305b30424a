//! Spells out the logs of many paths, relatives side by side.
//!
//! Invariant: each shared stretch is visited once, however many paths descend from it.

use std::collections::hash_map::Entry;

use klee_support::checkpoint::{PathKind, SavedPath};
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;

use super::ending::Ending;
use crate::state::State;

/// Bounds the memory that the tree takes, since paths are saved when there is little left.
const PATHS_PER_TREE: usize = 1 << 14;
/// Where inputs are larger than this, only a share of the paths is saved with its model.
const MODEL_BYTES_PER_PATH: u64 = 4096;
const NONE: u32 = u32::MAX;

/// A stretch of log. The first ones are the paths' own, in their order.
struct Twig<'a> {
    bytes: &'a [u8],
    first_child: u32,
    next_sibling: u32,
}

/// Of paths whose logs were closed at one place, only one is given.
pub(crate) fn for_each_saved<E>(
    states: &[&State],
    kind: PathKind,
    mut visit: impl FnMut(&SavedPath) -> Result<(), E>,
) -> Result<(), E> {
    let (mut saved, mut closed, mut allowance) = (SavedPath::default(), FxHashSet::default(), 0);
    for states in by_route(states.iter().copied()).chunks(PATHS_PER_TREE) {
        let (twigs, first_root) = grow(states);
        let mut unvisited = vec![(first_root, 0)];
        while let Some((position, length)) = unvisited.pop() {
            let Some(twig) = twigs.get(position as usize) else {
                continue;
            };
            saved.log.truncate(length);
            saved.log.extend_from_slice(twig.bytes);
            unvisited.extend([
                (twig.next_sibling, length),
                (twig.first_child, saved.log.len()),
            ]);
            let Some((_, state)) = states.get(position as usize) else {
                continue;
            };
            if !state.log.is_closed() {
                saved.kind = kind;
                Ending::write(state, &mut saved.log);
            } else if closed.insert(state.log.shared.as_ref().map(Arc::as_ptr)) {
                saved.kind = PathKind::Repeated;
            } else {
                continue;
            }
            allowance += MODEL_BYTES_PER_PATH;
            set_model(&mut saved, state, &mut allowance);
            visit(&saved)?;
        }
    }
    Ok(())
}

fn by_route<'a>(states: impl Iterator<Item = &'a State>) -> Vec<(u64, &'a State)> {
    let mut sorted: Vec<_> = states.map(|state| (state.log.route, state)).collect();
    sorted.sort_unstable_by_key(|(route, _)| *route);
    sorted
}

/// A few families from across the paths, which cost as much to save, each, as all the paths do.
pub(crate) fn sample_of_relatives<'a>(states: impl Iterator<Item = &'a State>) -> Vec<&'a State> {
    const FAMILIES: usize = 8;
    const MEMBERS: usize = 256;
    let sorted = by_route(states);
    let parts = sorted.chunks(sorted.len().div_ceil(FAMILIES).max(1));
    let families = parts.flat_map(|part| part.iter().take(MEMBERS));
    families.map(|(_, state)| *state).collect()
}

/// The twigs, and the first of those that have no parent.
fn grow<'a>(states: &[(u64, &'a State)]) -> (Vec<Twig<'a>>, u32) {
    let twig = |bytes| Twig {
        bytes,
        first_child: NONE,
        next_sibling: NONE,
    };
    let states = states.iter().map(|(_, state)| *state);
    let mut twigs: Vec<_> = states.clone().map(|state| twig(&state.log.own)).collect();
    let (mut known, mut first_root) = (FxHashMap::default(), NONE);
    for (mut child, state) in states.enumerate() {
        let mut above = &state.log.shared;
        loop {
            let Some(stretch) = above else {
                twigs[child].next_sibling = std::mem::replace(&mut first_root, child as u32);
                break;
            };
            let (parent, is_new) = match known.entry(Arc::as_ptr(stretch)) {
                Entry::Occupied(entry) => (*entry.get(), false),
                Entry::Vacant(entry) => {
                    twigs.push(twig(&stretch.bytes));
                    (*entry.insert(twigs.len() - 1), true)
                }
            };
            twigs[child].next_sibling =
                std::mem::replace(&mut twigs[parent].first_child, child as u32);
            if !is_new {
                break;
            }
            (child, above) = (parent, &stretch.earlier);
        }
    }
    (twigs, first_root)
}

fn set_model(saved: &mut SavedPath, state: &State, allowance: &mut u64) {
    saved.model.clear();
    let Some(left) = allowance.checked_sub(state.input_bytes()) else {
        return;
    };
    *allowance = left;
    for input in &state.extras().inputs {
        let mut bytes = state.model.bytes(&input.array);
        if let Some(length) = &input.length {
            bytes.truncate(state.model.evaluate(length).low_u64() as usize);
        }
        saved.add_input(&input.name, &bytes);
    }
}
