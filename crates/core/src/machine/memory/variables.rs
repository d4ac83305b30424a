//! Notices when the program reads the value of an environment variable.

use klee_memory::Origin;

use crate::machine::Machine;
use crate::summary::Loss;

/// Notes an access to an object, in case it reaches a variable's value. `end` is the offset
/// after the access, if that is concrete.
#[inline]
pub(crate) fn note_variable_access(machine: &mut Machine, origin: Origin, end: Option<u64>) {
    let variable = machine.image.environment.variable_in(origin);
    let Some(variable) = variable.filter(|it| end.is_none_or(|end| end > it.value_offset)) else {
        return;
    };
    variable.note_read();
    if variable.is_missing {
        machine.lose(Loss::Approximated(format!(
            "variable {} read as empty: its value was not saved, and is unset or much longer now",
            variable.name().escape_ascii()
        )));
    }
}
