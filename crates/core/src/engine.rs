//! What all paths and workers of one run share.
//!
//! Invariant: it is immutable but for the ledger, the coverage, the exchange and the paths on disk,
//! which synchronise themselves.

use index_vec::IndexVec;
use klee_checkpoint::Store;
use klee_expr::Terms;
use klee_ir::{Constant, ConstantKind, FunctionId, Pc, Program};
use klee_support::{Console, OutputDirectory};

use crate::builtins::{self, Builtin};
use crate::config::{Check, Config};
use crate::coverage::Coverage;
use crate::environment::Environment;
use crate::exchange::Exchange;
use crate::executor::Witnessed;
use crate::halt::{Halt, Timer};
use crate::interpreter::FastCode;
use crate::libraries::Unvouched;
use crate::memory::{Blank, Origin, Regions};
use crate::records::Records;
use crate::report::Ledger;
use crate::saved::{Saver, Shelf};
use crate::state::State;
use crate::value::{Algebra, Marks, Provenance, Value};

pub(crate) struct Engine {
    pub config: Config,
    pub program: Program,
    pub algebra: Algebra,
    pub regions: Regions,
    /// The program's constants, by their ids.
    pub constants: Vec<Value>,
    pub bindings: IndexVec<FunctionId, Binding>,
    pub fast_code: FastCode,
    /// The sides that `--replay-path` forces.
    pub replayed_path: Option<Vec<bool>>,
    pub environment: Environment,
    pub coverage: Coverage,
    pub ledger: Ledger,
    pub witnessed: Witnessed,
    pub records: Records,
    pub exchange: Exchange,
    pub shelf: Shelf,
    pub saver: Saver,
    pub console: Console,
    pub output: OutputDirectory,
    pub halt: Halt,
    pub timer: Timer,
    pub native_host: klee_native::Host,
    pub standard_input: builtins::StandardInput,
}

/// What calling a function does.
#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Defined,
    /// Defined by the C library, but not known to behave as glibc's.
    Unvouched(Unvouched),
    /// A form of `new` or `delete` that calls this other form, which the program defines.
    Replaced(FunctionId),
    Builtin(&'static Builtin),
    External,
}

impl Engine {
    pub fn new(
        config: Config,
        program: Program,
        replayed_path: Option<Vec<bool>>,
        console: Console,
        output: OutputDirectory,
        halt: Halt,
        saver: Saver,
    ) -> Self {
        let algebra = Algebra {
            terms: Terms::new(),
            pointer_width: program.pointer_width,
        };
        let semantics = &config.semantics;
        let regions = Regions {
            heap: program.address_space.heap.clone(),
            stack: program.address_space.stack.clone(),
        };
        let constants = program
            .constants
            .iter()
            .map(|constant| {
                constant_value(
                    &algebra,
                    constant,
                    semantics.checks.has(Check::Uninitialised),
                )
            })
            .collect();
        let bindings = program.functions.iter().map(|function| {
            match (&function.body, builtins::find(&function.name)) {
                (Some(_), _) => {
                    Unvouched::of(&program, function).map_or(Binding::Defined, Binding::Unvouched)
                }
                (None, Some(builtin)) => builtins::replacement_of(&program, &function.name)
                    .map_or(Binding::Builtin(builtin), Binding::Replaced),
                (None, None) => Binding::External,
            }
        });
        let environment = Environment::new(&config.process);
        Self {
            bindings: bindings.collect(),
            fast_code: FastCode::new(&program, &config),
            coverage: Coverage::new(&program),
            ledger: Ledger::default(),
            witnessed: Witnessed::default(),
            native_host: crate::native::host_for(&config, &program, &environment),
            environment,
            records: Records::new(&config, &program, &output),
            exchange: Exchange::default(),
            shelf: Shelf::new(Store::of_run(output.path())),
            saver,
            standard_input: builtins::StandardInput::default(),
            config,
            program,
            algebra,
            regions,
            constants,
            replayed_path,
            console,
            output,
            halt,
            timer: Timer::default(),
        }
    }

    /// Halts the run for `--max-time`.
    pub fn time_out(&self) {
        if self.timer.ring() {
            self.console.message("HaltTimer invoked");
        }
        self.halt.request();
    }

    /// What fresh stack and heap memory holds.
    pub fn fresh_memory(&self) -> Blank {
        if self.config.semantics.checks.has(Check::Uninitialised) {
            Blank::Uninitialised
        } else {
            Blank::Filler
        }
    }

    /// The innermost instruction of the user's own code that the path is at.
    pub fn user_pc(&self, state: &State) -> Pc {
        let is_users = |function: FunctionId| {
            function != self.program.entry
                && self.program.functions[function]
                    .body
                    .as_ref()
                    .is_some_and(|body| !body.is_library)
        };
        state
            .thread()
            .positions()
            .find(|(frame, _)| is_users(frame.function))
            .map_or(state.pc(), |(_, pc)| pc)
    }

    /// `FILE:LINE`, if there is debug information.
    pub fn source_line(&self, pc: Pc) -> Option<String> {
        let location = self.program.site_at(pc).location?;
        Some(format!(
            "{}:{}",
            self.program.files[location.file].name, location.line
        ))
    }

    /// `FILE:LINE`, or else the function.
    pub fn position(&self, pc: Pc) -> String {
        self.source_line(pc)
            .unwrap_or_else(|| format!("{}()", self.function_name(pc)))
    }

    /// The instruction as `assembly.ll` has it.
    pub fn assembly_line(&self, pc: Pc) -> &str {
        let number = self.program.site_at(pc).assembly_line as usize;
        self.program
            .assembly
            .lines()
            .nth(number.saturating_sub(1))
            .unwrap_or_default()
    }

    pub fn function_name(&self, pc: Pc) -> &str {
        &self.program.functions[self.program.site_at(pc).function].name
    }
}

fn constant_value(algebra: &Algebra, constant: &Constant, tracks_uninitialised: bool) -> Value {
    let value = Value::from_bits(&algebra.terms, constant.bits.clone());
    match (constant.kind, value) {
        (ConstantKind::Pointer(global), Value::Word(address)) => {
            Value::Pointer(Origin::of_global(global), address)
        }
        (ConstantKind::Distance { from, to }, value) => {
            let [from, to] = [from, to].map(Origin::of_global);
            value.with_marks(Marks::from(Provenance::Distance(from, to)))
        }
        (ConstantKind::Uninitialised, value) if tracks_uninitialised => {
            algebra.uninitialised(value, constant.bits.width())
        }
        (_, value) => value,
    }
}
