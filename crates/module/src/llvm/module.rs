//! Whole modules: reading, checking, linking, optimising and writing them.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::prelude::*;
use llvm_sys::transforms::pass_builder::*;
use rustix::fs::{MemfdFlags, memfd_create};

use super::{Context, Type, Value, borrow_bytes, copy_c_string, take_message, walk};

pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub context: &'c Context,
}

fn copy_to_buffer(bytes: &[u8], name: &str) -> LLVMMemoryBufferRef {
    let (start, name) = (bytes.as_ptr().cast(), c_string(name));
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
        start,
        bytes.len(),
        name.as_ptr()
    ))
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

impl Context {
    pub fn empty_module(&self) -> Module<'_> {
        self.adopt(ffi!(LLVMModuleCreateWithNameInContext(
            c"".as_ptr(),
            self.raw
        )))
    }

    pub fn parse_bitcode(&self, bytes: &[u8], name: &str) -> Result<Module<'_>, String> {
        let (buffer, mut raw) = (copy_to_buffer(bytes, name), null_mut());
        let failed = ffi!(LLVMParseBitcodeInContext2(self.raw, buffer, &mut raw));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        match failed {
            0 => Ok(self.adopt(raw)),
            _ => Err(self.take_error()),
        }
    }

    /// Leaves the bodies of functions unread until [`Value::read_body`] or the linker wants them.
    pub fn parse_bitcode_lazily(&self, bytes: &[u8], name: &str) -> Result<Module<'_>, String> {
        let (buffer, mut raw) = (copy_to_buffer(bytes, name), null_mut());
        match ffi!(LLVMGetBitcodeModuleInContext2(self.raw, buffer, &mut raw)) {
            0 => Ok(self.adopt(raw)),
            _ => Err(self.take_error()),
        }
    }

    pub fn parse_text(&self, text: &[u8], name: &str) -> Result<Module<'_>, String> {
        let (buffer, mut raw, mut message) = (copy_to_buffer(text, name), null_mut(), null_mut());
        let parse = llvm_sys::ir_reader::LLVMParseIRInContext;
        match ffi!(parse(self.raw, buffer, &mut raw, &mut message)) {
            0 => Ok(self.adopt(raw)),
            _ => Err(take_message(message)),
        }
    }

    fn adopt(&self, raw: LLVMModuleRef) -> Module<'_> {
        // As records, the descriptions of variables are neither instructions nor uses.
        ffi!(LLVMSetIsNewDbgInfoFormat(raw, 1));
        Module { raw, context: self }
    }
}

