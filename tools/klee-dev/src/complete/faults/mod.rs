//! Checks the verdict on sources with planted faults, and on correct ones that come close to them.
//!
//! Invariant: the generator never says what a program does. Sanitized native runs of every input do.
//!
//! A program has one input byte and one to three pieces from `complete/faults.txt`. The engine gets its
//! source, under default flags and `--fail-on=error,incomplete`, and must meet four conditions:
//!
//! - Each fault that some input reaches natively is a finding of that kind in that piece, even after a
//!   fault that the program survives.
//! - Each finding's own test has a fault in that piece natively.
//! - Nothing is left unexplored, but for the other side of a branch that was reported as uninitialised.
//! - The status is 2 if any input has a fault, and otherwise 0.

mod judge;
mod oracle;
mod program;
mod template;

use std::collections::{BTreeMap, VecDeque};
use std::fs;

use anyhow::Result;
use tempfile::TempDir;

use self::oracle::Oracle;
use self::program::Program;
use crate::campaign::{Campaign, Outcome};

/// Linking with a sanitizer takes longer than all else that a program needs natively.
const BATCH: usize = 64;

pub fn compare(campaign: &Campaign, scratch: &mut TempDir) -> Result<()> {
    let oracle = Oracle::new(scratch.path().join("native"))?;
    let (mut ready, mut left) = (VecDeque::new(), campaign.count);
    let (mut clean, mut kinds) = (0, BTreeMap::<String, usize>::new());
    let score = campaign.run(scratch, |seed, directory| {
        if ready.is_empty() {
            let seeds = (0..left.min(BATCH)).map(|offset| seed.wrapping_add(offset as u64));
            let programs = Vec::from_iter(seeds.map(Program::generate));
            let faults = oracle.run(&programs)?;
            ready.extend(programs.into_iter().zip(faults));
        }
        let (program, faults) = ready.pop_front().expect("no batch is empty");
        left -= 1;
        fs::write(directory.join(program.file_name()), &program.text)?;
        let names = Vec::from_iter(program.pieces.iter().map(|piece| piece.name)).join(" ");
        if let Err(difference) =
            judge::check(&program, &faults, directory, &campaign.engine_options)
        {
            println!("seed {seed}: DIFFERS ({names}): {difference:#}");
            return Ok(Outcome::Differs);
        }
        let met = faults.kinds();
        clean += usize::from(met.is_empty());
        met.iter()
            .for_each(|&kind| *kinds.entry(kind.to_owned()).or_default() += 1);
        let verdict = if met.is_empty() {
            "clean".to_owned()
        } else {
            Vec::from_iter(met).join(" ")
        };
        println!("seed {seed}: agrees ({names}): {verdict}");
        Ok(Outcome::Agrees)
    })?;
    for (kind, count) in kinds {
        println!("{count:>6} programs with {kind}");
    }
    println!(
        "{} programs agree, {} differ; {clean} of those that agree are clean",
        score.agreeing,
        score.differing.len()
    );
    score.require_agreement()
}
