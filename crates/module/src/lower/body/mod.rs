//! Lowers the body of one function, an instruction family to a file.
//!
//! Invariant: blocks are lowered in reverse post-order, so a value is lowered before its uses.

mod arithmetic;
mod call;
mod checks;
mod control;
mod memory;
mod promotion;
mod switch;
mod vector;

use std::rc::Rc;

use llvm_ir::Instruction;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

pub use checks::{check_function_name, hazard_checked_by};
pub use promotion::promotable_accesses;

use self::control::SplitEdge;
use self::promotion::PromotedLocals;
use super::emit::{Bits, Emitter, Label, PendingEdge, Scalars};
use super::passes::{self, FunctionCode};
use super::shape::Shape;
use super::unit::Unit;
use super::{Lowered, Unsupported, unsupported};
use crate::SwitchType;
use crate::llvm::{Block, Opcode, Value};
use klee_ir::{Constant, ConstantKind, Inst, Policy, Program, SiteId, Trap};

/// The function to lower, as LLVM and as llvm-ir see it.
pub struct Source<'m> {
    pub function: Value,
    pub mirrored: &'m llvm_ir::Function,
    pub first_site: SiteId,
    /// The instructions of the module at which a line of the run's aim starts.
    pub aimed_starts: &'m FxHashSet<SiteId>,
    pub switch_type: SwitchType,
    pub is_optimised: bool,
    pub policy: Policy,
    pub is_from_source: bool,
    /// Whether each variable that can hold a pointer keeps it, as its stack slot does natively.
    pub keeps_pointers: bool,
}

#[derive(Clone, Copy)]
struct BlockInfo<'m> {
    label: Label,
    first_site: SiteId,
    mirrored: &'m llvm_ir::BasicBlock,
}

struct BodyLowering<'u, 'm> {
    emit: Emitter<'u>,
    source: &'m Source<'m>,
    blocks: FxHashMap<Block, BlockInfo<'m>>,
    values: FxHashMap<Value, Scalars>,
    promoted: PromotedLocals,
    /// For an edge between two blocks, each phi of the second with the value that it takes.
    phi_inputs: FxHashMap<(Block, Block), Vec<(Value, Value)>>,
    /// The edges of the current terminator that need code of their own.
    split_edges: Vec<SplitEdge>,
}

/// Appends the function's code and edges to `program`.
pub fn lower(unit: &mut Unit, source: &Source, program: &mut Program) -> FunctionCode {
    let function = source.function;
    let order = reverse_post_order(function);
    let returns_twice = function.instructions().any(call::returns_twice);
    let mut emit = Emitter::new(unit, source.first_site, program.edges.next_idx());
    let mut blocks = FxHashMap::default();
    let mut first_site = source.first_site;
    for (block, mirrored) in function.blocks().zip(&source.mirrored.basic_blocks) {
        let label = emit.label();
        blocks.insert(
            block,
            BlockInfo {
                label,
                first_site,
                mirrored,
            },
        );
        first_site += mirrored.instrs.len() + 1;
    }
    let start = blocks[&order[0]].label;
    let entry = emit.add_edge(PendingEdge {
        target: start,
        counts: Some(start),
    });
    let mut lowering = BodyLowering {
        emit,
        source,
        blocks,
        values: FxHashMap::default(),
        promoted: PromotedLocals::default(),
        phi_inputs: control::phi_inputs(&order),
        split_edges: Vec::new(),
    };

    lowering.emit.bind(start);
    let parameters = lowering.receive_parameters();
    if !returns_twice {
        lowering.promote_locals(&order);
    }
    for (position, &block) in order.iter().enumerate() {
        if position > 0 {
            lowering.emit.bind(lowering.blocks[&block].label);
        }
        lowering.lower_block(block);
    }
    passes::finish(
        lowering.emit.finish(),
        entry,
        parameters,
        returns_twice,
        program,
    )
}

