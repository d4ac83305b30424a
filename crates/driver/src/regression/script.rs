//! Writes a suite's directory: the tests' inputs, the support files, and `run.sh`.
//!
//! Invariant: whatever comes from the user or from a test is one quoted word of the script.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use klee_support::posix::{FileKind, Inputs};

use super::Candidate;
use crate::error::{OrCannot, Result};
use crate::harness::{Harness, fuzzer};
use crate::native::Natives;
use crate::sources::{Language, Unit, takes_path};
use crate::{embedded, files};

/// A header that is part of clang, and that other compilers lack.
const DATA_PROVIDER: &str = "include/fuzzer/FuzzedDataProvider.h";

/// What a test needs that a shell script cannot give it.
pub(super) fn obstacle(inputs: &Inputs) -> Option<&'static str> {
    use FileKind::{Directory, Link, Pipe, Regular};
    let is_other = |kind: FileKind, possible: &[FileKind]| !possible.contains(&kind);
    if !inputs.peers.is_empty() {
        Some("needs sockets")
    } else if !inputs.clock.is_empty() || !inputs.random.is_empty() {
        Some("needs a given time or given random bytes")
    } else if !inputs.failures.is_empty() {
        Some("needs a system call to fail")
    } else if (inputs.files.iter())
        .any(|(_, it)| is_other(it.status.kind, &[Regular, Directory, Link]))
        || (inputs.stdin.iter()).any(|it| is_other(it.status.kind, &[Regular, Link, Pipe]))
        || (inputs.stdout.iter()).any(|it| is_other(it.status.kind, &[Regular, Link]))
    {
        Some("needs a terminal or another special file")
    } else {
        None
    }
}

pub(super) fn write(natives: &Natives, tests: &[&Candidate], suite: &Path) -> Result {
    let support = suite.join("support");
    embedded::unpack(embedded::HEADER, &support)?;
    files::make_room_for_tests(&suite.join("tests"))?;
    let mut script = Script {
        text: embedded::SUITE_SCRIPT.into(),
        suite: files::resolve(suite),
        is_raw: natives.harness == Some(Harness::Fuzzer) && !natives.uses_header(),
        needs_ktest: natives.uses_header(),
    };
    script.add_build(natives)?;
    for test in tests {
        script.add_test(test)?;
    }
    script.text.extend(b"\nfinish\n");
    let path = suite.join("run.sh");
    files::write(&path, script.text)?;
    fs::set_permissions(&path, Permissions::from_mode(0o755)).or_cannot("write", &path)
}

struct Script {
    text: Vec<u8>,
    suite: PathBuf,
    /// Whether the tests are a libFuzzer harness's raw inputs.
    is_raw: bool,
    needs_ktest: bool,
}

impl Script {
    fn words(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        for word in words {
            if !self.text.ends_with(b"\n") {
                self.text.push(b' ');
            }
            self.quote(word.as_ref());
        }
    }

    fn quote(&mut self, word: &OsStr) {
        let quoted = shlex::bytes::try_quote(word.as_bytes());
        (self.text).extend(&*quoted.expect("no path or argument holds a null byte"));
    }

    fn line(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.words(words);
        self.text.push(b'\n');
    }

    fn add_build(&mut self, natives: &Natives) -> Result {
        let root = self.suite.join("support");
        let harness = match self.is_raw {
            true => Some(embedded::RAW_FUZZER),
            false => natives.harness.map(Harness::files),
        };
        let support = harness
            .into_iter()
            .chain(self.needs_ktest.then_some(embedded::REPLAY));
        let recipe = natives.recipe(support.collect(), &root)?;
        if recipe.has_cxx() && natives.harness == Some(Harness::Fuzzer) {
            let header = natives
                .clang
                .ask(&format!("-print-file-name={DATA_PROVIDER}"));
            if let Some(contents) = header.and_then(|path| fs::read(path).ok()) {
                files::write(&root.join(DATA_PROVIDER), contents)?;
            }
        }
        self.text.push(b'\n');
        for (index, unit) in recipe.program.iter().chain(&recipe.support).enumerate() {
            self.add_unit(index, unit);
        }
        self.words(["link_with", if recipe.has_cxx() { "cxx" } else { "c" }]);
        self.flags(&recipe.link_flags, &files::resolve(Path::new(".")));
        self.text.push(b'\n');
        Ok(())
    }

    fn add_unit(&mut self, index: usize, unit: &Unit) {
        let (compiler, language) = match unit.language {
            Language::Cxx => ("cxx", "-xc++"),
            _ => ("c", "-xc"),
        };
        self.words(["compile", &format!("{index}.o"), compiler]);
        self.words((Language::of(&unit.file) != Some(unit.language)).then_some(language));
        self.flags(&unit.flags, &unit.directory);
        self.path(&unit.path());
        self.text.push(b'\n');
    }

    /// Writes compiler flags whose paths start at `directory`, which need not exist when the suite
    /// runs.
    fn flags(&mut self, flags: &[OsString], directory: &Path) {
        for (at, flag) in flags.iter().enumerate() {
            let is_path = at > 0 && (takes_path(&flags[at - 1]) || flags[at - 1] == "-L");
            match is_path
                .then(|| directory.join(flag))
                .filter(|path| path.exists())
            {
                Some(path) => self.path(&files::resolve(&path)),
                None => self.words([flag]),
            }
        }
    }

    /// What shares a directory with the suite moves with it. The system's headers do not.
    fn path(&mut self, path: &Path) {
        let shared = self.suite.ancestors().find(|up| path.starts_with(up));
        let is_near = shared.is_some_and(|shared| shared.parent().is_some());
        match pathdiff::diff_paths(path, &self.suite).filter(|_| is_near) {
            Some(way) => {
                self.text.extend(b" \"$suite\"/");
                self.quote(way.as_os_str());
            }
            None => self.words([path]),
        }
    }

    fn add_test(&mut self, candidate: &Candidate) -> Result {
        let (name, test) = (&candidate.test.name, candidate.test.read()?);
        let (inputs, stem) = (&candidate.inputs, self.suite.join("tests").join(name));
        if self.needs_ktest {
            files::write(&stem.with_extension("ktest"), test.to_bytes())?;
        } else if self.is_raw {
            files::write(&stem, fuzzer::raw_input(test).unwrap_or_default())?;
        }
        self.text.push(b'\n');
        self.line(["begin", name]);
        for (file_name, file) in &inputs.files {
            let kind = match file.status.kind {
                FileKind::Directory => "directory",
                FileKind::Link => "link",
                _ => "file",
            };
            files::write(&stem.with_extension(file_name), &file.bytes)?;
            self.words([
                "place",
                kind,
                file_name,
                &format!("{:04o}", file.status.permissions),
            ]);
            self.line([file.status.accessed, file.status.modified].map(|time| time.to_string()));
        }
        let mut source = "nothing";
        if let Some(stdin) = &inputs.stdin {
            files::write(&stem.with_extension("stdin"), &stdin.bytes)?;
            source = if stdin.status.kind == FileKind::Pipe {
                "pipe"
            } else {
                "file"
            };
        }
        self.words(["expect", &candidate.status.to_string(), source]);
        if !inputs.variables.is_empty() {
            self.words(["env", "--"]);
            for (name, value) in &inputs.variables {
                self.words([OsStr::from_bytes(&[name, &b"="[..], value].concat())]);
            }
        }
        self.text.extend(b" \"$program\"");
        self.line(inputs.arguments.iter().map(|word| OsStr::from_bytes(word)));
        Ok(())
    }
}
