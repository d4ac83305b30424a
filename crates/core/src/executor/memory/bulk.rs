//! Copying and filling ranges of memory.
//!
//! Invariant: a symbolic length does not fork per byte. Each byte in its reach becomes an
//! if-then-else of the new and the old value. However long an operation is, a halt or the memory
//! cap ends it at once, with nothing written.

use std::ops::Range;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::Term;

use super::{Access, Place};
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::interpreter::Usage;
use crate::memory::{Blank, Contents, Object, Offset, Origin};
use crate::memory_cap::Growth;
use crate::stop::{Early, Fault, Flow, Stop};
use crate::value::{Algebra, Provenance, Value};

/// A symbolic length that may be greater than this forks per value.
const LONGEST_SYMBOLIC_LENGTH: u64 = 1 << 20;
/// The same for a length that reaches the end of its block, which needs no if-then-elses.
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

impl Executor<'_> {
    pub fn copy(&mut self, to: &Value, from: &Value, length: &Value, may_overlap: bool) -> Flow {
        let Some(source) = self.resolve_range(from, length, Access::Read)? else {
            return Ok(());
        };
        let Some(target) = self.resolve_range(to, length, Access::Write)? else {
            return Ok(());
        };
        if !may_overlap
            && source.origin == target.origin
            && self.semantics().checks.has(Check::MemcpyOverlap)
        {
            self.check_disjoint(to, from, length)?;
        }
        let contents = self.state.memory.object(source.origin).contents.clone();
        if self.is_whole_block(&source, length) && self.is_whole_block(&target, length) {
            self.state.memory.object_mut(target.origin).contents = contents;
            return Ok(());
        }
        let length = self.length_into(&target, length)?;
        self.transfer(&target, &contents, &source.offset, &length)
    }

    pub fn fill(&mut self, to: &Value, byte: &Value, length: &Value) -> Flow {
        let Some(target) = self.resolve_range(to, length, Access::Write)? else {
            return Ok(());
        };
        if *byte == Value::ZERO && self.is_whole_block(&target, length) {
            self.state.memory.object_mut(target.origin).contents = Contents::new(Blank::Zero);
            return Ok(());
        }
        if let (&Value::Word(byte), Some(kept)) = (byte, self.before_long_tail(&target, length)) {
            let contents = &mut self.state.memory.object_mut(target.origin).contents;
            let before = std::mem::replace(contents, Contents::new(Blank::of_byte(byte as u8)));
            contents.copy_from(0, &before, 0, kept);
            self.bench.bulk_bytes += kept;
            return Ok(());
        }
        let length = self.length_into(&target, length)?;
        if let (&Offset::Fixed(offset), None) = (&target.offset, &length.symbolic) {
            self.bench.bulk_bytes += length.most;
            let contents = &mut self.state.memory.object_mut(target.origin).contents;
            contents.fill(offset, length.most, byte);
            return Ok(());
        }
        self.write_pieces(&target, &length, |algebra, _, size| {
            algebra.concat((0..size).map(|_| (byte.clone(), 8)))
        })
    }

    /// The start of a range that is all but the first few bytes of a large object.
    fn before_long_tail(&self, place: &Place, length: &Value) -> Option<u64> {
        let object = self.state.memory.object(place.origin);
        let Offset::Fixed(offset @ ..BYTES_PER_PART) = place.offset else {
            return None;
        };
        let is_tail =
            self.reaches_end(place, length) || length.word() == Some(object.capacity - offset);
        (is_tail && object.capacity > BYTES_PER_PART).then_some(offset)
    }

    /// Whether `length` is the symbolic size of the object that `place` is the start of.
    fn is_whole_block(&self, place: &Place, length: &Value) -> bool {
        matches!(place.offset, Offset::Fixed(0)) && self.reaches_end(place, length)
    }

    /// Whether the range evidently ends where its object of symbolic size does.
    fn reaches_end(&self, place: &Place, length: &Value) -> bool {
        let size = &self.state.memory.object(place.origin).symbolic_size;
        let (Some(size), &Offset::Fixed(offset)) = (size, &place.offset) else {
            return false;
        };
        self.algebra().offset_by(length, offset as i64).as_term() == Some(size)
    }

    /// Past the end of a block there is nothing to keep, so the longest length does for all.
    fn length_into(&mut self, target: &Place, length: &Value) -> Flow<Length> {
        if let Some(term) = length
            .as_term()
            .filter(|_| self.reaches_end(target, length))
            && let (_, most @ ..=LONGEST_WHOLE_BLOCK) = self.bounds(term)?
        {
            return Ok(Length {
                most,
                symbolic: None,
            });
        }
        self.length_of(length)
    }

    /// `None` if the range is empty, when the pointer need not be valid.
    pub fn resolve_range(
        &mut self,
        pointer: &Value,
        length: &Value,
        access: Access,
    ) -> Flow<Option<Place>> {
        self.require_defined(length, Usage::Size)?;
        let is_empty =
            self.algebra()
                .compare(CompareOp::Eq, self.pointer_width(), length, &Value::ZERO);
        // With a sound pointer an empty range needs no path of its own.
        if !(length.is_symbolic() && self.is_sound(pointer, access)?)
            && self.decide_on(&is_empty, ForkCause::MemoryAccess)?
        {
            return Ok(None);
        }
        self.resolve(pointer, length, access).map(Some)
    }

    /// Whether the pointer is certain to lie in an object that allows the access, or at its end.
    fn is_sound(&mut self, pointer: &Value, access: Access) -> Flow<bool> {
        let memory = &self.state.memory;
        let holder = match pointer.provenance() {
            Provenance::Object(origin) if self.semantics().checks.has(Check::PointerOrigin) => {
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
        let fits = self.fits(object, pointer, &Value::ZERO);
        self.must_hold(&fits.term(self.terms(), 1))
    }

    /// Compilers copy a struct onto itself with `memcpy`, so equal ranges are fine.
    fn check_disjoint(&mut self, to: &Value, from: &Value, length: &Value) -> Flow {
        let (algebra, width) = (self.algebra(), self.pointer_width());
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
        self.check(&is_fine, ForkCause::Check, |_| {
            Fault::memory("memcpy of overlapping ranges")
        })
    }

    pub fn length_of(&mut self, length: &Value) -> Flow<Length> {
        if let Some(term) = length.as_term().filter(|_| self.semantics().symbolic_sizes) {
            let (least, most) = self.bounds(term)?;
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
            if self.decide(
                &self.is_at_most(term, LONGEST_SYMBOLIC_LENGTH),
                ForkCause::MemoryAccess,
            )? {
                return Ok(Length {
                    most: LONGEST_SYMBOLIC_LENGTH,
                    symbolic: Some(term.clone()),
                });
            }
        }
        Ok(Length {
            most: self.split_word(length, ForkCause::MemoryAccess)?,
            symbolic: None,
        })
    }

    /// Writes `length` bytes of `source` to a place that has been checked to hold them.
    pub fn transfer(
        &mut self,
        target: &Place,
        source: &Contents,
        source_offset: &Offset,
        length: &Length,
    ) -> Flow {
        if let (&Offset::Fixed(to), &Offset::Fixed(from), None) =
            (&target.offset, source_offset, &length.symbolic)
        {
            self.bench.bulk_bytes += length.most;
            return self.write_in_parts(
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
        self.write_pieces(target, length, |algebra, done, size| {
            source.read(algebra, &source_offset.advanced(algebra, done), size)
        })
    }

    /// Writes what `piece_at` gives for each distance and size, where the place or the length
    /// may be symbolic.
    fn write_pieces(
        &mut self,
        target: &Place,
        length: &Length,
        piece_at: impl Fn(&Algebra, u64, u32) -> Value,
    ) -> Flow {
        let algebra = self.algebra();
        self.bench.bulk_bytes += length.most * SYMBOLIC_BYTE_COST;
        let contents = &mut self.state.memory.object_mut(target.origin).contents;
        contents.prepare_to_write(algebra, &target.offset, length.most);
        let before = contents.clone();
        let piece_size = if length.symbolic.is_some() {
            1
        } else {
            PIECE_SIZE
        };
        let cost = piece_size * SYMBOLIC_BYTE_COST + target.offset.write_cost();
        self.write_in_parts(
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
        &mut self,
        target: Origin,
        length: u64,
        (part_size, part_cost): (u64, u64),
        mut write: impl FnMut(&mut Contents, Range<u64>),
    ) -> Flow {
        let contents = &mut self.state.memory.object_mut(target).contents;
        let mut before = (length > part_size).then(|| contents.clone());
        let (mut cap, mut growth) = (self.bench.memory_cap.as_mut(), Growth::default());
        for start in (0..length).step_by(part_size as usize) {
            let stop = if self.engine.halt.is_requested() {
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
}
