//! What the harnesses of `--function` are made of. A saved harness goes on using it.
//!
//! Invariant: whatever is assumed of a caller here is stated as a bound of the verdict.
//!
//! The state is in plain statics, since a harness makes its arguments before any thread starts.

mod made;
mod observed;
mod port;
mod versions;

use std::ffi::CStr;
use std::fmt;

pub use made::{field, make, named, nested, pick, positional, Made};
pub use observed::{Log, Observed};
pub use port::{c_string, to_c, CNumber};
/// For the stand-ins of a crate that does not name std itself.
pub use std;
pub use versions::{compare, observe_result};
pub(crate) use versions::{record_input, repeat_input};

use crate::rt;

/// The longest string, or collection of numbers.
static mut MAX_LENGTH: usize = 0;
/// How often a type may be nested in itself, and the longest collection of anything but numbers.
static mut MAX_LINKS: usize = 0;
/// The parameter whose value is being made.
static mut PARAMETER: &str = "";
/// The engine reads this at each fault, and drops the input if it is 1.
#[no_mangle]
static mut __klee_excuses_faults: u8 = 0;

/// Calls `use_it` with the parts as one C string.
fn with_c_text<R>(parts: &[&str], use_it: impl FnOnce(&CStr) -> R) -> R {
    let mut text = parts.concat();
    text.push('\0');
    // SAFETY: it ends with a zero, and the engine reads no further than the first.
    use_it(unsafe { CStr::from_bytes_with_nul_unchecked(text.as_bytes()) })
}

pub fn set_bounds(max_length: usize, max_links: usize) {
    rt::forbid_failing_exit(false);
    // SAFETY: see the module.
    unsafe { (MAX_LENGTH, MAX_LINKS) = (max_length, max_links) }
}

pub fn state_input(what: &str) {
    with_c_text(&[what], rt::limit_input)
}

pub fn state_fixed(what: &str) {
    with_c_text(&[what], rt::hold_fixed)
}

pub fn state_unchecked(what: &str) {
    with_c_text(&[what], rt::leave_unchecked)
}

/// Gives every value of a parameter, which a finding shows under `name`.
pub fn argument<T>(name: &'static str) -> T {
    // SAFETY: see the module.
    unsafe { PARAMETER = name };
    with_c_text(&["rust@", name], rt::describe);
    make()
}

/// Drops the inputs for which `condition` is false or faults.
pub fn assume_that(text: &str, condition: impl FnOnce() -> bool) {
    state_input(text);
    rt::assume(excusing(condition));
}

/// Gives what a constructor makes. Arguments that it rejects or faults on are dropped.
pub fn constructed<T>(construct: impl FnOnce() -> Option<T>) -> T {
    if versions::is_new() {
        // The old version has accepted these arguments.
        let value = construct();
        return value.unwrap_or_else(|| refuse(&["only the old version's constructor succeeds"]));
    }
    excusing(construct).unwrap_or_else(|| drop_input())
}

/// Calls a function that takes a formatter, and throws the text away.
pub fn with_formatter(write: impl FnOnce(&mut fmt::Formatter) -> fmt::Result) -> fmt::Result {
    struct Once<F>(std::cell::Cell<Option<F>>);
    impl<F: FnOnce(&mut fmt::Formatter) -> fmt::Result> fmt::Display for Once<F> {
        fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
            self.0.take().map_or(Ok(()), |write| write(out))
        }
    }
    let once = Once(Some(write).into());
    fmt::write(&mut String::new(), format_args!("{once}"))
}

/// While `run` runs, a fault drops the input.
fn excusing<R>(run: impl FnOnce() -> R) -> R {
    let flag = &raw mut __klee_excuses_faults;
    // SAFETY: see the module.
    unsafe {
        let before = flag.read_volatile();
        flag.write_volatile(1);
        let result = run();
        flag.write_volatile(before);
        result
    }
}

/// Ends the path as one that is outside the bounds.
pub fn drop_input() -> ! {
    rt::assume(false);
    unreachable!()
}

/// Ends the path as one that could not be explored.
pub fn refuse(parts: &[&str]) -> ! {
    rt::refuse(&(parts.concat() + "\0"));
    std::process::exit(1)
}
