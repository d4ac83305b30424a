//! The `impl` blocks that make and observe values of a crate's own structs and enums.

use std::collections::BTreeSet;

use syn::{Data, Fields, Generics, ReturnType, Visibility};

use super::call::{Call, RUNTIME, statement};
use super::items::{Definition, Function, Items};
use super::syntax::{self, POINTER, code, conditions, first_argument, names_in, type_name};

/// A field of such a type has rules that no arbitrary value keeps.
const UNMAKEABLE: [&str; 5] = [POINTER, "NonNull", "dyn", "MaybeUninit", "UnsafeCell"];

/// How the values of a type come about.
enum Recipe<'a> {
    Fields,
    Constructor(&'a Function, Call),
    Default,
    /// The crate implements `kani::Arbitrary` for it.
    Arbitrary,
}

/// One way to write a value of a type: the struct itself, or a variant.
struct Form<'a> {
    /// The variant's name.
    variant: Option<String>,
    conditions: String,
    fields: &'a Fields,
}

pub(super) struct Values<'a> {
    pub items: &'a Items,
    /// Whether a type with private fields is made by its constructor, if it has one.
    pub prefers_constructors: bool,
}

/// What a value with some names in its type may hold.
#[derive(Default)]
pub(super) struct Reach {
    pub names: BTreeSet<String>,
    /// Positions among [`Items::definitions`].
    pub definitions: BTreeSet<usize>,
    /// How many of those get any values in their private fields.
    pub forged: u32,
}

fn forms(definition: &Definition) -> Vec<Form<'_>> {
    match &definition.item.data {
        Data::Struct(data) => vec![Form {
            variant: None,
            conditions: String::new(),
            fields: &data.fields,
        }],
        Data::Enum(data) => Vec::from_iter(data.variants.iter().map(|variant| Form {
            variant: Some(variant.ident.to_string()),
            conditions: conditions(&variant.attrs),
            fields: &variant.fields,
        })),
        Data::Union(_) => Vec::new(),
    }
}

fn names_in_fields(definition: &Definition) -> BTreeSet<String> {
    let fields = forms(definition).into_iter().flat_map(|it| it.fields);
    fields.flat_map(|it| names_in(&it.ty)).collect()
}

fn has_private_fields(definition: &Definition) -> bool {
    let is_private = |field: &syn::Field| !matches!(field.vis, Visibility::Public(_));
    matches!(&definition.item.data, Data::Struct(data) if data.fields.iter().any(is_private))
}

impl Form<'_> {
    fn path(&self) -> String {
        (self.variant.as_ref()).map_or("Self".into(), |it| format!("Self::{it}"))
    }

    /// The conditions of each field, and its name or position.
    fn members(&self) -> impl Iterator<Item = (String, String)> {
        let members = self.fields.iter().zip(self.fields.members());
        members.map(|(field, member)| (conditions(&field.attrs), code(&member)))
    }

    fn is_named(&self) -> bool {
        matches!(self.fields, Fields::Named(_))
    }

    fn made(&self, type_name: &str) -> String {
        let fields = self
            .members()
            .map(|(conditions, member)| match self.is_named() {
                true => format!("{conditions}{member}: {RUNTIME}::field({member:?})"),
                false => format!("{conditions}{member}: {RUNTIME}::make()"),
            });
        let fields = Vec::from_iter(fields).join(", ");
        let style = if self.is_named() {
            "named"
        } else {
            "positional"
        };
        let shown = self.path().replacen("Self", type_name, 1);
        format!(
            "{RUNTIME}::{style}({shown:?}, || {} {{ {fields} }})",
            self.path()
        )
    }

    /// An arm of a `match`.
    fn observed(&self, type_name: &str) -> String {
        let (mut bindings, mut steps) = (String::new(), format!("log.decoration({type_name:?});"));
        steps.extend((self.variant.iter()).map(|it| format!(" log.variant(\"::{it}\");")));
        let (opening, closing) = match self.fields {
            Fields::Named(_) => (" { ", " }"),
            Fields::Unnamed(_) => ("(", ")"),
            Fields::Unit => ("", ""),
        };
        steps += &format!(" log.decoration({opening:?});");
        for (number, (conditions, member)) in self.members().enumerate() {
            bindings += &format!("{conditions}{member}: ref field{number}, ");
            let comma = if number == 0 { "" } else { ", " };
            let label = match self.is_named() {
                true => format!("{comma}{member}: "),
                false => comma.into(),
            };
            steps += &format!(" {conditions}log.layout({label:?}).value(field{number});");
        }
        let (conditions, path) = (&self.conditions, self.path());
        format!("{conditions}&{path} {{ {bindings}}} => {{ {steps} log.layout({closing:?}); }}")
    }
}

