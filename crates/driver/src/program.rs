//! The program of one run, from before the engine starts until its results are dealt with.
//!
//! Invariant: a request that cannot be met is refused before the run, not after it.

mod aim;
mod functions;

use std::fs::File;
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use klee_core::{Config, Summary};
use klee_module::combine::{Symbols, combine};
use klee_support::run_files::BUILT_MODULE;
use tempfile::TempDir;

use crate::clang::Clang;
use crate::corpus::{self, Corpus};
use crate::error::{DriverError, OrCannot, Result};
use crate::function::{self, Library};
use crate::harness::task::{self, Goal, Property, Task};
use crate::harness::validator::GccValidator;
use crate::harness::{DEFINES_REGISTERS, FUZZER_ENTRY, Harness, fuzzer};
use crate::native::{Natives, Replayer};
use crate::patch::Patch;
use crate::sources::{GivenFlags, Language, Object, combine_compiled};
use crate::{Request, confirm, embedded, files, firmware, note, regression, results};

/// Part of the mangled name of whatever is in libc++.
pub(crate) const LIBCXX_NAMESPACE: &str = "St3__1";

pub struct Program {
    request: Request,
    /// Holds the module until the run has copied it.
    scratch: TempDir,
    /// Empty for bitcode, and for a resumed run that builds nothing natively.
    objects: Vec<Object>,
    harness: Option<Harness>,
    property: Option<Property>,
    /// The first file, as the user named it.
    name: PathBuf,
    /// The hash of the source file, if it is a task.
    hash: String,
    is_32_bit: bool,
    /// The check of tests against gcc's build, for a task whose error is to be reached.
    validator: Option<Arc<GccValidator>>,
    /// The directory that is to get the run's new inputs.
    corpus: Option<Corpus>,
    /// Whether the user is waiting for the run to end.
    is_hurried: bool,
    /// The name and the text of the harness, if it was generated.
    generated: Option<(&'static str, String)>,
    /// The functions of `--all-functions`, until they have been checked.
    library: Option<Library>,
    patch: Option<Patch>,
}

impl Program {
    /// Makes the module, and points `config` at it. Gives `None` for bitcode that runs as it is.
    pub fn prepare(mut request: Request, config: &mut Config) -> Result<Option<Self>> {
        request.check(config)?;
        let input = config.module.input.clone();
        let kept = request.resumed.as_ref().map(|run| run.join(BUILT_MODULE));
        let kept = kept.filter(|module| module.is_file());
        let is_asked_for = request.property.is_some()
            || request.patch.is_some()
            || request.lengths.max.is_some()
            || request.fuzzing.has_inputs()
            || request.fuzzing.option_for_a_harness().is_some();
        let may_need_harness =
            is_asked_for || request.detects_harness && Harness::may_be_in(&input);
        if request.sources.is_empty() && kept.is_none() && !may_need_harness {
            return Ok(None);
        }
        if let Some(export) = &mut request.export {
            // The run may change the current directory.
            *export = path::absolute(&export).or_cannot("create", &export)?;
        }
        if let Some(prefix) = &mut request.fuzzing.artifact_prefix
            && config.process.run_in_directory.is_some()
        {
            *prefix = std::env::current_dir()
                .or_cannot("read", ".")?
                .join(&prefix);
        }
        let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
        let mut program = Self {
            scratch: scratch.or_cannot("create a directory in", std::env::temp_dir())?,
            objects: Vec::new(),
            harness: None,
            property: request
                .property
                .as_deref()
                .map(Property::read)
                .transpose()?,
            name: input,
            hash: String::new(),
            is_32_bit: false,
            validator: None,
            corpus: None,
            is_hurried: false,
            generated: None,
            library: None,
            patch: request.patch.as_deref().map(Patch::read).transpose()?,
            request,
        };
        let given = config.clone();
        let is_needed = program.build(kept, config)?;
        program.fit_length(&given, config)?;
        if program.request.functions.against.is_some() && program.request.resumed.is_none() {
            (config.limits.time).get_or_insert(function::fitting::LONGEST_COMPARISON);
        }
        program.add_validator(config);
        program.aim(given, config)?;
        Ok((is_needed || program.patch.is_some()).then_some(program))
    }

