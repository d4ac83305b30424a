//! The lines of five programs that each engine's tests cover natively.
//!
//! Invariant: both engines get the same bitcode and options, and run at the same time, so that
//! the machine's load falls on both.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use klee_test_suite::{process, toolchain};

use super::build::Build;
use super::exploration::{Exploration, Explorer};
use super::{Selection, native};
use crate::report::megabytes;

/// None of these writes to a file or signals a process.
const COMPARED: [&str; 5] = ["echo", "expr", "printf", "test", "tr"];
const FLAGS: &str = "--optimize --disable-inlining --libc=uclibc --posix-runtime \
    --external-calls=all --only-output-states-covering-new --max-solver-time=5s \
    --max-sym-array-size=4096 --use-batching-search --batch-instructions=10000";
const MOST_BYTES: u64 = 2_000_000_000;

pub fn compare(upstream: &Path, time: Duration, selection: &Selection) -> Result<()> {
    let names = selection.among(&COMPARED)?;
    let (build, workspace) = (Build::new("gcov")?, selection.workspace()?);
    let explorer = |engine: &Path, more_flags: &[String]| Explorer {
        engine: engine.to_owned(),
        flags: (FLAGS.split(' ').map(str::to_owned))
            .chain(more_flags.iter().cloned())
            .collect(),
        time,
        has_symbolic_output: true,
    };
    let engine = toolchain::tool_directory().join("klee");
    let sides = [
        ("ours", explorer(&engine, &selection.engine_flags)),
        ("upstream", explorer(upstream, &[])),
    ];

    println!("Pairs are this engine / KLEE, each with a limit of {time:?}.\n");
    println!("| program | lines covered, % | time, s | peak MB | paths | tests | load |");
    println!("|---|---|---|---|---|---|---|");
    let (mut sums, mut shortfalls) = ([0.0; 2], Vec::new());
    for name in &names {
        let directory = |side: &str| workspace.path().join(format!("{name}-{side}"));
        let bitcode = build.bitcode(name);
        let [ours, theirs] = thread::scope(|scope| {
            let runs = sides.each_ref().map(|(side, explorer)| {
                scope.spawn(|| explorer.explore(name, &bitcode, &directory(side)))
            });
            runs.map(|run| run.join().expect("exploring does not panic"))
        });
        let load = fs::read_to_string("/proc/loadavg")?;
        let (ours, theirs) = (ours.context(*name)?, theirs.context("upstream")?);
        let covered = [
            percent_covered(&build, name, &ours, &directory("ours"))?,
            percent_covered(&build, name, &theirs, &directory("upstream"))?,
        ];
        let pair =
            |cell: fn(&Exploration) -> String| format!("{} / {}", cell(&ours), cell(&theirs));
        println!(
            "| {name} | {:.1} / {:.1} | {} | {} | {} | {} | {} |",
            covered[0],
            covered[1],
            pair(|run| format!("{:.1}", run.measured.time.as_secs_f64())),
            pair(|run| megabytes(run.measured.peak_bytes)),
            pair(|run| run.completed_paths.to_string()),
            pair(|run| run.tests.len().to_string()),
            load.split(' ').next().unwrap_or_default(),
        );
        sums = [sums[0] + covered[0], sums[1] + covered[1]];
        if covered[0] < covered[1] {
            shortfalls.push(format!("{name} is covered less than by KLEE"));
        }
        if ours.measured.peak_bytes > MOST_BYTES {
            shortfalls.push(format!("{name} took over {} MB", megabytes(MOST_BYTES)));
        }
    }
    let [ours, theirs] = sums.map(|sum| sum / names.len() as f64);
    println!("\nMean coverage: {ours:.1}% / {theirs:.1}%");
    ensure!(shortfalls.is_empty(), shortfalls.join("; "));
    Ok(())
}

/// Replays the tests, and leaves gcov's annotated source in `directory`.
fn percent_covered(build: &Build, name: &str, run: &Exploration, directory: &Path) -> Result<f64> {
    // The counts go beside the run, so that the shared build stays as it is.
    let (objects, counts) = (build.native_directory(), directory.join("counts"));
    fs::create_dir(&counts)?;
    let log = directory.join("replay-log");
    let depth = objects.canonicalize()?.components().count() - 1;
    let mut replayer = native::replayer(build);
    replayer
        .env("GCOV_PREFIX", &counts)
        .env("GCOV_PREFIX_STRIP", depth.to_string())
        .arg("--writable")
        .arg(&counts)
        .arg(format!("./{name}"))
        .args(run.tests.iter().map(|test| &test.inputs))
        .stdout(Stdio::null())
        .stderr(fs::File::create(&log)?);
    if !replayer.status()?.success() {
        let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        let errors = log.lines().filter(|line| line.contains("REPLAY: ERROR"));
        anyhow::bail!("cannot replay: {}", Vec::from_iter(errors).join("\n"));
    }

    let notes = format!("{name}.gcno");
    fs::copy(objects.join(&notes), counts.join(&notes))?;
    let mut gcov = Command::new("gcov");
    gcov.arg("--stdout").arg(counts.join(notes));
    let annotated = process::succeed(
        gcov.current_dir(objects.join("..")),
        Duration::from_secs(60),
    )?;
    fs::write(directory.join("gcov"), &annotated.stdout)?;
    let (covered, lines) = count_lines(&annotated.stdout, &format!("/src/{name}.c"));
    ensure!(lines > 0, "gcov shows no line of {name}.c\n{annotated}");
    Ok(100.0 * f64::from(covered) / f64::from(lines))
}

/// The covered and the executable lines of the file whose name ends with `source`.
fn count_lines(annotated: &str, source: &str) -> (u32, u32) {
    let (mut is_in_source, mut covered, mut lines) = (false, 0, 0);
    for line in annotated.lines() {
        let fields: Vec<_> = line.splitn(4, ':').map(str::trim).collect();
        match fields[..] {
            ["-", "0", "Source", file] => is_in_source = file.ends_with(source),
            [count, _, _, ..] if is_in_source && count != "-" => {
                lines += 1;
                covered += u32::from(count.starts_with(|first: char| first.is_ascii_digit()));
            }
            _ => {}
        }
    }
    (covered, lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_program_s_own_lines_count() {
        let annotated = "  -:  0:Source:../source/src/tr.c\n  -:  1:/* a: b */\n  3:  2:f ();\n\
            2*:  3:a ? b : c;\n  #####:  4:g ();\n  -:  0:Source:../source/src/system.h\n  1:  9:h ();\n";
        assert_eq!(count_lines(annotated, "/src/tr.c"), (2, 3));
    }
}
