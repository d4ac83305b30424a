//! Saved paths in memory, as a radix tree of their logs.
//!
//! Invariant: what logs have in common is stored once and visited once, so time and memory grow
//! with the tree and not with the sum of its paths' lengths.

use std::ops::Range;

use super::segment::shared_length;
use super::{PathKind, SavedPath};

/// Takes paths in any order, and makes a [`PathTree`] of them.
pub struct TreeBuilder {
    tree: PathTree,
    /// The nodes of the latest path from the root down, each with the offset of its label in the log.
    spine: Vec<(NodeId, usize)>,
}

/// A tree of paths that share the starts of their logs. They are numbered from 0 in the order of
/// their logs.
pub struct PathTree {
    nodes: Vec<Node>,
    /// Holds the labels.
    bytes: Vec<u8>,
    /// All of each path but its log.
    leaves: Vec<(PathKind, Box<[u8]>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(u32);

#[derive(Default)]
struct Node {
    /// The next bytes of all logs below. Only the root and the leaves have none.
    label: Range<usize>,
    /// Children are in the order of their labels.
    first_child: Option<NodeId>,
    next_sibling: Option<NodeId>,
    /// A position in `leaves`.
    leaf: Option<u32>,
    /// The numbers of the paths below.
    paths: Range<u32>,
}

const ROOT: NodeId = NodeId(0);

impl Default for TreeBuilder {
    fn default() -> Self {
        Self {
            tree: PathTree {
                nodes: vec![Node::default()],
                bytes: Vec::new(),
                leaves: Vec::new(),
            },
            spine: vec![(ROOT, 0)],
        }
    }
}

impl TreeBuilder {
    /// The first `shared` bytes of the log are known to be those of the path before it.
    pub fn insert(&mut self, path: &SavedPath, shared: usize) {
        let (tree, spine, log) = (&mut self.tree, &mut self.spine, &path.log);
        while (spine.pop_if(|(node, start)| *node != ROOT && *start >= shared)).is_some() {}
        let (mut node, mut start) = spine[spine.len() - 1];
        let mut known = shared - start;
        loop {
            let common = known + shared_length(&tree.label(node)[known..], &log[start + known..]);
            tree.cut(node, common);
            start += common;
            let Some(next) = log.get(start) else { break };
            (node, known) = match tree.child(node, *next) {
                Some(child) => (child, 1),
                None => (tree.add_child(node, &log[start..]), log.len() - start),
            };
            spine.push((node, start));
        }
        let leaf = tree.add_child(node, &[]);
        tree.node_mut(leaf).leaf = Some(tree.leaves.len() as u32);
        tree.leaves.push((path.kind, path.model[..].into()));
    }

    pub fn finish(self) -> PathTree {
        let (mut tree, mut count) = (self.tree, 0);
        let mut unvisited = vec![(ROOT, false)];
        while let Some((id, is_leaving)) = unvisited.pop() {
            let node = tree.node_mut(id);
            if is_leaving {
                node.paths.end = count;
                unvisited.extend(node.next_sibling.map(|sibling| (sibling, false)));
            } else {
                node.paths.start = count;
                count += u32::from(node.leaf.is_some());
                unvisited.push((id, true));
                unvisited.extend(node.first_child.map(|child| (child, false)));
            }
        }
        tree
    }
}

impl PathTree {
    pub fn len(&self) -> usize {
        self.leaves.len()
    }

    pub fn is_empty(&self) -> bool {
        self.leaves.is_empty()
    }

    /// The node whose label is all that the logs have in common.
    pub fn trunk(&self) -> NodeId {
        let only = (self.node(ROOT).first_child).filter(|it| self.node(*it).next_sibling.is_none());
        only.unwrap_or(ROOT)
    }

    pub fn label(&self, node: NodeId) -> &[u8] {
        &self.bytes[self.node(node).label.clone()]
    }

    /// The child whose label starts with `byte`.
    pub fn child(&self, node: NodeId, byte: u8) -> Option<NodeId> {
        (self.children(node)).find(|child| self.label(*child).first() == Some(&byte))
    }

    /// The numbers of the paths below the node.
    pub fn paths(&self, node: NodeId) -> Range<usize> {
        let paths = &self.node(node).paths;
        paths.start as usize..paths.end as usize
    }

    /// Gives the paths whose numbers are wanted, in order, each with how many bytes of its log are
    /// those of the one given before it.
    pub fn visit<E>(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(&mut SavedPath, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut path, mut shared, mut unvisited) = (SavedPath::default(), 0, vec![(ROOT, 0)]);
        while let Some((id, length)) = unvisited.pop() {
            let node = self.node(id);
            shared = shared.min(length);
            path.log.truncate(length);
            path.log.extend_from_slice(self.label(id));
            unvisited.extend(node.next_sibling.map(|sibling| (sibling, length)));
            unvisited.extend(node.first_child.map(|child| (child, path.log.len())));
            if let Some(leaf) = node.leaf.filter(|_| is_wanted(node.paths.start as usize)) {
                let (kind, model) = &self.leaves[leaf as usize];
                path.kind = *kind;
                model[..].clone_into(&mut path.model);
                visit(&mut path, shared)?;
                shared = path.log.len();
            }
        }
        Ok(())
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.node(node).first_child, |child| {
            self.node(*child).next_sibling
        })
    }

    fn add(&mut self, node: Node) -> NodeId {
        let id = u32::try_from(self.nodes.len()).expect("memory holds fewer nodes");
        self.nodes.push(node);
        NodeId(id)
    }

    /// Ends the node's label after `length` bytes, and moves any rest to a new child.
    fn cut(&mut self, id: NodeId, length: usize) {
        let node = self.node_mut(id);
        let rest = node.label.start + length..node.label.end;
        if rest.is_empty() {
            return;
        }
        node.label.end = rest.start;
        let first_child = node.first_child;
        let lower = self.add(Node {
            label: rest,
            first_child,
            ..Node::default()
        });
        self.node_mut(id).first_child = Some(lower);
    }

    fn add_child(&mut self, parent: NodeId, label: &[u8]) -> NodeId {
        let is_earlier = |child: &NodeId| self.label(*child).first() < label.first();
        let before = self.children(parent).take_while(is_earlier).last();
        let start = self.bytes.len();
        self.bytes.extend_from_slice(label);
        let child = self.add(Node {
            label: start..self.bytes.len(),
            ..Node::default()
        });
        let link = match before {
            Some(sibling) => &mut self.node_mut(sibling).next_sibling,
            None => &mut self.node_mut(parent).first_child,
        };
        self.node_mut(child).next_sibling = link.replace(child);
        child
    }
}
