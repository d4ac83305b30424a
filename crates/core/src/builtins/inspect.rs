//! The parts of `klee.h` that look at values and print them.

use std::io::Write;

use super::{Arguments, Builtin, Returned, Shortcut};
use crate::executor::{Executor, ForkCause};
use crate::report::stack_trace;
use crate::stop::Flow;
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["klee_is_symbolic"], 1, |_, args| {
        Ok(Returned::word(args.passed[0].value.is_symbolic().into()))
    })
    .with_shortcut(Shortcut::IsSymbolic),
    Builtin::new(&["klee_is_replay"], 0, |_, _| Ok(Returned::word(0))),
    Builtin::new(
        &[
            "klee_get_valuef",
            "klee_get_valued",
            "klee_get_valuel",
            "klee_get_valuell",
            "klee_get_value_i32",
            "klee_get_value_i64",
        ],
        1,
        get_value,
    ),
    Builtin::new(&["klee_print_expr"], 2, |executor, args| {
        let line = labelled_term(executor, args)?;
        executor.engine.console.stderr_only(line);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["klee_print_range"], 2, print_range),
    Builtin::new(&["klee_warning"], 1, |executor, args| {
        let warning = from_caller(executor, args)?;
        executor.engine.console.warning(warning);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["klee_warning_once"], 1, |executor, args| {
        let warning = from_caller(executor, args)?;
        executor.engine.console.warning_once(&warning, &warning);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["klee_stack_trace"], 0, |executor, _| {
        if executor.is_replaying() {
            return Ok(Returned::Nothing);
        }
        let (engine, _terminal) = (executor.engine, executor.engine.console.hold_terminal());
        let trace = engine.for_terminal(&stack_trace(engine, executor.state));
        // A closed stdout is the reader's choice, and no reason to end the path.
        _ = std::io::stdout().write_all(trace.as_bytes());
        Ok(Returned::Nothing)
    }),
];

/// One possible value, with no constraint. Seeds that disagree on it part ways.
fn get_value(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (value, width) = (&args.passed[0].value, args.passed[0].width());
    let example = match value.as_term() {
        Some(term) if executor.choose(|this| this.seeds_disagree_on(term)) => {
            executor.split(term, ForkCause::GetValue)?
        }
        Some(term)
            if !executor.running_body().policy.concretises_safely
                && executor.unique(value)?.is_none() =>
        {
            let (example, is_example) = executor.example_of(term);
            let what = "klee_get_value took one of several values";
            executor.approximate_unless(is_example, what.into());
            example
        }
        _ => executor.example(value, width),
    };
    Ok(Returned::Value(
        Value::from_bits(executor.terms(), example),
        width,
    ))
}

fn from_caller(executor: &mut Executor, args: &Arguments) -> Flow<String> {
    let text = executor.read_string(&args.get(0))?;
    let text = executor.engine.console.quoted(&text);
    Ok(format!(
        "{}: {text}",
        executor.engine.function_name(executor.state.pc())
    ))
}

fn labelled_term(executor: &mut Executor, args: &Arguments) -> Flow<String> {
    let label = executor.read_string(&args.get(0))?;
    Ok(format!(
        "{label}:{}",
        args.passed[1]
            .value
            .term(executor.terms(), args.passed[1].width())
    ))
}

fn print_range(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let mut line = labelled_term(executor, args)?;
    let value = args.resized(1, args.passed[1].width().min(64));
    if let Some(term) = value.as_term() {
        let (example, (least, most)) = (executor.example_word(&value), executor.bounds(term)?);
        line += &if least == most {
            format!(" == {example}")
        } else {
            format!(" ~= {example} (in [{least}, {most}])")
        };
    }
    executor.engine.console.stderr_only(line);
    Ok(Returned::Nothing)
}
