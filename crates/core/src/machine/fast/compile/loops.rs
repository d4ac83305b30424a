//! The loops whose registers are checked once, by a guard at their entries, and not at each use.
//!
//! Invariant: a guard asks only for what the loop's templates keep true: that a register holds a word,
//! or that it holds a word or a pointer. Where it fails, the operations run the loop.

use klee_ir::{ControlFlow, Inst, Operand, Pc, Reg};
use rustc_hash::FxHashMap;

use super::super::threaded::{RegisterOffset, Scope};

/// A loop with more registers is likely to have a term in one, and its guard takes long.
const MOST_REGISTERS: usize = 96;

/// What a register is known to hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    Pointer,
    /// One of those two.
    Plain,
}

#[derive(Default)]
pub struct GuardedLoops {
    /// What each guard checks.
    pub guards: Vec<FxHashMap<RegisterOffset, Kind>>,
    /// The position in `guards` for each instruction that is in such a loop.
    guard_of: FxHashMap<Pc, usize>,
}

impl GuardedLoops {
    /// Chooses the outermost loops that pay. A guard runs again after each instruction that is
    /// `handed_over` to its operation or to a callee, and these are in ascending order.
    pub fn choose(scope: Scope, handed_over: &[Pc]) -> Self {
        let (program, body) = (scope.program, scope.body);
        let (flow, may_point) = (ControlFlow::of(program, body), pointer_registers(scope));
        let mut ranked =
            Vec::from_iter((body.code.start.index()..body.code.end.index()).map(Pc::new));
        ranked.sort_by_key(|pc| flow.rank(*pc));
        let mut chosen = Self::default();
        for each in ranked.iter().filter_map(|pc| flow.loop_with_head(*pc)) {
            if chosen.guard_of.contains_key(&each.head) {
                continue;
            }
            let members = &ranked[each.ranks.start as usize..each.ranks.end as usize];
            let (left, compiled): (Vec<Pc>, Vec<Pc>) =
                (members.iter()).partition(|pc| handed_over.binary_search(pc).is_ok());
            let kind_of = |register: Reg| {
                let kind = [Kind::Word, Kind::Plain][usize::from(may_point[register.index()])];
                Some((scope.slot(register)?, kind))
            };
            let registers = compiled
                .iter()
                .flat_map(|pc| registers_of(&program.code[*pc]));
            let kinds = FxHashMap::from_iter(registers.filter_map(kind_of));
            if kinds.len() <= MOST_REGISTERS && left.len() * kinds.len() <= 2 * compiled.len() {
                let guard = chosen.guards.len();
                chosen
                    .guard_of
                    .extend(members.iter().map(|pc| (*pc, guard)));
                chosen.guards.push(kinds);
            }
        }
        chosen
    }

    pub fn guard_at(&self, pc: Pc) -> Option<usize> {
        self.guard_of.get(&pc).copied()
    }

    pub fn kind_at(&self, pc: Pc, slot: RegisterOffset) -> Option<Kind> {
        self.guards[self.guard_at(pc)?].get(&slot).copied()
    }

    /// Whether the way from `source` to `target` leads into a guarded loop.
    pub fn changes_guard(&self, source: Pc, target: Pc) -> bool {
        (self.guard_at(target)).is_some_and(|guard| self.guard_at(source) != Some(guard))
    }
}

fn registers_of(inst: &Inst) -> Vec<Reg> {
    let (mut inst, mut registers) = (inst.clone(), Vec::new());
    inst.visit_results(|result| registers.push(*result));
    inst.visit_operands(|operand| {
        if let Operand::Reg(register) = operand {
            registers.push(*register);
        }
    });
    registers
}

/// For each register, whether it is likely ever to hold a pointer. A wrong guess only costs time.
fn pointer_registers(Scope { program, body }: Scope) -> Vec<bool> {
    let (width, mut may_point) = (program.pointer_width, vec![false; body.registers as usize]);
    let function = &program.functions[program.site_at(body.code.start).function];
    for (flag, parameter) in may_point.iter_mut().zip(&function.params) {
        *flag = parameter.scalar.width == width;
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for inst in &program.code[body.code.clone()] {
            let is_pointer = match *inst {
                Inst::Move { src, .. } | Inst::Freeze { src, .. } => match src {
                    Operand::Reg(register) => may_point[register.index()],
                    Operand::Const(id) => program.constants[id].bits.width() == width,
                },
                Inst::Load { width: own, .. }
                | Inst::Select { width: own, .. }
                | Inst::Guard { width: own, .. } => own == width,
                Inst::Call(ref call) => call.results.iter().any(|(_, it)| it.width == width),
                Inst::Binary { .. }
                | Inst::Unary { .. }
                | Inst::Compare { .. }
                | Inst::Resize { .. }
                | Inst::Extract { .. }
                | Inst::Float { .. } => false,
                _ => true,
            };
            inst.clone().visit_results(|result| {
                has_changed |=
                    is_pointer && !std::mem::replace(&mut may_point[result.index()], true);
            });
        }
    }
    may_point
}
