//! Saving a run, and going on with it.
//!
//! Invariant: a resumed run has the first run's command line, directory and environment. Options
//! given with `--resume` take the place of those of the same name, for this time only.

use std::error::Error;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use clap::Command;
use klee_core::Config;
use klee_support::checkpoint::{Invocation, Store};
use klee_support::cli::{self, Parsed, TimeSpan};

use super::{Options, source_words};

/// These halted the run or have done their work, so they are not taken over.
const SPENT: &[&str] = &[
    "env-file",
    "max-instructions",
    "max-tests",
    "max-time",
    "output-dir",
    "settle",
    "watchdog",
];
/// These judge a whole run, so a part of one does not take them over.
const FINAL: &[&str] = &["confirm", "exit-on-error", "export-tests", "fail-on"];
/// These are settled by the run's directory.
const SETTLED: &[&str] = &["compile-commands", "env-file", "output-dir", "source"];
/// The module of a run that was built from sources or given a harness.
const BUILT_MODULE: &str = "program.bc";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Settling {
    Records,
    Verdict,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Long runs")]
pub struct CheckpointOptions {
    /// Go on with the run in DIR, from its checkpoint. It has its own options and module, so give
    /// only those that are to change, such as limits and --jobs.
    #[arg(long, value_name = "DIR")]
    pub resume: Option<PathBuf>,
    /// Save a checkpoint this often, so that a run that is killed can be resumed; 0 is never.
    #[arg(long, value_name = "TIME", default_value = "0")]
    checkpoint_interval: TimeSpan,
    /// Save a checkpoint when a limit or a signal halts the run. On, unless --compat is given.
    #[arg(long)]
    checkpoint_on_halt: Option<bool>,
    /// With --resume, explore nothing and only rewrite the records, as klee-cluster does after a
    /// merge. A verdict also applies --confirm, --export-tests and --fail-on.
    #[arg(long, value_name = "WHAT", hide = true)]
    settle: Option<Settling>,
    /// How the resumed run was started.
    #[arg(skip)]
    first: Option<Invocation>,
    /// The module to go on with, if not the one that the command line names.
    #[arg(skip)]
    copy: Option<PathBuf>,
}

impl CheckpointOptions {
    pub fn apply(&self, config: &mut Config, words: &[OsString], compat: bool) {
        let checkpoints = &mut config.checkpoints;
        checkpoints.at_halt = self.checkpoint_on_halt.unwrap_or(!compat);
        checkpoints.interval = self.checkpoint_interval.limit();
        checkpoints.resume.clone_from(&self.resume);
        checkpoints.only_settles = self.settle.is_some();
        let Some(first) = &self.first else {
            // Whoever resumes may have another KLEE_COMPAT.
            let (tool, rest) = words.split_at(words.len().min(1));
            checkpoints.command = [tool, &[format!("--compat={compat}").into()], rest].concat();
            return;
        };
        checkpoints.command.clone_from(&first.command);
        config.process.environment.clone_from(&first.environment);
        if let (Some(name), [ours, ..]) = (first.arguments.first(), &mut *config.process.arguments)
        {
            ours.clone_from(name);
        }
        if let Some(copy) = &self.copy {
            config.module.input.clone_from(copy);
        }
    }
}

/// With `--resume`, goes to the first run's directory and adds its command line.
pub fn with_saved_command(given: Parsed<Options>) -> Result<Parsed<Options>, Box<dyn Error>> {
    let Some(run) = &given.options.checkpoints.resume else {
        return Ok(given);
    };
    let store = Store::of_run(run);
    let header = store.read()?.header;
    let is_interim = header.is_part || given.options.checkpoints.settle == Some(Settling::Records);
    let first = header.invocation;
    // `klee-last` may point elsewhere before this run is over.
    let run = run.canonicalize()?;
    let command = cli::command::<Options>();
    let (new, old) = (
        Words::of(&command, &given.words)?,
        Words::of(&command, &first.command)?,
    );
    if let Some(name) = SETTLED.iter().find(|name| new.has(name)) {
        let what = if *name == "source" {
            "source files".into()
        } else {
            format!("--{name}")
        };
        return Err(format!("{what} cannot be given with --resume").into());
    }
    let is_built = run.join(BUILT_MODULE).is_file();
    let mut positionals = old.positionals;
    if let Some((file, arguments)) = new.positionals.split_first() {
        if is_built {
            return Err("this run has built its own module, so --resume takes no file".into());
        }
        let arguments = if arguments.is_empty() {
            positionals.get(1..).unwrap_or_default()
        } else {
            arguments
        };
        positionals = [&[path::absolute(file)?.into()], arguments].concat();
    }
    let is_spent = |name: &str| SPENT.contains(&name) || is_interim && FINAL.contains(&name);
    let is_kept = |name: &str| !is_spent(name) && !new.has(name);
    let kept = old.options.iter().filter(|(name, _)| is_kept(name));
    let options = kept
        .chain(&new.options)
        .flat_map(|(_, words)| words.clone());
    let words = (given.words.iter().take(1).cloned().chain(options)).chain(["--".into()]);
    let mut parsed = cli::try_parse_from::<Options>(words.chain(positionals))
        .unwrap_or_else(|early| early.exit());
    if std::env::set_current_dir(&first.directory).is_err() {
        let directory = Path::new(&first.directory).display();
        (parsed.notes).push(format!(
            "the run was started in \"{directory}\", which is gone"
        ));
    }
    let checkpoints = &mut parsed.options.checkpoints;
    let needs_copy = !is_built && new.positionals.is_empty();
    checkpoints.copy = needs_copy.then(|| Store::of_run(&run).module_path());
    (checkpoints.resume, checkpoints.first) = (Some(run), Some(first));
    Ok(parsed)
}

/// A command line that has been parsed before, taken apart.
struct Words {
    /// Each one's name, and its one or two words.
    options: Vec<(String, Vec<OsString>)>,
    positionals: Vec<OsString>,
}

impl Words {
    fn of(command: &Command, words: &[OsString]) -> Result<Self, String> {
        let words = source_words::rewrite(command, words)?;
        let (mut options, mut rest) = (Vec::new(), words.get(1..).unwrap_or_default());
        while let Some((option, count)) =
            rest.first().and_then(|word| cli::option_at(command, word))
            && let Some(taken) = rest.split_off(..count)
        {
            options.push((
                option.get_long().unwrap_or_default().to_owned(),
                taken.to_vec(),
            ));
        }
        Ok(Self {
            options,
            positionals: rest.strip_prefix(&["--".into()]).unwrap_or(rest).to_vec(),
        })
    }

    fn has(&self, wanted: &str) -> bool {
        self.options.iter().any(|(name, _)| name == wanted)
    }
}
