//! Rewrites the barriers, hints and interrupt masks of ARM, AArch64 and RISC-V as plain IR.
//!
//! A mask is a variable that keeps what was written to it. No interrupt ever comes, which the verdict
//! says.
//!
//! Invariant: a statement is rewritten only if all of it is understood. Any other stays assembly,
//! and ends the paths that reach it.

use crate::llvm::{Builder, Linkage, Module, Opcode, Type, TypeKind, Value};

const WITHOUT_EFFECT: &str =
    "dmb dsb isb nop yield sev sevl wfe wfi csdb fence fence.i fence.tso pause";
const INTRINSICS_WITHOUT_EFFECT: [&str; 4] = ["dmb", "dsb", "isb", "hint"];
/// The registers that mask interrupts.
const MASKS: &str = "primask basepri faultmask cpsr daif mstatus mie sstatus sie";
/// RISC-V's may also be given by number.
const NUMBERED_MASKS: [(&str, &str); 4] = [
    ("0x100", "sstatus"),
    ("0x104", "sie"),
    ("0x300", "mstatus"),
    ("0x304", "mie"),
];
/// `cpsr` starts with this mode, that of privileged code outside any exception.
const SYSTEM_MODE: u64 = 0x1f;
/// Before ARMv7, a barrier is a write to one of these registers of coprocessor 15.
const COPROCESSOR_BARRIERS: [[&str; 3]; 3] =
    [["c7", "c5", "4"], ["c7", "c10", "4"], ["c7", "c10", "5"]];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source<'t> {
    Number(u64),
    /// An operand of the statement, by its number.
    Operand(usize),
    /// The same, as the four flags of `daifset` and `daifclr`.
    DaifOperand(usize),
    Mask(&'t str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step<'t> {
    Read(usize, Source<'t>),
    Write(&'t str, Source<'t>),
    SetBits(&'t str, Source<'t>),
    ClearBits(&'t str, Source<'t>),
    WriteLowByte(&'t str, Source<'t>),
    /// Writes a priority only if it masks more than the one before. Zero masks nothing.
    Raise(&'t str, Source<'t>),
}

pub fn rewrite(module: &Module) {
    let calls = module.defined_functions().flat_map(Value::instructions);
    let calls = Vec::from_iter(calls.filter(|it| it.opcode() == Some(Opcode::LLVMCall)));
    for call in calls {
        let Some(callee) = call.callee() else {
            continue;
        };
        if callee.is_inline_assembly() {
            let text = without_block_comments(&callee.assembly_text().to_ascii_lowercase());
            if let Some(steps) = parse(&text).filter(|_| !text.trim().is_empty()) {
                replace(module, call, &callee.assembly_constraints(), &steps);
            }
        } else if let Some(name) = (callee.name().strip_prefix("llvm.arm."))
            .or(callee.name().strip_prefix("llvm.aarch64."))
            && INTRINSICS_WITHOUT_EFFECT.contains(&name)
        {
            call.erase();
        }
    }
}

fn without_block_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, opened)) = rest.split_once("/*")
        && let Some((_, after)) = opened.split_once("*/")
    {
        kept.extend([before, " "]);
        rest = after;
    }
    kept + rest
}

fn parse(text: &str) -> Option<Vec<Step<'_>>> {
    let lines = text
        .lines()
        .filter_map(|line| line.split("//").next()?.split('@').next());
    let mut steps = Vec::new();
    for statement in lines.flat_map(|line| line.split(';')) {
        let words = Vec::from_iter(
            statement
                .split([' ', '\t', ','])
                .filter(|it| !it.is_empty()),
        );
        if let [mnemonic, operands @ ..] = &words[..] {
            // These suffixes choose the width of a Thumb instruction.
            let mnemonic = mnemonic.trim_end_matches(".w").trim_end_matches(".n");
            steps.extend(instruction(mnemonic, operands)?);
        }
    }
    Some(steps)
}

