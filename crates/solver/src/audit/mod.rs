//! Holds the queries of a log against Boolector: their recorded answers, each stage on its own, and
//! a second solver.
//!
//! Invariant: an answer counts as right only if Boolector gave the same and its model, if it has
//! one, satisfies the query. A query that either side did not decide counts as unknown.

mod question;
mod sample;
mod score;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use klee_expr::{Model, Term, Terms};
use rustc_hash::FxHashMap;

use crate::chain::{self, Stages};
use crate::deadline::Deadline;
use crate::lanes::Lanes;
use crate::query::{Groups, Query};
use crate::stage::{Feedback, Stage, Verdict};
use crate::{
    Answer, Backend, Constraints, Effort, Interrupt, Solver, SolverConfig, SolverError, StageKind,
    backend,
};
pub use sample::Quotas;
use sample::Sample;
use score::Reply;
pub use score::{Coverage, Score};

pub struct Audit {
    context: SharedContext,
    /// Finds the model of the path that the stages start from, which a log does not give.
    solver: Solver,
    stages: Vec<AuditedStage>,
    boolector: AuditedStage,
    second: Option<(AuditedStage, Sample)>,
    recorded: Score,
    sample: Sample,
    questions: FxHashMap<Term, AuditStatus>,
    coverage: Coverage,
}

/// What is known of a question that has been seen before.
#[derive(Clone, Copy)]
enum AuditStatus {
    LeftOut,
    /// Whether Boolector satisfied it, unless it gave no answer.
    Checked(Option<bool>),
}

struct AuditedStage {
    stage: Box<dyn Stage>,
    score: Score,
}

/// What the queries to all stages have in common.
struct SharedContext {
    terms: Terms,
    lanes: RefCell<Lanes>,
    independence: bool,
    max_query_time: Option<Duration>,
}

impl Audit {
    /// The second solver is `config.crosscheck`.
    pub fn new(config: &SolverConfig, terms: Terms, quotas: Quotas) -> Result<Self, SolverError> {
        let start = |backend: &Backend| {
            let stage = backend::start(backend, &config.logs)?;
            Ok(AuditedStage::new(&backend.to_string(), stage))
        };
        let second = config.crosscheck.as_ref().map(start).transpose()?;
        let unchecked = SolverConfig {
            crosscheck: None,
            ..config.clone()
        };
        Ok(Self {
            solver: Solver::new(&unchecked, terms.clone(), Interrupt::default())?,
            context: SharedContext {
                terms,
                lanes: RefCell::default(),
                independence: config.independence,
                max_query_time: config.max_query_time,
            },
            stages: AuditedStage::all_before_back_end(chain::assemble(config)?),
            boolector: start(&Backend::Boolector)?,
            second: second.map(|second| (second, Sample::new(quotas.second))),
            recorded: Score::new("recorded"),
            sample: Sample::new(quotas.boolector),
            questions: FxHashMap::default(),
            coverage: Coverage::default(),
        })
    }

    /// Checks one query about a path, and returns a line for each fault.
    /// `recorded` is whether the log says that the goal is feasible.
    pub fn check(
        &mut self,
        constraints: &[Term],
        goal: &Term,
        recorded: Option<bool>,
    ) -> Vec<String> {
        let mut faults = Vec::new();
        let question = question::of(&self.context.terms, constraints, goal);
        let status = self.questions.get(&question).copied().unwrap_or_else(|| {
            let status = self.meet(&question, &mut faults);
            self.questions.insert(question, status);
            status
        });
        self.coverage.queries += 1;
        if let AuditStatus::Checked(truth) = status {
            self.coverage.checked_queries += 1;
            let reply = recorded.map_or(Reply::Unknown, Reply::Answer);
            faults.extend(self.recorded.count(reply, truth));
            self.examine_stages(constraints, goal, truth, &mut faults);
        }
        faults
    }

    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    pub fn scores(&self) -> impl Iterator<Item = &Score> {
        let second = self.second.iter().map(|(second, _)| second);
        let audited_stages = self.stages.iter().chain([&self.boolector]).chain(second);
        std::iter::once(&self.recorded).chain(audited_stages.map(|audited| &audited.score))
    }

    /// Gives a new question to Boolector and the second solver, if it is in their samples.
    fn meet(&mut self, question: &Term, faults: &mut Vec<String>) -> AuditStatus {
        self.coverage.questions += 1;
        if !self.sample.takes_next() {
            return AuditStatus::LeftOut;
        }
        self.coverage.checked_questions += 1;
        let (path, model) = (Constraints::default(), Model::default());
        let ask = |solver: &mut AuditedStage| {
            let result = (self.context)
                .with_query(&path, &model, question, |query| solver.stage.solve(query));
            Reply::of(&result, &model, &[], question)
        };
        let reply = ask(&mut self.boolector);
        let truth = reply.answer();
        faults.extend(self.boolector.score.count(reply, truth));
        if let Some((second, sample)) = &mut self.second
            && sample.takes_next()
        {
            let reply = ask(second);
            faults.extend(second.score.count(reply, truth));
        }
        AuditStatus::Checked(truth)
    }

