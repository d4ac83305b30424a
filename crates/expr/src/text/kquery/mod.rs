//! KQuery, KLEE's own language for queries.
//!
//! Invariant: with the default style, what is printed can be read back, here and by KLEE's kleaver.
//!
//! KQuery's `AShr` gives 0 for a distance of the width or more. Ours copies the sign, so it is printed
//! with the distance clamped. KLEE's solvers cannot concatenate a single bit, so such a `Concat` is
//! printed with `Shl` and `Or`. A negative number is in two's complement at its full width, so
//! `(w32 -1)` is 4294967295. Widths of up to 1,048,576 are read.

mod error;
mod expression;
mod form;
mod lexer;
mod operands;
mod parse_cache;
mod parser;
mod print;
mod vocabulary;

use std::{fmt, slice};

pub use self::error::{ParseError, SyntaxError};
use self::form::Item;
pub use self::lexer::dump_tokens;
pub use self::parser::{Parser, Statement};
use self::print::Printer;
use super::names::{Identifiers, Names};
use super::{Query, QueryView};
use crate::{Array, Term};

const IDENTIFIERS: Identifiers = Identifiers {
    extra_characters: ".-",
    is_reserved: vocabulary::is_taken,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Style {
    /// Whether to print consecutive bytes as `ReadLSB` and `ReadMSB`.
    pub multibyte_reads: bool,
    /// Whether to print the width `w1` too.
    pub all_widths: bool,
    /// Whether to print `(w32 5)` for `5`.
    pub all_const_widths: bool,
    /// Whether to print `Add w32` rather than `Add 32`.
    pub prefix_width: bool,
    /// Whether to print `Add w32` rather than `Add32`.
    pub width_as_arg: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            multibyte_reads: true,
            all_widths: false,
            all_const_widths: false,
            prefix_width: true,
            width_as_arg: true,
        }
    }
}

/// The arrays that the constraints use, then `(query [CONSTRAINTS] false)`.
pub fn path_condition(constraints: &[Term], style: &Style) -> String {
    with_declarations(QueryView::of_path(constraints), style)
}

/// The arrays that the query uses, then the query.
pub fn query(query: &Query, style: &Style) -> String {
    with_declarations(query.view(), style)
}

/// The query alone, for reprinting a text that declares its own arrays. Operators stay as they are.
pub fn bare_query(query: &Query, style: &Style) -> String {
    let query = query.view();
    Printer::new(query, &Names::new(query, &IDENTIFIERS), style, true).query(query)
}

/// The names that the query's text gives its wanted arrays.
pub fn wanted_array_names(query: &Query) -> Vec<String> {
    let names = Names::new(query.view(), &IDENTIFIERS);
    query
        .wanted_arrays
        .iter()
        .map(|array| names.of(array).to_owned())
        .collect()
}

/// The line that declares an array's root.
pub fn declaration(name: &str, array: &Array, style: &Style) -> String {
    let name = IDENTIFIERS.legalise(name);
    let element = |byte| match style.all_const_widths {
        true => format!("(w8 {byte}) "),
        false => format!("{byte} "),
    };
    let contents = match array.constant_bytes() {
        Some(bytes) => {
            let elements = Vec::from_iter((0..=u8::MAX).map(element));
            let listed = String::from_iter(bytes.iter().map(|it| &*elements[usize::from(*it)]));
            format!("[{}]", listed.trim_end())
        }
        None => "symbolic".to_owned(),
    };
    format!("array {name}[{}] : w32 -> w8 = {contents}\n", array.size())
}

pub fn term(term: &Term, style: &Style) -> String {
    let view = QueryView::of_path(slice::from_ref(term));
    Printer::new(view, &Names::new(view, &IDENTIFIERS), style, false).term(Item::Term(term))
}

fn with_declarations(query: QueryView<'_>, style: &Style) -> String {
    let names = Names::new(query, &IDENTIFIERS);
    let declarations: String = names
        .sorted()
        .into_iter()
        .map(|(name, array)| declaration(name, array, style))
        .collect();
    declarations + &Printer::new(query, &names, style, false).query(query)
}

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&term(self, &Style::default()))
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
