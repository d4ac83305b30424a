//! Gives the engine damaged modules and checkpoints. Each must end in a message or a run.
//!
//! Invariant: a seed names one damaged input.

mod checkpoints;
mod damage;
mod ending;
mod modules;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::campaign::{Campaign, Outcome};
use checkpoints::Checkpoints;
use ending::Ending;
use modules::Modules;

/// Runs the engine on damaged inputs, and fails on a signal, a panic, a hang or runaway memory.
#[derive(clap::Args)]
pub struct Options {
    what: Kind,
    #[command(flatten)]
    campaign: Campaign,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Modules,
    Checkpoints,
}

trait Originals {
    /// Puts a damaged copy of one into `directory`, and gives the engine's arguments for it there.
    fn damage(&self, random: &mut SmallRng, directory: &Path) -> Result<Vec<String>>;
}

pub fn run(options: Options) -> Result<()> {
    let mut scratch = tempfile::Builder::new().prefix("klee-corrupt-").tempdir()?;
    let originals: Box<dyn Originals> = match options.what {
        Kind::Modules => Box::new(Modules::build(scratch.path())?),
        Kind::Checkpoints => Box::new(Checkpoints::build(scratch.path())?),
    };
    let mut endings = BTreeMap::<Ending, u64>::new();
    let score = options.campaign.run(&mut scratch, |seed, directory| {
        let arguments = originals.damage(&mut SmallRng::seed_from_u64(seed), directory)?;
        let arguments = [&options.campaign.engine_options[..], &arguments].concat();
        Ok(match ending::of_engine(directory, &arguments) {
            Ok(ending) => {
                *endings.entry(ending).or_default() += 1;
                Outcome::Agrees
            }
            Err(failure) => {
                println!("seed {seed} FAILS: {failure:#}");
                Outcome::Differs
            }
        })
    })?;
    for (ending, count) in endings {
        println!("{count} {ending}");
    }
    println!("{} failed", score.differing.len());
    score.require_agreement()
}
