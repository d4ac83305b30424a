//! Finds a build's link commands: in CMake's `link.txt` files, or by asking Ninja. Failing those,
//! the names of the object files may still tell which of them belong to one target.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::command::{is_object, products_of};
use super::{Kind, Product};
use crate::note;
use crate::sources::database::Entry;

pub(super) fn products(entries: &[Entry]) -> Vec<Product> {
    let mut targets = BTreeMap::<_, Vec<_>>::new();
    for entry in entries.iter().filter(|entry| !entry.is_header()) {
        if let Some(output) = &entry.output
            && let Some(target) = target_of(output)
        {
            targets.entry(target).or_default().push(output.clone());
        }
    }
    let mut products = Vec::<Product>::new();
    let directories: BTreeSet<_> = entries.iter().map(|entry| &entry.directory).collect();
    let from_ninja = directories.into_iter().flat_map(|it| ask_ninja(it));
    for product in from_ninja.chain(targets.keys().flat_map(|target| read_link_script(target))) {
        match products.iter_mut().find(|other| other.path == product.path) {
            // A large archive is filled by several commands.
            Some(earlier) => earlier.inputs.extend(product.inputs),
            None => products.push(product),
        }
    }
    let linked: BTreeSet<_> = products
        .iter()
        .flat_map(Product::objects)
        .cloned()
        .collect();
    targets.retain(|_, objects| !objects.iter().any(|object| linked.contains(object)));
    let unknown =
        |(path, objects): (&Path, _)| Product::new(path.to_owned(), Kind::Unknown, objects);
    products.extend(targets.into_iter().map(unknown));
    products
}

/// The directory in which CMake or Meson keeps a target's objects. A command that compiles and
/// links at once has the target itself as its output.
fn target_of(output: &Path) -> Option<&Path> {
    let is_target = |path: &&Path| (path.extension()).is_some_and(|it| it == "dir" || it == "p");
    match is_object(output) {
        true => output.ancestors().find(is_target),
        false => Some(output),
    }
}

/// The script is `CMakeFiles/NAME.dir/link.txt`, and runs in the directory above `CMakeFiles`.
fn read_link_script(target: &Path) -> Vec<Product> {
    let script = fs::read_to_string(target.join("link.txt")).unwrap_or_default();
    let directory: PathBuf = target.ancestors().nth(2).unwrap_or(target).into();
    (script
        .lines()
        .flat_map(|line| products_of(line, &directory)))
    .collect()
}

fn ask_ninja(directory: &Path) -> Vec<Product> {
    if !directory.join("build.ninja").is_file() {
        return Vec::new();
    }
    let mut ninja = Command::new("ninja");
    ninja.args(["-t", "compdb", "-x"]).current_dir(directory);
    let output = ninja.stdin(Stdio::null()).output().ok();
    let commands = output.and_then(|it| serde_json::from_slice::<Vec<Value>>(&it.stdout).ok());
    let Some(commands) = commands else {
        note(format_args!(
            "`ninja -t compdb` fails in {}, so what the build links is not known",
            directory.display()
        ));
        return Vec::new();
    };
    let lines = commands.iter().filter_map(|it| it["command"].as_str());
    lines
        .flat_map(|line| products_of(line, directory))
        .collect()
}
