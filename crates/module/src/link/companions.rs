//! Adds the programs that `exec` can enter, and what `dlopen` and `dlsym` can find, in the tables of
//! `runtime/libc/companions.h`.
//!
//! Invariant: a companion's definitions are its own. Only a table leads to them.

use std::collections::BTreeSet;

use super::sections::define_section_bounds;
use super::unloading::define_image;
use super::{exports, is_export, replace_with_declaration};
use crate::error::{FileProblem, LoadError};
use crate::input::{self, InputFile};
use crate::lists::{CONSTRUCTORS, DESTRUCTORS, drop_linker_lists};
use crate::llvm::{Builder, Linkage, Module, RUNTIME_ATTRIBUTE, Value, ValueKind};
use crate::merge::{absorb, merge};
use crate::{Companion, CompanionKind, LoadConfig};

/// The variable in which a companion's row of its table crosses LLVM's linker.
const ROW: &str = "__klee_companion";
const TABLES: [(CompanionKind, &str); 2] = [
    (CompanionKind::Program, "__klee_programs"),
    (CompanionKind::Plugin, "__klee_plugins"),
];
/// The program's own version of these serves the C library too. glibc's has `__libc_` in front.
const ALLOCATORS: [&str; 4] = ["malloc", "calloc", "realloc", "free"];

pub fn add_companions(program: &mut Module, config: &LoadConfig) -> Result<(), LoadError> {
    for (kind, table) in TABLES {
        let companions = config.companions.iter().filter(|it| it.kind == kind);
        let mut carriers = Vec::new();
        for (number, companion) in companions.enumerate() {
            let module = read(program, companion, config)?;
            carriers.push(format!("{ROW}.{number}"));
            let row = seal(&module, companion, program)?;
            module.define_variable(&carriers[number], row, true);
            absorb(program, module)?;
        }
        let carriers = Vec::from_iter(carriers.iter().filter_map(|name| program.global(name)));
        let rows = Vec::from_iter(carriers.iter().filter_map(|it| it.definition()));
        if !rows.is_empty() {
            define_table(program, table, rows);
        }
        carriers.into_iter().for_each(Value::delete);
    }
    Ok(())
}

fn read<'c>(
    program: &Module<'c>,
    companion: &Companion,
    config: &LoadConfig,
) -> Result<Module<'c>, LoadError> {
    let (context, file) = (program.context, InputFile::open(&companion.path)?);
    let members = file.members()?;
    let read = |member| input::read_untrusted(context, member, !config.disable_verify);
    let modules = members.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let module = merge(context, modules)?;
    if module.data_layout().pointer_width() != program.data_layout().pointer_width() {
        let reason = "has another pointer size than the program's".to_owned();
        let triple = module.triple();
        return Err(FileProblem::Target { triple, reason }.in_file(&file.name));
    }
    define_section_bounds(&module);
    drop_linker_lists(&module);
    Ok(module)
}

/// Hides the module's definitions, and gives its row.
fn seal(module: &Module, companion: &Companion, program: &Module) -> Result<Value, LoadError> {
    let null = module.context.pointer().zero();
    let mut destructors = DESTRUCTORS.take(module);
    destructors.reverse();
    let sequences = [CONSTRUCTORS.take(module), destructors].map(|it| define_sequence(module, &it));
    let mut own = Vec::from_iter(exports(module));
    let hide = |global: &Value| global.set_linkage(Linkage::LLVMInternalLinkage);
    let [main, symbols, image] = match companion.kind {
        CompanionKind::Program => {
            let main = module.global("main").filter(|main| is_export(*main));
            let lacks_main =
                || LoadError::Link(format!("{} has no main", companion.path.display()));
            own.iter().for_each(hide);
            [main.ok_or_else(lacks_main)?, null, null]
        }
        CompanionKind::Plugin => {
            let visible = own.iter().filter(|global| !global.is_hidden());
            let exported = Vec::from_iter(visible.map(|it| (it.name_bytes().to_vec(), *it)));
            own.retain(|global| !is_shared(*global, program));
            for global in own.iter().filter(|it| is_preempted(**it, program)) {
                replace_with_declaration(module, *global);
            }
            own.iter().for_each(hide);
            let variables = Vec::from_iter(module.variables().filter(|it| it.is_local()));
            let table = |name: &str, rows: Vec<Value>| {
                let table = define_table(module, name, rows);
                hide(&table);
                table
            };
            let rows = exported.iter().map(|(name, it)| symbol(module, name, *it));
            let symbols = table(".symbols", rows.collect());
            let image = define_image(module, &variables, |rows| table(".variables", rows));
            [null, symbols, image]
        }
    };
    let name = module.define_string(companion.name.as_bytes());
    let [construct, destruct] = sequences;
    let row = [name, main, construct, destruct, symbols, image];
    Ok((module.context).structure(&row, false))
}

