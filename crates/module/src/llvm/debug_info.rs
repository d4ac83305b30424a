//! Source positions.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::{Value, borrow_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugFile(LLVMMetadataRef);

#[derive(Clone, Copy, Debug)]
pub struct DebugLocation {
    pub file: DebugFile,
    pub line: u32,
    pub column: u32,
}

fn non_null(metadata: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!metadata.is_null()).then_some(metadata)
}

impl DebugFile {
    fn of_scope(scope: LLVMMetadataRef) -> Option<Self> {
        non_null(ffi!(LLVMDIScopeGetFile(scope))).map(Self)
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMDIFileGetFilename(self.0, &mut length));
        String::from_utf8_lossy(borrow_bytes(start, length as usize)).into_owned()
    }

    pub fn directory(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMDIFileGetDirectory(self.0, &mut length));
        String::from_utf8_lossy(borrow_bytes(start, length as usize)).into_owned()
    }
}

impl Value {
    /// Of an instruction. Line 0, which marks code that belongs to no one line, gives `None`.
    pub fn location(self) -> Option<DebugLocation> {
        let location = non_null(ffi!(LLVMInstructionGetDebugLoc(self.0)))?;
        let line = ffi!(LLVMDILocationGetLine(location));
        let file = DebugFile::of_scope(ffi!(LLVMDILocationGetScope(location)))?;
        let column = ffi!(LLVMDILocationGetColumn(location));
        (line != 0).then_some(DebugLocation { file, line, column })
    }

    /// Of a function: where its definition starts.
    pub fn function_location(self) -> Option<DebugLocation> {
        let subprogram = non_null(ffi!(LLVMGetSubprogram(self.0)))?;
        Some(DebugLocation {
            file: DebugFile::of_scope(subprogram)?,
            line: ffi!(LLVMDISubprogramGetLine(subprogram)),
            column: 0,
        })
    }

    /// Of a function: how many pointers lead from its parameter to a `char`, by the type that the
    /// source gives it. `Some(None)` is any other type, and `None` a function without such facts.
    pub fn pointers_to_char(self, parameter: u32) -> Option<Option<u32>> {
        const POINTER_TAG: u16 = 0x0f;
        // The places of operands: a subprogram's type; that type's list, and a derived type's base.
        const SIGNATURE: u32 = 4;
        const PARTS: u32 = 3;
        let context = ffi!(LLVMGetTypeContext(self.ty().0));
        let operand = |node: LLVMMetadataRef, index: u32| {
            let node = ffi!(LLVMMetadataAsValue(context, node));
            let count = ffi!(LLVMGetMDNodeNumOperands(node));
            let mut operands = vec![std::ptr::null_mut(); count as usize];
            ffi!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
            let operand = *operands.get(index as usize).filter(|it| !it.is_null())?;
            let is_node = !ffi!(LLVMIsAMDNode(operand)).is_null();
            is_node.then(|| ffi!(LLVMValueAsMetadata(operand)))
        };
        let subprogram = non_null(ffi!(LLVMGetSubprogram(self.0)))?;
        let types = operand(operand(subprogram, SIGNATURE)?, PARTS)?;
        let (mut next, mut pointers) = (Some(operand(types, parameter + 1)?), 0);
        let mut seen = std::collections::HashSet::new();
        while let Some(ty) = next.filter(|ty| seen.insert(*ty)) {
            match ffi!(LLVMGetMetadataKind(ty)) {
                LLVMMetadataKind::LLVMDIDerivedTypeMetadataKind => {
                    pointers += u32::from(ffi!(LLVMGetDINodeTag(ty)) == POINTER_TAG);
                    next = operand(ty, PARTS);
                }
                LLVMMetadataKind::LLVMDIBasicTypeMetadataKind => {
                    let mut length = 0;
                    let name = ffi!(LLVMDITypeGetName(ty, &mut length));
                    return Some((borrow_bytes(name, length) == b"char").then_some(pointers));
                }
                _ => break,
            }
        }
        Some(None)
    }

    /// Of a function: whether its debug information says that it was compiled with optimisation.
    pub fn is_described_as_optimised(self) -> Option<bool> {
        let subprogram = non_null(ffi!(LLVMGetSubprogram(self.0)))?;
        let node = Self(ffi!(LLVMMetadataAsValue(
            LLVMGetTypeContext(self.ty().0),
            subprogram
        )));
        Some(node.to_string().contains("DISPFlagOptimized"))
    }
}
