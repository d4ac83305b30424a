//! The functions that the engine itself provides.
//!
//! Invariant: each is declared once, in the table of its topic's file. Like an instruction, a
//! builtin asks all its questions before it changes anything.

mod declaration;
mod errno;
mod exceptions;
mod family;
mod fuzzing;
mod heap;
mod host;
mod inspect;
mod jump;
mod library;
mod merge;
mod new_delete;
mod objects;
mod observing;
mod printing;
mod process;
mod process_limits;
mod programs;
mod registers;
mod replaced;
mod rust;
#[cfg(test)]
mod sabotage;
mod sanitizer;
mod symbolic;
mod threads;
mod verdict;

use index_vec::IndexVec;
use klee_ir::{FunctionId, Program};
use klee_module::Replaceable;

pub(crate) use self::declaration::Shortcut;
use self::declaration::{Arguments, Builtin, Returned};
pub(crate) use self::replaced::enter_replacement;
use super::Machine;
use super::frames::{self, Passed};
use crate::image::{Binding, BuiltinId};
use crate::libraries::Unvouched;
use crate::stop::{Fault, Flow};

const TOPICS: &[&[Builtin]] = &[
    errno::BUILTINS,
    exceptions::BUILTINS,
    family::BUILTINS,
    fuzzing::BUILTINS,
    heap::BUILTINS,
    host::BUILTINS,
    inspect::BUILTINS,
    jump::BUILTINS,
    library::BUILTINS,
    objects::BUILTINS,
    merge::BUILTINS,
    new_delete::BUILTINS,
    observing::BUILTINS,
    registers::BUILTINS,
    printing::BUILTINS,
    process::BUILTINS,
    process_limits::BUILTINS,
    programs::BUILTINS,
    rust::BUILTINS,
    #[cfg(test)]
    sabotage::BUILTINS,
    sanitizer::BUILTINS,
    symbolic::BUILTINS,
    threads::BUILTINS,
    verdict::BUILTINS,
];

/// The topics whose functions depend on nothing but the path's memory, and change nothing else
/// that the program could see.
const REPEATABLE_TOPICS: &[&[Builtin]] = &[
    errno::BUILTINS,
    heap::BUILTINS,
    library::BUILTINS,
    objects::BUILTINS,
    new_delete::BUILTINS,
    printing::BUILTINS,
];

/// The repeatable functions of other topics. The real standard input is read only once.
const REPEATABLE_NAMES: [&str; 7] = [
    "__klee_hold_variable",
    "__klee_leave_unchecked",
    "klee_is_symbolic",
    "__klee_possible",
    "__klee_host_input",
    "__klee_host_output",
    "__sanitizer_annotate_contiguous_container",
];

fn all() -> impl Iterator<Item = &'static Builtin> {
    TOPICS.iter().flat_map(|topic| topic.iter())
}

pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> {
    all().flat_map(|builtin| builtin.names.iter().copied())
}

fn id_of(name: &str) -> Option<BuiltinId> {
    (0..).zip(TOPICS).find_map(|(table, topic)| {
        let row = topic
            .iter()
            .position(|builtin| builtin.names.contains(&name))?;
        Some(BuiltinId {
            table,
            row: row as u8,
        })
    })
}

fn get(id: BuiltinId) -> &'static Builtin {
    &TOPICS[usize::from(id.table)][usize::from(id.row)]
}

/// What the fast tier does in place of the builtin of this name, if it can do anything.
pub(super) fn shortcut_for(name: &str) -> Option<Shortcut> {
    get(id_of(name)?).shortcut
}

/// Decides what a call of each function does.
pub(crate) fn bind(program: &Program) -> IndexVec<FunctionId, Binding> {
    let bindings =
        program
            .functions
            .iter()
            .map(|function| match (&function.body, id_of(&function.name)) {
                (Some(_), _) => {
                    Unvouched::of(program, function).map_or(Binding::Defined, Binding::Unvouched)
                }
                (None, Some(id)) => replaced::replacement_of(program, &function.name).map_or(
                    Binding::Builtin(id, get(id).control_effect),
                    Binding::Replaced,
                ),
                (None, None) => Binding::External,
            });
    bindings.collect()
}

/// The forms of `new` and `delete`. The program's definitions of these are needed even if it only
/// calls other forms.
pub(crate) fn replaceable_names() -> impl Iterator<Item = &'static str> {
    let names = all().flat_map(|builtin| builtin.names);
    names.copied().filter(|name| replaced::is_replaceable(name))
}

