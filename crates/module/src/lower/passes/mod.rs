//! Tidies the emitted code of a function, assigns its registers and appends it to the program.

mod copies;
mod dead_code;
mod registers;
mod usage;

use std::ops::Range;

use super::emit::EmittedCode;
use klee_ir::{Edge, EdgeId, Pc, Program, SiteId};

/// Where a function's code ended up.
pub struct FunctionCode {
    pub entry: EdgeId,
    pub code: Range<Pc>,
    pub registers: u32,
    pub kept: Range<u32>,
}

/// The first `parameters` registers keep their numbers. If the function calls one that
/// `returns_twice`, control can come back from anywhere, so no register is shared.
pub fn finish(
    mut emitted: EmittedCode,
    entry: EdgeId,
    parameters: u32,
    returns_twice: bool,
    program: &mut Program,
) -> FunctionCode {
    dead_code::remove(&mut emitted);
    if !returns_twice {
        copies::forward(&mut emitted);
        copies::retarget(&mut emitted);
    }
    let registers = registers::assign(&mut emitted, parameters, !returns_twice);

    let kept = parameters..parameters + emitted.kept.len() as u32;
    let start = program.code.next_idx();
    let mut addresses = Vec::with_capacity(emitted.lines.len());
    for line in emitted.lines {
        addresses.push(program.code.next_idx());
        if !line.is_deleted {
            program.code.push(line.inst);
            program.code_sites.push(line.site);
        }
    }
    let no_sites = SiteId::new(0)..SiteId::new(0);
    program.edges.extend(emitted.edges.iter().map(|edge| {
        Edge {
            target: addresses[emitted.labels[edge.target].position],
            sites: edge
                .counts
                .map_or(&no_sites, |label| &emitted.labels[label].sites)
                .clone(),
        }
    }));
    FunctionCode {
        entry,
        code: start..program.code.next_idx(),
        registers,
        kept,
    }
}
