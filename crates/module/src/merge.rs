//! Joins whole modules with LLVM's linker.

use crate::error::{LoadError, first_line};
use crate::llvm::{Context, Module};

/// Links `modules` into one. Each step costs as much as its destination is large, so they are
/// joined as a tree and not one by one.
pub fn merge<'c>(
    context: &'c Context,
    mut modules: Vec<Module<'c>>,
) -> Result<Module<'c>, LoadError> {
    const FAN_IN: usize = 8;
    loop {
        let mut parts = std::mem::take(&mut modules).into_iter().peekable();
        while let Some(first) = parts.peek() {
            // A module with unread bodies cannot be a destination.
            let mut group = context.empty_module();
            group.set_triple(&first.triple());
            group.set_layout_text(&first.layout_text());
            for part in parts.by_ref().take(FAN_IN) {
                absorb(&mut group, part)?;
            }
            modules.push(group);
        }
        if modules.len() <= 1 {
            return Ok(modules.pop().unwrap_or_else(|| context.empty_module()));
        }
    }
}

pub fn absorb<'c>(into: &mut Module<'c>, part: Module<'c>) -> Result<(), LoadError> {
    (into.absorb(part)).map_err(|reason| LoadError::Link(first_line(&reason)))
}
