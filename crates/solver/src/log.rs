//! The query logs.
//!
//! Invariant: the solvers made from one configuration share its files, and a record reaches a file
//! whole, so workers never mix theirs.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use klee_expr::{Term, Terms, kquery, smtlib};

use crate::answer::Outcome;
use crate::{SolverError, Unknown};

/// A compressed log is a series of complete gzip members of about this much text, so one that is
/// cut short by a kill can still be read.
const MEMBER_SIZE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryLog {
    AllKQuery,
    AllSmtLib,
    CoreKQuery,
    CoreSmtLib,
}

impl QueryLog {
    pub const ALL: [Self; 4] = [
        Self::AllKQuery,
        Self::AllSmtLib,
        Self::CoreKQuery,
        Self::CoreSmtLib,
    ];

    /// The name by which `--use-query-log` asks for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::AllKQuery => "all:kquery",
            Self::AllSmtLib => "all:smt2",
            Self::CoreKQuery => "solver:kquery",
            Self::CoreSmtLib => "solver:smt2",
        }
    }

    fn file_name(self) -> &'static str {
        match self {
            Self::AllKQuery => "all-queries.kquery",
            Self::AllSmtLib => "all-queries.smt2",
            Self::CoreKQuery => "solver-queries.kquery",
            Self::CoreSmtLib => "solver-queries.smt2",
        }
    }

    fn is_core(self) -> bool {
        matches!(self, Self::CoreKQuery | Self::CoreSmtLib)
    }

    fn is_kquery(self) -> bool {
        matches!(self, Self::AllKQuery | Self::CoreKQuery)
    }
}

#[derive(Clone, Debug)]
pub struct LogConfig {
    pub directory: PathBuf,
    pub logs: Vec<QueryLog>,
    pub compress: bool,
    /// Queries that are quicker than this are left out.
    pub min_query_time: Duration,
    pub always_log_timeouts: bool,
    /// Writes every query before it is solved, and its answer after.
    pub before_solving: bool,
    /// The file for the scripts that are sent to a solver process.
    pub script_dump: Option<PathBuf>,
    pub kquery_style: kquery::Style,
    pub smtlib_style: smtlib::Style,
    pub open_files: OpenFiles,
}

impl Default for LogConfig {
    fn default() -> Self {
        Self {
            directory: ".".into(),
            logs: Vec::new(),
            compress: false,
            min_query_time: Duration::ZERO,
            always_log_timeouts: true,
            before_solving: false,
            script_dump: None,
            kquery_style: kquery::Style::default(),
            smtlib_style: smtlib::Style::default(),
            open_files: OpenFiles::default(),
        }
    }
}

impl LogConfig {
    /// Each log that is asked for, once, with its file.
    fn files(&self) -> impl Iterator<Item = (QueryLog, PathBuf)> {
        let all = QueryLog::ALL.iter();
        all.filter(|log| self.logs.contains(log)).map(|log| {
            let suffix = if self.compress { ".gz" } else { "" };
            let name = format!("{}{suffix}", log.file_name());
            (*log, self.directory.join(name))
        })
    }

    /// One line for each log, to tell the user where it is.
    pub fn announcements(&self) -> Vec<String> {
        let line = |(log, path): (QueryLog, PathBuf)| {
            let which = if log.is_core() {
                "queries that reach solver"
            } else {
                "all queries"
            };
            let format = if log.is_kquery() { ".kquery" } else { ".smt2" };
            format!("Logging {which} in {format} format to {}", path.display())
        };
        self.files().map(line).collect()
    }
}

/// The files that the solvers of one configuration, and of its clones, have opened.
#[derive(Clone, Debug, Default)]
pub struct OpenFiles(Arc<Mutex<Vec<(PathBuf, LogFile)>>>);

impl OpenFiles {
    pub(crate) fn open(&self, path: PathBuf, compress: bool) -> Result<LogFile, SolverError> {
        let mut files = lock(&self.0);
        if let Some((_, file)) = files.iter().find(|(opened, _)| *opened == path) {
            return Ok(file.clone());
        }
        let file = match File::create(&path) {
            Ok(file) => file,
            Err(cause) => return Err(SolverError::Log { path, cause }),
        };
        let file = LogFile(Arc::new(Mutex::new(Writer {
            path: path.clone(),
            file,
            compress,
            unwritten: String::new(),
            records: 0,
        })));
        files.push((path, file.clone()));
        Ok(file)
    }
}

fn lock<Value>(mutex: &Mutex<Value>) -> MutexGuard<'_, Value> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug)]
pub(crate) struct LogFile(Arc<Mutex<Writer>>);

#[derive(Debug)]
struct Writer {
    path: PathBuf,
    file: File,
    compress: bool,
    unwritten: String,
    records: u64,
}

