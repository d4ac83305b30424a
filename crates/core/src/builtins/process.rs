//! Ending a path, and `errno`.

use klee_basic::{CompareOp, Width};

use super::{Arguments, Builtin, Returned};
use crate::executor::{Executor, ForkCause};
use crate::memory::{Blank, ObjectKind, Origin};
use crate::stop::{Fault, FaultKind, Flow, Stop};
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["_exit", "_Exit"], 0, exit),
    Builtin::new(&["exit"], 0, exit).into_fallback(),
    Builtin::new(&["klee_silent_exit"], 0, |_, _| Err(Stop::Silent)),
    Builtin::new(&["abort", "klee_abort"], 0, |_, _| {
        Err(Fault::new(FaultKind::Abort, "abort failure").into())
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
    Builtin::new(&["__errno_location"], 0, errno_location),
    Builtin::new(&["klee_get_errno"], 0, |executor, _| {
        Ok(Returned::Value(executor.errno()?, 32))
    }),
];

fn exit(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    if let Some(status) = args.passed.first() {
        executor.note_exit_status(&status.value, status.width());
    }
    Err(executor.exit())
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

fn errno_location(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let origin = executor.errno_object()?;
    Ok(args.result(executor.state.memory.object(origin).pointer()))
}

impl Executor<'_> {
    /// Keeps the byte of `status` that a parent process would see, if tests are to show it.
    pub fn note_exit_status(&mut self, status: &Value, width: Width) {
        if self.engine.config.output.program_output {
            let status = status.term(self.terms(), width);
            self.state.extras_mut().exit_status = Some(self.terms().resize(&status, 8, false));
        }
    }

    /// How a path ends when the program exits.
    pub fn exit(&self) -> Stop {
        let leak = self
            .semantics()
            .check_leaks
            .then(|| self.find_leak())
            .flatten();
        leak.map_or(Stop::Exit, Stop::from)
    }

    fn errno_object(&mut self) -> Flow<Origin> {
        if let Some(origin) = self.state.thread().errno {
            return Ok(origin);
        }
        let origin = self
            .allocate(ObjectKind::Static, 4.into(), 4, Blank::Zero)?
            .origin;
        self.state.thread_mut().errno = Some(origin);
        Ok(origin)
    }

    pub fn errno(&mut self) -> Flow<Value> {
        let origin = self.errno_object()?;
        Ok(self
            .state
            .memory
            .object(origin)
            .contents
            .load(self.algebra(), 0, 4))
    }

    pub fn set_errno(&mut self, error: i32) -> Flow {
        let origin = self.errno_object()?;
        self.state
            .memory
            .object_mut(origin)
            .contents
            .store_bytes(0, &error.to_le_bytes());
        Ok(())
    }
}
