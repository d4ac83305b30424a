//! Reads the command line that rustc gives a linker, and writes a module and its [`Contents`].

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use klee_module::rust::{self, RustInput, RustLink};
use object::{Object, ObjectSymbol};

use super::kit::Kit;
use super::product::Contents;
use crate::error::{DriverError, OrCannot, Result};
use crate::files;

/// Followed by an rlib, it has all of that searched for harnesses.
pub(super) const ROOT_FLAG: &str = "--klee-root=";

pub(super) fn link(kit: &Kit, words: &[OsString]) -> Result {
    let words = with_response_files(words)?;
    let output = words.iter().skip_while(|word| *word != "-o").nth(1);
    let output = output.ok_or_else(|| DriverError::Usage("the link has no output".into()))?;
    let output = path::absolute(output).or_cannot("find", output)?;
    let archive = |path: PathBuf| {
        let is_shared = path.starts_with(&kit.sysroot) || path.starts_with(&kit.directory);
        let cache = match is_shared {
            true => kit.directory.join("bitcode"),
            false => output.with_file_name("bitcode"),
        };
        RustInput {
            path,
            cache: Some(cache),
        }
    };
    let mut link = RustLink {
        objects: Vec::new(),
        archives: vec![archive(kit.kani_library())],
        forced: Vec::new(),
        llvm_library: kit.llvm_library(),
    };
    let values_of = |flag: &str| values_of(flag, &words);
    let objects = words
        .iter()
        .map(Path::new)
        .filter(|it| it.extension() == Some("o".as_ref()));
    for path in objects.chain(values_of(ROOT_FLAG)) {
        match path.ends_with("symbols.o") {
            true => link.forced = undefined_symbols(path)?,
            false => link.objects.push(RustInput {
                path: path.into(),
                cache: None,
            }),
        }
    }
    // The engine has its own arithmetic, and its C library the functions on memory.
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_bytes();
        (name.ends_with(b".rlib") || name.ends_with(b".a"))
            && !name.starts_with(b"libcompiler_builtins-")
    };
    let named = words
        .iter()
        .filter(|word| !word.as_bytes().starts_with(b"-"));
    let searched = values_of("-l").into_iter().filter_map(|name| {
        let file = OsString::from_iter(["lib".as_ref(), name.as_os_str(), ".a".as_ref()]);
        values_of("-L")
            .into_iter()
            .map(|it| it.join(&file))
            .find(|it| it.is_file())
    });
    let archives = named.map(PathBuf::from).chain(searched).filter(is_wanted);
    link.archives.extend(archives.map(archive));

    let program = rust::link(&link)?;
    let contents = Contents {
        module: output.with_added_extension("bc"),
        entries: program.entries,
    };
    files::write(&contents.module, program.bitcode)?;
    contents.write(&output)
}

/// The values that are attached to `flag` or follow it.
fn values_of<'w>(flag: &str, words: &'w [OsString]) -> Vec<&'w Path> {
    let value =
        |(at, word): (usize, &'w OsString)| match word.as_bytes().strip_prefix(flag.as_bytes())? {
            [] => words.get(at + 1).map(Path::new),
            attached => Some(Path::new(OsStr::from_bytes(attached))),
        };
    words.iter().enumerate().filter_map(value).collect()
}

/// rustc writes a long command line to a file, a word to a line.
fn with_response_files(words: &[OsString]) -> Result<Vec<OsString>> {
    let mut all = Vec::new();
    for word in words {
        let Some(file) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            all.push(word.clone());
            continue;
        };
        let text = fs::read_to_string(file).or_cannot("read", file)?;
        let unescaped = |line: &str| line.replace("\\ ", " ").replace("\\\\", "\\").into();
        all.extend(text.lines().map(unescaped));
    }
    Ok(all)
}

/// rustc lists in such a file what must be linked although nothing refers to it.
fn undefined_symbols(path: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = fs::read(path).or_cannot("read", path)?;
    let file = object::File::parse(&*bytes).map_err(|error| DriverError::malformed(path, error))?;
    let names = file.symbols().filter_map(|symbol| symbol.name_bytes().ok());
    Ok(names.map(<[u8]>::to_vec).collect())
}
