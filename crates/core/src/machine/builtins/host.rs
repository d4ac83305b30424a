//! The POSIX model's way to the host, and to the solver (`runtime/posix/engine.h`).
//!
//! Invariant: nothing here changes the host, but for printing, and nothing waits past a halt. What
//! the host says is logged, but of a file or of standard input only a digest: those are read again.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use klee_basic::CompareOp;
use klee_memory::{Access, Blank, Contents, Offset, Value};
use klee_solver::Answer;
use klee_support::records::bounds::BoundKind;
use rustix::io::Errno;
use syscalls::x86_64::Sysno;

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::host::{Query, Reply};
use crate::machine::memory::{self, Length};
use crate::machine::{Machine, output};
use crate::oracle::Permit;
use crate::printing::{Piece, Stream};
use crate::stop::Flow;
use crate::summary::Loss;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_possible"], 1, possible),
    Builtin::new(&["__klee_fix_value"], 1, |machine, args| {
        Ok(args.result(machine.concretize(&args.get(0), "system call argument")?))
    }),
    Builtin::new(&["__klee_fix_path"], 1, |machine, args| {
        Ok(args.result(machine.concretize(&args.get(0), "symbolic path name")?))
    }),
    Builtin::new(&["__klee_has_realistic_files"], 0, |machine, _| {
        Ok(Returned::word(machine.semantics().realistic_files.into()))
    }),
    Builtin::new(&["__klee_unmodelled"], 1, |machine, args| {
        let feature = memory::read_string(machine, &args.get(0))?;
        leave_out(machine, format!("unmodelled: {feature}"));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_unmodelled_syscall"], 1, unmodelled_call),
    Builtin::new(&["__klee_host_status"], 2, |machine, args| {
        let status = ask_about_path(machine, args, |path| Query::Status(path))?;
        store_whole(machine, &args.get(1), status)
    }),
    Builtin::new(&["__klee_host_file_system"], 2, |machine, args| {
        let status = ask_about_path(machine, args, |path| Query::FileSystem(path))?;
        store_whole(machine, &args.get(1), status)
    }),
    Builtin::new(&["__klee_host_system"], 1, |machine, args| {
        let names = ask(machine, Query::SystemNames)?;
        store_whole(machine, &args.get(0), names)
    }),
    Builtin::new(&["__klee_host_read"], 4, |machine, args| {
        let (count, offset) = (word(machine, args, 2)?, word(machine, args, 3)?);
        let path = path(machine, args)?;
        machine.state_bound(BoundKind::File, &path.to_string_lossy());
        let (host, question, query) = (
            machine.host,
            machine.question(),
            Query::Read {
                path: &path,
                count,
                offset,
            },
        );
        let read = |permit: &Permit, _| Ok(host.query(permit, query));
        let bytes = (machine.state.condition).read_logged(question, &path.display(), read)?;
        store_if_fits(machine, args, 1, bytes)
    }),
    Builtin::new(&["__klee_host_link"], 3, |machine, args| {
        let target = ask_about_path(machine, args, |path| Query::Link(path))?;
        store_if_fits(machine, args, 1, target)
    }),
    Builtin::new(&["__klee_host_list"], 3, |machine, args| {
        let path = path(machine, args)?;
        machine.state_bound(BoundKind::File, &path.to_string_lossy());
        let names = ask(machine, Query::List(&path))?;
        store_if_fits(machine, args, 1, names)
    }),
    Builtin::new(&["__klee_host_directory"], 2, |machine, args| {
        let directory = ask(machine, Query::WorkingDirectory)?;
        store_if_fits(machine, args, 0, directory)
    }),
    Builtin::new(&["__klee_host_ids"], 2, |machine, args| {
        let ids = ask(machine, Query::Ids)?;
        store_if_fits(machine, args, 0, ids)
    }),
    Builtin::new(&["__klee_host_stream"], 2, |machine, args| {
        machine.state_bound(BoundKind::Fixed, "the kinds of the standard streams");
        let stream = word(machine, args, 0)?;
        let status = ask(machine, Query::StreamStatus(stream))?;
        let is_terminal =
            machine.logged(|machine, permit| Ok(machine.host.is_terminal(permit, stream)))?;
        let result = store_whole(machine, &args.get(1), status)?;
        Ok(if is_terminal {
            Returned::word(1)
        } else {
            result
        })
    }),
    Builtin::new(&["__klee_host_input"], 3, |machine, args| {
        let (count, offset) = (word(machine, args, 1)?, word(machine, args, 2)?);
        machine.state_bound(BoundKind::Fixed, "standard input (--sym-stdin)");
        let bytes = standard_input(machine, count, offset)?;
        if bytes == Err(Errno::FBIG) {
            leave_out(machine, "unmodelled: standard input beyond 256 MiB".into());
        }
        store_if_fits(machine, args, 0, bytes)
    }),
    Builtin::new(&["__klee_host_output"], 3, output),
];

fn ask(machine: &mut Machine, query: Query) -> Flow<Reply> {
    machine.logged(|machine, permit| Ok(machine.host.query(permit, query)))
}

/// The path is the first argument.
fn ask_about_path(
    machine: &mut Machine,
    args: &Arguments,
    query: fn(&Path) -> Query,
) -> Flow<Reply> {
    let path = path(machine, args)?;
    ask(machine, query(&path))
}

fn standard_input(machine: &mut Machine, count: u64, offset: u64) -> Flow<Reply> {
    let (host, question) = (machine.host, machine.question());
    let read = |permit: &Permit, logged| match logged {
        None => host.read_input(permit, count, offset),
        Some(Err(error)) => Ok(Err(error)),
        Some(Ok((length, _))) => {
            // How much one read gives is a matter of timing, so a replay waits for as much as it got.
            if length > 0 {
                _ = host.read_input(permit, 1, offset + length - 1)?;
            }
            host.read_input(permit, length, offset)
        }
    };
    (machine.state.condition).read_logged(question, &"standard input", read)
}

/// A query without an answer counts as a yes, so that no input is ruled out by it.
fn possible(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let algebra = machine.algebra();
    let holds = algebra.compare(CompareOp::Ne, 32, &args.resized(0, 32), &Value::ZERO);
    let is_possible = match holds.as_term() {
        None => holds.word() != Some(0),
        Some(term) => {
            machine.model().holds(term) || !matches!(machine.satisfy(term)?, Answer::Unsat)
        }
    };
    Ok(Returned::word(is_possible.into()))
}

fn leave_out(machine: &mut Machine, what: String) {
    machine.warn_once(&what, &what);
    machine.lose(Loss::Approximated(what));
}

fn unmodelled_call(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let number = machine.example_word(&args.get(0));
    let name = usize::try_from(number).ok().and_then(Sysno::new);
    let name = name.map_or_else(|| (number as i64).to_string(), |call| call.name().into());
    leave_out(
        machine,
        format!("unmodelled system call {name} gave ENOSYS"),
    );
    Ok(failure(Errno::NOSYS))
}

fn output(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let stream = match word(machine, args, 0)? {
        1 => Stream::Output,
        _ => Stream::Error,
    };
    let (pointer, count) = (args.get(1), args.get(2));
    let piece = if let Some(count) = count.word() {
        output::slice_of(machine, &pointer, count, &Value::ZERO, &Value::Word(count))?
    } else {
        let place = memory::resolve(machine, &pointer, &count, Access::Read)?;
        let most = memory::length_of(machine, &count)?.most;
        let (algebra, terms, width) = (machine.algebra(), machine.terms(), machine.pointer_width());
        let contents = &machine.state.process.memory.object(place.origin).contents;
        let read = |index| contents.read(algebra, &place.offset.advanced(algebra, index), 1);
        Piece::Slice {
            bytes: (0..most).map(|index| read(index).term(terms, 8)).collect(),
            start: terms.word(width, 0),
            length: count.term(terms, width),
        }
    };
    output::print(machine, stream, piece);
    Ok(Returned::Nothing)
}

fn word(machine: &mut Machine, args: &Arguments, position: usize) -> Flow<u64> {
    machine.split_word(&args.get(position), ForkCause::Call)
}

fn path(machine: &mut Machine, args: &Arguments) -> Flow<PathBuf> {
    Ok(OsString::from_vec(memory::read_text(machine, &args.get(0))?).into())
}

fn failure(error: Errno) -> Returned {
    Returned::word(-i64::from(error.raw_os_error()) as u64)
}

fn store(machine: &mut Machine, pointer: &Value, bytes: &[u8]) -> Flow {
    let most = bytes.len() as u64;
    if most > 0 {
        let place = memory::resolve(machine, pointer, &Value::Word(most), Access::Write)?;
        let mut source = Contents::new(Blank::Zero);
        source.store_bytes(0, bytes);
        memory::transfer(
            machine,
            &place,
            &source,
            &Offset::Fixed(0),
            &Length {
                most,
                symbolic: None,
            },
        )?;
    }
    Ok(())
}

/// Stores a structure, and returns 0.
fn store_whole(machine: &mut Machine, pointer: &Value, reply: Reply) -> Flow<Returned> {
    match reply {
        Ok(bytes) => store(machine, pointer, &bytes).map(|()| Returned::NULL),
        Err(error) => Ok(failure(error)),
    }
}

/// Returns the reply's size. The buffer is the argument at `position`, and its size the next.
fn store_if_fits(
    machine: &mut Machine,
    args: &Arguments,
    position: usize,
    reply: Reply,
) -> Flow<Returned> {
    let bytes = match reply {
        Ok(bytes) => bytes,
        Err(error) => return Ok(failure(error)),
    };
    if bytes.len() as u64 <= word(machine, args, position + 1)? {
        store(machine, &args.get(position), &bytes)?;
    }
    Ok(Returned::word(bytes.len() as u64))
}