    /// Whether there is anything to do for this program.
    fn build(&mut self, kept: Option<PathBuf>, config: &mut Config) -> Result<bool> {
        let (request, scratch) = (&self.request, self.scratch.path());
        let has_sources = !request.sources.is_empty();
        embedded::unpack(embedded::HEADER, scratch)?;
        if has_sources && (kept.is_none() || request.builds_natively() || self.seeks_error()) {
            if request.functions.are_wanted() {
                let made = function::compile(
                    request,
                    config,
                    self.patch.as_ref(),
                    &self.clang()?,
                    scratch,
                )?;
                (self.objects, self.generated, self.library) =
                    (made.objects, made.text, made.library);
            } else {
                self.objects =
                    request
                        .sources
                        .compile(&self.clang()?, scratch, &request.entries())?;
            }
            config.checkpoints.sources = crate::dependencies::of(&self.objects, scratch);
        }
        let bitcode = match !has_sources && kept.is_none() && self.name == Path::new("-") {
            true => save_standard_input(scratch)?,
            false => self.name.clone(),
        };
        let symbols = match &kept {
            Some(module) => Symbols::of(module)?,
            None if has_sources => {
                (self.objects.iter()).fold(Symbols::default(), |mut all, one| {
                    all.add(&one.symbols);
                    all
                })
            }
            None => Symbols::of(&bitcode)?,
        };
        let linked = Harness::linked_into(&symbols);
        self.harness = linked.or_else(|| Harness::for_program(&symbols, request));
        self.check_harness(linked.is_some() && kept.is_none())?;
        self.check_entry(&symbols, config)?;
        self.is_32_bit = symbols.triple.starts_with('i');
        if self.harness == Some(Harness::Task) && self.name.is_file() {
            self.hash = task::hash_of(&self.name)?;
        }
        if has_sources {
            config.output.program_name = Some(self.shown_name());
            let needs = |part| symbols.undefined.iter().any(|name| name.contains(part));
            config.libraries.libcxx |= needs(LIBCXX_NAMESPACE);
            config.libraries.ubsan_runtime |= needs("__ubsan_handle_");
        }

        let has_registers =
            symbols.undefined.contains(DEFINES_REGISTERS) && config.module.fixed_objects_change;
        if (self.harness.is_some() || has_registers) && !config.output.are_kept_tests_chosen {
            // Harnesses and tasks have millions of paths, and their tests are wanted for coverage
            // and bugs.
            config.output.only_covering_new = true;
        }
        let mut start = fuzzer::Start::default();
        if self.harness == Some(Harness::Fuzzer) {
            let bitcode = (!has_sources).then_some(&*bitcode);
            let module = || match (&kept, bitcode.filter(|_| linked.is_some())) {
                (Some(module), _) => Ok(module.clone()),
                (None, Some(module)) => Ok(module.to_owned()),
                (None, None) => self.link_for_any_input(bitcode, &symbols.triple),
            };
            (self.corpus, start) = Corpus::open(request, config, scratch, module)?;
        } else {
            let directories = request
                .fuzzing
                .seed_directories(request.resumed.is_some())?;
            config.seeding.directories.extend_from_slice(directories);
        }
        let property = self.property.as_ref();
        let configure =
            |harness: Harness| harness.configure(request, property, start, config, scratch);
        let macros = self.harness.map(configure).transpose()?.unwrap_or_default();
        let missing = self.harness.filter(|_| linked.is_none());
        if let Some(module) = kept {
            config.module.input = module;
        } else if has_sources || missing.is_some() {
            let compile = |harness: Harness| {
                harness.compile(&self.clang()?, &symbols.triple, &macros, scratch)
            };
            let harness = missing.map(compile).transpose()?;
            let library = firmware::library(&symbols.triple, &self.clang()?, scratch)?;
            let runtime = Vec::from_iter(harness.iter().chain(&library).map(PathBuf::as_path));
            self.link((!has_sources).then_some(&bitcode), &runtime, config)?;
        }
        Ok(has_sources || self.harness.is_some())
    }

