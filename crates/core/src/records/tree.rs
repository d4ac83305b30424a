//! Follows the forks and ends of paths into `exec_tree.db`.
//!
//! Invariant: a live path is a leaf that says "interrupted" until it forks or ends, so the file is
//! a whole tree after every batch.

use std::collections::BTreeMap;

use klee_support::OutputDirectory;
use klee_support::records::execution_tree::{Event, FILE_NAME, Node, Writer};
use klee_support::records::{BranchKind, DatabaseError, Termination};
use rustc_hash::FxHashMap;

use super::{Records, warn_on_failure};

const BATCH_SIZE: usize = 16 << 10;

pub(super) struct TreeFile {
    writer: Result<Writer, DatabaseError>,
    /// The node of each live state.
    leaves: FxHashMap<u64, i64>,
    last_id: i64,
    unwritten: BTreeMap<i64, Node>,
}

impl TreeFile {
    pub fn new(output: &OutputDirectory) -> Self {
        Self {
            writer: Writer::create(&output.path().join(FILE_NAME)),
            leaves: FxHashMap::default(),
            last_id: 0,
            unwritten: BTreeMap::new(),
        }
    }

    /// Gives `state` a new leaf.
    pub fn start(&mut self, state: u64, line: u32) -> i64 {
        self.last_id += 1;
        self.leaves.insert(state, self.last_id);
        self.set_leaf(self.last_id, state, Termination::Interrupted, line);
        self.last_id
    }

    /// `states` are the new path and the one that it came from.
    pub fn fork(&mut self, records: &Records, states: [u64; 2], kind: BranchKind, line: u32) {
        let Some(&id) = self.leaves.get(&states[1]) else {
            return;
        };
        let children = states.map(|state| self.start(state, line));
        self.set(id, line, Event::Fork { kind, children });
        if self.unwritten.len() >= BATCH_SIZE {
            self.flush(records);
        }
    }

    pub fn end(&mut self, state: u64, kind: Termination, line: u32) {
        if let Some(id) = self.leaves.remove(&state) {
            self.set_leaf(id, state, kind, line);
        }
    }

    pub fn flush(&mut self, records: &Records) {
        let nodes = std::mem::take(&mut self.unwritten).into_values();
        if let Some(writer) = warn_on_failure(records, FILE_NAME, self.writer.as_mut()) {
            warn_on_failure(records, FILE_NAME, writer.write(nodes));
        }
    }

    fn set_leaf(&mut self, id: i64, state: u64, kind: Termination, line: u32) {
        let state = state as i64;
        self.set(id, line, Event::End { kind, state });
    }

    fn set(&mut self, id: i64, line: u32, event: Event) {
        let node = Node {
            id,
            assembly_line: line.into(),
            event,
        };
        self.unwritten.insert(id, node);
    }
}
