//! Programs that are ready to be explored, and their supply in batches.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::complete::build::Builder;
use crate::complete::outcomes::Outcomes;
use crate::complete::program::Program;

/// A program with fewer outcomes than this shows nothing.
const FEWEST_OUTCOMES: usize = 3;
/// A program with more outcomes than this takes too long. Floats soon do, as wide ones cannot be
/// enumerated.
const MOST_OUTCOMES: usize = 150;
const MOST_OUTCOMES_WITH_FLOATS: usize = 24;
const LARGEST_BATCH: u64 = 32;

/// A program that has been run natively. If it is affordable, its bitcode is beside its source.
pub struct Subject {
    pub program: Program,
    pub source: PathBuf,
    pub native: Outcomes,
}

impl Subject {
    /// Builds each program in its directory.
    pub fn prepare(builder: &Builder, programs: Vec<(Program, PathBuf)>) -> Result<Vec<Self>> {
        let write = |(program, directory): &(Program, PathBuf)| {
            fs::create_dir_all(directory)?;
            let source = directory.join("program.c");
            fs::write(&source, program.text())?;
            Ok(source)
        };
        let sources: Vec<_> = programs.iter().map(write).collect::<Result<_>>()?;
        let natives = builder.run_natively(&sources)?;
        let subjects: Vec<_> = (programs.into_iter().zip(sources).zip(natives))
            .map(|(((program, _), source), native)| Self {
                program,
                source,
                native,
            })
            .collect();
        let affordable = subjects.iter().filter(|subject| subject.is_affordable());
        builder.compile_for_engine(&Vec::from_iter(affordable.map(|each| each.source.clone())))?;
        Ok(subjects)
    }

    pub fn is_affordable(&self) -> bool {
        let most = match self.program.has_floats {
            true => MOST_OUTCOMES_WITH_FLOATS,
            false => MOST_OUTCOMES,
        };
        self.native.count() <= most
    }

    pub fn is_useful(&self) -> bool {
        self.native.count() >= FEWEST_OUTCOMES && self.is_affordable()
    }
}

/// Prepares the programs of consecutive seeds ahead of their turn, in batches that grow.
pub struct Prefetcher {
    directory: PathBuf,
    ready: VecDeque<Subject>,
    batch_size: u64,
}

impl Prefetcher {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            ready: VecDeque::new(),
            batch_size: 1,
        }
    }

    /// The subject of `seed`, which follows the last one, with its files in the empty `directory`.
    pub fn next(&mut self, builder: &Builder, seed: u64, directory: &Path) -> Result<Subject> {
        let waiting_room = |seed: u64| self.directory.join(seed.to_string());
        if self.ready.is_empty() {
            let seeds = (0..self.batch_size).map(|offset| seed.wrapping_add(offset));
            let programs = seeds.map(|seed| (Program::generate(seed), waiting_room(seed)));
            self.ready = Subject::prepare(builder, programs.collect())?.into();
            self.batch_size = LARGEST_BATCH.min(2 * self.batch_size);
        }
        fs::rename(waiting_room(seed), directory)?;
        Ok(Subject {
            source: directory.join("program.c"),
            ..self.ready.pop_front().expect("no batch is empty")
        })
    }
}
