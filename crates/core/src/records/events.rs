//! What the interpreter tells the records, and the names that the files have for it.

use std::time::{Duration, Instant};

use klee_ir::{EdgeId, FunctionId, Inst, Program, Trap};
use klee_solver::Answer;
use klee_support::records::coverage::Sources;
use klee_support::records::{BranchKind, Termination};
use klee_support::text::printable;
use rustix::time::{ClockId, clock_gettime};
use tracing::{debug, info, trace};

use super::profile::{Counts, Event};
use super::with_file;
use crate::executor::{Executor, ForkCause};
use crate::stop::{Early, FaultKind, Flow, Stop};
use crate::summary::Loss;

const SLOW_QUERY: Duration = Duration::from_millis(100);

impl Executor<'_> {
    /// The running path is one that no fork made.
    pub fn record_start(&mut self) {
        self.bench.tally.work.created_states += 1;
        self.bench.tally.work.live_states += 1;
        with_file(&self.engine.records.tree, |tree| {
            tree.start(self.state.id, self.assembly_line());
        });
    }

    /// The running path has been copied, which began at `started`.
    pub fn record_fork(&mut self, sibling: u64, cause: ForkCause, started: Instant) {
        let program = &self.engine.program;
        let kind = branch_kind(program, &program.code[self.state.pc()], cause);
        let work = &mut self.bench.tally.work;
        work.fork_time += started.elapsed();
        work.count_fork(kind);
        self.charge(&[(Event::Forks, 1)]);
        trace!(target: "klee::fork", path = self.state.id, sibling, ?cause, at = %self.place(), "forked");
        with_file(&self.engine.records.tree, |tree| {
            let states = [sibling, self.state.id];
            tree.fork(self.engine, states, kind, self.assembly_line());
        });
    }

    pub fn record_end(&mut self, stop: &Stop) {
        let kind = Termination::from(stop);
        self.bench.tally.work.count_termination(kind.class());
        let (path, instructions) = (self.state.id, self.state.progress.instructions);
        debug!(target: "klee::path", path, how = %kind.name(), instructions, at = %self.place(), "ended");
        if let Stop::Fault(fault) = stop {
            self.bench.tally.profile.count_fault(self.state.pc());
            if fault.loss.is_none() && may_survive(fault.kind) && !fault.is_survived {
                let (frontier, program) = (&self.engine.records.frontier, &self.engine.program);
                frontier.mark(program, self.state, Sources::FINDING);
            }
        }
        with_file(&self.engine.records.tree, |tree| {
            tree.end(self.state.id, kind, self.assembly_line());
        });
    }

    /// Inputs go unexplored from where the running path stands.
    pub fn record_loss(&self, loss: &Loss) {
        let (frontier, program) = (&self.engine.records.frontier, &self.engine.program);
        frontier.mark_loss(program, self.state, loss.kind());
        debug!(target: "klee::loss", path = self.state.id, at = %self.place(), "{}", printable(&loss.to_string()));
    }

    /// Closes a query that `start_query` opened, and gives its duration.
    pub fn record_query(&mut self, started: Instant, answer: Option<&Answer>) -> Duration {
        let time = self.bench.end_query(started);
        let (path, said) = (self.state.id, answer_name(answer));
        if time >= SLOW_QUERY {
            info!(target: "klee::query", path, answer = %said, ?time, at = %self.place(), "slow query");
        } else {
            trace!(target: "klee::query", path, answer = %said, ?time, at = %self.place(), "query");
        }
        let outcome = match answer {
            Some(Answer::Sat(_)) => (Event::InvalidQueries, 1),
            Some(Answer::Unsat) => (Event::ValidQueries, 1),
            _ => (Event::ValidQueries, 0),
        };
        self.charge(&[
            (Event::Queries, 1),
            outcome,
            (Event::QueryTime, time.as_nanos() as u64),
        ]);
        time
    }

    /// The search for a symbolic pointer's object, which began at `started`, is over.
    pub fn record_resolution(&mut self, started: Instant) {
        let time = started.elapsed();
        self.bench.tally.work.resolve_time += time;
        self.charge(&[(Event::ResolveTime, time.as_nanos() as u64)]);
    }

    /// The running path is about to enter `function`. The edges count the direct calls already.
    pub fn record_call(&mut self, function: FunctionId) {
        let pc = self.state.pc();
        if self.engine.program.code[pc].direct_callee() != Some(function) {
            self.bench.tally.count_indirect_call((pc, function));
        }
    }

    #[inline]
    pub fn record_edge(&self, edge: EdgeId) {
        with_file(&self.engine.records.trace, |trace| {
            if !self.is_replaying() {
                trace.write(self.engine, edge, self.state.id);
            }
        });
    }

    /// Runs one instruction against the clocks.
    #[cold]
    pub fn timed(&mut self, step: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let pc = self.state.pc();
        let frames = self.state.thread().frames.clone();
        let instructions = self.bench.instructions;
        let processor_started = processor_time(ClockId::ThreadCPUTime);
        let started = Instant::now();
        let outcome = step(self);
        let real = started.elapsed();
        let processor = processor_time(ClockId::ThreadCPUTime) - processor_started;
        let profile = &mut self.bench.tally.profile;
        let times = &[
            (Event::RealTime, real.as_nanos() as u64),
            // Reading the processor's clock costs more than most instructions do.
            (Event::ProcessorTime, processor.min(real).as_nanos() as u64),
        ];
        profile.charge(pc, &frames, times);
        // An edge counts the instructions ahead of it, which belong to the frames it leads to.
        let counted = &[(Event::Instructions, self.bench.instructions - instructions)];
        profile.charge_calls(&self.state.thread().frames, counted);
        outcome
    }

    fn charge(&mut self, counts: &Counts) {
        let (profile, thread) = (&mut self.bench.tally.profile, self.state.thread());
        profile.charge(thread.pc, &thread.frames, counts);
        let mut pcs = thread.positions().map(|(_, pc)| pc);
        if let Some(pc) = pcs.find(|pc| self.engine.is_own_code(*pc)) {
            profile.charge_user_line(pc, counts);
        }
    }

    /// For the log.
    fn place(&self) -> String {
        printable(&self.engine.position(self.engine.user_pc(self.state)))
    }

    fn assembly_line(&self) -> u32 {
        self.engine.program.site_at(self.state.pc()).assembly_line
    }
}

