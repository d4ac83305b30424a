//! The interfaces of AddressSanitizer and LeakSanitizer, which allocators and containers call.
//!
//! Invariant: exactly those bytes are poisoned that AddressSanitizer would poison. It keeps memory
//! in granules of eight bytes, of which only a first part can be accessible.

use klee_basic::{BinaryOp, CompareOp};
use klee_memory::{Barrier, Barriers, Origin, Provenance, Value};

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::machine::{Machine, leaks, memory};
use crate::stop::Flow;

const GRANULE: u64 = 8;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__asan_poison_memory_region"], 2, |machine, args| {
        mark_region(machine, &args.get(0), &args.get(1), Some(Barrier::Poisoned))
    }),
    Builtin::new(&["__asan_unpoison_memory_region"], 2, |machine, args| {
        mark_region(machine, &args.get(0), &args.get(1), None)
    }),
    Builtin::new(&["__asan_poison_cxx_array_cookie"], 1, |machine, args| {
        let size = Value::Word((machine.pointer_width() / 8).into());
        mark_region(machine, &args.get(0), &size, Some(Barrier::ArrayCookie))
    }),
    Builtin::new(&["__asan_load_cxx_array_cookie"], 1, |machine, args| {
        let count = memory::load_unsanitized(machine, &args.get(0), machine.pointer_width())?;
        Ok(args.result(count))
    }),
    Builtin::new(&["__asan_address_is_poisoned"], 1, is_poisoned),
    Builtin::new(
        &["__sanitizer_annotate_contiguous_container"],
        4,
        |machine, args| annotate(machine, [0, 0, 3, 1].map(|position| args.get(position))),
    ),
    Builtin::new(
        &["__sanitizer_annotate_double_ended_contiguous_container"],
        6,
        |machine, args| annotate(machine, [0, 4, 5, 1].map(|position| args.get(position))),
    ),
    Builtin::new(&["__lsan_ignore_object"], 1, |machine, args| {
        if let Some((origin, _)) = holder(machine, &args.get(0))? {
            memory::excuse_block(machine, origin);
        }
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__lsan_disable"], 0, |machine, _| {
        machine
            .state
            .process
            .extras
            .make_mut()
            .checking
            .leak_suspensions += 1;
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__lsan_enable"], 0, |machine, _| {
        let suspensions = &mut machine
            .state
            .process
            .extras
            .make_mut()
            .checking
            .leak_suspensions;
        *suspensions = suspensions.saturating_sub(1);
        Ok(Returned::Nothing)
    }),
    Builtin::new(
        &["__lsan_do_leak_check", "__lsan_do_recoverable_leak_check"],
        0,
        |machine, _| Ok(Returned::word(leaks::report_leaks(machine)?.into())),
    ),
];

/// The live object that `pointer` points into or just past, and the offset there.
fn holder(machine: &mut Machine, pointer: &Value) -> Flow<Option<(Origin, Value)>> {
    let mut pointer = memory::settle(machine, pointer)?;
    let origin = match pointer.provenance() {
        Provenance::Object(origin) => {
            Some(memory::follow_reallocations(machine, origin, &pointer)?)
        }
        _ => {
            let address = machine.split_word(&pointer, ForkCause::ResolvePointer)?;
            pointer = Value::Word(address);
            (machine.state.process.memory.at_address(address)).map(|object| object.origin)
        }
    };
    let object = origin.and_then(|origin| machine.state.process.memory.get(origin));
    let object = object.filter(|object| object.is_live());
    Ok(object.map(|object| (object.origin, memory::offset_in(machine, object, &pointer))))
}

fn poison_of(machine: &Machine, origin: Origin) -> Barriers {
    let restrictions = machine.state.process.memory.object(origin).restrictions();
    restrictions.map(|it| it.poison.clone()).unwrap_or_default()
}

