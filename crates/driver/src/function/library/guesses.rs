//! Tells a bug from a fault that rests on a guess of the harness.
//!
//! A library may forbid its callers anything but the contents of text and bytes, and seldom says so in
//! its types. So a fault is a bug only if it needs none of the harness's other choices: a made-up
//! member or result, the state of a new object, or a number that the function takes on trust. Which
//! choices it needs is found by [running its test again](Probe) with others.
//!
//! Invariant: a doubted fault is still shown, with the guess, and leaves its function open.

use klee_core::{Finding, Summary};
use klee_module::interface::{Function, Interface, Parameter};
use klee_support::records::finding::Operation;

use super::headers::Headers;
use super::probe::Probe;
use crate::function::survey::Survey;
use crate::function::text::{Freedoms, Number, Written, is_byte, is_length, is_length_name};

/// An address below this is a null pointer with an offset.
const NULL_PAGE: u64 = 4096;
/// The kinds of fault by which a function meets a number beyond its range.
const RANGE_FAULTS: [&str; 5] = ["ptr", "read_only", "assert", "abort", "overshift"];
/// Further numbers of a function are not tried, which leaves its faults open.
const MOST_NUMBERS: usize = 12;

/// What the harness of one function may have got wrong.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guesses {
    pub freedoms: Freedoms,
    /// It makes up callbacks, or structures with pointers, any of which may be null.
    has_made_up_pointers: bool,
    /// The function can reach one that nothing defines.
    has_stubs: bool,
    /// The library has called the function already, to make one of the objects.
    is_repeated: bool,
    /// No header for callers declares the function.
    is_unlisted: bool,
    /// A `T **` beside a count, which may be an array of pointers or the place of a pointer to an array.
    ambiguous_array: Option<String>,
    /// A number of which the function's documentation demands something.
    restricted_number: Option<String>,
}

fn ambiguous_array(api: &Interface, parameters: &[Parameter]) -> Option<String> {
    let is_nested = |it: &&Parameter| {
        let inner = api.pointee(it.ty).and_then(|to| api.pointee(to));
        inner.is_some_and(|to| !is_byte(api, to))
    };
    let is_changed_count = |it: &Parameter| api.pointee(it.ty).is_some() && is_length(api, it);
    let nested = parameters.iter().find(is_nested)?;
    parameters
        .iter()
        .any(is_changed_count)
        .then(|| nested.name.clone())
}

/// Whether a stub or a callback has made the input, and it is no pointer.
fn is_answer(name: &str) -> bool {
    let is_result = name.contains("()") && !name.ends_with(".size()");
    (is_result || name.starts_with("argument "))
        && !name.ends_with(" != NULL")
        && !name.starts_with("strlen(")
}

fn is_null(finding: &Finding) -> bool {
    let address = finding.access.as_ref().and_then(|it| it.address);
    finding.object.is_none() && address.is_some_and(|it| it < NULL_PAGE)
        || ["null page", "invalid function pointer"]
            .iter()
            .any(|it| finding.message.contains(it))
}

fn is_refusal(finding: &Finding) -> bool {
    matches!(finding.kind.as_str(), "assert" | "abort")
}

fn offset(finding: &Finding) -> Option<i64> {
    finding.access.as_ref()?.offset
}

/// The line of the harness that has made the object of the fault, if it has.
fn made_by_harness(finding: &Finding) -> Option<&str> {
    let made = finding.object.as_ref()?.allocated.as_ref()?;
    crate::harness::is_generated(&made.place.path()).then(|| made.own_line().unwrap_or_default())
}

fn is_at_same_place(one: &Finding, other: &Finding) -> bool {
    (&one.kind, &one.position) == (&other.kind, &other.position)
}

/// Whether the fault stays as it is, whether the chosen inputs are 0 or 1. Each is `bytes` wide.
fn is_independent(
    finding: &Finding,
    probe: &Probe,
    is_chosen: impl Fn(&str) -> bool,
    bytes: usize,
) -> bool {
    let offset_with = |value: u128| {
        let bugs = probe.with(&is_chosen, &value.to_le_bytes()[..bytes])?;
        (bugs.iter().find(|it| is_at_same_place(it, finding))).map(offset)
    };
    offset_with(0).is_some_and(|first| offset_with(1) == Some(first))
}

/// Whether the function uses the number as an index or a size, and has no upper limit for it.
fn is_taken_on_trust(probe: &Probe, name: &str, number: Number) -> bool {
    let far: u128 = if number.bytes < 4 { 1 << 14 } else { 1 << 20 };
    // A number that is reduced by a wrong modulus faults only now and then.
    (far..far + 3).all(|value| {
        let bugs = probe.with(|it| it == name, &value.to_le_bytes()[..number.bytes]);
        bugs.is_some_and(|bugs| bugs.iter().any(|it| RANGE_FAULTS.contains(&&*it.kind)))
    })
}

impl Guesses {
    pub(super) fn new(
        survey: &Survey,
        headers: &Headers,
        function: &Function,
        written: &Written,
        has_stubs: bool,
    ) -> Self {
        let (api, parameters) = (&survey.api, &function.signature.parameters);
        let is_number = |it: &&Parameter| api.scalar(it.ty).is_some() && !is_length(api, it);
        // A name such as `a` is a word of any sentence.
        let numbers = parameters
            .iter()
            .filter(is_number)
            .map(|it| it.name.as_str());
        let numbers = Vec::from_iter(numbers.filter(|it| *it != "a"));
        let by_makers = survey.reach(written.constructors.iter().cloned());
        Self {
            freedoms: written.freedoms.clone(),
            has_made_up_pointers: written.doubts > 0,
            has_stubs,
            is_repeated: by_makers.contains(&function.symbol),
            is_unlisted: headers.is_unlisted(function),
            ambiguous_array: ambiguous_array(api, parameters),
            restricted_number: headers.restricted(function, &numbers).map(String::from),
        }
    }

