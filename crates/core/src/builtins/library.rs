//! What lets the C library avoid forks, and own up to what it cannot do (`runtime/libc/engine.h`).

use klee_module::ir::Inst;

use super::{Arguments, Builtin, Returned};
use crate::config::Check;
use crate::executor::Executor;
use crate::stop::{Fault, Flow};
use crate::value::Provenance;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_readable_bytes"], 2, |executor, args| {
        Ok(Returned::word(readable_bytes(executor, args).unwrap_or(0)))
    }),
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
    let count = size.checked_sub(offset)?.min(args.get(1).word()?);
    if !executor.semantics().checks.has(Check::Uninitialised) {
        return Some(count);
    }
    let is_defined = |index: &u64| {
        object
            .contents
            .load(executor.algebra(), offset + index, 1)
            .marks()
            .is_defined()
    };
    Some((0..count).take_while(is_defined).count() as u64)
}

fn result_is_used(executor: &mut Executor, _: &Arguments) -> Flow<Returned> {
    let engine = executor.engine;
    let is_used = match &engine.program.code[engine.user_pc(executor.state)] {
        Inst::Call(call) => call.is_result_used,
        _ => true,
    };
    Ok(Returned::word(is_used.into()))
}
