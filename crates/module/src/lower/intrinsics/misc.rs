//! Hints, traps, and questions about the machine.

use smallvec::smallvec;

use super::Expansion::{Custom, Identity, Nothing, Number};
use super::{Invocation, Table};
use crate::ir::{Operand, Trap};
use crate::lower::emit::{Emitter, Scalars};
use crate::lower::{Lowered, unsupported};

pub const TABLE: Table = &[
    ("expect", Identity),
    ("expect.with.probability", Identity),
    ("assume", Nothing),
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
    // LLVM allows zero for a frame that cannot be identified and a counter that does not exist.
    ("returnaddress", Number(0)),
    ("addressofreturnaddress", Number(0)),
    ("frameaddress", Number(0)),
    ("readcyclecounter", Number(0)),
    ("readsteadycounter", Number(0)),
    ("get.dynamic.area.offset", Number(0)),
];

fn abort(emit: &mut Emitter, _: &Invocation) -> Lowered<Scalars> {
    emit.trap(Trap::Abort);
    Ok(Scalars::new())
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
