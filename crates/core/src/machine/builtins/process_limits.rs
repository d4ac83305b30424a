//! What the POSIX model tells the engine of the process: the protection of its pages, where its
//! arguments end, the size of its stack, and whether a signal may come (`runtime/posix/engine.h`).

use klee_memory::{Barrier, Value};

use super::declaration::{Arguments, Builtin, Returned};
use crate::config::Check;
use crate::event::ForkCause;
use crate::machine::{Machine, memory, stack};
use crate::stop::Flow;

/// The runtime's `enum PageAccess`, in order.
const PAGE_BARRIERS: [Option<Barrier>; 5] = [
    None,
    Some(Barrier::ReadOnlyPage),
    Some(Barrier::InaccessiblePage),
    Some(Barrier::UnmappedPage),
    Some(Barrier::PagePastEnd),
];

const SIGSEGV: u64 = 11;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_protect"], 3, protect),
    Builtin::new(&["__klee_override_protection"], 1, |machine, args| {
        let is_on = machine.example_word(&args.resized(0, 1)) != 0;
        machine
            .state
            .process
            .extras
            .make_mut()
            .checking
            .overrides_protection = is_on;
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_end_at_terminator"], 1, |machine, args| {
        let address = machine.example_word(&args.get(0));
        let string = machine
            .state
            .process
            .memory
            .at_address(address)
            .map(|it| it.origin);
        if let Some(origin) = string.filter(|_| machine.semantics().checks.has(Check::ArgumentEnd))
        {
            let object = machine.state.process.memory.object_mut(origin);
            // Natively the kernel makes it, and no line of code.
            object.allocated_at = None;
            let contents = object.contents.clone();
            object.restrict(|restrictions| restrictions.string = Some(contents));
        }
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_set_stack_size"], 1, |machine, args| {
        let size = machine.concretize(&args.get(0), "size of a stack")?;
        stack::set_stack_size(machine, machine.example_word(&size));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_expect_signal"], 1, |machine, args| {
        let is_page_fault = args.resized(0, 32).word() == Some(SIGSEGV);
        let extras = &mut machine.state.process.extras;
        if !extras.checking.expects_signal || is_page_fault {
            let checking = &mut extras.make_mut().checking;
            checking.expects_signal = true;
            checking.handles_page_faults |= is_page_fault;
        }
        Ok(Returned::Nothing)
    }),
];

/// Sets the access to the part of each object that lies in the range.
fn protect(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    if !machine.semantics().checks.has(Check::PageProtection) || args.get(1) == Value::ZERO {
        return Ok(Returned::Nothing);
    }
    let (algebra, length) = (machine.algebra(), args.get(1).bare());
    let first = machine.split_word(&args.get(0), ForkCause::ResolvePointer)?;
    let access = machine.split_word(&args.resized(2, 32), ForkCause::Call)?;
    let barrier = PAGE_BARRIERS.get(access as usize).copied().flatten();
    // Only a mapping has a symbolic length, and it is one object.
    let mut last = first.saturating_add(length.word().unwrap_or(1).saturating_sub(1));
    let mut changes = Vec::new();
    while let Some(object) = machine.state.process.memory.nearest_below(last)
        && first < object.address + object.capacity
    {
        let (origin, address, size) = (object.origin, object.address, object.size());
        let mut pages = object
            .restrictions()
            .map(|it| it.pages.clone())
            .unwrap_or_default();
        if object.is_read_only {
            // The flag keeps reads fast, but can only stand for all pages alike.
            memory::set_barrier(
                machine,
                &mut pages,
                (&Value::ZERO, &size),
                Some(Barrier::ReadOnlyPage),
            )?;
        }
        let start = Value::Word(first.saturating_sub(address));
        let end = algebra.offset_by(&length, first.wrapping_sub(address) as i64);
        let (end, _) = memory::in_order(machine, &end, &size)?;
        let is_whole = start == Value::ZERO && end == size;
        let is_read_only = is_whole && barrier == Some(Barrier::ReadOnlyPage);
        memory::set_barrier(
            machine,
            &mut pages,
            (&start, &end),
            barrier.filter(|_| !is_read_only),
        )?;
        changes.push((origin, pages, is_read_only));
        let Some(below) = address.checked_sub(1) else {
            break;
        };
        last = below;
    }
    for (origin, pages, is_read_only) in changes {
        let object = machine.state.process.memory.object_mut(origin);
        object.is_read_only = is_read_only;
        object.restrict(|restrictions| restrictions.pages = pages);
    }
    Ok(Returned::Nothing)
}
