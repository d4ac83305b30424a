//! From the files and flags that the user gave to the bitcode of the program's parts.

mod borrow;
mod database;
mod flags;
mod select;
mod unit;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use klee_module::combine::Symbols;

use self::borrow::{anchored, borrowed_flags};
pub use self::database::Database;
pub use self::flags::compiler_flag_length;
pub(crate) use self::flags::{GivenFlags, takes_path};
pub use self::unit::Language;
pub(crate) use self::unit::Unit;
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

/// A program as its author has it.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Vec<PathBuf>,
    /// Supplies the flags of `files`, and other files as they are needed.
    pub database: Option<Database>,
    /// For the compiler and, like `-lz`, for native links.
    pub flags: Vec<OsString>,
}

/// A unit, compiled.
#[derive(Debug)]
pub(crate) struct Object {
    pub unit: Unit,
    /// For messages.
    pub name: String,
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
        let here = env::current_dir().or_cannot("find", "the current directory")?;
        let (mut units, named_count) = self.units(&here)?;
        let given = GivenFlags::sort(&self.flags).compiling;
        let mut defaults = Vec::from(BITCODE_FLAGS.map(OsString::from));
        defaults.extend(["-idirafter".into(), scratch.join("include").into()]);
        for unit in &mut units {
            let is_elsewhere = unit.directory != here;
            unit.add_flags(&if is_elsewhere {
                anchored(&given, &here)
            } else {
                given.clone()
            });
        }
        if self.database.is_some() {
            let plural = if units.len() == 1 { "" } else { "s" };
            note(format_args!("compiling {} file{plural}", units.len()));
            // The build itself has shown its warnings, for the compiler that it was written for.
            defaults.push("-w".into());
        }

        let output = |index: usize| scratch.join(format!("{index}.bc"));
        let outcomes = parallel::map(&units, |index, unit| {
            if !unit.directory.is_dir() {
                return Err(io::Error::from(io::ErrorKind::NotFound))
                    .or_cannot("enter", &unit.directory);
            }
            let is_source = unit.language != Language::Bitcode;
            let compile = || clang.run(&mut unit.command(clang, &defaults, &output(index)));
            is_source.then(compile).transpose()
        });
        let (mut named, mut spare, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (unit, outcome)) in units.into_iter().zip(outcomes).enumerate() {
            let (path, outcome) = (unit.path(), outcome?);
            let name = path
                .strip_prefix(&here)
                .unwrap_or(&path)
                .display()
                .to_string();
            outcome.iter().for_each(|outcome| outcome.show());
            let (symbols, bitcode) = match outcome {
                None => (Symbols::of(&path)?, path),
                Some(outcome) if outcome.succeeded => {
                    (Symbols::of_trusted(&output(index))?, output(index))
                }
                Some(_) if index < named_count => {
                    failed.push(name);
                    continue;
                }
                Some(_) => {
                    warn(format_args!(
                        "going on without {name}, which does not compile"
                    ));
                    continue;
                }
            };
            let list = if index < named_count {
                &mut named
            } else {
                &mut spare
            };
            list.push(Object {
                unit,
                name,
                bitcode,
                symbols,
            });
        }
        if !failed.is_empty() {
            return Err(DriverError::Compile(failed.join(", ")));
        }
        if named.is_empty() && spare.is_empty() {
            return Err(DriverError::NoEntry(entries.join(" or ")));
        }
        let objects = select::select(named, spare, entries)?;
        if self.database.is_some() {
            let names: Vec<_> = objects.iter().map(|object| &*object.name).collect();
            note(format_args!("linking {}", names.join(" ")));
        }
        Ok(objects)
    }

    /// The named files come first, and the number is their count.
    fn units(&self, here: &Path) -> Result<(Vec<Unit>, usize)> {
        let listed = self.database.as_ref().map(Database::units).transpose()?;
        let mut listed = listed.unwrap_or_default();
        let (mut units, mut seen) = (Vec::new(), BTreeSet::new());
        for file in &self.files {
            File::open(file).or_cannot("read", file)?;
            let path = files::resolve(file);
            if !seen.insert(path.clone()) {
                continue;
            }
            let language = Language::of(file).ok_or_else(|| {
                DriverError::malformed(file, "its name does not say which language it is in")
            })?;
            let known = listed.iter().find(|unit| unit.path() == path).cloned();
            units.push(known.unwrap_or_else(|| {
                let mut unit = Unit {
                    directory: here.to_owned(),
                    file: file.clone(),
                    language,
                    flags: Vec::new(),
                };
                unit.add_flags(&borrowed_flags(&path, &listed));
                unit
            }));
        }
        if let Some(database) = &self.database {
            database.filter(&mut listed, here)?;
        }
        let named_count = units.len();
        units.extend(
            listed
                .into_iter()
                .filter(|unit| !seen.contains(&unit.path())),
        );
        Ok((units, named_count))
    }
}
