//! Merges the values of two processes that have the same shape.
//!
//! Invariant: the result behaves for each input as that input's own process would have.

use klee_expr::Term;
use klee_ir::Reg;
use klee_memory::{Algebra, Contents, Memory, Object, Thread};

use super::widths::live_width;
use crate::image::Image;

pub(super) fn merge_registers(image: &Image, is_ours: &Term, ours: &mut Thread, theirs: &Thread) {
    let mut end = theirs.registers.len();
    for (depth, (frame, pc)) in theirs.positions().enumerate() {
        let first = frame.first_register as usize;
        for position in first..std::mem::replace(&mut end, first) {
            let (our_value, their_value) =
                (&mut ours.registers[position], &theirs.registers[position]);
            if our_value != their_value
                && let Some(width) =
                    live_width(&image.program, Reg::new(position - first), pc, depth > 0)
            {
                *our_value = image.algebra.choose(width, is_ours, our_value, their_value);
            }
        }
    }
}

/// Gives contents that stand for both, or `None` if the two do not differ.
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

pub(super) fn have_same_objects(ours: &Memory, theirs: &Memory) -> bool {
    let mut their_objects = theirs.live_objects();
    let has_twin = |ours: &Object| {
        their_objects
            .next()
            .is_some_and(|theirs| theirs.has_layout_of(ours))
    };
    ours.live_objects().all(has_twin) && their_objects.next().is_none()
}

pub(super) fn merge_memory(algebra: &Algebra, is_ours: &Term, ours: &mut Memory, theirs: &Memory) {
    for their_object in theirs.live_objects() {
        let origin = their_object.origin;
        let before = &ours.object(origin).contents;
        if let Some(contents) = combined_contents(algebra, is_ours, before, &their_object.contents)
        {
            ours.object_mut(origin).contents = contents;
        }
    }
    ours.merge_knowledge(theirs);
}
