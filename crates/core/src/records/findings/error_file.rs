//! The text of an `.err` file: the fault, its stack trace, and the objects around a bad address.

use klee_expr::Term;
use klee_ir::Pc;
use klee_memory::{Object, ObjectKind, Origin, Status};

use crate::image::stack_trace;
use crate::records::ended_path::EndedPath;
use crate::stop::{Detail, Fault};

pub(crate) fn error_file(path: &mut EndedPath, fault: &Fault, pc: Pc) -> String {
    let image = path.image;
    let site = image.program.site_at(pc);
    let mut text = format!("Error: {}\n", fault.message);
    if let Some((file, line)) = image.own_line(pc) {
        text += &format!(
            "File: {file}\nLine: {line}\nassembly.ll line: {}\nState: {}\n",
            site.assembly_line,
            path.state.condition.id()
        );
    }
    if let Some(doubt) = &fault.doubt {
        let position = image.own_position(doubt.at);
        text += &format!("Follows a loss: {position}: {}\n", doubt.what);
    }
    text += &format!("Stack: \n{}", stack_trace(image, path.state.thread()));
    let info = match &fault.detail {
        Detail::None => return text,
        Detail::Text(info) => info.clone(),
        Detail::Source(source) => format!("\tcomputed at: {}\n", image.position(*source)),
        Detail::Address { address, origin } => describe_address(path, address, *origin),
    };
    format!("{text}Info: \n{info}")
}

fn describe_address(path: &mut EndedPath, address: &Term, origin: Option<Origin>) -> String {
    let example = path.model().evaluate(address).low_u64();
    let mut text = format!("\taddress: {address}\n");
    if address.as_constant().is_none() {
        let (least, most) = path
            .bounds(address)
            .unwrap_or_else(|_| address.unsigned_bounds());
        text += &format!("\texample: {example}\n\trange: [{least}, {most}]\n");
    }
    let memory = &path.state.process.memory;
    let meant = origin.map_or_else(|| memory.at_address(example), |origin| memory.get(origin));
    if let Some(object) = meant {
        let offset = example.wrapping_sub(object.address) as i64;
        text += &format!("\toffset: {offset} in {}", describe_object(path, object));
    }
    let next = memory
        .live_objects()
        .filter(|object| object.address > example)
        .min_by_key(|object| object.address);
    text += &format!(
        "\tnext: {}",
        next.map_or("none\n".into(), |object| describe_object(path, object))
    );
    if let Some(previous) = memory
        .nearest_below(example)
        .filter(|object| meant.is_none_or(|meant| meant.origin != object.origin))
    {
        text += &format!("\tprev: {}", describe_object(path, previous));
    }
    text
}

fn describe_object(path: &EndedPath, object: &Object) -> String {
    let (image, size) = (path.image, object.size().word_under(path.model()));
    let source = match (object.kind, object.allocated_at) {
        (ObjectKind::Global(global), _) => {
            format!("allocated at global:{}", image.program.globals[global].name)
        }
        (_, Some(pc)) => format!(
            "allocated at {}(): {}",
            image.function_name(pc),
            image.assembly_line(pc)
        ),
        (_, None) => "(no allocation info)".into(),
    };
    let mut text = format!(
        "object at {} of size {size}\n\t\tMO{}[{size}] {source}\n",
        object.address,
        object.origin.code()
    );
    if let Some(line) = object.allocated_at.and_then(|pc| image.source_line(pc)) {
        text += &format!("\t\tallocated on {line}\n");
    }
    if let Status::Freed { at, .. } = object.status() {
        text += &format!("\t\tfreed on {}\n", image.position(at));
    }
    text
}
