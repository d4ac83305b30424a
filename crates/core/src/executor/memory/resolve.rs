//! From a pointer to the object and the offset that it names.
//!
//! Invariant: a pointer that has an origin reaches that object or faults. One without forks over
//! the objects that hold its possible addresses, with one faulty path for all that miss.

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::Term;
use klee_solver::Effort;
use klee_support::records::finding::Operation;

use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::interpreter::Usage;
use crate::memory::{MANY_OFFSETS, Object, Offset, Origin, Status};
use crate::report::Attempt;
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::value::{Marks, Provenance, Value};

const NULL_PAGE_SIZE: u64 = 4096;
/// A read that may touch more bytes than this is worth asking the solver for its real range.
const WIDE_READ: u64 = 4096;
/// Solvers slow down on arrays of more bytes than this.
const LARGE_ARRAY: u64 = 4096;
/// An access that may touch more bytes than this has its offset fixed.
const WIDEST_ACCESS: u64 = 16 << 20;
/// So has one whose array would take a write for more symbolic bytes than this.
const MOST_SYMBOLIC_BYTES: u64 = 1 << 20;
/// A pointer that may miss every object is fixed if it could also be in more than this many.
const MOST_CANDIDATES: usize = 1 << 16;
/// AddressSanitizer is sure to see an access this near an object.
const RED_ZONE: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub origin: Origin,
    pub offset: Offset,
}

