//! Copying and filling ranges of memory.
//!
//! Invariant: a symbolic length does not fork per byte. Each byte in its reach becomes an
//! if-then-else of the new and the old value. However long an operation is, a halt or the memory
//! cap ends it at once, with nothing written.

use std::ops::Range;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::Term;
use klee_memory::{Access, Algebra, Blank, Contents, Object, Offset, Origin, Provenance, Value};

use super::resolve::{self, Place};
use super::{allocate, extent};
use crate::config::Check;
use crate::event::ForkCause;
use crate::machine::Machine;
use crate::machine::poison::{self, Usage};
use crate::memory_cap::Growth;
use crate::stop::{Early, Fault, Flow, Stop};

/// A symbolic length that may be greater than this forks per value.
const LONGEST_SYMBOLIC_LENGTH: u64 = 1 << 20;
/// A symbolic length that reaches the end of its block needs no if-then-elses, and forks per value only
/// beyond this.
const LONGEST_WHOLE_BLOCK: u64 = 1 << 24;
/// About how much memory the terms of one byte take.
const SYMBOLIC_BYTE_COST: u64 = 256;
/// At a symbolic offset, bytes move in pieces that can hold a pointer.
const PIECE_SIZE: u64 = 8;

/// A concrete range is copied in parts of this many bytes.
const BYTES_PER_PART: u64 = 1 << 20;

/// How many bytes an operation writes.
pub(crate) struct Length {
    pub most: u64,
    pub symbolic: Option<Term>,
}

pub(crate) fn copy(
    machine: &mut Machine,
    to: &Value,
    from: &Value,
    length: &Value,
    may_overlap: bool,
) -> Flow {
    let Some(source) = resolve_range(machine, from, length, Access::Read)? else {
        return Ok(());
    };
    let Some(target) = resolve_range(machine, to, length, Access::Write)? else {
        return Ok(());
    };
    if !may_overlap
        && source.origin == target.origin
        && machine.semantics().checks.has(Check::MemcpyOverlap)
    {
        check_disjoint(machine, to, from, length)?;
    }
    let contents = machine
        .state
        .process
        .memory
        .object(source.origin)
        .contents
        .clone();
    if is_whole_block(machine, &source, length) && is_whole_block(machine, &target, length) {
        machine
            .state
            .process
            .memory
            .object_mut(target.origin)
            .contents = contents;
        return Ok(());
    }
    let length = length_into(machine, &target, length)?;
    transfer(machine, &target, &contents, &source.offset, &length)
}

pub(crate) fn fill(machine: &mut Machine, to: &Value, byte: &Value, length: &Value) -> Flow {
    let Some(target) = resolve_range(machine, to, length, Access::Write)? else {
        return Ok(());
    };
    if *byte == Value::ZERO && is_whole_block(machine, &target, length) {
        machine
            .state
            .process
            .memory
            .object_mut(target.origin)
            .contents = Contents::new(Blank::Zero);
        return Ok(());
    }
    if let (&Value::Word(byte), Some(kept)) = (byte, before_long_tail(machine, &target, length)) {
        let contents = &mut machine
            .state
            .process
            .memory
            .object_mut(target.origin)
            .contents;
        let before = std::mem::replace(contents, Contents::new(Blank::of_byte(byte as u8)));
        contents.copy_from(0, &before, 0, kept);
        machine.local.bulk_bytes += kept;
        return Ok(());
    }
    let length = length_into(machine, &target, length)?;
    if let (&Offset::Fixed(offset), None) = (&target.offset, &length.symbolic) {
        machine.local.bulk_bytes += length.most;
        let contents = &mut machine
            .state
            .process
            .memory
            .object_mut(target.origin)
            .contents;
        contents.fill(offset, length.most, byte);
        return Ok(());
    }
    write_pieces(machine, &target, &length, |algebra, _, size| {
        algebra.concat((0..size).map(|_| (byte.clone(), 8)))
    })
}

/// The start of a range that is all but the first few bytes of a large object.
fn before_long_tail(machine: &Machine, place: &Place, length: &Value) -> Option<u64> {
    let object = machine.state.process.memory.object(place.origin);
    let Offset::Fixed(offset @ ..BYTES_PER_PART) = place.offset else {
        return None;
    };
    let is_tail =
        reaches_end(machine, place, length) || length.word() == Some(object.capacity - offset);
    (is_tail && object.capacity > BYTES_PER_PART).then_some(offset)
}

