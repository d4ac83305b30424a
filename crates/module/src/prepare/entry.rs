//! Writes the function at which a run starts. It has no debug information.

use super::ifunc::resolve_ifuncs;
use super::parameters::has_arbitrary_parameters;
use crate::LoadConfig;
use crate::error::LoadError;
use crate::lists::{CONSTRUCTORS, DESTRUCTORS};

use crate::llvm::{Builder, Linkage, Module, RUNTIME_ATTRIBUTE, Type, TypeKind, Value};

pub fn synthesise(module: &Module, config: &LoadConfig) -> Result<Value, LoadError> {
    let main = find_main(module, config)?;
    let constructors = CONSTRUCTORS.take(module);
    let mut destructors = DESTRUCTORS.take(module);
    destructors.reverse();

    let (int, pointer) = (module.context.integer(32), module.context.pointer());
    let parameters = [int, pointer, pointer];
    let wanted = constructors
        .iter()
        .chain([&main])
        .map(|function| function.parameters().count());
    let start_up = (config.start_up.as_ref())
        .filter(|name| !config.start_up_on_demand || defined_function(module, name).is_some());
    let count = match start_up {
        Some(_) => parameters.len(),
        None => wanted.max().unwrap_or(0).min(parameters.len()),
    };
    let (entry, body) = define(module, "__klee_entry", int.function(&parameters[..count]));
    let arguments: Vec<_> = entry.parameters().collect();
    super::registers::define(module, &body, config);
    resolve_ifuncs(module, &body);
    let status = match start_up {
        None => {
            call_each(&body, &constructors, &arguments);
            let status = call(&body, main, &arguments);
            call_each(&body, &destructors, &[]);
            status
        }
        Some(name) => {
            let start_up = defined_function(module, name);
            let start_up = start_up.ok_or_else(|| LoadError::StartUpNotFound(name.clone()))?;
            let takes_arguments = |function: &Value| function.parameters().next().is_some();
            let saved = match constructors.iter().any(takes_arguments) {
                true => save(module, &body, &arguments),
                false => Vec::new(),
            };
            let callbacks = [
                adapt_main(module, main, entry.value_type()),
                define_sequence(module, "__klee_init", &constructors, &saved),
                define_sequence(module, "__klee_fini", &destructors, &[]),
            ];
            call(&body, start_up, &[&arguments[..], &callbacks].concat())
        }
    };
    let status = body.convert(status, int);
    body.finish(Some(status));
    Ok(entry)
}

fn defined_function(module: &Module, name: &str) -> Option<Value> {
    let function = module.global(name)?.without_aliases();
    (function.is_function() && !function.is_declaration()).then_some(function)
}

fn find_main(module: &Module, config: &LoadConfig) -> Result<Value, LoadError> {
    let name = &config.entry_point;
    let main =
        defined_function(module, name).ok_or_else(|| LoadError::EntryNotFound(name.to_owned()))?;
    let is_word = |parameter: Value| {
        matches!(
            parameter.ty().kind(),
            TypeKind::Integer(_) | TypeKind::Pointer
        )
    };
    if config.check_entry_parameters && name != "main" && has_arbitrary_parameters(main) {
        Err(LoadError::ConcreteParameters(name.to_owned()))
    } else if main.parameters().count() > 3 {
        Err(LoadError::InvalidEntry)
    } else if !main.parameters().all(is_word) {
        Err(LoadError::InvalidEntryArgument(name.to_owned()))
    } else {
        Ok(main)
    }
}

fn define(module: &Module, name: &str, ty: Type) -> (Value, Builder) {
    let function = module.declare(name, ty);
    // `optnone` keeps the user's functions from being inlined into frames that have no source.
    for attribute in [RUNTIME_ATTRIBUTE, "noinline", "optnone"] {
        function.add_attribute(attribute);
    }
    (function, Builder::define(module.context, function))
}

/// Calls `function` with as many of `arguments` as it takes.
fn call(body: &Builder, function: Value, arguments: &[Value]) -> Value {
    let arguments: Vec<_> = (function.parameters().enumerate())
        .map(|(index, parameter)| match arguments.get(index) {
            Some(&argument) => body.convert(argument, parameter.ty()),
            None => parameter.ty().zero(),
        })
        .collect();
    body.call(function.value_type(), function, &arguments)
}

fn call_each(body: &Builder, functions: &[Value], arguments: &[Value]) {
    for &function in functions {
        call(body, function, arguments);
    }
}

/// Stores each argument in a variable of its own, for constructors that take them as in glibc.
fn save(module: &Module, body: &Builder, arguments: &[Value]) -> Vec<Value> {
    let save_one = |&argument: &Value| {
        let variable = module.declare("__klee_argument", argument.ty());
        variable.set_initialiser(argument.ty().zero());
        variable.set_linkage(Linkage::LLVMInternalLinkage);
        body.store(argument, variable);
        variable
    };
    arguments.iter().map(save_one).collect()
}

fn define_sequence(module: &Module, name: &str, functions: &[Value], saved: &[Value]) -> Value {
    let (sequence, body) = define(module, name, module.context.void().function(&[]));
    let load = |&variable: &Value| body.load(variable.value_type(), variable);
    call_each(
        &body,
        functions,
        &saved.iter().map(load).collect::<Vec<_>>(),
    );
    body.finish(None);
    sequence
}

/// `main` as a function of type `ty`, which takes all three arguments.
fn adapt_main(module: &Module, main: Value, ty: Type) -> Value {
    if main.value_type() == ty {
        return main;
    }
    let (adaptor, body) = define(module, "__klee_main", ty);
    let status = call(&body, main, &adaptor.parameters().collect::<Vec<_>>());
    let status = body.convert(status, ty.result());
    body.finish(Some(status));
    adaptor
}
