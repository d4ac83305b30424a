//! Writes the few instructions that the loader adds to a module.

use llvm_sys::LLVMIntPredicate;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use super::{Block, Context, Opcode, Type, TypeKind, Value};

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

pub struct Builder(LLVMBuilderRef);

impl Builder {
    /// Starts the body of a function that has none.
    pub fn define(context: &Context, function: Value) -> Self {
        let block = ffi!(LLVMAppendBasicBlockInContext(
            context.raw,
            function.0,
            UNNAMED
        ));
        Self::at_end(context, Block(block))
    }

    pub fn at_end(context: &Context, block: Block) -> Self {
        let builder = Self(ffi!(LLVMCreateBuilderInContext(context.raw)));
        ffi!(LLVMPositionBuilderAtEnd(builder.0, block.0));
        builder
    }

    /// Writes just before `instruction`, with its source location.
    pub fn before(context: &Context, instruction: Value) -> Self {
        let builder = Self(ffi!(LLVMCreateBuilderInContext(context.raw)));
        ffi!(LLVMPositionBuilderBefore(builder.0, instruction.0));
        ffi!(LLVMSetCurrentDebugLocation2(
            builder.0,
            LLVMInstructionGetDebugLoc(instruction.0)
        ));
        builder
    }

    pub fn call(&self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        let call = ffi!(LLVMBuildCall2(
            self.0, ty.0, callee.0, start, count, UNNAMED
        ));
        if callee.is_function() {
            ffi!(LLVMSetInstructionCallConv(
                call,
                LLVMGetFunctionCallConv(callee.0)
            ));
        }
        Value(call)
    }

    /// Moves an instruction here from where it is.
    pub fn take(&self, instruction: Value) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.0, instruction.0));
    }

    /// An `add`, `sub` or `mul` with the flag `nsw`.
    pub fn without_signed_wrap(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        // A builder folds an operation on constants, and its overflow with it.
        let unknown = ffi!(LLVMBuildFreeze(self.0, left.0, UNNAMED));
        let result = Value(ffi!(LLVMBuildBinOp(
            self.0, opcode, unknown, right.0, UNNAMED
        )));
        result.set_operand(0, left);
        result.set_no_signed_wrap(true);
        Value(unknown).erase();
        result
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(
            self.0, opcode, left.0, right.0, UNNAMED
        )))
    }

    pub fn structure(&self, ty: Type, fields: &[Value]) -> Value {
        (0..).zip(fields).fold(ty.zero(), |whole, (index, field)| {
            Value(ffi!(LLVMBuildInsertValue(
                self.0, whole.0, field.0, index, UNNAMED
            )))
        })
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.0, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, value: Value, pointer: Value) {
        ffi!(LLVMBuildStore(self.0, value.0, pointer.0));
    }

    pub fn lane(&self, vector: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildExtractElement(
            self.0, vector.0, index.0, UNNAMED
        )))
    }

    /// The smaller of two unsigned integers.
    pub fn minimum(&self, left: Value, right: Value) -> Value {
        let less = LLVMIntPredicate::LLVMIntULT;
        let is_less = ffi!(LLVMBuildICmp(self.0, less, left.0, right.0, UNNAMED));
        Value(ffi!(LLVMBuildSelect(
            self.0, is_less, left.0, right.0, UNNAMED
        )))
    }

    /// Converts between integers and pointers, without sign; gives zero for any other pair.
    pub fn convert(&self, value: Value, to: Type) -> Value {
        use TypeKind::{Integer, Pointer};
        Value(match (value.ty().kind(), to.kind()) {
            (Pointer, Pointer) => ffi!(LLVMBuildPointerCast(self.0, value.0, to.0, UNNAMED)),
            (Integer(_), Integer(_)) => ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, 0, UNNAMED)),
            (Integer(_), Pointer) => ffi!(LLVMBuildIntToPtr(self.0, value.0, to.0, UNNAMED)),
            (Pointer, Integer(_)) => ffi!(LLVMBuildPtrToInt(self.0, value.0, to.0, UNNAMED)),
            _ => to.zero().0,
        })
    }

    /// Returns `value`, or nothing if it is the result of a `void` call.
    pub fn finish(self, value: Option<Value>) {
        match value.filter(|value| value.ty().kind() != TypeKind::Void) {
            Some(value) => ffi!(LLVMBuildRet(self.0, value.0)),
            None => ffi!(LLVMBuildRetVoid(self.0)),
        };
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}