impl Executor<'_> {
    /// Finds where the `size` bytes at `pointer` are; inputs for which they are nowhere fault.
    pub fn resolve(&mut self, pointer: &Value, size: &Value, access: Access) -> Flow<Place> {
        let started = pointer.is_symbolic().then(std::time::Instant::now);
        let place = self.find_place(pointer, size, access);
        if let Some(started) = started {
            self.record_resolution(started);
        }
        place
    }

    fn find_place(&mut self, pointer: &Value, size: &Value, access: Access) -> Flow<Place> {
        let pointer = self.settle(pointer)?;
        let origin = self.reach(&pointer, size, access)?;
        let object = self.state.memory.object(origin);
        let restrictions = object.restrictions().cloned();
        if access == Access::Write
            && object.is_read_only
            && !self.state.extras().checking.overrides_protection
            && !self.note_write_to_input(origin)
        {
            let fault = Fault::new(FaultKind::ReadOnly, "memory error: object read only");
            let attempt = Some(self.attempt(&pointer, size, access, Some(origin)));
            return Err(Fault { attempt, ..fault }.into());
        }
        if let Some(restrictions) = restrictions {
            self.check_restrictions(&restrictions, origin, (&pointer, size), access)?;
        }
        if self.detects_races() {
            self.check_for_race(&pointer, size, access)?;
        }
        let offset = self.offset_in(self.state.memory.object(origin), &pointer);
        let end = offset.word().zip(size.word());
        self.note_variable_access(origin, end.map(|(offset, size)| offset + size));
        let offset = match offset.as_term() {
            None => Offset::Fixed(self.example_word(&offset)),
            Some(term) => self.narrow(term, origin, size.word().unwrap_or(0), access)?,
        };
        self.bench.bulk_bytes += match access {
            Access::Read => offset.span(),
            Access::Write => offset.write_cost(),
        };
        Ok(Place { origin, offset })
    }

    /// Checks that `pointer` is defined, and forks until it has at most one origin.
    pub fn settle(&mut self, pointer: &Value) -> Flow<Value> {
        self.require_defined(pointer, Usage::Address)?;
        let Provenance::Choice(choice) = pointer.provenance() else {
            return Ok(pointer.clone());
        };
        let origin =
            Origin::from_code(self.split(&choice, ForkCause::ResolvePointer)?.low_u64() as u32);
        let settled = pointer
            .clone()
            .with_marks(Marks::from(Provenance::from(origin)));
        // What the fault is called must not depend on the effort of a query.
        if origin.is_none() && self.example_word(&settled) < NULL_PAGE_SIZE {
            return Ok(self.unique(&settled)?.unwrap_or(settled));
        }
        // Choosing the object usually chooses the address too.
        self.pinned(settled)
    }

    /// The object that holds the `size` bytes at a settled pointer; other inputs fault.
    pub fn reach(&mut self, pointer: &Value, size: &Value, access: Access) -> Flow<Origin> {
        match pointer.provenance() {
            Provenance::Object(origin) => self.reach_from(origin, pointer, size, access),
            _ => self.reach_by_address(pointer, size, access),
        }
    }

    fn reach_from(
        &mut self,
        origin: Origin,
        pointer: &Value,
        size: &Value,
        access: Access,
    ) -> Flow<Origin> {
        let origin = self.follow_reallocations(origin, pointer)?;
        let fits = match self.state.memory.get(origin) {
            Some(object) if object.is_live() => self.fits(object, pointer, size),
            _ => false.into(),
        };
        if self.semantics().checks.has(Check::PointerOrigin) {
            self.check(&fits, ForkCause::MemoryAccess, |faulty| {
                faulty.access_fault(pointer, size, access, Some(origin))
            })?;
        } else if !self.decide_on(&fits, ForkCause::MemoryAccess)? {
            return self.reach_by_address(pointer, size, access);
        }
        Ok(origin)
    }

    /// A pointer that was moved along with its reallocated block, by `p += new - old`, belongs to
    /// the new block.
    pub fn follow_reallocations(&mut self, origin: Origin, pointer: &Value) -> Flow<Origin> {
        let mut latest = origin;
        while let Some(Status::Freed {
            moved_to: Some(successor),
            ..
        }) = self.state.memory.get(latest).map(Object::status)
        {
            latest = successor;
        }
        let is_moved = match self.state.memory.get(latest) {
            Some(successor) if latest != origin => self.fits(successor, pointer, &Value::ZERO),
            // The chain is forgotten, so only the address can tell.
            None if !latest.is_local() => {
                let holder = pointer
                    .word()
                    .and_then(|address| self.state.memory.at_address(address));
                return Ok(holder.map_or(origin, |object| object.origin));
            }
            _ => return Ok(origin),
        };
        Ok(if self.decide_on(&is_moved, ForkCause::ResolvePointer)? {
            latest
        } else {
            origin
        })
    }

    fn reach_by_address(&mut self, pointer: &Value, size: &Value, access: Access) -> Flow<Origin> {
        loop {
            self.import_if_host_memory(self.example_word(pointer))?;
            let holder = self
                .state
                .memory
                .at_address(self.example_word(pointer))
                .filter(|object| object.is_live());
            let candidate = holder.map(|object| (object.origin, self.fits(object, pointer, size)));
            let is_fine = match candidate {
                Some((origin, fits)) if self.example_word(&fits) != 0 => {
                    if self.decide_on(&fits, ForkCause::MemoryAccess)? {
                        return Ok(origin);
                    }
                    continue;
                }
                _ if pointer.is_symbolic() => match self.fits_anywhere(pointer, size) {
                    Some(fits) => fits,
                    None => {
                        let fixed = self.fix_wild_pointer(pointer)?;
                        return self.reach_by_address(&fixed, size, access);
                    }
                },
                Some((_, fits)) => fits,
                None => false.into(),
            };
            self.check(&is_fine, ForkCause::MemoryAccess, |faulty| {
                faulty.access_fault(pointer, size, access, None)
            })?;
        }
    }

    pub fn offset_in(&self, object: &Object, pointer: &Value) -> Value {
        let offset = self.algebra().binary(
            BinaryOp::Sub,
            self.pointer_width(),
            pointer,
            &Value::Word(object.address),
        );
        offset.with_marks(Marks::default())
    }

    /// Whether the `size` bytes at `pointer` lie in `object`.
    pub fn fits(&self, object: &Object, pointer: &Value, size: &Value) -> Value {
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let is_small_enough = algebra.compare(CompareOp::Ule, width, size, &object.size());
        let last_offset = algebra.binary(BinaryOp::Sub, width, &object.size(), size);
        let starts_early_enough = algebra.compare(
            CompareOp::Ule,
            width,
            &self.offset_in(object, pointer),
            &last_offset,
        );
        algebra.binary(BinaryOp::And, 1, &is_small_enough, &starts_early_enough)
    }

    fn fits_anywhere(&self, pointer: &Value, size: &Value) -> Option<Value> {
        let objects = self.objects_in_reach(pointer, |_| true)?;
        let each = objects
            .iter()
            .map(|object| self.fits(object, pointer, size));
        Some(each.fold(false.into(), |any, fits| {
            self.algebra().binary(BinaryOp::Or, 1, &any, &fits)
        }))
    }

    /// The live objects that the pointer may be in or just past, unless they are too many.
    pub(super) fn objects_in_reach(
        &self,
        pointer: &Value,
        is_wanted: impl Fn(&&Object) -> bool,
    ) -> Option<Vec<&Object>> {
        let (least, most) = (pointer.term(self.terms(), self.pointer_width())).unsigned_bounds();
        let objects: Vec<_> = (self.state.memory.live_objects())
            .filter(|object| object.address <= most && least <= object.address + object.capacity)
            .filter(is_wanted)
            .take(MOST_CANDIDATES + 1)
            .collect();
        (objects.len() <= MOST_CANDIDATES).then_some(objects)
    }

    pub(super) fn fix_wild_pointer(&mut self, pointer: &Value) -> Flow<Value> {
        self.concretize(pointer, "pointer among over 65536 objects")
    }

    /// Bounds a symbolic offset as tightly as is worth the queries.
    fn narrow(&mut self, term: &Term, origin: Origin, size: u64, access: Access) -> Flow<Offset> {
        let capacity = self.state.memory.object(origin).capacity;
        if self
            .semantics()
            .max_symbolic_array_size
            .is_some_and(|limit| capacity >= limit)
        {
            return self.fix_offset(term, "max-sym-array-size");
        }
        let last = capacity - size;
        let offset = Offset::within(term.clone(), 0, last);
        // A write makes everything in its reach symbolic, so it pays to look closer sooner.
        if access == Access::Write
            && offset.count() > 1
            && let Some(only) = self.pinned(Value::Term(term.clone()))?.word()
        {
            return Ok(Offset::Fixed(only));
        }
        let is_wide = match access {
            Access::Read => offset.span() > WIDE_READ && offset.count() > MANY_OFFSETS,
            Access::Write => offset.count() > MANY_OFFSETS,
        };
        if !is_wide {
            return Ok(offset);
        }
        // Loose bounds only cost time, unless they would have the offset fixed.
        let effort = match offset.span() > WIDEST_ACCESS {
            true => Effort::Full,
            false => Effort::Brief,
        };
        let (least, most) = self.bounds_within(term, effort)?;
        let offset = Offset::within(term.clone(), least, most.min(last));
        if offset.span() > WIDEST_ACCESS {
            return self.fix_offset(term, "index range over 16 MiB");
        }
        if offset.span() + size > LARGE_ARRAY && offset.count() > MANY_OFFSETS {
            let contents = &self.state.memory.object(origin).contents;
            if contents.needs_more_writes(&offset, size, MOST_SYMBOLIC_BYTES) {
                return self.fix_offset(term, "index over more than 1 MiB of symbolic values");
            }
            self.warn_of_large_array(offset.span() + size, access);
        }
        Ok(offset)
    }

    fn warn_of_large_array(&self, bytes: u64, access: Access) {
        let verb = match access {
            Access::Read => "read",
            Access::Write => "write",
        };
        let position = self.engine.position(self.engine.user_pc(self.state));
        self.engine.console.warning_once(
            &format!("large array {verb}"),
            format_args!(
                "Symbolic memory {verb} will send the following array of {bytes} bytes to the \
                 constraint solver, which may be slow: the one indexed at {position}"
            ),
        );
    }

    fn fix_offset(&mut self, term: &Term, reason: &'static str) -> Flow<Offset> {
        let fixed = self.concretize(&Value::Term(term.clone()), reason)?;
        Ok(Offset::Fixed(self.example_word(&fixed)))
    }

    fn access_fault(
        &self,
        pointer: &Value,
        size: &Value,
        access: Access,
        origin: Option<Origin>,
    ) -> Fault {
        let (memory, address) = (&self.state.memory, self.example_word(pointer));
        let object = match origin {
            Some(origin) => memory.get(origin),
            None => memory.at_address(address),
        };
        if let Some(fault) = object.and_then(|object| self.engine.missing_variable(object)) {
            return fault;
        }
        let message = match (object.map(Object::status), origin) {
            (Some(Status::Freed { .. }), _) => "use after free",
            (Some(Status::OutOfScope), _) => "use after scope",
            (None, Some(origin)) if origin.is_local() => "use after return",
            (None, Some(_)) => "use after free",
            (None, None) if address < NULL_PAGE_SIZE && !pointer.is_symbolic() => {
                "null page access"
            }
            _ => "out of bound pointer",
        };
        let detail = Detail::Address {
            address: pointer.term(self.terms(), self.pointer_width()),
            origin,
        };
        let nearby = object.or_else(|| memory.nearest_below(address));
        let fault = Fault {
            attempt: Some(self.attempt(pointer, size, access, origin)),
            ..Fault::memory(message)
        };
        fault
            .with_detail(detail)
            .preferring(self.visible_misses(nearby, pointer, size))
    }

    /// `fault`, as that of an access that lies in the object `origin`.
    pub(super) fn with_attempt(
        &self,
        fault: Fault,
        (pointer, size): (&Value, &Value),
        access: Access,
        origin: Origin,
    ) -> Fault {
        let attempt = self.attempt(pointer, size, access, Some(origin));
        let detail = Detail::Address {
            address: attempt.address.clone(),
            origin: attempt.origin,
        };
        Fault {
            attempt: Some(attempt),
            ..fault.with_detail(detail)
        }
    }

    fn attempt(
        &self,
        pointer: &Value,
        size: &Value,
        access: Access,
        origin: Option<Origin>,
    ) -> Attempt {
        let term = |value: &Value| value.term(self.terms(), self.pointer_width());
        Attempt {
            operation: match access {
                Access::Read => Operation::Read,
                Access::Write => Operation::Write,
            },
            address: term(pointer),
            size: Some(term(size)),
            origin,
        }
    }

    /// The ways to miss that a native run would notice, best first. Far from the object, the
    /// access might land in another one.
    fn visible_misses(&self, object: Option<&Object>, pointer: &Value, size: &Value) -> Vec<Term> {
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let is_within = |value: &Value, first: &Value, count: u64| {
            let distance = algebra.binary(BinaryOp::Sub, width, value, first);
            algebra
                .compare(CompareOp::Ult, width, &distance, &Value::Word(count))
                .term(&algebra.terms, 1)
        };
        let mut misses = Vec::new();
        if let Some(object) = object {
            let offset = self.offset_in(object, pointer);
            if !object.is_live() {
                misses.push(is_within(&offset, &Value::ZERO, object.capacity));
            }
            let last_byte = algebra.offset_by(&algebra.offset(&offset, size), -1);
            misses.push(is_within(&offset, &object.size(), 1));
            misses.push(is_within(&last_byte, &object.size(), RED_ZONE));
            misses.push(is_within(
                &offset,
                &algebra.offset_by(&Value::ZERO, -(RED_ZONE as i64)),
                RED_ZONE,
            ));
            misses.push(is_within(&offset, &object.size(), 8 * RED_ZONE));
        }
        misses.push(is_within(pointer, &Value::ZERO, NULL_PAGE_SIZE));
        misses
    }
}
