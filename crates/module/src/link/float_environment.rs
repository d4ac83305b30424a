//! Makes the arithmetic of a program that uses `<fenv.h>` follow the rounding mode and raise flags.
//!
//! Invariant: each operation on floats either becomes a call of `runtime/musl/glibc/float_modes.c`,
//! or first tells that what it may have depended on or raised.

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
const INVALID: u64 = 0x01;
const INEXACT: u64 = 0x20;
const ALL_FLAGS: u64 = 0x3d;

pub fn track_float_environment(module: &Module) {
    let is_used = |name: &&str| module.global(name).is_some_and(Value::is_declaration);
    if !OBSERVERS.iter().any(is_used) {
        return;
    }
    let int = module.context.integer(32);
    module.define_variable(MARKER, int.constant(1), true);
    let instructions = module.defined_functions().flat_map(Value::instructions);
    for instruction in Vec::from_iter(instructions) {
        let Some((operation, operands)) = operation_of(instruction) else {
            continue;
        };
        let builder = Builder::before(module.context, instruction);
        let call = |name: &str, result: Type, arguments: &[Value]| {
            let ty = result.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
            builder.call(ty, module.global_or_declare(name, ty), arguments)
        };
        let ty = instruction.ty();
        let track = |name: &str, arguments: &[Value]| {
            let width = tracked_width(ty)?;
            Some(call(&format!("__klee_float_{name}_{width}"), ty, arguments))
        };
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
            _ => None,
        };
        if let Some(result) = result {
            instruction.replace_uses(result);
            instruction.erase();
            continue;
        }
        let (flags, follows_mode) = match operation.as_str() {
            "fabs" | "copysign" | "is" => continue,
            "fcmp" | "fcmps" | "fpext" => (INVALID, false),
            "fptosi" | "fptoui" => (INVALID | INEXACT, false),
            _ => (ALL_FLAGS, true),
        };
        let arguments = [flags, follows_mode.into()].map(|it| int.constant(it));
        call(UNTRACKED, module.context.void(), &arguments);
    }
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

/// The name of an intrinsic without its prefixes and suffixes, or "call" for code that is not the
/// program's. `None` if the call does not compute with floats.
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
        "_M_extractI",
    ];
    if !call.arguments().chain([call]).any(is_float)
        && !hides_floats.iter().any(|part| name.contains(part))
    {
        return None;
    }
    let intrinsic = name.strip_prefix("llvm.").unwrap_or("call");
    let plain = intrinsic.trim_start_matches("experimental.constrained.");
    plain.split('.').next().map(String::from)
}
