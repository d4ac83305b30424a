//! A program's own global `operator new` and `operator delete`.
//!
//! Invariant: as in the standard library, a form that the program leaves alone calls the next
//! plainer one, so replacing the plainest replaces them all.

use klee_ir::{FunctionId, Program};

use crate::machine::frames::Passed;
use crate::machine::{Machine, entering};
use crate::stop::Flow;

/// Parts of mangled names, each with what the plainer form has in its place.
const SIMPLIFICATIONS: [(&str, &str); 5] = [
    ("RKSt9nothrow_t", ""),
    (SIZED[0], "Pv"),
    (SIZED[1], "Pv"),
    ("_Zna", "_Znw"),
    ("_Zda", "_Zdl"),
];

/// The mangled parameters of a sized `delete`, with a `size_t` of 64 bits and of 32.
const SIZED: [&str; 2] = ["Pvm", "Pvj"];

pub(super) fn is_replaceable(name: &str) -> bool {
    ["_Znw", "_Zna", "_Zdl", "_Zda"]
        .iter()
        .any(|operator| name.starts_with(operator))
}

/// The program's own form that the undefined form `name` comes down to.
pub(crate) fn replacement_of(program: &Program, name: &str) -> Option<FunctionId> {
    let mut form = is_replaceable(name).then(|| name.to_owned())?;
    SIMPLIFICATIONS.iter().find_map(|(part, plainer)| {
        form = form.replace(part, plainer);
        let function = program.function_named(&form)?;
        program.functions[function]
            .body
            .as_ref()
            .and(Some(function))
    })
}

/// Calls `replacement` with those of the arguments of `form` that it takes.
pub(crate) fn enter_replacement(
    machine: &mut Machine,
    form: FunctionId,
    replacement: FunctionId,
    args: &[Passed],
) -> Flow {
    let functions = &machine.image.program.functions;
    let is_sized = SIZED.iter().any(|part| functions[form].name.contains(part));
    let size_position = is_sized.then_some(1);
    let taken: Vec<_> = args
        .iter()
        .enumerate()
        .filter(|(position, _)| Some(*position) != size_position)
        .map(|(_, arg)| Passed {
            value: arg.value.clone(),
            form: arg.form,
        })
        .take(functions[replacement].params.len())
        .collect();
    entering::enter(machine, replacement, &taken)
}
