//! Takes the bitcode of sources, and their linked module, from an earlier run.
//!
//! Invariant: bitcode is reused only under the same flags, and with the same [makings](super::makings).

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use klee_module::combine::{Combined, combine};
use klee_support::cache::{Cache, stamp};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::makings::Inspector;
use super::unit::Unit;
use crate::clang::{Clang, Outcome};
use crate::error::Result;
use crate::files;

/// A lone file of C that makes less bitcode than this compiles about as fast as it is looked up.
const FEWEST_BYTES: usize = 24 << 10;
/// Less than this is linked in a few hundredths of a second.
const FEWEST_LINKED_BYTES: usize = 128 << 10;

pub(super) struct Compiler<'a> {
    cache: Cache,
    inspector: Inspector<'a>,
    has_many_units: bool,
}

impl<'a> Compiler<'a> {
    pub fn new(clang: &'a Clang, scratch: &'a Path, units: usize) -> Self {
        Self {
            cache: Cache::open(files::code_cache()),
            inspector: Inspector::new(clang, scratch),
            has_many_units: units > 2,
        }
    }

    /// Makes `output` and the rule beside it, as [`Unit::command`] does.
    pub fn compile(&self, unit: &Unit, defaults: &[OsString], output: &Path) -> Result<Outcome> {
        let (inspector, clang) = (&self.inspector, self.inspector.clang);
        let compile = || clang.run(&mut unit.command(clang, defaults, output));
        let Some(key) = self.key_of(unit, defaults) else {
            return compile();
        };
        let rule = output.with_extension("d");
        if let Some([made_from, names, diagnostics, its_rule, bitcode]) = self.cache.get(key)
            && (inspector.makings_now(unit, defaults, &self.decode(&names)))
                .is_some_and(|it| made_from == it)
        {
            files::write(output, bitcode)?;
            files::write(&rule, its_rule)?;
            return Ok(Outcome {
                succeeded: true,
                diagnostics,
            });
        }

        let started = SystemTime::now();
        let outcome = compile()?;
        let is_slow = self.has_many_units || unit.language == super::Language::Cxx;
        if outcome.succeeded
            && let (Ok(bitcode), Ok(rule)) = (fs::read(output), fs::read(rule))
            && (is_slow || bitcode.len() >= FEWEST_BYTES)
            && let Some((makings, names)) = inspector.makings_since(unit, defaults, started)
        {
            let names = self.encode(&names);
            (self.cache).put(
                key,
                &[&makings, &names, &outcome.diagnostics, &rule, &bitcode],
            );
        }
        Ok(outcome)
    }

    /// Gives the name of this run's scratch directory, and then the files, with a NUL between.
    fn encode(&self, names: &[PathBuf]) -> Vec<u8> {
        let all = std::iter::once(self.inspector.scratch).chain(names.iter().map(PathBuf::as_path));
        Vec::from_iter(all.map(|name| name.as_os_str().as_bytes())).join(&0)
    }

    fn decode(&self, names: &[u8]) -> Vec<PathBuf> {
        let mut names = (names.split(|byte| *byte == 0)).map(|it| Path::new(OsStr::from_bytes(it)));
        let earlier_scratch = names.next().unwrap_or(self.inspector.scratch);
        let moved = |name: &Path| match name.strip_prefix(earlier_scratch) {
            Ok(rest) => self.inspector.scratch.join(rest),
            Err(_) => name.to_owned(),
        };
        names.map(moved).collect()
    }

    /// Gives `None` for a unit that is never kept.
    fn key_of(&self, unit: &Unit, defaults: &[OsString]) -> Option<u128> {
        let inspector = &self.inspector;
        // The preprocessor does not list all that modules are made from, nor where an overlay leads.
        let is_opaque = |flag: &OsString| {
            let starts = ["-fmodule", "-ivfsoverlay"];
            (starts.iter()).any(|start| flag.as_bytes().starts_with(start.as_bytes()))
        };
        let is_temporary = unit.path().starts_with(files::resolve(inspector.scratch));
        if unit.flags.iter().any(is_opaque) || is_temporary || unit.expanded.is_some() {
            return None;
        }
        let mut hash = Xxh3::new();
        let command = unit.command(inspector.clang, defaults, Path::new("unit.bc"));
        inspector.add(&mut hash, &fs::read(unit.path()).ok()?);
        inspector.add(&mut hash, format!("{command:?}").as_bytes());
        inspector.add(&mut hash, &[Clang::prints_colours().into()]);
        Some(hash.digest128())
    }
}

/// Like [`combine`], for files that the compiler has made.
pub(crate) fn combine_compiled(files: &[&Path], harnesses: &[&Path]) -> Result<Combined> {
    let (cache, key) = (
        Cache::open(files::code_cache()),
        key_of_link(files, harnesses),
    );
    if let Some([module]) = key.and_then(|key| cache.get(key)) {
        let warnings = Vec::new();
        return Ok(Combined { module, warnings });
    }
    let combined = combine(files, harnesses.iter().copied())?;
    if let Some(key) = key.filter(|_| combined.warnings.is_empty()) {
        cache.put(key, &[&combined.module]);
    }
    Ok(combined)
}

/// Gives `None` for a link that is not worth keeping.
fn key_of_link(files: &[&Path], harnesses: &[&Path]) -> Option<u128> {
    let linker = stamp(&env::current_exe().ok()?)?;
    let (mut hash, mut size) = (Xxh3::new(), 0);
    hash.update(format!("{linker} {}", files.len()).as_bytes());
    for file in files.iter().chain(harnesses) {
        let bitcode = fs::read(file).ok()?;
        hash.update(&xxh3_128(&bitcode).to_le_bytes());
        size += bitcode.len();
    }
    (size >= FEWEST_LINKED_BYTES).then(|| hash.digest128())
}
