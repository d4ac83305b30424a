//! Calls the host's libm in this process, so that a result is the native one to the last bit.
//!
//! Invariant: only functions of numbers are called. Every pointer that they get points into the
//! [`Arguments`], so they can neither crash nor keep anything.
#![allow(unsafe_code)]

use std::arch::asm;
use std::ffi::{CStr, CString};
use std::io;

/// The libraries that are searched. `libgcc_s` has the division of complex numbers.
const LIBRARIES: [&CStr; 2] = [c"libm.so.6", c"libgcc_s.so.1"];

/// The address of one of the host's functions.
#[derive(Clone, Copy)]
pub(crate) struct HostFunction(usize);

/// The operands of a call, in the places where the x86-64 ABI passes them.
#[derive(Default)]
pub(crate) struct Arguments {
    /// The order of a Bessel function, which is its only integer.
    pub integer: Option<u64>,
    pub vectors: [u64; 4],
    pub x87: [u128; 4],
    pub x87_result_count: u64,
}

pub(crate) struct Results {
    pub vectors: [u64; 2],
    pub x87: [u128; 2],
    /// What the function stored through its first and second pointer, or else [`Self::UNSTORED`].
    pub stored: [u128; 2],
    /// Zero if the function left it alone.
    pub errno: i32,
}

impl Results {
    /// Marks an output that the function has not written, since no function stores this as an `int`.
    pub const UNSTORED: u128 = i32::MIN as u32 as u128;
}

/// Whether the host's libc defines the symbol, or with `may_be_math` its libm.
pub(crate) fn is_in_host_library(name: &str, may_be_math: bool) -> bool {
    let library = if may_be_math {
        c"libm.so.6"
    } else {
        c"libc.so.6"
    };
    HostFunction::find_in(&[library], name).is_some()
}

impl HostFunction {
    /// `name` must be one of `runtime/musl/exports/inexact`.
    pub(super) fn find(name: &str) -> Option<Self> {
        Self::find_in(&LIBRARIES, name)
    }

    fn find_in(libraries: &[&CStr], name: &str) -> Option<Self> {
        let name = CString::new(name).ok()?;
        libraries.iter().find_map(|library| {
            // SAFETY: both names are C strings, and the library is never closed.
            let address = unsafe {
                let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
                (!handle.is_null()).then(|| libc::dlsym(handle, name.as_ptr()))?
            };
            (!address.is_null()).then_some(Self(address as usize))
        })
    }

    pub fn call(self, arguments: &Arguments) -> Results {
        let mut stored = [Results::UNSTORED; 2];
        let [first, second] = stored.each_mut().map(|cell| cell as *mut u128 as u64);
        let mut x87 = arguments.x87;
        let mut vectors = arguments.vectors.map(f64::from_bits);
        // SAFETY: the registers and the stack are set up as the ABI asks, and as many results are
        // popped off the x87 stack as the function's prototype says that it leaves there.
        unsafe {
            *libc::__errno_location() = 0;
            asm!(
                "sub rsp, 64",
                ".irp offset, 0, 16, 32, 48",
                "movups xmm8, [r12 + \\offset]",
                "movups [rsp + \\offset], xmm8",
                ".endr",
                "call r13",
                "add rsp, 64",
                "2:",
                "sub r14, 1",
                "jc 3f",
                "fstp tbyte ptr [r12]",
                "add r12, 16",
                "jmp 2b",
                "3:",
                inout("r12") x87.as_mut_ptr() => _,
                in("r13") self.0,
                inout("r14") arguments.x87_result_count => _,
                in("rdi") arguments.integer.unwrap_or(first),
                in("rsi") second,
                inout("xmm0") vectors[0],
                inout("xmm1") vectors[1],
                in("xmm2") vectors[2],
                in("xmm3") vectors[3],
                clobber_abi("C"),
            );
        }
        Results {
            errno: io::Error::last_os_error().raw_os_error().unwrap_or(0),
            vectors: [vectors[0].to_bits(), vectors[1].to_bits()],
            x87: [x87[0], x87[1]],
            stored,
        }
    }
}
