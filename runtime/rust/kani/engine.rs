//! Runs a harness in the engine, and stands in for the parts of std that `crates/module/src/rust/shims.rs` lists.
//!
//! Invariant: no function here is `extern "C"`. Such a function stops unwinding, which would look
//! like the end of the stack to the search for a handler.

use std::cell::Cell;
use std::ffi::{c_char, c_int, CStr};
use std::fmt::{Debug, Display};
use std::io::Write;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo, RefUnwindSafe};
use std::ptr::null_mut;

pub use crate::arbitrary::choose;
pub use crate::ending::{conclude, forbid_failing_exit};

extern "C" {
    fn klee_make_symbolic(address: *mut u8, size: usize, name: *const c_char);
    fn klee_assume(condition: usize);
    fn klee_is_symbolic(value: usize) -> u32;
    fn klee_silent_exit(status: c_int) -> !;
    fn klee_warning_once(message: *const u8);
    fn klee_report_error(
        file: *const c_char,
        line: c_int,
        text: *const u8,
        kind: *const c_char,
    ) -> !;
    fn _exit(status: c_int) -> !;
    fn __klee_limit_input(what: *const c_char);
    fn __klee_leave_out(what: *const c_char);
    fn __klee_hold_fixed(what: *const c_char);
    fn __klee_leave_unchecked(what: *const c_char);
    fn __klee_follow_model();
    fn __klee_outer_landing_pad(depth: *mut usize) -> usize;
    fn __klee_landing_clause(pad: usize, index: usize, clause: *mut [usize; 2]) -> c_int;
}
extern "C-unwind" {
    fn __klee_unwind(exception: *mut Exception) -> !;
}

/// The status of a Rust program that has panicked.
const PANICKED: c_int = 101;
/// The kind of a landing pad's clause that catches (`runtime/libcxx/abi/engine.h`).
const HANDLER: c_int = 1;
const LONGEST_MESSAGE: usize = 1000;

/// Prints a fuzz target's typed input, given its bytes.
pub type ShowInput = fn(&[u8], &mut dyn FnMut(&dyn Debug));

thread_local! {
    /// The depth of the frame that catches the panic of a `should_panic` harness.
    static EXPECTING_FRAME: Cell<Option<usize>> = const { Cell::new(None) };
}
// It is set before a harness starts a thread.
static mut FUZZ_CALL: Option<(*const [u8], ShowInput)> = None;

#[doc(hidden)]
#[macro_export]
macro_rules! __register_proof {
    ($name:expr, $harness:expr) => {
        const _: () = {
            #[unsafe(export_name = ::core::concat!("__klee_proof:", $name))]
            extern "C-unwind" fn harness() -> i32 {
                $crate::rt::state_bounds();
                $crate::rt::forbid_failing_exit(true);
                $harness;
                0
            }
        };
    };
}

pub fn state_bounds() {
    // SAFETY: these are literals.
    unsafe {
        __klee_leave_unchecked(c"Rust's aliasing rules".as_ptr());
        __klee_leave_unchecked(c"the validity of Rust values that unsafe code makes".as_ptr());
        __klee_leave_unchecked(c"the layout with which unsafe Rust frees a block".as_ptr());
        __klee_leave_unchecked(
            c"uses of a Rust local between the end of its scope and its function's return".as_ptr(),
        );
    }
}

/// Makes `size` bytes at `address` an input.
pub(crate) unsafe fn fill(address: *mut u8, size: usize, name: &CStr) {
    let mut nothing = 0u8;
    let address = if size == 0 { &raw mut nothing } else { address };
    if !crate::function::repeat_input(address, size, name) {
        klee_make_symbolic(address, size, name.as_ptr());
        crate::function::record_input(address, size, name);
    }
}

macro_rules! statements {
    ($($name:ident $builtin:ident;)*) => {$(
        pub(crate) fn $name(what: &CStr) {
            // SAFETY: the text ends with a zero.
            unsafe { $builtin(what.as_ptr()) }
        }
    )*};
}
statements! {
    limit_input __klee_limit_input;
    hold_fixed __klee_hold_fixed;
    leave_unchecked __klee_leave_unchecked;
    leave_out __klee_leave_out;
}

