//! The instructions that make locals and addresses, and that load through them.

use klee_basic::{BinaryOp, BitVec, CompareOp, Width, word};
use klee_module::ir::{Body, Inst, Operand, Program, Reg, ScaledIndex};
use rand::Rng;

use crate::executor::{Access, Executor};
use crate::memory::{Contents, Object, ObjectKind, Status};
use crate::stop::{Fault, Flow};
use crate::value::{Marks, PoisonCause, Provenance, Value};

/// Whether the function may scan a string by the word. Such code finishes by the byte.
pub(crate) fn may_scan_by_word(program: &Program, body: &Body) -> bool {
    let loads_a_byte = |inst: &Inst| matches!(inst, Inst::Load { width: 8, .. });
    body.is_library
        || program.code.raw[body.code.start.index()..body.code.end.index()]
            .iter()
            .any(loads_a_byte)
}

impl Executor<'_> {
    pub(super) fn alloca(
        &mut self,
        dst: Reg,
        element_size: u64,
        count: Operand,
        align: u32,
    ) -> Flow {
        let size = self.product(&Value::Word(element_size), self.operand(count));
        let Some(size) = self.object_size(&size)? else {
            return Err(Fault::memory("stack allocation of 4 GiB or more").into());
        };
        let pointer = self
            .allocate(
                ObjectKind::Local,
                size,
                align.into(),
                self.engine.fresh_memory(),
            )?
            .pointer();
        self.set(dst, pointer);
        Ok(())
    }

    /// The product of two sizes, or the greatest size if it overflows.
    pub fn product(&self, lhs: &Value, rhs: &Value) -> Value {
        let (algebra, width) = (self.algebra(), self.pointer_width());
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

    pub(super) fn restore_stack(&mut self, mark: Operand) {
        let mark = self.example_word(self.operand(mark));
        let (thread, memory) = self.state.thread_and_memory();
        let keep = mark.max(thread.frame().first_local.into());
        thread.release_locals(keep as usize, memory);
    }

    pub(super) fn mark_lifetime(&mut self, pointer: Operand, starts: bool) {
        let semantics = self.semantics();
        let &Value::Pointer(origin, _) = self.operand(pointer) else {
            return;
        };
        let Some(object) = self
            .state
            .memory
            .get(origin)
            .filter(|object| object.kind == ObjectKind::Local)
        else {
            return;
        };
        let status = if starts || !semantics.check_scope {
            Status::Live
        } else {
            Status::OutOfScope
        };
        if object.status() != status {
            self.state.memory.object_mut(origin).set_status(status);
        }
        if starts && semantics.check_uninitialised {
            self.state.memory.object_mut(origin).contents =
                Contents::new(self.engine.fresh_memory());
        }
    }

    pub(super) fn address(&self, base: Operand, index: Option<ScaledIndex>, offset: i64) -> Value {
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let pointer = algebra.offset_by(self.operand(base), offset);
        let Some(index) = index else { return pointer };
        let position = algebra.resize(self.operand(index.value), index.width, width, true);
        let scale = Value::Word(index.scale as u64 & word::mask(width));
        let distance = algebra.binary(BinaryOp::Mul, width, &position, &scale);
        // An index that leads out of a live object strays; out of a freed one it follows a copy.
        if let (Provenance::Object(origin), Provenance::Distance(..)) =
            (pointer.provenance(), distance.provenance())
            && !self.state.memory.get(origin).is_some_and(Object::is_live)
        {
            return algebra.binary(BinaryOp::Add, width, &pointer, &distance);
        }
        algebra.offset(&pointer, &distance)
    }

    pub(super) fn thread_local(&self, pointer: Operand) -> Value {
        let (pointer, memory) = (self.operand(pointer), &self.state.memory);
        let copies = &self.state.thread().thread_locals;
        let Some(&(global, copy)) = copies
            .iter()
            .find(|(global, _)| pointer.provenance() == Provenance::Object(*global))
        else {
            return pointer.clone();
        };
        let distance = memory
            .object(copy)
            .address
            .wrapping_sub(memory.object(global).address);
        self.algebra()
            .offset_by(pointer, distance as i64)
            .with_marks(Marks::from(Provenance::Object(copy)))
    }

    /// The address of a load or store. Once the path has chosen among a pointer's origins or
    /// values, its register keeps the choice, so that later accesses need not ask again.
    pub(super) fn pointer_at(&mut self, operand: Operand, offset: i32) -> Flow<Value> {
        let mut pointer = self.operand(operand).clone();
        if let (Operand::Reg(register), Value::Marked(_)) = (operand, &pointer) {
            pointer = self.settle(&pointer)?;
            self.set(register, pointer.clone());
        }
        if let Operand::Reg(register) = operand
            && let Some(only) = self.evidently_unique(&pointer)
        {
            pointer = only;
            self.set(register, pointer.clone());
        }
        Ok(self.algebra().offset_by(&pointer, offset.into()))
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

    /// An aligned word never crosses a page, so string functions read whole ones at the end of an
    /// object. Only its first byte has to be inside.
    fn may_overhang(&self, pointer: &Value, width: Width, align: u32) -> bool {
        let size = width.div_ceil(8);
        self.reads_words(width, align)
            && (pointer.word()).is_some_and(|address| address.is_multiple_of(size.into()))
    }

    fn reads_words(&self, width: Width, align: u32) -> bool {
        width == self.pointer_width()
            && align >= width.div_ceil(8)
            && self.semantics().allow_word_overread
            && self.engine.scans_by_word[self.state.thread().frame().function]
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

    pub(super) fn load_aligned(
        &mut self,
        pointer: &Value,
        width: Width,
        align: u32,
    ) -> Flow<Value> {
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
