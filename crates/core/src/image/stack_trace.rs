//! A thread's calls as text, in KLEE's format.

use klee_ir::{Pc, Reg};
use klee_memory::{Frame, Thread};

use super::Image;

/// A stack that is deeper than KLEE allows is shown with this many frames at each end.
const FRAMES_AT_EACH_END: usize = 4100;

/// Lists the frames, innermost first, one to a line.
pub(crate) fn stack_trace(image: &Image, thread: &Thread) -> String {
    let program = &image.program;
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
        let place = image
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
