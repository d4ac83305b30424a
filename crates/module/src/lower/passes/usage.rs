//! Where each register is read and written.

use index_vec::IndexVec;
use smallvec::SmallVec;

use crate::lower::emit::{EmittedCode, Line};
use klee_ir::{Inst, Operand, Reg};

/// Positions are indices into the lines.
#[derive(Clone, Default)]
pub struct Usage {
    pub reads: u32,
    /// The lines that write the register, in ascending order.
    pub writes: SmallVec<[usize; 2]>,
    /// The first and the last position at which the register occurs.
    pub span: Option<(usize, usize)>,
    /// Whether it is among the [kept](EmittedCode::kept) registers.
    pub is_kept: bool,
}

impl Usage {
    fn touch(&mut self, position: usize) {
        self.span = Some((self.span.map_or(position, |(first, _)| first), position));
    }

    /// Whether the register occurs in one region only, and so holds nothing between visits to it.
    pub fn is_local(&self, lines: &[Line]) -> bool {
        self.span
            .is_some_and(|(first, last)| lines[first].region == lines[last].region)
    }
}

pub fn visit_reads(inst: &mut Inst, mut visit: impl FnMut(&mut Reg)) {
    inst.visit_operands(|operand| {
        if let Operand::Reg(reg) = operand {
            visit(reg);
        }
    });
}

pub fn live_lines(lines: &mut [Line]) -> impl DoubleEndedIterator<Item = (usize, &mut Line)> {
    lines
        .iter_mut()
        .enumerate()
        .filter(|(_, line)| !line.is_deleted)
}

pub fn analyse(emitted: &mut EmittedCode) -> IndexVec<Reg, Usage> {
    let mut usage = index_vec::index_vec![Usage::default(); emitted.definitions.len()];
    for (position, line) in live_lines(&mut emitted.lines) {
        visit_reads(&mut line.inst, |&mut reg| {
            usage[reg].reads += 1;
            usage[reg].touch(position);
        });
        line.inst.visit_results(|&mut reg| {
            usage[reg].writes.push(position);
            usage[reg].touch(position);
        });
    }
    for &reg in &emitted.kept {
        usage[reg].is_kept = true;
    }
    usage
}
