//! Decides, by LLVM's rules, which words are options, values and positionals.
//!
//! Invariant: clap sees only `--name=value` words, then `--`, then the positionals, so none of its
//! own rules for splitting a command line ever applies.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, Command};

use super::{EarlyExit, help, usage_error, values};

pub(super) fn respell(command: &Command, words: &[OsString]) -> Result<Vec<OsString>, EarlyExit> {
    let file_ends_options = command.get_positionals().any(Arg::is_trailing_var_arg_set);
    let mut options = vec![OsString::from(command.get_name())];
    let mut positionals = vec![OsString::from("--")];
    let mut unread = words.iter().skip(1);
    while let Some(word) = unread.next() {
        if word == "--" {
            break;
        }
        let Some((name, attached)) = split_option(word) else {
            positionals.push(word.clone());
            if file_ends_options {
                break;
            }
            continue;
        };
        if let Some(text) = help::requested(command, &name) {
            return Err(EarlyExit::Information(text));
        }
        let option = command
            .get_arguments()
            .find(|option| answers_to(option, &name))
            .ok_or_else(|| usage_error::unknown_option(command, word, &name))?;
        let value = match attached {
            Some(value) => value,
            None if values::is_boolean(option) => OsStr::new("true"),
            None => unread
                .next()
                .ok_or_else(|| usage_error::bad_value(command, &name, "requires a value!"))?,
        };
        let mut spelled = OsString::from(format!("--{}=", option.get_long().unwrap_or(&name)));
        spelled.push(value);
        options.push(spelled);
    }
    options.extend(positionals.into_iter().chain(unread.cloned()));
    Ok(options)
}

/// The option of `command` that `word` names, and how many words it takes with its value.
pub fn option_at<'c>(command: &'c Command, word: &OsStr) -> Option<(&'c Arg, usize)> {
    let (name, attached) = split_option(word)?;
    let option = (command.get_arguments()).find(|option| answers_to(option, &name))?;
    let is_whole = attached.is_some() || values::is_boolean(option);
    Some((option, if is_whole { 1 } else { 2 }))
}

/// The name in `-name`, `--name` or `--name=value`, and the value if there is one.
fn split_option(word: &OsStr) -> Option<(String, Option<&OsStr>)> {
    let rest = word.as_bytes().strip_prefix(b"-")?;
    if rest.is_empty() {
        return None;
    }
    let rest = rest.strip_prefix(b"-").unwrap_or(rest);
    let mut parts = rest.splitn(2, |&byte| byte == b'=');
    let name = String::from_utf8_lossy(parts.next()?).into_owned();
    Some((name, parts.next().map(OsStr::from_bytes)))
}

fn answers_to(option: &Arg, name: &str) -> bool {
    option.get_long() == Some(name)
        || option
            .get_short()
            .is_some_and(|short| name.chars().eq([short]))
        || option
            .get_all_aliases()
            .is_some_and(|aliases| aliases.contains(&name))
}
