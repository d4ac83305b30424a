//! Source positions.

use klee_ir::SourceFile;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::{DebugNode, Value, borrow_bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugFile(LLVMMetadataRef);

#[derive(Clone, Copy, Debug)]
pub struct DebugLocation {
    pub file: DebugFile,
    pub line: u32,
    pub column: u32,
}

/// A place in the source, with its scope and the call through which it was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocationNode(LLVMMetadataRef);

fn non_null(metadata: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!metadata.is_null()).then_some(metadata)
}

impl DebugFile {
    pub(super) fn new(raw: LLVMMetadataRef) -> Option<Self> {
        non_null(raw).map(Self)
    }

    fn of_scope(scope: LLVMMetadataRef) -> Option<Self> {
        Self::new(ffi!(LLVMDIScopeGetFile(scope)))
    }

    pub fn to_source_file(self) -> SourceFile {
        SourceFile {
            name: self.name(),
            directory: self.directory(),
        }
    }

    fn name(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMDIFileGetFilename(self.0, &mut length));
        String::from_utf8_lossy(borrow_bytes(start, length as usize)).into_owned()
    }

    fn directory(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMDIFileGetDirectory(self.0, &mut length));
        String::from_utf8_lossy(borrow_bytes(start, length as usize)).into_owned()
    }
}

impl Value {
    /// The position of an instruction. Line 0, which marks code that belongs to no one line, gives
    /// `None`.
    pub fn location(self) -> Option<DebugLocation> {
        let location = non_null(ffi!(LLVMInstructionGetDebugLoc(self.0)))?;
        let line = ffi!(LLVMDILocationGetLine(location));
        let file = DebugFile::of_scope(ffi!(LLVMDILocationGetScope(location)))?;
        let column = ffi!(LLVMDILocationGetColumn(location));
        (line != 0).then_some(DebugLocation { file, line, column })
    }

    /// Where a function's definition starts.
    pub fn function_location(self) -> Option<DebugLocation> {
        let subprogram = non_null(ffi!(LLVMGetSubprogram(self.0)))?;
        Some(DebugLocation {
            file: DebugFile::of_scope(subprogram)?,
            line: ffi!(LLVMDISubprogramGetLine(subprogram)),
            column: 0,
        })
    }

    /// The `DILocation` of an instruction, whatever its line.
    pub fn scoped_location(self) -> Option<LocationNode> {
        non_null(ffi!(LLVMInstructionGetDebugLoc(self.0))).map(LocationNode)
    }
}

impl LocationNode {
    pub fn line(self) -> u32 {
        ffi!(LLVMDILocationGetLine(self.0))
    }

    pub fn column(self) -> u32 {
        ffi!(LLVMDILocationGetColumn(self.0))
    }

    pub fn scope(self) -> Option<DebugNode> {
        DebugNode::new(ffi!(LLVMDILocationGetScope(self.0)))
    }

    /// The call through which this code was inlined.
    pub fn inlined_at(self) -> Option<Self> {
        non_null(ffi!(LLVMDILocationGetInlinedAt(self.0))).map(Self)
    }
}
