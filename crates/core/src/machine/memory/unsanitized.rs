//! The loads of code under `no_sanitize`.

use klee_basic::{CompareOp, Width};
use klee_memory::{Allocator, Object, ObjectKind, Offset, Provenance, Value};

use super::resolve::{self, Place};
use super::{access, extent};
use crate::event::ForkCause;
use crate::machine::Machine;
use crate::stop::Flow;

/// Under `no_sanitize` a load may end this far past its object. That is the size of the widest
/// vector, whose lanes are loaded one by one.
const UNSANITIZED_OVERHANG: u64 = 64;

const PAGE_SIZE: u64 = 4096;

/// A load that AddressSanitizer does not watch, and that may meet poison or overhang its object.
pub(crate) fn load_unsanitized(
    machine: &mut Machine,
    pointer: &Value,
    width: Width,
) -> Flow<Value> {
    let (pointer, size) = (
        resolve::settle(machine, pointer)?,
        u64::from(width.div_ceil(8)),
    );
    let is_bound_by_pages = |object: &Object| {
        (object.address + object.capacity).is_multiple_of(PAGE_SIZE)
            && object.kind == ObjectKind::Heap(Allocator::System)
            || object.restrictions().is_some_and(|it| !it.pages.is_empty())
    };
    if let Provenance::Object(origin) = pointer.provenance()
        && let Some(object) = machine.state.process.memory.get(origin)
        && object.is_live()
        && !is_bound_by_pages(object)
        && size <= UNSANITIZED_OVERHANG
    {
        let (algebra, overhang) = (machine.algebra(), UNSANITIZED_OVERHANG - size);
        let (offset, last) = (
            extent::offset_in(machine, object, &pointer),
            object.capacity + overhang,
        );
        let limit = algebra.offset_by(&object.size(), overhang as i64);
        let is_near = algebra.compare(CompareOp::Ule, machine.pointer_width(), &offset, &limit);
        if machine.decide_on(&is_near, ForkCause::MemoryAccess)? {
            let offset = match offset.as_term() {
                Some(term) => {
                    let (least, most) = machine.bounds(term)?;
                    Offset::within(term.clone(), least, most.min(last))
                }
                None => Offset::Fixed(machine.example_word(&offset)),
            };
            return Ok(access::load_from(machine, &Place { origin, offset }, width));
        }
    }
    access::load(machine, &pointer, width)
}
