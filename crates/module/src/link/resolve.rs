//! Decides which library members are needed, and which definition each symbol gets.
//!
//! Invariant: only code that the roots can reach asks for a symbol. The program's definition wins;
//! among libraries a strong one beats a weak one, and then the earlier library wins.

use rustc_hash::{FxHashMap, FxHashSet};

use super::library::OpenLibrary;
use super::{References, exports, replace_with_declaration};
use crate::error::{FileProblem, LoadError};
use crate::llvm::{Linkage, Module, RUNTIME_ATTRIBUTE, Value, ValueKind};
use crate::lower::library_function_for;
use crate::{LoadConfig, Messages, lists};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Engine,
    Program,
    Library { is_weak: bool, position: usize },
}

/// Which libraries a reference may pull a member from.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    None,
    Runtime,
    All,
}

#[derive(Default)]
struct Symbol {
    /// The best definition so far. The engine's have no value.
    definition: Option<(Rank, Option<Value>)>,
    is_referenced: bool,
    searched: Reach,
}

pub struct Resolver<'r, 'f, 'c> {
    program: &'r Module<'c>,
    libraries: Vec<OpenLibrary<'f, 'c>>,
    /// The members to link, each with whether it belongs to the runtime.
    members: Vec<(Module<'c>, bool)>,
    symbols: FxHashMap<Vec<u8>, Symbol>,
    references: References,
    entered: FxHashSet<Value>,
    /// The weak references of the user's code.
    own_weak_references: FxHashSet<Value>,
    messages: &'r mut Messages,
}

impl<'r, 'f, 'c> Resolver<'r, 'f, 'c> {
    pub fn new(
        program: &'r Module<'c>,
        libraries: Vec<OpenLibrary<'f, 'c>>,
        engine_functions: &[&str],
        messages: &'r mut Messages,
    ) -> Self {
        let mut resolver = Self {
            program,
            libraries,
            members: Vec::new(),
            symbols: FxHashMap::default(),
            references: References::default(),
            entered: FxHashSet::default(),
            own_weak_references: weak_references(program).collect(),
            messages,
        };
        for name in engine_functions {
            resolver.define(name.as_bytes(), Rank::Engine, None);
        }
        resolver.add_module(program, |_| Rank::Program);
        resolver
    }

