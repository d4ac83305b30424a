//! Makes clang evaluate a call's arguments as gcc does, from right to left.
//!
//! C leaves the order open. A Test-Comp test is a bare list of inputs that is replayed in a gcc
//! build, so with clang's order `f(input(), input())` would get its inputs swapped.
//!
//! Invariant: the text keeps its number of lines, and only calls inside functions change.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;

use memchr::memmem;

use super::tokens::{is_in_name, tokens};
use super::unit::{Language, Unit};
use crate::clang::Clang;
use crate::error::{OrCannot, Result};
use crate::files;

const INPUT_PREFIX: &[u8] = b"__VERIFIER_nondet_";
/// A parenthesis after one of these is no call.
const KEYWORDS: &str = "if for while switch return else do case sizeof typeof __typeof __typeof__ asm \
    __asm __asm__ __attribute __attribute__ __extension__ _Alignof __alignof __alignof__ _Alignas _Generic \
    _Static_assert _Atomic volatile __volatile__ const void char short int long unsigned signed float double";
/// An expression may follow one of these. After any other word, a name is being declared.
const BEFORE_EXPRESSION: [&str; 4] = ["return", "else", "do", "__extension__"];

/// The unit with its text rewritten into `text`, if it is a task whose calls depend on the order of
/// arguments.
pub(super) fn in_gcc_order(
    unit: &Unit,
    clang: &Clang,
    defaults: &[std::ffi::OsString],
    text: &Path,
) -> Result<Option<Unit>> {
    let is_c = matches!(unit.language, Language::C | Language::PreprocessedC);
    let source = is_c.then(|| fs::read(unit.path()).ok()).flatten();
    if source.is_none_or(|source| memmem::find(&source, INPUT_PREFIX).is_none()) {
        return Ok(None);
    }
    if !clang
        .run(unit.command(clang, defaults, text).arg("-E"))?
        .succeeded
    {
        return Ok(None);
    }
    let expanded = fs::read(text).or_cannot("read", text)?;
    // Each byte stands for itself, whatever the file's encoding.
    let expanded = String::from_iter(expanded.into_iter().map(char::from));
    let rewritten = reorder(&expanded);
    if rewritten == expanded {
        return Ok(None);
    }
    files::write(
        text,
        Vec::from_iter(rewritten.chars().map(|byte| byte as u8)),
    )?;
    Ok(Some(unit.with_expanded_text(text.to_owned())))
}

fn reorder(text: &str) -> String {
    let tokens = tokens(text);
    let (mut partners, mut open) = (vec![None; tokens.len()], Vec::new());
    let (mut depth, mut is_in_body) = (0_usize, Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match *token {
            "(" | "[" | "{" => open.push(at),
            ")" | "]" | "}" => {
                if let Some(start) = open.pop() {
                    (partners[start], partners[at]) = (Some(at), Some(start));
                }
            }
            _ => {}
        }
        depth = (depth + usize::from(*token == "{")).saturating_sub(usize::from(*token == "}"));
        is_in_body.push(depth > 0);
    }
    let source = Source {
        text,
        tokens,
        partners,
        is_in_body,
    };
    let mut output = String::new();
    source.copy(0..source.tokens.len(), 0..text.len(), &mut output);
    output
}

struct Source<'a> {
    text: &'a str,
    tokens: Vec<&'a str>,
    /// The index of each bracket's other half.
    partners: Vec<Option<usize>>,
    is_in_body: Vec<bool>,
}

