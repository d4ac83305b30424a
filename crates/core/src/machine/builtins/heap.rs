//! `malloc`, `free` and their kin.

use klee_basic::CompareOp;
use klee_memory::Allocator::{self, Kernel, Malloc, System};
use klee_memory::{Blank, Value};

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::{Event, ForkCause};
use crate::machine::memory::{self, Size};
use crate::machine::{Machine, errno, frames, harness, losses};
use crate::stop::Flow;

pub(super) const DEFAULT_ALIGNMENT: u64 = 16;
const PAGE_SIZE: u64 = 4096;
/// `realloc` never copies more bytes than this.
const LONGEST_COPY: u64 = 1 << 20;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["malloc", "__libc_malloc"], 1, |machine, args| {
        malloc(machine, args, &args.get(0), DEFAULT_ALIGNMENT)
    }),
    Builtin::new(&["valloc"], 1, |machine, args| {
        malloc(machine, args, &args.get(0), PAGE_SIZE)
    }),
    Builtin::new(
        &["memalign", "aligned_alloc"],
        2,
        |machine, args| match alignment(machine, &args.get(0))? {
            Some(align) => malloc(machine, args, &args.get(1), align),
            None => fail(machine, libc::EINVAL),
        },
    ),
    // The POSIX model stands for the kernel, so it never uses the program's allocator.
    Builtin::new(&["__klee_allocate_pages"], 1, |machine, args| {
        allocate_block(machine, args, System, &args.get(0), PAGE_SIZE, Blank::Zero)
    }),
    Builtin::new(&["__klee_malloc"], 1, |machine, args| {
        allocate_block(
            machine,
            args,
            System,
            &args.get(0),
            DEFAULT_ALIGNMENT,
            machine.image.fresh_memory(),
        )
    }),
    Builtin::new(&["__klee_calloc"], 2, |machine, args| {
        calloc(machine, args, System)
    }),
    Builtin::new(&["__klee_realloc"], 2, |machine, args| {
        realloc(machine, args, System, &args.get(1))
    }),
    Builtin::new(&["__klee_free"], 1, |machine, args| {
        free(machine, args, System)
    }),
    Builtin::new(&["__klee_kernel_malloc"], 1, |machine, args| {
        let blank = machine.image.fresh_memory();
        allocate_block(
            machine,
            args,
            Kernel,
            &args.get(0),
            DEFAULT_ALIGNMENT,
            blank,
        )
    }),
    Builtin::new(&["__klee_kernel_calloc"], 2, |machine, args| {
        calloc(machine, args, Kernel)
    }),
    Builtin::new(&["__klee_kernel_realloc"], 2, |machine, args| {
        realloc(machine, args, Kernel, &args.get(1))
    }),
    Builtin::new(&["__klee_kernel_free"], 1, |machine, args| {
        free(machine, args, Kernel)
    }),
    Builtin::new(&["posix_memalign"], 3, posix_memalign),
    Builtin::new(&["calloc", "__libc_calloc"], 2, |machine, args| {
        calloc(machine, args, Malloc)
    }),
    Builtin::new(&["realloc", "__libc_realloc"], 2, |machine, args| {
        realloc(machine, args, Malloc, &args.get(1))
    }),
    Builtin::new(&["reallocarray"], 3, |machine, args| {
        realloc(
            machine,
            args,
            Malloc,
            &memory::product(machine, &args.get(1), &args.get(2)),
        )
    }),
    Builtin::new(&["free", "__libc_free"], 1, |machine, args| {
        free(machine, args, Malloc)
    }),
    Builtin::new(&["malloc_usable_size"], 1, |machine, args| {
        let block = memory::block_at(machine, &args.get(0), "malloc_usable_size")?;
        Ok(args.result(block.map_or(Value::ZERO, |origin| {
            machine.state.process.memory.object(origin).size()
        })))
    }),
];

fn fail(machine: &mut Machine, error: i32) -> Flow<Returned> {
    errno::set_errno(machine, error)?;
    Ok(Returned::NULL)
}

/// Rounded up to a power of two, as glibc does.
pub(super) fn alignment(machine: &mut Machine, requested: &Value) -> Flow<Option<u64>> {
    let requested = machine.concretize(requested, "alignment")?;
    Ok(machine
        .example_word(&requested)
        .checked_next_power_of_two()
        .filter(|align| *align <= 1 << 30))
}

