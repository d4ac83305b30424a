//! Ending a path: exits, aborts, assertions and reported errors.

use klee_basic::CompareOp;
use klee_memory::Value;

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::image::ControlEffect;
use crate::machine::{Machine, entering, exit, memory};
use crate::stop::{Fault, Flow, Stop};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["_exit", "_Exit"], 0, exit)
        .with_control_effect(ControlEffect::Calls("__klee_end_process")),
    Builtin::new(&["__klee_end_path"], 1, end_path),
    Builtin::new(&["exit"], 0, |machine, args| {
        exit::check_exit(machine)?;
        exit(machine, args)
    })
    .into_fallback(),
    Builtin::new(&["__klee_check_exit"], 0, |machine, _| {
        exit::check_exit(machine).map(|()| Returned::Nothing)
    }),
    Builtin::new(&["klee_silent_exit"], 0, |_, _| Err(Stop::Silent)),
    Builtin::new(&["klee_abort"], 0, |_, _| Err(abort_failure())),
    Builtin::new(&["abort"], 0, |machine, _| {
        let hook = machine
            .state
            .process
            .extras
            .abort_hook
            .ok_or_else(abort_failure)?;
        entering::enter(machine, hook, &[]).map(|()| Returned::Jumped)
    })
    .with_control_effect(ControlEffect::CallsPointer),
    Builtin::new(&["__klee_on_abort"], 1, |machine, args| {
        let hook = entering::function_at(machine, &args.get(0))?;
        machine.state.process.extras.make_mut().abort_hook = Some(hook);
        Ok(Returned::Nothing)
    }),
    Builtin::new(
        &[
            "__assert_fail",
            "klee_assert_fail",
            "__assert_rtn",
            "__assert",
            "_assert",
        ],
        1,
        |machine, args| {
            Err(Fault::new(
                FaultKind::Assert,
                format!(
                    "ASSERTION FAIL: {}",
                    memory::read_string(machine, &args.get(0))?
                ),
            )
            .into())
        },
    )
    .with_control_effect(ControlEffect::FailsAssertion),
    Builtin::new(&["klee_report_error"], 4, |machine, args| {
        let message = memory::read_string(machine, &args.get(2))?;
        Err(Fault::reported(memory::read_string(machine, &args.get(3))?, message).into())
    }),
    Builtin::new(&["klee_div_zero_check"], 1, |machine, args| {
        check(
            machine,
            CompareOp::Ne,
            &args.resized(0, 64),
            &Value::ZERO,
            Fault::division_by_zero,
        )
    }),
    Builtin::new(&["klee_overshift_check"], 2, |machine, args| {
        check(
            machine,
            CompareOp::Ult,
            &args.resized(1, 64),
            &args.resized(0, 64),
            Fault::overshift,
        )
    }),
];

fn abort_failure() -> Stop {
    Fault::new(FaultKind::Abort, "abort failure").into()
}

/// Once the program has forked, the POSIX model decides whether the path ends with this process.
fn exit(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    match machine.state.process.family().map(|it| it.exit_hook) {
        Some(hook) => entering::enter(machine, hook, args.passed).map(|()| Returned::Jumped),
        None => end_path(machine, args),
    }
}

fn end_path(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    if let Some(status) = args.passed.first() {
        exit::note_exit_status(machine, &status.value, status.width());
    }
    Err(Stop::Exit)
}

fn check(
    machine: &mut Machine,
    op: CompareOp,
    lhs: &Value,
    rhs: &Value,
    fault: fn() -> Fault,
) -> Flow<Returned> {
    machine.check(
        &machine.algebra().compare(op, 64, lhs, rhs),
        ForkCause::Check,
        |_| fault(),
    )?;
    Ok(Returned::Nothing)
}
