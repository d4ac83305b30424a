//! Tells the bugs at one line apart, and gives each finding its fingerprint.
//!
//! Invariant: faults that would get different fingerprints are different findings, so which of them
//! a run meets first cannot decide whether it passes.

use std::mem::discriminant;

use klee_ir::{Inst, Pc, ScalarClass};
use klee_support::known_findings::{Fingerprint, Fingerprinter};
use klee_support::records::finding::Storage;

use crate::engine::Engine;
use crate::executor::Executor;
use crate::memory::{Object, ObjectKind, Status};
use crate::stop::{Fault, FaultKind};

impl Engine {
    fn can_return(&self, pc: Pc) -> bool {
        let function = &self.program.functions[self.program.site_at(pc).function];
        function.body.as_ref().is_none_or(|body| {
            let mut code = self.program.code[body.code.clone()].iter();
            code.any(|inst| matches!(inst, Inst::Return { .. }))
        })
    }

    fn returns_pointer(&self, pc: Pc) -> bool {
        let function = &self.program.functions[self.program.site_at(pc).function];
        (function.results.iter()).any(|result| result.class == ScalarClass::Pointer)
    }

    /// Adds what identifies the instruction at `pc`.
    fn add_instruction(&self, parts: &mut Fingerprinter, pc: Pc) {
        let (program, site) = (&self.program, self.program.code_sites[pc]);
        let frame = self.own_frame_at(pc);
        parts.add(frame.as_ref().map_or("", |frame| &frame.function));
        let Some(body) = &program.functions[program.sites[site].function].body else {
            return;
        };
        let excerpt = self.excerpt_at(pc, 0);
        if !excerpt.is_some_and(|excerpt| parts.add_place(&excerpt.place)) {
            // Without its source, an instruction is known only until its function changes.
            let (first, end) = (body.sites.start.index(), body.sites.end.index());
            return parts.add(&format!("{} of {}", site.index() - first, end - first));
        }
        // All the instructions of a macro have one place.
        let earlier = body.code.start..pc;
        let code = program.code[earlier.clone()].iter();
        let alike = code
            .zip(&program.code_sites[earlier])
            .filter(|(inst, other)| {
                discriminant(*inst) == discriminant(&program.code[pc])
                    && program.sites[**other].location == program.sites[site].location
            });
        let mut sites = Vec::from_iter(alike.map(|(_, other)| *other));
        sites.dedup();
        sites.retain(|other| *other != site);
        parts.add(&sites.len().to_string());
    }
}

impl Executor<'_> {
    /// The call that is at fault, where the blamed line only serves its callers: it is in a
    /// function that never returns, such as `die`, or in one that hands out the leaked block.
    pub fn responsible_call(&self, fault: &Fault) -> Option<Pc> {
        let engine = self.engine;
        if !engine.config.output.separates_causes {
            return None;
        }
        let is_own = |pc: &Pc| engine.has_own_line(*pc);
        if let Some(stack) = self.allocation_stack(fault) {
            let mut own = stack.iter().copied().filter(is_own);
            own.next().filter(|pc| engine.returns_pointer(*pc))?;
            return own.next();
        }
        let is_deliberate = matches!(
            fault.kind,
            FaultKind::Abort | FaultKind::Assert | FaultKind::ReportError
        );
        let positions = self.state.thread().positions();
        let mut own = positions.map(|(_, pc)| pc).filter(is_own);
        let mut inner = own.next().filter(|_| is_deliberate)?;
        let mut call = None;
        while !engine.can_return(inner)
            && let Some(outer) = own.next()
        {
            (inner, call) = (outer, Some(outer));
        }
        call
    }

    /// The object that a bad pointer was made from. A helper that overruns two different buffers
    /// shows two bugs.
    fn misused_object(&self, fault: &Fault) -> Option<&Object> {
        let is_wanted = self.engine.config.output.separates_causes && fault.kind != FaultKind::Leak;
        let origin = self.attempt_of(fault).filter(|_| is_wanted)?.origin?;
        self.state.memory.get(origin)
    }

    /// What sets this fault apart from others of its line and message. It may be empty.
    pub(super) fn cause(&self, fault: &Fault) -> String {
        let call = self.responsible_call(fault);
        let mut cause = call.map_or(String::new(), |pc| format!(" for {}", pc.raw()));
        if let Some(object) = self.misused_object(fault) {
            let made = match object.kind {
                ObjectKind::Global(id) => format!("@{}", self.engine.program.globals[id].name),
                _ => format!("{:?}", object.allocated_at.map(Pc::raw)),
            };
            // The compiler's own globals, such as string literals, all count as one.
            let made = if made.starts_with("@.") { "@" } else { &made };
            cause += &format!(" in {made} {}", is_freed(object));
        }
        cause
    }

    /// Also says whether its statement has an identical one in its function.
    pub(super) fn fingerprint(&self, fault: &Fault, blamed: Pc) -> (Fingerprint, bool) {
        let (engine, mut parts) = (self.engine, Fingerprinter::default());
        parts.add(&fault.suffix);
        // An assertion's message only repeats its statement, in the layout of the day.
        if fault.kind != FaultKind::Assert && !self.is_below_library_call(fault, blamed) {
            parts.add_message(&fault.message);
        }
        engine.add_instruction(&mut parts, blamed);
        if let Some(call) = self.responsible_call(fault) {
            engine.add_instruction(&mut parts, call);
        }
        if let Some(object) = self.misused_object(fault) {
            let described = self.source_object(object);
            let maker = object.allocated_at.and_then(|pc| engine.own_frame_at(pc));
            parts.add(&maker.map(|frame| frame.function).unwrap_or_default());
            parts.add(if is_freed(object) { "freed" } else { "live" });
            match (described.storage, described.allocated) {
                (Storage::Heap, Some(allocated)) => parts.add_statement(&allocated.place),
                _ => parts.add(&described.name.unwrap_or_default()),
            }
        }
        parts.finish()
    }
}

fn is_freed(object: &Object) -> bool {
    matches!(object.status(), Status::Freed { .. })
}