    /// The first source that the user named, or else the file that the program starts in.
    fn shown_name(&self) -> PathBuf {
        let has_entry = |object: &&Object| {
            let mut entries = self.request.entries().into_iter();
            entries.any(|name| object.symbols.defines(name))
        };
        let starting = self.objects.iter().find(has_entry).map(|it| &it.unit.file);
        let named = self.request.sources.files.first();
        named.or(starting).unwrap_or(&self.name).clone()
    }

    fn seeks_error(&self) -> bool {
        (self.property.as_ref()).is_some_and(|property| property.goal == Goal::ErrorCall)
    }

    /// Has the run look for a test that gcc's build replays, if gcc can be given the whole task.
    fn add_validator(&mut self, config: &mut Config) {
        if !self.seeks_error() || self.objects.is_empty() || self.objects.iter().any(is_bitcode) {
            return;
        }
        let replayer = Replayer::find(&self.request);
        let confined = replayer.and_then(|replayer| replayer.check_sandbox().map(|()| replayer));
        let validator = confined.map(|replayer| {
            Arc::new(GccValidator::new(
                self.objects
                    .iter()
                    .map(|object| object.unit.clone())
                    .collect(),
                GivenFlags::sort(&self.request.sources.flags).linking,
                self.is_32_bit,
                self.scratch.path(),
                replayer,
            ))
        });
        match validator {
            Ok(validator) => {
                config.limits.validator = Some(validator.clone());
                self.validator = Some(validator);
            }
            Err(error) => note(format_args!("the test is not checked with gcc: {error}")),
        }
    }

    /// Links the compiled sources, or else the user's `bitcode`, with the harness.
    fn link(&self, bitcode: Option<&Path>, runtime: &[&Path], config: &mut Config) -> Result {
        let compiled = self.objects.iter().map(|object| &*object.bitcode);
        let parts = Vec::from_iter(compiled.chain(bitcode));
        config.module.input = self.scratch.path().join(BUILT_MODULE);
        let combined = match bitcode.is_some() || self.objects.iter().any(is_bitcode) {
            true => combine(&parts, runtime.iter().copied())?,
            false => combine_compiled(&parts, runtime)?,
        };
        for warning in combined.warnings {
            klee_support::say(format_args!("WARNING: {warning}"));
        }
        files::write(&config.module.input, combined.module)?;
        // A compiler's output goes to the current directory, and not among the sources.
        let beside = bitcode.map_or(Path::new(BUILT_MODULE), |_| &self.name);
        config.module.made_for = Some(beside.to_owned());
        config.cache = files::code_cache();
        Ok(())
    }

    /// Gives a module whose libFuzzer harness has no limit on the length of its input.
    fn link_for_any_input(&self, bitcode: Option<&Path>, triple: &str) -> Result<PathBuf> {
        let (macros, scratch) = ([fuzzer::one_band(u32::MAX)], self.scratch.path());
        let harness = Harness::Fuzzer.compile(&self.clang()?, triple, &macros, scratch)?;
        let compiled = self.objects.iter().map(|object| &*object.bitcode);
        let parts = Vec::from_iter(compiled.chain(bitcode));
        let module = scratch.join("any-input.bc");
        files::write(&module, combine(&parts, [&*harness])?.module)?;
        Ok(module)
    }

    fn check_entry(&self, symbols: &Symbols, config: &Config) -> Result {
        let request = &self.request;
        let is_main_due =
            !request.sources.is_empty() && request.entry.is_none() && self.harness.is_none();
        if is_main_due && !symbols.defines("main") && config.module.libraries.is_empty() {
            return Err(DriverError::NoEntry(format!(
                "main or {FUZZER_ENTRY}; add a harness, or give --entry-point or --function"
            )));
        }
        Ok(())
    }

