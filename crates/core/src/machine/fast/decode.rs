//! Picks an operation for each instruction.
//!
//! Invariant: an operation that also runs the next instruction leaves that one its own, so a path
//! can stop and start anywhere. What the configuration wants watched gets no operation.

use klee_basic::Width;
use klee_ir::{
    Call, Callee, ConstantKind, EdgeId, Function, Inst, Operand, Pc, Reg, ScaledIndex, Switch,
};
use klee_memory::Origin;

use super::FastCode;
use super::access::{self, Access, Indexing, Transfer};
use super::arithmetic::{self, Binary};
use super::calls::{self, Calls};
use super::control::{self, Sides, Switches};
use super::sources::{Either, Literal};
use super::threaded::{Code, Op, RegisterOffset, Scope};
use crate::config::{Check, Config};
use crate::image::Image;
use crate::machine::builtins;
use crate::machine::pure::pure_inst;

/// Straight code drops to the general tier this often, which unwinds the native stack as the end
/// of a slice does. It does so for two instructions, as an operation may skip one.
const LONGEST_RUN: u32 = 500;

pub(super) fn decode(image: &Image) -> FastCode {
    let (program, config) = (&image.program, &image.config);
    let (mut calls, mut switches) = (Calls::new(program, config), Switches::default());
    let (is_watched, mut run) = (image.is_watched, 0);
    let code = Code::new(program, |scope, pc| {
        run = if program.code[pc].is_terminator() {
            0
        } else {
            run + 1
        };
        if is_watched || image.input_loops.contains(&pc) || run % LONGEST_RUN >= LONGEST_RUN - 2 {
            return None;
        }
        Decoder {
            scope,
            config,
            calls: &mut calls,
            switches: &mut switches,
        }
        .decode(pc)
    });
    FastCode {
        code,
        calls,
        switches,
    }
}

struct Decoder<'a> {
    scope: Scope<'a>,
    config: &'a Config,
    calls: &'a mut Calls,
    switches: &'a mut Switches,
}

