//! The load instruction, and the reads outside a live object that compilers and libraries make on
//! purpose.
//!
//! Invariant: outside a function under `no_sanitize`, only a load at a concrete address is excused.

use klee_basic::{BitVec, CompareOp, Width};
use klee_memory::{Access, Contents, Object, PoisonCause, Provenance, Status, Value};

use crate::config::Check;
use crate::machine::{Machine, memory, poison};
use crate::stop::Flow;

pub(super) fn load_aligned(
    machine: &mut Machine,
    pointer: &Value,
    width: Width,
    align: u32,
) -> Flow<Value> {
    if machine.running_body().is_unsanitized && machine.semantics().allow_word_overread {
        return memory::load_unsanitized(machine, pointer, width);
    }
    let size = width.div_ceil(8);
    let pointer = &pinned_for_excuse(machine, pointer, width, align)?;
    if may_be_speculated(machine, pointer, size) {
        let anything = Value::from_bits(machine.terms(), BitVec::zero(width));
        return poison::guard(machine, anything, &false.into(), PoisonCause::OutOfScope);
    }
    let checked_size = if may_overhang(machine, pointer, width, align) {
        1
    } else {
        size
    };
    let place = memory::resolve(
        machine,
        pointer,
        &Value::Word(checked_size.into()),
        Access::Read,
    )?;
    let value = memory::load_from(machine, &place, width);
    match machine.semantics().make_concrete_symbolic {
        Some(rarity)
            if !value.is_symbolic()
                && machine
                    .ask_oracle(|oracle, path, site| oracle.by_chance(path, site, rarity)) =>
        {
            pinned_symbol(machine, &value, width)
        }
        _ => Ok(value),
    }
}

/// An optimiser takes a function's own locals to be readable outside their scopes too.
fn may_be_speculated(machine: &Machine, pointer: &Value, size: u32) -> bool {
    let &Value::Pointer(origin, address) = pointer else {
        return false;
    };
    let is_in_ended_local = machine
        .state
        .process
        .memory
        .get(origin)
        .is_some_and(|object| {
            object.status() == Status::OutOfScope
                && object.reaches(address)
                && object.reaches(address.wrapping_add(size.into()))
        });
    let thread = machine.state.thread();
    is_in_ended_local
        && machine.semantics().defer_poison
        && machine.running_body().is_optimised
        && thread.locals[thread.frame().first_local as usize..].contains(&origin)
}

/// An aligned word never crosses a page, so the libraries read whole ones at the end of a
/// string. Only its first byte has to be inside.
fn may_overhang(machine: &Machine, pointer: &Value, width: Width, align: u32) -> bool {
    let size = width.div_ceil(8);
    reads_words(machine, width, align)
        && (pointer.word()).is_some_and(|address| address.is_multiple_of(size.into()))
}

fn reads_words(machine: &Machine, width: Width, align: u32) -> bool {
    width == machine.pointer_width()
        && align >= width.div_ceil(8)
        && machine.semantics().allow_word_overread
        && (machine.running_body().policy.may_overread_words
            || !machine.semantics().checks.has(Check::WordOverread))
}

/// Makes the pointer concrete if the path allows it only one value. Only a load at a concrete address
/// is excused, so where the model's address needs an excuse, this is worth any effort.
fn pinned_for_excuse(
    machine: &mut Machine,
    pointer: &Value,
    width: Width,
    align: u32,
) -> Flow<Value> {
    let (size, memory) = (width.div_ceil(8), &machine.state.process.memory);
    let needs_excuse = |object: &Object| {
        let ends_with_a_word = object.symbolic_size.is_none()
            && (object.address + object.capacity).is_multiple_of(size.into());
        if object.is_live() && (ends_with_a_word || !reads_words(machine, width, align)) {
            return false;
        }
        let example = Value::Pointer(object.origin, machine.example_word(pointer));
        let fits = memory::fits(machine, object, &example, &Value::Word(size.into()));
        may_be_speculated(machine, &example, size)
            || (may_overhang(machine, &example, width, align) && machine.example_word(&fits) == 0)
    };
    match pointer.provenance() {
        Provenance::Object(origin)
            if pointer.is_symbolic() && memory.get(origin).is_some_and(needs_excuse) =>
        {
            Ok(machine.unique(pointer)?.unwrap_or_else(|| pointer.clone()))
        }
        _ => Ok(pointer.clone()),
    }
}

/// A symbol that can only be `value`: it sends concrete code through the solver, to test that.
fn pinned_symbol(machine: &mut Machine, value: &Value, width: Width) -> Flow<Value> {
    let (algebra, size) = (machine.algebra(), width.div_ceil(8));
    let mut holder = Contents::new(machine.image.fresh_memory());
    holder.store_array(
        0,
        size.into(),
        machine
            .state
            .condition
            .inputs_mut()
            .new_array(&algebra.terms, "pinned", size),
        0,
    );
    let symbol = algebra.resize(&holder.load(algebra, 0, size), 8 * size, width, false);
    machine.assume(
        &algebra
            .compare(CompareOp::Eq, width, &symbol, value)
            .term(&algebra.terms, 1),
    )?;
    Ok(symbol.with_marks(value.marks()))
}
