//! The functions and types of crates, read from their source.
//!
//! Invariant: names are not resolved, and no `cfg` is evaluated. Generated code is put beside the item
//! that it is about and under the same conditions, so that the compiler does both.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use klee_support::records::coverage::normalise_path;
use syn::spanned::Spanned;
use syn::{AttrStyle, Attribute, Block, DeriveInput, Expr, Generics, ImplItem, Item, ItemImpl};
use syn::{ItemMod, Lit, Meta, Signature, Type, UseTree, Visibility};

use super::syntax::{as_written, code, conditions, names_in, type_name};
use crate::error::{DriverError, OrCannot, Result};
use crate::warn;

pub(super) struct Module {
    /// The position of its crate among those that were read.
    pub crate_number: usize,
    /// Below the crate.
    pub path: Vec<String>,
    pub file: PathBuf,
    /// Where in the file an item can be added to it.
    pub end: usize,
    /// The names in its path from the last private module on. Another crate sees its items only if
    /// a `pub use` names one of these, or the item.
    hidden_by: Vec<String>,
}

/// An `impl` block.
#[derive(Clone)]
pub(super) struct Owner {
    pub generics: Generics,
    pub ty: Type,
    pub of_trait: Option<syn::Path>,
}

pub(super) struct Function {
    pub module: usize,
    pub owner: Option<Owner>,
    pub signature: Signature,
    pub conditions: String,
    pub is_marked_public: bool,
    /// Whether its documentation has a section on panics.
    pub may_panic: bool,
    /// Where in the file an item can be added to its body.
    pub body_start: usize,
}

/// A struct or an enum.
pub(super) struct Definition {
    pub module: usize,
    pub item: DeriveInput,
}

#[derive(Default)]
pub(super) struct Items {
    /// The name and the root file of each crate.
    pub crates: Vec<(String, PathBuf)>,
    pub texts: BTreeMap<PathBuf, String>,
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub definitions: Vec<Definition>,
    /// Each `impl` of a trait, with its module.
    pub implementations: Vec<(usize, Owner)>,
    /// The names that each type alias or renaming import stands for.
    pub aliases: BTreeMap<String, BTreeSet<String>>,
    /// The attributes that give an item a symbol of the user's choice.
    pub symbol_attributes: Vec<(PathBuf, Range<usize>)>,
    pub traits: BTreeSet<String>,
    pub has_statics: bool,
    /// What each `pub use` ends in, or the module of its `*`.
    exported: BTreeSet<String>,
}

/// Where the reading of a module stands.
struct Context<'a> {
    module: usize,
    /// Where the files of its child modules are.
    directory: &'a Path,
    /// What a `#[path]` is relative to.
    base: &'a Path,
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Whether the item is a test or a harness, or exists only for those.
fn is_for_tests(attributes: &[Attribute]) -> bool {
    let marks = ["test", "cfg (test)", "kani :: proof"];
    attributes
        .iter()
        .any(|it| marks.contains(&&*code(&it.meta)))
}

fn text_of(attribute: &Attribute, name: &str) -> Option<String> {
    match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident(name) => match &pair.value {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(text),
                ..
            }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    }
}

impl Items {
    pub fn read(crates: Vec<(String, PathBuf)>) -> Result<Self> {
        let mut items = Self::default();
        for (crate_number, (_, root)) in crates.iter().enumerate() {
            let module = Module {
                crate_number,
                path: Vec::new(),
                file: root.clone(),
                end: 0,
                hidden_by: Vec::new(),
            };
            items.read_file(module, root.parent().unwrap_or(root))?;
        }
        Ok(Self { crates, ..items })
    }

    fn read_file(&mut self, mut module: Module, directory: &Path) -> Result {
        let file = module.file.clone();
        let text = fs::read_to_string(&file).or_cannot("read", &file)?;
        // The parser would skip these, and count its offsets from after them.
        let mut text = text.trim_start_matches('\u{feff}').to_owned() + "\n";
        if text.starts_with("#!/") {
            text.replace_range(..2, "//");
        }
        let parsed = syn::parse_file(&text).map_err(|error| {
            let line = error.span().start().line;
            DriverError::Usage(format!("{}:{line}: {error}", file.display()))
        })?;
        module.end = text.len();
        self.texts.insert(file.clone(), text);
        self.read_module(module, &parsed.items, directory, file.parent());
        Ok(())
    }

