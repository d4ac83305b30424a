//! Regions between `klee_open_merge` and `klee_close_merge`, and the paths that wait at their ends.
//!
//! Invariant: `running` counts the live paths that have the region open. When it reaches zero the
//! waiting ones go on, so none waits for ever.

use std::collections::BTreeMap;

use super::engine::Engine;
use crate::state::State;
use crate::stop::RegionId;

#[derive(Default)]
pub(crate) struct Merger {
    regions: BTreeMap<RegionId, Region>,

    /// Paths that have done waiting, for the worker to collect.
    pub released: Vec<State>,
}

struct Region {
    /// The count of instructions of the path that opened it, at the time.
    opened_at: u64,
    running: usize,
    waiting: Vec<State>,
    arrivals: u64,
    /// The instructions that all arrivals together ran inside.
    arrived_length: u64,
}

impl Merger {
    /// Accounts for a region that a path has opened when it had run `opened_at` instructions.
    pub fn open(&mut self, id: RegionId, opened_at: u64) {
        let region = Region {
            opened_at,
            running: 1,
            waiting: Vec::new(),
            arrivals: 0,
            arrived_length: 0,
        };
        self.regions.insert(id, region);
    }

    /// Accounts for a path that a fork has made.
    pub fn enter(&mut self, state: &State) {
        for id in &state.process.extras.merge_regions {
            self.region(*id).running += 1;
        }
    }

    /// Accounts for a path that has ended.
    pub fn leave(&mut self, state: &State) {
        for id in &state.process.extras.merge_regions {
            self.leave_region(*id);
        }
    }

    /// Takes a path that has closed the region. Gives it back if another has absorbed it.
    pub fn arrive(&mut self, engine: &Engine, id: RegionId, state: State) -> Option<State> {
        let region = self.region(id);
        region.arrivals += 1;
        region.arrived_length += state.process.instructions.saturating_sub(region.opened_at);
        let absorbed = if region
            .waiting
            .iter_mut()
            .any(|waiting| waiting.absorb(&state, &engine.image))
        {
            Some(state)
        } else {
            region.waiting.push(state);
            None
        };
        self.leave_region(id);
        absorbed
    }

    /// Stops waiting for a path that has run over twice as long as those that arrived.
    pub fn give_up_on(&mut self, engine: &Engine, straggler: &State) {
        for id in &straggler.process.extras.merge_regions {
            let region = self.region(*id);
            let length = straggler
                .process
                .instructions
                .saturating_sub(region.opened_at);
            if !region.waiting.is_empty() && length * region.arrivals > 2 * region.arrived_length {
                if engine.image.config.debug.log_incomplete_merge {
                    engine
                        .records
                        .console
                        .stderr_only("Preemptively releasing states");
                }
                let waiting = std::mem::take(&mut region.waiting);
                self.released.extend(waiting);
            }
        }
    }

    /// The paths that it holds.
    pub fn waiting(&self) -> impl Iterator<Item = &State> {
        let regions = self.regions.values();
        regions
            .flat_map(|region| &region.waiting)
            .chain(&self.released)
    }

    /// Lets all waiting paths go on, since the run halts.
    pub fn release_all(&mut self) {
        self.released.extend(
            self.regions
                .values_mut()
                .flat_map(|region| region.waiting.drain(..)),
        );
    }

    fn region(&mut self, id: RegionId) -> &mut Region {
        self.regions
            .get_mut(&id)
            .expect("a region lasts while a path has it open")
    }

    fn leave_region(&mut self, id: RegionId) {
        let region = self.region(id);
        region.running -= 1;
        if region.running == 0 {
            self.released.extend(
                self.regions
                    .remove(&id)
                    .into_iter()
                    .flat_map(|region| region.waiting),
            );
        }
    }
}
