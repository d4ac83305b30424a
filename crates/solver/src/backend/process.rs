//! Any SMT-LIB solver as a back end, run as a new process for each query.
//!
//! Invariant: nothing that the process does is trusted. It is ended when its query is, and a model
//! from it is checked before it is used.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use klee_expr::{InputSet, PostOrder, Term, smtlib};

use crate::deadline::Deadline;
use crate::log::LogFile;
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};
use crate::{LogConfig, SolverError, Unknown};

pub struct ProcessBackend {
    program: String,
    arguments: Vec<String>,
    script_dump: Option<LogFile>,
    constructs: u64,
}

impl ProcessBackend {
    pub fn new(program: &str, arguments: &[String], logs: &LogConfig) -> Result<Self, SolverError> {
        if which::which(program).is_err() {
            return Err(SolverError::MissingProgram(program.into()));
        }
        let script_dump = (logs.script_dump.clone()).map(|path| logs.open_files.open(path, false));
        Ok(Self {
            program: program.into(),
            arguments: arguments.into(),
            script_dump: script_dump.transpose()?,
            constructs: 0,
        })
    }

    fn failure(&self, what: impl std::fmt::Display) -> Unknown {
        Unknown::Failed(format!("the solver '{}' {what}", self.program))
    }

    /// What the solver prints for a script, on standard output and standard error.
    fn run(&self, script: String, deadline: &Deadline) -> Result<[String; 2], Unknown> {
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map(ChildGuard)
            .map_err(|cause| self.failure(format_args!("cannot be started: {cause}")))?;
        let pipes = (
            child.0.stdin.take(),
            child.0.stdout.take(),
            child.0.stderr.take(),
        );
        let (Some(mut input), Some(output), Some(errors)) = pipes else {
            unreachable!("all three streams are piped");
        };
        // A solver that stops reading shows it by its answer.
        thread::spawn(move || input.write_all(script.as_bytes()));
        let [output, errors] = [read_all(output), read_all(errors)];
        Ok([deadline.wait_for(&output)?, deadline.wait_for(&errors)?])
    }
}

/// Ends and reaps the process, however its query ends.
struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn read_all(mut stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).ok()?;
        sender
            .send(String::from_utf8_lossy(&bytes).into_owned())
            .ok()
    });
    receiver
}

impl Stage for ProcessBackend {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let conditions = query.conditions();
        self.constructs += PostOrder::new(conditions.iter().copied()).count() as u64;
        let inputs: InputSet = (conditions.iter())
            .flat_map(|condition| condition.inputs().ranges().to_vec())
            .collect();
        let owned: Vec<Term> = conditions.iter().copied().cloned().collect();
        let mut question = klee_expr::Query::new(owned, query.terms.boolean(false));
        let read = |(array, index)| query.terms.read_at(array, index);
        question.wanted_terms = inputs.bytes().map(read).collect();
        let script = smtlib::query(&question, &smtlib::Style::default());
        if let Some(dump) = &self.script_dump {
            dump.append(&script)?;
        }

        let [output, errors] = self.run(script, query.deadline)?;
        let (status, values) = output
            .trim_start()
            .split_once('\n')
            .unwrap_or((&output, ""));
        match status.trim() {
            "unsat" => Ok(Some(Verdict::Unsat(None))),
            "sat" => {
                let solution: Solution = (inputs.bytes().zip(smtlib::byte_values(values)))
                    .map(|((array, index), value)| (array, index, value))
                    .collect();
                if !solution.over(query.model).holds_all(conditions) {
                    return Err(self.failure("gave no model that satisfies the query"));
                }
                Ok(Some(Verdict::Sat(solution)))
            }
            status => {
                // Ctrl-C reaches the solver too, which is no fault of its own.
                query.deadline.check()?;
                Err(
                    match [status, errors.trim()]
                        .into_iter()
                        .find_map(|text| text.lines().next())
                    {
                        Some(line) => self.failure(format_args!("said: {line}")),
                        None => self.failure("ended without an answer"),
                    },
                )
            }
        }
    }

    fn constructs(&self) -> u64 {
        self.constructs
    }
}
