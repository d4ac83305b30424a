//! A term compiled to straight-line steps on registers of one value per lane.
//!
//! Invariant: a step's target is none of its operands, and a register is reused once its value is
//! dead, so a deep term needs few.

use klee_basic::{BinaryOp, CompareOp, Width};
use klee_expr::{Array, Kind, PostOrder, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Beyond these sizes a term is left to the SAT solver.
const MAX_STEPS: usize = 1 << 16;
const MAX_REGISTERS: usize = 1 << 11;

#[derive(Clone)]
pub enum Action {
    Constant(u64),
    Input(Array, u32),
    /// A byte of an array without writes.
    Lookup(Array),
    /// The operands are the read's index, its value so far, and a newer write's index and value.
    Overwrite {
        size: u32,
    },
    Not,
    Binary(BinaryOp),
    /// A binary operation with a constant right operand.
    BinaryWith(BinaryOp, u64),
    /// A comparison, with the operands' width.
    Compare(CompareOp, Width),
    Select,
    Extract {
        offset: u32,
    },
    Concat {
        low_width: Width,
    },
    SignExtend {
        from: Width,
    },
}

#[derive(Clone)]
pub struct Step {
    pub action: Action,
    pub width: Width,
    pub target: u32,
    pub operands: SmallVec<[u32; 4]>,
}

/// The last step computes the term.
pub struct Tape {
    pub steps: Vec<Step>,
    pub registers: usize,
}

impl Tape {
    /// Whether it divides, or multiplies two unknowns, which SAT solvers are bad at.
    pub fn is_nonlinear(&self) -> bool {
        use BinaryOp::{Mul, SDiv, SRem, UDiv, URem};
        self.steps.iter().any(|step| match step.action {
            Action::Binary(op) => matches!(op, Mul | UDiv | SDiv | URem | SRem),
            Action::BinaryWith(op, divisor) => {
                matches!(op, UDiv | SDiv | URem | SRem) && !divisor.is_power_of_two()
            }
            _ => false,
        })
    }

    /// Fails for a term that is very large or has a part wider than 64 bits.
    pub fn compile(root: &Term) -> Option<Self> {
        let (mut steps, results) = steps_of(&[root])?;
        steps.truncate(results[0] + 1);
        let registers = assign_registers(&mut steps);
        (registers <= MAX_REGISTERS).then_some(Self { steps, registers })
    }
}

/// The steps of several terms, whose operands are the numbers of earlier steps, and the number of
/// each term's own. Fails as [`Tape::compile`] does.
pub fn steps_of(roots: &[&Term]) -> Option<(Vec<Step>, Vec<usize>)> {
    let mut compiler = Compiler::default();
    for term in PostOrder::new(roots.iter().copied()) {
        if term.width() > 64 || compiler.steps.len() > MAX_STEPS {
            return None;
        }
        if term.as_constant().is_none() {
            let step = compiler.translate(term);
            compiler.step_of.insert(term, step);
        }
    }
    let results = Vec::from_iter(roots.iter().map(|root| compiler.operand(root) as usize));
    Some((compiler.steps, results))
}

/// Compiles a term to steps. While it works, operands are the numbers of earlier steps.
#[derive(Default)]
struct Compiler<'a> {
    steps: Vec<Step>,
    step_of: FxHashMap<&'a Term, u32>,
}

impl<'a> Compiler<'a> {
    fn push(&mut self, action: Action, width: Width, operands: &[u32]) -> u32 {
        self.steps.push(Step {
            action,
            width,
            target: 0,
            operands: operands.into(),
        });
        self.steps.len() as u32 - 1
    }

    /// A constant is loaded just before each use, so that it holds no register meanwhile.
    fn operand(&mut self, term: &Term) -> u32 {
        match term.as_u64() {
            Some(value) => self.push(Action::Constant(value), term.width(), &[]),
            None => self.step_of[term],
        }
    }

    fn translate(&mut self, term: &'a Term) -> u32 {
        let (action, operands): (Action, &[&Term]) = match term.kind() {
            Kind::Constant(_) => return self.operand(term),
            Kind::ZeroExtend(operand) => return self.operand(operand),
            Kind::Read { array, index } => return self.read(array, index),
            Kind::Input { array, index } => (Action::Input(array.clone(), *index), &[]),
            Kind::Not(operand) => (Action::Not, &[operand]),
            Kind::Binary(op, left, right) => match (left.as_u64(), right.as_u64()) {
                (_, Some(value)) => (Action::BinaryWith(*op, value), &[left]),
                (Some(value), _) if is_commutative(*op) => {
                    (Action::BinaryWith(*op, value), &[right])
                }
                _ => (Action::Binary(*op), &[left, right]),
            },
            Kind::Compare(op, left, right) => (Action::Compare(*op, left.width()), &[left, right]),
            Kind::Select(condition, then, otherwise) => {
                (Action::Select, &[condition, then, otherwise])
            }
            Kind::Extract { operand, offset } => (Action::Extract { offset: *offset }, &[operand]),
            Kind::Concat(high, low) => {
                let low_width = low.width();
                (Action::Concat { low_width }, &[high, low])
            }
            Kind::SignExtend(operand) => {
                let from = operand.width();
                (Action::SignExtend { from }, &[operand])
            }
        };
        let operands: SmallVec<[u32; 4]> = operands.iter().map(|term| self.operand(term)).collect();
        self.push(action, term.width(), &operands)
    }

    fn read(&mut self, array: &Array, index: &Term) -> u32 {
        let (first, last) = index.unsigned_bounds();
        let index = self.operand(index);
        let mut value = self.push(Action::Lookup(array.root().clone()), 8, &[index]);
        let writes: Vec<_> = array.writes().collect();
        for write in writes.into_iter().rev() {
            let (write_first, write_last) = write.index.unsigned_bounds();
            if write_first <= last && first <= write_last {
                let written = [&write.index, &write.value].map(|term| self.operand(term));
                let size = array.size();
                let operands = [index, value, written[0], written[1]];
                value = self.push(Action::Overwrite { size }, 8, &operands);
            }
        }
        value
    }
}

fn is_commutative(op: BinaryOp) -> bool {
    use BinaryOp::{Add, And, Mul, Or, Xor};
    matches!(op, Add | Mul | And | Or | Xor)
}

/// Replaces step numbers by registers and returns how many those are. Going backwards, a value
/// gets its register at its last use and gives it up where it is computed.
fn assign_registers(steps: &mut [Step]) -> usize {
    let mut register_of: Vec<Option<u32>> = vec![None; steps.len()];
    let mut free = Vec::new();
    let mut count = 0;
    let mut take = |free: &mut Vec<u32>| {
        free.pop().unwrap_or_else(|| {
            count += 1;
            count - 1
        })
    };
    for (number, step) in steps.iter_mut().enumerate().rev() {
        step.target = register_of[number].unwrap_or_else(|| take(&mut free));
        for operand in &mut step.operands {
            *operand = *register_of[*operand as usize].get_or_insert_with(|| take(&mut free));
        }
        free.push(step.target);
    }
    count as usize
}
