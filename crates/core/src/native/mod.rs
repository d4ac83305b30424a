//! Functions and variables that the module leaves undefined, which the host's libraries supply.
//!
//! Invariant: wherever a callee sees one value in place of many, the summary says so. Whatever
//! the callee does, only the path that called it ends.

mod arguments;
mod connection;
mod cxx;
mod export;
mod import;
mod logged;
mod policy;
mod sharing;
mod symbols;

use klee_basic::Width;
use klee_ir::{Call, FunctionId};
use klee_native::{Failure, Outcome, Return, Symbol};

use self::connection::{Connection, lock};
pub(crate) use self::connection::{NativeState, SharedConnection, host_for};
pub(crate) use self::cxx::demangle;
use self::export::Export;
use self::logged::Peer;
use self::policy::TO_LIFT_CONFINEMENT;
pub(crate) use self::symbols::{copy_variables, warn_of_undefined_symbols};
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::printing::{KEPT_BYTES, Stream};
use crate::stop::{Detail, Fault, FaultKind, Flow, Stop};
use crate::summary::Loss;
use crate::value::Value;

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

impl crate::engine::Engine {
    /// Why the host is not asked for an undefined symbol, if it is not.
    fn out_of_reach(&self, name: &str) -> Option<Fault> {
        if cxx::is_missing(&self.config, name) {
            return Some(self.missing_from_cxx_library(name));
        }
        (u64::from(self.program.pointer_width) != 8 * WORD).then(|| {
            let name = demangle(name);
            let message = format!(
                "{name} is undefined, and a 32-bit module cannot use native code; link its bitcode"
            );
            Fault::new(FaultKind::External, message).losing(Loss::ExternalCallFailed)
        })
    }
}

impl Executor<'_> {
    pub fn call_external(&mut self, function: FunctionId, call: &Call, args: &[Passed]) -> Flow {
        let name = &self.engine.program.functions[function].name;
        if let Some(fault) = self.engine.out_of_reach(name) {
            return Err(fault.into());
        }
        let mut args = self.admit_call(name, call, args)?;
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
        let shared = (!self.is_replaying())
            .then(|| self.connection())
            .transpose()?;
        let mut locked = shared.as_ref().map(lock);
        let mut peer = Peer {
            connection: locked.as_deref_mut(),
            has_given_memory: false,
        };
        let mut address = 0;
        let is_foreign = self.logged(0, |this| {
            let connection = peer
                .connection
                .as_deref_mut()
                .expect("only a replay has none");
            let symbol = this.look_up(connection, name, args);
            let symbol = symbol.map_err(|problem| this.stop_for(problem, name))?;
            address = symbol.address;
            Ok(!symbol.is_standard)
        })?;
        let mut export = self.export(args, is_foreign || symbols::keeps_pointers(name))?;
        self.admit_memory(name, call, &export)?;
        self.note_unmodelled_arguments(name, call, args);
        self.note_unchecked_reads(name, is_foreign, args, &export);
        self.note_shared_state(peer.connection.as_deref_mut(), name, is_foreign);
        export.call.function = address;
        export.call.x87_results = arguments::x87_results(call);
        let mut returned = match peer.connection.as_deref_mut() {
            None => self.recall(0)?,
            Some(connection) => *(self.returned(connection, name, &export.call))
                .inspect_err(|_| self.note_interruption(0))?,
        };
        self.keep_output(&returned.output);
        let results = self.import(&mut peer, name, call, &export, &mut returned);
        match (&peer.connection, &results) {
            (None, _) => {}
            (Some(_), Ok(_)) if !peer.has_given_memory => self.note(0, &returned),
            (Some(_), _) => self.close_log()?,
        }
        if is_foreign || !symbols::is_stateless(name) {
            self.note_library_state();
        }
        self.complete_call(&results?);
        Ok(())
    }

    fn look_up(
        &self,
        connection: &mut Connection,
        name: &str,
        args: &mut [Passed],
    ) -> Result<Symbol, Problem> {
        // A child that shares its parent's memory could not be ended when it returns.
        let native_name = if name == "vfork" { "fork" } else { name };
        let symbol = (connection.process).symbol(native_name, self.engine.patience())?;
        let symbol = symbol.ok_or_else(|| Problem::Failed("no library defines it".into()))?;
        self.point_to_native_functions(connection, args)?;
        Ok(symbol)
    }

    /// Makes the callee's changes to the path, and gives its results.
    fn import(
        &mut self,
        peer: &mut Peer,
        name: &str,
        call: &Call,
        export: &Export,
        returned: &mut Return,
    ) -> Result<Vec<(Value, Width)>, Problem> {
        if returned.has_forked {
            self.lose(Loss::Approximated(format!(
                "child process of external call {name} not followed"
            )));
        }
        if let Some(system_call) = &returned.denial {
            self.note_denial(name, system_call);
        }
        self.import_changes(peer, name, export, returned)?;
        if returned.errno != export.call.errno {
            self.set_errno(returned.errno)?;
        }
        let results = self.import_results(peer, call, &mut returned.results)?;
        self.note_exchange(export);
        Ok(results)
    }

    fn returned(
        &mut self,
        connection: &mut Connection,
        name: &str,
        call: &klee_native::Call,
    ) -> Result<Box<Return>, Problem> {
        let terminal = self.engine.console.hold_terminal();
        let mut output = <[Vec<u8>; 2]>::default();
        let mut listener = |stream: usize, text: &[u8]| {
            self.show_output(Stream::ALL[stream], text);
            // The path's log gets no more than a finding needs, and a byte to show that it is cut.
            let kept = &mut output[stream];
            kept.extend(text);
            kept.drain(..kept.len().saturating_sub(KEPT_BYTES + 1));
        };
        let outcome = (connection.process).call(call, self.engine.patience(), &mut listener);
        drop(terminal);
        if !matches!(
            outcome,
            Ok(Outcome::Returned(_)) | Err(Failure::Interrupted)
        ) {
            self.keep_output(&output);
        }
        let denial = connection.process.take_denial();
        if let Some(system_call) = &denial
            && !matches!(outcome, Ok(Outcome::Returned(_)))
        {
            self.note_denial(name, system_call);
        }
        match outcome? {
            Outcome::Returned(returned) => Ok(Box::new(Return {
                denial,
                output,
                ..*returned
            })),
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
                let skipped =
                    format!("external call {name} exited without the program's exit handlers");
                self.count_loss(Loss::LeftOut(skipped));
                return Stop::Exit;
            }
            Problem::Process(Failure::TimedOut) => {
                "it did not return within --max-external-call-time".into()
            }
            Problem::Process(failure @ Failure::Unconfined(_)) => {
                let warning = format!("external call refused: {failure}; {TO_LIFT_CONFINEMENT}");
                self.engine.console.warning_once(&warning, &warning);
                failure.to_string()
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