impl Source<'_> {
    fn offset(&self, token: usize) -> usize {
        self.tokens[token].as_ptr().addr() - self.text.as_ptr().addr()
    }

    fn is_name(&self, token: usize) -> bool {
        let word = self.tokens[token];
        word.starts_with(|first: char| is_in_name(first) && !first.is_ascii_digit())
            && !KEYWORDS.split_whitespace().any(|keyword| keyword == word)
    }

    /// Writes the `bytes` of the text, which hold the `tokens`, with their calls rewritten.
    fn copy(&self, tokens: Range<usize>, bytes: Range<usize>, output: &mut String) {
        let (mut at, mut copied) = (tokens.start, bytes.start);
        while at < tokens.end {
            let Some((callee, marks)) = self
                .call_at(at)
                .filter(|(callee, _)| *callee >= tokens.start && self.offset(*callee) >= copied)
            else {
                at += 1;
                continue;
            };
            output.push_str(&self.text[copied..self.offset(callee)]);
            self.write_call(callee, &marks, output);
            at = marks[marks.len() - 1] + 1;
            copied = self.offset(at - 1) + 1;
        }
        output.push_str(&self.text[copied..bytes.end]);
    }

    /// If the token opens the arguments of a call that depends on their order: the first token of
    /// the callee, and the parentheses and commas around the arguments.
    fn call_at(&self, open: usize) -> Option<(usize, Vec<usize>)> {
        if self.tokens[open] != "(" || !self.is_in_body[open] {
            return None;
        }
        let (callee, close) = (self.callee_before(open)?, self.partners[open]?);
        let (mut marks, mut at) = (vec![open], open + 1);
        while at < close {
            marks.extend((self.tokens[at] == ",").then_some(at));
            at = self.partners[at].unwrap_or(at).max(at) + 1;
        }
        marks.push(close);
        let arguments = || marks.windows(2).map(|ends| ends[0] + 1..ends[1]);
        let has_call = |mut tokens: Range<usize>| {
            tokens.any(|at| self.tokens[at] == "(" && self.callee_before(at).is_some())
        };
        // A compound literal would end its life early, and a line marker cannot be moved.
        let is_movable = !self.tokens[open..close]
            .iter()
            .any(|it| matches!(*it, "{" | "#"));
        let varying = arguments().filter(|tokens| self.is_varying(tokens.clone()));
        (varying.count() > 1 && arguments().any(has_call) && is_movable).then_some((callee, marks))
    }

    fn is_varying(&self, mut tokens: Range<usize>) -> bool {
        tokens.any(|at| self.is_name(at))
    }

    /// The first token of `f`, `(*f)`, `table[i].f` or `p->f` before a parenthesis.
    fn callee_before(&self, open: usize) -> Option<usize> {
        let mut start = open.checked_sub(1)?;
        loop {
            match self.tokens[start] {
                "]" => start = self.partners[start]?.checked_sub(1)?,
                ")" => {
                    start = self.partners[start].filter(|&at| self.tokens[at + 1] == "*")?;
                    // After a word, the parentheses are a condition's or a declarator's.
                    let before = self.tokens[start.checked_sub(1)?];
                    let is_apart =
                        !before.starts_with(is_in_name) || BEFORE_EXPRESSION.contains(&before);
                    return is_apart.then_some(start);
                }
                name if !self.is_name(start) || name.starts_with("__builtin_") => return None,
                _ => match self.tokens[..start] {
                    [.., "."] => start = start.checked_sub(2)?,
                    [.., "-", ">"] => start = start.checked_sub(3)?,
                    [.., word] if word.starts_with(|it: char| it.is_alphabetic() || it == '_') => {
                        return BEFORE_EXPRESSION.contains(&word).then_some(start);
                    }
                    _ => return Some(start),
                },
            }
        }
    }

    /// `f(a, 1, b)` becomes `({ __auto_type t2 = b; __auto_type t0 = a; f(t0, 1, t2); })`.
    fn write_call(&self, callee: usize, marks: &[usize], output: &mut String) {
        let mut passed = Vec::new();
        output.push_str("({ ");
        for ends in marks.windows(2).rev() {
            let (tokens, bytes) = (
                ends[0] + 1..ends[1],
                self.offset(ends[0]) + 1..self.offset(ends[1]),
            );
            if self.is_varying(tokens.clone()) {
                let name = format!("__klee_argument_{}", ends[0]);
                // The comma makes a plain value of a bit-field, an array or a function.
                _ = write!(output, "__auto_type {name} = ((void)0, ");
                self.copy(tokens, bytes, output);
                output.push_str("); ");
                passed.push(name);
            } else {
                passed.push(self.text[bytes].to_owned());
            }
        }
        passed.reverse();
        let callee = &self.text[self.offset(callee)..self.offset(marks[0])];
        _ = write!(output, "{callee}({}); }})", passed.join(","));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_that_depend_on_the_order_change() {
        let cases = [
            ("f(g(), h());", true),
            ("return p->table[1].f(x, 2 + g(\",\"));", true),
            ("if (*p) (*f)(g(), h());", true),
            ("f(g(), 1, \"text\");", false),
            ("f(x, y);", false),
            ("if (g(), h()) return (g(), h());", false),
            ("if (*p) (g(), h());", false),
            ("int f(name g(void), name h(void));", false),
            ("__builtin_choose_expr(1, g(), h());", false),
            ("f(&(struct s){g()}, h());", false),
        ];
        for (statement, changes) in cases {
            let text = format!("int g(a, b); void main() {{ {statement} }}");
            assert_eq!(reorder(&text) != text, changes, "{statement}");
        }
    }
}
