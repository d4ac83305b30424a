//! Makes one path of two.
//!
//! Invariant: the result has exactly the inputs of both, and behaves for each as its own path
//! would have. Paths that differ in anything but values are left apart.

use klee_expr::{Term, Terms};
use klee_ir::Reg;
use klee_solver::Constraints;

use super::widths::live_width;
use crate::engine::Engine;
use crate::memory::{Contents, Object};
use crate::state::{State, Thread};
use crate::value::Algebra;

/// Makes `ours` stand for `theirs` too, if it can.
pub(super) fn absorb(engine: &Engine, ours: &mut State, theirs: &State) -> bool {
    // A failed allocation parts paths that have the same inputs, so no condition tells them apart.
    if engine.config.semantics.malloc_may_fail || !have_same_shape(ours, theirs) {
        return false;
    }
    let (algebra, terms) = (&engine.algebra, &engine.algebra.terms);
    let (mut common, their_constraints) = (ours.constraints.to_vec(), theirs.constraints.to_vec());
    let shared = common
        .iter()
        .zip(&their_constraints)
        .take_while(|(our, their)| our == their)
        .count();
    let is_ours = conjunction(terms, &common.split_off(shared));
    let is_theirs = conjunction(terms, &their_constraints[shared..]);
    // Paths that parted on something other than the inputs cannot be told apart by a condition.
    if theirs.model.holds(&is_ours) || ours.model.holds(&is_theirs) {
        return false;
    }

    for (our_thread, their_thread) in ours.threads.iter_mut().zip(&theirs.threads) {
        combine_registers(engine, &is_ours, our_thread, their_thread);
    }
    for their_object in theirs.memory.live_objects() {
        let before = &ours.memory.object(their_object.origin).contents;
        if let Some(contents) = combined_contents(algebra, &is_ours, before, &their_object.contents)
        {
            ours.memory.object_mut(their_object.origin).contents = contents;
        }
        // Only one of the paths may have found its argument to be that long.
        let known = their_object.unchecked_size();
        if their_object.restrictions().is_some()
            && known < ours.memory.object(their_object.origin).unchecked_size()
        {
            ours.memory
                .object_mut(their_object.origin)
                .extend_string_to(known);
        }
    }
    ours.memory.skip_allocations_of(&theirs.memory);
    ours.constraints = Constraints::default();
    for constraint in common.into_iter().chain([terms.or(&is_ours, &is_theirs)]) {
        ours.constraints.add(terms, constraint);
    }
    let floats = &mut ours.extras_mut().float_inputs;
    *floats = floats.union(&theirs.extras().float_inputs);
    ours.progress.has_covered_new |= theirs.progress.has_covered_new;
    ours.progress.instructions = ours.progress.instructions.max(theirs.progress.instructions);
    ours.extras_mut()
        .covered_sites
        .extend(&theirs.extras().covered_sites);
    true
}

fn conjunction(terms: &Terms, constraints: &[Term]) -> Term {
    constraints
        .iter()
        .fold(terms.boolean(true), |all, constraint| {
            terms.and(&all, constraint)
        })
}

fn have_same_shape(ours: &State, theirs: &State) -> bool {
    let control = |thread: &Thread| {
        (
            thread.pc,
            thread.frames.clone(),
            thread.locals.clone(),
            thread.errno,
        )
    };
    let mut their_objects = theirs.memory.live_objects();
    let has_twin = |ours: &Object| {
        their_objects
            .next()
            .is_some_and(|theirs| theirs.has_layout_of(ours))
    };
    ours.running == theirs.running
        && ours.is_forking_disabled == theirs.is_forking_disabled
        && ours
            .threads
            .iter()
            .map(control)
            .eq(theirs.threads.iter().map(control))
        && ours.extras().can_merge_with(theirs.extras())
        && ours.memory.live_objects().all(has_twin)
        && their_objects.next().is_none()
}

fn combine_registers(engine: &Engine, is_ours: &Term, ours: &mut Thread, theirs: &Thread) {
    let mut end = theirs.registers.len();
    for (depth, (frame, pc)) in theirs.positions().enumerate() {
        let first = frame.first_register as usize;
        for position in first..std::mem::replace(&mut end, first) {
            let (our_value, their_value) =
                (&mut ours.registers[position], &theirs.registers[position]);
            if our_value != their_value
                && let Some(width) =
                    live_width(&engine.program, Reg::new(position - first), pc, depth > 0)
            {
                *our_value = engine
                    .algebra
                    .choose(width, is_ours, our_value, their_value);
            }
        }
    }
}

/// `None` if there is no difference.
fn combined_contents(
    algebra: &Algebra,
    is_ours: &Term,
    ours: &Contents,
    theirs: &Contents,
) -> Option<Contents> {
    let word_size = u64::from(algebra.pointer_width / 8);
    let mut combined = None;
    for word in ours
        .ranges_differing_from(theirs)
        .into_iter()
        .flat_map(|range| range.step_by(word_size as usize))
    {
        let mut differing = (word..word + word_size)
            .filter(|at| ours.load(algebra, *at, 1) != theirs.load(algebra, *at, 1));
        let Some(first) = differing.next() else {
            continue;
        };
        // A pointer is chosen whole, to keep its origin; other bytes stay concrete if they agree.
        let is_pointer = [ours, theirs]
            .iter()
            .any(|side| side.load(algebra, word, word_size as u32).has_marks());
        let (at, size) = if is_pointer {
            (word, word_size)
        } else {
            (first, differing.next_back().unwrap_or(first) + 1 - first)
        };
        let [our_value, their_value] =
            [ours, theirs].map(|side| side.load(algebra, at, size as u32));
        let chosen = algebra.choose(8 * size as u32, is_ours, &our_value, &their_value);
        combined
            .get_or_insert_with(|| ours.clone())
            .store(at, size as u32, &chosen);
    }
    combined
}
