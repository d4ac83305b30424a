//! The operations that compute a register from others.
//!
//! Invariant: operands and results are zero-extended, and whatever could fault is declined.

use klee_basic::{BinaryOp, BitVec, CompareOp, FloatOp, UnaryOp, Width, word};

use super::control::Sides;
use super::sources::{Either, Literal, Source};
use super::threaded::{ASSIST, Cpu, GENERAL, Op, RegisterOffset, Step};

pub(super) fn copy(dst: RegisterOffset, src: Either<Literal>) -> Op {
    specialised!(src => Op::new(
        #[inline(always)]
        move |cpu| cpu.finish(dst, src.plain(cpu).ok_or(ASSIST)?)
    ))
}

pub(super) fn select(
    dst: RegisterOffset,
    condition: RegisterOffset,
    on_true: Either<Literal>,
    on_false: Either<Literal>,
) -> Op {
    specialised!(on_true, on_false => Op::new(
        #[inline(always)]
        move |cpu| {
            let chosen = match condition.word(cpu).ok_or(ASSIST)? {
                0 => on_false.plain(cpu),
                _ => on_true.plain(cpu),
            };
            cpu.finish(dst, chosen.ok_or(ASSIST)?)
        }
    ))
}

/// Copies `src` where there is no hazard.
pub(super) fn guard(dst: RegisterOffset, src: RegisterOffset, valid: RegisterOffset) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| match (src.plain(cpu), valid.word(cpu)) {
            (Some(value), Some(1)) => cpu.finish(dst, value),
            _ => Err(GENERAL),
        },
    )
}

pub(super) fn check(valid: RegisterOffset) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| match valid.word(cpu) {
            Some(1) => cpu.advance(),
            _ => Err(GENERAL),
        },
    )
}

pub(super) fn resize(
    dst: RegisterOffset,
    src: RegisterOffset,
    from: Width,
    to: Width,
    is_signed: bool,
) -> Op {
    let (sign, mask) = (1 << (from - 1), word::mask(to));
    match is_signed {
        true => of_bits(dst, src, move |bits| {
            (bits ^ sign).wrapping_sub(sign) & mask
        }),
        false => of_bits(dst, src, move |bits| bits & mask),
    }
}

pub(super) fn unary(op: UnaryOp, width: Width, dst: RegisterOffset, src: RegisterOffset) -> Op {
    of_bits(dst, src, move |bits| word::unary(op, width, bits))
}

fn of_bits(
    dst: RegisterOffset,
    src: RegisterOffset,
    compute: impl Fn(u64) -> u64 + Copy + Send + Sync + 'static,
) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| cpu.finish(dst, compute(src.bits(cpu).ok_or(ASSIST)?)),
    )
}

pub(super) fn extract(dst: RegisterOffset, src: RegisterOffset, offset: Width, to: Width) -> Op {
    let mask = word::mask(to);
    Op::new(
        #[inline(always)]
        move |cpu| cpu.finish(dst, src.word(cpu).ok_or(ASSIST)? >> offset & mask),
    )
}

/// The operands of a binary operation.
#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub width: Width,
    pub dst: RegisterOffset,
    pub lhs: Either<u64>,
    pub rhs: Either<u64>,
}

impl Binary {
    pub fn wrapping(self, op: BinaryOp) -> Op {
        let width = self.width;
        let is_shift = move |count: u64| count < width.into();
        match op {
            BinaryOp::Add => self.computing(|lhs, rhs| Some(lhs.wrapping_add(rhs))),
            BinaryOp::Sub => self.difference(),
            BinaryOp::Mul => self.computing(|lhs, rhs| Some(lhs.wrapping_mul(rhs))),
            BinaryOp::And => self.computing(|lhs, rhs| Some(lhs & rhs)),
            BinaryOp::Or => self.computing(|lhs, rhs| Some(lhs | rhs)),
            BinaryOp::Xor => self.computing(|lhs, rhs| Some(lhs ^ rhs)),
            BinaryOp::Shl => self.computing(move |bits, by| is_shift(by).then(|| bits << by)),
            BinaryOp::LShr => self.computing(move |bits, by| is_shift(by).then(|| bits >> by)),
            BinaryOp::AShr => self.computing(move |bits, by| {
                is_shift(by).then(|| (word::sign_extend(bits, width) >> by) as u64)
            }),
            BinaryOp::UDiv => self.computing(u64::checked_div),
            BinaryOp::URem => self.computing(u64::checked_rem),
            BinaryOp::SDiv => self.dividing(i64::wrapping_div),
            BinaryOp::SRem => self.dividing(i64::wrapping_rem),
        }
    }

