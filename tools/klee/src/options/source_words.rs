//! Reads a command line with source files, which looks like a compiler's.
//!
//! Invariant: a command line that starts with one bitcode file stays as it is, so every word after
//! that goes to the program. After a source or a second bitcode file, only what follows `--` or starts
//! with an option of the POSIX model does.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::Command;
use klee_cli as cli;
use klee_driver::{Language, compiler_flag_length};
use klee_support::posix;

use super::fuzzer_flags::FuzzerFlags;

/// `argv[0]` of a program that only compile commands name.
const UNNAMED: &str = "program";

/// Gives options, `--`, the program's name and its arguments.
pub fn rewrite(command: &Command, words: &[OsString]) -> Result<Vec<OsString>, String> {
    let Some((tool, mut rest)) = words.split_first() else {
        return Ok(Vec::new());
    };
    let (mut options, mut name, mut has_sources) = (Vec::new(), None, false);
    let mut fuzzer_flags = FuzzerFlags::default();
    while let [word, after @ ..] = rest {
        let take = |count| rest.split_at_checked(count);
        let lacks_value = || format!("{} requires a value!", word.display());
        let language = Language::of(Path::new(word));
        if word == "--" || has_sources && is_posix_option(word) {
            break;
        } else if fuzzer_flags.take(word) {
            rest = after;
            continue;
        } else if let Some((option, count)) = cli::option_at(command, word) {
            let Some((taken, after)) = take(count) else {
                return Ok([std::slice::from_ref(tool), rest].concat());
            };
            has_sources |= option.get_long() == Some("compile-commands");
            options.extend_from_slice(taken);
            rest = after;
            continue;
        } else if let Some(count) = compiler_flag_length(word) {
            let (taken, after) = take(count).ok_or_else(lacks_value)?;
            options.extend(taken.iter().map(|flag| option("--cflag", flag)));
            rest = after;
            continue;
        } else if has_sources && matches!(word.as_bytes(), [b'-', letter] if *letter != b'h') {
            return Err(format!(
                "'{}' is not an option; the program's own arguments go after --",
                word.display()
            ));
        } else if word.len() > 1 && word.as_bytes().starts_with(b"-") {
            // Help, or a mistake that the parser will name.
            return Ok(vec![tool.clone(), word.clone()]);
        } else if language.is_some_and(|language| {
            has_sources || language != Language::Bitcode || links_bitcode(command, &options, after)
        }) {
            has_sources = true;
            name.get_or_insert(word.as_os_str());
            options.push(option("--source", word));
        } else if !has_sources && matches!(suffix_of(word), "yml" | "yaml") {
            has_sources = true;
            name = Some(word);
            options.push(option("--task-file", word));
        } else if !has_sources {
            break;
        } else if let Some(problem) = wrong_kind_of_file(word) {
            return Err(format!("'{}' {problem}", word.display()));
        } else {
            options.push(option("--corpus", word));
        }
        rest = after;
    }
    options.splice(..0, fuzzer_flags.to_options()?);
    if !has_sources {
        return Ok([std::slice::from_ref(tool), &options, rest].concat());
    }
    // The program would take it in silence, and a lost --fail-on passes every job.
    let is_ours = |word: &&OsString| {
        word.as_bytes().starts_with(b"--") && cli::option_at(command, word).is_some()
    };
    if let Some(first) = rest.first().filter(|first| *first != "--")
        && let Some(late) = rest.iter().find(is_ours)
    {
        let (late, first) = (late.display(), first.display());
        return Err(format!(
            "put {late} before {first}; or, if it is meant for the program, put -- before {first}"
        ));
    }
    let arguments = rest.strip_prefix(&["--".into()]).unwrap_or(rest);
    let mut start = vec![tool.clone()];
    start.extend(
        arguments
            .iter()
            .any(|word| is_posix_option(word))
            .then(|| "--posix-runtime".into()),
    );
    options.extend(["--".into(), name.unwrap_or(UNNAMED.as_ref()).into()]);
    Ok([&start, &options, arguments].concat())
}

