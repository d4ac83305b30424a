//! Reading a KQuery file, one declaration or query at a time.
//!
//! Invariant: between statements only the declared arrays and a bounded cache are kept, and after a fault reading
//! resumes at the next `array` or `query`.

use std::io::Read;
use std::mem;

use klee_basic::Width;
use rustc_hash::FxHashMap;

use super::error::{ParseError, SyntaxError};
use super::lexer::{Lexer, Token, TokenKind, printable};
use super::parse_cache::ParseCache;
use crate::{Array, Query, Term, Terms};

/// How much of a token a message quotes.
const MAX_QUOTED_LENGTH: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    Array {
        name: String,
        array: Array,
    },
    Query(Query),
    /// One outside any other statement, with its `#`. Query logs record their answers in these.
    Comment(String),
}

/// Yields the statements of a text and its faults, in order. It buffers its source by itself.
pub struct Parser<R> {
    pub(super) terms: Terms,
    pub(super) lexer: Lexer<R>,
    lookahead: Option<Token>,
    /// Set when a fault was skipped up to a query, whose `(` is then already gone.
    is_recovering: bool,
    pub(super) arrays: Scope<Array>,
    pub(super) term_labels: Scope<Term>,
    pub(super) version_labels: Scope<Array>,
    pub(super) constant_names: FxHashMap<Array, String>,
    pub(super) parse_cache: ParseCache,
}

type Scope<T> = FxHashMap<Box<[u8]>, T>;

/// A message about a token.
pub(super) struct Fault(pub Token, pub String);

pub(super) type Parsed<T> = Result<T, Box<Fault>>;

pub(super) fn fault<T>(token: Token, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Fault(token, message.into())))
}

impl<R: Read> Iterator for Parser<R> {
    type Item = Result<Statement, ParseError>;

    fn next(&mut self) -> Option<Self::Item> {
        let is_recovering = mem::take(&mut self.is_recovering);
        let first = self.lookahead.take().unwrap_or_else(|| {
            self.lexer.forget_consumed();
            self.lexer.next_token()
        });
        let statement = match first.kind {
            TokenKind::EndOfFile => {
                return self
                    .lexer
                    .failure
                    .take()
                    .map(|failure| Err(ParseError::Io(failure)));
            }
            TokenKind::Comment => Ok(Statement::Comment(self.lexer.text(first).into_owned())),
            TokenKind::KWArray => self.declaration(),
            TokenKind::KWQuery if is_recovering => self.query(),
            TokenKind::LParen => self
                .expect(TokenKind::KWQuery, "`query`")
                .and_then(|_| self.query()),
            _ => self.unexpected(first, "`array` or `(query`"),
        };
        self.term_labels.clear();
        self.version_labels.clear();
        self.constant_names.clear();
        let is_in_query = matches!(first.kind, TokenKind::LParen | TokenKind::KWQuery);
        Some(statement.map_err(|fault| self.recover(*fault, is_in_query)))
    }
}

impl<R: Read> Parser<R> {
    /// With [`Terms::verbatim`], terms keep the shape that the text gives them.
    pub fn new(terms: &Terms, source: R) -> Self {
        Self {
            terms: terms.clone(),
            lexer: Lexer::new(source),
            lookahead: None,
            is_recovering: false,
            arrays: Scope::default(),
            term_labels: Scope::default(),
            version_labels: Scope::default(),
            constant_names: FxHashMap::default(),
            parse_cache: ParseCache::default(),
        }
    }

    /// Makes the arrays declared so far unknown to what follows.
    pub fn forget_arrays(&mut self) {
        self.arrays.clear();
    }

    fn recover(&mut self, Fault(token, message): Fault, is_in_query: bool) -> ParseError {
        if token.kind == TokenKind::EndOfFile
            && let Some(failure) = self.lexer.failure.take()
        {
            return ParseError::Io(failure);
        }
        let (before, rest) = self.lexer.line_around(token);
        let indent: String = before
            .chars()
            .map(|character| if character == '\t' { '\t' } else { ' ' })
            .collect();
        let length = self.lexer.text(token).chars().count().min(rest.len());
        let marker = indent + "^" + &"~".repeat(length.saturating_sub(1));

        let mut next = self
            .lookahead
            .take()
            .unwrap_or_else(|| self.lexer.next_token());
        while !matches!(
            next.kind,
            TokenKind::KWArray | TokenKind::KWQuery | TokenKind::EndOfFile
        ) {
            self.lexer.forget_consumed();
            next = self.lexer.next_token();
        }
        (self.lookahead, self.is_recovering) = (Some(next), true);
        let (line, column, source_line) = (token.line, token.column, before + &rest);
        ParseError::Syntax(Box::new(SyntaxError {
            line,
            column,
            message,
            source_line,
            marker,
            is_in_query,
        }))
    }

