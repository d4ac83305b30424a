//! What a loop changes, and a state in which all of that may have any value.
//!
//! Invariant: a generalised state has every behaviour of each state that differs from the original
//! only in the cells. So a cell keeps its origin, or the loop is refused, and a cell that may be
//! uninitialised in any round is so in all.

use std::collections::BTreeMap;
use std::ops::Range;

use klee_expr::Term;
use klee_memory::{Marks, Origin, Piece, Provenance, Status, Value};

use super::attempt::Symbols;
use super::places::{Place, Usage};
use super::strand::Strand;
use crate::image::Image;
use crate::state::Process;

/// Beyond this many cells, further bytes of memory are only taken as spans.
const MOST_CELLS: usize = 96;

#[derive(Default)]
pub(super) struct Cells {
    /// The variables, of which invariants can speak.
    pub variables: Vec<Cell>,
    /// For each array, the bytes that change. Nothing is known of those.
    spans: BTreeMap<Origin, Span>,
    /// The locals that are out of scope in some rounds.
    scopes: Vec<Origin>,
}

pub(super) struct Cell {
    pub place: Place,
    provenance: Provenance,
    may_be_uninitialised: bool,
}

#[derive(Clone, PartialEq)]
struct Span {
    bytes: Range<u64>,
    may_be_uninitialised: bool,
}

pub(super) struct Generalised {
    pub strand: Strand,
    /// The bits of each variable.
    pub values: Vec<Term>,
}

impl Cells {
    /// Whether the loop changes nothing but variables that are always initialised.
    pub fn are_plain(&self) -> bool {
        let is_initialised = |cell: &Cell| !cell.may_be_uninitialised;
        self.spans.is_empty() && self.scopes.is_empty() && self.variables.iter().all(is_initialised)
    }

    /// Takes in what differs between a process and itself some rounds later. Gives whether that was
    /// news, or `None` if it is more than values.
    pub fn extend(
        &mut self,
        image: &Image,
        usage: &mut Usage,
        pair: [&Process; 2],
    ) -> Option<bool> {
        let differences = usage.differences(image, pair[0], pair[1])?;
        let (known, spans) = (
            (self.variables.len(), self.scopes.len()),
            self.spans.clone(),
        );
        let ends_scope = |origin: &Origin| pair[0].memory.object(*origin).is_live();
        self.scopes
            .extend(differences.scopes.into_iter().filter(ends_scope));
        for (origin, bytes) in differences.spans {
            self.add_span(origin, bytes);
        }
        for place in differences.places {
            self.add(usage, pair[0], place);
        }
        let mut has_new_marks = false;
        for cell in &mut self.variables {
            let Some(values) = values_at(image, pair, cell.place) else {
                continue;
            };
            let is_same = values[0].provenance() == values[1].provenance();
            matches!(values[0].provenance(), Provenance::None | Provenance::Object(_) if is_same)
                .then_some(())?;
            cell.provenance = values[0].provenance();
            let is_uninitialised = values.iter().any(|value| value.uninitialised().is_some());
            has_new_marks |=
                is_uninitialised && !std::mem::replace(&mut cell.may_be_uninitialised, true);
        }
        for (origin, span) in &mut self.spans {
            let objects = pair.iter().map(|process| process.memory.object(*origin));
            let length = span.bytes.end - span.bytes.start;
            for (_, piece) in
                objects.flat_map(|object| object.contents.pieces(span.bytes.start, length))
            {
                is_number(&piece).then_some(())?;
                span.may_be_uninitialised |= piece.has_shadow();
            }
        }
        Some(
            has_new_marks
                || known != (self.variables.len(), self.scopes.len())
                || spans != self.spans,
        )
    }

    fn add_span(&mut self, origin: Origin, bytes: Range<u64>) {
        let span = self.spans.entry(origin).or_insert(Span {
            bytes: bytes.clone(),
            may_be_uninitialised: false,
        });
        span.bytes = span.bytes.start.min(bytes.start)..span.bytes.end.max(bytes.end);
    }

