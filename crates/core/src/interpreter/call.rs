//! Calls and returns, between prototypes that need not match.

use klee_basic::{BinaryOp, BitVec, CompareOp, Width};
use klee_ir::{Argument, Call, Callee, FunctionId, Inst, Operand};
use smallvec::SmallVec;

use super::Usage;
use super::stack::stack_overflow;
use crate::engine::Binding;
use crate::executor::{Executor, ForkCause};
use crate::stop::{Early, Fault, FaultKind, Flow, Stop};
use crate::value::{PoisonCause, Value};

/// An argument as the caller passes it.
pub(crate) struct Passed<'a> {
    pub value: Value,
    pub form: &'a Argument,
}

impl Passed<'_> {
    pub fn width(&self) -> Width {
        self.form.scalar.width
    }
}

impl<'a> Executor<'a> {
    pub(super) fn call(&mut self, call: &Call) -> Flow {
        let function = match call.callee {
            Callee::Direct(function) => function,
            Callee::Pointer(pointer) => self.function_at(&self.operand(pointer).clone())?,
        };
        let mut args: SmallVec<[Passed; 6]> = call
            .args
            .iter()
            .map(|form| Passed {
                value: self.operand(form.value).clone(),
                form,
            })
            .collect();
        for arg in args.iter_mut().filter(|arg| arg.form.noundef) {
            self.pass(&mut arg.value)?;
        }
        if self.is_on_trial() && !self.engine.bindings[function].can_run_on_trial(&args) {
            return Err(Stop::Silent);
        }
        match self.engine.bindings[function] {
            Binding::Defined => self.enter(function, &args),
            Binding::Unvouched(why) => self.call_unvouched(function, why, &args),
            Binding::Replaced(replacement) => self.enter_replacement(function, replacement, &args),
            Binding::Builtin(builtin) => self.call_builtin(builtin, &args),
            Binding::External => {
                self.bench.tally.count_external_call();
                self.call_external(function, call, &args)
            }
        }
    }

    /// Checks a value that is passed or returned as `noundef`.
    fn pass(&mut self, value: &mut Value) -> Flow {
        self.require_defined(value, Usage::Passing)?;
        // One uninitialised variable would otherwise be reported again wherever it goes.
        if value.uninitialised().is_some()
            && self.running_body().is_from_source
            && !self.is_on_trial()
        {
            *value = value.clone().with_shadow(Value::ZERO);
        }
        Ok(())
    }

    /// Forks over the functions that `pointer` may point to.
    pub fn function_at(&mut self, pointer: &Value) -> Flow<FunctionId> {
        self.require_defined(pointer, Usage::Address)?;
        let (program, algebra) = (&self.engine.program, self.algebra());
        let points_to = |address| {
            algebra.compare(
                CompareOp::Eq,
                program.pointer_width,
                pointer,
                &Value::Word(address),
            )
        };
        loop {
            let address = self.example_word(pointer);
            let Some(function) = program.function_at(address) else {
                let addresses = program
                    .functions
                    .iter()
                    .map(|function| function.address)
                    .filter(|address| *address != 0);
                let is_valid = addresses.fold(false.into(), |any, address| {
                    algebra.binary(BinaryOp::Or, 1, &any, &points_to(address))
                });
                if !pointer.is_symbolic() && self.may_be_native_function(address) {
                    let what = "a call of native code through a pointer, such as one from dlsym";
                    return Err(Fault::unsupported(format!("{what}, is not supported")).into());
                }
                self.check(&is_valid, ForkCause::Call, |_| {
                    Fault::new(FaultKind::Execution, "invalid function pointer")
                })?;
                continue;
            };
            if self.decide_on(&points_to(address), ForkCause::Call)? {
                if pointer.is_symbolic() {
                    let warning = format!(
                        "resolved symbolic function pointer to: {}",
                        program.functions[function].name
                    );
                    self.engine.console.warning_once(&warning, &warning);
                }
                return Ok(function);
            }
        }
    }

