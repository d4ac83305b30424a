//! Splitting KQuery text into tokens, as it streams in.
//!
//! Invariant: a token's text stays available until the next [`Lexer::forget_consumed`], and only the
//! text since then is held in memory.

use std::borrow::Cow;
use std::io::{self, Read};

use super::vocabulary::is_reserved;
use crate::text::names::is_numbered;

const CHUNK_SIZE: usize = 64 * 1024;
/// How much of a long line an error shows on each side of its token.
const CONTEXT_SIZE: usize = 200;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The kinds of token, named as in kleaver's token dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Arrow,
    At,
    Colon,
    Comma,
    Comment,
    EndOfFile,
    Equals,
    Identifier,
    KWArray,
    KWFalse,
    KWQuery,
    KWReserved,
    KWSymbolic,
    KWTrue,
    KWWidth,
    LBrace,
    LParen,
    LSquare,
    Number,
    RBrace,
    RParen,
    RSquare,
    Semicolon,
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: TokenKind,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in bytes, counted from 0.
    pub column: usize,
    start: usize,
    end: usize,
}

pub(super) struct Lexer<R> {
    source: R,
    is_exhausted: bool,
    /// The failure that ended the input early.
    pub failure: Option<io::Error>,
    buffer: Vec<u8>,
    position: usize,
    line: usize,
    column: usize,
}

impl<R: Read> Lexer<R> {
    pub fn new(source: R) -> Self {
        let mut lexer = Self {
            source,
            is_exhausted: false,
            failure: None,
            buffer: Vec::new(),
            position: 0,
            line: 1,
            column: 0,
        };
        if lexer.byte(BYTE_ORDER_MARK.len() - 1).is_some()
            && lexer.buffer.starts_with(BYTE_ORDER_MARK)
        {
            lexer.buffer.drain(..BYTE_ORDER_MARK.len());
        }
        lexer
    }

    #[inline]
    fn byte(&mut self, position: usize) -> Option<u8> {
        if position >= self.buffer.len() {
            self.fill_through(position);
        }
        self.buffer.get(position).copied()
    }

    #[cold]
    fn fill_through(&mut self, position: usize) {
        while position >= self.buffer.len() && !self.is_exhausted {
            let count = self
                .source
                .by_ref()
                .take(CHUNK_SIZE as u64)
                .read_to_end(&mut self.buffer);
            self.is_exhausted = !matches!(count, Ok(CHUNK_SIZE));
            self.failure = count.err();
        }
    }

    /// Lets go of the text of all tokens so far.
    pub fn forget_consumed(&mut self) {
        if self.position > CHUNK_SIZE {
            self.buffer.drain(..self.position - CONTEXT_SIZE);
            self.position = CONTEXT_SIZE;
        }
    }

    #[inline]
    fn end_of_run(&mut self, mut position: usize, continues: impl Fn(u8) -> bool) -> usize {
        while self.byte(position).is_some_and(&continues) {
            position += 1;
        }
        position
    }

    pub fn next_token(&mut self) -> Token {
        while let Some(space) = self.byte(self.position).filter(u8::is_ascii_whitespace) {
            self.position += 1;
            (self.line, self.column) = if space == b'\n' {
                (self.line + 1, 0)
            } else {
                (self.line, self.column + 1)
            };
        }
        let start = self.position;
        let (kind, end) = match self.byte(start) {
            None => (TokenKind::EndOfFile, start),
            Some(b'#') => (
                TokenKind::Comment,
                self.end_of_run(start, |byte| byte != b'\n'),
            ),
            Some(b'-') if self.byte(start + 1) == Some(b'>') => (TokenKind::Arrow, start + 2),
            Some(b'-' | b'+' | b'0'..=b'9') => (
                TokenKind::Number,
                self.end_of_run(start + 1, |byte| {
                    byte.is_ascii_alphanumeric() || byte == b'_'
                }),
            ),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => {
                let end = self.end_of_run(start, |byte| {
                    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-')
                });
                (word_kind(&self.buffer[start..end]), end)
            }
            Some(0x80..) => (
                TokenKind::Unknown,
                self.end_of_run(start, |byte| !byte.is_ascii()),
            ),
            Some(mark) => (mark_kind(mark), start + 1),
        };
        let token = Token {
            kind,
            line: self.line,
            column: self.column,
            start,
            end,
        };
        self.column += end - start;
        self.position = end;
        token
    }

