//! The operands and edges of one function, as far as the fast tier may use them.
//!
//! Invariant: operations and compiled code both go by these answers, and so leave the same cases to the
//! general tier.

use klee_ir::{ConstantKind, Inst, Operand, Pc, WrapFlags};
use klee_memory::Origin;

use super::control::Sides;
use super::sources::{Either, Literal};
use super::threaded::{RegisterOffset, Scope};
use crate::config::{Check, Config};

#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub scope: Scope<'a>,
    pub config: &'a Config,
}

impl Operands<'_> {
    pub fn slot(&self, operand: Operand) -> Option<RegisterOffset> {
        match operand {
            Operand::Reg(register) => self.scope.slot(register),
            Operand::Const(_) => None,
        }
    }

    /// Gives the operand as a register or a literal, or `None` for a constant that is neither a word
    /// nor a pointer.
    pub fn plain(&self, operand: Operand) -> Option<Either<Literal>> {
        let constant = match operand {
            Operand::Reg(register) => return self.scope.slot(register).map(Either::Register),
            Operand::Const(constant) => &self.scope.program.constants[constant],
        };
        let origin = match constant.kind {
            ConstantKind::Pointer(global) => Some(Origin::of_global(global)),
            ConstantKind::Uninitialised
                if self.config.semantics.checks.has(Check::Uninitialised) =>
            {
                return None;
            }
            ConstantKind::Distance { .. } => return None,
            ConstantKind::Plain | ConstantKind::Uninitialised => None,
        };
        let bits = (constant.bits.width() <= 64).then(|| constant.bits.low_u64())?;
        Some(Either::Constant(Literal { origin, bits }))
    }

    pub fn word(&self, operand: Operand) -> Option<Either<u64>> {
        match self.plain(operand)? {
            Either::Constant(Literal {
                origin: Some(_), ..
            }) => None,
            source => Some(source.map(|constant| constant.bits)),
        }
    }

    /// Whether the instruction may close a loop that lowering made of one LLVM instruction.
    pub fn loops_uncounted(&self, pc: Pc) -> bool {
        let program = self.scope.program;
        // The moves of a phi come after the function's blocks, and go back past a counted end.
        let is_uncounted = |at: Pc| {
            let mut counts = matches!(program.code[at], Inst::Return { .. });
            program.code[at].visit_edges(|edge| counts |= !program.edges[edge].sites.is_empty());
            !counts && program.code_sites[at] == program.code_sites[pc]
        };
        let mut loops = false;
        program.code[pc].visit_edges(|edge| {
            let (target, sites) = (program.edges[edge].target, &program.edges[edge].sites);
            loops |= sites.is_empty()
                && target <= pc
                && (target.index()..pc.index()).map(Pc::new).all(is_uncounted);
        });
        loops
    }

    /// Gives the targets of the branch at `pc` if it tests `wanted`, unless every branch has to be
    /// recorded or replayed.
    pub fn sides(&self, pc: Pc, wanted: Operand) -> Option<Sides> {
        let is_watched = self.config.output.paths || self.config.replay.path_file.is_some();
        match self.scope.program.code[pc] {
            Inst::Branch {
                condition,
                on_true,
                on_false,
            } if condition == wanted && !is_watched && !self.loops_uncounted(pc) => Some(Sides {
                on_true: self.scope.jump(on_true)?,
                on_false: self.scope.jump(on_false)?,
            }),
            _ => None,
        }
    }

    /// Whether a signed overflow of an instruction with these flags is a fault.
    pub fn checks_overflow(&self, flags: WrapFlags) -> bool {
        self.config.semantics.checks.has(Check::SignedOverflow)
            && flags.no_signed_wrap
            && self.scope.body.policy.checks_undefined_behaviour
    }
}