/// The functions whose definitions are dropped in favour of the engine's.
pub(crate) fn overriding_names() -> impl Iterator<Item = &'static str> {
    all()
        .filter(|builtin| builtin.overrides_definitions)
        .flat_map(|builtin| builtin.names.iter().copied())
        .filter(|name| !replaced::is_replaceable(name))
}

/// The overridden functions that are ordinary functions of a C library, which a program may define itself.
/// The engine's `memcpy` and its kin only save time, so they are among those even if not `are_all`.
pub(crate) fn user_replaceable(are_all: bool) -> impl Iterator<Item = Replaceable> {
    let is_allocators = |name| heap::BUILTINS.iter().any(|it| it.names.contains(&name));
    let names =
        overriding_names().filter(|name| !name.trim_start_matches('_').starts_with("klee_"));
    let is_shortcut = |name| shortcut_for(name).is_some();
    let names = names.filter(move |name| are_all || is_shortcut(name));
    names.map(move |name| Replaceable {
        name: name.to_owned(),
        serves_libraries: is_allocators(name),
    })
}

/// Whether the trial for an endless loop may make this call, as it does the same each time.
pub(super) fn can_run_on_trial(binding: Binding, args: &[Passed]) -> bool {
    let Binding::Builtin(id, _) = binding else {
        return matches!(binding, Binding::Defined | Binding::Replaced(_));
    };
    let (names, mut repeatable) = (
        get(id).names,
        REPEATABLE_TOPICS.iter().flat_map(|topic| topic.iter()),
    );
    let is_repeatable =
        repeatable.any(|it| it.names == names) || REPEATABLE_NAMES.contains(&names[0]);
    is_repeatable && args.iter().all(|arg| arg.value.uninitialised().is_none())
}

pub(super) fn call_builtin(machine: &mut Machine, id: BuiltinId, passed: &[Passed]) -> Flow {
    let builtin = get(id);
    if passed.len() < builtin.arity {
        let signature = builtin.signature.unwrap_or(builtin.names[0]);
        return Err(Fault::user(format!("Incorrect number of arguments to {signature}")).into());
    }
    match (builtin.handler)(
        machine,
        &Arguments {
            algebra: machine.algebra(),
            passed,
        },
    )? {
        Returned::Nothing => frames::complete_call(machine, &[]),
        Returned::Value(value, width) => frames::complete_call(machine, &[(value, width)]),
        Returned::Jumped => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_function_is_declared_twice() {
        let mut seen = std::collections::HashSet::new();
        for name in super::all().flat_map(|builtin| builtin.names) {
            assert!(seen.insert(name), "{name}");
        }
    }

    #[test]
    fn compiled_code_has_a_shim_for_each_builtin_but_these() {
        let of_the_system = [
            "__klee_host_",
            "__klee_has_realistic_files",
            "__klee_unmodelled_syscall",
            "__klee_format_float",
        ];
        let left_to_the_machine = [
            "__asan_address_is_poisoned",
            "__klee_bytes_",
            "__klee_context_",
            "__klee_is_called_as",
            "__klee_is_on_heap",
            "__klee_place_pages",
            "__klee_process_",
            "__klee_stored_bits",
            "__klee_thread_",
            "__klee_unset_bits",
            "__klee_volatile_",
            "getcontext",
            "__klee_unsupported",
            "klee_define_fixed_object",
            "klee_get_obj_size",
        ];
        for name in super::all().flat_map(|builtin| builtin.names) {
            let mut excused = of_the_system.iter().chain(&left_to_the_machine);
            let is_excused =
                excused.any(|start| name.starts_with(start)) || name.starts_with("panic_");
            assert!(klee_concrete::has_shim(name) || is_excused, "{name}");
        }
    }

    #[test]
    fn every_function_of_the_header_is_built_in() {
        let header = include_str!("../../../../../runtime/include/klee/klee.h");
        let declared: Vec<_> = header
            .lines()
            .filter(|line| line.starts_with(|first: char| first.is_alphabetic() || first == '_'))
            .filter_map(|line| line[line.find("klee_")?..].split('(').next())
            .collect();
        assert!(declared.len() > 25, "{declared:?}");
        for name in declared {
            assert!(super::id_of(name).is_some(), "{name}");
        }
    }
}
