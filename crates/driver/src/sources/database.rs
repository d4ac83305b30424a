//! Reads a `compile_commands.json`.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use glob::Pattern;
use klee_support::text;
use serde_json::Value;

use super::flags::BuildFlags;
use super::links::Links;
use super::machine::Machine;
use super::precompiled::replace_precompiled_headers;
use super::step::Step;
use super::unit::{Language, Unit};
use super::words::{expand, split};
use crate::error::{DriverError, OrCannot, Result};
use crate::{files, firmware, note};

const USUAL_NAME: &str = "compile_commands.json";

/// A compilation database, and which of its files may be used.
#[derive(Clone, Debug, Default)]
pub struct Database {
    /// The file, or the directory that holds it.
    pub path: PathBuf,
    /// If there are any of these patterns, a file must match one.
    pub only: Vec<String>,
    pub except: Vec<String>,
    /// The programs, libraries or object files that are meant where several could be.
    pub targets: Vec<PathBuf>,
    /// The build's flags that the user has agreed to do without.
    pub ignored_flags: Vec<String>,
}

/// One command of the database.
pub(super) struct Entry {
    pub directory: PathBuf,
    pub file: PathBuf,
    /// `None` for a header, assembly and other languages.
    pub language: Option<Language>,
    pub output: Option<PathBuf>,
    pub flags: BuildFlags,
    pub machine: Machine,
    pub compiler: Option<PathBuf>,
}

impl Database {
    /// Gives the build's steps and links. `given` are the user's own flags for the compiler.
    pub(super) fn read(&self, given: &[OsString]) -> Result<(Vec<Step>, Links)> {
        let mut entries = self.entries()?;
        replace_precompiled_headers(&mut entries);
        let links = Links::of(&entries, &self.targets)?;
        let (mut steps, mut dropped) = (Vec::<Step>::new(), BTreeSet::new());
        for entry in entries.into_iter().filter(|entry| !entry.is_header()) {
            steps.push(self.step(entry, given, &mut dropped));
        }
        if !dropped.is_empty() {
            let dropped = Vec::from_iter(dropped).join(" ");
            note(format_args!("ignoring these flags of the build: {dropped}"));
        }
        let made: BTreeSet<_> = steps.iter().flat_map(|step| step.outputs.clone()).collect();
        let prebuilt = links.objects().filter(|object| !made.contains(*object));
        steps.extend(
            BTreeSet::from_iter(prebuilt)
                .into_iter()
                .map(|object| Step::prebuilt(object)),
        );
        Ok((steps, links))
    }

    /// Adds the flags that are left out, and are no obstacle, to `dropped`.
    fn step(&self, entry: Entry, given: &[OsString], dropped: &mut BTreeSet<String>) -> Step {
        let BuildFlags {
            mut kept,
            tuning,
            mut unknown,
            ..
        } = entry.flags;
        dropped.extend(tuning);
        let is_retargeted = given
            .iter()
            .any(|flag| flag.as_bytes().starts_with(b"--target="));
        let mut obstacle = None;
        match entry.machine {
            Machine::Host => {}
            Machine::I386 => kept.insert(0, "-m32".into()),
            Machine::Other(name)
                if !is_retargeted
                    && let Some(own) = firmware::flags_of_cross_compiler(
                        &name,
                        entry.compiler.as_deref(),
                        &kept,
                    ) =>
            {
                kept.splice(..0, own);
            }
            Machine::Other(_) if firmware::target_in(given).is_some() => {}
            Machine::Other(name) => {
                let is_for_machine = |flag: &[u8]| flag.starts_with(b"-m");
                dropped.extend(unknown.extract_if(.., |flag| is_for_machine(flag.as_bytes())));
                let own = kept.extract_if(.., |flag| is_for_machine(flag.as_bytes()));
                dropped.extend(own.map(|flag| flag.display().to_string()));
                obstacle = (!is_retargeted).then(|| {
                    format!(
                        "is built for another machine ({name}), where types and macros differ; \
                         configure the build for this one, or add \
                         --cflag=--target=x86_64-linux-gnu to explore it as x86-64 code"
                    )
                });
            }
        }
        dropped.extend(unknown.extract_if(.., |flag| self.ignored_flags.contains(flag)));
        let unknown = unknown
            .iter()
            .find(|flag| !given.iter().any(|it| it == flag.as_str()));
        let obstacle = obstacle.or(unknown.map(|flag| {
            format!(
                "is compiled with {flag}, which may change what it means; pass that to clang with \
                 --cflag={flag}, or do without it with --ignore-flag={flag}"
            )
        }));
        Step {
            path: files::resolve(&entry.directory.join(&entry.file)),
            unit: entry.language.map(|language| Unit {
                directory: entry.directory,
                file: entry.file,
                language,
                flags: kept,
                expanded: None,
            }),
            outputs: Vec::from_iter(entry.output),
            obstacle,
        }
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let path = match self.path.is_dir() {
            true => self.path.join(USUAL_NAME),
            false => self.path.clone(),
        };
        let malformed = |problem: String| DriverError::malformed(&path, problem);
        let json = text::read(&path).or_cannot("read", &path)?;
        let entries: Vec<Value> = serde_json::from_slice(&json)
            .map_err(|error| malformed(format!("not a list of compile commands: {error}")))?;
        let home = files::resolve(&path.with_file_name("."));
        let read = (1..).zip(&entries).map(|(number, entry)| {
            read_entry(entry, &home)
                .map_err(|problem| malformed(format!("entry {number}: {problem}")))
        });
        let entries = read.collect::<Result<Vec<_>>>()?;
        if entries.iter().all(|entry| entry.language.is_none()) {
            return Err(malformed("it lists no C or C++ file".into()));
        }
        Ok(entries)
    }