    #[inline]
    pub(super) fn peek(&mut self) -> Token {
        loop {
            match self.lookahead {
                Some(token) if token.kind != TokenKind::Comment => return token,
                _ => self.lookahead = Some(self.lexer.next_token()),
            }
        }
    }

    #[inline]
    pub(super) fn accept(&mut self, kind: TokenKind) -> Option<Token> {
        self.peek();
        self.lookahead.take_if(|token| token.kind == kind)
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: TokenKind, description: &str) -> Parsed<Token> {
        let token = self.peek();
        self.accept(kind)
            .map_or_else(|| self.unexpected(token, description), Ok)
    }

    pub(super) fn unexpected<T>(&self, token: Token, description: &str) -> Parsed<T> {
        fault(
            token,
            format!("expected {description}, found {}", self.quoted(token)),
        )
    }

    pub(super) fn quoted(&self, token: Token) -> String {
        match self.lexer.bytes(token) {
            [] => "the end of the file".to_owned(),
            bytes if bytes.len() > MAX_QUOTED_LENGTH => {
                format!("`{}...`", printable(&bytes[..MAX_QUOTED_LENGTH]))
            }
            bytes => format!("`{}`", printable(bytes)),
        }
    }

    fn declaration(&mut self) -> Parsed<Statement> {
        let name_token = self.expect(TokenKind::Identifier, "the array's name")?;
        let name = self.lexer.text(name_token).into_owned();
        // Queries must not be answered for an older array of this name if the declaration is faulty.
        self.arrays.remove(name.as_bytes());
        self.expect(TokenKind::LSquare, "`[`")?;
        let size = self
            .accept(TokenKind::Number)
            .map(|token| self.size(token))
            .transpose()?;
        self.expect(TokenKind::RSquare, "the array's size or `]`")?;
        self.expect(TokenKind::Colon, "`:`")?;
        self.expect_width(32, "`w32`, the width of an index")?;
        self.expect(TokenKind::Arrow, "`->`")?;
        self.expect_width(8, "`w8`, the width of an element")?;
        self.expect(TokenKind::Equals, "`=`")?;
        let array = match (self.accept(TokenKind::KWSymbolic), size) {
            (Some(_), Some(size)) => self.terms.input(&name, size),
            (Some(_), None) => return fault(name_token, "a symbolic array needs a size"),
            (None, _) => {
                self.expect(TokenKind::LSquare, "`symbolic` or `[`")?;
                let bytes = self.list(Self::element)?;
                if let Some(size) = size.filter(|size| *size as usize != bytes.len()) {
                    return fault(
                        name_token,
                        format!("the array's size is {size}, but it lists {}", bytes.len()),
                    );
                }
                self.terms.constant_array(&bytes)
            }
        };
        self.arrays.insert(name.as_bytes().into(), array.clone());
        Ok(Statement::Array { name, array })
    }

    fn expect_width(&mut self, wanted: Width, description: &str) -> Parsed<()> {
        let token = self.peek();
        if self.optional_width()? == Some(wanted) {
            Ok(())
        } else {
            self.unexpected(token, description)
        }
    }

    fn element(&mut self) -> Parsed<u8> {
        if let Some(number) = self.accept(TokenKind::Number) {
            return Ok(self.number(number, 8)?.low_u64() as u8);
        }
        let token = self.peek();
        let value = self.expression(Some(8))?.as_u64();
        value.map_or_else(
            || self.unexpected(token, "a constant"),
            |value| Ok(value as u8),
        )
    }

    /// Reads items up to and including a `]`.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while self.accept(TokenKind::RSquare).is_none() {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn query(&mut self) -> Parsed<Statement> {
        self.expect(TokenKind::LSquare, "`[` before the constraints")?;
        let constraints = self.list(Self::constraint)?;
        let mut query = Query::new(constraints, self.expression(Some(1))?);
        if self.accept(TokenKind::LSquare).is_some() {
            query.wanted_terms = self.list(|parser| parser.expression(None))?;
        }
        if self.accept(TokenKind::LSquare).is_some() {
            query.wanted_arrays = self.list(|parser| {
                let name = parser.expect(TokenKind::Identifier, "an array's name or `]`")?;
                parser.array(name)
            })?;
        }
        self.expect(TokenKind::RParen, "`)` after the query")?;
        query.constant_names = self.constant_names.drain().collect();
        Ok(Statement::Query(query))
    }

    pub(super) fn array(&mut self, name: Token) -> Parsed<Array> {
        let Some(array) = self.arrays.get(self.lexer.bytes(name)) else {
            return fault(name, format!("no array is called {}", self.quoted(name)));
        };
        if array.name().is_none() && !self.constant_names.contains_key(array) {
            self.constant_names
                .insert(array.clone(), self.lexer.text(name).into_owned());
        }
        Ok(array.clone())
    }
}
