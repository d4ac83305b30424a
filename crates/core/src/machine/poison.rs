//! Where undefined values are made, and where using one is a fault.
//!
//! Invariant: an optimiser may run an instruction whose result it then discards, so in optimised
//! code only the use of poison is a finding.

use klee_basic::BinaryOp;
use klee_ir::Hazard;
use klee_memory::{Poison, PoisonCause, Value};

use super::{Machine, witness};
use crate::config::Check;
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::stop::{Detail, Fault, Flow};
use crate::summary::Loss;

/// A use of a value on which the program's behaviour depends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Branch,
    Address,
    Size,
    Divisor,
    Output,
    /// Passing or returning it where poison is ruled out. Uninitialised bits may still travel,
    /// except in a source, where MemorySanitizer reports them.
    Passing,
}

/// Reports the inputs for which `value` is poison or uninitialised.
#[inline]
pub(super) fn require_defined(machine: &mut Machine, value: &Value, usage: Usage) -> Flow {
    if matches!(value, Value::Marked(_)) {
        check_marks(machine, value, usage)
    } else {
        Ok(())
    }
}

fn check_marks(machine: &mut Machine, value: &Value, usage: Usage) -> Flow {
    if value.uninitialised().is_some() {
        check_initialised(machine, value, usage)?;
    }
    for Poison {
        condition,
        cause,
        source,
    } in value.marks().poison
    {
        let detail = source.map_or(Detail::None, Detail::Source);
        require(
            machine,
            &machine.terms().not(&condition).into(),
            cause,
            detail,
        )?;
    }
    Ok(())
}

fn check_initialised(machine: &mut Machine, value: &Value, usage: Usage) -> Flow {
    let (user, is_survivable) = match usage {
        Usage::Passing if !machine.running_body().is_from_source => return Ok(()),
        Usage::Passing => ("argument or result", true),
        Usage::Output => ("output", true),
        Usage::Branch => ("branch", true),
        Usage::Address => ("address", false),
        Usage::Size => ("size", false),
        Usage::Divisor => ("divisor", false),
    };
    let is_initialised = machine.algebra().is_initialised(value);
    let fault = Fault::new(
        FaultKind::Uninitialised,
        format!("{user} depends on an uninitialised value"),
    );
    // On trial such a value stands for any, so the side of a branch is not known.
    if !is_survivable || usage == Usage::Branch && machine.is_on_trial() {
        return machine.check(&is_initialised, ForkCause::Check, |_| fault);
    }
    if witness::report_unless(machine, &is_initialised, fault)? && usage == Usage::Branch {
        machine.lose(Loss::Concretized("branch on uninitialised memory"));
    }
    Ok(())
}

/// Reports `cause` for the inputs where the one-bit `is_valid` fails.
pub(super) fn require(
    machine: &mut Machine,
    is_valid: &Value,
    cause: PoisonCause,
    detail: Detail,
) -> Flow {
    use Hazard::{ArrayIndex, FloatCast, ZeroCount};
    let fault = || fault(cause).with_detail(detail);
    match cause {
        _ if is_valid.word() == Some(1) => Ok(()),
        PoisonCause::SignedOverflow | PoisonCause::Hazard(ArrayIndex | FloatCast | ZeroCount) => {
            // The use of an uninitialised operand is reported as such, where it matters.
            let is_unknown = machine.algebra().shadow(is_valid, 1);
            let is_fine = machine
                .algebra()
                .binary(BinaryOp::Or, 1, &is_valid.bare(), &is_unknown);
            witness::report_unless(machine, &is_fine, fault()).map(drop)
        }
        _ => machine.check(is_valid, ForkCause::Check, |_| fault()),
    }
}

/// `result`, which is meaningless unless the one-bit `is_valid` holds.
pub(super) fn guard(
    machine: &mut Machine,
    result: Value,
    is_valid: &Value,
    cause: PoisonCause,
) -> Flow<Value> {
    let is_unchecked = match cause {
        PoisonCause::Hazard(Hazard::Overshift) => !machine.semantics().checks.has(Check::Overshift),
        PoisonCause::Hazard(Hazard::VectorRead | Hazard::VectorWrite) => {
            !machine.semantics().checks.has(Check::VectorIndex)
        }
        _ => false,
    };
    if is_unchecked || is_valid.word() == Some(1) {
        return Ok(result);
    }
    if !(machine.semantics().defer_poison && machine.running_body().is_optimised) {
        require(machine, is_valid, cause, Detail::None)?;
        return Ok(result);
    }
    let (terms, mut marks) = (machine.terms(), result.marks());
    marks.add_poison(
        terms,
        Poison {
            condition: terms.not(&is_valid.term(terms, 1)),
            cause,
            source: Some(machine.state.pc()),
        },
    );
    Ok(result.with_marks(marks))
}

fn fault(cause: PoisonCause) -> Fault {
    match cause {
        PoisonCause::Hazard(Hazard::Overshift) => Fault::overshift(),
        PoisonCause::Hazard(Hazard::VectorRead) => Fault::new(
            FaultKind::BadVectorAccess,
            "Out of bounds read when extracting element",
        ),
        PoisonCause::Hazard(Hazard::VectorWrite) => Fault::new(
            FaultKind::BadVectorAccess,
            "Out of bounds write when inserting element",
        ),
        PoisonCause::SignedOverflow => Fault::new(FaultKind::Overflow, "signed integer overflow"),
        PoisonCause::OutOfScope => Fault::memory("use after scope"),
        PoisonCause::Hazard(Hazard::ArrayIndex) => {
            Fault::memory("index out of the bounds of its array")
        }
        PoisonCause::Hazard(Hazard::VectorAlignment) => Fault::memory("misaligned vector access"),
        PoisonCause::Hazard(Hazard::FloatCast) => Fault::new(
            FaultKind::Overflow,
            "float is out of the range of its integer type",
        ),
        PoisonCause::Hazard(Hazard::ZeroCount) => {
            Fault::new(FaultKind::InvalidBuiltin, "counting the zeros of 0")
        }
    }
}
