//! Which NaN an operation gives on x86-64 when an operand is one.

use super::layout::Float;
use crate::{FloatFormat, FloatOp, FloatOpKind};

/// The result, if any operand is a NaN.
pub(super) fn propagate(op: FloatOp, operands: &[Float]) -> Option<u128> {
    if operands.iter().any(|operand| operand.is_malformed()) {
        return Some(op.format.default_nan());
    }
    let nans = operands.iter().filter(|operand| operand.is_nan());
    let chosen = nans.reduce(|first, second| {
        if second_wins(op, *first, *second) {
            second
        } else {
            first
        }
    })?;
    Some(chosen.bits | op.format.quiet_bit())
}

/// SSE keeps the first NaN. The x87 unit and libgcc's quad routines keep the larger payload.
fn second_wins(op: FloatOp, first: Float, second: Float) -> bool {
    let wins_tie = match op.format {
        FloatFormat::X87 => first.is_negative(),
        FloatFormat::Quad => matches!(op.kind, FloatOpKind::Sub | FloatOpKind::Div),
        _ => return false,
    };
    (second.fraction(), wins_tie) > (first.fraction(), false)
}

/// Keeps the sign and the top of the payload.
pub(super) fn convert(nan: Float, to: FloatFormat) -> u128 {
    if nan.is_malformed() {
        return to.default_nan();
    }
    let payload = nan.fraction() << (128 - nan.format.precision()) >> (128 - to.precision());
    let sign = if nan.is_negative() { to.sign_bit() } else { 0 };
    sign | to.infinity() | to.quiet_bit() | payload
}
