//! The objects of one path.
//!
//! Invariant: addresses depend on the path alone and are never reused, so objects are in the same
//! order by address as by age. Cloning shares everything; a write copies one page and the few
//! nodes above it.

mod contents;
mod image;
mod indexed;
mod object;
mod page;
mod restrictions;
mod trie;
mod windows;

use std::ops::Range;

use klee_ir::Pc;
use triomphe::Arc;

pub use self::contents::{Blank, Contents};
pub use self::image::ConcreteBytes;
pub use self::indexed::{MANY_OFFSETS, Offset};
pub use self::object::{Allocator, Object, ObjectKind, Request, Status};
pub use self::page::{PageLayout, Piece};
pub use self::restrictions::{Access, Barred, Barrier, Barriers, Restrictions};
use self::trie::Trie;
pub use self::windows::{Spot, WindowLayout, WindowTable, Windows};
use crate::value::{FIRST_PLACED_NUMBER, ObjectIndex, Origin};

/// The largest input, and object of symbolic size: array terms have 32-bit indices.
pub const MAX_OBJECT_SIZE: u64 = u32::MAX as u64;
/// The largest object of all. A host would seldom grant more.
pub const MAX_CONCRETE_SIZE: u64 = (16 << 30) - 1;
/// Unused bytes after each object, so that a small overrun without an origin hits no neighbour.
const GAP: u64 = 32;
/// A freed block's size and history are kept until this many later allocations.
const REMEMBERED_ALLOCATIONS: u32 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// Globals and heap blocks, by number.
    numbered: Trie<Object>,
    layout: Arc<Layout>,
}

/// What forks share until they allocate or write a local.
#[derive(Clone, Debug, Default)]
struct Layout {
    next_number: u32,
    /// The address of number 0. The heap may lie below it, so addresses are ordered round from here.
    first_address: u64,
    /// The locals of all threads with their addresses. A released one leaves a hole until those
    /// above it are gone too.
    locals: Vec<(u64, Option<Arc<Object>>)>,
    next_local_serial: u32,
    next_heap_address: u64,
    next_stack_address: u64,
    /// Objects at addresses that others chose, which are out of order and so kept apart.
    placed: Option<Arc<Vec<Arc<Object>>>>,
}

/// Where a path allocates.
#[derive(Clone, Debug)]
pub struct Regions {
    pub heap: Range<u64>,
    pub stack: Range<u64>,
}

impl Memory {
    pub(crate) const BYTES_PER_LOCAL: usize = size_of::<(u64, Option<Arc<Object>>)>();

    /// Adds the next of the module's globals, which come before any allocation.
    pub fn add_global(&mut self, address: u64, request: Request) -> Option<&mut Object> {
        let number = self.layout.next_number;
        let origin = Origin::numbered(number).filter(|_| number < FIRST_PLACED_NUMBER)?;
        let layout = unshared(&mut self.layout);
        if number == 0 {
            layout.first_address = address;
        }
        layout.next_number += 1;
        Some(
            self.numbered
                .get_mut(number.into(), || Object::new(origin, address, request)),
        )
    }

    /// The part of the heap that is in use or soon may be. Objects can be placed in the rest, and
    /// the heap then ends at the first of them.
    pub fn near_heap(&self, regions: &Regions) -> Range<u64> {
        const MARGIN: u64 = 1 << 40;
        let next = self.layout.next_heap_address.max(regions.heap.start);
        regions.heap.start..regions.heap.end.min(next.saturating_add(MARGIN))
    }

    /// Adds an object at an address that the engine does not use, unless one is there.
    pub fn place(&mut self, address: u64, request: Request) -> Option<&mut Object> {
        let last = address.checked_add(request.capacity.max(1) - 1)?;
        if self
            .nearest_below(last)
            .is_some_and(|object| object.address + object.capacity.max(1) > address)
        {
            return None;
        }
        let placed = Arc::make_mut(unshared(&mut self.layout).placed.get_or_insert_default());
        let origin = Origin::numbered(FIRST_PLACED_NUMBER + placed.len() as u32)?;
        placed.push(Arc::new(Object::new(origin, address, request)));
        placed.last_mut().map(Arc::make_mut)
    }

    /// Makes a new object, or gives `None` if the path has used up its addresses.
    pub fn allocate(&mut self, regions: &Regions, request: Request) -> Option<&mut Object> {
        if request.kind != ObjectKind::Local {
            let next = &mut unshared(&mut self.layout).next_heap_address;
            let address = take_addresses(next, &regions.heap, &request)?;
            let end = *next;
            let is_in_the_way =
                |it: &Object| it.address < end && address < it.address + it.capacity;
            if self.placed_objects().any(is_in_the_way) {
                return None;
            }
            if let Some(old) = self.layout.next_number.checked_sub(REMEMBERED_ALLOCATIONS) {
                self.forget_if_freed(old.into());
            }
            return self.add_global(address, request);
        }
        self.allocate_local(regions, request)
    }

