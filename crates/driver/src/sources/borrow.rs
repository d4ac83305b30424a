//! Carries compiler flags from one file or directory over to another.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use super::{Unit, takes_path};
use crate::files;

/// How many directories lie between two files.
pub(super) fn distance(from: &Path, to: &Path) -> usize {
    pathdiff::diff_paths(to, from).map_or(usize::MAX, |way| way.components().count())
}

/// The flags for a file that the build does not know, such as a new harness: those of the `nearest`
/// file that it knows, and then every directory in which any file looks for headers.
pub(super) fn borrowed_flags<'a>(
    nearest: &Unit,
    listed: impl Iterator<Item = &'a Unit>,
) -> Vec<OsString> {
    let mut flags = anchored(&nearest.flags, &nearest.directory);
    let mut seen = BTreeSet::new();
    for unit in listed {
        let pairs = unit.flags.windows(2);
        let searched = pairs.filter(|pair| {
            ["-I", "-isystem", "-iquote"]
                .iter()
                .any(|flag| pair[0] == *flag)
        });
        let own = unit.path().parent().map(Path::to_owned);
        for directory in searched
            .map(|pair| unit.directory.join(&pair[1]))
            .chain(own)
        {
            let directory = files::resolve(&directory);
            if seen.insert(directory.clone()) {
                flags.extend(["-idirafter".into(), directory.into()]);
            }
        }
    }
    flags
}

/// `flags` with the paths that exist in `directory` made absolute.
pub(super) fn anchored(flags: &[OsString], directory: &Path) -> Vec<OsString> {
    let mut flags = flags.to_vec();
    for index in 1..flags.len() {
        let path = directory.join(&flags[index]);
        if takes_path(&flags[index - 1]) && path.exists() {
            flags[index] = files::resolve(&path).into();
        }
    }
    flags
}
