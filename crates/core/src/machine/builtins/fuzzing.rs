//! The start and the end of a call of a libFuzzer harness (`runtime/harness/fuzzer.c`).

use klee_basic::{BinaryOp, CompareOp};
use klee_memory::Value;

use super::declaration::{Arguments, Builtin, Returned};
use crate::config::Check;
use crate::machine::{Machine, witness};
use crate::state::FuzzCall;
use crate::stop::{Fault, Flow};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_begin_fuzz_call"], 1, begin),
    Builtin::new(&["__klee_end_fuzz_call"], 0, end),
];

fn begin(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let input = super::objects::object_at(machine, &args.get(0), "harness")?;
    let is_watched = machine.semantics().checks.has(Check::InputWritten);
    let object = machine.state.process.memory.object_mut(input);
    // That sends each write to the general tier, which notes its place and allows it.
    object.is_read_only = is_watched;
    let call = FuzzCall {
        input,
        original: object.contents.clone(),
        last_write: None,
    };
    machine.state.process.extras.make_mut().checking.fuzz_call = Some(call);
    Ok(Returned::Nothing)
}

/// Like libFuzzer, this accepts an input that has been changed and then restored.
fn end(machine: &mut Machine, _: &Arguments) -> Flow<Returned> {
    if let Some(call) = &machine.state.process.extras.checking.fuzz_call
        && let Some(input) = machine
            .state
            .process
            .memory
            .get(call.input)
            .filter(|it| it.is_live())
        && call.last_write.is_some()
    {
        let (algebra, width) = (machine.algebra(), machine.pointer_width());
        let offsets = input
            .contents
            .ranges_differing_from(&call.original)
            .into_iter()
            .flatten();
        let is_unchanged =
            offsets
                .filter(|at| *at < input.capacity)
                .fold(true.into(), |all, at| {
                    let [now, before] =
                        [&input.contents, &call.original].map(|it| it.load(algebra, at, 1).bare());
                    let is_same = algebra.compare(CompareOp::Eq, 8, &now, &before);
                    let is_outside =
                        algebra.compare(CompareOp::Uge, width, &Value::Word(at), &input.size());
                    let is_fine = algebra.binary(BinaryOp::Or, 1, &is_same, &is_outside);
                    algebra.binary(BinaryOp::And, 1, &all, &is_fine)
                });
        let fault = Fault::reported("input_written.err", "the harness has changed its input");
        let culprit = call.last_write;
        witness::report_unless(machine, &is_unchanged, Fault { culprit, ..fault })?;
    }
    machine.state.process.extras.make_mut().checking.fuzz_call = None;
    Ok(Returned::Nothing)
}