    fn add(&mut self, usage: &Usage, process: &Process, place: Place) {
        if self.variables.iter().any(|cell| cell.place == place) {
            return;
        }
        if let Place::Memory {
            origin,
            offset,
            size,
        } = place
        {
            let bytes = offset..offset + u64::from(size);
            let overlaps = |cell: &Cell| {
                bytes_of(cell.place, origin)
                    .is_some_and(|it| it.start < bytes.end && bytes.start < it.end)
            };
            let covers = |range: &Range<u64>| range.start <= bytes.start && bytes.end <= range.end;
            if self
                .variables
                .iter()
                .any(|cell| bytes_of(cell.place, origin).is_some_and(|it| covers(&it)))
            {
                return;
            }
            let mut pieces = process.memory.object(origin).contents.pieces(offset, 1);
            if self
                .spans
                .get(&origin)
                .is_some_and(|span| covers(&span.bytes))
                || usage.is_element(origin, offset)
                || self.variables.len() >= MOST_CELLS
                || self.variables.iter().any(overlaps)
                || size == 1 && matches!(pieces.next(), Some((_, Piece::Array { .. })))
            {
                return self.add_span(origin, bytes);
            }
        }
        self.variables.push(Cell {
            place,
            provenance: Provenance::None,
            may_be_uninitialised: false,
        });
    }

    /// A copy of `start` in which each cell has any value, or the one that `value_of` gives for the
    /// variable with that number.
    pub fn generalise(
        &self,
        image: &Image,
        symbols: &mut Symbols,
        start: &Strand,
        value_of: impl Fn(usize) -> Option<Term>,
    ) -> Generalised {
        let (algebra, mut strand, mut values) = (&image.algebra, start.clone(), Vec::new());
        let process = &mut strand.state.process;
        for (origin, span) in &self.spans {
            let mut array =
                || symbols.new_array(&algebra.terms, (span.bytes.end - span.bytes.start) as u32);
            let (bytes, shadow) = (array(), span.may_be_uninitialised.then(array));
            (process.memory.object_mut(*origin).contents).store_shadowed_array(
                span.bytes.start,
                bytes,
                shadow,
            );
        }
        for (number, cell) in self.variables.iter().enumerate() {
            let width = cell.place.width();
            let bits = value_of(number).unwrap_or_else(|| symbols.new_term(&algebra.terms, width));
            let mut value =
                Value::from(bits.clone()).with_marks(Marks::from(cell.provenance.clone()));
            if cell.may_be_uninitialised {
                value = algebra.uninitialised(value, width);
            }
            cell.place.write(process, value);
            values.push(bits);
        }
        for origin in &self.scopes {
            process
                .memory
                .object_mut(*origin)
                .set_status(Status::OutOfScope);
        }
        Generalised { strand, values }
    }
}

/// The place's value in both processes, unless it is in a local that one has out of scope.
fn values_at(image: &Image, pair: [&Process; 2], place: Place) -> Option<[Value; 2]> {
    if let Place::Memory { origin, .. } = place {
        pair.iter()
            .all(|process| process.memory.object(origin).is_live())
            .then_some(())?;
    }
    Some(pair.map(|process| place.read(image, process)))
}

fn bytes_of(place: Place, object: Origin) -> Option<Range<u64>> {
    match place {
        Place::Memory {
            origin,
            offset,
            size,
        } if origin == object => Some(offset..offset + u64::from(size)),
        _ => None,
    }
}

/// Whether the piece has neither an origin nor poison, which arbitrary bytes would lose.
fn is_number(piece: &Piece) -> bool {
    match piece {
        Piece::Plain { origin, .. } => origin.is_none(),
        Piece::Value { value, .. } => {
            value.provenance() == Provenance::None && value.marks().poison.is_empty()
        }
        Piece::Array { .. } => true,
    }
}
