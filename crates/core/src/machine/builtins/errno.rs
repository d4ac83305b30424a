//! The functions through which the program reaches `errno`.

use super::declaration::{Arguments, Builtin, Returned};
use crate::machine::{Machine, errno};
use crate::stop::Flow;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__errno_location"], 0, errno_location),
    Builtin::new(&["klee_get_errno"], 0, |machine, _| {
        Ok(Returned::Value(errno::errno(machine)?, 32))
    }),
];

fn errno_location(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let origin = errno::errno_object(machine)?;
    Ok(args.result(machine.state.process.memory.object(origin).pointer()))
}
