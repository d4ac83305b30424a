//! Links what the program needs from its libraries.

mod library;
mod references;
mod resolve;

pub use references::References;

use self::library::OpenLibrary;
use self::resolve::Resolver;
use crate::error::LoadError;
use crate::input::InputFile;
use crate::llvm::{Linkage, Module, Value, ValueKind};
use crate::merge::{absorb, merge};
use crate::{LoadConfig, Messages};

/// The engine's versions of these only save time, so the program's own are explored instead.
const ORDINARY_FUNCTIONS: [&str; 3] = ["memcpy", "memmove", "memset"];

pub fn link_libraries<'n>(
    program: &mut Module,
    roots: impl Iterator<Item = &'n String>,
    config: &LoadConfig,
    messages: &mut Messages,
) -> Result<(), LoadError> {
    if program.take_assembly() {
        let warning = "executable has module level assembly (ignoring)";
        messages.warnings.push(warning.to_owned());
    }
    review_own_definitions(program, config, messages);
    let context = program.context;
    let files = (config.libraries.iter())
        .map(|library| InputFile::open(&library.path))
        .collect::<Result<Vec<_>, _>>()?;
    let libraries = (files.iter().zip(&config.libraries))
        .map(|(file, library)| {
            OpenLibrary::new(context, file, library.is_runtime, !config.disable_verify)
        })
        .collect::<Result<Vec<_>, _>>()?;
    let members = Resolver::new(program, libraries, config, messages).resolve(roots, config)?;
    if !members.is_empty() {
        let needed = merge(context, members)?;
        absorb(program, needed)?;
        program.take_assembly();
    }
    for name in &config.engine_functions {
        let is_replaced = |global: &Value| {
            !global.is_declaration()
                && !global.is_local()
                && !global.is_variable()
                && *name != config.entry_point
        };
        if let Some(global) = program.global(name).filter(is_replaced) {
            replace_with_declaration(program, global);
        }
    }
    Ok(())
}

/// Keeps, or warns of the loss of, each function that both the program and the engine define.
fn review_own_definitions(program: &Module, config: &LoadConfig, messages: &mut Messages) {
    for global in exports(program).filter(|global| !global.is_variable()) {
        let name = global.name().into_owned();
        if name == config.entry_point || !config.engine_functions.contains(&name) {
            continue;
        }
        if ORDINARY_FUNCTIONS.contains(&name.as_str()) {
            // As with glibc, the calls inside the libraries do not come here.
            global.set_linkage(Linkage::LLVMInternalLinkage);
        } else if global.users().next().is_some() {
            messages.warnings.push(format!(
                "the engine's {name} runs in place of the program's; rename that to explore it"
            ));
        }
    }
}

/// The definitions that other modules can refer to.
fn exports(module: &Module) -> impl Iterator<Item = Value> + use<> {
    module.globals().filter(|global| {
        use Linkage::{LLVMAppendingLinkage, LLVMAvailableExternallyLinkage};
        let is_special = matches!(
            global.linkage(),
            LLVMAppendingLinkage | LLVMAvailableExternallyLinkage
        );
        !global.is_declaration() && !global.is_local() && !is_special
    })
}

/// Makes every use of `global` refer to a new declaration of its name. Its aliases keep the old
/// definition, which becomes local.
fn replace_with_declaration(module: &Module, global: Value) {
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
