//! One allocation: a global, a local or a heap block.

use klee_expr::Term;
use klee_ir::{GlobalId, Pc};
use triomphe::Arc;

use super::{Blank, Contents, Restrictions};
use crate::value::{Origin, Value};

#[derive(Clone, Debug)]
pub struct Object {
    pub origin: Origin,
    pub address: u64,
    /// The size, or the most it can be if it is symbolic.
    pub capacity: u64,
    pub symbolic_size: Option<Term>,
    /// How many bytes can be accessed with no further check: none if the size is symbolic or the
    /// object is not live, and none from its first restriction on.
    pub(super) unchecked_size: u64,
    pub contents: Contents,
    restrictions: Option<Arc<Restrictions>>,
    pub kind: ObjectKind,
    pub is_read_only: bool,
    pub allocated_at: Option<Pc>,
    /// This field and the next two hold the [`Status`] in fewer bytes, since each write after a fork
    /// copies an object.
    stage: Stage,
    freed_at: Pc,
    moved_to: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Live,
    OutOfScope,
    Freed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Global(GlobalId),
    /// Memory that lives as long as the process and that the module does not name.
    Static,
    Local,
    Heap(Allocator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Allocator {
    Malloc,
    New,
    NewArray,
    /// What the runtime keeps for one process, mappings included.
    System,
    /// What the POSIX model keeps for all processes.
    Kernel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Live,
    OutOfScope,
    /// `moved_to` is the block that `realloc` made of this one.
    Freed {
        at: Pc,
        moved_to: Option<Origin>,
    },
}

/// What to allocate.
#[derive(Clone, Debug)]
pub struct Request {
    pub kind: ObjectKind,
    pub capacity: u64,
    pub symbolic_size: Option<Term>,
    pub align: u64,
    pub blank: Blank,
    pub allocated_at: Option<Pc>,
}

impl Request {
    /// Zeroed memory for the life of the process.
    pub fn fixed(size: u64) -> Self {
        Self {
            kind: ObjectKind::Static,
            capacity: size,
            symbolic_size: None,
            align: 16,
            blank: Blank::Zero,
            allocated_at: None,
        }
    }
}

impl Object {
    #[inline]
    pub(super) fn new(origin: Origin, address: u64, request: Request) -> Self {
        Self {
            origin,
            address,
            capacity: request.capacity,
            unchecked_size: if request.symbolic_size.is_some() {
                0
            } else {
                request.capacity
            },
            symbolic_size: request.symbolic_size,
            contents: Contents::new(request.blank),
            restrictions: None,
            kind: request.kind,
            is_read_only: false,
            allocated_at: request.allocated_at,
            stage: Stage::Live,
            freed_at: Pc::new(0),
            moved_to: None,
        }
    }

    #[inline]
    pub fn pointer(&self) -> Value {
        Value::Pointer(self.origin, self.address)
    }

    #[inline]
    pub fn size(&self) -> Value {
        self.symbolic_size
            .clone()
            .map_or(Value::Word(self.capacity), Value::Term)
    }

    #[inline]
    pub fn status(&self) -> Status {
        match self.stage {
            Stage::Live => Status::Live,
            Stage::OutOfScope => Status::OutOfScope,
            Stage::Freed => Status::Freed {
                at: self.freed_at,
                moved_to: self.moved_to,
            },
        }
    }

    #[inline]
    pub fn is_live(&self) -> bool {
        self.stage == Stage::Live
    }

    pub fn set_status(&mut self, status: Status) {
        self.stage = match status {
            Status::Live => Stage::Live,
            Status::OutOfScope => Stage::OutOfScope,
            Status::Freed { at, moved_to } => {
                (self.freed_at, self.moved_to) = (at, moved_to);
                Stage::Freed
            }
        };
        self.restrictions = None;
        self.unchecked_size = self.plain_size();
    }

    /// The size, if the object is live and that is concrete.
    fn plain_size(&self) -> u64 {
        if self.is_live() && self.symbolic_size.is_none() {
            self.capacity
        } else {
            0
        }
    }

    #[inline]
    pub fn restrictions(&self) -> Option<&Arc<Restrictions>> {
        self.restrictions.as_ref()
    }

    pub fn restrict(&mut self, change: impl FnOnce(&mut Restrictions)) {
        let mut restrictions = self.restrictions.take().unwrap_or_default();
        change(Arc::make_mut(&mut restrictions));
        // Of a string only the first byte is sure to exist.
        let end = if restrictions.string.is_some() {
            1
        } else {
            u64::MAX
        };
        self.unchecked_size = self.plain_size().min(restrictions.free_until(0)).min(end);
        self.restrictions = (!restrictions.is_empty()).then_some(restrictions);
    }

    pub fn unchecked_size(&self) -> u64 {
        self.unchecked_size
    }

    /// Notes that on this path the object's string has `size` bytes or more.
    pub fn extend_string_to(&mut self, size: u64) {
        let free = self.restrictions.as_ref().map_or(0, |it| it.free_until(0));
        self.unchecked_size = size.min(free).min(self.plain_size());
    }

    /// Whether the two differ in nothing but the values of their bytes.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        let layout = |it: &Self| {
            (
                it.origin,
                it.address,
                it.size(),
                it.kind,
                it.is_read_only,
                it.contents.blank(),
            )
        };
        layout(self) == layout(other) && self.restrictions == other.restrictions
    }

    /// Leaves every access from `offset` on to the general tier, which can take note of it.
    pub fn watch_from(&mut self, offset: u64) {
        self.unchecked_size = self.unchecked_size.min(offset);
    }

    /// Whether `address` is in the object or just past its end.
    pub fn reaches(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) <= self.capacity
    }

    /// The offset of `size` bytes at `address`, if they are surely accessible.
    #[inline(always)]
    pub fn unchecked_offset(&self, address: u64, size: u64) -> Option<u64> {
        let offset = address.wrapping_sub(self.address);
        (offset < self.unchecked_size && size <= self.unchecked_size - offset).then_some(offset)
    }
}
