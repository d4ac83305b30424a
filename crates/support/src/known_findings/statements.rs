//! Finds the statement at a place in a C or C++ source, as tokens.
//!
//! Invariant: the result does not depend on white space, comments, or the braces around a single
//! statement. This is no parser: any text gives some result, and the same text gives the same.

use std::ops::Range;

const CONTROL_WORDS: [&[u8]; 5] = [b"if", b"for", b"while", b"switch", b"catch"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Statement {
    /// Its tokens, with a space after each. A control statement is only its head, as `if (x)`.
    pub text: Vec<u8>,
    /// Which of the tokens the place is at.
    pub token: usize,
    /// The text of the innermost condition or `case` that it stands under.
    pub guard: Vec<u8>,
    /// How many statements with this text and guard come before it in its function.
    pub rank: usize,
    /// Whether its function has another statement with this text.
    pub has_twin: bool,
}

/// `line` and `column` count from 1, and column 0 means the start of the line.
pub(super) fn statement_at(source: &[u8], line: u32, column: u32) -> Option<Statement> {
    let mut lines = source.split_inclusive(|byte| *byte == b'\n');
    let before = lines.by_ref().take(line.checked_sub(1)? as usize);
    let line_start: usize = before.map(<[u8]>::len).sum();
    let line_end = line_start + lines.next()?.len();
    let offset = line_start + column.saturating_sub(1) as usize;
    let tokens = tokens_of(source);
    let at = tokens.partition_point(|token| token.end <= offset);
    tokens.get(at).filter(|token| token.start < line_end)?;

    let words = Vec::from_iter(tokens.into_iter().map(|token| &source[token]));
    let spans = spans_of(&words);
    let own = spans.iter().find(|span| span.tokens.contains(&at))?;
    let same = |a: &Range<usize>, b: &Range<usize>| words[a.clone()] == words[b.clone()];
    let twins = (spans.iter())
        .filter(|span| span.function == own.function && same(&span.tokens, &own.tokens));
    let earlier = twins.clone().filter(|twin| twin.tokens.end <= at);
    // A formatter may split a long string into several, which therefore count as one token.
    let is_continued = |index: usize| {
        index > own.tokens.start && words[index - 1][0] == b'"' && words[index][0] == b'"'
    };
    Some(Statement {
        text: text_of(&words[own.tokens.clone()]),
        token: (own.tokens.start..at)
            .filter(|index| !is_continued(*index))
            .count(),
        guard: text_of(&words[own.guard.clone()]),
        rank: earlier.filter(|twin| same(&twin.guard, &own.guard)).count(),
        has_twin: twins.count() > 1,
    })
}

fn text_of(words: &[&[u8]]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        match word.strip_prefix(b"\"").filter(|_| text.ends_with(b"\" ")) {
            Some(rest) => drop(text.splice(text.len() - 2.., rest.iter().copied())),
            None => text.extend(*word),
        }
        text.push(b' ');
    }
    text
}

/// Words, literals and single signs, without comments and preprocessor directives.
fn tokens_of(source: &[u8]) -> Vec<Range<usize>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 128..);
    let (mut tokens, mut at, mut is_in_directive) = (Vec::new(), 0, false);
    while at < source.len() {
        let rest = &source[at..];
        let through = |end: &[u8], from: usize| {
            let found = rest[from..].windows(end.len()).position(|it| it == end);
            found.map_or(rest.len(), |found| from + found + end.len())
        };
        let (length, is_token) = match rest {
            [b'\\', b'\n', ..] => (2, false),
            [b'/', b'/', ..] => ((through(b"\n", 2) - 1).max(2), false),
            [b'/', b'*', ..] => (through(b"*/", 2), false),
            [b'R', b'"', b'(', ..] => (through(b")\"", 3), true),
            [b'"' | b'\'', ..] => (literal_length(rest), true),
            [b':', b':', ..] => (2, true),
            [b'0'..=b'9', ..] => {
                let digits = rest.iter().take_while(|it| is_word(it) || **it == b'\'');
                (digits.count(), true)
            }
            _ if is_word(&rest[0]) => (rest.iter().take_while(|it| is_word(it)).count(), true),
            _ => (1, !rest[0].is_ascii_whitespace()),
        };
        is_in_directive = rest[0] == b'#' || is_in_directive && rest[0] != b'\n';
        if is_token && !is_in_directive {
            tokens.push(at..at + length);
        }
        at += length;
    }
    tokens
}

/// A literal that is not closed ends with its line.
fn literal_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|byte| **byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    at.min(text.len())
}

/// A statement, a label or a brace, as positions among the tokens.
struct Span {
    tokens: Range<usize>,
    guard: Range<usize>,
    /// The opening brace of the function that it is in.
    function: Option<usize>,
}

