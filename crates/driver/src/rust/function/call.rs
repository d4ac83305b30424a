//! The text that makes a function's arguments and calls it.
//!
//! Invariant: the compiler infers the types of the arguments. Only where a parameter stands for many
//! types is one of them chosen here, and that is stated as a bound.

use std::collections::BTreeSet;

use syn::{GenericParam, Generics, PathArguments, Type, TypeParamBound, WherePredicate};

use super::items::{Function, Items};
use super::syntax::{self, RECEIVER, as_written, detached, first_argument, names_in, type_name};

/// What the generated code calls `runtime/rust/kani/function`.
pub(super) const RUNTIME: &str = "kani::function";
/// The type of a parameter whose bounds ask for nothing in particular.
const USUAL_TYPE: &str = "i32";
const USUAL_LENGTH: &str = "4";
const FORMATTER: &str = "klee_formatter";

/// Why something cannot be made, in words that name it.
pub(super) type Made<T = ()> = Result<T, String>;

enum StandIn {
    Type(String),
    /// With this many parameters.
    Closure(usize),
}

pub(super) struct Call {
    /// Statements that state the stand-ins and make the arguments.
    pub preparation: Vec<String>,
    pub callee: String,
    pub arguments: Vec<String>,
    /// The names in the types of the arguments.
    pub names: BTreeSet<String>,
    pub closures: u32,
    is_unsafe: bool,
}

struct Writer<'a> {
    items: &'a Items,
    function: &'a Function,
    call: Call,
}

pub(super) fn statement(function: &str, text: &str) -> String {
    format!("{RUNTIME}::{function}({text:?});")
}

pub(super) fn variable(parameter: &str) -> &str {
    if parameter == "self" {
        RECEIVER
    } else {
        parameter
    }
}

impl Call {
    /// Gives a call whose arguments are still to be added.
    pub fn without_arguments(items: &Items, function: &Function) -> Made<Self> {
        Ok(Writer::new(items, function, false)?.call)
    }

    pub fn of(items: &Items, function: &Function) -> Made<Self> {
        Writer::new(items, function, false)?.with_arguments(true)
    }

    /// For an `impl` of the constructor's own type, and as a part of another value.
    pub fn of_constructor(items: &Items, function: &Function) -> Made<Self> {
        Writer::new(items, function, true)?.with_arguments(false)
    }

    pub fn takes_formatter(&self) -> bool {
        self.arguments.iter().any(|it| it == FORMATTER)
    }

    pub fn expression(&self) -> String {
        let mut call = format!("{}({})", self.callee, self.arguments.join(", "));
        if self.is_unsafe {
            call = format!("unsafe {{ {call} }}");
        }
        match self.takes_formatter() {
            true => format!("{RUNTIME}::with_formatter(|{FORMATTER}| {call})"),
            false => call,
        }
    }

    /// A statement that never runs, after which the types of the arguments are known.
    pub fn inference(&self) -> String {
        format!("if false {{ let _ = {}; return; }}", self.expression())
    }
}

impl<'a> Writer<'a> {
    fn new(items: &'a Items, function: &'a Function, is_in_impl: bool) -> Made<Self> {
        let signature = &function.signature;
        if signature.asyncness.is_some() {
            return Err("it is async, and nothing here would poll it".into());
        }
        let call = Call {
            preparation: Vec::new(),
            callee: String::new(),
            arguments: Vec::new(),
            names: names_in(&signature.inputs),
            closures: 0,
            is_unsafe: signature.unsafety.is_some(),
        };
        let mut writer = Self {
            items,
            function,
            call,
        };
        let scope = match &function.owner {
            None => "self".into(),
            Some(_) if is_in_impl => "Self".into(),
            Some(owner) => {
                writer.choose_generics(&owner.generics);
                let takes_self = ["self", "Self"].map(|it| writer.call.names.contains(it));
                if takes_self.contains(&true) {
                    writer.call.names.extend(names_in(&owner.ty));
                }
                writer.call.names.extend(names_in(&owner.of_trait));
                let of_trait = owner.of_trait.iter();
                let of_trait = of_trait.map(|it| format!(" as {}", writer.spell(it)));
                format!(
                    "<{}{}>",
                    writer.spell(&owner.ty),
                    String::from_iter(of_trait)
                )
            }
        };
        let generics = match &writer.choose_generics(&signature.generics)[..] {
            [] => String::new(),
            chosen => format!("::<{}>", chosen.join(", ")),
        };
        writer.call.callee = format!("{scope}::{}{generics}", signature.ident);
        Ok(writer)
    }