    /// The whole form that `opening` starts as one token, if it has been read into memory, has at
    /// most `limit` bytes, and holds no comment or list.
    pub fn plain_form(&self, opening: Token, limit: usize) -> Option<Token> {
        let text = &self.buffer[opening.start..];
        let text = &text[..text.len().min(limit)];
        let mut depth = 0;
        let last = text.iter().position(|byte| {
            depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
            depth == 0
        })?;
        let is_plain = memchr::memchr2(b'#', b'[', &text[..last]).is_none();
        is_plain.then_some(Token {
            end: opening.start + last + 1,
            ..opening
        })
    }

    pub fn skip_past(&mut self, form: Token) {
        let text = &self.buffer[form.start..form.end];
        (self.line, self.column) = match memchr::memrchr(b'\n', text) {
            Some(last) => (
                form.line + text.iter().filter(|byte| **byte == b'\n').count(),
                text.len() - last - 1,
            ),
            None => (form.line, form.column + text.len()),
        };
        self.position = form.end;
    }

    pub fn bytes(&self, token: Token) -> &[u8] {
        &self.buffer[token.start..token.end]
    }

    pub fn text(&self, token: Token) -> Cow<'_, str> {
        let bytes = self.bytes(token);
        String::from_utf8_lossy(bytes.strip_suffix(b"\r").unwrap_or(bytes))
    }

    /// The parts of the token's line before it and from it on, each cut short if it is very long.
    pub fn line_around(&mut self, token: Token) -> (String, String) {
        self.fill_through(token.start + CONTEXT_SIZE);
        let (before, after) = self.buffer.split_at(token.start);
        let before = &before[before.len().saturating_sub(token.column.min(CONTEXT_SIZE))..];
        let length = after
            .iter()
            .take(CONTEXT_SIZE)
            .take_while(|byte| !matches!(byte, b'\r' | b'\n'))
            .count();
        (printable(before), printable(&after[..length]))
    }
}

/// Keeps the bytes of a file that is not text from acting on a terminal.
pub(super) fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(
        |character: char| character.is_control() && character != '\t',
        "?",
    )
}

fn word_kind(word: &[u8]) -> TokenKind {
    match word {
        [b'A'..=b'Z', ..] => TokenKind::Identifier,
        b"w8" | b"w32" | b"w64" => TokenKind::KWWidth,
        b"array" => TokenKind::KWArray,
        b"false" => TokenKind::KWFalse,
        b"query" => TokenKind::KWQuery,
        b"symbolic" => TokenKind::KWSymbolic,
        b"true" => TokenKind::KWTrue,
        _ => match str::from_utf8(word) {
            Ok(word) if is_numbered(word, "w") => TokenKind::KWWidth,
            Ok(word) if is_reserved(word) => TokenKind::KWReserved,
            _ => TokenKind::Identifier,
        },
    }
}

fn mark_kind(mark: u8) -> TokenKind {
    match mark {
        b'(' => TokenKind::LParen,
        b')' => TokenKind::RParen,
        b'[' => TokenKind::LSquare,
        b']' => TokenKind::RSquare,
        b'{' => TokenKind::LBrace,
        b'}' => TokenKind::RBrace,
        b'@' => TokenKind::At,
        b':' => TokenKind::Colon,
        b',' => TokenKind::Comma,
        b'=' => TokenKind::Equals,
        b';' => TokenKind::Semicolon,
        _ => TokenKind::Unknown,
    }
}

/// Writes a line `(Token "KIND" "TEXT" LENGTH LINE COLUMN)` for each token, the end of the file included.
pub fn dump_tokens(source: impl Read, output: &mut impl io::Write) -> io::Result<()> {
    let mut lexer = Lexer::new(source);
    loop {
        let token @ Token {
            kind, line, column, ..
        } = lexer.next_token();
        let text = lexer.text(token) + if kind == TokenKind::Comment { "\n" } else { "" };
        let escaped = text.escape_debug().to_string().replace("\\'", "'");
        writeln!(
            output,
            "(Token \"{kind:?}\" \"{escaped}\" {} {line} {column})",
            text.len()
        )?;
        if kind == TokenKind::EndOfFile {
            return lexer.failure.map_or(Ok(()), Err);
        }
        lexer.forget_consumed();
    }
}
