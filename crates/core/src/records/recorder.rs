//! Enters the events of one worker's paths into the records.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use klee_ir::{Inst, Pc, Program, Trap};
use klee_memory::Frame;
use klee_solver::Answer;
use klee_support::records::coverage::Sources;
use klee_support::records::{BranchKind, Termination};
use klee_support::text::printable;
use rustix::time::ClockId;
use tracing::{debug, info, trace};

use super::profile::{Counts, Metric};
use super::tally::Tally;
use super::{Records, processor_time, with_file};
use crate::event::{Event, ForkCause, ForkLimit};
use crate::fault_kind::FaultKind;
use crate::image::stack_trace;
use crate::observer::{Context, Observer};
use crate::printing::Stream;
use crate::state::State;
use crate::stop::{Early, Fault, Stop};
use crate::summary::Loss;

const SLOW_QUERY: Duration = Duration::from_millis(100);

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
            Stop::AwaitMerge(_) | Stop::Subsumed => Self::Merge,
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

pub(crate) struct Recorder<'a> {
    records: &'a Records,
    pub(super) tally: RefCell<Tally>,
    /// The start of the running instruction, if instructions are timed.
    step: Cell<Option<Step>>,
}

struct Step {
    pc: Pc,
    frames: Vec<Frame>,
    instructions: u64,
    processor_time: Duration,
    time: Instant,
}

