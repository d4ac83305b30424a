//! What a build links from its object files, which a compilation database leaves out.
//!
//! Invariant: nothing is built or changed to find this out.

mod command;
mod discover;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::database::Entry;
use crate::error::{DriverError, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Executable,
    Shared,
    Archive,
    /// Object files that belong to one target, of whose link nothing else is known.
    Unknown,
}

/// A program or a library.
#[derive(Debug)]
pub(super) struct Product {
    pub path: PathBuf,
    pub kind: Kind,
    inputs: Vec<Input>,
    /// The symbols that `-u` asks for.
    pub required: Vec<String>,
    /// The linker's flags that change which definition a name stands for.
    pub redirections: Vec<String>,
}

#[derive(Debug)]
struct Input {
    path: PathBuf,
    /// Whether `--whole-archive` is in force.
    is_whole: bool,
    /// Whether `--as-needed` is, if the command says. The default differs between systems.
    is_as_needed: Option<bool>,
}

/// How the linker takes the files of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Taken {
    All,
    /// Each file that defines something that is needed.
    Singly,
    /// All, if one defines something that is needed.
    Together,
    /// As [`Self::Together`] or as [`Self::All`], whichever is the system's default.
    AtLeastTogether,
}

/// The object files that one input brings to a link.
pub(super) struct Group<'a> {
    pub objects: Vec<&'a PathBuf>,
    pub taken: Taken,
    /// The executable or shared library that they become part of.
    pub home: &'a Product,
}

#[derive(Debug, Default)]
pub(super) struct Links {
    pub products: Vec<Product>,
    /// The names that the user gave to `--build-target`.
    wanted: Vec<PathBuf>,
    /// The indices of the products that list each object file.
    homes: BTreeMap<PathBuf, Vec<usize>>,
}

impl Links {
    pub fn of(entries: &[Entry], wanted: &[PathBuf]) -> Result<Self> {
        let products = discover::products(entries);
        let mut homes = BTreeMap::<_, Vec<_>>::new();
        for (index, product) in products.iter().enumerate() {
            for object in product.objects() {
                homes.entry(object.clone()).or_default().push(index);
            }
        }
        let outputs = entries.iter().filter_map(|entry| entry.output.as_ref());
        let paths: Vec<_> = products.iter().map(|it| &it.path).chain(outputs).collect();
        let is_absent = |name: &&PathBuf| !paths.iter().any(|path| is_called(path, name));
        if let Some(name) = wanted.iter().find(is_absent) {
            return Err(DriverError::Usage(format!(
                "the build makes no program, library or object file called {}",
                name.display()
            )));
        }
        Ok(Self {
            products,
            wanted: wanted.to_vec(),
            homes,
        })
    }

    /// Every object file that some product is made of.
    pub fn objects(&self) -> impl Iterator<Item = &PathBuf> {
        self.homes.keys()
    }

    /// The products that list one of these object files; only those that the user chose, if any.
    pub fn homes_of(&self, objects: &[PathBuf]) -> Vec<&Product> {
        let indices = objects.iter().filter_map(|object| self.homes.get(object));
        let mut homes: Vec<_> = indices.flatten().map(|&at| &self.products[at]).collect();
        if homes.iter().any(|home| self.is_wanted(&home.path)) {
            homes.retain(|home| self.is_wanted(&home.path));
        }
        homes
    }

    pub fn is_wanted(&self, path: &Path) -> bool {
        self.wanted.iter().any(|name| is_called(path, name))
    }

    /// Whether one of these object files is, or goes into, something that the user chose.
    pub fn leads_to_wanted(&self, objects: &[PathBuf]) -> bool {
        let chosen = self.products.iter().filter(|it| self.is_wanted(&it.path));
        let mut groups = chosen.flat_map(|product| self.layout(product));
        objects.iter().any(|object| self.is_wanted(object))
            || groups.any(|group| group.objects.iter().any(|it| objects.contains(it)))
    }

    /// What the linker meets when it makes `product`, in order.
    pub fn layout<'a>(&'a self, product: &'a Product) -> Vec<Group<'a>> {
        let mut groups = Vec::new();
        self.add_groups(product, Taken::All, &mut vec![product], &mut groups);
        groups
    }

    fn add_groups<'a>(
        &'a self,
        home: &'a Product,
        taken: Taken,
        seen: &mut Vec<&'a Product>,
        groups: &mut Vec<Group<'a>>,
    ) {
        let objects = home.objects().collect();
        groups.push(Group {
            objects,
            taken,
            home,
        });
        for input in &home.inputs {
            let Some(library) = self.library_at(&input.path) else {
                continue;
            };
            if library.kind == Kind::Archive {
                let taken = if input.is_whole { taken } else { Taken::Singly };
                let objects = library.objects().collect();
                groups.push(Group {
                    objects,
                    taken,
                    home,
                });
            } else if !seen.iter().any(|other| other.path == library.path) {
                seen.push(library);
                let taken = match input.is_as_needed {
                    Some(false) => taken,
                    Some(true) => Taken::Together,
                    None => Taken::AtLeastTogether,
                };
                self.add_groups(library, taken, seen, groups);
            }
        }
    }

    /// `libx.so` also stands for `libx.so.1`, to which the build links it.
    fn library_at(&self, path: &Path) -> Option<&Product> {
        let versioned = [path.as_os_str().as_encoded_bytes(), b"."].concat();
        let is_library = |product: &&Product| matches!(product.kind, Kind::Shared | Kind::Archive);
        self.products.iter().filter(is_library).find(|product| {
            product.path == path
                || product
                    .path
                    .as_os_str()
                    .as_encoded_bytes()
                    .starts_with(&versioned)
        })
    }
}

impl Product {
    fn objects(&self) -> impl Iterator<Item = &PathBuf> {
        let paths = self.inputs.iter().map(|input| &input.path);
        paths.filter(|path| self.kind == Kind::Unknown || command::is_object(path))
    }
}

/// `name` is the end of `path`, or the target's name, as `z` is of `libz.so.1` and `z.dir`.
fn is_called(path: &Path, name: &Path) -> bool {
    let stem = path.file_prefix().and_then(|stem| stem.to_str());
    let is_target =
        |stem: &str| name == stem || stem.strip_prefix("lib").is_some_and(|it| name == it);
    path.ends_with(name) || !command::is_object(path) && stem.is_some_and(is_target)
}
