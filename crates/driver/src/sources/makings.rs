//! The makings of a unit's bitcode: a hash of the compiler, its settings, and the files that it reads.
//!
//! Starting the preprocessor for each unit would be most of a second run. So the list of files is kept,
//! and the hash also has every place at which one of their names could be found.
//!
//! Invariant: if the makings are as before, the preprocessor would read the same files with the same
//! contents. A new header that hides another changes them too.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use klee_support::cache::stamp;
use memchr::memmem;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::unit::Unit;
use crate::clang::Clang;
use crate::dependencies;

/// A text with one of these compiles to something else each time.
const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

type Makings = [u8; 16];

pub(super) struct Inspector<'a> {
    pub clang: &'a Clang,
    /// Its name is another in each run, and so is left out of all hashes.
    pub scratch: &'a Path,
    /// What the compiler says of its settings, by command.
    settings: Memo<String, Option<Vec<u8>>>,
    known: Files,
}

/// What has been read of files and directories.
#[derive(Default)]
struct Files {
    contents: Memo<PathBuf, Option<Contents>>,
    /// The names in each directory, in lower case.
    entries: Memo<PathBuf, HashSet<OsString>>,
    are_files: Memo<PathBuf, bool>,
}

struct Contents {
    digest: u128,
    changed: SystemTime,
    /// The headers that it asks for with `__has_include`, or `None` if a macro names one.
    probes: Option<Vec<PathBuf>>,
}

