//! Which KQuery form stands for each term.
//!
//! Invariant: the form means in KQuery what the term means here, which for `AShr` takes a guard.

use klee_basic::{BinaryOp, CompareOp, Width};
use smallvec::SmallVec;

use super::vocabulary::Operator;
use crate::text::as_zeroing_shift;
use crate::{Array, Kind, Term};

/// Longer runs of bytes are printed as concatenations, so that looking for them stays linear.
const MAX_READ_WIDTH: Width = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item<'a> {
    Term(&'a Term),
    Version(&'a Array),
    Number(Width, u32),
    /// A shift distance, held below the width: beyond it KQuery's `AShr` gives 0, and ours the sign.
    Clamped(&'a Term),
    IsBelowWidth(&'a Term),
    /// A term zero-extended to a width, and then shifted left by a distance.
    Placed(&'a Term, Width, u32),
}

#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub joins_reads: bool,
    /// Whether `Not` and `Concat` of conditions stay so, rather than take the forms that KLEE uses.
    pub is_literal: bool,
}

pub(super) struct Form<'a> {
    pub operator: Operator,
    pub width: Width,
    pub offset: Option<u32>,
    pub operands: SmallVec<[Item<'a>; 3]>,
}

impl<'a> Item<'a> {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Number(..))
            || matches!(self, Self::Term(term) if term.as_constant().is_some())
    }

    /// `None` for constants and versions.
    pub fn form(self, spelling: Spelling) -> Option<Form<'a>> {
        match self {
            Self::Version(_) | Self::Number(..) => None,
            Self::Clamped(distance) => {
                let width = distance.width();
                let operands = [
                    Self::IsBelowWidth(distance),
                    Self::Term(distance),
                    Self::Number(width, width - 1),
                ];
                Some(Form::new(Operator::Select, width, &operands))
            }
            Self::IsBelowWidth(distance) => {
                let limit = Self::Number(distance.width(), distance.width());
                Some(Form::new(
                    Operator::Compare(CompareOp::Ult),
                    1,
                    &[Self::Term(distance), limit],
                ))
            }
            Self::Placed(part, width, 0) => {
                Some(Form::new(Operator::ZExt, width, &[Self::Term(part)]))
            }
            Self::Placed(part, width, distance) => {
                let operands = [Self::Placed(part, width, 0), Self::Number(width, distance)];
                Some(Form::new(Operator::Binary(BinaryOp::Shl), width, &operands))
            }
            Self::Term(term) => Form::of_term(term, spelling),
        }
    }

    pub fn operands(self, spelling: Spelling) -> SmallVec<[Self; 3]> {
        match self {
            Self::Version(array) => array.newest_write().map_or_else(SmallVec::new, |write| {
                [
                    Self::Term(&write.index),
                    Self::Term(&write.value),
                    Self::Version(&write.previous),
                ]
                .into()
            }),
            _ => self
                .form(spelling)
                .map(|form| form.operands)
                .unwrap_or_default(),
        }
    }
}

