//! `klee_open_merge` and `klee_close_merge`.

use super::{Arguments, Builtin, Returned};
use crate::executor::Executor;
use crate::stop::{Flow, Stop};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["klee_open_merge"], 0, open),
    Builtin::new(&["klee_close_merge"], 0, close),
];

fn is_merging(executor: &Executor, function: &str) -> bool {
    let is_merging = executor.engine.config.search.merge;
    if !is_merging {
        executor.engine.console.warning_once(
            function,
            format_args!("{function} ignored, use '-use-merge'"),
        );
    }
    is_merging
}

fn open(executor: &mut Executor, _: &Arguments) -> Flow<Returned> {
    if is_merging(executor, "klee_open_merge") {
        // What becomes of the path now depends on other paths.
        executor.close_log()?;
        executor.bench.merger.open(executor.state);
        if executor.engine.config.debug.log_merge {
            executor
                .engine
                .console
                .stderr_only(format_args!("open merge: {}", executor.state.id));
        }
    }
    Ok(Returned::Nothing)
}

fn close(executor: &mut Executor, _: &Arguments) -> Flow<Returned> {
    if !is_merging(executor, "klee_close_merge") {
        return Ok(Returned::Nothing);
    }
    let (engine, pc) = (executor.engine, executor.state.pc());
    if engine.config.debug.log_merge {
        engine.console.stderr_only(format_args!(
            "close merge: {} at [{}]",
            executor.state.id,
            engine.assembly_line(pc)
        ));
    }
    let Some(region) = executor.state.extras_mut().merge_regions.pop() else {
        engine.console.warning(format_args!(
            "{}: klee_close_merge without a klee_open_merge is ignored",
            engine.position(pc)
        ));
        return Ok(Returned::Nothing);
    };
    executor.complete_call(&[]);
    Err(Stop::AwaitMerge(region))
}
