//! Leads the few functions of std that cannot run as they are to those of `runtime/rust/kani/engine.rs`.
//!
//! Invariant: if a release of Rust renames one of them, its real code runs. That is slower or ends
//! in a counted loss, and never gives a wrong verdict.

use crate::llvm::{Builder, Linkage, Module, Value};

/// A function's path without generic arguments, and what is called in its place.
#[rustfmt::skip]
const REPLACED: [(&str, &str); 9] = [
    ("std::rt::lang_start_internal", "__klee_rust_start"),
    ("std::panicking::default_hook", "__klee_rust_default_hook"),
    ("std::sys::random::linux::hashmap_random_keys", "__klee_rust_hash_keys"),
    ("<std::backtrace::Backtrace>::create", "__klee_rust_backtrace"),
    ("<std::backtrace_rs::symbolize::gimli::Cache>::with_global", "__klee_rust_backtrace"),
    ("<<std::sys::backtrace::BacktraceLock>::print::DisplayBacktrace as core::fmt::Display>::fmt", "__klee_rust_backtrace"),
    ("rust_eh_personality", "__klee_rust_personality"),
    ("_Unwind_RaiseException", "__klee_rust_raise"),
    ("_Unwind_DeleteException", "__klee_rust_delete_exception"),
];
/// std asks for optional functions of glibc this way, and does without them.
const LOOK_UP: (&str, &str) = ("dlsym", "__klee_rust_look_up");
/// The constructor that keeps the arguments, and the name by which the shims call it.
const SET_ARGUMENTS: (&str, &str) = (
    "std::sys::args::unix::imp::ARGV_INIT_ARRAY::init_wrapper",
    "__klee_rust_set_arguments",
);
/// Every panic of `panic!` passes this function, before its message is formatted.
const PANIC_HANDLER: &str = "__rustc::rust_begin_unwind";
const BEFORE_PANIC: &str = "__klee_rust_before_panic";
const EXIT: &str = "std::process::exit";
const BEFORE_EXIT: &str = "__klee_rust_before_exit";
const HASH_ONE: &str = "<std::hash::random::RandomState as core::hash::BuildHasher>::hash_one";
const MAP_HASH: &str = "__klee_rust_map_hash";

pub fn path_of(function: Value) -> String {
    format!("{:#}", rustc_demangle::demangle(&function.name()))
}

fn is_instance(path: &str, generic: &str) -> bool {
    (path.strip_prefix(generic)).is_some_and(|rest| rest.is_empty() || rest.starts_with("::<"))
}

/// `is_precompiled` says that the module came with the toolchain, as std does.
pub fn install(module: &Module, is_precompiled: bool) {
    for function in Vec::from_iter(module.functions()) {
        let path = path_of(function);
        // These have no file by which to tell that they are not the user's, and must not be blamed.
        if (is_precompiled || path.starts_with("__rustc::") || path == "__rust_try")
            && !function.is_declaration()
            && function.subprogram().is_none()
        {
            function.add_attribute(crate::llvm::RUNTIME_ATTRIBUTE);
        }
        if let Some((_, shim)) = REPLACED.iter().find(|(it, _)| is_instance(&path, it)) {
            function.replace_uses(module.global_or_declare(shim, function.value_type()));
        } else if path == LOOK_UP.0 && is_precompiled {
            function.replace_uses(module.global_or_declare(LOOK_UP.1, function.value_type()));
        } else if path == SET_ARGUMENTS.0 && !function.is_declaration() {
            module.add_alias(SET_ARGUMENTS.1, function);
        } else if path == PANIC_HANDLER {
            call_first(module, function, BEFORE_PANIC);
        } else if path == EXIT {
            call_first(module, function, BEFORE_EXIT);
        } else if is_instance(&path, HASH_ONE) {
            filter_hashes_of_maps(module, function);
        }
    }
}

/// Has `function`, if it is defined here, pass its arguments to `shim` before it does anything else.
fn call_first(module: &Module, function: Value, shim: &str) {
    // A call needs a line if its function has lines, and takes that of the instruction after it.
    let has_own_line = |it: &Value| {
        it.scoped_location()
            .is_some_and(|at| at.inlined_at().is_none())
    };
    let Some(first) = function.instructions().next() else {
        return;
    };
    let (ty, arguments) = (function.value_type(), Vec::from_iter(function.parameters()));
    let model = function.instructions().find(has_own_line).unwrap_or(first);
    let call = Builder::before(module.context, model).call(
        ty,
        module.global_or_declare(shim, ty),
        &arguments,
    );
    Builder::before(module.context, first).take(call);
}

/// Passes the hashes that std's own maps take through a shim. A program that calls `hash_one`
/// itself gets the real hash.
fn filter_hashes_of_maps(module: &Module, hash_one: Value) {
    let is_by_map = |call: &Value| {
        let caller = call.block().function();
        let (path, start) = (path_of(caller), caller.function_location());
        (path.contains("hashbrown::") || path.contains("std::collections::hash::"))
            && start.is_some_and(|at| at.file.to_source_file().is_system_header())
    };
    let calls = hash_one.users().filter(|user| user.is_instruction());
    let calls = calls.filter(|call| call.callee() == Some(hash_one));
    let calls = Vec::from_iter(calls.filter(is_by_map));
    let (ty, hash) = (hash_one.value_type(), hash_one.value_type().result());
    let filtered = module.declare("__klee_rust_hash_for_map", ty);
    filtered.set_linkage(Linkage::LLVMInternalLinkage);
    filtered.add_attribute(crate::llvm::RUNTIME_ATTRIBUTE);
    let body = Builder::define(module.context, filtered);
    let real = body.call(ty, hash_one, &Vec::from_iter(filtered.parameters()));
    let shim_type = hash.function(&[hash]);
    let result = body.call(
        shim_type,
        module.global_or_declare(MAP_HASH, shim_type),
        &[real],
    );
    body.finish(Some(result));
    for call in calls {
        call.set_operand(call.operand_count() - 1, filtered);
    }
}