    /// `is_settled` says that the user gave a module with its harness linked in.
    fn check_harness(&self, is_settled: bool) -> Result {
        let request = &self.request;
        let has_length = request.lengths.max.is_some();
        let option = request.fuzzing.option_for_a_harness();
        if let Some(option) = option.filter(|_| !self.is_fuzzed()) {
            return Err(DriverError::Usage(format!(
                "{option} needs a program that starts at {FUZZER_ENTRY}"
            )));
        }
        let problem = if is_settled && (has_length || self.property.is_some()) {
            "this module has its harness already, so --max-len and --property-file cannot change it"
        } else if has_length && !self.is_fuzzed() && !request.functions.are_wanted() {
            "--max-len needs a program that starts at LLVMFuzzerTestOneInput"
        } else if request.export.is_some() && self.objects.iter().any(is_bitcode) {
            "--export-tests needs the source of every file, since a C compiler takes no bitcode"
        } else if request.export.is_some() && !request.companions.is_empty() {
            "--export-tests builds one program, so it does not go with --program or --plugin"
        } else {
            return Ok(());
        };
        Err(DriverError::Usage(problem.into()))
    }

    fn clang(&self) -> Result<Clang> {
        Clang::find(self.request.clang.as_deref())
    }

    /// Whether it starts at a libFuzzer harness.
    pub fn is_fuzzed(&self) -> bool {
        self.harness == Some(Harness::Fuzzer)
    }

    /// Whether [`finish`](Self::finish) does anything.
    pub fn needs_results(&self) -> bool {
        self.harness.is_some() || self.request.builds_natively() || self.patch.is_some()
    }

    /// Gives up `--confirm` and `--export-tests`, for a user who has interrupted the run and will
    /// not wait for a native build.
    pub fn skip_native_runs(&mut self) {
        if self.request.builds_natively() {
            crate::note("after Ctrl-C nothing is built natively; the resumed run will do that");
        }
        (self.request.confirm, self.request.export) = (false, None);
        self.is_hurried = true;
    }

    fn natives<'a>(&'a self, entry: Option<&'a str>) -> Result<Natives<'a>> {
        Ok(Natives {
            request: &self.request,
            clang: Natives::clang_for(&self.request, &self.objects)?,
            replayer: Replayer::find(&self.request)?,
            objects: &self.objects,
            harness: self.harness,
            entry,
            link_flags: GivenFlags::sort(&self.request.sources.flags).linking,
            scratch: self.scratch.path(),
        })
    }

    /// Exports the run's tests in the forms that are due, and confirms its findings.
    pub fn finish(&mut self, summary: &mut Summary) -> Result {
        if !self.needs_results() {
            return Ok(());
        }
        let (request, directory) = (&self.request, &summary.output_directory);
        if let Some((name, text)) = &self.generated {
            files::write(&directory.join(name), text)?;
            functions::leave_harness_out_of_coverage(directory)?;
        }
        if let Some(patch) = &self.patch {
            patch.report(summary, std::slice::from_ref(directory))?;
        }
        let tests = results::tests_in(directory, &summary.findings)?;
        match self.harness {
            Some(Harness::Fuzzer) if !tests.is_empty() => fuzzer::export(&tests, directory)?,
            Some(Harness::Task) => self.task().export(&tests, directory)?,
            Some(Harness::Fuzzer | Harness::Function) | None => {}
        }
        if let Some(prefix) = &request.fuzzing.artifact_prefix {
            corpus::write_artifacts(&tests, prefix)?;
        }
        if let Some(corpus) = &mut self.corpus {
            corpus.add(&tests, self.is_hurried);
        }
        if !request.builds_natively() {
            return Ok(());
        }
        let natives = self.natives(request.entry.as_deref())?;
        if request.confirm {
            confirm::confirm(&natives, &mut summary.findings, directory)?;
        }
        if let Some(suite) = &request.export {
            regression::export(&natives, &tests, suite)?;
        }
        Ok(())
    }

    fn task(&self) -> Task<'_> {
        Task {
            property: self.property.as_ref(),
            file: &self.name,
            hash: &self.hash,
            is_32_bit: self.is_32_bit,
            validated: self
                .validator
                .as_ref()
                .and_then(|validator| validator.choice()),
        }
    }
}

/// The module is read twice, which a pipe does not allow.
fn save_standard_input(scratch: &Path) -> Result<PathBuf> {
    let path = scratch.join("stdin");
    let copied = File::create(&path).and_then(|mut to| io::copy(&mut io::stdin(), &mut to));
    copied.or_cannot("read", "standard input")?;
    Ok(path)
}

fn is_bitcode(object: &Object) -> bool {
    object.unit.language == Language::Bitcode
}
