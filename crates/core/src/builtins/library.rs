//! What lets the C library avoid forks, and own up to what it cannot do (`runtime/libc/engine.h`).

use klee_ir::Inst;

use super::{Arguments, Builtin, Returned, Shortcut};
use crate::config::Check;
use crate::executor::{Access, Executor};
use crate::stop::{Fault, Flow};
use crate::value::{Provenance, Value};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_readable_bytes"], 2, |executor, args| {
        Ok(Returned::word(readable_bytes(executor, args).unwrap_or(0)))
    }),
    Builtin::new(&["__klee_require_readable"], 2, require_readable)
        .with_shortcut(Shortcut::RequireReadable),
    Builtin::new(&["__klee_result_is_used"], 0, result_is_used),
    Builtin::new(&["__klee_unsupported"], 1, |executor, args| {
        let feature = executor.read_string(&args.get(0))?;
        Err(Fault::unsupported(format!("the C library does not support {feature}")).into())
    }),
];

fn readable_bytes(executor: &Executor, args: &Arguments) -> Option<u64> {
    let (pointer, memory) = (args.get(0), &executor.state.memory);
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
            .initialised_prefix(executor.algebra(), offset, count),
    )
}

/// For a function that may read all of a range, however little of it this call needs.
fn require_readable(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (pointer, length) = (args.get(0), args.get(1));
    if (executor.semantics().checks.has(Check::WholeRange) || length == Value::Word(1))
        && let Some(place) = executor.resolve_range(&pointer, &length, Access::Read)?
    {
        executor.check_string_end(place.origin, (&pointer, &length), Access::Read)?;
    }
    Ok(Returned::Nothing)
}

fn result_is_used(executor: &mut Executor, _: &Arguments) -> Flow<Returned> {
    let engine = executor.engine;
    let is_used = match &engine.program.code[engine.user_pc(executor.state)] {
        Inst::Call(call) => call.is_result_used,
        _ => true,
    };
    Ok(Returned::word(is_used.into()))
}
