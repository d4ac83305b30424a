//! Every valid value of a type.
//!
//! The names of a test's objects say what the values were, in the notation that
//! `crates/core/src/records/findings/rust_inputs.rs` reads.

use std::ffi::CStr;
use std::marker::{PhantomData, PhantomPinned};
use std::mem::MaybeUninit;
use std::num::{NonZero, Wrapping};
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::time::Duration;

use crate::{any, assume, rt};

pub trait Arbitrary: Sized {
    /// Whether [`Self::any`] makes one value of the notation, so that it needs no brackets.
    #[doc(hidden)]
    const DESCRIBES_ITSELF: bool = false;

    fn any() -> Self;

    fn any_array<const LENGTH: usize>() -> [Self; LENGTH] {
        rt::describe(c"rust[");
        let array = [(); LENGTH].map(|()| any());
        rt::describe(c"rust>");
        array
    }
}

/// What safe code may rely on of a value, beyond its being valid.
pub trait Invariant: Sized {
    fn is_safe(&self) -> bool;
}

/// `T` must be valid whatever its bytes are.
pub(crate) unsafe fn any_bytes<T>(name: &CStr) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    rt::fill(value.as_mut_ptr().cast(), size_of::<T>(), name);
    value.assume_init()
}

/// Gives a number below `count`, which a finding does not show.
pub fn choose(count: usize) -> usize {
    // SAFETY: both are integers.
    let choice = match count {
        ..=256 => (unsafe { any_bytes::<u8>(c"rust:_") }) as usize,
        _ => unsafe { any_bytes::<usize>(c"rust:_") },
    };
    assume(choice < count);
    choice
}

macro_rules! name {
    ($($part:expr),*) => {
        const {
            match CStr::from_bytes_with_nul(concat!($($part),*, "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            }
        }
    };
}

macro_rules! numbers {
    ($($ty:ident)*) => {$(
        impl Arbitrary for $ty {
            const DESCRIBES_ITSELF: bool = true;

            fn any() -> Self {
                // SAFETY: any bytes are a number.
                unsafe { any_bytes(name!("rust:", stringify!($ty))) }
            }

            fn any_array<const LENGTH: usize>() -> [Self; LENGTH] {
                // SAFETY: any bytes are numbers.
                unsafe { any_bytes(name!("rust:[", stringify!($ty), "]")) }
            }
        }
    )*};
}
numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

macro_rules! always_safe {
    ($($ty:ty)*) => {$(
        impl Invariant for $ty {
            fn is_safe(&self) -> bool {
                true
            }
        }
    )*};
}
always_safe!(() u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char);

/// Each row has the type's parameters, the type, and the expression that makes a value.
macro_rules! arbitrary {
    ($([$($parameters:tt)*] $ty:ty => $value:expr;)*) => {$(
        impl<$($parameters)*> Arbitrary for $ty {
            const DESCRIBES_ITSELF: bool = true;

            fn any() -> Self {
                $value
            }
        }
    )*};
}

/// Gives the value, which a finding shows as the template with a further value for each `$`.
macro_rules! shown {
    ($template:literal, $value:expr) => {{
        rt::describe(name!("rust=", $template));
        $value
    }};
}

macro_rules! non_zero {
    ($($ty:ident)*) => {
        arbitrary! {$(
            [] NonZero<$ty> => {
                let value: $ty = any();
                assume(value != 0);
                // SAFETY: that was just assumed.
                unsafe { NonZero::new_unchecked(value) }
            };
        )*}
    };
}
non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! tuples {
    ($($template:literal $($field:ident)*;)*) => {
        arbitrary! {$(
            [$($field: Arbitrary),*] ($($field,)*) => shown!($template, ($(any::<$field>(),)*));
        )*}
    };
}
tuples! {
    "()";
    "($,)" A;
    "($, $)" A B;
    "($, $, $)" A B C;
    "($, $, $, $)" A B C D;
    "($, $, $, $, $)" A B C D E;
    "($, $, $, $, $, $)" A B C D E F;
    "($, $, $, $, $, $, $)" A B C D E F G;
    "($, $, $, $, $, $, $, $)" A B C D E F G H;
    "($, $, $, $, $, $, $, $, $)" A B C D E F G H I;
    "($, $, $, $, $, $, $, $, $, $)" A B C D E F G H I J;
    "($, $, $, $, $, $, $, $, $, $, $)" A B C D E F G H I J K;
    "($, $, $, $, $, $, $, $, $, $, $, $)" A B C D E F G H I J K L;
}

arbitrary! {
    [] bool => {
        // SAFETY: any byte is a `u8`.
        let byte: u8 = unsafe { any_bytes(c"rust:bool") };
        assume(byte < 2);
        byte == 1
    };
    [] char => {
        // SAFETY: any bytes are a `u32`.
        let code: u32 = unsafe { any_bytes(c"rust:char") };
        // These operators do not fork.
        assume((code < 0xD800) | ((code > 0xDFFF) & (code <= char::MAX as u32)));
        // SAFETY: that was just assumed.
        unsafe { char::from_u32_unchecked(code) }
    };
    [] Duration => shown!("Duration::new($, $)", {
        Duration::new(any(), crate::any_where(|nanoseconds| *nanoseconds < 1_000_000_000))
    });
    [] PhantomPinned => shown!("PhantomPinned", PhantomPinned);
    [T: ?Sized] PhantomData<T> => shown!("PhantomData", PhantomData);
    [T: Arbitrary, const LENGTH: usize] [T; LENGTH] => T::any_array();
    [T: Arbitrary] Box<T> => shown!("Box::new($)", Box::new(any()));
    [T: Arbitrary] Wrapping<T> => shown!("Wrapping($)", Wrapping(any()));
    [T: Arbitrary] Range<T> => shown!("$..$", any()..any());
    [T: Arbitrary] RangeFrom<T> => shown!("$..", any()..);
    [T: Arbitrary] RangeTo<T> => shown!("..$", ..any());
    [T: Arbitrary] RangeInclusive<T> => shown!("$..=$", any()..=any());
    [T: Arbitrary] RangeToInclusive<T> => shown!("..=$", ..=any());
    [T: Arbitrary] Option<T> => match choose(2) {
        0 => shown!("None", None),
        _ => shown!("Some($)", Some(any())),
    };
    [T: Arbitrary, E: Arbitrary] Result<T, E> => match choose(2) {
        0 => shown!("Ok($)", Ok(any())),
        _ => shown!("Err($)", Err(any())),
    };
    [T: Arbitrary] Bound<T> => match choose(3) {
        0 => shown!("Unbounded", Bound::Unbounded),
        1 => shown!("Included($)", Bound::Included(any())),
        _ => shown!("Excluded($)", Bound::Excluded(any())),
    };
    [T: Arbitrary] MaybeUninit<T> => match choose(2) {
        0 => shown!("MaybeUninit::uninit()", MaybeUninit::uninit()),
        _ => shown!("MaybeUninit::new($)", MaybeUninit::new(any())),
    };
}
