//! Types, and their sizes under a module's data layout.

use klee_basic::{FloatFormat, Width};
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use super::{Context, Module, Value, take_message};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    Integer(Width),
    Float(FloatFormat),
    Pointer,
    Mmx,
    Vector {
        element: Type,
        count: u32,
    },
    Array {
        element: Type,
        count: u64,
    },
    Struct,
    Function,
    /// What holds no bits at run time: metadata, labels and tokens.
    Marker,
    /// A type of another target.
    Foreign,
}

impl Type {
    pub fn kind(self) -> TypeKind {
        use LLVMTypeKind::*;
        let element = || Self(ffi!(LLVMGetElementType(self.0)));
        match ffi!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Integer(ffi!(LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => TypeKind::Float(FloatFormat::Half),
            LLVMBFloatTypeKind => TypeKind::Float(FloatFormat::BFloat),
            LLVMFloatTypeKind => TypeKind::Float(FloatFormat::Single),
            LLVMDoubleTypeKind => TypeKind::Float(FloatFormat::Double),
            LLVMX86_FP80TypeKind => TypeKind::Float(FloatFormat::X87),
            LLVMFP128TypeKind => TypeKind::Float(FloatFormat::Quad),
            LLVMPointerTypeKind => TypeKind::Pointer,
            LLVMX86_MMXTypeKind => TypeKind::Mmx,
            LLVMVectorTypeKind => TypeKind::Vector {
                element: element(),
                count: ffi!(LLVMGetVectorSize(self.0)),
            },
            LLVMArrayTypeKind => TypeKind::Array {
                element: element(),
                count: ffi!(LLVMGetArrayLength2(self.0)),
            },
            LLVMStructTypeKind => TypeKind::Struct,
            LLVMFunctionTypeKind => TypeKind::Function,
            LLVMMetadataTypeKind | LLVMLabelTypeKind | LLVMTokenTypeKind => TypeKind::Marker,
            _ => TypeKind::Foreign,
        }
    }

    /// The type of a vector's lanes; any other type itself.
    pub fn lane(self) -> Self {
        match self.kind() {
            TypeKind::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// The format of a float or of a vector of floats.
    pub fn float_format(self) -> Option<FloatFormat> {
        match self.lane().kind() {
            TypeKind::Float(format) => Some(format),
            _ => None,
        }
    }

    /// Whether this is a structure with no name, as the shape of an initialiser may be.
    pub fn is_literal_struct(self) -> bool {
        self.kind() == TypeKind::Struct && ffi!(LLVMIsLiteralStruct(self.0)) != 0
    }

    pub fn is_sized(self) -> bool {
        ffi!(LLVMTypeIsSized(self.0)) != 0
    }

    /// The type of a field of a struct.
    pub fn field(self, index: u32) -> Self {
        Self(ffi!(LLVMStructGetTypeAtIndex(self.0, index)))
    }

    /// The types of the fields of a struct.
    pub fn fields(self) -> impl Iterator<Item = Self> {
        (0..ffi!(LLVMCountStructElementTypes(self.0))).map(move |index| self.field(index))
    }

    /// The result of a function type.
    pub fn result(self) -> Self {
        Self(ffi!(LLVMGetReturnType(self.0)))
    }

    /// The parameters of a function type.
    pub fn parameters(self) -> Vec<Self> {
        let mut types = vec![self; ffi!(LLVMCountParamTypes(self.0)) as usize];
        ffi!(LLVMGetParamTypes(self.0, types.as_mut_ptr().cast()));
        types
    }

    /// Whether a function type is variadic.
    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    /// The type of functions that return this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let (start, count) = (parameters.as_ptr().cast_mut(), parameters.len() as u32);
        Self(ffi!(LLVMFunctionType(self.0, start.cast(), count, 0)))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    /// A constant of an integer type.
    pub fn constant(self, value: u64) -> Value {
        Value(ffi!(LLVMConstInt(self.0, value, 0)))
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&take_message(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

impl Context {
    pub fn void(&self) -> Type {
        Type(ffi!(LLVMVoidTypeInContext(self.raw)))
    }

    pub fn integer(&self, width: Width) -> Type {
        Type(ffi!(LLVMIntTypeInContext(self.raw, width)))
    }

    pub fn single(&self) -> Type {
        Type(ffi!(LLVMFloatTypeInContext(self.raw)))
    }

    pub fn pointer(&self) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(self.raw, 0)))
    }
}

/// A copy of a module's data layout.
pub struct DataLayout(LLVMTargetDataRef);

impl Module<'_> {
    pub fn data_layout(&self) -> DataLayout {
        DataLayout(ffi!(LLVMCreateTargetData(LLVMGetDataLayoutStr(self.raw))))
    }
}

impl DataLayout {
    pub fn is_big_endian(&self) -> bool {
        ffi!(LLVMByteOrder(self.0)) == LLVMByteOrdering::LLVMBigEndian
    }

    pub fn pointer_width(&self) -> Width {
        ffi!(LLVMPointerSize(self.0)) * 8
    }

    /// The width of a scalar type.
    pub fn width_of(&self, ty: Type) -> Width {
        ffi!(LLVMSizeOfTypeInBits(self.0, ty.0)) as Width
    }

    /// The distance between the elements of an array of `ty`; 0 if that is not known.
    pub fn size_of(&self, ty: Type) -> u64 {
        match ty.is_sized() && ty.kind() != TypeKind::Foreign {
            true => ffi!(LLVMABISizeOfType(self.0, ty.0)),
            false => 0,
        }
    }

    pub fn align_of(&self, ty: Type) -> u32 {
        match ty.is_sized() {
            true => ffi!(LLVMABIAlignmentOfType(self.0, ty.0)),
            false => 1,
        }
    }

    /// The offset in bytes of a field of a struct.
    pub fn field_offset(&self, ty: Type, index: u32) -> u64 {
        ffi!(LLVMOffsetOfElement(self.0, ty.0, index))
    }
}

impl Drop for DataLayout {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetData(self.0));
    }
}
