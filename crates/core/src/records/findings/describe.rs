//! Describes a fault in the terms of the source: its line, its object and its stack.
//!
//! Invariant: every value is the one under the path's model, and so the one in its test.

use klee_ir::{Inst, Pc};
use klee_support::records::finding::{Access, Excerpt, Finding, Frame, Note, Object};

use super::fingerprint::fingerprint;
use super::inputs::readable_inputs;
use super::source::{attempt_of, excerpt_at, frames_at, source_object};
use crate::blame::allocation_stack;
use crate::fault_kind::FaultKind;
use crate::records::ended_path::EndedPath;
use crate::stop::{Attempt, Detail, Fault};

/// The lines shown on each side of a fault.
const CONTEXT: u32 = 2;
/// The most frames that a finding shows. A deeper stack keeps half as many at each end.
const MOST_FRAMES: usize = 64;
/// An address without an origin is described relative to an object that ends at most this far below it.
const NEARBY: u64 = 256;

/// `pc` is the instruction that KLEE's own line blames.
pub(crate) fn finding(path: &EndedPath, fault: &Fault, pc: Pc, test: Option<u64>) -> Finding {
    let image = path.image;
    let (stack, left_out) = stack(path, fault);
    let own_place = || {
        let mut own = stack.iter().filter(|frame| !frame.is_library);
        own.find_map(|frame| frame.place.clone())
    };
    let source = match fault.culprit {
        Some(_) => excerpt_at(image, pc, CONTEXT),
        None => own_place().map(|place| Excerpt::read(place, CONTEXT)),
    };
    let (access, object) =
        attempt_of(fault).map_or((None, None), |attempt| describe_attempt(path, &attempt));
    let mut notes = notes(path, fault);
    notes.extend(fault.doubt.iter().map(|doubt| Note {
        text: format!(
            "this may be no bug, since it follows a loss: {}",
            doubt.what
        ),
        source: excerpt_at(image, doubt.at, 0),
    }));
    if left_out > 0 {
        notes.push(Note {
            text: format!("{left_out} frames in the middle of the stack are left out"),
            source: None,
        });
    }
    let (fingerprint, has_twin) = fingerprint(path, fault, pc);
    Finding {
        kind: fault
            .suffix
            .strip_suffix(".err")
            .unwrap_or(&fault.suffix)
            .to_owned(),
        is_bug: fault.loss.is_none(),
        message: fault.message.clone(),
        position: image.own_position(pc),
        test,
        source,
        access: access.filter(|_| fault.kind != FaultKind::Leak),
        object,
        notes,
        stack,
        inputs: readable_inputs(path),
        fingerprint: Some(fingerprint),
        has_twin,
        is_survived: fault.is_survived,
        output: path.state.record.printed.tail(path.model()),
        ..Finding::default()
    }
}

/// Gives the stack without the start-up code below the user's outermost frame, and how many frames were
/// left out of its middle.
fn stack(path: &EndedPath, fault: &Fault) -> (Vec<Frame>, usize) {
    let program = &path.image.program;
    let mut pcs = match allocation_stack(&path.state.process, fault) {
        Some(stack) => stack.to_vec(),
        None => path.state.thread().positions().map(|(_, pc)| pc).collect(),
    };
    let is_users = |pc: &Pc| {
        let body = program.functions[program.site_at(*pc).function]
            .body
            .as_ref();
        body.is_some_and(|body| !body.is_library)
    };
    pcs.truncate(
        pcs.iter()
            .rposition(is_users)
            .map_or(0, |outermost| outermost + 1),
    );
    let left_out = pcs.len().saturating_sub(MOST_FRAMES);
    if left_out > 0 {
        pcs.drain(MOST_FRAMES / 2..MOST_FRAMES / 2 + left_out);
    }
    let frames = pcs.into_iter().flat_map(|pc| frames_at(path.image, pc));
    (
        frames.filter(|it| !is_rust_glue(&it.function)).collect(),
        left_out,
    )
}

/// Whether the function only calls a Rust harness or reports its panic (`runtime/rust`).
fn is_rust_glue(function: &str) -> bool {
    let marks = [
        "__klee_proof:",
        "::__klee_call",
        "__klee_rust_",
        "kani::rt::",
    ];
    marks.iter().any(|mark| function.contains(mark))
}

fn describe_attempt(path: &EndedPath, attempt: &Attempt) -> (Option<Access>, Option<Object>) {
    let (memory, model) = (&path.state.process.memory, path.model());
    let address = model.evaluate(&attempt.address).low_u64();
    let is_near =
        |object: &&klee_memory::Object| address - object.address <= object.capacity + NEARBY;
    let object = match attempt.origin {
        Some(origin) => memory.get(origin),
        None => memory.nearest_below(address).filter(is_near),
    };
    let unused_bits = 64 - path.image.program.pointer_width;
    let offset = |object: &klee_memory::Object| {
        ((address.wrapping_sub(object.address) << unused_bits) as i64) >> unused_bits
    };
    let size = match path.image.program.code[path.state.pc()] {
        // Of an aligned word only the first byte may have been checked.
        Inst::Load { width, .. } => Some(width.div_ceil(8).into()),
        _ => attempt
            .size
            .as_ref()
            .map(|size| model.evaluate(size).low_u64()),
    };
    let is_forgotten = attempt.origin.is_some() && object.is_none();
    let access = Access {
        operation: attempt.operation,
        size,
        address: (!is_forgotten).then_some(address),
        offset: object.map(offset),
    };
    (
        Some(access),
        object.map(|object| source_object(path, object)),
    )
}

fn notes(path: &EndedPath, fault: &Fault) -> Vec<Note> {
    match &fault.detail {
        Detail::Text(text) => vec![Note {
            text: text.trim().to_owned(),
            source: None,
        }],
        Detail::Source(pc) => vec![Note {
            text: "the value was computed here".to_owned(),
            source: excerpt_at(path.image, *pc, 0),
        }],
        _ => Vec::new(),
    }
}
