//! Which globals a definition refers to.

use rustc_hash::FxHashSet;

use crate::llvm::{Value, ValueKind};

/// A walk over definitions that meets each global once.
#[derive(Default)]
pub struct References {
    seen: FxHashSet<Value>,
    pending: Vec<Value>,
}

impl References {
    /// Makes the walk meet the globals in `constant`.
    pub fn add(&mut self, constant: Value) {
        let has_parts = constant.is_constant() && constant.operand_count() > 0;
        if (has_parts || constant.is_global()) && self.seen.insert(constant) {
            self.pending.push(constant);
        }
    }

    /// Makes the walk meet the globals in the definition of `global`, but not its personality.
    pub fn add_definition(&mut self, global: Value) {
        if global.is_function() {
            global.read_body();
            let operands = global.instructions().flat_map(Value::operands);
            operands.for_each(|operand| self.add(operand));
        } else if let Some(definition) = global.definition() {
            self.add(definition);
        }
    }

    pub fn next_global(&mut self) -> Option<Value> {
        while let Some(constant) = self.pending.pop() {
            match constant.kind() {
                _ if constant.is_global() => return Some(constant),
                ValueKind::LLVMBlockAddressValueKind => self.add(constant.operand(0)),
                _ => constant.operands().for_each(|operand| self.add(operand)),
            }
        }
        None
    }

    pub fn contains(&self, global: Value) -> bool {
        self.seen.contains(&global)
    }
}
