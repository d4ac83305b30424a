//! The places at which two processes of the same shape hold different values.
//!
//! Invariant: two processes that have a list of differences behave alike once each listed place has
//! one value in both.

use std::ops::Range;

use klee_basic::Width;
use klee_ir::{Program, Reg};
use klee_memory::{Contents, Object, ObjectKind, Origin, Piece, Status, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::Image;
use crate::state::{Process, Widths};

/// What holds one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// A register, by its position among those of all frames.
    Register { position: usize, width: Width },
    Memory {
        origin: Origin,
        offset: u64,
        size: u32,
    },
}

#[derive(Default)]
pub(super) struct Differences {
    pub places: Vec<Place>,
    /// The bytes that are elements of an array term in either, and may differ.
    pub spans: Vec<(Origin, Range<u64>)>,
    /// The locals that only one of the two has in scope.
    pub scopes: Vec<Origin>,
    /// The bytes that were compared.
    pub work: u64,
}

/// What the strands have learnt of how the program uses its places.
#[derive(Default)]
pub(super) struct Usage {
    widths: Widths,
    /// The size of the last store at each offset. Plain bytes do not show where a variable ends.
    stored_sizes: FxHashMap<(Origin, u64), u32>,
    /// The objects that have been written at a symbolic offset.
    indexed: FxHashSet<Origin>,
}

impl Place {
    pub fn width(self) -> Width {
        match self {
            Self::Register { width, .. } => width,
            Self::Memory { size, .. } => 8 * size,
        }
    }

    pub fn read(self, image: &Image, process: &Process) -> Value {
        match self {
            Self::Register { position, .. } => process.thread().registers[position].clone(),
            Self::Memory {
                origin,
                offset,
                size,
            } => (process.memory.object(origin).contents).load(&image.algebra, offset, size),
        }
    }

    pub fn write(self, process: &mut Process, value: Value) {
        match self {
            Self::Register { position, .. } => process.thread_mut().registers[position] = value,
            Self::Memory {
                origin,
                offset,
                size,
            } => (process.memory.object_mut(origin).contents).store(offset, size, &value),
        }
    }
}

impl Usage {
    pub fn note_store(
        &mut self,
        process: &Process,
        pointer: &Value,
        displacement: i32,
        width: Width,
    ) {
        let klee_memory::Provenance::Object(origin) = pointer.provenance() else {
            return;
        };
        match pointer.word().zip(process.memory.get(origin)) {
            Some((address, object)) => {
                let offset = address
                    .wrapping_add_signed(displacement.into())
                    .wrapping_sub(object.address);
                self.stored_sizes
                    .insert((origin, offset), width.div_ceil(8));
            }
            None => drop(self.indexed.insert(origin)),
        }
    }

    /// Whether the place is likely an element of an array, and no variable of its own.
    pub fn is_element(&self, origin: Origin, offset: u64) -> bool {
        self.indexed.contains(&origin) && !self.stored_sizes.contains_key(&(origin, offset))
    }

    /// Gives `None` if the two differ in more than values.
    pub fn differences(
        &mut self,
        image: &Image,
        ours: &Process,
        theirs: &Process,
    ) -> Option<Differences> {
        let mut found = Differences::default();
        ours.has_control_of(theirs).then_some(())?;
        for origin in ours.memory.unshared_objects(&theirs.memory) {
            match [ours, theirs].map(|process| process.memory.get(origin)) {
                [Some(ours), Some(theirs)] if ours.is_live() && theirs.is_live() => {
                    ours.has_layout_of(theirs).then_some(())?;
                    self.compare_contents(image, [ours, theirs], &mut found);
                }
                [Some(ours), Some(theirs)] if ours.kind == ObjectKind::Local => {
                    (ours.address == theirs.address).then_some(())?;
                    found
                        .scopes
                        .extend((ours.is_live() || theirs.is_live()).then_some(origin));
                }
                // No access to a dead object succeeds, unless it follows a block that has moved.
                pair => {
                    let successor = |object: Option<&Object>| match object.map(Object::status) {
                        Some(Status::Freed { moved_to, .. }) => Some(moved_to),
                        Some(Status::Live) => None,
                        Some(Status::OutOfScope) | None => Some(None),
                    };
                    (successor(pair[0])? == successor(pair[1])?).then_some(())?;
                }
            }
        }
        self.compare_registers(&image.program, [ours, theirs], &mut found);
        Some(found)
    }

