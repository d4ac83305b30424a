//! Makes one module of separately compiled files and a harness, as a linker makes an executable.
//!
//! Invariant: whatever the files define is the user's code, and whatever the harness defines is the
//! runtime's.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use crate::error::LoadError;
use crate::input::{self, I128_ALIGNMENT, InputFile};
use crate::link;
use crate::lists::lists_start_up_code;
use crate::llvm::{Builder, Context, Linkage, Module, Opcode, RUNTIME_ATTRIBUTE, TypeKind, Value};
use crate::merge::merge;

/// A harness's function `__klee_replaces_f` is called wherever the program calls `f`.
const REPLACEMENT_PREFIX: &str = "__klee_replaces_";

/// In [`promoted_text`], a load from this symbol is the value of a variable that has not been set.
pub const UNSET: &str = "__klee_unset";

/// What a file offers to others, and needs from them.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub triple: String,
    /// The definitions that clash with a second one.
    pub strong: BTreeSet<String>,
    pub weak: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
    /// Those of the names that are variables, and not functions.
    pub variables: BTreeSet<String>,
    /// The weak references, which are null unless the link has a definition for another reason.
    pub optional: BTreeSet<String>,
    /// The named sections that hold its variables.
    pub sections: BTreeSet<String>,
    /// The shared variables, and the functions of other files, that the file's constructors and
    /// destructors can reach, if it has any.
    pub start_up: Option<BTreeSet<String>>,
}

impl Symbols {
    /// Reads a file of the user's.
    pub fn of(path: &Path) -> Result<Self, LoadError> {
        Ok(Self::in_module(&read(
            &input::context_for(&[path]),
            &[path],
        )?))
    }

    /// Reads a file that a compiler has just made, which needs no check and is much faster.
    pub fn of_trusted(path: &Path) -> Result<Self, LoadError> {
        let (context, file) = (input::context_for(&[path]), InputFile::open(path)?);
        let mut symbols = Self::default();
        for member in file.members()? {
            symbols.add(&Self::in_module(&input::read_trusted(&context, &member)?));
        }
        Ok(symbols)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.strong.contains(name) || self.weak.contains(name)
    }

    /// Becomes the symbols of the two files linked.
    pub fn add(&mut self, other: &Self) {
        if self.triple.is_empty() {
            self.triple.clone_from(&other.triple);
        }
        self.strong.extend(other.strong.iter().cloned());
        self.weak.extend(other.weak.iter().cloned());
        self.variables.extend(other.variables.iter().cloned());
        self.optional.extend(other.optional.iter().cloned());
        self.sections.extend(other.sections.iter().cloned());
        if let Some(reached) = &other.start_up {
            (self.start_up.get_or_insert_default()).extend(reached.iter().cloned());
        }
        self.undefined.retain(|name| !other.defines(name));
        let open = other.undefined.iter().filter(|name| !self.defines(name));
        let open: Vec<_> = open.cloned().collect();
        self.undefined.extend(open);
    }

    fn in_module(module: &Module) -> Self {
        let mut symbols = Self {
            triple: module.triple(),
            sections: (module.variables().map(Value::section))
                .filter(|section| !section.is_empty() && section != "llvm.metadata")
                .collect(),
            start_up: reached_at_start_up(module),
            ..Self::default()
        };
        for global in module.globals() {
            let set = match global.linkage() {
                _ if global.is_local() || global.name().starts_with("llvm.") => continue,
                Linkage::LLVMExternalWeakLinkage => &mut symbols.optional,
                Linkage::LLVMAvailableExternallyLinkage => &mut symbols.undefined,
                _ if global.is_declaration() => &mut symbols.undefined,
                Linkage::LLVMExternalLinkage => &mut symbols.strong,
                _ => &mut symbols.weak,
            };
            set.insert(global.name().into_owned());
            if global.is_variable() {
                symbols.variables.insert(global.name().into_owned());
            }
        }
        symbols
    }
}

fn reached_at_start_up(module: &Module) -> Option<BTreeSet<String>> {
    let (mut references, mut reached) = (link::References::default(), None);
    (module.variables().filter(|list| lists_start_up_code(*list)))
        .for_each(|list| references.add(list));
    while let Some(global) = references.next_global() {
        references.add_definition(global);
        let names: &mut BTreeSet<_> = reached.get_or_insert_default();
        let is_state = global.is_variable() && !global.is_local() && !global.is_read_only();
        if (is_state || global.is_declaration()) && !global.name().starts_with("llvm.") {
            names.insert(global.name().into_owned());
        }
    }
    reached
}

/// A hash of what a file that a compiler has just made means, whatever directory it was made in.
pub fn fingerprint(path: &Path) -> Result<u64, LoadError> {
    let context = input::context_for(&[path]);
    let module = read(&context, &[path])?;
    module.strip_debug_info();
    module.clear_source_name();
    Ok(BuildHasherDefault::<DefaultHasher>::default().hash_one(module.to_text()))
}

pub struct Combined {
    /// The contents of a file that [`load`](crate::load) reads.
    pub module: Vec<u8>,
    /// For the user, each without the `KLEE: WARNING: ` in front.
    pub warnings: Vec<String>,
}

