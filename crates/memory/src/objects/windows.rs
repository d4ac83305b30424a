//! A cache of where recently used bytes are kept, which spares the fast tier both trie walks.
//!
//! A window shows a range of one object, and has a slot for each page of that range. It starts with
//! the pages of one row of the trie, and widens to the whole object if accesses keep missing it.
//!
//! Invariant: a window lies within the accessible bytes of its object. A slot is null, or points to
//! the page that the borrowed memory has there. A page in a slot for writing is shared with nothing.
//! Whatever may replace or share a page, or end an object, goes through here.

#![allow(unsafe_code)]

mod table;

use triomphe::Arc;

use self::table::Window;
pub use self::table::{WindowLayout, WindowTable};
use super::contents::page_parts;
use super::page::{PAGE_SIZE, Page};
use super::trie::FAN_OUT;
use super::{Memory, Object, Origin, Regions, Request};
use crate::value::Value;

const PAGE_BYTES: u64 = PAGE_SIZE as u64;
/// A longer range is written without windows, which lets it share whole pages.
const MOST_BYTES_BY_PAGE: u64 = 256;

/// A path's memory, for as long as one run of the fast tier lasts.
pub struct Windows<'a> {
    memory: &'a mut Memory,
    table: &'a mut WindowTable,
    openings_to_write: u64,
}

/// One byte of an object.
#[derive(Clone, Copy)]
pub struct Spot {
    pub origin: Origin,
    pub address: u64,
    pub offset: u64,
}

impl<'a> Windows<'a> {
    #[inline(always)]
    pub fn new(memory: &'a mut Memory, table: &'a mut WindowTable) -> Self {
        table.close_all();
        Self {
            memory,
            table,
            openings_to_write: 0,
        }
    }

    /// The address of the first window, for machine code that goes by [`WindowLayout`].
    pub fn address(&self) -> usize {
        self.table.address()
    }

    /// About the most memory that new and copied pages have taken.
    pub fn most_bytes_taken(&self) -> u64 {
        self.openings_to_write * 2 * size_of::<Page>() as u64
    }

    /// The page of an aligned word and its start there, if a window shows it.
    #[inline(always)]
    pub fn page(&self, origin: Origin, address: u64, size: usize) -> Option<(&Page, usize)> {
        let (page, start) = (self.table.window(origin)?).slot(address, size, Window::READING)?;
        // SAFETY: the borrowed memory holds the page, and `self` stays borrowed.
        Some((unsafe { page.as_ref() }?, start))
    }

    /// Gives the page of an aligned word for writing, if a window shows it and it is this path's own.
    #[inline(always)]
    pub fn page_mut(
        &mut self,
        origin: Origin,
        address: u64,
        size: usize,
    ) -> Option<(&mut Page, usize)> {
        let (page, start) = (self.table.window(origin)?).slot(address, size, Window::WRITING)?;
        // SAFETY: as in `page`; and only the borrowed memory can reach a page in such a slot.
        Some((unsafe { page.as_mut() }?, start))
    }

    /// Makes [`Self::page`] find the word. `None` if it is unaligned or may be inaccessible.
    #[inline]
    pub fn open(&mut self, origin: Origin, address: u64, size: usize) -> Option<()> {
        let object = self.memory.get(origin)?;
        let key = aligned_offset(object, address, size)? / PAGE_BYTES;
        let (window, blank) = (self.table.open(object, key), object.contents.blank().page());
        match object.contents.pages.row(key) {
            (first, Some(row)) => {
                for (key, page) in (first..).zip(row) {
                    window.show(key, page.as_deref().unwrap_or(blank));
                }
            }
            (first, None) => {
                let end = (first + 1).next_multiple_of(FAN_OUT as u64);
                (first..end).for_each(|key| window.show(key, blank));
            }
        }
        Some(())
    }

    /// Makes [`Self::page_mut`] find the word, by copying what is shared.
    #[inline]
    pub fn open_to_write(&mut self, origin: Origin, address: u64, size: usize) -> Option<()> {
        let object = self.memory.get(origin)?;
        let offset = aligned_offset(object, address, size).filter(|_| !object.is_read_only)?;
        let key = offset / PAGE_BYTES;
        self.openings_to_write += 1;
        let window = self.table.open(object, key);
        let contents = &mut self.memory.object_mut(origin).contents;
        window.give(key, contents.page_mut(offset));
        // A look at a page's count may miss the processor's cache, so it has to be likely to pay.
        if window.is_wide()
            && let Some((first, row)) = contents.pages.unshared_row(key)
        {
            for (key, page) in (first..).zip(row) {
                if let Some(page) = page.as_mut().and_then(Arc::get_mut) {
                    window.give(key, page);
                }
            }
        }
        Some(())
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
        // The clone shares the source's pages, and after a long copy so may the target.
        if length > MOST_BYTES_BY_PAGE || to.origin == from.origin {
            self.table.close(from.origin);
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
        self.table.close(origin);
        self.memory.object_mut(origin)
    }

    pub fn allocate_local(&mut self, regions: &Regions, request: Request) -> Option<&Object> {
        Some(self.memory.allocate_local(regions, request)?)
    }

    pub fn release_local(&mut self, origin: Origin) {
        self.table.close(origin);
        self.memory.release_local(origin);
    }
}

#[inline(always)]
fn aligned_offset(object: &Object, address: u64, size: usize) -> Option<u64> {
    let offset = object.unchecked_offset(address, size as u64)?;
    (offset & (size as u64 - 1) == 0).then_some(offset)
}

#[cfg(test)]
mod tests;
