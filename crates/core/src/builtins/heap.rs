//! `malloc`, `new` and their kin.

use klee_basic::CompareOp;
use klee_module::ir::Pc;

use super::{Arguments, Builtin, Detour, Returned};
use crate::executor::{Executor, ForkCause, Size};
use crate::memory::{Allocator, Blank, Object, ObjectKind, Origin, Status};
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::value::{Provenance, Value};

const DEFAULT_ALIGNMENT: u64 = 16;
const PAGE_SIZE: u64 = 4096;
/// `realloc` never copies more bytes than this.
const LONGEST_COPY: u64 = 1 << 20;
/// A leak is reported with this many frames of its allocation.
const ALLOCATION_FRAMES: usize = 16;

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
    Builtin::new(&["__klee_allocate_pages"], 1, |executor, args| {
        allocate_block(executor, args, &args.get(0), PAGE_SIZE, Blank::Zero)
    }),
    Builtin::new(&["posix_memalign"], 3, posix_memalign),
    Builtin::new(&["calloc"], 2, |executor, args| {
        let size = executor.product(&args.get(0), &args.get(1));
        allocate_block(executor, args, &size, DEFAULT_ALIGNMENT, Blank::Zero)
    }),
    Builtin::new(&["realloc"], 2, |executor, args| {
        realloc(executor, args, &args.get(1))
    }),
    Builtin::new(&["reallocarray"], 3, |executor, args| {
        realloc(
            executor,
            args,
            &executor.product(&args.get(1), &args.get(2)),
        )
    }),
    Builtin::new(&["free"], 1, |executor, args| {
        free(executor, args, Allocator::Malloc)
    }),
    Builtin::new(&["malloc_usable_size"], 1, |executor, args| {
        let block = executor.block_at(&args.get(0), "malloc_usable_size")?;
        Ok(args.result(block.map_or(Value::ZERO, |origin| {
            executor.state.memory.object(origin).size()
        })))
    }),
    Builtin::new(&["_Znwm", "_Znwj"], 1, |executor, args| {
        new(executor, args, Allocator::New, false)
    })
    .with_detour(Detour::Throws),
    Builtin::new(&["_Znam", "_Znaj"], 1, |executor, args| {
        new(executor, args, Allocator::NewArray, false)
    })
    .with_detour(Detour::Throws),
    Builtin::new(
        &["_ZnwmRKSt9nothrow_t", "_ZnwjRKSt9nothrow_t"],
        1,
        |executor, args| new_or_null(executor, args, Allocator::New, false),
    ),
    Builtin::new(
        &["_ZnamRKSt9nothrow_t", "_ZnajRKSt9nothrow_t"],
        1,
        |executor, args| new_or_null(executor, args, Allocator::NewArray, false),
    ),
    Builtin::new(
        &["_ZnwmSt11align_val_t", "_ZnwjSt11align_val_t"],
        2,
        |executor, args| new(executor, args, Allocator::New, true),
    )
    .with_detour(Detour::Throws),
    Builtin::new(
        &["_ZnamSt11align_val_t", "_ZnajSt11align_val_t"],
        2,
        |executor, args| new(executor, args, Allocator::NewArray, true),
    )
    .with_detour(Detour::Throws),
    Builtin::new(
        &[
            "_ZnwmSt11align_val_tRKSt9nothrow_t",
            "_ZnwjSt11align_val_tRKSt9nothrow_t",
        ],
        2,
        |executor, args| new_or_null(executor, args, Allocator::New, true),
    ),
    Builtin::new(
        &[
            "_ZnamSt11align_val_tRKSt9nothrow_t",
            "_ZnajSt11align_val_tRKSt9nothrow_t",
        ],
        2,
        |executor, args| new_or_null(executor, args, Allocator::NewArray, true),
    ),
    Builtin::new(
        &[
            "_ZdlPv",
            "_ZdlPvm",
            "_ZdlPvj",
            "_ZdlPvRKSt9nothrow_t",
            "_ZdlPvSt11align_val_t",
            "_ZdlPvmSt11align_val_t",
            "_ZdlPvjSt11align_val_t",
            "_ZdlPvSt11align_val_tRKSt9nothrow_t",
        ],
        1,
        |executor, args| free(executor, args, Allocator::New),
    ),
    Builtin::new(
        &[
            "_ZdaPv",
            "_ZdaPvm",
            "_ZdaPvj",
            "_ZdaPvRKSt9nothrow_t",
            "_ZdaPvSt11align_val_t",
            "_ZdaPvmSt11align_val_t",
            "_ZdaPvjSt11align_val_t",
            "_ZdaPvSt11align_val_tRKSt9nothrow_t",
        ],
        1,
        |executor, args| free(executor, args, Allocator::NewArray),
    ),
];