/// From here on the path takes the branches of one of its inputs, and so must end in a finding.
pub(crate) fn follow_model() {
    // SAFETY: it takes nothing.
    unsafe { __klee_follow_model() }
}

pub(crate) fn report_difference(message: &str) {
    let text = c_text(message.into());
    // SAFETY: the texts end with a zero.
    unsafe { klee_report_error(c"".as_ptr(), 0, text.as_ptr(), c"difference.err".as_ptr()) }
}

/// Adds an empty object to the test, whose name says how to read the objects that follow.
pub fn describe(text: &CStr) {
    // SAFETY: nothing is written.
    unsafe { fill(null_mut(), 0, text) }
}

pub fn assume(condition: bool) {
    // SAFETY: these take plain numbers.
    unsafe {
        // Harnesses prune a branch with a condition that is plainly false, which is no mistake.
        if klee_is_symbolic(condition as usize) == 0 && !condition {
            klee_silent_exit(0);
        }
        klee_assume(condition as usize)
    }
}

/// Tells the driver that some path has come here. `text` ends with a zero.
pub fn note(text: &str) {
    // SAFETY: the engine checks its reads.
    unsafe { klee_warning_once(text.as_ptr()) }
}

/// Ends the path as one that could not be explored. `text` ends with a zero.
pub fn refuse(text: &str) {
    // SAFETY: the engine checks its reads.
    unsafe { klee_report_error(c"".as_ptr(), 0, text.as_ptr(), c"user.err".as_ptr()) }
}

/// Runs the body of a `should_panic` harness. Only a panic that unwinds out of it counts.
pub fn expect_panic<R>(body: impl FnOnce() -> R) -> R {
    // As a cover, it is known to the driver before the run.
    note("cover satisfied: should_panic: a panic is expected\0");
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        EXPECTING_FRAME.set(catching_frame());
        body()
    }));
    outcome.unwrap_or_else(|_| {
        note("should_panic: a panic has happened\0");
        // SAFETY: it takes a plain number.
        unsafe { _exit(PANICKED) }
    })
}

/// Calls a fuzz target. As under cargo-fuzz, a panic is a bug even if the target catches it.
pub fn fuzz(data: &[u8], target: fn(&[u8]), show: ShowInput) {
    state_bounds();
    // SAFETY: see the variable.
    unsafe { FUZZ_CALL = Some((data, show)) };
    target(data);
}

/// The depth of the frame that would catch a panic, unless a frame before it forbids unwinding.
fn catching_frame() -> Option<usize> {
    let (mut depth, mut clause) = (usize::MAX, [0; 2]);
    // SAFETY: both are written through the pointers; see also the variable.
    unsafe {
        if let Some(_) = FUZZ_CALL {
            return None;
        }
        let pad = __klee_outer_landing_pad(&mut depth);
        (pad != 0 && __klee_landing_clause(pad, 0, &mut clause) == HANDLER).then_some(depth)
    }
}

/// Ends the path with a finding, while the stack is whole.
fn report_panic(message: &dyn Display) -> ! {
    // SAFETY: the texts end with a zero; see also the variable.
    unsafe {
        // Every input of the path panics. Formatting only one of them spares a fork for each digit.
        __klee_follow_model();
        if let Some((data, show)) = FUZZ_CALL {
            FUZZ_CALL = Some((data, |_, _| ()));
            show(&*data, &mut |input| {
                klee_make_symbolic(&mut 0, 0, c_text(format!("rust!{input:?}")).as_ptr().cast());
            });
        }
        let text = c_text(format!("panicked: {message}"));
        klee_report_error(c"".as_ptr(), 0, text.as_ptr(), c"panic.err".as_ptr())
    }
}

fn c_text(text: String) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    bytes.truncate(LONGEST_MESSAGE);
    for byte in &mut bytes {
        if *byte == 0 || *byte == b'\n' {
            *byte = b' ';
        }
    }
    bytes.push(0);
    bytes
}

#[no_mangle]
fn __klee_rust_before_panic(info: &core::panic::PanicInfo) {
    match catching_frame() {
        None => report_panic(&info.message()),
        // Nothing reads the message, whose numbers would fork as they are formatted.
        frame if frame == EXPECTING_FRAME.get() => panic::resume_unwind(Box::new(())),
        Some(_) => {}
    }
}

