//! Runs one instruction that compiled code has left undone: a rare one, or a rare case of a common one.

use klee_basic::{BinaryOp, BitVec, Width};
use klee_ir::{Argument, Call, Callee, FunctionId, Inst, Operand, Switch, Trap, WrapFlags};
use smallvec::SmallVec;

use crate::guest::Guest;
use crate::interface::{Comparison, Ending, Flow};
use crate::memory::place_of;
use crate::shim::compares_texts;
use crate::{calls, shims, varargs};

/// The most bytes of a compared text, and the most cases of a switch, that are traced.
const LONGEST_TEXT: usize = 48;
const MOST_CASES: usize = 128;

pub fn step(guest: &mut Guest) -> Flow {
    let inst = &guest.program.code[guest.processor.pc];
    match *inst {
        Inst::Switch(ref cases) => {
            switch(guest, cases);
            return Ok(());
        }
        Inst::Call(ref site) => return call(guest, site),
        Inst::Return { ref values, .. } => {
            let results: Vec<_> = values.iter().map(|(value, _)| guest.word(*value)).collect();
            let caller = calls::callers(guest).next().ok_or(Ending::Exit)?;
            calls::return_to(guest, caller);
            return calls::complete_call(guest, &results);
        }
        Inst::Resume { exception, .. } => return shims::unwind(guest, guest.word(exception)),
        Inst::Trap(Trap::Unsupported(_)) => return Err(Ending::Unsupported),
        Inst::Trap(_) => return Err(Ending::Fault),
        Inst::Check { .. } => guest.suspect(guest.processor.pc),
        Inst::Guard { dst, src, .. } => {
            guest.suspect(guest.processor.pc);
            guest.set(dst, guest.word(src));
        }
        Inst::Alloca {
            dst,
            size,
            count,
            align,
            ..
        } => {
            let local =
                guest.allocate_local(size.saturating_mul(guest.word(count)), align.into())?;
            guest.set(dst, local);
        }
        Inst::VaStart { list } => varargs::start(guest, guest.word(list))?,
        Inst::Store { .. } | Inst::Copy { .. } | Inst::Fill { .. } => {
            write(guest, inst).ok_or(Ending::Fault)?;
        }
        _ => compute(guest, inst)?,
    }
    guest.processor.pc += 1;
    Ok(())
}

fn write(guest: &mut Guest, inst: &Inst) -> Option<()> {
    match *inst {
        Inst::Store {
            width,
            src,
            pointer,
            offset,
        } => {
            let address = guest.word(pointer).wrapping_add_signed(offset.into());
            guest
                .memory
                .write(address, &guest.bits(src, width).to_le_bytes())
        }
        Inst::Copy {
            to, from, length, ..
        } => guest
            .memory
            .copy(guest.word(to), guest.word(from), guest.word(length)),
        Inst::Fill { to, byte, length } => {
            let [to, byte, length] = [to, byte, length].map(|operand| guest.word(operand));
            guest
                .memory
                .writable(to, length)
                .map(|bytes| bytes.fill(byte as u8))
        }
        _ => None,
    }
}

fn compute(guest: &mut Guest, inst: &Inst) -> Flow {
    let (dst, result) = match *inst {
        Inst::Binary {
            op,
            flags,
            width,
            dst,
            lhs,
            rhs,
        } => (
            dst,
            binary(
                guest,
                op,
                flags,
                &guest.bits(lhs, width),
                &guest.bits(rhs, width),
            )?,
        ),
        Inst::Unary {
            op,
            width,
            dst,
            src,
        } => (dst, guest.bits(src, width).unary(op)),
        Inst::Compare {
            op,
            width,
            dst,
            lhs,
            rhs,
        } => {
            note_numbers(guest, [guest.word(lhs), guest.word(rhs)], width);
            let holds = guest.bits(lhs, width).compare(op, &guest.bits(rhs, width));
            (dst, BitVec::from_bool(holds))
        }
        Inst::Resize {
            signed,
            from,
            to,
            dst,
            src,
        } => (dst, guest.bits(src, from).resize(to, signed)),
        Inst::Extract {
            from,
            offset,
            to,
            dst,
            src,
        } => (dst, guest.bits(src, from).extract(offset, to)),
        Inst::Concat { dst, ref parts } => {
            let parts = parts.iter().map(|(part, width)| guest.bits(*part, *width));
            (
                dst,
                parts
                    .reduce(|low, high| high.concat(&low))
                    .ok_or(Ending::Unsupported)?,
            )
        }
        Inst::Float { op, dst, ref args } => {
            let operand = |operand: &Operand| guest.bits(*operand, op.operand_width());
            (
                dst,
                op.apply(&args.iter().map(operand).collect::<SmallVec<[_; 3]>>()),
            )
        }
        Inst::Load {
            width,
            dst,
            pointer,
            offset,
            ..
        } => {
            let address = guest.word(pointer).wrapping_add_signed(offset.into());
            (dst, load(guest, address, width).ok_or(Ending::Fault)?)
        }
        _ => return Err(Ending::Unsupported),
    };
    let word = guest.word_of(result);
    guest.set(dst, word);
    Ok(())
}

