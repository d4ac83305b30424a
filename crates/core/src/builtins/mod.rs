//! The functions that the engine itself provides.
//!
//! Invariant: each is declared once, in the table of its topic's file. Like an instruction, a
//! builtin asks all its questions before it changes anything.

mod errno;
mod exceptions;
mod fuzzing;
mod heap;
mod host;
mod inspect;
mod jump;
mod leaks;
mod library;
mod memory;
mod merge;
mod new_delete;
mod printing;
mod process;
mod process_limits;
mod replaced;
#[cfg(test)]
mod sabotage;
mod sanitizer;
mod symbolic;
mod threads;
mod verdict;

use klee_basic::Width;
use klee_module::Replaceable;

pub(crate) use self::exceptions::THROWER;
pub(crate) use self::host::StandardInput;
pub(crate) use self::replaced::{replaceable_names, replacement_of};
use crate::engine::Binding;
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::stop::{Fault, Flow};
use crate::value::{Algebra, Value};

const TOPICS: &[&[Builtin]] = &[
    errno::BUILTINS,
    exceptions::BUILTINS,
    fuzzing::BUILTINS,
    heap::BUILTINS,
    host::BUILTINS,
    inspect::BUILTINS,
    jump::BUILTINS,
    library::BUILTINS,
    memory::BUILTINS,
    merge::BUILTINS,
    new_delete::BUILTINS,
    printing::BUILTINS,
    process::BUILTINS,
    process_limits::BUILTINS,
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
    memory::BUILTINS,
    new_delete::BUILTINS,
    printing::BUILTINS,
];

/// The same holds for these functions of other topics. The real standard input is read only once.
const REPEATABLE_NAMES: [&str; 7] = [
    "__klee_hold_variable",
    "__klee_leave_unchecked",
    "klee_is_symbolic",
    "__klee_possible",
    "__klee_host_input",
    "__klee_host_output",
    "__sanitizer_annotate_contiguous_container",
];

type Handler = fn(&mut Executor, &Arguments) -> Flow<Returned>;

pub(crate) struct Builtin {
    names: &'static [&'static str],
    /// The fewest arguments that a call may have.
    arity: usize,
    handler: Handler,
    overrides_definitions: bool,
    /// How messages show it, if not by its first name.
    signature: Option<&'static str>,
    pub detour: Option<Detour>,
    pub shortcut: Option<Shortcut>,
}

/// Where a call may lead besides back to its caller, for the analysis of what can be reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detour {
    CallsPointer,
    ReturnsTwice,
    LongJumps,
    /// Through [`THROWER`].
    Throws,
}

/// What the fast tier does in place of a builtin that loops call often, and that on words asks no
/// question.
#[derive(Clone, Copy)]
pub(crate) enum Shortcut {
    Copy { may_overlap: bool },
    Fill,
    RequireReadable,
    IsSymbolic,
}

impl Builtin {
    const fn new(names: &'static [&'static str], arity: usize, handler: Handler) -> Self {
        Self {
            names,
            arity,
            handler,
            overrides_definitions: true,
            signature: None,
            detour: None,
            shortcut: None,
        }
    }

    const fn with_signature(self, signature: &'static str) -> Self {
        Self {
            signature: Some(signature),
            ..self
        }
    }

    const fn with_detour(self, detour: Detour) -> Self {
        Self {
            detour: Some(detour),
            ..self
        }
    }

    const fn with_shortcut(self, shortcut: Shortcut) -> Self {
        Self {
            shortcut: Some(shortcut),
            ..self
        }
    }

    /// Used only if neither the program nor a library defines the function.
    const fn into_fallback(self) -> Self {
        Self {
            overrides_definitions: false,
            ..self
        }
    }
}

pub(crate) enum Returned {
    Nothing,
    Value(Value, Width),
    /// The builtin has moved the path elsewhere itself.
    Jumped,
}

impl Returned {
    const NULL: Self = Self::word(0);

