//! Where a confined process may write, as Landlock enforces it.

use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};

use crate::Error;

/// The first version that governs every way to change a file's content.
const VERSION: ABI = ABI::V3;
/// The devices to which a write changes nothing.
const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// Rules that are ready to be enforced. They hold on to their paths, also across a `chroot`.
pub struct WriteRules(RulesetCreated);

/// What this kernel's Landlock governs, beyond what its first version did.
#[derive(Clone, Copy)]
pub(crate) struct Coverage {
    pub truncation: bool,
    pub signals: bool,
}

impl WriteRules {
    /// Allows writing to these files, and beneath these directories.
    pub fn new(writable: &[PathBuf]) -> Result<Self, Error> {
        let changes = AccessFs::from_write(VERSION);
        let mut rules = (Ruleset::default().handle_access(changes)?)
            .scope(Scope::Signal)?
            .create()?;
        let sinks = SINKS.iter().map(Path::new).filter(|sink| sink.exists());
        for path in sinks.chain(writable.iter().map(PathBuf::as_path)) {
            // A new device file could stand for a whole disk.
            let allowed = match path.is_dir() {
                true => changes & !(AccessFs::MakeBlock | AccessFs::MakeChar),
                false => changes & AccessFs::from_file(VERSION),
            };
            rules = rules.add_rule(PathBeneath::new(PathFd::new(path)?, allowed))?;
        }
        Ok(Self(rules))
    }

    /// Binds the calling thread and all that it starts. Says whether the kernel has Landlock.
    pub fn enforce(self) -> Result<bool, Error> {
        Ok(self.0.restrict_self()?.ruleset != RulesetStatus::NotEnforced)
    }

    pub(crate) fn coverage(&self) -> Coverage {
        let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        Coverage {
            truncation: strict().handle_access(AccessFs::Truncate).is_ok(),
            signals: strict().scope(Scope::Signal).is_ok(),
        }
    }
}