#[no_mangle]
fn __klee_rust_before_exit(status: c_int) {
    if crate::ending::is_failing_exit(status) {
        follow_model();
        let text = c_text(format!("the harness calls exit({status})"));
        // SAFETY: the texts end with a zero.
        unsafe { klee_report_error(c"".as_ptr(), 0, text.as_ptr(), c"exit.err".as_ptr()) }
    }
}

/// Prints as std's own hook does, but never a backtrace. A `panic_any` is first seen here.
#[no_mangle]
fn __klee_rust_default_hook(info: &PanicHookInfo) {
    let payload = info.payload();
    let message = (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("Box<dyn Any>");
    if catching_frame().is_none() {
        report_panic(&message);
    }
    if let Some(place) = info.location() {
        let _ = writeln!(std::io::stderr(), "thread panicked at {place}:\n{message}");
    }
}

/// The start of `_Unwind_Exception`. The engine reads the last two fields.
#[repr(C)]
struct Exception {
    class: u64,
    cleanup: Option<unsafe extern "C" fn(c_int, *mut Exception)>,
    handler_depth: usize,
    selector: usize,
}

#[no_mangle]
unsafe extern "C-unwind" fn __klee_rust_raise(exception: *mut Exception) -> c_int {
    let Some(depth) = catching_frame() else {
        report_panic(&"nothing catches this unwinding");
    };
    ((*exception).handler_depth, (*exception).selector) = (depth, 1);
    __klee_unwind(exception)
}

#[no_mangle]
unsafe extern "C-unwind" fn __klee_rust_delete_exception(exception: *mut Exception) {
    const FOREIGN_EXCEPTION_CAUGHT: c_int = 1;
    if let Some(cleanup) = (*exception).cleanup {
        cleanup(FOREIGN_EXCEPTION_CAUGHT, exception);
    }
}

/// The engine unwinds without one.
#[no_mangle]
fn __klee_rust_personality() {}

#[no_mangle]
fn __klee_rust_look_up(_library: *mut u8, _name: *const c_char) -> *mut u8 {
    null_mut()
}

#[no_mangle]
fn __klee_rust_backtrace() {
    refuse("capturing a backtrace is not supported\0");
}

/// Runs `main` without a handler for panics or for the end of the stack, since the engine reports both.
#[no_mangle]
fn __klee_rust_start(
    main: &(dyn Fn() -> i32 + Sync + RefUnwindSafe),
    argc: isize,
    argv: *const *const u8,
    sigpipe: u8,
) -> isize {
    extern "C" {
        fn signal(number: c_int, handler: usize) -> usize;
        fn __klee_rust_set_arguments(argc: c_int, argv: *const *const u8, envp: usize);
    }
    const SIGPIPE: c_int = 13;
    const SIG_IGN: usize = 1;
    state_bounds();
    // SAFETY: these are the arguments of `main`. Constructors got them before the POSIX model
    // put its symbolic ones in.
    unsafe { __klee_rust_set_arguments(argc as c_int, argv, 0) };
    // Zero stands for the default, which is to ignore the signal.
    if sigpipe == 0 {
        // SAFETY: no handler is installed.
        unsafe { signal(SIGPIPE, SIG_IGN) };
    }
    // This flushes standard output as a return from `main` does.
    std::process::exit(main())
}

#[no_mangle]
fn __klee_rust_hash_keys() -> (u64, u64) {
    // SAFETY: it is a literal.
    unsafe { __klee_hold_fixed(c"the random keys of HashMap and HashSet".as_ptr()) };
    (0x0706_0504_0302_0100, 0x0F0E_0D0C_0B0A_0908)
}

/// With one hash for all keys, a lookup forks only on which keys are equal.
#[no_mangle]
fn __klee_rust_map_hash(_real: u64) -> u64 {
    let bound =
        c"the hashes in a HashMap or HashSet, and so its order: all keys collide (--real-hashes)";
    // SAFETY: it is a literal.
    unsafe { __klee_hold_fixed(bound.as_ptr()) };
    // The driver's alias needs this function in the module.
    std::hint::black_box(__klee_rust_real_hash as fn(u64) -> u64);
    0
}

#[no_mangle]
fn __klee_rust_real_hash(real: u64) -> u64 {
    real
}
