//! Basic blocks and the parts of instructions.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMInlineAsmDialect, LLVMIntPredicate, LLVMTailCallKind,
};

use super::global::{attribute_kind, attribute_type};
use super::{Builder, Context, Opcode, Type, Value, ValueKind, borrow_bytes, walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        walk(
            ffi!(LLVMGetFirstInstruction(self.0)),
            LLVMGetNextInstruction,
        )
        .map(Value)
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        let is_phi = |instruction: &Value| instruction.opcode() == Some(Opcode::LLVMPHI);
        self.instructions().take_while(is_phi)
    }

    pub fn terminator(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> {
        self.terminator().into_iter().flat_map(Value::successors)
    }

    pub fn function(self) -> Value {
        Value(ffi!(LLVMGetBasicBlockParent(self.0)))
    }

    /// Removes a block that nothing leads to.
    pub fn delete(self) {
        ffi!(LLVMDeleteBasicBlock(self.0));
    }

    /// Appends the instructions of `next` to this block, which has no terminator, and deletes it.
    pub fn absorb(self, context: &Context, next: Self) {
        next.as_value().replace_uses(self.as_value());
        let builder = Builder::at_end(context, self);
        for instruction in Vec::from_iter(next.instructions()) {
            builder.take(instruction);
        }
        next.delete();
    }

    pub fn as_value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }
}

/// The accessors of an instruction.
impl Value {
    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    /// A successor of a terminator. The default of a `switch` and the normal way out of a call come
    /// first.
    pub fn successor(self, index: u32) -> Block {
        Block(ffi!(LLVMGetSuccessor(self.0, index)))
    }

    /// The successors of a terminator.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Block> {
        (0..ffi!(LLVMGetNumSuccessors(self.0))).map(move |index| self.successor(index))
    }

    /// Removes an instruction whose result is unused.
    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Sets the `nsw` flag of an `add`, `sub`, `mul` or `shl`.
    pub fn set_no_signed_wrap(self, is_set: bool) {
        ffi!(LLVMSetNSW(self.0, is_set.into()));
    }

    /// Whether this is an `icmp ult`.
    pub fn is_unsigned_less(self) -> bool {
        self.opcode() == Some(Opcode::LLVMICmp)
            && ffi!(LLVMGetICmpPredicate(self.0)) == LLVMIntPredicate::LLVMIntULT
    }

    /// The incoming blocks and values of a `phi`.
    pub fn incoming(self) -> impl Iterator<Item = (Block, Self)> {
        (0..self.operand_count()).map(move |index| {
            (
                Block(ffi!(LLVMGetIncomingBlock(self.0, index))),
                self.operand(index),
            )
        })
    }

    /// The element type of an `alloca`.
    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    /// Whether a `load` or a `store` is volatile.
    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.0)) != 0
    }

    /// For each lane of a `shufflevector`'s result, its source, unless it is poison.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<usize>> {
        (0..ffi!(LLVMGetNumMaskElements(self.0)))
            .map(move |lane| usize::try_from(ffi!(LLVMGetMaskValue(self.0, lane))).ok())
    }

    /// What a `call`, `invoke` or `callbr` calls; `None` for any other value.
    pub fn callee(self) -> Option<Self> {
        use Opcode::{LLVMCall, LLVMCallBr, LLVMInvoke};
        matches!(self.opcode()?, LLVMCall | LLVMInvoke | LLVMCallBr)
            .then(|| Self(ffi!(LLVMGetCalledValue(self.0))))
    }

    /// Whether this is a call of a function whose name starts with `prefix`.
    pub fn calls(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| {
            callee.is_function() && callee.name_bytes().starts_with(prefix.as_bytes())
        })
    }
}

/// The accessors of a `call`, `invoke` or `callbr`.
impl Value {
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        (0..ffi!(LLVMGetNumArgOperands(self.0))).map(move |index| self.operand(index))
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }

    /// Whether the call or its callee has one of LLVM's own function attributes.
    pub fn call_has_attribute(self, name: &str) -> bool {
        let (index, kind) = (LLVMAttributeFunctionIndex, attribute_kind(name));
        let on_callee = |callee: Self| callee.is_function() && callee.has_attribute(name);
        !ffi!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)).is_null()
            || self.callee().is_some_and(on_callee)
    }

    /// The type in an argument's `byval` or `elementtype` attribute.
    pub fn argument_type_attribute(self, index: u32, name: &str) -> Option<Type> {
        attribute_type(ffi!(LLVMGetCallSiteEnumAttribute(
            self.0,
            index + 1,
            attribute_kind(name)
        )))
    }

    /// Whether this is a `call` marked `tail`, which only an optimiser does.
    pub fn is_marked_tail(self) -> bool {
        self.opcode() == Some(Opcode::LLVMCall)
            && ffi!(LLVMGetTailCallKind(self.0)) == LLVMTailCallKind::LLVMTailCallKindTail
    }
}

/// The accessors of inline assembly.
impl Value {
    pub fn is_inline_assembly(self) -> bool {
        self.kind() == ValueKind::LLVMInlineAsmValueKind
    }

    pub fn assembly_text(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetInlineAsmAsmString(self.0, &mut length));
        String::from_utf8_lossy(borrow_bytes(start, length)).into_owned()
    }

    pub fn assembly_constraints(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetInlineAsmConstraintString(self.0, &mut length));
        String::from_utf8_lossy(borrow_bytes(start, length)).into_owned()
    }

    pub fn is_intel_syntax(self) -> bool {
        ffi!(LLVMGetInlineAsmDialect(self.0)) == LLVMInlineAsmDialect::LLVMInlineAsmDialectIntel
    }
}
