//! Intrinsics on memory, pointers and the stack.

use smallvec::smallvec;

use super::Expansion::{Custom, Identity, Lanewise, Nothing};
use super::{Invocation, Table};
use crate::input::Architecture;
use crate::llvm::{Linkage, Opcode, Value};
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::shape::{Step, address_steps};
use crate::lower::unit::Unit;
use crate::lower::{Lowered, unsupported};
use klee_ir::Inst;

pub const TABLE: Table = &[
    (
        "lifetime.start",
        Custom(|emit, call| lifetime(emit, call, true)),
    ),
    (
        "lifetime.end",
        Custom(|emit, call| lifetime(emit, call, false)),
    ),
    ("memcpy", Custom(|emit, call| copy(emit, call, false))),
    (
        "memcpy.inline",
        Custom(|emit, call| copy(emit, call, false)),
    ),
    (
        "memcpy.element.unordered.atomic",
        Custom(|emit, call| copy(emit, call, false)),
    ),
    ("memmove", Custom(|emit, call| copy(emit, call, true))),
    (
        "memmove.element.unordered.atomic",
        Custom(|emit, call| copy(emit, call, true)),
    ),
    ("memset", Custom(fill)),
    ("memset.inline", Custom(fill)),
    ("memset.element.unordered.atomic", Custom(fill)),
    ("va_start", Custom(start_argument_list)),
    ("va_copy", Custom(copy_argument_list)),
    ("va_end", Nothing),
    (
        "stacksave",
        Custom(|emit, _| Ok(smallvec![emit.save_stack()])),
    ),
    (
        "stackrestore",
        Custom(|emit, call| {
            effect(
                emit,
                Inst::StackRestore {
                    mark: call.scalar(0).operand,
                },
            )
        }),
    ),
    // Its operand has already been turned into the running thread's address.
    ("threadlocal.address", Identity),
    ("ptrmask", Lanewise(mask_pointer)),
    ("load.relative", Lanewise(load_relative)),
    ("objectsize", Custom(object_size)),
    ("invariant.start", Nothing),
    ("invariant.end", Nothing),
    ("launder.invariant.group", Identity),
    ("strip.invariant.group", Identity),
    ("prefetch", Nothing),
    ("clear_cache", Nothing),
];

fn effect(emit: &mut Emitter, inst: Inst) -> Lowered<Scalars> {
    emit.push(inst);
    Ok(Scalars::new())
}

fn lifetime(emit: &mut Emitter, call: &Invocation, starts: bool) -> Lowered<Scalars> {
    effect(
        emit,
        Inst::Lifetime {
            starts,
            pointer: call.scalar(1).operand,
        },
    )
}

fn copy(emit: &mut Emitter, call: &Invocation, may_overlap: bool) -> Lowered<Scalars> {
    emit.copy(call.scalar(0), call.scalar(1), call.scalar(2), may_overlap);
    Ok(Scalars::new())
}

fn fill(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    emit.fill(call.scalar(0), call.scalar(1), call.scalar(2));
    Ok(Scalars::new())
}

fn start_argument_list(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    if emit.unit.architecture == Architecture::Other {
        return unsupported("calling convention", "variadic arguments outside x86");
    }
    if call.call.block().function().has_windows_convention() {
        return unsupported("calling convention", "variadic arguments under ms_abi");
    }
    if emit.unit.architecture == Architecture::AArch64 {
        // A list that has no registers left takes everything from its first field, the stack.
        let (zero, size) = (emit.zero(8), emit.size(32));
        emit.fill(call.scalar(0), zero, size);
    }
    let list = call.scalar(0).operand;
    effect(emit, Inst::VaStart { list })
}

fn copy_argument_list(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    // On x86-64 a `va_list` is two offsets and two pointers; on AArch64 it has a third pointer.
    // Elsewhere it is one pointer.
    let size = emit.size(match emit.unit.architecture {
        Architecture::X86_64 => 24,
        Architecture::AArch64 => 32,
        _ => u64::from(emit.unit.pointer_width / 8),
    });
    emit.copy(call.scalar(0), call.scalar(1), size, true);
    Ok(Scalars::new())
}

fn mask_pointer(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let mask = emit.resize(lane[1], lane[0].width, true);
    emit.and(lane[0], mask)
}

fn load_relative(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let entry = emit.index(lane[0], lane[1], 1);
    let distance = emit.load(32, entry, 0, 4);
    let distance = emit.resize(distance, lane[0].width, true);
    // The sum points out of the table, so it is computed through `xor`, which drops the origin.
    let inverted = emit.not(lane[0]);
    let difference = emit.sub(inverted, distance);
    emit.not(difference)
}

fn object_size(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let width = call.result.lane_width();
    let wants_lower_bound = call.immediate(1) != 0;
    Ok(smallvec![match extent(emit.unit, call.call.operand(0)) {
        Some((size, offset)) => emit.word(width, size.saturating_sub(offset)),
        None if wants_lower_bound => emit.zero(width),
        None => emit.ones(width),
    }])
}

/// The size of the object that `pointer` plainly points into, and how far into it.
fn extent(unit: &Unit, pointer: Value) -> Option<(u64, u64)> {
    let number = |value: Value| Some(value.literal()?.resize(64, true).low_u64());
    if pointer.is_variable() {
        let is_final = pointer.is_local() || pointer.linkage() == Linkage::LLVMExternalLinkage;
        return (is_final && !pointer.is_declaration())
            .then(|| (unit.layout.size_of(pointer.value_type()), 0));
    }
    match pointer.opcode()? {
        Opcode::LLVMAlloca => Some((
            unit.layout
                .size_of(pointer.allocated_type())
                .checked_mul(number(pointer.operand(0))?)?,
            0,
        )),
        Opcode::LLVMBitCast => extent(unit, pointer.operand(0)),
        Opcode::LLVMGetElementPtr => {
            let (size, mut total) = extent(unit, pointer.operand(0))?;
            for (step, index) in address_steps(pointer, &unit.layout).ok()? {
                total = total.wrapping_add(match step {
                    Step::Field { offset } => offset,
                    Step::Element { stride } => stride.wrapping_mul(number(index)?),
                });
            }
            Some((size, total))
        }
        _ => None,
    }
}
