//! Rewrites of extracts, concatenations and extensions.
//!
//! Invariant: joining the bytes of a value gives back that value. So an extract that does not start
//! at bit 0 only picks among parts, and never moves into arithmetic.

use klee_basic::BinaryOp::{AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use klee_basic::{Width, word};

use super::Rewriter;
use crate::{Kind, Term};

/// Wider concatenations keep the shape they are given, so that building one stays linear.
const MAX_REGROUPED_WIDTH: Width = 128;
/// How many operators a truncation looks through for operands that were extended.
const MAX_TRUNCATION_DEPTH: u32 = 4;

/// The smallest part of a term that holds a range of its bits, and their offset there.
fn innermost(mut term: &Term, mut offset: u32, width: Width) -> (&Term, u32) {
    loop {
        (term, offset) = match term.kind() {
            Kind::Extract {
                operand,
                offset: base,
            } if width < term.width() => (operand, base + offset),
            Kind::Concat(_, low) | Kind::ZeroExtend(low) | Kind::SignExtend(low)
                if offset + width <= low.width() =>
            {
                (low, offset)
            }
            Kind::Concat(high, low) if offset >= low.width() => (high, offset - low.width()),
            _ => return (term, offset),
        };
    }
}

/// Whether the low bits of a term can be computed at `width` without cutting any operand short.
fn is_widened_arithmetic(term: &Term, width: Width, depth: u32) -> bool {
    let recurse = |operand| depth > 0 && is_widened_arithmetic(operand, width, depth - 1);
    match term.kind() {
        Kind::Constant(_) => true,
        Kind::ZeroExtend(operand) | Kind::SignExtend(operand) => operand.width() <= width,
        Kind::Not(operand) => recurse(operand),
        Kind::Binary(Add | Sub | Mul | And | Or | Xor, left, right) => {
            recurse(left) && recurse(right)
        }
        Kind::Binary(Shl, left, distance) => distance.is_always_below(width) && recurse(left),
        _ => false,
    }
}

impl Rewriter<'_> {
    pub fn extract(&self, operand: &Term, offset: u32, width: Width) -> Term {
        let (operand, offset) = innermost(operand, offset, width);
        if width == operand.width() {
            return operand.clone();
        }
        if let Some(value) = operand.as_constant() {
            return self.constant(value.extract(offset, width));
        }
        self.attempt(|| self.rewrite_extract(operand, offset, width))
            .unwrap_or_else(|| {
                let kind = Kind::Extract {
                    operand: operand.clone(),
                    offset,
                };
                // Upper bytes stay extracts even if their value is known: `concat` needs their source.
                let is_upper_bytes = offset > 0 && (offset | width).is_multiple_of(8);
                if is_upper_bytes {
                    self.table.term(width, kind)
                } else {
                    self.finish(width, kind)
                }
            })
    }

    fn rewrite_extract(&self, operand: &Term, offset: u32, width: Width) -> Option<Term> {
        match operand.kind() {
            Kind::ZeroExtend(inner) if offset >= inner.width() => Some(self.word(width, 0)),
            Kind::ZeroExtend(inner) => Some(self.resize(
                &self.extract(inner, offset, inner.width() - offset),
                width,
                false,
            )),
            Kind::SignExtend(inner) if offset == 0 => Some(self.resize(inner, width, true)),
            Kind::Concat(high, low) if width <= MAX_REGROUPED_WIDTH => {
                let low_width = low.width() - offset;
                Some(self.concat(
                    &self.extract(high, 0, width - low_width),
                    &self.extract(low, offset, low_width),
                ))
            }
            Kind::Select(..) if offset > 0 && width == 1 => {
                self.map_choices(operand, &|value| value.extract(offset, 1))
            }
            _ if offset == 0 => self.rewrite_truncation(operand, width),
            _ => None,
        }
    }

    fn rewrite_truncation(&self, operand: &Term, width: Width) -> Option<Term> {
        let cut = |term| self.extract(term, 0, width);
        let is_widened = || is_widened_arithmetic(operand, width, MAX_TRUNCATION_DEPTH);
        match operand.kind() {
            Kind::Binary(LShr | AShr, inner, distance) => {
                let fits = distance.is_always_below(operand.width() - width + 1);
                Some(self.extract(inner, distance.as_u64().filter(|_| fits)? as u32, width))
            }
            Kind::Binary(op, left, right)
                if (*op == Add && left.as_constant().is_some()) || is_widened() =>
            {
                Some(self.binary(*op, &cut(left), &cut(right)))
            }
            Kind::Not(inner) if is_widened() => Some(self.not(&cut(inner))),
            _ => self.map_choices(operand, &|value| value.extract(0, width)),
        }
    }

    pub fn concat(&self, high: &Term, low: &Term) -> Term {
        if let (Some(high), Some(low)) = (high.as_constant(), low.as_constant()) {
            return self.constant(high.concat(low));
        }
        self.attempt(|| self.rewrite_concat(high, low))
            .unwrap_or_else(|| {
                self.finish(
                    high.width() + low.width(),
                    Kind::Concat(high.clone(), low.clone()),
                )
            })
    }

    fn rewrite_concat(&self, high: &Term, low: &Term) -> Option<Term> {
        let width = high.width() + low.width();
        if let Some(joined) = self.join(high, low) {
            return Some(joined);
        }
        match (high.kind(), low.kind()) {
            (Kind::Constant(value), _) if value.is_zero() => Some(self.resize(low, width, false)),
            (Kind::ZeroExtend(inner), _) => {
                Some(self.resize(&self.concat(inner, low), width, false))
            }
            (Kind::Concat(top, middle), _) if width <= MAX_REGROUPED_WIDTH => {
                Some(self.concat(top, &self.concat(middle, low)))
            }
            (_, Kind::Concat(middle, bottom)) => {
                Some(self.concat(&self.join(high, middle)?, bottom))
            }
            _ => None,
        }
    }

    /// One term for two constants, or for two neighbouring slices of one term.
    fn join(&self, high: &Term, low: &Term) -> Option<Term> {
        match high.kind() {
            Kind::Constant(value) => Some(self.constant(value.concat(low.as_constant()?))),
            Kind::Extract { operand, offset } => {
                let start = offset.checked_sub(low.width())?;
                let is_adjacent = match low.kind() {
                    Kind::Extract {
                        operand: source,
                        offset,
                    } if source == operand => *offset == start,
                    // The lowest slice, or one of an extension, may have been rewritten.
                    _ if start == 0 || operand.as_extension().is_some() => {
                        self.extract(operand, start, low.width()) == *low
                    }
                    _ => false,
                };
                is_adjacent.then(|| self.extract(operand, start, high.width() + low.width()))
            }
            _ => None,
        }
    }

    pub fn resize(&self, operand: &Term, width: Width, signed: bool) -> Term {
        if width <= operand.width() {
            return self.extract(operand, 0, width);
        }
        if let Some(folded) = self.map_choices(operand, &|value| value.resize(width, signed)) {
            return folded;
        }
        let signed = signed && !operand.is_never_negative();
        self.attempt(|| self.rewrite_extension(operand, width, signed))
            .unwrap_or_else(|| {
                let extension = if signed {
                    Kind::SignExtend
                } else {
                    Kind::ZeroExtend
                };
                self.finish(width, extension(operand.clone()))
            })
    }

    fn rewrite_extension(&self, operand: &Term, width: Width, signed: bool) -> Option<Term> {
        match operand.kind() {
            Kind::ZeroExtend(inner) => Some(self.resize(inner, width, false)),
            Kind::SignExtend(inner) if signed => Some(self.resize(inner, width, true)),
            Kind::Extract {
                operand: source,
                offset: 0,
            } if !signed && source.width() == width => (width <= 64
                && source.facts().max <= word::mask(operand.width()))
            .then(|| source.clone()),
            _ => None,
        }
    }

    /// Two operands at the least width from which the same kind of extension gives both back.
    pub(super) fn narrowed(&self, left: &Term, right: &Term, signed: bool) -> Option<(Term, Term)> {
        let source_width = |term: &Term| match term.as_extension() {
            Some((operand, is_signed)) if is_signed == signed => Some(operand.width()),
            _ => term.as_constant().map(|_| 0),
        };
        let width = source_width(left)?.max(source_width(right)?);
        let fits = |term: &Term| {
            term.as_constant().is_none_or(|value| {
                value.resize(width, false).resize(value.width(), signed) == *value
            })
        };
        (fits(left) && fits(right))
            .then(|| (self.extract(left, 0, width), self.extract(right, 0, width)))
    }
}
