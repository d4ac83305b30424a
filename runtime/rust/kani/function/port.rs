//! Hands the arguments of a Rust port to the C function that it was ported from.

use super::state_input;
use crate::rt;

/// A number, `bool` or `char`, as C sees it.
pub trait CNumber: Copy {
    fn widened(self) -> i128;
    fn narrowed(value: i128) -> Self;
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl CNumber for $ty {
            fn widened(self) -> i128 {
                self as i128
            }

            fn narrowed(value: i128) -> Self {
                value as Self
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl CNumber for bool {
    fn widened(self) -> i128 {
        self as i128
    }

    fn narrowed(value: i128) -> Self {
        value != 0
    }
}

impl CNumber for char {
    fn widened(self) -> i128 {
        self as i128
    }

    fn narrowed(value: i128) -> Self {
        Self::from_u32(value as u32).unwrap_or_default()
    }
}

/// Keeps the bits of a number whose size is the same in C. Of another, the values that C's type
/// does not have are dropped.
pub fn to_c<C: CNumber, T: CNumber>(name: &str, value: T) -> C {
    let converted = C::narrowed(value.widened());
    if size_of::<C>() < size_of::<T>() {
        state_input(&["only those values of ", name, " that its type has in C"].concat());
        rt::assume(converted.widened() == value.widened());
    }
    converted
}

/// A copy of the bytes with a zero after them. If C gets no length, none of them may be zero.
pub fn c_string(name: &'static str, bytes: &[u8], has_length: bool) -> *mut u8 {
    if !has_length {
        state_input(&["no zero byte in ", name].concat());
        rt::assume(bytes.iter().fold(true, |all, byte| all & (*byte != 0)));
    }
    super::versions::lend_to_c(name, [bytes, &[0]].concat().into())
}
