//! Integer and float arithmetic: the checks around what [`crate::value::Algebra`] computes.

use klee_basic::{BinaryOp, BitVec, CompareOp, FloatOp, Width};
use klee_ir::{Hazard, Operand, WrapFlags};
use klee_memory::{PoisonCause, Value};
use smallvec::SmallVec;

use super::float_forms::usual_form;
use crate::config::Check;
use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::machine::Machine;
use crate::machine::poison::{self, Usage};
use crate::machine::pure::may_overflow;
use crate::stop::{Fault, Flow};

pub(super) fn binary(
    machine: &mut Machine,
    op: BinaryOp,
    flags: WrapFlags,
    width: Width,
    lhs: &Value,
    rhs: &Value,
) -> Flow<Value> {
    let algebra = machine.algebra();
    let result = algebra.binary(op, width, lhs, rhs);
    match op {
        BinaryOp::UDiv | BinaryOp::URem => check_divisor(machine, width, rhs)?,
        BinaryOp::SDiv | BinaryOp::SRem => {
            check_divisor(machine, width, rhs)?;
            check_quotient(machine, width, lhs, rhs)?;
        }
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
            let last_bit = constant(machine, BitVec::new(width, u64::from(width) - 1));
            let is_valid = algebra.compare(CompareOp::Ule, width, rhs, &last_bit);
            let result = poison::guard(
                machine,
                result,
                &is_valid,
                PoisonCause::Hazard(Hazard::Overshift),
            )?;
            if op != BinaryOp::Shl || !checks_overflow(machine, flags) {
                return Ok(result);
            }
            // An optimiser makes this of a signed multiplication by a power of two.
            let restored = algebra.binary(BinaryOp::AShr, width, &result, rhs);
            let is_valid = algebra.compare(CompareOp::Eq, width, &restored, lhs);
            return poison::guard(machine, result, &is_valid, PoisonCause::SignedOverflow);
        }
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul
            if checks_overflow(machine, flags) && may_overflow(op, width, lhs, rhs) =>
        {
            let wide = if op == BinaryOp::Mul {
                2 * width
            } else {
                width + 1
            };
            let widened = |value| algebra.resize(value, width, wide, true);
            let exact = algebra.binary(op, wide, &widened(lhs), &widened(rhs));
            let is_valid = algebra.compare(CompareOp::Eq, wide, &exact, &widened(&result));
            return poison::guard(machine, result, &is_valid, PoisonCause::SignedOverflow);
        }
        _ => {}
    }
    Ok(result)
}

fn checks_overflow(machine: &Machine, flags: WrapFlags) -> bool {
    flags.no_signed_wrap
        && machine.semantics().checks.has(Check::SignedOverflow)
        && machine.running_body().policy.checks_undefined_behaviour
}

fn constant(machine: &Machine, bits: BitVec) -> Value {
    Value::from_bits(machine.terms(), bits)
}

fn check_divisor(machine: &mut Machine, width: Width, divisor: &Value) -> Flow {
    poison::require_defined(machine, divisor, Usage::Divisor)?;
    if !machine.semantics().checks.has(Check::DivisionByZero) {
        return Ok(());
    }
    let is_nonzero = machine.algebra().compare(
        CompareOp::Ne,
        width,
        divisor,
        &constant(machine, BitVec::zero(width)),
    );
    machine.check(&is_nonzero, ForkCause::Check, |_| Fault::division_by_zero())
}

fn check_quotient(machine: &mut Machine, width: Width, dividend: &Value, divisor: &Value) -> Flow {
    let algebra = machine.algebra();
    let is_not_minus_one = algebra.compare(
        CompareOp::Ne,
        width,
        divisor,
        &constant(machine, BitVec::ones(width)),
    );
    if !machine.semantics().checks.has(Check::DivisionOverflow)
        || is_not_minus_one.word() == Some(1)
    {
        return Ok(());
    }
    let most_negative =
        BitVec::new(width, 1).binary(BinaryOp::Shl, &BitVec::new(width, u64::from(width) - 1));
    let can_be_negated = algebra.compare(
        CompareOp::Ne,
        width,
        dividend,
        &constant(machine, most_negative),
    );
    let fits = algebra.binary(BinaryOp::Or, 1, &is_not_minus_one, &can_be_negated);
    machine.check(&fits, ForkCause::Check, |_| {
        Fault::new(FaultKind::Overflow, "integer division overflow")
    })
}

pub(super) fn float(machine: &mut Machine, op: FloatOp, args: &[Operand]) -> Flow<Value> {
    let mut operands: SmallVec<[Value; 3]> = args
        .iter()
        .map(|arg| machine.operand(*arg).clone())
        .collect();
    if !(machine.semantics().symbolic_floats && klee_expr::float_is_encodable(op)) {
        for operand in operands.iter_mut().filter(|operand| operand.is_symbolic()) {
            *operand = machine.concretize(operand, "floating point")?;
        }
    }
    for term in operands.iter().filter_map(Value::as_term) {
        let bytes = term.inputs();
        if !machine.state.condition.inputs().are_in_floats(&bytes) {
            machine.state.condition.inputs_mut().add_to_floats(&bytes);
        }
    }
    // Two versions of a function are easy to compare where they have the same terms.
    let op = match machine.image.excusing_flag {
        Some(_) => usual_form(op, &mut operands),
        None => op,
    };
    Ok(machine.algebra().float(op, &operands))
}