fn instruction<'t>(mnemonic: &str, operands: &[&'t str]) -> Option<Vec<Step<'t>>> {
    use Step::*;
    let mask = |name: &str| {
        let numbered = NUMBERED_MASKS.iter().find(|(number, _)| *number == name);
        (MASKS.split(' ').find(|it| *it == name)).or(numbered.map(|(_, name)| *name))
    };
    let read = |to, from| match source(to)? {
        Source::Operand(number) => Some(vec![Read(number, from)]),
        Source::Number(0) => Some(Vec::new()),
        _ => None,
    };
    let change = |operation, name, from| match operation {
        "w" | "wi" => Some(Write(mask(name)?, source(from)?)),
        "s" | "si" => Some(SetBits(mask(name)?, source(from)?)),
        "c" | "ci" => Some(ClearBits(mask(name)?, source(from)?)),
        _ => None,
    };
    let daif = |bits| match source(bits)? {
        Source::Number(bits) => Some(Source::Number((bits & 15) << 6)),
        Source::Operand(number) => Some(Source::DaifOperand(number)),
        _ => None,
    };
    Some(match (mnemonic, operands) {
        _ if WITHOUT_EFFECT.split(' ').any(|it| it == mnemonic) => Vec::new(),
        (".syntax", ["unified" | "divided"]) => Vec::new(),
        ("mcr", ["p15", "0", _, register @ ..])
            if COPROCESSOR_BARRIERS.iter().any(|it| it == register) =>
        {
            Vec::new()
        }
        ("cpsid" | "cpsie", &[flags]) => change_processor_state(mnemonic == "cpsid", flags)?,
        ("mov" | "movs" | "mv" | "li", &[to, from]) => read(to, source(from)?)?,
        // No exception is ever active.
        ("mrs", &[to, "ipsr"]) => read(to, Source::Number(0))?,
        ("mrs" | "csrr", &[to, name]) => read(to, Source::Mask(mask(name)?))?,
        ("msr", &["daifset", bits]) => vec![SetBits("daif", daif(bits)?)],
        ("msr", &["daifclr", bits]) => vec![ClearBits("daif", daif(bits)?)],
        ("msr", &["basepri_max", from]) => vec![Raise("basepri", source(from)?)],
        // A plain `cpsr` means the control byte and the flags, which no C code can rely on.
        ("msr", &["cpsr" | "cpsr_c", from]) => vec![WriteLowByte("cpsr", source(from)?)],
        ("msr", &["cpsr_cxsf" | "cpsr_fsxc", from]) => vec![Write("cpsr", source(from)?)],
        ("msr", &[name, from]) => vec![change("w", name, from)?],
        (_, &[name, from]) => vec![change(mnemonic.strip_prefix("csr")?, name, from)?],
        (_, &[to, name, from]) if to != from => {
            let mut steps = read(to, Source::Mask(mask(name)?))?;
            steps.push(change(mnemonic.strip_prefix("csrr")?, name, from)?);
            steps
        }
        _ => return None,
    })
}

/// Cortex-M has a register for each of the `flags`, and other processors have a bit of `cpsr`.
fn change_processor_state(disables: bool, flags: &str) -> Option<Vec<Step<'static>>> {
    let mut steps = Vec::new();
    for flag in flags.chars() {
        let (register, bit) = match flag {
            'a' => (None, 0x100),
            'i' => (Some("primask"), 0x80),
            'f' => (Some("faultmask"), 0x40),
            _ => return None,
        };
        steps.extend(register.map(|it| Step::Write(it, Source::Number(disables.into()))));
        steps.push(match disables {
            true => Step::SetBits("cpsr", Source::Number(bit)),
            false => Step::ClearBits("cpsr", Source::Number(bit)),
        });
    }
    Some(steps)
}

fn source(word: &str) -> Option<Source<'static>> {
    let word = word.trim_start_matches('#');
    if let Some(operand) = word.strip_prefix('$') {
        let number = operand.trim_start_matches('{').split([':', '}']).next()?;
        return number.parse().ok().map(Source::Operand);
    }
    Some(Source::Number(match (word, word.strip_prefix("0x")) {
        ("zero" | "xzr", _) => 0,
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?,
        _ => word.parse().ok()?,
    }))
}

