//! Takes the place of the linker in a build by rustc, and makes one module of a Rust program.
//!
//! Invariant: the module has the real code of every crate, std included, but for the functions
//! that `shims` lists. It has only what the harnesses and `main` can reach.

mod members;
mod shims;

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

pub use self::members::RustInput;
use self::members::{Archive, Reader};
use crate::error::LoadError;
use crate::input::{self, InputFile};
use crate::link::{References, exports};
use crate::lists;
use crate::llvm::{Linkage, Module, Value};
use crate::merge::merge;

/// What a harness's path follows in the name of its entry function (`runtime/rust/macros`).
pub const PROOF_PREFIX: &str = "__klee_proof:";
/// How the text of a `cover!` starts (`runtime/rust/kani`).
pub const COVER_PREFIX: &str = "cover satisfied: ";
const OTHER_ENTRIES: [&str; 3] = ["main", "LLVMFuzzerTestOneInput", "LLVMFuzzerInitialize"];

/// One link, as rustc asks for it.
pub struct RustLink {
    /// The files of the crate itself, in which the entry functions are looked for.
    pub objects: Vec<RustInput>,
    /// The archives, whose members are taken as they are needed.
    pub archives: Vec<RustInput>,
    /// Symbols whose members are taken in any case, for their constructors.
    pub forced: Vec<Vec<u8>>,
    /// rustc's own LLVM, if it has one.
    pub llvm_library: Option<PathBuf>,
}

pub struct RustProgram {
    pub bitcode: Vec<u8>,
    /// Each entry function, with the texts of the `cover!` statements that it may reach.
    pub entries: Vec<(String, BTreeSet<String>)>,
}

pub fn link(request: &RustLink) -> Result<RustProgram, LoadError> {
    let context = input::context_for(&Vec::from_iter(request.objects.iter().map(|it| &*it.path)));
    let open = |input: &RustInput| InputFile::open(&input.path);
    let files: Vec<_> = (request.archives.iter().map(open)).collect::<Result<_, _>>()?;
    let archives = files.iter().zip(&request.archives);
    let mut linker = Linker {
        reader: Reader {
            context: &context,
            llvm_library: request.llvm_library.as_deref(),
        },
        archives: (archives.map(|(file, input)| Archive::new(&context, file, input)))
            .collect::<Result<_, _>>()?,
        modules: Vec::new(),
        definitions: FxHashMap::default(),
        live: References::default(),
    };
    for object in &request.objects {
        for member in open(object)?.members()? {
            let module = linker.reader.read(&member, object)?;
            linker.add(module);
        }
    }
    let names = linker.definitions.keys();
    let names = names.map(|name| String::from_utf8_lossy(name).into_owned());
    let is_entry =
        |name: &String| name.starts_with(PROOF_PREFIX) || OTHER_ENTRIES.contains(&&**name);
    let entries = BTreeSet::from_iter(names.filter(is_entry));
    for name in &entries {
        linker.live.add(linker.definitions[name.as_bytes()]);
    }
    for name in &request.forced {
        linker.definition_of(name)?;
    }
    linker.follow_references()?;
    let module = merge(&context, linker.into_live_parts())?;
    let with_covers = |name: String| {
        let covers = module.global(&name).map(covers_below).unwrap_or_default();
        (name, covers)
    };
    Ok(RustProgram {
        entries: entries.into_iter().map(with_covers).collect(),
        bitcode: module.to_bitcode(),
    })
}

struct Linker<'a, 'c> {
    reader: Reader<'a, 'c>,
    archives: Vec<Archive<'a>>,
    modules: Vec<Module<'c>>,
    /// The first strong definition of each symbol, or else the first weak one.
    definitions: FxHashMap<Vec<u8>, Value>,
    live: References,
}

impl<'c> Linker<'_, 'c> {
    fn add(&mut self, module: Option<Module<'c>>) {
        let Some(module) = module else { return };
        let is_strong = |global: Value| global.linkage() == Linkage::LLVMExternalLinkage;
        for global in exports(&module) {
            let best = self.definitions.entry(global.name_bytes().to_vec());
            let best = best.or_insert(global);
            if is_strong(global) && !is_strong(*best) {
                if self.live.contains(*best) {
                    self.live.add(global);
                }
                *best = global;
            }
        }
        let start_up = module
            .variables()
            .filter(|it| lists::lists_start_up_code(*it));
        start_up.for_each(|list| self.live.add(list));
        self.modules.push(module);
    }

    /// Takes the member that defines `name`, unless one has been taken already.
    fn definition_of(&mut self, name: &[u8]) -> Result<Option<Value>, LoadError> {
        if !self.definitions.contains_key(name)
            && let Some(archive) = self.archives.iter_mut().find(|it| it.defines(name))
            && let Some(member) = archive.take(name)?
        {
            let module = self.reader.read(&member, archive.input)?;
            self.add(module);
        }
        Ok(self.definitions.get(name).copied())
    }

    fn follow_references(&mut self) -> Result<(), LoadError> {
        while let Some(global) = self.live.next_global() {
            self.live.add_definition(global);
            if !global.is_local()
                && let Some(definition) = self.definition_of(global.name_bytes())?
            {
                self.live.add(definition);
            }
        }
        Ok(())
    }

    /// LLVM's linker copies a local symbol only if something refers to it.
    fn into_live_parts(self) -> Vec<Module<'c>> {
        for module in &self.modules {
            lists::drop_linker_lists(module);
            for global in Vec::from_iter(exports(module)) {
                if self.definitions[global.name_bytes()] != global {
                    crate::link::replace_with_declaration(module, global);
                } else if self.live.contains(global) {
                    global.set_linkage(Linkage::LLVMExternalLinkage);
                } else {
                    global.set_linkage(Linkage::LLVMInternalLinkage);
                }
            }
            // Nothing refers to an entry of `.init_array`, so a local one has to be exported.
            let is_hidden = |it: &Value| it.is_local() && lists::lists_start_up_code(*it);
            for list in module.variables().filter(is_hidden) {
                list.set_name(format!("{}.{}", list.name(), self.position_of(module)));
                list.set_linkage(Linkage::LLVMExternalLinkage);
            }
        }
        self.modules
    }

    fn position_of(&self, module: &Module) -> usize {
        let mut modules = self.modules.iter();
        modules.position(|it| std::ptr::eq(it, module)).unwrap_or(0)
    }
}

fn covers_below(entry: Value) -> BTreeSet<String> {
    let (mut reached, mut covers) = (References::default(), BTreeSet::new());
    reached.add(entry);
    while let Some(global) = reached.next_global() {
        reached.add_definition(global);
        if global.is_function() {
            covers.extend(global.instructions().filter_map(message_of_cover));
        }
        let contents = global.definition().filter(|_| global.is_variable());
        let bytes = contents.as_ref().and_then(Value::as_bytes);
        let text = bytes.and_then(|it| it.strip_prefix(COVER_PREFIX.as_bytes()));
        let text = text.and_then(|it| it.strip_suffix(b"\0"));
        covers.extend(text.map(|it| String::from_utf8_lossy(it).into_owned()));
    }
    covers
}

/// The literal that the instruction gives to the function `kani::cover`, if it calls that.
fn message_of_cover(instruction: Value) -> Option<String> {
    let is_cover = |it: &Value| it.name().contains("cover") && shims::path_of(*it) == "kani::cover";
    instruction.callee().filter(is_cover)?;
    let literal = (instruction.arguments().nth(1)).filter(|it| it.is_variable())?;
    Some(String::from_utf8_lossy(literal.definition()?.as_bytes()?).into_owned())
}
