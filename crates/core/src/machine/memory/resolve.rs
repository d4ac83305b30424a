//! From a pointer to the object and the offset that it names.
//!
//! Invariant: a pointer that has an origin reaches that object or faults. One without forks over
//! the objects that hold its possible addresses, with one faulty path for all that miss.

use klee_basic::BinaryOp;
use klee_expr::Term;
use klee_memory::{Access, MANY_OFFSETS, Marks, Object, Offset, Origin, Provenance, Status, Value};
use klee_solver::Effort;

use super::faults::{self, NULL_PAGE_SIZE};
use super::{barriers, extent, variables};
use crate::config::Check;
use crate::event::{Event, ForkCause};
use crate::fault_kind::FaultKind;
use crate::machine::poison::{self, Usage};
use crate::machine::{Machine, Mode, harness, host_memory, pinned, races};
use crate::stop::{Fault, Flow};

/// A read that may touch more bytes than this is worth asking the solver for its real range.
const WIDE_READ: u64 = 4096;
/// Solvers slow down on arrays of more bytes than this.
const LARGE_ARRAY: u64 = 4096;
/// An access that may touch more bytes than this has its offset fixed.
const WIDEST_ACCESS: u64 = 64 << 20;
/// An access also has its offset fixed if its array would need a write for more symbolic bytes than
/// this.
const MOST_SYMBOLIC_BYTES: u64 = 1 << 20;
/// The same for the merged search, which cannot give way to the paths within an instruction.
const MOST_MERGED_BYTES: u64 = 1 << 14;
/// A pointer that may miss every object is fixed if it could also be in more than this many.
const MOST_CANDIDATES: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub origin: Origin,
    pub offset: Offset,
}

/// Finds where the `size` bytes at `pointer` are; inputs for which they are nowhere fault.
pub(crate) fn resolve(
    machine: &mut Machine,
    pointer: &Value,
    size: &Value,
    access: Access,
) -> Flow<Place> {
    let started = pointer.is_symbolic().then(std::time::Instant::now);
    let place = find_place(machine, pointer, size, access);
    if let Some(started) = started {
        machine.notice(Event::PointerResolved(started.elapsed()));
    }
    place
}

fn find_place(machine: &mut Machine, pointer: &Value, size: &Value, access: Access) -> Flow<Place> {
    let pointer = settle(machine, pointer)?;
    let origin = reach(machine, &pointer, size, access)?;
    let object = machine.state.process.memory.object(origin);
    let restrictions = object.restrictions().cloned();
    if access == Access::Write
        && object.is_read_only
        && !machine.state.process.extras.checking.overrides_protection
        && !harness::note_write_to_input(machine, origin)
    {
        if let Some(handled) = barriers::handled_page_fault(machine) {
            return Err(handled.into());
        }
        let fault = Fault::new(FaultKind::ReadOnly, "memory error: object read only");
        let attempt = Some(faults::attempt(
            machine,
            &pointer,
            size,
            access,
            Some(origin),
        ));
        return Err(Fault { attempt, ..fault }.into());
    }
    if let Some(restrictions) = restrictions {
        barriers::check_restrictions(machine, &restrictions, origin, (&pointer, size), access)?;
    }
    if races::detects_races(machine) {
        races::check_for_race(machine, &pointer, size, access)?;
    }
    let offset = extent::offset_in(
        machine,
        machine.state.process.memory.object(origin),
        &pointer,
    );
    let end = offset.word().zip(size.word());
    variables::note_variable_access(machine, origin, end.map(|(offset, size)| offset + size));
    let offset = match offset.as_term() {
        None => Offset::Fixed(machine.example_word(&offset)),
        Some(term) => narrow(machine, term, origin, size.word().unwrap_or(0), access)?,
    };
    machine.local.bulk_bytes += match access {
        Access::Read => offset.span(),
        Access::Write => offset.write_cost(),
    };
    Ok(Place { origin, offset })
}

