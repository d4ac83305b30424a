//! The machine against an oracle whose decisions are written down beforehand.

use std::collections::VecDeque;

use klee_expr::{Model, Term};
use klee_solver::{Answer, Effort, Unknown};

use super::Fixture;
use crate::config::Config;
use crate::event::ForkCause;
use crate::machine::{NewPath, take_turn};
use crate::oracle::{Decision, Oracle, PathCondition, Site, solver_fault};
use crate::state::State;
use crate::stop::{Flow, Stop};

#[derive(Clone, Copy, Debug)]
enum Reply {
    Only(bool),
    Both,
    Undecided(bool),
    /// The run halts during the query.
    Halt,
}

/// An oracle that answers from a script. It adds no constraint, so a path that runs a fork again has to
/// ask again.
struct Scripted(VecDeque<(ForkCause, Reply)>);

impl Oracle for Scripted {
    fn fork(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        _: &Term,
        cause: ForkCause,
    ) -> Flow<Decision> {
        let (expected, reply) = self
            .0
            .pop_front()
            .expect("the script has no more decisions");
        assert_eq!(cause, expected);
        Ok(match reply {
            Reply::Only(side) => Decision::Only(side),
            Reply::Both => Decision::Both(path.clone()),
            Reply::Undecided(side) => Decision::Undecided(
                side,
                path.clone(),
                solver_fault(&Unknown::Timeout, "fork").into(),
            ),
            Reply::Halt => return Err(Stop::Interrupted),
        })
    }

    fn duplicate(&mut self, path: &mut PathCondition) -> PathCondition {
        path.clone()
    }

    /// The scripted oracle knows of no other input.
    fn satisfy(
        &mut self,
        _: &mut PathCondition,
        _: &dyn Site,
        _: &Term,
        _: Effort,
    ) -> Flow<Option<Answer>> {
        Ok(None)
    }

    fn bounds(
        &mut self,
        _: &mut PathCondition,
        _: &dyn Site,
        term: &Term,
        _: Effort,
    ) -> Flow<(u64, u64)> {
        Ok(term.unsigned_bounds())
    }

    fn is_fixed(&mut self, _: &mut PathCondition, _: &dyn Site, _: &Term) -> bool {
        false
    }

    fn constrain(&mut self, _: &mut PathCondition, _: &dyn Site, _: Term, _: Model) {}
}

/// Follows every path of a `main` that has the symbolic `%x`. Gives how each ended, in order, and
/// then the forks and losses.
fn explore(main: &str, script: &[(ForkCause, Reply)]) -> Vec<String> {
    let module = format!(
        "@name = constant [2 x i8] c\"x\\00\"
         @count = global i32 0
         declare i32 @klee_int(ptr)
         declare i64 @__klee_host_directory(ptr, i64)
         declare i64 @__klee_fix_value(i64)
         define i32 @main() {{
           %x = call i32 @klee_int(ptr @name)
           {main}
         }}"
    );
    let mut config = Config::default();
    config.output.program_output = true;
    let (mut fixture, oracle) = (
        Fixture::new(&module, config),
        &mut Scripted(script.to_vec().into()),
    );
    let (mut waiting, mut endings) = (vec![(fixture.start(oracle), None)], Vec::new());
    while let Some((mut state, stop)) = waiting.pop() {
        match stop {
            None | Some(Stop::Interrupted) => {
                let (mut machine, code) = fixture.machine(oracle, &mut state);
                let stop = take_turn(&mut machine, code, crate::machine::Quantum::of(1000)).err();
                let new_paths = fixture.local.new_paths.drain(..);
                waiting.extend(new_paths.map(|NewPath { state, stop }| (*state, stop)));
                waiting.push((state, stop));
            }
            Some(stop) => endings.push(describe(&state, &stop)),
        }
    }
    assert!(oracle.0.is_empty(), "{:?} was not asked", oracle.0);
    [endings, fixture.heard.0.take()].concat()
}

fn describe(state: &State, stop: &Stop) -> String {
    match (stop, &state.record.exit_status) {
        (Stop::Exit, Some(status)) => format!("exit {}", state.condition.model().evaluate(status)),
        (Stop::Fault(fault), _) => fault.message.clone(),
        _ => format!("{stop:?}"),
    }
}

/// Adds 1 to a global, and then exits with 10 or 20 more than that.
const BRANCH: &str = "
    %old = load i32, ptr @count
    %new = add i32 %old, 1
    store i32 %new, ptr @count
    %is_small = icmp ult i32 %x, 5
    br i1 %is_small, label %small, label %large
  small:
    %a = load i32, ptr @count
    %b = add i32 %a, 10
    store i32 %b, ptr @count
    ret i32 %b
  large:
    %c = load i32, ptr @count
    %d = add i32 %c, 20
    ret i32 %d";

const DIVISION: &str = "%q = udiv i32 7, %x\nret i32 3";

#[test]
fn paths_end_as_the_oracle_decides() {
    use ForkCause::{Check, Conditional};
    type Case = (
        &'static str,
        &'static str,
        &'static [(ForkCause, Reply)],
        &'static [&'static str],
    );
    let cases: [Case; 10] = [
        (
            "the true side alone",
            BRANCH,
            &[(Conditional, Reply::Only(true))],
            &["exit 11"],
        ),
        (
            "the false side alone",
            BRANCH,
            &[(Conditional, Reply::Only(false))],
            &["exit 21"],
        ),
        (
            "each side has its own memory",
            BRANCH,
            &[(Conditional, Reply::Both)],
            &["exit 11", "exit 21", "fork at Conditional"],
        ),
        (
            "a halt leaves the path to ask again, and to repeat nothing else",
            BRANCH,
            &[
                (Conditional, Reply::Halt),
                (Conditional, Reply::Only(false)),
            ],
            &["exit 21"],
        ),
        (
            "a side without an answer is not dropped",
            BRANCH,
            &[(Conditional, Reply::Undecided(true))],
            &["exit 11", "Query timed out (fork).", "fork at Conditional"],
        ),
        (
            "a check that cannot fail",
            DIVISION,
            &[(Check, Reply::Only(true))],
            &["exit 3"],
        ),
        (
            "a check splits off the faulty inputs",
            DIVISION,
            &[(Check, Reply::Both)],
            &["exit 3", "divide by zero", "fork at Check"],
        ),
        (
            "a concrete branch asks nothing",
            "%c = load i32, ptr @count\n%z = icmp eq i32 %c, 0\nbr i1 %z, label %y, label %n\ny: ret i32 1\nn: ret i32 2",
            &[],
            &["exit 1"],
        ),
        (
            "fixing a value is a loss",
            "%w = zext i32 %x to i64\n%v = call i64 @__klee_fix_value(i64 %w)\nret i32 4",
            &[],
            &["exit 4", "symbolic value fixed (system call argument)"],
        ),
        (
            "the host's answer reaches the program",
            "%p = alloca [16 x i8]\n%n = call i64 @__klee_host_directory(ptr %p, i64 16)\n%r = trunc i64 %n to i32\nret i32 %r",
            &[],
            &["exit 9"],
        ),
    ];
    for (name, main, script, expected) in cases {
        assert_eq!(explore(main, script), expected, "{name}");
    }
}
