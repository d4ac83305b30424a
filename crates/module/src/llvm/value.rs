//! What all values have, and the contents of constants.

use std::borrow::Cow;

use klee_basic::BitVec;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Block, Opcode, Type, TypeKind, ValueKind, borrow_bytes, take_message, walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn kind(self) -> ValueKind {
        ffi!(LLVMGetValueKind(self.0))
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    /// The name, which is valid until the value is renamed.
    pub fn name_bytes(&self) -> &[u8] {
        let mut length = 0;
        let start = ffi!(LLVMGetValueName2(self.0, &mut length));
        borrow_bytes(start, length)
    }

    /// The name as text, which is valid until the value is renamed.
    pub fn name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.name_bytes())
    }

    pub fn set_name(self, name: impl AsRef<[u8]>) {
        let name = name.as_ref();
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// An operand of an instruction or a constant.
    pub fn operand(self, index: u32) -> Self {
        Self(ffi!(LLVMGetOperand(self.0, index)))
    }

    /// The number of operands of an instruction or a constant.
    pub fn operand_count(self) -> u32 {
        ffi!(LLVMGetNumOperands(self.0)) as u32
    }

    /// The operands of an instruction or a constant.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Replaces an operand of an instruction.
    pub fn set_operand(self, index: u32, operand: Self) {
        ffi!(LLVMSetOperand(self.0, index, operand.0));
    }

    /// The values that use this one, once for each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        walk(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse)
            .map(|edge| Self(ffi!(LLVMGetUser(edge))))
    }

    pub fn replace_uses(self, replacement: Self) {
        ffi!(LLVMReplaceAllUsesWith(self.0, replacement.0));
    }

    /// `None` unless this is an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            return Some(ffi!(LLVMGetInstructionOpcode(self.0)));
        }
        let is_expression = self.kind() == ValueKind::LLVMConstantExprValueKind;
        is_expression.then(|| ffi!(LLVMGetConstOpcode(self.0)))
    }

    pub fn is_instruction(self) -> bool {
        !ffi!(LLVMIsAInstruction(self.0)).is_null()
    }

    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_global(self) -> bool {
        !ffi!(LLVMIsAGlobalValue(self.0)).is_null()
    }

    pub fn is_function(self) -> bool {
        self.kind() == ValueKind::LLVMFunctionValueKind
    }

    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        ffi!(LLVMIsUndef(self.0)) != 0
    }

    /// Whether this is `dso_local_equivalent` or `no_cfi`, for which the C API has no kind.
    pub fn is_function_wrapper(self) -> bool {
        self.is_constant() && self.kind() == ValueKind::LLVMInstructionValueKind
    }

    /// The bit pattern of a scalar integer or float literal.
    pub fn literal(self) -> Option<BitVec> {
        match (self.kind(), self.ty().kind()) {
            (ValueKind::LLVMConstantIntValueKind, TypeKind::Integer(width @ ..=64)) => {
                Some(BitVec::new(width, ffi!(LLVMConstIntGetZExtValue(self.0))))
            }
            // Only the text holds more than 64 bits.
            (ValueKind::LLVMConstantIntValueKind, TypeKind::Integer(width)) => {
                BitVec::from_str_radix(width, self.to_string().rsplit(' ').next()?, 10)
            }
            (ValueKind::LLVMConstantFPValueKind, TypeKind::Float(format)) => {
                let context = ffi!(LLVMGetTypeContext(self.ty().0));
                let integer = ffi!(LLVMIntTypeInContext(context, format.width()));
                Self(ffi!(LLVMConstBitCast(self.0, integer))).literal()
            }
            _ => None,
        }
    }

    /// An element of a constant struct, array or vector.
    pub fn element(self, index: u32) -> Option<Self> {
        Self::new(ffi!(LLVMGetAggregateElement(self.0, index)))
    }

    /// The contents of a constant array of `i8` literals.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        let is_data = self.kind() == ValueKind::LLVMConstantDataArrayValueKind;
        (is_data && ffi!(LLVMIsConstantString(self.0)) != 0).then(|| {
            let mut length = 0;
            let start = ffi!(LLVMGetAsString(self.0, &mut length));
            borrow_bytes(start, length)
        })
    }

    /// The block of a `blockaddress`.
    pub fn addressed_block(self) -> Block {
        Block(ffi!(LLVMGetBlockAddressBasicBlock(self.0)))
    }

    /// The source element type of a `getelementptr`, instruction or constant.
    pub fn indexed_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// The text of a metadata string that is passed to an intrinsic.
    pub fn metadata_string(&self) -> &[u8] {
        let mut length = 0;
        let start = ffi!(LLVMGetMDString(self.0, &mut length));
        borrow_bytes(start, length as usize)
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(take_message(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}
