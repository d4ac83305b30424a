//! Finds the uses of symbols, and the module-level assembly, whose native meaning lowering loses.
//!
//! Invariant: each becomes a [`Caveat`], at its instruction if it has one and else for the whole
//! program.

use rustc_hash::FxHashMap;

use crate::input::Architecture;
use crate::llvm::{Linkage, Module, Opcode, RUNTIME_ATTRIBUTE, Value};
use klee_ir::Caveat;

pub const PROCESSOR: Caveat = Caveat::Fixed(std::borrow::Cow::Borrowed("the processor"));

/// The linker defines these, besides the bounds of sections. Here a weak one is null.
const LINKER_SYMBOLS: [&str; 16] = [
    "_DYNAMIC",
    "__bss_start",
    "__ehdr_start",
    "__etext",
    "__executable_start",
    "__fini_array_end",
    "__fini_array_start",
    "__init_array_end",
    "__init_array_start",
    "__preinit_array_end",
    "__preinit_array_start",
    "_edata",
    "_end",
    "_etext",
    "edata",
    "etext",
];
/// These directives only describe symbols and files, and add neither code nor data.
const DESCRIPTIVE_DIRECTIVES: [&str; 10] = [
    ".file",
    ".global",
    ".globl",
    ".hidden",
    ".ident",
    ".previous",
    ".size",
    ".symver",
    ".text",
    ".type",
];
/// What lies in these sections runs without being called.
const START_UP_SECTIONS: [&str; 5] = [".init", ".preinit", ".fini", ".ctors", ".dtors"];

#[derive(Default)]
pub struct Caveats {
    pub of_instructions: FxHashMap<Value, Caveat>,
    pub of_program: Vec<Caveat>,
}

impl Caveats {
    /// `assembly` is the module-level assembly that linking has removed.
    pub fn find(module: &Module, assembly: &str) -> Self {
        let mut caveats = Self::default();
        caveats.of_program.extend(of_assembly(module, assembly));
        caveats.of_program.extend(of_target(module));
        for global in module.globals() {
            if let Some(caveat) = of_symbol(global) {
                caveats.add_to_users(global, &caveat);
            }
        }
        caveats
    }

    fn add_to_users(&mut self, value: Value, caveat: &Caveat) {
        for user in value.users() {
            if !user.is_instruction() && !user.is_global() {
                self.add_to_users(user, caveat);
            } else if user.is_instruction() && !is_lowered_elsewhere(user) {
                self.of_instructions.insert(user, caveat.clone());
            } else if (user.is_instruction() || user.is_variable())
                && !self.of_program.contains(caveat)
            {
                self.of_program.push(caveat.clone());
            }
        }
    }
}

/// Phis and most terminators have no place of their own in the lowered code.
fn is_lowered_elsewhere(instruction: Value) -> bool {
    use Opcode::{LLVMBr, LLVMCallBr, LLVMInvoke, LLVMPHI, LLVMRet, LLVMSwitch};
    matches!(
        instruction.opcode(),
        Some(LLVMPHI | LLVMRet | LLVMInvoke | LLVMCallBr | LLVMSwitch | LLVMBr)
    )
}

/// The libraries are built for Linux on x86, and another target's may have other layouts.
fn of_target(module: &Module) -> Option<Caveat> {
    let triple = module.triple();
    if Architecture::of(module).is_embedded() {
        return Some(Caveat::Fixed("interrupts, of which none comes".into()));
    }
    let is_linux = triple.is_empty() || triple.contains("linux");
    let is_linked = |function: Value| {
        function.has_attribute(RUNTIME_ATTRIBUTE) && function.function_location().is_some()
    };
    ((!is_linux || Architecture::of(module) == Architecture::Other)
        && module.defined_functions().any(is_linked))
    .then_some(Caveat::Fixed(
        "x86 Linux's C library, in place of the target's".into(),
    ))
}

fn of_symbol(global: Value) -> Option<Caveat> {
    match &*global.name() {
        "__cpu_model" | "__cpu_features2" => Some(PROCESSOR),
        "environ" => Some(Caveat::Fixed("the environment".into())),
        name if global.linkage() == Linkage::LLVMExternalWeakLinkage
            && (name.starts_with("__start_")
                || name.starts_with("__stop_")
                || LINKER_SYMBOLS.contains(&name)) =>
        {
            let what = format!("the linker's symbol {name}, which is taken to be null");
            Some(Caveat::Approximated(what))
        }
        _ => None,
    }
}

/// A call of a function that only the assembly defines ends its path. So the program goes astray
/// unnoticed only if the assembly runs at start-up, or defines what is now null or a library's.
fn of_assembly(module: &Module, assembly: &str) -> Option<Caveat> {
    let statements = assembly.split(['\n', ';']).map(str::trim);
    let mut statements = statements
        .filter(|statement| {
            let directive = statement.split_whitespace().next();
            directive.is_some_and(|word| {
                !word.starts_with('#') && !DESCRIPTIVE_DIRECTIVES.contains(&word)
            }) && !statement.contains(".note.GNU-stack")
        })
        .peekable();
    statements.peek()?;
    let is_misleading = statements.any(|statement| {
        let mut words = statement
            .split([' ', '\t', ',', '"'])
            .filter(|word| !word.is_empty());
        let defined = match (words.next(), words.next()) {
            (Some(".section" | ".pushsection"), Some(section)) => {
                return START_UP_SECTIONS
                    .iter()
                    .any(|name| section.starts_with(name));
            }
            (Some(".set" | ".equ"), name) | (name, Some("=")) => name,
            (label, _) => label.and_then(|label| Some(label.split_once(':')?.0)),
        };
        defined
            .and_then(|name| module.global(name))
            .is_some_and(|global| {
                !global.is_declaration() || global.linkage() == Linkage::LLVMExternalWeakLinkage
            })
    });
    let what = "module-level assembly".to_owned();
    Some(match is_misleading {
        true => Caveat::Approximated(what),
        false => Caveat::LeftOut(what),
    })
}
