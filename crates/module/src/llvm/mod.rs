//! The fence around LLVM's API.
//!
//! Invariant: a handle ([`Value`], [`Type`], [`Block`]) is used only inside the `load` call that
//! owns its [`Context`], and not after its module was linked away or a pass deleted it. An
//! accessor that names a kind of value is called only on that kind.

#![allow(unsafe_code)]

/// Calls LLVM on handles for which this module's invariant holds.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: the handles are live and of the kind that the function expects, and every
        // pointer argument borrows from a local that outlives the call.
        unsafe { $call }
    }};
}

mod builder;
mod constants;
mod crash_handler;
mod debug_info;
mod debug_nodes;
mod global;
mod instruction;
mod isolate;
mod mapped_file;
mod module;
mod other_release;
mod types;
mod value;

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

pub use builder::Builder;
use crash_handler::CrashHandler;
pub use debug_info::{DebugFile, DebugLocation, LocationNode};
pub use debug_nodes::{DebugNode, Facts, NodeKind, VariableRecord};
pub use instruction::Block;
pub use isolate::{ResourceLimits, succeeds_in_child};
pub use llvm_sys::{LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMValueKind as ValueKind};
pub use mapped_file::MappedFile;
pub use module::Module;
pub use other_release::print_with;
pub use types::{DataLayout, Type, TypeKind};
pub use value::Value;

/// The major version of the LLVM that reads the input.
pub const VERSION: u32 = 19;

/// Marks the functions that come from the engine's runtime or from the loader.
pub const RUNTIME_ATTRIBUTE: &str = "klee-runtime";

/// Marks the functions of a source that was compiled with sanitizers, and with none of LLVM's passes.
pub const SOURCE_ATTRIBUTE: &str = "klee-source";

/// See [`Body::reads_ahead`](klee_ir::Body::reads_ahead). `runtime/Makefile` sets it.
pub const READS_AHEAD_ATTRIBUTE: &str = "klee-reads-ahead";

/// Owns every type and constant. It must outlive its modules.
pub struct Context {
    raw: LLVMContextRef,
    /// The first error that LLVM has reported. It is boxed because LLVM holds its address.
    first_error: Box<RefCell<Option<String>>>,
    /// What reading files in this context has found to warn of.
    warnings: RefCell<Vec<String>>,
    _crash_handler: CrashHandler,
    /// A forked child would hang on any lock of LLVM's that another thread held at the fork.
    _exclusive: MutexGuard<'static, ()>,
}

impl Context {
    /// If the process crashes while the context lives, it ends with the error `crash_message` instead.
    pub fn new(crash_message: &str) -> Self {
        static IN_USE: Mutex<()> = Mutex::new(());
        static CONFIGURED: Once = Once::new();
        let exclusive = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        CONFIGURED.call_once(|| {
            // Without this option, reading verifies each module that has debug information, and
            // aborts on a bad one.
            let options = [c"klee", c"-disable-auto-upgrade-debug-info"].map(CStr::as_ptr);
            let parse = llvm_sys::support::LLVMParseCommandLineOptions;
            ffi!(parse(2, options.as_ptr(), c"".as_ptr()));
        });
        let raw = ffi!(LLVMContextCreate());
        let first_error = Box::new(RefCell::new(None));
        let sink = (&raw const *first_error).cast_mut().cast();
        ffi!(LLVMContextSetDiagnosticHandler(
            raw,
            Some(record_error),
            sink
        ));
        Self {
            raw,
            first_error,
            warnings: RefCell::default(),
            _crash_handler: CrashHandler::new(crash_message),
            _exclusive: exclusive,
        }
    }

    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    fn take_error(&self) -> String {
        let error = self.first_error.take();
        error.unwrap_or_else(|| "LLVM gave no reason".to_owned())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        ffi!(LLVMContextDispose(self.raw));
    }
}

extern "C" fn record_error(diagnostic: LLVMDiagnosticInfoRef, sink: *mut c_void) {
    if ffi!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        // SAFETY: `sink` is the `first_error` of the context, which is alive while it reports.
        let sink = unsafe { &*sink.cast::<RefCell<Option<String>>>() };
        let text = take_message(ffi!(LLVMGetDiagInfoDescription(diagnostic)));
        sink.borrow_mut().get_or_insert(text);
    }
}

pub fn host_triple() -> String {
    take_message(ffi!(llvm_sys::target_machine::LLVMGetDefaultTargetTriple()))
}

/// Copies and frees a string that LLVM allocated for the caller.
fn take_message(message: *mut c_char) -> String {
    let text = copy_c_string(message);
    ffi!(LLVMDisposeMessage(message));
    text
}

fn copy_c_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's strings without a length end in a NUL.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_string_lossy().into_owned()
}

/// The `length` bytes at `start`, which LLVM owns for as long as the caller keeps them.
fn borrow_bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if length == 0 {
        return &[];
    }
    // SAFETY: LLVM returned the pointer together with this length.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }
}

/// Walks one of LLVM's linked lists. The current element may be deleted along the way.
fn walk<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let non_null = |element: *mut T| (!element.is_null()).then_some(element);
    std::iter::successors(non_null(first), move |&element| {
        non_null(ffi!(next(element)))
    })
}
