//! What compiled code gets of the engine: the process that it starts as, and the builtins that read
//! the host or an option. They do on plain bytes what `machine/builtins` does on values.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use klee_basic::BitVec;
use klee_concrete::{Memory, Settings, System};
use rustix::io::Errno;

use super::engine::Engine;
use crate::config::Check;
use crate::host::{Host, Query, Reply};
use crate::image::{Binding, Image};
use crate::oracle::Permit;
use crate::printing::{Field, format_float};

pub(super) fn settings(image: &Image) -> Settings {
    let replacement = |(form, binding): (_, &Binding)| match *binding {
        Binding::Replaced(replacement) => Some((form, replacement)),
        _ => None,
    };
    // What compiled code compares with ends up in tests, and an inherited value may be a secret.
    let is_chosen = !image.config.process.inherits_environment;
    let variables = image.environment.variables().iter().filter(|_| is_chosen);
    Settings {
        arguments: image.config.process.argument_bytes(),
        environment: variables.map(|variable| variable.entry.clone()).collect(),
        checks_signed_overflow: image.config.semantics.checks.has(Check::SignedOverflow),
        memory_budget: memory_budget(image),
        replacements: image
            .bindings
            .iter_enumerated()
            .filter_map(replacement)
            .collect(),
    }
}

/// The bytes that one worker's compiled code may take: all together get a quarter of `--max-memory`.
fn memory_budget(image: &Image) -> usize {
    let (config, most) = (&image.config, usize::MAX);
    let all = config
        .limits
        .memory_megabytes
        .map_or(most, |cap| (cap as usize).saturating_mul(1 << 20));
    all / 4 / config.search.workers
}

/// A read of a host's file gives at most this many bytes to a mutant.
const LONGEST_READ: u64 = 1 << 20;

impl System for Engine {
    fn call(
        &self,
        name: &str,
        arguments: &[u64],
        memory: &mut Memory,
        has_input: bool,
    ) -> Option<u64> {
        let (&[first, second, third, fourth, fifth, sixth], permit) =
            (arguments.first_chunk()?, &Permit::without_path());
        let path = || Some(Path::new(OsStr::from_bytes(memory.read_text(first)?)));
        // Mutants would otherwise try the name of every file on the host.
        let ask = |query| match has_input && !self.host.is_familiar(query) {
            true => Err(Errno::NOENT),
            false => self.host.query(permit, query),
        };
        // A structure is stored whole and gives 0. Other replies give their size, and are stored if they fit.
        let (reply, buffer, room): (Reply, _, _) = match name {
            "__klee_has_realistic_files" => {
                return Some(self.image.config.semantics.realistic_files.into());
            }
            "__klee_unmodelled_syscall" => return Some(failure(Errno::NOSYS)),
            "__klee_format_float" => {
                return store_float(memory, [first, second, third, fourth, fifth, sixth]);
            }
            "__klee_host_status" => (ask(Query::Status(path()?)), second, None),
            "__klee_host_file_system" => (ask(Query::FileSystem(path()?)), second, None),
            "__klee_host_system" => (ask(Query::SystemNames), first, None),
            "__klee_host_stream" => (ask(Query::StreamStatus(first)), second, None),
            "__klee_host_read" if third <= LONGEST_READ => {
                let (path, count, offset) = (path()?, third, fourth);
                (
                    ask(Query::Read {
                        path,
                        count,
                        offset,
                    }),
                    second,
                    Some(third),
                )
            }
            "__klee_host_link" => (ask(Query::Link(path()?)), second, Some(third)),
            "__klee_host_list" => (ask(Query::List(path()?)), second, Some(third)),
            "__klee_host_directory" => (ask(Query::WorkingDirectory), first, Some(second)),
            "__klee_host_ids" => (ask(Query::Ids), first, Some(second)),
            _ => return None,
        };
        let bytes = match reply {
            Ok(bytes) => bytes,
            Err(error) => return Some(failure(error)),
        };
        if room.is_none_or(|room| bytes.len() as u64 <= room) {
            memory.write(buffer, &bytes)?;
        }
        let is_terminal = name == "__klee_host_stream" && self.host.is_terminal(permit, first);
        Some(room.map_or(is_terminal.into(), |_| bytes.len() as u64))
    }
}

fn failure(error: Errno) -> u64 {
    -i64::from(error.raw_os_error()) as u64
}

fn store_float(
    memory: &mut Memory,
    [field, value, size, offset, buffer, room]: [u64; 6],
) -> Option<u64> {
    let (members, _) = memory.read(field, 16)?.as_chunks();
    let field = Field::new([0, 1, 2, 3].map(|position| u32::from_le_bytes(members[position])));
    let width = if size == 8 { 64 } else { 80 };
    let text = format_float(
        field,
        &BitVec::from_le_bytes(width, memory.read(value, width as u64 / 8)?),
    );
    memory.read(buffer, room)?;
    memory.write(
        buffer,
        &Vec::from_iter(text.bytes_from(offset).take(room as usize)),
    )?;
    Some(text.length())
}
