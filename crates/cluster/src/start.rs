//! Starts a run on this machine, and lets it grow a frontier that is worth splitting.
//!
//! Invariant: the run's directory appears only once the engine has ended.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;

use klee_support::records::summary::RunSummary;
use serde::{Deserialize, Serialize};

use crate::Control;
use crate::engine::{self, Engine, NO_EARLY_TESTS};
use crate::error::{ClusterError, OrCannot, Result};
use crate::explore::{Exploration, HOME};
use crate::files::{self, StagingDirectory};
use crate::slurm::LOG_DIRECTORY;

const RECORD: &str = "start.json";
const LOG: &str = "start.log";
/// The options of `klee` that the user may not give, since they would replace those that bound the
/// warm-up and name the run.
const RESERVED: [&str; 3] = ["max-time", "output-dir", "resume"];

#[derive(Serialize, Deserialize)]
pub struct Start {
    command: Vec<OsString>,
    /// The engine's exit status.
    pub exit_code: u8,
}

impl Start {
    /// Starts the run unless it is there. `None` for one that `klee` alone has started.
    pub fn ensure(
        config: &Exploration,
        engine: &Engine,
        control: &Control,
    ) -> Result<Option<Self>> {
        let run = &config.run;
        let is_there = fs::read_dir(run).is_ok_and(|mut entries| entries.next().is_some());
        if !is_there && !config.command.is_empty() {
            return warm_up(config, engine, control).map(Some);
        }
        let record = run.join(HOME).join(RECORD);
        let start = record.exists().then(|| files::read_json::<Self>(&record));
        let start = start.transpose()?;
        if config.command.is_empty()
            || start
                .as_ref()
                .is_some_and(|it| it.command == config.command)
        {
            return Ok(start);
        }
        Err(ClusterError::Usage(format!(
            "\"{}\" was not started with these arguments; leave them out to go on with it, or \
             name a new directory",
            run.display()
        )))
    }

    /// What the engine said at the end: its counts, its verdict and its findings.
    pub fn closing_lines(run: &Path) -> String {
        let log = run.join(HOME).join(LOG_DIRECTORY).join(LOG);
        files::lines_from(&log, "KLEE: done: total instructions")
    }
}

fn warm_up(config: &Exploration, engine: &Engine, control: &Control) -> Result<Start> {
    check_command(&config.command)?;
    files::remove_drafts(&config.run);
    let staging = StagingDirectory::of(&config.run)?;
    let (run, home) = (staging.path().join("run"), staging.path().join(HOME));
    let (logs, log) = (home.join(LOG_DIRECTORY), home.join(LOG_DIRECTORY).join(LOG));
    let stderr = fs::create_dir_all(&logs).and_then(|()| File::create(&log));
    let stderr = stderr.or_cannot("create", &log)?;
    let stdout = stderr.try_clone().or_cannot("create", &log)?;

    let time = (config.warm_up).min(config.time_limit.unwrap_or(config.warm_up));
    control.tell(format_args!("exploring on this machine for up to {time:?}"));
    let mut command = engine.command();
    command.arg("--output-dir").arg(&run);
    command.args([&engine::time_limit(time), NO_EARLY_TESTS]);
    command.arg("--checkpoint-on-halt").args(&config.command);
    command.stdout(stdout).stderr(stderr);
    let status = engine.supervise(command, control)?;
    let outcome = engine::check(&run, status)
        .map_err(|reason| ClusterError::Engine(reason + &files::tail(&log)));
    let start = Start {
        command: config.command.clone(),
        exit_code: engine::exit_code(status),
    };
    // After --exit-on-error the run has failed, and holds just what the user is after.
    if outcome.is_ok() || RunSummary::read(&run).is_ok_and(|it| !it.findings.is_empty()) {
        files::write_json(&home.join(RECORD), &start)?;
        fs::rename(&home, run.join(HOME)).or_cannot("move", &home)?;
        if !files::publish(&run, &config.run)? {
            return Err(ClusterError::InUse(config.run.clone()));
        }
    }
    outcome.map(|()| start)
}

fn check_command(command: &[OsString]) -> Result {
    let words = command.iter().map(|word| word.to_string_lossy());
    for word in words.take_while(|word| word != "--" && !word.ends_with(".bc")) {
        let name = word.trim_start_matches('-').split('=').next();
        if let Some(name) = name.filter(|name| word.starts_with('-') && RESERVED.contains(name)) {
            return Err(ClusterError::Usage(format!(
                "--{name} cannot be among klee's arguments: klee-cluster names the directory and \
                 has a --max-time of its own"
            )));
        }
    }
    Ok(())
}
