//! The code that follows a function's templates: what opens windows, guards, entries and exits.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::Release;

use dynasmrt::{DynamicLabel, DynasmApi, ExecutableBuffer};
use klee_concrete::words::Words;
use klee_ir::Pc;
use klee_memory::{Origin, ValueLayout};
use rustc_hash::FxHashMap;

use super::{Emitter, Kind, RAX, RDX, Source};
use crate::machine::fast::calls::Calls;
use crate::machine::fast::sources::{Either, Literal};
use crate::machine::fast::threaded::{Layout, RegisterOffset};

/// An access for which a window may have to be opened.
#[derive(Clone, Copy)]
pub struct Opening {
    pub pointer: Source,
    pub offset: i32,
    pub size: u32,
    pub is_written: bool,
}

/// The code that opens a window starts at `entry`, and goes on at `retry` or at `miss`.
pub(super) struct OpeningCode {
    access: Opening,
    entry: DynamicLabel,
    retry: DynamicLabel,
    miss: DynamicLabel,
}

impl Emitter<'_> {
    /// Gives a label that opens a window for the access. It then comes back to this place with the
    /// pointer's bits in `rax`, or misses.
    pub fn open_and_retry(&mut self, access: Opening) -> DynamicLabel {
        let [entry, retry] = [(); 2].map(|()| self.assembler.new_dynamic_label());
        let miss = self.exit();
        self.openings.push(OpeningCode {
            access,
            entry,
            retry,
            miss,
        });
        asm!(self; =>retry);
        entry
    }

    fn emit_openings(&mut self) {
        // With the two return addresses, four words keep the stack aligned for a call.
        asm!(self
            ; ->open:
            ; push rsi; push r9; push r10; push r11
            ; mov rdi, r9
            ; mov rsi, rax
            ; mov rax, QWORD Layout::window_opener() as i64
            ; call rax
            ; pop r11; pop r10; pop r9; pop rsi
            ; test al, al
            ; ret
        );
        self.forget_rax();
        for code in std::mem::take(&mut self.openings) {
            let Opening { pointer, .. } = code.access;
            asm!(self; =>code.entry);
            match pointer {
                Either::Register(slot) => asm!(self
                    ; cmp DWORD [rsi + slot.displacement() + ValueLayout::TAG], ValueLayout::POINTER
                    ; jne =>code.miss
                    ; mov edx, [rsi + slot.displacement() + ValueLayout::ORIGIN]
                ),
                Either::Constant(Literal { origin, .. }) => {
                    self.load_word(RDX, origin.map_or(0, Origin::code).into())
                }
            }
            self.load(RAX, pointer);
            asm!(self
                ; add rax, code.access.offset
                ; mov ecx, code.access.size.cast_signed()
                ; mov r8d, code.access.is_written.into()
                ; call ->open
                ; jz =>code.miss
            );
            self.load(RAX, pointer);
            asm!(self; jmp =>code.retry);
        }
    }

    /// Emits the guard of each loop as a subroutine, which sets the zero flag if the loop may run.
    fn emit_guards(&mut self) -> Vec<DynamicLabel> {
        let guard = |kinds: &FxHashMap<RegisterOffset, Kind>| {
            let label = self.assembler.new_dynamic_label();
            asm!(self; =>label; xor eax, eax; xor ecx, ecx);
            for (slot, kind) in kinds {
                let tag = slot.displacement() + ValueLayout::TAG;
                match kind {
                    Kind::Word => asm!(self; or eax, [rsi + tag]),
                    _ => asm!(self; or ecx, [rsi + tag]),
                }
            }
            const { assert!(ValueLayout::WORD == 0 && ValueLayout::POINTER == 1) };
            asm!(self; shr ecx, 1; or eax, ecx; ret);
            label
        };
        self.loops.guards.iter().map(guard).collect()
    }

    /// Goes to `label`, the code of `pc`, or to the operation if the guard of its loop fails.
    fn enter(&mut self, pc: Pc, label: DynamicLabel, guards: &[DynamicLabel]) {
        let Some(guard) = self.loops.guard_at(pc) else {
            return asm!(self; jmp =>label);
        };
        asm!(self; call =>guards[guard]; jz =>label);
        self.jump_to(pc, self.code.handler_address(pc));
    }

    /// Completes the code, and lets the operations at its entries go there.
    pub fn install(mut self, calls: &Calls) -> Option<ExecutableBuffer> {
        self.emit_openings();
        let guards = self.emit_guards();
        for (pc, label) in std::mem::take(&mut self.guarded_targets) {
            asm!(self; =>label);
            self.enter(pc, self.targets[&pc], &guards);
        }
        for (pc, label) in std::mem::take(&mut self.hand_overs) {
            asm!(self; =>label);
            self.jump_to(pc, self.code.handler_address(pc));
        }
        for (pc, label) in std::mem::take(&mut self.pauses) {
            asm!(self; =>label);
            self.jump_to(pc, Layout::out_of_fuel());
        }
        let mut entries = Vec::new();
        for (pc, label) in std::mem::take(&mut self.entries) {
            entries.push((pc, self.assembler.offset()));
            asm!(self
                ; mov r9, rdx
                ; mov r10, [rdx + Layout::COUNTERS]
                ; mov r11, [rdx + Layout::FUEL]
            );
            self.enter(pc, label, &guards);
        }
        self.assembler.commit().ok()?;
        let buffer = self.assembler.finalize().ok()?;
        for (pc, offset) in entries {
            // SAFETY: the code does what the operations do, by the invariant of the parent module. Its
            // owner keeps it for as long as the operations.
            unsafe { self.code.redirect(pc, buffer.ptr(offset)) };
        }
        for (pc, offset) in self.landings {
            calls.landings()[pc.index()].store(buffer.ptr(offset).expose_provenance(), Release);
        }
        Some(buffer)
    }
}