/// Works each value out once, however many threads ask.
struct Memo<Key, Value>(Mutex<HashMap<Key, Arc<OnceLock<Arc<Value>>>>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Clone + Eq + Hash, Value> Memo<Key, Value> {
    fn get(&self, key: &Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(key.clone()).or_default().clone();
        drop(cells);
        cell.get_or_init(|| make().into()).clone()
    }
}

impl<'a> Inspector<'a> {
    pub fn new(clang: &'a Clang, scratch: &'a Path) -> Self {
        Self {
            clang,
            scratch,
            settings: Memo::default(),
            known: Files::default(),
        }
    }

    /// Gives the makings of a unit that was compiled from `started` on, and the files that it reads.
    /// Gives `None` if one of those uses the clock, or has changed since then.
    pub fn makings_since(
        &self,
        unit: &Unit,
        defaults: &[OsString],
        started: SystemTime,
    ) -> Option<(Makings, Vec<PathBuf>)> {
        let names = self.list(unit, defaults)?;
        let (makings, _) = self.hash(unit, defaults, &names, &Files::default(), started)?;
        Some((makings, names))
    }

    /// Gives the makings of a unit that has read `names` before, unless it would now read others.
    pub fn makings_now(
        &self,
        unit: &Unit,
        defaults: &[OsString],
        names: &[PathBuf],
    ) -> Option<Makings> {
        let (makings, is_whole) =
            self.hash(unit, defaults, names, &self.known, SystemTime::now())?;
        (is_whole || self.list(unit, defaults)? == names).then_some(makings)
    }

    fn preprocess(
        &self,
        unit: &Unit,
        defaults: &[OsString],
        more: &[&str],
    ) -> std::process::Command {
        let others = defaults.iter().filter(|flag| *flag != dependencies::FLAG);
        let listing = ["-M", "-MT", "unit", "-w"].iter().chain(more);
        let flags = Vec::from_iter(others.cloned().chain(listing.map(OsString::from)));
        unit.command(self.clang, &flags, Path::new("-"))
    }

    fn list(&self, unit: &Unit, defaults: &[OsString]) -> Option<Vec<PathBuf>> {
        let rule = succeed(&mut self.preprocess(unit, defaults, &[]))?.stdout;
        Some(dependencies::words_in(&rule).into_iter().skip(1).collect())
    }

    /// Also gives whether all the names that the preprocessor looks for are known.
    fn hash(
        &self,
        unit: &Unit,
        defaults: &[OsString],
        names: &[PathBuf],
        files: &Files,
        until: SystemTime,
    ) -> Option<(Makings, bool)> {
        let empty = Unit {
            file: "/dev/null".into(),
            ..unit.clone()
        };
        // `-v` shows the version and the settings, also those from the environment.
        let mut command = self.preprocess(&empty, defaults, &["-v"]);
        let ask = format!("{command:?}");
        let settings = (self.settings).get(&ask, || Some(succeed(&mut command)?.stderr));
        let (settings, mut hash) = (settings.as_deref()?, Xxh3::new());
        self.add(&mut hash, settings);
        self.add(&mut hash, stamp(&self.clang.file()?)?.as_bytes());

        let in_flags = unit.flags.iter().filter_map(|flag| {
            let value = flag.to_str()?.rsplit(['=', '@']).next()?;
            Some(PathBuf::from(value)).filter(|it| unit.directory.join(it).is_file())
        });
        let has_probe = |flag: &OsString| memmem::find(flag.as_bytes(), b"__has_").is_some();
        let (mut probes, mut is_whole) = (Vec::new(), !unit.flags.iter().any(has_probe));
        for name in names.iter().cloned().chain(in_flags) {
            let path = unit.directory.join(&name);
            let contents = files.contents.get(&path, || Contents::read(&path));
            let contents = (*contents).as_ref().filter(|it| it.changed <= until)?;
            self.add(&mut hash, name.as_os_str().as_bytes());
            hash.update(&contents.digest.to_le_bytes());
            probes.extend(contents.probes.iter().flatten().cloned());
            is_whole &= contents.probes.is_some();
        }
        let mut places = BTreeSet::new();
        for place in files.places(&unit.directory, &searched_in(settings), names, &probes) {
            let mut one = Xxh3::new();
            self.add(&mut one, place.as_os_str().as_bytes());
            places.insert(one.digest128());
        }
        (places.iter()).for_each(|place| hash.update(&place.to_le_bytes()));
        Some((hash.digest128().to_le_bytes(), is_whole))
    }

    pub fn add(&self, hash: &mut Xxh3, mut text: &[u8]) {
        let scratch = self.scratch.as_os_str().as_bytes();
        while let Some(at) = memmem::find(text, scratch) {
            hash.update(&xxh3_128(&text[..at]).to_le_bytes());
            text = &text[at + scratch.len()..];
        }
        hash.update(&xxh3_128(text).to_le_bytes());
    }
}

fn succeed(command: &mut std::process::Command) -> Option<Output> {
    command.output().ok().filter(|it| it.status.success())
}

/// The directories that clang lists under `-v`.
fn searched_in(settings: &[u8]) -> Vec<&Path> {
    let lines = settings.split(|byte| *byte == b'\n');
    let lines = lines.skip_while(|line| !line.ends_with(b"search starts here:"));
    let directories = lines.filter_map(|line| line.strip_prefix(b" "));
    Vec::from_iter(directories.map(|it| Path::new(OsStr::from_bytes(it))))
}

impl Files {
    /// Gives each file that any name for one of `read`, or one of `probes`, leads to from any directory
    /// in which the preprocessor may look.
    fn places(
        &self,
        here: &Path,
        searched: &[&Path],
        read: &[PathBuf],
        probes: &[PathBuf],
    ) -> Vec<PathBuf> {
        let read = Vec::from_iter(read.iter().map(|name| here.join(name)));
        let beside = read
            .iter()
            .filter_map(|file| Some(file.parent()?.to_owned()));
        let searched = searched.iter().map(|directory| here.join(directory));
        let directories = BTreeSet::from_iter(searched.chain(beside).chain([here.to_owned()]));
        let names = read.iter().flat_map(|file| {
            let above = file
                .ancestors()
                .skip(1)
                .filter(|it| directories.contains(*it));
            above.filter_map(|directory| file.strip_prefix(directory).ok())
        });
        let mut by_parent = BTreeMap::<_, BTreeSet<_>>::new();
        for name in names.chain(probes.iter().map(PathBuf::as_path)) {
            if let Some((parent, last)) = name.parent().zip(name.file_name()) {
                (by_parent.entry(parent).or_default()).insert((last.to_ascii_lowercase(), last));
            }
        }
        let mut places = Vec::new();
        for (parent, names) in &by_parent {
            for directory in directories.iter().map(|it| it.join(parent)) {
                let entries = self.entries.get(&directory, || {
                    let entries = fs::read_dir(&directory).into_iter().flatten().flatten();
                    entries
                        .map(|it| it.file_name().to_ascii_lowercase())
                        .collect()
                });
                let listed = names.iter().filter(|(lower, _)| entries.contains(lower));
                let files = listed.map(|(_, name)| directory.join(name));
                places.extend(files.filter(|it| *self.are_files.get(it, || it.is_file())));
            }
        }
        places
    }
}

impl Contents {
    /// Gives `None` for a file that cannot be read, or that uses the clock.
    fn read(path: &Path) -> Option<Self> {
        let (text, status) = (fs::read(path).ok()?, fs::metadata(path).ok()?);
        let changed = Duration::new(status.ctime() as u64, status.ctime_nsec() as u32);
        let has = |name: &&str| memmem::find(&text, name.as_bytes()).is_some();
        (!CLOCK_MACROS.iter().any(has)).then(|| Self {
            digest: xxh3_128(&text),
            changed: SystemTime::UNIX_EPOCH + changed,
            probes: probes_in(&text),
        })
    }
}

fn probes_in(text: &[u8]) -> Option<Vec<PathBuf>> {
    const OPERATOR: &[u8] = b"__has_include";
    memmem::find(text, b"__has_embed").is_none().then_some(())?;
    let mut probes = Vec::new();
    for at in memmem::find_iter(text, OPERATOR) {
        let (line_start, rest) = (
            memchr::memrchr(b'\n', &text[..at]),
            &text[at + OPERATOR.len()..],
        );
        let rest = rest
            .strip_prefix(b"_next")
            .unwrap_or(rest)
            .trim_ascii_start();
        let Some(argument) = rest.strip_prefix(b"(") else {
            // A macro may be another name for the operator.
            let line = &text[line_start.unwrap_or(0)..at];
            let is_definition = line.trim_ascii_start().strip_prefix(b"#");
            let is_definition =
                is_definition.is_some_and(|it| it.trim_ascii_start().starts_with(b"define"));
            let is_continued = text[..line_start.unwrap_or(0)]
                .trim_ascii_end()
                .ends_with(b"\\");
            (!is_definition && !is_continued).then_some(())?;
            continue;
        };
        let (end, name) = match argument.trim_ascii_start().split_first()? {
            (b'<', name) => (b'>', name),
            (b'"', name) => (b'"', name),
            _ => return None,
        };
        probes.push(OsStr::from_bytes(&name[..memchr::memchr(end, name)?]).into());
    }
    Some(probes)
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    #[test]
    fn the_headers_that_a_text_asks_for_are_known_unless_a_macro_names_them() {
        let cases: [(&str, Option<&[&str]>); 5] = [
            (
                "#ifdef __has_include\n#if __has_include (<a/b.h>)",
                Some(&["a/b.h"]),
            ),
            ("#if __has_include_next( \"c.h\")", Some(&["c.h"])),
            ("#define HAS(name) __has_include(name)", None),
            ("#define HAS \\\n __has_include\n", None),
            ("#define HAS __has_include\nint x;", None),
        ];
        for (text, expected) in cases {
            let expected = expected.map(|names| names.iter().map(PathBuf::from).collect());
            assert_eq!(super::probes_in(text.as_bytes()), expected, "{text}");
        }
    }
}