    fn spell(&self, syntax: &impl quote::ToTokens) -> String {
        detached(syntax, self.function.owner.as_ref().map(|it| &it.ty))
    }

    fn state(&mut self, what: &str, stand_in: &str) {
        let plain = stand_in.replace(&format!("{RUNTIME}::"), "");
        let fixed = statement("state_fixed", &format!("{what} is {plain}"));
        self.call.preparation.push(fixed);
        let words = stand_in.split(|it: char| !it.is_alphanumeric() && it != '_');
        self.call.names.extend(words.map(String::from));
    }

    /// Declares each generic parameter as its stand-in, and gives the arguments for them.
    fn choose_generics(&mut self, generics: &Generics) -> Vec<String> {
        let mut chosen = Vec::new();
        for parameter in &generics.params {
            let (name, declaration, value) = match parameter {
                GenericParam::Lifetime(_) => continue,
                GenericParam::Const(it) => {
                    let is_flag = type_name(&it.ty) == "bool";
                    let value = if is_flag { "true" } else { USUAL_LENGTH };
                    let declaration = format!("const {}: {}", it.ident, self.spell(&it.ty));
                    (it.ident.to_string(), declaration, value.into())
                }
                GenericParam::Type(it) => {
                    let name = it.ident.to_string();
                    let value = match self.stand_in(&self.bounds_of(&name)) {
                        Some(StandIn::Closure(_)) => {
                            chosen.push("_".into());
                            continue;
                        }
                        Some(StandIn::Type(ty)) => ty,
                        None => USUAL_TYPE.into(),
                    };
                    (name.clone(), format!("type {name}"), value)
                }
            };
            self.state(&name, &value);
            (self.call.preparation).push(format!("{declaration} = {value};"));
            chosen.push(name);
        }
        chosen
    }

