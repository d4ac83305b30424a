//! Addition, logic, multiplication and division, with their flags.

use klee_basic::BinaryOp::{self, Add, And, Or, SDiv, SRem, Sub, UDiv, URem, Xor};
use klee_basic::{CompareOp, Width};

use super::AsmResult;
use super::flags::Flag;
use super::instructions::{Decoded, Table};
use super::machine::{Machine, RAX, RBX, RCX, RDX, RSP, low};
use super::syntax::{Operand, Register};
use crate::lower::emit::Bits;
use crate::lower::x86::operations::{halves, wide_product, with_carry};

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("add adc", |machine, decoded| binary(machine, decoded, Add)),
    ("sub sbb cmp", |machine, decoded| binary(machine, decoded, Sub)),
    ("and test", |machine, decoded| binary(machine, decoded, And)),
    ("or", |machine, decoded| binary(machine, decoded, Or)),
    ("xor", |machine, decoded| binary(machine, decoded, Xor)),
    ("adcx", |machine, decoded| add_through(machine, decoded, Flag::Carry)),
    ("adox", |machine, decoded| add_through(machine, decoded, Flag::Overflow)),
    ("inc", |machine, decoded| step(machine, decoded, Add)),
    ("dec", |machine, decoded| step(machine, decoded, Sub)),
    ("neg not", negate),
    ("mul imul", multiply),
    ("mulx", multiply_without_flags),
    ("div idiv", divide),
    ("xadd", exchange_and_add),
    ("cmpxchg", compare_and_exchange),
    ("cmpxchg8b", |machine, decoded| compare_and_exchange_pair(machine, decoded, 32)),
    ("cmpxchg16b", |machine, decoded| compare_and_exchange_pair(machine, decoded, 64)),
    ("clc stc cmc", change_carry),
];

/// `lhs op rhs`, with a carry if there is one. Sets all flags.
fn compute(
    machine: &mut Machine,
    op: BinaryOp,
    [lhs, rhs]: [Bits; 2],
    carry: Option<Bits>,
) -> Bits {
    let emit = &mut *machine.emit;
    let clear = emit.zero(1);
    let (result, carry, overflow) = if matches!(op, Add | Sub) {
        let (result, carry) = with_carry(emit, op, [lhs, rhs], carry.unwrap_or(clear));
        let (changed, differing) = (emit.xor(lhs, result), emit.xor(lhs, rhs));
        let can_overflow = if op == Add {
            emit.not(differing)
        } else {
            differing
        };
        let overflowed = emit.and(changed, can_overflow);
        (result, carry, emit.is_negative(overflowed))
    } else {
        (emit.binary(op, lhs, rhs), clear, clear)
    };
    machine.describe_result(result);
    machine.set_flag(Flag::Carry, carry);
    machine.set_flag(Flag::Overflow, overflow);
    result
}

fn binary(machine: &mut Machine, decoded: &Decoded, op: BinaryOp) -> AsmResult {
    let ([source, target], width) = (decoded.operands()?, decoded.width()?);
    // `lock addl $0, (%rsp)` is a fence.
    if let (Operand::Immediate(0), Operand::Memory(address), "add" | "or") =
        (source, target, decoded.name)
        && address.base.is_some_and(|base| base.index == RSP)
    {
        machine.set_only_flags(&[]);
        return Ok(());
    }
    // `xor %eax, %eax` and `sbb %eax, %eax` do not depend on the register.
    let values = match source == target && matches!(op, Sub | Xor) {
        true => [machine.emit.zero(width); 2],
        false => [machine.read(target, width)?, machine.read(source, width)?],
    };
    let takes_carry = matches!(decoded.name, "adc" | "sbb");
    let carry = takes_carry.then(|| machine.flag(Flag::Carry)).transpose()?;
    let result = compute(machine, op, values, carry);
    match decoded.name {
        "cmp" | "test" => Ok(()),
        _ => machine.write(target, result),
    }
}

/// An addition that carries through `flag` and touches no other.
fn add_through(machine: &mut Machine, decoded: &Decoded, flag: Flag) -> AsmResult {
    let ([source, target], width) = (decoded.operands()?, decoded.width()?);
    let values = [machine.read(target, width)?, machine.read(source, width)?];
    let carry = machine.flag(flag)?;
    let (sum, carry) = with_carry(machine.emit, Add, values, carry);
    machine.set_flag(flag, carry);
    machine.write(target, sum)
}

fn step(machine: &mut Machine, decoded: &Decoded, op: BinaryOp) -> AsmResult {
    let ([target], width) = (decoded.operands()?, decoded.width()?);
    let values = [machine.read(target, width)?, machine.emit.word(width, 1)];
    let carry = machine.flag(Flag::Carry).ok();
    let result = compute(machine, op, values, None);
    machine.flags[Flag::Carry as usize] = carry;
    machine.write(target, result)
}

fn negate(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([target], width) = (decoded.operands()?, decoded.width()?);
    let (zero, value) = (machine.emit.zero(width), machine.read(target, width)?);
    let result = match decoded.name {
        "not" => machine.emit.not(value),
        _ => compute(machine, Sub, [zero, value], None),
    };
    machine.write(target, result)
}

/// Where the low and the high half of a product or a dividend are.
fn accumulator_pair(width: Width) -> [Operand; 2] {
    match width {
        8 => [low(RAX, 8), Operand::Register(Register::high_byte(RAX))],
        _ => [low(RAX, width), low(RDX, width)],
    }
}

