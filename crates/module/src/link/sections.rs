//! Defines `__start_NAME` and `__stop_NAME`, as a linker does for a section with a C name.
//!
//! Invariant: the section's variables become one object, so a pointer can walk from one to the next.

use std::collections::BTreeSet;

use crate::lists::drop_linker_lists;
use crate::llvm::{Linkage, Module, Value};

const BOUNDS: [&str; 2] = ["__start_", "__stop_"];

pub fn define_section_bounds(module: &Module) {
    let section_of = |bound: Value| {
        let name = bound.name();
        let section = BOUNDS.iter().find_map(|prefix| name.strip_prefix(prefix));
        section.map(String::from)
    };
    let undefined = module.variables().filter(|it| it.is_declaration());
    for section in BTreeSet::from_iter(undefined.filter_map(section_of)) {
        let is_member = |global: &Value| !global.is_declaration() && global.section() == section;
        let members = Vec::from_iter(module.variables().filter(is_member));
        // Code has no bytes here, and each thread has its own copy of a thread-local variable.
        if module.functions().any(|it| is_member(&it))
            || members.iter().any(|it| it.is_thread_local())
        {
            continue;
        }
        // The lists may name only globals, which the members are about to stop being.
        drop_linker_lists(module);
        let ends = join(module, &section, &members);
        for (prefix, end) in BOUNDS.iter().zip(ends) {
            let bound = module.global(&format!("{prefix}{section}"));
            let is_defined = |bound: &Value| {
                !members.is_empty() || bound.linkage() == Linkage::LLVMExternalWeakLinkage
            };
            if let Some(bound) = bound.filter(|it| it.is_declaration() && is_defined(it)) {
                bound.replace_uses(end);
                bound.delete();
            }
        }
    }
}

/// Replaces the variables with parts of one, and gives its two ends. They are null if there are none.
fn join(module: &Module, section: &str, members: &[Value]) -> [Value; 2] {
    let (context, layout) = (module.context, module.data_layout());
    if members.is_empty() {
        return [context.pointer().zero(); 2];
    }
    let byte = context.integer(8);
    let (mut fields, mut offsets, mut size, mut most_aligned) = (vec![], vec![], 0_u64, 1);
    for member in members {
        let align = match member.alignment() {
            0 => layout.align_of(member.value_type()),
            stated => stated,
        };
        let offset = size.next_multiple_of(align.into());
        fields.push(byte.array_of(&vec![byte.zero(); (offset - size) as usize]));
        fields.extend(member.definition());
        offsets.push(offset);
        size = offset + layout.size_of(member.value_type());
        most_aligned = most_aligned.max(align);
    }
    let is_read_only = members.iter().all(|member| member.is_read_only());
    let contents = context.structure(&fields, true);
    let whole = module.define_variable(&format!("section.{section}"), contents, is_read_only);
    whole.set_linkage(Linkage::LLVMInternalLinkage);
    whole.set_alignment(most_aligned);
    for (member, offset) in members.iter().zip(offsets) {
        member.replace_uses(context.offset(whole, offset));
        member.delete();
    }
    [whole, context.offset(whole, size)]
}