    /// Starts a defined function; its return completes the call that the path is at.
    pub fn enter(&mut self, function: FunctionId, args: &[Passed]) -> Flow {
        let callee = &self.engine.program.functions[function];
        let body = callee.body.as_ref().expect("the function is defined");
        if self
            .engine
            .config
            .limits
            .stack_frames
            .is_some_and(|limit| self.state.thread().frames.len() > limit as usize)
        {
            self.engine
                .console
                .warning_once("stack frames", Early::StackSize.message());
            return Err(Stop::Early(Early::StackSize));
        }
        let Some((named, rest)) = args.split_at_checked(callee.params.len()) else {
            return Err(Fault::user("calling function with too few arguments").into());
        };
        if !rest.is_empty() && !callee.is_variadic {
            let warning = format!("calling {} with extra arguments.", callee.name);
            self.engine.console.warning_once(&warning, &warning);
        }
        // The user's code may have no frame yet in which to show the fault.
        let culprit = self.running_body().is_library.then_some(body.code.start);
        let stack_left = self.claim_stack(&Value::Word(body.frame_size.into()), || Fault {
            culprit,
            ..stack_overflow()
        })?;
        let varargs = if callee.is_variadic {
            Some(self.lay_out_varargs(named, rest)?)
        } else {
            None
        };

        self.record_call(function);
        let algebra = self.algebra();
        let thread = self.state.thread_mut();
        let coerced = named.iter().zip(&callee.params).map(|(arg, param)| {
            algebra.resize(
                &arg.value,
                arg.width(),
                param.scalar.width,
                arg.form.sign_extend,
            )
        });
        thread.registers.extend(coerced);
        thread.push_frame(function, named.len(), body.registers);
        thread.frame_mut().stack_left = stack_left;
        if let Some(varargs) = varargs {
            self.attach_varargs(varargs)?;
        }
        self.take_edge(body.entry);
        Ok(())
    }

    pub(super) fn return_from_call(&mut self, values: &[(Operand, Width)], noundef: bool) -> Flow {
        let mut values: SmallVec<[_; 2]> = values
            .iter()
            .map(|(value, width)| (self.operand(*value).clone(), *width))
            .collect();
        // What the first thread's entry function returns is the exit status.
        let is_used = noundef || (self.state.running == 0 && self.state.thread().frames.len() <= 2);
        // C marks no result `noundef`, but no optimiser makes up a return of an ended local.
        let is_from_ended_local = |value: &Value| {
            let poison = value.marks().poison;
            poison
                .iter()
                .any(|poison| poison.cause == PoisonCause::OutOfScope)
        };
        for (value, _) in &mut values {
            if is_used || is_from_ended_local(value) {
                self.pass(value)?;
            }
        }
        if self.state.thread().frames.len() == 1 {
            self.check_exit()?;
            if let [(status, width)] = values.as_slice() {
                self.note_exit_status(status, *width);
            }
            return Err(Stop::Exit);
        }
        let (thread, memory) = self.state.thread_and_memory();
        thread.pop_frame(memory);
        self.complete_call(&values);
        Ok(())
    }

    /// The call that the path is at.
    pub fn pending_call(&self) -> &'a Call {
        match &self.engine.program.code[self.state.pc()] {
            Inst::Call(call) => call,
            _ => unreachable!("frames and builtins are entered by calls"),
        }
    }

    /// Gives the pending call its results and goes on after it. As in machine registers, results
    /// of another shape are cut from the same bits, and missing ones are unspecified.
    pub fn complete_call(&mut self, values: &[(Value, Width)]) {
        let (algebra, call) = (self.algebra(), self.pending_call());
        if values.len() == call.results.len() {
            for ((value, width), (register, scalar)) in values.iter().zip(&call.results) {
                self.set(
                    *register,
                    algebra.resize(value, *width, scalar.width, false),
                );
            }
        } else if !call.results.is_empty() {
            let wanted: Width = call.results.iter().map(|(_, scalar)| scalar.width).sum();
            let padding = (
                Value::from_bits(&algebra.terms, BitVec::zero(wanted)),
                wanted,
            );
            let width = values.iter().map(|(_, width)| width).sum::<Width>() + wanted;
            let bits = algebra.concat(values.iter().cloned().chain([padding]));
            let mut offset = 0;
            for (register, scalar) in &call.results {
                self.set(
                    *register,
                    algebra.extract(&bits, width, offset, scalar.width),
                );
                offset += scalar.width;
            }
        }
        self.take_edge(call.next);
    }
}