/// The blocks that the entry reaches, each after all that dominate it.
fn reverse_post_order(function: Value) -> Vec<Block> {
    let mut seen: FxHashSet<Block> = function.blocks().take(1).collect();
    let mut stack: Vec<_> = seen
        .iter()
        .map(|&entry| (entry, entry.successors()))
        .collect();
    let mut order = Vec::new();
    while let Some((block, successors)) = stack.last_mut() {
        match successors.rfind(|&successor| seen.insert(successor)) {
            Some(successor) => stack.push((successor, successor.successors())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl BodyLowering<'_, '_> {
    fn lower_block(&mut self, block: Block) {
        let BlockInfo {
            label,
            first_site,
            mirrored,
        } = self.blocks[&block];
        self.emit.start_counting(label, first_site);
        let mut condition = None;
        for (offset, (value, instruction)) in block.instructions().zip(&mirrored.instrs).enumerate()
        {
            // The edges into the block assign these two.
            if !matches!(
                instruction,
                Instruction::Phi(_) | Instruction::LandingPad(_)
            ) {
                self.count_apart_if_aimed(first_site + offset);
            }
            if only_feeds_branch(value) {
                condition = Some((first_site + offset, value, instruction));
            } else {
                self.lower_at(first_site + offset, value, instruction);
            }
        }
        self.count_apart_if_aimed(first_site + mirrored.instrs.len());
        // Next to its branch, the interpreter can run the two as one.
        if let Some((site, value, instruction)) = condition {
            self.lower_at(site, value, instruction);
        }
        self.emit.site = first_site + mirrored.instrs.len();
        let terminator = block
            .terminator()
            .expect("a block that llvm-ir read has a terminator");
        let outcome = self.terminator(terminator, &mirrored.term);
        self.trap_on_error(outcome);
        self.emit.stop_counting();
        self.emit_split_edges();
    }

    fn count_apart_if_aimed(&mut self, site: SiteId) {
        if self.source.aimed_starts.contains(&site) {
            self.emit.count_apart(site);
        }
    }

    fn lower_at(&mut self, site: SiteId, value: Value, instruction: &Instruction) {
        self.emit.site = site;
        if let Some(caveat) = self.emit.unit.caveats.of_instructions.get(&value) {
            self.emit.caveat(caveat.clone());
        }
        let outcome = self.instruction(value, instruction).map(|scalars| {
            self.values.insert(value, scalars);
        });
        self.trap_on_error(outcome);
    }

    fn trap_on_error(&mut self, outcome: Lowered<()>) {
        if let Err(Unsupported(message)) = outcome {
            self.emit.trap(Trap::Unsupported(message.into()));
        }
    }

    fn instruction(&mut self, value: Value, instruction: &Instruction) -> Lowered<Scalars> {
        use Instruction::*;
        if instruction.is_atomic() {
            self.emit.push(Inst::Atomic);
        }
        match instruction {
            Add(_) | Sub(_) | Mul(_) | UDiv(_) | SDiv(_) | URem(_) | SRem(_) | And(_) | Or(_)
            | Xor(_) | Shl(_) | LShr(_) | AShr(_) => self.integer_arithmetic(value, instruction),
            FAdd(_) | FSub(_) | FMul(_) | FDiv(_) | FRem(_) => {
                self.float_arithmetic(value, instruction)
            }
            FNeg(_) => self.each_lane(value, |emit, lane| emit.flip_sign(lane[0])),
            Trunc(_) | ZExt(_) | PtrToInt(_) | IntToPtr(_) | AddrSpaceCast(_) => {
                self.resize(value, false)
            }
            SExt(_) => self.resize(value, true),
            FPTrunc(_) | FPExt(_) | FPToUI(_) | FPToSI(_) | UIToFP(_) | SIToFP(_) => {
                self.float_conversion(value, instruction)
            }
            BitCast(_) => self.bit_cast(value),
            ICmp(compare) => self.compare_integers(value, compare.predicate),
            FCmp(compare) => self.compare_floats(value, compare.predicate),
            Select(_) => self.each_lane(value, |emit, lane| emit.select(lane[0], lane[1], lane[2])),
            Freeze(_) => self.each_lane(value, |emit, lane| emit.freeze(lane[0])),
            ExtractElement(_) => self.extract_element(value),
            InsertElement(_) => self.insert_element(value),
            ShuffleVector(_) => self.shuffle(value),
            ExtractValue(extract) => self.extract_value(value, &extract.indices),
            InsertValue(insert) => self.insert_value(value, &insert.indices),
            Alloca(alloca) => self.alloca(value, alloca.alignment),
            Load(load) => self.load(value, load.alignment),
            Store(store) => self.store(value, store.alignment),
            GetElementPtr(_) => self.element_address(value),
            Fence(_) => Ok(Scalars::new()),
            CmpXchg(_) => self.compare_exchange(value),
            AtomicRMW(update) => self.atomic_update(value, update.operation),
            VAArg(_) => self.next_variadic_argument(value),
            Call(call) => self.call(value, &call.arguments, None),
            Phi(_) => self.merge_registers(value),
            LandingPad(pad) => self.landing_pad(value, pad.cleanup),
            CatchPad(_) | CleanupPad(_) => unsupported("instruction", value),
        }
    }

    fn shape_of(&mut self, value: Value) -> Lowered<Rc<Shape>> {
        self.emit.unit.shape(value.ty())
    }

    fn scalars(&mut self, value: Value) -> Lowered<Scalars> {
        if let Some(scalars) = self.values.get(&value) {
            return Ok(scalars.clone());
        }
        if !value.is_constant() {
            // Metadata has no scalars; anything else comes after the trap that stands for it.
            return match self.shape_of(value)?.scalars.is_empty() {
                true => Ok(Scalars::new()),
                false => unsupported("operand", value.ty()),
            };
        }
        let constants = self.emit.unit.evaluate(value)?;
        Ok(constants
            .into_iter()
            .map(|constant| self.materialise(constant))
            .collect())
    }

    fn materialise(&mut self, mut constant: Constant) -> Bits {
        // The `undef` of a runtime library is never used, and would keep it out of the fast tier.
        if !self.source.policy.checks_undefined_behaviour
            && constant.kind == ConstantKind::Uninitialised
        {
            constant.kind = ConstantKind::Plain;
        }
        let variables = &self.emit.unit.symbols.variables;
        let is_thread_local = matches!(constant.kind, ConstantKind::Pointer(origin) if variables[origin].is_thread_local());
        let bits = self.emit.intern(constant);
        match is_thread_local {
            true => self.emit.produce(bits.width, |dst| Inst::ThreadLocal {
                dst,
                pointer: bits.operand,
            }),
            false => bits,
        }
    }

    /// Operand `index` of `instruction`.
    fn operand(&mut self, instruction: Value, index: u32) -> Lowered<Scalars> {
        self.scalars(instruction.operand(index))
    }

    /// Operand `index` of `instruction`, which is neither a vector nor an aggregate.
    fn scalar_operand(&mut self, instruction: Value, index: u32) -> Lowered<Bits> {
        Ok(self.operand(instruction, index)?[0])
    }

    /// Applies `operation` to each lane of the operands; a scalar operand goes to every lane.
    fn each_lane(
        &mut self,
        instruction: Value,
        operation: impl FnMut(&mut Emitter, &[Bits]) -> Bits,
    ) -> Lowered<Scalars> {
        let count = self.shape_of(instruction)?.scalars.len();
        let mut operands: smallvec::SmallVec<[Scalars; 3]> = smallvec![];
        for operand in instruction.operands() {
            operands.push(self.scalars(operand)?);
        }
        Ok(self.emit.each_lane(count, &operands, operation))
    }
}

fn only_feeds_branch(value: Value) -> bool {
    let mut users = value.users();
    matches!(value.opcode(), Some(Opcode::LLVMICmp | Opcode::LLVMFCmp))
        && (users.next()).is_some_and(|user| {
            user.opcode() == Some(Opcode::LLVMBr) && user.block() == value.block()
        })
        && users.next().is_none()
}
