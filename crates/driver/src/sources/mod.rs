//! From the files and flags that the user gave to the bitcode of the program's parts.

mod argument_order;
mod borrow;
mod compiled;
mod database;
mod flags;
mod links;
mod machine;
mod makings;
mod opaque;
mod precompiled;
mod reuse;
mod sanitizer;
mod select;
mod step;
mod tokens;
mod unit;
mod words;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use klee_module::combine::{Symbols, fingerprint};

use self::argument_order::in_gcc_order;
use self::borrow::{anchored, borrowed_flags, distance};
pub(crate) use self::compiled::Compiled;
pub use self::database::Database;
pub use self::flags::compiler_flag_length;
pub(crate) use self::flags::{GivenFlags, takes_path};
use self::links::Links;
use self::reuse::Compiler;
pub(crate) use self::reuse::combine_compiled;
use self::select::Choice;
use self::step::{Part, Step};
pub use self::unit::Language;
pub use self::unit::Unit;
use crate::clang::Clang;
use crate::error::{DriverError, OrCannot, Result};
use crate::{files, note, parallel, warn};

/// Unoptimised, so that paths and faults are the source's, but with scopes marked and open to
/// `--optimize`.
const BITCODE_FLAGS: [&str; 7] = [
    "-emit-llvm",
    "-g",
    "-O0",
    "-Xclang",
    "-disable-O0-optnone",
    "-Xclang",
    "-fsanitize-address-use-after-scope",
];

/// The flags that make bitcode for the engine of a file that another build compiles with `own`.
pub(crate) fn sanitized_bitcode_flags(own: impl Iterator<Item: Into<OsString>>) -> Vec<OsString> {
    let sanitizing = sanitizer::flags(&Vec::from_iter(own.map(Into::into)));
    [BITCODE_FLAGS.map(OsString::from).to_vec(), sanitizing].concat()
}

/// A program as its author has it.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Vec<PathBuf>,
    /// Supplies the flags of `files`, and other files as they are needed.
    pub database: Option<Database>,
    /// The flags for the compiler and, like `-lz`, for native links.
    pub flags: Vec<OsString>,
    /// Whether the engine is to see them as a build with sanitizers does.
    pub are_sanitized: bool,
    /// Further files, whose flags are settled.
    pub units: Vec<Unit>,
}

