//! Puts the text of a header in the place of its precompiled form, which only the build's own
//! compiler reads, and only under the build's own flags.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::database::Entry;
use crate::files;

/// A precompiled header whose source cannot be found becomes an unknown flag of its command.
pub(super) fn replace_precompiled_headers(entries: &mut [Entry]) {
    let source = |entry: &Entry| files::resolve(&entry.directory.join(&entry.file));
    let headers = entries.iter().filter(|entry| entry.is_header());
    let sources: BTreeMap<_, _> = headers
        .filter_map(|entry| Some((entry.output.clone()?, source(entry))))
        .collect();
    for entry in entries {
        let (directory, flags) = (&entry.directory, &mut entry.flags);
        let searched = flags
            .kept
            .windows(2)
            .filter(|pair| pair[0] == "-I" || pair[0] == "-iquote");
        let searched = searched.map(|pair| directory.join(&pair[1]));
        let searched: Vec<_> = [directory.clone()].into_iter().chain(searched).collect();
        let mut included = Vec::new();
        let mut words = std::mem::take(&mut flags.kept).into_iter();
        while let Some(word) = words.next() {
            let header = if word == "-include-pch" {
                let name = words.next().unwrap_or_default();
                let header = header_of(&directory.join(&name), &sources);
                if header.is_none() {
                    (flags.unknown).insert(format!("-include-pch={}", name.display()));
                }
                header.map(OsString::from)
            } else if word == "-include" {
                (words.next())
                    .map(|name| locate(&name, &searched, &sources).map_or(name, Into::into))
            } else {
                flags.kept.push(word);
                continue;
            };
            // CMake names a header in both ways, and it need not have a guard.
            if let Some(header) = header.filter(|header| !included.contains(header)) {
                included.push(header.clone());
                flags.kept.extend(["-include".into(), header]);
            }
        }
    }
}

/// The header of `x.h.gch` or `x.h.pch`: `x.h` beside it, or else what the build makes it from.
fn header_of(precompiled: &Path, sources: &BTreeMap<PathBuf, PathBuf>) -> Option<PathBuf> {
    let beside = precompiled.with_extension("");
    match beside.is_file() {
        true => Some(files::resolve(&beside)),
        false => sources.get(&files::resolve(precompiled)).cloned(),
    }
}

/// What gcc takes for `-include NAME`: in each directory, the header or its precompiled form.
fn locate(
    name: &OsString,
    searched: &[PathBuf],
    sources: &BTreeMap<PathBuf, PathBuf>,
) -> Option<PathBuf> {
    let mut forms = searched.iter().flat_map(|directory| {
        ["gch", "pch"].map(|suffix| directory.join(name).with_added_extension(suffix))
    });
    forms.find_map(|form| header_of(&form, sources))
}
