//! Checks that no module of a large crate names one of a later layer.
//!
//! Invariant: the layers are read from the crate's `lib.rs`, where each is a paragraph of `mod` lines.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use klee_test_suite::toolchain::suite_directory;
use regex_lite::Regex;

/// The code of a module and of all below it, without comments. `path` has no extension.
fn code_of(path: &Path) -> String {
    let own = fs::read_to_string(path.with_extension("rs")).unwrap_or_default();
    let own = own.lines().filter_map(|line| line.split("//").next());
    let below = fs::read_dir(path).into_iter().flatten();
    let below = below.map(|entry| code_of(&entry.unwrap().path().with_extension("")));
    own.map(|line| format!("{line}\n")).chain(below).collect()
}

/// The first name of each path in `{a, b::c}` or `a`.
fn first_names(paths: &str) -> impl Iterator<Item = &str> {
    let paths = paths.trim_matches(['{', '}']).split(',');
    paths.filter_map(|path| path.trim().split("::").next())
}

fn upward_uses(name: &str) -> Vec<String> {
    let sources = suite_directory().join(format!("../crates/{name}/src"));
    let root = fs::read_to_string(sources.join("lib.rs")).unwrap();
    let module = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let export = Regex::new(r"pub use (\w+)::(\{[^}]*\}|\w+)").unwrap();
    let used = Regex::new(r"\bcrate::(\{[^}]*\}|\w+)").unwrap();

    let mut modules = BTreeMap::new();
    for (layer, paragraph) in root.split("\n\n").enumerate() {
        for found in module.captures_iter(paragraph) {
            modules.insert(found[1].to_owned(), layer);
        }
    }
    assert!(
        modules.values().min() < modules.values().max(),
        "{name} has no layers"
    );
    let mut layers = modules.clone();
    for found in export.captures_iter(&root) {
        layers.extend(first_names(&found[2]).map(|item| (item.to_owned(), modules[&found[1]])));
    }

    let mut faults = Vec::new();
    for (module, own) in &modules {
        for found in used.captures_iter(&code_of(&sources.join(module))) {
            let later = first_names(&found[1]).filter(|item| layers.get(*item) > Some(own));
            faults.extend(later.map(|item| format!("{name}::{module} uses {item}")));
        }
    }
    faults
}

#[test]
fn modules_name_only_their_own_layer_and_earlier_ones() {
    let faults = ["core", "module", "solver"].map(upward_uses).concat();
    assert!(faults.is_empty(), "{faults:#?}");
}
