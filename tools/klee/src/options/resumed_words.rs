//! Joins the command line of `--resume` to the one that the run was started with.
//!
//! Invariant: a resumed run has the first run's command line, directory and variables. Options
//! given with `--resume` take the place of those of the same name, for this time only.

use std::error::Error;
use std::ffi::OsString;
use std::path::{self, Path};

use clap::Command;
use klee_checkpoint::Store;
use klee_cli::{self as cli, Parsed};
use klee_support::run_files::BUILT_MODULE;

use super::checkpoints::Settling;
use super::{Options, source_words};

/// These halted the run or have done their work, so they are not taken over.
const SPENT: &[&str] = &[
    "env-file",
    "max-instructions",
    "max-runs",
    "max-tests",
    "max-time",
    "output-dir",
    "settle",
    "watchdog",
];
/// These judge a whole run, so a part of one does not take them over.
const FINAL: &[&str] = &[
    "artifact-prefix",
    "confirm",
    "corpus",
    "exit-on-error",
    "export-tests",
    "fail-on",
];
/// These are settled by the run's directory.
const SETTLED: &[&str] = &[
    "compile-commands",
    "env-file",
    "output-dir",
    "source",
    "task-file",
];

/// With `--resume`, goes to the first run's directory and adds its command line.
pub fn with_saved_command(given: Parsed<Options>) -> Result<Parsed<Options>, Box<dyn Error>> {
    let Some(run) = &given.options.checkpoints.resume else {
        return Ok(given);
    };
    let store = Store::of_run(run);
    let header = store.read()?.header;
    let is_interim = header.is_part || given.options.checkpoints.settle == Some(Settling::Records);
    // klee-cluster resumes for a user who may well edit the sources meanwhile.
    let is_by_user = !header.is_part && given.options.checkpoints.settle.is_none();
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
    let had_environment_file = old.has("env-file");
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
    if let Some(source) = first.sources.iter().find(|source| source.has_changed()) {
        let news = format!(
            "\"{}\" has changed since the run was started",
            source.path.display()
        );
        if is_by_user && !parsed.options.checkpoints.allow_changed_sources {
            return Err(format!(
                "{news}; start a new run, or give --allow-changed-sources to go on with the old program"
            )
            .into());
        }
        (parsed.notes).push(format!(
            "{news}, so the results are those of the old program"
        ));
    }
    if let Some(file) = &given.options.findings.known_findings {
        parsed.options.findings.known_findings = Some(path::absolute(file)?);
    }
    if std::env::set_current_dir(&first.directory).is_err() {
        let directory = Path::new(&first.directory).display();
        (parsed.notes).push(format!(
            "the run was started in \"{directory}\", which is gone"
        ));
    }
    let checkpoints = &mut parsed.options.checkpoints;
    let needs_copy = !is_built && new.positionals.is_empty();
    checkpoints.copy = needs_copy.then(|| Store::of_run(&run).module_path());
    checkpoints.had_environment_file = had_environment_file;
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
