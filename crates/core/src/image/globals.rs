//! The contents that a global starts with.

use klee_basic::Width;
use klee_ir::Global;
use klee_memory::{Object, Origin};

/// Makes a zeroed object a copy of the global as the program starts with it.
pub(crate) fn initialise(object: &mut Object, global: &Global, pointer_width: Width) {
    object.is_read_only = global.is_constant;
    let Some(initialiser) = &global.initialiser else {
        return;
    };
    for (offset, bytes) in &initialiser.runs {
        object.contents.store_bytes(*offset, bytes);
    }
    for (offset, target) in &initialiser.pointers {
        object.contents.mark_pointer(
            *offset,
            (pointer_width / 8).into(),
            Origin::of_global(*target),
        );
    }
}
