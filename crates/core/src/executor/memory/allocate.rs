//! Making objects, of concrete or symbolic size.
//!
//! Invariant: a symbolic size does not fork per value. The object gets a concrete capacity that
//! covers them all, which costs addresses but no memory.

use klee_basic::CompareOp;
use klee_expr::Term;

use crate::executor::{Executor, Fork, ForkCause};
use crate::interpreter::Usage;
use crate::memory::{Blank, MAX_CONCRETE_SIZE, MAX_OBJECT_SIZE, Object, ObjectKind, Request};
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::summary::Loss;
use crate::value::Value;

/// The capacities tried for a symbolic size, in order.
const CAPACITIES: [u64; 3] = [1 << 8, 1 << 16, 1 << 24];
/// Without symbolic sizes: the size aimed for, and the size from which allocation fails.
const MODEST_SIZE: u64 = 128;
const HUGE_SIZE: u64 = 1 << 31;
/// A larger object is worth a warning: once written, it takes more than its size.
const LARGE_SIZE: u64 = 10 << 20;

/// How large objects can be, and what the summary calls a larger one.
struct SizeLimits {
    concrete: (u64, &'static str),
    symbolic: (u64, &'static str),
    /// No Linux process has room for an object this large.
    impossible: u64,
}

const LIMITS_FOR_64_BITS: SizeLimits = SizeLimits {
    concrete: (MAX_CONCRETE_SIZE, "allocation of 16 GiB or more refused"),
    symbolic: (MAX_OBJECT_SIZE, "allocation of 4 GiB or more refused"),
    impossible: 1 << 47,
};
/// A symbolic size takes the addresses of its largest value, and here there are few.
const LIMITS_FOR_32_BITS: SizeLimits = SizeLimits {
    concrete: (1 << 30, "allocation of more than 1 GiB refused"),
    symbolic: (1 << 24, "allocation of more than 16 MiB refused"),
    impossible: (1 << 31) - 1,
};

/// A size that an object can have.
pub(crate) struct Size {
    pub capacity: u64,
    pub symbolic: Option<Term>,
}

impl From<u64> for Size {
    fn from(capacity: u64) -> Self {
        Self {
            capacity,
            symbolic: None,
        }
    }
}

impl Executor<'_> {
    fn size_limits(&self) -> &'static SizeLimits {
        match self.pointer_width() {
            32 => &LIMITS_FOR_32_BITS,
            _ => &LIMITS_FOR_64_BITS,
        }
    }

    /// Forks off the inputs for which `size` is too large to allocate; they get `None`.
    pub fn object_size(&mut self, size: &Value) -> Flow<Option<Size>> {
        self.require_defined(size, Usage::Size)?;
        let limits = self.size_limits();
        let Some(term) = size.as_term() else {
            let size = self.example_word(size);
            let (largest, refusal) = limits.concrete;
            if (largest + 1..=limits.impossible).contains(&size) {
                self.lose(Loss::Approximated(refusal.into()));
            }
            return Ok((size <= largest).then(|| size.into()));
        };
        if let Some(only) = self.unique(size)? {
            return self.object_size(&only);
        }
        if !self.semantics().symbolic_sizes {
            return self.one_size_of(term);
        }
        let (largest, refusal) = limits.symbolic;
        if !self.decide(&self.is_at_most(term, largest), ForkCause::Allocation)? {
            // The test should fail natively too, which only the largest sizes are sure to.
            let is_impossible = self.terms().not(&self.is_at_most(term, limits.impossible));
            if !self.must_hold(&is_impossible)? {
                self.approximate_unless(is_impossible.clone(), refusal.into());
            }
            self.prefer(is_impossible);
            return Ok(None);
        }
        let mut capacity = term.unsigned_bounds().1.min(largest);
        for smaller in CAPACITIES {
            let is_enough = self.is_at_most(term, smaller);
            if smaller >= capacity || self.must_hold(&is_enough)? {
                capacity = capacity.min(smaller);
                break;
            }
            self.prefer(is_enough);
        }
        Ok(Some(Size {
            capacity,
            symbolic: Some(term.clone()),
        }))
    }

