//! The functions that the engine itself provides.
//!
//! Invariant: each is declared once, in the table of its topic's file. Like an instruction, a
//! builtin asks all its questions before it changes anything.

mod errno;
mod exceptions;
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
mod replaced;
#[cfg(test)]
mod sabotage;
mod symbolic;
mod threads;

use klee_basic::Width;

pub(crate) use self::exceptions::THROWER;
pub(crate) use self::host::StandardInput;
pub(crate) use self::replaced::{replaceable_names, replacement_of};
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::stop::{Fault, Flow};
use crate::value::{Algebra, Value};

const TOPICS: &[&[Builtin]] = &[
    errno::BUILTINS,
    exceptions::BUILTINS,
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
    #[cfg(test)]
    sabotage::BUILTINS,
    symbolic::BUILTINS,
    threads::BUILTINS,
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
