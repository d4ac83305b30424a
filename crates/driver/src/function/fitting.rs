//! Chooses the longest strings and arrays for which a function can be explored to the end.
//!
//! Invariant: a trial only chooses a bound. The verdict comes from the run after it, which states it.

use std::path::Path;
use std::time::Duration;

use klee_core::{Config, Loss};

use super::library::run_quietly;

/// The lengths that are tried, in order.
pub(crate) const LENGTHS: [u32; 3] = [super::Functions::DEFAULT_LENGTH, 8, 4];
const TRIAL_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trial {
    Ends,
    /// It has found a bug, and has not ended.
    HasBug,
    GoesOn,
}

/// How long a run may take to find again what its trial has found.
pub(crate) fn time_after_trial() -> Duration {
    2 * TRIAL_TIME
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
    // The real run meets the same error, and reports it.
    let Ok(summary) = run_quietly(config, &scratch.join("trial"), TRIAL_TIME) else {
        return Trial::Ends;
    };
    match summary.losses.iter().any(|it| it.loss == Loss::Halted) {
        false => Trial::Ends,
        true if summary.findings.iter().any(|it| it.is_new_bug()) => Trial::HasBug,
        true => Trial::GoesOn,
    }
}
