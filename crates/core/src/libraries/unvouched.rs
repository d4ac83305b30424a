//! The functions of the C library whose code is not known to behave as glibc's.
//!
//! Invariant: the lists are those that `test-suite/glibc/classify` checks against the library.

use std::sync::LazyLock;

use klee_ir::{Function, Program};
use rustc_hash::FxHashSet;

use super::HostFunction;

static UNTESTED: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| names_in(include_str!("../../../../runtime/musl/exports/unvouched")));
static INEXACT: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| names_in(include_str!("../../../../runtime/musl/exports/inexact")));

/// Why running a function's code is a loss.
#[derive(Clone, Copy)]
pub(crate) enum Unvouched {
    /// No test compares the function with glibc's.
    Untested,
    /// The function rounds differently from glibc's. For concrete operands the host's own function
    /// answers instead, if the program's architecture has one.
    Inexact(Option<HostFunction>),
}

impl Unvouched {
    pub fn includes(function: &Function) -> bool {
        let name = function.name.as_str();
        function.body.as_ref().is_some_and(|body| body.is_library)
            && (UNTESTED.contains(name) || INEXACT.contains(name))
    }

    pub fn of(program: &Program, function: &Function) -> Option<Self> {
        let name = Self::includes(function).then_some(function.name.as_str())?;
        if !INEXACT.contains(name) {
            return Some(Self::Untested);
        }
        let is_hosts_architecture = program.pointer_width == usize::BITS;
        // musl defines `lgamma_r` as an alias of `__lgamma_r`.
        let host =
            || HostFunction::find(name).or_else(|| HostFunction::find(name.strip_prefix("__")?));
        Some(Self::Inexact(is_hosts_architecture.then(host).flatten()))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        UNTESTED.iter().chain(INEXACT.iter()).copied()
    }
}

fn names_in(list: &'static str) -> FxHashSet<&'static str> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
}
