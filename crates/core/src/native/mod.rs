//! Functions and variables that the module leaves undefined, which the host's libraries supply.
//!
//! Invariant: wherever a callee sees one value in place of many, the summary says so. Whatever
//! the callee does, only the path that called it ends.

mod arguments;
mod connection;
mod cxx;
mod export;
mod import;
mod policy;
mod symbols;

use klee_module::ir::{Call, FunctionId};
use klee_native::{Failure, Outcome, Return};

use self::connection::{Connection, lock};
pub(crate) use self::connection::{NativeState, SharedConnection, host_for};
pub(crate) use self::cxx::demangle;
pub(crate) use self::symbols::{copy_variables, warn_of_undefined_symbols};
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::stop::{Detail, Fault, FaultKind, Flow, Stop};
use crate::summary::Loss;

/// The size of the host's pointers.
const WORD: u64 = 8;

/// Why a native call gave no result.
enum Problem {
    /// The reason, for the error file.
    Failed(String),
    Process(Failure),
    Stop(Stop),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::Process(failure)
    }
}

impl From<Stop> for Problem {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::Stop(fault.into())
    }
}

impl Executor<'_> {
    pub fn call_external(&mut self, function: FunctionId, call: &Call, args: &[Passed]) -> Flow {
        let name = &self.engine.program.functions[function].name;
        if cxx::is_missing(&self.engine.config, name) {
            return Err(self.engine.missing_from_cxx_library(name).into());
        }
        let mut args = self.admit_call(name, args)?;
        self.announce_call(name, &args);
        self.run_natively(name, call, &mut args)
            .map_err(|problem| self.stop_for(problem, name))
    }

    fn run_natively(
        &mut self,
        name: &str,
        call: &Call,
        args: &mut [Passed],
    ) -> Result<(), Problem> {
        let shared = self.connection()?;
        let connection = &mut *lock(&shared);
        // A child that shares its parent's memory could not be ended when it returns.
        let native_name = if name == "vfork" { "fork" } else { name };
        let symbol = connection
            .process
            .symbol(native_name, self.engine.patience())?;
        let symbol = symbol.ok_or_else(|| Problem::Failed("no library defines it".into()))?;
        let may_keep_pointers = !symbol.is_standard || symbols::keeps_pointers(name);
        self.point_to_native_functions(connection, args)?;
        let mut export = self.export(args, may_keep_pointers)?;
        self.admit_memory(name, &export)?;
        self.note_unmodelled_arguments(name, call, args);
        export.call.function = symbol.address;
        export.call.x87_results = arguments::x87_results(call);
        let returned = self.returned(connection, &export.call)?;
        if returned.has_forked {
            self.lose(Loss::Approximated(format!(
                "child process of external call {name} not followed"
            )));
        }
        self.import_changes(connection, name, &export, &returned)?;
        if returned.errno != export.call.errno {
            self.set_errno(returned.errno)?;
        }
        let results = self.import_results(connection, call, returned.results)?;
        self.note_exchange(&export);
        self.complete_call(&results);
        Ok(())
    }

    fn returned(
        &self,
        connection: &mut Connection,
        call: &klee_native::Call,
    ) -> Result<Box<Return>, Problem> {
        match connection.process.call(call, self.engine.patience())? {
            Outcome::Returned(returned) => Ok(returned),
            Outcome::Exited { status } => Err(Failure::Exited(status).into()),
            Outcome::Crashed { signal, address } => {
                let program = &self.engine.program;
                Err(Problem::Failed(match program.function_at(address) {
                    Some(callback) => format!(
                        "it called {}, but native code cannot call back into the program",
                        program.functions[callback].name
                    ),
                    None => format!("it crashed with signal {signal} at address {address:#x}"),
                }))
            }
        }
    }

    fn stop_for(&self, problem: Problem, name: &str) -> Stop {
        let reason = match problem {
            Problem::Stop(stop) => return stop,
            Problem::Process(Failure::Interrupted) => return Stop::Interrupted,
            Problem::Process(Failure::Exited(status)) => {
                let warning =
                    format!("external call {name} ended the program with status {status}");
                self.engine.console.warning_once(&warning, &warning);
                return Stop::Exit;
            }
            Problem::Process(Failure::TimedOut) => {
                "it did not return within --max-external-call-time".into()
            }
            Problem::Process(failure) => failure.to_string(),
            Problem::Failed(reason) => reason,
        };
        Fault::new(FaultKind::External, format!("failed external call: {name}"))
            .losing(Loss::ExternalCallFailed)
            .with_detail(Detail::Text(format!("\t{reason}\n")))
            .into()
    }
}

/// The aligned words of `bytes`, which start at `offset` in their object, with their offsets.
fn words_in(offset: u64, bytes: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    let first = offset.next_multiple_of(WORD);
    let aligned = bytes.get((first - offset) as usize..).unwrap_or_default();
    let words = aligned
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word));
    (first..).step_by(WORD as usize).zip(words)
}

/// Linux puts a position-independent program's heap and libraries up here.
fn may_be_host_address(word: u64) -> bool {
    (0x5000_0000_0000..1 << 47).contains(&word)
}
