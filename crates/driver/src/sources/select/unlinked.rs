//! Selects the parts of a program for which no link command is known: a new harness, or any program
//! of a build that tells only how it compiles.
//!
//! The build's files serve as one static library. A file that nothing asks for, but that would change
//! the program if it were linked, has to be settled by what is known of its target, or by the user.

use super::{Choice, Selection, narrowed};
use crate::error::{DriverError, Result};
use crate::sources::links::{Kind, Product};
use crate::sources::step::Part;
use crate::warn;

impl Choice<'_> {
    pub(super) fn as_needed(&self, roots: &[Vec<usize>]) -> Result<Vec<usize>> {
        let mut chosen = Selection::default();
        for ways in roots {
            chosen.add(self.only_way(ways.clone())?, self.parts);
        }
        loop {
            self.take_needed(&mut chosen, |_| true)?;
            let spare = self.spare(&chosen);
            let is_due = |&&index: &&usize| {
                let part = &self.parts[index];
                let may_matter = part.symbols.start_up.is_some() || effect(part, &chosen).is_some();
                may_matter && self.is_linked_with(index, &chosen) == Some(true)
            };
            if let Some(&index) = spare.iter().find(is_due) {
                chosen.add(index, self.parts);
                continue;
            }
            for index in spare {
                if self.is_linked_with(index, &chosen).is_none()
                    && let Some(effect) = effect(&self.parts[index], &chosen)
                {
                    return Err(self.doubt(index, &effect));
                }
            }
            self.warn_of_withheld(&chosen);
            return Ok(chosen.indices);
        }
    }

    /// Adds a definition for each name that a part uses, if `asks` for that part.
    pub(super) fn take_needed(
        &self,
        chosen: &mut Selection,
        asks: impl Fn(usize) -> bool,
    ) -> Result {
        let mut next = 0;
        while let Some(&index) = chosen.indices.get(next) {
            next += 1;
            for symbol in self.parts[index]
                .symbols
                .undefined
                .iter()
                .filter(|_| asks(index))
            {
                if !chosen.symbols.defines(symbol)
                    && let Some(definer) = self.definer(symbol, chosen)?
                {
                    chosen.add(definer, self.parts);
                }
            }
        }
        Ok(())
    }

    fn definer(&self, symbol: &str, chosen: &Selection) -> Result<Option<usize>> {
        let found = self.matching(|part| part.symbols.defines(symbol) && !part.is_program());
        let is_strong = |index: usize| self.parts[index].symbols.strong.contains(symbol);
        let found = narrowed(self.preferred(found), |index| {
            self.is_linked_with(index, chosen) == Some(true)
        });
        let found = narrowed(found, is_strong);
        let files = self.by_file(&found);
        if files.len() > 1 && is_strong(found[0]) {
            return Err(DriverError::Build(format!(
                "{symbol} is defined in {}, and which of them the program has is not known; \
                 name one, or leave the others out with --skip-files",
                self.names(&found)
            )));
        }
        files
            .into_iter()
            .next()
            .map(|ways| self.only_way(ways))
            .transpose()
    }

    /// The parts that could still be added: no programs, and no second way to compile a file.
    fn spare(&self, chosen: &Selection) -> Vec<usize> {
        let files: Vec<_> = chosen
            .indices
            .iter()
            .map(|&at| &self.parts[at].step.path)
            .collect();
        self.matching(|part| !part.is_program() && !files.contains(&&part.step.path))
    }

    /// Whether the build links a part wherever it links one of `chosen`, if that can be told.
    fn is_linked_with(&self, index: usize, chosen: &Selection) -> Option<bool> {
        let homes_of = |index: usize| self.links.homes_of(&self.parts[index].step.outputs);
        let homes = homes_of(index);
        // Objects that are grouped with a program are an executable's. Others may be an archive's.
        let has_program = |home: &Product| {
            let mut programs = self.matching(Part::is_program).into_iter();
            programs.any(|at| homes_of(at).iter().any(|it| it.path == home.path))
        };
        let is_doubtful = |home: &&Product| home.kind == Kind::Unknown && !has_program(home);
        let is_shared_with = |other: &&Product| {
            let mut whole = homes.iter().filter(|home| home.kind != Kind::Archive);
            whole.any(|home| home.path == other.path && !is_doubtful(home))
        };
        let mut answer = (!homes.is_empty() && !homes.iter().any(is_doubtful)).then_some(false);
        for others in chosen.indices.iter().map(|&other| homes_of(other)) {
            match others.iter().copied().filter(is_shared_with).count() {
                0 => {}
                count if count == others.len() => return Some(true),
                _ => answer = None,
            }
        }
        answer
    }

    pub(super) fn doubt(&self, index: usize, effect: &str) -> DriverError {
        let name = &self.parts[index].name;
        DriverError::Build(format!(
            "{name} {effect}; the build does not tell whether the program has that file, \
             so name it if it does, or else leave it out with --skip-files={name}"
        ))
    }

    /// Says why something that the build defines is missing.
    fn warn_of_withheld(&self, chosen: &Selection) {
        for program in self.parts.iter().filter(|part| part.is_program()) {
            if let Some(symbol) = program
                .symbols
                .strong
                .intersection(&chosen.symbols.undefined)
                .next()
            {
                warn(format_args!(
                    "{symbol} is defined in {}, which is a program and so is linked only if you name it",
                    program.name
                ));
            }
        }
    }
}

/// How linking `part` would change a program that does not ask for it.
fn effect(part: &Part, chosen: &Selection) -> Option<String> {
    let (own, program) = (&part.symbols, &chosen.symbols);
    // A file cannot be in the same program as one that defines the same symbol.
    if !own.strong.is_disjoint(&program.strong) {
        return None;
    }
    let is_weak = |name: &&String| program.weak.contains(*name) || program.optional.contains(*name);
    let is_used =
        |name: &String| program.undefined.contains(name) || program.optional.contains(name);
    if let Some(name) = own.strong.iter().find(is_weak) {
        Some(format!("defines {name}, which is weak in the program"))
    } else if let Some(section) = own
        .sections
        .iter()
        .find(|it| is_used(&format!("__start_{it}")))
    {
        Some(format!(
            "adds to the section {section}, which the program reads"
        ))
    } else if let Some(name) = own.start_up.as_ref()?.iter().find(|it| program.defines(it)) {
        Some(format!("has a constructor that uses {name}"))
    } else {
        // Nothing could take such a file from a library, so it is there for its constructor.
        (own.strong.is_empty() && part.bitcode.is_some())
            .then(|| "has only constructors".to_owned())
    }
}
