//! Shifts, rotations, and instructions that count, find or change bits.
//!
//! Invariant: counts are masked as the processor masks them, so nothing here overshifts.

use klee_basic::BinaryOp::{self, AShr, And, LShr, Shl, Sub, Xor};
use klee_basic::{UnaryOp, Width};

use super::AsmResult;
use super::flags::Flag;
use super::instructions::{Decoded, Table};
use super::machine::{Machine, RCX, low};
use super::syntax::Operand;
use crate::lower::emit::{Bits, Emitter};
use crate::lower::x86::operations::{bit, crc32, is_zero, sign};

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("shl sal", |machine, decoded| shift(machine, decoded, Shl)),
    ("shr", |machine, decoded| shift(machine, decoded, LShr)),
    ("sar", |machine, decoded| shift(machine, decoded, AShr)),
    ("shld", |machine, decoded| double_shift(machine, decoded, Shl)),
    ("shrd", |machine, decoded| double_shift(machine, decoded, LShr)),
    ("rol", |machine, decoded| rotate(machine, decoded, Shl)),
    ("ror", |machine, decoded| rotate(machine, decoded, LShr)),
    ("rcl rcr", rotate_through_carry),
    ("shlx shrx sarx rorx", shift_without_flags),
    ("bsf bsr tzcnt lzcnt popcnt", count_bits),
    ("bt bts btr btc", test_bit),
    ("crc32", accumulate_crc),
];

/// The count and the target of a shift. Without a count it is 1.
fn shift_operands(decoded: &Decoded) -> AsmResult<[Operand; 2]> {
    match decoded.operands[..] {
        [target] => Ok([Operand::Immediate(1), target]),
        _ => decoded.operands(),
    }
}

/// The count modulo 64 or 32, as a number of `width` bits.
fn masked_count(machine: &mut Machine, count: Operand, width: Width) -> AsmResult<Bits> {
    let count = machine.read(count, count.register_width().unwrap_or(8))?;
    let count = machine.emit.resize(count, width, false);
    Ok(machine
        .emit
        .binary_word(And, count, u64::from(width.max(32)) - 1))
}

/// Shifts `value` by `count`, which may be as much as 31 for a narrower value.
fn shifted(emit: &mut Emitter, op: BinaryOp, value: Bits, count: Bits) -> Bits {
    let width = value.width.max(32);
    let (wide, count) = (
        emit.resize(value, width, op == AShr),
        emit.resize(count, width, false),
    );
    let result = emit.binary(op, wide, count);
    emit.resize(result, value.width, false)
}

/// Shifts `value` by less than its width, and fills up from `filler`.
fn funnel(emit: &mut Emitter, op: BinaryOp, value: Bits, filler: Bits, count: Bits) -> Bits {
    let opposite = if op == Shl { LShr } else { Shl };
    let most = u64::from(value.width) - 1;
    let count = emit.binary_word(And, count, most);
    // The shift takes two steps, since a count of zero would shift by the width.
    let (rest, first_step) = (
        emit.binary_word(Xor, count, most),
        emit.binary_word(opposite, filler, 1),
    );
    let (main, fill) = (
        emit.binary(op, value, count),
        emit.binary(opposite, first_step, rest),
    );
    emit.or(main, fill)
}

/// Sets the flags of a shift of `value` to `result`.
fn describe_shift(machine: &mut Machine, op: BinaryOp, [value, result]: [Bits; 2], count: Bits) {
    let before = machine.flags;
    let emit = &mut *machine.emit;
    let previous = emit.binary_word(Sub, count, 1);
    let previous = emit.binary_word(And, previous, u64::from(value.width.max(32)) - 1);
    let almost = shifted(emit, op, value, previous);
    let carry = bit(emit, almost, if op == Shl { value.width - 1 } else { 0 });
    machine.describe_result(result);
    finish_flags(machine, before, [value, result], count, carry);
}

/// Adds carry and overflow, and puts back the flags from `before` where `count` is zero.
fn finish_flags(
    machine: &mut Machine,
    before: [Option<Bits>; Flag::COUNT],
    [value, result]: [Bits; 2],
    count: Bits,
    carry: Bits,
) {
    machine.set_flag(Flag::Carry, carry);
    let emit = &mut *machine.emit;
    let known = emit.known(count).map(|count| count.low_u64());
    machine.flags[Flag::Overflow as usize] = (known == Some(1)).then(|| {
        let changed = emit.xor(value, result);
        emit.is_negative(changed)
    });
    if known == Some(0) {
        machine.flags = before;
    } else if known.is_none() {
        let stays = is_zero(emit, count);
        for (flag, old) in machine.flags.iter_mut().zip(before) {
            let old = old.unwrap_or_else(|| emit.undefined(1));
            *flag = flag.map(|new| emit.select(stays, old, new));
        }
    }
}

fn shift(machine: &mut Machine, decoded: &Decoded, op: BinaryOp) -> AsmResult {
    let ([count, target], width) = (shift_operands(decoded)?, decoded.width()?);
    let (value, count) = (
        machine.read(target, width)?,
        masked_count(machine, count, width)?,
    );
    let result = shifted(machine.emit, op, value, count);
    describe_shift(machine, op, [value, result], count);
    machine.write(target, result)
}

fn double_shift(machine: &mut Machine, decoded: &Decoded, op: BinaryOp) -> AsmResult {
    let [count, filler, target] = match decoded.operands[..] {
        [filler, target] => [low(RCX, 8), filler, target],
        _ => decoded.operands()?,
    };
    let width = decoded.width()?;
    if width < 32 {
        return Err("is not modelled at this size".into());
    }
    let (value, filler) = (machine.read(target, width)?, machine.read(filler, width)?);
    let count = masked_count(machine, count, width)?;
    let result = funnel(machine.emit, op, value, filler, count);
    describe_shift(machine, op, [value, result], count);
    machine.write(target, result)
}

