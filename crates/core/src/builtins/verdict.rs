//! What the runtime tells the verdict: its bounds, its losses and the calls that it made fail
//! (`runtime/verdict.h`).

use klee_support::records::bounds::BoundKind;

use super::{Arguments, Builtin, Returned};
use crate::executor::Executor;
use crate::report::counted;
use crate::stop::Flow;
use crate::summary::Loss;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_hold_fixed"], 1, |executor, args| {
        state_bound(executor, args, BoundKind::Fixed)
    }),
    Builtin::new(&["__klee_leave_unchecked"], 1, |executor, args| {
        state_bound(executor, args, BoundKind::Unchecked)
    }),
    Builtin::new(&["__klee_hold_variable"], 1, |executor, args| {
        let name = executor.read_string(&args.get(0))?;
        executor.state_bound(BoundKind::Variable, &name);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_limit_length"], 1, |executor, args| {
        let most = counted(executor.example_word(&args.get(0)) as usize, "byte");
        let length = format!("up to {most} (--max-len), one for each process");
        executor.state_bound(BoundKind::Input, &length);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_leave_out"], 1, |executor, args| {
        let what = format!("unmodelled: {}", executor.read_string(&args.get(0))?);
        executor.engine.console.warning_once(&what, &what);
        executor.lose(Loss::LeftOut(what));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_note_failure"], 1, |executor, args| {
        let name = executor.read_string(&args.get(0))?;
        executor.note_failed_call(name);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_is_called_by_program"], 0, |executor, _| {
        let functions = &executor.engine.program.functions;
        let mut frames = executor.state.thread().frames.iter().rev().take(2);
        let is_called = frames.any(|frame| {
            let body = functions[frame.function].body.as_ref();
            body.is_some_and(|body| !body.is_library)
        });
        Ok(Returned::word(is_called.into()))
    }),
];

/// The text is a literal, so its address tells whether it has been stated.
fn state_bound(executor: &mut Executor, args: &Arguments, kind: BoundKind) -> Flow<Returned> {
    let address = executor.example_word(&args.get(0));
    if !executor.bench.stated_bounds.contains(&address) {
        let description = executor.read_string(&args.get(0))?;
        executor.state_bound(kind, &description);
        executor.bench.stated_bounds.insert(address);
    }
    Ok(Returned::Nothing)
}
