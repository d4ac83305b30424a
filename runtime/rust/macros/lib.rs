//! The attributes and derives of the crate `kani`. They need no crate but the compiler's own.

extern crate proc_macro;

mod item;

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

use item::{Fields, Item, Shape};

fn code(text: &str) -> TokenStream {
    text.parse()
        .expect("generated code is made of whole tokens")
}

fn error(message: &str) -> TokenStream {
    code(&format!("::core::compile_error!({message:?});"))
}

/// The words before `fn`, and the function's name.
fn heading(function: &TokenStream) -> Option<(Vec<String>, String)> {
    let mut words = function
        .clone()
        .into_iter()
        .filter_map(|token| match token {
            TokenTree::Ident(word) => Some(word.to_string()),
            _ => None,
        });
    let qualifiers = words.by_ref().take_while(|word| word != "fn").collect();
    Some((qualifiers, words.next()?))
}

/// Gives the function with what `change` makes of the statements in its body.
fn with_body(
    function: TokenStream,
    change: impl FnOnce(TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    heading(&function)?;
    let mut tokens = Vec::from_iter(function);
    let Some(TokenTree::Group(body)) = tokens.pop() else {
        return None;
    };
    if body.delimiter() == Delimiter::None {
        tokens.extend(body.stream());
        return with_body(tokens.into_iter().collect(), change);
    }
    let mut old = Vec::from_iter(body.stream());
    // Inner attributes have to stay first.
    let is_attribute = |it: &&[TokenTree]| it.len() == 3 && format!("{}{}", it[0], it[1]) == "#!";
    let start = 3 * old.chunks(3).take_while(is_attribute).count();
    let statements = old.split_off(start).into_iter().collect();
    old.extend(change(statements));
    let mut new = Group::new(Delimiter::Brace, old.into_iter().collect());
    new.set_span(body.span());
    Some(tokens.into_iter().chain([new.into()]).collect())
}

/// Lets the crate build, but ends every path that enters the function, so that other harnesses run.
fn refuse(what: &str, function: TokenStream) -> TokenStream {
    let message = format!("{what} is not supported");
    let is_constant = heading(&function).is_some_and(|(words, _)| words.contains(&"const".into()));
    let statement = format!("kani::rt::refuse({:?});", format!("{message}\0"));
    let refusing = with_body(function, |rest| {
        [code(&statement), rest].into_iter().collect()
    });
    let refusing = refusing.filter(|_| !is_constant);
    refusing.unwrap_or_else(|| error(&message))
}

#[proc_macro_attribute]
pub fn proof(arguments: TokenStream, function: TokenStream) -> TokenStream {
    let Some((qualifiers, name)) = heading(&function) else {
        return error("#[kani::proof] belongs on a function");
    };
    // Each parameter is an input.
    let mut after_name = function
        .clone()
        .into_iter()
        .skip_while(|it| it.to_string() != "fn")
        .skip(2);
    let inputs = match Fields::parse(after_name.next().as_ref()) {
        Fields::Unnamed(count) => vec!["kani::any()"; count].join(", "),
        _ => String::new(),
    };
    let call = match qualifiers.contains(&"async".into()) || !arguments.is_empty() {
        true => "kani::rt::refuse(\"an async #[kani::proof] is not supported\\0\")".to_owned(),
        false if qualifiers.contains(&"unsafe".into()) => {
            format!("kani::rt::conclude(unsafe {{ {name}({inputs}) }})")
        }
        false => format!("kani::rt::conclude({name}({inputs}))"),
    };
    let path = format!("::core::concat!(::core::module_path!(), \"::\", {name:?})");
    // The caller has a name of its own, so that no name in the macro can hide the harness's.
    let registration = format!(
        "const _: () = {{
            fn __klee_call() {{ {call}; }}
            kani::__register_proof!({path}, __klee_call());
        }};"
    );
    function.into_iter().chain(code(&registration)).collect()
}

