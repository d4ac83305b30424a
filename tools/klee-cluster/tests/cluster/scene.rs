//! A scratch directory with a program, and what is compared between two runs of it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use klee_support::records::coverage::SourceCoverage;
use klee_support::records::run_stats::Reader;
use klee_support::records::summary::RunSummary;
use tempfile::TempDir;

pub const TOOL: &str = env!("CARGO_BIN_EXE_klee-cluster");
/// Halts `faults.c` with dozens of paths, none of which has ended.
pub const EARLY: &str = "--search=bfs --max-instructions=900";
pub const FAULTS: &str = "--write-paths program.bc";
const COLUMNS: &str = "Instructions CoveredInstructions UncoveredInstructions FullBranches \
    PartialBranches BranchesConditional States TerminationExit TerminationProgramError";

pub struct Scene(TempDir);

impl Scene {
    /// A scene for this program, in a directory whose name would break any script or pattern that
    /// took it for code.
    pub fn of(program: &str) -> Self {
        let directory = tempfile::Builder::new()
            .prefix("a b'\"$(c);%j é-")
            .tempdir();
        let (scene, here) = (
            Self(directory.unwrap()),
            Path::new(env!("CARGO_MANIFEST_DIR")),
        );
        let source = here.join("tests/cluster/programs").join(program);
        fs::copy(source, scene.path(program)).unwrap();
        let mut clang = scene.command("clang-19", "-emit-llvm -c -g -o program.bc");
        clang.args([program, "-I"]);
        expect(0, clang.arg(here.join("../../runtime/include")));
        scene
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(words.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    pub fn tool(&self, name: &str, words: &str) -> String {
        expect(0, &mut self.command(beside(name), words))
    }

    pub fn klee(&self, words: &str) -> String {
        self.tool("klee", words)
    }

    pub fn cluster(&self, words: &str) -> String {
        self.tool("klee-cluster", words)
    }

    /// Makes `./engine`, a script with `$klee` for the real one and `$here` for this directory.
    pub fn wrap_engine(&self, body: &str) {
        std::os::unix::fs::symlink(beside("klee"), self.path("klee")).unwrap();
        let script = format!("#!/bin/sh\nhere=${{0%/*}}\nklee=$here/klee\n{body}\n");
        fs::write(self.path("engine.sh"), script).unwrap();
        // A file that this process has written may still be open in a child of another thread.
        expect(0, &mut self.command("cp", "engine.sh engine"));
        fs::set_permissions(self.path("engine"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn summary(&self, run: &str) -> RunSummary {
        RunSummary::read(&self.path(run)).unwrap()
    }

    /// Explores with these arguments in one go, and requires the same of the directory `run`.
    pub fn assert_same_as_alone(&self, arguments: &str) {
        if !self.path("alone").exists() {
            self.klee(&format!("--output-dir=alone {arguments}"));
        }
        let (merged, alone) = (facts(&self.path("run")), facts(&self.path("alone")));
        for (topic, expected) in alone {
            assert_eq!(merged[topic], expected, "{topic}");
        }
    }
}

pub fn beside(name: &str) -> PathBuf {
    Path::new(TOOL).with_file_name(name)
}

/// Gives all that the command has printed.
pub fn expect(status: i32, command: &mut Command) -> String {
    let output = (command.output()).unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{said}");
    said
}

#[track_caller]
pub fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "no \"{expected}\" in:\n{said}");
}

pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > Duration::from_secs(90) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    true
}

/// All about a run that does not depend on the order of its paths, by topic.
fn facts(run: &Path) -> BTreeMap<&'static str, Vec<String>> {
    let mut facts = BTreeMap::<_, Vec<_>>::new();
    let mut note = |topic, fact: String| facts.entry(topic).or_default().push(fact);
    let read = |name: &str| fs::read_to_string(run.join(name)).unwrap();
    let summary = RunSummary::read(run).unwrap();
    let counts = klee_support::records::summary::Counts {
        queries: 0,
        ..summary.counts
    };
    let (status, complete, totals) = (summary.status, summary.complete, summary.coverage);
    let losses = &summary.losses;
    note(
        "summary",
        format!("{status:?} {complete} {counts:?} {totals:?} {losses:?}"),
    );

    let mut error_tests = Vec::new();
    for finding in &summary.findings {
        let test = finding.test.unwrap();
        let error = read(&format!("test{test:06}.{}.err", finding.kind));
        note(
            "errors",
            error.lines().take(4).collect::<Vec<_>>().join("|"),
        );
        error_tests.push(test);
    }
    for test in 1..=counts.generated_tests {
        assert!(run.join(format!("test{test:06}.ktest")).is_file(), "{test}");
        if !error_tests.contains(&test) {
            note(
                "paths",
                read(&format!("test{test:06}.path")).replace('\n', ""),
            );
        }
    }
    let mut suffixes = BTreeMap::<_, u64>::new();
    for entry in fs::read_dir(run).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if let Some((_, suffix)) = name.split_once('.').filter(|_| name.starts_with("test")) {
            *suffixes.entry(suffix.to_owned()).or_default() += 1;
        }
    }
    note("files", format!("{suffixes:?}"));

    let texts = [read("messages.txt"), read("warnings.txt"), read("info")];
    let topics = [
        "ERROR",
        "now ignoring",
        "paths = ",
        "tests = ",
        "KLEE: exploration",
    ];
    for line in texts.iter().flat_map(|text| text.lines()) {
        if topics.iter().any(|topic| line.contains(topic)) {
            note("messages", line.to_owned());
        }
    }
    for file in SourceCoverage::read(run).unwrap().files {
        for line in &file.lines {
            let (number, hits, reason) = (line.line, line.hits, line.reason());
            note(
                "lines",
                format!("{number}: {hits} {:?} {reason:?}", line.branches),
            );
        }
    }
    let stats = Reader::open(&run.join("run.stats")).unwrap();
    let last = stats.last_row().unwrap().unwrap();
    for column in COLUMNS.split_whitespace() {
        note(
            "run.stats",
            format!("{column} {:?}", last[stats.position(column).unwrap()]),
        );
    }
    for row in read("run.istats").lines() {
        if let [place, _, covered, forks, _, _, runs, _, ..] =
            row.split(' ').collect::<Vec<_>>()[..]
            && place.parse::<u32>().is_ok()
        {
            note("run.istats", format!("{place} {covered} {forks} {runs}"));
        }
    }
    facts.values_mut().for_each(|facts| facts.sort());
    facts
}