    /// Decodes a binary operation that leaves a signed overflow to the general tier.
    pub fn checked(self, op: BinaryOp) -> Option<Op> {
        Some(match op {
            BinaryOp::Add => self.exactly(i64::checked_add),
            BinaryOp::Sub => self.exactly(i64::checked_sub),
            BinaryOp::Mul => self.exactly(i64::checked_mul),
            _ => return None,
        })
    }

    fn exactly(
        self,
        compute: impl Fn(i64, i64) -> Option<i64> + Copy + Send + Sync + 'static,
    ) -> Op {
        let width = self.width;
        self.computing(move |lhs, rhs| {
            let signed = |bits| word::sign_extend(bits, width);
            let exact = compute(signed(lhs), signed(rhs))?;
            (signed(exact as u64) == exact).then_some(exact as u64)
        })
    }

    fn dividing(self, divide: impl Fn(i64, i64) -> i64 + Copy + Send + Sync + 'static) -> Op {
        let width = self.width;
        self.computing(move |lhs, rhs| {
            let (lhs, rhs) = (word::sign_extend(lhs, width), word::sign_extend(rhs, width));
            // Only these divisors can make it fault.
            (rhs != 0 && rhs != -1).then(|| divide(lhs, rhs) as u64)
        })
    }

    /// Decodes a subtraction. The difference of two pointers into one object is a word too.
    fn difference(self) -> Op {
        let (dst, mask) = (self.dst, word::mask(self.width));
        let (Either::Register(lhs), Either::Register(rhs)) = (self.lhs, self.rhs) else {
            return self.computing(|lhs, rhs| Some(lhs.wrapping_sub(rhs)));
        };
        Op::new(
            #[inline(always)]
            move |cpu| {
                let (lhs, rhs) = (lhs.plain(cpu).ok_or(ASSIST)?, rhs.plain(cpu).ok_or(ASSIST)?);
                if lhs.origin != rhs.origin {
                    return Err(ASSIST);
                }
                cpu.finish(dst, lhs.bits.wrapping_sub(rhs.bits) & mask)
            },
        )
    }

    fn computing(
        self,
        compute: impl Fn(u64, u64) -> Option<u64> + Copy + Send + Sync + 'static,
    ) -> Op {
        let (dst, lhs, rhs, mask) = (self.dst, self.lhs, self.rhs, word::mask(self.width));
        specialised!(lhs, rhs => Op::new(
            #[inline(always)]
            move |cpu| {
                let (lhs, rhs) = (lhs.word(cpu).ok_or(ASSIST)?, rhs.word(cpu).ok_or(ASSIST)?);
                cpu.finish(dst, compute(lhs, rhs).ok_or(GENERAL)? & mask)
            }
        ))
    }

