//! The load instruction, and the reads outside a live object that compilers and libraries make on
//! purpose.
//!
//! Invariant: outside a function under `no_sanitize`, only a load at a concrete address is excused.

use klee_basic::{BitVec, CompareOp, Width};

use rand::Rng;

use crate::config::Check;
use crate::executor::{Access, Executor, ForkCause, Place};
use crate::memory::{Allocator, Contents, Object, ObjectKind, Offset, Status};
use crate::stop::Flow;
use crate::value::{PoisonCause, Provenance, Value};

/// Under `no_sanitize` a load may end this far past its object. That is the size of the widest
/// vector, whose lanes are loaded one by one.
const UNSANITIZED_OVERHANG: u64 = 64;

const PAGE_SIZE: u64 = 4096;

impl Executor<'_> {
    pub(super) fn load_aligned(
        &mut self,
        pointer: &Value,
        width: Width,
        align: u32,
    ) -> Flow<Value> {
        if self.running_body().is_unsanitized && self.semantics().allow_word_overread {
            return self.load_unsanitized(pointer, width);
        }
        let size = width.div_ceil(8);
        let pointer = &self.pinned_for_excuse(pointer, width, align)?;
        if self.may_be_speculated(pointer, size) {
            let anything = Value::from_bits(self.terms(), BitVec::zero(width));
            return self.guard(anything, &false.into(), PoisonCause::OutOfScope);
        }
        let checked_size = if self.may_overhang(pointer, width, align) {
            1
        } else {
            size
        };
        let place = self.resolve(pointer, &Value::Word(checked_size.into()), Access::Read)?;
        let value = self.load_from(&place, width);
        match self.semantics().make_concrete_symbolic {
            Some(rarity)
                if !value.is_symbolic()
                    && self
                        .choose(|this| this.bench.random.random_range(0..rarity.max(1)) == 0) =>
            {
                self.pinned_symbol(&value, width)
            }
            _ => Ok(value),
        }
    }

    /// A load that AddressSanitizer does not watch, and that may meet poison or overhang its object.
    pub fn load_unsanitized(&mut self, pointer: &Value, width: Width) -> Flow<Value> {
        let (pointer, size) = (self.settle(pointer)?, u64::from(width.div_ceil(8)));
        let is_bound_by_pages = |object: &Object| {
            (object.address + object.capacity).is_multiple_of(PAGE_SIZE)
                && object.kind == ObjectKind::Heap(Allocator::System)
                || object.restrictions().is_some_and(|it| !it.pages.is_empty())
        };
        if let Provenance::Object(origin) = pointer.provenance()
            && let Some(object) = self.state.memory.get(origin)
            && object.is_live()
            && !is_bound_by_pages(object)
            && size <= UNSANITIZED_OVERHANG
        {
            let (algebra, overhang) = (self.algebra(), UNSANITIZED_OVERHANG - size);
            let (offset, last) = (self.offset_in(object, &pointer), object.capacity + overhang);
            let limit = algebra.offset_by(&object.size(), overhang as i64);
            let is_near = algebra.compare(CompareOp::Ule, self.pointer_width(), &offset, &limit);
            if self.decide_on(&is_near, ForkCause::MemoryAccess)? {
                let offset = match offset.as_term() {
                    Some(term) => {
                        let (least, most) = self.bounds(term)?;
                        Offset::within(term.clone(), least, most.min(last))
                    }
                    None => Offset::Fixed(self.example_word(&offset)),
                };
                return Ok(self.load_from(&Place { origin, offset }, width));
            }
        }
        self.load(&pointer, width)
    }

    /// An optimiser takes a function's own locals to be readable outside their scopes too.
    fn may_be_speculated(&self, pointer: &Value, size: u32) -> bool {
        let &Value::Pointer(origin, address) = pointer else {
            return false;
        };
        let is_in_ended_local = self.state.memory.get(origin).is_some_and(|object| {
            object.status() == Status::OutOfScope
                && object.reaches(address)
                && object.reaches(address.wrapping_add(size.into()))
        });
        let thread = self.state.thread();
        is_in_ended_local
            && self.semantics().defer_poison
            && self.running_body().is_optimised
            && thread.locals[thread.frame().first_local as usize..].contains(&origin)
    }

    /// An aligned word never crosses a page, so the libraries read whole ones at the end of a
    /// string. Only its first byte has to be inside.
    fn may_overhang(&self, pointer: &Value, width: Width, align: u32) -> bool {
        let size = width.div_ceil(8);
        self.reads_words(width, align)
            && (pointer.word()).is_some_and(|address| address.is_multiple_of(size.into()))
    }

    fn reads_words(&self, width: Width, align: u32) -> bool {
        width == self.pointer_width()
            && align >= width.div_ceil(8)
            && self.semantics().allow_word_overread
            && (self.running_body().policy.may_overread_words
                || !self.semantics().checks.has(Check::WordOverread))
    }

    /// Only a load at a concrete address is excused. So where the model's address needs an excuse,
    /// it is worth any effort to see that there is no other.
    fn pinned_for_excuse(&mut self, pointer: &Value, width: Width, align: u32) -> Flow<Value> {
        let (size, memory) = (width.div_ceil(8), &self.state.memory);
        let needs_excuse = |object: &Object| {
            let ends_with_a_word = object.symbolic_size.is_none()
                && (object.address + object.capacity).is_multiple_of(size.into());
            if object.is_live() && (ends_with_a_word || !self.reads_words(width, align)) {
                return false;
            }
            let example = Value::Pointer(object.origin, self.example_word(pointer));
            let fits = self.fits(object, &example, &Value::Word(size.into()));
            self.may_be_speculated(&example, size)
                || (self.may_overhang(&example, width, align) && self.example_word(&fits) == 0)
        };
        match pointer.provenance() {
            Provenance::Object(origin)
                if pointer.is_symbolic() && memory.get(origin).is_some_and(needs_excuse) =>
            {
                Ok(self.unique(pointer)?.unwrap_or_else(|| pointer.clone()))
            }
            _ => Ok(pointer.clone()),
        }
    }

    /// A symbol that can only be `value`: it sends concrete code through the solver, to test that.
    fn pinned_symbol(&mut self, value: &Value, width: Width) -> Flow<Value> {
        let (algebra, size) = (self.algebra(), width.div_ceil(8));
        let mut holder = Contents::new(self.engine.fresh_memory());
        holder.store_array(0, size.into(), self.new_array("pinned", size), 0);
        let symbol = algebra.resize(&holder.load(algebra, 0, size), 8 * size, width, false);
        self.assume(
            &algebra
                .compare(CompareOp::Eq, width, &symbol, value)
                .term(&algebra.terms, 1),
        )?;
        Ok(symbol.with_marks(value.marks()))
    }
}
