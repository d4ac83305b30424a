//! `--function-alias`: redirects functions, by name or by pattern, to a replacement.

use regex_lite::Regex;

use crate::Messages;
use crate::error::LoadError;
use crate::link::redirect_uses;
use crate::llvm::{Linkage, Module, Type, TypeKind, Value};

pub struct FunctionAlias {
    pattern: String,
    pub replacement: String,
}

pub fn parse_function_aliases(specifications: &[String]) -> Result<Vec<FunctionAlias>, LoadError> {
    let parse = |specification: &String| {
        let (pattern, replacement) = specification
            .rsplit_once(':')
            .unwrap_or((specification, ""));
        let problem = if pattern.is_empty() {
            format!("name or pattern cannot be empty in '{specification}'")
        } else if replacement.is_empty() {
            format!("replacement cannot be empty in '{specification}' (expected PATTERN:FUNCTION)")
        } else if pattern == replacement {
            format!("@{pattern} cannot replace itself")
        } else {
            return Ok(FunctionAlias {
                pattern: pattern.to_owned(),
                replacement: replacement.to_owned(),
            });
        };
        Err(LoadError::FunctionAlias(problem))
    };
    specifications.iter().map(parse).collect()
}

fn is_callable(global: &Value) -> bool {
    global.value_type().kind() == TypeKind::Function
}

impl FunctionAlias {
    pub fn apply(&self, module: &Module, messages: &mut Messages) -> Result<(), LoadError> {
        let Self {
            pattern,
            replacement,
        } = self;
        let Some(target) = module.global(replacement).filter(is_callable) else {
            let problem = format!("replacement function @{replacement} could not be found");
            return Err(LoadError::FunctionAlias(problem));
        };
        let (matches, how) = match module.global(pattern).filter(is_callable) {
            Some(function) => (vec![function], String::new()),
            None => (self.matches(module)?, format!(" (matching '{pattern}')")),
        };
        let mut replaced_any = false;
        for function in matches.into_iter().filter(|&function| function != target) {
            let name = function.name().into_owned();
            if let Some(reason) = mismatch(function.value_type(), target.value_type()) {
                let warning = format!(
                    "function-alias: @{name} could not be replaced with @{replacement}: {reason}"
                );
                messages.warnings.push(warning);
                continue;
            }
            replace(module, function, target);
            messages.notes.push(format!(
                "function-alias: replaced @{name}{how} with @{replacement}"
            ));
            replaced_any = true;
        }
        match replaced_any {
            true => Ok(()),
            false => Err(LoadError::NothingToAlias {
                pattern: pattern.clone(),
                warnings: std::mem::take(&mut messages.warnings),
            }),
        }
    }

    fn matches(&self, module: &Module) -> Result<Vec<Value>, LoadError> {
        let pattern = &self.pattern;
        let regex = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        let regex = regex.map_err(|error| {
            LoadError::FunctionAlias(format!("'{pattern}' is not a valid regex: {error}"))
        })?;
        let is_match = |function: &Value| {
            let name = function.name();
            !function.is_intrinsic() && !name.starts_with("__klee_") && regex.is_match(&name)
        };
        Ok(module
            .functions()
            .chain(module.aliases())
            .filter(is_callable)
            .filter(is_match)
            .collect())
    }
}

/// Leaves the name of `function` as an alias of `target`, so that later options can refer to it.
fn replace(module: &Module, function: Value, target: Value) {
    let name = function.name().into_owned();
    // The target may be an alias of `function`; then it must not come to stand for itself.
    redirect_uses(function, target);
    let aliases: Vec<_> = function.users().filter(|user| user.is_global()).collect();
    if !target.without_aliases().is_declaration() && target.without_aliases() != function {
        aliases
            .into_iter()
            .filter(|&alias| alias != target)
            .for_each(|alias| alias.set_alias_target(target));
        function.set_name("");
        if !function.is_declaration() {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
        module.add_alias(&name, target);
    }
}

fn mismatch(original: Type, replacement: Type) -> Option<&'static str> {
    let (expected, actual) = (original.parameters(), replacement.parameters());
    if original.result() != replacement.result() {
        Some("return type differs")
    } else if original.is_variadic() != replacement.is_variadic() {
        Some("one has varargs while the other does not")
    } else if expected.len() != actual.len() {
        Some("number of parameters differs")
    } else if expected != actual {
        Some("parameter types differ")
    } else {
        None
    }
}
