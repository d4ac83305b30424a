//! Finds a function in the user's files, and learns the types of all that is linked with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use klee_module::interface::{Function, Interface};
use memchr::memmem;

use super::text::signature_text;
use crate::clang::Clang;
use crate::error::{DriverError, Result};
use crate::sources::{Compiled, Language, Object, Sources, Unit};
use crate::{files, parallel};

/// The optimiser does not run, but clang then describes the functions that are only declared.
const FLAGS: [&str; 7] = [
    "-w",
    "-O1",
    "-U__OPTIMIZE__",
    "-D__NO_INLINE__",
    "-fstandalone-debug",
    "-Xclang",
    "-disable-llvm-passes",
];
/// Also emits the static and inline functions that nothing calls.
const THOROUGH: &str = "-femit-all-decls";
const MOST_SUGGESTIONS: usize = 8;

/// Units, each with the bitcode that shows most of it.
type Described = Vec<(Unit, PathBuf)>;

/// What compiles the user's files.
#[derive(Clone, Copy)]
pub(crate) struct Workshop<'a> {
    pub sources: &'a Sources,
    pub clang: &'a Clang,
    pub scratch: &'a Path,
}

/// A program without a harness. The units of `api` are positions in `objects`.
pub(crate) struct Survey {
    pub objects: Vec<Object>,
    pub api: Interface,
}

impl Workshop<'_> {
    /// Compiles each unit with the flags that show most of it. One that fails gives `None`.
    fn describe(&self, units: &[&Unit], is_thorough: bool) -> Result<Vec<Option<PathBuf>>> {
        let describe = |_, unit: &&Unit| {
            if unit.language == Language::Bitcode {
                return Ok(Some(unit.path()));
            }
            let mut unit = (*unit).clone();
            unit.flags.extend(
                FLAGS
                    .into_iter()
                    .chain(is_thorough.then_some(THOROUGH))
                    .map(Into::into),
            );
            Ok(self
                .sources
                .compile_one(unit, self.clang, self.scratch, false)?
                .ok()
                .map(|it| it.bitcode))
        };
        parallel::map(units, describe).into_iter().collect()
    }

    /// `described` has the files of the units that have been through [`describe`](Self::describe).
    pub fn survey(&self, objects: Vec<Object>, described: &[(Unit, PathBuf)]) -> Result<Survey> {
        let known = |unit: &Unit| {
            described
                .iter()
                .find(|(known, _)| known == unit)
                .map(|(_, file)| file.clone())
        };
        let missing = Vec::from_iter(
            objects
                .iter()
                .map(|it| &it.unit)
                .filter(|unit| known(unit).is_none()),
        );
        let mut made = self.describe(&missing, false)?.into_iter();
        let mut api = Interface::default();
        for (number, object) in objects.iter().enumerate() {
            let file = known(&object.unit).or_else(|| made.next().flatten());
            api.add(file.as_ref().unwrap_or(&object.bitcode), number)?;
        }
        Ok(Survey { objects, api })
    }

    /// Gives the program around the function that the user calls `wanted`, and its position.
    pub fn find(&self, wanted: &str) -> Result<(Survey, usize)> {
        let compiled = self.sources.compile_all(self.clang, self.scratch)?;
        let (home, symbol, described) = self.find_home(&compiled, wanted)?;
        let objects = compiled.link(|unit| unit.path() == home)?;
        let survey = self.survey(objects, &described)?;
        let is_it = |it: &Function| {
            it.is_defined && it.symbol == symbol && survey.objects[it.unit].unit.path() == home
        };
        let position = survey.api.functions.iter().position(is_it);
        let position = position.ok_or_else(|| {
            DriverError::NoEntry(format!("{wanted} in the way that the build links it"))
        })?;
        Ok((survey, position))
    }

    /// Looks in the named files first, and then in those of the build that have the name in their text.
    fn find_home(&self, compiled: &Compiled, wanted: &str) -> Result<(PathBuf, String, Described)> {
        let word = last_word(wanted);
        let mentions = |unit: &Unit| {
            memmem::find(&fs::read(unit.path()).unwrap_or_default(), word.as_bytes()).is_some()
        };
        let sources = || {
            compiled
                .units()
                .filter(|it| it.unit.language != Language::Bitcode)
        };
        let named = Vec::from_iter(sources().filter(|it| it.is_named).map(|it| it.unit));
        let others = sources()
            .filter(|it| !it.is_named && (it.symbols.defines(wanted) || mentions(it.unit)));
        let others = Vec::from_iter(others.map(|it| it.unit));
        let mut names = BTreeSet::from_iter(
            compiled
                .units()
                .flat_map(|it| it.symbols.strong.difference(&it.symbols.variables))
                .filter(|it| !it.starts_with("_Z"))
                .cloned(),
        );
        for (units, is_thorough) in [
            (&named, false),
            (&named, true),
            (&others, false),
            (&others, true),
        ] {
            let (mut api, mut described) = (Interface::default(), Vec::new());
            for (unit, file) in units.iter().zip(self.describe(units, is_thorough)?) {
                if let Some(file) = file {
                    api.add(&file, described.len())?;
                    described.push(((*unit).clone(), file));
                }
            }
            let own = || {
                api.functions
                    .iter()
                    .filter(|it| it.is_defined && !it.is_system && it.file.is_some())
            };
            names.extend(own().map(|it| it.name.clone()));
            let home = |function: &Function| described[function.unit].0.path();
            let mut found = BTreeMap::new();
            for function in own().filter(|it| is_called(&api, it, &home(it), wanted)) {
                // A function of a header is the same in each file that includes it.
                found
                    .entry((
                        function.file.as_deref().map(files::resolve),
                        function.line,
                        signature_text(&api, function),
                    ))
                    .or_insert(function);
            }
            match Vec::from_iter(found.into_values())[..] {
                [] => {}
                [only] => return Ok((home(only), only.symbol.clone(), described.clone())),
                ref several => {
                    let name = |it: &&Function| {
                        format!(
                            "\n  {}:{}",
                            described[it.unit].0.file.display(),
                            signature_text(&api, it)
                        )
                    };
                    let list = String::from_iter(several.iter().map(name));
                    return Err(DriverError::Usage(format!(
                        "{wanted} could mean several functions; name one of these:{list}"
                    )));
                }
            }
        }
        compiled.check()?;
        Err(DriverError::Usage(format!(
            "no file defines the function {wanted}{}",
            near_names(word, names)
        )))
    }
}