/// Gives the size to allocate, or `None` on the paths where a C allocation fails.
fn block_size(machine: &mut Machine, allocator: Allocator, size: &Value) -> Flow<Option<Size>> {
    if !matches!(allocator, System | Kernel) {
        harness::check_allocation_limit(machine, size)?;
    }
    let is_empty =
        machine
            .algebra()
            .compare(CompareOp::Eq, machine.pointer_width(), size, &Value::ZERO);
    if machine.semantics().null_on_zero_malloc
        && machine.decide_on(&is_empty, ForkCause::Allocation)?
    {
        return Ok(None);
    }
    let Some(size) = memory::object_size(machine, size)? else {
        machine.notice(Event::Note(&"found huge malloc, returning 0"));
        return Ok(None);
    };
    if machine.semantics().malloc_may_fail
        && machine.running_body().policy.allocations_may_fail
        && !machine.is_on_trial()
    {
        let mut failed = machine.sibling(ForkCause::Allocation);
        let mut failing = machine.on(&mut failed);
        errno::set_errno(&mut failing, libc::ENOMEM)?;
        losses::note_failed_call(&mut failing, "allocation".into());
        // `posix_memalign` returns its error; the others return a pointer.
        let returns_error = frames::pending_call(&failing)
            .results
            .first()
            .is_some_and(|(_, scalar)| scalar.class == klee_ir::ScalarClass::Integer);
        frames::complete_call(
            &mut failing,
            &[(
                Value::Word(if returns_error {
                    libc::ENOMEM as u64
                } else {
                    0
                }),
                64,
            )],
        );
        machine.spawn(failed);
    }
    Ok(Some(size))
}

fn malloc(machine: &mut Machine, args: &Arguments, size: &Value, align: u64) -> Flow<Returned> {
    allocate_block(
        machine,
        args,
        Malloc,
        size,
        align,
        machine.image.fresh_memory(),
    )
}

fn calloc(machine: &mut Machine, args: &Arguments, allocator: Allocator) -> Flow<Returned> {
    let size = memory::product(machine, &args.get(0), &args.get(1));
    allocate_block(
        machine,
        args,
        allocator,
        &size,
        DEFAULT_ALIGNMENT,
        Blank::Zero,
    )
}

fn allocate_block(
    machine: &mut Machine,
    args: &Arguments,
    allocator: Allocator,
    size: &Value,
    align: u64,
    blank: Blank,
) -> Flow<Returned> {
    match block_size(machine, allocator, size)? {
        Some(size) => Ok(args
            .result(memory::allocate_on_heap(machine, allocator, size, align, blank)?.pointer())),
        None => fail(machine, libc::ENOMEM),
    }
}

fn posix_memalign(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (width, requested) = (
        machine.pointer_width(),
        machine.concretize(&args.get(1), "alignment")?,
    );
    let align = machine.example_word(&requested);
    if !align.is_power_of_two() || align < u64::from(width / 8) {
        return Ok(Returned::word(libc::EINVAL as u64));
    }
    let target = memory::resolve(
        machine,
        &args.get(0),
        &Value::Word((width / 8).into()),
        klee_memory::Access::Write,
    )?;
    let Some(size) = block_size(machine, Malloc, &args.get(2))? else {
        return Ok(Returned::word(libc::ENOMEM as u64));
    };
    let pointer =
        memory::allocate_on_heap(machine, Malloc, size, align, machine.image.fresh_memory())?
            .pointer();
    memory::store_to(machine, &target, width, &pointer);
    Ok(Returned::word(0))
}

pub(super) fn free(
    machine: &mut Machine,
    args: &Arguments,
    allocator: Allocator,
) -> Flow<Returned> {
    if let Some(origin) = memory::releasable_block(machine, &args.get(0), allocator, "free")? {
        let at = machine.image.allocating_pc(machine.state.thread());
        memory::release_block(machine, origin, at, None);
    }
    Ok(Returned::Nothing)
}

/// Always moves the block, so that a stale pointer is caught whatever the sizes.
fn realloc(
    machine: &mut Machine,
    args: &Arguments,
    allocator: Allocator,
    size: &Value,
) -> Flow<Returned> {
    let is_empty =
        machine
            .algebra()
            .compare(CompareOp::Eq, machine.pointer_width(), size, &Value::ZERO);
    if !machine.semantics().realloc_null_allocates
        && machine.decide_on(&is_empty, ForkCause::Reallocation)?
    {
        free(machine, args, allocator)?;
        return Ok(Returned::NULL);
    }
    let Some(old) = memory::releasable_block(machine, &args.get(0), allocator, "realloc")? else {
        let blank = machine.image.fresh_memory();
        return allocate_block(machine, args, allocator, size, DEFAULT_ALIGNMENT, blank);
    };
    let at = machine.image.allocating_pc(machine.state.thread());
    if machine.decide_on(&is_empty, ForkCause::Reallocation)? {
        memory::release_block(machine, old, at, None);
        return Ok(Returned::NULL);
    }
    let Some(size) = block_size(machine, allocator, size)? else {
        return fail(machine, libc::ENOMEM);
    };
    let source = machine.state.process.memory.object(old);
    let (contents, kept) = (source.contents.clone(), source.capacity.min(size.capacity));
    let is_all_kept = kept == source.capacity;
    let object = memory::allocate_on_heap(
        machine,
        allocator,
        size,
        DEFAULT_ALIGNMENT,
        machine.image.fresh_memory(),
    )?;
    // Taking the contents over is free. What it leaves past the kept bytes is unspecified anyway.
    if kept > LONGEST_COPY || (is_all_kept && contents.blank() == object.contents.blank()) {
        object.contents = contents;
    } else {
        object.contents.copy_from(0, &contents, 0, kept);
    }
    let (origin, pointer) = (object.origin, object.pointer());
    memory::release_block(machine, old, at, Some(origin));
    Ok(args.result(pointer))
}
