//! Each branch's and each call path's share of the forks and of the solver's time, for the
//! `--max-static-*-pct` limits.

use klee_ir::Pc;
use rustc_hash::FxHashMap;

use super::Executor;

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

impl Executor<'_> {
    pub(super) fn account_for_query(&mut self, seconds_before: f32) {
        self.account(Cost {
            forks: 0.0,
            seconds: (self.state.progress.solver_seconds - seconds_before).into(),
        });
    }

    pub(super) fn account_for_fork(&mut self) {
        self.account(Cost {
            forks: 1.0,
            seconds: 0.0,
        });
    }

    fn account(&mut self, cost: Cost) {
        if !self.limits_shares() {
            return;
        }
        let Shares {
            total,
            by_instruction,
            by_call_path,
        } = &mut self.bench.shares;
        let thread = self.state.thread();
        for sum in [
            total,
            by_instruction.entry(thread.pc).or_default(),
            by_call_path.entry(thread.call_path()).or_default(),
        ] {
            sum.forks += cost.forks;
            sum.seconds += cost.seconds;
        }
    }

    pub(super) fn limits_shares(&self) -> bool {
        let limits = &self.engine.config.limits.static_shares;
        limits
            .forks
            .min(limits.call_path_forks)
            .min(limits.solver_time)
            .min(limits.call_path_solver_time)
            < 1.0
    }

    pub(super) fn exceeds_static_share(&self) -> bool {
        let (limits, shares) = (&self.engine.config.limits.static_shares, &self.bench.shares);
        if !self.limits_shares() || self.engine.ledger.forks() < limits.delay {
            return false;
        }
        let exceeds = |cost: Option<&Cost>, forks: f64, seconds: f64| {
            cost.is_some_and(|cost| {
                cost.forks > forks * shares.total.forks
                    || cost.seconds > seconds * shares.total.seconds
            })
        };
        let thread = self.state.thread();
        exceeds(
            shares.by_instruction.get(&thread.pc),
            limits.forks,
            limits.solver_time,
        ) || exceeds(
            shares.by_call_path.get(&thread.call_path()),
            limits.call_path_forks,
            limits.call_path_solver_time,
        )
    }
}
