//! Which objects a request has, in which order, and what the program sees of them.

use std::collections::BTreeSet;

use thiserror::Error;

use super::request::{ArgumentError, Request, Word};
use super::status::{FileRole, FileStatus, STATUS_BYTES};
use crate::ktest::{KTest, KTestObject};

pub(super) const STDOUT_BYTES: usize = 1024;
/// A reading of the clock is its seconds in 64 bits, then its nanoseconds in 32.
pub const CLOCK_READING_BYTES: usize = 12;
const FALLIBLE_CALLS: [&str; 5] = ["read", "write", "close", "ftruncate", "getcwd"];

/// What an object's bytes stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// How many arguments follow.
    Count {
        least: usize,
        most: usize,
    },
    /// A string, which ends at its first NUL or before its last byte.
    Text,
    Data,
    /// The `struct stat` of a file of `size` bytes.
    Status {
        size: usize,
    },
    /// Which call of one kind fails, counted from 1.
    FailingCall,
}

/// One object that a test must hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectSpec {
    pub name: String,
    pub size: usize,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInput {
    pub bytes: Vec<u8>,
    pub status: FileStatus,
}

/// The concrete inputs of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The arguments, without the program's name.
    pub arguments: Vec<Vec<u8>>,
    /// Each file with its name.
    pub files: Vec<(String, FileInput)>,
    pub stdin: Option<FileInput>,
    /// The kinds of call of which one is chosen to fail, each with that call's number.
    pub failures: Vec<(&'static str, i32)>,
    pub stdout: Option<FileInput>,
    pub variables: Vec<(Vec<u8>, Vec<u8>)>,
    /// What each symbolic peer sends.
    pub peers: Vec<Vec<u8>>,
    /// The first readings of the clock, each of [`CLOCK_READING_BYTES`].
    pub clock: Vec<u8>,
    /// The first random bytes.
    pub random: Vec<u8>,
    /// The rising offsets at which a read of standard input stops short, if that is a pipe.
    pub stdin_cuts: Vec<usize>,
    /// The same for each peer's stream. Empty if none is cut.
    pub peer_cuts: Vec<Vec<usize>>,
}

#[derive(Debug, Error, PartialEq, Eq)]
pub enum InputsError {
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    #[error(
        "its arguments call for an object '{name}' of {size} bytes, but it has no more objects"
    )]
    Missing { name: String, size: usize },
    #[error(
        "its arguments call for an object '{name}' of {size} bytes, \
         but the next is {found:?} of {found_size}"
    )]
    WrongSize {
        name: String,
        size: usize,
        found: String,
        found_size: usize,
    },
    #[error("its object 'n_args' is {count}, but its arguments allow {least} to {most}")]
    Count {
        count: i32,
        least: usize,
        most: usize,
    },
}

struct Collector<Source>(Source);

impl<Source: FnMut(&ObjectSpec) -> Result<Vec<u8>, InputsError>> Collector<Source> {
    fn take(
        &mut self,
        name: String,
        size: usize,
        content: Content,
    ) -> Result<Vec<u8>, InputsError> {
        self.0(&ObjectSpec {
            name,
            size,
            content,
        })
    }

    fn integer(&mut self, name: String, content: Content) -> Result<i32, InputsError> {
        let bytes = self.take(name, size_of::<i32>(), content)?;
        Ok(bytes.first_chunk().copied().map_or(0, i32::from_le_bytes))
    }

    /// An object of `count` words of 32 bits, or none if `count` is 0.
    fn offsets(&mut self, name: &str, count: usize) -> Result<Vec<usize>, InputsError> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let bytes = self.take(name.into(), count * size_of::<u32>(), Content::Data)?;
        let words = bytes.as_chunks().0.iter();
        Ok(words
            .map(|word| u32::from_le_bytes(*word) as usize)
            .collect())
    }

    fn count(&mut self, least: usize, most: usize) -> Result<usize, InputsError> {
        if least == most {
            return Ok(least);
        }
        let count = self.integer("n_args".into(), Content::Count { least, most })?;
        let allowed = usize::try_from(count).ok();
        allowed
            .filter(|count| (least..=most).contains(count))
            .ok_or(InputsError::Count { count, least, most })
    }

    fn text(&mut self, name: String, length: usize) -> Result<Vec<u8>, InputsError> {
        let bytes = self.take(name, length + 1, Content::Text)?.into_iter();
        Ok(bytes.take(length).take_while(|&byte| byte != 0).collect())
    }

    fn file(&mut self, name: &str, size: usize, role: FileRole) -> Result<FileInput, InputsError> {
        let bytes = self.take(name.into(), size, Content::Data)?;
        let status = self.take(
            format!("{name}_stat"),
            STATUS_BYTES,
            Content::Status { size },
        )?;
        let status = FileStatus::decode(&status, role);
        Ok(FileInput { bytes, status })
    }
}

