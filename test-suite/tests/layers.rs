//! Checks the structure that docs/architecture.md describes, from the paths that the code names.
//!
//! Invariant: the layers are read from the code. In a file that declares modules, each paragraph of
//! `mod` lines is a layer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use klee_test_suite::toolchain::suite_directory;
use regex_lite::Regex;

/// The names from a crate's root down to a module or an item.
type Names = Vec<String>;

/// The code of each module of a crate, without comments and tests.
struct Crate(BTreeMap<Names, String>);

fn crate_directory(name: &str) -> PathBuf {
    suite_directory().join("../crates").join(name)
}

impl Crate {
    fn read(name: &str) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(&crate_directory(name).join("src"), Vec::new());
        modules
    }

    /// `path` has no extension.
    fn add(&mut self, path: &Path, module: Names) {
        let files = [
            path.with_extension("rs"),
            path.join("mod.rs"),
            path.join("lib.rs"),
        ];
        let text = files.iter().find_map(|file| fs::read_to_string(file).ok());
        let text = text.unwrap_or_else(|| panic!("{} has no file", path.display()));
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let code = Vec::from_iter(lines).join("\n").replace("mod tests;", "");
        for child in layers_in(&code).into_keys() {
            self.add(&path.join(&child), [&module[..], &[child]].concat());
        }
        self.0.insert(module, code);
    }

    /// The child of `parent` that has this name, or that `parent` imports it from.
    fn child_for(&self, parent: &[String], name: &str) -> Option<String> {
        let code = self.0.get(parent)?;
        let children = layers_in(code);
        let imports = Regex::new(r"use (?:self::)?(\w+)::(?:\w+::)*(\{[^}]*\}|\w+)").unwrap();
        let mut sources = imports.captures_iter(code);
        let source = sources
            .find(|it| children.contains_key(&it[1]) && first_names(&it[2]).any(|it| it == name));
        let source = source.map(|found| found[1].to_owned());
        children
            .contains_key(name)
            .then(|| name.to_owned())
            .or(source)
    }

    /// For each module, the pairs of its children of which the first names the second.
    fn uses_among_siblings(&self) -> BTreeMap<Names, BTreeSet<(String, String)>> {
        let paths = Regex::new(r"\b((?:crate|super)::(?:\w+::)*)(\{[^}]*\}|\w+)").unwrap();
        let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
        for (module, code) in &self.0 {
            for found in paths.captures_iter(code) {
                for last in first_names(&found[2]) {
                    let mut target = module.clone();
                    for name in found[1].split_terminator("::").chain([last]) {
                        match name {
                            "crate" => target.clear(),
                            "super" => drop(target.pop()),
                            _ => target.push(name.to_owned()),
                        }
                    }
                    let shared = module
                        .iter()
                        .zip(&target)
                        .take_while(|(a, b)| a == b)
                        .count();
                    let parent = &module[..shared];
                    if let (Some(user), Some(name)) = (module.get(shared), target.get(shared))
                        && let Some(used) = self.child_for(parent, name).filter(|used| used != user)
                    {
                        uses.entry(parent.to_vec())
                            .or_default()
                            .insert((user.clone(), used));
                    }
                }
            }
        }
        uses
    }

    fn upward_uses(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (parent, uses) in self.uses_among_siblings() {
            let layers = layers_in(&self.0[&parent]);
            let upward = uses
                .iter()
                .filter(|(user, used)| layers[user] < layers[used]);
            faults.extend(upward.map(|(user, used)| format!("in {parent:?}, {user} uses {used}")));
        }
        faults
    }

    fn cycles(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (parent, mut uses) in self.uses_among_siblings() {
            // What is left once every use with a loose end is gone belongs to a cycle.
            let mut before = BTreeSet::new();
            while uses != before {
                before = uses.clone();
                uses.retain(|(user, used)| {
                    before.iter().any(|(other, _)| other == used)
                        && before.iter().any(|(_, other)| other == user)
                });
            }
            faults.extend((!uses.is_empty()).then(|| format!("in {parent:?}: {uses:?}")));
        }
        faults
    }
}

/// Each module that `code` declares, with the number of its paragraph.
fn layers_in(code: &str) -> BTreeMap<String, usize> {
    let declaration = Regex::new(r"(?m)^(?:pub\S* )?mod (\w+);").unwrap();
    let mut layers = BTreeMap::new();
    for (layer, paragraph) in code.split("\n\n").enumerate() {
        layers.extend(
            declaration
                .captures_iter(paragraph)
                .map(|found| (found[1].to_owned(), layer)),
        );
    }
    layers
}

