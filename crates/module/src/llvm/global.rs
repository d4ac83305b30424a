//! Functions, variables, aliases and ifuncs.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMUnnamedAddr};

use super::{Block, Linkage, Type, Value, ValueKind, borrow_bytes, copy_c_string, walk};

pub(super) fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(
        name.as_ptr().cast(),
        name.len()
    ))
}

/// The accessors of any global.
impl Value {
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    /// The type of the function or of the variable's contents.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.0))
    }

    /// Sets the linkage, and takes the global out of its comdat, whose members LLVM would keep or
    /// drop together.
    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.0, linkage));
        if self.is_object() {
            ffi!(llvm_sys::comdat::LLVMSetComdat(self.0, null_mut()));
        }
    }

    pub fn is_local(self) -> bool {
        use Linkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        matches!(self.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Whether a shared library's own uses of it can be bound to another module's definition.
    pub fn is_preemptible(self) -> bool {
        ffi!(LLVMGetVisibility(self.0)) == llvm_sys::LLVMVisibility::LLVMDefaultVisibility
    }

    pub fn is_hidden(self) -> bool {
        ffi!(LLVMGetVisibility(self.0)) == llvm_sys::LLVMVisibility::LLVMHiddenVisibility
    }

    pub fn is_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    fn is_object(self) -> bool {
        self.is_function() || self.is_variable()
    }

    pub fn has_local_unnamed_address(self) -> bool {
        ffi!(LLVMGetUnnamedAddress(self.0)) == LLVMUnnamedAddr::LLVMLocalUnnamedAddr
    }

    pub fn is_thread_local(self) -> bool {
        !self.is_function() && ffi!(LLVMIsThreadLocal(self.0)) != 0
    }

    /// A variable's initialiser, an alias's target or an ifunc's resolver.
    pub fn definition(self) -> Option<Self> {
        (!self.is_function() && !self.is_declaration()).then(|| self.operand(0))
    }

    /// What an alias stands for, through any chain of aliases; any other value itself.
    pub fn without_aliases(mut self) -> Self {
        while self.kind() == ValueKind::LLVMGlobalAliasValueKind {
            self = self.operand(0);
        }
        self
    }

    /// Makes an alias stand for `target`.
    pub fn set_alias_target(self, target: Self) {
        ffi!(LLVMAliasSetAliasee(self.0, target.0));
    }

    /// Removes an unused function, variable or ifunc. Only a pass can remove an alias.
    pub fn delete(self) {
        match self.kind() {
            ValueKind::LLVMFunctionValueKind => ffi!(LLVMDeleteFunction(self.0)),
            ValueKind::LLVMGlobalVariableValueKind => ffi!(LLVMDeleteGlobal(self.0)),
            ValueKind::LLVMGlobalIFuncValueKind => ffi!(LLVMEraseGlobalIFunc(self.0)),
            _ => {}
        }
    }
}

/// The accessors of a variable.
impl Value {
    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    /// The alignment of a variable or an `alloca`; 0 if none is stated.
    pub fn alignment(self) -> u32 {
        ffi!(LLVMGetAlignment(self.0))
    }

    pub fn section(self) -> String {
        copy_c_string(ffi!(LLVMGetSection(self.0)))
    }

    /// Takes a variable or a function out of its section.
    pub fn clear_section(self) {
        ffi!(LLVMSetSection(self.0, c"".as_ptr()));
    }

    pub fn set_initialiser(self, initialiser: Self) {
        ffi!(LLVMSetInitializer(self.0, initialiser.0));
    }

    /// Keeps LLVM's passes from merging a variable with another that has the same contents.
    pub fn keep_apart(self) {
        ffi!(LLVMSetExternallyInitialized(self.0, 1));
    }

    pub fn make_thread_local(self) {
        ffi!(LLVMSetThreadLocal(self.0, 1));
    }
}

/// The accessors of a function.
impl Value {
    pub fn is_intrinsic(self) -> bool {
        self.name_bytes().starts_with(b"llvm.")
    }

    pub fn is_known_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.0)) != 0
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        walk(ffi!(LLVMGetFirstParam(self.0)), LLVMGetNextParam).map(Self)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        walk(ffi!(LLVMGetFirstBasicBlock(self.0)), LLVMGetNextBasicBlock).map(Block)
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn personality(self) -> Option<Self> {
        (ffi!(LLVMHasPersonalityFn(self.0)) != 0).then(|| Self(ffi!(LLVMGetPersonalityFn(self.0))))
    }

    /// Reads the body if the module was parsed lazily.
    pub fn read_body(self) {
        if self.blocks().next().is_none() && !self.is_declaration() {
            // An empty pass manager is the C API's only way to materialise one function.
            let manager = ffi!(LLVMCreateFunctionPassManagerForModule(LLVMGetGlobalParent(
                self.0
            )));
            ffi!(LLVMRunFunctionPassManager(manager, self.0));
            ffi!(LLVMDisposePassManager(manager));
        }
    }

    pub fn has_attribute(self, name: &str) -> bool {
        let (index, length) = (LLVMAttributeFunctionIndex, name.len() as u32);
        let found = match attribute_kind(name) {
            0 => ffi!(LLVMGetStringAttributeAtIndex(
                self.0,
                index,
                name.as_ptr().cast(),
                length
            )),
            kind => ffi!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)),
        };
        !found.is_null()
    }

    /// Whether the function is compiled for a processor with `feature`, such as `fma`.
    pub fn has_target_feature(self, feature: &str) -> bool {
        const KEY: &str = "target-features";
        let attribute = ffi!(LLVMGetStringAttributeAtIndex(
            self.0,
            LLVMAttributeFunctionIndex,
            KEY.as_ptr().cast(),
            KEY.len() as u32
        ));
        if attribute.is_null() {
            return false;
        }
        let mut length = 0;
        let start = ffi!(LLVMGetStringAttributeValue(attribute, &raw mut length));
        let mut features = borrow_bytes(start, length as usize).split(|&byte| byte == b',');
        features.any(|entry| entry.strip_prefix(b"+") == Some(feature.as_bytes()))
    }

    pub fn has_windows_convention(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.0)) == LLVMCallConv::LLVMWin64CallConv as u32
    }

    /// Adds one of LLVM's own attributes that take no value, or else a string attribute.
    pub fn add_attribute(self, name: &str) {
        let context = ffi!(LLVMGetTypeContext(self.ty().0));
        let (start, length) = (name.as_ptr().cast(), name.len() as u32);
        let attribute = match attribute_kind(name) {
            0 => ffi!(LLVMCreateStringAttribute(context, start, length, start, 0)),
            kind => ffi!(LLVMCreateEnumAttribute(context, kind, 0)),
        };
        ffi!(LLVMAddAttributeAtIndex(
            self.0,
            LLVMAttributeFunctionIndex,
            attribute
        ));
    }

    /// Removes one of LLVM's own attributes.
    pub fn remove_attribute(self, name: &str) {
        let kind = attribute_kind(name);
        ffi!(LLVMRemoveEnumAttributeAtIndex(
            self.0,
            LLVMAttributeFunctionIndex,
            kind
        ));
    }

    /// The type that a `byval` parameter points to.
    pub fn parameter_by_value(self, index: u32) -> Option<Type> {
        let kind = attribute_kind("byval");
        attribute_type(ffi!(LLVMGetEnumAttributeAtIndex(self.0, index + 1, kind)))
    }
}

pub(super) fn attribute_type(attribute: LLVMAttributeRef) -> Option<Type> {
    (!attribute.is_null()).then(|| Type(ffi!(LLVMGetTypeAttributeValue(attribute))))
}
