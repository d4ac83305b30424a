//! Makes the constants that the loader adds to a module.

use llvm_sys::core::*;

use super::{Context, Linkage, Module, Type, Value};

impl Context {
    pub fn structure(&self, fields: &[Value], is_packed: bool) -> Value {
        let (start, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Value(ffi!(LLVMConstStructInContext(
            self.raw,
            start,
            count,
            is_packed.into()
        )))
    }

    /// The address that lies `bytes` after a global's.
    pub fn offset(&self, global: Value, bytes: u64) -> Value {
        let mut index = self.integer(64).constant(bytes).0;
        Value(ffi!(LLVMConstGEP2(
            self.integer(8).0,
            global.0,
            &mut index,
            1
        )))
    }
}

impl Type {
    /// A constant array of this type's `elements`.
    pub fn array_of(self, elements: &[Value]) -> Value {
        let start = elements.as_ptr().cast_mut().cast();
        Value(ffi!(LLVMConstArray2(self.0, start, elements.len() as u64)))
    }
}

impl Value {
    pub fn set_alignment(self, bytes: u32) {
        ffi!(LLVMSetAlignment(self.0, bytes));
    }
}

impl Module<'_> {
    /// Defines a variable. LLVM changes a name that is taken.
    pub fn define_variable(&self, name: &str, contents: Value, is_read_only: bool) -> Value {
        let variable = self.declare(name, contents.ty());
        variable.set_initialiser(contents);
        ffi!(LLVMSetGlobalConstant(variable.0, is_read_only.into()));
        variable
    }

    /// Defines a C string, and gives its address.
    pub fn define_string(&self, text: &[u8]) -> Value {
        let (context, start) = (self.context.raw, text.as_ptr().cast());
        let contents = ffi!(LLVMConstStringInContext2(context, start, text.len(), 0));
        let variable = self.define_variable(".name", Value(contents), true);
        variable.set_linkage(Linkage::LLVMPrivateLinkage);
        variable
    }
}
