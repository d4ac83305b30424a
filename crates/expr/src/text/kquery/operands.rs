//! Checking the widths in a KQuery form, and building its term.
//!
//! Invariant: the builder is called only with operands that it accepts, so no text makes it panic.

use std::io::Read;

use klee_basic::{BinaryOp, BitVec, CompareOp, Width};

use super::lexer::{Token, TokenKind};
use super::parser::{Parsed, Parser, fault};
use super::vocabulary::Operator;
use crate::{Array, Term};

const MAX_WIDTH: Width = 1 << 20;

/// What a form says before its operands.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub opening: Token,
    pub operator: Operator,
    pub width: Width,
    pub offset: u32,
}

pub(super) struct Operand {
    pub token: Token,
    /// `None` for a bare number, which waits for its context to give it a width.
    pub term: Option<Term>,
}

impl<R: Read> Parser<R> {
    pub(super) fn optional_width(&mut self) -> Parsed<Option<Width>> {
        let Some(token) = self.accept(TokenKind::KWWidth) else {
            return Ok(None);
        };
        match small_decimal(&self.lexer.bytes(token)[1..]).and_then(|width| width.try_into().ok()) {
            Some(width @ 1..=MAX_WIDTH) => Ok(Some(width)),
            _ => fault(token, format!("a width is from 1 to {MAX_WIDTH}")),
        }
    }

    /// The number modulo 2^width.
    pub(super) fn number(&self, token: Token, width: Width) -> Parsed<BitVec> {
        if let Some(value) = small_decimal(self.lexer.bytes(token)) {
            return Ok(BitVec::new(width, value));
        }
        let text = self.lexer.text(token).replace('_', "");
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
        let prefixed = [("0b", 2), ("0o", 8), ("0x", 16)]
            .into_iter()
            .find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)));
        let (digits, radix) = prefixed.unwrap_or((unsigned, 10));
        match BitVec::from_str_radix(width, digits, radix) {
            Some(value) if text.starts_with('-') => Ok(value.negate()),
            Some(value) => Ok(value),
            None => fault(token, format!("{} is not a number", self.quoted(token))),
        }
    }

    /// A size or an offset, which unlike a value may not wrap round.
    pub(super) fn size(&self, token: Token) -> Parsed<u32> {
        let value = self.number(
            token,
            64 + 4 * self.lexer.bytes(token).len().min(MAX_WIDTH as usize) as u32,
        )?;
        match value.to_u64().and_then(|value| value.try_into().ok()) {
            Some(count) => Ok(count),
            None => fault(
                token,
                format!("{} is not from 0 to {}", self.quoted(token), u32::MAX),
            ),
        }
    }

    /// The operand's term, which must have the width if one is given.
    pub(super) fn typed(&self, operand: &Operand, width: Option<Width>) -> Parsed<Term> {
        match (&operand.term, width) {
            (Some(term), Some(width)) if term.width() != width => fault(
                operand.token,
                format!("this is w{}, where w{width} is needed", term.width()),
            ),
            (Some(term), _) => Ok(term.clone()),
            (None, Some(width)) => Ok(self.terms.constant(self.number(operand.token, width)?)),
            (None, None) => fault(
                operand.token,
                "nothing gives this number a width; write it like `(w32 1)`",
            ),
        }
    }

    pub(super) fn apply(
        &self,
        head: Head,
        operands: &[Operand],
        version: Option<&Array>,
    ) -> Parsed<Term> {
        let Head {
            opening,
            operator,
            width,
            offset,
        } = head;
        let terms = &self.terms;
        let sized = |position: usize, width| self.typed(&operands[position], Some(width));
        let any = |operand| self.typed(operand, None);
        Ok(match operator {
            Operator::Binary(BinaryOp::AShr) => {
                self.zeroing_shift(&sized(0, width)?, &sized(1, width)?)
            }
            Operator::Binary(op) => terms.binary(op, &sized(0, width)?, &sized(1, width)?),
            // Texts put the result's width or the operands' here, so it says nothing.
            Operator::Compare(op) => {
                let common = operands
                    .iter()
                    .find_map(|operand| operand.term.as_ref())
                    .map(Term::width);
                terms.compare(
                    op,
                    &self.typed(&operands[0], common)?,
                    &self.typed(&operands[1], common)?,
                )
            }
            Operator::Not => terms.not(&sized(0, width)?),
            Operator::ZExt | Operator::SExt => {
                terms.resize(&any(&operands[0])?, width, operator == Operator::SExt)
            }
            Operator::Select => terms.select(&sized(0, 1)?, &sized(1, width)?, &sized(2, width)?),
            Operator::Extract => {
                let operand = any(&operands[0])?;
                if offset.saturating_add(width) > operand.width() {
                    return fault(
                        opening,
                        format!(
                            "w{width} from bit {offset} does not lie within w{}",
                            operand.width()
                        ),
                    );
                }
                terms.extract(&operand, offset, width)
            }
            Operator::Concat => {
                let parts = operands.iter().map(any).collect::<Parsed<Vec<_>>>()?;
                let total: u64 = parts.iter().map(|part| u64::from(part.width())).sum();
                if total != width.into() {
                    return fault(
                        opening,
                        format!("the parts add up to w{total}, not w{width}"),
                    );
                }
                self.joined(parts.into_iter().rev())
            }
            Operator::Read if width != 8 => return fault(opening, "the result of `Read` is w8"),
            Operator::Read | Operator::ReadLsb | Operator::ReadMsb => {
                if !width.is_multiple_of(8) {
                    return fault(opening, format!("w{width} is not a whole number of bytes"));
                }
                let version = version.expect("a read ends with its version");
                let byte = self.byte_reader(version, &operands[0])?;
                let distances = 0..width / 8;
                if operator == Operator::ReadMsb {
                    self.joined(distances.rev().map(byte))
                } else {
                    self.joined(distances.map(byte))
                }
            }
        })
    }

    /// Reads the byte at a given distance from the index.
    fn byte_reader(&self, version: &Array, index: &Operand) -> Parsed<impl Fn(u32) -> Term> {
        let (terms, index) = (&self.terms, self.typed(index, Some(32))?);
        Ok(move |distance: u32| match index.as_u64() {
            Some(first) => terms.read_at(version, distance.wrapping_add(first as u32)),
            None if distance == 0 => terms.read(version, &index),
            None => terms.read(
                version,
                &terms.binary(BinaryOp::Add, &terms.word(32, distance.into()), &index),
            ),
        })
    }

    fn joined(&self, lowest_first: impl Iterator<Item = Term>) -> Term {
        lowest_first
            .reduce(|low, high| self.terms.concat(&high, &low))
            .expect("widths are positive")
    }

    /// KQuery's `AShr`, which gives 0 for a distance of the width or more.
    fn zeroing_shift(&self, value: &Term, distance: &Term) -> Term {
        let (terms, width) = (&self.terms, value.width());
        let shifted = terms.binary(BinaryOp::AShr, value, distance);
        if distance.is_always_below(width) {
            return shifted;
        }
        let is_inside = terms.compare(CompareOp::Ult, distance, &terms.word(width, width.into()));
        terms.select(&is_inside, &shifted, &terms.word(width, 0))
    }
}

/// The common spelling of a number, read without allocating.
fn small_decimal(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |value, digit| {
        value
            .checked_mul(10)?
            .checked_add(char::from(*digit).to_digit(10)?.into())
    })
}
