//! The concrete tier: a tight loop over pre-decoded instructions.
//!
//! Invariant: an operation either does exactly what its instruction does, or changes nothing and
//! leaves it to the general tier. It takes no lock, and on words it allocates nothing and touches
//! no atomic counter.

mod decode;

use klee_basic::{BinaryOp, FloatOp, word};
use klee_module::ir::{FunctionId, Pc};

pub(crate) use self::decode::FastCode;
use crate::coverage::EdgeCounter;
use crate::engine::Engine;
use crate::memory::Memory;
use crate::state::State;
use crate::value::Value;

/// A register, or from [`FIRST_CONSTANT`] up a constant: the frame's bounds check tells them apart.
#[derive(Clone, Copy, Debug)]
struct Source(u32);

const FIRST_CONSTANT: u32 = 1 << 31;

#[derive(Clone, Copy, Debug)]
struct Jump {
    edge: u32,
    target: u32,
}

#[derive(Clone, Copy, Debug)]
struct Operands {
    dst: u32,
    lhs: Source,
    rhs: Source,
    /// 64 less the width.
    spare_bits: u8,
}

/// Any comparison, without a branch on its kind.
#[derive(Clone, Copy, Debug)]
struct Comparison {
    /// Shifting up by this much puts the sign bit on top.
    spare_bits: u8,
    is_signed: bool,
    /// One bit each for less, equal and greater.
    accepted: u8,
}

#[derive(Clone, Copy, Debug)]
struct Transfer {
    /// The register loaded, or the value stored.
    value: Source,
    pointer: Source,
    offset: i32,
}

#[derive(Clone, Copy, Debug)]
enum Op {
    General,
    Nothing,
    Move {
        dst: u32,
        src: Source,
    },
    Add(Operands),
    Sub(Operands),
    Mul(Operands),
    And(Operands),
    Or(Operands),
    Xor(Operands),
    Shl(Operands),
    LShr(Operands),
    AShr(Operands),
    Divide(BinaryOp, Operands),
    Compare {
        test: Comparison,
        dst: u32,
        lhs: Source,
        rhs: Source,
    },
    /// A comparison and the branch on it that follows.
    CompareBranch {
        test: Comparison,
        dst: u32,
        lhs: Source,
        rhs: Source,
        sides: [Jump; 2],
    },
    /// Truncation and zero extension too.
    Extract {
        dst: u32,
        src: Source,
        offset: u8,
        mask: u64,
    },
    SignExtend {
        dst: u32,
        src: Source,
        spare_bits: u8,
        mask: u64,
    },
    Select {
        dst: u32,
        condition: Source,
        on_true: Source,
        on_false: Source,
    },
    Float {
        op: FloatOp,
        dst: u32,
        lhs: Source,
        rhs: Source,
    },
    Offset {
        dst: u32,
        base: Source,
        offset: i64,
    },
    Index {
        dst: u32,
        base: Source,
        index: Source,
        spare_bits: u8,
        scale: i32,
        offset: i64,
    },
    Load1(Transfer),
    Load2(Transfer),
    Load4(Transfer),
    Load8(Transfer),
    Store1(Transfer),
    Store2(Transfer),
    Store4(Transfer),
    Store8(Transfer),
    Jump(Jump),
    /// `sides` holds the false one first.
    Branch {
        condition: Source,
        sides: [Jump; 2],
    },
    Switch {
        value: Source,
        table: u32,
    },
    /// A direct call with the callee's own prototype and at most one result.
    Call {
        call: u32,
        result: Option<u32>,
        next: Jump,
    },
    Return(Option<Source>),
}

struct DirectCall {
    function: FunctionId,
    registers: u32,
    entry: Jump,
    args: Box<[Source]>,
}

struct SwitchTable {
    cases: Box<[(u64, Jump)]>,
    default: Jump,
}

/// The registers of the running frame, and the constants.
struct Window<'a> {
    registers: &'a mut [Value],
    constants: &'a [Value],
}

