//! Each branch's and each call path's share of the forks and of the solver's time, for the
//! `--max-static-*-pct` limits.

use klee_ir::Pc;
use rustc_hash::FxHashMap;

use crate::config::StaticShares;
use crate::oracle::Site;

#[derive(Default)]
pub(super) struct Shares {
    total: Cost,
    by_instruction: FxHashMap<Pc, Cost>,
    by_call_path: FxHashMap<u64, Cost>,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    forks: f64,
    seconds: f64,
}

impl Shares {
    pub fn charge(&mut self, limits: &StaticShares, site: &dyn Site, forks: f64, seconds: f64) {
        if !limits.are_limited() {
            return;
        }
        for sum in [
            &mut self.total,
            self.by_instruction.entry(site.pc()).or_default(),
            self.by_call_path.entry(site.call_path()).or_default(),
        ] {
            sum.forks += forks;
            sum.seconds += seconds;
        }
    }

    pub fn are_exceeded(&self, limits: &StaticShares, site: &dyn Site) -> bool {
        let exceeds = |cost: Option<&Cost>, forks: f64, seconds: f64| {
            cost.is_some_and(|cost| {
                cost.forks > forks * self.total.forks || cost.seconds > seconds * self.total.seconds
            })
        };
        exceeds(
            self.by_instruction.get(&site.pc()),
            limits.forks,
            limits.solver_time,
        ) || exceeds(
            self.by_call_path.get(&site.call_path()),
            limits.call_path_forks,
            limits.call_path_solver_time,
        )
    }
}