/// Whether a plug-in's inline function, type information or the like is one with the program's.
fn is_shared(global: Value, program: &Module) -> bool {
    use Linkage::{LLVMLinkOnceODRLinkage, LLVMWeakODRLinkage};
    matches!(
        global.linkage(),
        LLVMLinkOnceODRLinkage | LLVMWeakODRLinkage
    ) && program.global(&global.name()).is_some_and(is_export)
}

/// Whether the plug-in's uses of its own definition go to the program's, as under `-rdynamic`.
fn is_preempted(global: Value, program: &Module) -> bool {
    let rival = program.global(&global.name());
    // A function that takes the addresses of its labels has to stay whole for `dlsym`.
    let is_label = |user: Value| user.kind() == ValueKind::LLVMBlockAddressValueKind;
    global.is_preemptible()
        && rival.is_some_and(|rival| is_export(rival) && !rival.is_hidden())
        && !global.users().any(is_label)
}

fn define_sequence(module: &Module, functions: &[Value]) -> Value {
    let sequence = module.declare("__klee_sequence", module.context.void().function(&[]));
    for attribute in [RUNTIME_ATTRIBUTE, "noinline", "optnone"] {
        sequence.add_attribute(attribute);
    }
    let body = Builder::define(module.context, sequence);
    for function in functions {
        let arguments = Vec::from_iter(function.parameters().map(|it| it.ty().zero()));
        body.call(function.value_type(), *function, &arguments);
    }
    body.finish(None);
    sequence.set_linkage(Linkage::LLVMInternalLinkage);
    sequence
}

fn symbol(module: &Module, name: &[u8], address: Value) -> Value {
    (module.context).structure(&[module.define_string(name), address], false)
}

/// Defines an array of the rows, and a row of nulls after them.
fn define_table(module: &Module, name: &str, mut rows: Vec<Value>) -> Value {
    let null = module.context.pointer().zero();
    let ty = (rows.first()).map_or(null.ty(), |row| row.ty());
    rows.push(ty.zero());
    module.define_variable(name, ty.array_of(&rows), true)
}

/// Lists for `dlsym` what the program and the runtime define, of the names that the program has as
/// strings. Any other name of the C library is looked up natively.
pub fn add_symbol_tables(program: &Module, config: &LoadConfig, in_runtime: impl Fn(&str) -> bool) {
    let is_imported = |name| program.global(name).is_some_and(Value::is_declaration);
    if !in_runtime("dlsym") || !(is_imported("dlsym") || is_imported("dlvsym")) {
        return;
    }
    let as_name = |contents: Value| {
        let text = contents.as_bytes()?.strip_suffix(&[0])?;
        let is_name = text
            .iter()
            .all(|it| it.is_ascii_alphanumeric() || *it == b'_');
        is_name.then(|| String::from_utf8_lossy(text).into_owned())
    };
    let contents = program.variables().filter_map(Value::definition);
    let has_own_libraries = config.libraries.iter().any(|library| !library.is_runtime);
    let (mut own_rows, mut library_rows) = (Vec::new(), Vec::new());
    for name in BTreeSet::from_iter(contents.filter_map(as_name)) {
        let own = program.global(&name).filter(|global| is_export(*global));
        own_rows.extend(own.map(|own| symbol(program, name.as_bytes(), own)));
        if !in_runtime(&name) && !config.engine_functions.contains(&name) {
            continue;
        }
        let mut next = name.clone();
        match own {
            Some(_) if ALLOCATORS.contains(&name.as_str()) => next.insert_str(0, "__libc_"),
            // As in glibc, the library's own calls do not come to the program's version.
            Some(own) if own.is_function() && !has_own_libraries => {
                own.set_linkage(Linkage::LLVMInternalLinkage);
            }
            Some(_) => continue,
            None => {}
        }
        if let Some(local) = program.global(&next).filter(|global| global.is_local()) {
            local.set_name(format!("{next}.own"));
        }
        let address = program.global_or_declare(&next, program.context.void().function(&[]));
        library_rows.push(symbol(program, name.as_bytes(), address));
    }
    define_table(program, "__klee_own_symbols", own_rows);
    define_table(program, "__klee_library_symbols", library_rows);
}
