//! Keeps the locals whose address never escapes in registers, as LLVM's `mem2reg` does.

use klee_basic::BitVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::BodyLowering;
use crate::llvm::{Block, Opcode, Type, TypeKind, Value};
use crate::lower::emit::{Scalars, Variable};
use klee_ir::{Constant, ConstantKind, UNINITIALISED_BYTE};

/// A local with more lanes or fields than this stays in memory.
const MAX_SCALARS: usize = 64;
/// How many edges the search for a read before any store may follow, which keeps lowering linear.
const SEARCH_BUDGET: usize = 200;

#[derive(Default)]
pub struct PromotedLocals {
    /// For each promoted `alloca`, and each cast of one, its place in `locals`.
    numbers: FxHashMap<Value, usize>,
    locals: Vec<PromotedLocal>,
}

#[derive(Default)]
struct PromotedLocal {
    variables: Vec<Variable>,
    /// The blocks that read the local before they write it.
    read_first_in: Vec<Block>,
    written_in: FxHashSet<Block>,
    needs_first_value: bool,
}

impl PromotedLocals {
    pub fn holds(&self, pointer: Value) -> bool {
        self.numbers.contains_key(&pointer)
    }

    pub fn variables(&self, pointer: Value) -> Option<&[Variable]> {
        Some(&self.locals[*self.numbers.get(&pointer)?].variables)
    }
}

fn is_lifetime_marker(instruction: Value) -> bool {
    instruction.opcode() == Some(Opcode::LLVMCall) && instruction.calls("llvm.lifetime.")
}

/// The loads, stores and casts of `alloca`, unless its address is used in any other way.
pub fn promotable_accesses(alloca: Value) -> Option<Vec<Value>> {
    if alloca.operand(0).literal()?.to_u64() != Some(1) {
        return None;
    }
    let (mut accesses, mut pointers) = (Vec::new(), vec![alloca]);
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users().filter(|&user| !is_lifetime_marker(user)) {
            match user.opcode()? {
                Opcode::LLVMLoad => {}
                Opcode::LLVMStore if user.operand(0) != pointer => {}
                // Bitcode with typed pointers casts between them.
                Opcode::LLVMBitCast if user.ty() == pointer.ty() => pointers.push(user),
                _ => return None,
            }
            accesses.push(user);
        }
    }
    Some(accesses)
}

impl BodyLowering<'_, '_> {
    /// `order` starts with the entry block.
    pub(super) fn promote_locals(&mut self, order: &[Block]) {
        for alloca in order[0]
            .instructions()
            .filter(|value| value.opcode() == Some(Opcode::LLVMAlloca))
        {
            self.try_to_promote(alloca);
        }
        if self.promoted.locals.is_empty() {
            return;
        }
        let mut predecessors: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
        for &block in order {
            block
                .successors()
                .for_each(|next| predecessors.entry(next).or_default().push(block));
            block
                .instructions()
                .for_each(|instruction| self.note_access(block, instruction));
        }
        for local in &mut self.promoted.locals {
            local.needs_first_value = local.may_be_read_unwritten(&predecessors);
        }
    }

    fn try_to_promote(&mut self, alloca: Value) -> Option<()> {
        let ty = alloca.allocated_type();
        let accesses = promotable_accesses(alloca)?;
        let shape = self
            .emit
            .unit
            .shape(ty)
            .ok()
            .filter(|shape| shape.scalars.len() <= MAX_SCALARS)?;
        let layout = &self.emit.unit.layout;
        let scalar_width = |ty: Type| {
            let is_scalar = matches!(
                ty.kind(),
                TypeKind::Integer(_) | TypeKind::Float(_) | TypeKind::Pointer
            );
            is_scalar.then(|| layout.width_of(ty))
        };
        let is_whole = |accessed: Type| {
            accessed == ty
                || shape.scalars.len() == 1 && scalar_width(accessed) == Some(shape.lane_width())
        };
        let mut pointers = vec![alloca];
        for access in accesses {
            match access.opcode()? {
                Opcode::LLVMLoad if is_whole(access.ty()) => {}
                Opcode::LLVMStore if is_whole(access.operand(0).ty()) => {}
                Opcode::LLVMBitCast => pointers.push(access),
                _ => return None,
            }
        }
        let number = self.promoted.locals.len();
        self.promoted
            .numbers
            .extend(pointers.into_iter().map(|pointer| (pointer, number)));
        let variables: Vec<_> = shape
            .widths()
            .map(|width| self.emit.variable(width))
            .collect();
        for &variable in variables.iter().filter(|_| self.source.keeps_pointers) {
            if variable.width == self.emit.unit.pointer_width {
                self.emit.keep(variable);
            }
        }
        self.promoted.locals.push(PromotedLocal {
            variables,
            ..PromotedLocal::default()
        });
        Some(())
    }

    fn note_access(&mut self, block: Block, instruction: Value) {
        let (pointer, writes) = match instruction.opcode() {
            Some(Opcode::LLVMLoad) => (instruction.operand(0), false),
            Some(Opcode::LLVMStore) => (instruction.operand(1), true),
            _ if instruction.calls("llvm.lifetime.start") => (instruction.operand(1), true),
            _ => return,
        };
        let Some(&number) = self.promoted.numbers.get(&pointer) else {
            return;
        };
        let local = &mut self.promoted.locals[number];
        if writes {
            local.written_in.insert(block);
        } else if !local.written_in.contains(&block) && local.read_first_in.last() != Some(&block) {
            local.read_first_in.push(block);
        }
    }

    /// Lowers the `alloca` of a promoted local.
    pub(super) fn create_local(&mut self, alloca: Value) -> Scalars {
        if self.promoted.locals[self.promoted.numbers[&alloca]].needs_first_value {
            self.reset_local(alloca);
        }
        Scalars::new()
    }

    /// Gives a promoted local the contents of fresh stack memory.
    pub(super) fn reset_local(&mut self, pointer: Value) {
        for &variable in self.promoted.variables(pointer).unwrap_or_default() {
            let bytes = vec![UNINITIALISED_BYTE; variable.width.div_ceil(8) as usize];
            let fresh = self.emit.intern(Constant {
                bits: BitVec::from_le_bytes(variable.width, &bytes),
                kind: ConstantKind::Uninitialised,
            });
            self.emit.assign(variable, fresh);
        }
    }
}

impl PromotedLocal {
    /// Searches backward from the reads for the entry, the one block that nothing precedes.
    fn may_be_read_unwritten(&self, predecessors: &FxHashMap<Block, Vec<Block>>) -> bool {
        let mut pending = self.read_first_in.clone();
        let mut seen: FxHashSet<Block> = pending.iter().copied().collect();
        let mut budget = SEARCH_BUDGET;
        while let Some(block) = pending.pop() {
            let Some(earlier) = predecessors
                .get(&block)
                .filter(|earlier| earlier.len() <= budget)
            else {
                return true;
            };
            budget -= earlier.len();
            pending.extend(
                earlier
                    .iter()
                    .filter(|&block| !self.written_in.contains(block) && seen.insert(*block)),
            );
        }
        false
    }
}
