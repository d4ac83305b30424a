//! The `.ktest` file: the arguments and input bytes that drive a program down one path.
//!
//! Invariant: no length in a file is trusted. Parsing allocates only for bytes that are there.

pub mod json;

use std::path::{Path, PathBuf};
use std::{fs, io};

const MAGIC: &[u8] = b"KTEST";
const OLD_MAGIC: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;
/// From this version on, two unused counts follow the arguments.
const VERSION_WITH_ARGUMENT_COUNTS: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KTest {
    /// The input file as it was typed, then the program's arguments.
    pub args: Vec<Vec<u8>>,
    /// The inputs, in the order in which the path created them. Names may repeat.
    pub objects: Vec<KTestObject>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KTestObject {
    pub name: Vec<u8>,
    pub bytes: Vec<u8>,
}

/// Why a test cannot be read. The text does not name the file; the caller knows it.
#[derive(Debug, thiserror::Error)]
pub enum KTestError {
    #[error("{}", crate::text::reason(.0))]
    Io(#[from] io::Error),
    #[error("unrecognized file: not a .ktest file")]
    Magic,
    #[error("unrecognized version {0}: the newest known .ktest version is {VERSION}")]
    Version(u32),
    #[error("truncated .ktest file: {part} needs {needed} bytes but {left} are left")]
    Truncated {
        part: &'static str,
        needed: usize,
        left: usize,
    },
}

impl KTest {
    pub fn read(path: &Path) -> Result<Self, KTestError> {
        Self::parse(&fs::read(path)?)
    }

    /// Reads any version of the format. Bytes after the last object are ignored.
    pub fn parse(bytes: &[u8]) -> Result<Self, KTestError> {
        let body = bytes.strip_prefix(MAGIC).or(bytes.strip_prefix(OLD_MAGIC));
        let mut unread = Unread(body.ok_or(KTestError::Magic)?);
        let version = unread.number("the version")?;
        if version > VERSION {
            return Err(KTestError::Version(version));
        }
        let mut test = Self::default();
        for _ in 0..unread.number("the argument count")? {
            test.args.push(unread.blob("an argument")?);
        }
        if version >= VERSION_WITH_ARGUMENT_COUNTS {
            unread.take(8, "the header")?;
        }
        for _ in 0..unread.number("the object count")? {
            test.objects.push(KTestObject {
                name: unread.blob("an object's name")?,
                bytes: unread.blob("an object's data")?,
            });
        }
        Ok(test)
    }

    /// The file's content, in the current version.
    ///
    /// # Panics
    /// If an argument or object has 4 GiB or more, which the format cannot express.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Vec::with_capacity(256);
        file.extend_from_slice(MAGIC);
        file.extend_from_slice(&VERSION.to_be_bytes());
        push_length(&mut file, self.args.len());
        for argument in &self.args {
            push_blob(&mut file, argument);
        }
        file.extend_from_slice(&[0; 8]);
        push_length(&mut file, self.objects.len());
        for object in &self.objects {
            push_blob(&mut file, &object.name);
            push_blob(&mut file, &object.bytes);
        }
        file
    }
}

/// The `*.ktest` files directly inside `directory`, sorted by name.
pub fn files_in(directory: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.extension().is_some_and(|suffix| suffix == "ktest") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn push_length(file: &mut Vec<u8>, length: usize) {
    let length = u32::try_from(length).expect("a .ktest length fits in 32 bits");
    file.extend_from_slice(&length.to_be_bytes());
}

fn push_blob(file: &mut Vec<u8>, blob: &[u8]) {
    push_length(file, blob.len());
    file.extend_from_slice(blob);
}

struct Unread<'file>(&'file [u8]);

impl<'file> Unread<'file> {
    fn take(&mut self, needed: usize, part: &'static str) -> Result<&'file [u8], KTestError> {
        let left = self.0.len();
        self.0
            .split_off(..needed)
            .ok_or(KTestError::Truncated { part, needed, left })
    }

    fn number(&mut self, part: &'static str) -> Result<u32, KTestError> {
        let bytes = self.take(4, part)?.try_into();
        Ok(u32::from_be_bytes(bytes.expect("four bytes were taken")))
    }

    fn blob(&mut self, part: &'static str) -> Result<Vec<u8>, KTestError> {
        let length = self.number(part)?;
        Ok(self.take(length as usize, part)?.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &[u8] = b"KTEST\0\0\0\x03\
        \0\0\0\x02\0\0\0\x04p.bc\0\0\0\0\
        \0\0\0\0\0\0\0\0\
        \0\0\0\x02\0\0\0\x01x\0\0\0\x02\xff\x01\0\0\0\x01x\0\0\0\0";

    fn sample() -> KTest {
        let object = |bytes: &[u8]| KTestObject {
            name: b"x".to_vec(),
            bytes: bytes.to_vec(),
        };
        KTest {
            args: vec![b"p.bc".to_vec(), Vec::new()],
            objects: vec![object(b"\xff\x01"), object(b"")],
        }
    }

    #[test]
    fn layout_is_exact_even_with_empty_blobs() {
        assert_eq!(sample().to_bytes(), SAMPLE);
        assert_eq!(KTest::parse(SAMPLE).unwrap(), sample());
        assert_eq!(KTest::parse(&[SAMPLE, b"x"].concat()).unwrap(), sample());
    }

    #[test]
    fn version_one_has_no_argument_counts() {
        let old = b"BOUT\n\0\0\0\x01\0\0\0\0\0\0\0\x01\0\0\0\x01x\0\0\0\x02\xff\x01";
        assert_eq!(KTest::parse(old).unwrap().objects, sample().objects[..1]);
    }

    #[test]
    fn every_truncation_is_refused() {
        for length in 0..SAMPLE.len() {
            assert!(KTest::parse(&SAMPLE[..length]).is_err(), "{length} bytes");
        }
    }

    #[test]
    fn corrupt_files_say_why() {
        let cases: [(&[u8], &str); 4] = [
            (b"\x7fELF and more", "not a .ktest file"),
            (b"KTEST\0\0\0\x04", "unrecognized version 4"),
            (b"KTEST\0\0\0\x03\xff\xff\xff\xff", "an argument needs 4"),
            (
                b"KTEST\0\0\0\x03\0\0\0\x01\xff\xff\xff\xffab",
                "needs 4294967295 bytes but 2 are left",
            ),
        ];
        for (file, expected) in cases {
            let message = KTest::parse(file).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn only_tests_are_listed_and_in_order() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name| directory.path().join(name);
        for name in ["b.ktest", "a.ptr.err", "a.ktest"] {
            fs::write(path(name), "").unwrap();
        }
        let files = files_in(directory.path()).unwrap();
        assert_eq!(files, [path("a.ktest"), path("b.ktest")]);
    }
}