impl<'a> Form<'a> {
    fn new(operator: Operator, width: Width, operands: &[Item<'a>]) -> Self {
        Self {
            operator,
            width,
            offset: None,
            operands: SmallVec::from_slice(operands),
        }
    }

    fn of_term(term: &'a Term, spelling: Spelling) -> Option<Self> {
        use Item::Term as Operand;
        let form = |operator, operands: &[Item<'a>]| Self::new(operator, term.width(), operands);
        let shift = Operator::Binary(BinaryOp::AShr);
        Some(match term.kind() {
            Kind::Constant(_) => return None,
            Kind::Input { .. } | Kind::Read { .. } => {
                form(Operator::Read, &ByteRead::of(term)?.operands())
            }
            Kind::Not(operand) if term.width() == 1 && !spelling.is_literal => form(
                Operator::Compare(CompareOp::Eq),
                &[Item::Number(1, 0), Operand(operand)],
            ),
            Kind::Not(operand) => form(Operator::Not, &[Operand(operand)]),
            Kind::Binary(BinaryOp::AShr, value, distance)
                if !distance.is_always_below(term.width()) =>
            {
                form(shift, &[Operand(value), Item::Clamped(distance)])
            }
            Kind::Binary(op, left, right) => {
                form(Operator::Binary(*op), &[Operand(left), Operand(right)])
            }
            Kind::Compare(op, left, right) => {
                form(Operator::Compare(*op), &[Operand(left), Operand(right)])
            }
            Kind::Select(condition, if_true, if_false) => match as_zeroing_shift(term) {
                Some((value, distance)) => form(shift, &[Operand(value), Operand(distance)]),
                None => form(
                    Operator::Select,
                    &[Operand(condition), Operand(if_true), Operand(if_false)],
                ),
            },
            Kind::Extract { operand, offset } => Self {
                offset: Some(*offset),
                ..form(Operator::Extract, &[Operand(operand)])
            },
            // KLEE's solvers take one bit for a Boolean, which they cannot concatenate.
            Kind::Concat(high, low)
                if high.width().min(low.width()) == 1 && !spelling.is_literal =>
            {
                let parts = [
                    Item::Placed(high, term.width(), low.width()),
                    Item::Placed(low, term.width(), 0),
                ];
                form(Operator::Binary(BinaryOp::Or), &parts)
            }
            Kind::Concat(high, low) => {
                match spelling.joins_reads.then(|| as_joined_read(term)).flatten() {
                    Some((operator, first)) => form(operator, &first.operands()),
                    None => form(Operator::Concat, &[Operand(high), Operand(low)]),
                }
            }
            Kind::ZeroExtend(operand) => form(Operator::ZExt, &[Operand(operand)]),
            Kind::SignExtend(operand) => form(Operator::SExt, &[Operand(operand)]),
        })
    }
}

#[derive(Clone, Copy)]
struct ByteRead<'a> {
    array: &'a Array,
    index: Item<'a>,
    /// The index, as a constant plus perhaps a term.
    offset: u32,
    base: Option<&'a Term>,
}

impl<'a> ByteRead<'a> {
    fn of(term: &'a Term) -> Option<Self> {
        match term.kind() {
            Kind::Input { array, index } => Some(Self {
                array,
                index: Item::Number(32, *index),
                offset: *index,
                base: None,
            }),
            Kind::Read { array, index } => {
                let (offset, base) = match (index.as_u64(), index.as_constant_with(BinaryOp::Add)) {
                    (Some(offset), _) => (offset, None),
                    (None, Some((offset, base))) => (offset.low_u64(), Some(base)),
                    (None, None) => (0, Some(index)),
                };
                Some(Self {
                    array,
                    index: Item::Term(index),
                    offset: offset as u32,
                    base,
                })
            }
            _ => None,
        }
    }

    fn operands(self) -> [Item<'a>; 2] {
        [self.index, Item::Version(self.array)]
    }

    fn is_after(self, first: Self, distance: u32) -> bool {
        let shares_base =
            self.base == first.base && self.offset == first.offset.wrapping_add(distance);
        let builds_on_first =
            self.base.map(Item::Term) == Some(first.index) && self.offset == distance;
        self.array == first.array && (shares_base || builds_on_first)
    }
}

/// The operator and the byte with the lowest index, if the term joins consecutive bytes of an array.
fn as_joined_read(term: &Term) -> Option<(Operator, ByteRead<'_>)> {
    if term.width() > MAX_READ_WIDTH {
        return None;
    }
    let mut bytes = SmallVec::<[ByteRead; 8]>::new();
    let mut rest = term;
    while let Kind::Concat(high, low) = rest.kind() {
        bytes.push(ByteRead::of(high)?);
        rest = low;
    }
    bytes.push(ByteRead::of(rest)?);
    [Operator::ReadMsb, Operator::ReadLsb]
        .into_iter()
        .find_map(|operator| {
            let first = bytes[0];
            let is_run = (0..)
                .zip(&bytes)
                .all(|(distance, byte)| byte.is_after(first, distance));
            bytes.reverse();
            is_run.then_some((operator, first))
        })
}
