//! Writes and reads `exec_tree.db`: a binary tree with a node for each fork and each path's end.
//!
//! Invariant: a [`Tree`] is a tree, whatever the file held.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::Connection;

use super::{BranchKind, DatabaseError, Termination, database};

pub const FILE_NAME: &str = "exec_tree.db";
const ROOT: i64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: i64,
    pub assembly_line: i64,
    pub event: Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The new path is the first child.
    Fork {
        kind: BranchKind,
        children: [i64; 2],
    },
    End {
        kind: Termination,
        state: i64,
    },
}

pub struct Writer(Connection);

impl Writer {
    pub fn create(path: &Path) -> Result<Self, DatabaseError> {
        let connection = database::create(path)?;
        connection.execute(
            "CREATE TABLE nodes (ID INTEGER PRIMARY KEY, stateID INT, leftID INT, rightID INT, \
             asmLine INT, kind INT)",
            (),
        )?;
        database::share(&connection)?;
        Ok(Self(connection))
    }

    /// Adds or replaces the nodes, all or none.
    pub fn write(&mut self, nodes: impl IntoIterator<Item = Node>) -> Result<(), DatabaseError> {
        let transaction = self.0.transaction()?;
        let mut insert = transaction.prepare("REPLACE INTO nodes VALUES (?,?,?,?,?,?)")?;
        for node in nodes {
            let (state, [left, right], kind) = match node.event {
                Event::Fork { kind, children } => (0, children, kind as i64),
                Event::End { kind, state } => (state, [0, 0], kind as i64),
            };
            insert.execute([node.id, state, left, right, node.assembly_line, kind])?;
        }
        drop(insert);
        Ok(transaction.commit()?)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TreeError {
    #[error("Cannot prepare read statement: {0}")]
    Database(#[from] DatabaseError),
    #[error("ExecutionTree DB contains illegal node ID ({0})")]
    IllegalId(i64),
    #[error("ExecutionTree DB contains references to non-existing nodes (> max. ID) in node {0}")]
    ChildBeyondEnd(i64),
    #[error(
        "ExecutionTree DB contains duplicate child reference or circular structure. Affected node: {0}"
    )]
    NotATree(i64),
    #[error("ExecutionTree DB references undefined node. Affected node: {0}")]
    Undefined(i64),
    #[error("ExecutionTree DB contains unknown branch type ({kind}) in node {id}")]
    UnknownBranch { kind: i64, id: i64 },
    #[error("ExecutionTree DB contains unknown termination type ({kind}) in node {id}")]
    UnknownTermination { kind: i64, id: i64 },
}

pub struct Tree {
    /// The nodes in pre-order, each with its depth; the root's is 1.
    pub nodes: Vec<(Node, u64)>,
}

/// The columns of `nodes`, in order.
type Record = [i64; 6];

impl Tree {
    pub fn read(path: &Path) -> Result<Self, TreeError> {
        Self::from_records(read_records(path)?)
    }

    fn from_records(records: Vec<Record>) -> Result<Self, TreeError> {
        let mut nodes = Vec::with_capacity(records.len());
        let Some(last_id) = records.iter().map(|[id, ..]| *id).max() else {
            return Ok(Self { nodes });
        };
        let mut unvisited = HashMap::with_capacity(records.len());
        for record @ [id, _, left, right, ..] in records {
            if id < ROOT {
                return Err(TreeError::IllegalId(id));
            }
            if left.max(right) > last_id {
                return Err(TreeError::ChildBeyondEnd(id));
            }
            if unvisited.insert(id, Some(record)).is_some() {
                return Err(TreeError::NotATree(id));
            }
        }
        let mut waiting = vec![(ROOT, 1)];
        while let Some((id, depth)) = waiting.pop() {
            let record = unvisited.get_mut(&id).ok_or(TreeError::Undefined(id))?;
            let node = decode(record.take().ok_or(TreeError::NotATree(id))?)?;
            if let Event::Fork { children, .. } = node.event {
                let present = children.into_iter().rev().filter(|child| *child != 0);
                waiting.extend(present.map(|child| (child, depth + 1)));
            }
            nodes.push((node, depth));
        }
        Ok(Self { nodes })
    }
}

fn read_records(path: &Path) -> Result<Vec<Record>, DatabaseError> {
    // A table that was imported from CSV holds its numbers as text.
    let columns = ["ID", "stateID", "leftID", "rightID", "asmLine", "kind"]
        .map(|column| format!("ifnull(CAST({column} AS INTEGER), 0)"));
    let records: rusqlite::Result<_> = database::open(path)?
        .prepare(&format!("SELECT {} FROM nodes", columns.join(",")))?
        .query_map((), |row| {
            <(_, _, _, _, _, _)>::try_from(row).map(Record::from)
        })?
        .collect();
    Ok(records?)
}

fn decode([id, state, left, right, assembly_line, kind]: Record) -> Result<Node, TreeError> {
    let event = match [left, right] {
        [0, 0] => Event::End {
            kind: Termination::from_code(kind).ok_or(TreeError::UnknownTermination { kind, id })?,
            state,
        },
        children => Event::Fork {
            kind: BranchKind::from_code(kind).ok_or(TreeError::UnknownBranch { kind, id })?,
            children,
        },
    };
    Ok(Node {
        id,
        assembly_line,
        event,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fork(id: i64, left: i64, right: i64) -> Record {
        [id, 0, left, right, 7, 1]
    }

    fn leaf(id: i64) -> Record {
        fork(id, 0, 0)
    }

    #[test]
    fn each_corruption_is_named() {
        let cases: [(&[Record], &str); 9] = [
            (&[leaf(0)], "illegal node ID (0)"),
            (&[fork(1, 2, 3), leaf(2)], "(> max. ID) in node 1"),
            (&[fork(1, 2, 2), leaf(2)], "structure. Affected node: 2"),
            (&[fork(1, 2, 1), leaf(2)], "structure. Affected node: 1"),
            (&[leaf(1), leaf(1)], "structure. Affected node: 1"),
            (
                &[fork(1, 2, 3), leaf(3)],
                "undefined node. Affected node: 2",
            ),
            (&[leaf(i64::MAX)], "undefined node. Affected node: 1"),
            (
                &[[1, 0, 2, 0, 7, 11], leaf(2)],
                "branch type (11) in node 1",
            ),
            (&[[1, 1, 0, 0, 7, 2]], "termination type (2) in node 1"),
        ];
        for (records, expected) in cases {
            let error = Tree::from_records(records.to_vec()).err().expect(expected);
            assert!(error.to_string().ends_with(expected), "{error}");
        }
    }

    #[test]
    fn a_deep_tree_needs_no_stack() {
        let forks = (1..400_000).step_by(2);
        let records = forks.flat_map(|id| [fork(id, id + 1, id + 2), leaf(id + 1)]);
        let tree = Tree::from_records(records.chain([leaf(400_001)]).collect()).unwrap();
        assert_eq!(tree.nodes.last().map(|(_, depth)| *depth), Some(200_001));
    }
}
