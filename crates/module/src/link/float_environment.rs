//! Makes the arithmetic of a program that uses `<fenv.h>` follow the rounding mode and raise flags.
//!
//! Invariant: each operation on floats either becomes a call of `runtime/musl/glibc/float_modes.c`,
//! or is preceded by a call that raises its flags or tells what it may have depended on or raised.

use klee_basic::FloatFormat;

use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

/// The runtime's function for an operation that is not tracked. It takes the flags that the
/// operation may raise, and whether its result depends on the rounding mode.
pub const UNTRACKED: &str = "__klee_float_untracked";
/// The variable that tells the runtime that all of the program's arithmetic is accounted for.
const MARKER: &str = "__klee_tracks_floats";
const OBSERVERS: [&str; 5] = [
    "fesetround",
    "fesetenv",
    "feupdateenv",
    "fetestexcept",
    "fegetexceptflag",
];
/// The functions of libm that are known by name, each also with the suffix `f` or `l`.
const ROUNDING_BY_MODE: [&str; 4] = ["rint", "nearbyint", "lrint", "llrint"];
const IGNORING_MODE: [&str; 17] = [
    "floor",
    "ceil",
    "trunc",
    "round",
    "roundeven",
    "lround",
    "llround",
    "fmin",
    "fmax",
    "minnum",
    "maxnum",
    "fmod",
    "frem",
    "remainder",
    "modf",
    "frexp",
    "fabs",
];
const WITH_KNOWN_FLAGS: [&str; 6] = ["sqrt", "log", "log2", "log10", "exp", "pow"];
const INVALID: u64 = 0x01;
const INEXACT: u64 = 0x20;
const ALL_FLAGS: u64 = 0x3d;

pub fn is_observed(module: &Module) -> bool {
    let is_used = |name: &&str| module.global(name).is_some_and(Value::is_declaration);
    OBSERVERS.iter().any(is_used)
}

pub fn track_float_environment(module: &Module) {
    let int = module.context.integer(32);
    module.define_variable(MARKER, int.constant(1), true);
    let instructions = module.defined_functions().flat_map(Value::instructions);
    for instruction in Vec::from_iter(instructions) {
        let Some((operation, operands)) = operation_of(instruction) else {
            continue;
        };
        let builder = Builder::before(module.context, instruction);
        let call = |name: &str, result: Type, arguments: &[Value]| {
            call_runtime(module, &builder, name, result, arguments)
        };
        let ty = instruction.ty();
        let track = |name: &str, arguments: &[Value]| {
            let width = tracked_width(ty)?;
            Some(call(&format!("__klee_float_{name}_{width}"), ty, arguments))
        };
        let is_call = instruction.opcode() == Some(Opcode::LLVMCall);
        let is_fused = || instruction.block().function().has_target_feature("fma");
        let result = match (operation.as_str(), operands.as_slice()) {
            (name @ ("fadd" | "fsub" | "fmul" | "fdiv"), [left, right, ..]) => {
                track(name, &[*left, *right])
            }
            ("fmuladd", [left, right, addend, ..]) if !is_fused() => {
                track("fmul", &[*left, *right])
                    .and_then(|product| track("fadd", &[product, *addend]))
            }
            ("fptrunc", [wide, ..]) if tracked_width(wide.ty()).is_some() => {
                track("fptrunc", &[*wide])
            }
            (name @ ("sitofp" | "uitofp"), [number, ..]) => match number.ty().kind() {
                TypeKind::Integer(width @ ..=64) => {
                    let bits = builder.convert(*number, module.context.integer(64));
                    let sign = if name == "sitofp" { width } else { 0 };
                    track("itofp", &[bits, int.constant(sign.into())])
                }
                _ => None,
            },
            ("sqrt", [value, ..]) if is_call && value.ty() == ty => {
                let callee = instruction.callee();
                let is_intrinsic = callee.is_some_and(|it| it.name().starts_with("llvm."));
                track("sqrt", &[*value, int.constant(is_intrinsic.into())])
            }
            // These are `llvm.get.rounding` and its older name, `llvm.flt.rounds`.
            ("get" | "flt", []) => Some(call("__klee_float_rounds", ty, &[])),
            (name, [value, ..]) if ROUNDING_BY_MODE.contains(&name) && is_call => {
                round_by_mode(module, &builder, name, *value, ty)
            }
            _ => None,
        };
        if let Some(result) = result {
            instruction.replace_uses(result);
            instruction.erase();
            continue;
        }
        if let Some((name, arguments)) = flag_note(module, instruction, &operation, &operands) {
            call(&name, module.context.void(), &arguments);
            continue;
        }
        let (flags, follows_mode) = match operation.as_str() {
            "fabs" | "copysign" | "is" => continue,
            "fcmp" | "fcmps" | "fpext" => (INVALID, false),
            "fptosi" | "fptoui" => (INVALID | INEXACT, false),
            name => (ALL_FLAGS, !IGNORING_MODE.contains(&name)),
        };
        let arguments = [flags, follows_mode.into()].map(|it| int.constant(it));
        call(UNTRACKED, module.context.void(), &arguments);
    }
}

