//! Setting and enforcing the [`Restrictions`] of an object.
//!
//! Invariant: poison binds what AddressSanitizer would instrument or intercept, and the
//! protection of a page binds all but the POSIX model's own writes.

use klee_basic::{BinaryOp, CompareOp};
use klee_memory::{Access, Barred, Barrier, Barriers, Contents, Origin, Restrictions, Value};

use super::{extent, faults};
use crate::config::Check;
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::machine::Machine;
use crate::stop::{Fault, Flow};

fn fault_at(barrier: Barrier) -> Fault {
    Fault::memory(match barrier {
        Barrier::Poisoned => "use of poisoned memory",
        Barrier::SpareCapacity => "access past the size of a container",
        Barrier::ArrayCookie => "access to the count before a new[] array",
        Barrier::InaccessiblePage => "access to a protected page",
        Barrier::UnmappedPage => "access to an unmapped page",
        Barrier::PagePastEnd => "access to a page past the end of its file",
        Barrier::ReadOnlyPage => {
            return Fault::new(FaultKind::ReadOnly, "memory error: object read only");
        }
    })
}

/// What stands for a fault at a protected page, if a handler might open the page and go on.
pub(super) fn handled_page_fault(machine: &Machine) -> Option<Fault> {
    let what = "the handler of SIGSEGV for an access to a protected page";
    (machine.state.process.extras.checking.handles_page_faults).then(|| Fault::unsupported(what))
}

/// Ends the inputs for which the `size` bytes at `pointer`, which lie in `origin`, meet one of
/// its `restrictions`.
pub(super) fn check_restrictions(
    machine: &mut Machine,
    restrictions: &Restrictions,
    origin: Origin,
    (pointer, size): (&Value, &Value),
    access: Access,
) -> Flow {
    let (algebra, body) = (machine.algebra(), machine.running_body());
    let start = extent::offset_in(
        machine,
        machine.state.process.memory.object(origin),
        pointer,
    );
    let end = algebra.offset(&start, &size.bare());
    let (least, most) = (start.bounds().0, end.bounds().1);
    let binds_pages = !machine.state.process.extras.checking.overrides_protection;
    let poison = (restrictions.poison.near(least, most)).filter(|_| !body.is_unsanitized);
    let pages = (restrictions.pages.near(least, most)).filter(|range| {
        binds_pages && (access == Access::Write || range.barrier != Barrier::ReadOnlyPage)
    });
    let mut hits: Vec<(Barrier, Value)> = Vec::new();
    for range in poison.chain(pages) {
        let is_hit = range.overlaps(algebra, &start, &end);
        match hits
            .iter_mut()
            .find(|(barrier, _)| *barrier == range.barrier)
        {
            Some((_, any)) => *any = algebra.binary(BinaryOp::Or, 1, any, &is_hit),
            None => hits.push((range.barrier, is_hit)),
        }
    }
    for (barrier, is_hit) in hits {
        let is_clear = algebra.binary(BinaryOp::Xor, 1, &is_hit, &true.into());
        let is_protection = matches!(barrier, Barrier::InaccessiblePage | Barrier::ReadOnlyPage);
        machine.check(&is_clear, ForkCause::MemoryAccess, |faulty| {
            if let Some(handled) = handled_page_fault(faulty).filter(|_| is_protection) {
                return handled;
            }
            faults::with_attempt(faulty, fault_at(barrier), (pointer, size), access, origin)
        })?;
    }
    match body.reads_ahead || body.is_unsanitized {
        true => Ok(()),
        false => check_string_end(machine, origin, (pointer, size), access),
    }
}

/// Ends the inputs for which the bytes reach past the terminator of a symbolic argument.
pub(crate) fn check_string_end(
    machine: &mut Machine,
    origin: Origin,
    (pointer, size): (&Value, &Value),
    access: Access,
) -> Flow {
    let object = machine.state.process.memory.object(origin);
    let Some(string) = object.restrictions().and_then(|it| it.string.as_ref()) else {
        return Ok(());
    };
    let end = machine
        .algebra()
        .offset(&extent::offset_in(machine, object, pointer), &size.bare());
    let known = object.unchecked_size().saturating_sub(1);
    let characters = known..end.bounds().1.min(object.capacity).saturating_sub(1);
    let is_inside = is_unterminated_before(machine, string, characters, &end);
    machine.check(&is_inside, ForkCause::MemoryAccess, |faulty| {
        let fault = Fault::memory("access past the terminator of an argument");
        faults::with_attempt(faulty, fault, (pointer, size), access, origin)
    })?;
    if let Some(end) = end.word().filter(|end| *end > known + 1) {
        machine
            .state
            .process
            .memory
            .object_mut(origin)
            .extend_string_to(end);
    }
    Ok(())
}

