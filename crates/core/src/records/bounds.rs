//! The bounds of a verdict that follow from the program and the settings, whatever the paths do.
//!
//! Invariant: they depend only on what a checkpoint compares or holds, so a resumed run and every
//! part of a run state the same.

use std::os::unix::ffi::OsStrExt;

use klee_ir::{Body, Function, Inst, Program};
use klee_support::posix::{Request, Word};
use klee_support::records::bounds::{BoundKind, Bounds};

use super::Records;
use crate::config::Check;
use crate::summary::counted;

const ALLOCATORS: [&str; 7] = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "aligned_alloc",
    "memalign",
    "posix_memalign",
];

/// Adds them to the bounds that the paths have `met`.
pub(super) fn complete(records: &Records, met: Bounds) -> Bounds {
    let mut bounds = met;
    let is_harness = bounds.of_kind(BoundKind::Input).next().is_some();
    let request = request(records).unwrap_or_default();
    for input in inputs(&request) {
        bounds.add(BoundKind::Input, input);
    }
    for (name, _) in &request.variables {
        bounds.remove(BoundKind::Variable, String::from_utf8_lossy(name));
    }
    let program = &records.image.program;
    let main = program.function_named(&records.image.config.module.entry_point);
    let parameters = main.map_or(0, |main| program.functions[main].params.len());
    let is_symbolic = |word: &Word| matches!(word, Word::Symbolic { .. });
    if records.image.config.module.entry_point == "main" && !is_harness {
        if parameters >= 2 && !request.words.iter().any(is_symbolic) {
            bounds.add(BoundKind::Fixed, "the arguments (--sym-args)");
        }
        if parameters >= 3 {
            bounds.add(BoundKind::Fixed, "the environment");
        }
    }
    add_unchecked(records, &mut bounds);
    bounds
}

/// What the program's arguments ask of the POSIX model, if that reads them.
fn request(records: &Records) -> Option<Request> {
    let is_read = records.image.config.libraries.posix_runtime
        || records
            .image
            .program
            .function_named("klee_init_env")
            .is_some();
    let words = records.image.config.process.arguments.iter().skip(1);
    let words: Vec<_> = words.map(|word| word.as_bytes().to_vec()).collect();
    Request::parse(&words).ok().filter(|_| is_read)
}

fn inputs(request: &Request) -> Vec<String> {
    let bytes = |count| counted(count, "byte");
    let arguments = request.words.iter().filter_map(|word| match *word {
        Word::Concrete(_) => None,
        Word::Symbolic {
            least,
            most,
            length,
        } => {
            let from = (least < most).then(|| format!("{least} to "));
            let (from, count) = (from.unwrap_or_default(), counted(most, "argument"));
            Some(format!("{from}{count} of up to {}", bytes(length)))
        }
    });
    let arguments = arguments.collect::<Vec<_>>().join(", then ");
    let size = |is_up_to, size| {
        let relation = if is_up_to { "up to" } else { "exactly" };
        format!("{relation} {}", bytes(size))
    };
    let each_of = |count, noun, size| format!("{} of {size}", counted(count, noun));
    let Request {
        file_count,
        file_size,
        stdin_size,
        failure_budget,
        peer_count,
        peer_size,
        clock_readings,
        random_size,
        cut_count,
        ..
    } = *request;
    let phrases = [
        (arguments.len(), arguments),
        (
            file_count,
            each_of(
                file_count,
                "file",
                size(request.has_shorter_files, file_size),
            ),
        ),
        (
            stdin_size,
            format!(
                "standard input of {}",
                size(request.has_shorter_stdin, stdin_size)
            ),
        ),
        (
            peer_count,
            each_of(
                peer_count,
                "network message",
                size(request.has_shorter_peers, peer_size),
            ),
        ),
        (
            cut_count,
            format!("up to {} of each stream", counted(cut_count, "short read")),
        ),
        (
            failure_budget,
            format!(
                "up to {}, each of another kind",
                counted(failure_budget, "failing call")
            ),
        ),
        (
            clock_readings,
            format!("{} of the clock", counted(clock_readings, "reading")),
        ),
        (random_size, counted(random_size, "random byte")),
    ];
    let phrases = phrases.into_iter().filter(|(count, _)| *count > 0);
    let variables = request.variables.iter().map(|(name, length)| {
        format!(
            "${} of up to {}",
            String::from_utf8_lossy(name),
            bytes(*length)
        )
    });
    phrases.map(|(_, text)| text).chain(variables).collect()
}

fn add_unchecked(records: &Records, bounds: &mut Bounds) {
    let (program, semantics) = (&records.image.program, &records.image.config.semantics);
    for check in semantics.checks_off().iter() {
        bounds.add(BoundKind::CheckOff, check.name());
    }
    let calls = |is_wanted: &dyn Fn(&str) -> bool| {
        let mut callees = own_code(program).filter_map(Inst::direct_callee);
        callees.any(|callee| is_wanted(&program.functions[callee].name))
    };
    let unchecked = [
        (
            !calls(&|name| name.starts_with("__ubsan_handle_")),
            "other undefined behaviour (-fsanitize=undefined)",
        ),
        (
            !semantics.malloc_may_fail && calls(&|name| ALLOCATORS.contains(&name)),
            "failing allocations (--malloc-may-fail)",
        ),
        (
            semantics.checks.has(Check::Container)
                && has_containers(program)
                && !calls(&|name| name.starts_with("__sanitizer_annotate_")),
            "the sizes of containers (run the sources)",
        ),
        (
            own_bodies(program).any(|body| body.is_optimised),
            "faults that the optimiser removed",
        ),
        (
            program.pointer_width == 32
                && !program.is_embedded
                && own_code(program).any(|inst| matches!(inst, Inst::Float { .. })),
            "the x87's excess precision",
        ),
    ];
    for (_, description) in unchecked.into_iter().filter(|(applies, _)| *applies) {
        bounds.add(BoundKind::Unchecked, description);
    }
}

/// Whether the program's own code has a method of `std::vector` or `std::deque`, to judge by the
/// mangled names. A `vector<bool>` is left out, since no sanitizer checks its size.
fn has_containers(program: &Program) -> bool {
    let is_own = |function: &&Function| function.body.as_ref().is_some_and(|body| !body.is_library);
    (program.functions.iter().filter(is_own)).any(|Function { name, .. }| {
        let is_standard = name.starts_with("_ZNSt") || name.starts_with("_ZNKSt");
        let is_vector = name.contains("6vectorI") && !name.contains("6vectorIb");
        is_standard && (is_vector || name.contains("5dequeI"))
    })
}

fn own_bodies(program: &Program) -> impl Iterator<Item = &Body> {
    let functions = program.functions.iter_enumerated();
    let functions = functions.filter(|(id, _)| *id != program.entry);
    (functions.filter_map(|(_, function)| function.body.as_ref())).filter(|body| !body.is_library)
}

fn own_code(program: &Program) -> impl Iterator<Item = &Inst> {
    own_bodies(program).flat_map(|body| program.code[body.code.clone()].iter())
}
