//! Puts harnesses in the place of the files that they include, with stubs for what nothing defines.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use klee_module::interface::Function;

use super::Sizes;
use super::omitting::without_faulty_checks;
use super::survey::{Survey, Workshop};
use super::text::{Call, Role, Writer};
use crate::clang::Outcome;
use crate::error::{DriverError, OrCannot, Result};
use crate::sources::{Language, Object, Unit};
use crate::{files, parallel};

/// What starts so belongs to the compiler, to its libraries or to the engine.
const RESERVED: [&str; 12] = [
    "klee_",
    "__klee_",
    "__cxa_",
    "__gxx_",
    "_Unwind_",
    "__asan_",
    "__ubsan_",
    "__sanitizer_",
    "_ZT",
    "_ZNSt",
    "_ZNKSt",
    "_ZSt",
];

/// The harnesses of one program, while they are written.
pub(super) struct Assembly<'a> {
    pub survey: &'a Survey,
    sizes: Sizes,
    /// The symbols that a library or the engine defines.
    provided: &'a BTreeSet<String>,
    writers: BTreeMap<usize, Writer<'a>>,
    stubbed: BTreeSet<&'a str>,
    pub compares: bool,
    pub prefers_constructors: bool,
}

impl<'a> Assembly<'a> {
    pub fn new(survey: &'a Survey, sizes: Sizes, provided: &'a BTreeSet<String>) -> Self {
        Self {
            survey,
            sizes,
            provided,
            writers: BTreeMap::new(),
            stubbed: BTreeSet::new(),
            compares: false,
            prefers_constructors: false,
        }
    }

