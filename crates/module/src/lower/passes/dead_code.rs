//! Removes instructions whose result nothing reads and which cannot fault.

use index_vec::{IndexVec, index_vec};
use klee_basic::BinaryOp;

use super::usage::{analyse, live_lines, visit_reads};
use crate::lower::emit::EmittedCode;
use klee_ir::{Inst, Reg, WrapFlags};

pub fn remove(emitted: &mut EmittedCode) {
    let mut usage = analyse(emitted);
    // The region in which a later line writes the register before any reads it.
    let mut overwritten_in: IndexVec<Reg, Option<u32>> = index_vec![None; usage.len()];
    for (_, line) in live_lines(&mut emitted.lines).rev() {
        let region = Some(line.region);
        let mut is_needed = has_effect(&line.inst);
        line.inst.visit_results(|&mut reg| {
            is_needed |=
                usage[reg].is_kept || usage[reg].reads > 0 && overwritten_in[reg] != region;
            overwritten_in[reg] = region;
        });
        line.is_deleted = !is_needed;
        visit_reads(&mut line.inst, |&mut reg| match is_needed {
            true => overwritten_in[reg] = None,
            false => usage[reg].reads -= 1,
        });
    }
}

fn has_effect(inst: &Inst) -> bool {
    use BinaryOp::{Add, And, Mul, Or, Sub, Xor};
    match inst {
        Inst::Binary {
            op: Add | Sub | Mul | And | Or | Xor,
            flags,
            ..
        } => *flags != WrapFlags::default(),
        Inst::Move { .. }
        | Inst::Unary { .. }
        | Inst::Compare { .. }
        | Inst::Resize { .. }
        | Inst::Extract { .. }
        | Inst::Concat { .. }
        | Inst::Select { .. }
        | Inst::Freeze { .. }
        | Inst::Float { .. }
        | Inst::Address { .. }
        | Inst::ThreadLocal { .. } => false,
        _ => true,
    }
}
