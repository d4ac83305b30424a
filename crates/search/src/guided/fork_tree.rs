//! The forks above the live paths, with their conditions: finds the path that an input belongs to.
//!
//! Invariant: every fork has a live path below it. An input that leads to no path has been
//! explored already, or belongs to a path that is elsewhere.

use klee_expr::{Evaluator, Model, Term};

use crate::{PathId, entry};

/// Evaluating this many parts of a large condition counts as passing one more fork.
const STEPS_PER_FORK: usize = 4;

/// The number of a fork tree. Each path that arrives without a parent starts one.
pub(super) type Root = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Node {
    Explored,
    Path(PathId),
    Fork(u32),
}

#[derive(Clone, Copy)]
enum Parent {
    Root(Root),
    Fork(u32),
}

impl Default for Parent {
    fn default() -> Self {
        Self::Root(0)
    }
}

struct Fork {
    /// Holds for the second child. A fork that the input does not decide has none.
    condition: Option<Term>,
    children: [Node; 2],
    parent: Parent,
}

#[derive(Default)]
pub(super) struct ForkTree {
    roots: Vec<Node>,
    forks: Vec<Fork>,
    unused_forks: Vec<u32>,
    parents: Vec<Parent>,
}

impl ForkTree {
    pub fn plant(&mut self, path_id: PathId) {
        *entry(&mut self.parents, path_id) = Parent::Root(self.roots.len() as Root);
        self.roots.push(Node::Path(path_id));
    }

    pub fn split(&mut self, parent: PathId, child: PathId, condition: Option<Term>) {
        let above = self.parents[parent.index()];
        let fork = Fork {
            condition,
            children: [Node::Path(parent), Node::Path(child)],
            parent: above,
        };
        let id = self.unused_forks.pop().unwrap_or(self.forks.len() as u32);
        match self.forks.get_mut(id as usize) {
            Some(unused) => *unused = fork,
            None => self.forks.push(fork),
        }
        *self.link(above, Node::Path(parent)) = Node::Fork(id);
        self.parents[parent.index()] = Parent::Fork(id);
        *entry(&mut self.parents, child) = Parent::Fork(id);
    }

    pub fn remove(&mut self, path_id: PathId) {
        let (mut node, mut above) = (Node::Path(path_id), self.parents[path_id.index()]);
        loop {
            *self.link(above, node) = Node::Explored;
            let Parent::Fork(id) = above else { return };
            let fork = &mut self.forks[id as usize];
            if fork.children != [Node::Explored; 2] {
                return;
            }
            fork.condition = None;
            self.unused_forks.push(id);
            (node, above) = (Node::Fork(id), fork.parent);
        }
    }

    pub fn root_of(&self, path_id: PathId) -> Root {
        let mut above = self.parents[path_id.index()];
        loop {
            match above {
                Parent::Root(root) => return root,
                Parent::Fork(id) => above = self.forks[id as usize].parent,
            }
        }
    }

    /// The live path that `input` leads to, and the cost of the way there, in simple forks.
    pub fn follow(&self, root: Root, input: &Model) -> (Option<PathId>, u64) {
        let mut evaluator = Evaluator::new(input);
        let (mut node, mut depth) = (self.roots[root as usize], 0);
        while let Node::Fork(id) = node {
            let fork = &self.forks[id as usize];
            node = fork.children[usize::from(match &fork.condition {
                Some(condition) => evaluator.holds(condition),
                None => fork.children[0] == Node::Explored,
            })];
            depth += 1;
        }
        let cost = depth + (evaluator.steps() / STEPS_PER_FORK) as u64;
        match node {
            Node::Path(path_id) => (Some(path_id), cost),
            _ => (None, cost),
        }
    }

    /// The first tree, if `input` leads to a live path there. A worker that started the program has
    /// nearly all its paths in that one.
    pub fn root_for(&self, input: &Model) -> Option<Root> {
        (!self.roots.is_empty() && self.follow(0, input).0.is_some()).then_some(0)
    }

    /// Where `node` hangs.
    fn link(&mut self, parent: Parent, node: Node) -> &mut Node {
        match parent {
            Parent::Root(root) => &mut self.roots[root as usize],
            Parent::Fork(id) => {
                let children = &mut self.forks[id as usize].children;
                &mut children[usize::from(children[1] == node)]
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use klee_basic::{BinaryOp, CompareOp};
    use klee_expr::{Model, Terms};

    use super::{ForkTree, PathId};

    #[test]
    fn an_input_finds_its_path_until_that_has_ended() {
        let terms = Terms::new();
        let input = terms.input("x", 1);
        let is_below = |limit| {
            Some(terms.compare(
                CompareOp::Ult,
                &terms.read_at(&input, 0),
                &terms.word(8, limit),
            ))
        };
        let paths_of = |tree: &ForkTree| {
            [5, 50, 200].map(|value| {
                let mut model = Model::default();
                model.set_byte(&input, 0, value);
                tree.follow(0, &model).0.map(PathId::index)
            })
        };
        let mut tree = ForkTree::default();
        tree.plant(PathId::new(0));
        tree.split(PathId::new(0), PathId::new(1), is_below(100));
        tree.split(PathId::new(1), PathId::new(2), is_below(10));
        assert_eq!(paths_of(&tree), [Some(2), Some(1), Some(0)]);
        tree.remove(PathId::new(1));
        assert_eq!(paths_of(&tree), [Some(2), None, Some(0)]);
        tree.remove(PathId::new(2));
        tree.split(PathId::new(0), PathId::new(1), is_below(201));
        assert_eq!(paths_of(&tree), [None, None, Some(1)]);
    }

    #[test]
    fn a_fork_on_a_checksum_costs_as_much_as_many_simple_ones() {
        let terms = Terms::new();
        let byte = terms.read_at(&terms.input("x", 1), 0);
        let checksum = (0..500).fold(byte.clone(), |sum, _| {
            let square = terms.binary(BinaryOp::Mul, &sum, &sum);
            terms.binary(BinaryOp::Xor, &square, &byte)
        });
        let [simple, large] = [byte, checksum].map(|value| {
            let mut tree = ForkTree::default();
            let condition = terms.compare(CompareOp::Ult, &value, &terms.word(8, 100));
            tree.plant(PathId::new(0));
            tree.split(PathId::new(0), PathId::new(1), Some(condition));
            tree.follow(0, &Model::default()).1
        });
        assert_eq!(simple, 1);
        assert!(large > 100, "{large}");
    }
}
