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
/// The registers that only mask interrupts, and are zero while none is masked.
const MASKS: &str = "primask basepri faultmask daif mstatus mie sstatus sie";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source<'t> {
    Number(u64),
    /// An operand of the statement, by its number.
    Operand(usize),
    Mask(&'t str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step<'t> {
    Read(usize, Source<'t>),
    Write(&'t str, Source<'t>),
    SetBits(&'t str, Source<'t>),
    ClearBits(&'t str, Source<'t>),
}

pub fn rewrite(module: &Module) {
    let calls = module.defined_functions().flat_map(Value::instructions);
    let calls = Vec::from_iter(calls.filter(|it| it.opcode() == Some(Opcode::LLVMCall)));
    for call in calls {
        let Some(callee) = call.callee() else {
            continue;
        };
        if callee.is_inline_assembly() {
            let text = callee.assembly_text().to_ascii_lowercase();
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
            steps.extend(instruction(mnemonic, operands)?);
        }
    }
    Some(steps)
}

fn instruction<'t>(mnemonic: &str, operands: &[&'t str]) -> Option<Vec<Step<'t>>> {
    use Step::*;
    let mask = |name: &'t str| MASKS.split(' ').any(|it| it == name).then_some(name);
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
        _ => None,
    };
    Some(match (mnemonic, operands) {
        _ if WITHOUT_EFFECT.split(' ').any(|it| it == mnemonic) => Vec::new(),
        ("cpsid" | "cpsie", &[flags]) => {
            let value = Source::Number((mnemonic == "cpsid").into());
            let write = |flag| match flag {
                'i' => Some(Write("primask", value)),
                'f' => Some(Write("faultmask", value)),
                _ => None,
            };
            flags.chars().map(write).collect::<Option<_>>()?
        }
        ("mov" | "movs" | "mv" | "li", &[to, from]) => read(to, source(from)?)?,
        // No exception is ever active.
        ("mrs", &[to, "ipsr"]) => read(to, Source::Number(0))?,
        ("mrs" | "csrr", &[to, name]) => read(to, Source::Mask(mask(name)?))?,
        ("msr", &["daifset", bits]) => vec![SetBits("daif", daif(bits)?)],
        ("msr", &["daifclr", bits]) => vec![ClearBits("daif", daif(bits)?)],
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
        | Step::ClearBits(_, from)) = *step;
        let is_known = !matches!(from, Source::Operand(at) if is_set.get(at) != Some(&true));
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
    let (builder, word) = (
        Builder::before(module.context, call),
        module.context.integer(64),
    );
    let variable = |name: &str| mask_variable(module, name, word);
    for step in steps {
        let value = |from| match from {
            Source::Number(number) => word.constant(number),
            Source::Operand(at) => builder.convert(operands[at].expect("checked above"), word),
            Source::Mask(name) => builder.load(word, variable(name)),
        };
        let (name, written) = match *step {
            Step::Read(to, from) => {
                operands[to] = Some(builder.convert(value(from), types[to]));
                continue;
            }
            Step::Write(name, from) => (name, value(from)),
            Step::SetBits(name, bits) => (
                name,
                builder.binary(Opcode::LLVMOr, value(Source::Mask(name)), value(bits)),
            ),
            Step::ClearBits(name, bits) => {
                let kept = builder.binary(Opcode::LLVMXor, value(bits), word.constant(u64::MAX));
                (
                    name,
                    builder.binary(Opcode::LLVMAnd, value(Source::Mask(name)), kept),
                )
            }
        };
        let implemented = match name {
            "primask" | "faultmask" => 1,
            "basepri" => 0xff,
            _ => u64::MAX,
        };
        builder.store(
            builder.binary(Opcode::LLVMAnd, written, word.constant(implemented)),
            variable(name),
        );
    }
    match Vec::from_iter(operands.into_iter().take(outputs).flatten())[..] {
        [] => {}
        [only] => call.replace_uses(only),
        ref several => call.replace_uses(builder.structure(call.ty(), several)),
    }
    call.erase();
}

fn mask_variable(module: &Module, name: &str, word: Type) -> Value {
    let variable = module.global_or_declare(&format!("__klee_mask_{name}"), word);
    variable.set_initialiser(word.zero());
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
            ("dsb 0xf; cpsie i", Some(vec![Write("primask", Number(0))])),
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
        ];
        for (text, expected) in cases {
            assert_eq!(parse(text), expected, "{text}");
        }
    }
}