/// Whether `length` is the symbolic size of the object that `place` is the start of.
fn is_whole_block(machine: &Machine, place: &Place, length: &Value) -> bool {
    matches!(place.offset, Offset::Fixed(0)) && reaches_end(machine, place, length)
}

/// Whether the range evidently ends where its object of symbolic size does.
fn reaches_end(machine: &Machine, place: &Place, length: &Value) -> bool {
    let size = &machine
        .state
        .process
        .memory
        .object(place.origin)
        .symbolic_size;
    let (Some(size), &Offset::Fixed(offset)) = (size, &place.offset) else {
        return false;
    };
    machine.algebra().offset_by(length, offset as i64).as_term() == Some(size)
}

/// Gives the length to write. If the write ends with its block there is nothing behind it to keep, so
/// the longest length serves for all.
fn length_into(machine: &mut Machine, target: &Place, length: &Value) -> Flow<Length> {
    if let Some(term) = length
        .as_term()
        .filter(|_| reaches_end(machine, target, length))
        && let (_, most @ ..=LONGEST_WHOLE_BLOCK) = machine.bounds(term)?
    {
        return Ok(Length {
            most,
            symbolic: None,
        });
    }
    length_of(machine, length)
}

/// Gives the place of a range, or `None` if the range is empty and the pointer so need not be valid.
pub(crate) fn resolve_range(
    machine: &mut Machine,
    pointer: &Value,
    length: &Value,
    access: Access,
) -> Flow<Option<Place>> {
    poison::require_defined(machine, length, Usage::Size)?;
    let is_empty =
        machine
            .algebra()
            .compare(CompareOp::Eq, machine.pointer_width(), length, &Value::ZERO);
    // With a sound pointer an empty range needs no path of its own.
    if !(length.is_symbolic() && is_sound(machine, pointer, access)?)
        && machine.decide_on(&is_empty, ForkCause::MemoryAccess)?
    {
        return Ok(None);
    }
    resolve::resolve(machine, pointer, length, access).map(Some)
}

/// Whether the pointer is certain to lie in an object that allows the access, or at its end.
fn is_sound(machine: &mut Machine, pointer: &Value, access: Access) -> Flow<bool> {
    let memory = &machine.state.process.memory;
    let holder = match pointer.provenance() {
        Provenance::Object(origin) if machine.semantics().checks.has(Check::PointerOrigin) => {
            memory.get(origin)
        }
        _ => pointer
            .word()
            .and_then(|address| memory.at_address(address)),
    };
    let is_usable =
        |object: &&Object| object.is_live() && (access == Access::Read || !object.is_read_only);
    let Some(object) = holder.filter(is_usable) else {
        return Ok(false);
    };
    let fits = extent::fits(machine, object, pointer, &Value::ZERO);
    machine.must_hold(&fits.term(machine.terms(), 1))
}

/// Compilers copy a struct onto itself with `memcpy`, so equal ranges are fine.
fn check_disjoint(machine: &mut Machine, to: &Value, from: &Value, length: &Value) -> Flow {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let is_clear_of = |later: &Value, earlier: &Value| {
        algebra.compare(
            CompareOp::Uge,
            width,
            &algebra.binary(BinaryOp::Sub, width, later, earlier),
            length,
        )
    };
    let is_disjoint = algebra.binary(
        BinaryOp::And,
        1,
        &is_clear_of(to, from),
        &is_clear_of(from, to),
    );
    let is_fine = algebra.binary(
        BinaryOp::Or,
        1,
        &is_disjoint,
        &algebra.compare(CompareOp::Eq, width, to, from),
    );
    machine.check(&is_fine, ForkCause::Check, |_| {
        Fault::memory("memcpy of overlapping ranges")
    })
}

