//! Instructions and objects in the terms of the source.

use klee_ir::{Pc, Position, SourceFile, SourceFrame, Variable};
use klee_memory::{ObjectKind, Status};
use klee_support::records::finding::{Excerpt, Frame, Object, Operation, Place, Storage};

use crate::image::{Image, demangle};
use crate::records::ended_path::EndedPath;
use crate::stop::{Attempt, Detail, Fault};

/// The instruction's frame, after those of the functions that were inlined there.
pub(super) fn frames_at(image: &Image, pc: Pc) -> Vec<Frame> {
    let (program, site) = (&image.program, image.program.site_at(pc));
    let function = &program.functions[site.function];
    let in_runtime = function.body.as_ref().is_none_or(|body| body.is_library);
    let frame = |name: &str, position: Option<Position>| Frame {
        function: if name.starts_with("_Z") || name.starts_with("_R") {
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
pub(super) fn own_frame_at(image: &Image, pc: Pc) -> Option<Frame> {
    let frames = frames_at(image, pc);
    let own = frames.iter().find(|frame| !frame.is_library);
    own.or(frames.first()).cloned()
}

pub(super) fn excerpt_at(image: &Image, pc: Pc, context: u32) -> Option<Excerpt> {
    Some(Excerpt::read(own_frame_at(image, pc)?.place?, context))
}

pub(super) fn place(position: Position) -> Place {
    let SourceFile { name, directory } = position.file;
    Place {
        file: name,
        directory,
        line: position.line,
        column: position.column,
    }
}

pub(super) fn attempt_of(fault: &Fault) -> Option<Attempt> {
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

pub(super) fn source_object(path: &EndedPath, object: &klee_memory::Object) -> Object {
    let image = path.image;
    let (storage, variable) = match object.kind {
        ObjectKind::Global(id) => {
            let global = &image.program.globals[id];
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
                Some(image.program.global_variable(id).unwrap_or_else(by_symbol)),
            )
        }
        ObjectKind::Local => {
            let site = object.allocated_at.map(|pc| image.program.code_sites[pc]);
            (
                Storage::Local,
                site.and_then(|site| image.program.local_variable(site)),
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
        size: object.size().word_under(path.model()),
        allocated: declared.or_else(|| excerpt_at(image, object.allocated_at?, 0)),
        freed: match object.status() {
            Status::Freed { at, .. } => excerpt_at(image, at, 0),
            _ => None,
        },
    }
}
