//! Runs Test-Comp's tasks, beside upstream KLEE, and reports by folder.
//!
//! Invariant: a test counts only for what it does in gcc's build of the task.

mod native;
mod task;
mod tool;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use self::native::Validator;
use self::task::{Category, Task};
use self::tool::Run;
use super::comparison::TMPFS;
use super::cores::Cores;
use super::report::fail_on;

#[derive(clap::Args)]
pub struct Options {
    /// A directory with the tasks' .yml files, at any depth
    directory: PathBuf,
    /// Upstream's klee executable, to run it too
    #[arg(long, value_name = "PATH")]
    upstream: Option<PathBuf>,
    /// What to measure; all by default
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Category>,
    /// Take only every Nth pair of tasks
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    #[command(flatten)]
    cores: Cores,
    /// More options for this engine
    #[arg(last = true)]
    engine_flags: Vec<String>,
}

/// How one tool has done on one task.
#[derive(Default)]
struct Score {
    /// From 0 to 100.
    percent: f64,
    /// What it has claimed that is not so.
    untruth: Option<&'static str>,
}

pub fn compare(options: &Options) -> Result<()> {
    let directory = path::absolute(&options.directory)?;
    let upstream = options.upstream.as_ref().map(path::absolute).transpose()?;
    let (all, mut untruths) = (
        [
            Category::CoverError,
            Category::Proofs,
            Category::CoverBranches,
        ],
        Vec::new(),
    );
    for category in all
        .into_iter()
        .filter(|it| options.only.is_empty() || options.only.contains(it))
    {
        let numbered = task::tasks_in(&directory, category)?
            .into_iter()
            .enumerate();
        let tasks = Vec::from_iter(
            numbered
                .filter(|(place, _)| place / 2 % options.every == 0)
                .map(|(_, task)| task),
        );
        let scores = options.cores.map(&tasks, |task| {
            let ours = measure(task, category, |scratch| {
                tool::run_ours(task, category, &options.engine_flags, scratch)
            })?;
            let run_upstream = |klee: &PathBuf| {
                measure(task, category, |scratch| {
                    tool::run_upstream(klee, task, category, scratch)
                })
            };
            let theirs = upstream.as_ref().map(run_upstream).transpose()?;
            if ours.percent < theirs.as_ref().map_or(100.0, |it| it.percent)
                || ours.untruth.is_some()
            {
                eprintln!(
                    "{}: {:.0}% {}",
                    task.definition.display(),
                    ours.percent,
                    ours.untruth.unwrap_or_default()
                );
            }
            Ok((ours, theirs))
        })?;
        report(category, &tasks, &scores);
        let ours = tasks
            .iter()
            .zip(&scores)
            .filter_map(|(task, (ours, _))| Some((task, ours.untruth?)));
        untruths.extend(
            ours.map(|(task, untruth)| format!("{}: {untruth}", task.definition.display())),
        );
    }
    fail_on(&untruths)
}

fn measure(
    task: &Task,
    category: Category,
    run: impl FnOnce(&Path) -> Result<Run>,
) -> Result<Score> {
    let scratch = tempfile::tempdir_in(TMPFS).context("cannot use tmpfs")?;
    let Run {
        cases,
        is_complete,
        time,
    } = run(scratch.path())?;
    let is_in_time = time <= Duration::from_secs(category.seconds());
    let counts_branches = category == Category::CoverBranches;
    // A task that gcc cannot build gives no points.
    let validator = (!cases.is_empty())
        .then(|| Validator::build(task, scratch.path(), counts_branches).ok())
        .flatten();
    let mut is_reached = false;
    if let Some(validator) = &validator {
        for case in &cases {
            is_reached |= validator.run(case)?;
        }
    }
    let untruth = match (cases.is_empty(), task.is_safe) {
        _ if counts_branches => None,
        (true, Some(false)) if is_complete => Some("complete, although the error is reachable"),
        (false, _) if validator.is_some() && !is_reached => {
            Some("its test does not reach the error")
        }
        _ => None,
    };
    let percent = match category {
        Category::CoverError => 100.0 * f64::from(is_reached && is_in_time),
        Category::Proofs => 100.0 * f64::from(is_complete && cases.is_empty() && is_in_time),
        Category::CoverBranches => {
            validator.map_or(Ok(0.0), |validator| validator.branches_taken())?
        }
    };
    Ok(Score { percent, untruth })
}

fn report(category: Category, tasks: &[Task], scores: &[(Score, Option<Score>)]) {
    let mut rows = BTreeMap::<(bool, &str), Vec<&(Score, Option<Score>)>>::new();
    for (task, score) in tasks.iter().zip(scores) {
        let half = if task.is_held_out {
            "held out"
        } else {
            "tuned on"
        };
        for row in [(false, &*task.folder), (true, half), (true, "all")] {
            rows.entry(row).or_default().push(score);
        }
    }
    let name = clap::ValueEnum::to_possible_value(&category).expect("none is hidden");
    println!(
        "\n| {:28} | tasks | this engine | KLEE | untrue |",
        name.get_name()
    );
    println!("|---|---|---|---|---|");
    for ((_, name), scores) in rows {
        let ours = Vec::from_iter(scores.iter().map(|(ours, _)| ours));
        let theirs = Vec::from_iter(scores.iter().filter_map(|(_, theirs)| theirs.as_ref()));
        let [(our_mean, our_untruths), (their_mean, their_untruths)] = [ours, theirs].map(|side| {
            let mean = side.iter().map(|score| score.percent).sum::<f64>() / side.len() as f64;
            let mean = if side.is_empty() {
                "-".to_owned()
            } else {
                format!("{mean:.1}%")
            };
            (
                mean,
                side.iter().filter(|score| score.untruth.is_some()).count(),
            )
        });
        println!(
            "| {name:28} | {:5} | {our_mean:>11} | {their_mean:>6} | {our_untruths} / {their_untruths} |",
            scores.len()
        );
    }
}