fn spans_of(words: &[&[u8]]) -> Vec<Span> {
    // The guard and the function of each open block.
    let mut blocks: Vec<(Range<usize>, Option<usize>)> = Vec::new();
    let (mut spans, mut start, mut head) = (Vec::<Span>::new(), 0, None);
    while start < words.len() {
        let (length, is_head) = first_statement(&words[start..]);
        let tokens = start..start + length;
        let (outer_guard, function) = blocks.last().cloned().unwrap_or_default();
        let guard = head.take().unwrap_or(outer_guard);
        match (words[start], blocks.last_mut()) {
            (b"{", _) => {
                let before = spans.last().map_or(0..0, |span| span.tokens.clone());
                let follows_parameters = words[before].contains(&&b")"[..]);
                let function = function.or(follows_parameters.then_some(start));
                blocks.push((guard.clone(), function));
            }
            (b"}", _) => drop(blocks.pop()),
            (b"case" | b"default", Some(block)) => block.0 = tokens.clone(),
            _ => head = is_head.then(|| tokens.clone()),
        }
        start = tokens.end;
        spans.push(Span {
            tokens,
            guard,
            function,
        });
    }
    spans
}

/// Its number of tokens, and whether it is a head that guards the next statement.
fn first_statement(words: &[&[u8]]) -> (usize, bool) {
    let is_control = CONTROL_WORDS.contains(&words[0]);
    match words {
        [b"{" | b"}", ..] => return (1, false),
        [b"else" | b"do" | b"try", ..] => return (1, true),
        [_, b":", ..] => return (2, false),
        _ => {}
    }
    let mut depth = 0;
    for (index, word) in words.iter().enumerate() {
        match *word {
            b"(" => depth += 1,
            b")" if is_control && depth == 1 => return (index + 1, true),
            b")" => depth -= 1,
            b":" if words[0] == b"case" => return (index + 1, false),
            b";" if !is_control => return (index + 1, false),
            b"{" | b"}" if !is_control => return (index, false),
            _ => {}
        }
    }
    (words.len(), false)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The statement at the `@`, which is taken out.
    fn marked(source: &str) -> Statement {
        let (before, after) = source.split_once('@').unwrap();
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap().len() + 1;
        let source = format!("{before}{after}\n");
        statement_at(source.as_bytes(), line as u32, column as u32).unwrap()
    }

    #[test]
    fn layout_does_not_matter() {
        let plain = marked(r#"int f(int x) { if (x > 1) g("ab", 7 @/ x); }"#);
        assert_eq!(plain.text, br#"g ( "ab" , 7 / x ) ; "#);
        assert_eq!((plain.token, &*plain.guard), (5, &b"if ( x > 1 ) "[..]));
        for source in [
            "int f(int x)\n{\n\tif(x>1)\n\t{\n\t\tg(\"a\"\n\"b\",7\n@/x);\n\t}\n}",
            "#define A { \\\n ;\nint f(int x) { // it's {\n h('}'); if (x > 1) g(\"ab\", /* ; */ 7 @/ x); }",
            "int f(int x) {\n#if 1\n if (x > 1) {\n h(1'000);\n again: g(\"ab\", 7 @/ x); }\n#endif\n}",
        ] {
            assert_eq!(marked(source), plain, "{source}");
        }
    }

    #[test]
    fn a_head_is_a_statement_of_its_own() {
        let head = marked("void f() { for (i = 0; i < @a[n]; i++) g(); }");
        assert_eq!(head.text, b"for ( i = 0 ; i < a [ n ] ; i + + ) ");
    }

    #[test]
    fn twins_are_told_apart_within_their_function() {
        let told = |source| {
            let found = marked(source);
            let guard = String::from_utf8(found.guard).unwrap();
            (found.has_twin, guard, found.rank)
        };
        let other_function = "namespace n { void f() { a(); } void g() { @a(); } }";
        assert_eq!(told(other_function), (false, "".into(), 0));
        assert_eq!(told("void f() { a(); @a(); }"), (true, "".into(), 1));
        let cases = "void f() { switch (x) { case A::B: a(); case 2: b(); @a(); } }";
        assert_eq!(told(cases), (true, "case 2 : ".into(), 0));
        let sides = "void f() { if (x) a(); else @a(); }";
        assert_eq!(told(sides), (true, "else ".into(), 0));
    }

    #[test]
    fn any_text_and_place_will_do() {
        let text = b"} case \"a\\\n if ( { ' /* \n ) R\"( \\";
        for (end, line, column) in (0..=text.len()).flat_map(|end| {
            (0..5).flat_map(move |line| (0..14).map(move |column| (end, line, column)))
        }) {
            let found = statement_at(&text[..end], line, column);
            assert!(found.is_none_or(|found| !found.text.is_empty()));
        }
    }
}
