//! `malloc`, `free` and their kin.

use klee_basic::CompareOp;

use super::{Arguments, Builtin, Returned};
use crate::executor::{Executor, ForkCause, Size};
use crate::memory::Allocator::{Malloc, System};
use crate::memory::{Allocator, Blank};
use crate::stop::Flow;
use crate::value::Value;

pub(super) const DEFAULT_ALIGNMENT: u64 = 16;
const PAGE_SIZE: u64 = 4096;
/// `realloc` never copies more bytes than this.
const LONGEST_COPY: u64 = 1 << 20;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["malloc"], 1, |executor, args| {
        malloc(executor, args, &args.get(0), DEFAULT_ALIGNMENT)
    }),
    Builtin::new(&["valloc"], 1, |executor, args| {
        malloc(executor, args, &args.get(0), PAGE_SIZE)
    }),
    Builtin::new(
        &["memalign", "aligned_alloc"],
        2,
        |executor, args| match alignment(executor, &args.get(0))? {
            Some(align) => malloc(executor, args, &args.get(1), align),
            None => fail(executor, libc::EINVAL),
        },
    ),
    // The POSIX model stands for the kernel, so it never uses the program's allocator.
    Builtin::new(&["__klee_allocate_pages"], 1, |executor, args| {
        allocate_block(executor, args, System, &args.get(0), PAGE_SIZE, Blank::Zero)
    }),
    Builtin::new(&["__klee_malloc"], 1, |executor, args| {
        allocate_block(
            executor,
            args,
            System,
            &args.get(0),
            DEFAULT_ALIGNMENT,
            executor.engine.fresh_memory(),
        )
    }),
    Builtin::new(&["__klee_calloc"], 2, |executor, args| {
        calloc(executor, args, System)
    }),
    Builtin::new(&["__klee_realloc"], 2, |executor, args| {
        realloc(executor, args, System, &args.get(1))
    }),
    Builtin::new(&["__klee_free"], 1, |executor, args| {
        free(executor, args, System)
    }),
    Builtin::new(&["posix_memalign"], 3, posix_memalign),
    Builtin::new(&["calloc"], 2, |executor, args| {
        calloc(executor, args, Malloc)
    }),
    Builtin::new(&["realloc"], 2, |executor, args| {
        realloc(executor, args, Malloc, &args.get(1))
    }),
    Builtin::new(&["reallocarray"], 3, |executor, args| {
        realloc(
            executor,
            args,
            Malloc,
            &executor.product(&args.get(1), &args.get(2)),
        )
    }),
    Builtin::new(&["free"], 1, |executor, args| free(executor, args, Malloc)),
    Builtin::new(&["malloc_usable_size"], 1, |executor, args| {
        let block = executor.block_at(&args.get(0), "malloc_usable_size")?;
        Ok(args.result(block.map_or(Value::ZERO, |origin| {
            executor.state.memory.object(origin).size()
        })))
    }),
];

fn fail(executor: &mut Executor, error: i32) -> Flow<Returned> {
    executor.set_errno(error)?;
    Ok(Returned::NULL)
}

/// Rounded up to a power of two, as glibc does.
pub(super) fn alignment(executor: &mut Executor, requested: &Value) -> Flow<Option<u64>> {
    let requested = executor.concretize(requested, "alignment")?;
    Ok(executor
        .example_word(&requested)
        .checked_next_power_of_two()
        .filter(|align| *align <= 1 << 30))
}

/// `None` on the paths where a C allocation fails.
fn block_size(executor: &mut Executor, allocator: Allocator, size: &Value) -> Flow<Option<Size>> {
    if allocator != System {
        executor.check_allocation_limit(size)?;
    }
    let is_empty =
        executor
            .algebra()
            .compare(CompareOp::Eq, executor.pointer_width(), size, &Value::ZERO);
    if executor.semantics().null_on_zero_malloc
        && executor.decide_on(&is_empty, ForkCause::Allocation)?
    {
        return Ok(None);
    }
    let Some(size) = executor.object_size(size)? else {
        executor
            .engine
            .console
            .note("found huge malloc, returning 0");
        return Ok(None);
    };
    if executor.semantics().malloc_may_fail
        && executor.running_body().policy.allocations_may_fail
        && !executor.is_on_trial()
    {
        let mut failed = executor.sibling(ForkCause::Allocation);
        let mut failing = executor.on(&mut failed);
        failing.set_errno(libc::ENOMEM)?;
        failing.note_failed_call("allocation".into());
        // `posix_memalign` returns its error; the others return a pointer.
        let returns_error = failing
            .pending_call()
            .results
            .first()
            .is_some_and(|(_, scalar)| scalar.class == klee_ir::ScalarClass::Integer);
        failing.complete_call(&[(
            Value::Word(if returns_error {
                libc::ENOMEM as u64
            } else {
                0
            }),
            64,
        )]);
        executor.spawn(failed);
    }
    Ok(Some(size))
}

