//! Stands in for the crate libfuzzer-sys, so that a target of cargo-fuzz runs as it is.
//!
//! Cargo compiles this file in that crate's place, with that crate's dependencies and edition.

#![allow(unexpected_cfgs)]

#[cfg(not(klee_without_arbitrary))]
pub use arbitrary;
#[doc(hidden)]
pub use kani::rt;

/// Whether a fuzzer should keep an input. The engine explores it either way.
#[derive(Debug)]
pub enum Corpus {
    Keep,
    Reject,
}

impl From<()> for Corpus {
    fn from((): ()) -> Self {
        Self::Keep
    }
}

#[cfg(klee_native)]
#[no_mangle]
extern "C" fn main() -> i32 {
    extern "C-unwind" {
        fn LLVMFuzzerInitialize(argc: *const i32, argv: *const *const *const u8) -> i32;
        fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32;
    }
    let data = rt::fuzz_input();
    // SAFETY: `fuzz_target!` defines both.
    unsafe {
        LLVMFuzzerInitialize(std::ptr::null(), std::ptr::null());
        LLVMFuzzerTestOneInput(data.as_ptr(), data.len())
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($init:expr, $target:expr, $show:expr) => {
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C-unwind" fn LLVMFuzzerInitialize(
                _: *const i32,
                _: *const *const *const u8,
            ) -> i32 {
                $init;
                0
            }

            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn LLVMFuzzerTestOneInput(
                data: *const u8,
                size: usize,
            ) -> i32 {
                $crate::rt::fuzz(
                    unsafe { ::core::slice::from_raw_parts(data, size) },
                    $target,
                    $show,
                );
                0
            }
        };
    };
}

#[macro_export]
macro_rules! fuzz_target {
    (init: $init:expr, |$data:ident| $body:expr $(,)?) => {
        $crate::fuzz_target!(init: $init, |$data: &[u8]| -> () { $body });
    };
    (init: $init:expr, |$data:ident: &[u8]| -> $result:ty $body:block $(,)?) => {
        fn __klee_fuzz_target($data: &[u8]) -> $result $body

        $crate::__entry!($init, |bytes| drop($crate::Corpus::from(__klee_fuzz_target(bytes))), |_, _| ());
    };
    (init: $init:expr, |$data:ident: &[u8]| $body:expr $(,)?) => {
        $crate::fuzz_target!(init: $init, |$data: &[u8]| -> () { $body });
    };
    (init: $init:expr, |$data:ident: $ty:ty| -> $result:ty $body:block $(,)?) => {
        fn __klee_fuzz_target($data: $ty) -> $result $body

        $crate::__entry!(
            $init,
            |bytes| {
                use $crate::arbitrary::{Arbitrary, Unstructured};
                // A fuzzer passes over what is too short, too.
                if bytes.len() >= <$ty as Arbitrary>::size_hint(0).0 {
                    if let Ok(input) = <$ty as Arbitrary>::arbitrary_take_rest(Unstructured::new(bytes)) {
                        drop($crate::Corpus::from(__klee_fuzz_target(input)));
                    }
                }
            },
            |bytes, show| {
                use $crate::arbitrary::{Arbitrary, Unstructured};
                if let Ok(input) = <$ty as Arbitrary>::arbitrary_take_rest(Unstructured::new(bytes)) {
                    show(&input);
                }
            }
        );
    };
    (init: $init:expr, |$data:ident: $ty:ty| $body:expr $(,)?) => {
        $crate::fuzz_target!(init: $init, |$data: $ty| -> () { $body });
    };
    (|$($closure:tt)*) => {
        $crate::fuzz_target!(init: (), |$($closure)*);
    };
}

/// The engine tries every input, so it has no use for a mutator.
#[macro_export]
macro_rules! fuzz_mutator {
    ($($unused:tt)*) => {};
}

#[macro_export]
macro_rules! fuzz_crossover {
    ($($unused:tt)*) => {};
}

/// Only a mutator calls this. It changes nothing.
pub fn fuzzer_mutate(_data: &mut [u8], size: usize, max_size: usize) -> usize {
    size.min(max_size)
}
