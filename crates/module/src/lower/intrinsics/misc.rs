//! Hints, traps, and questions about the machine.

use smallvec::smallvec;

use super::Expansion::{Custom, Identity, Nothing, Number};
use super::{Invocation, Table};
use crate::llvm::{Opcode, Value};
use crate::lower::emit::{Emitter, Scalars};
use crate::lower::{Lowered, unsupported};
use klee_ir::{Caveat, Operand, Trap};

pub const TABLE: Table = &[
    ("expect", Identity),
    ("expect.with.probability", Identity),
    ("assume", Custom(assume)),
    ("experimental.noalias.scope.decl", Nothing),
    ("donothing", Nothing),
    ("sideeffect", Nothing),
    ("pseudoprobe", Nothing),
    ("pcmarker", Nothing),
    ("annotation", Identity),
    ("ptr.annotation", Identity),
    ("var.annotation", Nothing),
    ("codeview.annotation", Nothing),
    ("ssa.copy", Identity),
    ("instrprof.cover", Nothing),
    ("instrprof.increment", Nothing),
    ("instrprof.increment.step", Nothing),
    ("instrprof.value.profile", Nothing),
    ("xray.customevent", Nothing),
    ("xray.typedevent", Nothing),
    ("is.constant", Custom(is_constant)),
    ("allow.runtime.check", Number(1)),
    ("allow.ubsan.check", Number(1)),
    ("type.test", Number(1)),
    ("public.type.test", Number(1)),
    ("trap", Custom(abort)),
    ("debugtrap", Custom(abort)),
    ("ubsantrap", Custom(abort)),
    ("eh.typeid.for", Custom(exception_selector)),
    ("eh.unwind.init", Nothing),
    ("returnaddress", Custom(address_of_frame)),
    ("addressofreturnaddress", Custom(address_of_frame)),
    ("frameaddress", Custom(address_of_frame)),
    ("readcyclecounter", Custom(read_counter)),
    ("readsteadycounter", Custom(read_counter)),
    ("get.dynamic.area.offset", Number(0)),
];

fn abort(emit: &mut Emitter, _: &Invocation) -> Lowered<Scalars> {
    emit.trap(Trap::Abort);
    Ok(Scalars::new())
}

fn assume(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    if emit.unit.checks_assumptions {
        let is_broken = emit.not(call.scalar(0));
        emit.only_if(is_broken, |emit| emit.trap(Trap::FalseAssumption));
    }
    Ok(Scalars::new())
}

/// Frames have no addresses here. LLVM allows zero for one that cannot be identified.
fn address_of_frame(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let what = "return and frame addresses, which are taken to be null";
    let is_jump_buffer = |user: Value| {
        user.opcode() == Some(Opcode::LLVMStore) && is_given_to_setjmp(user.operand(1))
    };
    if !call.call.users().all(is_jump_buffer) {
        emit.caveat(Caveat::Approximated(what.into()));
    }
    Ok(call.result.widths().map(|width| emit.zero(width)).collect())
}

/// `__builtin_setjmp` stores the frame's address in its buffer, where the engine does not need it.
fn is_given_to_setjmp(pointer: Value) -> bool {
    let is_setjmp = |callee: Value| callee.name_bytes() == b"llvm.eh.sjlj.setjmp";
    pointer.users().any(|user| match user.opcode() {
        Some(Opcode::LLVMBitCast) => is_given_to_setjmp(user),
        _ => user.callee().is_some_and(is_setjmp),
    })
}

/// LLVM gives zero on a processor that has no such counter.
fn read_counter(emit: &mut Emitter, _: &Invocation) -> Lowered<Scalars> {
    let what = "the processor's cycle counter, which is taken to be zero";
    emit.caveat(Caveat::Approximated(what.into()));
    Ok(smallvec![emit.zero(64)])
}

fn is_constant(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let argument = call.call.operand(0);
    let is_manifest =
        argument.is_constant() && !argument.is_global() && argument.opcode().is_none();
    Ok(smallvec![emit.word(1, is_manifest.into())])
}

fn exception_selector(emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    let Operand::Const(type_info) = call.scalar(0).operand else {
        return unsupported("intrinsic", format_args!("{} of a variable", call.name));
    };
    let selector = emit.unit.selector(type_info);
    Ok(smallvec![emit.word(32, selector as u64)])
}
