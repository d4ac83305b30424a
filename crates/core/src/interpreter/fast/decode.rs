//! Turns the register IR into the concrete tier's operations, one for one.

use klee_basic::{BinaryOp, CompareOp, Width, word};
use klee_module::ir::{Call, Callee, EdgeId, Inst, Operand, Pc, Program, Reg, ScaledIndex};

use super::{
    Comparison, DirectCall, FIRST_CONSTANT, Jump, Op, Operands, Source, SwitchTable, Transfer,
};
use crate::config::Config;

pub(crate) struct FastCode {
    pub(super) ops: Vec<Op>,
    pub(super) calls: Vec<DirectCall>,
    pub(super) switches: Vec<SwitchTable>,
    pub(super) frame_limit: usize,
}

impl FastCode {
    pub fn new(program: &Program, config: &Config) -> Self {
        let mut decoder = Decoder {
            program,
            config,
            calls: Vec::new(),
            switches: Vec::new(),
        };
        let ops = program
            .code
            .indices()
            .map(|pc| decoder.decode(pc).unwrap_or(Op::General))
            .collect();
        let frame_limit = config
            .limits
            .stack_frames
            .map_or(usize::MAX, |limit| limit as usize);
        Self {
            ops,
            calls: decoder.calls,
            switches: decoder.switches,
            frame_limit,
        }
    }
}

struct Decoder<'a> {
    program: &'a Program,
    config: &'a Config,
    calls: Vec<DirectCall>,
    switches: Vec<SwitchTable>,
}

fn source(operand: Operand) -> Source {
    match operand {
        Operand::Reg(register) => Source(register.raw()),
        Operand::Const(constant) => Source(FIRST_CONSTANT + constant.raw()),
    }
}

/// `None` if the width does not fit in a word.
fn spare_bits(width: Width) -> Option<u8> {
    64_u32.checked_sub(width).map(|spare| spare as u8)
}

