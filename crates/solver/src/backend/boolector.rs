//! Boolector as a back end, with a fresh instance for each query.
//!
//! Invariant: it shares no encoding with the SAT stage, so each can check the other.

use klee_basic::{BinaryOp, BitVec, CompareOp};
use klee_boolector::{Binary, Boolector, Node};
use klee_expr::{Array, Kind, Part, PostOrder, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{footprint, forked};
use crate::Unknown;
use crate::blast::is_quadratic;
use crate::deadline::Deadline;
use crate::memory::MemoryLimit;
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};

/// The stack of Boolector's thread. Its rewriter recurses some thousand levels deep.
const STACK_SIZE: usize = 32 << 20;
/// Boolector encodes this many gates in some hundredths of a second.
const MAX_QUICK_GATES: u64 = 1 << 15;
/// An upper bound on the memory that a query takes for each of its estimated gates.
const MOST_BYTES_PER_GATE: u64 = 4096;

#[derive(Default)]
pub struct BoolectorBackend {
    constructs: u64,
    max_megabytes: Option<u64>,
}

impl BoolectorBackend {
    pub fn new(max_megabytes: Option<u64>) -> Self {
        Self {
            constructs: 0,
            max_megabytes,
        }
    }
}

impl Stage for BoolectorBackend {
    /// Boolector can be stopped in its search but not while it rewrites and encodes, so a large
    /// query gets a thread of its own. One that is left behind ends as soon as it reaches the search.
    /// A query that might fill the memory meanwhile gets a process, which can be killed.
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let conditions: Vec<Term> = query.conditions().into_iter().cloned().collect();
        let (mut size, mut bytes) = (0_u64, 0_u64);
        for term in PostOrder::new(&conditions) {
            self.constructs += 1;
            size = size.saturating_add(estimated_gates(term));
            bytes = bytes.saturating_add(footprint::least_bytes(term));
        }
        if self.max_megabytes.is_some_and(|limit| bytes >> 20 > limit) {
            let reason = "its circuit would take more memory than --max-memory allows";
            return Err(Unknown::Failed(reason.into()));
        }
        if size <= MAX_QUICK_GATES {
            return decide(&conditions, query.deadline);
        }
        if let Some(memory_limit) = &query.deadline.memory
            && size > memory_limit.room() / MOST_BYTES_PER_GATE
        {
            return decide_in_child(&conditions, query.deadline, memory_limit);
        }
        let deadline = query.deadline.clone();
        (query.deadline).run_on_thread(STACK_SIZE, move || decide(&conditions, &deadline))?
    }

    fn constructs(&self) -> u64 {
        self.constructs
    }
}

fn estimated_gates(term: &Term) -> u64 {
    let width = u64::from(term.width());
    match term.kind() {
        Kind::Binary(op, ..) if is_quadratic(*op) => width * width,
        Kind::Read { array, .. } => width * u64::from(array.size()),
        // Even a single bit is a level for the rewriter.
        _ => width.max(32),
    }
}

/// The child answers with no bytes, or else with whether there is a solution and then its values.
/// It names an array by its place among the query's inputs.
fn decide_in_child(
    conditions: &[Term],
    deadline: &Deadline,
    memory_limit: &MemoryLimit,
) -> Result<Option<Verdict>, Unknown> {
    let arrays = PostOrder::new(conditions).filter_map(|term| match term.kind() {
        Kind::Input { array, .. } | Kind::Read { array, .. } => Some(array.root()),
        _ => None,
    });
    let arrays = Vec::from_iter(arrays.collect::<FxHashSet<_>>());
    let places: FxHashMap<&Array, u32> = arrays.iter().copied().zip(0..).collect();
    let answer = forked::run(deadline, memory_limit, STACK_SIZE, || {
        match decide(conditions, deadline) {
            Ok(Some(Verdict::Sat(solution))) => {
                let mut answer = vec![1];
                for (array, index, value) in solution.values() {
                    answer.extend(places[array].to_le_bytes());
                    answer.extend(index.to_le_bytes());
                    answer.push(*value);
                }
                answer
            }
            Ok(Some(Verdict::Unsat(_))) => vec![0],
            Ok(None) | Err(_) => Vec::new(),
        }
    })?;
    let mut values = match answer.split_first() {
        None => return deadline.check().map(|()| None),
        Some((0, _)) => return Ok(Some(Verdict::Unsat(None))),
        Some((_, values)) => values,
    };
    let mut solution = Solution::default();
    while let Some((place, rest)) = values.split_first_chunk()
        && let Some((index, [value, rest @ ..])) = rest.split_first_chunk()
    {
        let array = arrays[u32::from_le_bytes(*place) as usize];
        solution.set(array, u32::from_le_bytes(*index), *value);
        values = rest;
    }
    Ok(Some(Verdict::Sat(solution)))
}

