//! Functions and variables that the module leaves undefined, which the host's libraries supply.
//!
//! Invariant: wherever a callee sees one value in place of many, the summary says so. Whatever
//! the callee does, only the path that called it ends.

mod arguments;
mod changes;
mod export;
mod logged;
mod policy;
mod sharing;
mod symbols;

use std::cell::OnceCell;

use klee_basic::Width;
use klee_ir::{Call, FunctionId};
use klee_memory::Value;
use klee_native::{Failure, Outcome, Return, Symbol};

use self::export::Export;
pub(crate) use self::symbols::undefined_symbols;
use super::frames::{self, Passed};
use super::host_memory::{self, Peer, Problem, Session};
use super::{Machine, errno, output};
use crate::event::Event;
use crate::host::CallReport;
use crate::image::out_of_reach;
use crate::oracle::Lookup;
use crate::printing::{KEPT_BYTES, Stream};
use crate::stop::Flow;
use crate::summary::Loss;

pub(super) fn call_external(
    machine: &mut Machine,
    function: FunctionId,
    call: &Call,
    args: &[Passed],
) -> Flow {
    let name = &machine.image.program.functions[function].name;
    let name = name.strip_prefix(symbols::NATIVE_PREFIX).unwrap_or(name);
    call_native(machine, name, None, call, args)
}

/// Calls a function whose address a library has given the path.
pub(super) fn call_address(
    machine: &mut Machine,
    address: u64,
    call: &Call,
    args: &[Passed],
) -> Flow {
    call_native(machine, "(a native pointer)", Some(address), call, args)
}

fn call_native(
    machine: &mut Machine,
    name: &str,
    address: Option<u64>,
    call: &Call,
    args: &[Passed],
) -> Flow {
    if let Some(fault) = out_of_reach(machine.image, name) {
        return Err(fault.into());
    }
    let mut args = policy::admit_call(machine, name, call, args)?;
    policy::announce_call(machine, name, &args);
    run_natively(machine, name, address, call, &mut args)
        .map_err(|problem| host_memory::stop_for(machine, problem, name))
}

fn run_natively(
    machine: &mut Machine,
    name: &str,
    known_address: Option<u64>,
    call: &Call,
    args: &mut [Passed],
) -> Result<(), Problem> {
    // A replay makes no call, and so leaves these as they are.
    let shared = OnceCell::new();
    let (mut locked, mut address) = (None, 0);
    let is_foreign = machine.logged(|machine, permit| {
        let mut look_up = || -> Result<Symbol, Problem> {
            let found = host_memory::connect(machine, permit)?;
            let connection = locked.insert(shared.get_or_init(|| found).lock());
            let session = &mut Session { connection, permit };
            let symbol = match known_address {
                Some(address) => Symbol {
                    address,
                    is_standard: false,
                },
                None => find_symbol(session, name)?,
            };
            arguments::point_to_native_functions(machine, session, args)?;
            Ok(symbol)
        };
        let symbol = look_up().map_err(|problem| host_memory::stop_for(machine, problem, name))?;
        address = symbol.address;
        Ok(!symbol.is_standard)
    })?;
    let mut export = export::export(machine, args, is_foreign || symbols::keeps_pointers(name))?;
    policy::admit_memory(machine, name, call, &export)?;
    policy::note_unmodelled_arguments(machine, name, call, args);
    policy::note_unchecked_reads(machine, name, is_foreign, args, &export);
    sharing::note_shared_state(machine, locked.as_deref_mut(), name, is_foreign);
    export.call.function = address;
    export.call.x87_results = arguments::x87_results(call);

    let question = machine.question();
    let results = match machine.state.condition.look_up(question) {
        Lookup::Recalled(returned) => {
            let mut peer = Peer {
                session: None,
                has_given_memory: false,
            };
            import(machine, &mut peer, name, call, &export, &mut returned?)
        }
        Lookup::New(permit) => {
            let connection = locked.as_deref_mut().expect("only a replay has none");
            let mut session = Session {
                connection,
                permit: &permit,
            };
            let mut returned = match make_call(machine, &mut session, name, &export.call) {
                Ok(returned) => returned,
                Err(problem) => {
                    machine.state.condition.answer::<Return>(permit, None);
                    return Err(problem);
                }
            };
            let mut peer = Peer {
                session: Some(session),
                has_given_memory: false,
            };
            let results = import(machine, &mut peer, name, call, &export, &mut returned);
            match results.is_ok() && !peer.has_given_memory {
                true => machine.state.condition.answer(permit, Some(&*returned)),
                false => _ = machine.state.close_log(question, Some(permit))?,
            }
            results
        }
    };
    if is_foreign || !symbols::is_stateless(name) {
        sharing::note_library_state(machine);
    }
    frames::complete_call(machine, &results?);
    Ok(())
}

fn find_symbol(session: &mut Session, name: &str) -> Result<Symbol, Problem> {
    // A child that shares its parent's memory could not be ended when it returns.
    let native_name = if name == "vfork" { "fork" } else { name };
    let symbol = (session.connection.process).symbol(session.permit, native_name)?;
    symbol.ok_or_else(|| Problem::Failed("no library defines it".into()))
}

/// Makes the callee's changes to the path, and gives its results.
fn import(
    machine: &mut Machine,
    peer: &mut Peer,
    name: &str,
    call: &Call,
    export: &Export,
    returned: &mut Return,
) -> Result<Vec<(Value, Width)>, Problem> {
    output::keep_output(machine, &returned.output);
    if returned.has_forked {
        machine.lose(Loss::Approximated(format!(
            "child process of external call {name} not followed"
        )));
    }
    if let Some(system_call) = &returned.denial {
        policy::note_denial(machine, name, system_call);
    }
    changes::import_changes(machine, peer, name, export, returned)?;
    if returned.errno != export.call.errno {
        errno::set_errno(machine, returned.errno)?;
    }
    let results = arguments::import_results(machine, peer, call, &mut returned.results)?;
    export::note_exchange(machine, export);
    Ok(results)
}

fn make_call(
    machine: &mut Machine,
    session: &mut Session,
    name: &str,
    call: &klee_native::Call,
) -> Result<Box<Return>, Problem> {
    let mut output = <[Vec<u8>; 2]>::default();
    let mut listener = |stream: usize, text: &[u8]| {
        machine.notice(Event::Printed(Stream::ALL[stream], text));
        // The path's log gets no more than a finding needs, and a byte to show that it is cut.
        let kept = &mut output[stream];
        kept.extend(text);
        kept.drain(..kept.len().saturating_sub(KEPT_BYTES + 1));
    };
    let CallReport { outcome, denial } =
        (session.connection.process).call(session.permit, call, &mut listener);
    if !matches!(
        outcome,
        Ok(Outcome::Returned(_)) | Err(Failure::Interrupted)
    ) {
        output::keep_output(machine, &output);
    }

    if let Some(system_call) = &denial
        && !matches!(outcome, Ok(Outcome::Returned(_)))
    {
        policy::note_denial(machine, name, system_call);
    }
    match outcome? {
        Outcome::Returned(returned) => Ok(Box::new(Return {
            denial,
            output,
            ..*returned
        })),
        Outcome::Exited { status } => Err(Failure::Exited(status).into()),
        Outcome::Crashed { signal, address } => {
            let program = machine.program();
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
