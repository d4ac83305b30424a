//! The function of a harness that makes the arguments and the call.

use std::collections::BTreeSet;

use klee_module::interface::{Function, Type, TypeId, Variable};

use super::code::quoted;
use super::constructors::INITIALISERS;
use super::observing::root;
use super::roles::{has_word, is_data};
use super::spelling::{declaration, signature_text};
use super::values::MOST_OBJECTS;
use super::{Freedoms, Made, Writer};

/// A function that takes no data and can reach more symbols than this works on what its object holds.
const MOST_SYMBOLS_OF_ACCESSOR: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Only,
    Old,
    New,
}

/// One function to check.
pub(crate) struct Call<'a> {
    pub function: &'a Function,
    /// The version whose source says how the parameters are meant.
    pub model: &'a Function,
    pub role: Role,
    pub assumptions: &'a [String],
    pub reached: BTreeSet<String>,
    /// Statements that come before all others.
    pub prologue: Vec<String>,
    /// Statements that observe the globals.
    pub epilogue: Vec<String>,
    pub unchecked: Vec<String>,
}

/// What is known of a check once it is written.
pub(crate) struct Written {
    /// How much it assumes that no caller may do.
    pub doubts: u32,
    pub freedoms: Freedoms,
    /// The kinds of its inputs, in order.
    pub shape: Vec<String>,
    /// The symbols of the library's functions that make its objects.
    pub constructors: BTreeSet<String>,
}

