//! The solver through its public interface.

mod accounts;
mod agreement;
mod audit;
mod backends;
mod corners;
mod large;
mod limits;
mod logs;
mod paths;
mod stages;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Array, Model, Term, Terms};
use klee_solver::{Answer, Constraints, Interrupt, Solver, SolverConfig, StageKind, Unknown};
use klee_solver_options::SolverOptions;

/// A path, with the solver that extends it.
struct Path {
    terms: Terms,
    solver: Solver,
    constraints: Constraints,
    model: Model,
}

impl Path {
    fn new(terms: &Terms, config: &SolverConfig) -> Self {
        Self {
            terms: terms.clone(),
            solver: Solver::new(config, terms.clone(), Interrupt::default()).unwrap(),
            constraints: Constraints::default(),
            model: Model::default(),
        }
    }

    /// A model of the path and the goal, which is checked, or `None` if there is none.
    fn try_solve(&mut self, goal: &Term) -> Result<Option<Model>, Unknown> {
        match self.solver.satisfy(&self.constraints, &self.model, goal) {
            Answer::Sat(model) => {
                let constraints = self.constraints.to_vec();
                let holds = model.holds_all(constraints.iter().chain([goal]));
                assert!(holds, "{model:?} fails {goal} or {constraints:?}");
                Ok(Some(model))
            }
            Answer::Unsat => Ok(None),
            Answer::Unknown(unknown) => Err(unknown),
        }
    }

    fn is_feasible(&mut self, goal: &Term) -> bool {
        let found = self.try_solve(goal);
        found
            .unwrap_or_else(|unknown| panic!("{unknown}"))
            .is_some()
    }

    fn assume(&mut self, condition: &Term) {
        let Answer::Sat(model) = self
            .solver
            .satisfy(&self.constraints, &self.model, condition)
        else {
            panic!("{condition} should be feasible");
        };
        self.model = model;
        self.constraints.add(&self.terms, condition.clone());
    }

    fn hits(&self, stage: StageKind) -> u64 {
        self.solver.statistics().stage(stage).hits
    }
}

fn options(words: &[&str]) -> SolverOptions {
    #[derive(clap::Parser)]
    struct Tool {
        #[command(flatten)]
        solver: SolverOptions,
    }
    let words = ["tool"].iter().chain(words);
    let parsed = klee_cli::try_parse_from::<Tool>(words);
    parsed.unwrap().options.solver
}

/// A chain of just these stages and Boolector.
fn only(stages: &[StageKind]) -> SolverConfig {
    SolverConfig {
        stages: stages.iter().copied().collect(),
        ..SolverConfig::default()
    }
}

/// The little-endian word of `count` bytes at `start`.
fn word_at(terms: &Terms, array: &Array, start: u32, count: u32) -> Term {
    let bytes = (start..start + count).map(|index| terms.read_at(array, index));
    bytes.reduce(|low, high| terms.concat(&high, &low)).unwrap()
}

fn variable(terms: &Terms, name: &str, bytes: u32) -> Term {
    word_at(terms, &terms.input(name, bytes), 0, bytes)
}

fn compare_with(terms: &Terms, term: &Term, op: CompareOp, value: u64) -> Term {
    terms.compare(op, term, &terms.word(term.width(), value))
}

/// Whether two numbers of `bytes` bytes, both above 1, have this product.
fn has_factors(terms: &Terms, product: u64, bytes: u32) -> Term {
    let [left, right] =
        ["left", "right"].map(|name| terms.resize(&variable(terms, name, bytes), 64, false));
    let proper = [&left, &right].map(|factor| compare_with(terms, factor, CompareOp::Ugt, 1));
    let actual = terms.binary(BinaryOp::Mul, &left, &right);
    let is_product = compare_with(terms, &actual, CompareOp::Eq, product);
    terms.and(&is_product, &terms.and(&proper[0], &proper[1]))
}