fn rotate(machine: &mut Machine, decoded: &Decoded, op: BinaryOp) -> AsmResult {
    let ([count, target], width) = (shift_operands(decoded)?, decoded.width()?);
    // Valgrind's client requests rotate a register that they do not own through a full circle.
    let Some(value) = machine.read_if_set(target, width)? else {
        machine.set_only_flags(&[]);
        return Ok(());
    };
    let count = masked_count(machine, count, width)?;
    let result = funnel(machine.emit, op, value, value, count);
    let carry = bit(machine.emit, result, if op == Shl { 0 } else { width - 1 });
    finish_flags(machine, machine.flags, [value, result], count, carry);
    machine.write(target, result)
}

fn rotate_through_carry(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([Operand::Immediate(1), target], width) = (shift_operands(decoded)?, decoded.width()?)
    else {
        return Err("is modelled only with a count of 1".into());
    };
    let (value, carry) = (machine.read(target, width)?, machine.flag(Flag::Carry)?);
    let emit = &mut *machine.emit;
    let (parts, carry) = match decoded.name {
        "rcl" => (
            [carry, emit.extract(value, 0, width - 1)],
            sign(emit, value),
        ),
        _ => (
            [emit.extract(value, 1, width - 1), carry],
            bit(emit, value, 0),
        ),
    };
    let (result, count) = (emit.concat(&parts), emit.word(width, 1));
    finish_flags(machine, machine.flags, [value, result], count, carry);
    machine.write(target, result)
}

fn shift_without_flags(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([count, source, target], width) = (decoded.operands()?, decoded.width()?);
    let (value, count) = (
        machine.read(source, width)?,
        masked_count(machine, count, width)?,
    );
    let result = match decoded.name {
        "shlx" => shifted(machine.emit, Shl, value, count),
        "shrx" => shifted(machine.emit, LShr, value, count),
        "sarx" => shifted(machine.emit, AShr, value, count),
        _ => funnel(machine.emit, LShr, value, value, count),
    };
    machine.write(target, result)
}

fn count_bits(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([source, target], width) = (decoded.operands()?, decoded.width()?);
    let name = match (decoded.name, decoded.repeats) {
        ("bsf", true) => "tzcnt",
        ("bsr", true) => "lzcnt",
        (name, _) => name,
    };
    let op = match name {
        "bsf" | "tzcnt" => UnaryOp::TrailingZeros,
        "bsr" | "lzcnt" => UnaryOp::LeadingZeros,
        _ => UnaryOp::CountOnes,
    };
    let value = machine.read(source, width)?;
    let (mut count, is_empty) = (machine.emit.unary(op, value), is_zero(machine.emit, value));
    match name {
        // For zero, every processor leaves the target as it is, though only AMD promises it.
        "bsf" | "bsr" => {
            if name == "bsr" {
                count = machine.emit.binary_word(Xor, count, u64::from(width) - 1);
            }
            machine.set_only_flags(&[(Flag::Zero, is_empty)]);
            let is_found = machine.emit.not(is_empty);
            return machine.write_if(is_found, target, count);
        }
        "popcnt" => {
            machine.flags = [Some(machine.emit.zero(1)); Flag::COUNT];
            machine.set_flag(Flag::Zero, is_empty);
        }
        _ => {
            let counts_none = is_zero(machine.emit, count);
            machine.set_only_flags(&[(Flag::Carry, is_empty), (Flag::Zero, counts_none)]);
        }
    }
    machine.write(target, count)
}

fn test_bit(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let [number, target] = decoded.operands()?;
    // As in the assembler, the size of a bit string's words defaults to 32.
    let width = decoded.width().unwrap_or(32);
    let position = machine.read(number, width)?;
    // In memory, a register's number may name a bit of any word before or after the operand.
    let word = match target {
        Operand::Memory(address) if number.register_width().is_some() => {
            let start = machine.address(address)?;
            let index = machine
                .emit
                .binary_word(AShr, position, width.ilog2().into());
            Some(machine.emit.index(start, index, (width / 8).into()))
        }
        _ => None,
    };
    let value = match word {
        Some(pointer) => machine.emit.load(width, pointer, 0, 1),
        None => machine.read(target, width)?,
    };
    let emit = &mut *machine.emit;
    let (one, position) = (
        emit.word(width, 1),
        emit.binary_word(And, position, u64::from(width) - 1),
    );
    let mask = emit.binary(Shl, one, position);
    let old = emit.and(value, mask);
    let was_clear = is_zero(emit, old);
    let was_set = emit.not(was_clear);
    let result = match decoded.name {
        "bts" => Some(emit.or(value, mask)),
        "btr" => Some(emit.xor(value, old)),
        "btc" => Some(emit.xor(value, mask)),
        _ => None,
    };
    let zero_flag = machine.flag(Flag::Zero).ok();
    machine.set_only_flags(&[(Flag::Carry, was_set)]);
    machine.flags[Flag::Zero as usize] = zero_flag;
    match (result, word) {
        (Some(result), Some(pointer)) => machine.emit.store(result, pointer, 0),
        (Some(result), None) => machine.write(target, result)?,
        (None, _) => {}
    }
    Ok(())
}

/// The suffix gives the size of the data.
fn accumulate_crc(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let [source, target] = decoded.operands()?;
    let widths = decoded
        .suffix
        .or(source.register_width())
        .zip(target.register_width());
    let (data_width, width) = widths.ok_or("has no operand size")?;
    let (checksum, data) = (
        machine.read(target, width)?,
        machine.read(source, data_width)?,
    );
    let result = crc32(machine.emit, checksum, data);
    machine.write(target, result)
}
