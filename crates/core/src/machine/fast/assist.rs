//! The instructions that allocate, or that meet a term, but still need no question answered.
//!
//! Invariant: each makes the very calls on values and contents that the general tier ends with,
//! once it is evident that none of that tier's checks could fail. Staying in this tier keeps its
//! windows open.

use klee_basic::{BinaryOp, Width};
use klee_ir::{Inst, Operand};
use klee_memory::{Object, ObjectKind, Request, Spot, Value};

use super::FastMachine;
use crate::config::Check;
use crate::machine::pure::{self, begin_or_end_scope, may_overflow, pure_inst};

/// A longer copy or fill, or a larger local, may deserve a look at the limits.
const MOST_BYTES: u64 = 4096;
/// An edge that counts no instructions stands for as much work as copying this many bytes.
const UNCOUNTED_EDGE_COST: u64 = 64;

impl FastMachine<'_> {
    /// Runs the thread's instruction, unless that takes the general tier.
    pub(super) fn assist(&mut self) -> Option<()> {
        use BinaryOp::{Add, And, Mul, Or, Sub, Xor};
        let (image, algebra) = (self.image, &self.image.algebra);
        let (dst, result) = match image.program.code[self.thread.pc] {
            ref inst @ pure_inst!() => pure::compute(
                algebra,
                inst,
                #[inline(always)]
                |it| self.operand(it),
            ),
            Inst::Binary {
                op,
                flags,
                width,
                lhs,
                rhs,
                ..
            } if flags.no_signed_wrap
                && image.config.semantics.checks.has(Check::SignedOverflow)
                && may_overflow(op, width, self.operand(lhs), self.operand(rhs)) =>
            {
                return None;
            }
            Inst::Binary {
                op: op @ (Add | Sub | Mul | And | Or | Xor),
                width,
                dst,
                lhs,
                rhs,
                ..
            } => (
                dst,
                algebra.binary(op, width, self.operand(lhs), self.operand(rhs)),
            ),
            Inst::ThreadLocal { dst, pointer } if self.thread.thread_locals.is_empty() => {
                (dst, self.operand(pointer).clone())
            }
            Inst::Alloca {
                dst,
                size,
                count,
                align,
                ..
            } => (
                dst,
                self.alloca(size.checked_mul(self.word(count)?)?, align)?,
            ),
            Inst::Load {
                width,
                dst,
                pointer,
                offset,
                ..
            } => {
                let size = width.div_ceil(8);
                let (object, spot) = self.place(pointer, offset, size.into())?;
                let bytes = object.contents.load(algebra, spot.offset, size);
                match width % 8 {
                    0 => (dst, bytes),
                    _ => (dst, algebra.resize(&bytes, 8 * size, width, false)),
                }
            }
            ref inst => {
                self.change_memory(inst)?;
                self.thread.pc += 1;
                return Some(());
            }
        };
        self.thread.set_register(dst, result);
        self.thread.pc += 1;
        Some(())
    }

    fn change_memory(&mut self, inst: &Inst) -> Option<()> {
        match *inst {
            Inst::Store {
                width,
                src,
                pointer,
                offset,
            } => self.store(pointer, offset, width, src),
            Inst::Copy {
                may_overlap,
                to,
                from,
                length,
            } => self.copy([to, from, length], may_overlap),
            Inst::Fill { to, byte, length } => self.fill([to, byte, length]),
            Inst::Lifetime { starts, pointer } => {
                let &Value::Pointer(origin, _) = self.operand(pointer) else {
                    return None;
                };
                self.memory
                    .get(origin)
                    .filter(|it| it.kind == ObjectKind::Local)?;
                begin_or_end_scope(self.image, self.memory.object_mut(origin), starts);
                Some(())
            }
            // The loop of one instruction must end the path's turn some time too.
            Inst::Jump { .. } | Inst::Branch { .. } => {
                *self.bulk_bytes += UNCOUNTED_EDGE_COST;
                None
            }
            _ => None,
        }
    }

    #[inline]
    fn word(&self, operand: Operand) -> Option<u64> {
        match *self.operand(operand) {
            Value::Word(bits) => Some(bits),
            _ => None,
        }
    }

    #[inline(always)]
    fn short_length(&self, length: Operand) -> Option<u64> {
        self.word(length).filter(|length| *length <= MOST_BYTES)
    }

    /// The object and the start of bytes that are surely accessible.
    #[inline(always)]
    fn place(&self, pointer: Operand, offset: i32, size: u64) -> Option<(&Object, Spot)> {
        let &Value::Pointer(origin, address) = self.operand(pointer) else {
            return None;
        };
        let object = self.memory.get(origin)?;
        let address = address.wrapping_add_signed(offset.into());
        let offset = object.unchecked_offset(address, size)?;
        Some((
            object,
            Spot {
                origin,
                address,
                offset,
            },
        ))
    }

    #[inline(always)]
    fn writable_place(&self, pointer: Operand, offset: i32, size: u64) -> Option<Spot> {
        let (object, spot) = self.place(pointer, offset, size)?;
        (!object.is_read_only).then_some(spot)
    }

    fn alloca(&mut self, size: u64, align: u32) -> Option<Value> {
        let request = Request {
            kind: ObjectKind::Local,
            capacity: Some(size).filter(|size| *size <= MOST_BYTES)?,
            symbolic_size: None,
            align: align.into(),
            blank: self.image.fresh_memory(),
            allocated_at: Some(self.thread.pc),
        };
        let local = self.memory.allocate_local(&self.image.regions, request)?;
        self.thread.locals.push(local.origin);
        *self.allocations += 1;
        Some(local.pointer())
    }

    fn store(&mut self, pointer: Operand, offset: i32, width: Width, src: Operand) -> Option<()> {
        let size = width.div_ceil(8);
        let value = match width % 8 {
            0 => self.operand(src).clone(),
            _ => (self.image.algebra).resize(self.operand(src), width, 8 * size, false),
        };
        if let (&Value::Pointer(origin, address), 1 | 2 | 4 | 8) = (self.operand(pointer), size)
            && let address = address.wrapping_add_signed(offset.into())
            && let Some((page, start)) = self.memory.own_page(origin, address, size as usize)
        {
            page.store(start, size as usize, &value);
            return Some(());
        }
        let to = self.writable_place(pointer, offset, size.into())?;
        (self.memory.object_mut(to.origin).contents).store(to.offset, size, &value);
        Some(())
    }

    pub(super) fn copy(
        &mut self,
        [to, from, length]: [Operand; 3],
        may_overlap: bool,
    ) -> Option<()> {
        let length = self.short_length(length)?;
        if length == 0 {
            return Some(());
        }
        let (to, (_, from)) = (
            self.writable_place(to, 0, length)?,
            self.place(from, 0, length)?,
        );
        if !may_overlap && to.address.abs_diff(from.address) < length {
            return None;
        }
        self.memory.copy(to, from, length);
        *self.bulk_bytes += length;
        Some(())
    }

    /// Succeeds only if the bytes are surely accessible.
    pub(super) fn require_readable(&self, [pointer, length]: [Operand; 2]) -> Option<()> {
        self.place(pointer, 0, self.word(length)?).map(drop)
    }

    pub(super) fn fill(&mut self, [to, byte, length]: [Operand; 3]) -> Option<()> {
        let (length, byte) = (self.short_length(length)?, self.word(byte)?);
        let to = self.writable_place(to, 0, length)?;
        self.memory.fill(to, length, byte as u8);
        *self.bulk_bytes += length;
        Some(())
    }
}
