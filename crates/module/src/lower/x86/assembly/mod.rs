//! Runs inline assembly on a model of the processor's registers, at lowering time, and emits what
//! it computes.
//!
//! Invariant: nothing is guessed. An instruction that is not modelled, or one that reads a register
//! or a flag that the statement has not set, ends the path with a message that quotes it.

mod arithmetic;
mod bits;
mod constraints;
mod control;
mod flags;
mod instructions;
mod machine;
mod syntax;
mod system;
mod template;
mod transfer;

use constraints::Bindings;
use control::JumpTargets;
use machine::Machine;
use syntax::Statement;

use crate::lower::emit::{Emitter, Label, Scalars};
use crate::lower::intrinsics::Invocation;
use crate::lower::{Lowered, Unsupported};

/// The error says why, in words that follow the quoted assembly.
type AsmResult<T = ()> = Result<T, String>;

pub struct InlineAssembly<'a> {
    /// The template in LLVM's form: operands are `$0` or `${0:k}`, and a dollar sign is `$$`.
    pub text: String,
    pub constraints: String,
    pub is_intel_syntax: bool,
    /// The targets of an `asm goto`. Falling off the end of the emitted code takes none of them.
    pub labels: &'a [Label],
}

/// Expands inline assembly. `call` holds its inputs, and the shape of its register outputs.
pub fn inline_assembly(
    emit: &mut Emitter,
    assembly: &InlineAssembly,
    call: &Invocation,
) -> Lowered<Scalars> {
    let (mut machine, mut jump_targets) = (Machine::new(emit), JumpTargets::default());
    run(&mut machine, &mut jump_targets, assembly, call).map_err(|reason| {
        let message = format!("unsupported inline assembly: {:?}: {reason}", assembly.text);
        jump_targets.abandon(machine.emit, &message);
        Unsupported(message)
    })
}

fn run(
    machine: &mut Machine,
    jump_targets: &mut JumpTargets,
    assembly: &InlineAssembly,
    call: &Invocation,
) -> AsmResult<Scalars> {
    let bindings = Bindings::new(machine, &assembly.constraints, call)?;
    let text = template::substitute(&assembly.text, &bindings)?;
    let statements = syntax::statements(&text);
    if !statements.is_empty() && !machine.emit.unit.is_x86 {
        return Err("only barriers and interrupt masks run on this target".into());
    }
    let exits = match bindings.has_register_outputs() {
        true => &[],
        false => assembly.labels,
    };
    jump_targets.find(machine.emit, &statements, exits);
    for (position, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Label(_) => jump_targets.enter(machine, position)?,
            Statement::Instruction(instruction) => {
                if assembly.is_intel_syntax && !instruction.operands.is_empty() {
                    return Err("Intel syntax is not modelled".into());
                }
                match instruction.jump_target() {
                    Some(target) => {
                        jump_targets.jump(machine, position, &instruction.mnemonic, target)
                    }
                    None => instructions::execute(machine, instruction),
                }
                .map_err(|reason| format!("{} {reason}", instruction.mnemonic))?;
            }
        }
    }
    bindings.outputs(machine)
}

/// Whether the assembly `text` may read the time-stamp counter.
pub fn reads_time(text: &str) -> bool {
    syntax::statements(text).iter().any(|statement| {
        matches!(statement, Statement::Instruction(found) if found.mnemonic.starts_with("rdtsc"))
    })
}