impl Request {
    /// Asks `source` for each object in turn. It must give as many bytes as the object has.
    pub fn collect(
        &self,
        source: impl FnMut(&ObjectSpec) -> Result<Vec<u8>, InputsError>,
    ) -> Result<Inputs, InputsError> {
        let mut objects = Collector(source);
        let mut inputs = Inputs::default();
        let mut numbers = 0..;
        for word in &self.words {
            match *word {
                Word::Concrete(ref bytes) => inputs.arguments.push(bytes.clone()),
                Word::Symbolic {
                    least,
                    most,
                    length,
                } => {
                    for number in numbers.by_ref().take(objects.count(least, most)?) {
                        let argument = objects.text(format!("arg{number:02}"), length)?;
                        inputs.arguments.push(argument);
                    }
                }
            }
        }
        for letter in ('A'..='Z').take(self.file_count) {
            let file = objects.file(&format!("{letter}_data"), self.file_size, FileRole::Named)?;
            inputs.files.push((letter.into(), file));
        }
        if self.stdin_size > 0 {
            inputs.stdin = Some(objects.file("stdin", self.stdin_size, FileRole::Stdin)?);
        }
        if self.failure_budget > 0 {
            for call in FALLIBLE_CALLS {
                let number = objects.integer(format!("{call}_fail"), Content::FailingCall)?;
                inputs
                    .failures
                    .extend((number > 0).then_some((call, number)));
            }
        }
        if self.has_stdout {
            inputs.stdout = Some(objects.file("stdout", STDOUT_BYTES, FileRole::Stdout)?);
        }
        for (number, (name, length)) in self.variables.iter().enumerate() {
            let value = objects.text(format!("env{number:02}"), *length)?;
            inputs.variables.push((name.clone(), value));
        }
        for number in 0..self.peer_count {
            let name = format!("socket{number:02}");
            inputs
                .peers
                .push(objects.take(name, self.peer_size, Content::Data)?);
        }
        if self.clock_readings > 0 {
            let size = self.clock_readings * CLOCK_READING_BYTES;
            inputs.clock = objects.take("clock".into(), size, Content::Data)?;
        }
        if self.random_size > 0 {
            inputs.random = objects.take("random".into(), self.random_size, Content::Data)?;
        }
        let files = inputs.files.iter_mut().map(|(_, file)| &mut file.bytes);
        let stdin = inputs.stdin.iter_mut().map(|file| &mut file.bytes);
        let shorter = Vec::from_iter(
            (files.filter(|_| self.has_shorter_files))
                .chain(stdin.filter(|_| self.has_shorter_stdin))
                .chain(inputs.peers.iter_mut().filter(|_| self.has_shorter_peers)),
        );
        let lengths = objects.offsets("lengths", shorter.len())?;
        (shorter.into_iter().zip(lengths)).for_each(|(bytes, length)| bytes.truncate(length));

        let stream_count = usize::from(self.stdin_size > 0) + self.peer_count;
        let cuts = objects.offsets("cuts", stream_count * self.cut_count)?;
        let mut of_streams = cuts.chunks(self.cut_count.max(1));
        let mut within = |bytes: &[u8]| {
            let cuts = BTreeSet::from_iter(of_streams.next()?.iter().copied());
            Some(Vec::from_iter(cuts.range(1..bytes.len().max(1)).copied()))
        };
        let stdin_cuts = inputs.stdin.as_ref().and_then(|file| within(&file.bytes));
        inputs.stdin_cuts = stdin_cuts.unwrap_or_default();
        inputs.peer_cuts = inputs.peers.iter().map_while(|it| within(it)).collect();
        Ok(inputs)
    }

    /// Makes the objects of a test from `source`, whose bytes are cut or padded to fit.
    pub fn objects(
        &self,
        mut source: impl FnMut(&ObjectSpec) -> Vec<u8>,
    ) -> Result<Vec<KTestObject>, InputsError> {
        let mut objects = Vec::new();
        self.collect(|spec| {
            let mut bytes = source(spec);
            bytes.resize(spec.size, 0);
            objects.push(KTestObject {
                name: spec.name.clone().into_bytes(),
                bytes: bytes.clone(),
            });
            Ok(bytes)
        })?;
        Ok(objects)
    }
}

impl Inputs {
    /// Takes the test's objects by position, as KLEE's releases and tools name them differently.
    pub fn of_test(test: &KTest) -> Result<Self, InputsError> {
        let request = Request::parse(test.args.get(1..).unwrap_or_default())?;
        let mut objects = test.objects.iter();
        request.collect(|spec| {
            let (name, size) = (spec.name.clone(), spec.size);
            // KLEE's ktest-randgen writes a count even where only one is possible.
            let is_spare =
                |object: &KTestObject| spec.content == Content::Text && object.name == b"n_args";
            match objects.find(|object| !is_spare(object)) {
                None => Err(InputsError::Missing { name, size }),
                Some(object) if object.bytes.len() == size => Ok(object.bytes.clone()),
                Some(object) => Err(InputsError::WrongSize {
                    name,
                    size,
                    found: String::from_utf8_lossy(&object.name).into_owned(),
                    found_size: object.bytes.len(),
                }),
            }
        })
    }
}
