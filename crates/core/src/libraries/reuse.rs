//! Takes a program, as linked with its libraries and lowered, from an earlier run.
//!
//! Invariant: it is reused only by the same executable, for the same module, settings and libraries.

use std::path::{Path, PathBuf};
use std::{env, fs};

use klee_module::{Architecture, LoadConfig, Loaded};
use klee_support::cache::{Cache, stamp};
use xxhash_rust::xxh3::Xxh3;

use super::{Libraries, resolve};
use crate::config::LibraryConfig;

/// A smaller module is lowered in a tenth of a second.
const FEWEST_BYTES: usize = 256 << 10;

pub(super) struct Entry {
    cache: Cache,
    key: u128,
}

impl Entry {
    /// Gives `None` for a module that is not worth keeping, or whose loading looks at further files.
    pub fn of(directory: &Path, module: &LoadConfig, libraries: &LibraryConfig) -> Option<Self> {
        let is_alone =
            module.libraries.is_empty() && module.companions.is_empty() && module.aim.is_empty();
        let bytes = fs::read(&module.input).ok();
        let bytes = bytes.filter(|bytes| is_alone && bytes.len() >= FEWEST_BYTES)?;
        let settings = LoadConfig {
            input: PathBuf::new(),
            ..module.clone()
        };
        let (engine, mut hash) = (stamp(&env::current_exe().ok()?)?, Xxh3::new());
        hash.update(format!("{engine} {settings:?} {libraries:?}").as_bytes());
        hash.update(&bytes);
        Some(Self {
            cache: Cache::open(Some(directory.to_owned())),
            key: hash.digest128(),
        })
    }

    pub fn read(&self, config: &LibraryConfig) -> Option<(Loaded, Libraries)> {
        let [target, loaded] = self.cache.get(self.key)?;
        let (architecture, stamp): (Architecture, String) = postcard::from_bytes(&target).ok()?;
        let runtime = resolve(config, architecture).ok()?;
        (runtime.stamp()? == stamp).then_some(())?;
        Some((postcard::from_bytes(&loaded).ok()?, runtime))
    }

    /// `target` has the [stamp](Libraries::stamp) of the libraries from before they were read.
    pub fn write(&self, target: &(Architecture, String), loaded: &Loaded) {
        let parts = (postcard::to_allocvec(target), postcard::to_allocvec(loaded));
        if let (Ok(target), Ok(loaded)) = parts {
            self.cache.put(self.key, &[&target, &loaded]);
        }
    }
}
