//! Decides which faults are one finding.

use klee_ir::Pc;
use klee_memory::{Object, ObjectKind, Status};

use super::source::attempt_of;
use crate::blame::responsible_call;
use crate::fault_kind::FaultKind;
use crate::image::Image;
use crate::records::ledger::FaultKey;
use crate::state::Process;
use crate::stop::Fault;

pub(super) fn is_below_library_call(image: &Image, pc: Pc, fault: &Fault, blamed: Pc) -> bool {
    let is_in_library = image.is_in_runtime(pc) || image.is_in_header(pc);
    let is_programs = fault.loss.is_none() || fault.doubt.is_some();
    is_in_library && is_programs && image.has_own_line(blamed)
}

/// Gives what makes two faults one finding. In the user's own code, that is the instruction and the
/// message. All faults of one kind below one call of a library are one finding, since the call is what
/// has to change.
pub(crate) fn fault_key(image: &Image, process: &Process, fault: &Fault, blamed: Pc) -> FaultKey {
    let (pc, cause) = (process.pc(), cause(image, process, fault));
    if !is_below_library_call(image, pc, fault, blamed) {
        return (blamed, pc, format!("{}{cause}", fault.message));
    }
    let kind = format!("{} {}{cause}", fault.suffix, fault.doubt.is_some());
    // The call's place stands for the many instructions that were inlined there.
    match image.inlined_from(blamed) {
        Some(at) => {
            let nowhere = Pc::new(0);
            let place = format!("{}:{}:{}", at.file.name, at.line, at.column);
            (nowhere, nowhere, format!("{kind} {place}"))
        }
        None => (blamed, blamed, kind),
    }
}

/// The object that a bad pointer was made from. A helper that overruns two different buffers
/// shows two bugs.
pub(super) fn misused_object<'m>(
    image: &Image,
    process: &'m Process,
    fault: &Fault,
) -> Option<&'m Object> {
    let is_wanted = image.config.output.separates_causes && fault.kind != FaultKind::Leak;
    let origin = attempt_of(fault).filter(|_| is_wanted)?.origin?;
    process.memory.get(origin)
}

/// What sets this fault apart from others of its line and message. It may be empty.
fn cause(image: &Image, process: &Process, fault: &Fault) -> String {
    let call = responsible_call(image, process, fault);
    let mut cause = call.map_or(String::new(), |pc| format!(" for {}", pc.raw()));
    if let Some(object) = misused_object(image, process, fault) {
        let made = match object.kind {
            ObjectKind::Global(id) => format!("@{}", image.program.globals[id].name),
            _ => format!("{:?}", object.allocated_at.map(Pc::raw)),
        };
        // The compiler's own globals, such as string literals, all count as one.
        let made = if made.starts_with("@.") { "@" } else { &made };
        cause += &format!(" in {made} {}", is_freed(object));
    }
    cause
}

pub(super) fn is_freed(object: &Object) -> bool {
    matches!(object.status(), Status::Freed { .. })
}