    #[inline]
    fn allocate_local(&mut self, regions: &Regions, request: Request) -> Option<&mut Object> {
        let layout = unshared(&mut self.layout);
        let origin = Origin::local(layout.locals.len(), layout.next_local_serial)?;
        let next = &mut layout.next_stack_address;
        let address = take_addresses(next, &regions.stack, &request).or_else(|| {
            // A 32-bit stack runs out, and starts again above the live locals. A stale pointer is
            // still told by its origin.
            let top = layout.locals.last().and_then(|(_, local)| local.as_ref());
            *next = top.map_or(0, |top| top.address + top.capacity + GAP);
            take_addresses(next, &regions.stack, &request)
        })?;
        layout.next_local_serial = layout.next_local_serial.wrapping_add(1);
        let local = Arc::new(Object::new(origin, address, request));
        layout.locals.push((address, Some(local)));
        layout.locals.last_mut()?.1.as_mut().and_then(Arc::get_mut)
    }

    /// Leaves `count` addresses after the latest heap object unused.
    pub fn skip_heap_addresses(&mut self, count: u64) {
        let next = &mut unshared(&mut self.layout).next_heap_address;
        *next = next.saturating_add(count);
    }

    pub fn free(&mut self, origin: Origin, at: Pc, moved_to: Option<Origin>) {
        let object = self.object_mut(origin);
        object.set_status(Status::Freed { at, moved_to });
        object.contents = Contents::new(Blank::Zero);
    }

    fn forget_if_freed(&mut self, number: u64) {
        if self
            .numbered
            .get(number)
            .is_some_and(|object| !object.is_live())
        {
            self.numbered.remove(number);
        }
    }

    #[inline]
    pub fn release_local(&mut self, origin: Origin) {
        let locals = &mut unshared(&mut self.layout).locals;
        if let ObjectIndex::Local(position) = origin.index() {
            locals[position].1 = None;
        }
        while locals.pop_if(|(_, object)| object.is_none()).is_some() {}
    }

    /// Gives the object, or `None` for a local whose function has returned and for a block freed long
    /// ago.
    #[inline(always)]
    pub fn get(&self, origin: Origin) -> Option<&Object> {
        match origin.index() {
            ObjectIndex::Numbered(number) => match self.numbered.get(number) {
                Some(object) => Some(object),
                None => self
                    .layout
                    .placed
                    .as_ref()?
                    .get(placed_position(number)?)
                    .map(|object| &**object),
            },
            ObjectIndex::Local(position) => self
                .layout
                .locals
                .get(position)?
                .1
                .as_deref()
                .filter(|object| object.origin == origin),
        }
    }

    /// An object that is known to exist.
    #[inline]
    pub fn object(&self, origin: Origin) -> &Object {
        self.get(origin)
            .expect("the origin was resolved on this path")
    }

    pub fn object_mut(&mut self, origin: Origin) -> &mut Object {
        let shared = match origin.index() {
            ObjectIndex::Numbered(number) => match placed_position(number) {
                Some(position) => unshared(&mut self.layout)
                    .placed
                    .as_mut()
                    .map(|placed| &mut Arc::make_mut(placed)[position]),
                None => {
                    return self.numbered.get_mut(number, || {
                        unreachable!("the origin was resolved on this path")
                    });
                }
            },
            ObjectIndex::Local(position) => unshared(&mut self.layout).locals[position].1.as_mut(),
        };
        Arc::make_mut(shared.expect("the origin was resolved on this path"))
    }

    /// The object, live or remembered, with the highest address that is at most `address`.
    pub fn nearest_below(&self, address: u64) -> Option<&Object> {
        let rank = |address: u64| address.wrapping_sub(self.layout.first_address);
        let numbered = (self.numbered)
            .last_where(|object| rank(object.address) <= rank(address))
            .filter(|object| object.address <= address);
        let below = self
            .layout
            .locals
            .partition_point(|(start, _)| *start <= address);
        let local = self.layout.locals[..below]
            .iter()
            .rev()
            .find_map(|(_, object)| object.as_deref());
        let placed = self
            .placed_objects()
            .filter(|object| object.address <= address);
        numbered
            .into_iter()
            .chain(local)
            .chain(placed)
            .max_by_key(|object| object.address)
    }

    /// The object, live or remembered, that `address` is in or just past.
    pub fn at_address(&self, address: u64) -> Option<&Object> {
        self.nearest_below(address)
            .filter(|object| object.reaches(address))
    }

    pub fn live_objects(&self) -> impl Iterator<Item = &Object> {
        self.objects().filter(|object| object.is_live())
    }