fn set_poison(machine: &mut Machine, origin: Origin, poison: Barriers) -> Flow<Returned> {
    let object = machine.state.process.memory.object_mut(origin);
    object.restrict(|restrictions| restrictions.poison = poison);
    Ok(Returned::Nothing)
}

fn granule_start(machine: &Machine, offset: &Value) -> Value {
    let width = machine.pointer_width();
    let mask = Value::Word(klee_basic::word::mask(width) & !(GRANULE - 1));
    machine
        .algebra()
        .binary(BinaryOp::And, width, offset, &mask)
}

/// Poisons from `start` up to `end`, but not a last part of a granule that accessible bytes follow.
fn poison(
    machine: &mut Machine,
    (origin, barriers): (Origin, &mut Barriers),
    (start, end): (&Value, &Value),
    barrier: Barrier,
) -> Flow {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let size = machine.state.process.memory.object(origin).size();
    let is_last = algebra.compare(CompareOp::Uge, width, end, &size);
    let is_last = algebra.binary(
        BinaryOp::Or,
        1,
        &is_last,
        &memory::is_barred(machine, barriers, end),
    );
    let end = algebra.select(width, &is_last, end, &granule_start(machine, end));
    let (_, end) = memory::in_order(machine, start, &end)?;
    memory::set_barrier(machine, barriers, (start, &end), Some(barrier))
}

fn mark_region(
    machine: &mut Machine,
    pointer: &Value,
    size: &Value,
    barrier: Option<Barrier>,
) -> Flow<Returned> {
    if barrier.is_some_and(|barrier| !memory::enforces(machine, barrier)) {
        return Ok(Returned::Nothing);
    }
    let Some((origin, start)) = holder(machine, pointer)? else {
        return Ok(Returned::Nothing);
    };
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let (end, mut barriers) = (
        algebra.offset(&start, &size.bare()),
        poison_of(machine, origin),
    );
    match barrier {
        Some(barrier) => poison(machine, (origin, &mut barriers), (&start, &end), barrier)?,
        None if barriers.is_empty() => return Ok(Returned::Nothing),
        None => {
            let is_empty = algebra.compare(CompareOp::Eq, width, &start, &end);
            let first = algebra.select(width, &is_empty, &end, &granule_start(machine, &start));
            memory::set_barrier(machine, &mut barriers, (&first, &end), None)?;
        }
    }
    set_poison(machine, origin, barriers)
}

/// `bounds` are the start of a container's storage, the start and end of its elements, and the end
/// of its storage.
fn annotate(machine: &mut Machine, bounds: [Value; 4]) -> Flow<Returned> {
    if !memory::enforces(machine, Barrier::SpareCapacity) {
        return Ok(Returned::Nothing);
    }
    let Some((origin, _)) = holder(machine, &bounds[0])? else {
        return Ok(Returned::Nothing);
    };
    let object = machine.state.process.memory.object(origin);
    let [start, first, last, end] =
        bounds.map(|pointer| memory::offset_in(machine, object, &pointer.bare()));
    let mut barriers = poison_of(machine, origin);
    memory::set_barrier(machine, &mut barriers, (&start, &end), None)?;
    for spare in [(&last, &end), (&start, &first)] {
        poison(
            machine,
            (origin, &mut barriers),
            spare,
            Barrier::SpareCapacity,
        )?;
    }
    set_poison(machine, origin, barriers)
}

/// What lies outside every live object counts as poisoned too.
fn is_poisoned(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let Some((origin, offset)) = holder(machine, &args.get(0))? else {
        return Ok(Returned::word(1));
    };
    let (algebra, size) = (
        machine.algebra(),
        machine.state.process.memory.object(origin).size(),
    );
    let is_outside = algebra.compare(CompareOp::Uge, machine.pointer_width(), &offset, &size);
    let is_barred = memory::is_barred(machine, &poison_of(machine, origin), &offset);
    Ok(Returned::Value(
        algebra.binary(BinaryOp::Or, 1, &is_outside, &is_barred),
        1,
    ))
}
