//! As much of a struct or an enum as a derive needs. The compiler has checked its syntax.

use proc_macro::{Delimiter, Spacing, TokenStream, TokenTree};

pub struct Item {
    pub name: String,
    pub shape: Shape,
    /// Each generic parameter with its bounds, and without its default.
    parameters: Vec<Vec<TokenTree>>,
    /// The parts of its `where` clause.
    predicates: Vec<String>,
}

pub enum Shape {
    Struct(Fields),
    Enum(Vec<(String, Fields)>),
}

pub enum Fields {
    Unit,
    Unnamed(usize),
    Named(Vec<String>),
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

fn text(tokens: &[TokenTree]) -> String {
    TokenStream::from_iter(tokens.iter().cloned()).to_string()
}

/// How many angle brackets are open after each token.
fn depths(tokens: &[TokenTree]) -> Vec<i32> {
    let (mut depth, mut follows_minus) = (0, false);
    let after = |token: &TokenTree| {
        depth += i32::from(is(token, "<")) - i32::from(is(token, ">") && !follows_minus);
        follows_minus =
            matches!(token, TokenTree::Punct(it) if *it == '-' && it.spacing() == Spacing::Joint);
        depth
    };
    tokens.iter().map(after).collect()
}

/// Splits at each `separator` outside angle brackets.
fn split(tokens: &[TokenTree], separator: &str) -> Vec<Vec<TokenTree>> {
    let mut parts = vec![Vec::new()];
    for (token, depth) in tokens.iter().zip(depths(tokens)) {
        match depth == 0 && is(token, separator) {
            true => parts.push(Vec::new()),
            false => parts
                .last_mut()
                .expect("there is one from the start")
                .push(token.clone()),
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// The position of the first name, past attributes and visibility.
fn name_in(tokens: &[TokenTree]) -> Option<usize> {
    (tokens.iter()).position(|token| matches!(token, TokenTree::Ident(_)) && !is(token, "pub"))
}

impl Fields {
    pub fn parse(body: Option<&TokenTree>) -> Self {
        let Some(TokenTree::Group(body)) = body else {
            return Self::Unit;
        };
        let fields = split(&Vec::from_iter(body.stream()), ",");
        let name = |field: &Vec<TokenTree>| name_in(field).map(|at| field[at].to_string());
        match body.delimiter() {
            Delimiter::Brace => Self::Named(fields.iter().filter_map(name).collect()),
            _ => Self::Unnamed(fields.len()),
        }
    }
}

impl Item {
    pub fn parse(item: TokenStream) -> Option<Self> {
        let tokens = Vec::from_iter(item);
        let [keyword, name, rest @ ..] = &tokens[name_in(&tokens)?..] else {
            return None;
        };
        let (generics, rest) = match is(rest.first()?, "<") {
            true => rest.split_at(depths(rest).iter().position(|depth| *depth == 0)? + 1),
            false => rest.split_at(0),
        };
        let generics = generics
            .get(1..generics.len().saturating_sub(1))
            .unwrap_or_default();
        let (last, before) = rest.split_last()?;
        // The fields of a tuple struct come before its `where` clause, and all others after it.
        let body = if is(last, ";") {
            rest.first()
        } else {
            Some(last)
        };
        let clause = before.splitn(2, |token| is(token, "where")).nth(1);
        let shape = match (keyword.to_string().as_str(), body) {
            ("struct", _) => Shape::Struct(Fields::parse(body)),
            ("enum", Some(TokenTree::Group(body))) => Shape::Enum(variants(body.stream())),
            _ => return None,
        };
        let without_default = |parameter: &Vec<_>| split(parameter, "=").swap_remove(0);
        Some(Self {
            name: name.to_string(),
            shape,
            parameters: split(generics, ",").iter().map(without_default).collect(),
            predicates: split(clause.unwrap_or_default(), ",")
                .iter()
                .map(|it| text(it))
                .collect(),
        })
    }

    /// The text of an `impl` of `name`, which each type parameter has to implement too.
    pub fn implement(&self, name: &str, body: &str) -> String {
        let (mut arguments, mut predicates) = (Vec::new(), self.predicates.clone());
        for parameter in &self.parameters {
            arguments.push(match &parameter[..] {
                [mark, lifetime, ..] if is(mark, "'") => format!("'{lifetime}"),
                [keyword, constant, ..] if is(keyword, "const") => constant.to_string(),
                _ => {
                    let ty = text(&parameter[name_in(parameter).unwrap_or(0)..][..1]);
                    predicates.push(format!("{ty}: {name}"));
                    ty
                }
            });
        }
        format!(
            "#[automatically_derived] impl<{}> {name} for {}<{}> where {} {{ {body} }}",
            Vec::from_iter(self.parameters.iter().map(|it| text(it))).join(", "),
            self.name,
            arguments.join(", "),
            predicates.join(", "),
        )
    }
}

fn variants(body: TokenStream) -> Vec<(String, Fields)> {
    let tokens = Vec::from_iter(body);
    // In a discriminant, `<` is an operator and no bracket.
    let variants = tokens.split(|token| is(token, ","));
    let parse = |variant: &[TokenTree]| {
        let at = name_in(variant)?;
        Some((variant[at].to_string(), Fields::parse(variant.get(at + 1))))
    };
    variants.filter_map(parse).collect()
}
