//! Heap blocks: making one, finding the one that a pointer names, and releasing it.
//!
//! Invariant: only the start of a live block names it, and only its own allocator releases it.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::Pc;
use klee_memory::{Allocator, Blank, Object, ObjectKind, Origin, Provenance, Status, Value};

use super::allocate::{self, Size};
use super::resolve;
use crate::config::Check;
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::machine::{Machine, host_memory};
use crate::stop::{Detail, Fault, Flow};

/// A leak is reported with this many frames of its allocation.
const ALLOCATION_FRAMES: usize = 16;

/// The names of the function that allocates, and of the one that releases.
fn names_of(allocator: Allocator) -> (&'static str, &'static str) {
    match allocator {
        Allocator::Malloc => ("malloc", "free"),
        Allocator::New => ("new", "delete"),
        Allocator::NewArray => ("new[]", "delete[]"),
        Allocator::System | Allocator::Kernel => ("the system", "munmap"),
    }
}

pub(crate) fn allocate_on_heap<'m>(
    machine: &'m mut Machine,
    allocator: Allocator,
    size: Size,
    align: u64,
    blank: Blank,
) -> Flow<&'m mut Object> {
    let kind = ObjectKind::Heap(allocator);
    let is_programs = || {
        !matches!(allocator, Allocator::System | Allocator::Kernel)
            && machine.state.thread().frames.iter().rev().any(|frame| {
                let body = machine.image.program.functions[frame.function]
                    .body
                    .as_ref();
                body.is_some_and(|body| body.policy.checks_leaks)
            })
    };
    if !machine.semantics().checks.has(Check::Leak) || !is_programs() {
        return allocate::allocate(machine, kind, size, align, blank);
    }
    let origin = allocate::allocate(machine, kind, size, align, blank)?.origin;
    let positions = machine.state.thread().positions();
    let stack = positions
        .map(|(_, pc)| pc)
        .take(ALLOCATION_FRAMES)
        .collect();
    machine
        .state
        .process
        .extras
        .make_mut()
        .checking
        .allocation_stacks
        .insert_mut(origin, stack);
    if machine.state.process.extras.checking.leak_suspensions > 0 {
        excuse_block(machine, origin);
    }
    Ok(machine.state.process.memory.object_mut(origin))
}

pub(crate) fn release_block(
    machine: &mut Machine,
    origin: Origin,
    at: Pc,
    moved_to: Option<Origin>,
) {
    machine.state.process.memory.free(origin, at, moved_to);
    if machine
        .state
        .process
        .extras
        .checking
        .allocation_stacks
        .contains_key(&origin)
    {
        machine
            .state
            .process
            .extras
            .make_mut()
            .checking
            .allocation_stacks
            .remove_mut(&origin);
    }
}

/// The live object that starts at `pointer`, or `None` if that is null. Anything else faults.
pub(crate) fn block_at(
    machine: &mut Machine,
    pointer: &Value,
    operation: &str,
) -> Flow<Option<Origin>> {
    let pointer = resolve::settle(machine, pointer)?;
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let points_to =
        |address| algebra.compare(CompareOp::Eq, width, &pointer, &Value::Word(address));
    let origin = match pointer.provenance() {
        Provenance::Object(origin) if machine.semantics().checks.has(Check::PointerOrigin) => {
            Some(resolve::follow_reallocations(machine, origin, &pointer)?)
        }
        _ => None,
    };
    loop {
        let address = machine.example_word(&pointer);
        host_memory::import_if_host_memory(machine, address)?;
        let may_be_meant = |object: &&Object| {
            object.is_live() && origin.is_none_or(|origin| origin == object.origin)
        };
        let block = machine
            .state
            .process
            .memory
            .at_address(address)
            .filter(|object| object.address == address)
            .filter(may_be_meant)
            .map(|object| object.origin);
        if block.is_some() || address == 0 {
            let cause = match (address, operation) {
                (0, "free") => ForkCause::Release,
                (0, "realloc") => ForkCause::Reallocation,
                _ => ForkCause::ResolvePointer,
            };
            if machine.decide_on(&points_to(address), cause)? {
                return Ok(block);
            }
            continue;
        }
        let Some(candidates) = resolve::objects_in_reach(machine, &pointer, may_be_meant) else {
            let fixed = resolve::fix_wild_pointer(machine, &pointer)?;
            return block_at(machine, &fixed, operation);
        };
        let starts = candidates.iter().map(|object| points_to(object.address));
        let is_valid = starts.fold(points_to(0), |any, is_start| {
            algebra.binary(BinaryOp::Or, 1, &any, &is_start)
        });
        machine.check(&is_valid, ForkCause::ResolvePointer, |faulty| {
            invalid_block(faulty, &pointer, origin, operation)
        })?;
    }
}

/// Gives the block that the pointer points to, and faults unless `releaser` may release it.
pub(crate) fn releasable_block(
    machine: &mut Machine,
    pointer: &Value,
    releaser: Allocator,
    operation: &str,
) -> Flow<Option<Origin>> {
    let Some(origin) = block_at(machine, pointer, operation)? else {
        return Ok(None);
    };
    let message = match machine.state.process.memory.object(origin).kind {
        // Which allocator a native library used is not known.
        ObjectKind::Heap(_) if origin.is_placed() => return Ok(Some(origin)),
        ObjectKind::Heap(allocator)
            if allocator == releaser || !machine.semantics().checks.has(Check::Deallocator) =>
        {
            return Ok(Some(origin));
        }
        ObjectKind::Heap(allocator) => format!(
            "{} of a block from {}",
            names_of(releaser).1,
            names_of(allocator).0
        ),
        ObjectKind::Local => "free of alloca".into(),
        ObjectKind::Global(_) | ObjectKind::Static => "free of global".into(),
    };
    let detail = Detail::Address {
        address: pointer.term(machine.terms(), machine.pointer_width()),
        origin: Some(origin),
    };
    Err(Fault::new(FaultKind::Free, message)
        .with_detail(detail)
        .into())
}

fn invalid_block(
    machine: &Machine,
    pointer: &Value,
    origin: Option<Origin>,
    operation: &str,
) -> Fault {
    let address = machine.example_word(pointer);
    let is_freed = match machine.state.process.memory.at_address(address) {
        Some(object) => {
            object.address == address && matches!(object.status(), Status::Freed { .. })
        }
        None => origin.is_some_and(|origin| {
            !origin.is_local() && machine.state.process.memory.get(origin).is_none()
        }),
    };
    let message = match (is_freed, operation) {
        (true, "free" | "realloc") => "double free".into(),
        (true, _) => "use after free".into(),
        (false, _) => format!("invalid pointer: {operation}"),
    };
    Fault::memory(&message).with_detail(Detail::Address {
        address: pointer.term(machine.terms(), machine.pointer_width()),
        origin,
    })
}

/// Lets the program keep a block, and whatever it points to, without a pointer to it.
pub(crate) fn excuse_block(machine: &mut Machine, origin: Origin) {
    machine
        .state
        .process
        .extras
        .make_mut()
        .checking
        .excused_blocks
        .insert_mut(origin);
}
