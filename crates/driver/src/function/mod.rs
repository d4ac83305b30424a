//! Checks functions that have no harness: one, two versions of one, or all of a library.
//!
//! Invariant: the harness is ordinary source text in the place of the file that it includes. So
//! everything that works for a harness of the user's works for it too.

mod omitting;
mod survey;
mod text;

mod abridging;
mod assembly;
mod revision;

mod against;
mod direct;
mod library;
mod report;

pub(crate) mod fitting;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use klee_core::Config;
use klee_module::Architecture;

use self::assembly::Assembly;
pub(crate) use self::direct::{CHOICE, DirectHarness, call_directly};
pub(crate) use self::library::{Check, Library, USUAL_TIME};
pub(crate) use self::report::{Outcomes, doubt_bugs};
pub(crate) use self::revision::{Checkout, git};
pub(crate) use self::survey::{Survey, Workshop, near_names};
use crate::Request;
use crate::clang::Clang;
use crate::error::{DriverError, Result};
use crate::patch::Patch;
use crate::sources::Object;

/// Which functions to check, and for which arguments.
#[derive(Clone, Debug)]
pub struct Functions {
    /// The one function, as `[FILE:]NAME[(TYPES)]`.
    pub name: Option<String>,
    pub are_all_wanted: bool,
    /// Preconditions, in the language of the source.
    pub assumptions: Vec<String>,
    /// A source file with the new version, or a git revision with the old one.
    pub against: Option<OsString>,
    /// How many pointers in a row are followed from an argument.
    pub max_links: u32,
    pub harness_file: Option<PathBuf>,
    /// The longest string or array, where trials have lowered it.
    pub fitted_length: Option<u32>,
}

impl Default for Functions {
    fn default() -> Self {
        Self {
            name: None,
            are_all_wanted: false,
            assumptions: Vec::new(),
            against: None,
            max_links: 3,
            harness_file: None,
            fitted_length: None,
        }
    }
}

#[derive(Clone, Copy)]
struct Sizes {
    length: u32,
    /// The length of an array that has none. It does not shrink with `length`, so that a test of a
    /// fitted run suits the usual harness too.
    guess: u32,
    depth: u32,
}

/// A program with its generated harnesses.
#[derive(Default)]
pub(crate) struct Harnessed {
    pub objects: Vec<Object>,
    /// The name and the text of the harness, for the run's directory.
    pub text: Option<(&'static str, String)>,
    pub library: Option<Library>,
}

impl Harnessed {
    /// A program with the harness of one function.
    fn of_one(objects: Vec<Object>, text: Option<String>, is_cxx: bool) -> Self {
        let name = if is_cxx { "harness.cpp" } else { "harness.c" };
        Self {
            objects,
            text: text.map(|text| (name, text)),
            library: None,
        }
    }
}

impl Functions {
    /// The longest string or array, unless `--max-len` is given.
    pub const DEFAULT_LENGTH: u32 = 16;

    pub(crate) fn are_wanted(&self) -> bool {
        self.name.is_some() || self.are_all_wanted
    }

    /// A request for Rust has sources only if a port is compared with them.
    pub(crate) fn check(&self, request: &Request, is_rust: bool) -> Result {
        let has_details =
            !self.assumptions.is_empty() || self.against.is_some() || self.harness_file.is_some();
        let unfit = self
            .assumptions
            .iter()
            .find(|it| !request.sources.is_empty() && !text::is_one_expression(it));
        let problem = if has_details && self.name.is_none() {
            "--assume, --against and --save-harness need --function".into()
        } else if !self.are_wanted() {
            return Ok(());
        } else if self.name.is_some() && self.are_all_wanted {
            "give either --function or --all-functions".into()
        } else if request.sources.is_empty() && !is_rust {
            "a harness is written from source files or compile commands, and not from bitcode"
                .into()
        } else if request.entry.is_some() || request.property.is_some() {
            "--entry-point and --property-file do not go with a generated harness".into()
        } else if request.export.is_some() {
            "--export-tests needs a harness that stays; use --save-harness, and run that".into()
        } else if self.are_all_wanted && request.resumed.is_some() {
            "--resume is for one function, and not for --all-functions".into()
        } else if let Some(text) = unfit {
            format!("--assume needs one expression on one line, which {text:?} is not")
        } else if let Some(file) = self
            .harness_file
            .as_ref()
            .filter(|it| it.exists() && request.resumed.is_none())
        {
            format!(
                "{} exists, and --save-harness does not replace a file",
                file.display()
            )
        } else {
            return Ok(());
        };
        Err(DriverError::Usage(problem))
    }
}

/// Compiles the sources with the harnesses that `request` asks for.
pub(crate) fn compile(
    request: &Request,
    config: &Config,
    patch: Option<&Patch>,
    clang: &Clang,
    scratch: &Path,
) -> Result<Harnessed> {
    let (wanted, workshop) = (
        &request.functions,
        Workshop {
            sources: &request.sources,
            clang,
            scratch,
        },
    );
    let longest = request.lengths.max.unwrap_or(Functions::DEFAULT_LENGTH);
    let sizes = Sizes {
        length: wanted.fitted_length.unwrap_or(longest),
        guess: longest,
        depth: wanted.max_links,
    };
    let Some(name) = &wanted.name else {
        return library::compile(workshop, config, sizes, patch);
    };
    if let Some(other) = &wanted.against {
        return against::compile(workshop, config, sizes, request, (name, other));
    }
    let (survey, position) = workshop.find(name)?;
    let (function, provided) = (
        &survey.api.functions[position],
        provided_symbols(&survey, workshop, config)?,
    );
    let mut assembly = Assembly::new(&survey, sizes, &provided);
    let mut call = assembly.call(function, &wanted.assumptions);
    assembly.add_variables(&mut call);
    let written = assembly
        .writer(function.unit)
        .define_check("klee_check", &call)
        .map_err(|it| cannot_check(name, &it))?;
    assembly.add_stubs(
        function.unit,
        &survey.reach(call.reached.into_iter().chain(written.constructors)),
    );
    assembly
        .writer(function.unit)
        .add("int main(void) {\n  klee_check();\n  return 0;\n}\n".into());
    let (objects, mut texts) = assembly.build(workshop, &[], wanted.harness_file.as_deref())?;
    let text = texts.remove(&function.unit);
    Ok(Harnessed::of_one(
        objects,
        text,
        survey.is_cxx(function.unit),
    ))
}

pub(crate) fn cannot_check(name: &str, problem: &str) -> DriverError {
    DriverError::Usage(format!("cannot write a harness for {name}: {problem}"))
}

/// The symbols that need no stub.
fn provided_symbols(
    survey: &Survey,
    workshop: Workshop,
    config: &Config,
) -> Result<BTreeSet<String>> {
    let triple = survey.objects.first().map_or("", |it| &it.symbols.triple);
    let architecture: Architecture = crate::firmware::architecture(triple);
    let mut names = klee_core::provided_symbols(config, architecture)?;
    if let Some(library) = crate::firmware::library(triple, workshop.clang, workshop.scratch)? {
        names.extend(klee_module::combine::Symbols::of_trusted(&library)?.weak);
    }
    Ok(names)
}