impl Module<'_> {
    pub fn verify(&self) -> Result<(), String> {
        let (action, mut message) = (
            LLVMVerifierFailureAction::LLVMReturnStatusAction,
            null_mut(),
        );
        let failed = ffi!(LLVMVerifyModule(self.raw, action, &mut message));
        let message = take_message(message);
        if failed == 0 { Ok(()) } else { Err(message) }
    }

    /// Moves `other` into this module. Every handle into either is void afterwards.
    pub fn absorb(&mut self, other: Self) -> Result<(), String> {
        let other = std::mem::ManuallyDrop::new(other);
        match ffi!(llvm_sys::linker::LLVMLinkModules2(self.raw, other.raw)) {
            0 => Ok(()),
            _ => Err(self.context.take_error()),
        }
    }

    /// Runs a pipeline in the syntax of `opt -passes`, with no target and no vectorisation.
    pub fn run_passes(&mut self, pipeline: &str, verify_each: bool) -> Result<(), String> {
        let (options, pipeline) = (ffi!(LLVMCreatePassBuilderOptions()), c_string(pipeline));
        ffi!(LLVMPassBuilderOptionsSetVerifyEach(
            options,
            verify_each.into()
        ));
        ffi!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
        ffi!(LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
        ffi!(LLVMPassBuilderOptionsSetLoopInterleaving(options, 0));
        let error = ffi!(LLVMRunPasses(
            self.raw,
            pipeline.as_ptr(),
            null_mut(),
            options
        ));
        ffi!(LLVMDisposePassBuilderOptions(options));
        if error.is_null() {
            return Ok(());
        }
        let message = ffi!(LLVMGetErrorMessage(error));
        let text = copy_c_string(message);
        ffi!(LLVMDisposeErrorMessage(message));
        Err(text)
    }

    /// Runs `change` while the descriptions of variables are calls, which move with other instructions.
    pub fn with_debug_calls(&self, change: impl FnOnce()) {
        ffi!(LLVMSetIsNewDbgInfoFormat(self.raw, 0));
        change();
        ffi!(LLVMSetIsNewDbgInfoFormat(self.raw, 1));
    }

    pub fn to_text(&self) -> String {
        take_message(ffi!(LLVMPrintModuleToString(self.raw)))
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let buffer = ffi!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(
            self.raw
        ));
        let bytes = ffi!(borrow_bytes(
            LLVMGetBufferStart(buffer),
            LLVMGetBufferSize(buffer)
        ))
        .to_vec();
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }

    /// Calls `read` with a path from which the module's bitcode can be read.
    pub fn with_bitcode_path<T>(&self, read: impl FnOnce(&str) -> T) -> io::Result<T> {
        let mut file = File::from(memfd_create("module", MemfdFlags::CLOEXEC)?);
        file.write_all(&self.to_bitcode())?;
        Ok(read(&format!("/proc/self/fd/{}", file.as_raw_fd())))
    }

    pub fn triple(&self) -> String {
        copy_c_string(ffi!(LLVMGetTarget(self.raw)))
    }

    pub fn set_triple(&self, triple: &str) {
        let triple = c_string(triple);
        ffi!(LLVMSetTarget(self.raw, triple.as_ptr()));
    }

    pub fn layout_text(&self) -> String {
        copy_c_string(ffi!(LLVMGetDataLayoutStr(self.raw)))
    }

    /// `layout` must be well formed.
    pub fn set_layout_text(&self, layout: &str) {
        let layout = c_string(layout);
        ffi!(LLVMSetDataLayout(self.raw, layout.as_ptr()));
    }

    /// Removes the module-level assembly, and gives it.
    pub fn take_assembly(&self) -> String {
        let mut length = 0;
        let text = copy_c_string(ffi!(LLVMGetModuleInlineAsm(self.raw, &mut length)));
        ffi!(LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0));
        text
    }

    /// Forgets the options that the module was compiled with, which the linker would compare.
    pub fn drop_flags(&self) {
        unsafe extern "C" {
            fn klee_drop_module_flags(module: LLVMModuleRef);
        }
        ffi!(klee_drop_module_flags(self.raw));
    }

    pub fn clear_source_name(&self) {
        ffi!(LLVMSetSourceFileName(self.raw, c"".as_ptr(), 0));
    }

    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn functions(&self) -> impl Iterator<Item = Value> + use<> {
        walk(ffi!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction).map(Value)
    }

    pub fn defined_functions(&self) -> impl Iterator<Item = Value> + use<> {
        self.functions()
            .filter(|function| !function.is_declaration())
    }

    pub fn variables(&self) -> impl Iterator<Item = Value> + use<> {
        walk(ffi!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal).map(Value)
    }

    pub fn aliases(&self) -> impl Iterator<Item = Value> + use<> {
        walk(
            ffi!(LLVMGetFirstGlobalAlias(self.raw)),
            LLVMGetNextGlobalAlias,
        )
        .map(Value)
    }

    pub fn ifuncs(&self) -> impl Iterator<Item = Value> + use<> {
        walk(
            ffi!(LLVMGetFirstGlobalIFunc(self.raw)),
            LLVMGetNextGlobalIFunc,
        )
        .map(Value)
    }

    /// Functions, variables, aliases and ifuncs.
    pub fn globals(&self) -> impl Iterator<Item = Value> + use<> {
        let objects = self.functions().chain(self.variables());
        objects.chain(self.aliases()).chain(self.ifuncs())
    }

    pub fn global(&self, name: &str) -> Option<Value> {
        let (terminated, start) = (c_string(name), name.as_ptr().cast());
        Value::new(ffi!(LLVMGetNamedFunction(self.raw, terminated.as_ptr())))
            .or_else(|| Value::new(ffi!(LLVMGetNamedGlobal(self.raw, terminated.as_ptr()))))
            .or_else(|| Value::new(ffi!(LLVMGetNamedGlobalAlias(self.raw, start, name.len()))))
            .or_else(|| Value::new(ffi!(LLVMGetNamedGlobalIFunc(self.raw, start, name.len()))))
    }

    /// Declares a function or a variable, by `ty`. LLVM changes a name that is taken.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        let name = c_string(name);
        Value(match ty.kind() {
            super::TypeKind::Function => ffi!(LLVMAddFunction(self.raw, name.as_ptr(), ty.0)),
            _ => ffi!(LLVMAddGlobal(self.raw, ty.0, name.as_ptr())),
        })
    }

    pub fn add_alias(&self, name: &str, target: Value) {
        let (name, ty) = (c_string(name), target.value_type());
        ffi!(LLVMAddAlias2(self.raw, ty.0, 0, target.0, name.as_ptr()));
    }

    pub fn global_or_declare(&self, name: &str, ty: Type) -> Value {
        self.global(name).unwrap_or_else(|| self.declare(name, ty))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.raw));
    }
}
