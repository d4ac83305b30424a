//! Small questions about Rust syntax, and its text in generated code.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Attribute, FnArg, GenericArgument, Pat, PathArguments, PathSegment, Signature, Type};

/// Stands for a slice among [`names_in`].
pub(super) const SLICE: &str = "[]";
/// Stands for a raw pointer among [`names_in`].
pub(super) const POINTER: &str = "*";
/// The variable that holds a method's `self`.
pub(super) const RECEIVER: &str = "self_";

pub(super) fn code(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

/// As the user wrote it, on one line.
pub(super) fn as_written(syntax: &impl ToTokens) -> String {
    let text = syntax.span().source_text().unwrap_or_else(|| code(syntax));
    Vec::from_iter(text.split_whitespace()).join(" ")
}

pub(super) fn names_in(syntax: &impl ToTokens) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for token in syntax.to_token_stream() {
        match token {
            TokenTree::Ident(name) => _ = names.insert(name.to_string()),
            TokenTree::Punct(mark) if mark.as_char() == '*' => _ = names.insert(POINTER.into()),
            TokenTree::Group(group) => {
                let is_slice =
                    group.delimiter() == Delimiter::Bracket && !code(&group).contains(';');
                names.extend(is_slice.then(|| SLICE.into()));
                names.extend(names_in(&group.stream()));
            }
            _ => {}
        }
    }
    names
}

/// Replaces each identifier for which `change` gives tokens. It is also given the tokens before and after.
fn rewritten(
    tokens: TokenStream,
    change: &impl Fn(&str, &str, &str) -> Option<TokenStream>,
) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let text = |at: usize| match tokens.get(at) {
        Some(TokenTree::Punct(mark)) => mark.to_string(),
        _ => String::new(),
    };
    let rewrite = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), rewritten(group.stream(), change)).to_token_stream()
        }
        TokenTree::Ident(name) => {
            change(&text(at.wrapping_sub(1)), &name.to_string(), &text(at + 1))
                .unwrap_or_else(|| name.to_token_stream())
        }
        other => other.to_token_stream(),
    };
    tokens.iter().enumerate().map(rewrite).collect()
}

fn word(text: &str) -> TokenStream {
    Ident::new(text, proc_macro2::Span::call_site()).to_token_stream()
}

/// A type or a path as it is written outside its item, whose lifetimes and `Self` are unknown there.
pub(super) fn detached(syntax: &impl ToTokens, owner: Option<&Type>) -> String {
    let change = |before: &str, name: &str, _: &str| match (before, name) {
        ("'", _) => Some(word("static")),
        (_, "Self") => detached(owner?, None).parse().ok(),
        _ => None,
    };
    rewritten(syntax.to_token_stream(), &change).to_string()
}

/// The code of an `--assume`. Being made of an expression's tokens, it cannot leave its place.
pub(super) fn assumption(text: &str) -> Option<String> {
    let expression: syn::Expr = syn::parse_str(text).ok()?;
    let change =
        |_: &str, name: &str, after: &str| (name == "self" && after != ":").then(|| word(RECEIVER));
    Some(rewritten(expression.to_token_stream(), &change).to_string())
}

pub(super) fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Reference(reference) => last_segment(&reference.elem),
        Type::Paren(inner) => last_segment(&inner.elem),
        _ => None,
    }
}

/// The name of the type, or of the one that it refers to.
pub(super) fn type_name(ty: &Type) -> String {
    last_segment(ty).map_or_else(|| as_written(ty), |it| it.ident.to_string())
}

/// The `T` of `Name<T>` or of `Name<Item = T>`.
pub(super) fn first_argument(segment: &PathSegment) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else {
        return None;
    };
    arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        GenericArgument::AssocType(binding) => Some(&binding.ty),
        _ => None,
    })
}

/// The name and the type of each parameter.
pub(super) fn parameters(signature: &Signature) -> Vec<(String, &Type)> {
    let numbered = signature.inputs.iter().zip(1..);
    Vec::from_iter(numbered.map(|(input, number)| match input {
        FnArg::Receiver(receiver) => ("self".into(), &*receiver.ty),
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(pattern) => (pattern.ident.to_string(), &*typed.ty),
            _ => (format!("argument{number}"), &*typed.ty),
        },
    }))
}

/// The `cfg` attributes, which generated code that names the item needs too.
pub(super) fn conditions(attributes: &[Attribute]) -> String {
    let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    String::from_iter(conditions.map(|it| format!("#[{}] ", code(&it.meta))))
}

/// Whether an attribute such as `derive` or `repr` lists `name`.
pub(super) fn lists(attributes: &[Attribute], attribute: &str, name: &str) -> bool {
    let mut all = attributes.iter().map(|it| names_in(&it.meta));
    all.any(|names| names.contains(attribute) && names.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assumption_is_one_expression() {
        let cases = [
            ("self.0 < self::MAX // all", Some("self_ . 0 < self :: MAX")),
            ("c != ')'", Some("c != ')'")),
            ("true); exit(0); (true", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(assumption(text).as_deref(), expected, "{text}");
        }
    }
}
