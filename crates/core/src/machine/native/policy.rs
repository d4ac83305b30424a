//! What `--external-calls` lets through, and what is said about it.

use klee_basic::{BitVec, CompareOp};
use klee_expr::Term;
use klee_ir::Call;
use klee_memory::{Provenance, Value};
use klee_support::records::bounds::BoundKind;

use super::export::Export;
use super::symbols;
use crate::config::{ExternalCalls, ExternalWarnings, Libc};
use crate::fault_kind::FaultKind;
use crate::image::demangle;
use crate::machine::Machine;
use crate::machine::frames::Passed;
use crate::machine::host_memory::TO_LIFT_CONFINEMENT;
use crate::stop::{Fault, Flow};
use crate::summary::Loss;

const ALWAYS_ALLOWED: [&str; 4] = ["printf", "fprintf", "puts", "getpid"];
const REASON: &str = "external call";

/// The arguments made concrete, if the policy allows the call.
pub(super) fn admit_call<'p>(
    machine: &mut Machine,
    name: &str,
    call: &Call,
    args: &[Passed<'p>],
) -> Flow<Vec<Passed<'p>>> {
    if machine.image.config.external.policy == ExternalCalls::None
        && !ALWAYS_ALLOWED.contains(&name)
    {
        let warning = format_args!("Disallowed call to external function: {name}");
        machine.warn(warning);
        let fault = Fault::new(FaultKind::User, "external calls disallowed");
        return Err(fault.losing(Loss::ExternalCallFailed).into());
    }
    args.iter()
        .map(|arg| {
            Ok(Passed {
                value: admit_argument(machine, name, call, arg)?,
                form: arg.form,
            })
        })
        .collect()
}

fn admit_argument(machine: &mut Machine, name: &str, call: &Call, arg: &Passed) -> Flow<Value> {
    let policy = machine.image.config.external.policy;
    if policy == ExternalCalls::All {
        return machine.concretize(&arg.value, REASON);
    }
    match machine.unique(&arg.value)? {
        Some(only) => Ok(only),
        None if policy == ExternalCalls::OverApproximate => {
            let (example, is_example) =
                machine.example_of(&arg.value.term(machine.terms(), arg.width()));
            note_example(machine, name, call, "argument", is_example);
            Ok(Value::from_bits(machine.terms(), example).with_marks(arg.value.marks()))
        }
        None => {
            let message = format!("external call with symbolic argument: {name}");
            Err(Fault::new(FaultKind::Execution, message)
                .losing(Loss::ExternalCallFailed)
                .into())
        }
    }
}

/// Accounts for the symbolic bytes that the callee can reach.
pub(super) fn admit_memory(
    machine: &mut Machine,
    name: &str,
    call: &Call,
    export: &Export,
) -> Flow {
    if machine.image.config.external.policy != ExternalCalls::All {
        if let Some(is_example) = open_condition(machine, &export.examples)? {
            note_example(machine, name, call, "memory", is_example);
        }
    } else if let Some(is_example) = open_condition(machine, &export.examples)? {
        let position = machine.image.position(machine.user_pc());
        machine.warn_once(
            &format!("memory of {REASON} {position}"),
            format_args!(
                "silently concretizing (reason: {REASON}) memory passed to {name} ({position})"
            ),
        );
        machine.lose(Loss::Concretized(REASON));
        machine.constrain(is_example, machine.model().clone());
    }
    Ok(())
}

/// The condition that all terms have their example values, unless the path implies it.
fn open_condition(machine: &mut Machine, examples: &[(Term, BitVec)]) -> Flow<Option<Term>> {
    if examples.is_empty() {
        return Ok(None);
    }
    let terms = machine.terms();
    let all = examples
        .iter()
        .fold(terms.boolean(true), |all, (term, example)| {
            terms.and(
                &all,
                &terms.compare(CompareOp::Eq, term, &terms.constant(example.clone())),
            )
        });
    Ok((!machine.must_hold(&all)?).then_some(all))
}

