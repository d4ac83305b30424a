//! The command line.

use std::path::PathBuf;

use anyhow::{Result, bail};
use klee_cli::{Jobs, NoEffect};
use klee_queries::Evaluation;
use klee_solver::{LogConfig, Quotas};
use klee_solver_options::SolverOptions;

/// Solves or reprints the queries in a KQuery file, such as a query log of klee.
#[derive(Debug, clap::Parser)]
#[command(name = "kleaver", next_help_heading = klee_cli::FIRST_TOPIC)]
#[command(args = klee_cli::no_effect(&[
    NoEffect::Choice("optimize-array", &["all", "index", "value"]),
    NoEffect::Flag("debug-dump-stp-queries"),
    NoEffect::Flag("rewrite-equalities"),
]))]
pub struct Options {
    /// The queries, plain or gzipped; - is standard input.
    #[arg(value_name = "FILE", default_value = "-")]
    pub file: PathBuf,

    /// Solve each query. This is what happens if no other action is chosen.
    #[arg(long)]
    evaluate: bool,
    /// Print the queries as KQuery.
    #[arg(long)]
    print_ast: bool,
    /// Print the queries as SMT-LIB scripts.
    #[arg(long)]
    print_smtlib: bool,
    /// Print the file's tokens.
    #[arg(long)]
    print_tokens: bool,
    /// Hold a log's answers, each stage on its own and --debug-crosscheck-core-solver against Boolector.
    #[arg(long)]
    audit: bool,

    /// Solve on this many threads, or on one for each core with auto.
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: Jobs,
    /// Compare each answer with the one recorded in the log, and fail if any differs.
    #[arg(long)]
    pub check_answers: bool,
    /// Print how many queries each stage of the solver answered, and its time.
    #[arg(long)]
    pub print_stages: bool,
    /// Audit only the first N distinct questions, every second of the next N, and so on.
    #[arg(long, value_name = "N")]
    audit_sample: Option<u64>,
    /// Give the second solver only such a sample of the audited questions.
    #[arg(long, value_name = "N")]
    audit_crosscheck_sample: Option<u64>,
    /// Whether printed terms are simplified; the default keeps them as they are written.
    #[arg(long, value_name = "BUILDER", default_value = "default")]
    pub builder: Builder,
    /// The existing directory for query logs.
    #[arg(long, value_name = "DIR")]
    #[arg(default_value_os_t = LogConfig::default().directory)]
    query_log_dir: PathBuf,
    /// Forget the declared arrays after each query.
    #[arg(long)]
    pub clear_array_decls_after_query: bool,

    #[command(flatten)]
    pub solver: SolverOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Evaluate,
    PrintAst,
    PrintSmtLib,
    PrintTokens,
    Audit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Builder {
    Default,
    ConstantFolding,
    Simplify,
}

impl Options {
    pub fn to_evaluation(&self) -> Evaluation {
        let mut solver = self.solver.to_config();
        solver.logs.directory.clone_from(&self.query_log_dir);
        Evaluation {
            solver,
            jobs: self.jobs.0,
            checks_answers: self.check_answers,
        }
    }

    pub fn to_quotas(&self) -> Quotas {
        Quotas {
            boolector: self.audit_sample.unwrap_or(u64::MAX),
            second: self.audit_crosscheck_sample.unwrap_or(u64::MAX),
        }
    }

    pub fn action(&self) -> Result<Action> {
        let actions = [
            (self.evaluate, Action::Evaluate),
            (self.print_ast, Action::PrintAst),
            (self.print_smtlib, Action::PrintSmtLib),
            (self.print_tokens, Action::PrintTokens),
            (self.audit, Action::Audit),
        ];
        let mut chosen = actions.into_iter().filter(|(is_chosen, _)| *is_chosen);
        match (chosen.next(), chosen.next()) {
            (None, _) => Ok(Action::Evaluate),
            (Some((_, action)), None) => Ok(action),
            _ => bail!(
                "choose one of --evaluate, --print-ast, --print-smtlib, --print-tokens and --audit"
            ),
        }
    }
}
