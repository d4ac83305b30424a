//! Runs two versions of a function on the same inputs, and compares what they did.
//!
//! Invariant: the new version asks for exactly the inputs that the old one got, or the path is refused.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::observed::{cannot_compare, Log};
use super::{excusing, refuse, state_input, state_unchecked, PARAMETER};
use crate::rt;

const LONGEST_VALUE: usize = 300;
pub(super) const SEPARATE_VALUES: &str = "no two references or counted pointers to the same value";

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Only,
    Old,
    New,
}

/// A value that a reference among the arguments points to.
struct Loan {
    parameter: &'static str,
    /// The part of [`TAPE`] that it was made from, and how many references inside it were made from
    /// that same part. It tells which loans of the two versions belong together.
    source: (Range<usize>, usize),
    is_mutable: bool,
    observe: Box<dyn Fn(&mut Log)>,
    /// What it is after the call.
    log: Log,
}

#[derive(Default)]
struct Effects {
    result: Log,
    output: Log,
    loans: Vec<Loan>,
}

static mut SIDE: Side = Side::Only;
/// The old version's inputs, and between them what they were for.
static mut TAPE: Vec<Vec<u8>> = Vec::new();
/// How many entries of the tape the running version has written or read.
static mut POSITION: usize = 0;
static mut EFFECTS: Option<Effects> = None;
static mut KEPT: Vec<*const u8> = Vec::new();
/// The copies of strings that C has been given, each with its parameter and what it was before.
static mut STRINGS: Vec<(&str, *const [u8], Box<[u8]>)> = Vec::new();

pub(super) fn is_new() -> bool {
    // SAFETY: see the parent module, for all statics of this file.
    unsafe { SIDE == Side::New }
}

fn differing_inputs() -> ! {
    let problem = "the versions do not take the same inputs, or lay them out differently: see ";
    refuse(&[problem, unsafe { PARAMETER }])
}

unsafe fn next_entry() -> &'static [u8] {
    POSITION += 1;
    TAPE.get(POSITION - 1).unwrap_or_else(|| differing_inputs())
}

unsafe fn add_entry(bytes: &[u8]) {
    POSITION += 1;
    TAPE.push(bytes.to_vec());
}

/// Requires that both versions come here with the same `meaning`.
pub(super) fn agree_on(meaning: &[u8]) {
    unsafe {
        match SIDE {
            Side::Old => add_entry(meaning),
            Side::New if next_entry() != meaning => differing_inputs(),
            _ => {}
        }
    }
}

/// Gives the new version the old one's next input, and tells whether it has.
pub(crate) unsafe fn repeat_input(address: *mut u8, size: usize, name: &CStr) -> bool {
    if is_new() && size > 0 {
        agree_on(name.to_bytes());
        match next_entry() {
            bytes if bytes.len() == size => address.copy_from(bytes.as_ptr(), size),
            _ => differing_inputs(),
        }
    }
    is_new()
}

pub(crate) unsafe fn record_input(address: *const u8, size: usize, name: &CStr) {
    if SIDE == Side::Old && size > 0 {
        agree_on(name.to_bytes());
        add_entry(std::slice::from_raw_parts(address, size));
    }
}

/// Keeps a block of the harness's from counting as leaked.
fn keep(block: *const u8) {
    unsafe { KEPT.push(block) }
}

/// Gives C a copy of a string that the port cannot change, so C must not change it either.
pub(super) fn lend_to_c(parameter: &'static str, string: Box<[u8]>) -> *mut u8 {
    let copy = Box::into_raw(string.clone());
    unsafe { STRINGS.push((parameter, copy, string)) };
    copy.cast()
}

