//! Ending a path: exits, aborts, assertions and reported errors.

use klee_basic::{CompareOp, Width};

use super::{Arguments, Builtin, Detour, Returned};
use crate::executor::{Executor, ForkCause};
use crate::stop::{Fault, FaultKind, Flow, Stop};
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["_exit", "_Exit"], 0, exit),
    Builtin::new(&["exit"], 0, |executor, args| {
        executor.check_exit()?;
        exit(executor, args)
    })
    .into_fallback(),
    Builtin::new(&["__klee_check_exit"], 0, |executor, _| {
        executor.check_exit().map(|()| Returned::Nothing)
    }),
    Builtin::new(&["klee_silent_exit"], 0, |_, _| Err(Stop::Silent)),
    Builtin::new(&["klee_abort"], 0, |_, _| Err(abort_failure())),
    Builtin::new(&["abort"], 0, |executor, _| {
        let hook = executor
            .state
            .extras()
            .abort_hook
            .ok_or_else(abort_failure)?;
        executor.enter(hook, &[]).map(|()| Returned::Jumped)
    })
    .with_detour(Detour::CallsPointer),
    Builtin::new(&["__klee_on_abort"], 1, |executor, args| {
        let hook = executor.function_at(&args.get(0))?;
        executor.state.extras_mut().abort_hook = Some(hook);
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
        |executor, args| {
            Err(Fault::new(
                FaultKind::Assert,
                format!("ASSERTION FAIL: {}", executor.read_string(&args.get(0))?),
            )
            .into())
        },
    ),
    Builtin::new(&["klee_report_error"], 4, |executor, args| {
        let message = executor.read_string(&args.get(2))?;
        Err(Fault::reported(executor.read_string(&args.get(3))?, message).into())
    }),
    Builtin::new(&["klee_div_zero_check"], 1, |executor, args| {
        check(
            executor,
            CompareOp::Ne,
            &args.resized(0, 64),
            &Value::ZERO,
            Fault::division_by_zero,
        )
    }),
    Builtin::new(&["klee_overshift_check"], 2, |executor, args| {
        check(
            executor,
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

fn exit(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    if let Some(status) = args.passed.first() {
        executor.note_exit_status(&status.value, status.width());
    }
    Err(Stop::Exit)
}

fn check(
    executor: &mut Executor,
    op: CompareOp,
    lhs: &Value,
    rhs: &Value,
    fault: fn() -> Fault,
) -> Flow<Returned> {
    executor.check(
        &executor.algebra().compare(op, 64, lhs, rhs),
        ForkCause::Check,
        |_| fault(),
    )?;
    Ok(Returned::Nothing)
}

impl Executor<'_> {
    /// Keeps the byte of `status` that a parent process would see, if tests are to show it.
    pub fn note_exit_status(&mut self, status: &Value, width: Width) {
        if self.engine.config.output.program_output {
            let status = status.term(self.terms(), width);
            self.state.extras_mut().exit_status = Some(self.terms().resize(&status, 8, false));
        }
    }

    /// The checks that sanitizers make in an exit handler, and so not at `_exit`.
    pub fn check_exit(&mut self) -> Flow {
        self.check_harness_exit()?;
        self.report_leaks().map(drop)
    }
}
