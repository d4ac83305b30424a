//! Gathers the memory that a callee can reach.
//!
//! Invariant: any word that could point to an object brings that object along.

use std::ops::Range;

use klee_basic::BitVec;
use klee_expr::Term;
use klee_ir::UNINITIALISED_BYTE;
use klee_memory::{ConcreteBytes, Object, ObjectKind, Origin, Provenance};
use rustc_hash::FxHashSet;

use super::arguments;
use crate::config::Check;
use crate::machine::frames::Passed;
use crate::machine::host_memory::{
    self, LARGEST_COPY, Problem, WORD, may_be_host_address, words_in,
};
use crate::machine::{Machine, errno, memory};
use crate::state::Mirror;

/// An object of symbolic size is sent with its example size, or this much of its capacity.
const LEAST_SYMBOLIC_SIZE: u64 = 1 << 16;
/// Follows each of the program's objects, to show whether the callee wrote past it.
pub(super) const GUARD: [u8; WORD as usize] = [UNINITIALISED_BYTE; WORD as usize];

#[derive(Default)]
pub(super) struct Export {
    pub call: klee_native::Call,
    /// The object behind each of the call's watched ranges.
    pub watched: Vec<Origin>,
    /// The symbolic parts of what is sent, with the values that stand for them.
    pub examples: Vec<(Term, BitVec)>,
    /// The program's objects that a library may point to after the call.
    pub kept: Vec<Origin>,
}

/// The objects found so far.
#[derive(Default)]
struct Walk {
    seen: FxHashSet<Origin>,
    unsent: Vec<Origin>,
}

impl Walk {
    fn add(&mut self, origins: impl IntoIterator<Item = Origin>) {
        let new = origins
            .into_iter()
            .filter(|origin| self.seen.insert(*origin));
        self.unsent.extend(new);
    }
}

pub(super) fn export(
    machine: &mut Machine,
    args: &[Passed],
    may_keep_pointers: bool,
) -> Result<Export, Problem> {
    let (mut export, mut walk) = (Export::default(), Walk::default());
    let errno = errno::errno(machine)?;
    export.call.errno = machine.example_word(&errno) as i32;
    export.examples.extend(
        errno
            .as_term()
            .map(|term| (term.clone(), machine.example(&errno, 32))),
    );
    for image in arguments::export_arguments(machine, args, &mut export.call)? {
        walk.add(targets(machine, 0, &image));
        export.examples.extend(image.examples);
    }
    for arg in args.iter().filter(|arg| arg.form.by_value.is_none()) {
        if let Provenance::Object(origin) = arg.value.provenance() {
            walk.add([origin]);
        }
        walk.add(
            arg.value
                .word()
                .and_then(|word| Some(host_memory::pointee(machine, word)?.origin)),
        );
    }
    send_reachable(machine, &mut walk, may_keep_pointers, &mut export)?;

    let native = &machine.state.process.extras.native;
    for (origin, mirror) in &native.mirrors {
        let object = machine.state.process.memory.object(*origin);
        if object.is_live() {
            send_mirror(machine, object, mirror, &mut walk, &mut export);
        }
    }
    walk.add(native.kept.iter().copied());
    send_reachable(machine, &mut walk, true, &mut export)?;
    // An argument that a library already points to stays with it.
    export.kept.extend(
        native
            .kept
            .iter()
            .filter(|origin| exportable(machine, **origin).is_some()),
    );
    for origin in walk.seen {
        memory::note_variable_access(machine, origin, None);
    }
    Ok(export)
}

fn targets(machine: &Machine, offset: u64, image: &ConcreteBytes) -> Vec<Origin> {
    let by_address =
        words_in(offset, &image.bytes).filter_map(|(_, word)| host_memory::pointee(machine, word));
    by_address
        .map(|object| object.origin)
        .chain(image.origins.iter().copied())
        .collect()
}

/// Gives the live object with this origin, unless `klee_define_fixed_object` chose its address.
fn exportable<'m>(machine: &'m Machine, origin: Origin) -> Option<&'m Object> {
    machine
        .state
        .process
        .memory
        .get(origin)
        .filter(|object| object.is_live() && !origin.is_placed())
}