    /// Decodes a comparison. If `sides` is the branch that follows and tests it, the operation runs
    /// that too.
    pub fn comparison(self, op: CompareOp, sides: Option<Sides>) -> Option<Op> {
        use CompareOp::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let is_signed = matches!(op, Slt | Sle | Sgt | Sge);
        // Flipping this bit turns the signed order into the unsigned one.
        let bias = u64::from(is_signed) << (self.width - 1);
        let holds = |lhs, rhs| word::compare(op, 64, lhs, rhs);
        let (dst, last) = (self.dst, word::mask(self.width));
        let (subject, limit, accepted) = match (self.lhs, self.rhs) {
            (Either::Register(lhs), Either::Register(rhs)) => {
                let (lhs, rhs) = if holds(0, 1) { (lhs, rhs) } else { (rhs, lhs) };
                let pair = Pair { dst, lhs, rhs };
                return Some(match op {
                    Eq => pair.test(sides, |lhs, rhs| lhs == rhs),
                    Ne => pair.test(sides, |lhs, rhs| lhs != rhs),
                    Ult | Ugt | Slt | Sgt => pair.test(sides, move |l, r| l ^ bias < r ^ bias),
                    Ule | Uge | Sle | Sge => pair.test(sides, move |l, r| l ^ bias <= r ^ bias),
                });
            }
            (Either::Register(lhs), Either::Constant(rhs)) => {
                (lhs, rhs, [holds(0, 1), holds(0, 0), holds(1, 0)])
            }
            (Either::Constant(lhs), Either::Register(rhs)) => {
                (rhs, lhs, [holds(1, 0), holds(0, 0), holds(0, 1)])
            }
            (Either::Constant(_), Either::Constant(_)) => return None,
        };
        // The values that a comparison with a constant accepts are one range, which may wrap.
        let after = limit.wrapping_add(1) & last;
        let before = limit.wrapping_sub(1) & last;
        let (first, end) = match accepted {
            [true, false, true] => (after, before),
            [true, false, false] if limit == bias => return None,
            [false, false, true] if limit == bias ^ last => return None,
            [less, equal, greater] => {
                let (low, high) = if equal {
                    (limit, limit)
                } else {
                    (after, before)
                };
                (
                    if less { bias } else { low },
                    if greater { bias ^ last } else { high },
                )
            }
        };
        let span = end.wrapping_sub(first);
        let range = InRange {
            subject,
            first,
            span,
        };
        Some(test(
            dst,
            sides,
            #[inline(always)]
            move |cpu| range.holds(cpu),
        ))
    }

    pub fn float(self, op: FloatOp) -> Op {
        #[inline(never)]
        fn apply(op: &FloatOp, lhs: u64, rhs: u64) -> u64 {
            let operands = [lhs, rhs].map(|bits| BitVec::new(op.operand_width(), bits));
            op.apply(&operands[..op.arity()]).low_u64()
        }
        let (dst, lhs, rhs) = (self.dst, self.lhs, self.rhs);
        specialised!(lhs, rhs => Op::new(
            #[inline(always)]
            move |cpu| {
                let (lhs, rhs) = (lhs.word(cpu).ok_or(GENERAL)?, rhs.word(cpu).ok_or(GENERAL)?);
                cpu.finish(dst, apply(&op, lhs, rhs))
            }
        ))
    }
}

/// Packed to fit in one operation with a branch.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct InRange {
    subject: RegisterOffset,
    first: u64,
    span: u64,
}

impl InRange {
    #[inline(always)]
    fn holds(&self, cpu: &Cpu) -> Option<bool> {
        Some(self.subject.bits(cpu)?.wrapping_sub(self.first) <= self.span)
    }
}

/// The registers of a comparison.
struct Pair {
    dst: RegisterOffset,
    lhs: RegisterOffset,
    rhs: RegisterOffset,
}

impl Pair {
    fn test(
        self,
        sides: Option<Sides>,
        holds: impl Fn(u64, u64) -> bool + Copy + Send + Sync + 'static,
    ) -> Op {
        let Self { dst, lhs, rhs } = self;
        test(
            dst,
            sides,
            #[inline(always)]
            move |cpu| Some(holds(lhs.bits(cpu)?, rhs.bits(cpu)?)),
        )
    }
}

fn test(
    dst: RegisterOffset,
    sides: Option<Sides>,
    holds: impl Fn(&Cpu) -> Option<bool> + Copy + Send + Sync + 'static,
) -> Op {
    #[inline(always)]
    fn record(cpu: &mut Cpu, dst: RegisterOffset, holds: Option<bool>) -> Step<bool> {
        let holds = holds.ok_or(ASSIST)?;
        cpu.finish(dst, u64::from(holds)).map(|()| holds)
    }
    match sides {
        Some(sides) => Op::new(
            #[inline(always)]
            move |cpu| {
                let side = record(cpu, dst, holds(cpu))?;
                sides.take(cpu, side)
            },
        ),
        None => Op::new(
            #[inline(always)]
            move |cpu| record(cpu, dst, holds(cpu)).map(drop),
        ),
    }
}
