//! The kinds of fault, each with the suffix of its file.

/// The kinds that `--exit-on-error-type` names, and the engine's own failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FaultKind {
    Abort,
    Assert,
    BadVectorAccess,
    Execution,
    External,
    Free,
    Model,
    Overflow,
    Ptr,
    ReadOnly,
    ReportError,
    InvalidBuiltin,
    ImplicitTruncation,
    ImplicitConversion,
    UnreachableCall,
    MissingReturn,
    InvalidLoad,
    NullableAttribute,
    User,
    Solver,
    Leak,
    Uninitialised,
    Deadlock,
    Race,
    Internal,
}

impl FaultKind {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Abort => "abort.err",
            Self::Assert => "assert.err",
            Self::BadVectorAccess => "bad_vector_access.err",
            Self::Execution => "exec.err",
            Self::External => "external.err",
            Self::Free => "free.err",
            Self::Model => "model.err",
            Self::Overflow => "overflow.err",
            Self::Ptr => "ptr.err",
            Self::ReadOnly => "read_only.err",
            Self::ReportError => "report_error.err",
            Self::InvalidBuiltin => "invalid_builtin_use.err",
            Self::ImplicitTruncation => "implicit_truncation.err",
            Self::ImplicitConversion => "implicit_conversion.err",
            Self::UnreachableCall => "unreachable_call.err",
            Self::MissingReturn => "missing_return.err",
            Self::InvalidLoad => "invalid_load.err",
            Self::NullableAttribute => "nullable_attribute.err",
            Self::User => "user.err",
            Self::Solver => "solver.err",
            Self::Leak => "leak.err",
            Self::Uninitialised => "uninit.err",
            Self::Deadlock => "deadlock.err",
            Self::Race => "race.err",
            Self::Internal => "internal.err",
        }
    }
}
