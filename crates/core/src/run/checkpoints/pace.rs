//! When the next checkpoint of a run that goes on is due.
//!
//! Invariant: unless the user chose an interval, checkpoints take at most 2% of the time between them,
//! as far as the last one shows what the next will take.

use std::time::Duration;

/// The run works at least this many times as long as a checkpoint takes.
const WORK_PER_SAVING: u32 = 50;
/// The time between checkpoints grows with the run's age, from the first of these to the second.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(5);
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);
/// An upper estimate of the time that saving one more path takes.
const TIME_PER_PATH: Duration = Duration::from_micros(3);

/// Decides when the next checkpoint is due. All times count from the start of the run.
#[derive(Default)]
pub(super) struct Pace {
    /// The interval that the user chose, if any.
    interval: Option<Duration>,
    /// When the last checkpoint ended, how long it had held the workers up, and for how many paths.
    ended: Duration,
    cost: Duration,
    paths: usize,
    /// When the checkpoint that is being written was called for, and for how many paths.
    begun: Option<(Duration, usize)>,
}

impl Pace {
    pub fn new(interval: Option<Duration>) -> Self {
        Self {
            interval,
            ..Self::default()
        }
    }

    /// When a checkpoint of `paths` paths is due.
    pub fn due_time(&self, paths: usize) -> Duration {
        let chosen = || {
            let more_paths = paths.saturating_sub(self.paths);
            let cost = self.cost + TIME_PER_PATH.saturating_mul(more_paths as u32);
            let by_age = (self.ended / 2).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
            by_age.max(cost * WORK_PER_SAVING)
        };
        (self.ended).saturating_add(self.interval.unwrap_or_else(chosen))
    }

    pub fn begin(&mut self, now: Duration, paths: usize) {
        self.begun.get_or_insert((now, paths));
    }

    pub fn end(&mut self, now: Duration) {
        let (begun, paths) = self.begun.take().unwrap_or((now, self.paths));
        (self.ended, self.cost, self.paths) = (now, now.saturating_sub(begun), paths);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_come_regularly_and_take_at_most_a_fiftieth_of_the_time() {
        const HOUR: Duration = Duration::from_secs(3600);
        // The paths gained in a second, the time to save no path in milliseconds, the fewest checkpoints.
        for (growth, fixed_cost, fewest) in [
            (0, 20, 55),
            (0, 3000, 20),
            (1000, 50, 20),
            (100_000, 50, 20),
        ] {
            let mut pace = Pace::new(None);
            let (mut now, mut spent, mut count) = (Duration::ZERO, Duration::ZERO, 0);
            while now < HOUR {
                now += Duration::from_millis(100);
                let paths = (growth * now.as_secs()).min(1 << 20);
                if now >= pace.due_time(paths as usize) {
                    // Nothing tells what the first will take, so it is left out.
                    let cost = Duration::from_micros(1000 * fixed_cost + 2 * paths);
                    spent += if count > 0 { cost } else { Duration::ZERO };
                    pace.begin(now, paths as usize);
                    (now, count) = (now + cost, count + 1);
                    pace.end(now);
                    assert!(
                        spent <= now / 50,
                        "{growth} {fixed_cost}: {spent:?} of {now:?}"
                    );
                }
            }
            assert!(count >= fewest, "{growth} {fixed_cost}: {count}");
        }
    }
}
