//! What the runtime tells the verdict: its bounds, its losses and the calls that it made fail
//! (`runtime/verdict.h`).

use klee_support::records::bounds::BoundKind;

use super::declaration::{Arguments, Builtin, Returned};
use crate::machine::{Machine, losses, memory};
use crate::stop::Flow;
use crate::summary::{Loss, counted};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_hold_fixed"], 1, |machine, args| {
        state_bound(machine, args, BoundKind::Fixed)
    }),
    Builtin::new(&["__klee_limit_input"], 1, |machine, args| {
        state_bound(machine, args, BoundKind::Input)
    }),
    Builtin::new(&["__klee_leave_unchecked"], 1, |machine, args| {
        state_bound(machine, args, BoundKind::Unchecked)
    }),
    Builtin::new(&["__klee_hold_variable"], 1, |machine, args| {
        let name = memory::read_string(machine, &args.get(0))?;
        machine.state_bound(BoundKind::Variable, &name);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_limit_length"], 1, |machine, args| {
        let most = counted(machine.example_word(&args.get(0)) as usize, "byte");
        let length = format!("up to {most} (--max-len), one for each process");
        machine.state_bound(BoundKind::Input, &length);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_leave_out"], 1, |machine, args| {
        let what = format!(
            "unmodelled: {}",
            memory::read_string(machine, &args.get(0))?
        );
        machine.warn_once(&what, &what);
        machine.lose(Loss::LeftOut(what));
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_note_failure"], 1, |machine, args| {
        let name = memory::read_string(machine, &args.get(0))?;
        losses::note_failed_call(machine, name);
        Ok(Returned::Nothing)
    }),
    Builtin::new(&["__klee_is_called_by_program"], 0, |machine, _| {
        let functions = &machine.image.program.functions;
        let mut frames = machine.state.thread().frames.iter().rev().take(2);
        let is_called = frames.any(|frame| {
            let body = functions[frame.function].body.as_ref();
            body.is_some_and(|body| !body.is_library)
        });
        Ok(Returned::word(is_called.into()))
    }),
    Builtin::new(&["__klee_is_called_as"], 1, is_called_as),
];

fn is_called_as(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let names = memory::read_string(machine, &args.get(0))?;
    let functions = &machine.image.program.functions;
    let frames = machine.state.thread().frames.iter().rev();
    let called = (frames.map(|frame| &functions[frame.function]))
        .take_while(|function| function.body.as_ref().is_some_and(|body| body.is_library))
        .last();
    let called = called.map(|function| function.name.trim_start_matches('_'));
    let is_listed = names.split(' ').any(|name| Some(name) == called);
    Ok(Returned::word(is_listed.into()))
}

/// The text is a literal, so its address tells whether it has been stated.
fn state_bound(machine: &mut Machine, args: &Arguments, kind: BoundKind) -> Flow<Returned> {
    let address = machine.example_word(&args.get(0));
    // Nobody hears a trial, so it must not count as having stated anything.
    if !machine.is_on_trial() && !machine.local.stated_bounds.contains(&address) {
        let description = memory::read_string(machine, &args.get(0))?;
        machine.state_bound(kind, &description);
        machine.local.stated_bounds.insert(address);
    }
    Ok(Returned::Nothing)
}
