//! The width of what a register holds, found from the code that will read it.
//!
//! A concrete register does not know its width, and merging has to make a term of it.

use klee_basic::Width;
use klee_ir::{EdgeId, Inst, Operand, Pc, Program, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

/// Remembers the widths of the registers that still matter at each place.
#[derive(Default)]
pub(crate) struct Widths(FxHashMap<(Pc, Reg, bool), Option<Width>>);

impl Widths {
    /// Like [`live_width`], but a variable that is kept for the leak check is never dead.
    pub fn of(
        &mut self,
        program: &Program,
        register: Reg,
        pc: Pc,
        is_in_call: bool,
    ) -> Option<Width> {
        *self.0.entry((pc, register, is_in_call)).or_insert_with(|| {
            let body = program.functions[program.site_at(pc).function]
                .body
                .as_ref()?;
            match body
                .pointer_variables
                .as_ref()
                .is_some_and(|kept| kept.contains(&register.raw()))
            {
                true => Some(program.pointer_width),
                false => live_width(program, register, pc, is_in_call),
            }
        })
    }
}

/// Gives the register's width, or `None` if it is dead at `pc`. With `is_in_call`, the call there has
/// read its operands.
pub(crate) fn live_width(
    program: &Program,
    register: Reg,
    pc: Pc,
    is_in_call: bool,
) -> Option<Width> {
    let (mut pending, mut seen) = (vec![(pc, register, is_in_call)], FxHashSet::default());
    while let Some((pc, register, has_read)) = pending.pop() {
        if !seen.insert((pc, register, has_read)) {
            continue;
        }
        let inst = &program.code[pc];
        let read = inst
            .sized_operands(program.pointer_width)
            .into_iter()
            .find(|(operand, _)| *operand == Operand::Reg(register));
        if let (Some((_, width)), false) = (read, has_read) {
            return Some(width);
        }
        let follow = |edge: EdgeId| pending.push((program.edges[edge].target, register, false));
        match inst {
            Inst::Call(call) => {
                let survives = call.results.iter().all(|(result, _)| *result != register);
                call.unwind
                    .into_iter()
                    .chain(survives.then_some(call.next))
                    .for_each(follow);
            }
            _ if inst.is_terminator() => inst.visit_edges(follow),
            // A plain copy states no width, so its result is followed too.
            Inst::Move { dst, src } | Inst::Freeze { dst, src }
                if *src == Operand::Reg(register) =>
            {
                pending.extend([(pc + 1, *dst, false), (pc + 1, register, false)]);
            }
            _ if overwrites(inst, register) => {}
            _ => pending.push((pc + 1, register, false)),
        }
    }
    None
}

fn overwrites(inst: &Inst, register: Reg) -> bool {
    let mut is_result = false;
    (inst.clone()).visit_results(|result| is_result |= *result == register);
    is_result
}
