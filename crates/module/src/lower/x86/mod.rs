//! What only x86 has: the `llvm.x86.*` intrinsics and inline assembly.

use super::emit::{Emitter, Label, Scalars};
use super::intrinsics::Invocation;
use super::{Lowered, unsupported};

pub struct InlineAssembly<'a> {
    /// In LLVM's form: operands are `$0` or `${0:k}`, and a dollar sign is `$$`.
    pub text: String,
    pub constraints: String,
    pub is_intel_syntax: bool,
    /// The targets of an `asm goto`. Falling off the end of the emitted code takes none of them.
    pub labels: &'a [Label],
}

/// Expands a call of an intrinsic whose name starts with `llvm.x86.`.
pub fn intrinsic(_emit: &mut Emitter, call: &Invocation) -> Lowered<Scalars> {
    unsupported("intrinsic", call.name)
}

/// Expands inline assembly. `call` holds its inputs, and the shape of its register outputs.
pub fn inline_assembly(
    _emit: &mut Emitter,
    assembly: &InlineAssembly,
    call: &Invocation,
) -> Lowered<Scalars> {
    if assembly.text.trim().is_empty() && call.result.scalars.is_empty() {
        return Ok(Scalars::new());
    }
    let InlineAssembly {
        text,
        constraints,
        is_intel_syntax,
        labels,
    } = assembly;
    let keyword = if labels.is_empty() { "" } else { "goto " };
    let dialect = if *is_intel_syntax { "intel " } else { "" };
    unsupported(
        "inline assembly",
        format_args!("{keyword}{dialect}{text:?} with {constraints:?}"),
    )
}
