//! Runs independent jobs, each of which waits for a process, on all cores.

use std::thread;

use rayon::prelude::*;

/// The results are in the order of `items`. The threads end with the call, so that none outlives
/// the driver's work.
pub(crate) fn map<Item: Sync, Output: Send>(
    items: &[Item],
    job: impl Fn(usize, &Item) -> Output + Sync,
) -> Vec<Output> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let jobs = items.par_iter().with_max_len(1).enumerate();
    rayon::ThreadPoolBuilder::new()
        .num_threads(items.len().clamp(1, cores))
        .build_scoped(rayon::ThreadBuilder::run, |pool| {
            pool.install(|| jobs.map(|(index, item)| job(index, item)).collect())
        })
        .expect("the system can start a thread")
}
