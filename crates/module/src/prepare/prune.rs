//! Drops what a run cannot reach.

use rustc_hash::FxHashSet;

use crate::error::LoadError;
use crate::link::References;
use crate::llvm::{Linkage, Module, Opcode, RUNTIME_ATTRIBUTE, Value};
use crate::lower::library_function_for;
use klee_ir::PrunedFunction;

/// Gives the functions of the user's among them.
pub fn drop_unreachable(
    module: &mut Module,
    roots: &[Value],
) -> Result<Vec<PrunedFunction>, LoadError> {
    let mut live = References::default();
    for &root in roots {
        keep(root, &mut live);
    }
    while let Some(global) = live.next_global() {
        live.add_definition(global);
        if !global.is_function() {
            continue;
        }
        if let Some(personality) = global.personality() {
            live.add(personality);
        }
        let library_function = library_function_for(global, module.context);
        if let Some(function) = library_function.and_then(|(name, _)| module.global(&name)) {
            keep(function, &mut live);
        }
    }

    let (dead, alive): (Vec<_>, Vec<_>) =
        module.globals().partition(|&global| !live.contains(global));
    let pruned = (dead.iter())
        .filter(|global| global.is_function() && !global.has_attribute(RUNTIME_ATTRIBUTE))
        .filter_map(|function| as_pruned(*function))
        .collect();
    let is_loose = |global: &Value| {
        (global.is_function() || global.is_variable()) && global.users().next().is_none()
    };
    // Setting up LLVM's passes would be a large part of loading a small program.
    if dead.iter().all(is_loose) {
        dead.into_iter().for_each(Value::delete);
        return Ok(pruned);
    }
    for global in dead.into_iter().filter(|global| !global.is_declaration()) {
        global.set_linkage(Linkage::LLVMInternalLinkage);
    }
    for global in alive {
        global.set_linkage(global.linkage());
    }
    module
        .run_passes("globaldce", false)
        .map_err(LoadError::Transform)?;
    Ok(pruned)
}

/// Keeps `global` although nothing in the module uses it.
fn keep(global: Value, live: &mut References) {
    if !global.is_declaration() {
        global.set_linkage(Linkage::LLVMExternalLinkage);
    }
    live.add(global);
}

/// What coverage needs to know of a function that is about to be dropped.
fn as_pruned(function: Value) -> Option<PrunedFunction> {
    let start = function.function_location()?;
    let own = (function.instructions().filter_map(Value::location))
        .filter(|location| location.file == start.file && location.line >= start.line);
    let mut lines: Vec<_> = own.chain([start]).map(|location| location.line).collect();
    lines.sort_unstable();
    lines.dedup();
    let branch = |instruction: Value| {
        let opcode = instruction.opcode();
        let at = instruction.location().filter(|at| {
            matches!(opcode, Some(Opcode::LLVMBr | Opcode::LLVMSwitch))
                && at.file == start.file
                && at.line >= start.line
        })?;
        let sides = FxHashSet::from_iter(instruction.successors()).len();
        (sides > 1).then_some((at.line, sides))
    };
    Some(PrunedFunction {
        branches: function.instructions().filter_map(branch).collect(),
        name: function.name().into_owned(),
        file: start.file.to_source_file(),
        lines,
    })
}
