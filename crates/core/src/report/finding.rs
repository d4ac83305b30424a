//! Describes a fault in the terms of the source: its line, its object and its stack.
//!
//! Invariant: every value is the one under the path's model, and so the one in its test.

use klee_ir::{Inst, Pc, Position, SourceFile, SourceFrame, Variable};
use klee_support::records::finding::{
    Access, Excerpt, Finding, Frame, Note, Object, Operation, Place, Storage,
};
use klee_support::text::printable_lines;

use super::Attempt;
use crate::engine::Engine;
use crate::executor::Executor;
use crate::memory::{self, ObjectKind, Status};
use crate::native::demangle;
use crate::stop::{Detail, Fault, FaultKind};

/// The lines shown on each side of a fault.
const CONTEXT: u32 = 2;
/// Of a deeper stack, half as many frames are kept at each end.
const MOST_FRAMES: usize = 64;
/// An address without an origin is told relative to an object that ends at most this far below it.
const NEARBY: u64 = 256;

impl Engine {
    /// KLEE prints the program's text as it is. Otherwise only line ends and tabs stay.
    pub fn for_terminal(&self, text: &str) -> String {
        if !self.config.output.explain_findings {
            return text.to_owned();
        }
        printable_lines(text.as_bytes())
    }

    /// The instruction's frame, after those of the functions that were inlined there.
    fn frames_at(&self, pc: Pc) -> Vec<Frame> {
        let (program, site) = (&self.program, self.program.site_at(pc));
        let function = &program.functions[site.function];
        let in_runtime = function.body.as_ref().is_none_or(|body| body.is_library);
        let frame = |name: &str, position: Option<Position>| Frame {
            function: if name.starts_with("_Z") {
                demangle(name)
            } else {
                name.to_owned()
            },
            is_library: in_runtime
                || position
                    .as_ref()
                    .is_some_and(|at| at.file.is_system_header()),
            place: position.map(place),
        };
        let mut described = program.source_frames(program.code_sites[pc]);
        described.retain(|frame| frame.position.line != 0);
        if described.is_empty() {
            let position = site.location.map(|at| Position {
                file: program.files[at.file].clone(),
                line: at.line,
                column: at.column,
            });
            return vec![frame(&function.name, position)];
        }
        let frames = described.into_iter();
        frames
            .map(|SourceFrame { function, position }| frame(&function, Some(position)))
            .collect()
    }

    /// The user's frame at `pc`, or else whichever it has.
    pub(super) fn own_frame_at(&self, pc: Pc) -> Option<Frame> {
        let frames = self.frames_at(pc);
        let own = frames.iter().find(|frame| !frame.is_library);
        own.or(frames.first()).cloned()
    }

    pub(super) fn excerpt_at(&self, pc: Pc, context: u32) -> Option<Excerpt> {
        Some(Excerpt::read(self.own_frame_at(pc)?.place?, context))
    }
}

fn place(position: Position) -> Place {
    let SourceFile { name, directory } = position.file;
    Place {
        file: name,
        directory,
        line: position.line,
        column: position.column,
    }
}

