//! The faults of accesses, and the tests that show them best.

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::Term;
use klee_memory::{Access, Object, Origin, Status, Value};
use klee_support::records::finding::Operation;

use super::extent;
use crate::image::missing_variable;
use crate::machine::Machine;
use crate::stop::{Attempt, Detail, Fault};

pub(super) const NULL_PAGE_SIZE: u64 = 4096;

/// AddressSanitizer is sure to see an access this near an object.
const RED_ZONE: u64 = 12;

pub(super) fn access_fault(
    machine: &Machine,
    pointer: &Value,
    size: &Value,
    access: Access,
    origin: Option<Origin>,
) -> Fault {
    let (memory, address) = (&machine.state.process.memory, machine.example_word(pointer));
    let object = match origin {
        Some(origin) => memory.get(origin),
        None => memory.at_address(address),
    };
    if let Some(fault) = object.and_then(|object| missing_variable(machine.image, object)) {
        return fault;
    }
    let message = match (object.map(Object::status), origin) {
        (Some(Status::Freed { .. }), _) => "use after free",
        (Some(Status::OutOfScope), _) => "use after scope",
        (None, Some(origin)) if origin.is_local() => "use after return",
        (None, Some(_)) => "use after free",
        (None, None) if address < NULL_PAGE_SIZE && !pointer.is_symbolic() => "null page access",
        _ => "out of bound pointer",
    };
    let detail = Detail::Address {
        address: pointer.term(machine.terms(), machine.pointer_width()),
        origin,
    };
    let nearby = object.or_else(|| memory.nearest_below(address));
    let fault = Fault {
        attempt: Some(attempt(machine, pointer, size, access, origin)),
        ..Fault::memory(message)
    };
    fault
        .with_detail(detail)
        .preferring(visible_misses(machine, nearby, pointer, size))
}

/// `fault`, as that of an access that lies in the object `origin`.
pub(super) fn with_attempt(
    machine: &Machine,
    fault: Fault,
    (pointer, size): (&Value, &Value),
    access: Access,
    origin: Origin,
) -> Fault {
    let attempt = attempt(machine, pointer, size, access, Some(origin));
    let detail = Detail::Address {
        address: attempt.address.clone(),
        origin: attempt.origin,
    };
    Fault {
        attempt: Some(attempt),
        ..fault.with_detail(detail)
    }
}

pub(super) fn attempt(
    machine: &Machine,
    pointer: &Value,
    size: &Value,
    access: Access,
    origin: Option<Origin>,
) -> Attempt {
    let term = |value: &Value| value.term(machine.terms(), machine.pointer_width());
    Attempt {
        operation: match access {
            Access::Read => Operation::Read,
            Access::Write => Operation::Write,
        },
        address: term(pointer),
        size: Some(term(size)),
        origin,
    }
}

/// The ways to miss that a native run would notice, best first. Far from the object, the
/// access might land in another one.
fn visible_misses(
    machine: &Machine,
    object: Option<&Object>,
    pointer: &Value,
    size: &Value,
) -> Vec<Term> {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let is_within = |value: &Value, first: &Value, count: u64| {
        let distance = algebra.binary(BinaryOp::Sub, width, value, first);
        algebra
            .compare(CompareOp::Ult, width, &distance, &Value::Word(count))
            .term(&algebra.terms, 1)
    };
    let mut misses = Vec::new();
    if let Some(object) = object {
        let offset = extent::offset_in(machine, object, pointer);
        if !object.is_live() {
            misses.push(is_within(&offset, &Value::ZERO, object.capacity));
        }
        let last_byte = algebra.offset_by(&algebra.offset(&offset, size), -1);
        misses.push(is_within(&offset, &object.size(), 1));
        misses.push(is_within(&last_byte, &object.size(), RED_ZONE));
        misses.push(is_within(
            &offset,
            &algebra.offset_by(&Value::ZERO, -(RED_ZONE as i64)),
            RED_ZONE,
        ));
        misses.push(is_within(&offset, &object.size(), 8 * RED_ZONE));
    }
    misses.push(is_within(pointer, &Value::ZERO, NULL_PAGE_SIZE));
    misses
}
