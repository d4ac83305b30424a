//! Decides which compiled files make up the program.
//!
//! Invariant: a file that the user named is always part of it. Of the others, it has those that the
//! build links. Where that cannot be told and would make a difference, there is no program, and the
//! error says how to choose.

mod linked;
mod unlinked;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use klee_module::combine::Symbols;

use super::links::{Kind, Links, Product};
use super::step::Part;
use crate::error::{DriverError, Result};
use crate::harness::FUZZER_ENTRY;

/// A harness calls it if some file has it.
const FUZZER_SET_UP: &str = "LLVMFuzzerInitialize";

/// What there is to choose from.
pub(super) struct Choice<'a> {
    pub parts: &'a [Part],
    pub links: &'a Links,
    pub ignored_flags: &'a [String],
    /// Messages name files from here.
    pub here: &'a Path,
}

/// Some of the parts, by their indices.
#[derive(Clone, Default)]
struct Selection {
    indices: Vec<usize>,
    symbols: Symbols,
}

impl Selection {
    fn add(&mut self, index: usize, parts: &[Part]) {
        if !self.has(index) {
            self.indices.push(index);
            self.symbols.add(&parts[index].symbols);
        }
        if parts[index].symbols.defines(FUZZER_ENTRY) {
            self.symbols.optional.insert(FUZZER_SET_UP.to_owned());
        }
    }

    fn has(&self, index: usize) -> bool {
        self.indices.contains(&index)
    }
}

