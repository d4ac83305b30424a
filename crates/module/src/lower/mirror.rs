//! Reads the module through llvm-ir, whose functions then mirror LLVM's instruction by instruction.
//!
//! Invariant: llvm-ir sees only bitcode that was just written, and none of the things on which it
//! is known to panic.

use std::panic;

use crate::LoadError;
use crate::error::first_line;
use crate::llvm::{Module, Value};

/// Gives every value a name in UTF-8, and unwraps the constants that llvm-ir does not know.
pub fn normalise(module: &Module) {
    let repair_name = |value: Value| {
        if std::str::from_utf8(value.name_bytes()).is_err() {
            value.set_name(value.name_bytes().escape_ascii().to_string());
        }
    };
    for global in module.globals() {
        if global.name_bytes().is_empty() {
            global.set_name("unnamed");
        }
        repair_name(global);
        let wrappers: Vec<_> = global
            .users()
            .filter(|user| user.is_function_wrapper())
            .collect();
        wrappers
            .into_iter()
            .for_each(|wrapper| wrapper.replace_uses(global));
    }
    for function in module.defined_functions() {
        let blocks = function.blocks().map(|block| block.as_value());
        function
            .parameters()
            .chain(blocks)
            .chain(function.instructions())
            .for_each(repair_name);
    }
}

/// The defined functions, in the module's order. Strips `module` of all but its code, since
/// llvm-ir spends an allocation on each byte of data and two on each source location.
pub fn read(module: &Module) -> Result<Vec<llvm_ir::Function>, LoadError> {
    module.strip_debug_info();
    module.clear_source_name();
    module.set_layout_text("");
    for variable in module
        .variables()
        .filter(|variable| !variable.is_declaration())
    {
        variable.set_initialiser(variable.value_type().zero());
    }
    module
        .functions()
        .chain(module.variables())
        .for_each(Value::clear_section);
    let read = |path: &str| without_panic(|| llvm_ir::Module::from_bc_path(path))?;
    let mirror = module
        .with_bitcode_path(read)
        .map_err(|error| error.to_string())
        .flatten();
    Ok(mirror
        .map_err(|reason| LoadError::ReadBack(first_line(&reason)))?
        .functions)
}

/// Whether loading turns this panic into a [`LoadError`], so that a panic hook need not print it.
pub fn is_reported_as_error(panic: &panic::PanicHookInfo) -> bool {
    (panic.location()).is_some_and(|location| location.file().contains("/llvm-ir-"))
}

/// Turns a panic in `work` into its message.
fn without_panic<T>(work: impl FnOnce() -> T + panic::UnwindSafe) -> Result<T, String> {
    panic::catch_unwind(work).map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload
            .downcast_ref::<&str>()
            .unwrap_or(&"llvm-ir failed")
            .to_string(),
    })
}
