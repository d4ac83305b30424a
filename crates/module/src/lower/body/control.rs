//! Terminators, phis and landing pads.
//!
//! A phi is a variable that each edge into its block assigns. Where the edge is one of several,
//! the edge is split to hold the moves: its first half counts the block's sites, its second does not.

use llvm_ir::{Instruction, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::{BodyLowering, call};
use crate::llvm::{Block, TypeKind, Value};
use crate::lower::emit::{Bits, Label, PendingEdge, Scalars};
use crate::lower::{Lowered, unsupported};
use klee_ir::{Clause, ConstId, EdgeId, Inst, LandingPad, Operand, Trap};

pub struct SplitEdge {
    label: Label,
    from: Block,
    to: Block,
    /// Whether the edge that leads here has yet to count the sites of `to`.
    counts: bool,
}

pub fn phi_inputs(blocks: &[Block]) -> FxHashMap<(Block, Block), Vec<(Value, Value)>> {
    let mut inputs: FxHashMap<_, Vec<(Value, Value)>> = FxHashMap::default();
    for &block in blocks {
        for phi in block.phis() {
            for (from, value) in phi.incoming() {
                let moves = inputs.entry((from, block)).or_default();
                // A block is listed once for each case of its switch that leads here.
                if moves.last() != Some(&(phi, value)) {
                    moves.push((phi, value));
                }
            }
        }
    }
    inputs
}

impl BodyLowering<'_, '_> {
    pub(super) fn terminator(&mut self, value: Value, terminator: &Terminator) -> Lowered<()> {
        match terminator {
            Terminator::Ret(_) => self.return_from(value)?,
            Terminator::Br(_) => self.go_to(value.block(), value.successor(0), true)?,
            Terminator::CondBr(_) => {
                let condition = self.scalar_operand(value, 0)?;
                let [on_true, on_false] =
                    [0, 1].map(|index| self.edge_to(value.block(), value.successor(index)));
                self.emit.branch_along(condition, on_true, on_false);
            }
            Terminator::Switch(_) => self.switch(value)?,
            Terminator::IndirectBr(_) => self.indirect_branch(value)?,
            Terminator::Invoke(_) if call::is_expanded(value) => {
                self.expand_and_go_on(value, &[])?
            }
            Terminator::Invoke(invoke) => {
                let [next, unwind] =
                    [0, 1].map(|index| self.edge_to(value.block(), value.successor(index)));
                let results = self.call(value, &invoke.arguments, Some((next, unwind)))?;
                self.values.insert(value, results);
            }
            Terminator::CallBr(_) => {
                let targets = value.successors().skip(1);
                let labels: Vec<_> = targets
                    .map(|to| self.split_edge(value.block(), to, true))
                    .collect();
                self.expand_and_go_on(value, &labels)?;
            }
            Terminator::Resume(_) => {
                let [exception, selector] = self.operand(value, 0)?[..] else {
                    return unsupported("instruction", value);
                };
                self.emit.push(Inst::Resume {
                    exception: exception.operand,
                    selector: selector.operand,
                });
            }
            Terminator::Unreachable(_) => self.emit.trap(Trap::Unreachable),
            Terminator::CleanupRet(_) | Terminator::CatchRet(_) | Terminator::CatchSwitch(_) => {
                return unsupported("instruction", value);
            }
        }
        Ok(())
    }

    fn expand_and_go_on(&mut self, value: Value, labels: &[Label]) -> Lowered<()> {
        let results = self.expand(value, labels)?;
        self.values.insert(value, results);
        self.go_to(value.block(), value.successor(0), true)
    }

    fn split_edge(&mut self, from: Block, to: Block, counts: bool) -> Label {
        let label = self.emit.label();
        self.split_edges.push(SplitEdge {
            label,
            from,
            to,
            counts,
        });
        label
    }

    /// How to get to `to` when it is one of several successors of `from`.
    pub(super) fn way_to(&mut self, from: Block, to: Block) -> PendingEdge {
        let label = self.blocks[&to].label;
        let has_phis = self.phi_inputs.contains_key(&(from, to));
        let target = if has_phis {
            self.split_edge(from, to, false)
        } else {
            label
        };
        PendingEdge {
            target,
            counts: Some(label),
        }
    }

    fn edge_to(&mut self, from: Block, to: Block) -> EdgeId {
        let way = self.way_to(from, to);
        self.emit.add_edge(way)
    }

    pub(super) fn emit_split_edges(&mut self) {
        for SplitEdge {
            label,
            from,
            to,
            counts,
        } in std::mem::take(&mut self.split_edges)
        {
            self.emit.bind(label);
            let outcome = self.go_to(from, to, counts);
            self.trap_on_error(outcome);
        }
    }

    /// Assigns the phis of `to`, all at once, and jumps there.
    fn go_to(&mut self, from: Block, to: Block, counts: bool) -> Lowered<()> {
        let inputs = self
            .phi_inputs
            .get(&(from, to))
            .cloned()
            .unwrap_or_default();
        let mut moves: Vec<(Bits, Bits)> = Vec::new();
        // Unwinding must land on the pad itself, so behind phis each edge has its own copy.
        if let Some(Instruction::LandingPad(pad)) =
            self.blocks[&to].mirrored.instrs.get(inputs.len())
        {
            let value = to
                .instructions()
                .nth(inputs.len())
                .expect("both views have the pad");
            let caught = self.catch(value, pad.cleanup)?;
            moves.extend(self.merge_registers(value)?.into_iter().zip(caught));
        }
        for (phi, input) in inputs {
            moves.extend(
                self.merge_registers(phi)?
                    .into_iter()
                    .zip(self.scalars(input)?),
            );
        }
        moves.retain(|(destination, source)| destination != source);

        let mut overwritten = FxHashSet::default();
        for (destination, source) in &mut moves {
            if overwritten.contains(&source.operand) {
                *source = self.emit.variable_from(*source).as_bits();
            }
            overwritten.insert(destination.operand);
        }
        for (destination, source) in moves {
            if let Operand::Reg(dst) = destination.operand {
                self.emit.push(Inst::Move {
                    dst,
                    src: source.operand,
                });
            }
        }
        let target = self.blocks[&to].label;
        let edge = self.emit.add_edge(PendingEdge {
            target,
            counts: counts.then_some(target),
        });
        self.emit.push(Inst::Jump { edge });
        Ok(())
    }

    /// The registers of a value that the edges into its block assign.
    pub(super) fn merge_registers(&mut self, value: Value) -> Lowered<Scalars> {
        let shape = self.shape_of(value)?;
        let create = || {
            shape
                .widths()
                .map(|width| self.emit.variable(width).as_bits())
                .collect()
        };
        Ok(self.values.entry(value).or_insert_with(create).clone())
    }

    pub(super) fn landing_pad(&mut self, value: Value, is_cleanup: bool) -> Lowered<Scalars> {
        match value.block().phis().next() {
            Some(_) => self.merge_registers(value),
            None => self.catch(value, is_cleanup),
        }
    }

    fn catch(&mut self, pad: Value, is_cleanup: bool) -> Lowered<Scalars> {
        let pointer_width = self.emit.unit.pointer_width;
        if !self.shape_of(pad)?.widths().eq([pointer_width, 32]) {
            return unsupported("landing pad type", pad.ty());
        }
        let clauses = pad
            .operands()
            .map(|clause| self.clause(clause))
            .collect::<Lowered<_>>()?;
        let (exception, selector) = (self.emit.variable(pointer_width), self.emit.variable(32));
        self.emit.push(Inst::LandingPad(Box::new(LandingPad {
            exception: exception.reg,
            selector: selector.reg,
            is_cleanup,
            clauses,
        })));
        Ok(smallvec![exception.as_bits(), selector.as_bits()])
    }

    fn clause(&mut self, clause: Value) -> Lowered<Clause> {
        let unit = &mut *self.emit.unit;
        let constants = unit.evaluate(clause)?.into_iter();
        let types: Box<[ConstId]> = constants
            .map(|constant| unit.constants.intern(constant))
            .collect();
        Ok(match clause.ty().kind() {
            TypeKind::Array { .. } => Clause::Filter(types),
            _ => Clause::Catch {
                type_info: types[0],
                selector: unit.selector(types[0]),
            },
        })
    }
}
