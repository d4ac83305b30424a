//! Runs a harness natively, on the values of a `.ktest` file or of a `#[test]`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::CStr;
use std::fmt::Debug;
use std::sync::Mutex;
use std::{env, fs, panic, process};

pub use crate::arbitrary::choose;
pub use crate::ending::{conclude, forbid_failing_exit};

/// The status of a Rust program that has panicked.
const PANICKED: i32 = 101;

pub type ShowInput = fn(&[u8], &mut dyn FnMut(&dyn Debug));

/// The bytes that `any` has yet to hand out. Tests run side by side, so each has its own.
static OF_FILE: Mutex<Option<VecDeque<u8>>> = Mutex::new(None);
thread_local! {
    static OF_TEST: RefCell<Option<VecDeque<u8>>> = const { RefCell::new(None) };
}

/// A constructor runs the harness, so that any executable will do, whatever its `main` is.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_proof {
    ($name:expr, $harness:expr) => {
        const _: () = {
            extern "C" fn harness() {
                $crate::rt::run_if_chosen($name, || {
                    $harness;
                })
            }
            #[used]
            #[unsafe(link_section = ".init_array")]
            static CONSTRUCTOR: extern "C" fn() = harness;
        };
    };
}

/// Tells `--confirm` that the sanitizer has started.
#[used]
#[link_section = ".init_array.00200"]
static MARK_START: extern "C" fn() = {
    extern "C" fn mark_start() {
        if let Some(mark) = env::var_os("KLEE_STARTED") {
            let _ = fs::write(mark, "");
        }
    }
    mark_start
};

/// A file beside the executable names the harness that is to run.
pub fn run_if_chosen(name: &str, harness: fn()) {
    let chosen = env::current_exe().and_then(|it| fs::read_to_string(it.with_extension("harness")));
    if chosen.is_ok_and(|chosen| chosen == name) {
        forbid_failing_exit(true);
        // SAFETY: the function takes what glibc gives it.
        unsafe { on_exit(report_exit, std::ptr::null_mut()) };
        let outcome = panic::catch_unwind(harness);
        forbid_failing_exit(false);
        process::exit(outcome.map_or(PANICKED, |()| 0));
    }
}

extern "C" {
    fn on_exit(function: extern "C" fn(i32, *mut u8), context: *mut u8) -> i32;
}

extern "C" fn report_exit(status: i32, _: *mut u8) {
    if crate::ending::is_failing_exit(status) {
        eprintln!("KLEE-RUNTIME: ERROR: the harness calls exit({status}) (exit.err)");
    }
}

/// Runs `harness` on the values that a finding has recorded.
pub fn concrete_playback_run<F: FnOnce() -> R, R>(values: Vec<Vec<u8>>, harness: F) {
    OF_TEST.set(Some(values.into_iter().flatten().collect()));
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| conclude(harness())));
    OF_TEST.set(None);
    match outcome {
        Err(payload) if !payload.is::<Excluded>() => panic::resume_unwind(payload),
        _ => {}
    }
}

/// Ends a test whose values an assumption no longer lets through.
struct Excluded;

fn misfit(problem: &str) -> ! {
    forbid_failing_exit(false);
    eprintln!("KLEE_RUN_TEST_ERROR: {problem}");
    process::exit(1)
}

/// The names and the bytes of the objects in the file that `KTEST_FILE` names.
fn objects() -> Vec<(Vec<u8>, Vec<u8>)> {
    fn number(rest: &mut &[u8]) -> Option<usize> {
        let (bytes, after) = rest.split_first_chunk()?;
        *rest = after;
        Some(u32::from_be_bytes(*bytes) as usize)
    }
    fn sized(rest: &mut &[u8]) -> Option<Vec<u8>> {
        let length = number(rest)?;
        let (bytes, after) = rest.split_at_checked(length)?;
        *rest = after;
        Some(bytes.to_vec())
    }
    let read = || -> Option<Vec<_>> {
        let file = fs::read(env::var_os("KTEST_FILE")?).ok()?;
        let rest = &mut file.strip_prefix(b"KTEST")?;
        let _version = number(rest)?;
        for _argument in 0..number(rest)? {
            sized(rest)?;
        }
        let _unused = (number(rest)?, number(rest)?);
        (0..number(rest)?)
            .map(|_| Some((sized(rest)?, sized(rest)?)))
            .collect()
    };
    read().unwrap_or_else(|| misfit("KTEST_FILE does not name a test"))
}

/// Past the recorded values come zeros, since a fixed harness may go further than the finding did.
pub(crate) unsafe fn fill(address: *mut u8, size: usize, name: &CStr) {
    if crate::function::repeat_input(address, size, name) {
        return;
    }
    let take = |bytes: &mut VecDeque<u8>| {
        (0..size).for_each(|at| address.add(at).write(bytes.pop_front().unwrap_or(0)))
    };
    if OF_TEST
        .with_borrow_mut(|bytes| bytes.as_mut().map(take))
        .is_none()
    {
        take(OF_FILE.lock().unwrap().get_or_insert_with(|| {
            let own = objects()
                .into_iter()
                .filter(|(name, _)| name.starts_with(b"rust:"));
            own.flat_map(|(_, bytes)| bytes).collect()
        }));
    }
    crate::function::record_input(address, size, name);
}

pub(crate) fn report_difference(message: &str) {
    eprintln!("KLEE-RUNTIME: ERROR: {message} (difference.err)");
    process::exit(1)
}

pub fn assume(condition: bool) {
    if !condition && OF_TEST.with_borrow(Option::is_some) {
        panic::resume_unwind(Box::new(Excluded));
    } else if !condition {
        misfit("the test breaks an assumption");
    }
}

/// The input of a fuzz target, in a block of exactly its length.
pub fn fuzz_input() -> Box<[u8]> {
    let data = objects().into_iter().find(|(name, _)| name == b"data");
    data.unwrap_or_default().1.into()
}

/// Calls a fuzz target. As under cargo-fuzz, a panic is a bug even if the target catches it.
pub fn fuzz(data: &[u8], target: fn(&[u8]), _: ShowInput) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        print(info);
        process::exit(PANICKED);
    }));
    target(data);
}

pub fn describe(_text: &CStr) {}
pub fn note(_text: &str) {}
pub fn refuse(_text: &str) {}

pub fn expect_panic<R>(body: impl FnOnce() -> R) -> R {
    body()
}
pub(crate) fn limit_input(_what: &CStr) {}
pub(crate) fn hold_fixed(_what: &CStr) {}
pub(crate) fn leave_unchecked(_what: &CStr) {}
pub(crate) fn leave_out(_what: &CStr) {}
pub(crate) fn follow_model() {}
