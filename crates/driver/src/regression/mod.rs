//! Exports a few of a run's tests as a suite that needs only a C compiler.
//!
//! Invariant: coverage and exit statuses are those of native runs, not the engine's word. The suite
//! takes every edge that some usable test takes, and says what the other tests would have added.

mod cover;
mod script;

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use klee_replay::Ending;
use klee_support::posix::Inputs;

use crate::error::{DriverError, OrCannot, Result};
use crate::native::{Instruments, Natives};
use crate::results::{Fate, Test};
use crate::{embedded, note, parallel, say, warn};

/// Tests for each start of `klee-replay`, which tries out its sandbox first.
const BATCH: usize = 16;

/// A test that ended in order natively.
struct Candidate<'a> {
    test: &'a Test,
    inputs: Inputs,
    status: u8,
    /// The edges that the test covers, as `runtime/harness/probe.c` numbers them.
    edges: Vec<u32>,
}

pub(crate) fn export(natives: &Natives, tests: &[Test], suite: &Path) -> Result {
    let mut left_out = BTreeMap::<_, usize>::new();
    let mut leave_out = |reason| *left_out.entry(reason).or_default() += 1;
    let (bugs, mut others): (Vec<_>, Vec<_>) = tests.iter().partition(|test| test.bug().is_some());
    bugs.iter().for_each(|_| leave_out("shows a bug"));
    // The path may have ended before the POSIX model had made all its inputs.
    others.retain(|test| {
        let is_whole = !test
            .read()
            .is_ok_and(|test| Inputs::of_test(&test).is_err());
        if !is_whole {
            leave_out("ended before its inputs were made");
        }
        is_whole
    });
    // Of two that cover as much, the finished one is the better test.
    others.sort_by_key(|test| test.fate != Fate::Exit);

    let (mut usable, mut unusable_edges) = (Vec::new(), HashSet::new());
    for outcome in measure(natives, &others)? {
        match outcome {
            Err(reason) => leave_out(reason),
            Ok(candidate) => match script::obstacle(&candidate.inputs) {
                None => usable.push(candidate),
                Some(reason) => {
                    leave_out(reason);
                    unusable_edges.extend(candidate.edges);
                }
            },
        }
    }
    let reasons = left_out
        .iter()
        .map(|(reason, count)| format!("{count} × {reason}"));
    let reasons = reasons.collect::<Vec<_>>().join(", ");
    if usable.is_empty() {
        let reasons = if tests.is_empty() {
            "the run wrote none".into()
        } else {
            reasons
        };
        return Err(DriverError::NothingToExport(reasons));
    }

    let sets: Vec<_> = usable
        .iter()
        .map(|candidate| &candidate.edges[..])
        .collect();
    let chosen = cover::minimal_cover(&sets)
        .into_iter()
        .map(|at| &usable[at]);
    let chosen: Vec<_> = chosen.collect();
    script::write(natives, &chosen, suite)?;
    if !reasons.is_empty() {
        note(format_args!("tests left out of the suite: {reasons}"));
    }
    for edge in chosen.iter().flat_map(|candidate| &candidate.edges) {
        unusable_edges.remove(edge);
    }
    if !unusable_edges.is_empty() {
        warn("the suite misses code that only tests with sockets, failures or special files reach");
    }
    say(format_args!(
        "done: exported tests = {} with the coverage of {}; run them with {}",
        chosen.len(),
        usable.len(),
        suite.join("run.sh").display()
    ));
    Ok(())
}

/// A test's native run, or why it cannot be in a suite.
type Measured<'a> = std::result::Result<Candidate<'a>, &'static str>;

fn measure<'a>(natives: &Natives, tests: &[&'a Test]) -> Result<Vec<Measured<'a>>> {
    if tests.is_empty() {
        return Ok(Vec::new());
    }
    say(format_args!(
        "measuring the coverage of {} tests natively",
        tests.len()
    ));
    let executable = natives.build(&Instruments {
        program: &[
            "-fsanitize-coverage=trace-pc,no-prune",
            "-finstrument-functions",
        ],
        extra_files: &[embedded::PROBE],
        ..Instruments::default()
    })?;
    let records = natives.scratch.join("coverage");
    fs::create_dir(&records).or_cannot("create", &records)?;
    let batches: Vec<_> = tests.chunks(BATCH).collect();
    let measured = parallel::map(&batches, |_, batch| {
        let mut command = natives.replayer.command();
        command.env("KLEE_PROBE_DIRECTORY", &records);
        command.arg("--writable").arg(&records);
        let paths: Vec<_> = batch.iter().map(|test| &*test.path).collect();
        let runs = natives.replayer.run(command, &executable, &paths)?;
        let outcomes = batch.iter().zip(runs).map(|(&test, run)| {
            let record = records.join(test.path.file_name().unwrap_or_default());
            let edges = take_record(&record).or_cannot("read", &record)?;
            let inputs = Inputs::of_test(&test.read()?)
                .map_err(|problem| DriverError::malformed(&test.path, problem))?;
            Ok(match run.end {
                Ending::Signal(_) => Err("crashes natively"),
                Ending::TimedOut => Err("takes too long natively"),
                Ending::Exit(status) => Ok(Candidate {
                    test,
                    inputs,
                    status,
                    edges,
                }),
            })
        });
        outcomes.collect::<Result<Vec<_>>>()
    });
    let batches = measured.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(batches.into_iter().flatten().collect())
}

fn take_record(path: &Path) -> io::Result<Vec<u32>> {
    let (mut file, mut count, mut bytes) = (File::open(path)?, [0; 4], Vec::new());
    file.read_exact(&mut count)?;
    (file.take(4 * u64::from(u32::from_le_bytes(count)))).read_to_end(&mut bytes)?;
    fs::remove_file(path)?;
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .collect())
}