impl Writer<'_> {
    /// Defines `void entry(void)`. Data that would need too many objects gets less depth.
    pub(crate) fn define_check(&mut self, entry: &str, call: &Call) -> Made<Written> {
        let function = call.function;
        let mut scopes = function.name.rsplit("::");
        let (own, owner) = (
            scopes.next().unwrap_or_default(),
            scopes.next().unwrap_or_default(),
        );
        if function.signature.is_variadic && !function.signature.parameters.is_empty() {
            return Err("its variadic arguments cannot be made".into());
        } else if function.is_method
            && (own.starts_with('~') || owner.split('<').next() == Some(own))
        {
            return Err("it is a constructor or a destructor; check a method of the class".into());
        }
        self.reached.clone_from(&call.reached);
        let (head, sizes) = (format!("{}void {entry}(void)", self.linkage()), self.sizes);
        // To set up an object a second time would leak what it holds.
        let preferred = self.prefers_constructors;
        self.prefers_constructors &= !has_word(&function.name, INITIALISERS);
        self.feeds_objects = preferred
            && call.reached.len() > MOST_SYMBOLS_OF_ACCESSOR
            && !(function.signature.parameters.iter()).any(|it| is_data(self.api, it));
        let outcome = loop {
            let (finished, observers) = (self.finished.len(), self.observers.clone());
            match self.define(&head, self.sizes.depth, |this| this.write_check(call)) {
                Ok(body) if body.objects <= MOST_OBJECTS => break Ok(body),
                outcome => {
                    self.finished.truncate(finished);
                    self.observers = observers;
                    match outcome {
                        Err(problem) => break Err(problem),
                        Ok(_) if self.sizes.depth == 0 => {
                            break Err("its arguments hold too many pointers".into());
                        }
                        Ok(_) => self.sizes.depth -= 1,
                    }
                }
            }
        };
        (self.sizes, self.prefers_constructors) = (sizes, preferred);
        outcome.map(|body| Written {
            doubts: body.doubts,
            freedoms: body.freedoms,
            shape: body.shape,
            constructors: body.constructors,
        })
    }

    fn write_check(&mut self, call: &Call) -> Made {
        let function = call.function;
        self.state_input(format!(
            "any arguments of {}",
            signature_text(self.api, call.model)
        ));
        call.prologue.iter().for_each(|line| self.line(line));
        call.unchecked
            .iter()
            .for_each(|what| self.state_unchecked(what));
        let is_changeable = |it: &Variable| {
            it.is_defined && (it.ty.is_some() || it.is_in_function) && !it.is_constant
        };
        if self
            .api
            .variables
            .iter()
            .any(|it| is_changeable(it) && call.reached.contains(&it.symbol))
        {
            self.state_fixed("globals start as initialised");
        }
        let mut parameters = function.signature.parameters.clone();
        for (own, model) in parameters.iter_mut().zip(&call.model.signature.parameters) {
            (own.name, own.is_indexed) = (model.name.clone(), model.is_indexed);
            own.is_tested = model.is_tested;
        }
        let mut arguments = self.declare_arguments(&parameters, None, Some(call.model), false)?;
        for assumption in call.assumptions.iter().filter(|_| call.role != Role::New) {
            self.state_input(format!("{assumption} (--assume)"));
            self.line("klee_begin_excusing();");
            self.line(format!("if (!({assumption})) klee_silent_exit(0);"));
            self.line("klee_end_excusing();");
        }
        let callee = match function.name.as_str() {
            name if function.is_method => format!("{}->{name}", arguments.remove(0)),
            "main" | "klee_unused_main" => "klee_unused_main".to_owned(),
            name if self.is_cxx => format!("(::{name})"),
            name => format!("({name})"),
        };
        self.write_call(function, &format!("{callee}({})", arguments.join(", ")))?;
        if call.role == Role::Only {
            return Ok(());
        }
        self.state_unchecked("inputs on which the old version faults");
        for (number, parameter) in (1..).zip(&parameters) {
            let name = match parameter.name.as_str() {
                "" => format!("argument{number}"),
                "this" => "self".to_owned(),
                name => name.to_owned(),
            };
            // What is passed by value is the function's own, but what that points to is not.
            let is_copy = match self.api.bare(parameter.ty) {
                Type::Record(_) => self.needs_construction(parameter.ty),
                Type::Reference { is_rvalue, .. } => {
                    if *is_rvalue {
                        self.state_unchecked(format!("what is left in {name}, which is moved"));
                    }
                    *is_rvalue
                }
                other => matches!(other, Type::Scalar(_)),
            };
            if !is_copy {
                let code = if name == function.name {
                    arguments[number - 1].clone()
                } else {
                    name.clone()
                };
                self.observe(&code, &root(&name), parameter.ty)?;
            }
        }
        self.line("klee_observe_freed();");
        call.epilogue.iter().for_each(|line| self.line(line));
        self.line("klee_observe_detached();");
        Ok(())
    }

    /// To throw is a way to return.
    fn write_call(&mut self, function: &Function, call: &str) -> Made {
        let result = function.signature.result;
        if self.is_cxx {
            self.line("KLEE_TRY {");
        }
        let has_result = !matches!(self.api.bare(result), Type::Void);
        self.line(match self.api.bare(result) {
            Type::Void => format!("{call};"),
            Type::Reference { .. } => format!("auto &&klee_result = {call};"),
            _ if self.is_cxx => format!("auto klee_result = {call};"),
            _ => format!(
                "{} = {call};",
                declaration(
                    &self.spell(result).unwrap_or("__auto_type".into()),
                    "klee_result"
                )
            ),
        });
        if has_result && !matches!(self.api.bare(result), Type::Reference { .. }) {
            self.line("klee_keep_result(&klee_result, sizeof klee_result);");
        }
        if self.compares {
            self.line("klee_observe_ending(\"returns\");");
            self.observe_result("klee_result", result)?;
        }
        if self.is_cxx {
            self.line("} KLEE_CATCH {");
            if self.compares {
                self.line("klee_observe_exception(klee_caught_type());");
                self.state_unchecked("the contents of an exception");
            }
            self.line("}");
        }
        Ok(())
    }

    /// Has `call` note where a global lies and observe it at the end. That takes two functions in the
    /// variable's file, where no parameter hides it. Gives their declarations.
    pub(crate) fn define_global_observers(
        &mut self,
        stem: &str,
        global: &Variable,
        ty: TypeId,
        call: &mut Call,
    ) -> Made<[String; 2]> {
        let (name, has_pointers) = (&global.name, u8::from(global.plain_bytes.is_none()));
        let heads = ["keep", "observe"].map(|verb| format!("void {stem}_{verb}(void)"));
        let linkage = self.linkage();
        self.add(format!(
            "{linkage}{} {{\n  klee_keep_global({}, &{name}, sizeof {name}, {has_pointers});\n}}\n",
            heads[0],
            quoted(name)
        ));
        self.define(&format!("{linkage}{}", heads[1]), 0, |this| {
            this.observe(name, &root(name), ty)
        })?;
        call.prologue.push(format!("{stem}_keep();"));
        call.epilogue.push(format!("{stem}_observe();"));
        Ok(heads)
    }
}
