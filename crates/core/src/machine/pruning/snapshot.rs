//! All that decides what a path can still do, in a form that does not depend on how it got there.
//!
//! Invariant: two paths with equal values, of which one has all the other's constraints, can do the
//! same or the first can do less. Inputs are numbered in the order in which the state mentions them.

use std::hash::{Hash, Hasher};

use klee_expr::{Array, InputSet, PostOrder, Term, Terms};
use klee_ir::Reg;
use klee_memory::{
    Barriers, Frame, Object, ObjectKind, Origin, Piece, Provenance, Status, Thread, Value,
};
use rustc_hash::FxHashMap;

use crate::image::Image;
use crate::state::{State, Widths};

/// A larger state is not looked at.
const MOST_BYTES: usize = 1 << 16;
const MOST_PARTS: usize = 1 << 12;
/// A term counts as this many bytes in the table, and renaming each of its parts as this many more.
const PART_BYTES: usize = 24;
const TERM_BYTES: usize = 256;

pub(super) struct Snapshot {
    pub values: Values,
    /// In the order of their hashes.
    pub constraints: Vec<Term>,
}

/// The state written out. The bytes show the place of each term.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Values {
    bytes: Vec<u8>,
    terms: Vec<Term>,
}

/// Lets `Hash` write plain data out. Its bytes are never digested.
impl Hasher for Values {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("values are compared whole")
    }
}

impl Snapshot {
    /// Gives `None` for a state that is too large, or has parts that are not compared. `cost` is set
    /// to the bytes that were looked at.
    pub fn of(image: &Image, state: &State, widths: &mut Widths, cost: &mut u64) -> Option<Self> {
        let (process, mut values) = (&state.process, Values::default());
        let is_plain = process.extras.is_plain()
            && state.record.is_plain()
            && !process.has_threads()
            && process.thread().signal_mask.is_none();
        let written = is_plain.then_some(()).and_then(|()| {
            values.add_thread(image, process.thread(), widths)?;
            let blocks = process.extras.checking.allocation_stacks.keys();
            blocks.for_each(|block| block.hash(&mut values));
            let mut objects = process
                .memory
                .objects_with_an_effect()
                .filter(|object| !is_constant(image, object));
            objects.try_for_each(|object| values.add_object(&image.algebra.terms, object))
        });
        *cost = values.size();
        written?;
        let parts = PostOrder::new(&values.terms).take(MOST_PARTS + 1).count();
        *cost += (parts * PART_BYTES) as u64;
        (parts <= MOST_PARTS).then_some(())?;
        let mentioned = InputSet::from_iter(
            values
                .terms
                .iter()
                .flat_map(|term| term.inputs().ranges().to_vec()),
        );
        let constraints = state.condition.constraints().connected_to(&mentioned);
        let parts = PostOrder::new(&constraints).take(MOST_PARTS + 1).count();
        *cost += (parts * PART_BYTES) as u64;
        (parts <= MOST_PARTS).then_some(())?;
        let all = Vec::from_iter(values.terms.iter().chain(&constraints));
        let mut renamed = renamed(&image.algebra.terms, &all);
        let mut constraints = renamed.split_off(values.terms.len());
        constraints.sort_by_key(Term::structural_hash);
        values.terms = renamed;
        values.bytes.shrink_to_fit();
        Some(Self {
            values,
            constraints,
        })
    }
}

fn is_constant(image: &Image, object: &Object) -> bool {
    matches!(object.kind, ObjectKind::Global(id) if image.program.globals[id].is_constant)
}

fn renamed(terms: &Terms, all: &[&Term]) -> Vec<Term> {
    let mut names = FxHashMap::<Array, Array>::default();
    terms.rename_inputs(all, |array| {
        let number = names.len();
        let new_name = || terms.input(&format!("input {number}"), array.size());
        names.entry(array.clone()).or_insert_with(new_name).clone()
    })
}

impl Values {
    pub fn size(&self) -> u64 {
        (self.bytes.len() + self.terms.len() * TERM_BYTES) as u64
    }

