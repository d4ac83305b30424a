//! Reads the shell commands that link or archive.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Input, Kind, Product};
use crate::files;
use crate::sources::words::{expand, split};

/// The linker's flags that change which definition a name stands for, or what runs first.
const REDIRECTIONS: [&str; 9] = [
    "--wrap", "-wrap", "--defsym", "-defsym", "-e", "--entry", "-init", "-fini", "-T",
];

pub(super) fn is_object(path: &Path) -> bool {
    (path.extension()).is_some_and(|suffix| suffix == "o" || suffix == "obj")
}

/// What the commands on a `line` make when it runs in `directory`.
pub(super) fn products_of(line: &str, directory: &Path) -> Vec<Product> {
    let words = split(line.as_bytes()).ok();
    let words = words.and_then(|words| expand(words, directory).ok());
    let (mut directory, mut products) = (directory.to_owned(), Vec::new());
    for command in words.unwrap_or_default().split(|word| word == "&&") {
        match command {
            [tool, place] if tool == "cd" => directory.push(place),
            [tool, arguments @ ..] if is_archiver(Path::new(tool)) => {
                products.extend(archive(arguments, &directory));
            }
            [_, arguments @ ..] => products.extend(link(arguments, &directory)),
            [] => {}
        }
    }
    products
}

fn is_archiver(tool: &Path) -> bool {
    let name = tool.file_name().unwrap_or_default().to_string_lossy();
    name.split('-').any(|part| part == "ar")
}

fn archive(arguments: &[OsString], directory: &Path) -> Option<Product> {
    let mut paths = (arguments.iter()).map(|word| files::resolve(&directory.join(word)));
    let path = paths.find(|path| path.extension().is_some_and(|suffix| suffix == "a"))?;
    Some(Product::new(path, Kind::Archive, paths))
}

fn link(arguments: &[OsString], directory: &Path) -> Option<Product> {
    let words: Vec<_> = arguments
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let words = words.iter().filter(|word| *word != "-Xlinker");
    let words: Vec<_> = words
        .flat_map(|word| match word.strip_prefix("-Wl,") {
            Some(list) => list.split(',').collect(),
            None => vec![&**word],
        })
        .collect();
    if words.contains(&"-c") {
        return None;
    }
    let place = |word: &str| files::resolve(&directory.join(word));
    let value_at = |at: usize, flag: &str| match words[at].strip_prefix(flag)? {
        "" => words.get(at + 1).copied(),
        attached => Some(attached.trim_start_matches('=')),
    };
    let values = |flag| (0..words.len()).filter_map(move |at| value_at(at, flag));
    let output = *words.get(words.iter().position(|word| *word == "-o")? + 1)?;
    let is_shared = words.contains(&"-shared");
    let kind = if is_shared {
        Kind::Shared
    } else {
        Kind::Executable
    };
    let mut product = Product::new(place(output), kind, []);
    product.required = values("-u")
        .chain(values("--undefined"))
        .map(String::from)
        .collect();

    let (mut is_whole, mut is_as_needed) = (false, None);
    for (at, &word) in words.iter().enumerate() {
        let mut paths = Vec::new();
        let flag = word.split('=').next().unwrap_or_default();
        match word {
            "--whole-archive" | "--no-whole-archive" => is_whole = !word.starts_with("--no-"),
            "--as-needed" | "--no-as-needed" => is_as_needed = Some(!word.starts_with("--no-")),
            _ if REDIRECTIONS.contains(&flag) => product.redirections.push(flag.to_owned()),
            _ if word.starts_with("-T") => product.redirections.push("-T".to_owned()),
            _ if word.starts_with("-l") => {
                let name = value_at(at, "-l").unwrap_or_default();
                let files = [format!("lib{name}.so"), format!("lib{name}.a")];
                let homes = values("-L").map(Path::new);
                paths.extend(homes.flat_map(|home| files.clone().map(|file| home.join(file))));
            }
            _ if word.starts_with('-') || word == output => {}
            _ => paths.push(word.into()),
        }
        product.inputs.extend(paths.iter().map(|path| Input {
            path: files::resolve(&directory.join(path)),
            is_whole,
            is_as_needed,
        }));
    }
    // Other tools take `-o` too.
    let is_link = !is_object(&product.path) && product.objects().next().is_some();
    is_link.then_some(product)
}

impl Product {
    pub(super) fn new(
        path: PathBuf,
        kind: Kind,
        inputs: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        let input = |path| Input {
            path,
            is_whole: false,
            is_as_needed: None,
        };
        Self {
            path,
            kind,
            inputs: inputs.into_iter().map(input).collect(),
            required: Vec::new(),
            redirections: Vec::new(),
        }
    }
}
