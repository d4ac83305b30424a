//! The interfaces of AddressSanitizer and LeakSanitizer, which allocators and containers call.
//!
//! Invariant: exactly those bytes are poisoned that AddressSanitizer would poison. It keeps memory
//! in granules of eight bytes, of which only a first part can be accessible.

use klee_basic::{BinaryOp, CompareOp};

use super::{Arguments, Builtin, Returned};
use crate::executor::{Executor, ForkCause};
use crate::memory::{Barrier, Barriers, Origin};
use crate::stop::Flow;
use crate::value::{Provenance, Value};

const GRANULE: u64 = 8;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__asan_poison_memory_region"], 2, |executor, args| {
        mark_region(
            executor,
            &args.get(0),
            &args.get(1),
            Some(Barrier::Poisoned),
        )
    }),
    Builtin::new(&["__asan_unpoison_memory_region"], 2, |executor, args| {
        mark_region(executor, &args.get(0), &args.get(1), None)
    }),
    Builtin::new(&["__asan_poison_cxx_array_cookie"], 1, |executor, args| {
        let size = Value::Word((executor.pointer_width() / 8).into());
        mark_region(executor, &args.get(0), &size, Some(Barrier::ArrayCookie))
    }),
    Builtin::new(&["__asan_load_cxx_array_cookie"], 1, |executor, args| {
        let count = executor.load_unsanitized(&args.get(0), executor.pointer_width())?;
        Ok(args.result(count))
    }),
    Builtin::new(&["__asan_address_is_poisoned"], 1, is_poisoned),
    Builtin::new(
        &["__sanitizer_annotate_contiguous_container"],
        4,
        |executor, args| annotate(executor, [0, 0, 3, 1].map(|position| args.get(position))),
    ),
    Builtin::new(
        &["__sanitizer_annotate_double_ended_contiguous_container"],
        6,
        |executor, args| annotate(executor, [0, 4, 5, 1].map(|position| args.get(position))),
    ),
    Builtin::new(&["__lsan_ignore_object"], 1, |executor, args| {
        if let Some((origin, _)) = holder(executor, &args.get(0))? {
            executor.excuse_block(origin);
        }
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__lsan_disable"], 0, |executor, _| {
        executor.state.extras_mut().checking.leak_suspensions += 1;
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__lsan_enable"], 0, |executor, _| {
        let suspensions = &mut executor.state.extras_mut().checking.leak_suspensions;
        *suspensions = suspensions.saturating_sub(1);
        Ok(Returned::Nothing)
    }),
    Builtin::new(
        &["__lsan_do_leak_check", "__lsan_do_recoverable_leak_check"],
        0,
        |executor, _| Ok(Returned::word(executor.report_leaks()?.into())),
    ),
];

/// The live object that `pointer` points into or just past, and the offset there.
fn holder(executor: &mut Executor, pointer: &Value) -> Flow<Option<(Origin, Value)>> {
    let mut pointer = executor.settle(pointer)?;
    let origin = match pointer.provenance() {
        Provenance::Object(origin) => Some(executor.follow_reallocations(origin, &pointer)?),
        _ => {
            let address = executor.split_word(&pointer, ForkCause::ResolvePointer)?;
            pointer = Value::Word(address);
            (executor.state.memory.at_address(address)).map(|object| object.origin)
        }
    };
    let object = origin.and_then(|origin| executor.state.memory.get(origin));
    let object = object.filter(|object| object.is_live());
    Ok(object.map(|object| (object.origin, executor.offset_in(object, &pointer))))
}

fn poison_of(executor: &Executor, origin: Origin) -> Barriers {
    let restrictions = executor.state.memory.object(origin).restrictions();
    restrictions.map(|it| it.poison.clone()).unwrap_or_default()
}

fn set_poison(executor: &mut Executor, origin: Origin, poison: Barriers) -> Flow<Returned> {
    let object = executor.state.memory.object_mut(origin);
    object.restrict(|restrictions| restrictions.poison = poison);
    Ok(Returned::Nothing)
}

