//! Solves questions about a gate graph with one incremental CaDiCaL.
//!
//! Invariant: the shared SAT solver holds only the definitions of gates. What a query asks for is
//! assumed, never asserted, so everything it learns stays true for later queries. A long search has a
//! solver of its own, which can simplify by what it is told.

use super::gates::{Bit, Gate, Gates};
use crate::Unknown;
use crate::deadline::Deadline;

/// Loading a gate costs about as much as assigning this many.
const LOAD_COST: usize = 16;
/// Starting an instance costs about as much as assigning this many gates.
const START_COST: usize = 4000;
const GATES_BETWEEN_POLLS: usize = 4096;
/// CaDiCaL does not poll during a series of conflicts, which on more gates than this can last seconds.
const MOST_GATES_TO_STOP_SOON: usize = 1 << 15;
/// The budget of conflicts is divided by how many times a circuit has this many gates, but at most by
/// the second number.
const GATES_PER_BUDGET: usize = 1 << 14;
const LEAST_PART_OF_BUDGET: usize = 16;
const STACK_SIZE: usize = 8 << 20;

pub enum Outcome {
    /// The value of each input that the assumptions depend on, by its number.
    Sat(Vec<(u32, bool)>),
    /// The positions of assumptions that contradict each other.
    Unsat(Vec<usize>),
    OverBudget,
    TooLarge,
}

#[derive(Default)]
pub struct SatSolver {
    instance: Option<Instance>,
    /// The solver of a search that may be continued, with what it has been told to be true.
    dedicated: Option<(Vec<Bit>, Instance)>,
    /// For each gate, the number of the last query that reached it.
    reached_by: Vec<u64>,
    queries: u64,
    last_cone_size: usize,
    /// How many conflicts the last query took.
    conflicts: u64,
}

struct Instance {
    cadical: cadical::Solver<Monitor>,
    /// For each gate, its variable, or 0 while it is not loaded.
    variables: Vec<i32>,
    loaded: usize,
    /// A solution assigns every loaded gate. This counts those that its query did not need.
    wasted_assignments: usize,
}

/// Stops a search at the deadline, and counts its conflicts by the clauses that it learns.
struct Monitor {
    deadline: Deadline,
    conflicts: u64,
}

impl cadical::Callbacks for Monitor {
    fn terminate(&mut self) -> bool {
        self.deadline.check().is_err()
    }

    fn max_length(&self) -> i32 {
        i32::MAX
    }

    fn learn(&mut self, _: &[i32]) {
        self.conflicts += 1;
    }
}

/// A conflict takes the longer the more gates there are, so a large circuit gets fewer of them.
fn conflicts_on(gates: usize, budget: u32) -> u32 {
    budget.div_ceil((gates / GATES_PER_BUDGET).clamp(1, LEAST_PART_OF_BUDGET) as u32)
}

impl SatSolver {
    pub fn solve(
        &mut self,
        gates: &Gates,
        assumptions: &[Bit],
        conflict_budget: u32,
        most_gates: usize,
        deadline: &Deadline,
    ) -> Result<Outcome, Unknown> {
        let cone = self.cone(gates, assumptions);
        (self.last_cone_size, self.conflicts) = (cone.len(), 0);
        if cone.len() > most_gates {
            return Ok(Outcome::TooLarge);
        }
        let restart_cost = START_COST + LOAD_COST * cone.len();
        self.instance
            .take_if(|instance| instance.wasted_assignments + instance.loaded > restart_cost);
        let mut instance = self.instance.take().unwrap_or_else(Instance::new);
        instance.load_all(gates, &cone, conflict_budget, deadline)?;
        let literals: Vec<i32> = (assumptions.iter().map(|bit| instance.literal(*bit))).collect();
        let (mut instance, answer) = instance.search(&literals, deadline)?;
        self.conflicts = instance.conflicts();
        let outcome = match answer {
            Some(true) => {
                instance.wasted_assignments += instance.loaded - cone.len();
                Outcome::Sat(instance.inputs(gates, &cone))
            }
            Some(false) => {
                let has_failed = |at: &usize| instance.cadical.failed(literals[*at]);
                Outcome::Unsat((0..literals.len()).filter(has_failed).collect())
            }
            // The instance is dropped, as the many clauses of a hard query would slow the easy ones.
            None => return deadline.check().map(|()| Outcome::OverBudget),
        };
        self.instance = Some(instance);
        Ok(outcome)
    }

    /// Like [`Self::solve`], but goes on from the last such search if that was for the same facts.
    pub fn search_on(
        &mut self,
        gates: &Gates,
        facts: &[Bit],
        conflict_budget: u32,
        deadline: &Deadline,
    ) -> Result<Outcome, Unknown> {
        let cone = self.cone(gates, facts);
        self.last_cone_size = cone.len();
        let earlier = self.dedicated.take().filter(|(known, _)| known == facts);
        let (is_new, (facts, mut instance)) = (
            earlier.is_none(),
            earlier.unwrap_or_else(|| (facts.to_vec(), Instance::new())),
        );
        instance.load_all(gates, &cone, conflict_budget, deadline)?;
        for fact in facts.iter().filter(|_| is_new) {
            instance.add(&[&[instance.literal(*fact)]]);
        }
        let (mut instance, answer) = instance.search(&[], deadline)?;
        self.conflicts = instance.conflicts();
        Ok(match answer {
            Some(true) => Outcome::Sat(instance.inputs(gates, &cone)),
            Some(false) => Outcome::Unsat((0..facts.len()).collect()),
            None => {
                deadline.check()?;
                self.dedicated = Some((facts, instance));
                Outcome::OverBudget
            }
        })
    }

