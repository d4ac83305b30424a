//! KLEE's options for machinery that this engine does not have. The solver's are with the solver.

use klee_cli::NoEffect::{self, Flag, Number, Signed, Text, Time};

pub const OPTIONS: &[NoEffect] = &[
    // A region costs only addresses, so each is as large as it can be.
    Flag("kdalloc-mark-as-unneeded"),
    Number("kdalloc-constants-size"),
    Number("kdalloc-external-page-threshold"),
    Number("kdalloc-globals-size"),
    Number("kdalloc-heap-size"),
    Number("kdalloc-stack-size"),
    // No address is ever reused.
    Signed("kdalloc-quarantine"),
    // The interpreter and its records.
    Flag("compress-exec-tree"),
    Flag("debug-check-for-implied-values"),
    Flag("debug-log-state-merge"),
    Flag("disable-internalize"),
    Flag("equality-substitution"),
    Flag("simplify-sym-indices"),
    Flag("use-constant-arrays"),
    Number("exec-tree-batch-size"),
    Number("stats-commit-after"),
    Text("runtime-build"),
    Time("timer-interval"),
    Time("uncovered-update-interval"),
    // LLVM's own, which KLEE inherits.
    Flag("color"),
    Flag("stats"),
    Flag("time-passes"),
];
