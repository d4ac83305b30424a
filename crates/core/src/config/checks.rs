//! The kinds of bug that a run can look for, and sets of them.

use std::fmt;

/// Declares each check once, with the name by which users know it.
macro_rules! checks {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Check { $($(#[$doc])* $variant,)* }

        impl Check {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What `--check`, `--no-check` and the verdict call it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

checks! {
    /// An access that leaves the object that its pointer came from, but lands in another.
    PointerOrigin "pointer-origin",
    /// The use of a local after the end of its scope.
    Scope "scope",
    /// A read of a word that starts inside its object and ends outside.
    WordOverread "word-overread",
    /// An index past an array that is a member of a structure or a row of another array.
    ArrayIndex "array-index",
    /// An access between a container's size and its capacity.
    Container "container",
    /// An access to memory that the program has poisoned, or to the count before a `new[]` array.
    Poisoned "poisoned",
    /// A `memcmp` or `write` whose length is not all readable, however little of it is read.
    WholeRange "whole-range",
    /// An access past the terminator of a symbolic argument or variable.
    ArgumentEnd "argument-end",
    /// An access to a page that forbids it, or that has been unmapped.
    PageProtection "page-protection",
    /// An aligned vector access at an address that is not aligned.
    VectorAlignment "vector-alignment",
    /// A lane index past a vector's end.
    VectorIndex "vector-index",
    /// Frames that do not fit on the native stack.
    StackOverflow "stack-overflow",
    /// A `memcpy` whose ranges overlap without being equal.
    MemcpyOverlap "memcpy-overlap",
    /// `free` of a block from `new`, and the like.
    Deallocator "deallocator",
    Uninitialised "uninit",
    Leak "leak",
    DivisionByZero "div-zero",
    /// The most negative integer divided by -1.
    DivisionOverflow "div-overflow",
    Overshift "overshift",
    SignedOverflow "signed-overflow",
    /// The conversion of a float to an integer type that cannot hold it.
    FloatCast "float-cast",
    /// Counting the leading or trailing zeros of 0.
    ZeroCount "zero-count",
    EndlessLoop "endless-loop",
    /// A libFuzzer harness that changes its input.
    InputWritten "input-written",
    /// A libFuzzer harness that calls `exit`.
    HarnessExit "harness-exit",
    /// A libFuzzer harness that allocates 2 GiB or more at once.
    AllocationLimit "allocation-limit",
}

/// A set of checks. The default is that for bitcode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Checks(u32);

impl Checks {
    /// The default for source files.
    pub const ALL: Self = Self::of(Check::ALL);

    /// The checks that KLEE has.
    pub const COMPATIBLE: Self = Self::of(&[Check::DivisionByZero, Check::Overshift]);

    /// The checks that bitcode gets only on request.
    pub const ON_REQUEST: Self = Self::of(&[
        Check::Leak,
        Check::SignedOverflow,
        Check::FloatCast,
        Check::ZeroCount,
    ]);

    /// The checks of faults after which a path cannot go on. A Test-Comp task gets no others,
    /// since its property alone decides what counts.
    pub const ESSENTIAL: Self = Self::of(&[
        Check::PointerOrigin,
        Check::Scope,
        Check::VectorIndex,
        Check::MemcpyOverlap,
        Check::Deallocator,
        Check::DivisionByZero,
        Check::DivisionOverflow,
        Check::Overshift,
    ]);

    pub const fn of(checks: &[Check]) -> Self {
        match checks {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    #[inline(always)]
    pub fn has(self, check: Check) -> bool {
        self.0 >> check as u32 & 1 == 1
    }

    pub fn set(&mut self, check: Check, is_on: bool) {
        self.0 = self.0 & !(1 << check as u32) | u32::from(is_on) << check as u32;
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Check> {
        (Check::ALL.iter().copied()).filter(move |check| self.has(*check))
    }
}

impl Default for Checks {
    fn default() -> Self {
        Self::ALL.without(Self::ON_REQUEST)
    }
}

impl fmt::Debug for Checks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Vec::from_iter(self.iter().map(Check::name)).join(","))
    }
}
