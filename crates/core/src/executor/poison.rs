//! Where undefined values are made, and where using one is a fault.
//!
//! Invariant: an optimiser may run an instruction whose result it then discards, so in optimised
//! code only the use of poison is a finding.

use klee_module::ir::Hazard;

use super::{Executor, ForkCause};
use crate::config::Check;
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::value::{Poison, PoisonCause, Value};

/// A use of a value on which the program's behaviour depends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Branch,
    Address,
    Size,
    Divisor,
    Output,
    /// Passing or returning it where poison is ruled out. Uninitialised bytes may still travel.
    Passing,
}

impl Executor<'_> {
    /// Ends the inputs for which `value` is poison or uninitialised with a fault.
    #[inline]
    pub fn require_defined(&mut self, value: &Value, usage: Usage) -> Flow {
        if matches!(value, Value::Marked(_)) {
            self.check_marks(value, usage)
        } else {
            Ok(())
        }
    }

    fn check_marks(&mut self, value: &Value, usage: Usage) -> Flow {
        let marks = value.marks();
        if marks.uninitialised != 0 && usage != Usage::Passing {
            return Err(fault(PoisonCause::Uninitialised(marks.uninitialised), usage).into());
        }
        for Poison {
            condition,
            cause,
            source,
        } in marks.poison
        {
            if !matches!(
                (cause, usage),
                (PoisonCause::Uninitialised(_), Usage::Passing)
            ) {
                let detail = source.map_or(Detail::None, Detail::Source);
                self.check(
                    &self.terms().not(&condition).into(),
                    ForkCause::Check,
                    |_| fault(cause, usage).with_detail(detail),
                )?;
            }
        }
        Ok(())
    }

    /// `result`, which is meaningless unless the one-bit `is_valid` holds.
    pub fn guard(&mut self, result: Value, is_valid: &Value, cause: PoisonCause) -> Flow<Value> {
        let is_unchecked = match cause {
            PoisonCause::Hazard(Hazard::Overshift) => {
                !self.semantics().checks.has(Check::Overshift)
            }
            PoisonCause::Hazard(Hazard::VectorRead | Hazard::VectorWrite) => {
                !self.semantics().checks.has(Check::VectorIndex)
            }
            _ => false,
        };
        if is_unchecked || is_valid.word() == Some(1) {
            return Ok(result);
        }
        if !(self.semantics().defer_poison && self.running_body().is_optimised) {
            self.check(is_valid, ForkCause::Check, |_| fault(cause, Usage::Passing))?;
            return Ok(result);
        }
        let (terms, mut marks) = (self.terms(), result.marks());
        marks.add_poison(
            terms,
            Poison {
                condition: terms.not(&is_valid.term(terms, 1)),
                cause,
                source: Some(self.state.pc()),
            },
        );
        Ok(result.with_marks(marks))
    }
}

fn fault(cause: PoisonCause, usage: Usage) -> Fault {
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
        PoisonCause::Uninitialised(_) => {
            let user = match usage {
                Usage::Branch => "branch",
                Usage::Address => "address",
                Usage::Size => "size",
                Usage::Divisor => "divisor",
                Usage::Output => "output",
                Usage::Passing => "argument",
            };
            Fault::new(
                FaultKind::Uninitialised,
                format!("{user} depends on an uninitialised value"),
            )
        }
    }
}