impl Decoder<'_> {
    fn decode(&mut self, pc: Pc) -> Option<Op> {
        let (inst, semantics) = (&self.scope.program.code[pc], &self.config.semantics);
        match *inst {
            Inst::Load { .. } | Inst::Store { .. } | Inst::Copy { .. } | Inst::Fill { .. }
                if self.is_access_watched(inst) =>
            {
                None
            }
            Inst::Load { pointer, .. } | Inst::Store { pointer, .. } => {
                let op = || Some(self.access(inst)?.op(self.plain(pointer)?));
                op().or(Some(Op::assisted()))
            }
            Inst::Alloca {
                is_dynamic: false, ..
            }
            | Inst::Copy { .. }
            | Inst::Fill { .. }
            | Inst::ThreadLocal { .. } => Some(Op::assisted()),
            Inst::Lifetime { .. }
                if !semantics.checks.has(Check::Scope)
                    && !semantics.checks.has(Check::Uninitialised) =>
            {
                Some(Op::new(|cpu| cpu.advance()))
            }
            Inst::Lifetime { .. } => Some(Op::assisted()),
            Inst::Check { valid, .. } => Some(arithmetic::check(self.slot(valid)?)),
            Inst::Address {
                dst,
                base,
                index,
                offset,
            } => self.address(pc, dst, base, index, offset),
            Inst::Jump { .. } | Inst::Branch { .. } if self.loops_uncounted(pc) => {
                Some(Op::assisted())
            }
            Inst::Jump { edge } => Some(control::jump(self.scope.jump(edge)?)),
            Inst::Branch { condition, .. } => {
                let sides = self.sides(pc, condition)?;
                Some(match self.word(condition)? {
                    Either::Register(condition) => control::branch(condition, sides),
                    Either::Constant(0) => control::jump(sides.on_false),
                    Either::Constant(_) => control::jump(sides.on_true),
                })
            }
            Inst::Switch(ref switch) => self.switch(switch),
            Inst::Call(ref call) => self.call(pc, call),
            Inst::Return { ref values, .. } => match values[..] {
                [] => Some(calls::return_with(
                    Either::Constant(Literal {
                        origin: None,
                        bits: 0,
                    }),
                    0,
                )),
                [(value, width)] => Some(calls::return_with(self.plain(value)?, width)),
                _ => None,
            },
            pure_inst!() | Inst::Binary { .. } => self.computation(pc).or(Some(Op::assisted())),
            _ => self.computation(pc),
        }
    }

    fn computation(&self, pc: Pc) -> Option<Op> {
        let scope = self.scope;
        Some(match scope.program.code[pc] {
            Inst::Move { dst, src } | Inst::Freeze { dst, src } => {
                arithmetic::copy(scope.slot(dst)?, self.plain(src)?)
            }
            Inst::Binary {
                op,
                flags,
                width,
                dst,
                lhs,
                rhs,
            } => {
                let binary = self.binary(width, dst, lhs, rhs)?;
                let is_checked = self.config.semantics.checks.has(Check::SignedOverflow);
                match is_checked
                    && flags.no_signed_wrap
                    && scope.body.policy.checks_undefined_behaviour
                {
                    true => binary.checked(op)?,
                    false => binary.wrapping(op),
                }
            }
            Inst::Unary {
                op,
                width: width @ ..=64,
                dst,
                src,
            } => arithmetic::unary(op, width, scope.slot(dst)?, self.slot(src)?),
            Inst::Compare {
                op,
                width: width @ ..=64,
                dst,
                lhs,
                rhs,
            } => {
                let bits = |operand| Some(self.plain(operand)?.map(|constant| constant.bits));
                let comparison = Binary {
                    width,
                    dst: scope.slot(dst)?,
                    lhs: bits(lhs)?,
                    rhs: bits(rhs)?,
                };
                comparison.comparison(op, self.sides(pc + 1, Operand::Reg(dst)))?
            }
            Inst::Resize {
                signed,
                from: from @ ..=64,
                to: to @ ..=64,
                dst,
                src,
            } if from != to => {
                arithmetic::resize(scope.slot(dst)?, self.slot(src)?, from, to, signed)
            }
            Inst::Extract {
                from: ..=64,
                offset,
                to,
                dst,
                src,
            } => arithmetic::extract(scope.slot(dst)?, self.slot(src)?, offset, to),
            Inst::Select {
                dst,
                condition,
                on_true,
                on_false,
                ..
            } => {
                let (on_true, on_false) = (self.plain(on_true)?, self.plain(on_false)?);
                arithmetic::select(scope.slot(dst)?, self.slot(condition)?, on_true, on_false)
            }
            Inst::Guard {
                dst, src, valid, ..
            } => arithmetic::guard(scope.slot(dst)?, self.slot(src)?, self.slot(valid)?),
            Inst::Float { op, dst, ref args } if args.len() <= 2 => self
                .binary(op.result_width(), dst, *args.first()?, *args.last()?)?
                .float(op),
            _ => return None,
        })
    }

    fn slot(&self, operand: Operand) -> Option<RegisterOffset> {
        match operand {
            Operand::Reg(register) => self.scope.slot(register),
            Operand::Const(_) => None,
        }
    }

    /// Gives the operand as a register or a literal, or `None` for a constant that is neither a word
    /// nor a pointer.
    fn plain(&self, operand: Operand) -> Option<Either<Literal>> {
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

    fn word(&self, operand: Operand) -> Option<Either<u64>> {
        match self.plain(operand)? {
            Either::Constant(Literal {
                origin: Some(_), ..
            }) => None,
            source => Some(source.map(|constant| constant.bits)),
        }
    }

    fn binary(&self, width: Width, dst: Reg, lhs: Operand, rhs: Operand) -> Option<Binary> {
        Some(Binary {
            width: Some(width).filter(|width| *width <= 64)?,
            dst: self.scope.slot(dst)?,
            lhs: self.word(lhs)?,
            rhs: self.word(rhs)?,
        })
    }

    fn is_access_watched(&self, inst: &Inst) -> bool {
        let semantics = &self.config.semantics;
        semantics.max_preemptions.is_some()
            || (semantics.make_concrete_symbolic.is_some() && matches!(inst, Inst::Load { .. }))
    }

    fn access(&self, inst: &Inst) -> Option<Access> {
        let (width, offset, transfer) = match *inst {
            Inst::Load {
                width, dst, offset, ..
            } => (width, offset, Transfer::Load(self.scope.slot(dst)?)),
            Inst::Store {
                width, src, offset, ..
            } => (width, offset, Transfer::Store(self.word(src)?)),
            _ => return None,
        };
        (!self.is_access_watched(inst)).then_some(Access {
            width,
            is_pointer_sized: width == self.scope.program.pointer_width,
            offset,
            transfer,
        })
    }

    fn address(
        &self,
        pc: Pc,
        result: Reg,
        base: Operand,
        index: Option<ScaledIndex>,
        offset: i64,
    ) -> Option<Op> {
        let (program, dst) = (self.scope.program, self.scope.slot(result)?);
        let width = program.pointer_width;
        let Some(index) = index else {
            return Some(access::displace(dst, self.slot(base)?, offset, width));
        };
        let then = match program.code[pc + 1] {
            ref next @ (Inst::Load { pointer, .. } | Inst::Store { pointer, .. })
                if pointer == Operand::Reg(result) =>
            {
                self.access(next)
            }
            _ => None,
        };
        let base = self.plain(base)?;
        specialised!(base => {
            let indexing = Indexing {
                dst,
                base,
                index: self.slot(index.value)?,
                scale: index.scale.try_into().ok()?,
                offset: offset.try_into().ok()?,
            };
            Some(indexing.op(index.width, width, then))
        })
    }

    /// Whether the instruction may close a loop that lowering made of one LLVM instruction.
    fn loops_uncounted(&self, pc: Pc) -> bool {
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
    fn sides(&self, pc: Pc, wanted: Operand) -> Option<Sides> {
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

    fn switch(&mut self, switch: &Switch) -> Option<Op> {
        let value = self.slot(switch.value).filter(|_| switch.width <= 64)?;
        let case = |(case, edge): &(klee_basic::BitVec, EdgeId)| {
            Some((case.low_u64(), self.scope.jump(*edge)?))
        };
        let cases = switch.cases.iter().map(case).collect::<Option<_>>()?;
        let default = self.scope.jump(switch.default)?;
        Some(self.switches.add(value, cases, default))
    }

    fn call(&mut self, pc: Pc, call: &Call) -> Option<Op> {
        let (program, site) = (
            self.scope.program,
            self.calls.add_site(self.scope, pc, call)?,
        );
        match call.callee {
            Callee::Pointer(pointer) => Some(calls::indirect(site, self.slot(pointer)?)),
            Callee::Direct(function) => match &program.functions[function] {
                Function { body: Some(_), .. } => self.calls.direct(program, site, call, function),
                _ if self.config.semantics.max_preemptions.is_some() => None,
                Function { name, .. } => {
                    let shortcut = builtins::shortcut_for(name)?;
                    calls::builtin(program.pointer_width, site, call, shortcut)
                }
            },
        }
    }
}