/// Links the files into one module. A definition in a harness wins over the program's, unless it
/// is weak.
pub fn combine<'h>(
    files: &[&Path],
    harnesses: impl IntoIterator<Item = &'h Path>,
) -> Result<Combined, LoadError> {
    let context = input::context_for(files);
    let mut program = read(&context, files)?;
    for harness in harnesses {
        let harness = read(&context, &[harness])?;
        // It passes no enum or wide character, so it suits firmware with any size of those.
        harness.drop_flags();
        harness.set_layout_text(&program.layout_text());
        for function in harness.defined_functions() {
            function.add_attribute(RUNTIME_ATTRIBUTE);
            make_way(&program, function);
        }
        program = merge(&context, vec![program, harness])?;
    }
    Ok(Combined {
        module: contents_of(&program),
        warnings: context.take_warnings(),
    })
}

/// Links the files into one module that offers only `entry`, so that it can be linked with another
/// version of the same program.
pub fn isolate(files: &[&Path], entry: &str) -> Result<Vec<u8>, LoadError> {
    let context = input::context_for(files);
    let program = read(&context, files)?;
    for global in program.globals() {
        if is_own(global) && global.name() != entry && !global.name().starts_with("llvm.") {
            global.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    Ok(program.to_bitcode())
}

/// Gives the part of a [combined](combine) module that the symbols which `is_root` chooses can reach.
/// The rest is not even read, so this and loading the part take much less time than loading the whole.
pub fn slice(path: &Path, is_root: impl Fn(&str) -> bool) -> Result<Vec<u8>, LoadError> {
    let (context, file) = (input::context_for(&[path]), InputFile::open(path)?);
    let mut part = context.empty_module();
    for member in file.members()? {
        let whole = input::read_trusted(&context, &member)?;
        for global in whole.globals() {
            let is_listed = global.name().starts_with("llvm.")
                || global.is_variable() && !global.section().is_empty();
            // LLVM's linker copies a local symbol only if something refers to it.
            if is_own(global) && !is_listed && !is_root(&global.name()) {
                global.set_linkage(Linkage::LLVMInternalLinkage);
            }
        }
        part.set_triple(&whole.triple());
        part.set_layout_text(&whole.layout_text());
        part.absorb(whole).map_err(LoadError::Transform)?;
    }
    Ok(contents_of(&part))
}

/// The linked files as text, without debug information, and with local numbers and pointers in
/// registers. A use of one that is not set stays visible, as a load from [`UNSET`].
pub fn promoted_text(files: &[&Path]) -> Result<String, LoadError> {
    let context = input::context_for(files);
    let mut program = read(&context, files)?;
    program.strip_debug_info();
    let unset = program.declare(UNSET, context.void().function(&[]));
    let is_slot = |it: &Value| it.opcode() == Some(Opcode::LLVMAlloca);
    for function in program.defined_functions() {
        for pair in Vec::from_iter(function.instructions()).windows(2) {
            let slot = match pair[0].calls("llvm.lifetime.") {
                true => pair[0].operand(1),
                false => pair[0],
            };
            let ty = Some(slot).filter(is_slot).map(Value::allocated_type);
            if let Some(ty) = ty.filter(|it| {
                matches!(
                    it.kind(),
                    TypeKind::Integer(_) | TypeKind::Float(_) | TypeKind::Pointer
                )
            }) {
                let builder = Builder::before(&context, pair[1]);
                builder.store(builder.load(ty, unset), slot);
            }
        }
    }
    (program.run_passes("mem2reg", false)).map_err(LoadError::Transform)?;
    Ok(program.to_text())
}

fn is_own(global: Value) -> bool {
    !global.is_declaration() && global.linkage() != Linkage::LLVMAvailableExternallyLinkage
}

/// Only text keeps an older compiler's alignment of `i128`.
fn contents_of(module: &Module) -> Vec<u8> {
    match module.layout_text().contains(I128_ALIGNMENT) {
        true => module.to_bitcode(),
        false => module.to_text().into_bytes(),
    }
}

fn read<'c>(context: &'c Context, files: &[&Path]) -> Result<Module<'c>, LoadError> {
    let mut modules = Vec::new();
    for path in files {
        let file = InputFile::open(path)?;
        for member in file.members()? {
            modules.push(input::read_untrusted(context, &member, true)?);
        }
    }
    merge(context, modules)
}

/// Prepares `program` for a function of the harness.
fn make_way(program: &Module, function: Value) {
    let name = function.name();
    if let Some(replaced) = name.strip_prefix(REPLACEMENT_PREFIX) {
        if let Some(replaced) = program.global(replaced).filter(|old| old.is_function()) {
            link::redirect_uses(replaced, program.declare(&name, replaced.value_type()));
        }
    } else if function.linkage() == Linkage::LLVMExternalLinkage
        && let Some(rival) = program.global(&name).filter(|old| !old.is_declaration())
    {
        rival.set_linkage(Linkage::LLVMInternalLinkage);
    }
}
