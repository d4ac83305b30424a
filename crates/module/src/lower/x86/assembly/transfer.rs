//! Instructions that move values, and leave the flags alone.

use klee_basic::{BinaryOp, CompareOp, UnaryOp, Width};

use super::AsmResult;
use super::instructions::{Decoded, Table, suffix_width};
use super::machine::{Machine, RAX, RCX, RDI, RDX, RSI, low};
use super::syntax::Operand;
use crate::lower::x86::operations::sign;

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("mov movabs movnti", copy),
    ("movzb movzw movzx movsb movsw movsl movsx movsxd", extend),
    ("cbtw cbw", |machine, _| widen_accumulator(machine, 8)),
    ("cwtl cwde", |machine, _| widen_accumulator(machine, 16)),
    ("cltq cdqe", |machine, _| widen_accumulator(machine, 32)),
    ("cwtd cwd", |machine, _| spread_sign(machine, 16)),
    ("cltd cdq", |machine, _| spread_sign(machine, 32)),
    ("cqto cqo", |machine, _| spread_sign(machine, 64)),
    ("lea", load_address),
    ("xchg", exchange),
    ("bswap movbe", swap_bytes),
    ("push", push),
    ("pop", pop),
    ("movs stos", |machine, decoded| string(machine, decoded, decoded.width()?)),
];

fn copy(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let [source, target] = decoded.operands()?;
    let value = machine.read_if_set(source, decoded.width()?)?;
    machine.write_or_unset(target, value)
}

/// `movzbl` has both sizes in its name, and `movzxb` that of the source.
fn extend(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let named = decoded.name.chars().last().and_then(suffix_width);
    let signed = decoded.name.starts_with("movs");
    if let Some(width) = named.filter(|_| signed && decoded.operands.is_empty()) {
        return string(machine, decoded, width);
    }
    let [source, target] = decoded.operands()?;
    let from = named.or(source.register_width()).or(decoded.suffix);
    let (from, to) = from
        .zip(target.register_width())
        .ok_or("has no operand size")?;
    let value = machine.read(source, from)?;
    let extended = machine.emit.resize(value, to, signed);
    machine.write(target, extended)
}

fn widen_accumulator(machine: &mut Machine, width: Width) -> AsmResult {
    let value = machine.read(low(RAX, width), width)?;
    let extended = machine.emit.resize(value, 2 * width, true);
    machine.write(low(RAX, 2 * width), extended)
}

fn spread_sign(machine: &mut Machine, width: Width) -> AsmResult {
    let value = machine.read(low(RAX, width), width)?;
    let sign = sign(machine.emit, value);
    let extension = machine.emit.resize(sign, width, true);
    machine.write(low(RDX, width), extension)
}

fn load_address(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let [Operand::Memory(address), target] = decoded.operands()? else {
        return Err("needs an address".into());
    };
    let address = machine.address(address)?;
    let value = machine.emit.resize(address, decoded.width()?, false);
    machine.write(target, value)
}

fn exchange(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let (mut operands, width) = (decoded.operands::<2>()?, decoded.width()?);
    // The register may be part of the address, so it is written last.
    operands.sort_by_key(|operand| operand.register_width());
    let [first, second] = operands.map(|operand| machine.read_if_set(operand, width));
    machine.write_or_unset(operands[0], second?)?;
    machine.write_or_unset(operands[1], first?)
}

fn swap_bytes(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let (operands, width) = match decoded.name {
        "bswap" => ([decoded.operands::<1>()?[0]; 2], 32),
        _ => (decoded.operands()?, 16),
    };
    if decoded.width()? < width {
        return Err("is undefined at this size".into());
    }
    let value = machine.read(operands[0], decoded.width()?)?;
    let swapped = machine.emit.unary(UnaryOp::SwapBytes, value);
    machine.write(operands[1], swapped)
}

/// `setcc` and `cmovcc`.
pub fn conditional(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let holds = decoded
        .condition()
        .ok_or("is not modelled")?
        .holds(machine)?;
    if decoded.name.starts_with("set") {
        let ([target], byte) = (decoded.operands()?, machine.emit.resize(holds, 8, false));
        return machine.write(target, byte);
    }
    let ([source, target], width) = (decoded.operands()?, decoded.width()?);
    let (new, old) = (machine.read(source, width)?, machine.read(target, width)?);
    let chosen = machine.emit.select(holds, new, old);
    machine.write(target, chosen)
}

fn push(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([source], width) = (decoded.operands()?, machine.emit.unit.pointer_width);
    let value = machine.read_if_set(source, width)?;
    machine.stack.push(value);
    Ok(())
}

fn pop(machine: &mut Machine, decoded: &Decoded) -> AsmResult {
    let ([target], value) = (decoded.operands()?, machine.stack.pop());
    machine.write_or_unset(target, value.ok_or("has no push before it")?)
}

/// `movs` and `stos`. They go element by element, as the ranges may overlap.
fn string(machine: &mut Machine, decoded: &Decoded, width: Width) -> AsmResult {
    let [] = decoded.operands()?;
    let is_copy = decoded.name != "stos";
    let (target, source) = (
        machine.whole(RDI)?,
        machine.whole(if is_copy { RSI } else { RAX })?,
    );
    let count = match decoded.repeats {
        true => machine.whole(RCX)?,
        false => machine.emit.word(64, 1),
    };
    let emit = &mut *machine.emit;
    let (size, zero) = (i64::from(width / 8), emit.zero(64));
    let done = emit.variable_from(zero);
    let [head, body, end] = [(); 3].map(|()| emit.label());
    emit.jump(head);
    emit.bind(head);
    let index = emit.read(done);
    let goes_on = emit.compare(CompareOp::Ult, index, count);
    emit.branch(goes_on, body, end);
    emit.bind(body);
    let element = if is_copy {
        let from = emit.index(source, index, size);
        emit.load(width, from, 0, 1)
    } else {
        emit.resize(source, width, false)
    };
    let to = emit.index(target, index, size);
    emit.store(element, to, 0);
    let next = emit.binary_word(BinaryOp::Add, index, 1);
    emit.assign(done, next);
    emit.jump(head);
    emit.bind(end);

    for (register, start) in [(RDI, target), (RSI, source)]
        .into_iter()
        .take(1 + usize::from(is_copy))
    {
        let advanced = machine.emit.index(start, count, size);
        machine.set_whole(register, advanced);
    }
    if decoded.repeats {
        machine.set_whole(RCX, zero);
    }
    Ok(())
}
