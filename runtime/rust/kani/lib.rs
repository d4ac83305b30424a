//! What a harness calls, under the names that harnesses for Kani use.
//!
//! `klee` carries these sources and compiles them with the user's rustc: once for the engine and,
//! with `--cfg klee_native`, once for native runs of a finding.

// `function` makes and compares values of types that implement none of its traits.
#![feature(internal_output_capture, specialization)]

mod arbitrary;
mod bounded;
mod ending;
pub mod function;
#[cfg_attr(not(klee_native), path = "engine.rs")]
#[cfg_attr(klee_native, path = "native.rs")]
#[doc(hidden)]
pub mod rt;

pub use arbitrary::{Arbitrary, Invariant};
pub use bounded::{bounded_any, slice, vec, BoundedArbitrary};
pub use kani_macros::*;
#[cfg(klee_native)]
pub use rt::concrete_playback_run;

/// Gives every valid value of `T`.
pub fn any<T: Arbitrary>() -> T {
    if T::DESCRIBES_ITSELF {
        return T::any();
    }
    rt::describe(c"rust<");
    let value = T::any();
    rt::describe(c"rust>");
    value
}

/// Gives every value of `T` that satisfies `predicate`.
pub fn any_where<T: Arbitrary, F: FnOnce(&T) -> bool>(predicate: F) -> T {
    let value = any();
    assume(predicate(&value));
    value
}

/// Drops the inputs for which `condition` is false.
pub fn assume(condition: bool) {
    rt::assume(condition)
}

#[track_caller]
pub const fn assert(condition: bool, message: &'static str) {
    assert!(condition, "{}", message);
}

/// Asks whether some input gets here with `condition` true.
pub fn cover(condition: bool, message: &'static str) {
    if condition {
        rt::note(&format!("cover {}: {message}\0", "satisfied"));
    }
}

/// Asks whether some input gets here, and with the condition true if there is one.
#[macro_export]
macro_rules! cover {
    () => {
        $crate::cover!(true, "cover location")
    };
    ($condition:expr $(,)?) => {
        $crate::cover!($condition, ::core::stringify!($condition))
    };
    ($condition:expr, $message:expr $(,)?) => {
        if $condition {
            $crate::rt::note(::core::concat!(
                "cover satisfied: ",
                ::core::file!(),
                ":",
                ::core::line!(),
                ": ",
                $message,
                "\0"
            ))
        }
    };
}

#[macro_export]
macro_rules! implies {
    ($premise:expr => $conclusion:expr) => {
        !($premise) || ($conclusion)
    };
}
