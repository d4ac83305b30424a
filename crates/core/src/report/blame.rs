//! Which line of the user's a fault or a loss is reported at, and which faults are one finding.
//!
//! Invariant: the runtime libraries and the system's headers are never blamed if a line of the
//! user's led there, whether they were called or inlined.

use klee_ir::{Pc, Position};

use super::ledger::FaultKey;
use crate::engine::Engine;
use crate::executor::Executor;
use crate::state::State;
use crate::stop::Fault;

impl Engine {
    fn is_in_runtime(&self, pc: Pc) -> bool {
        let function = self.program.site_at(pc).function;
        let body = self.program.functions[function].body.as_ref();
        function == self.program.entry || body.is_none_or(|body| body.is_library)
    }

    fn is_in_header(&self, pc: Pc) -> bool {
        let location = self.program.site_at(pc).location;
        location.is_some_and(|at| !self.records.is_own_file[at.file])
    }

    /// Where the user's code calls the system header's function that was inlined at `pc`.
    fn inlined_from(&self, pc: Pc) -> Option<Position> {
        if self.is_in_runtime(pc) || !self.is_in_header(pc) {
            return None;
        }
        // Reading the debug information is slow, and only an optimiser inlines the user's code
        // into a header's function.
        let function = &self.program.functions[self.program.site_at(pc).function];
        let body = function.body.as_ref()?;
        if !body.is_optimised
            && body
                .start
                .is_some_and(|at| !self.records.is_own_file[at.file])
        {
            return None;
        }
        let frames = self.program.source_frames(self.program.code_sites[pc]);
        let mut positions = frames.into_iter().map(|frame| frame.position);
        positions.find(|at| at.line != 0 && !at.file.is_system_header())
    }

    pub(super) fn has_own_line(&self, pc: Pc) -> bool {
        !self.is_in_runtime(pc) && (!self.is_in_header(pc) || self.inlined_from(pc).is_some())
    }

    /// Like [`Self::user_pc`], but it also passes over the functions of system headers.
    pub fn own_pc(&self, state: &State) -> Pc {
        let mut pcs = state.thread().positions().map(|(_, pc)| pc);
        (pcs.find(|pc| self.has_own_line(*pc))).unwrap_or_else(|| self.user_pc(state))
    }

    /// The user's file and line at `pc`, or else whichever it has.
    pub(super) fn own_line(&self, pc: Pc) -> Option<(String, u32)> {
        let inlined = self.inlined_from(pc).map(|at| (at.file.name, at.line));
        inlined.or_else(|| {
            let location = self.program.site_at(pc).location?;
            Some((
                self.program.files[location.file].name.clone(),
                location.line,
            ))
        })
    }

    /// The same as `FILE:LINE`, or else the function.
    pub fn own_position(&self, pc: Pc) -> String {
        let line = self.own_line(pc);
        line.map_or_else(
            || self.position(pc),
            |(file, line)| format!("{file}:{line}"),
        )
    }
}

impl Executor<'_> {
    /// The instruction whose line heads the fault's report.
    pub fn blame(&self, fault: &Fault) -> Pc {
        let engine = self.engine;
        let Some(culprit) = fault.culprit else {
            return engine.own_pc(self.state);
        };
        let callers = self.allocation_stack(fault).unwrap_or_default();
        let mut pcs = [culprit].into_iter().chain(callers.iter().copied());
        pcs.find(|pc| engine.has_own_line(*pc)).unwrap_or(culprit)
    }

    pub(super) fn is_below_library_call(&self, fault: &Fault, blamed: Pc) -> bool {
        let (engine, pc) = (self.engine, self.state.pc());
        let is_in_library = engine.is_in_runtime(pc) || engine.is_in_header(pc);
        let is_programs = fault.loss.is_none() || fault.doubt.is_some();
        is_in_library && is_programs && engine.has_own_line(blamed)
    }

    /// In the user's own code, each instruction and message is a finding. All faults of one kind
    /// below one call of a library are the same finding, since the call is what has to change.
    pub(super) fn fault_key(&self, fault: &Fault, blamed: Pc) -> FaultKey {
        let (engine, pc) = (self.engine, self.state.pc());
        let cause = self.cause(fault);
        if !self.is_below_library_call(fault, blamed) {
            return (blamed, pc, format!("{}{cause}", fault.message));
        }
        let kind = format!("{} {}{cause}", fault.suffix, fault.doubt.is_some());
        // The call's place stands for the many instructions that were inlined there.
        match engine.inlined_from(blamed) {
            Some(at) => {
                let nowhere = Pc::new(0);
                let place = format!("{}:{}:{}", at.file.name, at.line, at.column);
                (nowhere, nowhere, format!("{kind} {place}"))
            }
            None => (blamed, blamed, kind),
        }
    }

    /// Notes that an option has made the running call fail, which its test alone does not show.
    pub fn note_failed_call(&mut self, name: String) {
        let at = self.engine.own_pc(self.state);
        self.state.extras_mut().failed_calls.push((name, at));
    }
}
