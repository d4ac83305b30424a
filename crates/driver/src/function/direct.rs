//! Writes one harness that calls any of the functions around some lines, to cover those.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use klee_module::SourceLines;
use klee_module::interface::{Function, Interface};

use super::abridging::abridge;
use super::assembly::Assembly;
use super::{Functions, Sizes, Workshop};
use crate::error::Result;
use crate::files;
use crate::harness::FUZZER_ENTRY;
use crate::sources::{Language, Object};

/// The input that says which function a test calls, by its position in [`DirectHarness::functions`].
pub(crate) const CHOICE: &str = "the function that is called";
/// One byte chooses, and a run of some seconds has no time for more.
const MOST_FUNCTIONS: usize = 64;

pub(crate) struct DirectHarness {
    pub objects: Vec<Object>,
    pub functions: Vec<String>,
    /// The name for a copy of each file of the harness, and its text.
    pub texts: Vec<(String, String)>,
}

/// `objects` are a whole program. Gives `None` if no function around `lines` can be called.
pub(crate) fn call_directly(
    workshop: Workshop,
    objects: &[Object],
    lines: &SourceLines,
    depth: u32,
) -> Result<Option<DirectHarness>> {
    // Only C++ leaves types out of a file's debug information, and has to be compiled again for them.
    let as_they_are = objects
        .iter()
        .filter(|it| it.unit.language != Language::Cxx || !lines.contains_key(&it.unit.path()));
    let as_they_are = Vec::from_iter(as_they_are.map(|it| (it.unit.clone(), it.bitcode.clone())));
    let mut survey = workshop.survey(objects.to_vec(), &as_they_are)?;
    let mut wanted = functions_around(&survey.api, lines);
    wanted.retain(|at| {
        let Function {
            symbol, unit, name, ..
        } = &survey.api.functions[*at];
        // A lambda or a member of a local class has no name but its symbol.
        let has_name = !name.starts_with("_Z");
        let is_entry = symbol == "main" || symbol == FUZZER_ENTRY;
        has_name && !is_entry && objects[*unit].unit.language != Language::Bitcode
    });
    wanted.truncate(MOST_FUNCTIONS);
    abridge(&mut survey.api, &wanted, depth);

    let sizes = Sizes {
        length: Functions::DEFAULT_LENGTH,
        guess: Functions::DEFAULT_LENGTH,
        depth,
    };
    // No function gets a stub: what the program leaves undefined is called as in its own run.
    let provided = BTreeSet::new();
    let (mut assembly, mut called) = (Assembly::new(&survey, sizes, &provided), Vec::new());
    for function in wanted.iter().map(|at| &survey.api.functions[*at]) {
        let (call, entry) = (assembly.call(function, &[]), entry_name(called.len()));
        let written = assembly.writer(function.unit).define_check(&entry, &call);
        called.extend(written.is_ok().then_some(function));
    }
    let Some(first) = called.first() else {
        return Ok(None);
    };
    let writer = assembly.writer(first.unit);
    writer.add(main_function(called.len(), writer.linkage()));
    let (built, texts) = assembly.build(workshop, &[], None)?;
    let named = |(unit, text): (usize, String)| {
        let source = objects[unit].unit.file.file_name().unwrap_or_default();
        (format!("harness{unit}-{}", source.display()), text)
    };
    Ok(Some(DirectHarness {
        objects: built,
        functions: called.iter().map(|it| it.name.clone()).collect(),
        texts: texts.into_iter().map(named).collect(),
    }))
}

/// For each line, the position of the last function that starts before it.
fn functions_around(api: &Interface, lines: &SourceLines) -> Vec<usize> {
    let (mut starts, mut homes) = (BTreeMap::new(), BTreeMap::new());
    for (at, function) in api.functions.iter().enumerate() {
        if let Some(file) = function.file.as_ref().filter(|_| function.is_defined) {
            let home = homes.entry(file).or_insert_with(|| files::resolve(file));
            if let Some((file, _)) = lines.get_key_value(home) {
                starts.entry((file, function.line)).or_insert(at);
            }
        }
    }
    let mut found = BTreeSet::new();
    for (file, lines) in lines {
        let around = |line: &u32| starts.range((file, 0)..=(file, *line)).next_back();
        found.extend(lines.iter().filter_map(around).map(|(_, at)| *at));
    }
    Vec::from_iter(found)
}

fn entry_name(number: usize) -> String {
    format!("klee_check{number}")
}

fn main_function(count: usize, linkage: &str) -> String {
    let (mut declarations, mut cases) = (String::new(), String::new());
    for number in 0..count {
        let entry = entry_name(number);
        _ = writeln!(declarations, "{linkage}void {entry}(void);");
        _ = writeln!(cases, "  case {number}: {entry}(); break;");
    }
    format!(
        "{declarations}\nint main(void) {{\n  unsigned char klee_function;\n  \
         klee_make_symbolic(&klee_function, 1, \"{CHOICE}\");\n  \
         switch (klee_function) {{\n{cases}  }}\n  return 0;\n}}\n"
    )
}
