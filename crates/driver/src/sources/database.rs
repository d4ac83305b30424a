//! Reads a `compile_commands.json`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use glob::Pattern;
use klee_support::text;
use serde_json::Value;

use super::flags;
use super::unit::{Language, Unit};
use crate::error::{DriverError, OrCannot, Result};
use crate::{files, note};

const USUAL_NAME: &str = "compile_commands.json";
/// Deeper nesting than this can only be a response file that includes itself.
const DEEPEST_NESTING: usize = 32;

/// A compilation database, and which of its files may be used.
#[derive(Clone, Debug, Default)]
pub struct Database {
    /// The file, or the directory that holds it.
    pub path: PathBuf,
    /// If there are any, a file must match one of these patterns.
    pub only: Vec<String>,
    pub except: Vec<String>,
}

impl Database {
    /// One unit for each C or C++ file. Of several commands for a file, the first counts.
    pub(super) fn units(&self) -> Result<Vec<Unit>> {
        let path = match self.path.is_dir() {
            true => self.path.join(USUAL_NAME),
            false => self.path.clone(),
        };
        let malformed = |problem: String| DriverError::malformed(&path, problem);
        let json = text::read(&path).or_cannot("read", &path)?;
        let entries: Vec<Value> = serde_json::from_slice(&json)
            .map_err(|error| malformed(format!("not a list of compile commands: {error}")))?;
        let home = files::resolve(&path.with_file_name("."));
        let (mut seen, mut dropped, mut units) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (number, entry) in (1..).zip(&entries) {
            let unit = read_entry(entry, &home, &mut dropped)
                .map_err(|problem| malformed(format!("entry {number}: {problem}")))?;
            units.extend(unit.filter(|unit| seen.insert(unit.path())));
        }
        if units.is_empty() {
            return Err(malformed("it lists no C or C++ file".into()));
        }
        if !dropped.is_empty() {
            let dropped = Vec::from_iter(dropped).join(" ");
            note(format_args!("ignoring these flags of the build: {dropped}"));
        }
        Ok(units)
    }

    /// Keeps the `units` that the patterns let through. They see paths from below `root`.
    pub(super) fn filter(&self, units: &mut Vec<Unit>, root: &Path) -> Result {
        let name = |unit: &Unit| {
            let path = unit.path();
            pathdiff::diff_paths(&path, root).unwrap_or(path)
        };
        let compile = |texts: &[String]| {
            let patterns = texts.iter().map(|text| {
                let usage = |problem| DriverError::Usage(format!("the pattern '{text}' {problem}"));
                let pattern = Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
                    .map_err(|error| usage(format!("is malformed: {}", error.msg)))?;
                let is_hit = |unit| matches(&pattern, &name(unit));
                match units.iter().any(is_hit) {
                    true => Ok(pattern),
                    false => Err(usage("matches no file of the compile commands".into())),
                }
            });
            patterns.collect::<Result<Vec<_>>>()
        };
        let (only, except) = (compile(&self.only)?, compile(&self.except)?);
        units.retain(|unit| {
            let name = name(unit);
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

/// `None` for a file in another language.
fn read_entry(
    entry: &Value,
    home: &Path,
    dropped: &mut BTreeSet<String>,
) -> std::result::Result<Option<Unit>, String> {
    let field = |name: &str| entry[name].as_str().ok_or(format!("it has no \"{name}\""));
    let (directory, file) = (home.join(field("directory")?), Path::new(field("file")?));
    let written: Vec<Vec<u8>> = match (entry["arguments"].as_array(), entry["command"].as_str()) {
        (Some(words), _) => (words.iter().map(|word| Some(word.as_str()?.into())))
            .collect::<Option<_>>()
            .ok_or("an argument is not a string")?,
        (None, Some(line)) => split(line.as_bytes())?,
        (None, None) => return Err("it has neither \"arguments\" nor \"command\"".into()),
    };
    let mut words = Vec::new();
    expand(written, &directory, 0, &mut words)?;
    Ok(language(file, &words).map(|language| Unit {
        file: file.to_owned(),
        language,
        flags: flags::meaningful(&words, dropped),
        directory,
    }))
}

fn split(line: &[u8]) -> std::result::Result<Vec<Vec<u8>>, &'static str> {
    shlex::bytes::split(line).ok_or("a quote is not closed")
}

/// Replaces each `@file` by the words in that file.
fn expand(
    written: Vec<Vec<u8>>,
    directory: &Path,
    depth: usize,
    words: &mut Vec<OsString>,
) -> std::result::Result<(), String> {
    for word in written {
        let Some(name) = word.strip_prefix(b"@") else {
            words.push(OsString::from_vec(word));
            continue;
        };
        let path = directory.join(OsString::from_vec(name.to_vec()));
        // CMake lists these for C++ modules, and writes them only while it builds.
        if path.extension().is_some_and(|suffix| suffix == "modmap") {
            continue;
        }
        let problem = |reason: &str| format!("response file {}: {reason}", path.display());
        if depth == DEEPEST_NESTING {
            return Err(problem("it includes itself"));
        }
        let contents = text::read(&path).map_err(|error| problem(&text::reason(&error)))?;
        expand(
            split(&contents).map_err(problem)?,
            directory,
            depth + 1,
            words,
        )?;
    }
    Ok(())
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