/// A unit, compiled.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub unit: Unit,
    pub bitcode: PathBuf,
    pub symbols: Symbols,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.database.is_none()
    }

    /// Compiles into `scratch`, which holds `include/klee/klee.h`, and gives what the program needs.
    pub(crate) fn compile(
        &self,
        clang: &Clang,
        scratch: &Path,
        entries: &[&str],
    ) -> Result<Vec<Object>> {
        let Compiled {
            parts, links, here, ..
        } = self.compile_all(clang, scratch)?;
        self.choose(parts, &links, &here, entries)
    }

    pub(crate) fn compile_all(&self, clang: &Clang, scratch: &Path) -> Result<Compiled<'_>> {
        let here = env::current_dir().or_cannot("find", "the current directory")?;
        let given = GivenFlags::sort(&self.flags).compiling;
        let (mut steps, named_count, links) = self.steps(&here, &given)?;
        for unit in steps.iter_mut().flat_map(|step| &mut step.unit) {
            let is_elsewhere = unit.directory != here;
            unit.add_flags(&if is_elsewhere {
                anchored(&given, &here)
            } else {
                given.clone()
            });
        }
        if self.database.is_some() {
            let count = steps.iter().flat_map(|step| &step.unit).count();
            let plural = if count == 1 { "" } else { "s" };
            note(format_args!("compiling {count} file{plural}"));
        }

        let output = |index: usize| scratch.join(format!("{index}.bc"));
        let compiler = Compiler::new(clang, scratch, steps.len());
        let outcomes = parallel::map(&steps, |index, step| {
            let Some(unit) = &step.unit else {
                return Ok((None, None));
            };
            if !unit.directory.is_dir() {
                return Err(io::Error::from(io::ErrorKind::NotFound))
                    .or_cannot("enter", &unit.directory);
            }
            let is_source = unit.language != Language::Bitcode;
            let defaults = self.defaults(clang, unit, scratch, true);
            let compile = |unit: &Unit| compiler.compile(unit, &defaults, &output(index));
            let text = output(index).with_extension("i");
            if let Some(reordered) = in_gcc_order(unit, clang, &defaults, &text)? {
                let outcome = compile(&reordered)?;
                if outcome.succeeded {
                    return Ok((Some(outcome), Some(reordered)));
                }
                let file = unit.file.display();
                note(format_args!(
                    "the calls in {file} keep clang's order of arguments, not gcc's"
                ));
            }
            Ok((is_source.then(|| compile(unit)).transpose()?, None))
        });
        let mut parts = Vec::new();
        for (index, (mut step, outcome)) in steps.into_iter().zip(outcomes).enumerate() {
            let (outcome, reordered) = outcome?;
            step.unit = reordered.or(step.unit);
            let path = &step.path;
            // The errors of a file with an obstacle would only hide that cause.
            (outcome.iter().filter(|_| step.obstacle.is_none())).for_each(|it| it.show());
            let (symbols, bitcode) = match outcome {
                None if step.unit.is_some() => (Symbols::of(path)?, Some(path.clone())),
                Some(outcome) if outcome.succeeded => {
                    (Symbols::of_trusted(&output(index))?, Some(output(index)))
                }
                _ => (opaque::symbols_of(&step), None),
            };
            let part = Part {
                name: path
                    .strip_prefix(&here)
                    .unwrap_or(path)
                    .display()
                    .to_string(),
                is_named: index < named_count,
                step,
                bitcode,
                symbols,
            };
            add_part(&mut parts, part)?;
        }
        Ok(Compiled {
            sources: self,
            parts,
            links,
            here,
        })
    }

    fn choose(
        &self,
        parts: Vec<Part>,
        links: &Links,
        here: &Path,
        entries: &[&str],
    ) -> Result<Vec<Object>> {
        let has_failed = |part: &&Part| {
            let is_compiled = |it: &Part| it.name == part.name && it.bitcode.is_some();
            let was_tried = part.step.unit.is_some() && part.step.obstacle.is_none();
            was_tried && part.bitcode.is_none() && !parts.iter().any(is_compiled)
        };
        let (named, mut others): (Vec<_>, Vec<_>) = parts
            .iter()
            .filter(has_failed)
            .partition(|part| part.is_named);
        if !named.is_empty() {
            let names: BTreeSet<_> = named.iter().map(|part| &*part.name).collect();
            return Err(DriverError::Compile(Vec::from_iter(names).join(", ")));
        }
        let choice = Choice {
            parts: &parts,
            links,
            ignored_flags: self.database.as_ref().map_or(&[], |it| &it.ignored_flags),
            here,
        };
        let chosen = choice.select(entries);
        if matches!(chosen, Err(DriverError::Build(_))) {
            others.clear();
        }
        for part in others {
            warn(format_args!(
                "going on without {}, which does not compile",
                part.name
            ));
        }
        let chosen = chosen?;
        if self.database.is_some() {
            let names: Vec<_> = chosen.iter().map(|&at| &*parts[at].name).collect();
            note(format_args!("linking {}", names.join(" ")));
        }
        let object = |part: &Part| {
            Some(Object {
                unit: part.step.unit.clone()?,
                bitcode: part.bitcode.clone()?,
                symbols: part.symbols.clone(),
            })
        };
        let objects = chosen.iter().map(|&at| object(&parts[at]));
        Ok(objects
            .map(|it| it.expect("a part without bitcode is refused"))
            .collect())
    }

    /// The steps for the named files come first, and the number is their count.
    fn steps(&self, here: &Path, given: &[OsString]) -> Result<(Vec<Step>, usize, Links)> {
        let build = self
            .database
            .as_ref()
            .map(|it| it.read(given))
            .transpose()?;
        let (mut listed, links) = build.unwrap_or_default();
        let (mut steps, mut seen) = (Vec::new(), BTreeSet::new());
        for file in &self.files {
            File::open(file).or_cannot("read", file)?;
            let path = files::resolve(file);
            if !seen.insert(path.clone()) {
                continue;
            }
            let language = Language::of(file).ok_or_else(|| {
                DriverError::malformed(file, "its name does not say which language it is in")
            })?;
            let sources = || listed.iter().filter(|step| step.unit.is_some());
            let count = steps.len();
            steps.extend(sources().filter(|step| step.path == path).cloned());
            if steps.len() > count {
                continue;
            }
            let mut unit = Unit {
                directory: here.to_owned(),
                file: file.clone(),
                language,
                flags: Vec::new(),
                expanded: None,
            };
            let lender = sources()
                .filter(|_| language != Language::Bitcode)
                .min_by_key(|step| {
                    (
                        !links.leads_to_wanted(&step.outputs),
                        distance(&path, &step.path),
                    )
                });
            if let Some(nearest) = lender.and_then(|step| step.unit.as_ref()) {
                unit.add_flags(&borrowed_flags(nearest, sources().flat_map(|it| &it.unit)));
            }
            steps.push(Step {
                path,
                unit: Some(unit),
                outputs: Vec::new(),
                obstacle: lender.and_then(|step| step.obstacle.clone()),
            });
        }
        if let Some(database) = &self.database {
            database.filter(&mut listed, here)?;
        }
        steps.extend(self.units.iter().map(|unit| Step {
            path: unit.path(),
            unit: Some(unit.clone()),
            outputs: Vec::new(),
            obstacle: None,
        }));
        let named_count = steps.len();
        steps.extend(listed.into_iter().filter(|step| !seen.contains(&step.path)));
        Ok((steps, named_count, links))
    }
}

/// Adds `part`, unless another command makes the same of its file. A library that is built both
/// static and shared then leaves nothing to choose.
fn add_part(parts: &mut Vec<Part>, part: Part) -> Result {
    for other in parts
        .iter_mut()
        .filter(|other| other.step.path == part.step.path)
    {
        let is_same = match (&other.bitcode, &part.bitcode) {
            (Some(first), Some(second)) => fingerprint(first)? == fingerprint(second)?,
            (None, None) => true,
            // Commands that name no output cannot be told apart, so the one that works counts.
            _ if other.step.outputs.is_empty() && part.step.outputs.is_empty() => {
                if other.bitcode.is_none() {
                    *other = part;
                }
                return Ok(());
            }
            _ => false,
        };
        if is_same && other.step.obstacle == part.step.obstacle {
            other.step.outputs.extend(part.step.outputs);
            return Ok(());
        }
    }
    parts.push(part);
    Ok(())
}
