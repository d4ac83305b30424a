//! The hash-consing table.
//!
//! Invariant: the table holds one reference to every live node. A node with no other reference can
//! be reached only under its shard's lock, which is what makes freeing it safe.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use klee_basic::{BitVec, Width};

use crate::handle::Handle;
use crate::node::{Content, Node, Operands};
use crate::permanent_nodes::PermanentNodes;
use crate::{Array, ArrayKind, Kind, Term};

const SHARD_COUNT: usize = 32;
/// The fewest nodes that a shard takes between sweeps.
const MIN_ALLOWANCE: usize = 512;
/// This many bytes of a constant array count as one more node.
const BYTES_PER_NODE: usize = 1024;

#[derive(Default)]
pub(crate) struct Table {
    permanent_nodes: PermanentNodes,
    shards: [Shard; SHARD_COUNT],
    sweeping: Mutex<()>,
}

/// One part of the table, aligned so that no two locks share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    nodes: HashTable<Handle>,
    added: usize,
    allowance: usize,
}

impl Shard {
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    #[inline]
    pub fn term(&self, width: Width, kind: Kind) -> Term {
        Term(self.intern(Content::Term(kind), width))
    }

    #[inline]
    pub fn constant(&self, value: BitVec) -> Term {
        self.term(value.width(), Kind::Constant(value))
    }

    pub fn array(&self, size: u32, kind: ArrayKind) -> Array {
        Array(self.intern(Content::Array(kind), size))
    }

    /// Uses bits of the hash that the shard's own table ignores.
    fn shard(&self, hash: u64) -> &Shard {
        &self.shards[(hash >> 40) as usize % SHARD_COUNT]
    }

    fn intern(&self, content: Content, extent: u32) -> Handle {
        let hash = content.structural_hash(extent);
        let is_same = |node: &Handle| node.extent == extent && node.content == content;
        if let Some(node) = self.permanent_nodes.find(hash, is_same) {
            return node.clone();
        }
        let mut entries = self.shard(hash).lock();
        if let Some(node) = entries.nodes.find(hash, is_same) {
            if node.note_request() {
                self.permanent_nodes.admit(node);
            }
            return node.clone();
        }
        entries.added += match &content {
            Content::Array(ArrayKind::Constant(bytes)) => 1 + bytes.len() / BYTES_PER_NODE,
            _ => 1,
        };
        let node = Handle::new(Node::new(content, extent, hash));
        entries
            .nodes
            .insert_unique(hash, node.clone(), |node| node.hash);
        let is_due = entries.added > entries.allowance.max(MIN_ALLOWANCE);
        drop(entries);
        if is_due && let Ok(_only_sweeper) = self.sweeping.try_lock() {
            self.sweep();
        }
        node
    }

    /// Frees every node that only the table and other such nodes hold.
    pub fn sweep(&self) {
        let mut unused = Vec::new();
        let mut operands = Operands::new();
        for shard in &self.shards {
            unused.extend(shard.lock().nodes.extract_if(|node| node.has_count(1)));
            while let Some(mut node) = unused.pop() {
                if let Some(node) = node.get_mut() {
                    node.move_operands_to(&mut operands);
                }
                unused.extend(
                    operands
                        .drain(..)
                        .filter_map(|operand| self.remove_if_last(operand)),
                );
            }
        }
        // Letting the table double keeps the cost of sweeping constant per node.
        let allowance = self.len() / SHARD_COUNT;
        for shard in &self.shards {
            let mut entries = shard.lock();
            entries
                .nodes
                .shrink_to(4 * allowance.max(MIN_ALLOWANCE), |node| node.hash);
            (entries.added, entries.allowance) = (0, allowance);
        }
    }

    fn remove_if_last(&self, node: Handle) -> Option<Handle> {
        let is_last = || node.has_count(2);
        if !is_last() {
            return None;
        }
        let mut entries = self.shard(node.hash).lock();
        let entry = entries
            .nodes
            .find_entry(node.hash, |other| other.address() == node.address())
            .ok()?;
        is_last().then(|| entry.remove().0)
    }

    pub fn len(&self) -> usize {
        self.shards
            .iter()
            .map(|shard| shard.lock().nodes.len())
            .sum()
    }
}