fn decide(conditions: &[Term], deadline: &Deadline) -> Result<Option<Verdict>, Unknown> {
    let parts: Vec<Part> = PostOrder::new(conditions).parts().collect();
    let limits = deadline.clone();
    let mut problem = Problem {
        solver: Boolector::new(move || limits.check().is_err()),
        nodes: FxHashMap::default(),
        indexed: parts.iter().filter_map(array_needed_by).collect(),
        input_reads: Vec::new(),
    };
    for part in parts {
        deadline.check()?;
        problem.translate(part);
    }
    for condition in conditions {
        problem.solver.assert(problem.node(condition));
    }
    match problem.solver.solve() {
        Some(true) => Ok(Some(Verdict::Sat(problem.solution()))),
        Some(false) => Ok(Some(Verdict::Unsat(None))),
        None => deadline.check().map(|()| None),
    }
}

/// The root that has to be an array for Boolector. Other inputs are plain variables.
fn array_needed_by<'a>(part: &Part<'a>) -> Option<&'a Array> {
    match part {
        Part::Term(term) => match term.kind() {
            Kind::Read { array, .. } if array.name().is_some() => Some(array.root()),
            _ => None,
        },
        Part::Array(array) => array.newest_write().map(|_| array.root()),
    }
}

struct Problem<'a> {
    solver: Boolector,
    nodes: FxHashMap<Part<'a>, Node>,
    indexed: FxHashSet<&'a Array>,
    /// The index and the value of each read of an input.
    input_reads: Vec<(&'a Array, Node, Node)>,
}

impl<'a> Problem<'a> {
    fn node(&self, term: &'a Term) -> Node {
        self.nodes[&Part::Term(term)]
    }

    fn constant(&mut self, value: &BitVec) -> Node {
        self.solver
            .constant((0..value.width()).rev().map(|bit| value.bit(bit)))
    }

    fn word(&mut self, width: u32, value: u64) -> Node {
        self.constant(&BitVec::new(width, value))
    }

    fn translate(&mut self, part: Part<'a>) {
        let node = match part {
            Part::Term(term) => self.term(term),
            Part::Array(array) => match array.newest_write() {
                Some(write) => {
                    let previous = self.nodes[&Part::Array(&write.previous)];
                    let (index, value) = (self.node(&write.index), self.node(&write.value));
                    self.solver.write(previous, index, value)
                }
                None if self.indexed.contains(array) => self.solver.array(32, 8),
                None => return,
            },
        };
        self.nodes.insert(part, node);
    }

    fn term(&mut self, term: &'a Term) -> Node {
        match term.kind() {
            Kind::Constant(value) => self.constant(value),
            Kind::Input { array, index } => {
                let index = self.word(32, (*index).into());
                let value = match self.nodes.get(&Part::Array(array)) {
                    Some(array) => self.solver.binary(Binary::Read, *array, index),
                    None => self.solver.variable(8),
                };
                self.input_reads.push((array, index, value));
                value
            }
            Kind::Read { array, index } => self.read(array, index),
            Kind::Not(operand) => self.solver.not(self.node(operand)),
            Kind::Binary(op, left, right) => {
                self.solver
                    .binary(binary(*op), self.node(left), self.node(right))
            }
            Kind::Compare(op, left, right) => self.compare(*op, self.node(left), self.node(right)),
            Kind::Select(condition, then, otherwise) => {
                self.solver
                    .select(self.node(condition), self.node(then), self.node(otherwise))
            }
            Kind::Extract { operand, offset } => {
                self.solver
                    .extract(self.node(operand), *offset, term.width())
            }
            Kind::Concat(high, low) => {
                self.solver
                    .binary(Binary::Concat, self.node(high), self.node(low))
            }
            Kind::ZeroExtend(operand) | Kind::SignExtend(operand) => {
                let signed = matches!(term.kind(), Kind::SignExtend(_));
                self.solver
                    .extend(self.node(operand), term.width() - operand.width(), signed)
            }
        }
    }

