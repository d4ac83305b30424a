//! Gives every function, variable and addressed label its address.
//!
//! Invariant: unless the user moves them, code and constants lie close enough together for 32-bit
//! relative pointers.

use index_vec::IndexVec;
use klee_basic::Width;
use rustc_hash::FxHashMap;

use super::address_space;
use super::body::hazard_checked_by;
use crate::llvm::{Block, DataLayout, Linkage, Module, Value, ValueKind};
use crate::{LoadConfig, LoadError};
use klee_ir::{AddressSpace, Constant, ConstantKind, FunctionId, GlobalId};

const FUNCTION_SPACING: u64 = 16;
/// The least distance between two variables, so that a small overrun hits neither.
const GAP: u64 = 32;
const PAGE_SIZE: u64 = 4096;

pub struct Symbols {
    pub address_space: AddressSpace,
    pub functions: IndexVec<FunctionId, Value>,
    pub variables: IndexVec<GlobalId, Value>,
    places: FxHashMap<Value, (u64, Symbol)>,
    function_names: FxHashMap<String, FunctionId>,
    labels: FxHashMap<Block, u64>,
    first_label: u64,
}

#[derive(Clone, Copy)]
enum Symbol {
    Function(FunctionId),
    Variable(GlobalId),
}

impl Symbols {
    pub fn new(
        module: &Module,
        layout: &DataLayout,
        config: &LoadConfig,
    ) -> Result<Self, LoadError> {
        let mut symbols = Self {
            address_space: address_space::arrange(
                layout.pointer_width(),
                &config.region_starts,
                &address_space::device_ranges(module, config),
            )?,
            functions: IndexVec::new(),
            variables: IndexVec::new(),
            places: FxHashMap::default(),
            function_names: FxHashMap::default(),
            labels: FxHashMap::default(),
            first_label: 0,
        };
        symbols.place_functions(module, config);
        symbols.place_variables(module, layout)?;
        Ok(symbols)
    }

    fn place_functions(&mut self, module: &Module, config: &LoadConfig) {
        // The engine unwinds by the clauses of landing pads, and calls no personality.
        let is_only_personality = |function: Value| {
            function.is_declaration()
                && function.users().next().is_some()
                && function.users().all(Value::is_function)
        };
        let is_null = |function: &Value| {
            function.linkage() == Linkage::LLVMExternalWeakLinkage
                && !config
                    .engine_functions
                    .iter()
                    .any(|name| *name == function.name())
        };
        let mut functions: Vec<_> = (module.functions())
            .filter(|&function| !function.is_intrinsic() && !is_only_personality(function))
            .filter(|&function| !function.is_declaration() || hazard_checked_by(function).is_none())
            .collect();
        functions.sort_by_key(|function| !is_null(function));
        let mut next = self.address_space.functions.start;
        for function in functions {
            let id = self.functions.push(function);
            let address = if is_null(&function) { 0 } else { next };
            self.places
                .insert(function, (address, Symbol::Function(id)));
            self.function_names.insert(function.name().into_owned(), id);
            next += FUNCTION_SPACING;
        }
        for alias in module.aliases() {
            if let Some(id) = self.function_id(alias) {
                self.function_names.insert(alias.name().into_owned(), id);
            }
        }
        self.first_label = next;
    }

    fn place_variables(&mut self, module: &Module, layout: &DataLayout) -> Result<(), LoadError> {
        let exists = |variable: &Value| variable.linkage() != Linkage::LLVMExternalWeakLinkage;
        let (constants, writable): (Vec<_>, Vec<_>) = module
            .variables()
            .filter(exists)
            .partition(|variable| variable.is_read_only());
        let space = self.address_space.clone();
        let mut groups = [(space.constants, constants), (space.globals, writable)];
        groups.sort_by_key(|(region, _)| region.start.wrapping_sub(space.heap.start));
        let mut next = 0;
        for (region, group) in groups {
            if !(region.start..=region.end).contains(&next) {
                next = region.start + GAP;
            }
            for variable in group {
                let ty = variable.value_type();
                let align = variable.alignment().max(layout.align_of(ty)).max(8);
                let address = next.next_multiple_of(align.into());
                next = address
                    .saturating_add(layout.size_of(ty))
                    .saturating_add(GAP);
                if next > region.end {
                    return Err(LoadError::GlobalTooLarge(variable.name().into_owned()));
                }
                let id = self.variables.push(variable);
                self.places
                    .insert(variable, (address, Symbol::Variable(id)));
            }
            next = next.next_multiple_of(PAGE_SIZE);
        }
        Ok(())
    }

    /// Zero for a weak symbol that nothing defines.
    pub fn address_of(&self, global: Value) -> u64 {
        self.places.get(&global).map_or(0, |&(address, _)| address)
    }

    pub fn pointer_to(&self, global: Value, width: Width) -> Constant {
        Constant {
            bits: klee_basic::BitVec::new(width, self.address_of(global)),
            kind: match self.places.get(&global) {
                Some(&(_, Symbol::Variable(id))) => ConstantKind::Pointer(id),
                _ => ConstantKind::Plain,
            },
        }
    }

    /// The function that `value` is, or is an alias of.
    pub fn function_id(&self, value: Value) -> Option<FunctionId> {
        match self.places.get(&value.without_aliases())? {
            &(_, Symbol::Function(id)) => Some(id),
            (_, Symbol::Variable(_)) => None,
        }
    }

    pub fn variable_id(&self, value: Value) -> Option<GlobalId> {
        match self.places.get(&value)? {
            &(_, Symbol::Variable(id)) => Some(id),
            (_, Symbol::Function(_)) => None,
        }
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.function_names.get(name).copied()
    }

    pub fn label_address(&mut self, block: Block) -> u64 {
        let next = self.first_label + self.labels.len() as u64;
        *self.labels.entry(block).or_insert(next)
    }
}

pub fn is_address_taken(function: Value) -> bool {
    function.users().any(|user| match user.kind() {
        ValueKind::LLVMGlobalAliasValueKind => is_address_taken(user),
        ValueKind::LLVMBlockAddressValueKind | ValueKind::LLVMFunctionValueKind => false,
        _ => {
            user.callee() != Some(function) || user.arguments().any(|argument| argument == function)
        }
    })
}