/// Leaves the call as it is unless its operands are integers, and each is set before it is used.
fn replace(module: &Module, call: Value, constraints: &str, steps: &[Step]) {
    let constraints = Vec::from_iter(constraints.split(','));
    let outputs = constraints.iter().filter(|it| it.starts_with('=')).count();
    let types = match outputs {
        0 => Vec::new(),
        1 => vec![call.ty()],
        _ if call.ty().kind() == TypeKind::Struct => call.ty().fields().collect(),
        _ => return,
    };
    let mut operands = Vec::from_iter(types.iter().map(|_| None).chain(call.arguments().map(Some)));
    let is_integer = |ty: Type| matches!(ty.kind(), TypeKind::Integer(_));
    let is_indirect = constraints
        .iter()
        .any(|it| it.contains('*') || it.parse::<u8>().is_ok());
    let mut is_set = Vec::from_iter(operands.iter().map(Option::is_some));
    let is_sound = steps.iter().all(|step| {
        let (Step::Read(_, from)
        | Step::Write(_, from)
        | Step::SetBits(_, from)
        | Step::ClearBits(_, from)
        | Step::WriteLowByte(_, from)
        | Step::Raise(_, from)) = *step;
        let is_known = !matches!(from, Source::Operand(at) | Source::DaifOperand(at) if is_set.get(at) != Some(&true));
        match *step {
            Step::Read(to, _) if to >= outputs => return false,
            Step::Read(to, _) => is_set[to] = true,
            _ => {}
        }
        is_known
    });
    let mut all_types = types.iter().copied().chain(call.arguments().map(Value::ty));
    if is_indirect || !is_sound || is_set.contains(&false) || !all_types.all(is_integer) {
        return;
    }
    let builder = Builder::before(module.context, call);
    for step in steps {
        if let Some((to, value)) = build_step(module, &builder, *step, &operands) {
            operands[to] = Some(builder.convert(value, types[to]));
        }
    }
    match Vec::from_iter(operands.into_iter().take(outputs).flatten())[..] {
        [] => {}
        [only] => call.replace_uses(only),
        ref several => call.replace_uses(builder.structure(call.ty(), several)),
    }
    call.erase();
}

/// Gives the number and the value of the operand that the step sets, if it sets one.
fn build_step(
    module: &Module,
    builder: &Builder,
    step: Step,
    operands: &[Option<Value>],
) -> Option<(usize, Value)> {
    use Opcode::{LLVMAdd, LLVMAnd, LLVMOr, LLVMShl, LLVMSub, LLVMXor};
    let word = module.context.integer(64);
    let with = |opcode, left, number| builder.binary(opcode, left, word.constant(number));
    let operand = |at: usize| builder.convert(operands[at].expect("the caller has checked"), word);
    let current = |name| builder.load(word, mask_variable(module, name, word));
    let value = |from| match from {
        Source::Number(number) => word.constant(number),
        Source::Operand(at) => operand(at),
        Source::DaifOperand(at) => with(LLVMShl, with(LLVMAnd, operand(at), 15), 6),
        Source::Mask(name) => current(name),
    };
    let (name, written) = match step {
        Step::Read(to, from) => return Some((to, value(from))),
        Step::Write(name, from) => (name, value(from)),
        Step::SetBits(name, bits) => (name, builder.binary(LLVMOr, current(name), value(bits))),
        Step::ClearBits(name, bits) => {
            let kept = with(LLVMXor, value(bits), u64::MAX);
            (name, builder.binary(LLVMAnd, current(name), kept))
        }
        Step::WriteLowByte(name, from) => {
            let (high, low) = (
                with(LLVMAnd, current(name), !0xff),
                with(LLVMAnd, value(from), 0xff),
            );
            (name, builder.binary(LLVMOr, high, low))
        }
        Step::Raise(name, from) => {
            // Less one, zero is the greatest of all.
            let priorities = [current(name), with(LLVMAnd, value(from), 0xff)];
            let [old, new] = priorities.map(|it| with(LLVMSub, it, 1));
            (name, with(LLVMAdd, builder.minimum(old, new), 1))
        }
    };
    let implemented = match name {
        "primask" | "faultmask" => 1,
        "basepri" => 0xff,
        _ => u64::MAX,
    };
    let variable = mask_variable(module, name, word);
    builder.store(with(LLVMAnd, written, implemented), variable);
    None
}

fn mask_variable(module: &Module, name: &str, word: Type) -> Value {
    let variable = module.global_or_declare(&format!("__klee_mask_{name}"), word);
    variable.set_initialiser(word.constant(if name == "cpsr" { SYSTEM_MODE } else { 0 }));
    variable.set_linkage(Linkage::LLVMInternalLinkage);
    variable
}

#[cfg(test)]
mod tests {
    use super::Source::*;
    use super::Step::*;
    use super::*;

    #[test]
    fn only_what_is_understood_in_full_is_parsed() {
        let cases = [
            (
                "dsb 0xf; cpsie i",
                Some(vec![
                    Write("primask", Number(0)),
                    ClearBits("cpsr", Number(0x80)),
                ]),
            ),
            ("msr daifset, #2", Some(vec![SetBits("daif", Number(0x80))])),
            (
                "csrrci $0, mstatus, 8",
                Some(vec![
                    Read(0, Mask("mstatus")),
                    ClearBits("mstatus", Number(8)),
                ]),
            ),
            ("mrs ${0:w}, psp", None),
            ("isb\n svc 0", None),
            ("mcr p15, 0, $0, c7, c10, 1", None),
        ];
        for (text, expected) in cases {
            assert_eq!(parse(text), expected, "{text}");
        }
    }
}
