//! The changed lines of real commits that a short run with `--diff` covers, beside a long one without.
//!
//! A commit's lines are those that `git blame` gives it in the library's release, so one run without an
//! aim serves all commits of a library. The lines that only a direct call covers are counted apart.
//!
//! Invariant: commits are chosen by their age and size, and never by what a run covers. They are the
//! newest that leave 1 to [`MOST_LINES`] lines with code in functions that the harness refers to,
//! directly or not.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_support::records::coverage::{Reason, SourceCoverage};
use klee_test_suite::process;

use super::build::Library;
use crate::bench::cores::Cores;
use crate::bench::measure::TIMEOUT;
use crate::bench::report;

const MOST_LINES: usize = 50;

#[derive(clap::Args)]
pub struct Options {
    /// Libraries of `bench libraries`, each as NAME=REPOSITORY@TAG with the tag of its release
    #[arg(required = true, value_parser = History::parse)]
    libraries: Vec<History>,
    /// How many commits there are in all
    #[arg(long, default_value_t = 20)]
    commits: usize,
    /// How long each commit's run with --diff is
    #[arg(long, default_value_t = 10)]
    aimed_seconds: u64,
    /// How long each library's run without --diff is
    #[arg(long, default_value_t = 60)]
    unaimed_seconds: u64,
    /// The length of the longest input
    #[arg(long, default_value_t = 256)]
    max_len: u32,
    /// The seed of every run
    #[arg(long, default_value_t = 1)]
    seed: u32,
    #[command(flatten)]
    cores: Cores,
}

#[derive(Clone)]
struct History {
    name: String,
    repository: PathBuf,
    tag: String,
}

/// A file's name in the library's sources, and a line in it.
type Line = (String, u32);

/// For each line with code that the harness may lead to, the millisecond at which it first ran.
type Reached = BTreeMap<Line, Option<u64>>;

struct Run {
    reached: Reached,
    /// How many changed lines only a direct call has covered.
    direct: usize,
}

struct Commit<'a> {
    library: &'a Library,
    hash: String,
    lines: BTreeSet<Line>,
}

impl History {
    fn parse(word: &str) -> Result<Self> {
        let parts = word
            .split_once('=')
            .and_then(|(name, rest)| Some((name, rest.rsplit_once('@')?)));
        let (name, (repository, tag)) = parts.context("it is not NAME=REPOSITORY@TAG")?;
        Ok(Self {
            name: name.into(),
            repository: repository.into(),
            tag: tag.into(),
        })
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new("git");
        Ok(process::succeed(
            command.arg("-C").arg(&self.repository).args(arguments),
            TIMEOUT,
        )?
        .stdout)
    }

    /// The commits that have left some of `reached`, the newest first.
    fn commits<'a>(&self, library: &'a Library, reached: &Reached) -> Result<Vec<Commit<'a>>> {
        let tracked = self.git(&["ls-tree", "-r", "--name-only", &self.tag])?;
        let mut lines = BTreeMap::<String, BTreeSet<Line>>::new();
        for file in BTreeSet::from_iter(reached.keys().map(|(file, _)| file)) {
            // A release may keep in a directory what the repository has at its top.
            let Some(path) = tracked.lines().find(|it| Path::new(file).ends_with(it)) else {
                continue;
            };
            let (blame, text) = (
                self.git(&["blame", "-ls", "--root", &self.tag, "--", path])?,
                text_of(library, file)?,
            );
            for ((number, entry), own) in (1..).zip(blame.lines()).zip(text.lines()) {
                ensure!(
                    entry.trim_end().ends_with(own.trim_end()),
                    "{file}:{number} is not as in {}",
                    self.tag
                );
                let (hash, line) = (
                    entry.split(' ').next().unwrap_or_default(),
                    (file.clone(), number),
                );
                if reached.contains_key(&line) {
                    lines.entry(hash.into()).or_default().insert(line);
                }
            }
        }
        let hashes = self.git(&["rev-list", &self.tag])?;
        let commit = |hash: &str| {
            Some(Commit {
                library,
                hash: hash.into(),
                lines: lines.remove(hash)?,
            })
        };
        Ok(hashes
            .lines()
            .filter_map(commit)
            .filter(|it| it.lines.len() <= MOST_LINES)
            .collect())
    }
}

fn text_of(library: &Library, file: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(library.sources().join(file))?).into_owned())
}

