//! Turns concrete arguments and files into a test.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use thiserror::Error;

use super::layout::{Content, InputsError};
use super::request::{ArgumentError, MOST_FILES, Request, option_name};
use super::status::FileStatus;
use crate::ktest::KTest;
use crate::text;

#[derive(Debug, Error)]
pub enum SeedError {
    #[error("cannot read {}: {}", .path.display(), text::reason(.cause))]
    Unreadable {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("a test holds at most {MOST_FILES} files")]
    TooManyFiles,
    #[error("a symbolic file has at least one byte, but all the files are empty")]
    EmptyFiles,
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    #[error(transparent)]
    Inputs(#[from] InputsError),
}

#[derive(Clone, Debug, Default)]
pub struct SeedFile {
    pub bytes: Vec<u8>,
    pub status: FileStatus,
}

impl SeedFile {
    /// A regular file with the contents, permissions and times of the one at `path`.
    pub fn read(path: &Path) -> Result<Self, SeedError> {
        let unreadable = |cause| SeedError::Unreadable {
            path: path.into(),
            cause,
        };
        let metadata = fs::metadata(path).map_err(unreadable)?;
        let status = FileStatus {
            permissions: metadata.mode() & 0o7777,
            accessed: metadata.atime().try_into().unwrap_or_default(),
            modified: metadata.mtime().try_into().unwrap_or_default(),
            ..FileStatus::default()
        };
        let bytes = fs::read(path).map_err(unreadable)?;
        Ok(Self { bytes, status })
    }
}

/// Concrete inputs, to be stored as the values of symbolic ones.
#[derive(Clone, Debug, Default)]
pub struct Seed {
    /// The program's arguments, as words for the engine.
    words: Vec<Vec<u8>>,
    arguments: Vec<Vec<u8>>,
    files: Vec<SeedFile>,
    pub stdin: Option<SeedFile>,
    pub stdout: Option<SeedFile>,
}

impl Seed {
    /// Reads ktest-gen's arguments. Also returns the value of `--bout-file`.
    pub fn parse(arguments: &[Vec<u8>]) -> Result<(Self, Option<PathBuf>), SeedError> {
        let (mut seed, mut output) = (Self::default(), None);
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            let option = String::from_utf8_lossy(word).into_owned();
            let mut path = || {
                let path = rest.next().map(|path| Path::new(OsStr::from_bytes(path)));
                path.ok_or_else(|| ArgumentError::Missing {
                    option: option.clone(),
                    expectation: "a file name",
                })
            };
            let is_repeated = match option_name(word).unwrap_or_default() {
                b"bout-file" => output.replace(path()?.to_owned()).is_some(),
                b"sym-stdin" => seed.stdin.replace(SeedFile::read(path()?)?).is_some(),
                b"sym-stdout" => seed.stdout.replace(SeedFile::read(path()?)?).is_some(),
                b"sym-file" => seed.add_file(SeedFile::read(path()?)?).map(|_| false)?,
                _ => {
                    seed.add_argument(word);
                    false
                }
            };
            if is_repeated {
                return Err(ArgumentError::Repeated(option).into());
            }
        }
        Ok((seed, output))
    }

    /// Adds a symbolic argument of this length and value.
    pub fn add_argument(&mut self, argument: &[u8]) {
        let length = argument.len().to_string();
        self.words.extend([b"-sym-arg".to_vec(), length.into()]);
        self.arguments.push(argument.to_vec());
    }

    /// Adds a symbolic file, and its name as a concrete argument.
    pub fn add_file_argument(&mut self, file: SeedFile) -> Result<(), SeedError> {
        let letter = self.add_file(file)?;
        self.words.push(vec![letter]);
        Ok(())
    }

    fn add_file(&mut self, file: SeedFile) -> Result<u8, SeedError> {
        let letter = (b'A'..).take(MOST_FILES).nth(self.files.len());
        self.files.push(file);
        letter.ok_or(SeedError::TooManyFiles)
    }

    /// The test, whose arguments are `program` and the words to give the engine.
    pub fn to_test(&self, program: &[u8]) -> Result<KTest, SeedError> {
        let mut options = Vec::new();
        match self.files.iter().map(|file| file.bytes.len()).max() {
            None => {}
            Some(0) => return Err(SeedError::EmptyFiles),
            Some(size) => options.push(format!("-sym-files {} {size}", self.files.len())),
        }
        let stdin = self.stdin.iter().filter(|file| !file.bytes.is_empty());
        options.extend(
            stdin
                .clone()
                .map(|file| format!("-sym-stdin {}", file.bytes.len())),
        );
        options.extend(self.stdout.iter().map(|_| "-sym-stdout".to_owned()));

        let mut args = vec![program.to_vec()];
        args.extend(self.words.iter().cloned());
        args.extend(
            options
                .iter()
                .flat_map(|option| option.split(' '))
                .map(Vec::from),
        );

        let mut arguments = self.arguments.iter().cloned();
        let files = self.files.iter().chain(stdin).chain(&self.stdout);
        let mut contents = files.clone().map(|file| file.bytes.clone());
        let mut statuses = files.map(|file| file.status);
        let objects = Request::parse(&args[1..])?.objects(|spec| {
            let bytes = match spec.content {
                Content::Text => arguments.next(),
                Content::Status { size } => statuses.next().map(|status| status.encode(size)),
                _ => contents.next(),
            };
            bytes.unwrap_or_default()
        })?;
        Ok(KTest { args, objects })
    }
}