/// The first name of each path in `{a, b::c}` or `a`.
fn first_names(paths: &str) -> impl Iterator<Item = &str> {
    let paths = paths.trim_matches(['{', '}']).split(',');
    paths.filter_map(|path| {
        path.trim()
            .split([':', ' '])
            .next()
            .filter(|name| !name.is_empty())
    })
}

#[test]
fn no_module_names_one_of_a_later_layer() {
    for name in ["concrete", "core", "memory", "module", "solver"] {
        let faults = Crate::read(name).upward_uses();
        assert!(faults.is_empty(), "{name}: {faults:#?}");
    }
}

#[test]
fn the_modules_of_the_engine_form_no_cycle() {
    for name in ["concrete", "core", "memory", "search"] {
        let faults = Crate::read(name).cycles();
        assert!(faults.is_empty(), "{name}: {faults:#?}");
    }
}

#[test]
fn each_part_of_core_is_ignorant_of_what_it_must_not_know() {
    let parts: [(&str, &[&str]); 4] = [
        ("oracle", &["klee_memory", "crate::state", "crate::image"]),
        (
            "host",
            &["crate::state", "crate::image", "klee_solver", "klee_expr"],
        ),
        (
            "machine",
            &[
                "crate::records",
                "klee_search",
                "Console",
                "OutputDirectory",
                "std::fs",
                "std::io",
                "std::env",
                "std::process",
                "use rand",
                "SolvingOracle",
                "LinuxHost",
                "klee_checkpoint::Store",
            ],
        ),
        ("records", &["crate::machine", "crate::host"]),
    ];
    let (core, solver) = (
        Crate::read("core"),
        Regex::new(r"use klee_solver::[^;]*\bSolver\b|klee_solver::Solver\b").unwrap(),
    );
    for (part, unknown) in parts {
        let modules = core
            .0
            .iter()
            .filter(|(module, _)| module.first().is_some_and(|it| it == part));
        assert_ne!(modules.clone().count(), 0, "{part}");
        for (module, code) in modules {
            let known = Vec::from_iter(unknown.iter().filter(|name| code.contains(*name)));
            assert!(known.is_empty(), "{module:?} names {known:?}");
        }
    }
    let holders = core.0.iter().filter(|(_, code)| solver.is_match(code));
    assert_eq!(
        Vec::from_iter(holders.map(|(module, _)| module.join("::"))),
        ["oracle::deferring", "oracle::solving"]
    );
}

#[test]
fn no_crate_depends_on_what_it_must_not_know() {
    for (name, unknown) in [
        ("ir", &["llvm", "klee-module", "klee-expr"][..]),
        ("concrete", &["klee-expr", "klee-module", "klee-core"]),
        (
            "memory",
            &["klee-solver", "klee-module", "klee-support", "klee-core"],
        ),
        (
            "search",
            &["klee-memory", "klee-module", "klee-support", "klee-core"],
        ),
        ("solver", &["clap", "klee-ir", "klee-module"]),
        ("support", &["clap", "klee-checkpoint", "klee-solver"]),
    ] {
        let manifest = fs::read_to_string(crate_directory(name).join("Cargo.toml")).unwrap();
        let manifest = manifest.split("[dev-dependencies]").next().unwrap();
        let known = Vec::from_iter(
            unknown
                .iter()
                .filter(|it| manifest.contains(&format!("\n{it}"))),
        );
        assert!(known.is_empty(), "{name} depends on {known:?}");
    }
}

#[test]
fn a_cycle_is_seen_through_a_reexport() {
    let modules = [
        (
            "",
            "mod low;\n\nmod high;\nmod other;\n\npub use high::Thing;",
        ),
        ("low", "use crate::Thing;"),
        ("high", "use super::{low, other};"),
        ("other", ""),
    ];
    let named = |(name, code): (&str, &str)| {
        (
            Vec::from_iter(name.split_terminator("::").map(String::from)),
            code.to_owned(),
        )
    };
    let sample = Crate(modules.map(named).into());
    assert_eq!(sample.upward_uses(), ["in [], low uses high"]);
    assert_eq!(
        sample.cycles(),
        [r#"in []: {("high", "low"), ("low", "high")}"#]
    );
}
