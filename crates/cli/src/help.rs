//! `--help` in its three forms, `--version`, and the reference tables of the manual.

use clap::{Arg, ArgAction, Command};
use klee_support::KLEE_VERSION;

use super::{no_effect, values};

/// The `help_heading` of the few options that a newcomer needs. It is listed first.
pub const FIRST_TOPIC: &str = "Start here";

pub(super) const CONVENTIONS: &str = "\
    Turn a switch off with =false. TIME is seconds, or a span such as 1h30min or 500ms.\n\
    @FILE stands for the words in FILE. --help-hidden adds the rarely needed options,\n\
    --help-list sorts all options by name, and --version prints the version.";

const DEFAULT_TOPIC: &str = "Options";
const DESCRIPTION_COLUMN: usize = 36;
const LINE_WIDTH: usize = 100;

/// The text that the option `name` asks for, if it asks for one.
pub(super) fn requested(command: &Command, name: &str) -> Option<String> {
    let topics = match name {
        "h" | "help" => by_topic(options(command).filter(|option| !option.is_hide_set())),
        "help-hidden" => by_topic(options(command)),
        "help-list" | "help-list-hidden" => {
            let mut sorted: Vec<_> = options(command).collect();
            sorted.sort_by_key(|option| option.get_long());
            vec![(DEFAULT_TOPIC, sorted)]
        }
        "version" => return Some(version()),
        _ => return None,
    };
    Some(help(command, &topics))
}

/// Every option of `command` as Markdown, with a table for each topic.
pub fn reference(command: &Command) -> String {
    let mut page = String::new();
    for (topic, options) in by_topic(options(command)) {
        page += &format!("\n## {topic}\n\n");
        if topic == no_effect::TOPIC {
            let names = options.iter().map(|option| format!("`{}`", usage(option)));
            page += &wrap(&names.collect::<Vec<_>>().join(", "), 0);
            continue;
        }
        page += "| Option | Effect |\n|---|---|\n";
        for option in options {
            let effect = description(option).replace('|', "\\|");
            page += &format!("| `{}` | {effect} |\n", usage(option));
        }
    }
    page
}

fn version() -> String {
    format!(
        "KLEE {KLEE_VERSION} (a compatible engine in Rust, version {})\n  Build mode: {}\n",
        env!("CARGO_PKG_VERSION"),
        if cfg!(debug_assertions) {
            "Debug"
        } else {
            "Release"
        }
    )
}

fn options(command: &Command) -> impl Iterator<Item = &Arg> {
    command
        .get_arguments()
        .filter(|option| !option.is_positional())
}

/// Groups options by heading, in the order of declaration.
fn by_topic<'a>(options: impl Iterator<Item = &'a Arg>) -> Vec<(&'a str, Vec<&'a Arg>)> {
    let mut topics: Vec<(&str, Vec<&Arg>)> = Vec::new();
    for option in options {
        let heading = option.get_help_heading().unwrap_or(DEFAULT_TOPIC);
        match topics.iter_mut().find(|(topic, _)| *topic == heading) {
            Some((_, members)) => members.push(option),
            None => topics.push((heading, vec![option])),
        }
    }
    topics.sort_by_key(|&(topic, _)| (topic != FIRST_TOPIC, topic == no_effect::TOPIC));
    topics
}

fn help(command: &Command, topics: &[(&str, Vec<&Arg>)]) -> String {
    let about = command.get_about().unwrap_or_default();
    let mut text = format!(
        "OVERVIEW: {about}\n\nUSAGE: {} [options]",
        command.get_name()
    );
    for positional in command.get_positionals() {
        let repeats = if is_repeatable(positional) { "..." } else { "" };
        text += &format!(" [{}{repeats}]", value_name(positional));
    }
    text += "\n\n";
    for positional in command.get_positionals() {
        text += &row(&value_name(positional), &description(positional));
    }
    for (topic, options) in topics {
        text += &format!("\n{topic}:\n");
        for option in options {
            text += &row(&usage(option), &description(option));
        }
    }
    format!("{text}\n{CONVENTIONS}\n")
}

fn row(usage: &str, description: &str) -> String {
    let usage = format!("  {usage}");
    let description = wrap(description, DESCRIPTION_COLUMN);
    match description.get(usage.len()..) {
        Some(rest) if rest.starts_with("  ") => format!("{usage}{rest}"),
        _ if description.is_empty() => format!("{usage}\n"),
        _ => format!("{usage}\n{description}"),
    }
}

/// Breaks `text` into indented lines, each ending with a newline.
fn wrap(text: &str, indent: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let indent = " ".repeat(indent);
    let layout = textwrap::Options::new(LINE_WIDTH)
        .initial_indent(&indent)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, layout) + "\n"
}

fn usage(option: &Arg) -> String {
    let name = option.get_long().unwrap_or(option.get_id().as_str());
    if values::is_boolean(option) {
        format!("--{name}")
    } else {
        format!("--{name}={}", value_name(option))
    }
}

fn value_name(option: &Arg) -> String {
    match option.get_value_names() {
        Some([name, ..]) => name.to_string(),
        _ => "VALUE".to_owned(),
    }
}

fn is_repeatable(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::Append)
}

/// The option's own sentence, followed by its choices and its default.
pub(super) fn description(option: &Arg) -> String {
    let mut sentences = Vec::from_iter(option.get_help().map(ToString::to_string));
    let choices = option.get_possible_values();
    let choices: Vec<_> = choices
        .iter()
        .filter(|choice| !choice.is_hide_set())
        .map(|choice| choice.get_name())
        .collect();
    if !choices.is_empty() {
        sentences.push(format!("One of: {}", choices.join(", ")));
    }
    if is_repeatable(option) && !option.is_positional() {
        sentences.push("May be repeated".to_owned());
    }
    let default = option.get_default_values().first();
    match default.and_then(|value| value.to_str()) {
        None | Some("false" | "0" | "") => {}
        Some("true") => sentences.push("On by default".to_owned()),
        Some(value) => sentences.push(format!("Default: {value}")),
    }
    let finished = sentences
        .iter()
        .map(|sentence| format!("{}.", sentence.trim_end_matches('.')));
    finished.collect::<Vec<_>>().join(" ")
}
