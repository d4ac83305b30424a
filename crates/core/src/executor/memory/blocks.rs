//! Heap blocks: making one, finding the one that a pointer names, and releasing it.
//!
//! Invariant: only the start of a live block names it, and only its own allocator releases it.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::Pc;

use super::Size;
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::memory::{Allocator, Blank, Object, ObjectKind, Origin, Status};
use crate::stop::{Detail, Fault, FaultKind, Flow};
use crate::value::{Provenance, Value};

/// A leak is reported with this many frames of its allocation.
const ALLOCATION_FRAMES: usize = 16;

impl Allocator {
    /// Of the function that allocates, and of the one that releases.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Malloc => ("malloc", "free"),
            Self::New => ("new", "delete"),
            Self::NewArray => ("new[]", "delete[]"),
            Self::System => ("the system", "munmap"),
        }
    }
}

impl Executor<'_> {
    pub fn allocate_on_heap(
        &mut self,
        allocator: Allocator,
        size: Size,
        align: u64,
        blank: Blank,
    ) -> Flow<&mut Object> {
        let kind = ObjectKind::Heap(allocator);
        let is_programs = || {
            allocator != Allocator::System
                && self.state.thread().frames.iter().rev().any(|frame| {
                    let body = self.engine.program.functions[frame.function].body.as_ref();
                    body.is_some_and(|body| body.policy.checks_leaks)
                })
        };
        if !self.semantics().checks.has(Check::Leak) || !is_programs() {
            return self.allocate(kind, size, align, blank);
        }
        let origin = self.allocate(kind, size, align, blank)?.origin;
        let positions = self.state.thread().positions();
        let stack = positions
            .map(|(_, pc)| pc)
            .take(ALLOCATION_FRAMES)
            .collect();
        self.state
            .extras_mut()
            .allocation_stacks
            .insert_mut(origin, stack);
        if self.state.extras().checking.leak_suspensions > 0 {
            self.excuse_block(origin);
        }
        Ok(self.state.memory.object_mut(origin))
    }

    pub fn release_block(&mut self, origin: Origin, at: Pc, moved_to: Option<Origin>) {
        self.state.memory.free(origin, at, moved_to);
        if self.state.extras().allocation_stacks.contains_key(&origin) {
            self.state
                .extras_mut()
                .allocation_stacks
                .remove_mut(&origin);
        }
    }

    /// The live object that starts at `pointer`, or `None` if that is null. Anything else faults.
    pub fn block_at(&mut self, pointer: &Value, operation: &str) -> Flow<Option<Origin>> {
        let pointer = self.settle(pointer)?;
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let points_to =
            |address| algebra.compare(CompareOp::Eq, width, &pointer, &Value::Word(address));
        let origin = match pointer.provenance() {
            Provenance::Object(origin) if self.semantics().checks.has(Check::PointerOrigin) => {
                Some(self.follow_reallocations(origin, &pointer)?)
            }
            _ => None,
        };
        loop {
            let address = self.example_word(&pointer);
            self.import_if_host_memory(address)?;
            let may_be_meant = |object: &&Object| {
                object.is_live() && origin.is_none_or(|origin| origin == object.origin)
            };
            let block = self
                .state
                .memory
                .at_address(address)
                .filter(|object| object.address == address)
                .filter(may_be_meant)
                .map(|object| object.origin);
            if block.is_some() || address == 0 {
                let cause = match (address, operation) {
                    (0, "free") => ForkCause::Release,
                    (0, "realloc") => ForkCause::Reallocation,
                    _ => ForkCause::ResolvePointer,
                };
                if self.decide_on(&points_to(address), cause)? {
                    return Ok(block);
                }
                continue;
            }
            let Some(candidates) = self.objects_in_reach(&pointer, may_be_meant) else {
                let fixed = self.fix_wild_pointer(&pointer)?;
                return self.block_at(&fixed, operation);
            };
            let starts = candidates.iter().map(|object| points_to(object.address));
            let is_valid = starts.fold(points_to(0), |any, is_start| {
                algebra.binary(BinaryOp::Or, 1, &any, &is_start)
            });
            self.check(&is_valid, ForkCause::ResolvePointer, |faulty| {
                faulty.invalid_block(&pointer, origin, operation)
            })?;
        }
    }

    /// The same, if `releaser` may release it.
    pub fn releasable_block(
        &mut self,
        pointer: &Value,
        releaser: Allocator,
        operation: &str,
    ) -> Flow<Option<Origin>> {
        let Some(origin) = self.block_at(pointer, operation)? else {
            return Ok(None);
        };
        let message = match self.state.memory.object(origin).kind {
            // Which allocator a native library used is not known.
            ObjectKind::Heap(_) if origin.is_placed() => return Ok(Some(origin)),
            ObjectKind::Heap(allocator)
                if allocator == releaser || !self.semantics().checks.has(Check::Deallocator) =>
            {
                return Ok(Some(origin));
            }
            ObjectKind::Heap(allocator) => format!(
                "{} of a block from {}",
                releaser.names().1,
                allocator.names().0
            ),
            ObjectKind::Local => "free of alloca".into(),
            ObjectKind::Global(_) | ObjectKind::Static => "free of global".into(),
        };
        let detail = Detail::Address {
            address: pointer.term(self.terms(), self.pointer_width()),
            origin: Some(origin),
        };
        Err(Fault::new(FaultKind::Free, message)
            .with_detail(detail)
            .into())
    }

    fn invalid_block(&self, pointer: &Value, origin: Option<Origin>, operation: &str) -> Fault {
        let address = self.example_word(pointer);
        let is_freed = match self.state.memory.at_address(address) {
            Some(object) => {
                object.address == address && matches!(object.status(), Status::Freed { .. })
            }
            None => origin.is_some_and(|origin| {
                !origin.is_local() && self.state.memory.get(origin).is_none()
            }),
        };
        let message = match (is_freed, operation) {
            (true, "free" | "realloc") => "double free".into(),
            (true, _) => "use after free".into(),
            (false, _) => format!("invalid pointer: {operation}"),
        };
        Fault::memory(&message).with_detail(Detail::Address {
            address: pointer.term(self.terms(), self.pointer_width()),
            origin,
        })
    }
}
