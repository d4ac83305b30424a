//! What can go wrong in reading KQuery.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    /// A faulty statement. Parsing goes on at the next declaration or query.
    #[error(transparent)]
    Syntax(Box<SyntaxError>),
    /// A failure to read, after which parsing ends.
    #[error(transparent)]
    Io(io::Error),
}

/// Displays as `LINE:COLUMN: error: MESSAGE`, the source line and a marker; put `FILE:` before it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: error: {message}\n{source_line}\n{marker}")]
pub struct SyntaxError {
    /// The line, counted from 1.
    pub line: usize,
    /// The column in bytes, counted from 0.
    pub column: usize,
    pub message: String,
    /// The text of the line, or only the neighbourhood of the fault if the line is very long.
    pub source_line: String,
    /// Points at the fault when printed below the source line.
    pub marker: String,
    /// Whether the fault cost a query, for those who number them.
    pub is_in_query: bool,
}
