//! What a library's headers say of its functions: which are meant for callers, and on what terms.
//!
//! Invariant: the headers are read as words and not as C, so all of this is a guess. It never makes a
//! function count as proved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use klee_module::interface::Function;

use crate::function::survey::Survey;
use crate::function::text::has_word;
use crate::{dependencies, files};

/// The words in the name of a macro that marks a function as private, and its endings for a public one.
const PRIVATE_MARKS: &str = "internal private hidden";
const PUBLIC_MARKS: [&str; 4] = ["API", "EXPORT", "PUBLIC", "EXTERN"];
/// The words by which a sentence states a precondition.
const DEMANDS: &str = "must shall should undefined";

pub(super) struct Headers {
    /// The text of each header and source file, by its canonical path.
    texts: BTreeMap<PathBuf, String>,
    headers: Vec<Header>,
    /// For each unit, the positions of the headers that it includes.
    included: Vec<Vec<usize>>,
    /// The positions of the headers that callers are meant to include.
    public: Vec<usize>,
}

struct Header {
    path: PathBuf,
    has_private_name: bool,
    words: BTreeSet<String>,
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|it| !it.is_empty())
}

fn is_macro(word: &str) -> bool {
    !word.contains(char::is_lowercase)
}

fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

impl Header {
    fn new(path: PathBuf, text: &str) -> Self {
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        Self {
            has_private_name: ["private", "_priv", "internal"]
                .iter()
                .any(|it| name.contains(it)),
            words: identifiers(text).map(String::from).collect(),
            path,
        }
    }

    /// Whether it has a macro such as `LUA_API`. The bare word may be prose.
    fn exports(&self) -> bool {
        let is_mark = |word: &str| {
            (PUBLIC_MARKS.iter()).any(|mark| word.len() > mark.len() && word.ends_with(mark))
        };
        self.words
            .iter()
            .any(|word| is_macro(word) && is_mark(word))
    }
}

impl Headers {
    pub fn read(survey: &Survey) -> Self {
        let (mut texts, mut headers) = (BTreeMap::new(), Vec::<Header>::new());
        let mut position_of = |path: PathBuf| {
            let path = files::resolve(&path);
            headers
                .iter()
                .position(|it| it.path == path)
                .unwrap_or_else(|| {
                    let text = read_text(&path);
                    headers.push(Header::new(path.clone(), &text));
                    texts.insert(path, text);
                    headers.len() - 1
                })
        };
        let included = Vec::from_iter(survey.objects.iter().map(|object| {
            Vec::from_iter(
                dependencies::headers(object)
                    .into_iter()
                    .map(&mut position_of),
            )
        }));
        let functions = Vec::from_iter(
            survey
                .api
                .functions
                .iter()
                .filter(|it| it.is_defined && it.is_public),
        );
        for file in BTreeSet::from_iter(functions.iter().filter_map(|it| it.file.as_ref())) {
            texts
                .entry(files::resolve(file))
                .or_insert_with(|| read_text(file));
        }
        let mut public = Vec::from_iter((0..headers.len()).filter(|at| {
            let header = &headers[*at];
            !header.has_private_name
                && functions
                    .iter()
                    .any(|it| header.words.contains(own_name(it)))
        }));
        if public.iter().any(|at| headers[*at].exports()) {
            public.retain(|at| headers[*at].exports());
        }
        Self {
            texts,
            headers,
            included,
            public,
        }
    }

    /// Whether only headers with a private name declare the function, or a macro marks it as private.
    pub fn is_private(&self, function: &Function) -> bool {
        let included = self.included[function.unit]
            .iter()
            .map(|at| &self.headers[*at]);
        let mut declaring = included
            .filter(|it| it.words.contains(&function.name))
            .peekable();
        let line = (function.line as usize).checked_sub(1);
        let head = line.and_then(|line| self.source_of(function)?.lines().nth(line));
        let before_name = head
            .and_then(|it| it.split_once(own_name(function)))
            .unwrap_or_default()
            .0;
        declaring.peek().is_some() && declaring.all(|it| it.has_private_name)
            || identifiers(before_name)
                .any(|it| is_macro(it) && has_word(it, PRIVATE_MARKS) && self.defines(it))
    }