/// Whether `wide` is more than the extension of its low half.
fn exceeds_half(machine: &mut Machine, wide: Bits, signed: bool) -> Bits {
    let half = machine.emit.resize(wide, wide.width / 2, false);
    let extended = machine.emit.resize(half, wide.width, signed);
    machine.emit.compare(CompareOp::Ne, wide, extended)
}

fn multiply(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let (width, signed) = (decoded.width()?, decoded.name == "imul");
    let (lhs, rhs, targets) = match decoded.operands[..] {
        [factor] => (low(RAX, width), factor, accumulator_pair(width).to_vec()),
        [factor, target] => (target, factor, vec![target]),
        _ => {
            let [constant, factor, target] = decoded.operands()?;
            (factor, constant, vec![target])
        }
    };
    let (lhs, rhs) = (machine.read(lhs, width)?, machine.read(rhs, width)?);
    let product = wide_product(machine.emit, lhs, rhs, signed);
    let overflows = exceeds_half(machine, product, signed);
    machine.set_only_flags(&[(Flag::Carry, overflows), (Flag::Overflow, overflows)]);
    let mut writes = targets.into_iter().zip(halves(machine.emit, product));
    writes.try_for_each(|(target, half)| machine.write(target, half))
}

fn multiply_without_flags(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([factor, low_target, high_target], width) = (decoded.operands()?, decoded.width()?);
    let (lhs, rhs) = (
        machine.read(low(RDX, width), width)?,
        machine.read(factor, width)?,
    );
    let product = wide_product(machine.emit, lhs, rhs, false);
    let [low_half, high_half] = halves(machine.emit, product);
    machine.write(low_target, low_half)?;
    machine.write(high_target, high_half)
}

fn divide(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([divisor], width) = (decoded.operands()?, decoded.width()?);
    let (signed, pair) = (decoded.name == "idiv", accumulator_pair(width));
    let parts = [machine.read(pair[0], width)?, machine.read(pair[1], width)?];
    let (dividend, divisor) = (machine.emit.concat(&parts), machine.read(divisor, width)?);
    let divisor = machine.emit.resize(divisor, 2 * width, signed);
    let ops = if signed { [SDiv, SRem] } else { [UDiv, URem] };
    let results = ops.map(|op| machine.emit.binary(op, dividend, divisor));

    // The processor raises the same fault for a quotient that does not fit as for a zero divisor.
    let overflows = match signed {
        true => exceeds_half(machine, results[0], true),
        false => {
            let high = machine.emit.resize(parts[1], 2 * width, false);
            machine.emit.compare(CompareOp::Uge, high, divisor)
        }
    };
    let fits = machine.emit.not(overflows);
    let zero_on_overflow = machine.emit.resize(fits, 8, false);
    machine
        .emit
        .binary(UDiv, zero_on_overflow, zero_on_overflow);

    machine.set_only_flags(&[]);
    pair.into_iter()
        .zip(results)
        .try_for_each(|(target, result)| {
            let result = machine.emit.resize(result, width, false);
            machine.write(target, result)
        })
}

fn exchange_and_add(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([source, target], width) = (decoded.operands()?, decoded.width()?);
    let values = [machine.read(target, width)?, machine.read(source, width)?];
    let sum = compute(machine, Add, values, None);
    machine.write(target, sum)?;
    match source == target {
        true => Ok(()),
        false => machine.write(source, values[0]),
    }
}

fn compare_and_exchange(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([source, target], width) = (decoded.operands()?, decoded.width()?);
    let (expected, found) = (
        machine.read(low(RAX, width), width)?,
        machine.read(target, width)?,
    );
    let new = machine.read(source, width)?;
    compute(machine, Sub, [expected, found], None);
    let is_equal = machine.emit.compare(CompareOp::Eq, expected, found);
    let differs = machine.emit.not(is_equal);
    machine.set_flag(Flag::Zero, is_equal);
    machine.write_if(is_equal, target, new)?;
    machine.write_if(differs, low(RAX, width), found)
}

/// Compares and exchanges half by half, so that pointers keep their origins.
fn compare_and_exchange_pair(machine: &mut Machine, decoded: &Decoded, width: Width) -> AsmResult {
    let [Operand::Memory(address)] = decoded.operands()? else {
        return Err("needs an address".into());
    };
    let pointer = machine.address(address)?;
    let places = [(0, RAX, RBX), (i64::from(width / 8), RDX, RCX)];
    let found = places.map(|(offset, ..)| machine.emit.load(width, pointer, offset, 1));
    let mut is_equal = machine.emit.ones(1);
    for ((_, expected, _), found) in places.into_iter().zip(found) {
        let expected = machine.read(low(expected, width), width)?;
        let half_is_equal = machine.emit.compare(CompareOp::Eq, expected, found);
        is_equal = machine.emit.and(is_equal, half_is_equal);
    }
    let differs = machine.emit.not(is_equal);
    machine.set_flag(Flag::Zero, is_equal);
    for ((offset, expected, new), found) in places.into_iter().zip(found) {
        let new = machine.read(low(new, width), width)?;
        let chosen = machine.emit.select(is_equal, new, found);
        machine.emit.store(chosen, pointer, offset);
        machine.write_if(differs, low(expected, width), found)?;
    }
    Ok(())
}

fn change_carry(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let carry = match decoded.name {
        "cmc" => {
            let carry = machine.flag(Flag::Carry)?;
            machine.emit.not(carry)
        }
        name => machine.emit.word(1, (name == "stc").into()),
    };
    machine.set_flag(Flag::Carry, carry);
    Ok(())
}