    /// Follows references from `roots` to a fixed point. Gives the members, ready for LLVM's linker.
    pub fn resolve<'n>(
        mut self,
        roots: impl Iterator<Item = &'n String>,
        config: &LoadConfig,
    ) -> Result<Vec<Module<'c>>, LoadError> {
        self.follow_all(roots)?;
        if !config.start_up_on_demand || self.members.iter().any(|&(_, is_runtime)| is_runtime) {
            self.follow_all(config.start_up.iter())?;
        }
        self.libraries.drain(..).try_for_each(OpenLibrary::close)?;
        let members = std::mem::take(&mut self.members).into_iter();
        Ok(members
            .map(|(member, is_runtime)| self.keep_winners(member, is_runtime))
            .collect())
    }

    fn follow_all<'n>(&mut self, roots: impl Iterator<Item = &'n String>) -> Result<(), LoadError> {
        for root in roots {
            self.refer_to(root.as_bytes(), Reach::All)?;
        }
        while let Some(global) = self.references.next_global() {
            self.follow(global)?;
        }
        Ok(())
    }

    fn follow(&mut self, global: Value) -> Result<(), LoadError> {
        if global.is_function() && global.is_intrinsic() {
            return match library_function_for(global, self.program.context) {
                Some((name, _)) => self.refer_to(name.as_bytes(), Reach::All),
                None => Ok(()),
            };
        }
        if global.is_local() || global.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            self.enter(global);
        }
        if global.is_local() {
            return Ok(());
        }
        // Natively a weak reference pulls in no member of an archive, but it does find what a
        // shared library defines, and those are what the runtime stands for.
        let reach = match global.linkage() {
            _ if self.own_weak_references.contains(&global) => Reach::Runtime,
            Linkage::LLVMExternalWeakLinkage => Reach::None,
            _ => Reach::All,
        };
        self.refer_to(global.name_bytes(), reach)
    }

    /// Notes that the definition of `global` itself is needed, whatever its name resolves to.
    fn enter(&mut self, global: Value) {
        if !self.entered.insert(global) {
            return;
        }
        let is_alias = global.kind() == ValueKind::LLVMGlobalAliasValueKind;
        match global
            .definition()
            .filter(|target| is_alias && target.is_global())
        {
            Some(target) => self.enter(target),
            None => self.references.add_definition(global),
        }
    }

    fn refer_to(&mut self, name: &[u8], reach: Reach) -> Result<(), LoadError> {
        let symbol = self.symbols.entry(name.to_vec()).or_default();
        symbol.is_referenced = true;
        if reach > symbol.searched {
            symbol.searched = reach;
            let earlier_libraries = match symbol.definition {
                Some((Rank::Engine | Rank::Program, _)) => 0,
                Some((Rank::Library { position, .. }, _)) => position,
                None => self.libraries.len(),
            };
            let mut candidates = self.libraries[..earlier_libraries].iter();
            let offers = |library: &OpenLibrary| {
                (reach == Reach::All || library.is_runtime) && library.defines(name)
            };
            if let Some(position) = candidates.position(offers) {
                self.pull(position, name)?;
            }
        }
        if let Some((_, Some(definition))) = self.symbols[name].definition {
            self.enter(definition);
        }
        Ok(())
    }

    fn pull(&mut self, position: usize, name: &[u8]) -> Result<(), LoadError> {
        let library = &mut self.libraries[position];
        let Some(member) = library.take_member(name)? else {
            return Ok(());
        };
        let is_runtime = library.is_runtime;
        if member.data_layout().pointer_width() != self.program.data_layout().pointer_width() {
            let (file, triple) = (&library.file.name, member.triple());
            if !is_runtime {
                let reason = "has another pointer size than the program's".to_owned();
                return Err(FileProblem::Target { triple, reason }.in_file(file));
            }
            let name = name.escape_ascii();
            let warning = format!("not linking {name} from {file}, which is built for '{triple}'");
            self.messages.warnings.push(warning);
            return Ok(());
        }
        self.add_module(&member, |global| Rank::Library {
            is_weak: global.linkage() != Linkage::LLVMExternalLinkage,
            position,
        });
        if !is_runtime {
            self.own_weak_references.extend(weak_references(&member));
        }
        self.members.push((member, is_runtime));
        Ok(())
    }

    fn add_module(&mut self, module: &Module, rank: impl Fn(Value) -> Rank) {
        for global in exports(module) {
            self.define(global.name_bytes(), rank(global), Some(global));
        }
        for list in module
            .variables()
            .filter(|&variable| lists::lists_start_up_code(variable))
        {
            self.enter(list);
        }
    }

    fn define(&mut self, name: &[u8], rank: Rank, global: Option<Value>) {
        let symbol = self.symbols.entry(name.to_vec()).or_default();
        if symbol.definition.is_none_or(|(best, _)| rank < best) {
            symbol.definition = Some((rank, global));
            if let Some(global) = global.filter(|_| symbol.is_referenced) {
                self.enter(global);
            }
        }
    }

    /// Leaves `member` exporting just the definitions that won, so that the order of linking does
    /// not matter and the linker skips the rest.
    fn keep_winners(&self, member: Module<'c>, is_runtime: bool) -> Module<'c> {
        lists::drop_linker_lists(&member);
        for global in member.globals().collect::<Vec<_>>() {
            if is_runtime && global.is_function() && self.entered.contains(&global) {
                global.add_attribute(RUNTIME_ATTRIBUTE);
            }
            if global.is_local() {
                global.set_linkage(global.linkage());
            }
        }
        for global in exports(&member).collect::<Vec<_>>() {
            let symbol = &self.symbols[global.name_bytes()];
            if !symbol.is_referenced {
                global.set_linkage(Linkage::LLVMInternalLinkage);
            } else if symbol
                .definition
                .is_some_and(|(_, best)| best == Some(global))
            {
                global.set_linkage(Linkage::LLVMExternalLinkage);
            } else {
                replace_with_declaration(&member, global);
            }
        }
        member
    }
}

fn weak_references(module: &Module) -> impl Iterator<Item = Value> + use<> {
    (module.globals()).filter(|global| global.linkage() == Linkage::LLVMExternalWeakLinkage)
}