    fn compare(&mut self, op: CompareOp, left: Node, right: Node) -> Node {
        use CompareOp::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let base = match op {
            Eq | Ne => Binary::Eq,
            Ult | Ule | Ugt | Uge => Binary::Ult,
            Slt | Sle | Sgt | Sge => Binary::Slt,
        };
        let node = match op {
            Ule | Ugt | Sle | Sgt => self.solver.binary(base, right, left),
            _ => self.solver.binary(base, left, right),
        };
        match op {
            Ne | Ule | Uge | Sle | Sge => self.solver.not(node),
            _ => node,
        }
    }

    fn read(&mut self, array: &'a Array, index_term: &'a Term) -> Node {
        let index = self.node(index_term);
        let (first, last) = index_term.unsigned_bounds();
        let table = array.constant_bytes().and_then(|bytes| {
            let reachable = &bytes[..bytes.len().min(last as usize + 1)];
            self.table(reachable, first as usize, index, 0, 32)
        });
        let zero = self.word(8, 0);
        let mut value = table.unwrap_or(zero);
        if let Some(&root) = self.nodes.get(&Part::Array(array.root())) {
            let original = self.solver.binary(Binary::Read, root, index);
            if array.name().is_some() {
                self.input_reads.push((array.root(), index, original));
            } else {
                // The root is free but for the places that are read, so Boolector can treat the
                // writes on top of it lazily.
                let is_table = self.solver.binary(Binary::Eq, original, value);
                let is_inside = self.is_inside(array, index);
                let is_outside = self.solver.not(is_inside);
                let lemma = self.solver.binary(Binary::Or, is_outside, is_table);
                self.solver.assert(lemma);
            }
            value = self
                .solver
                .binary(Binary::Read, self.nodes[&Part::Array(array)], index);
        }
        let is_inside = self.is_inside(array, index);
        self.solver.select(is_inside, value, zero)
    }

    fn is_inside(&mut self, array: &Array, index: Node) -> Node {
        let size = self.word(32, array.size().into());
        self.solver.binary(Binary::Ult, index, size)
    }

    /// The byte that `index` picks among the `2^level` from `base`, where it is at least `first`.
    fn table(
        &mut self,
        bytes: &[u8],
        first: usize,
        index: Node,
        base: usize,
        level: u32,
    ) -> Option<Node> {
        let end = bytes.len().min(base + (1 << level));
        let (value, rest) = bytes.get(base.max(first)..end)?.split_first()?;
        if rest.iter().all(|other| other == value) {
            return Some(self.word(8, (*value).into()));
        }
        let lower = self.table(bytes, first, index, base, level - 1);
        let upper = self.table(bytes, first, index, base + (1 << (level - 1)), level - 1);
        let (Some(lower), Some(upper)) = (lower, upper) else {
            return lower.or(upper);
        };
        let selector = self.solver.extract(index, level - 1, 1);
        Some(self.solver.select(selector, upper, lower))
    }

    fn solution(&mut self) -> Solution {
        let mut solution = Solution::default();
        for (array, index, value) in &self.input_reads {
            let (index, value) = (self.solver.value(*index), self.solver.value(*value));
            solution.set(array, index as u32, value as u8);
        }
        solution
    }
}

fn binary(op: BinaryOp) -> Binary {
    match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Sub => Binary::Sub,
        BinaryOp::Mul => Binary::Mul,
        BinaryOp::UDiv => Binary::UDiv,
        BinaryOp::SDiv => Binary::SDiv,
        BinaryOp::URem => Binary::URem,
        BinaryOp::SRem => Binary::SRem,
        BinaryOp::And => Binary::And,
        BinaryOp::Or => Binary::Or,
        BinaryOp::Xor => Binary::Xor,
        BinaryOp::Shl => Binary::Shl,
        BinaryOp::LShr => Binary::LShr,
        BinaryOp::AShr => Binary::AShr,
    }
}