impl Decoder<'_> {
    fn decode(&mut self, pc: Pc) -> Option<Op> {
        if crate::records::watches_every_instruction(self.config) {
            return None;
        }
        let semantics = &self.config.semantics;
        Some(match self.program.code[pc] {
            Inst::Load { .. } | Inst::Store { .. } if semantics.max_preemptions.is_some() => {
                return None;
            }
            Inst::Move { dst, src } => Op::Move {
                dst: dst.raw(),
                src: source(src),
            },
            Inst::Binary { flags, .. }
                if flags.no_signed_wrap && semantics.check_signed_overflow =>
            {
                return None;
            }
            Inst::Binary {
                op,
                width,
                dst,
                lhs,
                rhs,
                ..
            } => binary(
                op,
                Operands {
                    dst: dst.raw(),
                    lhs: source(lhs),
                    rhs: source(rhs),
                    spare_bits: spare_bits(width)?,
                },
            ),
            Inst::Compare {
                op,
                width,
                dst,
                lhs,
                rhs,
            } => {
                let (test, lhs, rhs) = (comparison(op, width)?, source(lhs), source(rhs));
                match self.branch_at(pc + 1) {
                    Some((condition, sides)) if condition == Operand::Reg(dst) => {
                        Op::CompareBranch {
                            test,
                            dst: dst.raw(),
                            lhs,
                            rhs,
                            sides,
                        }
                    }
                    _ => Op::Compare {
                        test,
                        dst: dst.raw(),
                        lhs,
                        rhs,
                    },
                }
            }
            Inst::Resize {
                signed: true,
                from,
                to: to @ ..=64,
                dst,
                src,
            } => Op::SignExtend {
                dst: dst.raw(),
                src: source(src),
                spare_bits: spare_bits(from)?,
                mask: word::mask(to),
            },
            Inst::Resize {
                signed: false,
                to: to @ ..=64,
                dst,
                src,
                ..
            } => Op::Extract {
                dst: dst.raw(),
                src: source(src),
                offset: 0,
                mask: word::mask(to),
            },
            Inst::Extract {
                from: ..=64,
                offset,
                to,
                dst,
                src,
            } => Op::Extract {
                dst: dst.raw(),
                src: source(src),
                offset: offset as u8,
                mask: word::mask(to),
            },
            Inst::Freeze { dst, src } => Op::Extract {
                dst: dst.raw(),
                src: source(src),
                offset: 0,
                mask: u64::MAX,
            },
            Inst::Select {
                dst,
                condition,
                on_true,
                on_false,
                ..
            } => Op::Select {
                dst: dst.raw(),
                condition: source(condition),
                on_true: source(on_true),
                on_false: source(on_false),
            },
            Inst::Float { op, dst, ref args } if args.len() <= 2 && op.result_width() <= 64 => {
                Op::Float {
                    op,
                    dst: dst.raw(),
                    lhs: source(*args.first()?),
                    rhs: source(*args.last()?),
                }
            }
            Inst::Lifetime { .. } if !semantics.check_scope && !semantics.check_uninitialised => {
                Op::Nothing
            }
            Inst::Address {
                dst,
                base,
                index,
                offset,
            } if self.program.pointer_width == 64 => address(dst, base, index, offset)?,
            Inst::Load {
                width,
                dst,
                pointer,
                offset,
                ..
            } if semantics.make_concrete_symbolic.is_none() => {
                by_size(width, [Op::Load1, Op::Load2, Op::Load4, Op::Load8])?(Transfer {
                    value: Source(dst.raw()),
                    pointer: source(pointer),
                    offset,
                })
            }
            Inst::Store {
                width,
                src,
                pointer,
                offset,
            } => by_size(width, [Op::Store1, Op::Store2, Op::Store4, Op::Store8])?(Transfer {
                value: source(src),
                pointer: source(pointer),
                offset,
            }),
            Inst::Jump { edge } => Op::Jump(self.jump(edge)),
            Inst::Branch { .. } => self.branch_at(pc).map(|(condition, sides)| Op::Branch {
                condition: source(condition),
                sides,
            })?,
            Inst::Switch(ref switch) if switch.width <= 64 => {
                let cases = switch
                    .cases
                    .iter()
                    .map(|(case, edge)| (case.low_u64(), self.jump(*edge)))
                    .collect();
                self.switches.push(SwitchTable {
                    cases,
                    default: self.jump(switch.default),
                });
                Op::Switch {
                    value: source(switch.value),
                    table: self.switches.len() as u32 - 1,
                }
            }
            Inst::Call(ref call) => self.call(call)?,
            Inst::Return { ref values, .. } if values.len() <= 1 => {
                Op::Return(values.first().map(|(value, _)| source(*value)))
            }
            _ => return None,
        })
    }

    fn jump(&self, edge: EdgeId) -> Jump {
        Jump {
            edge: edge.raw(),
            target: self.program.edges[edge].target.raw(),
        }
    }

    /// `None` also if every branch has to be recorded or replayed.
    fn branch_at(&self, pc: Pc) -> Option<(Operand, [Jump; 2])> {
        let &Inst::Branch {
            condition,
            on_true,
            on_false,
        } = self.program.code.get(pc)?
        else {
            return None;
        };
        let is_watched = self.config.output.paths || self.config.replay.path_file.is_some();
        (!is_watched).then(|| (condition, [self.jump(on_false), self.jump(on_true)]))
    }

    fn call(&mut self, call: &Call) -> Option<Op> {
        let Callee::Direct(function) = call.callee else {
            return None;
        };
        let callee = &self.program.functions[function];
        let body = callee.body.as_ref()?;
        let args_match = call
            .args
            .iter()
            .map(|arg| arg.scalar.width)
            .eq(callee.params.iter().map(|param| param.scalar.width));
        let results_match = call
            .results
            .iter()
            .map(|(_, scalar)| scalar.width)
            .eq(callee.results.iter().map(|scalar| scalar.width));
        if callee.is_variadic || !args_match || !(results_match || call.results.is_empty()) {
            return None;
        }
        let args = call.args.iter().map(|arg| source(arg.value)).collect();
        self.calls.push(DirectCall {
            function,
            registers: body.registers,
            entry: self.jump(body.entry),
            args,
        });
        let result = call.results.first().map(|(register, _)| register.raw());
        Some(Op::Call {
            call: self.calls.len() as u32 - 1,
            result,
            next: self.jump(call.next),
        })
    }
}

fn binary(op: BinaryOp, operands: Operands) -> Op {
    match op {
        BinaryOp::Add => Op::Add(operands),
        BinaryOp::Sub => Op::Sub(operands),
        BinaryOp::Mul => Op::Mul(operands),
        BinaryOp::And => Op::And(operands),
        BinaryOp::Or => Op::Or(operands),
        BinaryOp::Xor => Op::Xor(operands),
        BinaryOp::Shl => Op::Shl(operands),
        BinaryOp::LShr => Op::LShr(operands),
        BinaryOp::AShr => Op::AShr(operands),
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => {
            Op::Divide(op, operands)
        }
    }
}

fn comparison(op: CompareOp, width: Width) -> Option<Comparison> {
    let holds = |lhs, rhs| u8::from(word::compare(op, 64, lhs, rhs));
    let is_signed = matches!(
        op,
        CompareOp::Slt | CompareOp::Sle | CompareOp::Sgt | CompareOp::Sge
    );
    Some(Comparison {
        spare_bits: spare_bits(width)?,
        is_signed,
        accepted: holds(0, 1) | holds(0, 0) << 1 | holds(1, 0) << 2,
    })
}

fn address(dst: Reg, base: Operand, index: Option<ScaledIndex>, offset: i64) -> Option<Op> {
    let (dst, base) = (dst.raw(), source(base));
    let Some(index) = index else {
        return Some(Op::Offset { dst, base, offset });
    };
    Some(Op::Index {
        dst,
        base,
        index: source(index.value),
        spare_bits: spare_bits(index.width)?,
        scale: index.scale.try_into().ok()?,
        offset,
    })
}

fn by_size(width: Width, ops: [fn(Transfer) -> Op; 4]) -> Option<fn(Transfer) -> Op> {
    [8, 16, 32, 64]
        .iter()
        .position(|size| *size == width)
        .map(|position| ops[position])
}