    /// An integer, cut to whatever width the caller expects.
    const fn word(bits: u64) -> Self {
        Self::Value(Value::Word(bits), 64)
    }
}

pub(crate) struct Arguments<'a> {
    algebra: &'a Algebra,
    passed: &'a [Passed<'a>],
}

impl Arguments<'_> {
    /// The argument as a pointer or a `size_t`.
    fn get(&self, position: usize) -> Value {
        self.resized(position, self.algebra.pointer_width)
    }

    fn resized(&self, position: usize, width: Width) -> Value {
        let passed = &self.passed[position];
        self.algebra
            .resize(&passed.value, passed.width(), width, false)
    }

    /// Returns a pointer or a `size_t`.
    fn result(&self, value: Value) -> Returned {
        Returned::Value(value, self.algebra.pointer_width)
    }
}

fn all() -> impl Iterator<Item = &'static Builtin> {
    TOPICS.iter().flat_map(|topic| topic.iter())
}

pub(crate) fn find(name: &str) -> Option<&'static Builtin> {
    all().find(|builtin| builtin.names.contains(&name))
}

/// The functions whose definitions are dropped in favour of the engine's.
pub(crate) fn overriding_names() -> impl Iterator<Item = &'static str> {
    all()
        .filter(|builtin| builtin.overrides_definitions)
        .flat_map(|builtin| builtin.names.iter().copied())
        .filter(|name| !replaced::is_replaceable(name))
}

/// Those of them that are ordinary functions of a C library, which a program may define itself.
/// The engine's `memcpy` and its kin only save time, so they are among those even if not `are_all`.
pub(crate) fn user_replaceable(are_all: bool) -> impl Iterator<Item = Replaceable> {
    let is_allocators = |name| heap::BUILTINS.iter().any(|it| it.names.contains(&name));
    let names =
        overriding_names().filter(|name| !name.trim_start_matches('_').starts_with("klee_"));
    let is_shortcut = |name| find(name).is_some_and(|builtin| builtin.shortcut.is_some());
    let names = names.filter(move |name| are_all || is_shortcut(name));
    names.map(move |name| Replaceable {
        name: name.to_owned(),
        serves_libraries: is_allocators(name),
    })
}

impl Binding {
    /// Whether the trial for an endless loop may make this call, as it does the same each time.
    pub fn can_run_on_trial(self, args: &[Passed]) -> bool {
        let Self::Builtin(builtin) = self else {
            return matches!(self, Self::Defined | Self::Replaced(_));
        };
        let mut topics = REPEATABLE_TOPICS.iter().flat_map(|topic| topic.iter());
        let is_repeatable = topics.any(|it| it.names == builtin.names)
            || REPEATABLE_NAMES.contains(&builtin.names[0]);
        is_repeatable && args.iter().all(|arg| arg.value.uninitialised().is_none())
    }
}

impl Executor<'_> {
    pub fn call_builtin(&mut self, builtin: &Builtin, passed: &[Passed]) -> Flow {
        if passed.len() < builtin.arity {
            let signature = builtin.signature.unwrap_or(builtin.names[0]);
            return Err(
                Fault::user(format!("Incorrect number of arguments to {signature}")).into(),
            );
        }
        match (builtin.handler)(
            self,
            &Arguments {
                algebra: self.algebra(),
                passed,
            },
        )? {
            Returned::Nothing => self.complete_call(&[]),
            Returned::Value(value, width) => self.complete_call(&[(value, width)]),
            Returned::Jumped => {}
        }
        Ok(())
    }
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
    fn every_function_of_the_header_is_built_in() {
        let header = include_str!("../../../../runtime/include/klee/klee.h");
        let declared: Vec<_> = header
            .lines()
            .filter(|line| line.starts_with(|first: char| first.is_alphabetic() || first == '_'))
            .filter_map(|line| line[line.find("klee_")?..].split('(').next())
            .collect();
        assert!(declared.len() > 25, "{declared:?}");
        for name in declared {
            assert!(super::find(name).is_some(), "{name}");
        }
    }
}
