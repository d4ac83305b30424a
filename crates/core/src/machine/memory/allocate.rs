//! Making objects, of concrete or symbolic size.
//!
//! Invariant: a symbolic size does not fork per value. The object gets a concrete capacity that
//! covers them all, which costs addresses but no memory.

use klee_basic::{BinaryOp, CompareOp, word};
use klee_expr::Term;
use klee_memory::{Blank, MAX_CONCRETE_SIZE, MAX_OBJECT_SIZE, Object, ObjectKind, Request, Value};

use crate::event::ForkCause;
use crate::fault_kind::FaultKind;
use crate::machine::Machine;
use crate::machine::forks::Fork;
use crate::machine::poison::{self, Usage};
use crate::stop::{Detail, Fault, Flow};
use crate::summary::Loss;

/// The capacities tried for a symbolic size, in order.
const CAPACITIES: [u64; 3] = [1 << 8, 1 << 16, 1 << 24];
/// If symbolic sizes are off, a size is fixed near `MODEST_SIZE`, and an allocation of `HUGE_SIZE` or
/// more fails.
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

fn size_limits(machine: &Machine) -> &'static SizeLimits {
    match machine.pointer_width() {
        32 => &LIMITS_FOR_32_BITS,
        _ => &LIMITS_FOR_64_BITS,
    }
}

/// Forks off the inputs for which `size` is too large to allocate; they get `None`.
pub(crate) fn object_size(machine: &mut Machine, size: &Value) -> Flow<Option<Size>> {
    poison::require_defined(machine, size, Usage::Size)?;
    let limits = size_limits(machine);
    let Some(term) = size.as_term() else {
        let size = machine.example_word(size);
        let (largest, refusal) = limits.concrete;
        if (largest + 1..=limits.impossible).contains(&size) {
            machine.lose(Loss::Approximated(refusal.into()));
        }
        return Ok((size <= largest).then(|| size.into()));
    };
    if let Some(only) = machine.unique(size)? {
        return object_size(machine, &only);
    }
    if !machine.semantics().symbolic_sizes {
        return one_size_of(machine, term);
    }
    let (largest, refusal) = limits.symbolic;
    if !machine.decide(&is_at_most(machine, term, largest), ForkCause::Allocation)? {
        // The test should fail natively too, which only the largest sizes are sure to.
        let is_impossible = machine
            .terms()
            .not(&is_at_most(machine, term, limits.impossible));
        if !machine.must_hold(&is_impossible)? {
            machine.approximate_unless(is_impossible.clone(), refusal.into());
        }
        machine.prefer(is_impossible);
        return Ok(None);
    }
    let mut capacity = term.unsigned_bounds().1.min(largest);
    for smaller in CAPACITIES {
        let is_enough = is_at_most(machine, term, smaller);
        if smaller >= capacity || machine.must_hold(&is_enough)? {
            capacity = capacity.min(smaller);
            break;
        }
        machine.prefer(is_enough);
    }
    Ok(Some(Size {
        capacity,
        symbolic: Some(term.clone()),
    }))
}

/// Forks off the inputs for which no real system could allocate `size` either.
pub(crate) fn fails_natively(machine: &mut Machine, size: &Value) -> Flow<bool> {
    let size = size.term(machine.terms(), machine.pointer_width());
    Ok(!machine.decide(
        &is_at_most(machine, &size, size_limits(machine).impossible),
        ForkCause::Allocation,
    )?)
}

pub(super) fn is_at_most(machine: &Machine, term: &Term, limit: u64) -> Term {
    let limit = limit.min(klee_basic::word::mask(term.width()));
    machine.terms().compare(
        CompareOp::Ule,
        term,
        &machine.terms().word(term.width(), limit),
    )
}

