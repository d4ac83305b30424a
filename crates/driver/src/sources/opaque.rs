//! Finds out what a file defines that has no bitcode: assembly, or C that clang does not compile.
//!
//! Invariant: where the built object is there, its symbol table is the answer. A guess from the text
//! errs towards more definitions, since a missed one would be replaced by a library's in silence.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use klee_module::combine::Symbols;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};

use super::step::Step;
use super::tokens::{is_in_name, tokens};

const START_UP_SECTIONS: [&str; 4] = [".init_array", ".preinit_array", ".fini_array", ".ctors"];
const EXPORTS: [&str; 4] = ["globl", "global", "weak", "PUBLIC"];

pub(super) fn symbols_of(step: &Step) -> Symbols {
    let built = step.outputs.iter().find_map(|object| of_object(object));
    built.unwrap_or_else(|| {
        let text = step.path.is_file().then(|| fs::read(&step.path).ok());
        let text = text.flatten().unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let tokens = tokens(&text);
        // C++ can have constructors without a word that says so.
        let is_cxx = (step.unit.as_ref()).is_some_and(|unit| unit.language == super::Language::Cxx);
        let has_start_up = ["constructor", "destructor", "init_array", "fini_array"]
            .iter()
            .any(|word| text.contains(word));
        Symbols {
            strong: match step.unit {
                Some(_) => defined_in_c(&tokens),
                None => defined_in_assembly(&tokens),
            },
            start_up: (is_cxx || has_start_up).then(BTreeSet::new),
            ..Symbols::default()
        }
    })
}

fn of_object(path: &Path) -> Option<Symbols> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    let file = object::File::parse(&*bytes).ok()?;
    let mut symbols = Symbols::default();
    for symbol in file.symbols().filter(ObjectSymbol::is_global) {
        let set = match (symbol.is_undefined(), symbol.is_weak()) {
            (true, true) => &mut symbols.optional,
            (true, false) => &mut symbols.undefined,
            (false, true) => &mut symbols.weak,
            (false, false) => &mut symbols.strong,
        };
        set.insert(symbol.name().ok()?.to_owned());
    }
    let mut sections = file.sections().filter_map(|section| section.name().ok());
    if sections.any(|name| START_UP_SECTIONS.iter().any(|it| name.starts_with(it))) {
        symbols.start_up = Some(symbols.undefined.clone());
    }
    // An object for link-time optimisation keeps its real symbols elsewhere.
    (file.kind() == ObjectKind::Relocatable && !symbols.defines("__gnu_lto_slim"))
        .then_some(symbols)
}

fn is_macro(token: &str) -> bool {
    token.starts_with(is_in_name) && !token.contains(char::is_lowercase)
}

/// The names before a body or an initialiser, outside any function.
fn defined_in_c(tokens: &[&str]) -> BTreeSet<String> {
    let (mut names, mut depth, mut start) = (BTreeSet::new(), 0_usize, 0);
    for (at, &token) in tokens.iter().enumerate() {
        let head = &tokens[start..at];
        let is_scope = head.contains(&"namespace") || head.last() == Some(&"extern");
        if depth == 0 && (token == "{" || token == "=") {
            for (index, &name) in head.iter().enumerate() {
                let is_declarator = matches!(tokens[start + index + 1], "(" | "[" | "=");
                let is_argument = matches!(head[..index], [.., name, "("] if is_macro(name));
                if name.starts_with(is_in_name) && (is_declarator || is_argument) {
                    names.insert(name.to_owned());
                }
            }
        }
        match token {
            "{" => depth += usize::from(depth > 0 || !is_scope),
            "}" => depth = depth.saturating_sub(1),
            ";" => {}
            _ => continue,
        }
        start = at + 1;
    }
    names
}

/// The names that a directive exports, or that are given to a macro such as `ENTRY`.
fn defined_in_assembly(tokens: &[&str]) -> BTreeSet<String> {
    let exported = tokens.windows(2).filter(|pair| EXPORTS.contains(&pair[0]));
    let wrapped = (tokens.windows(3)).filter(|three| is_macro(three[0]) && three[1] == "(");
    let names = exported.chain(wrapped).filter_map(|words| words.last());
    names.map(|name| (*name).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_told_from_uses() {
        let joined = |names: BTreeSet<String>| Vec::from_iter(names).join(" ");
        let cases = [
            (
                "int puts(char *); int rand(int time) { puts(\"}\"); exit(1); }",
                "rand",
            ),
            (
                "/* f() { */ int table[2] = {1}, *p; extern \"C\" { void g() {} }",
                "g table",
            ),
            (
                "DEFINE(strlen) { return '{'; } int count = 0;",
                "DEFINE count strlen",
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(joined(defined_in_c(&tokens(text))), expected, "{text}");
        }
        let assembly = tokens(".globl rand\nrand: call main\nexit: ret\nENTRY(memcpy)");
        assert_eq!(joined(defined_in_assembly(&assembly)), "memcpy rand");
    }
}
