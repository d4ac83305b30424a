//! Source files and harnesses, and what is done with a run's results.

use std::ffi::OsString;
use std::path::PathBuf;

use klee_cli::{FIRST_TOPIC, TimeSpan};
use klee_core::config::Checks;
use klee_driver::{
    DATA_MODELS, Database, DriverError, FailOn, Functions, Lengths, Request, Sources, TaskFile,
};

use super::{OptionError, one_of};

const VERDICTS: &str = "Verdicts";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Error,
    Confirmed,
    Incomplete,
    Changed,
}

const OUTCOMES: &[(&str, Outcome)] = &[
    ("error", Outcome::Error),
    ("confirmed", Outcome::Confirmed),
    ("changed", Outcome::Changed),
    ("incomplete", Outcome::Incomplete),
];

pub const TOPIC: &str = "Sources and harnesses";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = TOPIC)]
pub struct SourceOptions {
    /// Compile this file, as if it were named without the option.
    #[arg(long, value_name = "FILE", hide = true)]
    source: Vec<PathBuf>,
    /// Run the Test-Comp task of this .yml file, as if it were named without the option.
    #[arg(long, value_name = "FILE", hide = true)]
    task_file: Option<PathBuf>,
    /// Take each source's flags from this compile_commands.json, and link whichever of its other
    /// files are needed.
    #[arg(long, value_name = "FILE")]
    compile_commands: Option<PathBuf>,
    /// Of the compile commands, use only the files that match this pattern, such as src or lib/*.c.
    #[arg(long, value_name = "PATTERN")]
    only_files: Vec<String>,
    /// Of the compile commands, leave out the files that match this pattern.
    #[arg(long, value_name = "PATTERN")]
    skip_files: Vec<String>,
    /// Where the compile commands leave a choice, take what goes into this program, library or
    /// object file of the build.
    #[arg(long, value_name = "NAME")]
    build_target: Vec<PathBuf>,
    /// Go on without this flag of the build, which klee cannot follow.
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    ignore_flag: Vec<String>,
    /// Give this word to the compiler. -I, -D, -U, -include, -std=, -m32 and the like need no option.
    #[arg(long, value_name = "FLAG")]
    cflag: Vec<OsString>,
    /// Compile with this clang, not with clang-19 or else another that is on PATH.
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    #[arg(help = format!(
        "Give LLVMFuzzerTestOneInput inputs of up to N bytes. The default is {}, or the length of \
        the longest seed. With --function, it is the longest string or array, and the default is {}",
        Lengths::DEFAULT_MAX, Functions::DEFAULT_LENGTH
    ))]
    #[arg(long, value_name = "N", alias = "max_len", help_heading = FIRST_TOPIC)]
    max_len: Option<u32>,
    /// Explore each length up to N bytes on its own, and keep longer ones symbolic.
    #[arg(long, value_name = "N", default_value_t = Lengths::default().max_exact)]
    max_exact_len: u32,
    /// Treat the program as a Test-Comp task with this goal: coverage-error-call.prp,
    /// unreach-call.prp or coverage-branches.prp.
    #[arg(long, value_name = "FILE")]
    property_file: Option<PathBuf>,
    /// Compile for this data model, as -m32 or -m64 does.
    #[arg(long, value_name = "MODEL", value_parser = one_of(DATA_MODELS))]
    data_model: Option<&'static str>,

    /// Exit with status 2 after a bug (error), only after one that --confirm shows (confirmed) or
    /// only after one in the lines of --diff (changed),
    /// or with 3 if inputs were left unexplored (incomplete). Several may be given.
    #[arg(long, value_name = "OUTCOME", value_delimiter = ',', help_heading = FIRST_TOPIC)]
    #[arg(value_parser = one_of(OUTCOMES))]
    fail_on: Vec<Outcome>,
    /// Build the sources natively with sanitizers, and replay each bug.
    #[arg(long, help_heading = VERDICTS)]
    confirm: bool,
    /// Write a few tests with the coverage of all to this new directory, as a regression suite that
    /// needs only a C compiler.
    #[arg(long, value_name = "DIR", help_heading = VERDICTS)]
    export_tests: Option<PathBuf>,
    /// End each native run of those two options after this long; 0 is never.
    #[arg(long, value_name = "TIME", help_heading = VERDICTS)]
    #[arg(default_value_t = Request::default().replay_time_limit.into())]
    replay_time_limit: TimeSpan,
    /// Leave those native runs unconfined, where a test can delete files and kill processes.
    #[arg(long, help_heading = VERDICTS)]
    no_sandbox: bool,
}

impl SourceOptions {
    /// Fills in what the task's file says and the command line does not. Gives its first source.
    pub fn read_task(&mut self) -> Result<Option<PathBuf>, DriverError> {
        let Some(task) = self.task_file.as_deref().map(TaskFile::read).transpose()? else {
            return Ok(None);
        };
        if self.property_file.is_none() {
            self.property_file = task.choose_property()?;
        }
        self.data_model = self.data_model.or(task.data_model);
        self.source.splice(..0, task.sources);
        Ok(self.source.first().cloned())
    }

    pub fn to_request(&self, compat: bool) -> Result<Request, OptionError> {
        let has_patterns = !self.only_files.is_empty() || !self.skip_files.is_empty();
        let has_choices = !self.build_target.is_empty() || !self.ignore_flag.is_empty();
        if has_patterns && self.compile_commands.is_none() {
            return Err(OptionError::PatternsWithoutCommands);
        } else if has_choices && self.compile_commands.is_none() {
            return Err(OptionError::ChoicesWithoutCommands);
        }
        let database = self.compile_commands.clone().map(|path| Database {
            path,
            only: self.only_files.clone(),
            except: self.skip_files.clone(),
            targets: self.build_target.clone(),
            ignored_flags: self.ignore_flag.clone(),
        });
        let data_model = self.data_model.map(OsString::from);
        Ok(Request {
            sources: Sources {
                files: self.source.clone(),
                database,
                flags: self.cflag.iter().cloned().chain(data_model).collect(),
                are_sanitized: !compat && self.property_file.is_none(),
                units: Vec::new(),
            },
            clang: self.clang.clone(),
            lengths: Lengths {
                max: self.max_len,
                max_exact: self.max_exact_len,
            },
            property: self.property_file.clone(),
            confirm: self.confirm || self.fail_on().confirmed,
            export: self.export_tests.clone(),
            replay_time_limit: self.replay_time_limit.limit(),
            replays_unconfined: self.no_sandbox,
            ..Request::default()
        })
    }

    /// The checks that this kind of program gets by default.
    pub fn usual_checks(&self) -> Checks {
        if self.property_file.is_some() {
            Checks::ESSENTIAL
        } else if self.source.is_empty() && self.compile_commands.is_none() {
            Checks::default()
        } else {
            Checks::ALL
        }
    }

    pub fn are_given(&self) -> bool {
        !self.source.is_empty() || self.compile_commands.is_some() || self.task_file.is_some()
    }

    pub fn fails_on_changed_lines(&self) -> bool {
        self.fail_on.contains(&Outcome::Changed)
    }

    pub fn fail_on(&self) -> FailOn {
        FailOn {
            error: self.fail_on.contains(&Outcome::Error),
            confirmed: self.fail_on.contains(&Outcome::Confirmed),
            incomplete: self.fail_on.contains(&Outcome::Incomplete),
        }
    }
}
