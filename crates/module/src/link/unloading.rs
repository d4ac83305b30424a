//! Prepares a plug-in for `dlclose`, which natively unmaps its code and its variables.
//!
//! Invariant: each function of the plug-in first asks the runtime whether it is still loaded, and the
//! runtime has a table of all its variables (`struct klee_image` in `runtime/libc/companions.h`).

use crate::llvm::{Builder, Linkage, Module, RUNTIME_ATTRIBUTE, Value};

/// The values of `enum klee_thread_locals`.
enum ThreadLocals {
    None,
    Plain,
    WithDestructors,
}

/// Gives the address of the plug-in's `struct klee_image`. `variables` are its own, and `table` turns
/// their rows into an array.
pub fn define_image(
    module: &Module,
    variables: &[Value],
    table: impl FnOnce(Vec<Value>) -> Value,
) -> Value {
    let (context, layout) = (module.context, module.data_layout());
    let (int, size) = (context.integer(32), context.integer(layout.pointer_width()));
    let thread_locals = if module.global("__cxa_thread_atexit").is_some() {
        ThreadLocals::WithDestructors
    } else if variables.iter().any(|it| it.is_thread_local()) {
        ThreadLocals::Plain
    } else {
        ThreadLocals::None
    };
    let mapped = variables.iter().filter(|it| !it.is_thread_local());
    let rows = mapped.map(|variable| {
        variable.keep_apart();
        let bytes = size.constant(layout.size_of(variable.value_type()));
        let is_constant = int.constant(variable.is_read_only().into());
        context.structure(&[*variable, bytes, is_constant], false)
    });
    let fields = [
        table(rows.collect()),
        int.constant(thread_locals as u64),
        int.zero(),
    ];
    let image = module.define_variable(".image", context.structure(&fields, false), false);
    image.set_linkage(Linkage::LLVMInternalLinkage);
    guard_functions(module, image);
    own_exit_handlers(module, image);
    image
}

fn guard_functions(module: &Module, image: Value) {
    let ty = module.context.void().function(&[image.ty()]);
    let is_own = |it: &Value| it.is_local() && !it.has_attribute(RUNTIME_ATTRIBUTE);
    for function in Vec::from_iter(module.defined_functions().filter(is_own)) {
        let entry = function.blocks().next().expect("the function is defined");
        let first_line = entry.instructions().find(|it| it.location().is_some());
        if let Some(start) = first_line.or_else(|| entry.terminator()) {
            let guard = module.global_or_declare("__klee_enter_plugin", ty);
            Builder::before(module.context, start).call(ty, guard, &[image]);
        }
    }
}

/// The image stands for the plug-in wherever it registers a function to call at exit.
fn own_exit_handlers(module: &Module, image: Value) {
    let import = |name| module.global(name).filter(|it| it.is_declaration());
    if let Some(handle) = import("__dso_handle") {
        handle.replace_uses(image);
    }
    let Some(atexit) = import("atexit") else {
        return;
    };
    let (int, pointer) = (module.context.integer(32), image.ty());
    let own = module.declare("atexit.own", int.function(&[pointer]));
    own.add_attribute(RUNTIME_ATTRIBUTE);
    let body = Builder::define(module.context, own);
    let ty = int.function(&[pointer, pointer]);
    let arguments = Vec::from_iter(own.parameters().chain([image]));
    let result = body.call(
        ty,
        module.global_or_declare("__klee_atexit_of", ty),
        &arguments,
    );
    body.finish(Some(result));
    own.set_linkage(Linkage::LLVMInternalLinkage);
    atexit.replace_uses(own);
}
