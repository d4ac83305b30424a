//! Memory as the program sees it: through pointers, with every access checked.

mod access;
mod allocate;
mod barriers;
mod blocks;
mod bulk;
mod extent;
mod faults;
mod resolve;
mod unsanitized;
mod variables;

pub(crate) use self::access::{load, load_from, read_string, read_text, store, store_to};
pub(crate) use self::allocate::{Size, allocate, fails_natively, object_size, product};
pub(crate) use self::barriers::{check_string_end, enforces, in_order, is_barred, set_barrier};
pub(crate) use self::blocks::{
    allocate_on_heap, block_at, excuse_block, releasable_block, release_block,
};
pub(crate) use self::bulk::{Length, copy, fill, length_of, resolve_range, transfer};
pub(crate) use self::extent::{fits, offset_in};
pub(crate) use self::resolve::{Place, follow_reallocations, reach, resolve, settle};
pub(crate) use self::unsanitized::load_unsanitized;
pub(crate) use self::variables::note_variable_access;