    fn add_thread(&mut self, image: &Image, thread: &Thread, widths: &mut Widths) -> Option<()> {
        (thread.errno, &thread.locals, thread.frames.len()).hash(self);
        let mut registers = Vec::from_iter(&thread.registers);
        for (depth, (frame, pc)) in thread.positions().enumerate() {
            let Frame {
                function: _,
                call: _,
                first_register,
                first_local,
                varargs,
                jump_token,
                stack_left,
            } = *frame;
            (pc, first_local, varargs, jump_token, stack_left).hash(self);
            for (number, value) in registers.drain(first_register as usize..).enumerate() {
                if widths
                    .of(&image.program, Reg::new(number), pc, depth > 0)
                    .is_some()
                {
                    self.add_value(value)?;
                }
            }
        }
        Some(())
    }

    fn add_value(&mut self, value: &Value) -> Option<()> {
        let marks = value.marks();
        let origin: Option<Origin> = match marks.provenance {
            Provenance::None => None,
            Provenance::Object(origin) => Some(origin),
            Provenance::Choice(_) | Provenance::Distance(..) => return None,
        };
        (value.word(), origin, marks.uninitialised.is_some()).hash(self);
        self.terms.extend(value.as_term().cloned());
        marks.poison.is_empty().then_some(())?;
        marks
            .uninitialised
            .map_or(Some(()), |shadow| self.add_value(&shadow))
    }

    fn add_object(&mut self, terms: &Terms, object: &Object) -> Option<()> {
        object.origin.hash(self);
        match object.status() {
            Status::Live => 0_u8.hash(self),
            Status::OutOfScope => 1_u8.hash(self),
            Status::Freed { moved_to, .. } => (2_u8, moved_to).hash(self),
        }
        if !matches!(object.status(), Status::Live) {
            return Some(());
        }
        // The module fixes all this for a global.
        if !matches!(object.kind, ObjectKind::Global(_)) {
            (object.address, object.capacity, object.kind).hash(self);
            self.add_value(&object.size())?;
        }
        (
            object.is_read_only,
            object.contents.blank(),
            object.restrictions().is_some(),
        )
            .hash(self);
        if let Some(restrictions) = object.restrictions() {
            restrictions.string.is_none().then_some(())?;
            self.add_barriers(&restrictions.poison)?;
            self.add_barriers(&restrictions.pages)?;
        }
        for page in object
            .contents
            .written_ranges()
            .take_while(|page| page.start < object.capacity)
        {
            (1_u8, (page.start / 64) as u32).hash(self);
            let pieces = object
                .contents
                .pieces(page.start, page.end.min(object.capacity) - page.start);
            pieces
                .into_iter()
                .try_for_each(|(_, piece)| self.add_piece(terms, piece))?;
            (self.size() as usize <= MOST_BYTES).then_some(())?;
        }
        0_u8.hash(self);
        Some(())
    }

    fn add_barriers(&mut self, barriers: &Barriers) -> Option<()> {
        barriers.are_fixed().then_some(())?;
        let ranges = barriers
            .near(0, u64::MAX)
            .map(|it| (it.start.word(), it.end.word(), it.barrier as u8));
        Vec::from_iter(ranges).hash(self);
        Some(())
    }

    fn add_piece(&mut self, terms: &Terms, piece: Piece) -> Option<()> {
        (piece.len() as u8).hash(self);
        match piece {
            Piece::Plain {
                bytes,
                uninitialised: 0,
                origin: None,
            } => {
                0_u8.hash(self);
                self.write(bytes);
            }
            Piece::Plain {
                bytes,
                uninitialised,
                origin,
            } => {
                (1_u8, uninitialised, origin).hash(self);
                self.write(bytes);
            }
            Piece::Value {
                value, size, skip, ..
            } => {
                (2_u8, size, skip).hash(self);
                self.add_value(value)?;
            }
            Piece::Array {
                array,
                shadow,
                index,
                length,
            } => {
                (3_u8, shadow.is_some()).hash(self);
                for array in [array].into_iter().chain(shadow) {
                    self.terms
                        .extend((index..index + length).map(|index| terms.read_at(array, index)));
                }
            }
        }
        Some(())
    }
}