fn send_reachable(
    machine: &Machine,
    walk: &mut Walk,
    is_kept: bool,
    export: &mut Export,
) -> Result<(), Problem> {
    while let Some(origin) = walk.unsent.pop() {
        let Some(object) = exportable(machine, origin) else {
            continue;
        };
        let size = machine
            .example_word(&object.size())
            .max(LEAST_SYMBOLIC_SIZE)
            .min(object.capacity);
        if size > LARGEST_COPY {
            return Err(Problem::Failed(format!(
                "it can reach an object of {size} bytes, too large to copy"
            )));
        }
        let mut image = host_memory::image_of(machine, &object.contents, 0..size);
        walk.add(targets(machine, 0, &image));
        if size == object.capacity && machine.semantics().checks.has(Check::PointerOrigin) {
            image.bytes.extend(GUARD);
        }
        let range = object.address..object.address + image.bytes.len() as u64;
        if is_kept {
            export.kept.push(origin);
            export.call.kept.push(range.clone());
        } else {
            export.call.mapped.push(range.clone());
        }
        export.watch(origin, range);
        export.call.writes.push((object.address, image.bytes));
        export.examples.extend(image.examples);
    }
    Ok(())
}

/// Plain data, such as a string, is the path's own and is sent whole. A structure that is
/// linked to others is the library's, shared by all paths: it gets only the program's writes.
fn send_mirror(
    machine: &Machine,
    object: &Object,
    mirror: &Mirror,
    walk: &mut Walk,
    export: &mut Export,
) {
    let start = mirror.host_address;
    export.watch(object.origin, start..start + object.capacity);
    let is_wanted = match object.kind {
        ObjectKind::Global(_) => true,
        ObjectKind::Heap(_) => walk.seen.contains(&object.origin),
        ObjectKind::Static | ObjectKind::Local => false,
    };
    let is_programs = |origin: &Origin| !origin.is_placed();
    if is_wanted {
        let image = host_memory::image_of(machine, &object.contents, 0..object.capacity);
        walk.add(targets(machine, 0, &image).into_iter().filter(is_programs));
        export.examples.extend(image.examples);
        if !words_in(0, &image.bytes).any(|(_, word)| may_be_host_address(word)) {
            return export.call.writes.push((start, image.bytes));
        }
    }
    for range in object.contents.ranges_differing_from(&mirror.exchanged) {
        let range = range.start..range.end.min(object.capacity);
        let image = host_memory::image_of(machine, &object.contents, range.clone());
        let old = host_memory::image_of(machine, &mirror.exchanged, range.clone()).bytes;
        let pairs = (start + range.start..).zip(image.bytes.iter().zip(old));
        let written = pairs.filter(|(_, (new, old))| *new != old);
        export
            .call
            .writes
            .extend(written.map(|(address, (new, _))| (address, vec![*new])));
        walk.add(
            targets(machine, range.start, &image)
                .into_iter()
                .filter(is_programs),
        );
        export.examples.extend(image.examples);
    }
}

/// Records that the host and the path now agree.
pub(super) fn note_exchange(machine: &mut Machine, export: &Export) {
    let (memory, native) = (
        &machine.state.process.memory,
        &machine.state.process.extras.native,
    );
    if native.mirrors.is_empty() && native.kept.is_empty() && export.kept.is_empty() {
        return;
    }
    let mirrors = native.mirrors.iter().map(|(origin, mirror)| {
        let exchanged = memory.object(*origin).contents.clone();
        (
            *origin,
            Mirror {
                exchanged,
                ..*mirror
            },
        )
    });
    let mirrors = mirrors
        .filter(|(origin, _)| memory.object(*origin).is_live())
        .collect();
    let native = &mut machine.state.process.extras.make_mut().native;
    native.mirrors = mirrors;
    native.kept = export.kept.iter().copied().collect();
}

impl Export {
    fn watch(&mut self, origin: Origin, range: Range<u64>) {
        self.watched.push(origin);
        self.call.watched.push(range);
    }
}
