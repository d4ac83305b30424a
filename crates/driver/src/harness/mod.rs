//! The conventions by which a program that knows nothing of `klee.h` asks for inputs.
//!
//! Invariant: the harness's C file is linked into the module, which then names its kind, so the
//! module alone is enough to run again.

pub(crate) mod fuzzer;
pub(crate) mod task;
pub(crate) mod task_file;
pub(crate) mod validator;

use std::fs;
use std::path::{Path, PathBuf};

use klee_core::config::Check;
use klee_core::{Config, FaultKind};
use klee_module::combine::Symbols;
use memchr::memmem;

use self::task::{Goal, Property};
use crate::Request;
use crate::clang::Clang;
use crate::embedded::{self, Embedded};
use crate::error::{DriverError, Result};

pub(crate) const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";
/// How the directory of a generated harness starts.
pub(crate) const GENERATED_PREFIX: &str = "generated-";
/// A program that calls it may poll registers, and is then run as a harness is.
pub(crate) const DEFINES_REGISTERS: &str = "klee_define_fixed_object";
const TASK_PREFIX: &str = "__VERIFIER_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Harness {
    Fuzzer,
    Task,
    /// One that `--function` has written.
    Function,
}

impl Harness {
    /// A quick look, which spares other bitcode from being parsed twice.
    pub fn may_be_in(file: &Path) -> bool {
        let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
        let has =
            |name: &str| memmem::find(bytes.as_deref().unwrap_or(&[]), name.as_bytes()).is_some();
        has(FUZZER_ENTRY) || has(TASK_PREFIX) || has(DEFINES_REGISTERS)
    }

    /// The harness that is part of a module already.
    pub fn linked_into(symbols: &Symbols) -> Option<Self> {
        let marks = [
            ("__klee_fuzzer_harness", Self::Fuzzer),
            ("__klee_task_harness", Self::Task),
            ("__klee_function_harness", Self::Function),
        ];
        let found = marks.into_iter().find(|(mark, _)| symbols.defines(mark));
        found.map(|(_, harness)| harness)
    }

    /// The harness that a program needs.
    pub fn for_program(symbols: &Symbols, request: &Request) -> Option<Self> {
        let is_fuzzed = match request.entry.as_deref() {
            Some(entry) => entry == FUZZER_ENTRY,
            // Bitcode with a `main` runs as in KLEE.
            None if request.sources.is_empty() && request.lengths.max.is_none() => {
                !symbols.defines("main")
            }
            None => true,
        };
        let is_verifiers = |name: &String| name.starts_with(TASK_PREFIX);
        if request.property.is_some() {
            Some(Self::Task)
        } else if request.functions.are_wanted() || symbols.undefined.contains("klee_state_input") {
            Some(Self::Function)
        } else if is_fuzzed && symbols.defines(FUZZER_ENTRY) {
            Some(Self::Fuzzer)
        } else {
            (symbols.undefined.iter().any(is_verifiers)).then_some(Self::Task)
        }
    }

    pub fn files(self) -> Embedded {
        match self {
            Self::Fuzzer => embedded::FUZZER,
            Self::Task => embedded::TASK,
            Self::Function => embedded::FUNCTION,
        }
    }

    /// Sets up the run, and gives the macros to compile the harness with.
    pub fn configure(
        self,
        request: &Request,
        property: Option<&Property>,
        start: fuzzer::Start,
        config: &mut Config,
        scratch: &Path,
    ) -> Result<Vec<String>> {
        if self == Self::Fuzzer {
            config.module.entry_point = "main".into();
            let mut lengths = request.lengths;
            if !config.semantics.symbolic_sizes {
                lengths.max_exact = u32::MAX;
            }
            return Ok(vec![fuzzer::prepare(lengths, start, config, scratch)?]);
        }
        if self == Self::Function {
            // Each made-up object would be a cause of its own.
            config.output.separates_causes = false;
        }
        if request.functions.against.is_some() {
            // One difference answers the question. A leak shows only at the end, and not whose it is.
            config.limits.halt_at_bug = true;
            config.semantics.checks.set(Check::Leak, false);
            config.semantics.commutes_floats = true;
        }
        let Some(property) = property else {
            return Ok(Vec::new());
        };
        let mut macros = vec!["-DKLEE_HAS_PROPERTY".to_owned()];
        match property.goal {
            Goal::ErrorCall => {
                config.limits.halt_on.push(FaultKind::Assert);
                config.search.is_goal_only = true;
            }
            Goal::Branches => macros.push("-DKLEE_COVER_BRANCHES".into()),
        }
        Ok(macros)
    }

    /// Gives the path of the harness's bitcode.
    pub fn compile(
        self,
        clang: &Clang,
        triple: &str,
        macros: &[String],
        scratch: &Path,
    ) -> Result<PathBuf> {
        compile_runtime(self.files(), clang, triple, macros, scratch)
    }
}

/// Whether the file is a harness that `--function` or `--all-functions` has written for a run.
pub(crate) fn is_generated(file: &Path) -> bool {
    let directory = file.parent().and_then(Path::file_name).unwrap_or_default();
    file.ends_with("include/klee/harness.h")
        || file.file_stem().is_some_and(|stem| stem == "harness")
            && directory.to_string_lossy().starts_with(GENERATED_PREFIX)
}

/// Compiles files of the runtime for the program's own target, and gives the path of the bitcode.
pub(crate) fn compile_runtime(
    files: Embedded,
    clang: &Clang,
    triple: &str,
    macros: &[String],
    scratch: &Path,
) -> Result<PathBuf> {
    let (source, output) = (
        embedded::unpack(files, scratch)?,
        scratch.join(files[0].0).with_extension("bc"),
    );
    // A corpus with many lengths makes a macro that is too long for a command line.
    let response_file = scratch.join("harness.flags");
    crate::files::write(&response_file, macros.join("\n"))?;
    let mut command = clang.command();
    command.current_dir(scratch);
    command.args([
        "-emit-llvm",
        "-c",
        "-w",
        "-ffreestanding",
        "-Iinclude",
        "@harness.flags",
    ]);
    command.args(clang.readable_output());
    command.args((!triple.is_empty()).then(|| format!("--target={triple}")));
    command.arg(source.strip_prefix(scratch).unwrap_or(&source));
    let outcome = clang.run(command.arg("-o").arg(&output))?;
    outcome.show();
    match outcome.succeeded {
        true => Ok(output),
        false => Err(DriverError::Compile("the harness".into())),
    }
}
