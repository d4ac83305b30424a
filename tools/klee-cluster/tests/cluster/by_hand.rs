//! `split`, `run` and `merge`, with no Slurm.

use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use klee_checkpoint::Store;
use klee_support::records::summary::Status;

use crate::scene::{EARLY, FAULTS, Scene, TOOL, assert_says, beside, expect};

fn split_faults(options: &str, units: usize) -> Scene {
    let scene = Scene::of("faults.c");
    scene.klee(&format!("--output-dir=run {EARLY} {options} {FAULTS}"));
    let said = scene.cluster(&format!("split run -n {units}"));
    assert_says(&said, &format!("paths are in {units} units"));
    scene
}

fn run_units(scene: &Scene, units: impl IntoIterator<Item = usize>, options: &str) {
    for unit in units {
        scene.cluster(&format!("run run/units/unit-{unit} {options}"));
    }
}

#[test]
fn two_rounds_give_what_one_process_gives() {
    let scene = split_faults("", 3);
    run_units(&scene, 0..3, "-- --max-instructions=1500");
    scene.cluster("merge run");
    assert_eq!(scene.summary("run").status, Status::Halted);
    scene.cluster("split run -n 5");
    run_units(&scene, 0..5, "--jobs=2 --max-time=1h");
    assert_says(&scene.cluster("merge run"), "merged 5 of 5 units");
    scene.assert_same_as_alone(FAULTS);
    assert_eq!(scene.summary("run").findings.len(), 4);
    assert_says(&scene.tool("klee-stats", "run"), "ICov");

    assert_says(&scene.cluster("merge run"), "merged before");
    scene.assert_same_as_alone(FAULTS);
    let said = expect(1, &mut scene.command(TOOL, "split run -n 2"));
    assert_says(&said, "has no unfinished paths");
}

#[test]
fn every_error_stays_if_the_run_asks_for_all() {
    let scene = split_faults("--emit-all-errors --search=dfs --max-instructions=600", 3);
    run_units(&scene, 0..3, "");
    scene.cluster("merge run");
    scene.klee("--output-dir=alone --emit-all-errors program.bc");
    let errors = |run| {
        let names = fs::read_dir(scene.path(run)).unwrap();
        let names = names.map(|entry| entry.unwrap().path());
        let errors = names.filter(|name| name.extension().is_some_and(|it| it == "err"));
        (errors.count(), scene.summary(run).findings.len())
    };
    assert_eq!(errors("run"), (2 * 28 + 28 + 1, 4));
    assert_eq!(errors("run"), errors("alone"));
}

#[test]
fn a_posix_program_from_source_merges_and_replays() {
    let scene = Scene::of("letters.c");
    let arguments = "--write-paths letters.c --sym-arg 2 --sym-stdin 4";
    scene.klee(&format!(
        "--output-dir=run --search=bfs --max-tests=1 {arguments}"
    ));
    scene.cluster("split run -n 4");
    // A unit needs nothing but its own directory.
    fs::rename(scene.path("run/units/unit-0"), scene.path("far")).unwrap();
    fs::rename(scene.path("letters.c"), scene.path("hidden")).unwrap();
    scene.cluster("run far");
    fs::rename(scene.path("hidden"), scene.path("letters.c")).unwrap();
    let said = expect(1, &mut scene.command(TOOL, "merge run"));
    assert_says(&said, "unit 0 is missing");
    fs::rename(scene.path("far"), scene.path("run/units/unit-0")).unwrap();
    run_units(&scene, 1..4, "");
    let said = scene.cluster("merge run");
    assert!(!said.contains(" 0 repeated errors"), "{said}");
    scene.assert_same_as_alone(arguments);

    expect(0, &mut scene.command("clang-19", "letters.c -o native"));
    let test = scene.summary("run").findings[0].test_file().unwrap();
    let mut replay = scene.command(beside("klee-replay"), &format!("./native run/{test}"));
    assert_says(
        &String::from_utf8_lossy(&replay.output().unwrap().stderr),
        "CRASHED signal 6",
    );
}

