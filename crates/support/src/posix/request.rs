//! The grammar of the `--sym-*` arguments.

use thiserror::Error;

pub(super) const MOST_FILES: usize = 26;
const MOST_ARGUMENTS: usize = 1024;
const MOST_PEERS: usize = 1024;
const MOST_READINGS: usize = 1024;
const MOST_CUTS: usize = 1024;
const LARGEST_SIZE: usize = 1 << 30;

/// What becomes of the program's arguments, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    Concrete(Vec<u8>),
    /// From `least` to `most` arguments of up to `length` characters.
    Symbolic {
        least: usize,
        most: usize,
        length: usize,
    },
}

/// The symbolic inputs that a command line asks for. A count or size of zero stands for none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub words: Vec<Word>,
    pub file_count: usize,
    pub file_size: usize,
    pub stdin_size: usize,
    pub failure_budget: usize,
    pub has_stdout: bool,
    /// Each variable's name and greatest length.
    pub variables: Vec<(Vec<u8>, usize)>,
    pub peer_count: usize,
    pub peer_size: usize,
    pub clock_readings: usize,
    pub random_size: usize,
    /// Whether the files, standard input and the peers' messages may be shorter than their sizes.
    pub has_shorter_files: bool,
    pub has_shorter_stdin: bool,
    pub has_shorter_peers: bool,
    /// At how many places standard input and each connection may be cut into pieces.
    pub cut_count: usize,
    /// The value of `--bout-file`, which only the generators use.
    pub output: Option<Vec<u8>>,
}

#[derive(Debug, Error, PartialEq, Eq)]
pub enum ArgumentError {
    #[error("{option} expects {expectation}")]
    Missing {
        option: String,
        expectation: &'static str,
    },
    #[error("{option} expects {expectation} but got {found:?}")]
    Malformed {
        option: String,
        expectation: &'static str,
        found: String,
    },
    #[error("{0} can be given only once")]
    Repeated(String),
    #[error("Invalid range to --sym-args")]
    Range,
}

/// The name of an option written with one dash or two.
pub(super) fn option_name(word: &[u8]) -> Option<&[u8]> {
    word.strip_prefix(b"--").or_else(|| word.strip_prefix(b"-"))
}

/// Whether `word` is meant for the model. A misspelt `--sym-*` is, too.
pub fn is_model_option(word: &[u8]) -> bool {
    option_name(word).is_some_and(|name| {
        name.starts_with(b"sym-") || matches!(name, b"max-fail" | b"fd-fail" | b"save-all-writes")
    })
}

/// The words that follow one option.
struct Values<'a, 'words> {
    option: &'words [u8],
    rest: &'a mut std::slice::Iter<'words, Vec<u8>>,
}

