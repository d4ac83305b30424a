//! Runs independent jobs, each of which waits for a process, on all cores.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// The results are in the order of `items`.
pub(crate) fn map<Item: Sync, Output: Send>(
    items: &[Item],
    job: impl Fn(usize, &Item) -> Output + Sync,
) -> Vec<Output> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let jobs = indices.map_while(|index| Some((index, job(index, items.get(index)?))));
        jobs.collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(items.len()))
            .map(|_| scope.spawn(work))
            .collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().expect("no job panics"));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, output)| output).collect()
}
