//! What can go wrong in reading KQuery.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    /// Parsing goes on at the next declaration or query.
    #[error(transparent)]
    Syntax(Box<SyntaxError>),
    /// Nothing follows.
    #[error(transparent)]
    Io(io::Error),
}

/// Displays as `LINE:COLUMN: error: MESSAGE`, the source line and a marker; put `FILE:` before it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: error: {message}\n{source_line}\n{marker}")]
pub struct SyntaxError {
    /// From 1.
    pub line: usize,
    /// In bytes, from 0.
    pub column: usize,
    pub message: String,
    /// Only the neighbourhood of the fault, if the line is very long.
    pub source_line: String,
    /// Points at the fault when printed below the source line.
    pub marker: String,
    /// Whether the fault cost a query, for those who number them.
    pub is_in_query: bool,
}