    /// The bounds of the generic parameter `name`, wherever they are written.
    fn bounds_of(&self, name: &str) -> Vec<&'a TypeParamBound> {
        let of_owner = self.function.owner.iter().map(|it| &it.generics);
        let mut bounds = Vec::new();
        for generics in of_owner.chain([&self.function.signature.generics]) {
            let own = generics.type_params().filter(|it| it.ident == name);
            bounds.extend(own.flat_map(|it| &it.bounds));
            for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
                match predicate {
                    WherePredicate::Type(it) if syntax::code(&it.bounded_ty) == name => {
                        bounds.extend(&it.bounds)
                    }
                    _ => {}
                }
            }
        }
        bounds
    }

    /// The first that one of the bounds suggests.
    fn stand_in(&self, bounds: &[&TypeParamBound]) -> Option<StandIn> {
        bounds.iter().find_map(|bound| match bound {
            TypeParamBound::Trait(bound) => self.stand_in_for_trait(&bound.path),
            _ => None,
        })
    }

    fn stand_in_for_trait(&self, path: &syn::Path) -> Option<StandIn> {
        let last = path.segments.last()?;
        if let PathArguments::Parenthesized(arguments) = &last.arguments {
            return Some(StandIn::Closure(arguments.inputs.len()));
        }
        let std = format!("{RUNTIME}::std");
        let (string, vector) = (format!("{std}::string::String"), format!("{std}::vec::Vec"));
        let (name, argument) = (last.ident.to_string(), first_argument(last));
        let inner = argument.map_or(USUAL_TYPE.into(), |it| self.spell(it));
        Some(StandIn::Type(match (name.as_str(), argument) {
            ("AsRef" | "AsMut" | "Borrow", Some(Type::Slice(slice))) => {
                format!("{vector}<{}>", self.spell(&slice.elem))
            }
            ("AsRef" | "Borrow", Some(ty)) if ["str", "Path"].contains(&&*type_name(ty)) => string,
            ("Into" | "Borrow", Some(_)) => inner,
            ("Iterator" | "IntoIterator" | "ExactSizeIterator" | "DoubleEndedIterator", _) => {
                format!("{std}::vec::IntoIter<{inner}>")
            }
            ("RangeBounds", _) => format!("{std}::ops::Range<{inner}>"),
            ("Read" | "BufRead" | "Seek", _) => format!("{std}::io::Cursor<{vector}<u8>>"),
            ("Write", _) if names_in(path).contains("fmt") => string,
            ("Write", _) => format!("{vector}<u8>"),
            _ => self.implementor(&name)?,
        }))
    }

    /// A type of the crate's that implements a trait of the crate's.
    fn implementor(&self, name: &str) -> Option<String> {
        let items = self.items;
        let crate_of = |module: usize| items.modules[module].crate_number;
        let is_own = |it: &&(usize, super::items::Owner)| {
            let last = it.1.of_trait.as_ref().and_then(|it| it.segments.last());
            last.is_some_and(|it| it.ident == name)
                && it.1.generics.params.is_empty()
                && crate_of(it.0) == crate_of(self.function.module)
        };
        let mut all = items.implementations.iter().filter(is_own);
        let (_, owner) = all.next().filter(|_| items.traits.contains(name))?;
        let Some(definition) = items.definitions_of(&type_name(&owner.ty)).next() else {
            return Some(detached(&owner.ty, None));
        };
        let path = items.modules[definition.module].path.iter();
        let path = String::from_iter(path.map(|it| format!("{it}::")));
        Some(format!("crate::{path}{}", definition.item.ident))
    }

    /// Gives `None` for a type that stands for itself. A stand-in comes with the references and boxes
    /// around it, the outermost first.
    fn choose(&self, ty: &Type) -> Made<Option<(StandIn, Vec<&'static str>)>> {
        let around = |inner, wrapper| {
            let chosen = self.choose(inner)?;
            Ok(chosen.map(|(it, wrappers)| (it, [vec![wrapper], wrappers].concat())))
        };
        let stand_in = match ty {
            Type::Ptr(_) => return Err("a raw pointer".into()),
            Type::Paren(it) => return self.choose(&it.elem),
            Type::Reference(it) if it.mutability.is_some() => return around(&it.elem, "&mut "),
            Type::Reference(it) => return around(&it.elem, "&"),
            Type::BareFn(it) => Some(StandIn::Closure(it.inputs.len())),
            Type::ImplTrait(it) => (self.stand_in(&Vec::from_iter(&it.bounds)))
                .or(Some(StandIn::Type(USUAL_TYPE.into()))),
            Type::TraitObject(it) => Some(
                (self.stand_in(&Vec::from_iter(&it.bounds)))
                    .ok_or("of a trait that no known type implements")?,
            ),
            _ => match syntax::last_segment(ty) {
                Some(last) if last.ident == "Box" => {
                    return first_argument(last).map_or(Ok(None), |it| around(it, "Box"));
                }
                _ => (self.stand_in(&self.bounds_of(&syntax::code(ty))))
                    .filter(|it| matches!(it, StandIn::Closure(_))),
            },
        };
        Ok(stand_in.map(|it| (it, Vec::new())))
    }

    /// A finding shows the arguments by name if `are_named`.
    fn with_arguments(mut self, are_named: bool) -> Made<Call> {
        let boxed = format!("{RUNTIME}::std::boxed::Box");
        for (name, ty) in syntax::parameters(&self.function.signature) {
            let described = format!("{name}: {}", as_written(ty));
            if type_name(ty) == "Formatter" && self.items.definitions_of("Formatter").count() == 0 {
                self.state(&name, "the formatter of a plain {}");
                self.call.arguments.push(FORMATTER.into());
                continue;
            }
            let chosen = self.choose(ty);
            let chosen = chosen.map_err(|it| format!("its parameter {described} is {it}"))?;
            let annotation = match chosen {
                None => String::new(),
                Some((StandIn::Type(inner), wrappers)) => {
                    let ty = wrappers.iter().rfold(inner, |inner, it| match *it {
                        "Box" => format!("{boxed}<{inner}>"),
                        reference => format!("{reference}{inner}"),
                    });
                    self.state(&described, &ty);
                    format!(": {ty}")
                }
                Some((StandIn::Closure(count), wrappers)) => {
                    self.state(&name, "a closure that returns any value");
                    let (ignored, shown) = (vec!["_"; count].join(", "), format!("{name}(..)"));
                    let closure = format!("|{ignored}| {RUNTIME}::argument({shown:?})");
                    let closure = wrappers.iter().rfold(closure, |inner, it| match *it {
                        "Box" => format!("{boxed}::new({inner})"),
                        reference => format!("{reference}{inner}"),
                    });
                    self.call.arguments.push(closure);
                    self.call.closures += 1;
                    continue;
                }
            };
            let value = match are_named {
                true => statement("argument", &name),
                false => format!("{RUNTIME}::make();"),
            };
            let variable = variable(&name);
            (self.call.preparation).push(format!("let {variable}{annotation} = {value}"));
            self.call.arguments.push(variable.into());
        }
        Ok(self.call)
    }
}
