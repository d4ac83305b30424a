//! `klee-cluster slurm` on a real Slurm. A script around the engine holds jobs at known moments.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::thread;

use klee_support::records::summary::Status;
use rustix::process::{Pid, Signal, kill_process};

use crate::private_slurm::PrivateSlurm;
use crate::scene::{EARLY, FAULTS, Scene, TOOL, assert_says, eventually, expect};

/// Until there is a file `go`, each job does part of its work, signs in, and hangs.
const HANGING: &str = r#"
if [ -z "$SLURM_JOB_ID" ] || [ -e "$here/go" ]; then exec "$klee" "$@"; fi
"$klee" "$@" --max-instructions=1000
echo "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID $SLURMD_NODENAME" >>"$here/hanging"
until [ -e "$here/go" ] || [ ! -d "$here" ]; do sleep 0.2; done"#;

struct Trial<'a> {
    slurm: &'a PrivateSlurm,
    scene: Scene,
}

/// A `klee-cluster` in the background, which does not outlive a failed test.
struct Background(Child);

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl<'a> Trial<'a> {
    fn new(slurm: &'a PrivateSlurm, engine: &str) -> Self {
        let scene = Scene::of("faults.c");
        scene.wrap_engine(engine);
        Self { slurm, scene }
    }

    /// There is no default partition, so jobs run only if `--sbatch` gets through.
    fn command(&self, options: &str) -> Command {
        let words = format!(
            "slurm run --klee engine --sbatch=--partition=test --poll-interval=300ms \
             --warm-up=1h {options} -- {EARLY} {FAULTS}"
        );
        let mut command = self.scene.command(TOOL, &words);
        self.slurm.direct(&mut command);
        command
    }

    /// Returns once `units` jobs hang, with the id and the node of each.
    fn start_hanging(&self, units: usize) -> (Background, Vec<(String, String)>) {
        let log = File::create(self.scene.path("said")).unwrap();
        let mut command = self.command(&format!("-n {units}"));
        let driver = Background(command.stderr(log).spawn().unwrap());
        let all_hang = eventually(|| self.read("hanging").lines().count() == units);
        assert!(all_hang, "{}", self.read("said"));
        let job = |line: &str| {
            line.split_once(' ')
                .map(|(id, node)| (id.into(), node.into()))
        };
        (
            driver,
            self.read("hanging").lines().filter_map(job).collect(),
        )
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.scene.path(name)).unwrap_or_default()
    }
}

#[test]
fn an_exploration_on_slurm_equals_that_of_one_process() {
    let slurm = PrivateSlurm::start();
    let stories = [
        jobs_and_the_command_are_killed,
        a_unit_keeps_failing,
        a_straggler_is_split_again,
        some_runs_need_no_jobs,
        ctrl_c_and_the_time_limit_cancel_the_jobs,
    ];
    thread::scope(|scope| {
        for story in stories {
            let slurm = &slurm;
            scope.spawn(move || story(slurm));
        }
    });
    assert!(eventually(|| slurm.is_idle()), "{}", slurm.ask("squeue"));
}

fn jobs_and_the_command_are_killed(slurm: &PrivateSlurm) {
    let trial = Trial::new(slurm, HANGING);
    // These are more units than fit into one array.
    let (driver, jobs) = trial.start_hanging(5);
    assert!(jobs.iter().any(|(_, node)| *node != jobs[0].1), "{jobs:?}");
    let said = expect(1, &mut trial.command("-n 5"));
    assert_says(&said, "another klee-cluster is working on");

    slurm.ask(&format!("scancel --batch --signal=KILL {}", jobs[0].0));
    assert!(eventually(|| trial
        .read("said")
        .contains("repeats 1 units")));
    drop(driver);
    slurm.ask(&format!("scontrol requeue {}", jobs[1].0));
    fs::write(trial.scene.path("go"), "").unwrap();
    let said = expect(0, &mut trial.command("-n 5"));
    assert_says(&said, "taking over the round under way");
    assert_says(&said, "round 2: ");
    trial.scene.assert_same_as_alone(FAULTS);
}

fn a_unit_keeps_failing(slurm: &PrivateSlurm) {
    let engine = r#"case $2 in */unit-1/*) echo out of luck; exit 9 ;; esac; exec "$klee" "$@""#;
    let trial = Trial::new(slurm, engine);
    let said = expect(1, &mut trial.command("-n 2 --sbatch=--no-such-option"));
    assert_says(&said, "sbatch failed");
    let said = expect(1, &mut trial.command("-n 2 --attempts=2"));
    assert_says(&said, "unit 1 is set aside");
    assert_says(&said, "it failed 2 times");
    assert_eq!(said.matches("out of luck").count(), 2, "{said}");
    assert_eq!(trial.scene.summary("run").status, Status::Halted);
    trial.scene.klee("--resume run");
    trial.scene.assert_same_as_alone(FAULTS);
}

fn a_straggler_is_split_again(slurm: &PrivateSlurm) {
    let engine = r#"
        case $2 in */unit-0/*) if mkdir "$here/once" 2>/dev/null; then
          "$klee" "$@" --max-instructions=1000; touch "$here/stalled"; exec sleep 100; fi ;;
        */unit-*) until [ -e "$here/stalled" ] || [ ! -d "$here" ]; do sleep 0.2; done ;;
        esac
        exec "$klee" "$@""#;
    let trial = Trial::new(slurm, engine);
    let said = expect(
        0,
        &mut trial.command("-n 2 --min-unit-time=1ms --max-time=80s"),
    );
    assert_says(&said, "merged 2 of 2 units");
    assert_says(&said, "round 2: ");
    trial.scene.assert_same_as_alone(FAULTS);
}

fn ctrl_c_and_the_time_limit_cancel_the_jobs(slurm: &PrivateSlurm) {
    let trial = Trial::new(slurm, HANGING);
    let (mut driver, jobs) = trial.start_hanging(2);
    kill_process(Pid::from_child(&driver.0), Signal::INT).unwrap();
    assert!(driver.0.wait().unwrap().success(), "{}", trial.read("said"));
    assert_says(&trial.read("said"), "merged 2 of 2 units");
    let state = slurm.ask(&format!("squeue -h -t all -o %T -j {}", jobs[0].0));
    assert_eq!(state, "CANCELLED\n");

    let said = expect(0, &mut trial.command("-n 2 --sbatch=--hold --max-time=2s"));
    assert_says(&said, "the time is up");
    assert_eq!(trial.scene.summary("run").status, Status::Halted);
    trial.scene.klee("--resume run");
    trial.scene.assert_same_as_alone(FAULTS);
}

fn some_runs_need_no_jobs(slurm: &PrivateSlurm) {
    let scene = Scene::of("faults.c");
    let cases = [
        (
            "all -- --fail-on=error program.bc",
            2,
            "completed paths = 240",
        ),
        (
            "all -- --fail-on=error program.bc",
            2,
            "has finished without jobs",
        ),
        ("all -- other.bc", 1, "was not started with these arguments"),
        ("new -- other.bc", 1, "other.bc"),
        (
            "new -- -max-time=1 program.bc",
            1,
            "--max-time cannot be among",
        ),
        (
            "new --stop-at-error -- --exit-on-error-type=Ptr program.bc",
            0,
            "an error has been found",
        ),
    ];
    for (words, status, expected) in cases {
        let mut command = scene.command(TOOL, &format!("slurm -n 2 --warm-up=1h {words}"));
        assert_says(&expect(status, slurm.direct(&mut command)), expected);
    }
}