/// Whether another bitcode file follows the first, with at most the engine's long options between
/// them. KLEE takes all of these words for arguments.
fn links_bitcode(command: &Command, options: &[OsString], after: &[OsString]) -> bool {
    let mut skipped = 0;
    while let Some(word) = after.get(skipped)
        && word.as_bytes().starts_with(b"--")
        && word != "--"
        && let Some((_, count)) = cli::option_at(command, word)
    {
        skipped += count;
    }
    let options = options.iter().chain(&after[..skipped.min(after.len())]);
    let is_on = |value: &str| !matches!(value, "" | "0" | "false" | "False" | "FALSE");
    let by_option = options.rev().find_map(|word| {
        match word
            .to_str()?
            .trim_start_matches('-')
            .strip_prefix("compat")?
        {
            "" => Some(true),
            value => value.strip_prefix('=').map(is_on),
        }
    });
    let by_variable = || std::env::var("KLEE_COMPAT").is_ok_and(|value| is_on(&value));
    let next = after
        .get(skipped)
        .and_then(|word| Language::of(Path::new(word)));
    next == Some(Language::Bitcode) && !by_option.unwrap_or_else(by_variable)
}

fn suffix_of(word: &OsStr) -> &str {
    let suffix = Path::new(word).extension().and_then(OsStr::to_str);
    suffix.unwrap_or_default()
}

fn wrong_kind_of_file(word: &OsStr) -> Option<&'static str> {
    match suffix_of(word) {
        _ if Path::new(word).is_dir() => None,
        "h" | "hh" | "hpp" | "hxx" => Some("is a header; give its directory with -I"),
        "o" | "a" | "so" => Some("is native code, which cannot be explored; name its sources"),
        _ => None,
    }
}

fn option(name: &str, value: &OsStr) -> OsString {
    [name.as_ref(), value].join(OsStr::new("="))
}

fn is_posix_option(word: &OsStr) -> bool {
    posix::is_model_option(word.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Options;

    #[test]
    fn sources_end_where_the_arguments_begin() {
        #[rustfmt::skip]
        let cases = [
            ("a.bc b.c -Ix --max-time=1", "a.bc b.c -Ix --max-time=1"),
            ("a.bc b.bc -- c.bc", "--source=a.bc --source=b.bc -- a.bc c.bc"),
            ("a.bc --max-time 1 b.bc", "--source=a.bc --max-time 1 --source=b.bc -- a.bc"),
            ("a.bc --its-own b.bc", "a.bc --its-own b.bc"),
            ("a.bc --compat b.bc", "a.bc --compat b.bc"),
            ("--compat a.bc b.bc", "--compat a.bc b.bc"),
            ("--env-file e.c a.bc", "--env-file e.c a.bc"),
            ("-I x a.c -DY b.bc", "--cflag=-I --cflag=x --source=a.c --cflag=-DY --source=b.bc -- a.c"),
            ("a.c -max-time 1 -- b.c -Ix", "--source=a.c -max-time 1 -- a.c b.c -Ix"),
            ("a.c --sym-arg 2 -v", "--posix-runtime --source=a.c -- a.c --sym-arg 2 -v"),
            ("a.c / -libc=klee -lz", "--source=a.c --corpus=/ -libc=klee --cflag=-lz -- a.c"),
            ("-runs=5 a.c new -len_control=0 -- -runs=6", "--unused-fuzzer-flag=len_control --max-runs=5 --source=a.c --corpus=new -- a.c -runs=6"),
            ("-dict=d a.bc -runs=6", "--dictionary=d a.bc -runs=6"),
            ("t.yml b.c input.yml", "--task-file=t.yml --source=b.c --corpus=input.yml -- t.yml"),
            ("--compile-commands b", "--compile-commands b -- program"),
        ];
        let words = |line| Vec::from_iter(format!("klee {line}").split(' ').map(OsString::from));
        let command = cli::command::<Options>();
        for (line, expected) in cases {
            assert_eq!(
                rewrite(&command, &words(line)),
                Ok(words(expected)),
                "{line}"
            );
        }
    }
}
