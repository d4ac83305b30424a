//! Writes a harness as C or C++ text, from the types of a function.
//!
//! Invariant: whatever the text assumes of a caller, it also states as a bound of the verdict.

mod code;
mod freedoms;
mod roles;
mod spelling;

mod constructors;
mod library_types;
mod parameters;
mod records;
mod values;

mod checks;
mod observing;
mod stubs;

use std::collections::{BTreeMap, BTreeSet};

use klee_module::interface::{Interface, TypeId};

pub(super) use self::checks::{Call, Role, Written};
use self::code::Code;
pub(super) use self::code::{is_one_expression, quoted};
pub(super) use self::freedoms::{Freedoms, Number};
pub(super) use self::roles::{has_word, is_byte, is_length, is_length_name};
pub(super) use self::spelling::signature_text;
use super::Sizes;

/// Why something cannot be made, in words that name it.
pub(super) type Made<T = ()> = Result<T, String>;

/// The text that follows one source file.
pub(super) struct Writer<'a> {
    api: &'a Interface,
    /// The file whose declarations the text can use.
    unit: usize,
    is_cxx: bool,
    sizes: Sizes,
    /// Whether the text records what the function does, for a comparison.
    pub compares: bool,
    /// Whether an object of the library's own making is preferred to an arbitrary one.
    pub prefers_constructors: bool,
    /// Whether only a length that evidently belongs to a pointer is held against the function.
    pub doubts_lengths: bool,
    /// Whether a new object of the library's may be given input before the call.
    feeds_objects: bool,
    /// The finished declarations and functions.
    finished: Vec<String>,
    /// The function that observes each type of record.
    observers: BTreeMap<TypeId, String>,
    /// The symbols that the function which is checked can reach.
    reached: BTreeSet<String>,
    names_taken: usize,
    body: Body,
}

/// The function that is being written.
#[derive(Default)]
struct Body {
    code: Code,
    /// The calls that state its bounds.
    bounds: BTreeSet<String>,
    /// How many pointers in a row are still followed.
    depth: u32,
    /// Whether it is a stub or a callback. What that makes has no further callbacks.
    is_stand_in: bool,
    objects: usize,
    /// How many lengths have a path for each value.
    forked_lengths: usize,
    /// How much it assumes that no caller may do: one for each object with pointers, or stand-in.
    doubts: u32,
    freedoms: Freedoms,
    /// Whether what is being filled is in or behind a made-up structure with pointers.
    is_in_linked_structure: bool,
    /// The kinds of its inputs in order, which two versions must share.
    shape: Vec<String>,
    /// The library's functions that it calls to make objects.
    constructors: BTreeSet<String>,
}

/// A value, as the harness and as a report call it.
#[derive(Clone)]
struct Place {
    code: String,
    name: String,
}

impl Place {
    fn new(code: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            name: name.into(),
        }
    }

    fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self::new(change(&self.code), change(&self.name))
    }

    fn member(&self, member: &str) -> Self {
        self.map(|whole| match whole.strip_suffix("[0]") {
            _ if member.is_empty() => whole.to_owned(),
            Some(pointer) => format!("{pointer}->{member}"),
            None => format!("{whole}.{member}"),
        })
    }

    fn pointee(&self) -> Self {
        self.map(|pointer| format!("{pointer}[0]"))
    }

    fn element(&self, index: &str) -> Self {
        Self::new(
            format!("{}[{index}]", self.code),
            format!("{}[]", self.name),
        )
    }
}

impl<'a> Writer<'a> {
    pub fn new(api: &'a Interface, unit: usize, is_cxx: bool, sizes: Sizes) -> Self {
        Self {
            api,
            unit,
            is_cxx,
            sizes,
            compares: false,
            prefers_constructors: false,
            doubts_lengths: false,
            feeds_objects: false,
            finished: Vec::new(),
            observers: BTreeMap::new(),
            reached: BTreeSet::new(),
            names_taken: 0,
            body: Body::default(),
        }
    }

    pub fn add(&mut self, text: String) {
        self.finished.push(text);
    }

    /// The whole file. `source` must be fit for an `#include` line.
    pub fn into_file(self, source: &str) -> String {
        let flag = if self.is_cxx {
            "--cflag=-fno-access-control and "
        } else {
            ""
        };
        format!(
            "/* A harness, written by klee. To run it, name it in place of the file that it includes,\n \
             * with {flag}that file's flags. */\n\
             #include <klee/harness.h>\n\n\
             #define main klee_unused_main\n#include \"{source}\"\n#undef main\n\n{}",
            self.finished.join("\n")
        )
    }

    /// What goes before a function that other files call by its plain name.
    pub fn linkage(&self) -> &'static str {
        if self.is_cxx { "extern \"C\" " } else { "" }
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names_taken += 1;
        format!("klee_{stem}{}", self.names_taken)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.body.code.line(text.as_ref());
    }

    fn state_input(&mut self, what: impl AsRef<str>) {
        self.body
            .bounds
            .insert(format!("klee_state_input({});", quoted(what.as_ref())));
    }

    fn state_fixed(&mut self, what: impl AsRef<str>) {
        self.body
            .bounds
            .insert(format!("klee_state_fixed({});", quoted(what.as_ref())));
    }

    fn state_unchecked(&mut self, what: impl AsRef<str>) {
        self.body
            .bounds
            .insert(format!("klee_state_unchecked({});", quoted(what.as_ref())));
    }

    /// Writes a function of its own, in the middle of another if need be.
    fn define(
        &mut self,
        head: &str,
        depth: u32,
        write: impl FnOnce(&mut Self) -> Made,
    ) -> Made<Body> {
        let outer = std::mem::replace(
            &mut self.body,
            Body {
                depth,
                ..Body::default()
            },
        );
        let outcome = write(self);
        let body = std::mem::replace(&mut self.body, outer);
        outcome?;
        let bounds = String::from_iter(body.bounds.iter().map(|call| format!("  {call}\n")));
        let gap = if bounds.is_empty() { "" } else { "\n" };
        self.add(format!("{head} {{\n{bounds}{gap}{}}}\n", body.code.text()));
        Ok(body)
    }

    /// Writes a loop over `count` elements, and gives `write` the index.
    fn repeat(&mut self, count: &str, write: impl FnOnce(&mut Self, &str) -> Made) -> Made {
        let index = self.fresh("index");
        self.line(format!(
            "for (klee_size {index} = 0; {index} < {count}; {index}++) {{"
        ));
        write(self, &index)?;
        self.line("}");
        Ok(())
    }
}
