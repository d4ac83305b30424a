//! Builds the program natively, with what it takes to feed it a test.

mod bitcode;
pub(crate) mod companions;
mod replayer;
mod stubs;

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use self::replayer::Replayer;
use crate::clang::Clang;
use crate::embedded::{self, Embedded};
use crate::error::{DriverError, OrCannot, Result};
use crate::harness::Harness;
use crate::program::LIBCXX_NAMESPACE;
use crate::sources::{Language, Object, Unit};
use crate::{Request, files, parallel};

/// With `--gc-sections`, code that nothing calls may refer to files that were not given.
const SECTIONS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];
const LINK_FLAGS: [&str; 3] = ["-Wl,--gc-sections", "-pthread", "-lm"];
/// The engine computes floats without the x87's excess precision.
const FLAGS_32_BIT: [&str; 3] = ["-m32", "-msse2", "-mfpmath=sse"];

/// What native builds of one program have in common.
pub(crate) struct Natives<'a> {
    pub request: &'a Request,
    pub clang: Clang,
    pub replayer: Replayer,
    pub objects: &'a [Object],
    pub harness: Option<Harness>,
    pub entry: Option<&'a str>,
    pub link_flags: Vec<OsString>,
    /// Holds `include/klee/klee.h`.
    pub scratch: &'a Path,
}

/// The steps of a build, for any compiler.
pub(crate) struct Recipe {
    pub program: Vec<Unit>,
    pub support: Vec<Unit>,
    pub link_flags: Vec<OsString>,
}

impl Recipe {
    pub fn has_cxx(&self) -> bool {
        (self.program.iter()).any(|unit| unit.language == Language::Cxx)
    }
}

/// What one build adds to the recipe.
#[derive(Default)]
pub(crate) struct Instruments<'a> {
    /// The flags for every file and the link.
    pub everywhere: &'a [&'a str],
    /// The flags for the program's own files.
    pub program: &'a [&'a str],
    pub support: &'a [&'a str],
    /// If there are any of these flags, the program's own files are preprocessed with them and not
    /// with the others.
    pub preprocessing: &'a [&'a str],
    pub linking: &'a [&'a str],
    pub extra_files: &'a [Embedded],
    /// Whether a function that nothing defines ends the native run, and not the build. An extra
    /// file must then define `__klee_call_undefined`.
    pub stubs_undefined: bool,
    /// Whether the build is a library, which finds the replay's functions in the program that loads it.
    pub is_plugin: bool,
}

