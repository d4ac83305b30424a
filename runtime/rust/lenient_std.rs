//! The real std, but with an `assert_eq!` and an `assert_ne!` that need no `Debug`, as under Kani.
//!
//! A crate gets this in place of std only if it does not compile otherwise.

pub use std::*;

macro_rules! preludes {
    ($($edition:ident)*) => {
        pub mod prelude {$(
            pub mod $edition {
                pub use crate::{__assert_eq as assert_eq, __assert_ne as assert_ne};
                pub use std::prelude::$edition::*;
            }
        )*}
    };
}
preludes!(v1 rust_2015 rust_2018 rust_2021 rust_2024);

#[doc(hidden)]
#[macro_export]
macro_rules! __assert_eq {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        $crate::assert!($left == $right $(, $($message)*)?)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert_ne {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        $crate::assert!($left != $right $(, $($message)*)?)
    };
}