fn answer_name(answer: Option<&Answer>) -> &'static str {
    match answer {
        Some(Answer::Sat(_)) => "sat",
        Some(Answer::Unsat) => "unsat",
        _ => "unknown",
    }
}

/// Whether the native program might go on after such a fault.
fn may_survive(kind: FaultKind) -> bool {
    !matches!(
        kind,
        FaultKind::Abort | FaultKind::Assert | FaultKind::Leak | FaultKind::Deadlock
    )
}

pub(super) fn processor_time(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

fn branch_kind(program: &Program, inst: &Inst, cause: ForkCause) -> BranchKind {
    let is_computed_goto = || {
        let Inst::Switch(switch) = inst else {
            return false;
        };
        let default = &program.code[program.edges[switch.default].target];
        matches!(default, Inst::Trap(Trap::IllegalLabel))
    };
    match cause {
        ForkCause::Switch if is_computed_goto() => BranchKind::Indirect,
        ForkCause::Switch => BranchKind::Switch,
        ForkCause::Call => BranchKind::Call,
        ForkCause::MemoryAccess => BranchKind::MemOp,
        ForkCause::ResolvePointer => BranchKind::ResolvePointer,
        ForkCause::Allocation => BranchKind::Alloc,
        ForkCause::Reallocation => BranchKind::Realloc,
        ForkCause::Release => BranchKind::Free,
        ForkCause::GetValue => BranchKind::GetVal,
        // KLEE's checks are branches in its runtime.
        _ => BranchKind::Conditional,
    }
}

impl From<&Stop> for Termination {
    fn from(stop: &Stop) -> Self {
        match stop {
            Stop::Exit => Self::Exit,
            Stop::Silent | Stop::Infeasible | Stop::FalseAssumption => Self::SilentExit,
            Stop::AwaitMerge(_) => Self::Merge,
            Stop::Interrupted | Stop::Early(Early::Halt) => Self::Interrupted,
            Stop::Early(Early::Depth) => Self::MaxDepth,
            Stop::Early(Early::Memory) => Self::OutOfMemory,
            Stop::Early(Early::StackSize) => Self::OutOfStackMemory,
            Stop::Fault(fault) => fault.kind.into(),
        }
    }
}

impl From<FaultKind> for Termination {
    fn from(kind: FaultKind) -> Self {
        match kind {
            FaultKind::Abort => Self::Abort,
            FaultKind::Assert => Self::Assert,
            FaultKind::BadVectorAccess => Self::BadVectorAccess,
            FaultKind::Execution | FaultKind::Internal => Self::Execution,
            FaultKind::External => Self::External,
            FaultKind::Free => Self::Free,
            FaultKind::Model => Self::Model,
            FaultKind::Overflow => Self::Overflow,
            FaultKind::Ptr => Self::Ptr,
            FaultKind::ReadOnly => Self::ReadOnly,
            FaultKind::InvalidBuiltin => Self::InvalidBuiltin,
            FaultKind::ImplicitTruncation => Self::ImplicitTruncation,
            FaultKind::ImplicitConversion => Self::ImplicitConversion,
            FaultKind::UnreachableCall => Self::UnreachableCall,
            FaultKind::MissingReturn => Self::MissingReturn,
            FaultKind::InvalidLoad => Self::InvalidLoad,
            FaultKind::NullableAttribute => Self::NullableAttribute,
            FaultKind::User => Self::User,
            FaultKind::Solver => Self::Solver,
            // Also the findings that KLEE's tools have no number for.
            _ => Self::ReportError,
        }
    }
}
