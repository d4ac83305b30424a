//! The forms of C++'s `operator new` and `operator delete`.

use klee_basic::CompareOp;

use super::heap::{DEFAULT_ALIGNMENT, alignment, free};
use super::{Arguments, Builtin, Detour, Returned};
use crate::config::Check;
use crate::executor::Executor;
use crate::memory::Allocator;
use crate::stop::{Fault, FaultKind, Flow};
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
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
            "_ZdlPvRKSt9nothrow_t",
            "_ZdlPvSt11align_val_t",
            "_ZdlPvSt11align_val_tRKSt9nothrow_t",
        ],
        1,
        |executor, args| free(executor, args, Allocator::New),
    ),
    Builtin::new(
        &[
            "_ZdlPvm",
            "_ZdlPvj",
            "_ZdlPvmSt11align_val_t",
            "_ZdlPvjSt11align_val_t",
        ],
        2,
        |executor, args| delete_sized(executor, args, Allocator::New),
    ),
    Builtin::new(
        &[
            "_ZdaPv",
            "_ZdaPvRKSt9nothrow_t",
            "_ZdaPvSt11align_val_t",
            "_ZdaPvSt11align_val_tRKSt9nothrow_t",
        ],
        1,
        |executor, args| free(executor, args, Allocator::NewArray),
    ),
    Builtin::new(
        &[
            "_ZdaPvm",
            "_ZdaPvj",
            "_ZdaPvmSt11align_val_t",
            "_ZdaPvjSt11align_val_t",
        ],
        2,
        |executor, args| delete_sized(executor, args, Allocator::NewArray),
    ),
];

/// The size is wrong where an object is deleted through a base that has no virtual destructor.
fn delete_sized(executor: &mut Executor, args: &Arguments, allocator: Allocator) -> Flow<Returned> {
    if executor.semantics().checks.has(Check::Deallocator)
        && let Some(origin) = executor.releasable_block(&args.get(0), allocator, "free")?
        && !origin.is_placed()
    {
        let (algebra, size) = (
            executor.algebra(),
            executor.state.memory.object(origin).size(),
        );
        let is_right = algebra.compare(
            CompareOp::Eq,
            executor.pointer_width(),
            &args.get(1).bare(),
            &size,
        );
        executor.report_unless(
            &is_right,
            Fault::new(
                FaultKind::Free,
                "delete of a block that was made with another size",
            ),
        )?;
    }
    free(executor, args, allocator)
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
    executor.check_allocation_limit(&args.get(0))?;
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
