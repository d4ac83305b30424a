//! How LLVM's tools spell booleans, integers and time spans, and how ours count threads.

use std::any::TypeId;
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::thread;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction};

/// A value such as `2.5`, `300ms` or `1h30min`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeSpan(pub Duration);

impl TimeSpan {
    /// The span as a limit or period, where zero means none.
    pub fn limit(self) -> Option<Duration> {
        Some(self.0).filter(|span| !span.is_zero())
    }
}

impl From<Option<Duration>> for TimeSpan {
    fn from(limit: Option<Duration>) -> Self {
        Self(limit.unwrap_or_default())
    }
}

/// Writes the span in the largest unit that gives a whole number.
impl fmt::Display for TimeSpan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const NANOSECONDS: [(&str, u128); 5] = [
            ("h", 3_600_000_000_000),
            ("min", 60_000_000_000),
            ("s", 1_000_000_000),
            ("ms", 1_000_000),
            ("us", 1_000),
        ];
        let span = self.0.as_nanos();
        match NANOSECONDS
            .iter()
            .find(|(_, unit)| span.is_multiple_of(*unit))
        {
            _ if span == 0 => out.write_str("0"),
            Some((name, unit)) => write!(out, "{}{name}", span / unit),
            None => write!(out, "{span}ns"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("Illegal number format: {0}")]
pub struct IllegalTimeSpan(String);

impl FromStr for TimeSpan {
    type Err = IllegalTimeSpan;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        klee_basic::parse_time_span(text)
            .map(Self)
            .map_err(|_| IllegalTimeSpan(text.to_owned()))
    }
}

/// A number of threads, or `auto` for one on each core.
#[derive(Clone, Copy, Debug)]
pub struct Jobs(pub NonZeroUsize);

impl fmt::Display for Jobs {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromStr for Jobs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const MOST: usize = 1024;
        let count = match text {
            "auto" => thread::available_parallelism()
                .ok()
                .or(Some(NonZeroUsize::MIN)),
            _ => unsigned(text)
                .ok()
                .filter(|count| *count <= MOST)
                .and_then(NonZeroUsize::new),
        };
        (count.map(Self))
            .ok_or_else(|| format!("'{text}' is neither auto nor a number from 1 to {MOST}!"))
    }
}

/// The value parser of an option whose values are the names in `table`.
pub fn one_of<Value: Copy + Send + Sync + 'static>(
    table: &[(&'static str, Value)],
) -> impl TypedValueParser<Value = Value> + use<Value> {
    let table = table.to_vec();
    PossibleValuesParser::new(table.iter().map(|(name, _)| *name)).map(move |given| {
        let row = table.iter().find(|(name, _)| *name == given);
        row.expect("the parser accepts only the table's names").1
    })
}

/// The name that `table` has for an option's default.
pub fn name_in<Value: PartialEq>(table: &[(&'static str, Value)], default: Value) -> &'static str {
    let row = table.iter().find(|(_, value)| *value == default);
    row.expect("an option can be set to its default").0
}

/// The value parser of booleans.
pub fn boolean(text: &str) -> Result<bool, String> {
    match text {
        "" | "true" | "TRUE" | "True" | "1" => Ok(true),
        "false" | "FALSE" | "False" | "0" => Ok(false),
        _ => Err(format!(
            "'{text}' is invalid value for boolean argument! Try 0 or 1"
        )),
    }
}

/// The value parser of unsigned integers: decimal, `0x`, `0b`, `0o` or octal with a leading 0.
pub fn unsigned<Integer: TryFrom<u64>>(text: &str) -> Result<Integer, String> {
    magnitude(text)
        .and_then(|value| value.try_into().ok())
        .ok_or_else(|| format!("'{text}' value invalid for uint argument!"))
}

fn signed(text: &str) -> Result<i64, String> {
    let value = match text.strip_prefix('-') {
        Some(digits) => magnitude(digits).and_then(|value| 0i64.checked_sub_unsigned(value)),
        None => magnitude(text).and_then(|value| value.try_into().ok()),
    };
    value.ok_or_else(|| format!("'{text}' value invalid for integer argument!"))
}

pub(super) fn real(text: &str) -> Result<f64, String> {
    text.parse()
        .map_err(|_| format!("'{text}' value invalid for floating point argument!"))
}

fn magnitude(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}

fn holds<Value: 'static>(option: &Arg) -> bool {
    option.get_value_parser().type_id() == TypeId::of::<Value>()
}

pub(super) fn is_boolean(option: &Arg) -> bool {
    holds::<bool>(option) || matches!(option.get_action(), ArgAction::SetTrue)
}

/// Replaces clap's value parser of `option` by LLVM's for the same type.
pub(super) fn follow_llvm(option: Arg) -> Arg {
    if is_boolean(&option) {
        let off_by_default = matches!(option.get_action(), ArgAction::SetTrue)
            && option.get_default_values().is_empty();
        let option = option.action(ArgAction::Set).required(false);
        let option = option.value_parser(boolean);
        if off_by_default {
            option.default_value("false")
        } else {
            option
        }
    } else if holds::<u32>(&option) {
        option.value_parser(unsigned::<u32>)
    } else if holds::<u64>(&option) {
        option.value_parser(unsigned::<u64>)
    } else if holds::<usize>(&option) {
        option.value_parser(unsigned::<usize>)
    } else if holds::<i64>(&option) {
        option.value_parser(signed)
    } else if holds::<f64>(&option) {
        option.value_parser(real)
    } else {
        option
    }
}
