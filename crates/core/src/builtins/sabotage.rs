//! Functions that make the engine panic. They exist only in this crate's own tests.

use klee_ir::SiteId;

use super::{Builtin, Returned};
use crate::executor::Executor;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["panic_with_locks_held"], 0, |executor, _| {
        let _terminal = executor.engine.console.hold_terminal();
        let _finding = executor.engine.records.begin_finding();
        panic!("sabotage");
    }),
    // A goal has to be a single bit.
    Builtin::new(&["panic_in_solver"], 1, |executor, args| {
        let goal = args.get(0).term(executor.terms(), 64);
        executor.satisfy_within(&goal, klee_solver::Effort::Minimal)?;
        Ok(Returned::Nothing)
    }),
    // So has a preference, which is solved for before the test gets its number.
    Builtin::new(&["panic_before_test"], 1, |executor, args| {
        executor.prefer(args.get(0).term(executor.terms(), 64));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["panic_within_test"], 0, |executor, _| {
        spoil_coverage(executor);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["panic_twice"], 0, |executor, _| {
        spoil_coverage(executor);
        panic!("sabotage");
    }),
];

/// The `.cov` file comes after the test's others.
fn spoil_coverage(executor: &mut Executor) {
    let absent = SiteId::new(executor.engine.program.sites.len());
    executor.state.extras_mut().covered_sites.push(absent);
}
