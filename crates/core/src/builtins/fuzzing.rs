//! libFuzzer's rules for a harness: while it runs on an input, it may not change that input, call
//! `exit` or make a huge allocation. `runtime/harness/fuzzer.c` says when it does.

use klee_basic::{BinaryOp, CompareOp};

use super::{Arguments, Builtin, Returned};
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::memory::Origin;
use crate::state::FuzzCall;
use crate::stop::{Fault, Flow};
use crate::value::Value;

/// libFuzzer's default for `-malloc_limit_mb`, in bytes.
const ALLOCATION_LIMIT: u64 = 2048 << 20;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_begin_fuzz_call"], 1, begin),
    Builtin::new(&["__klee_end_fuzz_call"], 0, end),
];

fn begin(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let input = super::memory::object_at(executor, &args.get(0), "harness")?;
    let is_watched = executor.semantics().checks.has(Check::InputWritten);
    let object = executor.state.memory.object_mut(input);
    // That sends each write to the general tier, which notes its place and allows it.
    object.is_read_only = is_watched;
    let call = FuzzCall {
        input,
        original: object.contents.clone(),
        last_write: None,
    };
    executor.state.extras_mut().checking.fuzz_call = Some(call);
    Ok(Returned::Nothing)
}

/// Like libFuzzer, this accepts an input that has been changed and then restored.
fn end(executor: &mut Executor, _: &Arguments) -> Flow<Returned> {
    if let Some(call) = &executor.state.extras().checking.fuzz_call
        && let Some(input) = executor
            .state
            .memory
            .get(call.input)
            .filter(|it| it.is_live())
        && call.last_write.is_some()
    {
        let (algebra, width) = (executor.algebra(), executor.pointer_width());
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
        executor.report_unless(&is_unchanged, Fault { culprit, ..fault })?;
    }
    executor.state.extras_mut().checking.fuzz_call = None;
    Ok(Returned::Nothing)
}

impl Executor<'_> {
    fn enforces_harness_rule(&self, check: Check) -> bool {
        self.state.extras().checking.fuzz_call.is_some() && self.semantics().checks.has(check)
    }

    /// Whether `origin` is the input of the running harness, whose writes are only noted.
    pub fn note_write_to_input(&mut self, origin: Origin) -> bool {
        let (call, at) = (
            &self.state.extras().checking.fuzz_call,
            self.engine.own_pc(self.state),
        );
        let is_input = call.as_ref().is_some_and(|call| call.input == origin);
        if is_input && let Some(call) = &mut self.state.extras_mut().checking.fuzz_call {
            call.last_write = Some(at);
        }
        is_input
    }

    pub(super) fn check_harness_exit(&self) -> Flow {
        match self.enforces_harness_rule(Check::HarnessExit) {
            true => Err(Fault::reported("exit.err", "the harness calls exit").into()),
            false => Ok(()),
        }
    }

    pub(super) fn check_allocation_limit(&mut self, size: &Value) -> Flow {
        if !self.enforces_harness_rule(Check::AllocationLimit) {
            return Ok(());
        }
        self.require_defined(size, crate::executor::Usage::Size)?;
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let is_modest = algebra.compare(
            CompareOp::Ult,
            width,
            &size.bare(),
            &Value::Word(ALLOCATION_LIMIT),
        );
        self.check(&is_modest, ForkCause::Allocation, |_| {
            Fault::reported(
                "allocation.err",
                "allocation of 2 GiB or more, which is libFuzzer's limit",
            )
        })
    }
}
