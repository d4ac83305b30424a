//! Functions and variables that the module leaves undefined.

use klee_module::ir::{Call, FunctionId};

use crate::engine::{Binding, Engine};
use crate::executor::Executor;
use crate::interpreter::Passed;
use crate::stop::{Fault, FaultKind, Flow};
use crate::summary::Loss;

pub(crate) fn warn_of_undefined_symbols(engine: &Engine) {
    for (function, binding) in engine.program.functions.iter().zip(&engine.bindings) {
        if matches!(binding, Binding::External) {
            engine.console.warning(format_args!(
                "undefined reference to function: {}",
                function.name
            ));
        }
    }
}

/// The first value of a variable that the module only declares.
pub(crate) fn variable(_name: &str, _size: u64) -> Option<Vec<u8>> {
    None
}

impl Executor<'_> {
    pub fn call_external(&mut self, function: FunctionId, _call: &Call, _args: &[Passed]) -> Flow {
        let message = format!(
            "failed external call: {}",
            self.engine.program.functions[function].name
        );
        Err(Fault::new(FaultKind::External, message)
            .losing(Loss::ExternalCallFailed)
            .into())
    }
}
