//! What the POSIX model tells the engine of the process: the protection of its pages, where its
//! arguments end, the size of its stack, and whether a signal may come (`runtime/posix/engine.h`).

use super::{Arguments, Builtin, Returned};
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::memory::Barrier;
use crate::stop::Flow;
use crate::value::Value;

/// The runtime's `enum PageAccess`, in order.
const PAGE_BARRIERS: [Option<Barrier>; 5] = [
    None,
    Some(Barrier::ReadOnlyPage),
    Some(Barrier::InaccessiblePage),
    Some(Barrier::UnmappedPage),
    Some(Barrier::PagePastEnd),
];

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_protect"], 3, protect),
    Builtin::new(&["__klee_override_protection"], 1, |executor, args| {
        let is_on = executor.example_word(&args.resized(0, 1)) != 0;
        executor.state.extras_mut().checking.overrides_protection = is_on;
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_end_at_terminator"], 1, |executor, args| {
        let address = executor.example_word(&args.get(0));
        let string = executor
            .state
            .memory
            .at_address(address)
            .map(|it| it.origin);
        if let Some(origin) = string.filter(|_| executor.semantics().checks.has(Check::ArgumentEnd))
        {
            let object = executor.state.memory.object_mut(origin);
            // Natively the kernel makes it, and no line of code.
            object.allocated_at = None;
            let contents = object.contents.clone();
            object.restrict(|restrictions| restrictions.string = Some(contents));
        }
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_set_stack_size"], 1, |executor, args| {
        let size = executor.concretize(&args.get(0), "size of a stack")?;
        executor.set_stack_size(executor.example_word(&size));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_expect_signal"], 0, |executor, _| {
        if !executor.state.extras().checking.expects_signal {
            executor.state.extras_mut().checking.expects_signal = true;
        }
        Ok(Returned::Nothing)
    }),
];

/// Sets the access to the part of each object that lies in the range.
fn protect(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    if !executor.semantics().checks.has(Check::PageProtection) || args.get(1) == Value::ZERO {
        return Ok(Returned::Nothing);
    }
    let (algebra, length) = (executor.algebra(), args.get(1).bare());
    let first = executor.split_word(&args.get(0), ForkCause::ResolvePointer)?;
    let access = executor.split_word(&args.resized(2, 32), ForkCause::Call)?;
    let barrier = PAGE_BARRIERS.get(access as usize).copied().flatten();
    // Only a mapping has a symbolic length, and it is one object.
    let mut last = first.saturating_add(length.word().unwrap_or(1).saturating_sub(1));
    let mut changes = Vec::new();
    while let Some(object) = executor.state.memory.nearest_below(last)
        && first < object.address + object.capacity
    {
        let (origin, address, size) = (object.origin, object.address, object.size());
        let mut pages = object
            .restrictions()
            .map(|it| it.pages.clone())
            .unwrap_or_default();
        if object.is_read_only {
            // The flag keeps reads fast, but can only stand for all pages alike.
            executor.set_barrier(
                &mut pages,
                (&Value::ZERO, &size),
                Some(Barrier::ReadOnlyPage),
            )?;
        }
        let start = Value::Word(first.saturating_sub(address));
        let end = algebra.offset_by(&length, first.wrapping_sub(address) as i64);
        let (end, _) = executor.in_order(&end, &size)?;
        let is_whole = start == Value::ZERO && end == size;
        let is_read_only = is_whole && barrier == Some(Barrier::ReadOnlyPage);
        executor.set_barrier(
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
        let object = executor.state.memory.object_mut(origin);
        object.is_read_only = is_read_only;
        object.restrict(|restrictions| restrictions.pages = pages);
    }
    Ok(Returned::Nothing)
}
