//! Copies what reports need from the debug information into plain data.
//!
//! Invariant: a fact that the module has and that cannot be read gives a warning.

mod inputs;
mod types;

use std::iter::successors;
use std::sync::Arc;

use klee_ir::{
    DebugInfo, InlinedCallId, Position, Program, Scope, ScopeId, ScopedLocation, SourceFile,
    Variable,
};
use rustc_hash::FxHashMap;

use super::symbols::Symbols;
use crate::Messages;
use crate::llvm::{
    DebugFile, DebugNode, Facts, LocationNode, Module, NodeKind, Opcode, Value, VariableRecord,
};

/// The longest chain of scopes or of inlined calls that is followed, which also ends any cycle.
const MAX_CHAIN: usize = 256;

/// The variable at each address that a function's records name.
type Locals = FxHashMap<Value, DebugNode>;

/// `program` must have its sites and its globals already.
pub fn read(
    module: &Module,
    symbols: &Symbols,
    program: &Program,
    messages: &mut Messages,
) -> DebugInfo {
    let mut reader = Reader::default();
    let mut unreadable = Vec::new();
    for &function in &symbols.functions {
        reader.read_function(function);
        unreadable.extend(std::mem::take(&mut reader.has_failed).then_some(function));
    }
    for (id, &global) in symbols.variables.iter_enumerated() {
        let variable = (global.described_variable()).and_then(|node| reader.variable(node));
        reader.info.globals.extend(variable.map(|it| (id, it)));
        unreadable.extend(std::mem::take(&mut reader.has_failed).then_some(global));
    }
    if let [first, others @ ..] = &unreadable[..] {
        let others = match others.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        messages.warnings.push(format!(
            "cannot read all debug information of {}{others}; reports may lack names and inlined \
             calls there",
            first.name()
        ));
    }
    DebugInfo {
        symbolic_calls: inputs::symbolic_calls(module, symbols, program),
        ..reader.info
    }
}

/// The name of each parameter of `function`: that in the IR, or else that in the source.
pub fn parameter_names(function: Value, uses_source: bool) -> Vec<String> {
    let mut names = Vec::from_iter(function.parameters().map(|it| it.name().into_owned()));
    let subprogram = function.subprogram();
    let Some(subprogram) = subprogram.filter(|_| uses_source && names.contains(&String::new()))
    else {
        return names;
    };
    let recorded = function
        .variable_records()
        .into_iter()
        .map(|it| it.variable);
    let variables = subprogram.facts().list().flatten().chain(recorded);
    let is_parameter = |it: &Facts| it.argument != 0 && it.scope() == Some(subprogram);
    let parameters = Vec::from_iter(variables.map(DebugNode::facts).filter(is_parameter));
    // The numbers are the source's, which the calling convention may have changed.
    if parameters.iter().map(|it| it.argument as usize).max() == Some(names.len()) {
        for parameter in parameters {
            let name = &mut names[parameter.argument as usize - 1];
            if name.is_empty() {
                *name = parameter.name().unwrap_or_default();
            }
        }
    }
    names
}

fn locals(function: Value) -> Locals {
    let mut locals = Locals::default();
    for VariableRecord { variable, address } in function.variable_records() {
        if let Some(address) = address {
            locals.entry(address).or_insert(variable);
        }
    }
    locals
}

#[derive(Default)]
struct Reader {
    info: DebugInfo,
    files: FxHashMap<DebugFile, Arc<SourceFile>>,
    scopes: FxHashMap<DebugNode, ScopeId>,
    inlined_calls: FxHashMap<LocationNode, InlinedCallId>,
    /// Whether something of the current function or global could not be read.
    has_failed: bool,
}

impl Reader {
    fn read_function(&mut self, function: Value) {
        let locals = locals(function);
        for instruction in function.instructions() {
            let node = instruction.scoped_location();
            let location = node.and_then(|node| self.location(node, 0));
            let site = self.info.sites.push(location);
            if instruction.opcode() == Some(Opcode::LLVMAlloca)
                && let Some(variable) = locals.get(&instruction).and_then(|it| self.variable(*it))
            {
                self.info.locals.insert(site, variable);
            }
        }
    }

    /// Notes that `fact` is missing, if it is.
    fn require<T>(&mut self, fact: Option<T>) -> Option<T> {
        self.has_failed |= fact.is_none();
        fact
    }

    fn location(&mut self, node: LocationNode, depth: usize) -> Option<ScopedLocation> {
        let scope = node.scope().filter(|_| depth < MAX_CHAIN);
        let scope = scope.and_then(|scope| self.scope(scope));
        Some(ScopedLocation {
            scope: self.require(scope)?,
            line: node.line(),
            column: node.column(),
            inlined_at: (node.inlined_at()).and_then(|call| self.inlined_call(call, depth + 1)),
        })
    }

    fn inlined_call(&mut self, call: LocationNode, depth: usize) -> Option<InlinedCallId> {
        if let Some(known) = self.inlined_calls.get(&call) {
            return Some(*known);
        }
        let location = self.location(call, depth)?;
        let id = self.info.inlined_calls.push(location);
        self.inlined_calls.insert(call, id);
        Some(id)
    }

    fn scope(&mut self, node: DebugNode) -> Option<ScopeId> {
        if let Some(known) = self.scopes.get(&node) {
            return Some(*known);
        }
        let around = successors(Some(node.facts()), |facts| Some(facts.scope()?.facts()));
        let function = (around.take(MAX_CHAIN)).find(|it| it.kind == NodeKind::Subprogram)?;
        let scope = Scope {
            function: function.linkage_name().or_else(|| function.name())?,
            file: self.file(node.facts().file()?),
        };
        let id = self.info.scopes.push(scope);
        self.scopes.insert(node, id);
        Some(id)
    }

    fn variable(&mut self, node: DebugNode) -> Option<Variable> {
        let facts = self.require(Some(node.facts()).filter(|it| it.kind == NodeKind::Variable))?;
        // What the compiler made up has no line.
        let file = facts.file().filter(|_| facts.line != 0);
        Some(Variable {
            name: facts.name(),
            position: file.map(|file| Position {
                file: SourceFile::clone(&self.file(file)),
                line: facts.line,
                column: 0,
            }),
        })
    }

    fn file(&mut self, file: DebugFile) -> Arc<SourceFile> {
        let known = self.files.entry(file);
        Arc::clone(known.or_insert_with(|| Arc::new(file.to_source_file())))
    }
}
