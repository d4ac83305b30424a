//! The windows of one worker, found by the origin of a pointer, and the slots of their pages.
//!
//! Invariant: a window's slots lie in `slots` and belong to it alone. A closed window has a length
//! of 0, and so shows nothing whatever it is compared with.

use std::mem::offset_of;
use std::ptr::null_mut;

use super::super::page::{PAGE_SIZE, Page};
use super::super::trie::FAN_OUT;
use super::super::{Object, Origin};
use crate::value::ValueLayout;

const WINDOWS: usize = 1 << 13;
const PAGE_BYTES: u64 = PAGE_SIZE as u64;
const ROW_PAGES: u64 = FAN_OUT as u64;
/// The widest window has this many pages.
const MOST_PAGES: u64 = 1 << 18;
/// The slots start as few, and are doubled up to the most whenever they run out.
const FEWEST_SLOTS: usize = 1 << 9;
const MOST_SLOTS: usize = 1 << 20;
/// Emptying the slots of this many pages takes as long as one miss.
const PAGES_PER_MISS: u64 = 128;

#[derive(Default)]
pub struct WindowTable {
    /// Empty until the first run.
    windows: Box<[Window]>,
    /// The positions of the windows that have slots.
    opened: Vec<u32>,
    slots: Vec<*mut Page>,
    used_slots: usize,
}

// SAFETY: the pointers are followed only while a `Windows` borrows both the table and their memory.
unsafe impl Send for WindowTable {}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Window {
    /// The [header](ValueLayout) of a pointer into the object.
    header: u64,
    /// The address of the first byte of the first page.
    start: u64,
    length: u64,
    /// The slots of the pages that may be read, and of those that may be written.
    slots: [*mut *mut Page; 2],
    /// The first page's key in the trie.
    first_key: u64,
    /// How many pages it has slots for.
    capacity: u64,
    /// How often it has been moved within its object.
    moves: u64,
}

/// Where machine code finds the window of an origin, and its parts.
pub struct WindowLayout;

impl WindowLayout {
    /// An origin's code, rotated left by this much and then masked, is its window's distance from the
    /// first.
    pub const ROTATION: i8 = 1 + size_of::<Window>().ilog2() as i8;
    pub const MASK: i32 = {
        assert!(size_of::<Window>().is_power_of_two());
        ((WINDOWS - 1) * size_of::<Window>()) as i32
    };
    pub const HEADER: i32 = offset_of!(Window, header) as i32;
    pub const START: i32 = offset_of!(Window, start) as i32;
    pub const LENGTH: i32 = offset_of!(Window, length) as i32;
    pub const READING: i32 = (offset_of!(Window, slots) + 8 * Window::READING) as i32;
    pub const WRITING: i32 = (offset_of!(Window, slots) + 8 * Window::WRITING) as i32;
}

/// The top bit of a code tells locals from other objects, which so never take each other's windows.
#[inline(always)]
fn position(origin: Origin) -> usize {
    origin.code().rotate_left(1) as usize % WINDOWS
}

impl Window {
    pub const READING: usize = 0;
    pub const WRITING: usize = 1;

    /// What the slot of the `size` bytes at `address` holds, and their start in the page. `size` is a
    /// power of two, and the bytes must be aligned to it.
    #[inline(always)]
    pub fn slot(&self, address: u64, size: usize, access: usize) -> Option<(*mut Page, usize)> {
        let (offset, low_bits) = (address.wrapping_sub(self.start), size as u64 - 1);
        if offset & low_bits != 0 || offset | low_bits >= self.length {
            return None;
        }
        // SAFETY: each page within the length has its slots.
        let page = unsafe { *self.slots[access].add((offset / PAGE_BYTES) as usize) };
        Some((page, (offset & (PAGE_BYTES - size as u64)) as usize))
    }

