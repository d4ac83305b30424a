//! One way in which a file is compiled, before and after it is.

use std::path::{Path, PathBuf};

use klee_module::combine::Symbols;

use super::unit::Unit;
use crate::harness::FUZZER_ENTRY;

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// The source, or an object file that the build links and has no command for.
    pub path: PathBuf,
    /// `None` unless it is C, C++ or bitcode.
    pub unit: Option<Unit>,
    /// The object files that the build makes in this way.
    pub outputs: Vec<PathBuf>,
    /// Why the result would not be the build's, as the rest of a sentence about the file.
    pub obstacle: Option<String>,
}

impl Step {
    pub fn prebuilt(object: &Path) -> Self {
        Self {
            path: object.to_owned(),
            unit: None,
            outputs: vec![object.to_owned()],
            obstacle: None,
        }
    }
}

/// A step after compiling.
#[derive(Debug)]
pub(super) struct Part {
    pub step: Step,
    /// The name by which messages call the step.
    pub name: String,
    /// Whether the user named the file.
    pub is_named: bool,
    /// `None` if there is none to be had. The symbols are then the built object's, or a guess.
    pub bitcode: Option<PathBuf>,
    pub symbols: Symbols,
}

impl Part {
    pub fn is_program(&self) -> bool {
        self.symbols.defines("main") || self.symbols.defines(FUZZER_ENTRY)
    }

    /// Why the part cannot be explored as the build makes it, and how to go on.
    pub fn refusal(&self) -> Option<String> {
        let name = &self.name;
        let problem = match (&self.step.obstacle, &self.bitcode, &self.step.unit) {
            (Some(obstacle), _, Some(_)) => return Some(format!("{name} {obstacle}")),
            (_, Some(_), _) => return None,
            (_, None, Some(_)) if self.is_named => return Some(format!("cannot compile {name}")),
            (_, None, Some(_)) => "does not compile",
            (_, None, None) => "is not C or C++",
        };
        Some(format!(
            "the program needs {name}, which {problem}; name a file that stands in for it, \
             or do without it with --skip-files={name}"
        ))
    }
}
