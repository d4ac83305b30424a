//! What lets the C library avoid forks, and own up to what it cannot do (`runtime/libc/engine.h`).

use klee_ir::Inst;
use klee_memory::{Access, Provenance, Value};

use super::declaration::{Arguments, Builtin, Returned, Shortcut};
use crate::config::Check;
use crate::machine::{Machine, memory};
use crate::stop::{Fault, Flow};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_readable_bytes"], 2, |machine, args| {
        Ok(Returned::word(readable_bytes(machine, args).unwrap_or(0)))
    }),
    Builtin::new(&["__klee_require_readable"], 2, require_readable)
        .with_shortcut(Shortcut::RequireReadable),
    Builtin::new(&["__klee_result_is_used"], 0, result_is_used),
    Builtin::new(&["__klee_unsupported"], 1, |machine, args| {
        let feature = memory::read_string(machine, &args.get(0))?;
        Err(Fault::unsupported(format!("the C library does not support {feature}")).into())
    }),
];

fn readable_bytes(machine: &Machine, args: &Arguments) -> Option<u64> {
    let (pointer, memory) = (args.get(0), &machine.state.process.memory);
    let address = pointer.word()?;
    let object = match pointer.provenance() {
        Provenance::Object(origin) => memory.get(origin),
        Provenance::None | Provenance::Distance(..) => memory.at_address(address),
        Provenance::Choice(_) => None,
    };
    let object = object.filter(|object| object.is_live())?;
    let size = object.size();
    let size = size
        .word()
        .or_else(|| Some(size.as_term()?.unsigned_bounds().0))?;
    let offset = address.checked_sub(object.address)?;
    let free = object
        .restrictions()
        .map_or(u64::MAX, |it| it.free_until(offset));
    let count = size.min(free).checked_sub(offset)?.min(args.get(1).word()?);
    Some(
        object
            .contents
            .initialised_prefix(machine.algebra(), offset, count),
    )
}

/// Checks a whole range for a function that may read all of it, however little this call needs.
fn require_readable(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (pointer, length) = (args.get(0), args.get(1));
    if (machine.semantics().checks.has(Check::WholeRange) || length == Value::Word(1))
        && let Some(place) = memory::resolve_range(machine, &pointer, &length, Access::Read)?
    {
        memory::check_string_end(machine, place.origin, (&pointer, &length), Access::Read)?;
    }
    Ok(Returned::Nothing)
}

fn result_is_used(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    let image = machine.image;
    let is_used = match &image.program.code[machine.user_pc()] {
        Inst::Call(call) => call.is_result_used,
        _ => true,
    };
    Ok(Returned::word(is_used.into()))
}
