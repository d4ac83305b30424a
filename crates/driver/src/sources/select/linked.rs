//! Selects the parts of an executable whose link command is known, as the linker does.

use std::collections::BTreeMap;

use super::{Choice, Selection, narrowed};
use crate::error::{DriverError, Result};
use crate::sources::links::{Kind, Product, Taken};
use crate::sources::step::Part;

/// A group of the link, as indices of parts.
struct Members<'a> {
    indices: Vec<usize>,
    taken: Taken,
    home: &'a Product,
}

impl Choice<'_> {
    pub(super) fn as_linked(
        &self,
        executable: &Product,
        roots: &[Vec<usize>],
    ) -> Result<Vec<usize>> {
        let groups = self.groups(executable);
        let place_of = |index| {
            groups
                .iter()
                .position(|group| group.indices.contains(&index))
        };
        let is_shared =
            |index| place_of(index).is_some_and(|at| groups[at].home.kind == Kind::Shared);
        let mut chosen = Selection::default();
        for ways in roots {
            let ways = narrowed(ways.clone(), |index| place_of(index).is_some());
            chosen.add(self.only_way(ways)?, self.parts);
        }
        let linked = self.run_linker(&groups, chosen.clone());
        self.take_used(&linked, &mut chosen, is_shared);
        // Only a library may call what is in the executable's other files, as it may call `malloc`.
        for &index in &groups[0].indices {
            let part = &self.parts[index];
            let is_rival = !part.symbols.strong.is_disjoint(&chosen.symbols.strong);
            // What such a file defines is only a guess, so the program cannot be said to do without it.
            let is_unread = part.step.unit.is_some()
                && part.bitcode.is_none()
                && !part.step.outputs.iter().any(|object| object.is_file());
            let is_due = part.refusal().is_none() || is_unread;
            if is_due && !is_rival && !part.is_program() && linked.has(index) {
                chosen.add(index, self.parts);
            }
        }
        self.take_used(&linked, &mut chosen, is_shared);
        // A file that the user added may need more of the build than the executable does.
        self.take_needed(&mut chosen, |index| place_of(index).is_none())?;

        for group in &groups {
            self.check_group(group, &linked, &chosen)?;
        }
        let (shared, own): (Vec<_>, Vec<_>) = chosen.indices.iter().partition(|&&at| is_shared(at));
        self.refuse_interposition(&own, &shared)?;
        // Constructors run in this order: those of the last shared library first.
        chosen.indices.sort_by_key(|&index| {
            let place = place_of(index);
            let within = place.and_then(|at| groups[at].indices.iter().position(|it| *it == index));
            let rank = place.map(|at| {
                if is_shared(index) {
                    groups.len() - at
                } else {
                    at
                }
            });
            (!is_shared(index), rank, within)
        });
        Ok(chosen.indices)
    }

    fn groups<'p>(&'p self, executable: &'p Product) -> Vec<Members<'p>> {
        let mut makers = BTreeMap::new();
        for (index, part) in self.parts.iter().enumerate() {
            makers.extend(part.step.outputs.iter().map(|output| (output, index)));
        }
        let groups = self
            .links
            .layout(executable)
            .into_iter()
            .map(|group| Members {
                indices: (group
                    .objects
                    .iter()
                    .filter_map(|it| makers.get(it).copied()))
                .collect(),
                taken: group.taken,
                home: group.home,
            });
        groups.collect()
    }

    /// Adds to `linked` what the native link takes.
    fn run_linker(&self, groups: &[Members], mut linked: Selection) -> Selection {
        // A named program or harness takes the place of the executable's own.
        let starts = linked.indices.iter().map(|&at| &self.parts[at]);
        let has_main = starts.clone().any(|part| part.symbols.defines("main"));
        let is_replaced = |part: &Part| has_main && part.symbols.strong.contains("main");
        let required = groups[0].home.required.iter();
        let open: Vec<_> = required
            .filter(|it| !linked.symbols.defines(it))
            .cloned()
            .collect();
        linked.symbols.undefined.extend(open);
        // A second round finds only what `--start-group` would.
        loop {
            let count = linked.indices.len();
            for group in groups {
                let is_needed = |linked: &Selection, index: usize| {
                    let (open, own) = (&linked.symbols.undefined, &self.parts[index].symbols);
                    !open.is_disjoint(&own.strong) || !open.is_disjoint(&own.weak)
                };
                let members =
                    || (group.indices.iter().copied()).filter(|&at| !is_replaced(&self.parts[at]));
                if group.taken == Taken::Singly {
                    while let Some(index) =
                        members().find(|&at| !linked.has(at) && is_needed(&linked, at))
                    {
                        linked.add(index, self.parts);
                    }
                } else if group.taken == Taken::All
                    || members().any(|at| linked.has(at) || is_needed(&linked, at))
                {
                    members().for_each(|index| linked.add(index, self.parts));
                }
            }
            if linked.indices.len() == count {
                return linked;
            }
        }
    }

    /// Adds those of `linked` that can run: the files with constructors or with variables in a
    /// section of their own, and the definition that wins for each name that is used.
    fn take_used(
        &self,
        linked: &Selection,
        chosen: &mut Selection,
        is_shared: impl Fn(usize) -> bool,
    ) {
        for &index in &linked.indices {
            let (part, symbols) = (&self.parts[index], &self.parts[index].symbols);
            if !part.is_program() && (symbols.start_up.is_some() || !symbols.sections.is_empty()) {
                chosen.add(index, self.parts);
            }
        }
        let mut winners = BTreeMap::new();
        for &index in &linked.indices {
            let (symbols, is_shared) = (&self.parts[index].symbols, is_shared(index));
            let strong = symbols.strong.iter().map(|name| (name, false));
            for (name, is_weak) in strong.chain(symbols.weak.iter().map(|name| (name, true))) {
                let candidate = ((is_shared, is_weak), index);
                let winner = winners.entry(name).or_insert(candidate);
                if candidate.0 < winner.0 {
                    *winner = candidate;
                }
            }
        }
        loop {
            let symbols = &chosen.symbols;
            let used = (symbols
                .undefined
                .iter()
                .chain(&symbols.weak)
                .chain(&symbols.optional))
            .filter(|name| !symbols.strong.contains(*name));
            let found = used.filter_map(|name| Some((symbols.defines(name), *winners.get(name)?)));
            // One weak definition of a name is enough, since most are of inline functions.
            let found = found.filter(|(is_defined, ((_, is_weak), _))| !(*is_defined && *is_weak));
            let new: Vec<_> = found
                .map(|(_, (_, at))| at)
                .filter(|&at| !chosen.has(at))
                .collect();
            if new.is_empty() {
                return;
            }
            new.into_iter()
                .for_each(|index| chosen.add(index, self.parts));
        }
    }

    fn check_group(&self, group: &Members, linked: &Selection, chosen: &Selection) -> Result {
        let home = self.list([&*group.home.path]);
        let mut flags = group.home.redirections.iter();
        if group.indices.iter().any(|&index| chosen.has(index))
            && let Some(flag) = flags.find(|flag| !self.ignored_flags.contains(flag))
        {
            return Err(DriverError::Build(format!(
                "{home} is linked with {flag}, which changes what its symbols stand for and which \
                 klee cannot follow; do without it with --ignore-flag={flag}"
            )));
        }
        let is_in_doubt = |&&index: &&usize| {
            group.taken == Taken::AtLeastTogether
                && !linked.has(index)
                && self.parts[index].symbols.start_up.is_some()
        };
        match group.indices.iter().find(is_in_doubt) {
            None => Ok(()),
            Some(&index) => Err(self.doubt(
                index,
                &format!("has a constructor, and nothing else of {home} is used"),
            )),
        }
    }

    /// A weak definition in an executable wins over a strong one in a shared library, which it
    /// cannot in one module.
    fn refuse_interposition(&self, own: &[usize], shared: &[usize]) -> Result {
        for library in shared.iter().map(|&at| &self.parts[at]) {
            for part in own.iter().map(|&at| &self.parts[at]) {
                if let Some(symbol) = part
                    .symbols
                    .weak
                    .intersection(&library.symbols.strong)
                    .next()
                {
                    return Err(DriverError::DefinedTwice {
                        symbol: symbol.clone(),
                        first: part.name.clone(),
                        second: library.name.clone(),
                    });
                }
            }
        }
        Ok(())
    }
}
