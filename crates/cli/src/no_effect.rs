//! Options that tune parts of KLEE which this engine does not have.
//!
//! Invariant: scripts that pass one keep working, and their user is told once that it does nothing.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, Command, value_parser};

use super::TimeSpan;

pub(super) const TOPIC: &str = "Accepted without effect";

/// An option's name, by the kind of value it takes.
#[derive(Clone, Copy, Debug)]
pub enum NoEffect {
    Flag(&'static str),
    Number(&'static str),
    Signed(&'static str),
    Real(&'static str),
    Time(&'static str),
    Text(&'static str),
    Choice(&'static str, &'static [&'static str]),
}

/// The definitions of `options`, for `#[command(args = ...)]`.
pub fn no_effect(options: &[NoEffect]) -> Vec<Arg> {
    let named = |name| Arg::new(name).long(name).help_heading(TOPIC).hide(true);
    let define = |option: &NoEffect| match *option {
        NoEffect::Flag(name) => named(name).value_parser(value_parser!(bool)),
        NoEffect::Number(name) => named(name).value_name("N").value_parser(value_parser!(u64)),
        NoEffect::Signed(name) => named(name).value_name("N").value_parser(value_parser!(i64)),
        NoEffect::Real(name) => named(name).value_name("X").value_parser(value_parser!(f64)),
        NoEffect::Time(name) => named(name)
            .value_name("TIME")
            .value_parser(value_parser!(TimeSpan)),
        NoEffect::Text(name) => named(name).value_name("TEXT"),
        NoEffect::Choice(name, choices) => named(name)
            .value_name("NAME")
            .value_parser(PossibleValuesParser::new(choices)),
    };
    options.iter().map(define).collect()
}

pub(super) fn notes(command: &Command, matches: &ArgMatches) -> Vec<String> {
    command
        .get_arguments()
        .filter(|option| option.get_help_heading() == Some(TOPIC))
        .map(|option| option.get_id().as_str())
        .filter(|name| matches.contains_id(name))
        .map(|name| format!("--{name} has no effect in this engine"))
        .collect()
}