/// The unqualified name in what the user wrote.
fn last_word(wanted: &str) -> &str {
    wanted
        .split('(')
        .next()
        .unwrap_or_default()
        .rsplit(':')
        .next()
        .unwrap_or_default()
        .trim()
}

/// Whether `wanted`, which is `[FILE:]NAME[(TYPES)]` or a symbol, means the function.
fn is_called(api: &Interface, function: &Function, home: &Path, wanted: &str) -> bool {
    let (file, name) = match wanted.split_once(':') {
        Some((file, name)) if !name.starts_with(':') && !file.contains('(') => (Some(file), name),
        _ => (None, wanted),
    };
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let full = if name.contains('(') {
        signature_text(api, function)
    } else {
        function.name.clone()
    };
    let (full, name) = (format!("::{}", squeezed(&full)), squeezed(name));
    let is_in = |path: &Path| {
        file.is_none_or(|file| path.ends_with(file) || path == files::resolve(Path::new(file)))
    };
    let is_template = |full: &str| {
        full.split('<')
            .next()
            .is_some_and(|it| it.ends_with(&format!("::{name}")))
    };
    (function.symbol == name
        || full == name
        || full.ends_with(&format!("::{name}"))
        || full.ends_with('>') && is_template(&full))
        && (is_in(home) || function.file.as_deref().is_some_and(is_in))
}

/// The end of a message that says that nothing is called `wanted`.
pub(crate) fn near_names(wanted: &str, names: BTreeSet<String>) -> String {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &String| {
        let name = last_word(name).to_lowercase();
        strsim::jaro_winkler(&name, &wanted).max(if name.contains(&wanted) { 0.9 } else { 0.0 })
    };
    let mut names = Vec::from_iter(names);
    names.sort_by(|one, other| likeness(other).total_cmp(&likeness(one)));
    let near = names
        .iter()
        .take_while(|name| likeness(name) >= 0.75)
        .count();
    let (heading, count) = if near > 0 {
        ("near names", near)
    } else {
        ("there are", names.len())
    };
    names.truncate(count.min(MOST_SUGGESTIONS));
    match names.is_empty() {
        true => String::new(),
        false => format!(
            "; {heading}: {}{}",
            names.join(", "),
            if count > names.len() { ", ..." } else { "" }
        ),
    }
}

impl Survey {
    /// The symbols that `roots` can lead to. Static ones of several files that share a name count as one.
    pub fn reach(&self, roots: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let functions = self
            .api
            .functions
            .iter()
            .map(|it| (&it.symbol, &it.references));
        let mut edges = BTreeMap::<_, Vec<_>>::new();
        for (symbol, references) in functions.chain(
            self.api
                .variables
                .iter()
                .map(|it| (&it.symbol, &it.references)),
        ) {
            edges.entry(symbol).or_default().extend(references);
        }
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(symbol) = pending.pop() {
            if !reached.contains(&symbol) {
                pending.extend(
                    edges
                        .get(&symbol)
                        .into_iter()
                        .flatten()
                        .map(|it| (*it).clone()),
                );
                reached.insert(symbol);
            }
        }
        reached
    }

    pub fn is_cxx(&self, unit: usize) -> bool {
        self.objects[unit].unit.language == Language::Cxx
    }
}
