//! The text of an `.err` file: the fault, its stack trace, and the objects around a bad address.

use klee_expr::Term;
use klee_ir::{Pc, Reg};

use crate::engine::Engine;
use crate::executor::Executor;
use crate::memory::{Object, ObjectKind, Origin, Status};
use crate::state::{Frame, State, Thread};
use crate::stop::{Detail, Fault};

/// The frames, innermost first, one to a line.
/// Of a deeper stack than KLEE allows, so many frames are shown at each end.
const FRAMES_AT_EACH_END: usize = 4100;

pub(crate) fn stack_trace(engine: &Engine, state: &State) -> String {
    thread_trace(engine, state.thread())
}

pub(crate) fn thread_trace(engine: &Engine, thread: &Thread) -> String {
    let program = &engine.program;
    // The engine's own glue between the libraries and the program has no source to show.
    let is_glue = |frame: &Frame, pc: Pc| {
        let body = program.functions[frame.function].body.as_ref();
        body.is_some_and(|body| body.is_library) && program.site_at(pc).location.is_none()
    };
    let frames = thread
        .positions()
        .filter(|(frame, pc)| *pc == thread.pc || !is_glue(frame, *pc));
    let middle = FRAMES_AT_EACH_END..thread.frames.len().saturating_sub(FRAMES_AT_EACH_END);
    let frames = frames
        .enumerate()
        .filter(|(depth, _)| !middle.contains(depth));
    let lines = frames.map(|(depth, (frame, pc))| {
        let function = &program.functions[frame.function];
        let arguments = function.params.iter().enumerate().map(|(position, param)| {
            let value = thread.registers
                [frame.first_register as usize + Reg::new(position).index()]
            .concrete(param.scalar.width);
            let value = value.map_or("symbolic".into(), |bits| bits.to_string());
            if param.name.is_empty() {
                value
            } else {
                format!("{}={value}", param.name)
            }
        });
        let place = engine
            .source_line(pc)
            .map(|line| format!(" at {line}"))
            .unwrap_or_default();
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        format!(
            "\t#{depth}{:08} in {}({arguments}){place}\n",
            program.site_at(pc).assembly_line,
            function.name
        )
    });
    lines.collect()
}

impl Executor<'_> {
    pub(super) fn error_file(&mut self, fault: &Fault, pc: Pc) -> String {
        let engine = self.engine;
        let site = engine.program.site_at(pc);
        let mut text = format!("Error: {}\n", fault.message);
        if let Some((file, line)) = engine.own_line(pc) {
            text += &format!(
                "File: {file}\nLine: {line}\nassembly.ll line: {}\nState: {}\n",
                site.assembly_line, self.state.id
            );
        }
        if let Some(doubt) = &fault.doubt {
            let position = engine.own_position(doubt.at);
            text += &format!("Follows a loss: {position}: {}\n", doubt.what);
        }
        text += &format!("Stack: \n{}", stack_trace(engine, self.state));
        let info = match &fault.detail {
            Detail::None => return text,
            Detail::Text(info) => info.clone(),
            Detail::Source(source) => format!("\tcomputed at: {}\n", engine.position(*source)),
            Detail::Address { address, origin } => self.describe_address(address, *origin),
        };
        format!("{text}Info: \n{info}")
    }

    fn describe_address(&mut self, address: &Term, origin: Option<Origin>) -> String {
        let example = self.state.model.evaluate(address).low_u64();
        let mut text = format!("\taddress: {address}\n");
        if address.as_constant().is_none() {
            let (least, most) = self
                .bounds(address)
                .unwrap_or_else(|_| address.unsigned_bounds());
            text += &format!("\texample: {example}\n\trange: [{least}, {most}]\n");
        }
        let memory = &self.state.memory;
        let meant = origin.map_or_else(|| memory.at_address(example), |origin| memory.get(origin));
        if let Some(object) = meant {
            let offset = example.wrapping_sub(object.address) as i64;
            text += &format!("\toffset: {offset} in {}", self.describe_object(object));
        }
        let next = memory
            .live_objects()
            .filter(|object| object.address > example)
            .min_by_key(|object| object.address);
        text += &format!(
            "\tnext: {}",
            next.map_or("none\n".into(), |object| self.describe_object(object))
        );
        if let Some(previous) = memory
            .nearest_below(example)
            .filter(|object| meant.is_none_or(|meant| meant.origin != object.origin))
        {
            text += &format!("\tprev: {}", self.describe_object(previous));
        }
        text
    }

    fn describe_object(&self, object: &Object) -> String {
        let (engine, size) = (self.engine, self.example_word(&object.size()));
        let source = match (object.kind, object.allocated_at) {
            (ObjectKind::Global(global), _) => format!(
                "allocated at global:{}",
                engine.program.globals[global].name
            ),
            (_, Some(pc)) => format!(
                "allocated at {}(): {}",
                engine.function_name(pc),
                engine.assembly_line(pc)
            ),
            (_, None) => "(no allocation info)".into(),
        };
        let mut text = format!(
            "object at {} of size {size}\n\t\tMO{}[{size}] {source}\n",
            object.address,
            object.origin.code()
        );
        if let Some(line) = object.allocated_at.and_then(|pc| engine.source_line(pc)) {
            text += &format!("\t\tallocated on {line}\n");
        }
        if let Status::Freed { at, .. } = object.status() {
            text += &format!("\t\tfreed on {}\n", engine.position(at));
        }
        text
    }
}