pub(crate) fn length_of(machine: &mut Machine, length: &Value) -> Flow<Length> {
    if let Some(term) = length
        .as_term()
        .filter(|_| machine.semantics().symbolic_sizes)
    {
        let (least, most) = machine.bounds(term)?;
        if least == most {
            return Ok(Length {
                most,
                symbolic: None,
            });
        }
        if most <= LONGEST_SYMBOLIC_LENGTH {
            return Ok(Length {
                most,
                symbolic: Some(term.clone()),
            });
        }
        if machine.decide(
            &allocate::is_at_most(machine, term, LONGEST_SYMBOLIC_LENGTH),
            ForkCause::MemoryAccess,
        )? {
            return Ok(Length {
                most: LONGEST_SYMBOLIC_LENGTH,
                symbolic: Some(term.clone()),
            });
        }
    }
    Ok(Length {
        most: machine.split_word(length, ForkCause::MemoryAccess)?,
        symbolic: None,
    })
}

/// Writes `length` bytes of `source` to a place that has been checked to hold them.
pub(crate) fn transfer(
    machine: &mut Machine,
    target: &Place,
    source: &Contents,
    source_offset: &Offset,
    length: &Length,
) -> Flow {
    if let (&Offset::Fixed(to), &Offset::Fixed(from), None) =
        (&target.offset, source_offset, &length.symbolic)
    {
        machine.local.bulk_bytes += length.most;
        return write_in_parts(
            machine,
            target.origin,
            length.most,
            (BYTES_PER_PART, length.most.min(BYTES_PER_PART)),
            |contents, part| {
                contents.copy_from(
                    to + part.start,
                    source,
                    from + part.start,
                    part.end - part.start,
                );
            },
        );
    }
    write_pieces(machine, target, length, |algebra, done, size| {
        source.read(algebra, &source_offset.advanced(algebra, done), size)
    })
}

/// Writes what `piece_at` gives for each distance and size, where the place or the length
/// may be symbolic.
fn write_pieces(
    machine: &mut Machine,
    target: &Place,
    length: &Length,
    piece_at: impl Fn(&Algebra, u64, u32) -> Value,
) -> Flow {
    let algebra = machine.algebra();
    machine.local.bulk_bytes += length.most * SYMBOLIC_BYTE_COST;
    let contents = &mut machine
        .state
        .process
        .memory
        .object_mut(target.origin)
        .contents;
    contents.prepare_to_write(algebra, &target.offset, length.most);
    let before = contents.clone();
    let piece_size = if length.symbolic.is_some() {
        1
    } else {
        PIECE_SIZE
    };
    let cost = piece_size * SYMBOLIC_BYTE_COST + target.offset.write_cost();
    write_in_parts(
        machine,
        target.origin,
        length.most,
        (piece_size, cost),
        |contents, part| {
            let (done, size) = (part.start, (part.end - part.start) as u32);
            let to = target.offset.advanced(algebra, done);
            let mut piece = piece_at(algebra, done, size);
            if let Some(length) = &length.symbolic {
                let is_written = algebra.terms.compare(
                    CompareOp::Ugt,
                    length,
                    &algebra.terms.word(length.width(), done),
                );
                piece = algebra.choose(8, &is_written, &piece, &before.read(algebra, &to, 1));
            }
            contents.write(algebra, &to, size, &piece);
        },
    )
}

/// Gives `write` each part of `0..length` in turn, and undoes them all if it has to stop.
/// A part takes about `part_cost` bytes of memory.
fn write_in_parts(
    machine: &mut Machine,
    target: Origin,
    length: u64,
    (part_size, part_cost): (u64, u64),
    mut write: impl FnMut(&mut Contents, Range<u64>),
) -> Flow {
    let contents = &mut machine.state.process.memory.object_mut(target).contents;
    let mut before = (length > part_size).then(|| contents.clone());
    let (mut cap, mut growth) = (machine.local.memory_cap.as_mut(), Growth::default());
    for start in (0..length).step_by(part_size as usize) {
        let stop = if machine.halt.is_requested() {
            Some(Stop::Interrupted)
        } else {
            (cap.as_mut()
                .is_some_and(|cap| cap.is_overrun_by(&mut growth, part_cost)))
            .then_some(Stop::Early(Early::Memory))
        };
        if let Some(stop) = stop
            && let Some(before) = before.take()
        {
            *contents = before;
            return Err(stop);
        }
        write(contents, start..length.min(start + part_size));
    }
    Ok(())
}
