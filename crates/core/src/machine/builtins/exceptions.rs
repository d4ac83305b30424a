//! What the C++ runtime needs to throw (`runtime/libcxx/abi/engine.h`).
//!
//! The runtime knows a landing pad by the position of a call that unwinds to it, plus one.

use klee_ir::{Clause, ConstId, Pc};
use klee_memory::Value;

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::image::demangle;
use crate::machine::unwind;
use crate::machine::{Machine, entering, memory};
use crate::stop::{Fault, Flow};

/// The function of the runtime that throws `std::bad_alloc`.
pub(crate) const THROWER: &str = "__klee_fail_new";
const UNCAUGHT_BAD_ALLOC: &str = "terminating due to uncaught exception of type std::bad_alloc";
/// The selector of a broken exception specification is any negative number.
const VIOLATION_SELECTOR: i32 = -1;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_outer_landing_pad"], 1, outer_landing_pad),
    Builtin::new(&["__klee_landing_clause"], 3, landing_clause),
    Builtin::new(&["__klee_unwind"], 1, |machine, args| {
        unwind::unwind(machine, &args.get(0))?;
        Ok(Returned::Jumped)
    }),
    Builtin::new(&["__klee_terminate"], 3, terminate),
];

/// The runtime's `clause_kind`.
#[derive(Clone, Copy)]
enum Kind {
    End,
    Handler,
    Allowed,
    Violation,
}

fn outer_landing_pad(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let width = machine.pointer_width();
    let depth = memory::load(machine, &args.get(0), width)?;
    let depth = machine.split_word(&depth, ForkCause::Call)?;
    let found = outer_call_with_clauses(machine, depth as usize);
    let is_passed = |(at, _): &(usize, Pc)| found.is_none_or(|(depth, _)| *at >= depth);
    let mut passed = unwind::outer_calls(machine, depth as usize).take_while(is_passed);
    if passed.any(|(_, pc)| calls_replaced_nothrow(machine, pc)) {
        let what = "a nothrow operator new whose replacement throws is not supported";
        return Err(Fault::unsupported(what).into());
    }
    drop(passed);
    let Some((depth, pc)) = found else {
        return Ok(Returned::NULL);
    };
    memory::store(machine, &args.get(0), width, &Value::Word(depth as u64))?;
    Ok(Returned::word(u64::from(pc.raw()) + 1))
}

/// A clause as the runtime sees it: a filter is one entry for each type and one for its end.
fn entries(clause: &Clause) -> impl Iterator<Item = (Kind, Option<ConstId>, i32)> {
    let (allowed, last) = match clause {
        Clause::Catch {
            type_info,
            selector,
        } => (&[][..], (Kind::Handler, Some(*type_info), *selector)),
        Clause::Filter(types) => (&types[..], (Kind::Violation, None, VIOLATION_SELECTOR)),
    };
    allowed
        .iter()
        .map(|type_info| (Kind::Allowed, Some(*type_info), 0))
        .chain([last])
}

fn landing_clause(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let pad = machine.split_word(&args.get(0), ForkCause::Call)?;
    let index = machine.split_word(&args.get(1), ForkCause::Call)?;
    let image = machine.image;
    let entry = (pad as u32)
        .checked_sub(1)
        .and_then(|pc| image.program.landing_pad_of(Pc::from_raw(pc)))
        .and_then(|(_, pad)| pad.clauses.iter().flat_map(entries).nth(index as usize));
    let Some((kind, type_info, selector)) = entry else {
        return Ok(Returned::word(Kind::End as u64));
    };
    let type_info = type_info.map_or(Value::ZERO, |constant| {
        image.constants[constant.index()].clone()
    });
    let (clause, width) = (args.get(2), machine.pointer_width());
    memory::store(machine, &clause, width, &type_info)?;
    let selector_place = machine.algebra().offset_by(&clause, (width / 8).into());
    memory::store(
        machine,
        &selector_place,
        32,
        &Value::Word((selector as u32).into()),
    )?;
    Ok(Returned::word(kind as u64))
}

fn terminate(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let mut message = memory::read_string(machine, &args.get(0))?;
    if args.get(1).word() != Some(0) {
        message += " of type ";
        message += &demangle(&memory::read_string(machine, &args.get(1))?);
    }
    if args.get(2).word() != Some(0) {
        message += ": ";
        message += &memory::read_string(machine, &args.get(2))?.replace('\n', " ");
    }
    Err(Fault::new(FaultKind::Abort, message).into())
}

fn outer_call_with_clauses(machine: &Machine, depth: usize) -> Option<(usize, Pc)> {
    unwind::outer_calls(machine, depth).find(|(_, pc)| can_stop_exceptions(machine, *pc))
}

/// Natively such a form catches what the program's own `operator new` throws.
fn calls_replaced_nothrow(machine: &Machine, call: Pc) -> bool {
    let (image, program) = (machine.image, machine.program());
    program.code[call].direct_callee().is_some_and(|callee| {
        matches!(image.bindings[callee], crate::image::Binding::Replaced(_))
            && program.functions[callee].name.contains("nothrow_t")
    })
}

fn can_stop_exceptions(machine: &Machine, call: Pc) -> bool {
    machine
        .program()
        .landing_pad_of(call)
        .is_some_and(|(_, pad)| !pad.clauses.is_empty())
}

/// Throws `std::bad_alloc` from the pending call. The runtime is linked if anything can catch.
pub(super) fn fail_new(machine: &mut Machine) -> Flow<Returned> {
    let program = machine.program();
    let thrower = program.function_named(THROWER);
    if let Some(function) = thrower.filter(|function| program.functions[*function].body.is_some()) {
        entering::enter(machine, function, &[])?;
        return Ok(Returned::Jumped);
    }
    let may_be_caught = machine
        .state
        .thread()
        .positions()
        .any(|(_, pc)| can_stop_exceptions(machine, pc));
    Err(if may_be_caught {
        Fault::unsupported("operator new cannot throw without the C++ runtime")
    } else {
        Fault::new(FaultKind::Abort, UNCAUGHT_BAD_ALLOC)
    }
    .into())
}
