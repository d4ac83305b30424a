//! Compares the chain's answers with a second solver's.
//!
//! Invariant: a wrong answer becomes a failure that names its stage and shows the query.

use klee_expr::{Model, kquery};

use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Backend, SolverConfig, SolverError, StageKind, Unknown, backend};

pub struct Check {
    name: String,
    solver: Box<dyn Stage>,
    only_core: bool,
}

impl Check {
    pub fn all_of(config: &SolverConfig) -> Result<Vec<Self>, SolverError> {
        let of_stages = config.check_stages.then_some((&Backend::Boolector, false));
        let of_core = config.crosscheck.as_ref().map(|backend| (backend, true));
        let start = |(backend, only_core): (&Backend, bool)| {
            Ok(Self {
                name: backend.to_string(),
                solver: backend::start(backend, &config.logs)?,
                only_core,
            })
        };
        of_stages.into_iter().chain(of_core).map(start).collect()
    }

    /// `found` is the model that `stage` gave, or `None` if it said that there is none.
    pub fn run(
        &mut self,
        query: &Query,
        stage: StageKind,
        found: Option<&Model>,
    ) -> Result<(), Unknown> {
        if self.only_core && !stage.is_core() {
            return Ok(());
        }
        let fail = |fault: String| {
            let mut conditions = query.constraints.to_vec();
            conditions.push(query.goal.clone());
            let conditions = kquery::path_condition(&conditions, &kquery::Style::default());
            let stage = stage.name();
            Err(Unknown::Failed(format!(
                "solver stage '{stage}' {fault}:\n{conditions}"
            )))
        };
        let path = query.constraints.iter().map(|constraint| &constraint.term);
        if found.is_some_and(|model| !model.holds_all(path.chain([query.goal]))) {
            return fail("gave a model that does not satisfy the query".into());
        }
        match (self.solver.solve(query)?, found) {
            (Some(Verdict::Sat(_)), Some(_)) | (Some(Verdict::Unsat(_)), None) => Ok(()),
            (_, Some(_)) => fail(format!("says sat, and {} does not", self.name)),
            (_, None) => fail(format!("says unsat, and {} does not", self.name)),
        }
    }
}
