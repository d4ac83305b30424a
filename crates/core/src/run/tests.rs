//! Whole runs in which one path of many makes the engine panic.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, process};

use klee_support::ktest::KTest;

use crate::config::{Config, Strategy};
use crate::{Halt, Loss, Summary};

/// A program with one path for each of 32 values. Number 13 calls `SABOTAGE`, and number 14 has a bug.
const PROGRAM: &str = "\
int klee_range(int, int, const char *);
void abort(void), SABOTAGE(long);
int main(void) {
  int input = klee_range(0, 32, \"input\"), value = 0;
  for (int bit = 1; bit < 32; bit *= 2)
    if (input & bit) value += bit;
  if (value == 13) SABOTAGE(input - 13);
  if (value == 14) abort();
  return 0;
}";

fn compile(directory: &Path, sabotage: &str) -> PathBuf {
    fs::write(directory.join("a.c"), PROGRAM).unwrap();
    let compiled = process::Command::new("clang-19")
        .args(["-emit-llvm", "-c", "-g", "a.c"])
        .arg(format!("-DSABOTAGE={sabotage}"))
        .current_dir(directory)
        .status();
    assert!(compiled.unwrap().success());
    directory.join("a.bc")
}

fn explore(module: &Path, output: PathBuf, strategy: Strategy, workers: usize) -> Summary {
    let mut config = Config::default();
    config.module.input = module.into();
    config.process.arguments = vec![module.into()];
    config.output.directory = Some(output);
    config.output.coverage = true;
    config.search.strategies = vec![strategy];
    config.search.workers = workers.try_into().unwrap();
    config.solver.check_stages = true;
    crate::run(config, &Halt::default()).unwrap()
}

/// The inputs of the tests that have a file with this suffix.
fn inputs_with(summary: &Summary, suffix: &str) -> BTreeSet<u8> {
    let directory = &summary.output_directory;
    let input_of = |entry: std::io::Result<fs::DirEntry>| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let test = directory.join(format!("{}ktest", name.strip_suffix(suffix)?));
        Some(KTest::read(&test).unwrap().objects[0].bytes[0])
    };
    (fs::read_dir(directory).unwrap().filter_map(input_of)).collect()
}

#[test]
fn a_panic_ends_only_its_own_path() {
    let cases = [
        ("panic_with_locks_held", 1, 30),
        ("panic_in_solver", 1, 30),
        ("panic_before_test", 1, 31),
        ("panic_within_test", 1, 31),
        ("panic_twice", 2, 30),
    ];
    for (sabotage, panics, completed) in cases {
        let scratch = tempfile::tempdir().unwrap();
        let module = compile(scratch.path(), sabotage);
        for (strategy, workers) in Strategy::all().flat_map(|it| [(it, 1), (it, 2)]) {
            let name = format!("{sabotage}-{}-{workers}", strategy.name());
            let summary = explore(&module, scratch.path().join(&name), strategy, workers);
            let losses: Vec<_> = (summary.losses.iter().map(|it| (&it.loss, it.count))).collect();
            assert_eq!(losses, [(&Loss::InternalError, panics)], "{name}");
            let paths = (summary.completed_paths, summary.partial_paths);
            assert_eq!(paths, (completed, 32 - completed), "{name}");
            assert_eq!(summary.generated_tests, 32, "{name}");
            assert_eq!(inputs_with(&summary, "ktest"), (0..32).collect(), "{name}");
            assert_eq!(inputs_with(&summary, "internal.err"), [13].into(), "{name}");
            assert_eq!(inputs_with(&summary, "abort.err"), [14].into(), "{name}");
            let bugs = summary.findings.iter().filter(|finding| finding.is_bug);
            assert_eq!(bugs.count(), 1, "{name}");
        }
    }
}