    fn examine_stages(
        &mut self,
        constraints: &[Term],
        goal: &Term,
        truth: Option<bool>,
        faults: &mut Vec<String>,
    ) {
        // As in the engine, a stage is asked only about a goal on input that the model misses.
        let terms = &self.context.terms;
        let model = match self.solver.satisfy_all(constraints, &terms.not(goal)) {
            Answer::Sat(model) if !goal.inputs().is_empty() => model,
            Answer::Unsat if truth == Some(false) => {
                return faults.push("the path's constraints contradict each other".into());
            }
            _ => return,
        };
        if model.holds(goal) || !model.holds_all(constraints) {
            return faults.push("the chain gave a model that does not satisfy the path".into());
        }
        self.coverage.staged_queries += 1;
        let mut path = Constraints::default();
        for constraint in constraints {
            path.add(terms, constraint.clone());
        }

        let mut first_right = None;
        for (position, audited) in self.stages.iter_mut().enumerate() {
            let result =
                (self.context).with_query(&path, &model, goal, |query| audited.stage.solve(query));
            let reply = Reply::of(&result, &model, constraints, goal);
            if first_right.is_none() && truth.is_some() && reply.answer() == truth {
                first_right = result.ok().flatten().map(|verdict| (position, verdict));
            }
            faults.extend(audited.score.count(reply, truth));
        }
        if let Some((position, verdict)) = first_right {
            let teach =
                |query: &Query| give_feedback(&mut self.stages[..position], query, &verdict);
            self.context.with_query(&path, &model, goal, teach);
        }
    }
}

/// The stages that remember answers learn what they would in the chain.
fn give_feedback(stages: &mut [AuditedStage], query: &Query, verdict: &Verdict) {
    let found;
    let feedback = match verdict {
        Verdict::Sat(solution) => {
            found = solution.over(query.model);
            Feedback::Sat(&found)
        }
        Verdict::Unsat(refutation) => Feedback::Unsat(refutation.as_deref()),
    };
    for audited in stages {
        audited.stage.learn(query, &feedback);
    }
}

impl AuditedStage {
    fn new(name: &str, stage: Box<dyn Stage>) -> Self {
        let score = Score::new(name);
        Self { stage, score }
    }

    fn all_before_back_end(stages: Stages) -> Vec<Self> {
        (stages.into_iter())
            .filter(|(kind, _)| *kind != StageKind::Backend)
            .map(|(kind, stage)| Self::new(kind.name(), stage))
            .collect()
    }
}

impl SharedContext {
    /// Gives `ask` a query with a time limit of its own.
    fn with_query<Value>(
        &self,
        constraints: &Constraints,
        model: &Model,
        goal: &Term,
        ask: impl FnOnce(&Query) -> Value,
    ) -> Value {
        let deadline = Deadline {
            interrupt: Interrupt::default(),
            expiry: (self.max_query_time).and_then(|limit| Instant::now().checked_add(limit)),
            memory: None,
        };
        ask(&Query {
            terms: &self.terms,
            constraints,
            model,
            goal,
            goal_inputs: &goal.borrow_inputs(),
            effort: Effort::Full,
            largest_tie: None,
            deadline: &deadline,
            independence: self.independence,
            may_be_continued: false,
            lanes: &self.lanes,
            groups: Groups::default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use klee_basic::CompareOp;

    use super::*;
    use crate::Unknown;
    use crate::stage::Solution;

    struct Fixed(fn() -> Result<Option<Verdict>, Unknown>);

    impl Stage for Fixed {
        fn solve(&mut self, _query: &Query) -> Result<Option<Verdict>, Unknown> {
            self.0()
        }
    }

    #[test]
    fn a_stage_is_judged_even_behind_one_that_answers() {
        let unchanged = || Ok(Some(Verdict::Sat(Solution::default())));
        let refuted = || Ok(Some(Verdict::Unsat(None)));
        // The counts are of sat, unsat, passed, unknown and wrong.
        let cases = [
            ("a right refutation", Fixed(refuted), 9, [0, 1, 0, 0, 0]),
            ("a wrong refutation", Fixed(refuted), 3, [0, 0, 0, 0, 1]),
            ("a bad model", Fixed(unchanged), 3, [0, 0, 0, 0, 1]),
            ("no answer", Fixed(|| Ok(None)), 3, [0, 0, 1, 0, 0]),
            (
                "a timeout",
                Fixed(|| Err(Unknown::Timeout)),
                3,
                [0, 0, 0, 1, 0],
            ),
        ];
        for (name, stage, wanted_value, expected) in cases {
            let terms = Terms::new();
            let byte = terms.read_at(&terms.input("a", 1), 0);
            let compare = |op, value| terms.compare(op, &byte, &terms.word(8, value));
            let quotas = Quotas {
                boolector: 1,
                second: 1,
            };
            let mut audit = Audit::new(&SolverConfig::default(), terms.clone(), quotas).unwrap();
            audit.stages.push(AuditedStage::new(name, Box::new(stage)));
            let (path, goal) = (
                [compare(CompareOp::Ult, 5)],
                compare(CompareOp::Eq, wanted_value),
            );
            let faults = audit.check(&path, &goal, None);
            let score = &audit.stages.last().unwrap().score;
            assert_eq!(score.counts(), expected, "{name}");
            assert_eq!(faults.len() as u64, score.wrong, "{name}");
        }
    }
}
