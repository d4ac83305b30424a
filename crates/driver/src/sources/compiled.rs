//! All files compiled, before it is known which of them make up the program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use klee_module::combine::Symbols;

use super::links::Links;
use super::step::Part;
use super::{BITCODE_FLAGS, Object, Sources, Unit, sanitizer};
use crate::clang::{Clang, Outcome};
use crate::error::{DriverError, OrCannot, Result};
use crate::firmware;

pub(crate) struct Compiled<'a> {
    pub(super) sources: &'a Sources,
    pub(super) parts: Vec<Part>,
    pub(super) links: Links,
    pub(super) here: PathBuf,
}

/// A file that compiles.
pub(crate) struct Candidate<'a> {
    pub unit: &'a Unit,
    pub symbols: &'a Symbols,
    pub is_named: bool,
    /// Whether it is no program, and goes into what `--build-target` names if that is given.
    pub is_in_library: bool,
}

impl Compiled<'_> {
    pub fn units(&self) -> impl Iterator<Item = Candidate<'_>> {
        let has_targets = self
            .sources
            .database
            .as_ref()
            .is_some_and(|it| !it.targets.is_empty());
        let compiled = self.parts.iter().filter(|part| part.bitcode.is_some());
        compiled.filter_map(move |part| {
            Some(Candidate {
                unit: part.step.unit.as_ref()?,
                symbols: &part.symbols,
                is_named: part.is_named,
                is_in_library: !part.is_program()
                    && (!has_targets || self.links.leads_to_wanted(&part.step.outputs)),
            })
        })
    }

    /// Fails if a named file does not compile.
    pub fn check(&self) -> Result {
        let refusal = self
            .parts
            .iter()
            .filter(|part| part.is_named)
            .find_map(Part::refusal);
        refusal.map_or(Ok(()), |refusal| Err(DriverError::Build(refusal)))
    }

    /// Gives the named files and the roots, with the files that those need.
    pub fn link(mut self, is_root: impl Fn(&Unit) -> bool) -> Result<Vec<Object>> {
        for part in &mut self.parts {
            part.is_named |=
                part.bitcode.is_some() && part.step.unit.as_ref().is_some_and(&is_root);
        }
        self.sources
            .choose(self.parts, &self.links, &self.here, &[])
    }
}

impl Sources {
    /// The flags that go before the unit's own.
    pub(super) fn defaults(
        &self,
        clang: &Clang,
        unit: &Unit,
        scratch: &Path,
        is_sanitized: bool,
    ) -> Vec<OsString> {
        let mut defaults = Vec::from(BITCODE_FLAGS.map(OsString::from));
        defaults.extend(clang.readable_output().iter().map(OsString::from));
        defaults.push(crate::dependencies::FLAG.into());
        defaults.extend(["-idirafter".into(), scratch.join("include").into()]);
        defaults.extend(
            firmware::target_in(&unit.flags)
                .into_iter()
                .flat_map(firmware::default_flags),
        );
        // The build itself has shown its warnings, for the compiler that it was written for.
        defaults.extend((self.database.is_some()).then(|| "-w".into()));
        if is_sanitized && self.are_sanitized {
            defaults.extend(sanitizer::flags(&unit.flags));
        }
        defaults
    }

    /// Compiles one more unit as the others were. Gives the compiler's complaint if it fails.
    pub(crate) fn compile_one(
        &self,
        unit: Unit,
        clang: &Clang,
        scratch: &Path,
        is_sanitized: bool,
    ) -> Result<std::result::Result<Object, Outcome>> {
        let bitcode = tempfile::tempdir_in(scratch)
            .or_cannot("write in", scratch)?
            .keep()
            .join("unit.bc");
        let outcome = clang.run(&mut unit.command(
            clang,
            &self.defaults(clang, &unit, scratch, is_sanitized),
            &bitcode,
        ))?;
        Ok(match outcome.succeeded {
            true => Ok(Object {
                symbols: Symbols::of_trusted(&bitcode)?,
                unit,
                bitcode,
            }),
            false => Err(outcome),
        })
    }
}
