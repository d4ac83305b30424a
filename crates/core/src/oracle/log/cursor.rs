//! A place in the saved logs that one path is being rebuilt from.
//!
//! Invariant: the logs of `paths` are those below one node of their tree. So a path stands for
//! all its saved descendants until it forks, and what they share runs once.

use std::ops::Range;
use std::sync::Arc;

use klee_checkpoint::wire::Reader;
use klee_checkpoint::{NodeId, PathTree};

use super::entry::Tag;

#[derive(Clone)]
pub(crate) struct Cursor {
    tree: Arc<PathTree>,
    node: NodeId,
    /// Empty for a path that has no saved descendant here.
    pub paths: Range<usize>,
    /// The position in the node's label. Logs part only at the side of a fork, so no other entry is cut
    /// in two.
    offset: usize,
    /// Why the path cannot go on as its log says.
    pub trouble: Option<String>,
    /// Set when the last answer of a log has just been read.
    pub(super) is_paused: bool,
}

pub(crate) const STRAYED: &str = "the program did not do what it did before";

impl Cursor {
    pub fn new(tree: Arc<PathTree>) -> Self {
        Self {
            paths: 0..tree.len(),
            node: tree.trunk(),
            tree,
            offset: 0,
            trouble: None,
            is_paused: false,
        }
    }

    pub fn give_up(&mut self, reason: &str) {
        self.trouble.get_or_insert_with(|| reason.to_owned());
    }

    /// The next entry: the count of default answers before it, its tag, and the rest of the label.
    fn peek(&self) -> Option<(u16, Tag, Reader<'_>)> {
        if self.paths.is_empty() || self.trouble.is_some() {
            return None;
        }
        let mut rest = Reader(self.tree.label(self.node).get(self.offset..)?);
        let (defaults, tag) = Tag::of_opening(rest.number()?)?;
        Some((defaults, tag, rest))
    }

    fn offset_of(&self, rest: Reader) -> usize {
        self.tree.label(self.node).len() - rest.0.len()
    }

    /// The answer that follows `defaults` default ones, as `Log::end_question` takes it. `None` if the log
    /// has no question here.
    pub fn answer(&mut self, defaults: u16) -> Option<Option<Vec<u8>>> {
        let (before, tag, mut rest) = self.peek()?;
        let answer = match tag {
            _ if defaults < before => return Some(Some(Vec::new())),
            Tag::Answer => Some(rest.bytes()?.to_vec()),
            Tag::Interruption => None,
            Tag::Fork | Tag::End => return None,
        };
        self.offset = self.offset_of(rest);
        Some(answer)
    }

    /// Keeps the descendants of the path that forks, and leaves the others to `copy`.
    pub fn part_from(&mut self, copy: &mut Self, defaults: u16) {
        let side_at = match self.peek() {
            Some((before, Tag::Fork, rest)) if before == defaults => self.offset_of(rest),
            _ => {
                copy.paths = 0..0;
                return self.give_up(STRAYED);
            }
        };
        self.take_side(side_at, 0);
        copy.take_side(side_at, 1);
    }

    /// Keeps the paths that have `side` at this offset, which may be just past the label.
    fn take_side(&mut self, offset: usize, side: u8) {
        let next = match self.tree.label(self.node).get(offset) {
            Some(only) => (*only == side).then_some((self.node, offset + 1)),
            None => self.tree.child(self.node, side).map(|child| (child, 1)),
        };
        self.paths = next.map_or(0..0, |(node, _)| self.tree.paths(node));
        (self.node, self.offset) = next.unwrap_or((self.node, offset));
    }

    /// The log's ending, if no question is left before it.
    pub fn ending(&self, defaults: u16) -> Option<&[u8]> {
        let (before, tag, rest) = self.peek()?;
        (tag == Tag::End && before == defaults).then_some(rest.0)
    }
}
