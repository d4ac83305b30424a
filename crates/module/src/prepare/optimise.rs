//! Runs LLVM's optimiser without losing the faults that the engine reports.

use super::library_functions;
use crate::LoadConfig;
use crate::error::{LoadError, first_line};
use crate::llvm::{
    Builder, Linkage, Module, Opcode, READS_AHEAD_ATTRIBUTE, RUNTIME_ATTRIBUTE, SOURCE_ATTRIBUTE,
    TypeKind, Value,
};
use crate::lower::was_optimised;

pub fn optimise(
    module: &mut Module,
    roots: &[Value],
    config: &LoadConfig,
) -> Result<(), LoadError> {
    if config.strip_debug || config.strip_all {
        module.strip_debug_info();
    }
    for function in module.defined_functions() {
        limit_optimiser(function, config);
        if !function.has_attribute("optnone") {
            guard_arithmetic(module, function, config);
        }
    }
    let called_by_intrinsics = library_functions(module).into_iter();
    let mut visible: Vec<_> = called_by_intrinsics
        .filter_map(|(name, _)| module.global(&name))
        .collect();
    visible.extend(
        roots
            .iter()
            .copied()
            .chain(module.global(&config.entry_point)),
    );
    for global in module.globals().filter(|global| !global.is_declaration()) {
        if !global.is_local() && !visible.contains(&global) {
            global.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    let opaque = config.opaque_functions.iter();
    for function in opaque.filter_map(|name| module.global(name)) {
        if function.is_function()
            && function.has_attribute(RUNTIME_ATTRIBUTE)
            && !function.is_declaration()
        {
            // The optimiser must allow for another definition of a weak function.
            function.set_linkage(Linkage::LLVMWeakAnyLinkage);
            function.remove_attribute("memory");
        }
    }
    let pipeline = if config.strip_all {
        "default<O2>,strip"
    } else {
        "default<O2>"
    };
    run_passes(module, pipeline, config)
}

/// Simplifies the control flow alone, as KLEE always does.
pub fn fold_branches(module: &mut Module, config: &LoadConfig) -> Result<(), LoadError> {
    for function in module.defined_functions() {
        if !function.has_attribute("optnone") {
            guard_arithmetic(module, function, config);
        }
    }
    run_passes(module, "function(simplifycfg)", config)
}

pub fn run_passes(
    module: &mut Module,
    pipeline: &str,
    config: &LoadConfig,
) -> Result<(), LoadError> {
    let mut outcome = module.run_passes(pipeline, config.verify_each);
    if !config.disable_verify {
        outcome = outcome.and_then(|()| module.verify());
    }
    outcome.map_err(|reason| LoadError::Transform(first_line(&reason)))
}

fn limit_optimiser(function: Value, config: &LoadConfig) {
    // Linking is over, so the optimiser must not invent calls of library functions; nor may it
    // remove a `malloc` or `free` that the engine would find fault with.
    function.add_attribute("no-builtins");
    let is_exempt =
        !config.klee_call_optimisation && function.instructions().any(|call| call.calls("klee_"));
    if is_exempt
        || has_excused_reads(function)
        || config.disable_inlining
        || function.name() == config.entry_point
    {
        function.remove_attribute("alwaysinline");
        function.add_attribute("noinline");
    }
    if is_exempt {
        for attribute in ["optsize", "minsize", "optdebug"] {
            function.remove_attribute(attribute);
        }
        function.add_attribute("optnone");
    }
}

/// Whether the engine lets `function` read where others may not, which inlining would undo.
fn has_excused_reads(function: Value) -> bool {
    let loads = |width| {
        function.instructions().any(|it| {
            it.opcode() == Some(Opcode::LLVMLoad) && it.ty().kind() == TypeKind::Integer(width)
        })
    };
    // Code that scans a string by the word finishes by the byte.
    let may_scan_by_word = || loads(8) && (loads(32) || loads(64));
    function.has_attribute(READS_AHEAD_ATTRIBUTE)
        || function.has_attribute(SOURCE_ATTRIBUTE) && !function.has_attribute("sanitize_address")
        || function.has_attribute(RUNTIME_ATTRIBUTE) && may_scan_by_word()
}

/// Puts an opaque call in front of each operation that the optimiser may assume to be valid.
fn guard_arithmetic(module: &Module, function: Value, config: &LoadConfig) {
    use Opcode::{LLVMAShr, LLVMLShr, LLVMSDiv, LLVMSRem, LLVMShl, LLVMUDiv, LLVMURem};
    // Optimised code shifts speculatively, so its overshifts are no faults.
    let check_overshift = config.check_overshift && !was_optimised(function);
    let (context, word) = (module.context, module.context.integer(64));
    for instruction in function.instructions() {
        let TypeKind::Integer(width) = instruction.ty().lane().kind() else {
            continue;
        };
        let (name, mut arguments, valid) = match instruction.opcode() {
            Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) if config.check_div_zero => {
                ("klee_div_zero_check", vec![], 1..=u64::MAX)
            }
            Some(LLVMShl | LLVMLShr | LLVMAShr) if check_overshift => (
                "klee_overshift_check",
                vec![word.constant(width.into())],
                0..=u64::from(width) - 1,
            ),
            _ => continue,
        };
        let builder = Builder::before(context, instruction);
        let ty = context.void().function(&vec![word; arguments.len() + 1]);
        for mut lane in lanes(module, &builder, instruction.operand(1)) {
            if lane
                .literal()
                .and_then(|bits| bits.to_u64())
                .is_some_and(|value| valid.contains(&value))
            {
                continue;
            }
            if width > 64 {
                lane = builder.minimum(lane, lane.ty().constant(u64::MAX));
            }
            arguments.push(builder.convert(lane, word));
            builder.call(ty, module.global_or_declare(name, ty), &arguments);
            arguments.pop();
        }
    }
}

fn lanes(module: &Module, builder: &Builder, value: Value) -> Vec<Value> {
    let TypeKind::Vector { count, .. } = value.ty().kind() else {
        return vec![value];
    };
    let index = module.context.integer(32);
    (0..count)
        .map(|lane| builder.lane(value, index.constant(lane.into())))
        .collect()
}