/// Checks that `pointer` is defined, and forks until it has at most one origin.
pub(crate) fn settle(machine: &mut Machine, pointer: &Value) -> Flow<Value> {
    poison::require_defined(machine, pointer, Usage::Address)?;
    let Provenance::Choice(choice) = pointer.provenance() else {
        return Ok(pointer.clone());
    };
    let origin =
        Origin::from_code(machine.split(&choice, ForkCause::ResolvePointer)?.low_u64() as u32);
    let settled = pointer
        .clone()
        .with_marks(Marks::from(Provenance::from(origin)));
    // What the fault is called must not depend on the effort of a query.
    if origin.is_none() && machine.example_word(&settled) < NULL_PAGE_SIZE {
        return Ok(machine.unique(&settled)?.unwrap_or(settled));
    }
    // Choosing the object usually chooses the address too.
    pinned::pinned(machine, settled)
}

/// The object that holds the `size` bytes at a settled pointer; other inputs fault.
pub(crate) fn reach(
    machine: &mut Machine,
    pointer: &Value,
    size: &Value,
    access: Access,
) -> Flow<Origin> {
    match pointer.provenance() {
        Provenance::Object(origin) => reach_from(machine, origin, pointer, size, access),
        _ => reach_by_address(machine, pointer, size, access),
    }
}

fn reach_from(
    machine: &mut Machine,
    origin: Origin,
    pointer: &Value,
    size: &Value,
    access: Access,
) -> Flow<Origin> {
    let origin = follow_reallocations(machine, origin, pointer)?;
    let fits = match machine.state.process.memory.get(origin) {
        Some(object) if object.is_live() => extent::fits(machine, object, pointer, size),
        _ => false.into(),
    };
    if machine.semantics().checks.has(Check::PointerOrigin) {
        machine.check(&fits, ForkCause::MemoryAccess, |faulty| {
            faults::access_fault(faulty, pointer, size, access, Some(origin))
        })?;
    } else if !machine.decide_on(&fits, ForkCause::MemoryAccess)? {
        return reach_by_address(machine, pointer, size, access);
    }
    Ok(origin)
}

/// A pointer that was moved along with its reallocated block, by `p += new - old`, belongs to
/// the new block.
pub(crate) fn follow_reallocations(
    machine: &mut Machine,
    origin: Origin,
    pointer: &Value,
) -> Flow<Origin> {
    let mut latest = origin;
    while let Some(Status::Freed {
        moved_to: Some(successor),
        ..
    }) = machine.state.process.memory.get(latest).map(Object::status)
    {
        latest = successor;
    }
    let is_moved = match machine.state.process.memory.get(latest) {
        Some(successor) if latest != origin => {
            extent::fits(machine, successor, pointer, &Value::ZERO)
        }
        // The chain is forgotten, so only the address can tell.
        None if !latest.is_local() => {
            let holder = pointer
                .word()
                .and_then(|address| machine.state.process.memory.at_address(address));
            return Ok(holder.map_or(origin, |object| object.origin));
        }
        _ => return Ok(origin),
    };
    Ok(
        if machine.decide_on(&is_moved, ForkCause::ResolvePointer)? {
            latest
        } else {
            origin
        },
    )
}

fn reach_by_address(
    machine: &mut Machine,
    pointer: &Value,
    size: &Value,
    access: Access,
) -> Flow<Origin> {
    loop {
        host_memory::import_if_host_memory(machine, machine.example_word(pointer))?;
        let holder = machine
            .state
            .process
            .memory
            .at_address(machine.example_word(pointer))
            .filter(|object| object.is_live());
        let candidate =
            holder.map(|object| (object.origin, extent::fits(machine, object, pointer, size)));
        let is_fine = match candidate {
            Some((origin, fits)) if machine.example_word(&fits) != 0 => {
                if machine.decide_on(&fits, ForkCause::MemoryAccess)? {
                    return Ok(origin);
                }
                continue;
            }
            _ if pointer.is_symbolic() => match fits_anywhere(machine, pointer, size) {
                Some(fits) => fits,
                None => {
                    let fixed = fix_wild_pointer(machine, pointer)?;
                    return reach_by_address(machine, &fixed, size, access);
                }
            },
            Some((_, fits)) => fits,
            None => false.into(),
        };
        machine.check(&is_fine, ForkCause::MemoryAccess, |faulty| {
            faults::access_fault(faulty, pointer, size, access, None)
        })?;
    }
}

