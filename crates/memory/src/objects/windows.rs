//! A cache of where recently used bytes are kept, which spares the fast tier both trie walks.
//!
//! Invariant: a window points to a row of pages that the borrowed memory still holds, and lies
//! within the accessible bytes of its object. Nothing but a page itself is shared above a writable
//! window's row. Whatever may move a row or end an object goes through here and closes its windows.

#![allow(unsafe_code)]

use std::mem::{MaybeUninit, offset_of};

use triomphe::Arc;

use super::contents::page_parts;
use super::page::{PAGE_SIZE, Page};
use super::trie::{FAN_OUT, Row};
use super::{Memory, Object, Origin, Regions, Request};
use crate::value::Value;

const WINDOWS: usize = 64;
const PAGE_BYTES: u64 = PAGE_SIZE as u64;
const ROW_BYTES: u64 = PAGE_BYTES * FAN_OUT as u64;
/// A longer range is written without windows, which lets it share whole pages.
const MOST_BYTES_BY_PAGE: u64 = 256;

static UNWRITTEN_ROW: [Option<Arc<Page>>; FAN_OUT] = [const { None }; FAN_OUT];

/// A path's memory, for as long as one run of the fast tier lasts.
pub struct Windows<'a> {
    memory: &'a mut Memory,
    /// The code of the origin that each window shows, or 0 if it is closed.
    readable: [u32; WINDOWS],
    /// The code of the origin that each window shows, or 0 if it may not be written through.
    writable: [u32; WINDOWS],
    /// Initialised where `readable` is not 0.
    windows: [MaybeUninit<Window>; WINDOWS],
}

/// One byte of an object.
#[derive(Clone, Copy)]
pub struct Spot {
    pub origin: Origin,
    pub address: u64,
    pub offset: u64,
}

#[derive(Clone, Copy)]
struct Window {
    /// The address of the first byte of the row's first page.
    start: u64,
    /// How many bytes the window shows, which is at most those of the row's pages.
    length: u64,
    row: *mut Option<Arc<Page>>,
    blank: &'static Page,
}

/// Where machine code finds the parts of [`Windows`], and of each window from the first on.
pub struct WindowLayout;

impl WindowLayout {
    pub const READABLE: i32 = offset_of!(Windows, readable) as i32;
    pub const WRITABLE: i32 = offset_of!(Windows, writable) as i32;
    pub const FIRST: i32 = offset_of!(Windows, windows) as i32;
    pub const COUNT: i32 = WINDOWS as i32;
    pub const ROW_SHIFT: i8 = ROW_BYTES.ilog2() as i8;
    pub const SIZE_SHIFT: i8 = {
        assert!(size_of::<Window>().is_power_of_two());
        size_of::<Window>().ilog2() as i8
    };
    pub const START: i32 = offset_of!(Window, start) as i32;
    pub const LENGTH: i32 = offset_of!(Window, length) as i32;
    pub const ROW: i32 = offset_of!(Window, row) as i32;
    pub const BLANK: i32 = offset_of!(Window, blank) as i32;
}

#[inline(always)]
fn position(origin: Origin, address: u64) -> usize {
    ((address / ROW_BYTES) as u32).wrapping_add(origin.code()) as usize % WINDOWS
}

impl Window {
    /// The place in the row of the page with the `size` bytes at `address`, and their start in it.
    /// `size` is a power of two, and the bytes must be aligned to it.
    #[inline(always)]
    fn locate(&self, address: u64, size: usize) -> Option<(*mut Option<Arc<Page>>, usize)> {
        let (offset, low_bits) = (address.wrapping_sub(self.start), size as u64 - 1);
        if offset & low_bits != 0 || offset | low_bits >= self.length {
            return None;
        }
        let page = self.row.wrapping_add((offset / PAGE_BYTES) as usize);
        Some((page, (offset & (PAGE_BYTES - size as u64)) as usize))
    }
}

impl<'a> Windows<'a> {
    #[inline(always)]
    pub fn new(memory: &'a mut Memory) -> Self {
        Self {
            memory,
            readable: [0; WINDOWS],
            writable: [0; WINDOWS],
            windows: [const { MaybeUninit::uninit() }; WINDOWS],
        }
    }

    #[inline(always)]
    fn window(&self, codes: &[u32; WINDOWS], origin: Origin, address: u64) -> Option<&Window> {
        let position = position(origin, address);
        // SAFETY: no origin's code is 0, so the window is open.
        (codes[position] == origin.code())
            .then(|| unsafe { self.windows[position].assume_init_ref() })
    }

    /// The page of an aligned word and its start there, if a window shows it.
    #[inline(always)]
    pub fn page(&self, origin: Origin, address: u64, size: usize) -> Option<(&Page, usize)> {
        let window = self.window(&self.readable, origin, address)?;
        let (page, start) = window.locate(address, size)?;
        // SAFETY: the place lies in the row of an open window, and `self` stays borrowed.
        let page = unsafe { &*page };
        Some((page.as_deref().unwrap_or(window.blank), start))
    }

    /// Gives the page of an aligned word for writing, if a window shows it and it is this path's own.
    #[inline(always)]
    pub fn page_mut(
        &mut self,
        origin: Origin,
        address: u64,
        size: usize,
    ) -> Option<(&mut Page, usize)> {
        let window = self.window(&self.writable, origin, address)?;
        let (page, start) = window.locate(address, size)?;
        // SAFETY: as in `page`; and the row is writable, so only the borrowed memory can reach it.
        let page = unsafe { &mut *page };
        Some((Arc::get_mut(page.as_mut()?)?, start))
    }

