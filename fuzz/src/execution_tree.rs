//! `exec_tree.db`. SQLite reads the file, so what is fuzzed is its rows.

use std::collections::HashSet;

use klee_support::records::execution_tree::{Event, FILE_NAME, Node, Tree, Writer};
use klee_support::records::{BranchKind, Termination};

use crate::{Target, refused, scratch};

/// An input has three bytes for each node: its id and those of its children.
pub const TARGET: Target = Target {
    name: "execution_tree",
    check,
    seeds: || vec![vec![1, 2, 3, 2, 0, 0, 3, 4, 0, 4, 0, 0]],
};

fn node(bytes: &[u8; 3]) -> Node {
    let [id, left, right] = bytes.map(|byte| i64::from(byte.cast_signed()));
    let event = match [left, right] {
        [0, 0] => Event::End {
            kind: Termination::Exit,
            state: id,
        },
        children => Event::Fork {
            kind: BranchKind::ALL[0],
            children,
        },
    };
    Node {
        id,
        assembly_line: 1,
        event,
    }
}

fn check(input: &[u8]) -> bool {
    let directory = scratch::directory();
    let path = directory.path().join(FILE_NAME);
    let written = Vec::from_iter(input.as_chunks().0.iter().map(node));
    (Writer::create(&path).unwrap().write(written.clone())).unwrap();
    let tree = match Tree::read(&path) {
        Ok(tree) => tree,
        Err(error) => return refused(error),
    };
    let (mut seen, mut previous_depth) = (HashSet::new(), 0);
    for (node, depth) in tree.nodes {
        assert!(written.contains(&node) && seen.insert(node.id));
        assert!((1..=previous_depth + 1).contains(&depth));
        previous_depth = depth;
    }
    true
}