fn load(guest: &Guest, address: u64, width: Width) -> Option<BitVec> {
    let (size, body, memory) = (width.div_ceil(8), guest.body(), &guest.memory);
    let may_stick_out = size <= 64 && (body.policy.may_overread_words || body.is_unsanitized);
    let bytes = match memory.read(address, size.into()) {
        None if may_stick_out && memory.read(address, 1).is_some() => {
            memory.unchecked(place_of(address)..place_of(address) + size as usize)
        }
        bytes => bytes?,
    };
    Some(BitVec::from_le_bytes(8 * size, bytes).resize(width, false))
}

fn binary(
    guest: &mut Guest,
    op: BinaryOp,
    flags: WrapFlags,
    lhs: &BitVec,
    rhs: &BitVec,
) -> Flow<BitVec> {
    use BinaryOp::{AShr, Add, LShr, Mul, SDiv, SRem, Shl, Sub, UDiv, URem};
    let (width, result, body) = (lhs.width(), lhs.binary(op, rhs), guest.body());
    let is_suspect = match op {
        UDiv | URem | SDiv | SRem if rhs.is_zero() => return Err(Ending::Fault),
        SDiv | SRem => rhs.is_ones() && *lhs == BitVec::single_bit(width, width - 1),
        Shl | LShr | AShr => !body.is_optimised && rhs.to_u64().is_none_or(|by| by >= width.into()),
        Add | Sub | Mul if flags.no_signed_wrap && guest.settings.checks_signed_overflow => {
            let widened = |value: &BitVec| value.resize(2 * width, true);
            widened(lhs).binary(op, &widened(rhs)) != widened(&result)
        }
        _ => false,
    };
    if is_suspect {
        guest.suspect(guest.processor.pc);
    }
    Ok(result)
}

fn note_numbers(guest: &mut Guest, values: [u64; 2], width: Width) {
    if guest.processor.is_tracing && (8..=64).contains(&width) && values[0] != values[1] {
        let (bytes, at) = (width.div_ceil(8) as u8, guest.processor.pc);
        guest.note(Comparison::Numbers { values, bytes, at });
    }
}

fn switch(guest: &mut Guest, switch: &Switch) {
    let value = guest.bits(switch.value, switch.width);
    for (case, _) in switch.cases.iter().take(MOST_CASES) {
        note_numbers(guest, [value.low_u64(), case.low_u64()], switch.width);
    }
    let found = switch.cases.iter().find(|(case, _)| *case == value);
    guest.take(found.map_or(switch.default, |(_, edge)| *edge));
}

fn call(guest: &mut Guest, call: &Call) -> Flow {
    let (program, pc) = (guest.program, guest.processor.pc);
    let function = match call.callee {
        Callee::Direct(function) => function,
        Callee::Pointer(pointer) => guest
            .function_at(guest.word(pointer))
            .ok_or(Ending::Fault)?,
    };
    let callee = &program.functions[function];
    if let Some(shim) = guest.code.shim(function) {
        return shims::call(guest, shim, callee, call);
    }
    if guest.processor.is_tracing && compares_texts(callee) && call.args.len() >= 2 {
        note_texts(guest, call, callee.name.starts_with("str"));
    }
    if callee.body.is_some() {
        enter(guest, function, &call.args)?;
        guest.code.remember_callee(program, pc, function);
        return Ok(());
    }
    // A replacement takes the leading arguments of its form, but for a sized `delete`'s size.
    let mut arguments = call.args.to_vec();
    if arguments.len() > 2
        && ["Pvm", "Pvj"]
            .iter()
            .any(|sized| callee.name.contains(sized))
    {
        arguments.remove(1);
    }
    enter(guest, guest.settings.replacements[&function], &arguments)
}

fn enter(guest: &mut Guest, function: FunctionId, arguments: &[Argument]) -> Flow {
    let callee = &guest.program.functions[function];
    let (named, rest) = arguments
        .split_at_checked(callee.params.len())
        .ok_or(Ending::Fault)?;
    let parameters: SmallVec<[u64; 8]> = (named.iter().zip(&callee.params))
        .map(|(argument, parameter)| calls::coerced(guest, argument, parameter.scalar.width))
        .collect();
    let area = callee
        .is_variadic
        .then(|| varargs::lay_out(guest, rest))
        .transpose()?;
    calls::push_frame(guest, function, &parameters)?;
    area.map_or(Ok(()), |area| varargs::attach(guest, &area))
}

fn note_texts(guest: &mut Guest, call: &Call, are_strings: bool) {
    let limit = call
        .args
        .get(2)
        .map_or(u64::MAX, |length| guest.word(length.value));
    let length = limit.min(LONGEST_TEXT as u64);
    let texts = [0, 1].map(|position| {
        let address = guest.word(call.args[position].value);
        match are_strings {
            true => guest
                .memory
                .readable_text(address, length as usize)
                .to_vec(),
            false => guest
                .memory
                .read(address, length)
                .unwrap_or_default()
                .to_vec(),
        }
    });
    if texts[0] != texts[1] {
        guest.note(Comparison::Texts(texts));
    }
}