    /// Makes [`Self::page`] find the word. `None` if it is unaligned or may be inaccessible.
    #[inline]
    pub fn open(&mut self, origin: Origin, address: u64, size: usize) -> Option<()> {
        let object = self.memory.get(origin)?;
        let key = aligned_offset(object, address, size)? / PAGE_BYTES;
        let (first, row) = object.contents.pages.row(key);
        let row = row.unwrap_or(&UNWRITTEN_ROW[first as usize % FAN_OUT..]);
        let window = window_on(object, first, std::ptr::from_ref(row).cast_mut());
        self.install(origin, address, window, false);
        Some(())
    }

    /// Makes [`Self::page_mut`] find the word, by copying what is shared.
    #[inline]
    pub fn open_to_write(&mut self, origin: Origin, address: u64, size: usize) -> Option<()> {
        if self.open_unshared(origin, address, size).is_some() {
            return Some(());
        }
        let object = self.memory.get(origin)?;
        let offset = aligned_offset(object, address, size).filter(|_| !object.is_read_only)?;
        self.object_mut(origin).contents.page_mut(offset);
        self.open_unshared(origin, address, size)
    }

    /// Copies at most the page, which other windows reach through its row.
    #[inline]
    fn open_unshared(&mut self, origin: Origin, address: u64, size: usize) -> Option<()> {
        let object = self.memory.get_unshared(origin)?;
        let offset = aligned_offset(object, address, size).filter(|_| !object.is_read_only)?;
        let (key, blank) = (offset / PAGE_BYTES, object.contents.blank().page());
        let (first, row) = object.contents.pages.unshared_row(key)?;
        super::unshared(row[(key - first) as usize].get_or_insert_with(|| Arc::new(blank.clone())));
        let row = std::ptr::from_mut(row);
        let window = window_on(object, first, row);
        self.install(origin, address, window, true);
        Some(())
    }

    #[inline(always)]
    fn install(&mut self, origin: Origin, address: u64, window: Window, is_writable: bool) {
        let position = position(origin, address);
        self.windows[position].write(window);
        self.readable[position] = origin.code();
        self.writable[position] = if is_writable { origin.code() } else { 0 };
    }

    #[inline]
    fn close(&mut self, origin: Origin) {
        let Some(object) = self.memory.get(origin) else {
            return;
        };
        let rows = (object.address % ROW_BYTES + object.capacity) / ROW_BYTES + 1;
        let first = position(origin, object.address);
        for position in first..first + (rows as usize).min(WINDOWS) {
            if self.readable[position % WINDOWS] == origin.code() {
                self.readable[position % WINDOWS] = 0;
                self.writable[position % WINDOWS] = 0;
            }
        }
    }

    /// [`Self::page_mut`], opening the window if need be.
    #[inline]
    pub fn own_page(
        &mut self,
        origin: Origin,
        address: u64,
        size: usize,
    ) -> Option<(&mut Page, usize)> {
        if self.page_mut(origin, address, size).is_none() {
            self.open_to_write(origin, address, size)?;
        }
        self.page_mut(origin, address, size)
    }

    /// Sets a range that is known to be writable.
    pub fn fill(&mut self, to: Spot, length: u64, byte: u8) {
        if length > MOST_BYTES_BY_PAGE {
            let contents = &mut self.object_mut(to.origin).contents;
            return contents.fill(to.offset, length, &Value::Word(byte.into()));
        }
        self.for_each_page(to, length, |page, start, _, length| {
            page.fill(start, length, byte)
        });
    }

    /// Copies between ranges that are known to be readable and writable.
    pub fn copy(&mut self, to: Spot, from: Spot, length: u64) {
        let source = self.memory.object(from.origin).contents.clone();
        // The clone shares the source's rows, which must not be written through a window then.
        if length > MOST_BYTES_BY_PAGE || to.origin == from.origin {
            let contents = &mut self.object_mut(to.origin).contents;
            return contents.copy_from(to.offset, &source, from.offset, length);
        }
        self.for_each_page(to, length, |page, start, done, length| {
            source.copy_into(page, start, from.offset + done, length);
        });
    }

    /// Gives each page with the start of its part, the bytes before that, and its length.
    #[inline(always)]
    fn for_each_page(
        &mut self,
        to: Spot,
        length: u64,
        write: impl Fn(&mut Page, usize, u64, usize),
    ) {
        for (at, _, length) in page_parts(to.offset, length) {
            let done = at - to.offset;
            let (page, start) =
                (self.own_page(to.origin, to.address + done, 1)).expect("the range is writable");
            write(page, start, done, length);
        }
    }

    #[inline(always)]
    pub fn get(&self, origin: Origin) -> Option<&Object> {
        self.memory.get(origin)
    }

    pub fn object_mut(&mut self, origin: Origin) -> &mut Object {
        self.close(origin);
        self.memory.object_mut(origin)
    }

    pub fn allocate_local(&mut self, regions: &Regions, request: Request) -> Option<&Object> {
        Some(self.memory.allocate_local(regions, request)?)
    }

    pub fn release_local(&mut self, origin: Origin) {
        self.close(origin);
        self.memory.release_local(origin);
    }
}

#[inline(always)]
fn aligned_offset(object: &Object, address: u64, size: usize) -> Option<u64> {
    let offset = object.unchecked_offset(address, size as u64)?;
    (offset & (size as u64 - 1) == 0).then_some(offset)
}

#[inline(always)]
fn window_on(object: &Object, first_page: u64, row: *mut Row<Page>) -> Window {
    let offset = first_page * PAGE_BYTES;
    Window {
        start: object.address + offset,
        length: (object.unchecked_size - offset).min(row.len() as u64 * PAGE_BYTES),
        row: row.cast(),
        blank: object.contents.blank().page(),
    }
}

#[cfg(test)]
mod tests;
