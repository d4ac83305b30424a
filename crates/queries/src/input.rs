//! Reads the file's statements and reports its faults.
//!
//! Invariant: a query keeps its number even if one before it could not be read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow};
use flate2::read::MultiGzDecoder;
use klee_expr::Terms;
use klee_expr::kquery::{ParseError, Parser, Statement};
use klee_support::text;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

type Source = Box<dyn Read + Send>;

fn display_name(path: &Path) -> String {
    if path == "-" {
        "<stdin>".into()
    } else {
        path.display().to_string()
    }
}

fn unreadable(name: &str, error: &io::Error) -> anyhow::Error {
    anyhow!("cannot read {name}: {}", text::reason(error))
}

/// A file of queries, plain or gzipped.
pub struct Input {
    name: String,
    pub source: Source,
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let name = display_name(path);
        let source = decompressed(path).map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, source })
    }
}

fn decompressed(path: &Path) -> io::Result<Source> {
    let mut source: Source = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut start = Vec::new();
    (source.by_ref().take(GZIP_MAGIC.len() as u64)).read_to_end(&mut start)?;
    let is_compressed = start == GZIP_MAGIC;
    let source = io::Cursor::new(start).chain(source);
    Ok(if is_compressed {
        Box::new(MultiGzDecoder::new(source))
    } else {
        Box::new(source)
    })
}

/// Yields each statement with the number of queries before it.
pub struct Statements {
    parser: Parser<Source>,
    name: String,
    forgets_arrays: bool,
    queries: u64,
    faults: u64,
    failure: Option<io::Error>,
}

impl Statements {
    /// With `forgets_arrays`, a declaration holds only up to the next query.
    pub fn new(terms: &Terms, input: Input, forgets_arrays: bool) -> Self {
        Self {
            parser: Parser::new(terms, input.source),
            name: input.name,
            forgets_arrays,
            queries: 0,
            faults: 0,
            failure: None,
        }
    }

    /// Whether the file was free of faults.
    pub fn finish(self) -> Result<bool> {
        if let Some(failure) = &self.failure {
            return Err(unreadable(&self.name, failure));
        }
        if self.faults > 0 {
            eprintln!("{}: parse failure: {} errors.", self.name, self.faults);
        }
        Ok(self.faults == 0)
    }

    fn end_query(&mut self) {
        self.queries += 1;
        if self.forgets_arrays {
            self.parser.forget_arrays();
        }
    }
}

impl Iterator for Statements {
    type Item = (u64, Statement);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.parser.next()? {
                Ok(statement) => {
                    let number = self.queries;
                    if matches!(statement, Statement::Query(_)) {
                        self.end_query();
                    }
                    return Some((number, statement));
                }
                Err(ParseError::Syntax(fault)) => {
                    eprintln!("{}:{fault}", self.name);
                    self.faults += 1;
                    if fault.is_in_query {
                        self.end_query();
                    }
                }
                Err(ParseError::Io(failure)) => self.failure = Some(failure),
            }
        }
    }
}