    #[inline(always)]
    fn pages(&self) -> u64 {
        self.length.div_ceil(PAGE_BYTES)
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        key.wrapping_sub(self.first_key) < self.pages()
    }

    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.pages() > ROW_PAGES
    }

    #[inline(always)]
    fn fill(&mut self, key: u64, access: usize, page: *mut Page) {
        if self.has(key) {
            // SAFETY: as in `slot`.
            unsafe { *self.slots[access].add((key - self.first_key) as usize) = page };
        }
    }

    /// Lets the page be read, if it lies in the window.
    #[inline(always)]
    pub fn show(&mut self, key: u64, page: &Page) {
        self.fill(key, Self::READING, std::ptr::from_ref(page).cast_mut());
    }

    /// Lets the page be read and written, if it lies in the window.
    #[inline(always)]
    pub fn give(&mut self, key: u64, page: &mut Page) {
        let page = std::ptr::from_mut(page);
        self.fill(key, Self::READING, page);
        self.fill(key, Self::WRITING, page);
    }
}

impl WindowTable {
    pub(super) fn address(&self) -> usize {
        self.windows.as_ptr().expose_provenance()
    }

    #[inline(always)]
    pub(super) fn window(&self, origin: Origin) -> Option<&Window> {
        let window = self.windows.get(position(origin))?;
        (window.header == ValueLayout::header(Some(origin))).then_some(window)
    }

    /// Gives a window onto the object that has a slot for the page `key`, which is accessible.
    #[inline]
    pub(super) fn open(&mut self, object: &Object, key: u64) -> &mut Window {
        let (position, header) = (
            position(object.origin),
            ValueLayout::header(Some(object.origin)),
        );
        let window = &self.windows[position];
        let is_open = window.header == header && window.length > 0;
        if !(is_open && window.has(key)) {
            let moves = if is_open { window.moves + 1 } else { 0 };
            let pages = object.unchecked_size.div_ceil(PAGE_BYTES);
            let is_worth_widening = moves > pages.min(MOST_PAGES) / PAGES_PER_MISS;
            let span = [ROW_PAGES, MOST_PAGES][usize::from(is_worth_widening)];
            let first_key = key & !(span - 1);
            let window = self.with_empty_slots(position, span.min(pages - first_key));
            let offset = first_key * PAGE_BYTES;
            (window.header, window.first_key) = (header, first_key);
            window.start = object.address + offset;
            window.length = (object.unchecked_size - offset).min(span * PAGE_BYTES);
            window.moves = if is_worth_widening { 0 } else { moves };
        }
        &mut self.windows[position]
    }

    #[inline]
    fn with_empty_slots(&mut self, position: usize, pages: u64) -> &mut Window {
        let count = pages as usize;
        if self.windows[position].capacity < pages {
            if self.used_slots + 2 * count > self.slots.len() {
                self.make_room(2 * count);
            }
            let window = &mut self.windows[position];
            if window.capacity == 0 {
                self.opened.push(position as u32);
            }
            let first = self.slots.as_mut_ptr().wrapping_add(self.used_slots);
            (window.slots, window.capacity) = ([first, first.wrapping_add(count)], pages);
            self.used_slots += 2 * count;
        }
        let window = &mut self.windows[position];
        // SAFETY: the window has at least this many slots of each kind.
        (window.slots.iter()).for_each(|first| unsafe { first.write_bytes(0, count) });
        window
    }

    #[cold]
    fn make_room(&mut self, slots: usize) {
        self.close_all();
        let wanted = (2 * self.slots.len().max(slots)).clamp(FEWEST_SLOTS, MOST_SLOTS);
        self.slots.resize(wanted, null_mut());
    }

    #[inline]
    pub(super) fn close(&mut self, origin: Origin) {
        let window = &mut self.windows[position(origin)];
        if window.header == ValueLayout::header(Some(origin)) {
            window.length = 0;
        }
    }

    #[inline]
    pub(super) fn close_all(&mut self) {
        if self.windows.is_empty() {
            // SAFETY: all zeros is a closed window. The host gives such memory without touching it.
            self.windows = unsafe { Box::new_zeroed_slice(WINDOWS).assume_init() };
        }
        for position in self.opened.drain(..) {
            let window = &mut self.windows[position as usize];
            (window.length, window.capacity) = (0, 0);
        }
        self.used_slots = 0;
    }
}
