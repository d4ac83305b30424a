//! Parts a command line for Rust into its own options, the engine's and the program's arguments.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::Command;
use klee_cli as cli;
use klee_driver::{RustRebuild, compiler_flag_length};
use klee_support::posix;

/// The engine's options that concern all harnesses together, and so go to no single run.
const FOR_ALL: [&str; 13] = [
    "against",
    "all-functions",
    "assume",
    "cflag",
    "confirm",
    "export-tests",
    "fail-on",
    "function",
    "max-links",
    "no-sandbox",
    "output-dir",
    "replay-time-limit",
    "save-harness",
];

/// The engine's options that only a fuzz target takes.
const FOR_FUZZING: [&str; 6] = [
    "artifact-prefix",
    "corpus",
    "dictionary",
    "max-exact-len",
    "max-len",
    "max-runs",
];

#[derive(Debug, Default)]
pub struct Words {
    /// Also whatever is unknown, so that the parser of these names it.
    pub own: Vec<OsString>,
    pub for_all: Vec<OsString>,
    pub for_each: Vec<OsString>,
    pub for_fuzzing: Vec<OsString>,
    pub arguments: Vec<OsString>,
    /// The words that are no options.
    pub positional: Vec<OsString>,
    /// The run that the words are from, if only its native build is wanted.
    pub rebuild: Option<RustRebuild>,
}

impl Words {
    pub fn part(own: &Command, engine: &Command, mut rest: &[OsString]) -> Self {
        let mut words = Self::default();
        while let [word, after @ ..] = rest {
            if word == "--" || posix::is_model_option(word.as_encoded_bytes()) {
                words.arguments = if word == "--" { after } else { rest }.to_vec();
                break;
            }
            let (home, count, prefix) =
                match (cli::option_at(own, word), cli::option_at(engine, word)) {
                    (Some((_, count)), _) => (&mut words.own, count, ""),
                    (_, Some((option, count))) => match option.get_long() {
                        Some(name) if FOR_ALL.contains(&name) => (&mut words.for_all, count, ""),
                        Some(name) if FOR_FUZZING.contains(&name) => {
                            (&mut words.for_fuzzing, count, "")
                        }
                        _ => (&mut words.for_each, count, ""),
                    },
                    _ => match compiler_flag_length(word) {
                        Some(count) => (&mut words.for_all, count, "--cflag="),
                        None => {
                            let is_option = word.as_encoded_bytes().starts_with(b"-");
                            words.positional.extend((!is_option).then(|| word.clone()));
                            (&mut words.own, 1, "")
                        }
                    },
                };
            let taken;
            (taken, rest) = rest.split_at(count.min(rest.len()));
            home.extend(
                taken
                    .iter()
                    .map(|it| OsString::from_iter([OsStr::new(prefix), it])),
            );
        }
        words
    }

    pub fn start_with_rust_file(&self) -> bool {
        self.positional
            .first()
            .is_some_and(|first| is_rust_file(first))
    }
}

pub fn is_rust_file(word: &OsStr) -> bool {
    Path::new(word).extension() == Some("rs".as_ref())
}