/// The callee does what it would natively only for the inputs that meet `is_example`.
fn note_example(machine: &mut Machine, name: &str, call: &Call, what: &str, is_example: Term) {
    let text = format!("external call {name} saw one value of symbolic {what}");
    warn_of(machine, &text);
    match symbols::only_prints(name) && !call.is_result_used {
        true => machine.lose(Loss::LeftOut(text)),
        false => machine.approximate_unless(is_example, text),
    }
}

pub(super) fn note_approximation(machine: &mut Machine, text: String) {
    warn_of(machine, &text);
    machine.lose(Loss::Approximated(text));
}

fn warn_of(machine: &Machine, text: &str) {
    let position = machine.image.position(machine.user_pc());
    machine.warn_once(text, format_args!("{text} ({position})"));
}

/// Native code can read outside an object unnoticed. For the C library that is a bound if the
/// user chose to run it natively, and otherwise it is a loss.
pub(super) fn note_unchecked_reads(
    machine: &mut Machine,
    name: &str,
    is_foreign: bool,
    args: &[Passed],
    export: &Export,
) {
    machine.state_bound(BoundKind::NativeCall, &demangle(name));
    let points_to_object = |arg: &Passed| match arg.value.provenance() {
        Provenance::Object(origin) => !origin.is_placed() && arg.form.by_value.is_none(),
        _ => false,
    };
    let is_mapped = !export.call.mapped.is_empty() || !export.call.kept.is_empty();
    if !is_mapped && !args.iter().any(points_to_object) {
        return;
    }
    let libraries = &machine.image.config.libraries;
    let is_chosen = matches!(libraries.libc, Libc::None | Libc::Klee)
        && !libraries.posix_runtime
        && !libraries.libcxx;
    if is_chosen && !is_foreign {
        machine.state_bound(
            BoundKind::Unchecked,
            "reads by the native C library (--libc)",
        );
    } else {
        let name = demangle(name);
        machine.lose(Loss::LeftOut(format!(
            "reads by external call {name} are not checked"
        )));
    }
}

/// The callee has failed where it might have succeeded natively.
pub(super) fn note_denial(machine: &mut Machine, name: &str, system_call: &str) {
    note_approximation(
        machine,
        format!("external call {name} was denied {system_call}"),
    );
    machine.warn_once(TO_LIFT_CONFINEMENT, TO_LIFT_CONFINEMENT);
}

/// Counts a loss for a call that returns and yet has not done what it would natively.
pub(super) fn note_unmodelled_arguments(
    machine: &mut Machine,
    name: &str,
    call: &Call,
    args: &[Passed],
) {
    if symbols::concerns_its_process(name) {
        note_approximation(
            machine,
            format!("external call {name} ran outside the program's process"),
        );
    }
    let named = args
        .iter()
        .take(call.fixed_args.map_or(args.len(), |count| count as usize));
    let program = machine.program();
    for function in named.filter_map(|arg| program.function_at(arg.value.word()?)) {
        let callback = &program.functions[function].name;
        let text = format!("external call {name} cannot call {callback} back");
        if symbols::registers_exit_handler(name) {
            warn_of(machine, &text);
            machine.lose(Loss::LeftOut(text));
        } else {
            note_approximation(machine, text);
        }
    }
}

pub(super) fn announce_call(machine: &Machine, name: &str, args: &[Passed]) {
    let call = std::fmt::from_fn(|out| {
        let values: Vec<_> = args
            .iter()
            .map(|arg| machine.example(&arg.value, arg.width()).to_string())
            .collect();
        write!(out, "calling external: {name}({}) at ", values.join(", "))?;
        let program = machine.program();
        match program.site_at(machine.state.pc()).location {
            Some(place) => write!(
                out,
                "{}:{} {}",
                program.files[place.file].name, place.line, place.column
            ),
            None => out.write_str("[no debug info]"),
        }
    });

    match machine.image.config.external.warnings {
        ExternalWarnings::None => {}
        ExternalWarnings::OncePerFunction => {
            machine.warn_once(&format!("calling external: {name}"), call)
        }
        ExternalWarnings::All => machine.warn(call),
    }
}
