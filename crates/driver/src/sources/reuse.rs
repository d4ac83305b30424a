//! Takes the bitcode of sources, and their linked module, from an earlier run.
//!
//! Invariant: bitcode is reused only if the preprocessor, asked anew, reads the same files with the
//! same contents under the same flags. So a header that hides another is noticed too.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use klee_module::combine::{Combined, combine};
use memchr::memmem;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::unit::{Language, Unit};
use crate::cache::Cache;
use crate::clang::{Clang, Outcome};
use crate::error::Result;
use crate::{dependencies, files};

/// C that makes less bitcode than this compiles about as fast as it is preprocessed.
const FEWEST_BYTES: usize = 24 << 10;
/// Less than this is linked in a few hundredths of a second.
const FEWEST_LINKED_BYTES: usize = 128 << 10;
/// A text with one of these compiles to something else each time.
const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

pub(super) struct Compiler<'a> {
    pub cache: Cache,
    pub clang: &'a Clang,
    /// Its name is another in each run, and so is left out of all hashes.
    pub scratch: &'a Path,
}

impl Compiler<'_> {
    /// Makes `output` and the rule beside it, as [`Unit::command`] does.
    pub fn compile(&self, unit: &Unit, defaults: &[OsString], output: &Path) -> Result<Outcome> {
        let compile = || (self.clang).run(&mut unit.command(self.clang, defaults, output));
        let Some(key) = self.key_of(unit, defaults) else {
            return compile();
        };
        let rule = output.with_extension("d");
        let makings = |until| self.makings(unit, defaults, output, until);
        if let Some([made_from, diagnostics, its_rule, bitcode]) = self.cache.get(key)
            && makings(SystemTime::now()).is_some_and(|it| made_from == it)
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
        if outcome.succeeded
            && let (Ok(bitcode), Ok(rule)) = (fs::read(output), fs::read(rule))
            && (bitcode.len() >= FEWEST_BYTES || unit.language == Language::Cxx)
            && let Some(makings) = makings(started)
        {
            (self.cache).put(key, &[&makings, &outcome.diagnostics, &rule, &bitcode]);
        }
        Ok(outcome)
    }

    /// Gives `None` for a unit that is never kept.
    fn key_of(&self, unit: &Unit, defaults: &[OsString]) -> Option<u128> {
        // The preprocessor does not list all that modules are made from.
        let has_modules = (unit.flags.iter()).any(|it| it.as_bytes().starts_with(b"-fmodule"));
        let is_temporary = unit.path().starts_with(files::resolve(self.scratch));
        if has_modules || is_temporary || unit.expanded.is_some() {
            return None;
        }
        let mut hash = Xxh3::new();
        let command = unit.command(self.clang, defaults, Path::new("unit.bc"));
        // With the text in the key, an edited file is compiled without first being preprocessed.
        self.add(&mut hash, &fs::read(unit.path()).ok()?);
        self.add(&mut hash, format!("{command:?}").as_bytes());
        self.add(&mut hash, &[Clang::prints_colours().into()]);
        Some(hash.digest128())
    }

    /// Hashes the compiler, its settings and all files that it reads for the unit. Gives `None` if
    /// one of those uses the clock, or has changed after `until`.
    fn makings(
        &self,
        unit: &Unit,
        defaults: &[OsString],
        output: &Path,
        until: SystemTime,
    ) -> Option<[u8; 16]> {
        let rule = output.with_extension("all");
        let others = defaults.iter().filter(|flag| *flag != dependencies::FLAG);
        let listing = ["-M", "-v", "-MT", "unit", "-w"].map(OsString::from);
        let flags = Vec::from_iter(others.cloned().chain(listing));
        // `-v` shows the version and the settings, also those from the environment.
        let listed = unit.command(self.clang, &flags, &rule).output().ok()?;
        listed.status.success().then_some(())?;
        let mut hash = Xxh3::new();
        let settings = String::from_utf8_lossy(&listed.stderr);
        self.add(&mut hash, settings.replace(rule.to_str()?, "").as_bytes());
        let compiler = fs::metadata(self.clang.file()?).ok()?;
        self.add(&mut hash, &compiler.ctime().to_le_bytes());

        let read = dependencies::words_in(&fs::read(&rule).ok()?);
        let named = unit.flags.iter().filter_map(|flag| {
            let value = flag.to_str()?.rsplit(['=', '@']).next()?;
            Some(PathBuf::from(value)).filter(|it| unit.directory.join(it).is_file())
        });
        for name in read.into_iter().skip(1).chain(named) {
            let path = unit.directory.join(&name);
            let (text, status) = (fs::read(&path).ok()?, fs::metadata(&path).ok()?);
            let changed = Duration::new(status.ctime() as u64, status.ctime_nsec() as u32);
            let uses_clock = |name: &&str| memmem::find(&text, name.as_bytes()).is_some();
            if SystemTime::UNIX_EPOCH + changed > until || CLOCK_MACROS.iter().any(uses_clock) {
                return None;
            }
            self.add(&mut hash, name.as_os_str().as_bytes());
            self.add(&mut hash, &text);
        }
        Some(hash.digest128().to_le_bytes())
    }

    fn add(&self, hash: &mut Xxh3, mut text: &[u8]) {
        let scratch = self.scratch.as_os_str().as_bytes();
        while let Some(at) = memmem::find(text, scratch) {
            hash.update(&xxh3_128(&text[..at]).to_le_bytes());
            text = &text[at + scratch.len()..];
        }
        hash.update(&xxh3_128(text).to_le_bytes());
    }
}

/// Like [`combine`], for files that the compiler has made.
pub(crate) fn combine_compiled(files: &[&Path], harnesses: &[&Path]) -> Result<Combined> {
    let (cache, key) = (Cache::open(), key_of_link(files, harnesses));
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
    let engine = fs::metadata(env::current_exe().ok()?).ok()?;
    let (mut hash, mut size) = (Xxh3::new(), 0);
    let linker = (engine.ino(), engine.ctime(), engine.ctime_nsec());
    hash.update(format!("{linker:?} {}", files.len()).as_bytes());
    for file in files.iter().chain(harnesses) {
        let bitcode = fs::read(file).ok()?;
        hash.update(&xxh3_128(&bitcode).to_le_bytes());
        size += bitcode.len();
    }
    (size >= FEWEST_LINKED_BYTES).then(|| hash.digest128())
}