/// What an `impl` is for.
struct Target {
    module: usize,
    conditions: String,
    generics: Generics,
    ty: String,
}

impl Target {
    fn of(definition: &Definition) -> Self {
        let item = &definition.item;
        Self {
            module: definition.module,
            conditions: conditions(&item.attrs),
            generics: item.generics.clone(),
            ty: format!("{}{}", item.ident, code(&item.generics.split_for_impl().1)),
        }
    }

    /// Only those forms of a generic type that have the constructor.
    fn of_constructor(function: &Function) -> Option<Self> {
        let owner = function.owner.as_ref()?;
        Some(Self {
            module: function.module,
            conditions: function.conditions.clone(),
            generics: owner.generics.clone(),
            ty: code(&owner.ty),
        })
    }

    /// Only those that meet the predicate.
    fn require(&mut self, predicate: &str) {
        let predicates = &mut self.generics.make_where_clause().predicates;
        predicates.extend(syn::parse_str::<syn::WherePredicate>(predicate));
    }
}

/// Also gives the module that the block belongs in.
fn implementation(target: Target, name: &str, head: &str, body: &[String]) -> (usize, String) {
    let (parameters, _, clause) = target.generics.split_for_impl();
    let (parameters, clause) = (code(&parameters), code(&clause));
    let body = String::from_iter(body.iter().map(|line| format!("        {line}\n")));
    let heading = format!(
        "impl{parameters} {RUNTIME}::{name} for {} {clause}",
        target.ty
    );
    let block = format!("{heading}{{\n    {head} {{\n{body}    }}\n}}\n");
    (target.module, target.conditions + &block)
}

/// The lines of a `match`.
fn choice(subject: &str, arms: impl Iterator<Item = String>) -> Vec<String> {
    let arms = arms.map(|arm| format!("    {arm}"));
    let opening = [format!("match {subject} {{")].into_iter();
    opening.chain(arms).chain(["}".into()]).collect()
}

impl<'a> Values<'a> {
    /// Whether a block in `module` that names the type means this definition, as far as can be told.
    fn means(&self, module: usize, ty: &syn::Type, definition: &Definition) -> bool {
        let name = definition.item.ident.to_string();
        type_name(ty) == name
            && (module == definition.module || self.items.definitions_of(&name).count() == 1)
    }

    fn implements(&self, definition: &Definition, name: &str) -> bool {
        syntax::lists(&definition.item.attrs, "derive", name)
            || self.items.implementations.iter().any(|(module, owner)| {
                names_in(&owner.of_trait).contains(name)
                    && self.means(*module, &owner.ty, definition)
            })
    }

