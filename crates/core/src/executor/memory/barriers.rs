//! Setting and enforcing the [`Restrictions`] of an object.
//!
//! Invariant: poison binds what AddressSanitizer would instrument or intercept, and the
//! protection of a page binds all but the POSIX model's own writes.

use klee_basic::{BinaryOp, CompareOp};

use super::Access;
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::memory::{Barred, Barrier, Barriers, Contents, Origin, Restrictions};
use crate::stop::{Fault, FaultKind, Flow};
use crate::value::Value;

impl Barrier {
    fn fault(self) -> Fault {
        Fault::memory(match self {
            Self::Poisoned => "use of poisoned memory",
            Self::SpareCapacity => "access past the size of a container",
            Self::ArrayCookie => "access to the count before a new[] array",
            Self::InaccessiblePage => "access to a protected page",
            Self::UnmappedPage => "access to an unmapped page",
            Self::PagePastEnd => "access to a page past the end of its file",
            Self::ReadOnlyPage => {
                return Fault::new(FaultKind::ReadOnly, "memory error: object read only");
            }
        })
    }
}

impl Executor<'_> {
    /// Ends the inputs for which the `size` bytes at `pointer`, which lie in `origin`, meet one of
    /// its `restrictions`.
    pub(super) fn check_restrictions(
        &mut self,
        restrictions: &Restrictions,
        origin: Origin,
        (pointer, size): (&Value, &Value),
        access: Access,
    ) -> Flow {
        let (algebra, body) = (self.algebra(), self.running_body());
        let start = self.offset_in(self.state.memory.object(origin), pointer);
        let end = algebra.offset(&start, &size.bare());
        let (least, most) = (start.bounds().0, end.bounds().1);
        let binds_pages = !self.state.extras().checking.overrides_protection;
        let poison = (restrictions.poison.near(least, most)).filter(|_| !body.is_unsanitized);
        let pages = (restrictions.pages.near(least, most)).filter(|range| {
            binds_pages && (access == Access::Write || range.barrier != Barrier::ReadOnlyPage)
        });
        let mut hits: Vec<(Barrier, Value)> = Vec::new();
        for range in poison.chain(pages) {
            let is_hit = range.overlaps(algebra, &start, &end);
            match hits
                .iter_mut()
                .find(|(barrier, _)| *barrier == range.barrier)
            {
                Some((_, any)) => *any = algebra.binary(BinaryOp::Or, 1, any, &is_hit),
                None => hits.push((range.barrier, is_hit)),
            }
        }
        for (barrier, is_hit) in hits {
            let is_clear = algebra.binary(BinaryOp::Xor, 1, &is_hit, &true.into());
            self.check(&is_clear, ForkCause::MemoryAccess, |faulty| {
                faulty.with_attempt(barrier.fault(), (pointer, size), access, origin)
            })?;
        }
        match body.reads_ahead || body.is_unsanitized {
            true => Ok(()),
            false => self.check_string_end(origin, (pointer, size), access),
        }
    }

    /// Ends the inputs for which the bytes reach past the terminator of a symbolic argument.
    pub fn check_string_end(
        &mut self,
        origin: Origin,
        (pointer, size): (&Value, &Value),
        access: Access,
    ) -> Flow {
        let object = self.state.memory.object(origin);
        let Some(string) = object.restrictions().and_then(|it| it.string.as_ref()) else {
            return Ok(());
        };
        let end = self
            .algebra()
            .offset(&self.offset_in(object, pointer), &size.bare());
        let known = object.unchecked_size().saturating_sub(1);
        let characters = known..end.bounds().1.min(object.capacity).saturating_sub(1);
        let is_inside = self.is_unterminated_before(string, characters, &end);
        self.check(&is_inside, ForkCause::MemoryAccess, |faulty| {
            let fault = Fault::memory("access past the terminator of an argument");
            faulty.with_attempt(fault, (pointer, size), access, origin)
        })?;
        if let Some(end) = end.word().filter(|end| *end > known + 1) {
            self.state.memory.object_mut(origin).extend_string_to(end);
        }
        Ok(())
    }

    /// Whether none of the `characters` of `string` that lie before the last byte below `end` is zero.
    fn is_unterminated_before(
        &self,
        string: &Contents,
        characters: std::ops::Range<u64>,
        end: &Value,
    ) -> Value {
        let (algebra, width) = (self.algebra(), self.pointer_width());
        characters.fold(true.into(), |all, at| {
            let goes_on =
                algebra.compare(CompareOp::Ne, 8, &string.load(algebra, at, 1), &Value::ZERO);
            let is_unneeded = algebra.compare(CompareOp::Ule, width, end, &Value::Word(at + 1));
            let is_fine = algebra.binary(BinaryOp::Or, 1, &goes_on, &is_unneeded);
            algebra.binary(BinaryOp::And, 1, &all, &is_fine)
        })
    }

    /// Lifts whatever bars the offsets from `start` up to `end`, and puts `barrier` there instead.
    pub fn set_barrier(
        &mut self,
        barriers: &mut Barriers,
        (start, end): (&Value, &Value),
        barrier: Option<Barrier>,
    ) -> Flow {
        if self.is_surely_at_most(end, start)? {
            return Ok(());
        }
        for old in Vec::from_iter(barriers.near(start.bounds().0, end.bounds().1)) {
            if self.is_surely_at_most(&old.end, start)?
                || self.is_surely_at_most(end, &old.start)?
            {
                continue;
            }
            barriers.remove(&old);
            let before = Barred {
                end: self.in_order(&old.end, start)?.0,
                ..old.clone()
            };
            let after = Barred {
                start: self.in_order(&old.start, end)?.1,
                ..old
            };
            for part in [before, after] {
                if !self.is_surely_at_most(&part.end, &part.start)? {
                    barriers.insert(part);
                }
            }
        }
        if let Some(barrier) = barrier {
            let (start, end) = (start.clone(), end.clone());
            barriers.insert(Barred {
                start,
                end,
                barrier,
            });
        }
        Ok(())
    }

    /// Whether any of `barriers` holds the byte at `offset`.
    pub fn is_barred(&self, barriers: &Barriers, offset: &Value) -> Value {
        let (algebra, (least, most)) = (self.algebra(), offset.bounds());
        let end = algebra.offset_by(offset, 1);
        let ranges = barriers.near(least, most.saturating_add(1));
        ranges.fold(false.into(), |any, range| {
            algebra.binary(
                BinaryOp::Or,
                1,
                &any,
                &range.overlaps(algebra, offset, &end),
            )
        })
    }

    /// Whether the check that `barrier` belongs to is on.
    pub fn enforces(&self, barrier: Barrier) -> bool {
        self.semantics().checks.has(match barrier {
            Barrier::Poisoned | Barrier::ArrayCookie => Check::Poisoned,
            Barrier::SpareCapacity => Check::Container,
            _ => Check::PageProtection,
        })
    }

    fn is_surely_at_most(&mut self, lhs: &Value, rhs: &Value) -> Flow<bool> {
        let holds = self
            .algebra()
            .compare(CompareOp::Ule, self.pointer_width(), lhs, rhs);
        match holds.as_term() {
            Some(condition) => self.must_hold(condition),
            None => Ok(holds.word() == Some(1)),
        }
    }

    /// The lesser and the greater of two offsets, with no if-then-else if the path has one order.
    pub fn in_order(&mut self, one: &Value, other: &Value) -> Flow<(Value, Value)> {
        if self.is_surely_at_most(one, other)? {
            return Ok((one.clone(), other.clone()));
        }
        if self.is_surely_at_most(other, one)? {
            return Ok((other.clone(), one.clone()));
        }
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let is_less = algebra.compare(CompareOp::Ult, width, one, other);
        Ok((
            algebra.select(width, &is_less, one, other),
            algebra.select(width, &is_less, other, one),
        ))
    }
}
