//! Tells the bugs at one line apart, and gives each finding its fingerprint.
//!
//! Invariant: faults that would get different fingerprints are different findings, so which of them
//! a run meets first cannot decide whether it passes.

use std::mem::discriminant;

use klee_ir::Pc;
use klee_support::known_findings::{Fingerprint, Fingerprinter};
use klee_support::records::finding::Storage;

use super::key::{is_below_library_call, is_freed, misused_object};
use super::source::{excerpt_at, own_frame_at, source_object};
use crate::blame::responsible_call;
use crate::fault_kind::FaultKind;
use crate::image::Image;
use crate::records::ended_path::EndedPath;
use crate::stop::Fault;

/// Adds what identifies the instruction at `pc`.
fn add_instruction(image: &Image, parts: &mut Fingerprinter, pc: Pc) {
    let (program, site) = (&image.program, image.program.code_sites[pc]);
    let frame = own_frame_at(image, pc);
    parts.add(frame.as_ref().map_or("", |frame| &frame.function));
    let Some(body) = &program.functions[program.sites[site].function].body else {
        return;
    };
    let excerpt = excerpt_at(image, pc, 0);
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

/// Gives the fault's fingerprint, and whether its statement has an identical one in its function.
pub(super) fn fingerprint(path: &EndedPath, fault: &Fault, blamed: Pc) -> (Fingerprint, bool) {
    let (image, mut parts) = (path.image, Fingerprinter::default());
    parts.add(&fault.suffix);
    // An assertion's message only repeats its statement, in the layout of the day.
    if fault.kind != FaultKind::Assert
        && !is_below_library_call(image, path.state.pc(), fault, blamed)
    {
        parts.add_message(&fault.message);
    }
    add_instruction(image, &mut parts, blamed);
    if let Some(call) = responsible_call(path.image, &path.state.process, fault) {
        add_instruction(image, &mut parts, call);
    }
    if let Some(object) = misused_object(image, &path.state.process, fault) {
        let described = source_object(path, object);
        let maker = object.allocated_at.and_then(|pc| own_frame_at(image, pc));
        // A system header's text and names change with its release, so they are left out.
        let is_from_library = maker.as_ref().is_some_and(|frame| frame.is_library);
        let maker = maker.filter(|_| !is_from_library);
        parts.add(&maker.map(|frame| frame.function).unwrap_or_default());
        parts.add(if is_freed(object) { "freed" } else { "live" });
        match (described.storage, described.allocated) {
            _ if is_from_library => {}
            (Storage::Heap, Some(allocated)) => parts.add_statement(&allocated.place),
            _ => parts.add(&described.name.unwrap_or_default()),
        }
    }
    parts.finish()
}
