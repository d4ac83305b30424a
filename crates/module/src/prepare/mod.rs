//! Turns the linked module into the final one, which `assembly.ll` shows.
//!
//! Invariant: with `keep_branches` and without `optimize`, no function of the user's changes its
//! control flow.

mod entry;
mod function_alias;
mod ifunc;
mod optimise;
mod parameters;
mod prune;
mod registers;
mod sanitizers;
mod system_assembly;

pub use function_alias::{FunctionAlias, parse_function_aliases};

use crate::error::LoadError;
use crate::input::Architecture;
use crate::lists::drop_linker_lists;
use crate::llvm::{Linkage, Module, Value};
use crate::lower::{add_time_stamp_counter, library_function_for};
use crate::{LoadConfig, Messages};

/// Makes the changes that are for the program alone, and not for its libraries.
pub fn before_linking(module: &mut Module, config: &LoadConfig) -> Result<(), LoadError> {
    sanitizers::adopt_checks(module, config)?;
    registers::watch_volatile_reads(module, config);
    if Architecture::of(module).is_embedded() {
        system_assembly::rewrite(module);
    }
    if !config.null_weak_variables {
        (module.variables())
            .filter(|variable| variable.linkage() == Linkage::LLVMExternalWeakLinkage)
            .for_each(|variable| variable.set_linkage(Linkage::LLVMExternalLinkage));
    }
    if !config.keep_instructions
        && let Some(trap) = module.global("llvm.trap")
    {
        trap.replace_uses(module.global_or_declare("abort", trap.value_type()));
        trap.delete();
    }
    if !config.keep_branches && !config.optimize {
        optimise::fold_branches(module, config)?;
    }
    Ok(())
}

/// Gives the function at which a run starts.
pub fn prepare(
    module: &mut Module,
    aliases: &[FunctionAlias],
    config: &LoadConfig,
    messages: &mut Messages,
) -> Result<Value, LoadError> {
    drop_linker_lists(module);
    let entry = entry::synthesise(module, config)?;
    for alias in aliases {
        alias.apply(module, messages)?;
    }
    let kept = config.keep.iter().filter_map(|name| module.global(name));
    let roots: Vec<_> = kept
        .filter(|global| !global.is_declaration())
        .chain([entry])
        .collect();
    messages.pruned = prune::drop_unreachable(module, &roots)?;
    if config.optimize {
        optimise::optimise(module, &roots, config)?;
        prune::drop_unreachable(module, &roots)?;
    }
    for (name, ty) in library_functions(module) {
        module.global_or_declare(&name, ty);
    }
    add_time_stamp_counter(module);
    Ok(entry)
}

/// The C functions that the module's intrinsics lower to.
fn library_functions(module: &Module) -> Vec<(String, crate::llvm::Type)> {
    let intrinsics = module
        .functions()
        .filter(|function| function.is_intrinsic());
    intrinsics
        .filter_map(|intrinsic| library_function_for(intrinsic, module.context))
        .collect()
}
