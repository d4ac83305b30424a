//! What the debug information says of variables, inputs and inlined calls.
//!
//! Invariant: only reports and the names of assumptions use these facts. No check rests on them.

use std::iter::successors;
use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Form, GlobalId, Program, SiteId, SourceFile, SourceType};

index_vec::define_index_type! { pub struct ScopeId = u32; }
index_vec::define_index_type! { pub struct InlinedCallId = u32; }

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct DebugInfo {
    pub scopes: IndexVec<ScopeId, Scope>,
    /// The place of each LLVM instruction that has one.
    pub sites: IndexVec<SiteId, Option<ScopedLocation>>,
    /// The calls that an optimiser has inlined. Each refers only to calls before it.
    pub inlined_calls: IndexVec<InlinedCallId, ScopedLocation>,
    /// The variable that each `alloca` makes.
    pub locals: FxHashMap<SiteId, Variable>,
    pub globals: FxHashMap<GlobalId, Variable>,
    /// The calls that make a symbolic input, by the input's name.
    pub symbolic_calls: FxHashMap<Vec<u8>, Vec<SymbolicCall>>,
}

/// The part of a source function that lies in one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    /// The function's name as the linker knows it.
    pub function: String,
    pub file: Arc<SourceFile>,
}

/// A place in the source, with the call through which it was inlined.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ScopedLocation {
    pub scope: ScopeId,
    /// 0 for code that belongs to no one line.
    pub line: u32,
    pub column: u32,
    pub inlined_at: Option<InlinedCallId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    pub file: SourceFile,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct SourceFrame {
    /// The function's name as the linker knows it.
    pub function: String,
    pub position: Position,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// `None` for a literal.
    pub name: Option<String>,
    /// Where it is declared.
    pub position: Option<Position>,
}

/// A call of `klee_make_symbolic`, `klee_int` or `klee_range`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SymbolicCall {
    /// The type of what the call makes symbolic, if the program tells.
    pub target: Option<Arc<SourceType>>,
    pub has_computed_size: bool,
}

impl SymbolicCall {
    fn input_type(&self, size: u64) -> Option<SourceType> {
        let declared = self.target.as_ref().and_then(|ty| ty.filling(size));
        // What has a computed size is a buffer, and not one number.
        let byte = SourceType {
            bits: 8,
            form: Form::Character { is_signed: false },
        };
        declared.or_else(|| byte.array_of(size.checked_mul(8).filter(|_| self.has_computed_size)?))
    }
}

impl Program {
    /// The instruction's place, then each call that it was inlined at.
    pub fn source_frames(&self, site: SiteId) -> Vec<SourceFrame> {
        let debug = &self.debug;
        let caller = |location: &ScopedLocation| Some(debug.inlined_calls[location.inlined_at?]);
        let frame = |location: ScopedLocation| {
            let scope = &debug.scopes[location.scope];
            SourceFrame {
                function: scope.function.clone(),
                position: Position {
                    file: SourceFile::clone(&scope.file),
                    line: location.line,
                    column: location.column,
                },
            }
        };
        let innermost = debug.sites.get(site).copied().flatten();
        successors(innermost, caller).map(frame).collect()
    }

    /// The variable that the `alloca` at `site` makes.
    pub fn local_variable(&self, site: SiteId) -> Option<Variable> {
        self.debug.locals.get(&site).cloned()
    }

    pub fn global_variable(&self, global: GlobalId) -> Option<Variable> {
        self.debug.globals.get(&global).cloned()
    }

    /// The type of the `size` bytes that the input `name` was made in, if all its calls agree.
    pub fn input_type(&self, name: &[u8], size: u64) -> Option<SourceType> {
        let calls = self.debug.symbolic_calls.get(name)?;
        let mut types = calls.iter().map(|call| call.input_type(size));
        let first = types.next()??;
        types
            .all(|other| other.as_ref() == Some(&first))
            .then_some(first)
    }
}
