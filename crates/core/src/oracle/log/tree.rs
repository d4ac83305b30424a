//! Spells out the logs of many paths, relatives side by side.
//!
//! Invariant: the work grows with the number of paths and of chunks, and not with their product.

use std::collections::hash_map::Entry;

use klee_checkpoint::{PathKind, SavedPath};
use rustc_hash::{FxHashMap, FxHashSet};
use triomphe::Arc;

use super::Log;

/// Bounds the memory that a tree takes, since paths are saved when there is little left.
const PATHS_PER_TREE: usize = 1 << 14;

/// A tree with more nodes for each path than this takes more paths, or the next tree would have to
/// visit its long trunk again.
const NODES_PER_PATH: usize = 4;
/// Models only serve as seeds, so they get this much room and a little more for each path. If inputs
/// are large, only a share of the paths has one.
const FREE_MODEL_BYTES: u64 = 1 << 20;
const MODEL_BYTES_PER_PATH: u64 = 256;
const NONE: u32 = u32::MAX;

/// A path, as far as saving it needs to know.
pub(crate) trait Saveable {
    fn log(&self) -> &Log;

    /// Appends the entry that ends its log.
    fn save_ending(&self, out: &mut Vec<u8>);

    /// The bytes of all its inputs together.
    fn input_size(&self) -> u64;

    /// Visits the name and the model's bytes of each input.
    fn visit_inputs(&self, visit: impl FnMut(&[u8], &[u8]));
}

/// A chunk of log.
struct Node<'a, P> {
    bytes: &'a [u8],
    /// The path whose log ends here.
    path: Option<&'a P>,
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
pub(crate) fn for_each_saved<P: Saveable, E>(
    states: &[&P],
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
        let nodes = grow(&mut states);
        let mut unvisited = vec![(0, 0)];
        while let Some((position, length)) = unvisited.pop() {
            let Some(node) = nodes.get(position as usize) else {
                continue;
            };
            shared = shared.min(length);
            saved.log.truncate(length);
            saved.log.extend_from_slice(node.bytes);
            unvisited.extend([
                (node.next_sibling, length),
                (node.first_child, saved.log.len()),
            ]);
            let Some(state) = node.path else { continue };
            if !state.log().is_closed() {
                saved.kind = kind;
                state.save_ending(&mut saved.log);
            } else if closed.insert(state.log().shared.as_ref().map(Arc::as_ptr)) {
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

fn by_route<'a, P: Saveable>(states: impl Iterator<Item = &'a P>) -> Vec<(u64, &'a P)> {
    let mut sorted: Vec<_> = states.map(|state| (state.log().route, state)).collect();
    sorted.sort_unstable_by_key(|(route, _)| *route);
    sorted
}

/// A few families from across the paths, which cost as much to save, each, as all the paths do.
pub(crate) fn sample_of_relatives<'a, P: Saveable>(
    states: impl Iterator<Item = &'a P>,
) -> Vec<&'a P> {
    const FAMILIES: usize = 8;
    const MEMBERS: usize = 256;
    let sorted = by_route(states);
    let parts = sorted.chunks(sorted.len().div_ceil(FAMILIES).max(1));
    let families = parts.flat_map(|part| part.iter().take(MEMBERS));
    families.map(|(_, state)| *state).collect()
}

/// The tree of the next paths. Its first node is its root, and siblings are in the order of their sides.
fn grow<'a, P: Saveable>(states: &mut impl Iterator<Item = &'a P>) -> Vec<Node<'a, P>> {
    let node = |bytes, path| Node {
        bytes,
        path,
        first_child: NONE,
        next_sibling: NONE,
    };
    let (mut nodes, mut known) = (vec![node(&[], None)], FxHashMap::default());
    for (paths, state) in (1..).zip(states) {
        nodes.push(node(&state.log().own, Some(state)));
        let mut above = &state.log().shared;
        let parent = loop {
            let (child, Some(chunk)) = (nodes.len() - 1, above) else {
                break 0;
            };
            match known.entry(Arc::as_ptr(chunk)) {
                Entry::Occupied(entry) => break *entry.get(),
                Entry::Vacant(entry) => entry.insert(nodes.len()),
            };
            nodes.push(Node {
                first_child: child as u32,
                ..node(&chunk.bytes, None)
            });
            above = &chunk.earlier;
        };
        let (child, first) = (nodes.len() - 1, nodes[parent].first_child as usize);
        let side = nodes[child].bytes.first();
        let link = match nodes.get(first) {
            Some(sibling) if sibling.bytes.first() < side => &mut nodes[first].next_sibling,
            _ => &mut nodes[parent].first_child,
        };
        nodes[child].next_sibling = std::mem::replace(link, child as u32);
        if paths >= PATHS_PER_TREE && nodes.len() <= NODES_PER_PATH * paths {
            break;
        }
    }
    nodes
}

fn set_model(saved: &mut SavedPath, state: &impl Saveable, allowance: &mut Allowance) {
    saved.model.clear();
    allowance.bytes += MODEL_BYTES_PER_PATH;
    if allowance.bytes < allowance.last_size {
        return;
    }
    allowance.last_size = state.input_size();
    let Some(left) = allowance.bytes.checked_sub(allowance.last_size) else {
        return;
    };
    allowance.bytes = left;
    state.visit_inputs(|name, bytes| saved.add_input(name, bytes));
}