impl Executor<'_> {
    /// `pc` is the instruction that KLEE's own line blames.
    pub(super) fn finding(&self, fault: &Fault, pc: Pc, test: Option<u64>) -> Finding {
        let engine = self.engine;
        let (stack, left_out) = self.stack(fault);
        let own_place = || {
            let mut own = stack.iter().filter(|frame| !frame.is_library);
            own.find_map(|frame| frame.place.clone())
        };
        let source = match fault.culprit {
            Some(_) => engine.excerpt_at(pc, CONTEXT),
            None => own_place().map(|place| Excerpt::read(place, CONTEXT)),
        };
        let (access, object) = self
            .attempt_of(fault)
            .map_or((None, None), |attempt| self.describe_attempt(&attempt));
        let mut notes = self.notes(fault);
        notes.extend(fault.doubt.iter().map(|doubt| Note {
            text: format!(
                "this may be no bug, since it follows a loss: {}",
                doubt.what
            ),
            source: engine.excerpt_at(doubt.at, 0),
        }));
        if left_out > 0 {
            notes.push(Note {
                text: format!("{left_out} frames in the middle of the stack are left out"),
                source: None,
            });
        }
        let (fingerprint, has_twin) = self.fingerprint(fault, pc);
        Finding {
            kind: fault
                .suffix
                .strip_suffix(".err")
                .unwrap_or(&fault.suffix)
                .to_owned(),
            is_bug: fault.loss.is_none(),
            message: fault.message.clone(),
            position: engine.own_position(pc),
            test,
            source,
            access: access.filter(|_| fault.kind != FaultKind::Leak),
            object,
            notes,
            stack,
            inputs: self.readable_inputs(),
            fingerprint: Some(fingerprint),
            has_twin,
            is_survived: fault.is_survived,
            output: self.state.extras().printed.tail(&self.state.model),
            ..Finding::default()
        }
    }

    /// Without the start-up code below the user's outermost frame. Also gives how many frames
    /// were left out of the middle.
    fn stack(&self, fault: &Fault) -> (Vec<Frame>, usize) {
        let program = &self.engine.program;
        let mut pcs = match self.allocation_stack(fault) {
            Some(stack) => stack.to_vec(),
            None => self.state.thread().positions().map(|(_, pc)| pc).collect(),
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
        let frames = pcs.into_iter().flat_map(|pc| self.engine.frames_at(pc));
        (frames.collect(), left_out)
    }

    /// Of a leak: where the block was made says more than where the program exits.
    pub(super) fn allocation_stack(&self, fault: &Fault) -> Option<&[Pc]> {
        let (FaultKind::Leak, Detail::Address { origin, .. }) = (fault.kind, &fault.detail) else {
            return None;
        };
        Some(
            self.state
                .extras()
                .allocation_stacks
                .get(origin.as_ref()?)?,
        )
    }

    pub(super) fn attempt_of(&self, fault: &Fault) -> Option<Attempt> {
        fault.attempt.clone().or_else(|| match &fault.detail {
            Detail::Address { address, origin } => Some(Attempt {
                operation: Operation::Use,
                address: address.clone(),
                size: None,
                origin: *origin,
            }),
            _ => None,
        })
    }

    fn describe_attempt(&self, attempt: &Attempt) -> (Option<Access>, Option<Object>) {
        let (memory, model) = (&self.state.memory, &self.state.model);
        let address = model.evaluate(&attempt.address).low_u64();
        let is_near =
            |object: &&memory::Object| address - object.address <= object.capacity + NEARBY;
        let object = match attempt.origin {
            Some(origin) => memory.get(origin),
            None => memory.nearest_below(address).filter(is_near),
        };
        let unused_bits = 64 - self.pointer_width();
        let offset = |object: &memory::Object| {
            ((address.wrapping_sub(object.address) << unused_bits) as i64) >> unused_bits
        };
        let size = match self.engine.program.code[self.state.pc()] {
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
            object.map(|object| self.source_object(object)),
        )
    }

    pub(super) fn source_object(&self, object: &memory::Object) -> Object {
        let engine = self.engine;
        let (storage, variable) = match object.kind {
            ObjectKind::Global(id) => {
                let global = &engine.program.globals[id];
                let by_symbol = || Variable {
                    name: (!global.name.starts_with('.')).then(|| global.name.clone()),
                    position: None,
                };
                let storage = if global.is_constant {
                    Storage::Constant
                } else {
                    Storage::Global
                };
                (
                    storage,
                    Some(engine.program.global_variable(id).unwrap_or_else(by_symbol)),
                )
            }
            ObjectKind::Local => {
                let site = object.allocated_at.map(|pc| engine.program.code_sites[pc]);
                (
                    Storage::Local,
                    site.and_then(|site| engine.program.local_variable(site)),
                )
            }
            ObjectKind::Heap(_) => (Storage::Heap, None),
            ObjectKind::Static => (Storage::Process, None),
        };
        let (name, position) = variable.map_or((None, None), |found| (found.name, found.position));
        let declared = position.map(|position| Excerpt::read(place(position), 0));
        Object {
            storage,
            name,
            size: self.example_word(&object.size()),
            allocated: declared.or_else(|| engine.excerpt_at(object.allocated_at?, 0)),
            freed: match object.status() {
                Status::Freed { at, .. } => engine.excerpt_at(at, 0),
                _ => None,
            },
        }
    }

    fn notes(&self, fault: &Fault) -> Vec<Note> {
        match &fault.detail {
            Detail::Text(text) => vec![Note {
                text: text.trim().to_owned(),
                source: None,
            }],
            Detail::Source(pc) => vec![Note {
                text: "the value was computed here".to_owned(),
                source: self.engine.excerpt_at(*pc, 0),
            }],
            _ => Vec::new(),
        }
    }
}