impl Choice<'_> {
    /// Gives the indices of the program's parts, in the order in which to link them. `entries` are
    /// the functions at which a run could start.
    pub fn select(&self, entries: &[&str]) -> Result<Vec<usize>> {
        let roots = self.roots(entries)?;
        let executables = self.executables(&roots);
        let mut programs = executables.iter().map(|it| self.as_linked(it, &roots));
        let chosen = match programs.next() {
            None => self.as_needed(&roots)?,
            Some(only) if executables.len() == 1 => only?,
            Some(first) => {
                let first = first.ok();
                let agreed =
                    first.filter(|first| programs.all(|it| it.is_ok_and(|it| it == *first)));
                agreed.ok_or_else(|| {
                    DriverError::Build(format!(
                        "the build links these files into several programs; \
                         choose one with --build-target: {}",
                        self.list(executables.iter().map(|product| &*product.path))
                    ))
                })?
            }
        };
        let parts: Vec<_> = chosen.iter().map(|&index| &self.parts[index]).collect();
        if let Some(refusal) = parts.iter().find_map(|part| part.refusal()) {
            return Err(DriverError::Build(refusal));
        }
        refuse_clashes(&parts)?;
        Ok(chosen)
    }

    /// The named files and the one with the entry function, each as the ways in which it is compiled.
    fn roots(&self, entries: &[&str]) -> Result<Vec<Vec<usize>>> {
        let has_entry = |part: &Part| entries.iter().any(|name| part.symbols.defines(name));
        let named = self.matching(|part| part.is_named);
        let mut roots = self.by_file(&named);
        let lacks_start = !entries.is_empty() && named.len() < self.parts.len();
        if lacks_start && !named.iter().any(|&at| has_entry(&self.parts[at])) {
            let found = self.preferred(self.matching(has_entry));
            match self.by_file(&found).len() {
                0 => return Err(self.lack_of_entry(entries)),
                1 => roots.push(found),
                _ => return Err(DriverError::SeveralEntries(self.names(&found))),
            }
        }
        Ok(roots)
    }

    /// The error for a missing entry function. If no file compiles for the engine, the first one's
    /// reason is the better error.
    fn lack_of_entry(&self, entries: &[&str]) -> DriverError {
        let obstacle = self.parts.iter().find(|part| part.step.obstacle.is_some());
        let refusal = obstacle.filter(|part| part.bitcode.is_none());
        match refusal.and_then(Part::refusal) {
            Some(refusal) => DriverError::Build(refusal),
            None => DriverError::NoEntry(entries.join(" or ")),
        }
    }

    /// The build's executables that could be the program.
    fn executables(&self, roots: &[Vec<usize>]) -> Vec<&Product> {
        let all = (self.links.products.iter()).filter(|product| product.kind == Kind::Executable);
        let wanted: Vec<_> = (all.clone().filter(|it| self.links.is_wanted(&it.path))).collect();
        if !wanted.is_empty() {
            return wanted;
        }
        let holds = |product: &Product, index: usize| {
            let groups = self.links.layout(product);
            let mut objects = groups.iter().flat_map(|group| &group.objects);
            objects.any(|object| self.parts[index].step.outputs.contains(object))
        };
        let starts = roots.iter().flatten().copied();
        let starts = self.preferred(starts.filter(|&at| self.parts[at].is_program()).collect());
        let mut found: Vec<_> = (all.filter(|it| starts.iter().any(|&at| holds(it, at)))).collect();
        // Many programs may share a `main`, and differ in the other files that the user named.
        for ways in roots {
            let has_file = |product: &&Product| ways.iter().any(|&at| holds(product, at));
            if found.iter().any(has_file) {
                found.retain(has_file);
            }
        }
        found
    }

    fn matching(&self, is_match: impl Fn(&Part) -> bool) -> Vec<usize> {
        (0..self.parts.len())
            .filter(|&at| is_match(&self.parts[at]))
            .collect()
    }

    fn by_file(&self, indices: &[usize]) -> Vec<Vec<usize>> {
        let mut files: Vec<Vec<usize>> = Vec::new();
        for &index in indices {
            let path = &self.parts[index].step.path;
            match files
                .iter_mut()
                .find(|ways| self.parts[ways[0]].step.path == *path)
            {
                Some(ways) => ways.push(index),
                None => files.push(vec![index]),
            }
        }
        files
    }

    /// The `indices` whose files go into what `--build-target` names, if any do.
    fn preferred(&self, indices: Vec<usize>) -> Vec<usize> {
        narrowed(indices, |at| {
            self.links.leads_to_wanted(&self.parts[at].step.outputs)
        })
    }

    /// The one of several `ways` to compile a file that is meant.
    fn only_way(&self, ways: Vec<usize>) -> Result<usize> {
        let ways = self.preferred(ways);
        if let [only] = ways[..] {
            return Ok(only);
        }
        let targets = ways.iter().flat_map(|&at| {
            let outputs = &self.parts[at].step.outputs;
            let homes = self.links.homes_of(outputs);
            match homes.is_empty() {
                true => outputs.iter().map(|output| &**output).collect::<Vec<_>>(),
                false => homes.iter().map(|home| &*home.path).collect(),
            }
        });
        let targets: BTreeSet<_> = targets.collect();
        let remedy = match targets.len() {
            0 | 1 => "keep only one of its commands".to_owned(),
            _ => format!("choose with --build-target: {}", self.list(targets)),
        };
        Err(DriverError::Build(format!(
            "the build compiles {} in {} ways that differ in meaning; {remedy}",
            self.parts[ways[0]].name,
            ways.len()
        )))
    }

    fn names(&self, indices: &[usize]) -> String {
        self.list(indices.iter().map(|&at| &*self.parts[at].step.path))
    }

    fn list<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> String {
        let name = |path: &Path| {
            path.strip_prefix(self.here)
                .unwrap_or(path)
                .display()
                .to_string()
        };
        Vec::from_iter(BTreeSet::from_iter(paths.into_iter().map(name))).join(", ")
    }
}

/// The `indices` that are better, or all if none is.
fn narrowed(indices: Vec<usize>, is_better: impl Fn(usize) -> bool) -> Vec<usize> {
    if indices.len() < 2 {
        return indices;
    }
    let better: Vec<_> = indices
        .iter()
        .copied()
        .filter(|&at| is_better(at))
        .collect();
    if better.is_empty() { indices } else { better }
}

/// Refuses parts that define the same symbol. LLVM's linker would too, but without naming the
/// files.
fn refuse_clashes(parts: &[&Part]) -> Result {
    let mut homes = BTreeMap::new();
    for part in parts {
        for symbol in &part.symbols.strong {
            if let Some(first) = homes.insert(symbol, &part.name) {
                return Err(DriverError::DefinedTwice {
                    symbol: symbol.clone(),
                    first: first.clone(),
                    second: part.name.clone(),
                });
            }
        }
    }
    Ok(())
}
