//! The names of objects, which pointers carry.

use std::num::NonZeroU32;

use klee_ir::GlobalId;

/// The name of an object on one path, which pointers carry as their origin.
///
/// A global or heap block has its number in the order of allocation. A local has its position on
/// the stack and a few bits that tell it from earlier locals there; if those repeat, the stale
/// pointer still misses, since addresses are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Origin(NonZeroU32);

const LOCAL_FLAG: u32 = 1 << 31;
const POSITION_BITS: u32 = 22;
/// The numbers from here up name placed objects.
pub const FIRST_PLACED_NUMBER: u32 = (1 << 31) - (1 << 20);

/// Where memory keeps the object.
pub enum ObjectIndex {
    Numbered(u64),
    Local(usize),
}

impl Origin {
    pub fn of_global(global: GlobalId) -> Self {
        Self::numbered(global.raw()).expect("a module has fewer than 2^31 globals")
    }

    pub fn numbered(number: u32) -> Option<Self> {
        Self::from_code(number + 1).filter(|origin| !origin.is_local())
    }

    #[inline]
    pub fn local(position: usize, serial: u32) -> Option<Self> {
        let code = LOCAL_FLAG | serial << POSITION_BITS | position as u32;
        Self::from_code(code).filter(|_| position < 1 << POSITION_BITS)
    }

    #[inline]
    pub fn from_code(code: u32) -> Option<Self> {
        NonZeroU32::new(code).map(Self)
    }

    #[inline]
    pub fn code(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub fn is_local(self) -> bool {
        self.code() & LOCAL_FLAG != 0
    }

    /// Whether the object is at an address that the host or the program chose.
    pub fn is_placed(self) -> bool {
        !self.is_local() && self.code() > FIRST_PLACED_NUMBER
    }

    #[inline(always)]
    pub fn index(self) -> ObjectIndex {
        if self.is_local() {
            ObjectIndex::Local(self.code() as usize % (1 << POSITION_BITS))
        } else {
            ObjectIndex::Numbered(u64::from(self.code() - 1))
        }
    }
}
