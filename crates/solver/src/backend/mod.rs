//! The solvers that can end the chain or check it.
//!
//! Invariant: a back end never passes a query on, and its failure costs only that query.

mod boolector;
mod footprint;
mod forked;
mod process;

use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Backend, LogConfig, SolverConfig, SolverError, Unknown};

pub fn start(backend: &Backend, logs: &LogConfig) -> Result<Box<dyn Stage>, SolverError> {
    Ok(match backend {
        Backend::Boolector => Box::<boolector::BoolectorBackend>::default(),
        Backend::Process { program, arguments } => {
            Box::new(process::ProcessBackend::new(program, arguments, logs)?)
        }
        Backend::Dummy => Box::new(Dummy),
    })
}

/// The chain's own back end, which alone is held to the limit on memory.
pub fn start_last_stage(config: &SolverConfig) -> Result<Box<dyn Stage>, SolverError> {
    match &config.backend {
        Backend::Boolector => Ok(Box::new(boolector::BoolectorBackend::new(
            config.max_query_megabytes,
        ))),
        other => start(other, &config.logs),
    }
}

struct Dummy;

impl Stage for Dummy {
    fn solve(&mut self, _query: &Query) -> Result<Option<Verdict>, Unknown> {
        Err(Unknown::Failed("the dummy solver fails every query".into()))
    }
}