    fn compare_registers(
        &mut self,
        program: &Program,
        pair: [&Process; 2],
        found: &mut Differences,
    ) {
        let [ours, theirs] = pair.map(|process| Vec::from_iter(&process.thread().registers));
        let mut end = ours.len();
        found.work += end as u64;
        for (depth, (frame, pc)) in pair[0].thread().positions().enumerate() {
            let first = frame.first_register as usize;
            let positions = first..std::mem::replace(&mut end, first);
            let differing = positions.filter(|position| ours[*position] != theirs[*position]);
            found.places.extend(differing.filter_map(|position| {
                let width = self
                    .widths
                    .of(program, Reg::new(position - first), pc, depth > 0)?;
                Some(Place::Register { position, width })
            }));
        }
    }

    fn compare_contents(&self, image: &Image, objects: [&Object; 2], found: &mut Differences) {
        let (origin, capacity) = (objects[0].origin, objects[0].capacity);
        let pair = objects.map(|object| &object.contents);
        let mut done = 0;
        for page in pair[0].ranges_rewritten_since(pair[1]) {
            found.work += page.end - page.start;
            let end = page.end.min(capacity);
            while let Some(at) = first_difference(pair, done.max(page.start)..end) {
                if let Some(length) = array_length_at(pair, at..end) {
                    done = at + length;
                    match found.spans.last_mut() {
                        Some((same, bytes)) if *same == origin && bytes.end == at => {
                            bytes.end = done
                        }
                        _ => found.spans.push((origin, at..done)),
                    }
                    continue;
                }
                let variable = self.variable_at(image, origin, pair, at);
                let (offset, end) = (variable.start.max(done), variable.end.min(capacity));
                let size = (end - offset) as u32;
                found.places.push(Place::Memory {
                    origin,
                    offset,
                    size,
                });
                done = end;
            }
        }
    }

    /// The bytes that are best taken as one value with the byte at `at`.
    fn variable_at(
        &self,
        image: &Image,
        origin: Origin,
        pair: [&Contents; 2],
        at: u64,
    ) -> Range<u64> {
        let pieces = pair.map(|contents| piece_at(contents, at, 1));
        let pointer_size = u64::from(image.program.pointer_width / 8);
        let stored = (0..=at.min(15)).find_map(|back| {
            let size = u64::from(*self.stored_sizes.get(&(origin, at - back))?);
            (back < size).then(|| at - back..at - back + size)
        });
        let whole_value = pieces.iter().find_map(|piece| match piece {
            Piece::Value {
                size: size @ ..=16,
                skip,
                ..
            } => {
                let start = at.checked_sub((*skip).into())?;
                Some(start..start + u64::from(*size))
            }
            _ => None,
        });
        // A pointer keeps its origin only if it is taken whole.
        if pieces.iter().any(|piece| {
            matches!(
                piece,
                Piece::Plain {
                    origin: Some(_),
                    ..
                }
            )
        }) {
            let aligned = at - at % pointer_size;
            let stored = stored.filter(|bytes| bytes.end - bytes.start == pointer_size);
            return stored.unwrap_or(aligned..aligned + pointer_size);
        }
        whole_value.or(stored).unwrap_or(at..at + 1)
    }
}

fn piece_at(contents: &Contents, offset: u64, most: u64) -> Piece<'_> {
    let (_, piece) = contents
        .pieces(offset, most)
        .next()
        .expect("the range is not empty");
    piece
}

/// How many of the bytes are an array's in either, if that is more than one variable takes.
fn array_length_at(pair: [&Contents; 2], range: Range<u64>) -> Option<u64> {
    let pieces = pair.map(|contents| piece_at(contents, range.start, range.end - range.start));
    let is_number = |piece: &Piece| {
        matches!(
            piece,
            Piece::Array { .. } | Piece::Plain { origin: None, .. }
        )
    };
    let is_array = pieces
        .iter()
        .any(|piece| matches!(piece, Piece::Array { .. }));
    let length = pieces[0].len().min(pieces[1].len()) as u64;
    (is_array && pieces.iter().all(is_number) && length > 16).then_some(length)
}

fn first_difference(pair: [&Contents; 2], mut range: Range<u64>) -> Option<u64> {
    while !range.is_empty() {
        let lengths =
            pair.map(|contents| piece_at(contents, range.start, range.end - range.start).len());
        let length = lengths[0].min(lengths[1]) as u64;
        let differs = |at, length| piece_at(pair[0], at, length) != piece_at(pair[1], at, length);
        let mut bytes = range.start..range.start + length;
        if differs(range.start, length)
            && let Some(at) = bytes.find(|at| differs(*at, 1))
        {
            return Some(at);
        }
        range.start += length;
    }
    None
}
