//! Gives each function's run only the part of the module that it can reach. Modules load one at a
//! time, and to load the whole takes longer than most runs.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::OnceLock;

use klee_core::Config;
use klee_module::combine::{Symbols, slice};
use klee_module::rust::PROOF_PREFIX;
use tempfile::NamedTempFile;

use super::ENTRY_PREFIX;

pub(super) struct Slicer<'a> {
    config: &'a Config,
    /// The names by which the engine or its libraries may come into the module. `None` if those
    /// cannot be known.
    provided: Option<BTreeSet<String>>,
    /// The first entry to run, which gets all of the program, so that coverage counts the lines that no run has.
    first: OnceLock<String>,
}

impl<'a> Slicer<'a> {
    pub fn new(config: &'a Config) -> Self {
        let provided = || {
            let triple = Symbols::of_trusted(&config.module.input).ok()?.triple;
            klee_core::provided_symbols(config, crate::firmware::architecture(&triple)).ok()
        };
        Self {
            config,
            provided: config.module.libraries.is_empty().then(provided).flatten(),
            first: OnceLock::new(),
        }
    }

    /// The configuration of a run from `entry`, and the file of its module if that is a new one.
    pub fn configure(&self, entry: &str) -> Result<(Config, Option<NamedTempFile>), String> {
        let (mut config, whole) = (self.config.clone(), &self.config.module);
        config.module.entry_point = entry.into();
        let Some(provided) = &self.provided else {
            return Ok((config, None));
        };
        let is_first = self.first.get_or_init(|| entry.into()) == entry;
        let is_root = |name: &str| {
            name == entry
                || is_first && !name.starts_with(ENTRY_PREFIX)
                || provided.contains(name)
                || name.starts_with("__") && !name.starts_with(PROOF_PREFIX)
                || whole.keep.iter().any(|it| it == name)
                || whole.function_aliases.iter().any(|it| it.ends_with(name))
        };
        let part = slice(&whole.input, is_root).map_err(|error| error.to_string())?;
        let written =
            NamedTempFile::new().and_then(|mut file| file.write_all(&part).map(|()| file));
        let file = written.map_err(|error| format!("cannot write its module: {error}"))?;
        config.module.input = file.path().to_owned();
        Ok((config, Some(file)))
    }
}