#[test]
fn failed_repeated_and_damaged_attempts_lose_and_double_nothing() {
    let scene = split_faults("", 6);
    let attempt = |unit| scene.command(TOOL, &format!("run --klee engine run/units/unit-{unit}"));
    scene.wrap_engine(
        r#""$klee" "$@"
        case $2 in
          */unit-0/*) kill -KILL $PPID ;;
          */unit-1/*) touch "$here/ran.$$"
            until [ "$(ls "$here" | grep -c '^ran')" = 2 ]; do sleep 0.05; done ;;
        esac"#,
    );
    // Killed with all its work done, and then repeated.
    assert_eq!(attempt(0).output().unwrap().status.code(), None);
    run_units(&scene, [0, 0], "");
    // Two copies that have both finished before either publishes.
    let said = thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| expect(0, &mut attempt(1))))
            .map(|it| it.join().unwrap())
    });
    assert_eq!(said.concat().matches("of another attempt").count(), 1);
    // The engine itself, in the unit; and then an attempt that goes on from there.
    scene.klee("--resume run/units/unit-2 --max-tests=5");
    scene.klee("--resume run/units/unit-3 --max-tests=5");
    run_units(&scene, [3, 4], "");
    fs::remove_file(scene.path("run/units/unit-4/result/test000002.ktest")).unwrap();
    let said = expect(
        1,
        &mut scene.command(TOOL, "run run/units/unit-5 -- --no-such-option"),
    );
    assert_says(&said, "klee failed");

    let said = scene.cluster("merge run");
    assert_says(&said, "merged 4 of 6 units");
    assert_says(&said, "unit-4/result\" is damaged: it has");
    assert_says(&said, "unit 5 stay in the frontier: it has no result");
    assert!(!scene.summary("run").complete);
    scene.klee("--resume run");
    scene.assert_same_as_alone(FAULTS);
}

#[test]
fn a_split_or_merge_may_be_killed_at_any_moment() {
    let scene = Scene::of("faults.c");
    scene.klee(&format!("--output-dir=run {EARLY} {FAULTS}"));
    // Kills it ever later, until it gets to its end.
    let persist = |words| {
        let (mut delay, started) = (std::time::Duration::from_micros(500), Instant::now());
        loop {
            let mut command = scene.command(TOOL, words);
            let mut child = command.stderr(Stdio::null()).spawn().unwrap();
            thread::sleep(delay);
            child.kill().unwrap();
            if child.wait().unwrap().code().is_some() || started.elapsed().as_secs() > 3 {
                return scene.cluster(words);
            }
            delay += delay / 4;
        }
    };
    persist("split run -n 4");
    run_units(&scene, 0..4, "");
    persist("merge run");
    scene.assert_same_as_alone(FAULTS);
}

#[test]
fn a_merge_that_died_beside_its_last_step_counts_once() {
    let scene = split_faults("", 2);
    run_units(&scene, 0..2, "");
    expect(0, &mut scene.command("cp", "-r run/checkpoint before"));
    let die = || {
        expect(1, &mut scene.command(TOOL, "merge run --klee /bin/false"));
        let path = scene.path("run/units/merge.json");
        let record = fs::read_to_string(&path).unwrap();
        fs::write(path, record.replace("true", "false")).unwrap();
    };
    die();
    expect(0, &mut scene.command("cp", "-r before/. run/checkpoint"));
    die();
    // The first of these ends the run, which changes its checkpoint again.
    for _ in 0..2 {
        assert_says(&scene.cluster("merge run"), "merged before");
    }
    scene.assert_same_as_alone(FAULTS);
}

#[test]
fn units_of_a_run_that_has_gone_on_are_refused() {
    let scene = split_faults("", 2);
    assert_says(&scene.cluster("split run -n 9"), "already in 2 units");
    run_units(&scene, 0..2, "");
    scene.klee("--resume run --max-tests=1");
    let paths = || Store::of_run(&scene.path("run")).read().unwrap().paths();
    let before = paths();
    let plan = r#"{"version": 99}"#;
    fs::create_dir(scene.path("future")).unwrap();
    fs::write(scene.path("future/plan.json"), plan).unwrap();
    let cases = [
        ("merge run", "would count paths twice"),
        ("merge run future", "has format version 99"),
        ("split run -n 2", "holds the units of another checkpoint"),
        ("split run . -n 2", "is not empty"),
        ("split absent -n 2", "holds no checkpoint"),
        ("run run", "is no work unit"),
        ("slurm run -n 2 --sbatch=long", "is no option"),
        ("slurm run -n 2 --sbatch=-a1-9", "would lose track"),
    ];
    for (words, expected) in cases {
        // With no search path, no mistake here can reach a Slurm of the machine's.
        let mut command = scene.command(TOOL, words);
        assert_says(
            &expect(1, command.env("PATH", scene.path("none"))),
            expected,
        );
    }
    assert_eq!(paths(), before);
}

#[test]
fn the_verdict_is_on_the_whole_run() {
    let scene = Scene::of("letters.c");
    let words = "--output-dir=run --search=bfs --max-tests=1 --fail-on=error --confirm \
                 --export-tests=suite letters.c --sym-arg 2 --sym-stdin 4";
    scene.klee(words);
    fs::remove_dir_all(scene.path("suite")).unwrap();
    scene.cluster("split run -n 2");
    run_units(&scene, 0..2, "");
    assert!(!scene.path("suite").exists());
    expect(2, &mut scene.command(TOOL, "merge run"));
    assert!(scene.summary("run").findings[0].confirmation.is_some());
    assert!(scene.path("suite").exists());
}

#[test]
fn paths_that_do_not_replay_on_a_node_are_reported_and_kept() {
    let (scene, arguments) = (
        Scene::of("host.c"),
        "--posix-runtime --write-paths program.bc",
    );
    fs::write(scene.path("limit"), "a").unwrap();
    scene.klee(&format!(
        "--output-dir=run --search=bfs --max-tests=1 {arguments}"
    ));
    scene.cluster("split run -n 2");
    run_units(&scene, [0], "");
    fs::write(scene.path("limit"), "b").unwrap();
    run_units(&scene, [1], "");
    scene.cluster("merge run");
    let warnings = fs::read_to_string(scene.path("run/warnings.txt")).unwrap();
    assert_says(&warnings, "no longer replays");
    assert!(!scene.summary("run").complete);
    fs::write(scene.path("limit"), "a").unwrap();
    scene.klee("--resume run");
    scene.assert_same_as_alone(arguments);
}
