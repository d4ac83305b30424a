//! Ends a path that comes to a state which another has been in, at the head of a loop that takes input.
//!
//! Invariant: a state is entered in the table only by a path that goes on from it, so all that can
//! follow from it is explored or counted as lost. A path is looked at only if it has made an input
//! since it last was, so it cannot be ended by a state that it has not yet left.

mod snapshot;

use std::sync::{Arc, Mutex, PoisonError};

use klee_expr::Term;
use klee_ir::Pc;
use rustc_hash::FxHashMap;

use self::snapshot::{Snapshot, Values};
use super::Machine;
use crate::state::Widths;
use crate::stop::{Flow, Stop};

/// The table takes at most this part of the memory cap, or of the second number if there is none.
const PARTS_OF_MEMORY: u64 = 8;
const ASSUMED_MEGABYTES: u64 = 4096;
/// A state is compared with this many earlier ones that have its values, the latest first.
const MOST_COMPARED: usize = 256;
/// The bytes of states that may be looked at in vain at one loop, before only a sample of them is.
const FIRST_ALLOWANCE: i64 = 4 << 20;
/// Each path that is ended earns the right to look at this many more states, and each that goes by
/// unseen at this many bytes.
const STATES_PER_HIT: i64 = 32;
const BYTES_PER_PASS: i64 = 64;
/// The nanoseconds that are counted for each byte of a state.
const WORK_PER_BYTE: u64 = 8;

/// The states that the paths of all workers have been in.
#[derive(Default)]
pub(crate) struct SeenStates(Mutex<Table>);

#[derive(Default)]
struct Table {
    visits: FxHashMap<Values, Vec<Visit>>,
    bytes: u64,
}

struct Visit {
    /// The constraints that bear on the values, in the order of their hashes.
    constraints: Vec<Term>,
    /// The path's number and its count of instructions. A rebuilt path may come here a second time.
    visitor: (u64, u64),
}

/// What one worker keeps for pruning.
pub(crate) struct Pruning {
    seen: Arc<SeenStates>,
    /// What may still be spent at each loop, in bytes of states.
    allowances: FxHashMap<Pc, i64>,
    widths: Widths,
}

impl Pruning {
    pub fn new(seen: Arc<SeenStates>) -> Self {
        Self {
            seen,
            allowances: FxHashMap::default(),
            widths: Widths::default(),
        }
    }
}

/// Called before the instruction at the head of a loop that takes input.
pub(super) fn end_if_seen(machine: &mut Machine) -> Flow {
    let (input_count, state) = (
        machine.state.condition.inputs().objects().len(),
        &mut *machine.state,
    );
    let has_new_input =
        std::mem::replace(&mut state.process.inputs_at_loop_head, input_count as u32)
            != input_count as u32;
    let Some(pruning) = machine
        .local
        .pruning
        .as_mut()
        .filter(|_| has_new_input && state.condition.is_free())
    else {
        return Ok(());
    };
    let allowance = pruning
        .allowances
        .entry(state.pc())
        .or_insert(FIRST_ALLOWANCE);
    if *allowance <= 0 {
        *allowance += BYTES_PER_PASS;
        return Ok(());
    }
    let mut cost = 0;
    let snapshot = Snapshot::of(machine.image, state, &mut pruning.widths, &mut cost);
    *allowance -= cost as i64;
    machine.local.overhead += cost * WORK_PER_BYTE;
    let megabytes = machine
        .image
        .config
        .limits
        .memory_megabytes
        .unwrap_or(ASSUMED_MEGABYTES);
    let room = megabytes.saturating_mul(1 << 20) / PARTS_OF_MEMORY;
    let visitor = (state.condition.id(), state.process.instructions);
    let mut table = pruning
        .seen
        .0
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    if snapshot.is_some_and(|snapshot| table.has_or_adds(snapshot, visitor, room)) {
        *allowance += STATES_PER_HIT * cost as i64;
        return Err(Stop::Subsumed);
    }
    Ok(())
}

impl Table {
    /// Whether an earlier state has the same values, under constraints that this one has too.
    fn has_or_adds(
        &mut self,
        Snapshot {
            values,
            constraints,
        }: Snapshot,
        visitor: (u64, u64),
        room: u64,
    ) -> bool {
        let has = |constraint: &Term| {
            let found = constraints
                .binary_search_by_key(&constraint.structural_hash(), Term::structural_hash);
            found.is_ok_and(|position| constraints[position] == *constraint)
        };
        let earlier = self.visits.get(&values).map_or(&[][..], Vec::as_slice);
        if earlier.iter().any(|visit| visit.visitor == visitor) {
            return false;
        }
        let is_seen = earlier
            .iter()
            .rev()
            .take(MOST_COMPARED)
            .any(|visit| visit.constraints.iter().all(has));
        if !is_seen && self.bytes < room {
            let new_values = if earlier.is_empty() { values.size() } else { 0 };
            self.bytes += new_values + (size_of::<Visit>() + size_of_val(&constraints[..])) as u64;
            self.visits.entry(values).or_default().push(Visit {
                constraints,
                visitor,
            });
        }
        is_seen
    }
}
