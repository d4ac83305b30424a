//! Functions that make the engine panic. They exist only in this crate's own tests.

use klee_ir::SiteId;

use super::declaration::{Builtin, Returned};
use crate::machine::Machine;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["panic_with_locks_held"], 0, |machine, _| {
        // The console formats a warning while it holds its locks.
        machine.warn_once("sabotage", std::fmt::from_fn(|_| panic!("sabotage")));
        Ok(Returned::Nothing)
    }),
    // The solver panics at a goal that is wider than one bit.
    Builtin::new(&["panic_in_solver"], 1, |machine, args| {
        let goal = args.get(0).term(machine.terms(), 64);
        machine.satisfy_within(&goal, klee_solver::Effort::Minimal)?;
        Ok(Returned::Nothing)
    }),
    // It panics at such a preference too, which is solved for before the test gets its number.
    Builtin::new(&["panic_before_test"], 1, |machine, args| {
        machine.prefer(args.get(0).term(machine.terms(), 64));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["panic_within_test"], 0, |machine, _| {
        spoil_coverage(machine);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["panic_twice"], 0, |machine, _| {
        spoil_coverage(machine);
        panic!("sabotage");
    }),
];

/// The `.cov` file comes after the test's others.
fn spoil_coverage(machine: &mut Machine) {
    let absent = SiteId::new(machine.image.program.sites.len());
    machine.state.record.make_mut().covered_sites.push(absent);
}