#[proc_macro_attribute]
pub fn should_panic(_: TokenStream, function: TokenStream) -> TokenStream {
    let within = |start, delimiter, inner| {
        let group = TokenTree::from(Group::new(delimiter, inner));
        code(start).into_iter().chain([group]).collect()
    };
    let closure = |statements| within("move ||", Delimiter::Brace, statements);
    let call = |body| {
        within(
            "kani::rt::expect_panic",
            Delimiter::Parenthesis,
            closure(body),
        )
    };
    with_body(function, call)
        .unwrap_or_else(|| error("#[kani::should_panic] belongs on a function"))
}

#[proc_macro_attribute]
pub fn proof_for_contract(_: TokenStream, function: TokenStream) -> TokenStream {
    proof(
        TokenStream::new(),
        refuse("#[kani::proof_for_contract]", function),
    )
}

macro_rules! attributes {
    (ignored: $($ignored:ident)*; refused: $($refused:ident)*;) => {
        $(
            #[proc_macro_attribute]
            pub fn $ignored(_: TokenStream, function: TokenStream) -> TokenStream {
                function
            }
        )*
        $(
            #[proc_macro_attribute]
            pub fn $refused(_: TokenStream, function: TokenStream) -> TokenStream {
                refuse(concat!("#[kani::", stringify!($refused), "]"), function)
            }
        )*
    };
}

// A loop runs as often as it does natively, and there is one solver.
attributes! {
    ignored: unwind solver;
    refused: stub stub_verified use_stub_set requires ensures modifies recursion loop_invariant;
}

#[proc_macro_derive(Arbitrary)]
pub fn derive_arbitrary(item: TokenStream) -> TokenStream {
    let Some(item) = Item::parse(item) else {
        return error("kani::Arbitrary can be derived only for a struct or an enum");
    };
    let value = match &item.shape {
        Shape::Struct(fields) => make("Self", &item.name, fields),
        Shape::Enum(variants) if variants.is_empty() => {
            return error("an enum without variants has no value for kani::Arbitrary");
        }
        Shape::Enum(variants) => {
            let arms = variants.iter().enumerate().map(|(number, (name, fields))| {
                let pattern = if number == 0 {
                    "_".into()
                } else {
                    number.to_string()
                };
                let shown = format!("{}::{name}", item.name);
                format!(
                    "{pattern} => {{ {} }}",
                    make(&format!("Self::{name}"), &shown, fields)
                )
            });
            let arms = String::from_iter(arms.rev());
            format!("match kani::rt::choose({}) {{ {arms} }}", variants.len())
        }
    };
    let body = format!("const DESCRIBES_ITSELF: bool = true; fn any() -> Self {{ {value} }}");
    code(&item.implement("kani::Arbitrary", &body))
}

/// The statements that make a value at `path`, which a finding calls `shown`.
fn make(path: &str, shown: &str, fields: &Fields) -> String {
    let list = |value: &str| match fields {
        Fields::Unit => String::new(),
        Fields::Unnamed(count) => format!("({})", vec![value; *count].join(", ")),
        Fields::Named(names) => {
            let fields = names.iter().map(|name| format!("{name}: {value}"));
            format!(" {{ {} }}", Vec::from_iter(fields).join(", "))
        }
    };
    let template = format!("rust={shown}{}", list("$"));
    format!(
        "kani::rt::describe(c{template:?}); {path}{}",
        list("kani::any()")
    )
}

#[proc_macro_derive(Invariant)]
pub fn derive_invariant(item: TokenStream) -> TokenStream {
    let item = Item::parse(item);
    let Some((item, Shape::Struct(fields))) = item.as_ref().map(|item| (item, &item.shape)) else {
        return error("kani::Invariant can be derived only for a struct");
    };
    let names = match fields {
        Fields::Unit => Vec::new(),
        Fields::Unnamed(count) => (0..*count).map(|number| number.to_string()).collect(),
        Fields::Named(names) => names.clone(),
    };
    let checks = names
        .iter()
        .map(|name| format!(" && kani::Invariant::is_safe(&self.{name})"));
    let body = format!(
        "fn is_safe(&self) -> bool {{ true{} }}",
        String::from_iter(checks)
    );
    code(&item.implement("kani::Invariant", &body))
}
