//! What a caller can choose about a solver.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::{LogConfig, MemoryGauge, StageKind};

#[derive(Clone, Debug)]
pub struct SolverConfig {
    /// The stages that come before the back end. They run in the order of [`StageKind::ALL`].
    pub stages: StageSet,
    /// Whether a query sees only the constraints that are connected to it.
    pub independence: bool,
    /// The conflicts after which the SAT stage leaves a query to the back end.
    pub conflict_budget: u32,
    pub backend: Backend,
    pub max_query_time: Option<Duration>,
    /// Boolector is not given a query whose circuit alone would take more memory than this.
    pub max_query_megabytes: Option<u64>,
    /// A query fails once this shows the process to be over its limit.
    pub memory: Option<Arc<MemoryGauge>>,
    /// Checks every answer against Boolector and every model by evaluation.
    pub check_stages: bool,
    /// A second solver that must agree with each answer of the SAT stage and the back end.
    pub crosscheck: Option<Backend>,
    pub logs: LogConfig,
}

impl Default for SolverConfig {
    fn default() -> Self {
        Self {
            stages: StageKind::ALL.into_iter().collect(),
            independence: true,
            conflict_budget: 20_000,
            backend: Backend::Boolector,
            max_query_time: None,
            max_query_megabytes: None,
            memory: None,
            check_stages: false,
            crosscheck: None,
            logs: LogConfig::default(),
        }
    }
}

/// A set of stages; empty by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageSet([bool; StageKind::ALL.len()]);

impl StageSet {
    pub fn contains(self, stage: StageKind) -> bool {
        self.0[stage as usize]
    }

    pub fn remove(&mut self, stage: StageKind) {
        self.0[stage as usize] = false;
    }
}

impl FromIterator<StageKind> for StageSet {
    fn from_iter<Stages: IntoIterator<Item = StageKind>>(stages: Stages) -> Self {
        let mut set = Self::default();
        for stage in stages {
            set.0[stage as usize] = true;
        }
        set
    }
}

/// A solver that can answer any query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backend {
    Boolector,
    /// A program that reads an SMT-LIB script on its standard input.
    Process {
        program: String,
        arguments: Vec<String>,
    },
    /// Fails every query.
    Dummy,
}

impl Backend {
    pub fn z3() -> Self {
        Self::Process {
            program: "z3".into(),
            arguments: vec!["-smt2".into(), "-in".into()],
        }
    }

    pub fn cvc5() -> Self {
        Self::Process {
            program: "cvc5".into(),
            arguments: vec!["--lang=smt2".into()],
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Boolector => "Boolector",
            Self::Process { program, .. } if program == "z3" => "Z3",
            Self::Process { program, .. } => program,
            Self::Dummy => "dummy",
        })
    }
}
