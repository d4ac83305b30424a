//! Why paths fork and end, with the names and numbers that the databases use.

/// Declares an enum whose variants' names and values are both part of a file format.
macro_rules! coded {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident = $code:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $kind {
            $($variant = $code),*
        }

        impl $kind {
            pub const ALL: [Self; [$($code),*].len()] = [$(Self::$variant),*];

            pub fn from_code(code: i64) -> Option<Self> {
                Self::ALL.into_iter().find(|kind| *kind as i64 == code)
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($variant)),*
                }
            }
        }
    };
}

coded! {
    /// What made a path fork.
    BranchKind {
        Conditional = 1, Indirect = 2, Switch = 3, Call = 4, MemOp = 5, ResolvePointer = 6,
        Alloc = 7, Realloc = 8, Free = 9, GetVal = 10,
    }
}

coded! {
    /// What ended a path.
    Termination {
        Exit = 1,
        Interrupted = 10, MaxDepth = 11, OutOfMemory = 12, OutOfStackMemory = 13,
        Solver = 20,
        Abort = 30, Assert = 31, BadVectorAccess = 32, Free = 33, Model = 34, Overflow = 35,
        Ptr = 36, ReadOnly = 37, ReportError = 38, InvalidBuiltin = 39, ImplicitTruncation = 40,
        ImplicitConversion = 41, UnreachableCall = 42, MissingReturn = 43, InvalidLoad = 44,
        NullableAttribute = 45,
        User = 50,
        Execution = 60, External = 61,
        Replay = 70, Merge = 71,
        SilentExit = 80,
    }
}

coded! {
    /// The groups of terminations that `run.stats` counts.
    TerminationClass {
        Exit = 0, Early = 1, SolverError = 2, ProgramError = 3, UserError = 4, ExecutionError = 5,
        EarlyAlgorithm = 6, EarlyUser = 7,
    }
}

impl Termination {
    pub fn class(self) -> TerminationClass {
        match self as u8 {
            ..10 => TerminationClass::Exit,
            10..20 => TerminationClass::Early,
            20..30 => TerminationClass::SolverError,
            30..50 => TerminationClass::ProgramError,
            50..60 => TerminationClass::UserError,
            60..70 => TerminationClass::ExecutionError,
            70..80 => TerminationClass::EarlyAlgorithm,
            80.. => TerminationClass::EarlyUser,
        }
    }
}