    /// The guess that a fault in the `run` of the function called `name` may rest on, as the end of a sentence.
    pub(super) fn behind(
        &self,
        name: &str,
        finding: &Finding,
        run: &Summary,
        probe: Option<&Probe>,
    ) -> Option<String> {
        self.about_call(name, finding).or_else(|| {
            let probe = probe?;
            (self.about_state(finding, run, probe))
                .or_else(|| self.about_made_up_values(finding, probe))
                .or_else(|| self.about_numbers(finding, probe))
        })
    }

    /// The guesses that no other input can clear.
    fn about_call(&self, name: &str, finding: &Finding) -> Option<String> {
        let innermost = finding.stack.iter().find(|frame| !frame.is_library);
        let is_in_function =
            innermost.is_some_and(|it| it.function.split('(').next() == Some(name));
        let (kind, made) = (finding.kind.as_str(), made_by_harness(finding));
        let is_write = (finding.access.as_ref()).is_some_and(|it| it.operation == Operation::Write);
        let is_live = (finding.object.as_ref()).is_some_and(|it| it.freed.is_none());
        Some(if self.freedoms.forges {
            "with an object that the library may never make".into()
        } else if self.is_unlisted {
            "but no public header declares the function".into()
        } else if is_refusal(finding) && is_in_function {
            "which may be its precondition".into()
        } else if self.has_made_up_pointers && is_null(finding) {
            "with a null pointer that a caller may have to set".into()
        } else if kind == "leak" && self.is_repeated {
            "in a second call, after that by the object's maker".into()
        } else if matches!(kind, "leak" | "uninit") && self.has_stubs {
            "with a stub in the place of a function that may see to that".into()
        } else if kind == "free" && is_live && made.is_some() {
            "with a guess at how the caller allocates".into()
        } else if is_write && is_live && made.is_some_and(|it| it.contains("klee_text_block")) {
            "with a guess at how much room follows a string".into()
        } else if let Some(array) = &self.ambiguous_array {
            format!("with a guess at how many elements {array} leads to")
        } else {
            let number = self.restricted_number.as_ref()?;
            format!("but its documentation restricts {number}")
        })
    }

    /// A fault that says that something is missing is a bug only if the data decides it. So is any with
    /// several new objects, or with one that the function finds to be missing something.
    fn about_state(&self, finding: &Finding, run: &Summary, probe: &Probe) -> Option<String> {
        let Freedoms {
            data, new_objects, ..
        } = &self.freedoms;
        let has_data = probe.inputs().any(|(name, _)| data.contains(name));
        let can_return = run.completed_paths > 0;
        let is_unset = is_null(finding) || is_refusal(finding);
        let misses_contents = |it: &Finding| {
            let is_before_start = offset(it).is_some_and(|offset| offset < 0);
            is_null(it) || is_refusal(it) || it.kind == "uninit" || is_before_start
        };
        let is_unprepared = (run.findings.iter()).any(|it| it.is_bug && misses_contents(it));
        let overruns = finding.kind == "ptr" && has_data;
        let guess = match new_objects {
            0 if is_refusal(finding) => "which may be its precondition",
            0 if is_unset && !(has_data && can_return) => "which may need another call first",
            0 => return None,
            _ if finding.kind == "leak" => return None,
            1 if is_unprepared || !(can_return || overruns) => {
                "with a new object that may need another call first"
            }
            1 => return None,
            _ => "with new objects that may have to belong together",
        };
        let is_cleared_by = |byte: &u8| {
            let bugs = probe.with(|name| data.contains(name), &[*byte]);
            bugs.is_some_and(|bugs| bugs.is_empty())
        };
        let is_decided_by_data = has_data && can_return && b"a1".iter().any(is_cleared_by);
        (!is_decided_by_data).then(|| guess.into())
    }

    fn about_made_up_values(&self, finding: &Finding, probe: &Probe) -> Option<String> {
        let is_made_up = |name: &str| self.freedoms.members.contains(name) || is_answer(name);
        let (first, _) = probe.inputs().find(|(name, _)| is_made_up(name))?;
        (!is_independent(finding, probe, is_made_up, size_of::<u128>()))
            .then(|| format!("with made-up values, such as that of {first}"))
    }

    fn about_numbers(&self, finding: &Finding, probe: &Probe) -> Option<String> {
        let numbers = &self.freedoms.numbers;
        if numbers.len() > MOST_NUMBERS {
            return Some("with many numbers that may have to agree".into());
        }
        numbers.iter().find_map(|(name, number)| {
            let (_, bytes) = probe.inputs().find(|(it, _)| it == name)?;
            let is_negative = number.is_signed && bytes.last().is_some_and(|it| *it >= 0x80);
            let guess = if is_negative && is_length_name(name.rsplit(' ').next()?) {
                format!("with a negative {name}")
            } else if is_taken_on_trust(probe, name, *number) {
                format!("but the range of {name} is the caller's to keep")
            } else {
                return None;
            };
            (!is_independent(finding, probe, |it| it == name, number.bytes)).then_some(guess)
        })
    }
}
