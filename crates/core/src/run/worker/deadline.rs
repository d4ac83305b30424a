//! Halts ahead of `--max-time` when saving the live paths would otherwise overrun it.
//!
//! Invariant: a run without a time limit is not affected, and no run loses over a quarter of its time.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use klee_checkpoint::PathKind;

use super::Worker;
use crate::oracle::{for_each_saved, sample_of_relatives};

/// A halt may take this long past the limit, beside writing tests.
const GRACE: Duration = Duration::from_millis(400);
/// Fewer paths are saved well within that.
const FEW_PATHS: usize = 1 << 14;
/// Spelling out the logs is about a quarter of a halt: the rest compresses them and ends each path.
const HALT_PER_SPELLING: u32 = 4;

/// What saving one path takes, as last measured.
#[derive(Default)]
pub(super) struct SavingCost {
    per_path: Duration,
    /// The live paths at that time.
    measured_at: usize,
}

/// The time at which to start a halt that will take `saving`.
fn halting_time(limit: Duration, saving: Duration) -> Duration {
    limit - saving.saturating_sub(GRACE).min(limit / 4)
}

impl Worker<'_> {
    pub(super) fn respect_deadline(&mut self) {
        let (engine, paths) = (self.engine, self.live_paths());
        let Some(limit) = engine
            .image
            .config
            .limits
            .time
            .filter(|_| paths > FEW_PATHS)
        else {
            return;
        };
        let elapsed = engine.timer.elapsed();
        if !engine.saver.is_on() || elapsed < halting_time(limit, Duration::MAX) {
            return;
        }
        if paths > 2 * self.saving_cost.measured_at {
            self.saving_cost = SavingCost {
                per_path: self.time_to_save_a_path(),
                measured_at: paths,
            };
        }
        if elapsed >= halting_time(limit, self.saving_cost.per_path.mul_f64(paths as f64)) {
            engine.time_out();
        }
    }

    fn time_to_save_a_path(&self) -> Duration {
        let sample = sample_of_relatives(self.live_states());
        let started = Instant::now();
        let Ok(()) = for_each_saved(&sample, PathKind::Live, |path, _| {
            black_box(path);
            Ok::<_, Infallible>(())
        });
        started.elapsed() * HALT_PER_SPELLING / sample.len() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, halting_time};

    #[test]
    fn a_halt_starts_as_much_earlier_as_saving_exceeds_the_grace() {
        for (limit, saving, expected) in [
            (10_000, 0, 10_000),
            (10_000, 400, 10_000),
            (10_000, 1_400, 9_000),
            (10_000, 60_000, 7_500),
        ] {
            let [limit, saving, expected] = [limit, saving, expected].map(Duration::from_millis);
            assert_eq!(halting_time(limit, saving), expected, "{saving:?}");
        }
    }
}
