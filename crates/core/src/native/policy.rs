//! What `--external-calls` lets through, and what is said about it.

use klee_basic::{BitVec, CompareOp};
use klee_expr::Term;
use klee_ir::Call;
use klee_support::records::bounds::BoundKind;

use super::export::Export;
use super::{demangle, symbols};
use crate::config::{ExternalCalls, ExternalWarnings, Libc};
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::stop::{Fault, FaultKind, Flow};
use crate::summary::Loss;
use crate::value::{Provenance, Value};

const ALWAYS_ALLOWED: [&str; 4] = ["printf", "fprintf", "puts", "getpid"];
const REASON: &str = "external call";
pub(super) const TO_LIFT_CONFINEMENT: &str =
    "--confine-external-calls=false lets native calls change files and reach the network";

impl Executor<'_> {
    /// The arguments made concrete, if the policy allows the call.
    pub(super) fn admit_call<'p>(
        &mut self,
        name: &str,
        call: &Call,
        args: &[Passed<'p>],
    ) -> Flow<Vec<Passed<'p>>> {
        if self.engine.config.external.policy == ExternalCalls::None
            && !ALWAYS_ALLOWED.contains(&name)
        {
            let warning = format_args!("Disallowed call to external function: {name}");
            self.engine.console.warning(warning);
            let fault = Fault::new(FaultKind::User, "external calls disallowed");
            return Err(fault.losing(Loss::ExternalCallFailed).into());
        }
        args.iter()
            .map(|arg| {
                Ok(Passed {
                    value: self.admit_argument(name, call, arg)?,
                    form: arg.form,
                })
            })
            .collect()
    }

    fn admit_argument(&mut self, name: &str, call: &Call, arg: &Passed) -> Flow<Value> {
        let policy = self.engine.config.external.policy;
        if policy == ExternalCalls::All {
            return self.concretize(&arg.value, REASON);
        }
        match self.unique(&arg.value)? {
            Some(only) => Ok(only),
            None if policy == ExternalCalls::OverApproximate => {
                let (example, is_example) =
                    self.example_of(&arg.value.term(self.terms(), arg.width()));
                self.note_example(name, call, "argument", is_example);
                Ok(Value::from_bits(self.terms(), example).with_marks(arg.value.marks()))
            }
            None => {
                let message = format!("external call with symbolic argument: {name}");
                Err(Fault::new(FaultKind::Execution, message)
                    .losing(Loss::ExternalCallFailed)
                    .into())
            }
        }
    }

    /// Accounts for the symbolic bytes that the callee can reach.
    pub(super) fn admit_memory(&mut self, name: &str, call: &Call, export: &Export) -> Flow {
        if self.engine.config.external.policy != ExternalCalls::All {
            if let Some(is_example) = self.open_condition(&export.examples)? {
                self.note_example(name, call, "memory", is_example);
            }
        } else if let Some(is_example) = self.open_condition(&export.examples)? {
            let position = self.engine.position(self.engine.user_pc(self.state));
            self.engine.console.warning_once(
                &format!("memory of {REASON} {position}"),
                format_args!(
                    "silently concretizing (reason: {REASON}) memory passed to {name} ({position})"
                ),
            );
            self.lose(Loss::Concretized(REASON));
            self.constrain(is_example, self.state.model.clone());
        }
        Ok(())
    }

    /// The condition that all terms have their example values, unless the path implies it.
    fn open_condition(&mut self, examples: &[(Term, BitVec)]) -> Flow<Option<Term>> {
        if examples.is_empty() {
            return Ok(None);
        }
        let terms = self.terms();
        let all = examples
            .iter()
            .fold(terms.boolean(true), |all, (term, example)| {
                terms.and(
                    &all,
                    &terms.compare(CompareOp::Eq, term, &terms.constant(example.clone())),
                )
            });
        Ok((!self.must_hold(&all)?).then_some(all))
    }

    /// The callee does what it would natively only for the inputs that meet `is_example`.
    fn note_example(&mut self, name: &str, call: &Call, what: &str, is_example: Term) {
        let text = format!("external call {name} saw one value of symbolic {what}");
        self.warn_of(&text);
        match symbols::only_prints(name) && !call.is_result_used {
            true => self.lose(Loss::LeftOut(text)),
            false => self.approximate_unless(is_example, text),
        }
    }

    pub(super) fn note_approximation(&mut self, text: String) {
        self.warn_of(&text);
        self.lose(Loss::Approximated(text));
    }

    fn warn_of(&self, text: &str) {
        let position = self.engine.position(self.engine.user_pc(self.state));
        (self.engine.console).warning_once(text, format_args!("{text} ({position})"));
    }

    /// Native code can read outside an object unnoticed. For the C library that is a bound if the
    /// user chose to run it natively, and otherwise it is a loss.
    pub(super) fn note_unchecked_reads(
        &mut self,
        name: &str,
        is_foreign: bool,
        args: &[Passed],
        export: &Export,
    ) {
        self.state_bound(BoundKind::NativeCall, &demangle(name));
        let points_to_object = |arg: &Passed| match arg.value.provenance() {
            Provenance::Object(origin) => !origin.is_placed() && arg.form.by_value.is_none(),
            _ => false,
        };
        let is_mapped = !export.call.mapped.is_empty() || !export.call.kept.is_empty();
        if !is_mapped && !args.iter().any(points_to_object) {
            return;
        }
        let libraries = &self.engine.config.libraries;
        let is_chosen = matches!(libraries.libc, Libc::None | Libc::Klee)
            && !libraries.posix_runtime
            && !libraries.libcxx;
        if is_chosen && !is_foreign {
            self.state_bound(
                BoundKind::Unchecked,
                "reads by the native C library (--libc)",
            );
        } else {
            let name = demangle(name);
            self.lose(Loss::LeftOut(format!(
                "reads by external call {name} are not checked"
            )));
        }
    }

    /// The callee has failed where it might have succeeded natively.
    pub(super) fn note_denial(&mut self, name: &str, system_call: &str) {
        self.note_approximation(format!("external call {name} was denied {system_call}"));
        (self.engine.console).warning_once(TO_LIFT_CONFINEMENT, TO_LIFT_CONFINEMENT);
    }

    /// Some calls return and yet have not done what they would natively.
    pub(super) fn note_unmodelled_arguments(&mut self, name: &str, call: &Call, args: &[Passed]) {
        if symbols::concerns_its_process(name) {
            self.note_approximation(format!(
                "external call {name} ran outside the program's process"
            ));
        }
        let named = args
            .iter()
            .take(call.fixed_args.map_or(args.len(), |count| count as usize));
        let program = &self.engine.program;
        for function in named.filter_map(|arg| program.function_at(arg.value.word()?)) {
            let callback = &program.functions[function].name;
            let text = format!("external call {name} cannot call {callback} back");
            if symbols::registers_exit_handler(name) {
                self.warn_of(&text);
                self.lose(Loss::LeftOut(text));
            } else {
                self.note_approximation(text);
            }
        }
    }

    pub(super) fn announce_call(&self, name: &str, args: &[Passed]) {
        let call = std::fmt::from_fn(|out| {
            let values: Vec<_> = args
                .iter()
                .map(|arg| self.example(&arg.value, arg.width()).to_string())
                .collect();
            write!(out, "calling external: {name}({}) at ", values.join(", "))?;
            let program = &self.engine.program;
            match program.site_at(self.state.pc()).location {
                Some(place) => write!(
                    out,
                    "{}:{} {}",
                    program.files[place.file].name, place.line, place.column
                ),
                None => out.write_str("[no debug info]"),
            }
        });
        let console = &self.engine.console;
        match self.engine.config.external.warnings {
            ExternalWarnings::None => {}
            ExternalWarnings::OncePerFunction => {
                console.warning_once(&format!("calling external: {name}"), call)
            }
            ExternalWarnings::All => console.warning(call),
        }
    }
}
