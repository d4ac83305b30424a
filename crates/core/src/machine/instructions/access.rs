//! The instructions that make locals and addresses.

use klee_basic::{BinaryOp, word};
use klee_ir::{Operand, Reg, ScaledIndex};
use klee_memory::{Marks, Object, ObjectKind, Provenance, Value};

use crate::machine::poison::{self, Usage};
use crate::machine::pure::begin_or_end_scope;
use crate::machine::stack::{self, stack_overflow};
use crate::machine::{Machine, memory};
use crate::stop::{Fault, Flow};

pub(super) fn alloca(
    machine: &mut Machine,
    dst: Reg,
    element_size: u64,
    count: Operand,
    align: u32,
    is_dynamic: bool,
) -> Flow {
    let size = memory::product(machine, &Value::Word(element_size), machine.operand(count));
    poison::require_defined(machine, &size, Usage::Size)?;
    let stack_left = match is_dynamic && machine.running_body().policy.counts_stack {
        true => stack::claim_stack(machine, &size, stack_overflow)?,
        false => machine.state.thread().frame().stack_left,
    };
    let Some(size) = memory::object_size(machine, &size)? else {
        return Err(Fault::memory("local variable too large for any stack").into());
    };
    let pointer = memory::allocate(
        machine,
        ObjectKind::Local,
        size,
        align.into(),
        machine.image.fresh_memory(),
    )?
    .pointer();
    machine.state.thread_mut().frame_mut().stack_left = stack_left;
    machine.set(dst, pointer);
    Ok(())
}

pub(super) fn restore_stack(machine: &mut Machine, mark: Operand) {
    let mark = machine.example_word(machine.operand(mark));
    let (thread, memory) = machine.state.process.thread_and_memory();
    let keep = mark.max(thread.frame().first_local.into());
    thread.release_locals(keep as usize, memory);
}

pub(super) fn mark_lifetime(machine: &mut Machine, pointer: Operand, starts: bool) {
    if let &Value::Pointer(origin, _) = machine.operand(pointer)
        && machine
            .state
            .process
            .memory
            .get(origin)
            .is_some_and(|it| it.kind == ObjectKind::Local)
    {
        begin_or_end_scope(
            machine.image,
            machine.state.process.memory.object_mut(origin),
            starts,
        );
    }
}

pub(super) fn address(
    machine: &Machine,
    base: Operand,
    index: Option<ScaledIndex>,
    offset: i64,
) -> Value {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let pointer = algebra.offset_by(machine.operand(base), offset);
    let Some(index) = index else { return pointer };
    let position = algebra.resize(machine.operand(index.value), index.width, width, true);
    let scale = Value::Word(index.scale as u64 & word::mask(width));
    let distance = algebra.binary(BinaryOp::Mul, width, &position, &scale);
    // An index that leads out of a live object strays; out of a freed one it follows a copy.
    if let (Provenance::Object(origin), Provenance::Distance(..)) =
        (pointer.provenance(), distance.provenance())
        && !machine
            .state
            .process
            .memory
            .get(origin)
            .is_some_and(Object::is_live)
    {
        return algebra.binary(BinaryOp::Add, width, &pointer, &distance);
    }
    algebra.offset(&pointer, &distance)
}

pub(super) fn thread_local(machine: &Machine, pointer: Operand) -> Value {
    let (pointer, memory) = (machine.operand(pointer), &machine.state.process.memory);
    let copies = &machine.state.thread().thread_locals;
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
    machine
        .algebra()
        .offset_by(pointer, distance as i64)
        .with_marks(Marks::from(Provenance::Object(copy)))
}

/// The address of a load or store. Once the path has chosen among a pointer's origins or
/// values, its register keeps the choice, so that later accesses need not ask again.
pub(super) fn pointer_at(machine: &mut Machine, operand: Operand, offset: i32) -> Flow<Value> {
    let mut pointer = machine.operand(operand).clone();
    if let (Operand::Reg(register), Value::Marked(_)) = (operand, &pointer) {
        pointer = memory::settle(machine, &pointer)?;
        machine.set(register, pointer.clone());
    }
    if let Operand::Reg(register) = operand
        && let Some(only) = machine.evidently_unique(&pointer)
    {
        pointer = only;
        machine.set(register, pointer.clone());
    }
    Ok(machine.algebra().offset_by(&pointer, offset.into()))
}
