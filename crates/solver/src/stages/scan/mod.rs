//! Answers a query on a loop that scans its input with little memory, such as one that counts
//! characters or matches brackets. Byte by byte, it lists every state that the loop can be in.
//!
//! Invariant: the states after a layer are exactly those of the inputs that meet the conditions so
//! far. So the answer is exact, and the work grows with the states and not with the inputs.

mod layers;

use klee_expr::{Model, Term};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::layers::{Layer, layers_of};
use crate::Unknown;
use crate::lanes::{Candidates, Column, EVERY_VALUE, LANES, run_step};
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};

/// A goal on fewer bytes is no scan.
const FEWEST_BYTES: u64 = 16;
/// The work for one query, for each conflict that the SAT stage has had before.
const WORK_PER_CONFLICT: usize = 100_000;
const MOST_STATES: usize = 1 << 17;
/// The work that is counted for putting a step into its layer, and for filing a state.
const STEP_WORK: usize = 200;
const STATE_WORK: usize = 30;

type State = SmallVec<[u64; 4]>;

pub struct Scan {
    budget: usize,
    /// The conditions of the last query that was passed on, and the budget that did not suffice.
    passed: (Vec<Term>, usize),
    registers: Vec<Box<[u64]>>,
    work: usize,
}

/// How an input gets to a state: from that state of the layer before, with this byte.
#[derive(Clone, Copy)]
struct Origin {
    state: u32,
    byte: u8,
}

impl Scan {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            budget: conflict_budget as usize * WORK_PER_CONFLICT,
            passed: Default::default(),
            registers: Vec::new(),
            work: 0,
        }
    }

    /// Runs the steps that `is_wanted`, with one of `bytes` in each lane.
    fn run(&mut self, layer: &Layer, bytes: &[u8], is_wanted: impl Fn(usize) -> bool) {
        let candidates = Candidates {
            model: &Model::default(),
            columns: &[Column {
                array: &layer.array,
                index: layer.index,
                values: bytes,
            }],
            count: bytes.len(),
        };
        for (_, step) in (layer.steps.iter().enumerate()).filter(|(at, _)| is_wanted(*at)) {
            run_step(step, &mut self.registers, &candidates);
        }
    }

    fn values(&self, registers: &[usize], lane: usize) -> State {
        (registers.iter().map(|it| self.registers[*it][lane])).collect()
    }

    /// One value of the byte for each way in which it can matter. The model's comes first.
    fn representatives(&mut self, layer: &Layer, model: &Model) -> Vec<u8> {
        self.run(layer, &EVERY_VALUE, |step| layer.is_own[step]);
        self.work += LANES * (layer.steps.len() + STATE_WORK);
        let mut seen = FxHashSet::default();
        let values = [model.byte(&layer.array, layer.index)].into_iter();
        (values.chain(EVERY_VALUE))
            .filter(|value| seen.insert(self.values(&layer.features, usize::from(*value))))
            .collect()
    }

    /// The states that follow from `states` with any of `bytes`, and one origin for each.
    fn advance(&mut self, layer: &Layer, states: &[State], bytes: &[u8]) -> Vec<(State, Origin)> {
        let (mut seen, mut next) = (FxHashSet::default(), Vec::new());
        let per_batch = LANES / bytes.len();
        let column = bytes.repeat(per_batch);
        for (batch, first) in states.chunks(per_batch).zip((0..).step_by(per_batch)) {
            for (position, register) in self.registers[..layer.handed].iter_mut().enumerate() {
                for (lanes, state) in register.chunks_mut(bytes.len()).zip(batch) {
                    lanes.fill(state[position]);
                }
            }
            let column = &column[..batch.len() * bytes.len()];
            self.run(layer, column, |_| true);
            for (lane, &byte) in column.iter().enumerate() {
                let is_met =
                    |&(at, wanted): &(usize, bool)| self.registers[at][lane] == u64::from(wanted);
                if layer.demands.iter().all(is_met) {
                    let reached = self.values(&layer.carried, lane);
                    if seen.insert(reached.clone()) {
                        let state = first + (lane / bytes.len()) as u32;
                        next.push((reached, Origin { state, byte }));
                    }
                }
            }
            if next.len() > MOST_STATES {
                break;
            }
        }
        next
    }

    fn search(
        &mut self,
        query: &Query,
        layers: &[Layer],
        budget: usize,
    ) -> Result<Option<Verdict>, Unknown> {
        let most = layers.iter().map(|it| it.handed + it.steps.len()).max();
        (self.registers).resize(most.unwrap_or(0), [0; LANES].into());
        let (mut states, mut origins, limit) = (vec![State::new()], Vec::new(), self.work + budget);
        for (level, layer) in layers.iter().enumerate() {
            query.deadline.check()?;
            let bytes = self.representatives(layer, query.model);
            let work = states.len() * bytes.len() * (layer.steps.len() + STATE_WORK);
            // States seldom get fewer, so this much is to be expected of every layer that is left.
            if self.work + work * (layers.len() - level) > limit {
                return Ok(None);
            }
            self.work += work;
            let reached: Vec<Origin>;
            (states, reached) = self.advance(layer, &states, &bytes).into_iter().unzip();
            match states.len() {
                0 => return Ok(Some(Verdict::Unsat(None))),
                1..=MOST_STATES => origins.push(reached),
                _ => return Ok(None),
            }
        }
        let (mut solution, mut state) = (Solution::default(), 0);
        for (layer, reached) in layers.iter().zip(origins).rev() {
            solution.set(&layer.array, layer.index, reached[state].byte);
            state = reached[state].state as usize;
        }
        Ok(Some(Verdict::Sat(solution)))
    }
}

impl Stage for Scan {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.goal_inputs.byte_count() < FEWEST_BYTES {
            return Ok(None);
        }
        let conditions = query.conditions();
        // The SAT stage's next try is long, and seldom does better on a scan.
        let budget = query.effort.next().share_of(self.budget);
        let (passed, spent) = &self.passed;
        if budget <= *spent && passed.iter().eq(conditions.iter().copied()) {
            return Ok(None);
        }
        let layers = layers_of(&conditions);
        let steps = layers.iter().flatten().map(|layer| layer.steps.len());
        self.work += steps.sum::<usize>() * STEP_WORK;
        let verdict = layers.map(|layers| self.search(query, &layers, budget));
        let verdict = verdict.transpose()?.flatten();
        if verdict.is_none() {
            self.passed = (conditions.into_iter().cloned().collect(), budget);
        }
        Ok(verdict)
    }

    fn work(&self) -> u64 {
        self.work as u64
    }
}
