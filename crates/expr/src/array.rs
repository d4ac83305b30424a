//! Byte arrays: a named input or constant bytes, with the writes made to it since.
//!
//! Invariant: an array never changes; a write gives a new one that shares the old.

use std::{fmt, iter};

use crate::Term;
use crate::handle::Handle;
use crate::node::{Content, compare_by_identity};

/// Bytes indexed by 32-bit terms. Equal exactly if built alike by one [`Terms`](crate::Terms).
#[derive(Clone)]
pub struct Array(pub(crate) Handle);

compare_by_identity!(Array);

#[derive(PartialEq, Eq, Hash)]
pub enum ArrayKind {
    /// Unknown bytes, under a name.
    Input(Box<str>),
    Constant(Box<[u8]>),
    Write(Box<Write>),
}

/// The array `previous` with the byte `value` at `index`.
#[derive(PartialEq, Eq, Hash)]
pub struct Write {
    pub previous: Array,
    pub index: Term,
    pub value: Term,
    pub(crate) root: Array,
}

impl Array {
    #[inline]
    pub fn kind(&self) -> &ArrayKind {
        match &self.0.content {
            Content::Array(kind) => kind,
            Content::Term(_) => unreachable!("an array wraps an array's node"),
        }
    }

    #[inline]
    pub fn size(&self) -> u32 {
        self.0.extent
    }

    /// A hash that is the same for equal arrays in every run and on every thread.
    #[inline]
    pub fn structural_hash(&self) -> u64 {
        self.0.hash
    }

    /// The array before any write.
    #[inline]
    pub fn root(&self) -> &Array {
        self.newest_write().map_or(self, |write| &write.root)
    }

    /// The root's name, if it is an input.
    pub fn name(&self) -> Option<&str> {
        match self.root().kind() {
            ArrayKind::Input(name) => Some(name),
            _ => None,
        }
    }

    /// The root's bytes, if they are constant.
    #[inline]
    pub fn constant_bytes(&self) -> Option<&[u8]> {
        match self.root().kind() {
            ArrayKind::Constant(bytes) => Some(bytes),
            _ => None,
        }
    }

    #[inline]
    pub fn newest_write(&self) -> Option<&Write> {
        match self.kind() {
            ArrayKind::Write(write) => Some(write),
            _ => None,
        }
    }

    /// The writes, newest first.
    pub fn writes(&self) -> impl Iterator<Item = &Write> {
        iter::successors(self.newest_write(), |write| write.previous.newest_write())
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}[{}]",
            self.name().unwrap_or("constant"),
            self.size()
        )?;
        match self.writes().count() {
            0 => Ok(()),
            count => write!(formatter, " after {count} writes"),
        }
    }
}
