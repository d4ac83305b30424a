//! Files for the parsers that read nothing else.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

/// A scratch directory, in memory if that can be had, since some writers wait for the disk.
pub fn directory() -> TempDir {
    let made = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir());
    made.expect("a scratch directory")
}

pub fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().expect("a file is in a directory")).unwrap();
    fs::write(path, content).unwrap();
}

pub fn copy_tree(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match from.is_dir() {
            true => copy_tree(&from, &to),
            false => write(&to, &fs::read(from).unwrap()),
        }
    }
}
