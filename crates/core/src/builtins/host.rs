//! The POSIX model's way to the host, and to the solver (`runtime/posix/engine.h`).
//!
//! Invariant: nothing here changes the host, but for printing, and nothing waits past a halt. What
//! the host says is logged, but of a file or of standard input only a digest: those are read again.

mod input;
mod system;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use klee_basic::CompareOp;
use klee_checkpoint::digest;
use klee_solver::Answer;
use klee_support::records::bounds::BoundKind;
use rustix::io::Errno;
use syscalls::x86_64::Sysno;

pub(crate) use self::input::StandardInput;
use super::{Arguments, Builtin, Returned};
use crate::executor::{Access, Executor, ForkCause, Length};
use crate::memory::{Blank, Contents, Offset};
use crate::printing::{Piece, Stream};
use crate::stop::Flow;
use crate::summary::Loss;
use crate::value::Value;

/// What the host said, in the layout of x86-64 Linux.
type Reply = rustix::io::Result<Vec<u8>>;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_possible"], 1, possible),
    Builtin::new(&["__klee_fix_value"], 1, |executor, args| {
        Ok(args.result(executor.concretize(&args.get(0), "system call argument")?))
    }),
    Builtin::new(&["__klee_fix_path"], 1, |executor, args| {
        Ok(args.result(executor.concretize(&args.get(0), "symbolic path name")?))
    }),
    Builtin::new(&["__klee_has_realistic_files"], 0, |executor, _| {
        Ok(Returned::word(executor.semantics().realistic_files.into()))
    }),
    Builtin::new(&["__klee_unmodelled"], 1, |executor, args| {
        let feature = executor.read_string(&args.get(0))?;
        leave_out(executor, format!("unmodelled: {feature}"));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_unmodelled_syscall"], 1, unmodelled_call),
    Builtin::new(&["__klee_host_status"], 2, |executor, args| {
        let status = ask_about_path(executor, args, system::status)?;
        store_whole(executor, &args.get(1), status)
    }),
    Builtin::new(&["__klee_host_file_system"], 2, |executor, args| {
        let status = ask_about_path(executor, args, system::file_system)?;
        store_whole(executor, &args.get(1), status)
    }),
    Builtin::new(&["__klee_host_system"], 1, |executor, args| {
        let names = ask(executor, || Ok(system::names()))?;
        store_whole(executor, &args.get(0), names)
    }),
    Builtin::new(&["__klee_host_read"], 4, |executor, args| {
        let (count, offset) = (word(executor, args, 2)?, word(executor, args, 3)?);
        let path = path(executor, args)?;
        executor.state_bound(BoundKind::File, &path.to_string_lossy());
        let bytes = system::read(&path, count, offset);
        let found = fingerprint(&bytes);
        if executor.logged(0, |_| Ok(found))? != found {
            return Err(executor.abandon_replay(&format!("{} has changed", path.display())));
        }
        store_if_fits(executor, args, 1, bytes)
    }),
    Builtin::new(&["__klee_host_link"], 3, |executor, args| {
        let target = ask_about_path(executor, args, system::link)?;
        store_if_fits(executor, args, 1, target)
    }),
    Builtin::new(&["__klee_host_list"], 3, |executor, args| {
        let path = path(executor, args)?;
        executor.state_bound(BoundKind::File, &path.to_string_lossy());
        let names = ask(executor, || system::list(&path))?;
        store_if_fits(executor, args, 1, names)
    }),
    Builtin::new(&["__klee_host_directory"], 2, |executor, args| {
        let directory = ask(executor, system::working_directory)?;
        store_if_fits(executor, args, 0, directory)
    }),
    Builtin::new(&["__klee_host_ids"], 2, |executor, args| {
        let ids = ask(executor, || Ok(system::ids()))?;
        store_if_fits(executor, args, 0, ids)
    }),
    Builtin::new(&["__klee_host_stream"], 2, |executor, args| {
        executor.state_bound(BoundKind::Fixed, "the kinds of the standard streams");
        let (status, is_terminal) = system::stream(word(executor, args, 0)?);
        let (status, is_terminal) = (ask(executor, || status)?, executor.choose(|_| is_terminal));
        let result = store_whole(executor, &args.get(1), status)?;
        Ok(if is_terminal {
            Returned::word(1)
        } else {
            result
        })
    }),
    Builtin::new(&["__klee_host_input"], 3, |executor, args| {
        let (count, offset) = (word(executor, args, 1)?, word(executor, args, 2)?);
        executor.state_bound(BoundKind::Fixed, "standard input (--sym-stdin)");
        let bytes = standard_input(executor, count, offset)?;
        if bytes == Err(Errno::FBIG) {
            leave_out(executor, "unmodelled: standard input beyond 256 MiB".into());
        }
        store_if_fits(executor, args, 0, bytes)
    }),
    Builtin::new(&["__klee_host_output"], 3, output),
];

fn ask(executor: &mut Executor, question: impl FnOnce() -> Reply) -> Flow<Reply> {
    executor.logged(0, |_| Ok(question()))
}

/// The path is the first argument.
fn ask_about_path(
    executor: &mut Executor,
    args: &Arguments,
    question: fn(&Path) -> Reply,
) -> Flow<Reply> {
    let path = path(executor, args)?;
    ask(executor, || question(&path))
}

/// The length and the digest.
fn fingerprint(reply: &Reply) -> rustix::io::Result<(u64, u64)> {
    let bytes = reply.as_ref().map_err(|error| *error)?;
    Ok((bytes.len() as u64, digest(bytes)))
}

fn standard_input(executor: &mut Executor, count: u64, offset: u64) -> Flow<Reply> {
    let (input, halt) = (&executor.engine.standard_input, &executor.engine.halt);
    let mut reply = None;
    let logged = executor.logged(0, |_| {
        Ok(fingerprint(reply.insert(input.read(count, offset, halt)?)))
    })?;
    let (length, _) = match (reply, logged) {
        (Some(reply), _) => return Ok(reply),
        (None, Err(error)) => return Ok(Err(error)),
        (None, Ok(logged)) => logged,
    };
    // How much one read gives is a matter of timing, so the replay waits for as much as it got.
    if length > 0 {
        _ = input.read(1, offset + length - 1, halt)?;
    }
    let reply = input.read(length, offset, halt)?;
    match fingerprint(&reply) == logged {
        true => Ok(reply),
        false => Err(executor.abandon_replay("standard input has changed")),
    }
}

/// A query without an answer counts as a yes, so that no input is ruled out by it.
fn possible(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let algebra = executor.algebra();
    let holds = algebra.compare(CompareOp::Ne, 32, &args.resized(0, 32), &Value::ZERO);
    let is_possible = match holds.as_term() {
        None => holds.word() != Some(0),
        Some(term) => {
            executor.state.model.holds(term) || !matches!(executor.satisfy(term)?, Answer::Unsat)
        }
    };
    Ok(Returned::word(is_possible.into()))
}

fn leave_out(executor: &mut Executor, what: String) {
    executor.engine.console.warning_once(&what, &what);
    executor.lose(Loss::Approximated(what));
}

fn unmodelled_call(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let number = executor.example_word(&args.get(0));
    let name = usize::try_from(number).ok().and_then(Sysno::new);
    let name = name.map_or_else(|| (number as i64).to_string(), |call| call.name().into());
    leave_out(
        executor,
        format!("unmodelled system call {name} gave ENOSYS"),
    );
    Ok(failure(Errno::NOSYS))
}

fn output(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let stream = match word(executor, args, 0)? {
        1 => Stream::Output,
        _ => Stream::Error,
    };
    let (pointer, count) = (args.get(1), args.get(2));
    let piece = if let Some(count) = count.word() {
        executor.slice_of(&pointer, count, &Value::ZERO, &Value::Word(count))?
    } else {
        let place = executor.resolve(&pointer, &count, Access::Read)?;
        let most = executor.length_of(&count)?.most;
        let (algebra, terms, width) = (
            executor.algebra(),
            executor.terms(),
            executor.pointer_width(),
        );
        let contents = &executor.state.memory.object(place.origin).contents;
        let read = |index| contents.read(algebra, &place.offset.advanced(algebra, index), 1);
        Piece::Slice {
            bytes: (0..most).map(|index| read(index).term(terms, 8)).collect(),
            start: terms.word(width, 0),
            length: count.term(terms, width),
        }
    };
    executor.print(stream, piece);
    Ok(Returned::Nothing)
}

fn word(executor: &mut Executor, args: &Arguments, position: usize) -> Flow<u64> {
    executor.split_word(&args.get(position), ForkCause::Call)
}

fn path(executor: &mut Executor, args: &Arguments) -> Flow<PathBuf> {
    Ok(OsString::from_vec(executor.read_text(&args.get(0))?).into())
}

fn failure(error: Errno) -> Returned {
    Returned::word(-i64::from(error.raw_os_error()) as u64)
}

fn store(executor: &mut Executor, pointer: &Value, bytes: &[u8]) -> Flow {
    let most = bytes.len() as u64;
    if most > 0 {
        let place = executor.resolve(pointer, &Value::Word(most), Access::Write)?;
        let mut source = Contents::new(Blank::Zero);
        source.store_bytes(0, bytes);
        executor.transfer(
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
fn store_whole(executor: &mut Executor, pointer: &Value, reply: Reply) -> Flow<Returned> {
    match reply {
        Ok(bytes) => store(executor, pointer, &bytes).map(|()| Returned::NULL),
        Err(error) => Ok(failure(error)),
    }
}

/// Returns the reply's size. The buffer is the argument at `position`, and its size the next.
fn store_if_fits(
    executor: &mut Executor,
    args: &Arguments,
    position: usize,
    reply: Reply,
) -> Flow<Returned> {
    let bytes = match reply {
        Ok(bytes) => bytes,
        Err(error) => return Ok(failure(error)),
    };
    if bytes.len() as u64 <= word(executor, args, position + 1)? {
        store(executor, &args.get(position), &bytes)?;
    }
    Ok(Returned::word(bytes.len() as u64))
}