    fn read_module(&mut self, new: Module, items: &[Item], directory: &Path, base: Option<&Path>) {
        let context = Context {
            module: self.modules.len(),
            directory,
            base: base.unwrap_or(directory),
        };
        self.modules.push(new);
        for item in items {
            self.read_item(item, &context);
        }
    }

    fn read_item(&mut self, item: &Item, context: &Context) {
        let module = context.module;
        let mut define = |item: DeriveInput| self.definitions.push(Definition { module, item });
        match item {
            Item::Struct(it) => define(it.clone().into()),
            Item::Enum(it) => define(it.clone().into()),
            Item::Fn(it) => self.add_function(module, &it.attrs, &it.vis, &it.sig, &it.block),
            Item::Impl(it) if !is_for_tests(&it.attrs) => self.read_impl(module, it),
            Item::Mod(it) if !is_for_tests(&it.attrs) => self.read_child(it, context),
            Item::Trait(it) => _ = self.traits.insert(it.ident.to_string()),
            Item::Type(it) => self.add_alias(&it.ident, names_in(&it.ty)),
            Item::Use(it) => self.read_use(&it.tree, "", is_public(&it.vis)),
            Item::Static(it) => {
                self.has_statics = true;
                self.note_symbol(module, &it.attrs);
            }
            Item::Macro(it) => self.has_statics |= names_in(&it.mac.tokens).contains("static"),
            _ => {}
        }
    }

    fn add_alias(&mut self, name: &syn::Ident, meaning: BTreeSet<String>) {
        let known = self.aliases.entry(name.to_string()).or_default();
        known.extend(meaning);
    }

    fn read_use(&mut self, tree: &UseTree, parent: &str, is_public: bool) {
        let name = match tree {
            UseTree::Path(it) => return self.read_use(&it.tree, &it.ident.to_string(), is_public),
            UseTree::Group(it) => {
                return (it.items.iter()).for_each(|it| self.read_use(it, parent, is_public));
            }
            UseTree::Glob(_) => parent.to_owned(),
            UseTree::Name(it) => it.ident.to_string(),
            UseTree::Rename(it) => {
                self.add_alias(&it.rename, names_in(&it.ident));
                it.ident.to_string()
            }
        };
        self.exported.extend(is_public.then_some(name));
    }

    fn read_child(&mut self, child: &ItemMod, context: &Context) {
        let (parent, name) = (&self.modules[context.module], child.ident.to_string());
        let mut module = Module {
            crate_number: parent.crate_number,
            path: [&parent.path[..], std::slice::from_ref(&name)].concat(),
            file: parent.file.clone(),
            end: 0,
            hidden_by: match is_public(&child.vis) {
                true if parent.hidden_by.is_empty() => Vec::new(),
                true => [&parent.hidden_by[..], std::slice::from_ref(&name)].concat(),
                false => vec![name.clone()],
            },
        };
        let chosen = child.attrs.iter().find_map(|it| text_of(it, "path"));
        let chosen = chosen.map(|it| normalise_path(&context.base.join(it)));
        let own = context.directory.join(name.trim_start_matches("r#"));
        if let Some((braces, items)) = &child.content {
            module.end = braces.span.close().byte_range().start;
            return self.read_module(module, items, &chosen.unwrap_or(own), None);
        }
        let (file, directory) = match chosen {
            Some(file) => (file.clone(), file.with_file_name("")),
            None if own.join("mod.rs").is_file() => (own.join("mod.rs"), own),
            None => (own.with_extension("rs"), own),
        };
        // A module under a false `cfg` may have no file, and a file can hold only one module's harnesses.
        if file.is_file() && !self.texts.contains_key(&file) {
            module.file = file;
            if let Err(error) = self.read_file(module, &directory) {
                warn(format_args!("the module {name} is left out: {error}"));
            }
        }
    }

