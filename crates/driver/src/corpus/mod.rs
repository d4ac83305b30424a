//! The corpus of a libFuzzer harness: the inputs that a run starts from, and those that it adds.
//!
//! A corpus may have thousands of inputs, and following one symbolically is slow. So each is first
//! run concretely, and only those that do something new become seeds.
//!
//! Invariant: an input is added only if it is [safe](screen) and covers what the corpus does not.

mod dictionary;
pub(crate) mod directory;
mod request;
mod screen;

use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};

use klee_core::Config;
use klee_support::text::printable;

pub use self::request::Fuzzing;
use self::screen::Screen;
use crate::error::{DriverError, OrCannot, Result};
use crate::harness::fuzzer::{Start, raw_input};
use crate::results::{Fate, Test};
use crate::{Request, note, say, warn};

/// Reading the corpus may take one part in this many of a run's time.
const READING_SHARE: u32 = 4;
/// Adding to it may take one part in this many, and at least so long.
const ADDING_SHARE: u32 = 10;
const LEAST_ADDING_TIME: Duration = Duration::from_secs(10);
/// What is left for adding when the run has to end within two seconds of Ctrl-C.
const HURRIED_ADDING_TIME: Duration = Duration::from_millis(300);

pub(crate) struct Corpus {
    screen: Screen,
    /// The directory that gets new inputs, as the user named it and as an absolute path.
    home: (PathBuf, PathBuf),
    adding_time: Option<Duration>,
}

/// The inputs of a corpus that are worth following.
#[derive(Default)]
struct Selection {
    faulty: Vec<Vec<u8>>,
    safe: Vec<Vec<u8>>,
    slow: Vec<Vec<u8>>,
}

