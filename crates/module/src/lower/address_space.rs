//! Where code, constants, variables, the heap and the stack lie.
//!
//! Invariant: the regions are disjoint, but that constants and variables may share one.

use std::ops::Range;

use klee_basic::Width;

use crate::input::Architecture;
use crate::llvm::{Module, Opcode, Value};
use crate::{LoadConfig, LoadError, RegionStarts};
use klee_ir::AddressSpace;

/// The usual regions, moved to `starts`. Each ends early if it would run into another.
pub fn arrange(
    pointer_width: Width,
    starts: &RegionStarts,
    registers: &[Range<u64>],
) -> Result<AddressSpace, LoadError> {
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
    let AddressSpace {
        functions,
        constants,
        globals,
        heap,
        stack,
    } = &mut space;
    for region in [functions, constants, globals, heap, stack] {
        *region = widest_gap(region, registers);
    }
    match registers.iter().find(|it| it.end - 1 > last_address) {
        Some(range) => Err(LoadError::RegionStart {
            name: "registers",
            start: range.start,
        }),
        None => Ok(space),
    }
}

/// The addresses that no object of the engine's may have: those of `--mmio`, those that the program
/// declares by constants, and where a 32-bit microcontroller has its peripherals.
pub fn device_ranges(module: &Module, config: &LoadConfig) -> Vec<Range<u64>> {
    let mut ranges = config.registers.clone();
    if Architecture::of(module) == Architecture::Embedded32 {
        ranges.extend([0x4000_0000..0x6000_0000, 0xE000_0000..0xF000_0000]);
    }
    let number = |value: Value| match value.opcode() {
        Some(Opcode::LLVMIntToPtr) => value.operand(0).literal(),
        _ => value.literal(),
    };
    let calls = module
        .global("klee_define_fixed_object")
        .into_iter()
        .flat_map(Value::users);
    let calls = calls.filter(|it| it.is_instruction() && it.calls("klee_define_fixed_object"));
    let declared = calls.filter_map(|call| {
        let mut arguments = call.arguments().map(number);
        let (start, size) = (arguments.next()??.low_u64(), arguments.next()??.low_u64());
        Some(start..start.checked_add(size)?).filter(|it| !it.is_empty() && it.end <= 1 << 32)
    });
    ranges.extend(declared);
    ranges
}

/// The largest part of `region` that keeps clear of all `registers`.
fn widest_gap(region: &Range<u64>, registers: &[Range<u64>]) -> Range<u64> {
    /// An access that just misses a register must not hit an object.
    const MARGIN: u64 = 1 << 20;
    let mut gaps = vec![region.clone()];
    for range in registers {
        let start = range.start.saturating_sub(MARGIN) / MARGIN * MARGIN;
        let end = range.end.saturating_add(2 * MARGIN) / MARGIN * MARGIN;
        let split = |gap: &Range<u64>| [gap.start..gap.end.min(start), gap.start.max(end)..gap.end];
        gaps = gaps
            .iter()
            .flat_map(split)
            .filter(|gap| !gap.is_empty())
            .collect();
    }
    let widest = gaps.into_iter().max_by_key(|gap| gap.end - gap.start);
    widest.unwrap_or_else(|| region.clone())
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
