//! Links what the program needs from its libraries.

mod companions;
mod float_environment;
mod library;
mod references;
mod resolve;
mod sections;
mod unloading;

pub use companions::add_companions;
pub use references::References;

use self::library::OpenLibrary;
use self::resolve::Resolver;
use crate::error::LoadError;
use crate::input::InputFile;
use crate::llvm::{Linkage, Module, Value, ValueKind};
use crate::merge::{absorb, merge};
use crate::{LoadConfig, Messages};

pub fn link_libraries<'n>(
    program: &mut Module,
    roots: impl Iterator<Item = &'n String>,
    config: &LoadConfig,
    messages: &mut Messages,
) -> Result<(), LoadError> {
    messages.assembly = program.take_assembly();
    if !messages.assembly.is_empty() {
        let warning = "executable has module level assembly (ignoring)";
        messages.warnings.push(warning.to_owned());
    }

    let context = program.context;
    let files = (config.libraries.iter())
        .map(|library| InputFile::open(&library.path))
        .collect::<Result<Vec<_>, _>>()?;
    let libraries = (files.iter().zip(&config.libraries))
        .map(|(file, library)| {
            OpenLibrary::new(context, file, library.is_runtime, !config.disable_verify)
        })
        .collect::<Result<Vec<_>, _>>()?;
    let in_runtime = |name: &str| {
        (libraries.iter()).any(|library| library.is_runtime && library.defines(name.as_bytes()))
    };
    companions::add_symbol_tables(program, config, in_runtime);
    // These two must see all of the user's code, and a library's members are yet to be chosen.
    if libraries.iter().all(|library| library.is_runtime) {
        sections::define_section_bounds(program);
        if float_environment::is_observed(program) && in_runtime(float_environment::UNTRACKED) {
            float_environment::track_float_environment(program);
        }
    }
    let engine_functions = claim_engine_functions(program, &libraries, config, messages);
    let members =
        Resolver::new(program, libraries, &engine_functions, messages).resolve(roots, config)?;
    if !members.is_empty() {
        let needed = merge(context, members)?;
        absorb(program, needed)?;
        messages.assembly += &program.take_assembly();
    }
    for name in engine_functions {
        let is_replaced = |global: &Value| {
            !global.is_declaration()
                && !global.is_local()
                && !global.is_variable()
                && name != config.entry_point
        };
        if let Some(global) = program.global(name).filter(is_replaced) {
            replace_with_declaration(program, global);
        }
    }
    Ok(())
}

/// Gives the functions that the engine provides to this program, and warns of each definition of
/// the program's that is lost to one.
fn claim_engine_functions<'c>(
    program: &Module,
    libraries: &[OpenLibrary],
    config: &'c LoadConfig,
    messages: &mut Messages,
) -> Vec<&'c str> {
    let mut is_claimed = |name: &&str| {
        let own =
            (program.global(name)).filter(|global| is_export(*global) && !global.is_variable());
        let offers =
            |library: &OpenLibrary| !library.is_runtime && library.defines(name.as_bytes());
        let replaceable = config
            .replaceable_functions
            .iter()
            .find(|it| it.name == *name);
        match (own, replaceable) {
            (Some(_), _) if *name == config.entry_point => {}
            (Some(_), Some(replaceable)) if replaceable.serves_libraries => return false,
            (Some(own), Some(_)) => own.set_linkage(Linkage::LLVMInternalLinkage),
            (Some(own), None) if own.users().next().is_some() => messages.warnings.push(format!(
                "the engine's {name} runs in place of the program's; rename that to explore it"
            )),
            (None, Some(_)) => return !libraries.iter().any(offers),
            (_, None) => {}
        }
        true
    };
    let names = config.engine_functions.iter().map(String::as_str);
    names.filter(|name| is_claimed(name)).collect()
}

/// The definitions that other modules can refer to.
pub fn exports(module: &Module) -> impl Iterator<Item = Value> + use<> {
    module.globals().filter(|global| is_export(*global))
}

fn is_export(global: Value) -> bool {
    use Linkage::{LLVMAppendingLinkage, LLVMAvailableExternallyLinkage};
    let is_special = matches!(
        global.linkage(),
        LLVMAppendingLinkage | LLVMAvailableExternallyLinkage
    );
    !global.is_declaration() && !global.is_local() && !is_special
}

/// Makes every use of `global` refer to a new declaration of its name. Its aliases keep the old
/// definition, which becomes local.
pub fn replace_with_declaration(module: &Module, global: Value) {
    let name = global.name_bytes().to_vec();
    global.set_name([&name, b".replaced".as_slice()].concat());
    global.set_linkage(Linkage::LLVMInternalLinkage);
    let declaration = module.declare("", global.value_type());
    declaration.set_name(name);
    if declaration.is_variable() && global.is_thread_local() {
        declaration.make_thread_local();
    }
    redirect_uses(global, declaration);
}

/// Replaces the uses of `global`, but for those that need its own definition.
pub fn redirect_uses(global: Value, replacement: Value) {
    let has_kind = |kind| move |user: &Value| user.kind() == kind;
    let aliases: Vec<_> = global
        .users()
        .filter(has_kind(ValueKind::LLVMGlobalAliasValueKind))
        .collect();
    let labels: Vec<_> = global
        .users()
        .filter(has_kind(ValueKind::LLVMBlockAddressValueKind))
        .collect();
    // The replaced body never runs, and a label cannot move to another function.
    for label in labels {
        label.replace_uses(label.ty().zero());
    }
    global.replace_uses(replacement);
    for alias in aliases {
        alias.set_alias_target(global);
    }
}