    fn objects(&self) -> impl Iterator<Item = &Object> {
        let numbered = self.numbered.iter().map(|(_, object)| &**object);
        let locals = self
            .layout
            .locals
            .iter()
            .filter_map(|(_, object)| object.as_deref());
        numbered.chain(locals).chain(self.placed_objects())
    }

    /// The names under which this memory and `other` do not share one object. One of the two may
    /// have no object of such a name.
    pub fn unshared_objects(&self, other: &Self) -> Vec<Origin> {
        let numbers = self.numbered.unshared_keys(&other.numbered).into_iter();
        let mut origins = Vec::from_iter(numbers.filter_map(|key| Origin::numbered(key as u32)));
        if !Arc::ptr_eq(&self.layout, &other.layout) {
            let [ours, theirs] = [self, other].map(|memory| &memory.layout.locals);
            for position in 0..ours.len().max(theirs.len()) {
                let pair = [ours, theirs].map(|locals| locals.get(position)?.1.as_ref());
                if !trie::is_shared(pair) {
                    origins.extend(pair.into_iter().flatten().map(|local| local.origin));
                }
            }
            let placed = self.placed_objects().chain(other.placed_objects());
            origins.extend(placed.map(|object| object.origin));
            origins.sort_unstable();
            origins.dedup();
        }
        origins
    }

    fn placed_objects(&self) -> impl Iterator<Item = &Object> {
        self.layout
            .placed
            .iter()
            .flat_map(|placed| placed.iter().map(|object| &**object))
    }

    /// The objects that an access could reach or follow: all but the freed blocks that have not moved.
    pub fn objects_with_an_effect(&self) -> impl Iterator<Item = &Object> {
        let is_gone =
            |object: &&Object| matches!(object.status(), Status::Freed { moved_to: None, .. });
        self.objects().filter(move |object| !is_gone(object))
    }

    /// For merging with `other`: forgets what only this path has found out about an argument's length,
    /// and makes sure that no later allocation takes a name or an address that `other` has used.
    pub fn merge_knowledge(&mut self, other: &Self) {
        for origin in self.unshared_objects(other) {
            let known = |memory: &Self| {
                Some(
                    memory
                        .get(origin)
                        .filter(|it| it.is_live())?
                        .unchecked_size(),
                )
            };
            if let (Some(ours), Some(theirs)) = (known(self), known(other))
                && theirs < ours
            {
                self.object_mut(origin).watch_from(theirs);
            }
        }
        self.skip_allocations_of(other);
    }

    /// For switching processes: takes `other`'s version of each global or block that `is_shared`
    /// picks, and makes sure that no later allocation takes a name or an address that `other` has used.
    pub fn adopt_objects(&mut self, other: &Self, is_shared: impl Fn(&Object) -> bool) {
        for number in self.numbered.unshared_keys(&other.numbered) {
            match (other.numbered.get(number), self.numbered.get(number)) {
                (Some(theirs), _) if is_shared(theirs) => {
                    self.numbered.insert(number, theirs.clone());
                }
                (None, Some(ours)) if is_shared(ours) => self.numbered.remove(number),
                _ => {}
            }
        }
        self.skip_allocations_of(other);
    }

    fn skip_allocations_of(&mut self, other: &Self) {
        let (ours, theirs) = (unshared(&mut self.layout), &other.layout);
        ours.next_number = ours.next_number.max(theirs.next_number);
        ours.next_local_serial = ours.next_local_serial.max(theirs.next_local_serial);
        ours.next_heap_address = ours.next_heap_address.max(theirs.next_heap_address);
        ours.next_stack_address = ours.next_stack_address.max(theirs.next_stack_address);
    }
}

/// `Arc::make_mut`, with the copying out of line.
#[inline(always)]
pub fn unshared<T: Clone>(shared: &mut Arc<T>) -> &mut T {
    #[cold]
    #[inline(never)]
    fn copy<T: Clone>(shared: &mut Arc<T>) {
        *shared = Arc::new(T::clone(shared));
    }
    if Arc::get_mut(shared).is_none() {
        copy(shared);
    }
    Arc::get_mut(shared).expect("the only handle is borrowed")
}

#[inline(always)]
fn placed_position(number: u64) -> Option<usize> {
    number
        .checked_sub(FIRST_PLACED_NUMBER.into())
        .map(|position| position as usize)
}

#[inline]
fn take_addresses(next: &mut u64, region: &Range<u64>, request: &Request) -> Option<u64> {
    let address = (*next)
        .max(region.start)
        .checked_next_multiple_of(request.align.max(16))?;
    *next = address
        .checked_add(request.capacity)?
        .checked_add(GAP)
        .filter(|end| *end <= region.end)?;
    Some(address)
}

#[cfg(test)]
mod tests;
