//! Finds the function that the user has named.

use std::collections::BTreeSet;
use std::path::Path;

use super::items::{Function, Items};
use crate::error::{DriverError, Result};
use crate::files;
use crate::function::near_names;

fn squeezed(text: &str) -> String {
    String::from_iter(text.split_whitespace())
}

/// The paths that the function goes by, each from its crate's root.
fn paths(items: &Items, function: &Function) -> Vec<String> {
    let name = &items.crates[items.modules[function.module].crate_number].0;
    let paths = [false, true].map(|with_trait| squeezed(&items.path_of(function, with_trait)));
    let rooted = paths.iter().flat_map(|path| {
        let path = match items.crates.len() {
            1 => path,
            _ => &path[name.len() + "::".len()..],
        };
        [
            path.to_owned(),
            format!("crate::{path}"),
            format!("{name}::{path}"),
        ]
    });
    rooted.collect()
}

/// `wanted` is `[FILE:]PATH`, and the path may leave out its start. Several functions are given only
/// if they are forms of one under different `cfg` attributes.
pub(super) fn find<'a>(items: &'a Items, wanted: &str) -> Result<Vec<&'a Function>> {
    let (file, path) = match wanted.split_once(".rs:") {
        Some((stem, path)) => (Some(format!("{stem}.rs")), squeezed(path)),
        None => (None, squeezed(wanted)),
    };
    let is_in_file = |function: &&Function| {
        let own = &items.modules[function.module].file;
        (file.iter()).all(|it| own.ends_with(it) || *own == files::resolve(Path::new(it)))
    };
    let matching = |fits: &dyn Fn(&String) -> bool| {
        let all = items.functions.iter().filter(is_in_file);
        Vec::from_iter(all.filter(|it| paths(items, it).iter().any(fits)))
    };
    let mut found = matching(&|it| *it == path);
    if found.is_empty() {
        found = matching(&|it| it.ends_with(&format!("::{path}")));
    }
    // As in Rust, `Type::name` means the type's own method before a trait's.
    let is_of_trait = |it: &&Function| (it.owner.iter()).any(|owner| owner.of_trait.is_some());
    let is_one_path = found
        .iter()
        .all(|it| paths(items, it)[0] == paths(items, found[0])[0]);
    if is_one_path && !found.iter().all(is_of_trait) {
        found.retain(|it| !is_of_trait(it));
    }
    // A library and a binary may have the same name, and the same path in it.
    let listed = |function: &&Function| {
        let (module, path) = (
            &items.modules[function.module],
            items.path_of(function, true),
        );
        let name = &items.crates[module.crate_number].0;
        match items.crates.iter().filter(|it| it.0 == *name).count() {
            1 => path,
            _ => format!("{}:{path}", module.file.display()),
        }
    };
    let is_one = |it: &&Function| {
        let crate_of = |function: &Function| items.modules[function.module].crate_number;
        crate_of(it) == crate_of(found[0]) && paths(items, it) == paths(items, found[0])
    };
    if !found.is_empty() && found.iter().all(is_one) {
        return Ok(found);
    }
    let names = BTreeSet::from_iter(found.iter().map(listed));
    match names.len() {
        0 => {
            let all = items.functions.iter().map(|it| items.path_of(it, false));
            let word = path.rsplit(':').next().unwrap_or_default();
            Err(DriverError::Usage(format!(
                "no file defines the function {wanted}{}",
                near_names(word, all.collect())
            )))
        }
        _ => Err(DriverError::Usage(format!(
            "{wanted} could mean several functions; name one of these:{}",
            String::from_iter(names.iter().map(|it| format!("\n  {it}")))
        ))),
    }
}
