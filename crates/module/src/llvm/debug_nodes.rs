//! The nodes of the debug information: functions, scopes, variables and types.
//!
//! LLVM 19's C API lacks much of what they hold, so `debug_nodes.cpp` reads them.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use llvm_sys::debuginfo::LLVMGetSubprogram;
use llvm_sys::prelude::*;

use super::{DebugFile, Value, borrow_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugNode(LLVMMetadataRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "the C++ side makes the values")]
pub enum NodeKind {
    Other,
    Subprogram,
    Variable,
    BasicType,
    /// A pointer, a typedef, a qualified type, a member or a base class.
    DerivedType,
    CompositeType,
}

#[repr(C)]
struct Text {
    start: *const c_char,
    length: usize,
}

/// What a node holds. A fact that its kind does not have is zero, empty or `None`.
#[repr(C)]
pub struct Facts {
    pub kind: NodeKind,
    /// DWARF's `DW_TAG_*` number.
    pub tag: u32,
    /// DWARF's `DW_ATE_*` number, for a basic type.
    pub encoding: u32,
    /// Where a variable is declared.
    pub line: u32,
    /// A parameter's number, counted from 1.
    pub argument: u32,
    /// LLVM's `DIFlags` of a type or a function.
    pub flags: u32,
    pub is_static_member: bool,
    /// Whether a function was compiled with optimisation.
    pub is_optimised: bool,
    has_value: bool,
    pub bits: u64,
    pub bit_offset: u64,
    value: [u64; 2],
    name: Text,
    linkage_name: Text,
    file: LLVMMetadataRef,
    scope: LLVMMetadataRef,
    ty: LLVMMetadataRef,
    list: LLVMMetadataRef,
    template_arguments: LLVMMetadataRef,
    declaration: LLVMMetadataRef,
}

/// One statement of the debug information about a local variable.
#[derive(Clone, Copy)]
pub struct VariableRecord {
    pub variable: DebugNode,
    /// Where the whole variable lies, if the record says so.
    pub address: Option<Value>,
}

unsafe extern "C" {
    fn klee_debug_facts(node: LLVMMetadataRef, facts: *mut Facts);
    fn klee_debug_list_item(list: LLVMMetadataRef, index: u32, item: *mut LLVMMetadataRef) -> bool;
    fn klee_debug_global_variable(global: LLVMValueRef) -> LLVMMetadataRef;
    fn klee_debug_records(
        function: LLVMValueRef,
        sink: *mut c_void,
        found: extern "C" fn(*mut c_void, LLVMMetadataRef, LLVMValueRef),
    );
}

impl DebugNode {
    pub(super) fn new(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn facts(self) -> Facts {
        // SAFETY: all zeros is a valid value of every field.
        let mut facts = unsafe { std::mem::zeroed() };
        ffi!(klee_debug_facts(self.0, &mut facts));
        facts
    }
}

impl Text {
    fn read(&self) -> Option<String> {
        let bytes = borrow_bytes(self.start, self.length);
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned())
    }
}

impl Facts {
    pub fn name(&self) -> Option<String> {
        self.name.read()
    }

    /// A function's symbol, if that differs from its name.
    pub fn linkage_name(&self) -> Option<String> {
        self.linkage_name.read()
    }

    pub fn file(&self) -> Option<DebugFile> {
        DebugFile::new(self.file)
    }

    /// The scope around a variable, a block, a function, a type or a namespace.
    pub fn scope(&self) -> Option<DebugNode> {
        DebugNode::new(self.scope)
    }

    /// The type of a variable or a function, or the type that another is made from. `void` is `None`.
    pub fn ty(&self) -> Option<DebugNode> {
        DebugNode::new(self.ty)
    }

    /// An enumerator's value, or the constant length of an array's dimension.
    pub fn value(&self) -> Option<i128> {
        let [low, high] = self.value.map(i128::from);
        self.has_value.then_some(high << 64 | low)
    }

    /// A composite type's elements, a signature's types, or the variables that a function retains.
    pub fn list(&self) -> impl Iterator<Item = Option<DebugNode>> + use<> {
        Self::items(self.list)
    }

    pub fn template_arguments(&self) -> impl Iterator<Item = DebugNode> + use<> {
        Self::items(self.template_arguments).flatten()
    }

    /// A method's declaration in its class.
    pub fn declaration(&self) -> Option<DebugNode> {
        DebugNode::new(self.declaration)
    }

    fn items(list: LLVMMetadataRef) -> impl Iterator<Item = Option<DebugNode>> {
        let list = DebugNode::new(list);
        (0..).map_while(move |index| {
            let (list, mut item) = (list?, null_mut());
            ffi!(klee_debug_list_item(list.0, index, &mut item)).then(|| DebugNode::new(item))
        })
    }
}

impl Value {
    /// The description of a function.
    pub fn subprogram(self) -> Option<DebugNode> {
        DebugNode::new(ffi!(LLVMGetSubprogram(self.0)))
    }

    /// The description of a global variable.
    pub fn described_variable(self) -> Option<DebugNode> {
        DebugNode::new(ffi!(klee_debug_global_variable(self.0)))
    }

    /// The records of variables in a function's body, in order.
    pub fn variable_records(self) -> Vec<VariableRecord> {
        extern "C" fn found(sink: *mut c_void, variable: LLVMMetadataRef, address: LLVMValueRef) {
            // SAFETY: `sink` is the vector below, which nothing else borrows during the call.
            let records = unsafe { &mut *sink.cast::<Vec<VariableRecord>>() };
            records.push(VariableRecord {
                variable: DebugNode(variable),
                address: Value::new(address),
            });
        }
        let mut records = Vec::<VariableRecord>::new();
        ffi!(klee_debug_records(self.0, (&raw mut records).cast(), found));
        records
    }
}
