//! Copying and filling ranges of memory.
//!
//! Invariant: a symbolic length does not fork per byte. Each byte in its reach becomes an
//! if-then-else of the new and the old value.

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::Term;

use super::{Access, Place};
use crate::executor::{Executor, ForkCause};
use crate::interpreter::Usage;
use crate::memory::{Blank, Contents, Object, Offset};
use crate::stop::{Fault, Flow};
use crate::value::{Provenance, Value};

/// A symbolic length that may be greater than this forks per value.
const LONGEST_SYMBOLIC_LENGTH: u64 = 1 << 20;
/// The same for a length that reaches the end of its block, which needs no if-then-elses.
const LONGEST_WHOLE_BLOCK: u64 = 1 << 24;
/// About how much memory the terms of one byte take.
const SYMBOLIC_BYTE_COST: u64 = 256;
/// At a symbolic offset, bytes move in pieces that can hold a pointer.
const PIECE_SIZE: u64 = 8;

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
        if !may_overlap && source.origin == target.origin && self.semantics().check_memcpy_overlap {
            self.check_disjoint(to, from, length)?;
        }
        let contents = self.state.memory.object(source.origin).contents.clone();
        if self.is_whole_block(&source, length) && self.is_whole_block(&target, length) {
            self.state.memory.object_mut(target.origin).contents = contents;
            return Ok(());
        }
        let length = self.length_into(&target, length)?;
        self.transfer(&target, &contents, &source.offset, &length);
        Ok(())
    }

    pub fn fill(&mut self, to: &Value, byte: &Value, length: &Value) -> Flow {
        let Some(target) = self.resolve_range(to, length, Access::Write)? else {
            return Ok(());
        };
        if *byte == Value::ZERO && self.is_whole_block(&target, length) {
            self.state.memory.object_mut(target.origin).contents = Contents::new(Blank::Zero);
            return Ok(());
        }
        let length = self.length_into(&target, length)?;
        if let (Offset::Fixed(offset), None) = (&target.offset, &length.symbolic) {
            self.state
                .memory
                .object_mut(target.origin)
                .contents
                .fill(*offset, length.most, byte);
            self.bench.bulk_bytes += length.most;
        } else {
            let mut pattern = Contents::new(Blank::Zero);
            pattern.fill(0, length.most, byte);
            self.transfer(&target, &pattern, &Offset::Fixed(0), &length);
        }
        Ok(())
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
    fn resolve_range(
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
            Provenance::Object(origin) if self.semantics().check_pointer_origin => {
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
    ) {
        let algebra = self.algebra();
        self.bench.bulk_bytes += length.most;
        let contents = &mut self.state.memory.object_mut(target.origin).contents;
        if let (Offset::Fixed(to), Offset::Fixed(from), None) =
            (&target.offset, source_offset, &length.symbolic)
        {
            return contents.copy_from(*to, source, *from, length.most);
        }
        self.bench.bulk_bytes += length.most * SYMBOLIC_BYTE_COST;
        contents.prepare_to_write(algebra, &target.offset, length.most);
        let before = contents.clone();
        let piece_size = if length.symbolic.is_some() {
            1
        } else {
            PIECE_SIZE
        };
        for done in (0..length.most).step_by(piece_size as usize) {
            let size = piece_size.min(length.most - done) as u32;
            let to = target.offset.advanced(algebra, done);
            let mut piece = source.read(algebra, &source_offset.advanced(algebra, done), size);
            if let Some(length) = &length.symbolic {
                let is_written = algebra.terms.compare(
                    CompareOp::Ugt,
                    length,
                    &algebra.terms.word(length.width(), done),
                );
                piece = algebra.choose(8, &is_written, &piece, &before.read(algebra, &to, 1));
            }
            contents.write(algebra, &to, size, &piece);
        }
    }
}
