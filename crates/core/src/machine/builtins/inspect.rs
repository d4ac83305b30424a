//! The parts of `klee.h` that look at values and print them.

use klee_memory::Value;
use klee_support::text::printable;

use super::declaration::{Arguments, Builtin, Returned, Shortcut};
use crate::event::{Event, ForkCause};
use crate::machine::{Machine, Mode, memory};
use crate::stop::Flow;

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
    Builtin::new(&["klee_print_expr"], 2, |machine, args| {
        let line = labelled_term(machine, args)?;
        machine.notice(Event::Remark(&line));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["klee_print_range"], 2, print_range),
    Builtin::new(&["klee_warning"], 1, |machine, args| {
        let warning = from_caller(machine, args)?;
        machine.warn(warning);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["klee_warning_once"], 1, |machine, args| {
        let warning = from_caller(machine, args)?;
        machine.warn_once(&warning, &warning);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["klee_stack_trace"], 0, |machine, _| {
        machine.notice(Event::StackTraceWanted);
        Ok(Returned::Nothing)
    }),
];

/// Returns one possible value and adds no constraint. Seeds that disagree on the value get a path each.
fn get_value(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (value, width) = (&args.passed[0].value, args.passed[0].width());
    let question = machine.question();
    let example = match value.as_term() {
        // What a strand does must follow from its state, and so not from its model.
        Some(term)
            if machine.mode == Mode::Merged
                || machine.state.condition.seeds_disagree_on(question, term) =>
        {
            machine.split(term, ForkCause::GetValue)?
        }
        Some(term)
            if !machine.running_body().policy.concretises_safely
                && machine.unique(value)?.is_none() =>
        {
            let (example, is_example) = machine.example_of(term);
            let what = "klee_get_value took one of several values";
            machine.approximate_unless(is_example, what.into());
            example
        }
        _ => machine.example(value, width),
    };
    Ok(Returned::Value(
        Value::from_bits(machine.terms(), example),
        width,
    ))
}

fn from_caller(machine: &mut Machine, args: &Arguments) -> Flow<String> {
    let text = memory::read_string(machine, &args.get(0))?;
    let text = match machine.image.config.output.explain_findings {
        true => printable(&text),
        false => text,
    };
    Ok(format!(
        "{}: {text}",
        machine.image.function_name(machine.state.pc())
    ))
}

fn labelled_term(machine: &mut Machine, args: &Arguments) -> Flow<String> {
    let label = memory::read_string(machine, &args.get(0))?;
    Ok(format!(
        "{label}:{}",
        args.passed[1]
            .value
            .term(machine.terms(), args.passed[1].width())
    ))
}

fn print_range(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let mut line = labelled_term(machine, args)?;
    let value = args.resized(1, args.passed[1].width().min(64));
    if let Some(term) = value.as_term() {
        let (example, (least, most)) = (machine.example_word(&value), machine.bounds(term)?);
        line += &if least == most {
            format!(" == {example}")
        } else {
            format!(" ~= {example} (in [{least}, {most}])")
        };
    }
    machine.notice(Event::Remark(&line));
    Ok(Returned::Nothing)
}
