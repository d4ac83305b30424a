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
