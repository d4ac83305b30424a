//! Refuses an option of ours that stands after a bitcode file, where the program would take it in
//! silence. A lost `--fail-on` passes every job.
//!
//! Invariant: a command line that means something to KLEE keeps that meaning under `--compat`, and
//! otherwise too unless it has a word that only this engine knows.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use klee_cli as cli;

use super::fuzzer_flags::flag_in;
use super::{Environment, OptionError, Options};

/// Each option of KLEE 3.2, with a value that it takes.
pub const KLEE_OPTIONS: &str = include_str!("klee-3.2.txt");

impl Options {
    /// `words` is the command line that these options were read from.
    pub fn check_placement(
        &self,
        words: &[OsString],
        environment: &Environment,
    ) -> Result<(), OptionError> {
        let before = &words[..words.len().saturating_sub(self.arguments.len())];
        let is_meant = before.iter().rev().take(2).any(|word| word == "--");
        if is_meant || self.sources.are_given() || self.semantics.is_compat(environment)? {
            return Ok(());
        }
        let mut unmarked = self.arguments.iter().take_while(|word| *word != "--");
        let mut command = None;
        let misplaced = unmarked.find(|word| {
            let command = command.get_or_insert_with(cli::command::<Self>);
            cli::option_at(command, word).is_some() && is_only_ours(word)
        });
        misplaced.map_or(Ok(()), |option| {
            Err(OptionError::Misplaced {
                option: option.display().to_string(),
                file: self.file.display().to_string(),
            })
        })
    }

    /// For a libFuzzer harness: refuses a flag of libFuzzer or a corpus among the program's words.
    pub fn check_harness_arguments(&self, words: &[OsString]) -> Result<(), OptionError> {
        let before = &words[..words.len().saturating_sub(self.arguments.len())];
        if before.iter().any(|word| word == "--") {
            return Ok(());
        }
        let has_sources = self.sources.are_given();
        let mut unmarked = self.arguments.iter().take_while(|word| *word != "--");
        let misplaced = unmarked.find_map(|word| match flag_in(word) {
            Some(_) => Some(word.display().to_string()),
            None if has_sources || !Path::new(word).exists() => None,
            None => Some(format!("--corpus={}", word.display())),
        });
        let first = (self.arguments.first().filter(|_| has_sources)).unwrap_or(&self.file);
        misplaced.map_or(Ok(()), |option| {
            Err(OptionError::Misplaced {
                option,
                file: first.display().to_string(),
            })
        })
    }
}

/// A single letter is any program's.
fn is_only_ours(option: &OsStr) -> bool {
    let word = option.to_string_lossy();
    let name = name_in(&word);
    name.len() > 1
        && !KLEE_OPTIONS
            .split_whitespace()
            .any(|it| name_in(it) == name)
}

fn name_in(word: &str) -> &str {
    let word = word.trim_start_matches('-');
    word.split_once('=').map_or(word, |(name, _)| name)
}