    /// A safe public function that makes the type of other things. `new` is preferred.
    fn constructor(&self, definition: &Definition) -> Option<Recipe<'a>> {
        let own_names = ["Self".to_owned(), definition.item.ident.to_string()];
        let is_own =
            |ty: &syn::Type| matches!(ty, syn::Type::Path(_)) && own_names.contains(&type_name(ty));
        let makes_it = |function: &&Function| {
            let (signature, inputs) = (&function.signature, names_in(&function.signature.inputs));
            let is_inherent = (function.owner.as_ref()).is_some_and(|owner| {
                owner.of_trait.is_none() && self.means(function.module, &owner.ty, definition)
            });
            is_inherent
                && function.is_marked_public
                && signature.unsafety.is_none()
                && signature.receiver().is_none()
                && own_names.iter().all(|it| !inputs.contains(it))
                && result_of(function).is_some_and(|(ty, _)| is_own(ty))
        };
        let mut candidates = Vec::from_iter(self.items.functions.iter().filter(makes_it));
        candidates.sort_by_key(|it| it.signature.ident != "new");
        candidates.into_iter().find_map(|function| {
            let call = Call::of_constructor(self.items, function).ok()?;
            Some(Recipe::Constructor(function, call))
        })
    }

    fn recipe(&self, definition: &Definition) -> Recipe<'a> {
        let names = names_in_fields(definition);
        let is_unmakeable = UNMAKEABLE.iter().any(|it| names.contains(*it));
        if self.implements(definition, "Arbitrary") && self.items.mentions_kani(definition.module) {
            Recipe::Arbitrary
        } else if has_private_fields(definition) && (self.prefers_constructors || is_unmakeable) {
            let default = || (self.implements(definition, "Default")).then_some(Recipe::Default);
            let recipe = self.constructor(definition).or_else(default);
            recipe.unwrap_or(Recipe::Fields)
        } else {
            Recipe::Fields
        }
    }

    /// With `is_observed`, it follows the fields also of a type that a constructor makes.
    pub fn reach(&self, names: BTreeSet<String>, is_observed: bool) -> Reach {
        let (mut reach, mut pending) = (Reach::default(), Vec::from_iter(names));
        while let Some(name) = pending.pop() {
            if !reach.names.insert(name.clone()) {
                continue;
            }
            pending.extend(self.items.aliases.get(&name).into_iter().flatten().cloned());
            let all = self.items.definitions.iter().enumerate();
            for (position, definition) in all.filter(|(_, it)| it.item.ident == name) {
                reach.definitions.insert(position);
                let recipe = self.recipe(definition);
                let is_by_fields = matches!(recipe, Recipe::Fields);
                reach.forged += u32::from(is_by_fields && has_private_fields(definition));
                if is_observed || is_by_fields {
                    pending.extend(names_in_fields(definition));
                }
                if let Recipe::Constructor(_, call) = recipe {
                    pending.extend(call.names);
                }
            }
        }
        reach
    }

    pub fn maker(&self, definition: &Definition) -> (usize, String) {
        let name = definition.item.ident.to_string();
        let origin = |how: &str| statement("state_input", &format!("each {name} {how}"));
        let by_call = |function: &str, statements: &str| {
            let shown = format!("{name}::{function}");
            let construct = format!("{RUNTIME}::constructed(|| {{ {statements} }})");
            let value = format!("{RUNTIME}::positional({shown:?}, || {construct})");
            (Some(origin(&format!("as {shown} makes it"))), vec![value])
        };
        let (recipe, mut target) = (self.recipe(definition), Target::of(definition));
        match &recipe {
            Recipe::Fields => {}
            Recipe::Constructor(it, _) => target = Target::of_constructor(it).unwrap_or(target),
            Recipe::Default => target.require("Self: Default"),
            Recipe::Arbitrary => target.require("Self: kani::Arbitrary"),
        }
        let (bound, value) = match (recipe, &forms(definition)[..]) {
            (Recipe::Arbitrary, _) => (
                Some(origin("from its own Arbitrary")),
                vec!["kani::any()".into()],
            ),
            (Recipe::Default, _) => by_call("default", "Some(Default::default())"),
            (Recipe::Constructor(function, call), _) => {
                let to_option = result_of(function).map_or("", |(_, conversion)| conversion);
                let (preparation, made) = (call.preparation.join(" "), call.expression());
                let statements = format!("{preparation} {}", to_option.replace('$', &made));
                by_call(&function.signature.ident.to_string(), &statements)
            }
            (Recipe::Fields, [only]) if only.variant.is_none() => (
                has_private_fields(definition).then(|| origin("with any values in its fields")),
                vec![only.made(&name)],
            ),
            (Recipe::Fields, variants) => {
                let arms = (0..).zip(variants).map(|(number, it): (usize, _)| {
                    format!("{}{number} => {},", it.conditions, it.made(&name))
                });
                let arms = arms.chain([format!("_ => {RUNTIME}::drop_input(),")]);
                let subject = format!("{RUNTIME}::pick({})", variants.len().max(1));
                (None, choice(&subject, arms))
            }
        };
        let value = format!("{RUNTIME}::nested(|| {})", value.join("\n        "));
        let body = Vec::from_iter(bound.into_iter().chain([value]));
        implementation(target, "Made", "fn made() -> Self", &body)
    }

    pub fn observer(&self, definition: &Definition) -> (usize, String) {
        let (name, forms) = (definition.item.ident.to_string(), forms(definition));
        let arms = forms.iter().map(|it| it.observed(&name));
        let subject = if forms.is_empty() { "*self" } else { "self" };
        let head = format!("fn observe(&self, log: &mut {RUNTIME}::Log)");
        implementation(
            Target::of(definition),
            "Observed",
            &head,
            &choice(subject, arms),
        )
    }
}

/// What the function gives when it succeeds, and the text that makes an `Option` of its call `$`.
fn result_of(function: &Function) -> Option<(&syn::Type, &'static str)> {
    let ReturnType::Type(_, ty) = &function.signature.output else {
        return None;
    };
    let last = syntax::last_segment(ty)?;
    Some(match last.ident.to_string().as_str() {
        "Option" => (first_argument(last)?, "$"),
        "Result" => (first_argument(last)?, "$.ok()"),
        _ => (ty, "Some($)"),
    })
}
