//! What a builtin is declared with, and what its handler takes and gives.

use klee_basic::Width;
use klee_memory::{Algebra, Value};

use crate::image::ControlEffect;
use crate::machine::Machine;
use crate::machine::frames::Passed;
use crate::stop::Flow;

type Handler = fn(&mut Machine, &Arguments) -> Flow<Returned>;

pub(crate) struct Builtin {
    pub names: &'static [&'static str],
    /// The fewest arguments that a call may have.
    pub arity: usize,
    pub handler: Handler,
    pub overrides_definitions: bool,
    /// How messages show it, if not by its first name.
    pub signature: Option<&'static str>,
    pub control_effect: Option<ControlEffect>,
    pub shortcut: Option<Shortcut>,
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
    pub const fn new(names: &'static [&'static str], arity: usize, handler: Handler) -> Self {
        Self {
            names,
            arity,
            handler,
            overrides_definitions: true,
            signature: None,
            control_effect: None,
            shortcut: None,
        }
    }

    pub const fn with_signature(self, signature: &'static str) -> Self {
        Self {
            signature: Some(signature),
            ..self
        }
    }

    pub const fn with_control_effect(self, control_effect: ControlEffect) -> Self {
        Self {
            control_effect: Some(control_effect),
            ..self
        }
    }

    pub const fn with_shortcut(self, shortcut: Shortcut) -> Self {
        Self {
            shortcut: Some(shortcut),
            ..self
        }
    }

    /// Used only if neither the program nor a library defines the function.
    pub const fn into_fallback(self) -> Self {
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
    pub const NULL: Self = Self::word(0);

    /// An integer, cut to whatever width the caller expects.
    pub const fn word(bits: u64) -> Self {
        Self::Value(Value::Word(bits), 64)
    }
}

pub(crate) struct Arguments<'a> {
    pub algebra: &'a Algebra,
    pub passed: &'a [Passed<'a>],
}

impl Arguments<'_> {
    /// The argument as a pointer or a `size_t`.
    pub fn get(&self, position: usize) -> Value {
        self.resized(position, self.algebra.pointer_width)
    }

    pub fn resized(&self, position: usize, width: Width) -> Value {
        let passed = &self.passed[position];
        self.algebra
            .resize(&passed.value, passed.width(), width, false)
    }

    /// Returns a pointer or a `size_t`.
    pub fn result(&self, value: Value) -> Returned {
        Returned::Value(value, self.algebra.pointer_width)
    }
}