fn fail(executor: &mut Executor, error: i32) -> Flow<Returned> {
    executor.set_errno(error)?;
    Ok(Returned::NULL)
}

/// Rounded up to a power of two, as glibc does.
fn alignment(executor: &mut Executor, requested: &Value) -> Flow<Option<u64>> {
    let requested = executor.concretize(requested, "alignment")?;
    Ok(executor
        .example_word(&requested)
        .checked_next_power_of_two()
        .filter(|align| *align <= 1 << 30))
}

/// `None` on the paths where a C allocation fails.
fn block_size(executor: &mut Executor, size: &Value) -> Flow<Option<Size>> {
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
    if executor.semantics().malloc_may_fail && !executor.running_body().is_library {
        let mut failed = executor.sibling(ForkCause::Allocation);
        let mut failing = executor.on(&mut failed);
        failing.set_errno(libc::ENOMEM)?;
        // `posix_memalign` returns its error; the others return a pointer.
        let returns_error = failing
            .pending_call()
            .results
            .first()
            .is_some_and(|(_, scalar)| scalar.class == klee_module::ir::ScalarClass::Integer);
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
    allocate_block(executor, args, size, align, executor.engine.fresh_memory())
}

fn allocate_block(
    executor: &mut Executor,
    args: &Arguments,
    size: &Value,
    align: u64,
    blank: Blank,
) -> Flow<Returned> {
    match block_size(executor, size)? {
        Some(size) => Ok(args.result(
            executor
                .allocate_on_heap(Allocator::Malloc, size, align, blank)?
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
    let Some(size) = block_size(executor, &args.get(2))? else {
        return Ok(Returned::word(libc::ENOMEM as u64));
    };
    let pointer = executor
        .allocate_on_heap(
            Allocator::Malloc,
            size,
            align,
            executor.engine.fresh_memory(),
        )?
        .pointer();
    executor.store_to(&target, width, &pointer);
    Ok(Returned::word(0))
}

fn new_or_null(
    executor: &mut Executor,
    args: &Arguments,
    allocator: Allocator,
    is_aligned: bool,
) -> Flow<Returned> {
    let align = if is_aligned {
        alignment(executor, &args.get(1))?
    } else {
        None
    };
    let Some(size) = executor.object_size(&args.get(0))? else {
        return Ok(Returned::NULL);
    };
    let object = executor.allocate_on_heap(
        allocator,
        size,
        align.unwrap_or(DEFAULT_ALIGNMENT),
        executor.engine.fresh_memory(),
    )?;
    Ok(args.result(object.pointer()))
}

fn new(
    executor: &mut Executor,
    args: &Arguments,
    allocator: Allocator,
    is_aligned: bool,
) -> Flow<Returned> {
    match new_or_null(executor, args, allocator, is_aligned)? {
        Returned::Value(Value::Word(0), _) if executor.fails_natively(&args.get(0))? => {
            executor.fail_new()
        }
        Returned::Value(Value::Word(0), _) => {
            Err(Fault::unsupported("operator new of 4 GiB or more").into())
        }
        returned => Ok(returned),
    }
}

fn free(executor: &mut Executor, args: &Arguments, allocator: Allocator) -> Flow<Returned> {
    if let Some(origin) = releasable_block(executor, &args.get(0), allocator, "free")? {
        let at = executor.engine.user_pc(executor.state);
        executor.release_block(origin, at, None);
    }
    Ok(Returned::Nothing)
}

/// Always moves the block, so that a stale pointer is caught whatever the sizes.
fn realloc(executor: &mut Executor, args: &Arguments, size: &Value) -> Flow<Returned> {
    let is_empty =
        executor
            .algebra()
            .compare(CompareOp::Eq, executor.pointer_width(), size, &Value::ZERO);
    if !executor.semantics().realloc_null_allocates
        && executor.decide_on(&is_empty, ForkCause::Reallocation)?
    {
        free(executor, args, Allocator::Malloc)?;
        return Ok(Returned::NULL);
    }
    let Some(old) = releasable_block(executor, &args.get(0), Allocator::Malloc, "realloc")? else {
        return malloc(executor, args, size, DEFAULT_ALIGNMENT);
    };
    let at = executor.engine.user_pc(executor.state);
    if executor.decide_on(&is_empty, ForkCause::Reallocation)? {
        executor.release_block(old, at, None);
        return Ok(Returned::NULL);
    }
    let Some(size) = block_size(executor, size)? else {
        return fail(executor, libc::ENOMEM);
    };
    let source = executor.state.memory.object(old);
    let (contents, kept) = (source.contents.clone(), source.capacity.min(size.capacity));
    let is_all_kept = kept == source.capacity;
    let object = executor.allocate_on_heap(
        Allocator::Malloc,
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

fn releasable_block(
    executor: &mut Executor,
    pointer: &Value,
    releaser: Allocator,
    operation: &str,
) -> Flow<Option<Origin>> {
    let Some(origin) = executor.block_at(pointer, operation)? else {
        return Ok(None);
    };
    let message = match executor.state.memory.object(origin).kind {
        // Which allocator a native library used is not known.
        ObjectKind::Heap(_) if origin.is_placed() => return Ok(Some(origin)),
        ObjectKind::Heap(allocator)
            if allocator == releaser || !executor.semantics().check_deallocator =>
        {
            return Ok(Some(origin));
        }
        ObjectKind::Heap(allocator) => format!(
            "{} of a block from {}",
            releaser.names().1,
            allocator.names().0
        ),
        ObjectKind::Local => "free of alloca".into(),
        ObjectKind::Global(_) | ObjectKind::Static => "free of global".into(),
    };
    let detail = Detail::Address {
        address: pointer.term(executor.terms(), executor.pointer_width()),
        origin: Some(origin),
    };
    Err(Fault::new(FaultKind::Free, message)
        .with_detail(detail)
        .into())
}

impl Allocator {
    /// Of the function that allocates, and of the one that releases.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Malloc => ("malloc", "free"),
            Self::New => ("new", "delete"),
            Self::NewArray => ("new[]", "delete[]"),
        }
    }
}

impl Executor<'_> {
    fn allocate_on_heap(
        &mut self,
        allocator: Allocator,
        size: Size,
        align: u64,
        blank: Blank,
    ) -> Flow<&mut Object> {
        let kind = ObjectKind::Heap(allocator);
        if !self.semantics().check_leaks {
            return self.allocate(kind, size, align, blank);
        }
        let origin = self.allocate(kind, size, align, blank)?.origin;
        let positions = self.state.thread().positions();
        let stack = positions
            .map(|(_, pc)| pc)
            .take(ALLOCATION_FRAMES)
            .collect();
        self.state
            .extras_mut()
            .allocation_stacks
            .insert_mut(origin, stack);
        Ok(self.state.memory.object_mut(origin))
    }

    fn release_block(&mut self, origin: Origin, at: Pc, moved_to: Option<Origin>) {
        self.state.memory.free(origin, at, moved_to);
        if self.semantics().check_leaks {
            self.state
                .extras_mut()
                .allocation_stacks
                .remove_mut(&origin);
        }
    }

    /// The live object that starts at `pointer`, or `None` if that is null. Anything else faults.
    pub(super) fn block_at(&mut self, pointer: &Value, operation: &str) -> Flow<Option<Origin>> {
        let pointer = self.settle(pointer)?;
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let points_to =
            |address| algebra.compare(CompareOp::Eq, width, &pointer, &Value::Word(address));
        let origin = match pointer.provenance() {
            Provenance::Object(origin) if self.semantics().check_pointer_origin => {
                Some(self.follow_reallocations(origin, &pointer)?)
            }
            _ => None,
        };
        loop {
            let address = self.example_word(&pointer);
            self.import_if_host_memory(address)?;
            let may_be_meant = |object: &&Object| {
                object.is_live() && origin.is_none_or(|origin| origin == object.origin)
            };
            let block = self
                .state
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
                if self.decide_on(&points_to(address), cause)? {
                    return Ok(block);
                }
                continue;
            }
            let starts = self
                .state
                .memory
                .live_objects()
                .filter(may_be_meant)
                .map(|object| points_to(object.address));
            let is_valid = starts.fold(points_to(0), |any, is_start| {
                algebra.binary(klee_basic::BinaryOp::Or, 1, &any, &is_start)
            });
            self.check(&is_valid, ForkCause::ResolvePointer, |faulty| {
                faulty.invalid_block(&pointer, origin, operation)
            })?;
        }
    }

    fn invalid_block(&self, pointer: &Value, origin: Option<Origin>, operation: &str) -> Fault {
        let address = self.example_word(pointer);
        let is_freed = match self.state.memory.at_address(address) {
            Some(object) => {
                object.address == address && matches!(object.status(), Status::Freed { .. })
            }
            None => origin.is_some_and(|origin| {
                !origin.is_local() && self.state.memory.get(origin).is_none()
            }),
        };
        let message = match (is_freed, operation) {
            (true, "free" | "realloc") => "double free".into(),
            (true, _) => "use after free".into(),
            (false, _) => format!("invalid pointer: {operation}"),
        };
        Fault::memory(&message).with_detail(Detail::Address {
            address: pointer.term(self.terms(), self.pointer_width()),
            origin,
        })
    }
}