    /// The text that follows this file.
    pub fn writer(&mut self, unit: usize) -> &mut Writer<'a> {
        self.writers.entry(unit).or_insert_with(|| {
            let mut writer =
                Writer::new(&self.survey.api, unit, self.survey.is_cxx(unit), self.sizes);
            (writer.compares, writer.prefers_constructors) =
                (self.compares, self.prefers_constructors);
            writer.doubts_lengths = self.prefers_constructors;
            writer
        })
    }

    pub fn call(&self, function: &'a Function, assumptions: &'a [String]) -> Call<'a> {
        Call {
            function,
            model: function,
            role: Role::Only,
            assumptions,
            reached: self.survey.reach([function.symbol.clone()]),
            prologue: Vec::new(),
            epilogue: Vec::new(),
            unchecked: Vec::new(),
        }
    }

    fn is_missing(&self, symbol: &str) -> bool {
        let mut objects = self.survey.objects.iter();
        !self.provided.contains(symbol)
            && !RESERVED.iter().any(|start| symbol.starts_with(start))
            && !objects.any(|it| it.symbols.defines(symbol) || it.symbols.optional.contains(symbol))
    }

    /// The symbols of the `reached` functions that a library defines, and not the program or a stub.
    pub fn library_calls(&self, reached: &BTreeSet<String>) -> BTreeSet<&'a str> {
        let functions = &self.survey.api.functions;
        let is_own = |symbol| (functions.iter()).any(|it| it.is_defined && it.symbol == symbol);
        let called = functions.iter().filter(|it| {
            reached.contains(&it.symbol)
                && (it.is_system || !self.is_missing(&it.symbol))
                && !is_own(it.symbol.as_str())
        });
        called.map(|it| it.symbol.as_str()).collect()
    }

    /// Defines the `reached` functions that nothing does, and gives their number. One that a system
    /// header declares is some library's, whose behaviour is not guessed.
    pub fn add_stubs(&mut self, unit: usize, reached: &BTreeSet<String>) -> u32 {
        let declared = self
            .survey
            .api
            .functions
            .iter()
            .filter(|it| !it.is_defined && reached.contains(&it.symbol));
        let mut best = BTreeMap::<&str, &Function>::new();
        let rank = |it: &Function| (it.file.is_some(), it.unit == unit);
        for function in declared.filter(|it| self.is_missing(&it.symbol)) {
            let known = best.entry(&function.symbol).or_insert(function);
            *known = std::cmp::max_by_key(*known, function, |it| rank(it));
        }
        best.retain(|_, function| !function.is_system);
        for (symbol, function) in &best {
            if self.stubbed.insert(symbol) {
                self.writer(unit).define_stub(function);
            }
        }
        best.len() as u32
    }

    /// Defines the variables that the call reaches and nothing defines, if they hold no pointers.
    /// Gives the name and size of each, in the order of their symbols.
    pub fn add_variables(&mut self, call: &mut Call) -> Vec<String> {
        let variables = self.survey.api.variables.iter();
        let mut declared = Vec::from_iter(
            variables.filter(|it| !it.is_defined && call.reached.contains(&it.symbol)),
        );
        declared.sort_by_key(|it| &it.symbol);
        let mut defined = Vec::new();
        for variable in declared {
            if let Some(bytes) = variable
                .plain_bytes
                .filter(|_| self.is_missing(&variable.symbol))
                && self.stubbed.insert(&variable.symbol)
            {
                self.writer(call.function.unit)
                    .define_variable(variable, bytes, call);
                defined.push(format!("{} of {bytes} bytes", variable.name));
            }
        }
        defined
    }

    /// Gives the program's objects, and the text of each harness by its unit. `flags` go to every file.
    pub fn build(
        mut self,
        workshop: Workshop,
        flags: &[OsString],
        saved_as: Option<&Path>,
    ) -> Result<(Vec<Object>, BTreeMap<usize, String>)> {
        let (mut units, mut texts) = (Vec::new(), BTreeMap::new());
        for (number, object) in self.survey.objects.iter().enumerate() {
            let mut unit = object.unit.clone();
            if unit.language != Language::Bitcode {
                unit.flags.extend_from_slice(flags);
            }
            if let Some(writer) = self.writers.remove(&number) {
                let source = unit.path();
                let text = writer.into_file(&includable(&source)?);
                let directory = tempfile::TempDir::with_prefix_in(
                    crate::harness::GENERATED_PREFIX,
                    workshop.scratch,
                )
                .or_cannot("write in", workshop.scratch)?
                .keep();
                unit.file = directory.join(if unit.language == Language::Cxx {
                    "harness.cpp"
                } else {
                    "harness.c"
                });
                (unit.expanded, unit.language) =
                    (None, Language::of(&unit.file).expect("it has a suffix"));
                unit.flags.push("-w".into());
                unit.flags
                    .extend((unit.language == Language::Cxx).then(|| "-fno-access-control".into()));
                files::write(&unit.file, &text)?;
                texts.insert(
                    number,
                    match saved_as {
                        Some(file) => text.replacen(
                            &includable(&source)?,
                            &includable(&beside(&source, file))?,
                            1,
                        ),
                        None => text,
                    },
                );
            } else if object.symbols.defines("main") {
                unit.flags
                    .push(format!("-Dmain=klee_unused_main{number}").into());
            }
            units.push((unit, object));
        }
        if let Some((file, text)) = saved_as.zip(texts.values().next()) {
            files::write(file, text)?;
        }
        let objects = parallel::map(&units, |_, (unit, object)| match *unit == object.unit {
            true => Ok(Ok(Object::clone(object))),
            false => compile(unit, workshop),
        });
        let checked = objects.into_iter().zip(&units).map(|(object, (_, source))| {
            object?.map_err(|outcome| {
                outcome.show();
                let file = source.unit.file.display();
                DriverError::Compile(format!("the harness for {file}; check each --assume, or mend it after --save-harness"))
            })
        });
        Ok((checked.collect::<Result<_>>()?, texts))
    }
}

/// A harness with several checks loses those that do not compile.
fn compile(unit: &Unit, workshop: Workshop) -> Result<std::result::Result<Object, Outcome>> {
    loop {
        let compiled =
            (workshop.sources).compile_one(unit.clone(), workshop.clang, workshop.scratch, true)?;
        let failure = compiled.as_ref().err();
        let shorter = failure
            .filter(|_| crate::harness::is_generated(&unit.file))
            .and_then(|it| {
                let text = std::fs::read_to_string(&unit.file).ok()?;
                without_faulty_checks(&text, &unit.file, &String::from_utf8_lossy(&it.diagnostics))
            });
        match shorter {
            Some(text) => files::write(&unit.file, text)?,
            None => return Ok(compiled),
        }
    }
}

/// The path of `source` from the directory of `file`.
fn beside(source: &Path, file: &Path) -> std::path::PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let directory = files::resolve(file.parent().unwrap_or(&file));
    pathdiff::diff_paths(source, directory).unwrap_or_else(|| source.to_owned())
}

/// An `#include` line has no escapes.
fn includable(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .filter(|text| !text.contains(['"', '\n', '\r']) && !text.contains("??"));
    (text.map(String::from)).ok_or_else(|| {
        DriverError::malformed(path, "a harness cannot include a file with such a name")
    })
}
