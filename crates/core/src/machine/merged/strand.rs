//! A state that stands for many paths, and the merging of two.
//!
//! Invariant: a merged strand behaves for each input as that input's own strand would have.

use klee_basic::Width;
use klee_expr::Term;
use klee_memory::{Algebra, Origin, Status, Value};

use super::places::{Place, Usage};
use crate::image::Image;
use crate::state::State;

/// The work that is counted for merging one value, and for comparing a byte or a register.
const VALUE_WORK: u64 = 600;
const COMPARING_WORK: u64 = 6;

/// Arrays are merged byte by byte, so strands that differ in more of their bytes stay apart.
const MOST_ARRAY_BYTES: usize = 1 << 13;

#[derive(Clone)]
pub(super) struct Strand {
    pub state: Box<State>,
    /// The fewest inputs that any of its paths has made.
    pub input_count: u64,
}

impl Strand {
    /// Strands that differ in this stay apart. Arrays of a known length give both versions of a function
    /// plain loops and addresses.
    pub fn chosen_lengths(&self, image: &Image) -> Option<u64> {
        let object = self
            .state
            .process
            .memory
            .get(Origin::of_global(image.chosen_lengths?))?;
        object.contents.load(&image.algebra, 0, 4).word()
    }

    /// Makes this strand stand for `other` too, if the two differ in nothing but values. Gives the
    /// work that it took.
    pub fn absorb(&mut self, other: &Self, image: &Image, usage: &mut Usage) -> Option<u64> {
        let (ours, theirs) = (&mut self.state, &other.state);
        let mut differences = usage.differences(image, &ours.process, &theirs.process)?;
        let spans = differences.spans.iter();
        let mut bytes = spans.flat_map(|(origin, bytes)| {
            bytes.clone().map(|offset| Place::Memory {
                origin: *origin,
                offset,
                size: 1,
            })
        });
        differences
            .places
            .extend(bytes.by_ref().take(MOST_ARRAY_BYTES));
        bytes.next().is_none().then_some(())?;
        let is_ours = (ours.condition).join(&theirs.condition, &image.algebra.terms)?;
        for place in &differences.places {
            let pair = [&ours.process, &theirs.process].map(|process| place.read(image, process));
            place.write(
                &mut ours.process,
                choose(&image.algebra, place.width(), &is_ours, pair),
            );
        }
        // Natively a local is out of scope until its scope begins too.
        for origin in differences.scopes {
            ours.process
                .memory
                .object_mut(origin)
                .set_status(Status::OutOfScope);
        }
        ours.process.memory.merge_knowledge(&theirs.process.memory);
        self.input_count = self.input_count.min(other.input_count);
        Some(differences.places.len() as u64 * VALUE_WORK + differences.work * COMPARING_WORK)
    }
}

fn choose(algebra: &Algebra, width: Width, is_ours: &Term, [ours, theirs]: [Value; 2]) -> Value {
    if ours.marks() != theirs.marks() {
        return algebra.choose(width, is_ours, &ours, &theirs);
    }
    let [on_true, on_false] = [&ours, &theirs].map(|side| side.term(&algebra.terms, width));
    Value::from(algebra.terms.select_as_sum(is_ours, &on_true, &on_false)).with_marks(ours.marks())
}
