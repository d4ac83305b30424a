//! Lays a table out as KLEE's klee-stats does, in its own formats and those of Python's tabulate.
//!
//! Invariant: text cannot leave its cell, except in the two formats whose names say that they
//! pass markup through.

mod escape;
mod formats;
mod layout;

use klee_support::records::run_stats::Number;
use serde::{Serialize, Serializer};
use serde_json::Value;

pub use self::escape::csv_field;
pub use self::formats::Format;

pub struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    pub total: Option<Vec<Cell>>,
}

#[derive(Clone)]
pub enum Cell {
    Blank,
    Text(String),
    Number(Number),
}

impl From<Option<Number>> for Cell {
    fn from(number: Option<Number>) -> Self {
        number.map_or(Self::Blank, Self::Number)
    }
}

impl Cell {
    /// The cell's text with all its digits, as Python prints it.
    pub fn in_full(&self) -> String {
        match self {
            Self::Blank => String::new(),
            Self::Text(text) => text.clone(),
            Self::Number(Number::Integer(value)) => value.to_string(),
            Self::Number(Number::Real(value)) => {
                let shortest = format!("{value:?}");
                match shortest.split_once("e-") {
                    Some((digits, exponent)) => format!("{digits}e-{exponent:0>2}"),
                    None => shortest.replace('e', "e+"),
                }
            }
        }
    }
}

impl Table {
    /// One line, with the keys in the order of the columns. The total is left to the reader.
    pub fn to_json(&self) -> String {
        let rows = Vec::from_iter(self.rows.iter().map(|row| JsonRow(&self.headings, row)));
        serde_json::to_string(&rows).expect("every key is a string")
    }
}

/// The cells of a row under their headings. A `serde_json::Map` would sort the keys.
struct JsonRow<'a>(&'a [String], &'a [Cell]);

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = |cell: &Cell| match cell {
            Cell::Blank => Value::Null,
            Cell::Text(text) => text.as_str().into(),
            Cell::Number(Number::Integer(value)) => (*value).into(),
            Cell::Number(Number::Real(value)) => (*value).into(),
        };
        serializer.collect_map(self.0.iter().zip(self.1.iter().map(value)))
    }
}
