//! The loops of a function, and an order of its instructions that follows its control flow.
//!
//! Invariant: the order is a weak topological one. The instructions of a loop have consecutive
//! ranks, its head has the first of them, and an edge that does not lead to a higher rank leads to the
//! head of a loop that it is in. That holds for a loop with several entries too.

use std::ops::Range;

use super::{Body, Pc, Program};

const UNREACHABLE: u32 = u32::MAX;

#[derive(Debug)]
pub struct ControlFlow {
    start: Pc,
    ranks: Vec<u32>,
    is_block_start: Vec<bool>,
    /// In the order of their heads' ranks, so a loop comes before those inside it.
    loops: Vec<Loop>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub head: Pc,
    pub ranks: Range<u32>,
}

/// The blocks of a function, by their numbers.
struct Graph {
    blocks: Vec<Range<Pc>>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    /// For each block, the number of the last walk that may still enter it.
    open_to: Vec<u32>,
    walks: u32,
}

enum Task {
    /// Ranks a block, or a loop with its head first.
    Component(Vec<usize>),
    /// All blocks of the loop with this number have their ranks.
    CloseLoop(usize),
}

impl ControlFlow {
    pub fn of(program: &Program, body: &Body) -> Self {
        let (start, length) = (body.code.start, program.code[body.code.clone()].len());
        let entry = program.edges[body.entry].target;
        let mut flow = Self {
            start,
            ranks: vec![UNREACHABLE; length],
            is_block_start: block_starts(program, body, entry),
            loops: Vec::new(),
        };
        let mut graph = Graph::new(program, body, &flow.is_block_start);
        let (all, first) = (Vec::from_iter(0..graph.blocks.len()), graph.block_at(entry));
        let tasks_for = |components: Vec<_>| components.into_iter().rev().map(Task::Component);
        let mut tasks = Vec::from_iter(tasks_for(graph.components(&all, &[first])));
        let mut next_rank = 0;
        while let Some(task) = tasks.pop() {
            let blocks = match task {
                Task::Component(blocks) => blocks,
                Task::CloseLoop(number) => {
                    flow.loops[number].ranks.end = next_rank;
                    continue;
                }
            };
            let (code, after_head) = (
                graph.blocks[blocks[0]].clone(),
                &graph.successors[blocks[0]],
            );
            if blocks.len() > 1 || after_head.contains(&blocks[0]) {
                tasks.push(Task::CloseLoop(flow.loops.len()));
                flow.loops.push(Loop {
                    head: code.start,
                    ranks: next_rank..next_rank,
                });
                tasks.extend(tasks_for(
                    graph.components(&blocks[1..], &after_head.clone()),
                ));
            }
            for offset in flow.offset(code.start)..flow.offset(code.end) {
                flow.ranks[offset] = next_rank;
                next_rank += 1;
            }
        }
        flow
    }

    fn offset(&self, pc: Pc) -> usize {
        pc.index() - self.start.index()
    }

    pub fn rank(&self, pc: Pc) -> u32 {
        self.ranks[self.offset(pc)]
    }

    pub fn is_block_start(&self, pc: Pc) -> bool {
        self.is_block_start[self.offset(pc)]
    }

    pub fn loop_with_head(&self, pc: Pc) -> Option<&Loop> {
        let found = (self.loops).binary_search_by_key(&self.rank(pc), |each| each.ranks.start);
        Some(&self.loops[found.ok()?])
    }

    /// The loops that hold the instruction, innermost first.
    pub fn loops_around(&self, pc: Pc) -> impl Iterator<Item = &Loop> {
        let rank = self.rank(pc);
        (self.loops.iter().rev()).filter(move |each| each.ranks.contains(&rank))
    }
}

fn block_starts(program: &Program, body: &Body, entry: Pc) -> Vec<bool> {
    let (first, code) = (body.code.start.index(), &program.code[body.code.clone()]);
    let mut is_start = vec![false; code.len() + 1];
    (is_start[0], is_start[entry.index() - first]) = (true, true);
    for (offset, inst) in code.iter().enumerate() {
        is_start[offset + 1] |= inst.is_terminator();
        inst.visit_edges(|edge| is_start[program.edges[edge].target.index() - first] = true);
    }
    is_start.pop();
    is_start
}

impl Graph {
    fn new(program: &Program, body: &Body, is_block_start: &[bool]) -> Self {
        let starts = (0..is_block_start.len()).filter(|offset| is_block_start[*offset]);
        let bounds = starts.map(|offset| body.code.start + offset);
        let bounds = Vec::from_iter(bounds.chain([body.code.end]));
        let count = bounds.len() - 1;
        let mut graph = Self {
            blocks: bounds.windows(2).map(|pair| pair[0]..pair[1]).collect(),
            successors: vec![Vec::new(); count],
            predecessors: vec![Vec::new(); count],
            open_to: vec![0; count],
            walks: 0,
        };
        for block in 0..count {
            let last = &program.code[graph.blocks[block].end - 1];
            let falls_through = !last.is_terminator() && block + 1 < count;
            let mut successors = Vec::from_iter(falls_through.then_some(block + 1));
            last.visit_edges(|edge| successors.push(graph.block_at(program.edges[edge].target)));
            for successor in &successors {
                graph.predecessors[*successor].push(block);
            }
            graph.successors[block] = successors;
        }
        graph
    }

    fn block_at(&self, pc: Pc) -> usize {
        self.blocks.partition_point(|block| block.end <= pc)
    }

    /// Starts a walk that may enter each of `blocks` once.
    fn open(&mut self, blocks: &[usize]) {
        self.walks += 1;
        for block in blocks {
            self.open_to[*block] = self.walks;
        }
    }

    fn enter(&mut self, block: usize) -> bool {
        let is_open = self.open_to[block] == self.walks;
        self.open_to[block] = 0;
        is_open
    }

    /// The strongly connected components of `blocks` that `entries` lead to, in topological order.
    /// Each starts with the block at which it is first entered. This is Kosaraju's algorithm.
    fn components(&mut self, blocks: &[usize], entries: &[usize]) -> Vec<Vec<usize>> {
        let finished = self.post_order(blocks, entries);
        self.open(&finished);
        let mut components = Vec::new();
        for &first in finished.iter().rev() {
            if !self.enter(first) {
                continue;
            }
            let (mut component, mut done) = (vec![first], 0);
            while let Some(&block) = component.get(done) {
                for at in 0..self.predecessors[block].len() {
                    let predecessor = self.predecessors[block][at];
                    component.extend(self.enter(predecessor).then_some(predecessor));
                }
                done += 1;
            }
            components.push(component);
        }
        components
    }

    fn post_order(&mut self, blocks: &[usize], entries: &[usize]) -> Vec<usize> {
        self.open(blocks);
        let mut finished = Vec::new();
        // Each block, and whether its successors have been pushed.
        let mut stack = Vec::from_iter(entries.iter().map(|entry| (*entry, false)));
        while let Some((block, is_expanded)) = stack.pop() {
            if is_expanded {
                finished.push(block);
            } else if self.enter(block) {
                stack.push((block, true));
                stack.extend(self.successors[block].iter().map(|next| (*next, false)));
            }
        }
        finished
    }
}