fn granule_start(executor: &Executor, offset: &Value) -> Value {
    let width = executor.pointer_width();
    let mask = Value::Word(klee_basic::word::mask(width) & !(GRANULE - 1));
    executor
        .algebra()
        .binary(BinaryOp::And, width, offset, &mask)
}

/// Poisons from `start` up to `end`, but not a last part of a granule that accessible bytes follow.
fn poison(
    executor: &mut Executor,
    (origin, barriers): (Origin, &mut Barriers),
    (start, end): (&Value, &Value),
    barrier: Barrier,
) -> Flow {
    let (algebra, width) = (executor.algebra(), executor.pointer_width());
    let size = executor.state.memory.object(origin).size();
    let is_last = algebra.compare(CompareOp::Uge, width, end, &size);
    let is_last = algebra.binary(
        BinaryOp::Or,
        1,
        &is_last,
        &executor.is_barred(barriers, end),
    );
    let end = algebra.select(width, &is_last, end, &granule_start(executor, end));
    let (_, end) = executor.in_order(start, &end)?;
    executor.set_barrier(barriers, (start, &end), Some(barrier))
}

fn mark_region(
    executor: &mut Executor,
    pointer: &Value,
    size: &Value,
    barrier: Option<Barrier>,
) -> Flow<Returned> {
    if barrier.is_some_and(|barrier| !executor.enforces(barrier)) {
        return Ok(Returned::Nothing);
    }
    let Some((origin, start)) = holder(executor, pointer)? else {
        return Ok(Returned::Nothing);
    };
    let (algebra, width) = (executor.algebra(), executor.pointer_width());
    let (end, mut barriers) = (
        algebra.offset(&start, &size.bare()),
        poison_of(executor, origin),
    );
    match barrier {
        Some(barrier) => poison(executor, (origin, &mut barriers), (&start, &end), barrier)?,
        None if barriers.is_empty() => return Ok(Returned::Nothing),
        None => {
            let is_empty = algebra.compare(CompareOp::Eq, width, &start, &end);
            let first = algebra.select(width, &is_empty, &end, &granule_start(executor, &start));
            executor.set_barrier(&mut barriers, (&first, &end), None)?;
        }
    }
    set_poison(executor, origin, barriers)
}

/// `bounds` are the start of a container's storage, the start and end of its elements, and the end
/// of its storage.
fn annotate(executor: &mut Executor, bounds: [Value; 4]) -> Flow<Returned> {
    if !executor.enforces(Barrier::SpareCapacity) {
        return Ok(Returned::Nothing);
    }
    let Some((origin, _)) = holder(executor, &bounds[0])? else {
        return Ok(Returned::Nothing);
    };
    let object = executor.state.memory.object(origin);
    let [start, first, last, end] =
        bounds.map(|pointer| executor.offset_in(object, &pointer.bare()));
    let mut barriers = poison_of(executor, origin);
    executor.set_barrier(&mut barriers, (&start, &end), None)?;
    for spare in [(&last, &end), (&start, &first)] {
        poison(
            executor,
            (origin, &mut barriers),
            spare,
            Barrier::SpareCapacity,
        )?;
    }
    set_poison(executor, origin, barriers)
}

/// What lies outside every live object counts as poisoned too.
fn is_poisoned(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let Some((origin, offset)) = holder(executor, &args.get(0))? else {
        return Ok(Returned::word(1));
    };
    let (algebra, size) = (
        executor.algebra(),
        executor.state.memory.object(origin).size(),
    );
    let is_outside = algebra.compare(CompareOp::Uge, executor.pointer_width(), &offset, &size);
    let is_barred = executor.is_barred(&poison_of(executor, origin), &offset);
    Ok(Returned::Value(
        algebra.binary(BinaryOp::Or, 1, &is_outside, &is_barred),
        1,
    ))
}
