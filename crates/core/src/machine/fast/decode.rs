//! Picks an operation for each instruction.
//!
//! Invariant: an operation that also runs the next instruction leaves that one its own, so a path
//! can stop and start anywhere. What the configuration wants watched gets no operation.

use klee_basic::Width;
use klee_ir::{Call, Callee, EdgeId, Function, Inst, Operand, Pc, Reg, ScaledIndex, Switch};

use super::FastCode;
use super::access::{self, Access, Indexing, Transfer};
use super::arithmetic::{self, Binary};
use super::calls::{self, Calls};
use super::compile::Compiler;
use super::control::{self, Switches};
use super::operands::Operands;
use super::sources::{Either, Literal};
use super::threaded::{Code, Op};
use crate::config::Check;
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
            operands: Operands { scope, config },
            calls: &mut calls,
            switches: &mut switches,
        }
        .decode(pc)
    });
    FastCode {
        code,
        calls,
        switches,
        compiler: Compiler::new(program),
    }
}

struct Decoder<'a> {
    operands: Operands<'a>,
    calls: &'a mut Calls,
    switches: &'a mut Switches,
}

impl Decoder<'_> {
    fn decode(&mut self, pc: Pc) -> Option<Op> {
        let (inst, semantics) = (
            &self.operands.scope.program.code[pc],
            &self.operands.config.semantics,
        );
        match *inst {
            Inst::Load { .. } | Inst::Store { .. } | Inst::Copy { .. } | Inst::Fill { .. }
                if self.is_access_watched(inst) =>
            {
                None
            }
            Inst::Load { pointer, .. } | Inst::Store { pointer, .. } => {
                let op = || Some(self.access(inst)?.op(self.operands.plain(pointer)?));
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
            Inst::Check { valid, .. } => Some(arithmetic::check(self.operands.slot(valid)?)),
            Inst::Address {
                dst,
                base,
                index,
                offset,
            } => self.address(pc, dst, base, index, offset),
            Inst::Jump { .. } | Inst::Branch { .. } if self.operands.loops_uncounted(pc) => {
                Some(Op::assisted())
            }
            Inst::Jump { edge } => Some(control::jump(self.operands.scope.jump(edge)?)),
            Inst::Branch { condition, .. } => {
                let sides = self.operands.sides(pc, condition)?;
                Some(match self.operands.word(condition)? {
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
                [(value, width)] => Some(calls::return_with(self.operands.plain(value)?, width)),
                _ => None,
            },
            pure_inst!() | Inst::Binary { .. } => self.computation(pc).or(Some(Op::assisted())),
            _ => self.computation(pc),
        }
    }

    fn computation(&self, pc: Pc) -> Option<Op> {
        let scope = self.operands.scope;
        Some(match scope.program.code[pc] {
            Inst::Move { dst, src } | Inst::Freeze { dst, src } => {
                arithmetic::copy(scope.slot(dst)?, self.operands.plain(src)?)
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
                match self.operands.checks_overflow(flags) {
                    true => binary.checked(op)?,
                    false => binary.wrapping(op),
                }
            }
            Inst::Unary {
                op,
                width: width @ ..=64,
                dst,
                src,
            } => arithmetic::unary(op, width, scope.slot(dst)?, self.operands.slot(src)?),
            Inst::Compare {
                op,
                width: width @ ..=64,
                dst,
                lhs,
                rhs,
            } => {
                let bits =
                    |operand| Some(self.operands.plain(operand)?.map(|constant| constant.bits));
                let comparison = Binary {
                    width,
                    dst: scope.slot(dst)?,
                    lhs: bits(lhs)?,
                    rhs: bits(rhs)?,
                };
                comparison.comparison(op, self.operands.sides(pc + 1, Operand::Reg(dst)))?
            }
            Inst::Resize {
                signed,
                from: from @ ..=64,
                to: to @ ..=64,
                dst,
                src,
            } if from != to => {
                arithmetic::resize(scope.slot(dst)?, self.operands.slot(src)?, from, to, signed)
            }
            Inst::Extract {
                from: ..=64,
                offset,
                to,
                dst,
                src,
            } => arithmetic::extract(scope.slot(dst)?, self.operands.slot(src)?, offset, to),
            Inst::Select {
                dst,
                condition,
                on_true,
                on_false,
                ..
            } => {
                let (on_true, on_false) = (
                    self.operands.plain(on_true)?,
                    self.operands.plain(on_false)?,
                );
                arithmetic::select(
                    scope.slot(dst)?,
                    self.operands.slot(condition)?,
                    on_true,
                    on_false,
                )
            }
            Inst::Guard {
                dst, src, valid, ..
            } => arithmetic::guard(
                scope.slot(dst)?,
                self.operands.slot(src)?,
                self.operands.slot(valid)?,
            ),
            Inst::Float { op, dst, ref args } if args.len() <= 2 => self
                .binary(op.result_width(), dst, *args.first()?, *args.last()?)?
                .float(op),
            _ => return None,
        })
    }

    fn binary(&self, width: Width, dst: Reg, lhs: Operand, rhs: Operand) -> Option<Binary> {
        Some(Binary {
            width: Some(width).filter(|width| *width <= 64)?,
            dst: self.operands.scope.slot(dst)?,
            lhs: self.operands.word(lhs)?,
            rhs: self.operands.word(rhs)?,
        })
    }

    fn is_access_watched(&self, inst: &Inst) -> bool {
        let semantics = &self.operands.config.semantics;
        semantics.max_preemptions.is_some()
            || (semantics.make_concrete_symbolic.is_some() && matches!(inst, Inst::Load { .. }))
    }

    fn access(&self, inst: &Inst) -> Option<Access> {
        let (width, offset, transfer) = match *inst {
            Inst::Load {
                width, dst, offset, ..
            } => (
                width,
                offset,
                Transfer::Load(self.operands.scope.slot(dst)?),
            ),
            Inst::Store {
                width, src, offset, ..
            } => (width, offset, Transfer::Store(self.operands.word(src)?)),
            _ => return None,
        };
        (!self.is_access_watched(inst)).then_some(Access {
            width,
            is_pointer_sized: width == self.operands.scope.program.pointer_width,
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
        let (program, dst) = (
            self.operands.scope.program,
            self.operands.scope.slot(result)?,
        );
        let width = program.pointer_width;
        let Some(index) = index else {
            return Some(access::displace(
                dst,
                self.operands.slot(base)?,
                offset,
                width,
            ));
        };
        let then = match program.code[pc + 1] {
            ref next @ (Inst::Load { pointer, .. } | Inst::Store { pointer, .. })
                if pointer == Operand::Reg(result) =>
            {
                self.access(next)
            }
            _ => None,
        };
        let base = self.operands.plain(base)?;
        specialised!(base => {
            let indexing = Indexing {
                dst,
                base,
                index: self.operands.slot(index.value)?,
                scale: index.scale.try_into().ok()?,
                offset: offset.try_into().ok()?,
            };
            Some(indexing.op(index.width, width, then))
        })
    }

    fn switch(&mut self, switch: &Switch) -> Option<Op> {
        let value = self
            .operands
            .slot(switch.value)
            .filter(|_| switch.width <= 64)?;
        let case = |(case, edge): &(klee_basic::BitVec, EdgeId)| {
            Some((case.low_u64(), self.operands.scope.jump(*edge)?))
        };
        let cases = switch.cases.iter().map(case).collect::<Option<_>>()?;
        let default = self.operands.scope.jump(switch.default)?;
        Some(self.switches.add(value, cases, default))
    }

    fn call(&mut self, pc: Pc, call: &Call) -> Option<Op> {
        let (program, site) = (
            self.operands.scope.program,
            self.calls.add_site(self.operands.scope, pc, call)?,
        );
        match call.callee {
            Callee::Pointer(pointer) => Some(calls::indirect(site, self.operands.slot(pointer)?)),
            Callee::Direct(function) => match &program.functions[function] {
                Function { body: Some(_), .. } => self.calls.direct(program, site, call, function),
                _ if self.operands.config.semantics.max_preemptions.is_some() => None,
                Function { name, .. } => {
                    let shortcut = builtins::shortcut_for(name)?;
                    calls::builtin(program.pointer_width, site, call, shortcut)
                }
            },
        }
    }
}
