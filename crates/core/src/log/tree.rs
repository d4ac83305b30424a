//! Spells out the logs of many paths, relatives side by side.
//!
//! Invariant: the work grows with the number of paths and of stretches, and not with their product.

use std::collections::hash_map::Entry;

use klee_checkpoint::{PathKind, SavedPath};
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;

use super::ending::Ending;
use crate::state::State;

/// Bounds the memory that a tree takes, since paths are saved when there is little left.
const PATHS_PER_TREE: usize = 1 << 14;
/// A tree with more twigs for each path than this takes more paths, or the next tree would have to
/// visit its long trunk again.
const TWIGS_PER_PATH: usize = 4;
/// Models only serve as seeds. Once they have taken the first of these, they get the second for each
/// path, and so only a share of the paths has one if inputs are large.
const FREE_MODEL_BYTES: u64 = 1 << 20;
const MODEL_BYTES_PER_PATH: u64 = 256;
const NONE: u32 = u32::MAX;

/// A stretch of log.
struct Twig<'a> {
    bytes: &'a [u8],
    /// The path whose log ends here.
    path: Option<&'a State>,
    first_child: u32,
    next_sibling: u32,
}

/// The room that is left for models.
struct Allowance {
    bytes: u64,
    /// The size of the last model that was measured. Measuring is as slow as saving.
    last_size: u64,
}

/// Gives each path with how many bytes of its log are those of the one before. Of paths whose logs
/// were closed at one place, only one is given.
pub(crate) fn for_each_saved<E>(
    states: &[&State],
    kind: PathKind,
    mut visit: impl FnMut(&SavedPath, usize) -> Result<(), E>,
) -> Result<(), E> {
    let (mut saved, mut closed, mut shared) = (SavedPath::default(), FxHashSet::default(), 0);
    let mut allowance = Allowance {
        bytes: FREE_MODEL_BYTES,
        last_size: 0,
    };
    let sorted = by_route(states.iter().copied());
    let mut states = sorted.iter().map(|(_, state)| *state);
    while states.len() > 0 {
        let twigs = grow(&mut states);
        let mut unvisited = vec![(0, 0)];
        while let Some((position, length)) = unvisited.pop() {
            let Some(twig) = twigs.get(position as usize) else {
                continue;
            };
            shared = shared.min(length);
            saved.log.truncate(length);
            saved.log.extend_from_slice(twig.bytes);
            unvisited.extend([
                (twig.next_sibling, length),
                (twig.first_child, saved.log.len()),
            ]);
            let Some(state) = twig.path else { continue };
            if !state.log.is_closed() {
                saved.kind = kind;
                Ending::write(state, &mut saved.log);
            } else if closed.insert(state.log.shared.as_ref().map(Arc::as_ptr)) {
                saved.kind = PathKind::Repeated;
            } else {
                continue;
            }
            set_model(&mut saved, state, &mut allowance);
            visit(&saved, shared)?;
            shared = saved.log.len();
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

/// The tree of the next paths. Its first twig is its root, and siblings are in the order of their sides.
fn grow<'a>(states: &mut impl Iterator<Item = &'a State>) -> Vec<Twig<'a>> {
    let twig = |bytes, path| Twig {
        bytes,
        path,
        first_child: NONE,
        next_sibling: NONE,
    };
    let (mut twigs, mut known) = (vec![twig(&[], None)], FxHashMap::default());
    for (paths, state) in (1..).zip(states) {
        twigs.push(twig(&state.log.own, Some(state)));
        let mut above = &state.log.shared;
        let parent = loop {
            let (child, Some(stretch)) = (twigs.len() - 1, above) else {
                break 0;
            };
            match known.entry(Arc::as_ptr(stretch)) {
                Entry::Occupied(entry) => break *entry.get(),
                Entry::Vacant(entry) => entry.insert(twigs.len()),
            };
            twigs.push(Twig {
                first_child: child as u32,
                ..twig(&stretch.bytes, None)
            });
            above = &stretch.earlier;
        };
        let (child, first) = (twigs.len() - 1, twigs[parent].first_child as usize);
        let side = twigs[child].bytes.first();
        let link = match twigs.get(first) {
            Some(sibling) if sibling.bytes.first() < side => &mut twigs[first].next_sibling,
            _ => &mut twigs[parent].first_child,
        };
        twigs[child].next_sibling = std::mem::replace(link, child as u32);
        if paths >= PATHS_PER_TREE && twigs.len() <= TWIGS_PER_PATH * paths {
            break;
        }
    }
    twigs
}

fn set_model(saved: &mut SavedPath, state: &State, allowance: &mut Allowance) {
    saved.model.clear();
    allowance.bytes += MODEL_BYTES_PER_PATH;
    if allowance.bytes < allowance.last_size {
        return;
    }
    allowance.last_size = state.input_bytes();
    let Some(left) = allowance.bytes.checked_sub(allowance.last_size) else {
        return;
    };
    allowance.bytes = left;
    for input in &state.extras().inputs {
        let mut bytes = state.model.bytes(&input.array);
        if let Some(length) = &input.length {
            bytes.truncate(state.model.evaluate(length).low_u64() as usize);
        }
        saved.add_input(&input.name, &bytes);
    }
}