    fn read_impl(&mut self, module: usize, block: &ItemImpl) {
        let owner = Owner {
            generics: block.generics.clone(),
            ty: (*block.self_ty).clone(),
            of_trait: block.trait_.as_ref().map(|(_, path, _)| path.clone()),
        };
        let first = self.functions.len();
        for item in &block.items {
            match item {
                ImplItem::Fn(it) => {
                    self.add_function(module, &it.attrs, &it.vis, &it.sig, &it.block)
                }
                ImplItem::Type(it) => self.add_alias(&it.ident, names_in(&it.ty)),
                _ => {}
            }
        }
        for method in &mut self.functions[first..] {
            method.owner = Some(owner.clone());
            method.conditions += &conditions(&block.attrs);
            method.is_marked_public |= owner.of_trait.is_some();
        }
        if owner.of_trait.is_some() {
            self.implementations.push((module, owner));
        }
    }

    fn add_function(
        &mut self,
        module: usize,
        attributes: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
        body: &Block,
    ) {
        self.note_symbol(module, attributes);
        self.has_statics |= names_in(body).contains("static");
        if is_for_tests(attributes) {
            return;
        }
        let mut documentation = attributes.iter().filter_map(|it| text_of(it, "doc"));
        // Inner attributes have to stay first.
        let inner = (attributes.iter()).rfind(|it| matches!(it.style, AttrStyle::Inner(_)));
        let opening = inner.map_or(body.brace_token.span.open(), Spanned::span);
        self.functions.push(Function {
            module,
            owner: None,
            signature: signature.clone(),
            conditions: conditions(attributes),
            is_marked_public: is_public(visibility),
            may_panic: documentation.any(|line| line.contains("# Panic")),
            body_start: opening.byte_range().end,
        });
    }

    fn note_symbol(&mut self, module: usize, attributes: &[Attribute]) {
        for attribute in attributes {
            let names = names_in(&attribute.meta);
            if names.contains("no_mangle") || names.contains("export_name") {
                let file = self.modules[module].file.clone();
                (self.symbol_attributes).push((file, attribute.span().byte_range()));
            }
        }
    }

    pub fn definitions_of<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Definition> {
        (self.definitions.iter()).filter(move |it| it.item.ident == name)
    }

    /// Tells `kani::Arbitrary` from other traits of that name.
    pub fn mentions_kani(&self, module: usize) -> bool {
        self.texts[&self.modules[module].file].contains("kani::Arbitrary")
    }

    fn is_exported(&self, module: usize, name: &str) -> bool {
        let hidden_by = &self.modules[module].hidden_by;
        hidden_by.is_empty()
            || self.exported.contains(name)
            || hidden_by.iter().any(|it| self.exported.contains(it))
    }

    /// Whether another crate could call it.
    pub fn is_public(&self, function: &Function) -> bool {
        let is_type_public = |it: &Definition| {
            is_public(&it.item.vis) && self.is_exported(it.module, &it.item.ident.to_string())
        };
        function.is_marked_public
            && match &function.owner {
                None => self.is_exported(function.module, &function.signature.ident.to_string()),
                Some(owner) => self
                    .definitions_of(&type_name(&owner.ty))
                    .any(is_type_public),
            }
    }

    /// Such as `parser::Lexer::next`, or with `with_trait` `parser::<Lexer as Iterator>::next`. It starts
    /// with the crate if there are several.
    pub fn path_of(&self, function: &Function, with_trait: bool) -> String {
        let module = &self.modules[function.module];
        let start = (self.crates.len() > 1).then(|| self.crates[module.crate_number].0.clone());
        let owner = function.owner.as_ref().map(|owner| match &owner.of_trait {
            Some(path) if with_trait => {
                format!("<{} as {}>", as_written(&owner.ty), as_written(path))
            }
            None if with_trait && owner.generics.params.is_empty() => as_written(&owner.ty),
            _ => type_name(&owner.ty),
        });
        let parts = start.into_iter().chain(module.path.iter().cloned());
        let parts = parts.chain(owner).chain([code(&function.signature.ident)]);
        Vec::from_iter(parts).join("::")
    }
}