fn malloc(executor: &mut Executor, args: &Arguments, size: &Value, align: u64) -> Flow<Returned> {
    allocate_block(
        executor,
        args,
        Malloc,
        size,
        align,
        executor.engine.fresh_memory(),
    )
}

fn calloc(executor: &mut Executor, args: &Arguments, allocator: Allocator) -> Flow<Returned> {
    let size = executor.product(&args.get(0), &args.get(1));
    allocate_block(
        executor,
        args,
        allocator,
        &size,
        DEFAULT_ALIGNMENT,
        Blank::Zero,
    )
}

fn allocate_block(
    executor: &mut Executor,
    args: &Arguments,
    allocator: Allocator,
    size: &Value,
    align: u64,
    blank: Blank,
) -> Flow<Returned> {
    match block_size(executor, allocator, size)? {
        Some(size) => Ok(args.result(
            executor
                .allocate_on_heap(allocator, size, align, blank)?
                .pointer(),
        )),
        None => fail(executor, libc::ENOMEM),
    }
}

fn posix_memalign(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (width, requested) = (
        executor.pointer_width(),
        executor.concretize(&args.get(1), "alignment")?,
    );
    let align = executor.example_word(&requested);
    if !align.is_power_of_two() || align < u64::from(width / 8) {
        return Ok(Returned::word(libc::EINVAL as u64));
    }
    let target = executor.resolve(
        &args.get(0),
        &Value::Word((width / 8).into()),
        crate::executor::Access::Write,
    )?;
    let Some(size) = block_size(executor, Malloc, &args.get(2))? else {
        return Ok(Returned::word(libc::ENOMEM as u64));
    };
    let pointer = executor
        .allocate_on_heap(Malloc, size, align, executor.engine.fresh_memory())?
        .pointer();
    executor.store_to(&target, width, &pointer);
    Ok(Returned::word(0))
}

pub(super) fn free(
    executor: &mut Executor,
    args: &Arguments,
    allocator: Allocator,
) -> Flow<Returned> {
    if let Some(origin) = executor.releasable_block(&args.get(0), allocator, "free")? {
        let at = executor.engine.user_pc(executor.state);
        executor.release_block(origin, at, None);
    }
    Ok(Returned::Nothing)
}

/// Always moves the block, so that a stale pointer is caught whatever the sizes.
fn realloc(
    executor: &mut Executor,
    args: &Arguments,
    allocator: Allocator,
    size: &Value,
) -> Flow<Returned> {
    let is_empty =
        executor
            .algebra()
            .compare(CompareOp::Eq, executor.pointer_width(), size, &Value::ZERO);
    if !executor.semantics().realloc_null_allocates
        && executor.decide_on(&is_empty, ForkCause::Reallocation)?
    {
        free(executor, args, allocator)?;
        return Ok(Returned::NULL);
    }
    let Some(old) = executor.releasable_block(&args.get(0), allocator, "realloc")? else {
        let blank = executor.engine.fresh_memory();
        return allocate_block(executor, args, allocator, size, DEFAULT_ALIGNMENT, blank);
    };
    let at = executor.engine.user_pc(executor.state);
    if executor.decide_on(&is_empty, ForkCause::Reallocation)? {
        executor.release_block(old, at, None);
        return Ok(Returned::NULL);
    }
    let Some(size) = block_size(executor, allocator, size)? else {
        return fail(executor, libc::ENOMEM);
    };
    let source = executor.state.memory.object(old);
    let (contents, kept) = (source.contents.clone(), source.capacity.min(size.capacity));
    let is_all_kept = kept == source.capacity;
    let object = executor.allocate_on_heap(
        allocator,
        size,
        DEFAULT_ALIGNMENT,
        executor.engine.fresh_memory(),
    )?;
    // Taking the contents over is free. What it leaves past the kept bytes is unspecified anyway.
    if kept > LONGEST_COPY || (is_all_kept && contents.blank() == object.contents.blank()) {
        object.contents = contents;
    } else {
        object.contents.copy_from(0, &contents, 0, kept);
    }
    let (origin, pointer) = (object.origin, object.pointer());
    executor.release_block(old, at, Some(origin));
    Ok(args.result(pointer))
}
