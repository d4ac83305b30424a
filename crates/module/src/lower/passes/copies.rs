//! Removes the moves that loads and stores of promoted locals leave behind.
//!
//! Both passes rely on this: no register is read before it is written, so the only write of a
//! register comes before all its reads, in time and in position.

use index_vec::{IndexVec, index_vec};

use super::usage::{Usage, analyse, visit_reads};
use crate::lower::emit::{EmittedCode, Line};
use klee_ir::{Inst, Operand, Reg};

/// Makes the readers of a copy read its source, where that has not changed in between.
pub fn forward(emitted: &mut EmittedCode) {
    let usage = analyse(emitted);
    let lines = &mut emitted.lines;
    let mut sources: IndexVec<Reg, Option<Operand>> = index_vec![None; usage.len()];
    for position in 0..lines.len() {
        if lines[position].is_deleted {
            continue;
        }
        lines[position].inst.visit_operands(|operand| {
            if let Operand::Reg(reg) = *operand {
                *operand = sources[reg].unwrap_or(*operand);
            }
        });
        let Inst::Move { dst, src } = lines[position].inst else {
            continue;
        };
        let is_stable = match src {
            Operand::Const(_) => true,
            Operand::Reg(source) => outlasts(&usage[source], &usage[dst], position, lines),
        };
        if is_stable && usage[dst].writes.len() == 1 && !usage[dst].is_kept {
            sources[dst] = Some(src);
            lines[position].is_deleted = true;
        }
    }
}

/// Whether `source` keeps the value that it has at `position` for as long as `copy` is read.
fn outlasts(source: &Usage, copy: &Usage, position: usize, lines: &[Line]) -> bool {
    let next_write = source
        .writes
        .get(source.writes.partition_point(|&write| write <= position));
    match source.writes[..] {
        [] => true,
        // Were the write to run again, the copy would too before its next read.
        [only] if only < position => true,
        _ => {
            copy.is_local(lines)
                && next_write
                    .zip(copy.span)
                    .is_none_or(|(&write, (_, last))| last <= write)
        }
    }
}

/// Makes an instruction write straight to the register that its result is only moved to.
pub fn retarget(emitted: &mut EmittedCode) {
    let usage = analyse(emitted);
    let lines = &mut emitted.lines;
    // Twice the position of the latest occurrence, plus one for a write, which follows the reads.
    let mut latest: IndexVec<Reg, usize> = index_vec![0; usage.len()];
    for position in 0..lines.len() {
        if lines[position].is_deleted {
            continue;
        }
        if let Inst::Move {
            dst,
            src: Operand::Reg(source),
        } = lines[position].inst
            && let [producer] = usage[source].writes[..]
            && usage[source].reads == 1
            && !usage[source].is_kept
            && usage[source].is_local(lines)
            && !lines[producer].is_deleted
            && latest[dst] <= 2 * producer
        {
            lines[producer].inst.visit_results(|reg| {
                if *reg == source {
                    *reg = dst;
                }
            });
            lines[position].is_deleted = true;
        }
        visit_reads(&mut lines[position].inst, |&mut reg| {
            latest[reg] = 2 * position
        });
        lines[position]
            .inst
            .visit_results(|&mut reg| latest[reg] = 2 * position + 1);
    }
}
