//! What the program is linked with and started with.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use klee_checkpoint::Invocation;

#[derive(Clone, Debug, Default)]
pub struct LibraryConfig {
    pub libc: Libc,
    pub posix_runtime: bool,
    pub libcxx: bool,
    pub ubsan_runtime: bool,
    /// Leave out the model of threads, as KLEE does.
    pub without_threads: bool,
    /// Where the runtime bitcode is, if not in the usual places.
    pub directory: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Libc {
    /// musl supplies whatever the program leaves undefined.
    #[default]
    OnDemand,
    None,
    Klee,
    Musl,
}

/// What the analysed program starts with.
#[derive(Clone, Debug)]
pub struct ProcessConfig {
    /// All of `argv`, the input file as typed first.
    pub arguments: Vec<OsString>,
    /// `NAME=value` entries.
    pub environment: Vec<OsString>,
    /// Whether the user did not choose these entries, so that any of them may be a secret.
    pub inherits_environment: bool,
    /// How a resumed run was first invoked. `environment` then supplies only the values that were not
    /// saved.
    pub first_run: Option<Invocation>,
    pub run_in_directory: Option<PathBuf>,
}

impl ProcessConfig {
    pub(crate) fn argument_bytes(&self) -> Vec<Vec<u8>> {
        let arguments = self.arguments.iter();
        arguments.map(|word| word.as_bytes().to_vec()).collect()
    }
}

impl Default for ProcessConfig {
    fn default() -> Self {
        Self {
            arguments: Vec::new(),
            environment: Vec::new(),
            inherits_environment: true,
            first_run: None,
            run_in_directory: None,
        }
    }
}
