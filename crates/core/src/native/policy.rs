//! What `--external-calls` lets through, and what is said about it.

use klee_basic::{BitVec, CompareOp};
use klee_expr::Term;
use klee_module::ir::Call;

use super::export::Export;
use crate::config::{ExternalCalls, ExternalWarnings};
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::stop::{Fault, FaultKind, Flow};
use crate::summary::Loss;
use crate::value::Value;

const ALWAYS_ALLOWED: [&str; 4] = ["printf", "fprintf", "puts", "getpid"];
const REASON: &str = "external call";

impl Executor<'_> {
    /// The arguments made concrete, if the policy allows the call.
    pub(super) fn admit_call<'p>(
        &mut self,
        name: &str,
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
                    value: self.admit_argument(name, arg)?,
                    form: arg.form,
                })
            })
            .collect()
    }

    fn admit_argument(&mut self, name: &str, arg: &Passed) -> Flow<Value> {
        let policy = self.engine.config.external.policy;
        if policy == ExternalCalls::All {
            return self.concretize(&arg.value, REASON);
        }
        match self.unique(&arg.value)? {
            Some(only) => Ok(only),
            None if policy == ExternalCalls::OverApproximate => {
                self.note_example(name, "argument");
                let example = self.example(&arg.value, arg.width());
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
    pub(super) fn admit_memory(&mut self, name: &str, export: &Export) -> Flow {
        if self.engine.config.external.policy != ExternalCalls::All {
            if self.open_condition(&export.examples)?.is_some() {
                self.note_example(name, "memory");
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

    fn note_example(&self, name: &str, what: &str) {
        self.note_approximation(format!(
            "external call {name} saw one value of symbolic {what}"
        ));
    }

    fn note_approximation(&self, text: String) {
        let position = self.engine.position(self.engine.user_pc(self.state));
        self.engine
            .console
            .warning_once(&text, format_args!("{text} ({position})"));
        self.lose(Loss::Approximated(text));
    }

    /// Some calls return and yet have not done what they would natively.
    pub(super) fn note_unmodelled_arguments(&self, name: &str, call: &Call, args: &[Passed]) {
        let named = args
            .iter()
            .take(call.fixed_args.map_or(args.len(), |count| count as usize));
        let program = &self.engine.program;
        for function in named.filter_map(|arg| program.function_at(arg.value.word()?)) {
            let callback = &program.functions[function].name;
            self.note_approximation(format!("external call {name} cannot call {callback} back"));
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
