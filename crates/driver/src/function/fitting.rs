//! Chooses the longest strings and arrays for which a function can be explored to the end.
//!
//! Invariant: a trial only chooses a bound. The verdict comes from the run after it, which states it.

use std::path::Path;
use std::time::Duration;

use klee_core::{Config, Loss};

use super::library::run_quietly;

/// The lengths that are tried, in order.
pub(crate) const LENGTHS: [u32; 3] = [super::Functions::DEFAULT_LENGTH, 8, 4];
/// A trial ends by counted work, so that each run chooses the same length. This is about two seconds.
const TRIAL_WORK: u64 = 3_000_000_000;
/// For the few queries that cannot be put off, and whose work therefore has no bound.
const LONGEST_TRIAL: Duration = Duration::from_secs(30);
/// The limit of a comparison, unless `--max-time` is given.
pub(crate) const LONGEST_COMPARISON: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trial {
    Ends,
    /// It has found a bug, and has not ended.
    HasBug,
    GoesOn,
}

/// Gives a run enough to find again what its trial has found.
pub(crate) fn limit_after_trial(config: &mut Config) {
    (config.limits.work, config.limits.time) = (Some(2 * TRIAL_WORK), Some(2 * LONGEST_TRIAL));
}

/// The same for a run that can only be given a time, after a trial that took `trial`.
pub(crate) fn time_after_trial(trial: Duration) -> Duration {
    2 * trial.max(Duration::from_secs(3))
}

/// Tells the user that the trials have chosen `length`.
pub(crate) fn explanation(length: u32) -> String {
    let longest = LENGTHS[0];
    format!(
        "strings and arrays get up to {length} elements, since {longest} take long; --max-len chooses"
    )
}

pub(crate) fn try_out(config: &Config, scratch: &Path) -> Trial {
    let mut config = config.clone();
    (config.limits.exit_on_error, config.output.no_tests) = (false, true);
    config.limits.work = Some(TRIAL_WORK);
    // The real run meets the same error, and reports it.
    let Ok(summary) = run_quietly(config, &scratch.join("trial"), LONGEST_TRIAL) else {
        return Trial::Ends;
    };
    match summary.losses.iter().any(|it| it.loss == Loss::Halted) {
        false => Trial::Ends,
        true if summary.findings.iter().any(|it| it.is_new_bug()) => Trial::HasBug,
        true => Trial::GoesOn,
    }
}