fn fits_anywhere(machine: &Machine, pointer: &Value, size: &Value) -> Option<Value> {
    let objects = objects_in_reach(machine, pointer, |_| true)?;
    let each = objects
        .iter()
        .map(|object| extent::fits(machine, object, pointer, size));
    Some(each.fold(false.into(), |any, fits| {
        machine.algebra().binary(BinaryOp::Or, 1, &any, &fits)
    }))
}

/// The live objects that the pointer may be in or just past, unless they are too many.
pub(super) fn objects_in_reach<'m>(
    machine: &'m Machine,
    pointer: &Value,
    is_wanted: impl Fn(&&Object) -> bool,
) -> Option<Vec<&'m Object>> {
    let (least, most) = (pointer.term(machine.terms(), machine.pointer_width())).unsigned_bounds();
    let objects: Vec<_> = (machine.state.process.memory.live_objects())
        .filter(|object| object.address <= most && least <= object.address + object.capacity)
        .filter(is_wanted)
        .take(MOST_CANDIDATES + 1)
        .collect();
    (objects.len() <= MOST_CANDIDATES).then_some(objects)
}

pub(super) fn fix_wild_pointer(machine: &mut Machine, pointer: &Value) -> Flow<Value> {
    machine.concretize(pointer, "pointer among over 65536 objects")
}

/// Bounds a symbolic offset as tightly as is worth the queries.
fn narrow(
    machine: &mut Machine,
    term: &Term,
    origin: Origin,
    size: u64,
    access: Access,
) -> Flow<Offset> {
    let capacity = machine.state.process.memory.object(origin).capacity;
    if machine
        .semantics()
        .max_symbolic_array_size
        .is_some_and(|limit| capacity >= limit)
    {
        return fix_offset(machine, term, "max-sym-array-size");
    }
    let last = capacity - size;
    let offset = Offset::within(term.clone(), 0, last);
    // A write makes everything in its reach symbolic, so it pays to look closer sooner.
    if access == Access::Write
        && offset.count() > 1
        && let Some(only) = pinned::pinned(machine, Value::Term(term.clone()))?.word()
    {
        return Ok(Offset::Fixed(only));
    }
    let is_wide = match access {
        Access::Read => offset.span() > WIDE_READ && offset.count() > MANY_OFFSETS,
        Access::Write => offset.count() > MANY_OFFSETS,
    };
    if !is_wide {
        return Ok(offset);
    }
    // Loose bounds only cost time, unless they would have the offset fixed.
    let effort = match offset.span() > WIDEST_ACCESS {
        true => Effort::Full,
        false => Effort::Brief,
    };
    let (least, most) = machine.bounds_within(term, effort)?;
    let offset = Offset::within(term.clone(), least, most.min(last));
    if offset.span() > WIDEST_ACCESS {
        return fix_offset(machine, term, "index range over 64 MiB");
    }
    if offset.span() + size > LARGE_ARRAY && offset.count() > MANY_OFFSETS {
        let contents = &machine.state.process.memory.object(origin).contents;
        let is_merged = machine.mode == Mode::Merged;
        let most_writes = if is_merged {
            MOST_MERGED_BYTES
        } else {
            MOST_SYMBOLIC_BYTES
        };
        if contents.needs_more_writes(&offset, size, most_writes) {
            return fix_offset(
                machine,
                term,
                "index over more than 1 MiB of symbolic values",
            );
        }
        machine.local.bulk_bytes += u64::from(is_merged) * offset.span() / 8;
        warn_of_large_array(machine, offset.span() + size, access);
    }
    Ok(offset)
}

fn warn_of_large_array(machine: &Machine, bytes: u64, access: Access) {
    let verb = match access {
        Access::Read => "read",
        Access::Write => "write",
    };
    let position = machine.image.position(machine.user_pc());
    machine.warn_once(
        &format!("large array {verb}"),
        format_args!(
            "Symbolic memory {verb} will send the following array of {bytes} bytes to the \
             constraint solver, which may be slow: the one indexed at {position}"
        ),
    );
}

fn fix_offset(machine: &mut Machine, term: &Term, reason: &'static str) -> Flow<Offset> {
    let fixed = machine.concretize(&Value::Term(term.clone()), reason)?;
    Ok(Offset::Fixed(machine.example_word(&fixed)))
}
