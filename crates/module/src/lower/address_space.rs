//! Where code, constants, variables, the heap and the stack lie.
//!
//! Invariant: the regions are disjoint, but that constants and variables may share one.

use std::ops::Range;

use klee_basic::Width;

use crate::{LoadError, RegionStarts};
use klee_ir::AddressSpace;

/// The usual regions, moved to `starts`. Each ends early if it would run into another.
pub fn arrange(pointer_width: Width, starts: &RegionStarts) -> Result<AddressSpace, LoadError> {
    let mut space = usual(pointer_width);
    let last_address = klee_basic::word::mask(pointer_width);
    let code = space.functions.clone();
    let mut regions = [
        ("constants", &mut space.constants, starts.constants),
        ("globals", &mut space.globals, starts.globals),
        ("heap", &mut space.heap, starts.heap),
        ("stack", &mut space.stack, starts.stack),
    ];
    for (_, region, start) in &mut regions {
        if let Some(start) = *start {
            **region = start..start.saturating_add(region.end - region.start);
        }
    }
    let taken = regions.each_ref().map(|(_, region, _)| region.start);
    for (position, (name, region, _)) in regions.into_iter().enumerate() {
        let start = region.start;
        let is_shared = position > 1 && taken[..position].contains(&start);
        if is_shared || code.contains(&start) || start >= last_address {
            return Err(LoadError::RegionStart { name, start });
        }
        let later = (taken.into_iter().chain([code.start, last_address])).filter(|at| *at > start);
        region.end = later.fold(region.end, u64::min);
    }
    Ok(space)
}

fn usual(pointer_width: Width) -> AddressSpace {
    let space = |functions, globals: Range<u64>, heap, stack| AddressSpace {
        functions,
        constants: globals.clone(),
        globals,
        heap,
        stack,
    };
    match pointer_width {
        32 => space(
            0x0800_0000..0x1000_0000,
            0x1000_0000..0x4000_0000,
            0x4000_0000..0xA000_0000,
            0xA000_0000..0xFF00_0000,
        ),
        _ => space(
            0x1000_0000_0000..0x1000_1000_0000,
            0x1000_1000_0000..0x1800_0000_0000,
            0x1800_0000_0000..0x3000_0000_0000,
            0x3000_0000_0000..0x4800_0000_0000,
        ),
    }
}