impl<'words> Values<'_, 'words> {
    fn option(&self) -> String {
        String::from_utf8_lossy(self.option).into_owned()
    }

    fn word(&mut self, expectation: &'static str) -> Result<&'words [u8], ArgumentError> {
        let word = self.rest.next().ok_or_else(|| ArgumentError::Missing {
            option: self.option(),
            expectation,
        })?;
        Ok(word)
    }

    fn malformed(&self, word: &[u8], expectation: &'static str) -> ArgumentError {
        ArgumentError::Malformed {
            option: self.option(),
            expectation,
            found: String::from_utf8_lossy(word).into_owned(),
        }
    }

    fn number(
        &mut self,
        range: std::ops::RangeInclusive<usize>,
        expectation: &'static str,
    ) -> Result<usize, ArgumentError> {
        let word = self.word(expectation)?;
        str::from_utf8(word)
            .ok()
            .filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()))
            .and_then(|digits| digits.parse().ok())
            .filter(|number| range.contains(number))
            .ok_or_else(|| self.malformed(word, expectation))
    }

    fn size(&mut self, expectation: &'static str) -> Result<usize, ArgumentError> {
        self.number(0..=LARGEST_SIZE, expectation)
    }

    fn count_and_size(
        &mut self,
        earlier_count: usize,
        most: usize,
        expectation: &'static str,
    ) -> Result<(usize, usize), ArgumentError> {
        if earlier_count > 0 {
            return Err(ArgumentError::Repeated(self.option()));
        }
        let count = self.number(1..=most, expectation)?;
        Ok((count, self.number(1..=LARGEST_SIZE, expectation)?))
    }

    fn argument_range(&mut self) -> Result<Word, ArgumentError> {
        let expectation =
            "three integers <min-count> <max-count> <max-length> (at most 1024 arguments)";
        let least = self.number(0..=MOST_ARGUMENTS, expectation)?;
        let most = self.number(0..=MOST_ARGUMENTS, expectation)?;
        let length = self.size(expectation)?;
        if least > most || most == 0 {
            return Err(ArgumentError::Range);
        }
        Ok(Word::Symbolic {
            least,
            most,
            length,
        })
    }

    fn variable(&mut self) -> Result<(Vec<u8>, usize), ArgumentError> {
        let expectation = "a name without '=' and an integer <max-length>";
        let name = self.word(expectation)?;
        if name.is_empty() || name.contains(&b'=') {
            return Err(self.malformed(name, expectation));
        }
        Ok((name.to_vec(), self.size(expectation)?))
    }
}

impl Request {
    /// Reads the words that follow the program's name.
    pub fn parse(arguments: &[Vec<u8>]) -> Result<Self, ArgumentError> {
        let mut request = Self::default();
        let mut rest = arguments.iter();
        while let Some(option) = rest.next() {
            let rest = &mut rest;
            request.read(Values { option, rest })?;
        }
        Ok(request)
    }

    fn read(&mut self, mut values: Values) -> Result<(), ArgumentError> {
        let name = option_name(values.option).unwrap_or_default();
        let is_up_to = name.ends_with(b"-up-to");
        match name {
            b"sym-arg" => self.words.push(Word::Symbolic {
                least: 1,
                most: 1,
                length: values.size("an integer <max-length>")?,
            }),
            b"sym-args" => self.words.push(values.argument_range()?),
            b"sym-files" | b"sym-files-up-to" => {
                self.has_shorter_files = is_up_to;
                let expectation = "two positive integers <count> <size> (at most 26 files)";
                (self.file_count, self.file_size) =
                    values.count_and_size(self.file_count, MOST_FILES, expectation)?;
            }
            b"sym-sockets" | b"sym-sockets-up-to" => {
                self.has_shorter_peers = is_up_to;
                let expectation = "two positive integers <count> <size> (at most 1024 peers)";
                (self.peer_count, self.peer_size) =
                    values.count_and_size(self.peer_count, MOST_PEERS, expectation)?;
            }
            b"sym-stdin" | b"sym-stdin-up-to" => {
                self.stdin_size = values.size("an integer <size>")?;
                self.has_shorter_stdin = is_up_to && self.stdin_size > 0;
            }
            b"sym-short-reads" => {
                self.cut_count =
                    values.number(0..=MOST_CUTS, "an integer <count> (at most 1024)")?;
            }
            b"sym-clock" => {
                let expectation = "an integer <readings> (at most 1024)";
                self.clock_readings = values.number(0..=MOST_READINGS, expectation)?;
            }
            b"sym-random" => self.random_size = values.size("an integer <size>")?,
            b"sym-stdout" => self.has_stdout = true,
            b"sym-env" => self.variables.push(values.variable()?),
            b"max-fail" => self.failure_budget = values.size("an integer <count>")?,
            b"fd-fail" => self.failure_budget = 1,
            b"bout-file" => self.output = Some(values.word("a file name")?.to_vec()),
            b"save-all-writes" | b"sym-file-errors" => {}
            _ => self.words.push(Word::Concrete(values.option.to_vec())),
        }
        Ok(())
    }
}
