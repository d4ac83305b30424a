//! The operations that take an edge within a function: jumps, branches and switches.
//!
//! Invariant: an edge is counted exactly as the general tier counts it.

use super::sources::Source;
use super::threaded::{Cpu, GENERAL, Jump, Op, RegisterOffset, Step};

/// A switch gets a table with an entry for each value if that has at most this many for each case.
const MOST_ENTRIES_PER_CASE: u64 = 16;

/// The tables of all switches.
#[derive(Default)]
pub(super) struct Switches {
    sparse: Vec<Box<[(u64, Jump)]>>,
    jumps: Vec<Jump>,
}

#[derive(Clone, Copy)]
pub(super) struct Sides {
    pub on_true: Jump,
    pub on_false: Jump,
}

impl Sides {
    #[inline(always)]
    pub fn take(&self, cpu: &mut Cpu, side: bool) -> Step {
        if side {
            return cpu.take(self.on_true);
        }
        // Not because it is rare: this keeps it a branch, which the host can predict.
        std::hint::cold_path();
        cpu.take(self.on_false)
    }
}

pub(super) fn jump(jump: Jump) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| cpu.take(jump),
    )
}

pub(super) fn branch(condition: RegisterOffset, sides: Sides) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| sides.take(cpu, condition.word(cpu).ok_or(GENERAL)? != 0),
    )
}

#[inline(always)]
fn switches<'a>(cpu: &Cpu<'_, 'a>) -> &'a Switches {
    &cpu.machine().code.switches
}

impl Switches {
    /// `cases` are in ascending order.
    pub fn add(&mut self, value: RegisterOffset, cases: Box<[(u64, Jump)]>, default: Jump) -> Op {
        if let [(first, _), .., (last, _)] = cases[..]
            && last - first < MOST_ENTRIES_PER_CASE * cases.len() as u64
        {
            let (start, span) = (self.jumps.len(), last - first);
            self.jumps.resize(start + span as usize + 1, default);
            for (case, jump) in cases {
                self.jumps[start + (case - first) as usize] = jump;
            }
            return Op::new(
                #[inline(always)]
                move |cpu| match value.bits(cpu).ok_or(GENERAL)?.wrapping_sub(first) {
                    case if case > span => cpu.take(default),
                    case => cpu.take(switches(cpu).jumps[start + case as usize]),
                },
            );
        }
        let position = self.sparse.len();
        self.sparse.push(cases);
        Op::new(
            #[inline(always)]
            move |cpu| {
                let value = value.bits(cpu).ok_or(GENERAL)?;
                let cases = &switches(cpu).sparse[position];
                let found = cases.binary_search_by_key(&value, |(case, _)| *case);
                cpu.take(found.map_or(default, |case| cases[case].1))
            },
        )
    }
}
