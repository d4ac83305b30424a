//! What the C++ runtime needs to throw (`runtime/libcxx/abi/engine.h`).
//!
//! The runtime knows a landing pad by the position of a call that unwinds to it, plus one.

use klee_ir::{Clause, ConstId, Pc};

use super::{Arguments, Builtin, Returned};
use crate::executor::{Executor, ForkCause};
use crate::interpreter::landing_pad_of;
use crate::native::demangle;
use crate::stop::{Fault, FaultKind, Flow};
use crate::value::Value;

/// The function of the runtime that throws `std::bad_alloc`.
pub(crate) const THROWER: &str = "__klee_fail_new";
const UNCAUGHT_BAD_ALLOC: &str = "terminating due to uncaught exception of type std::bad_alloc";
/// The selector of a broken exception specification is any negative number.
const VIOLATION_SELECTOR: i32 = -1;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_outer_landing_pad"], 1, outer_landing_pad),
    Builtin::new(&["__klee_landing_clause"], 3, landing_clause),
    Builtin::new(&["__klee_unwind"], 1, |executor, args| {
        executor.unwind(&args.get(0))?;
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

fn outer_landing_pad(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let width = executor.pointer_width();
    let depth = executor.load(&args.get(0), width)?;
    let depth = executor.split_word(&depth, ForkCause::Call)?;
    let found = executor.outer_call_with_clauses(depth as usize);
    let is_passed = |(at, _): &(usize, Pc)| found.is_none_or(|(depth, _)| *at >= depth);
    let mut passed = executor.outer_calls(depth as usize).take_while(is_passed);
    if passed.any(|(_, pc)| executor.calls_replaced_nothrow(pc)) {
        let what = "a nothrow operator new whose replacement throws is not supported";
        return Err(Fault::unsupported(what).into());
    }
    drop(passed);
    let Some((depth, pc)) = found else {
        return Ok(Returned::NULL);
    };
    executor.store(&args.get(0), width, &Value::Word(depth as u64))?;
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

fn landing_clause(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let pad = executor.split_word(&args.get(0), ForkCause::Call)?;
    let index = executor.split_word(&args.get(1), ForkCause::Call)?;
    let engine = executor.engine;
    let entry = (pad as u32)
        .checked_sub(1)
        .and_then(|pc| landing_pad_of(&engine.program, Pc::from_raw(pc)))
        .and_then(|(_, pad)| pad.clauses.iter().flat_map(entries).nth(index as usize));
    let Some((kind, type_info, selector)) = entry else {
        return Ok(Returned::word(Kind::End as u64));
    };
    let type_info = type_info.map_or(Value::ZERO, |constant| {
        engine.constants[constant.index()].clone()
    });
    let (clause, width) = (args.get(2), executor.pointer_width());
    executor.store(&clause, width, &type_info)?;
    let selector_place = executor.algebra().offset_by(&clause, (width / 8).into());
    executor.store(&selector_place, 32, &Value::Word((selector as u32).into()))?;
    Ok(Returned::word(kind as u64))
}

fn terminate(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let mut message = executor.read_string(&args.get(0))?;
    if args.get(1).word() != Some(0) {
        message += " of type ";
        message += &demangle(&executor.read_string(&args.get(1))?);
    }
    if args.get(2).word() != Some(0) {
        message += ": ";
        message += &executor.read_string(&args.get(2))?.replace('\n', " ");
    }
    Err(Fault::new(FaultKind::Abort, message).into())
}

impl Executor<'_> {
    fn outer_call_with_clauses(&self, depth: usize) -> Option<(usize, Pc)> {
        self.outer_calls(depth)
            .find(|(_, pc)| self.can_stop_exceptions(*pc))
    }

    /// Natively such a form catches what the program's own `operator new` throws.
    fn calls_replaced_nothrow(&self, call: Pc) -> bool {
        let (engine, program) = (self.engine, &self.engine.program);
        program.code[call].direct_callee().is_some_and(|callee| {
            matches!(engine.bindings[callee], crate::engine::Binding::Replaced(_))
                && program.functions[callee].name.contains("nothrow_t")
        })
    }

    fn can_stop_exceptions(&self, call: Pc) -> bool {
        landing_pad_of(&self.engine.program, call).is_some_and(|(_, pad)| !pad.clauses.is_empty())
    }

    /// Throws `std::bad_alloc` from the pending call. The runtime is linked if anything can catch.
    pub(super) fn fail_new(&mut self) -> Flow<Returned> {
        let program = &self.engine.program;
        let thrower = program.function_named(THROWER);
        if let Some(function) =
            thrower.filter(|function| program.functions[*function].body.is_some())
        {
            self.enter(function, &[])?;
            return Ok(Returned::Jumped);
        }
        let may_be_caught = self
            .state
            .thread()
            .positions()
            .any(|(_, pc)| self.can_stop_exceptions(pc));
        Err(if may_be_caught {
            Fault::unsupported("operator new cannot throw without the C++ runtime")
        } else {
            Fault::new(FaultKind::Abort, UNCAUGHT_BAD_ALLOC)
        }
        .into())
    }
}
