//! Which instruction of the user's a fault is reported at.

use klee_ir::{Inst, Pc, ScalarClass};

use crate::fault_kind::FaultKind;
use crate::image::Image;
use crate::state::Process;
use crate::stop::{Detail, Fault};

/// The instruction whose line heads the fault's report.
pub(crate) fn blamed_pc(image: &Image, process: &Process, fault: &Fault) -> Pc {
    let Some(culprit) = fault.culprit else {
        return image.own_pc(process.thread());
    };
    let callers = allocation_stack(process, fault).unwrap_or_default();
    let mut pcs = [culprit].into_iter().chain(callers.iter().copied());
    pcs.find(|pc| image.has_own_line(*pc)).unwrap_or(culprit)
}

/// Gives the stack at which a leaked block was allocated, which says more than where the program exits.
pub(crate) fn allocation_stack<'a>(process: &'a Process, fault: &Fault) -> Option<&'a [Pc]> {
    let (FaultKind::Leak, Detail::Address { origin, .. }) = (fault.kind, &fault.detail) else {
        return None;
    };
    Some(
        process
            .extras
            .checking
            .allocation_stacks
            .get(origin.as_ref()?)?,
    )
}

fn can_return(image: &Image, pc: Pc) -> bool {
    let function = &image.program.functions[image.program.site_at(pc).function];
    function.body.as_ref().is_none_or(|body| {
        let mut code = image.program.code[body.code.clone()].iter();
        code.any(|inst| matches!(inst, Inst::Return { .. }))
    })
}

fn returns_pointer(image: &Image, pc: Pc) -> bool {
    let function = &image.program.functions[image.program.site_at(pc).function];
    (function.results.iter()).any(|result| result.class == ScalarClass::Pointer)
}

/// The call that is at fault, where the blamed line only serves its callers: it is in a
/// function that never returns, such as `die`, or in one that hands out the leaked block.
pub(crate) fn responsible_call(image: &Image, process: &Process, fault: &Fault) -> Option<Pc> {
    if !image.config.output.separates_causes {
        return None;
    }
    let is_own = |pc: &Pc| image.has_own_line(*pc);
    if let Some(stack) = allocation_stack(process, fault) {
        let mut own = stack.iter().copied().filter(is_own);
        own.next().filter(|pc| returns_pointer(image, *pc))?;
        return own.next();
    }
    let is_deliberate = matches!(
        fault.kind,
        FaultKind::Abort | FaultKind::Assert | FaultKind::ReportError
    );
    let positions = process.thread().positions();
    let mut own = positions.map(|(_, pc)| pc).filter(is_own);
    let mut inner = own.next().filter(|_| is_deliberate)?;
    let mut call = None;
    while !can_return(image, inner)
        && let Some(outer) = own.next()
    {
        (inner, call) = (outer, Some(outer));
    }
    call
}
