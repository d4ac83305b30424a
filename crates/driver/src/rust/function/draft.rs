//! The generated code for one version of the crates, and the modules that it goes into.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use super::call::{Call, RUNTIME, statement};
use super::items::{Function, Items};
use super::syntax::{self, SLICE, as_written};
use super::values::Values;
use crate::error::{DriverError, Result};
use crate::rust::overlay::{Edited, Overlay};

/// The names of the types whose size `--max-len` bounds.
const SEQUENCES: [&str; 8] = [
    SLICE, "str", "String", "CStr", "CString", "Vec", "VecDeque", "IntoIter",
];

/// Items for one module, which compile or fail together.
pub(super) struct Piece {
    pub module: usize,
    pub items: Vec<String>,
}

pub(super) struct Draft<'a> {
    pub items: &'a Items,
    pub pieces: Vec<Piece>,
    /// Changes to the user's own text. None adds or removes a line.
    pub edits: Vec<(PathBuf, Range<usize>, String)>,
    prefers_constructors: bool,
    /// The definitions that have their `impl` of `Made`, and of `Observed`.
    made: BTreeSet<usize>,
    observed: BTreeSet<usize>,
}

/// What is known of some arguments once their types can be made.
pub(super) struct Needs {
    pub has_lengths: bool,
    /// How many types get any values in their private fields.
    pub forged: u32,
}

/// The text of a function, with a statement on each line.
pub(super) fn define(conditions: &str, head: &str, body: &[String]) -> String {
    let body = String::from_iter(body.iter().map(|line| format!("    {line}\n")));
    format!("{conditions}{head} {{\n{body}}}\n")
}

/// A harness that sets the bounds and then runs `statement`.
pub(super) fn proof(function: &Function, name: &str, sizes: (u32, u32), statement: &str) -> String {
    let bounds = format!("{RUNTIME}::set_bounds({}, {});", sizes.0, sizes.1);
    let head = format!("#[kani::proof]\nfn {name}()");
    define(&function.conditions, &head, &[bounds, statement.into()])
}

/// The statements that apply the `--assume` options, once the arguments are made.
pub(super) fn assuming(call: &Call, assumptions: &[String]) -> Result<Vec<String>> {
    let mut statements = Vec::from_iter(assumptions.first().map(|_| call.inference()));
    for text in assumptions {
        let condition = syntax::assumption(text).ok_or_else(|| {
            DriverError::Usage(format!(
                "--assume needs one expression of Rust, which {text:?} is not"
            ))
        })?;
        let shown = format!("{text} (--assume)");
        statements.push(format!(
            "{RUNTIME}::assume_that({shown:?}, || {condition});"
        ));
    }
    Ok(statements)
}

impl<'a> Draft<'a> {
    pub fn new(items: &'a Items, prefers_constructors: bool) -> Self {
        Self {
            items,
            pieces: Vec::new(),
            edits: Vec::new(),
            prefers_constructors,
            made: BTreeSet::new(),
            observed: BTreeSet::new(),
        }
    }

    /// Gives the piece's number.
    pub fn add(&mut self, module: usize, items: Vec<String>) -> usize {
        self.pieces.push(Piece { module, items });
        self.pieces.len() - 1
    }

    fn values(&self) -> Values<'a> {
        Values {
            items: self.items,
            prefers_constructors: self.prefers_constructors,
        }
    }

    /// Adds what makes the types with these names, and all that they hold.
    pub fn add_makers(&mut self, names: &BTreeSet<String>) -> Needs {
        let (values, all) = (self.values(), &self.items.definitions);
        let reach = values.reach(names.clone(), false);
        for position in reach.definitions {
            if self.made.insert(position) {
                let (module, text) = values.maker(&all[position]);
                self.add(module, vec![text]);
            }
        }
        Needs {
            has_lengths: SEQUENCES.iter().any(|it| reach.names.contains(*it)),
            forged: reach.forged,
        }
    }

    /// Adds what observes the arguments and the result of a call.
    pub fn add_observers(&mut self, function: &Function, call: &Call) {
        let (values, all) = (self.values(), &self.items.definitions);
        let mut names = syntax::names_in(&function.signature.output);
        names.extend((function.owner.iter()).flat_map(|it| syntax::names_in(&it.ty)));
        names.extend(call.names.iter().cloned());
        for position in values.reach(names, true).definitions {
            if self.observed.insert(position) {
                let (module, text) = values.observer(&all[position]);
                self.add(module, vec![text]);
            }
        }
    }

    /// The statements that state what the verdict is about, and make the arguments.
    pub fn opening(&self, function: &Function, call: &Call) -> Vec<String> {
        let inputs = Vec::from_iter(function.signature.inputs.iter().map(as_written));
        let path = self.items.path_of(function, false);
        let subject = format!("any arguments of {path}({})", inputs.join(", "));
        let statics = (self.items.has_statics)
            .then(|| statement("state_fixed", "static variables start as initialised"));
        let bounds = [statement("state_input", &subject)].into_iter();
        (bounds.chain(statics).chain(call.preparation.clone())).collect()
    }

    /// Takes away the symbols that the user has chosen, since the other version has the same.
    pub fn hide_symbols(&mut self) {
        for (file, range) in &self.items.symbol_attributes {
            let text = &self.items.texts[file][range.clone()];
            let blank = text.replace(|it| it != '\n', " ");
            self.edits.push((file.clone(), range.clone(), blank));
        }
    }

    pub fn write(
        &self,
        directory: PathBuf,
        flags: Vec<OsString>,
        is_former: bool,
    ) -> Result<Overlay> {
        let overlay = Overlay {
            directory,
            roots: self.items.crates.iter().map(|it| it.1.clone()).collect(),
            flags,
            is_former,
        };
        let mut edits = self.edits.clone();
        for (number, piece) in self.pieces.iter().enumerate() {
            let module = &self.items.modules[piece.module];
            let inclusion = overlay.add_piece(number, &piece.items.join("\n"))?;
            edits.push((module.file.clone(), module.end..module.end, inclusion));
        }
        let edited = |(file, text): (&PathBuf, &String)| {
            let own = edits.iter().filter(|it| it.0 == *file);
            let edits = own.map(|it| (it.1.clone(), it.2.clone())).collect();
            let text = text.clone();
            (file.clone(), Edited { text, edits })
        };
        overlay.write(BTreeMap::from_iter(self.items.texts.iter().map(edited)))?;
        Ok(overlay)
    }

    /// The pieces that compiled, as text for the user to add to the modules.
    pub fn to_saved(&self, overlay: &Overlay) -> String {
        let mut by_module = BTreeMap::<_, Vec<_>>::new();
        for (number, piece) in self.pieces.iter().enumerate() {
            if overlay.error_of(number).is_none() {
                let section = by_module.entry(piece.module).or_default();
                section.extend(piece.items.iter().map(|it| format!("#[cfg(kani)]\n{it}")));
            }
        }
        let sections = by_module.into_iter().map(|(module, items)| {
            let module = &self.items.modules[module];
            let name = [&self.items.crates[module.crate_number].0].into_iter();
            let path = Vec::from_iter(name.chain(&module.path).map(String::as_str)).join("::");
            let path = klee_support::text::printable(&path);
            format!("\n// For the module {path}:\n\n{}", items.join("\n"))
        });
        let heading = "// A harness, written by klee. To run it, add each part to its module.\n";
        heading.to_owned() + &String::from_iter(sections)
    }
}