impl Window<'_> {
    #[inline(always)]
    fn value(&self, source: Source) -> &Value {
        match self.registers.get(source.0 as usize) {
            Some(value) => value,
            None => &self.constants[(source.0 - FIRST_CONSTANT) as usize],
        }
    }

    #[inline(always)]
    fn word(&self, source: Source) -> Option<u64> {
        match self.value(source) {
            Value::Word(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The bits of a word or a pointer, for results that have no origin.
    #[inline(always)]
    fn bits(&self, source: Source) -> Option<u64> {
        match self.value(source) {
            Value::Word(bits) | Value::Pointer(_, bits) => Some(*bits),
            _ => None,
        }
    }

    #[inline(always)]
    fn set_word(&mut self, dst: u32, bits: u64) {
        match &mut self.registers[dst as usize] {
            Value::Word(old) => *old = bits,
            other => *other = Value::Word(bits),
        }
    }

    #[inline(always)]
    fn copy(&mut self, dst: u32, source: Source) {
        match *self.value(source) {
            Value::Word(bits) => self.set_word(dst, bits),
            Value::Pointer(origin, bits) => {
                self.registers[dst as usize] = Value::Pointer(origin, bits)
            }
            ref other => self.registers[dst as usize] = other.clone(),
        }
    }

    #[inline(always)]
    fn compute(
        &mut self,
        operands: Operands,
        operation: impl FnOnce(u64, u64) -> Option<u64>,
    ) -> Option<()> {
        let result = operation(self.word(operands.lhs)?, self.word(operands.rhs)?)?;
        self.set_word(operands.dst, result & u64::MAX >> operands.spare_bits);
        Some(())
    }

    #[inline(always)]
    fn shift(&mut self, operands: Operands, operation: impl FnOnce(u64, u64) -> u64) -> Option<()> {
        self.compute(operands, |bits, count| {
            (count < u64::from(64 - operands.spare_bits)).then(|| operation(bits, count))
        })
    }

    #[inline(always)]
    fn compare(&mut self, test: Comparison, dst: u32, lhs: Source, rhs: Source) -> Option<bool> {
        let key = |bits: u64| bits << test.spare_bits ^ u64::from(test.is_signed) << 63;
        let (lhs, rhs) = (key(self.bits(lhs)?), key(self.bits(rhs)?));
        let holds = test.accepted >> (u8::from(lhs >= rhs) + u8::from(lhs > rhs)) & 1;
        self.set_word(dst, holds.into());
        Some(holds != 0)
    }

    #[inline(always)]
    fn displace(&mut self, dst: u32, base: Source, distance: i64) -> Option<()> {
        match *self.value(base) {
            Value::Pointer(origin, address) => {
                self.registers[dst as usize] =
                    Value::Pointer(origin, address.wrapping_add_signed(distance))
            }
            Value::Word(address) => self.set_word(dst, address.wrapping_add_signed(distance)),
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn load<const SIZE: usize>(&mut self, memory: &Memory, transfer: Transfer) -> Option<()> {
        let &Value::Pointer(origin, address) = self.value(transfer.pointer) else {
            return None;
        };
        match memory
            .load_word::<SIZE>(origin, address.wrapping_add_signed(transfer.offset.into()))?
        {
            Value::Word(bits) => self.set_word(transfer.value.0, bits),
            other => self.registers[transfer.value.0 as usize] = other,
        }
        Some(())
    }

    #[inline(always)]
    fn store<const SIZE: usize>(&self, memory: &mut Memory, transfer: Transfer) -> Option<()> {
        let &Value::Pointer(origin, address) = self.value(transfer.pointer) else {
            return None;
        };
        let address = address.wrapping_add_signed(transfer.offset.into());
        match *self.value(transfer.value) {
            Value::Word(bits) => memory.store_word::<SIZE>(origin, address, bits, None),
            Value::Pointer(stored_origin, bits) => {
                memory.store_word::<SIZE>(origin, address, bits, Some(stored_origin))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn float(&mut self, op: FloatOp, dst: u32, lhs: Source, rhs: Source) -> Option<()> {
        let operands = [self.word(lhs)?, self.word(rhs)?]
            .map(|bits| klee_basic::BitVec::new(op.operand_width(), bits));
        self.set_word(dst, op.apply(&operands[..op.arity()]).low_u64());
        Some(())
    }
}

#[inline(always)]
fn sign_extend(bits: u64, spare_bits: u8) -> i64 {
    (bits << spare_bits) as i64 >> spare_bits
}

/// Runs until an instruction needs the general tier or `budget` instructions have run, and gives
/// how many did.
pub(super) fn run(
    engine: &Engine,
    state: &mut State,
    edges: &mut [EdgeCounter],
    budget: u64,
) -> u64 {
    let (code, constants) = (&engine.fast_code, &engine.constants[..]);
    let ops = &code.ops[..];
    let (thread, memory) = state.thread_and_memory();
    let mut pc = thread.pc.index();
    let mut remaining = budget as i64;

    'frames: loop {
        let first_register = thread.frame().first_register as usize;
        let mut window = Window {
            registers: &mut thread.registers[first_register..],
            constants,
        };

        macro_rules! attempt {
            ($operation:expr) => {
                match $operation {
                    Some(result) => result,
                    None => break 'frames,
                }
            };
        }
        // The first time over an edge is new coverage, which is the general tier's business.
        macro_rules! known_edge {
            ($jump:expr) => {
                attempt!(Some(&mut edges[$jump.edge as usize]).filter(|counter| counter.taken != 0))
            };
        }
        macro_rules! take {
            ($jump:expr, $counter:expr) => {{
                let counter: &mut EdgeCounter = $counter;
                counter.taken += 1;
                pc = $jump.target as usize;
                remaining -= i64::from(counter.instructions);
                if remaining <= 0 {
                    break 'frames;
                }
            }};
            ($jump:expr) => {{
                let jump: Jump = $jump;
                take!(jump, known_edge!(jump));
                continue;
            }};
        }

        loop {
            match ops[pc] {
                Op::General => break 'frames,
                Op::Nothing => {}
                Op::Move { dst, src } => window.copy(dst, src),
                Op::Add(operands) => {
                    attempt!(window.compute(operands, |lhs, rhs| Some(lhs.wrapping_add(rhs))))
                }
                Op::Sub(operands) => {
                    attempt!(window.compute(operands, |lhs, rhs| Some(lhs.wrapping_sub(rhs))))
                }
                Op::Mul(operands) => {
                    attempt!(window.compute(operands, |lhs, rhs| Some(lhs.wrapping_mul(rhs))))
                }
                Op::And(operands) => attempt!(window.compute(operands, |lhs, rhs| Some(lhs & rhs))),
                Op::Or(operands) => attempt!(window.compute(operands, |lhs, rhs| Some(lhs | rhs))),
                Op::Xor(operands) => attempt!(window.compute(operands, |lhs, rhs| Some(lhs ^ rhs))),
                Op::Shl(operands) => attempt!(window.shift(operands, |bits, count| bits << count)),
                Op::LShr(operands) => attempt!(window.shift(operands, |bits, count| bits >> count)),
                Op::AShr(operands) => attempt!(window.shift(operands, |bits, count| (sign_extend(
                    bits,
                    operands.spare_bits
                ) >> count)
                    as u64)),
                Op::Divide(op, operands) => attempt!(window.compute(operands, |lhs, rhs| {
                    let width = u32::from(64 - operands.spare_bits);
                    // Only 0 and -1 can make a division fault.
                    (rhs != 0 && rhs != word::mask(width))
                        .then(|| word::binary(op, width, lhs, rhs))
                })),
                Op::Compare {
                    test,
                    dst,
                    lhs,
                    rhs,
                } => _ = attempt!(window.compare(test, dst, lhs, rhs)),
                Op::CompareBranch {
                    test,
                    dst,
                    lhs,
                    rhs,
                    sides,
                } => {
                    let holds = attempt!(window.compare(test, dst, lhs, rhs));
                    pc += 1;
                    if holds {
                        take!(sides[1])
                    } else {
                        take!(sides[0])
                    }
                }
                Op::Extract {
                    dst,
                    src,
                    offset,
                    mask,
                } => window.set_word(dst, attempt!(window.word(src)) >> offset & mask),
                Op::SignExtend {
                    dst,
                    src,
                    spare_bits,
                    mask,
                } => window.set_word(
                    dst,
                    sign_extend(attempt!(window.word(src)), spare_bits) as u64 & mask,
                ),
                Op::Select {
                    dst,
                    condition,
                    on_true,
                    on_false,
                } => {
                    window.copy(
                        dst,
                        if attempt!(window.word(condition)) != 0 {
                            on_true
                        } else {
                            on_false
                        },
                    );
                }
                Op::Float { op, dst, lhs, rhs } => attempt!(window.float(op, dst, lhs, rhs)),
                Op::Offset { dst, base, offset } => attempt!(window.displace(dst, base, offset)),
                Op::Index {
                    dst,
                    base,
                    index,
                    spare_bits,
                    scale,
                    offset,
                } => {
                    let distance = sign_extend(attempt!(window.bits(index)), spare_bits)
                        .wrapping_mul(scale.into());
                    attempt!(window.displace(dst, base, distance.wrapping_add(offset)));
                }
                Op::Load1(transfer) => attempt!(window.load::<1>(memory, transfer)),
                Op::Load2(transfer) => attempt!(window.load::<2>(memory, transfer)),
                Op::Load4(transfer) => attempt!(window.load::<4>(memory, transfer)),
                Op::Load8(transfer) => attempt!(window.load::<8>(memory, transfer)),
                Op::Store1(transfer) => attempt!(window.store::<1>(memory, transfer)),
                Op::Store2(transfer) => attempt!(window.store::<2>(memory, transfer)),
                Op::Store4(transfer) => attempt!(window.store::<4>(memory, transfer)),
                Op::Store8(transfer) => attempt!(window.store::<8>(memory, transfer)),
                Op::Jump(jump) => take!(jump),
                Op::Branch { condition, sides } => {
                    if attempt!(window.word(condition)) != 0 {
                        take!(sides[1])
                    } else {
                        take!(sides[0])
                    }
                }
                Op::Switch { value, table } => {
                    let (value, table) =
                        (attempt!(window.bits(value)), &code.switches[table as usize]);
                    let found = table.cases.binary_search_by_key(&value, |(case, _)| *case);
                    take!(found.map_or(table.default, |position| table.cases[position].1))
                }
                Op::Call { call, .. } => {
                    let call = &code.calls[call as usize];
                    let counter = known_edge!(call.entry);
                    if thread.frames.len() > code.frame_limit
                        || call
                            .args
                            .iter()
                            .any(|arg| matches!(window.value(*arg), Value::Marked(_)))
                    {
                        break 'frames;
                    }
                    for arg in &call.args {
                        let value = Window {
                            registers: &mut thread.registers[first_register..],
                            constants,
                        }
                        .value(*arg)
                        .clone();
                        thread.registers.push(value);
                    }
                    thread.pc = Pc::from_raw(pc as u32);
                    thread.push_frame(call.function, call.args.len(), call.registers);
                    take!(call.entry, counter);
                    continue 'frames;
                }
                Op::Return(source) => {
                    let value = source.map(|source| window.value(source).clone());
                    let [_, .., frame] = thread.frames[..] else {
                        break 'frames;
                    };
                    let (
                        Op::Call { result, next, .. },
                        None | Some(Value::Word(_) | Value::Pointer(..) | Value::Term(_)),
                    ) = (ops[frame.call.index()], &value)
                    else {
                        break 'frames;
                    };
                    let counter = known_edge!(next);
                    thread.pop_frame(memory);
                    if let (Some(register), Some(value)) = (result, value) {
                        thread.set_register(klee_module::ir::Reg::from_raw(register), value);
                    }
                    take!(next, counter);
                    continue 'frames;
                }
            }
            pc += 1;
        }
    }
    thread.pc = Pc::from_raw(pc as u32);
    (budget as i64 - remaining) as u64
}