impl Corpus {
    /// Sets up `config`, and gives the inputs to start from. There is a corpus if it can be added
    /// to. `module` is called for a module whose harness takes inputs of any length.
    pub fn open(
        request: &Request,
        config: &mut Config,
        scratch: &Path,
        module: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<(Option<Self>, Start)> {
        let (fuzzing, started) = (&request.fuzzing, Instant::now());
        config.limits.paths = fuzzing.runs;
        if !fuzzing.has_inputs() {
            return Ok((None, Start::default()));
        }
        if let Some(path) = &fuzzing.dictionary {
            config.search.dictionary = dictionary::read(path)?.into();
        }
        if fuzzing.settle_paths()? {
            return Ok((None, given_files(request)?));
        }
        if config.seeding.only_replay || config.seeding.only_seed {
            config
                .seeding
                .directories
                .extend_from_slice(&fuzzing.corpus);
            return Ok((None, Start::default()));
        }
        let files = files_of(&fuzzing.corpus)?;
        let home = home_of(&fuzzing.corpus, &files)?;
        let is_all = request.resumed.is_none()
            && (fuzzing.runs).is_some_and(|runs| runs <= files.len() as u64);
        if request.resumed.is_none() {
            config.limits.paths =
                (fuzzing.runs.filter(|_| !is_all)).map(|runs| runs - files.len() as u64);
        }

        let mut screened = config.clone();
        (screened.module.input, screened.module.entry_point) = (module()?, "main".into());
        let mut screen = Screen::new(&screened, scratch)?;
        let time = config.limits.time;
        let deadline = time.and_then(|time| Instant::now().checked_add(time / READING_SHARE));
        let inputs = in_directory(config.process.run_in_directory.as_deref(), || {
            let mut inputs = select(&mut screen, &files, request, deadline, is_all)?;
            if !is_all {
                inputs.extend(new_words(&mut screen, config, request, deadline)?);
            }
            Ok(inputs)
        })?;
        config.limits.time = time.map(|time| time - started.elapsed().min(time / READING_SHARE));
        config.seeding.joins_search =
            config.search.postpones_queries() && config.seeding.time.is_none();
        let corpus = home.filter(|_| !is_all).map(|home| Self {
            screen,
            home,
            adding_time: time.map(|time| LEAST_ADDING_TIME.max(time / ADDING_SHARE)),
        });
        Ok((corpus, Start { inputs, is_all }))
    }

    /// Adds the inputs of `tests` that are a gain. The run has its verdict by now, so a failure is
    /// only a warning.
    pub fn add(&mut self, tests: &[Test], is_hurried: bool) {
        if let Err(error) = self.try_to_add(tests, is_hurried) {
            warn(format_args!("the corpus lacks some new inputs: {error}"));
        }
    }

    fn try_to_add(&mut self, tests: &[Test], is_hurried: bool) -> Result {
        let time = is_hurried
            .then_some(HURRIED_ADDING_TIME)
            .or(self.adding_time);
        let deadline = time.and_then(|time| Instant::now().checked_add(time));
        let mut candidates = Vec::new();
        for test in tests.iter().filter(|test| test.bug().is_none()) {
            // An unfinished path may hang, so it must not use up the time of the others.
            let is_unfinished = test.fate == Fate::Unfinished;
            let input = raw_input(test.read()?);
            candidates.extend(input.map(|input| (is_unfinished, input.len(), input)));
        }
        candidates.sort();
        candidates.dedup();
        let (name, home) = (self.home.0.display(), self.home.1.join(""));
        let (mut added, mut held_back, mut unchecked) = (0, 0, 0);
        for (.., input) in candidates {
            match self.screen.run(&input, deadline)? {
                None => unchecked += 1,
                Some(outcome) if !outcome.is_safe => held_back += 1,
                Some(outcome) if outcome.is_gain() => {
                    added += usize::from(directory::store(&home, &input)?.is_some());
                    self.screen.credit(&outcome);
                }
                Some(_) => {}
            }
        }
        let held_back = match held_back {
            0 => String::new(),
            count => format!(", left out for a fault or a hang = {count}"),
        };
        say(format_args!(
            "corpus {name}: new inputs = {added}{held_back}"
        ));
        if unchecked > 0 {
            note(format_args!(
                "there was no time to check {unchecked} more inputs for the corpus; --resume does that"
            ));
        }
        Ok(())
    }
}

/// Writes the input of each bug as libFuzzer would.
pub(crate) fn write_artifacts(tests: &[Test], prefix: &Path) -> Result {
    let mut prefix = prefix.to_owned();
    prefix.as_mut_os_string().push("crash-");
    for test in tests.iter().filter(|test| test.bug().is_some()) {
        let input = raw_input(test.read()?).unwrap_or_default();
        if let Some(path) = directory::store(&prefix, &input)? {
            let (name, path) = (&test.name, path.display());
            say(format_args!("the input of {name} is in {path}"));
        }
    }
    Ok(())
}

/// Files are run whole, unless the user has limited the length.
fn given_files(request: &Request) -> Result<Start> {
    let (paths, mut inputs) = (&request.fuzzing.corpus, Vec::new());
    for (number, path) in (1..).zip(paths) {
        let (input, is_cut) = directory::read_input(path, request.lengths.max.unwrap_or(u32::MAX))?;
        let cut = if is_cut { ", cut to --max-len" } else { "" };
        note(format_args!("test {number} is {}{cut}", shown(path)));
        inputs.push(input);
    }
    Ok(Start {
        inputs,
        is_all: true,
    })
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// A file of the corpus, by the user's path and by an absolute one.
struct File {
    length: u64,
    name: PathBuf,
    path: PathBuf,
}

/// The shortest come first.
fn files_of(directories: &[PathBuf]) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for directory in directories {
        for name in directory::inputs_in(directory)? {
            files.push(File {
                length: name.metadata().map_or(0, |found| found.len()),
                path: path::absolute(&name).or_cannot("read", &name)?,
                name,
            });
        }
    }
    files.sort_by(|left, right| (left.length, &left.name).cmp(&(right.length, &right.name)));
    Ok(files)
}

/// The first directory, unless it holds tests, beside which raw inputs would not be read.
fn home_of(directories: &[PathBuf], files: &[File]) -> Result<Option<(PathBuf, PathBuf)>> {
    let Some(first) = directories.first() else {
        return Ok(None);
    };
    let is_own_test =
        |file: &File| file.name.parent() == Some(first) && directory::is_test(&file.name);
    if files.iter().any(is_own_test) {
        note(format_args!(
            "{} holds tests, so no input is added to it",
            first.display()
        ));
        return Ok(None);
    }
    let path = path::absolute(first).or_cannot("read", first)?;
    Ok(Some((first.clone(), path)))
}

/// Gives the inputs that do something new, those with a fault first. With `is_all` nothing else
/// will run, so it also gives every input that is not known to be like another.
fn select(
    screen: &mut Screen,
    files: &[File],
    request: &Request,
    deadline: Option<Instant>,
    is_all: bool,
) -> Result<Vec<Vec<u8>>> {
    let (mut chosen, mut cut, mut unread) = (Selection::default(), 0, 0);
    // Like libFuzzer, every run tries the empty input, so no corpus needs it.
    if let Some(outcome) = screen.run(&[], deadline)? {
        screen.credit(&outcome);
    }
    chosen.faulty.extend(is_all.then(Vec::new));
    let limit = request.lengths.longest_seed();
    for file in files {
        let (input, is_cut) = match directory::read_input(&file.path, limit) {
            // A fuzzer that shares the corpus removes an input when it has found a shorter one.
            Err(DriverError::File { source, .. }) if source.kind() == ErrorKind::NotFound => {
                continue;
            }
            read => read?,
        };
        cut += usize::from(is_cut);
        let Some(outcome) = screen.run(&input, deadline)? else {
            unread += 1;
            chosen.slow.extend(is_all.then_some(input));
            continue;
        };
        if let Some(fault) = &outcome.new_fault {
            let (name, fault) = (shown(&file.name), printable(fault));
            note(format_args!("{name} fails at {fault}"));
            chosen.faulty.push(input);
        } else if outcome.is_slow {
            note(format_args!("{} is slow or hangs", shown(&file.name)));
            // Followed symbolically it would be slower still, and only a timeout could report it.
            (chosen.slow).extend((is_all || screen.has_timeout).then_some(input));
        } else if outcome.covers_new || outcome.is_gain() {
            chosen.safe.push(input);
        }
        screen.credit(&outcome);
    }
    let inputs = [chosen.faulty, chosen.safe, chosen.slow].concat();
    if !files.is_empty() {
        let (count, followed) = (files.len(), inputs.len() - usize::from(is_all));
        say(format_args!(
            "corpus: inputs = {count}, of which {followed} do something new"
        ));
    }
    if cut > 0 {
        note(format_args!("cutting {cut} seeds to {limit} bytes"));
    }
    if unread > 0 && !is_all {
        warn(format_args!(
            "the {unread} longest inputs of the corpus were not run, to leave time for exploring"
        ));
    }
    Ok(inputs)
}

/// The words of the dictionary that, as whole inputs, do something new.
fn new_words(
    screen: &mut Screen,
    config: &Config,
    request: &Request,
    deadline: Option<Instant>,
) -> Result<Vec<Vec<u8>>> {
    let (mut words, limit) = (Vec::new(), request.lengths.longest_seed() as usize);
    for word in (config.search.dictionary.iter()).filter(|word| word.len() <= limit) {
        let outcome = screen.run(word, deadline)?;
        if outcome.is_some_and(|outcome| outcome.covers_new || outcome.new_fault.is_some()) {
            words.push(word.clone());
        }
    }
    Ok(words)
}

/// Does `work` in the directory that the program is to run in.
fn in_directory<T>(directory: Option<&Path>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(directory) = directory else {
        return work();
    };
    let here = std::env::current_dir().or_cannot("read", ".")?;
    std::env::set_current_dir(directory).or_cannot("enter", directory)?;
    let outcome = work();
    std::env::set_current_dir(&here).or_cannot("enter", &here)?;
    outcome
}
