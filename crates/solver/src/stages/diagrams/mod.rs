//! Decides a query by building the decision diagram of each bit of its terms.
//!
//! Two ways to compute a checksum or to count bits share no inner term, and a SAT solver then tries
//! nearly every input. Their diagrams are small, and are the same if the results are.
//!
//! Invariant: a term's diagrams depend on the input bits alone, so they serve all later queries.

mod nodes;
mod words;

use klee_basic::CompareOp;
use klee_expr::{Array, Kind, Model, PostOrder, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use self::nodes::{Bit, Built, FALSE, Nodes, TRUE, TooHard};
use self::words::Word;
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};
use crate::{Effort, Unknown};

/// A variable's number is that of its bit in its array, and then that of the array. So the bits of two
/// numbers take turns, which keeps their sum small.
const MOST_ARRAYS: u32 = 1 << 8;
const LARGEST_ARRAY: u32 = 1 << 16;
/// This bounds the depth of the recursion.
const MOST_INPUT_BYTES: usize = 128;
/// After the nodes have run out so often, no further query is tried.
const MOST_RESTARTS: u32 = 2;
/// The steps for one query at the greatest effort, and the work of each.
const BUDGET: usize = 1 << 24;
const STEP_WORK: u64 = 60;

#[derive(Default)]
pub struct Diagrams {
    /// `None` until the first query.
    table: Option<Table>,
    /// The terms that have used up most of the steps of a query, with the steps that it had.
    hard_terms: FxHashMap<Term, u64>,
    restarts: u32,
    work: u64,
}

#[derive(Default)]
struct Table {
    nodes: Nodes,
    words: FxHashMap<Term, Word>,
    arrays: Vec<Array>,
    input_bytes: FxHashSet<(usize, u32)>,
}

fn constant(value: u64, width: u32) -> Word {
    (0..width)
        .map(|at| Bit::from(value >> at & 1 == 1))
        .collect()
}

impl Stage for Diagrams {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        // A query that is being continued has already failed here, at the greatest effort.
        if self.restarts > MOST_RESTARTS || query.may_be_continued {
            return Ok(None);
        }
        let steps = match query.effort {
            Effort::Minimal | Effort::Brief => query.effort.share_of(BUDGET / 2),
            effort => effort.share_of(BUDGET),
        } as u64;
        let table = self.table.get_or_insert_default();
        table.nodes.steps_left = steps;
        let conditions = query.conditions();
        let all = table.conjunction(&conditions, &mut self.hard_terms);
        let verdict = all.ok().map(|all| {
            let solution = table.solution(all, query.model);
            solution.map_or(Verdict::Unsat(None), Verdict::Sat)
        });
        self.work += (steps - table.nodes.steps_left) * STEP_WORK;
        if table.nodes.is_full() {
            (self.table, self.restarts) = (None, self.restarts + 1);
        }
        query.deadline.check()?;
        Ok(verdict)
    }

    fn work(&self) -> u64 {
        self.work
    }
}

impl Table {
    fn conjunction(
        &mut self,
        conditions: &[&Term],
        hard_terms: &mut FxHashMap<Term, u64>,
    ) -> Built {
        let (steps, mut all) = (self.nodes.steps_left, TRUE);
        for &condition in conditions {
            let mut walk = PostOrder::new([condition]);
            while let Some(term) = walk.next_unless(|term| self.words.contains_key(term)) {
                if hard_terms.get(term).is_some_and(|had| *had >= steps) {
                    return Err(TooHard);
                }
                let before = self.nodes.steps_left;
                let word = self.word(term).inspect_err(|_| {
                    hard_terms.extend((before > steps / 2).then(|| (term.clone(), steps)));
                })?;
                self.words.insert(term.clone(), word);
            }
            all = self.nodes.and(all, self.words[condition][0])?;
            if all == FALSE {
                break;
            }
        }
        Ok(all)
    }

    fn solution(&self, bit: Bit, base: &Model) -> Option<Solution> {
        let (mut model, mut solution) = (base.clone(), Solution::default());
        for (variable, is_set) in self.nodes.solution(bit)? {
            let (array, bit) = (
                &self.arrays[(variable % MOST_ARRAYS) as usize],
                variable / MOST_ARRAYS,
            );
            let others = model.byte(array, bit / 8) & !(1 << (bit % 8));
            model.set_byte(array, bit / 8, others | u8::from(is_set) << (bit % 8));
            solution.set(array, bit / 8, model.byte(array, bit / 8));
        }
        Some(solution)
    }

