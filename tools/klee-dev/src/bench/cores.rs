//! Runs the measurements of a benchmark side by side.
//!
//! Invariant: a measurement, and every process that it starts, has one core to itself.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

#[derive(clap::Args)]
pub struct Cores {
    /// How many runs go at once, each on a core of its own
    #[arg(long, default_value = "2", value_name = "N")]
    at_once: NonZeroUsize,
}

impl Cores {
    /// The results of `measure` on each of `runs`, which start in order. None starts after an error.
    pub fn map<R: Sync, T: Send>(
        &self,
        runs: &[R],
        measure: impl Fn(&R) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let work_on = |core: usize| -> Result<Vec<(usize, T)>> {
            let mut only = CpuSet::new();
            only.set(core);
            sched_setaffinity(None, &only)?;
            let mut results = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(run) = runs.get(index) else {
                    return Ok(results);
                };
                let result =
                    measure(run).inspect_err(|_| next.store(runs.len(), Ordering::Relaxed));
                results.push((index, result?));
            }
        };
        let allowed = sched_getaffinity(None)?;
        let cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
        let shares: Result<Vec<_>> = thread::scope(|scope| {
            let work_on = &work_on;
            let workers: Vec<_> = (cores.take(self.at_once.get()))
                .map(|core| scope.spawn(move || work_on(core)))
                .collect();
            let shares = workers.into_iter().map(|worker| worker.join());
            shares
                .map(|share| share.expect("a measurement does not panic"))
                .collect()
        });
        let mut results: Vec<_> = shares?.into_iter().flatten().collect();
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_has_one_core_and_keeps_its_place() {
        let at_once = NonZeroUsize::new(2).unwrap();
        let measure = |run: &u32| Ok((*run, sched_getaffinity(None)?.count()));
        let results = Cores { at_once }.map(&[7, 8, 9], measure).unwrap();
        assert_eq!(results, [(7, 1), (8, 1), (9, 1)]);
    }
}
