//! Solves the queries on worker threads while the file is being read.
//!
//! Invariant: batches are dealt to the workers in turn and collected in the same turn, through
//! bounded queues. So answers come in the file's order, and the same in every run.
//! Counterexamples can differ with the number of workers.
//!
//! A file gives no model of its constraints, so they are solved one by one, as on a path. The
//! statistics count those steps too.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use anyhow::{Result, ensure};
use klee_expr::kquery::Statement;
use klee_expr::{Query, Terms};
use klee_solver::{Answer, Interrupt, Solver, SolverConfig, SolverStatistics, Unknown};

use crate::input::Statements;
use crate::recorded::{Comparison, Recorded};

/// How many queries a worker gets at once. Neighbouring queries are alike, so several pay.
const BATCH_SIZE: usize = 32;
const QUEUE_LENGTH: usize = 4;

struct Task {
    number: u64,
    query: Query,
    recorded: Option<Recorded>,
}

/// What a worker has to say about one batch.
#[derive(Default)]
struct Report {
    answers: String,
    complaints: String,
    comparison: Comparison,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub solver: SolverConfig,
    pub jobs: NonZeroUsize,
    /// Whether to compare each answer with the one in the comments after its query.
    pub checks_answers: bool,
}

pub struct Totals {
    pub statistics: SolverStatistics,
    pub comparison: Comparison,
}

/// Writes each answer to `output`, and what is wrong with one to standard error.
pub fn evaluate(
    statements: &mut Statements,
    terms: &Terms,
    evaluation: &Evaluation,
    output: &mut impl Write,
) -> Result<Totals> {
    let directory = &evaluation.solver.logs.directory;
    ensure!(
        directory.is_dir(),
        "the directory for query logs, {}, does not exist",
        directory.display()
    );
    let interrupt = Interrupt::default();
    let mut statistics = SolverStatistics::default();
    let comparison = thread::scope(|scope| -> Result<Comparison> {
        let (mut queues, mut reports, mut workers) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..evaluation.jobs.get() {
            let (queue, batches) = sync_channel(QUEUE_LENGTH);
            let (reporter, report) = sync_channel(QUEUE_LENGTH);
            let (config, interrupt) = (&evaluation.solver, interrupt.clone());
            let work = move || work(config, terms, interrupt, batches, &reporter);
            workers.push(thread::Builder::new().spawn_scoped(scope, work)?);
            queues.push(queue);
            reports.push(report);
        }
        scope.spawn(move || distribute(statements, evaluation.checks_answers, &queues));
        let collected = collect(reports, output);
        // Whatever is still being solved has nobody to go to.
        interrupt.raise();
        for worker in workers {
            statistics += &worker.join().expect("a worker does not panic")?;
        }
        Ok(collected?)
    })?;
    Ok(Totals {
        statistics,
        comparison,
    })
}

/// Stops early if a worker has gone.
fn distribute(statements: &mut Statements, wants_records: bool, queues: &[SyncSender<Vec<Task>>]) {
    let mut queues = queues.iter().cycle();
    let mut send = |batch| queues.next().is_some_and(|queue| queue.send(batch).is_ok());
    let mut batch: Vec<Task> = Vec::new();
    for (number, statement) in statements {
        match statement {
            Statement::Query(query) => {
                if batch.len() == BATCH_SIZE && !send(std::mem::take(&mut batch)) {
                    return;
                }
                let recorded = None;
                batch.push(Task {
                    number,
                    query,
                    recorded,
                });
            }
            Statement::Comment(comment) if wants_records => {
                if let Some(task) = batch.last_mut().filter(|task| task.number + 1 == number) {
                    task.recorded = task.recorded.take().or_else(|| Recorded::parse(&comment));
                }
            }
            Statement::Comment(_) | Statement::Array { .. } => {}
        }
    }
    send(batch);
}

fn work(
    config: &SolverConfig,
    terms: &Terms,
    interrupt: Interrupt,
    batches: Receiver<Vec<Task>>,
    reporter: &SyncSender<Report>,
) -> Result<SolverStatistics> {
    let mut solver = Solver::new(config, terms.clone(), interrupt)?;
    for batch in batches {
        let mut report = Report::default();
        for task in batch {
            solve(&task, terms, &mut solver, &mut report);
        }
        if reporter.send(report).is_err() {
            break;
        }
    }
    solver.flush_logs()?;
    Ok(solver.statistics())
}

fn solve(task: &Task, terms: &Terms, solver: &mut Solver, report: &mut Report) {
    let Task {
        number,
        query,
        recorded,
    } = task;
    let answer = solver.satisfy_all(&query.constraints, &terms.not(&query.expression));
    report.answers += &format!(
        "Query {number}:\t{}\n",
        crate::answer::describe(query, &answer)
    );
    if let Answer::Unknown(Unknown::Failed(reason)) = &answer {
        report.complaints += &format!("kleaver: query {number}: {}\n", reason.trim_end());
    }
    let verdict = recorded
        .as_ref()
        .and_then(|recorded| Some((recorded, recorded.agrees(&answer, query, terms, solver)?)));
    match verdict {
        Some((_, true)) => report.comparison.agreeing += 1,
        Some((Recorded { text, .. }, false)) => {
            report.comparison.differing += 1;
            report.complaints +=
                &format!("kleaver: query {number}: the answer contradicts the recorded '{text}'\n");
        }
        None => report.comparison.unchecked += 1,
    }
}

fn collect(reports: Vec<Receiver<Report>>, output: &mut impl Write) -> io::Result<Comparison> {
    let mut comparison = Comparison::default();
    for report in reports
        .iter()
        .cycle()
        .map_while(|worker| worker.recv().ok())
    {
        output.write_all(report.answers.as_bytes())?;
        output.flush()?;
        eprint!("{}", report.complaints);
        comparison += report.comparison;
    }
    Ok(comparison)
}