impl Natives<'_> {
    /// The compiler that can build `objects`.
    pub fn clang_for(request: &Request, objects: &[Object]) -> Result<Clang> {
        let units = objects.iter().map(|object| &object.unit);
        let given = units.filter(|unit| unit.language == Language::Bitcode);
        Clang::for_bitcode(request.clang.as_deref(), given.map(Unit::path))
    }

    /// Whether the program itself takes inputs through `klee.h`, or calls it otherwise.
    pub fn uses_header(&self) -> bool {
        let mut needed = (self.objects.iter()).flat_map(|object| &object.symbols.undefined);
        self.harness == Some(Harness::Task) || needed.any(|name| name.starts_with("klee_"))
    }

    /// Writes the `support` files, and what else the entry function needs, under `root`.
    pub fn recipe(&self, mut support: Vec<Embedded>, root: &Path) -> Result<Recipe> {
        let mut triples = self.objects.iter().map(|object| &object.symbols.triple);
        if let Some(triple) = triples.find(|it| crate::firmware::architecture(it).is_embedded()) {
            return Err(DriverError::NoNativeBuild(format!(
                "the program is compiled for {triple}"
            )));
        }
        let given = || self.objects.iter().flat_map(|object| &object.unit.flags);
        let target: &[_] = match given().any(|flag| flag == "-m32") {
            true => &FLAGS_32_BIT,
            false => &[],
        };
        let is_fuzzer = self.harness == Some(Harness::Fuzzer);
        let other_entry = self.entry.filter(|entry| *entry != "main" && !is_fuzzer);
        let program = self.objects.iter().map(|object| {
            let mut unit = object.unit.clone();
            unit.flags
                .extend(target.iter().chain(&SECTIONS).map(OsString::from));
            if object.symbols.defines("main") && (is_fuzzer || other_entry.is_some()) {
                unit.flags.push("-Dmain=klee_unused_main".into());
            }
            unit
        });

        let mut flags: Vec<_> = target.iter().map(OsString::from).collect();
        flags.extend(["-I", "include", "-DKLEE_NATIVE"].map(OsString::from));
        if let Some(entry) = other_entry {
            support.push(embedded::ENTRY);
            flags.push(format!("-DKLEE_ENTRY={entry}").into());
        }
        let support = support.into_iter().map(|files| {
            embedded::unpack(files, root)?;
            Ok(Unit {
                directory: root.to_owned(),
                file: files[0].0.into(),
                language: Language::C,
                flags: flags.clone(),
                expanded: None,
            })
        });

        let is_sanitizer = |flag: &&OsString| flag.as_bytes().starts_with(b"-fsanitize=");
        let mut link_flags: Vec<_> = given().filter(is_sanitizer).cloned().collect();
        link_flags.sort();
        link_flags.dedup();
        link_flags.extend(self.link_flags.iter().cloned());
        link_flags.extend(target.iter().chain(&LINK_FLAGS).map(OsString::from));
        Ok(Recipe {
            program: program.collect(),
            support: support.collect::<Result<_>>()?,
            link_flags,
        })
    }

    /// Has the link take the C++ library that the program needs, if any.
    fn cxx_flags(&self, recipe: &Recipe) -> &'static [&'static str] {
        let needed = || (self.objects.iter()).flat_map(|object| &object.symbols.undefined);
        let is_cxx = |name: &String| name.starts_with("_Z") || name.starts_with("__gxx_");
        let asks_for_gnu = |unit: &Unit| unit.flags.iter().any(|it| it == "-stdlib=libstdc++");
        if recipe.program.iter().any(asks_for_gnu) {
            &["--driver-mode=g++"]
        } else if recipe.has_cxx() || needed().any(|name| name.contains(LIBCXX_NAMESPACE)) {
            &["--driver-mode=g++", "-stdlib=libc++"]
        } else if needed().any(is_cxx) {
            &["--driver-mode=g++"]
        } else {
            &[]
        }
    }

    /// Gives an executable that takes its inputs from the test that `KTEST_FILE` names.
    pub fn build(&self, instruments: &Instruments) -> Result<PathBuf> {
        let directory = tempfile::tempdir_in(self.scratch);
        let directory = directory.or_cannot("write in", self.scratch)?.keep();
        let replay = (!instruments.is_plugin).then_some(embedded::REPLAY);
        let support = (replay.into_iter().chain(self.harness.map(Harness::files)))
            .chain(instruments.extra_files.iter().copied());
        let recipe = self.recipe(support.collect(), self.scratch)?;

        let with = |flags| move |unit| (unit, flags);
        let units: Vec<_> = (recipe.program.iter().map(with(instruments.program)))
            .chain(recipe.support.iter().map(with(instruments.support)))
            .collect();
        let object = |index: usize| directory.join(format!("{index}.o"));
        let outcomes = parallel::map(&units, |index, (unit, flags)| {
            let defaults = ["-g", "-w", "-idirafter"].map(OsString::from);
            let defaults = [&defaults[..], &[self.scratch.join("include").into()]].concat();
            let mut unit = (*unit).clone();
            if unit.language == Language::Bitcode {
                let text = object(index).with_extension("ll");
                unit = bitcode::prepare(&self.clang, &unit, instruments.everywhere, &text)?;
            }
            if index < recipe.program.len()
                && !instruments.preprocessing.is_empty()
                && unit.language != Language::Bitcode
                && unit.expanded.is_none()
            {
                let text = object(index).with_extension(if unit.language == Language::Cxx {
                    "ii"
                } else {
                    "i"
                });
                let mut command = unit.command(&self.clang, &defaults, &text);
                let outcome = self.clang.run(
                    command
                        .args(["-E", "-O0"])
                        .args(instruments.preprocessing)
                        .args(*flags),
                )?;
                if !outcome.succeeded {
                    return Ok(outcome);
                }
                unit = unit.with_expanded_text(text);
            }
            let mut command = unit.command(&self.clang, &defaults, &object(index));
            // The optimiser may remove the very operation that is at fault.
            command.arg("-O0").args(instruments.everywhere).args(*flags);
            self.clang.run(&mut command)
        });
        for outcome in outcomes {
            let outcome = outcome?;
            if !outcome.succeeded {
                outcome.show();
                return Err(DriverError::NativeBuild("see the compiler's errors above"));
            }
        }

        let executable = directory.join("program");
        let link = |stubs: Option<&Path>| {
            let mut link = self.clang.command();
            link.env("LC_ALL", "C").args(self.cxx_flags(&recipe));
            link.args((0..units.len()).map(object));
            if let Some(stubs) = stubs {
                link.args(["-x", "c"]).arg(stubs).args(["-x", "none"]);
            }
            link.args(instruments.everywhere).args(instruments.linking);
            link.args(&recipe.link_flags);
            self.clang.run(
                link.args(["-Wl,--no-demangle", "-w", "-o"])
                    .arg(&executable),
            )
        };
        let mut outcome = link(None)?;
        if !outcome.succeeded
            && instruments.stubs_undefined
            && let Some(stubs) = stubs::source(self.objects, &outcome.text())
        {
            let file = directory.join("stubs.c");
            files::write(&file, stubs)?;
            outcome = link(Some(&file))?;
        }
        if !outcome.succeeded {
            outcome.show();
            return Err(DriverError::NativeBuild(
                "give klee the missing files or libraries (-lz); \
                 the sanitizers' are in the package libclang-rt-19-dev",
            ));
        }
        (0..units.len()).for_each(|index| _ = fs::remove_file(object(index)));
        Ok(executable)
    }
}
