//! `klee_open_merge` and `klee_close_merge`.

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::Event;
use crate::machine::{Machine, frames};
use crate::stop::{Flow, RegionId, Stop};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["klee_open_merge"], 0, open),
    Builtin::new(&["klee_close_merge"], 0, close),
];

fn is_merging(machine: &Machine, function: &str) -> bool {
    let is_merging = machine.image.config.search.merge;
    if !is_merging {
        machine.warn_once(
            function,
            format_args!("{function} ignored, use '-use-merge'"),
        );
    }
    is_merging
}

fn open(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    if is_merging(machine, "klee_open_merge") {
        // What becomes of the path now depends on other paths.
        _ = machine.state.close_log(machine.question(), None)?;
        let (region, process) = (
            RegionId(machine.local.next_region),
            &mut machine.state.process,
        );
        machine.local.next_region += 1;
        machine
            .local
            .opened_regions
            .push((region, process.instructions));
        process.extras.make_mut().merge_regions.push(region);
        if machine.image.config.debug.log_merge {
            machine.notice(Event::Remark(&format_args!(
                "open merge: {}",
                machine.state.condition.id()
            )));
        }
    }
    Ok(Returned::Nothing)
}

fn close(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    if !is_merging(machine, "klee_close_merge") {
        return Ok(Returned::Nothing);
    }
    let (image, pc) = (machine.image, machine.state.pc());
    if image.config.debug.log_merge {
        machine.notice(Event::Remark(&format_args!(
            "close merge: {} at [{}]",
            machine.state.condition.id(),
            image.assembly_line(pc)
        )));
    }
    let Some(region) = machine.state.process.extras.make_mut().merge_regions.pop() else {
        machine.warn(format_args!(
            "{}: klee_close_merge without a klee_open_merge is ignored",
            image.position(pc)
        ));
        return Ok(Returned::Nothing);
    };
    frames::complete_call(machine, &[]);
    Err(Stop::AwaitMerge(region))
}