impl Writer {
    fn append(&mut self, text: &str, at_once: bool) -> Result<(), Unknown> {
        self.unwritten.push_str(text);
        if self.compress && !at_once && self.unwritten.len() < MEMBER_SIZE {
            return Ok(());
        }
        let written = self.flush();
        written.map_err(|cause| {
            let path = self.path.clone();
            Unknown::Failed(SolverError::Log { path, cause }.to_string())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        let text = std::mem::take(&mut self.unwritten);
        if !self.compress {
            return self.file.write_all(text.as_bytes());
        }
        let mut member = GzEncoder::new(Vec::new(), Compression::fast());
        member.write_all(text.as_bytes())?;
        self.file.write_all(&member.finish()?)
    }
}

impl LogFile {
    pub fn append(&self, text: &str) -> Result<(), Unknown> {
        lock(&self.0).append(text, true)
    }
}

/// Writes one solver's queries to the logs of all queries, or to those of the core's.
pub(crate) struct Logger {
    config: LogConfig,
    terms: Terms,
    files: Vec<(QueryLog, LogFile)>,
    pub instructions: u64,
}

impl Logger {
    /// `None` if no such log is asked for.
    pub fn open(
        config: &LogConfig,
        terms: &Terms,
        is_core: bool,
    ) -> Result<Option<Self>, SolverError> {
        let files: Vec<_> = (config.files())
            .filter(|(log, _)| log.is_core() == is_core)
            .map(|(log, path)| Ok((log, config.open_files.open(path, config.compress)?)))
            .collect::<Result<_, _>>()?;
        Ok((!files.is_empty()).then(|| Self {
            config: config.clone(),
            terms: terms.clone(),
            files,
            instructions: 0,
        }))
    }

    /// Runs `solve` and logs it as the question whether the constraints rule the goal out.
    pub fn record(
        &self,
        constraints: impl Fn() -> Vec<Term>,
        goal: &Term,
        solve: impl FnOnce() -> Outcome,
    ) -> Outcome {
        let question = || klee_expr::Query::new(constraints(), self.terms.not(goal));
        if self.config.before_solving {
            self.write(Some(&question()), &[])?;
        }
        let start = Instant::now();
        let outcome = solve();
        let elapsed = start.elapsed();
        let timed_out = matches!(outcome, Err(Unknown::Timeout));
        if self.config.before_solving {
            self.write(None, &answer_lines(&outcome, elapsed))?;
        } else if elapsed >= self.config.min_query_time
            && !matches!(outcome, Err(Unknown::Postponed))
            || timed_out && self.config.always_log_timeouts
        {
            self.write(Some(&question()), &answer_lines(&outcome, elapsed))?;
        }
        outcome
    }

    fn write(&self, question: Option<&klee_expr::Query>, answer: &[String]) -> Result<(), Unknown> {
        for (log, file) in &self.files {
            let (sign, mut text) = if log.is_kquery() {
                (
                    '#',
                    question.map(|query| kquery::query(query, &self.config.kquery_style)),
                )
            } else {
                (
                    ';',
                    question.map(|query| smtlib::query(query, &self.config.smtlib_style)),
                )
            };
            let mut writer = lock(&file.0);
            if let Some(text) = &mut text {
                let (number, instructions) = (writer.records, self.instructions);
                let header =
                    format!("{sign} Query {number} -- Type: Truth, Instructions: {instructions}\n");
                text.insert_str(0, &header);
                writer.records += 1;
            }
            let mut text = text.unwrap_or_default();
            text.extend(answer.iter().map(|line| format!("{sign}   {line}\n")));
            if !answer.is_empty() {
                text.push('\n');
            }
            writer.append(&text, answer.is_empty())?;
        }
        Ok(())
    }

    /// Writes the text that compression has held back.
    pub fn flush(&self) -> Result<(), Unknown> {
        (self.files.iter()).try_for_each(|(_, file)| file.append(""))
    }
}

impl Drop for Logger {
    fn drop(&mut self) {
        // Whoever wants to hear of a failure calls `Solver::flush_logs` first.
        let _ = self.flush();
    }
}

fn answer_lines(outcome: &Outcome, elapsed: Duration) -> [String; 2] {
    let elapsed = scientific(elapsed.as_secs_f64());
    let (status, detail) = match outcome {
        Ok(found) => ("OK", format!("Is Valid: {}", found.is_none())),
        Err(unknown) => ("FAIL", format!("Failure reason: {}", unknown.reason())),
    };
    [format!("{status} -- Elapsed: {elapsed}s"), detail]
}

/// Writes a number as C's `%e` does.
fn scientific(value: f64) -> String {
    let text = format!("{value:.6e}");
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    let (sign, digits) =
        (exponent.strip_prefix('-')).map_or(('+', exponent), |digits| ('-', digits));
    format!("{mantissa}e{sign}{digits:0>2}")
}