    /// Keeps the `steps` that the patterns let through. They see paths from below `root`.
    pub(super) fn filter(&self, steps: &mut Vec<Step>, root: &Path) -> Result {
        let name =
            |step: &Step| pathdiff::diff_paths(&step.path, root).unwrap_or(step.path.clone());
        let compile = |texts: &[String]| {
            let patterns = texts.iter().map(|text| {
                let usage = |problem| DriverError::Usage(format!("the pattern '{text}' {problem}"));
                let pattern = Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
                    .map_err(|error| usage(format!("is malformed: {}", error.msg)))?;
                let is_hit = |step| matches(&pattern, &name(step));
                match steps.iter().any(is_hit) {
                    true => Ok(pattern),
                    false => Err(usage("matches no file of the compile commands".into())),
                }
            });
            patterns.collect::<Result<Vec<_>>>()
        };
        let (only, except) = (compile(&self.only)?, compile(&self.except)?);
        steps.retain(|step| {
            let name = name(step);
            let any = |patterns: &[Pattern]| patterns.iter().any(|one| matches(one, &name));
            (only.is_empty() || any(&only)) && !any(&except)
        });
        Ok(())
    }
}

/// Whether `pattern` matches some whole components of `path` in a row.
fn matches(pattern: &Pattern, path: &Path) -> bool {
    let parts: Vec<_> = path.components().collect();
    (0..parts.len()).any(|start| {
        let tail = PathBuf::from_iter(&parts[start..]);
        tail.ancestors().any(|run| pattern.matches_path(run))
    })
}

impl Entry {
    /// Whether the command precompiles a header.
    pub fn is_header(&self) -> bool {
        let suffix = self.output.as_deref().and_then(Path::extension);
        suffix.is_some_and(|suffix| suffix == "gch" || suffix == "pch")
    }
}

fn read_entry(entry: &Value, home: &Path) -> std::result::Result<Entry, String> {
    let field = |name: &str| entry[name].as_str().ok_or(format!("it has no \"{name}\""));
    let (directory, file) = (home.join(field("directory")?), Path::new(field("file")?));
    let written: Vec<Vec<u8>> = match (entry["arguments"].as_array(), entry["command"].as_str()) {
        (Some(words), _) => (words.iter().map(|word| Some(word.as_str()?.into())))
            .collect::<Option<_>>()
            .ok_or("an argument is not a string")?,
        (None, Some(line)) => split(line.as_bytes())?,
        (None, None) => return Err("it has neither \"arguments\" nor \"command\"".into()),
    };
    let words = expand(written, &directory)?;
    let flags = BuildFlags::sort(&words);
    // CMake's `output` starts at the top of the build, and not at `directory`.
    let output = (flags.output.as_deref()).or(entry["output"].as_str().map(OsStr::new));
    let output = output.map(|output| files::resolve(&directory.join(output)));
    Ok(Entry {
        machine: Machine::of(&words, flags.target.as_deref(), output.as_deref()),
        compiler: (words
            .iter()
            .take_while(|word| !word.as_bytes().starts_with(b"-")))
        .find(|word| !word.as_bytes().ends_with(b"cache"))
        .map(PathBuf::from),
        language: language(file, &words),
        file: file.to_owned(),
        directory,
        output,
        flags,
    })
}

fn language(file: &Path, words: &[OsString]) -> Option<Language> {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let stated =
        words
            .iter()
            .enumerate()
            .find_map(|(index, word)| match word.strip_prefix("-x")? {
                "" => words.get(index + 1).map(|next| &**next),
                attached => Some(attached),
            });
    let mut tools = words.iter().take_while(|word| !word.starts_with('-'));
    let is_cxx_compiler = tools.any(|tool| {
        let name = tool.rsplit('/').next().unwrap_or_default();
        name.contains("++") && Language::of(Path::new(name)).is_none()
    });
    match (stated, Language::of(file)) {
        (Some("c"), _) => Some(Language::C),
        (Some("c++"), _) => Some(Language::Cxx),
        (Some(other), _) if other != "none" => None,
        (_, Some(Language::C)) if is_cxx_compiler => Some(Language::Cxx),
        (_, language) => language.filter(|language| *language != Language::Bitcode),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_components() {
        let cases = [
            ("tests", true),
            ("test", false),
            ("*.c", true),
            ("lib/tests/a.c", true),
            ("tests/*", true),
            ("lib/a.c", false),
        ];
        for (pattern, expected) in cases {
            let is_match = matches(&Pattern::new(pattern).unwrap(), Path::new("lib/tests/a.c"));
            assert_eq!(is_match, expected, "{pattern}");
        }
    }

    #[test]
    fn the_language_comes_from_the_flag_the_compiler_or_the_name() {
        let cases = [
            ("a.c", "gcc -c a.c", Some(Language::C)),
            ("a.c", "/c++/gcc -c a.c", Some(Language::C)),
            ("a.c", "ccache g++-12 -c a.c", Some(Language::Cxx)),
            ("a.inc", "cc -x c a.inc", Some(Language::C)),
            ("a.cpp", "cc -xc++-header a.cpp", None),
            ("a.S", "cc -c a.S", None),
        ];
        for (file, line, expected) in cases {
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(language(Path::new(file), &words), expected, "{line}");
        }
    }
}
