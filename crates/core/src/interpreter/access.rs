//! The instructions that make locals and addresses.

use klee_basic::{BinaryOp, CompareOp, word};
use klee_ir::{Operand, Reg, ScaledIndex};

use super::Usage;
use super::stack::stack_overflow;
use crate::config::Check;
use crate::engine::Engine;
use crate::executor::Executor;
use crate::memory::{Contents, Object, ObjectKind, Status};
use crate::stop::{Fault, Flow};
use crate::value::{Marks, Provenance, Value};

impl Executor<'_> {
    pub(super) fn alloca(
        &mut self,
        dst: Reg,
        element_size: u64,
        count: Operand,
        align: u32,
        is_dynamic: bool,
    ) -> Flow {
        let size = self.product(&Value::Word(element_size), self.operand(count));
        self.require_defined(&size, Usage::Size)?;
        let stack_left = match is_dynamic && self.running_body().policy.counts_stack {
            true => self.claim_stack(&size, stack_overflow)?,
            false => self.state.thread().frame().stack_left,
        };
        let Some(size) = self.object_size(&size)? else {
            return Err(Fault::memory("local variable too large for any stack").into());
        };
        let pointer = self
            .allocate(
                ObjectKind::Local,
                size,
                align.into(),
                self.engine.fresh_memory(),
            )?
            .pointer();
        self.state.thread_mut().frame_mut().stack_left = stack_left;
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
        if let &Value::Pointer(origin, _) = self.operand(pointer)
            && self
                .state
                .memory
                .get(origin)
                .is_some_and(|it| it.kind == ObjectKind::Local)
        {
            begin_or_end_scope(self.engine, self.state.memory.object_mut(origin), starts);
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
}

pub(super) fn begin_or_end_scope(engine: &Engine, local: &mut Object, starts: bool) {
    let checks = engine.config.semantics.checks;
    local.set_status(match starts || !checks.has(Check::Scope) {
        true => Status::Live,
        false => Status::OutOfScope,
    });
    if starts && checks.has(Check::Uninitialised) {
        local.contents = Contents::new(engine.fresh_memory());
    }
}
