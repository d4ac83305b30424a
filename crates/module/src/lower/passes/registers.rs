//! Lets registers that are never live together share a number, as a fork copies whole frames.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::IndexVec;

use super::usage::{analyse, live_lines, visit_reads};
use crate::lower::emit::EmittedCode;
use klee_ir::Reg;

/// Gives the size of the frame. The first `parameters` registers stay as they are, and the kept
/// ones follow them.
pub fn assign(emitted: &mut EmittedCode, parameters: u32, may_share: bool) -> u32 {
    let usage = analyse(emitted);
    let loops = loops(emitted);
    let enclosing = |position: usize| {
        let candidate = loops.get(loops.partition_point(|&(_, end)| end < position));
        candidate.copied().filter(|&(start, _)| start <= position)
    };
    // Times are twice a position for its reads, and one more for its writes.
    let mut lifetimes = Vec::new();
    for (reg, usage) in usage.iter_enumerated().skip(parameters as usize) {
        let Some((first, last)) = usage.span.filter(|_| !usage.is_kept) else {
            continue;
        };
        let mut start = 2 * first + usize::from(usage.writes.first() == Some(&first));
        let mut end = 2 * last + usize::from(usage.writes.last() == Some(&last));
        if !usage.is_local(&emitted.lines) {
            start = enclosing(first).map_or(start, |(start, _)| 2 * start);
            end = enclosing(last).map_or(end, |(_, end)| 2 * end + 1);
        }
        lifetimes.push((start, end, reg));
    }
    lifetimes.sort_unstable();

    let mut numbers: IndexVec<Reg, Reg> = usage.indices().collect();
    let mut size = parameters;
    for &reg in &emitted.kept {
        numbers[reg] = Reg::from_raw(size);
        size += 1;
    }
    let mut free_after: BinaryHeap<Reverse<(usize, Reg)>> = BinaryHeap::new();
    for (start, end, reg) in lifetimes {
        numbers[reg] = match free_after.peek() {
            Some(&Reverse((time, number))) if may_share && time < start => {
                free_after.pop();
                number
            }
            _ => {
                size += 1;
                Reg::from_raw(size - 1)
            }
        };
        free_after.push(Reverse((end, numbers[reg])));
    }
    for (_, line) in live_lines(&mut emitted.lines) {
        visit_reads(&mut line.inst, |reg| *reg = numbers[*reg]);
        line.inst.visit_results(|reg| *reg = numbers[*reg]);
    }
    size
}

/// Disjoint ranges of positions, in ascending order, that hold every backward edge.
fn loops(emitted: &EmittedCode) -> Vec<(usize, usize)> {
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (position, line) in emitted.lines.iter().enumerate() {
        line.inst.visit_edges(|edge| {
            let target = emitted.edges[edge.index() - emitted.first_edge.index()].target;
            let mut start = emitted.labels[target].position;
            if start <= position {
                while let Some((inner, _)) = loops.pop_if(|&mut (_, end)| start <= end) {
                    start = start.min(inner);
                }
                loops.push((start, position));
            }
        });
    }
    loops
}