    /// Whether the word is a macro of the library's, and not the name of a type.
    fn defines(&self, word: &str) -> bool {
        let mut lines = self.texts.values().flat_map(|text| text.lines());
        lines.any(|line| identifiers(line).take(2).eq(["define", word]))
    }

    /// Whether the library has headers for its callers, and none of them declares the function.
    pub fn is_unlisted(&self, function: &Function) -> bool {
        let lists_it = |at: &usize| self.headers[*at].words.contains(own_name(function));
        !self.public.is_empty() && !self.public.iter().any(lists_it)
    }

    /// The first of `names` of which a comment beside the function demands something.
    pub fn restricted<'n>(&self, function: &Function, names: &[&'n str]) -> Option<&'n str> {
        let headers = self
            .public
            .iter()
            .map(|at| &*self.texts[&self.headers[*at].path]);
        let texts = headers.chain(self.source_of(function));
        let comments = texts.flat_map(|text| comments_beside(text, own_name(function)));
        let mut sentences = comments.flat_map(|it| it.split(['.', '@', '\\']));
        sentences.find_map(|sentence| {
            let is_named = |name: &&str| identifiers(sentence).any(|word| word == *name);
            names
                .iter()
                .copied()
                .find(is_named)
                .filter(|_| has_word(sentence, DEMANDS))
        })
    }

    fn source_of(&self, function: &Function) -> Option<&str> {
        Some(self.texts.get(&files::resolve(function.file.as_ref()?))?)
    }
}

/// The name without its namespaces, its classes and its template's arguments.
fn own_name(function: &Function) -> &str {
    let plain = function.name.split('<').next().unwrap_or_default();
    let last = plain.rsplit("::").next().unwrap_or_default();
    identifiers(last).next().unwrap_or(last)
}

/// The comments that touch a declaration of `name`: the one before it, and the one after it unless that
/// touches the next declaration too. A declaration starts in the first column.
fn comments_beside<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    let mut found = Vec::new();
    for (at, _) in text.match_indices(name) {
        let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        if !line.starts_with(char::is_alphabetic) || !identifiers(line).any(|it| it == name) {
            continue;
        }
        let before = text[..start].trim_end_matches([' ', '\t', '\r']);
        let before = before
            .strip_suffix('\n')
            .unwrap_or(before)
            .trim_end_matches([' ', '\t', '\r']);
        if before.ends_with("*/") {
            found.extend(before.rfind("/*").map(|it| &before[it..]));
        }
        let lines = before
            .rsplit('\n')
            .take_while(|it| it.trim_start().starts_with("//"));
        let length: usize = lines.map(|it| it.len() + 1).sum();
        found.push(&before[before.len().saturating_sub(length)..]);
        let rest = text[at..]
            .split_once(';')
            .filter(|(head, _)| !head.contains('{'));
        let after =
            rest.and_then(|(_, rest)| rest.trim_start().strip_prefix("/*")?.split_once("*/"));
        let is_alone = |next: &str| next.lines().nth(1).is_none_or(|it| it.trim().is_empty());
        found.extend(
            after
                .filter(|(_, next)| is_alone(next))
                .map(|(comment, _)| comment),
        );
    }
    found.retain(|it| !it.is_empty());
    found
}

#[cfg(test)]
mod tests {
    use super::comments_beside;

    #[test]
    fn a_comment_belongs_to_the_declaration_that_it_touches() {
        let cases: [(&str, &[&str]); 6] = [
            ("/* a */\nint f(int);", &["/* a */"]),
            ("int g;\n// a\n// b\nint f(int);", &["\n// a\n// b"]),
            ("int f(int);\n/* a */\n\nint g;", &[" a "]),
            ("int f(int);\n/* a */\nint g;", &[]),
            ("/* a */\n\nint f(int);", &[]),
            ("/* a */\n  f(1);", &[]),
        ];
        for (text, expected) in cases {
            assert_eq!(comments_beside(text, "f"), expected, "{text}");
        }
    }
}