/// The function of `float_flags.c` that raises the flags of this operation, and its arguments.
fn flag_note(
    module: &Module,
    instruction: Value,
    operation: &str,
    operands: &[Value],
) -> Option<(String, Vec<Value>)> {
    const UNSPECIFIED: u64 = 0;
    const QUIET: u64 = 1;
    const SIGNALLING: u64 = 2;
    let number = |value: u64| module.context.integer(32).constant(value);
    let first = *operands.first()?;
    let width = tracked_width(first.ty())?;
    let second = operands.get(1).copied().filter(|it| it.ty() == first.ty());
    let is_strict = instruction.opcode() != Some(Opcode::LLVMFCmp);
    let (name, arguments) = match (operation, instruction.ty().kind()) {
        ("fcmps", _) => ("compare", vec![first, second?, number(SIGNALLING)]),
        ("fcmp", _) if is_strict => ("compare", vec![first, second?, number(QUIET)]),
        ("fcmp", _) => ("compare", vec![first, second?, number(UNSPECIFIED)]),
        ("fpext", _) => ("compare", vec![first, first, number(QUIET)]),
        ("fptosi" | "fptoui", TypeKind::Integer(bits @ ..=64)) => {
            let is_signed = u64::from(operation == "fptosi");
            (
                "integer",
                vec![first, number(bits.into()), number(is_signed)],
            )
        }
        ("log" | "log2" | "log10", _) => ("log", vec![first]),
        ("exp", _) => ("exp", vec![first]),
        ("pow", _) => ("pow", vec![first, second?]),
        _ => return None,
    };
    Some((format!("__klee_float_note_{name}_{width}"), arguments))
}

/// Has the runtime compute `name`, which is one of [`ROUNDING_BY_MODE`], with a result of type `ty`.
fn round_by_mode(
    module: &Module,
    builder: &Builder,
    name: &str,
    value: Value,
    ty: Type,
) -> Option<Value> {
    let width = match value.ty().kind() {
        TypeKind::Float(format) if matches!(format.width(), 32 | 64 | 80) => format.width(),
        _ => return None,
    };
    let call = |name: &str, result: Type, arguments: &[Value]| {
        let name = format!("__klee_float_{name}_{width}");
        call_runtime(module, builder, &name, result, arguments)
    };
    match (name, ty.kind()) {
        ("rint" | "nearbyint", _) if ty == value.ty() => Some(call(name, ty, &[value])),
        ("lrint" | "llrint", TypeKind::Integer(bits @ (32 | 64))) => {
            let bits = module.context.integer(32).constant(bits.into());
            let wide = call("lrint", module.context.integer(64), &[value, bits]);
            Some(builder.convert(wide, ty))
        }
        _ => None,
    }
}

fn call_runtime(
    module: &Module,
    builder: &Builder,
    name: &str,
    result: Type,
    arguments: &[Value],
) -> Value {
    let ty = result.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
    builder.call(ty, module.global_or_declare(name, ty), arguments)
}

fn tracked_width(ty: Type) -> Option<u32> {
    match ty.kind() {
        TypeKind::Float(format @ (FloatFormat::Single | FloatFormat::Double)) => {
            Some(format.width())
        }
        _ => None,
    }
}

/// The name of what the instruction computes with floats, if anything, and its operands.
fn operation_of(instruction: Value) -> Option<(String, Vec<Value>)> {
    use Opcode::*;
    let name = match instruction.opcode()? {
        LLVMFAdd => "fadd",
        LLVMFSub => "fsub",
        LLVMFMul => "fmul",
        LLVMFDiv => "fdiv",
        LLVMFRem => "frem",
        LLVMFCmp => "fcmp",
        LLVMFPExt => "fpext",
        LLVMFPTrunc => "fptrunc",
        LLVMFPToSI => "fptosi",
        LLVMFPToUI => "fptoui",
        LLVMSIToFP => "sitofp",
        LLVMUIToFP => "uitofp",
        LLVMCall | LLVMInvoke => {
            return Some((called_name(instruction)?, instruction.arguments().collect()));
        }
        _ => return None,
    };
    Some((name.to_owned(), instruction.operands().collect()))
}

/// The name of an intrinsic without its prefixes and suffixes, or of a known function of libm, or
/// "call" for other code that is not the program's. `None` if the call does not compute with floats.
fn called_name(call: Value) -> Option<String> {
    let callee = call.callee().filter(|callee| callee.is_function());
    if callee.is_some_and(|callee| !callee.is_declaration()) {
        return None;
    }
    let name = callee.map(|it| it.name().into_owned()).unwrap_or_default();
    let is_float = |value: Value| match value.ty().kind() {
        TypeKind::Struct => value.ty().fields().any(|it| it.float_format().is_some()),
        _ => value.ty().float_format().is_some(),
    };
    let hides_floats = [
        "scanf",
        "vprintf",
        "vfprintf",
        "vsnprintf",
        "rounding",
        "flt.rounds",
        "_M_extractI",
    ];
    if !call.arguments().chain([call]).any(is_float)
        && !hides_floats.iter().any(|part| name.contains(part))
    {
        return None;
    }
    let is_named = |known: &&str| matches!(name.strip_prefix(known), Some("" | "f" | "l"));
    let known = ROUNDING_BY_MODE
        .into_iter()
        .chain(IGNORING_MODE)
        .chain(WITH_KNOWN_FLAGS)
        .find(is_named);
    let intrinsic = name.strip_prefix("llvm.").or(known).unwrap_or("call");
    let plain = intrinsic.trim_start_matches("experimental.constrained.");
    plain.split('.').next().map(String::from)
}