    /// How many gates the last query depended on, and how many conflicts it took.
    pub fn last_cost(&self) -> (usize, u64) {
        (self.last_cone_size, self.conflicts)
    }

    /// The gates that `roots` depend on, each after its operands.
    fn cone(&mut self, gates: &Gates, roots: &[Bit]) -> Vec<usize> {
        self.queries += 1;
        self.reached_by.resize(gates.len(), 0);
        let mut cone = Vec::new();
        let mut pending: Vec<(usize, bool)> = roots.iter().map(|bit| (bit.gate(), false)).collect();
        while let Some((gate, operands_done)) = pending.pop() {
            if operands_done {
                cone.push(gate);
            } else if self.reached_by[gate] != self.queries {
                self.reached_by[gate] = self.queries;
                pending.push((gate, true));
                let operands = gates.get(gate).operands();
                pending.extend(operands.iter().map(|bit| (bit.gate(), false)));
            }
        }
        cone
    }
}

impl Instance {
    fn new() -> Self {
        Self {
            cadical: cadical::Solver::new(),
            variables: Vec::new(),
            loaded: 0,
            wasted_assignments: 0,
        }
    }

    /// A variable stands for the negation of its gate. CaDiCaL tries true first, and inputs that
    /// are mostly zero make the more readable tests.
    fn literal(&self, bit: Bit) -> i32 {
        let variable = self.variables[bit.gate()];
        if bit.is_negated() {
            variable
        } else {
            -variable
        }
    }

    /// Gets ready for a search of the gates in `cone`.
    fn load_all(
        &mut self,
        gates: &Gates,
        cone: &[usize],
        conflict_budget: u32,
        deadline: &Deadline,
    ) -> Result<(), Unknown> {
        self.variables.resize(gates.len(), 0);
        for chunk in cone.chunks(GATES_BETWEEN_POLLS) {
            deadline.check()?;
            chunk.iter().for_each(|gate| self.load(gates, *gate));
        }
        self.cadical.set_callbacks(Some(Monitor {
            deadline: deadline.clone(),
            conflicts: 0,
        }));
        let conflicts = conflicts_on(cone.len(), conflict_budget);
        (self
            .cadical
            .set_limit("conflicts", conflicts.try_into().unwrap_or(i32::MAX)))
        .expect("CaDiCaL can limit conflicts");
        Ok(())
    }

    /// Whether the clauses can hold with `assumptions`, unless the budget runs out first.
    ///
    /// A large instance searches on a thread, which is left to end by itself at the deadline.
    fn search(
        mut self,
        assumptions: &[i32],
        deadline: &Deadline,
    ) -> Result<(Self, Option<bool>), Unknown> {
        if self.loaded <= MOST_GATES_TO_STOP_SOON {
            let answer = self.cadical.solve_with(assumptions.iter().copied());
            return Ok((self, answer));
        }
        let assumptions = assumptions.to_vec();
        deadline.run_on_thread(STACK_SIZE, move || {
            let answer = self.cadical.solve_with(assumptions);
            (self, answer)
        })
    }

    fn conflicts(&mut self) -> u64 {
        self.cadical.get_callbacks().map_or(0, |it| it.conflicts)
    }

    fn load(&mut self, gates: &Gates, gate: usize) {
        if self.variables[gate] != 0 {
            return;
        }
        self.loaded += 1;
        self.variables[gate] = self.loaded as i32;
        let out = -self.variables[gate];
        match *gates.get(gate) {
            Gate::False => self.add(&[&[-out]]),
            Gate::Input(_) => {}
            Gate::And(operands) => {
                let [left, right] = operands.map(|bit| self.literal(bit));
                self.add(&[&[-out, left], &[-out, right], &[out, -left, -right]]);
            }
            Gate::Xor(operands) => {
                let [left, right] = operands.map(|bit| self.literal(bit));
                self.add(&[&[-out, left, right], &[-out, -left, -right]]);
                self.add(&[&[out, -left, right], &[out, left, -right]]);
            }
            Gate::Select(operands) => {
                let [condition, then, otherwise] = operands.map(|bit| self.literal(bit));
                for (chosen, value) in [(condition, then), (-condition, otherwise)] {
                    self.add(&[&[-chosen, -value, out], &[-chosen, value, -out]]);
                }
            }
            Gate::Majority(operands) => {
                let [first, second, third] = operands.map(|bit| self.literal(bit));
                for (left, right) in [(first, second), (first, third), (second, third)] {
                    self.add(&[&[-left, -right, out], &[left, right, -out]]);
                }
            }
        }
    }

    fn add(&mut self, clauses: &[&[i32]]) {
        for clause in clauses {
            self.cadical.add_clause(clause.iter().copied());
        }
    }

    fn inputs(&self, gates: &Gates, cone: &[usize]) -> Vec<(u32, bool)> {
        let input = |gate: &usize| match gates.get(*gate) {
            Gate::Input(number) => {
                let is_set = self.cadical.value(self.variables[*gate]) == Some(false);
                Some((*number, is_set))
            }
            _ => None,
        };
        cone.iter().filter_map(input).collect()
    }
}
