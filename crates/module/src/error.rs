//! Why a program could not be loaded. Every message is one line.

use crate::llvm::VERSION;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("Loading file {file} failed: {problem}")]
    File { file: String, problem: FileProblem },
    #[error("Linking failed: {0}")]
    Link(String),
    #[error("entry-point cannot be empty")]
    EmptyEntryPoint,
    #[error("Entry function '{0}' not found in module.")]
    EntryNotFound(String),
    #[error("invalid main function (expect 0-3 arguments)")]
    InvalidEntry,
    #[error("invalid entry function '{0}': its arguments must be integers or pointers")]
    InvalidEntryArgument(String),
    #[error(
        "the parameters of {0} are not symbolic, so a run would try one value of each; \
         call it from a harness, or pass each parameter to klee_make_symbolic first"
    )]
    ConcreteParameters(String),
    #[error("start-up function '{0}' not found in any library")]
    StartUpNotFound(String),
    #[error("function-alias: {0}")]
    FunctionAlias(String),
    #[error("function-alias: no (replacable) match for '{pattern}' found")]
    NothingToAlias {
        pattern: String,
        warnings: Vec<String>,
    },
    #[error("global variable '{0}' does not fit in the address space")]
    GlobalTooLarge(String),
    #[error("the {name} cannot start at {start:#x}: that address is taken or out of range")]
    RegionStart { name: &'static str, start: u64 },
    #[error("LLVM could not transform the module: {0}")]
    Transform(String),
    #[error("the linked module could not be read back: {0}")]
    ReadBack(String),
}

impl LoadError {
    /// The warnings that explain the error, to be shown before it.
    pub fn warnings(&self) -> &[String] {
        match self {
            Self::NothingToAlias { warnings, .. } => warnings,
            _ => &[],
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FileProblem {
    #[error("{0}")]
    Unreadable(String),
    #[error("the file is empty")]
    Empty,
    #[error("the bitcode is truncated")]
    Truncated,
    #[error(
        "this is source code, not LLVM bitcode; compile it with `clang-{VERSION} -emit-llvm -c -g`"
    )]
    SourceCode,
    #[error(
        "this is native code (ELF), not LLVM bitcode; compile with `clang-{VERSION} -emit-llvm -c -g`"
    )]
    NativeCode,
    #[error("Unrecognized file type: not LLVM bitcode, textual IR or an archive")]
    Unrecognised,
    #[error(
        "the bitcode is from LLVM {0}, and reading it takes that release's llvm-dis; \
         install the package llvm-{0}, or put llvm-dis on PATH"
    )]
    NoPrinter(u32),
    #[error(
        "it has `{construct}`, a construct of LLVM {version} that is not supported; \
         compile with clang-{VERSION}"
    )]
    UnknownConstruct { version: u32, construct: String },
    #[error("the bitcode is corrupt: {0}")]
    Corrupt(String),
    #[error("the file is corrupt: LLVM crashed, hung or ran out of memory while reading it")]
    CrashesLlvm,
    #[error(
        "LLVM crashed while the module was linked and lowered; it or a library is corrupt, or nests \
         types or constants too deeply"
    )]
    CrashesLater,
    #[error("invalid textual IR: {0}")]
    Syntax(String),
    #[error("the module is not valid: {0}")]
    Invalid(String),
    #[error("bad archive: {0}")]
    Archive(String),
    #[error("its target '{triple}' {reason}; compile for x86-64")]
    Target { triple: String, reason: String },
}

impl FileProblem {
    pub(crate) fn in_file(self, file: &str) -> LoadError {
        LoadError::File {
            file: file.to_owned(),
            problem: self,
        }
    }
}

/// The first line of a message of LLVM's, which is followed by lines that quote the input.
pub(crate) fn first_line(message: &str) -> String {
    message.lines().next().unwrap_or_default().to_owned()
}
