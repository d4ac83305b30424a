//! The columns of the summary: where each comes from, what it means, and which are shown.

use std::fmt::Write;

pub const PATH: &str = "Path";
pub const FILE: &str = "File";

/// How a column is made from the database's. Unless it says otherwise, from the last row.
#[derive(Clone, Copy)]
pub enum Source {
    Count(&'static str),
    Seconds(&'static str),
    ShareOfTime(&'static str),
    Mebibytes(&'static Source),
    /// The greatest value of this column over all rows.
    Maximum(&'static str),
    /// The mean of this column over all rows.
    Mean(&'static str),
    InstructionCount(Code),
    InstructionCoverage(Code),
    BranchCoverage(Code),
    QuerySize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    All,
    User,
    Libraries,
}

use Source::*;

/// A heading, its source and its meaning.
pub type Column = (&'static str, Source, &'static str);

/// KLEE's columns, in the order of `--print-all`.
#[rustfmt::skip]
pub const KLEE_COLUMNS: &[Column] = &[
    ("Instrs", Count("Instructions"), "instructions executed, on all paths"),
    ("Time(s)", Seconds("WallTime"), "wall time"),
    ("ICov(%)", InstructionCoverage(Code::All), "share of the module's instructions that ran"),
    ("BCov(%)", BranchCoverage(Code::All), "share of the sides of conditional branches taken"),
    ("ICount", InstructionCount(Code::All), "instructions in the module"),
    ("TSolver(%)", ShareOfTime("SolverTime"), "TSolver(s) as a share of the wall time"),
    ("ICovered", Count("CoveredInstructions"), "instructions of the module that ran"),
    ("IUncovered", Count("UncoveredInstructions"), "those that did not"),
    ("Branches", Count("NumBranches"), "conditional branches in the module"),
    ("FullBranches", Count("FullBranches"), "those that went both ways"),
    ("PartialBranches", Count("PartialBranches"), "those that went one way"),
    ("ExternalCalls", Count("ExternalCalls"), "calls of native functions"),
    ("TUser(s)", Seconds("UserTime"), "processor time"),
    ("TResolve(s)", Seconds("ResolveTime"), "time to find what symbolic pointers point to"),
    ("TResolve(%)", ShareOfTime("ResolveTime"), "the same, as a share of the wall time"),
    ("TCex(s)", Seconds("CexCacheTime"), "time in the stages that spare the solver a query"),
    ("TCex(%)", ShareOfTime("CexCacheTime"), "the same, as a share of the wall time"),
    ("TQuery(s)", Seconds("QueryTime"), "time in the SAT or SMT solver"),
    ("TSolver(s)", Seconds("SolverTime"), "time in the whole solver chain"),
    ("States", Count("States"), "paths begun"),
    ("ActiveStates", Count("NumStates"), "paths alive now"),
    ("MaxActiveStates", Maximum("NumStates"), "the most in any row"),
    ("AvgActiveStates", Mean("NumStates"), "the mean of all rows"),
    ("InhibitedForks", Count("InhibitedForks"), "forks skipped because of a limit"),
    ("Queries", Count("Queries"), "queries put to the solver chain"),
    ("SolverQueries", Count("SolverQueries"), "those that reached the SAT or SMT solver"),
    ("SolverQueryConstructs", Count("NumQueryConstructs"), "terms translated for it"),
    ("AvgSolverQuerySize", QuerySize, "terms per query; only in old databases"),
    ("QCacheMisses", Count("QueryCacheMisses"), "queries that the cache did not know"),
    ("QCacheHits", Count("QueryCacheHits"), "queries that it knew"),
    ("QCexCacheMisses", Count("QueryCexCacheMisses"), "queries that no early stage answered"),
    ("QCexCacheHits", Count("QueryCexCacheHits"), "queries answered by the other early stages"),
    ("Allocations", Count("Allocations"), "objects that the program allocated"),
    ("Mem(MiB)", Mebibytes(&Count("MallocUsage")), "the engine's memory now"),
    ("MaxMem(MiB)", Mebibytes(&Maximum("MallocUsage")), "the most in any row"),
    ("AvgMem(MiB)", Mebibytes(&Mean("MallocUsage")), "the mean of all rows"),
    ("BrConditional", Count("BranchesConditional"), "forks at conditional branches and checks"),
    ("BrIndirect", Count("BranchesIndirect"), "forks at computed gotos"),
    ("BrSwitch", Count("BranchesSwitch"), "forks at switches"),
    ("BrCall", Count("BranchesCall"), "forks over the targets of a call"),
    ("BrMemOp", Count("BranchesMemOp"), "forks over the bounds or length of an access"),
    ("BrResolvePointer", Count("BranchesResolvePointer"), "forks over a pointer's objects"),
    ("BrAlloc", Count("BranchesAlloc"), "forks at allocations"),
    ("BrRealloc", Count("BranchesRealloc"), "forks at realloc"),
    ("BrFree", Count("BranchesFree"), "forks at free and delete"),
    ("BrGetVal", Count("BranchesGetVal"), "forks at klee_get_value"),
    ("TermExit", Count("TerminationExit"), "paths that exited"),
    ("TermEarly", Count("TerminationEarly"), "paths cut by a limit or a halt"),
    ("TermSolverErr", Count("TerminationSolverError"), "paths that the solver failed on"),
    ("TermProgrErr", Count("TerminationProgramError"), "paths that met a bug in the program"),
    ("TermUserErr", Count("TerminationUserError"), "paths that misused klee.h"),
    ("TermExecErr", Count("TerminationExecutionError"), "paths that the engine could not run"),
    ("TermEarlyAlgo", Count("TerminationEarlyAlgorithm"), "paths merged into others"),
    ("TermEarlyUser", Count("TerminationEarlyUser"), "paths that the program dropped"),
    ("TArrayHash(s)", Count("ArrayHashTime"), "-1: not measured"),
    ("TFork(s)", Seconds("ForkTime"), "time to copy paths"),
    ("TFork(%)", ShareOfTime("ForkTime"), "the same, as a share of the wall time"),
    ("TUser(%)", ShareOfTime("UserTime"), "TUser(s) as a share of the wall time"),
];

/// Left out of `--print-all`, so that scripts written for KLEE find their columns in place.
#[rustfmt::skip]
pub const COVERAGE_COLUMNS: &[Column] = &[
    ("UserICov(%)", InstructionCoverage(Code::User), "ICov(%) of your own code"),
    ("UserBCov(%)", BranchCoverage(Code::User), "BCov(%) of your own code"),
    ("UserICount", InstructionCount(Code::User), "ICount of your own code"),
    ("LibICov(%)", InstructionCoverage(Code::Libraries), "ICov(%) of the runtime libraries"),
    ("LibBCov(%)", BranchCoverage(Code::Libraries), "BCov(%) of the runtime libraries"),
    ("LibICount", InstructionCount(Code::Libraries), "ICount of the runtime libraries"),
];

pub const USUAL: &str = "Path,Instrs,Time(s),ICov(%),BCov(%),ICount,TSolver(%)";
pub const MORE: &str = "ActiveStates,MaxActiveStates,Mem(MiB),MaxMem(MiB)";
pub const ABSOLUTE_TIMES: &str = "Path,Time(s),TUser(s),TResolve(s),TCex(s),TSolver(s),TFork(s)";
pub const RELATIVE_TIMES: &str = "Path,Time(s),TSolver(%),TResolve(%),TCex(%),TFork(%),TUser(%)";

/// Which columns a table has.
#[derive(Clone, Debug)]
pub enum Selection {
    Usual,
    More,
    AbsoluteTimes,
    RelativeTimes,
    All,
    /// Headings with commas between them. It is an error if no run has one of them.
    Listed(String),
    UserCoverage,
    FileCoverage,
}

/// The headings in `list`, each once.
pub fn split(list: &str) -> Vec<String> {
    let mut headings = Vec::new();
    for heading in list.split(',').map(|heading| heading.trim().to_owned()) {
        if !heading.is_empty() && !headings.contains(&heading) {
            headings.push(heading);
        }
    }
    headings
}

/// Whether one of our headings shows this column of the database.
pub fn is_known(database_column: &str) -> bool {
    KLEE_COLUMNS.iter().any(|(_, source, _)| {
        matches!(source, Count(name) | Seconds(name) | Mebibytes(Count(name)) if *name == database_column)
    })
}

pub fn legend() -> String {
    let mut legend = String::from("Legend:");
    for (heading, _, meaning) in KLEE_COLUMNS.iter().chain(COVERAGE_COLUMNS) {
        _ = write!(legend, "\n  {heading:23}{meaning}");
    }
    legend
}