/// Whether none of the `characters` of `string` that lie before the last byte below `end` is zero.
fn is_unterminated_before(
    machine: &Machine,
    string: &Contents,
    characters: std::ops::Range<u64>,
    end: &Value,
) -> Value {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    characters.fold(true.into(), |all, at| {
        let goes_on = algebra.compare(CompareOp::Ne, 8, &string.load(algebra, at, 1), &Value::ZERO);
        let is_unneeded = algebra.compare(CompareOp::Ule, width, end, &Value::Word(at + 1));
        let is_fine = algebra.binary(BinaryOp::Or, 1, &goes_on, &is_unneeded);
        algebra.binary(BinaryOp::And, 1, &all, &is_fine)
    })
}

/// Lifts whatever bars the offsets from `start` up to `end`, and puts `barrier` there instead.
pub(crate) fn set_barrier(
    machine: &mut Machine,
    barriers: &mut Barriers,
    (start, end): (&Value, &Value),
    barrier: Option<Barrier>,
) -> Flow {
    if is_surely_at_most(machine, end, start)? {
        return Ok(());
    }
    for old in Vec::from_iter(barriers.near(start.bounds().0, end.bounds().1)) {
        if is_surely_at_most(machine, &old.end, start)?
            || is_surely_at_most(machine, end, &old.start)?
        {
            continue;
        }
        barriers.remove(&old);
        let before = Barred {
            end: in_order(machine, &old.end, start)?.0,
            ..old.clone()
        };
        let after = Barred {
            start: in_order(machine, &old.start, end)?.1,
            ..old
        };
        for part in [before, after] {
            if !is_surely_at_most(machine, &part.end, &part.start)? {
                barriers.insert(part);
            }
        }
    }
    if let Some(barrier) = barrier {
        let (start, end) = (start.clone(), end.clone());
        barriers.insert(Barred {
            start,
            end,
            barrier,
        });
    }
    Ok(())
}

/// Whether any of `barriers` holds the byte at `offset`.
pub(crate) fn is_barred(machine: &Machine, barriers: &Barriers, offset: &Value) -> Value {
    let (algebra, (least, most)) = (machine.algebra(), offset.bounds());
    let end = algebra.offset_by(offset, 1);
    let ranges = barriers.near(least, most.saturating_add(1));
    ranges.fold(false.into(), |any, range| {
        algebra.binary(
            BinaryOp::Or,
            1,
            &any,
            &range.overlaps(algebra, offset, &end),
        )
    })
}

/// Whether the check that `barrier` belongs to is on.
pub(crate) fn enforces(machine: &Machine, barrier: Barrier) -> bool {
    machine.semantics().checks.has(match barrier {
        Barrier::Poisoned | Barrier::ArrayCookie => Check::Poisoned,
        Barrier::SpareCapacity => Check::Container,
        _ => Check::PageProtection,
    })
}

fn is_surely_at_most(machine: &mut Machine, lhs: &Value, rhs: &Value) -> Flow<bool> {
    let holds = machine
        .algebra()
        .compare(CompareOp::Ule, machine.pointer_width(), lhs, rhs);
    match holds.as_term() {
        Some(condition) => machine.must_hold(condition),
        None => Ok(holds.word() == Some(1)),
    }
}

/// The lesser and the greater of two offsets, with no if-then-else if the path has one order.
pub(crate) fn in_order(machine: &mut Machine, one: &Value, other: &Value) -> Flow<(Value, Value)> {
    if is_surely_at_most(machine, one, other)? {
        return Ok((one.clone(), other.clone()));
    }
    if is_surely_at_most(machine, other, one)? {
        return Ok((other.clone(), one.clone()));
    }
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let is_less = algebra.compare(CompareOp::Ult, width, one, other);
    Ok((
        algebra.select(width, &is_less, one, other),
        algebra.select(width, &is_less, other, one),
    ))
}
