//! Skipping constraints that have been read before.
//!
//! Each query of a log spells out its whole path, so nearly all of a log is repetition.
//!
//! Invariant: a text is skipped only if every name in it means what it did when it was read.

use std::io::Read;

use rustc_hash::FxHashMap;

use super::lexer::TokenKind;
use super::parser::{Parsed, Parser};
use crate::{Array, Term};

const LONGEST_TEXT: usize = 1024;
const MOST_TEXTS: usize = 8192;

#[derive(Default)]
pub(super) struct ParseCache(FxHashMap<Box<[u8]>, Vec<CachedParse>>);

/// Labels mean other things in other queries, so one text has up to this many parses.
const MOST_PARSES: usize = 16;

type Bindings<T> = Vec<(Box<[u8]>, T)>;

struct CachedParse {
    term: Term,
    arrays: Bindings<Array>,
    used_labels: Bindings<Term>,
    defined_labels: Bindings<Term>,
}

impl<R: Read> Parser<R> {
    pub(super) fn constraint(&mut self) -> Parsed<Term> {
        let opening = self.peek();
        let may_repeat = opening.kind == TokenKind::LParen && self.version_labels.is_empty();
        let Some(form) = may_repeat
            .then(|| self.lexer.plain_form(opening, LONGEST_TEXT))
            .flatten()
        else {
            return self.expression(Some(1));
        };
        let parses = self.parse_cache.0.get(self.lexer.bytes(form));
        let applies = |parse: &&CachedParse| {
            (parse.used_labels.iter()).all(|(name, term)| self.term_labels.get(name) == Some(term))
                && (parse.arrays.iter()).all(|(name, array)| self.arrays.get(name) == Some(array))
                && (parse.defined_labels.iter())
                    .all(|(name, _)| !self.term_labels.contains_key(name))
        };
        if let Some(parse) = parses.and_then(|parses| parses.iter().find(applies)) {
            let term = parse.term.clone();
            self.term_labels
                .extend(parse.defined_labels.iter().cloned());
            self.accept(TokenKind::LParen);
            self.lexer.skip_past(form);
            return Ok(term);
        }
        let text: Box<[u8]> = self.lexer.bytes(form).into();
        let used_labels = bindings(&text, |name| self.term_labels.get(name));
        let term = self.expression(Some(1))?;
        self.remember(text, used_labels, &term);
        Ok(term)
    }

    fn remember(&mut self, text: Box<[u8]>, used_labels: Bindings<Term>, term: &Term) {
        let arrays = bindings(&text, |name| self.arrays.get(name));
        // Reading a constant array also tells the query its name.
        if arrays.iter().any(|(_, array)| array.name().is_none()) {
            return;
        }
        let is_new = |name: &[u8]| used_labels.iter().all(|(used, _)| **used != *name);
        let defined_labels = bindings(&text, |name| {
            self.term_labels.get(name).filter(|_| is_new(name))
        });
        if self.parse_cache.0.len() == MOST_TEXTS {
            self.parse_cache.0.clear();
        }
        let parses = self.parse_cache.0.entry(text).or_default();
        if parses.len() == MOST_PARSES {
            parses.remove(0);
        }
        parses.push(CachedParse {
            term: term.clone(),
            arrays,
            used_labels,
            defined_labels,
        });
    }
}

/// Each word of the text that `meaning` knows, once.
fn bindings<'a, T: Clone + 'a>(
    text: &[u8],
    meaning: impl Fn(&[u8]) -> Option<&'a T>,
) -> Bindings<T> {
    let mut found: Bindings<T> = Vec::new();
    for word in text.split(|byte| byte.is_ascii_whitespace() || b"():+".contains(byte)) {
        if let Some(value) = meaning(word)
            && found.iter().all(|(name, _)| **name != *word)
        {
            found.push((word.into(), value.clone()));
        }
    }
    found
}
