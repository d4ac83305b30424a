//! Prints bitcode with the shared library of another release of LLVM.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

type Handle = *mut c_void;

/// Call this only in a throw-away process: nothing is freed, and bad bitcode ends the process.
pub fn print_with(library: &Path, bitcode: &[u8], output: &mut impl Write) -> Option<()> {
    let library = CString::new(library.as_os_str().as_bytes()).ok()?;
    // SAFETY: the name is a C string. LLVM's symbols have their release as a version, so the
    // library binds to its own and not to those of the LLVM that is linked.
    let library = unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL) };
    if library.is_null() {
        return None;
    }
    macro_rules! call {
        ($name:literal($($argument:expr => $ty:ty),*) -> $result:ty) => {{
            let address = libc::dlsym(library, $name.as_ptr());
            let function: Option<unsafe extern "C" fn($($ty),*) -> $result> =
                std::mem::transmute(address);
            function?($($argument),*)
        }};
    }
    let mut module = null_mut();
    // SAFETY: these are the signatures of LLVM's stable C API, and `bitcode` outlives the buffer.
    let text = unsafe {
        let context = call!(c"LLVMContextCreate"() -> Handle);
        let buffer = call!(c"LLVMCreateMemoryBufferWithMemoryRange"(
            bitcode.as_ptr() => *const u8,
            bitcode.len() => usize,
            c"".as_ptr() => *const c_char,
            0 => c_int
        ) -> Handle);
        let failed = call!(c"LLVMParseBitcodeInContext2"(
            context => Handle, buffer => Handle, &raw mut module => *mut Handle
        ) -> c_int);
        (failed == 0).then_some(())?;
        CStr::from_ptr(call!(c"LLVMPrintModuleToString"(module => Handle) -> *const c_char))
    };
    output.write_all(text.to_bytes()).ok()
}