impl Observer for Recorder<'_> {
    fn notice(&self, event: Event, at: &Context) {
        let (records, console) = (self.records, &self.records.console);
        match event {
            Event::Forked {
                sibling,
                cause,
                time,
            } => self.record_fork(at, sibling, cause, time),
            Event::ForkSkipped(limit) => self.record_skipped_fork(at, limit),
            Event::Lost(loss) => self.record_loss(at, loss),
            Event::Bound(kind, description) => records.ledger.state_bound(kind, description),
            Event::QueryStarted {
                at: now,
                statistics,
            } => {
                (self.tally.borrow_mut()).start_query(records, now, at.counters, statistics);
            }
            Event::QueryEnded {
                at: now,
                time,
                answer,
                statistics,
            } => {
                self.tally
                    .borrow_mut()
                    .end_query(now, at.counters, statistics);
                self.record_query(at, time, answer);
            }
            Event::PointerResolved(time) => {
                self.tally.borrow_mut().work.resolve_time += time;
                self.charge(at, &[(Metric::ResolveTime, time.as_nanos() as u64)]);
            }
            Event::ExternalCall => self.tally.borrow_mut().work.external_calls += 1,
            Event::EdgeTaken(edge) => {
                with_file(&records.trace, |trace| trace.write(records, edge, at.path))
            }
            Event::StepStarted => self.start_step(at),
            Event::StepEnded => self.end_step(at),
            Event::Warning { key: None, text } => console.warning(text),
            Event::Warning {
                key: Some(key),
                text,
            } => console.warning_once(key, text),
            Event::Note(text) => console.note(text),
            Event::Remark(text) => console.stderr_only(text),
            Event::Printed(stream, text) => records.show_output(stream, text),
            Event::StackTraceWanted => {
                let trace = records.for_terminal(&stack_trace(&records.image, at.process.thread()));
                let _terminal = console.hold_terminal();
                Stream::Output.show(trace.as_bytes());
            }
        }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(records: &'a Records) -> Self {
        Self {
            records,
            tally: Tally::new(records).into(),
            step: Cell::new(None),
        }
    }

    /// Gives the worker's counts, for it to post them.
    pub fn tally(&mut self) -> &mut Tally {
        self.tally.get_mut()
    }

    /// Enters a path that no fork made.
    pub fn record_start(&mut self, state: &State) {
        self.tally().work.created_states += 1;
        self.tally().work.live_states += 1;
        with_file(&self.records.tree, |tree| {
            tree.start(state.condition.id(), self.assembly_line(state.pc()));
        });
    }

    pub(super) fn record_end(&self, at: &Context, stop: &Stop) {
        let kind = Termination::from(stop);
        self.tally.borrow_mut().work.count_termination(kind.class());
        let (path, instructions) = (at.path, at.process.instructions);
        debug!(target: "klee::path", path, how = %kind.name(), instructions, at = %self.place(at), "ended");
        if let Stop::Fault(fault) = stop {
            self.record_fault(at, fault);
        }
        with_file(&self.records.tree, |tree| {
            tree.end(path, kind, self.assembly_line(at.process.pc()))
        });
    }

    pub(super) fn record_fault(&self, at: &Context, fault: &Fault) {
        self.tally.borrow_mut().profile.count_fault(at.process.pc());
        if fault.loss.is_none() && may_survive(fault.kind) && !fault.is_survived {
            let records = self.records;
            (records.frontier).mark(&records.image.program, at.process, Sources::FINDING);
        }
    }

    fn record_fork(&self, at: &Context, sibling: u64, cause: ForkCause, time: Duration) {
        let (program, pc) = (&self.records.image.program, at.process.pc());
        let kind = branch_kind(program, &program.code[pc], cause);
        {
            let work = &mut self.tally.borrow_mut().work;
            work.fork_time += time;
            work.count_fork(kind);
        }
        self.charge(at, &[(Metric::Forks, 1)]);
        trace!(target: "klee::fork", path = at.path, sibling, ?cause, at = %self.place(at), "forked");
        with_file(&self.records.tree, |tree| {
            tree.fork(
                self.records,
                [sibling, at.path],
                kind,
                self.assembly_line(pc),
            );
        });
    }

    fn record_skipped_fork(&self, at: &Context, limit: ForkLimit) {
        self.tally.borrow_mut().work.inhibited_forks += 1;
        let warning = match limit {
            ForkLimit::Seeds => return,
            ForkLimit::StaticShare => format!(
                "skipping fork and concretizing condition (MaxStatic*Pct limit reached) at {}",
                self.records.image.position(at.process.pc())
            ),
            _ => format!("skipping fork ({})", limit.reason()),
        };
        self.records.console.warning_once(&warning, &warning);
    }

    fn record_loss(&self, at: &Context, loss: Loss) {
        let Records {
            frontier,
            image,
            ledger,
            ..
        } = self.records;
        frontier.mark_loss(&image.program, at.process, loss.kind());
        debug!(target: "klee::loss", path = at.path, at = %self.place(at), "{}", printable(&loss.to_string()));
        ledger.lose(loss, image.own_pc(at.process.thread()));
    }

    fn record_query(&self, at: &Context, time: Duration, answer: Option<&Answer>) {
        let (path, said) = (at.path, answer_name(answer));
        if time >= SLOW_QUERY {
            info!(target: "klee::query", path, answer = %said, ?time, at = %self.place(at), "slow query");
        } else {
            trace!(target: "klee::query", path, answer = %said, ?time, at = %self.place(at), "query");
        }
        let outcome = match answer {
            Some(Answer::Sat(_)) => (Metric::InvalidQueries, 1),
            Some(Answer::Unsat) => (Metric::ValidQueries, 1),
            _ => (Metric::ValidQueries, 0),
        };
        self.charge(
            at,
            &[
                (Metric::Queries, 1),
                outcome,
                (Metric::QueryTime, time.as_nanos() as u64),
            ],
        );
    }

    fn start_step(&self, at: &Context) {
        let is_timed = self.records.image.config.statistics.times_instructions();
        self.step.set(is_timed.then(|| Step {
            pc: at.process.pc(),
            frames: at.process.thread().frames.clone(),
            instructions: at.counters.instructions,
            processor_time: processor_time(ClockId::ThreadCPUTime),
            time: Instant::now(),
        }));
    }

    fn end_step(&self, at: &Context) {
        let Some(start) = self.step.take() else {
            return;
        };
        let real = start.time.elapsed();
        let processor = processor_time(ClockId::ThreadCPUTime) - start.processor_time;
        let profile = &mut self.tally.borrow_mut().profile;
        let times = &[
            (Metric::RealTime, real.as_nanos() as u64),
            // Reading the processor's clock costs more than most instructions do.
            (Metric::ProcessorTime, processor.min(real).as_nanos() as u64),
        ];
        profile.charge(start.pc, &start.frames, times);
        // An edge counts the instructions ahead of it, which belong to the frames it leads to.
        let counted = &[(
            Metric::Instructions,
            at.counters.instructions - start.instructions,
        )];
        profile.charge_calls(&at.process.thread().frames, counted);
    }

    /// Adds costs to the running instruction, to the calls that led to it, and to the user's line.
    fn charge(&self, at: &Context, counts: &Counts) {
        let (profile, thread) = (&mut self.tally.borrow_mut().profile, at.process.thread());
        profile.charge(thread.pc, &thread.frames, counts);
        let mut pcs = thread.positions().map(|(_, pc)| pc);
        if let Some(pc) = pcs.find(|pc| self.records.image.is_own_code(*pc)) {
            profile.charge_user_line(pc, counts);
        }
    }

    /// Names the user's line, for the log of `KLEE_LOG`.
    fn place(&self, at: &Context) -> String {
        let image = &self.records.image;
        printable(&image.position(image.user_pc(at.process.thread())))
    }

    fn assembly_line(&self, pc: Pc) -> u32 {
        self.records.image.program.site_at(pc).assembly_line
    }
}