    /// The diagrams of a term whose operands have theirs.
    fn word(&mut self, term: &Term) -> Built<Word> {
        let (nodes, words, width) = (&mut self.nodes, &self.words, term.width() as usize);
        nodes.spend(1 + width as u64 / 8)?;
        let extended = |word: &Word, fill| {
            let mut word = word.clone();
            word.resize(width, fill);
            word
        };
        Ok(match term.kind() {
            Kind::Constant(value) => (0..term.width()).map(|at| value.bit(at).into()).collect(),
            Kind::Input { array, index } => self.input(array, *index)?,
            Kind::Read { array, index } => self.read(array, index)?,
            Kind::Not(operand) => nodes.invert(&words[operand])?,
            Kind::Binary(op, left, right) => nodes.binary(*op, &words[left], &words[right])?,
            Kind::Compare(op, left, right) => {
                vec![nodes.compare(*op, &words[left], &words[right])?]
            }
            Kind::Select(condition, then, otherwise) => {
                nodes.select_word(words[condition][0], &words[then], &words[otherwise])?
            }
            Kind::Extract { operand, offset } => {
                words[operand][*offset as usize..][..width].to_vec()
            }
            Kind::Concat(high, low) => [&words[low][..], &words[high][..]].concat(),
            Kind::ZeroExtend(operand) => extended(&words[operand], FALSE),
            Kind::SignExtend(operand) => extended(
                &words[operand],
                words[operand][operand.width() as usize - 1],
            ),
        })
    }

    fn input(&mut self, array: &Array, index: u32) -> Built<Word> {
        let number = self
            .arrays
            .iter()
            .position(|it| it == array)
            .unwrap_or(self.arrays.len());
        let has_room = self.input_bytes.len() < MOST_INPUT_BYTES && index < LARGEST_ARRAY;
        if !has_room && !self.input_bytes.contains(&(number, index)) {
            return Err(TooHard);
        }
        self.input_bytes.insert((number, index));
        self.arrays
            .extend((number == self.arrays.len()).then(|| array.clone()));
        let variable = |bit| (8 * index + bit) * MOST_ARRAYS + number as u32;
        (0..8)
            .map(|bit| self.nodes.variable(variable(bit)))
            .collect()
    }

    fn read(&mut self, array: &Array, index: &Term) -> Built<Word> {
        let (index, mut writes) = (self.words[index].clone(), Vec::from_iter(array.writes()));
        self.nodes.spend(writes.len() as u64)?;
        // The oldest writes at known places count as contents, so a computed table is like a constant one.
        let mut written = FxHashMap::default();
        while let Some((write, place)) = writes.last().and_then(|it| Some((it, it.index.as_u64()?)))
        {
            written.insert(place, self.words[&write.value].clone());
            writes.pop();
        }
        let mut value = self.choose(array.root(), &written, &index, 0)?;
        for write in writes.iter().rev() {
            let hits = self
                .nodes
                .compare(CompareOp::Eq, &index, &self.words[&write.index])?;
            value = self
                .nodes
                .select_word(hits, &self.words[&write.value], &value)?;
        }
        let is_inside =
            self.nodes
                .compare(CompareOp::Ult, &index, &constant(array.size().into(), 32))?;
        self.nodes.select_word(is_inside, &value, &constant(0, 8))
    }

    /// The byte at `start` plus `offset`.
    fn choose(
        &mut self,
        array: &Array,
        written: &FxHashMap<u64, Word>,
        offset: &[Bit],
        start: u64,
    ) -> Built<Word> {
        self.nodes.spend(1)?;
        if start >= array.size().into() {
            return Ok(constant(0, 8));
        }
        let Some((&top, rest)) = offset.split_last() else {
            return match (written.get(&start), array.constant_bytes()) {
                (Some(byte), _) => Ok(byte.clone()),
                (None, Some(bytes)) => Ok(constant(bytes[start as usize].into(), 8)),
                (None, None) => self.input(array, start as u32),
            };
        };
        let mut half =
            |bit: Bit| self.choose(array, written, rest, start + (u64::from(bit) << rest.len()));
        if matches!(top, FALSE | TRUE) {
            return half(top);
        }
        let (lower, upper) = (half(FALSE)?, half(TRUE)?);
        self.nodes.select_word(top, &upper, &lower)
    }
}
