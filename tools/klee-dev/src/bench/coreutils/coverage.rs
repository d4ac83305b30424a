//! The lines that tests cover natively: each engine's on five programs, or this one's on all.
//!
//! Invariant: both engines get the same bitcode and options, and a core each.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use klee_test_suite::toolchain;

use super::build::Build;
use super::exploration::{Exploration, Explorer};
use super::native;
use crate::bench::cores::Cores;
use crate::bench::gcov::Counts;
use crate::bench::report::{self, megabytes};
use crate::bench::selection::Selection;

/// None of these writes to a file or signals a process.
pub const COMPARED: [&str; 5] = ["echo", "expr", "printf", "test", "tr"];
const FLAGS: &str = "--optimize --disable-inlining --libc=uclibc --posix-runtime \
    --external-calls=all --only-output-states-covering-new --max-solver-time=5s \
    --max-sym-array-size=4096 --use-batching-search --batch-instructions=10000";
const MOST_BYTES: u64 = 2_000_000_000;
/// The target for the mean coverage of all five programs, in percent.
const LEAST_MEAN: f64 = 92.0;

#[derive(clap::Args)]
pub struct Options {
    /// Upstream's klee executable
    upstream: PathBuf,
    /// How long each engine explores each program
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// How long this engine has, in a run of its own, to reach upstream's coverage
    #[arg(long, default_value_t = 3)]
    short_seconds: u64,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
pub struct Alone {
    /// How long each program is explored
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    selection: Selection,
}

struct Score {
    percent: f64,
    run: Exploration,
}

pub fn compare(options: &Options) -> Result<()> {
    let selection = &options.selection;
    let names = selection.among(&COMPARED)?;
    let (build, workspace) = (Build::for_comparison()?, selection.workspace()?);
    let (engine, flags) = (
        toolchain::tool_directory().join("klee"),
        &selection.engine_flags,
    );
    let upstream = path::absolute(&options.upstream)?;
    let sides = [
        ("upstream", explorer(&upstream, &[], options.seconds)),
        ("ours", explorer(&engine, flags, options.seconds)),
        (
            "ours-short",
            explorer(&engine, flags, options.short_seconds),
        ),
    ];
    let runs: Vec<_> = (names.iter())
        .flat_map(|name| sides.iter().map(move |side| (*name, side)))
        .collect();
    let scores = options.cores.map(&runs, |(name, (side, explorer))| {
        let directory = workspace.path().join(format!("{name}-{side}"));
        let score = score(&build, name, explorer, &directory);
        let score = score.with_context(|| format!("{name}, {side}"))?;
        eprintln!("{name}, {side}: {:.1}%", score.percent);
        Ok(score)
    })?;
    judge(options, &names, scores.as_chunks().0)
}

pub fn measure_alone(options: &Alone) -> Result<()> {
    let (build, selection) = (Build::for_coverage()?, &options.selection);
    let (programs, workspace) = (build.programs()?, selection.workspace()?);
    let names = selection.among(&Vec::from_iter(programs.lines()))?;
    let engine = toolchain::tool_directory().join("klee");
    let explorer = explorer(&engine, &selection.engine_flags, options.seconds);
    println!("| program | lines covered, % | peak MB | tests |\n|---|---|---|---|");
    let outcomes = options.cores.map(&names, |name| {
        let Score { percent, run } =
            match score(&build, name, &explorer, &workspace.path().join(name)) {
                Ok(score) => score,
                Err(error) => return Ok(Err(format!("{name}: {error:#}"))),
            };
        let peak = megabytes(run.measured.peak_bytes);
        println!("| {name} | {percent:.1} | {peak} | {} |", run.tests.len());
        Ok(Ok(percent))
    })?;
    let mean = outcomes.iter().flatten().sum::<f64>() / names.len() as f64;
    println!("\nMean coverage of {} programs: {mean:.1}%", names.len());
    report::fail_on(&Vec::from_iter(
        outcomes.into_iter().filter_map(Result::err),
    ))
}

/// The file that has a program's `main`, and the object that it is compiled into.
fn main_file(name: &str) -> (String, String) {
    let (source, object) = match name {
        "[" => ("test", "lbracket".to_owned()),
        "false" => ("true", "false".to_owned()),
        "arch" => ("uname", "uname".to_owned()),
        "dir" | "vdir" => ("ls", "ls".to_owned()),
        "ginstall" => ("install", "install".to_owned()),
        "base32" | "base64" | "basenc" => ("basenc", format!("{name}-basenc")),
        _ if name.ends_with("sum") => ("digest", format!("{name}-digest")),
        _ => (name, name.to_owned()),
    };
    (format!("{source}.c"), object)
}

/// Runs this engine alone on one program, as the comparison would.
pub fn explore(name: &str, more_flags: &[String], seconds: u64, directory: &Path) -> Result<()> {
    let bitcode = Build::for_comparison()?.bitcode(name);
    let engine = toolchain::tool_directory().join("klee");
    explorer(&engine, more_flags, seconds).explore(name, &bitcode, directory)?;
    Ok(())
}

fn explorer(engine: &Path, more_flags: &[String], seconds: u64) -> Explorer {
    Explorer {
        engine: engine.to_owned(),
        flags: (FLAGS.split(' ').map(str::to_owned))
            .chain(more_flags.iter().cloned())
            .collect(),
        time: Duration::from_secs(seconds),
        has_symbolic_output: true,
    }
}

/// Prints the table. Each row holds upstream's run, ours, and our short one.
fn judge(options: &Options, names: &[&str], rows: &[[Score; 3]]) -> Result<()> {
    let (long, short) = (options.seconds, options.short_seconds);
    println!(
        "\nTriples are this engine in {short} s / this engine in {long} s / KLEE in {long} s.\n"
    );
    println!("| program | lines covered, % | time, s | peak MB | paths | tests |");
    println!("|---|---|---|---|---|---|");
    let mut misses = Vec::new();
    for (name, [upstream, ours, ours_short]) in names.iter().zip(rows) {
        let triple =
            |cell: fn(&Score) -> String| [ours_short, ours, upstream].map(cell).join(" / ");
        println!(
            "| {name} | {} | {} | {} | {} | {} |",
            triple(|score| format!("{:.1}", score.percent)),
            triple(|score| format!("{:.1}", score.run.measured.time.as_secs_f64())),
            triple(|score| megabytes(score.run.measured.peak_bytes)),
            triple(|score| score.run.completed_paths.to_string()),
            triple(|score| score.run.tests.len().to_string()),
        );
        for (score, seconds) in [(ours_short, short), (ours, long)] {
            if score.percent < upstream.percent {
                misses.push(format!(
                    "{name} is covered less in {seconds} s than by KLEE"
                ));
            }
        }
        if ours.run.measured.peak_bytes > MOST_BYTES {
            misses.push(format!("{name} took over {} MB", megabytes(MOST_BYTES)));
        }
    }
    let [upstream, ours, ours_short] = [0, 1, 2]
        .map(|side| rows.iter().map(|row| row[side].percent).sum::<f64>() / rows.len() as f64);
    println!("\nMean coverage: {ours_short:.1}% / {ours:.1}% / {upstream:.1}%");
    if names == COMPARED && ours < LEAST_MEAN {
        misses.push(format!("the mean is under {LEAST_MEAN}%"));
    }
    report::fail_on(&misses)
}

/// Explores the program `name` in the new `directory`, and replays the tests.
fn score(build: &Build, name: &str, explorer: &Explorer, directory: &Path) -> Result<Score> {
    let run = explorer.explore(name, &build.bitcode(name), directory)?;
    let counts = Counts::new(&build.native_directory(), directory)?;
    let log = directory.join("replay-log");
    let mut replayer = native::replayer(build);
    counts.collect_from(&mut replayer);
    replayer
        .arg("--writable")
        .arg(&counts.directory)
        .arg(format!("./{name}"))
        .args(run.tests.iter().map(|test| &test.inputs))
        .stdout(Stdio::null())
        .stderr(fs::File::create(&log)?);
    if !run.tests.is_empty() && !replayer.status()?.success() {
        let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        let errors = log.lines().filter(|line| line.contains("REPLAY: ERROR"));
        bail!("cannot replay: {}", Vec::from_iter(errors).join("\n"));
    }
    let (source, object) = main_file(name);
    let percent = counts.percent_covered(&source, &object)?;
    Ok(Score { percent, run })
}