    /// Forks off the inputs for which no real system could allocate `size` either.
    pub fn fails_natively(&mut self, size: &Value) -> Flow<bool> {
        let size = size.term(self.terms(), self.pointer_width());
        Ok(!self.decide(
            &self.is_at_most(&size, self.size_limits().impossible),
            ForkCause::Allocation,
        )?)
    }

    pub fn is_at_most(&self, term: &Term, limit: u64) -> Term {
        let limit = limit.min(klee_basic::word::mask(term.width()));
        self.terms().compare(
            CompareOp::Ule,
            term,
            &self.terms().word(term.width(), limit),
        )
    }

    /// KLEE's way: one small size goes on, huge ones fail, and the rest end with `model.err`.
    fn one_size_of(&mut self, term: &Term) -> Flow<Option<Size>> {
        if self.must_hold(&self.terms().not(&self.is_at_most(term, HUGE_SIZE)))? {
            return Ok(None);
        }
        if !self.choose(|this| this.state.is_seeded()) {
            for limit in [MODEST_SIZE, CAPACITIES[1], HUGE_SIZE] {
                let is_small = self.terms().and(
                    &self.is_at_most(term, limit),
                    &self.terms().not(&self.is_at_most(term, limit / 2)),
                );
                let found = [is_small, self.is_at_most(term, limit)]
                    .into_iter()
                    .find_map(|goal| match self.satisfy(&goal) {
                        Ok(klee_solver::Answer::Sat(model)) => Some(model),
                        _ => None,
                    });
                if let Some(model) = found {
                    self.state.model = model;
                    break;
                }
            }
        }
        let (example, is_example) = self.example_of(term);
        if let Fork::Both(mut others) = self.fork(&is_example, ForkCause::Allocation)? {
            match self
                .on(&mut others)
                .drop_other_sizes(term, example.low_u64())
            {
                Ok(()) => self.spawn(others),
                Err(stop) => self.end(others, stop),
            }
        }
        self.object_size(&Value::Word(example.low_u64()))
    }

    fn drop_other_sizes(&mut self, term: &Term, chosen: u64) -> Flow {
        if self.unique(&Value::Term(term.clone()))?.is_some() {
            return Ok(());
        }
        let is_huge = self.terms().not(&self.is_at_most(term, HUGE_SIZE));
        self.check(&is_huge.into(), ForkCause::Allocation, |dropped| {
            let example = dropped.state.model.evaluate(term);
            let detail = format!(
                "  size expr: {term}\n  concretization : {chosen}\n  unbound example: {example}\n"
            );
            Fault::new(FaultKind::Model, "concretized symbolic size")
                .losing(Loss::Concretized("allocation size"))
                .with_detail(Detail::Text(detail))
        })
    }

    /// Allocates at the running instruction. A local joins the running frame.
    pub fn allocate(
        &mut self,
        kind: ObjectKind,
        size: Size,
        align: u64,
        blank: Blank,
    ) -> Flow<&mut Object> {
        self.bench.tally.count_allocation();
        if size.capacity > LARGE_SIZE && size.symbolic.is_none() {
            let bytes = size.capacity;
            self.engine.console.warning_once(
                "large allocation",
                format_args!(
                    "Large memory allocation ({bytes} bytes). KLEE may run out of memory."
                ),
            );
        }
        let allocated_at = Some(if kind == ObjectKind::Local {
            self.state.pc()
        } else {
            self.engine.user_pc(self.state)
        });
        let request = Request {
            kind,
            capacity: size.capacity,
            symbolic_size: size.symbolic,
            align,
            blank,
            allocated_at,
        };
        let (thread, memory) = self.state.thread_and_memory();
        let object = memory
            .allocate(&self.engine.regions, request)
            .ok_or_else(|| {
                Fault::unsupported(match kind {
                    ObjectKind::Local => "this path has more live locals than its stack can hold",
                    _ => "this path has used up its heap, whose addresses are never reused",
                })
            })?;
        if kind == ObjectKind::Local {
            thread.locals.push(object.origin);
        }
        Ok(object)
    }
}
