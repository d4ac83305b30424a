//! The end of a saved log: where its path stood, and what of the path no replay can tell.

use klee_checkpoint::wire::{Reader, put_number};
use klee_ir::{Program, SiteId};

use super::Tag;
use crate::state::State;

pub(super) struct Ending {
    pub check: u32,
    pub instructions: u64,
    id: u64,
    has_covered_new: bool,
    last_new_coverage: u64,
    covered_sites: Vec<SiteId>,
}

impl Ending {
    /// Appends the entry that ends the log of `state`.
    pub fn write(state: &State, out: &mut Vec<u8>) {
        let (log, progress, sites) = (&state.log, &state.progress, &state.extras().covered_sites);
        let numbers = [
            Tag::End.opening(log.usual),
            log.check.into(),
            state.id,
            progress.has_covered_new.into(),
            progress.last_new_coverage,
            sites.len() as u64,
        ];
        let sites = sites.iter().map(|site| site.index() as u64);
        for number in numbers.into_iter().chain(sites) {
            put_number(out, number);
        }
        out.extend(progress.instructions.to_le_bytes());
    }

    /// How far the path of a saved log had run. It comes last, to be found without reading the rest.
    pub fn instructions(log: &[u8]) -> u64 {
        log.last_chunk().copied().map_or(0, u64::from_le_bytes)
    }

    pub fn read(bytes: &[u8], program: &Program) -> Option<Self> {
        let mut reader = Reader(bytes);
        let site = |number: u64| {
            (number < program.sites.len() as u64).then(|| SiteId::new(number as usize))
        };
        Some(Self {
            instructions: Self::instructions(bytes),
            check: reader.number()? as u32,
            id: reader.number()?,
            has_covered_new: reader.number()? != 0,
            last_new_coverage: reader.number()?,
            covered_sites: (0..reader.number()?)
                .map(|_| site(reader.number()?))
                .collect::<Option<_>>()?,
        })
    }

    pub fn restore(self, state: &mut State) {
        state.id = self.id;
        state.progress.has_covered_new = self.has_covered_new;
        state.progress.last_new_coverage = self.last_new_coverage;
        if state.extras().covered_sites != self.covered_sites {
            state.extras_mut().covered_sites = self.covered_sites;
        }
    }
}