/// Makes a value that lives for ever, and is observed after the call.
pub(super) fn lend<'a, T: ?Sized + 'a>(make: fn() -> Box<T>, is_mutable: bool) -> &'a mut T {
    state_input(SEPARATE_VALUES);
    // SAFETY: the value is never freed, and is read only after the call has returned.
    unsafe {
        let start = POSITION;
        let pointer = Box::into_raw(make());
        keep(pointer.cast());
        if let Some(effects) = &mut EFFECTS {
            let observe: Box<dyn Fn(&mut Log) + 'a> = Box::new(move |log| _ = log.value(&*pointer));
            let part = start..POSITION;
            let inner = effects.loans.iter().filter(|it| it.source.0 == part).count();
            effects.loans.push(Loan {
                parameter: PARAMETER,
                source: (part, inner),
                is_mutable,
                observe: std::mem::transmute(observe),
                log: Log::default(),
            });
        }
        &mut *pointer
    }
}

pub fn observe_result<T>(result: T) {
    if std::any::type_name::<T>().contains('&') {
        state_unchecked("where a returned reference points, as only its value is compared");
    }
    if let Some(effects) = unsafe { &mut EFFECTS } {
        effects.result.value(&result);
    }
}

fn run(side: Side, version: impl FnOnce()) -> Effects {
    let printed = Arc::new(Mutex::new(Vec::new()));
    std::io::set_output_capture(Some(printed.clone()));
    unsafe { (SIDE, POSITION, EFFECTS) = (side, 0, Some(Effects::default())) };
    version();
    if unsafe { POSITION != TAPE.len() } {
        differing_inputs();
    }
    std::io::set_output_capture(None);
    let mut effects = unsafe { EFFECTS.take() }.unwrap_or_default();
    unsafe { SIDE = Side::Only };
    for loan in &mut effects.loans {
        (loan.observe)(&mut loan.log);
    }
    let printed = printed.lock().unwrap_or_else(|it| it.into_inner());
    // SAFETY: only its bytes are looked at.
    let printed = unsafe { std::str::from_utf8_unchecked(&printed) };
    effects.output.value(printed);
    effects
}

/// Reports a difference from within `at_definition`, which gives it its place. What the versions
/// print counts only if `compares_output`.
pub fn compare(
    old: impl FnOnce(),
    new: impl FnOnce(),
    compares_output: bool,
    at_definition: impl Fn(&dyn Fn()),
) {
    extern "C" {
        fn atexit(function: extern "C" fn()) -> i32;
    }
    extern "C" fn note_exit() {
        if unsafe { SIDE != Side::Only } {
            rt::leave_out(c"comparing a version that exits");
        }
    }
    // SAFETY: it takes any function.
    unsafe { atexit(note_exit) };
    state_unchecked("the bits of a NaN");
    let old = run(Side::Old, || excusing(old));
    let new = run(Side::New, new);
    let check = |what: &str, old: &Log, new: &Log| {
        if old.differs_from(new) {
            rt::follow_model();
            let [old, new] = [old, new].map(|it| shortened(it.show()));
            let message = format!("the versions differ in {what}: old {old}, new {new}");
            at_definition(&|| rt::report_difference(&message));
        }
    };
    check("result", &old.result, &new.result);
    for (parameter, copy, original) in unsafe { &STRINGS } {
        let [mut in_c, mut in_port] = [(); 2].map(|()| Log::default());
        in_c.value(unsafe { &**copy });
        in_port.value(original);
        check(parameter, &in_c, &in_port);
    }
    let has_source = |loans: &[Loan], it: &Loan| loans.iter().any(|own| own.source == it.source);
    for loan in &old.loans {
        if let Some(other) = new.loans.iter().find(|it| it.source == loan.source) {
            check(other.parameter, &loan.log, &other.log);
        }
    }
    let is_alone = |it: &Loan| !has_source(&old.loans, it) || !has_source(&new.loans, it);
    let mut loans = old.loans.iter().chain(&new.loans);
    if loans.any(|it| it.is_mutable && is_alone(it)) {
        cannot_compare();
    }
    if compares_output {
        check("the output", &old.output, &new.output);
    }
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_VALUE) {
        text.replace_range(end.., "...");
    }
    text
}
