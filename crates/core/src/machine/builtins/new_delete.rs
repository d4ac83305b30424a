//! The forms of C++'s `operator new` and `operator delete`.

use klee_basic::CompareOp;
use klee_memory::{Allocator, Value};

use super::declaration::{Arguments, Builtin, Returned};
use super::exceptions::{self, THROWER};
use super::heap::{DEFAULT_ALIGNMENT, alignment, free};
use crate::config::Check;
use crate::fault_kind::FaultKind;
use crate::image::ControlEffect;
use crate::machine::{Machine, harness, memory, witness};
use crate::stop::{Fault, Flow};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["_Znwm", "_Znwj"], 1, |machine, args| {
        new(machine, args, Allocator::New, false)
    })
    .with_control_effect(ControlEffect::Calls(THROWER)),
    Builtin::new(&["_Znam", "_Znaj"], 1, |machine, args| {
        new(machine, args, Allocator::NewArray, false)
    })
    .with_control_effect(ControlEffect::Calls(THROWER)),
    Builtin::new(
        &["_ZnwmRKSt9nothrow_t", "_ZnwjRKSt9nothrow_t"],
        1,
        |machine, args| new_or_null(machine, args, Allocator::New, false),
    ),
    Builtin::new(
        &["_ZnamRKSt9nothrow_t", "_ZnajRKSt9nothrow_t"],
        1,
        |machine, args| new_or_null(machine, args, Allocator::NewArray, false),
    ),
    Builtin::new(
        &["_ZnwmSt11align_val_t", "_ZnwjSt11align_val_t"],
        2,
        |machine, args| new(machine, args, Allocator::New, true),
    )
    .with_control_effect(ControlEffect::Calls(THROWER)),
    Builtin::new(
        &["_ZnamSt11align_val_t", "_ZnajSt11align_val_t"],
        2,
        |machine, args| new(machine, args, Allocator::NewArray, true),
    )
    .with_control_effect(ControlEffect::Calls(THROWER)),
    Builtin::new(
        &[
            "_ZnwmSt11align_val_tRKSt9nothrow_t",
            "_ZnwjSt11align_val_tRKSt9nothrow_t",
        ],
        2,
        |machine, args| new_or_null(machine, args, Allocator::New, true),
    ),
    Builtin::new(
        &[
            "_ZnamSt11align_val_tRKSt9nothrow_t",
            "_ZnajSt11align_val_tRKSt9nothrow_t",
        ],
        2,
        |machine, args| new_or_null(machine, args, Allocator::NewArray, true),
    ),
    Builtin::new(
        &[
            "_ZdlPv",
            "_ZdlPvRKSt9nothrow_t",
            "_ZdlPvSt11align_val_t",
            "_ZdlPvSt11align_val_tRKSt9nothrow_t",
        ],
        1,
        |machine, args| free(machine, args, Allocator::New),
    ),
    Builtin::new(
        &[
            "_ZdlPvm",
            "_ZdlPvj",
            "_ZdlPvmSt11align_val_t",
            "_ZdlPvjSt11align_val_t",
        ],
        2,
        |machine, args| delete_sized(machine, args, Allocator::New),
    ),
    Builtin::new(
        &[
            "_ZdaPv",
            "_ZdaPvRKSt9nothrow_t",
            "_ZdaPvSt11align_val_t",
            "_ZdaPvSt11align_val_tRKSt9nothrow_t",
        ],
        1,
        |machine, args| free(machine, args, Allocator::NewArray),
    ),
    Builtin::new(
        &[
            "_ZdaPvm",
            "_ZdaPvj",
            "_ZdaPvmSt11align_val_t",
            "_ZdaPvjSt11align_val_t",
        ],
        2,
        |machine, args| delete_sized(machine, args, Allocator::NewArray),
    ),
];

/// The size is wrong where an object is deleted through a base that has no virtual destructor.
fn delete_sized(machine: &mut Machine, args: &Arguments, allocator: Allocator) -> Flow<Returned> {
    if machine.semantics().checks.has(Check::Deallocator)
        && let Some(origin) = memory::releasable_block(machine, &args.get(0), allocator, "free")?
        && !origin.is_placed()
    {
        let (algebra, size) = (
            machine.algebra(),
            machine.state.process.memory.object(origin).size(),
        );
        let is_right = algebra.compare(
            CompareOp::Eq,
            machine.pointer_width(),
            &args.get(1).bare(),
            &size,
        );
        witness::report_unless(
            machine,
            &is_right,
            Fault::new(
                FaultKind::Free,
                "delete of a block that was made with another size",
            ),
        )?;
    }
    free(machine, args, allocator)
}

fn new_or_null(
    machine: &mut Machine,
    args: &Arguments,
    allocator: Allocator,
    is_aligned: bool,
) -> Flow<Returned> {
    let align = if is_aligned {
        alignment(machine, &args.get(1))?
    } else {
        None
    };
    harness::check_allocation_limit(machine, &args.get(0))?;
    let Some(size) = memory::object_size(machine, &args.get(0))? else {
        return Ok(Returned::NULL);
    };
    let object = memory::allocate_on_heap(
        machine,
        allocator,
        size,
        align.unwrap_or(DEFAULT_ALIGNMENT),
        machine.image.fresh_memory(),
    )?;
    Ok(args.result(object.pointer()))
}

fn new(
    machine: &mut Machine,
    args: &Arguments,
    allocator: Allocator,
    is_aligned: bool,
) -> Flow<Returned> {
    match new_or_null(machine, args, allocator, is_aligned)? {
        Returned::Value(Value::Word(0), _) if memory::fails_natively(machine, &args.get(0))? => {
            exceptions::fail_new(machine)
        }
        Returned::Value(Value::Word(0), _) => {
            Err(Fault::unsupported("operator new of 4 GiB or more").into())
        }
        returned => Ok(returned),
    }
}