/// KLEE's way: one small size goes on, huge ones fail, and the rest end with `model.err`.
fn one_size_of(machine: &mut Machine, term: &Term) -> Flow<Option<Size>> {
    if machine.must_hold(&machine.terms().not(&is_at_most(machine, term, HUGE_SIZE)))? {
        return Ok(None);
    }
    let question = machine.question();
    if !machine.state.condition.follows_seeds(question) {
        for limit in [MODEST_SIZE, CAPACITIES[1], HUGE_SIZE] {
            let is_small = machine.terms().and(
                &is_at_most(machine, term, limit),
                &machine.terms().not(&is_at_most(machine, term, limit / 2)),
            );
            let found = [is_small, is_at_most(machine, term, limit)]
                .into_iter()
                .find_map(|goal| match machine.satisfy(&goal) {
                    Ok(klee_solver::Answer::Sat(model)) => Some(model),
                    _ => None,
                });
            if let Some(model) = found {
                machine.state.condition.set_model(model);
                break;
            }
        }
    }
    let (example, is_example) = machine.example_of(term);
    if let Fork::Both(mut others) = machine.fork(&is_example, ForkCause::Allocation)? {
        match drop_other_sizes(&mut machine.on(&mut others), term, example.low_u64()) {
            Ok(()) => machine.spawn(others),
            Err(stop) => machine.end(others, stop),
        }
    }
    object_size(machine, &Value::Word(example.low_u64()))
}

fn drop_other_sizes(machine: &mut Machine, term: &Term, chosen: u64) -> Flow {
    if machine.unique(&Value::Term(term.clone()))?.is_some() {
        return Ok(());
    }
    let is_huge = machine.terms().not(&is_at_most(machine, term, HUGE_SIZE));
    machine.check(&is_huge.into(), ForkCause::Allocation, |dropped| {
        let example = dropped.model().evaluate(term);
        let detail = format!(
            "  size expr: {term}\n  concretization : {chosen}\n  unbound example: {example}\n"
        );
        Fault::new(FaultKind::Model, "concretized symbolic size")
            .losing(Loss::Concretized("allocation size"))
            .with_detail(Detail::Text(detail))
    })
}

/// Allocates at the running instruction. A local joins the running frame.
pub(crate) fn allocate<'m>(
    machine: &'m mut Machine,
    kind: ObjectKind,
    size: Size,
    align: u64,
    blank: Blank,
) -> Flow<&'m mut Object> {
    machine.local.counters.allocations += 1;
    if size.capacity > LARGE_SIZE && size.symbolic.is_none() {
        let bytes = size.capacity;
        machine.warn_once(
            "large allocation",
            format_args!("Large memory allocation ({bytes} bytes). KLEE may run out of memory."),
        );
    }
    let allocated_at = Some(if kind == ObjectKind::Local {
        machine.state.pc()
    } else {
        machine.image.allocating_pc(machine.state.thread())
    });
    let request = Request {
        kind,
        capacity: size.capacity,
        symbolic_size: size.symbolic,
        align,
        blank,
        allocated_at,
    };
    let (thread, memory) = machine.state.process.thread_and_memory();
    let object = memory
        .allocate(&machine.image.regions, request)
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

/// The product of two sizes, or the greatest size if it overflows.
pub(crate) fn product(machine: &Machine, lhs: &Value, rhs: &Value) -> Value {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let greatest = word::mask(width);
    let product = algebra.binary(BinaryOp::Mul, width, lhs, rhs);
    let fits = match (lhs.word(), rhs.word()) {
        (Some(0), _) | (_, Some(0)) => return product,
        (Some(factor), _) => {
            algebra.compare(CompareOp::Ule, width, rhs, &Value::Word(greatest / factor))
        }
        (_, Some(factor)) => {
            algebra.compare(CompareOp::Ule, width, lhs, &Value::Word(greatest / factor))
        }
        (None, None) => {
            let widened = |value| algebra.resize(value, width, 2 * width, false);
            let exact = algebra.binary(BinaryOp::Mul, 2 * width, &widened(lhs), &widened(rhs));
            algebra.compare(
                CompareOp::Eq,
                width,
                &algebra.extract(&exact, 2 * width, width, width),
                &Value::ZERO,
            )
        }
    };
    algebra.select(width, &fits, &product, &Value::Word(greatest))
}
