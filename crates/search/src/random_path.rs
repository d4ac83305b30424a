//! Tosses a coin at each fork from the root, so a loop that forks often cannot crowd out the rest.
//!
//! Invariant: every inner node has two children; when a path ends, its sibling takes the parent's place.

use rand::Rng;
use rand::rngs::SmallRng;

use super::{PathId, PathView, Searcher, View, entry};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Node {
    Path(PathId),
    Fork(u32),
}

struct Fork {
    parent: Option<u32>,
    children: [Node; 2],
}

#[derive(Default)]
pub(super) struct RandomPath {
    root: Option<Node>,
    forks: Vec<Fork>,
    unused_forks: Vec<u32>,
    path_parents: Vec<Option<u32>>,
}

impl RandomPath {
    fn parent_mut(&mut self, node: Node) -> &mut Option<u32> {
        match node {
            Node::Path(id) => entry(&mut self.path_parents, id),
            Node::Fork(fork) => &mut self.forks[fork as usize].parent,
        }
    }

    /// Hangs `new` where `old` hangs.
    fn replace(&mut self, old: Node, new: Node) {
        let parent = *self.parent_mut(old);
        *self.parent_mut(new) = parent;
        match parent {
            None => self.root = Some(new),
            Some(parent) => {
                let children = &mut self.forks[parent as usize].children;
                children[usize::from(children[1] == old)] = new;
            }
        }
    }
}

impl Searcher for RandomPath {
    fn add(&mut self, id: PathId, parent: Option<PathId>, _: &dyn PathView, _: &View) {
        let path = Node::Path(id);
        let Some(sibling) = parent.map(Node::Path).or(self.root) else {
            *self.parent_mut(path) = None;
            self.root = Some(path);
            return;
        };
        let node = Fork {
            parent: None,
            children: [sibling, path],
        };
        let fork = match self.unused_forks.pop() {
            Some(unused) => {
                self.forks[unused as usize] = node;
                unused
            }
            None => {
                self.forks.push(node);
                self.forks.len() as u32 - 1
            }
        };
        self.replace(sibling, Node::Fork(fork));
        *self.parent_mut(sibling) = Some(fork);
        *self.parent_mut(path) = Some(fork);
    }

    fn remove(&mut self, id: PathId) {
        let Some(fork) = self.path_parents[id.index()] else {
            self.root = None;
            return;
        };
        let children = self.forks[fork as usize].children;
        self.replace(
            Node::Fork(fork),
            children[usize::from(children[0] == Node::Path(id))],
        );
        self.unused_forks.push(fork);
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
        let mut node = self.root?;
        loop {
            match node {
                Node::Path(id) => return Some(id),
                Node::Fork(fork) => {
                    node = self.forks[fork as usize].children[usize::from(random.random::<bool>())]
                }
            }
        }
    }

    fn describe(&self) -> String {
        "RandomPathSearcher\n".into()
    }
}