impl Commit<'_> {
    /// A unified diff that adds its lines.
    fn diff(&self) -> Result<String> {
        let mut diff = String::new();
        for (file, number) in &self.lines {
            let text = text_of(self.library, file)?;
            let added = text.lines().nth(*number as usize - 1).unwrap_or_default();
            writeln!(
                diff,
                "--- a/{file}\n+++ b/{file}\n@@ -{},0 +{number} @@\n+{added}",
                number - 1
            )?;
        }
        Ok(diff)
    }

    fn covered_within(&self, reached: &Reached, seconds: u64) -> usize {
        let times = self.lines.iter().filter_map(|line| *reached.get(line)?);
        times
            .filter(|time| *time <= seconds.saturating_mul(1000))
            .count()
    }
}

fn explore(options: &Options, library: &Library, commit: Option<&Commit>) -> Result<Run> {
    let (scratch, sources) = (tempfile::tempdir()?, library.sources().canonicalize()?);
    let (output, diff) = (scratch.path().join("output"), scratch.path().join("diff"));
    let seconds = commit.map_or(options.unaimed_seconds, |_| options.aimed_seconds);
    let mut command = library.engine(seconds, &output);
    command
        .args(library.words()?)
        .arg(format!("--max-len={}", options.max_len));
    command.arg(format!("--rng-initial-seed={}", options.seed));
    if let Some(commit) = commit {
        fs::write(&diff, commit.diff()?)?;
        command.arg(format!("--diff={}", diff.display()));
    }
    process::succeed(&command, Duration::from_secs(seconds) + TIMEOUT)?;
    let mut reached = Reached::new();
    for file in SourceCoverage::read(&output)?.files {
        let path = file.path().canonicalize().unwrap_or_default();
        let Ok(name) = path.strip_prefix(&sources) else {
            continue;
        };
        for line in file
            .lines
            .iter()
            .filter(|it| it.reason() != Some(Reason::NeverReached))
        {
            let time = (line.hits > 0).then(|| line.first_hit_milliseconds.unwrap_or(0));
            reached.insert((name.display().to_string(), line.line), time);
        }
    }
    let direct = commit.map_or(Ok(0), |_| covered_directly(&output))?;
    Ok(Run { reached, direct })
}

fn covered_directly(output: &Path) -> Result<usize> {
    let report: serde_json::Value = serde_json::from_slice(&fs::read(output.join("diff.json"))?)?;
    let lines = report["lines"]
        .as_array()
        .context("diff.json has no lines")?;
    Ok(lines.iter().filter(|it| !it["direct"].is_null()).count())
}

pub fn compare(options: &Options) -> Result<()> {
    let mut libraries = Vec::new();
    for History { name, .. } in &options.libraries {
        libraries.extend(Library::unpack(|known| {
            let found = known.iter().find(|it| *it == name);
            Ok(vec![
                *found.with_context(|| format!("no library is called {name}"))?,
            ])
        })?);
    }
    let unaimed = options
        .cores
        .map(&libraries, |library| explore(options, library, None))?;
    let mut commits = Vec::new();
    for (at, (history, Run { reached, .. })) in options.libraries.iter().zip(&unaimed).enumerate() {
        let share = (options.commits - commits.len()).div_ceil(libraries.len() - at);
        let newest = history
            .commits(&libraries[at], reached)?
            .into_iter()
            .take(share);
        commits.extend(newest.map(|commit| (commit, reached)));
    }
    let aimed = options.cores.map(&commits, |(commit, _)| {
        explore(options, commit.library, Some(commit))
    })?;

    let (short, long) = (options.aimed_seconds, options.unaimed_seconds);
    println!(
        "| library | commit | lines | aimed, {short} s, through the entry | with direct calls | unaimed, {short} s | unaimed, {long} s |"
    );
    println!("|---|---|---|---|---|---|---|");
    let print = |name: &str, hash: &str, counts: [usize; 5]| {
        println!(
            "| {name} | {hash:.8} | {} |",
            counts.map(|it| it.to_string()).join(" | ")
        );
    };
    let mut totals = [0; 5];
    for ((commit, unaimed), aimed) in commits.iter().zip(&aimed) {
        let by_entry = commit.covered_within(&aimed.reached, u64::MAX);
        let counts = [
            commit.lines.len(),
            by_entry,
            by_entry + aimed.direct,
            commit.covered_within(unaimed, short),
            commit.covered_within(unaimed, u64::MAX),
        ];
        print(&commit.library.name, &commit.hash, counts);
        totals = std::array::from_fn(|at| totals[at] + counts[at]);
    }
    print("all", "", totals);
    let miss = (totals[2] <= totals[4]).then(|| "the aimed runs cover no more".to_owned());
    report::fail_on(miss.as_slice())
}
