//! The checkpoint of a halted run, damaged and then given checksums that fit, so that the engine
//! itself has to cope.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use klee_checkpoint::{Checkpoint, FrontierWriter, SavedPath, Store};
use klee_test_suite::process;
use klee_test_suite::toolchain::DEFAULT_CLANG;
use rand::Rng;
use rand::rngs::SmallRng;
use serde_json::Value;

use crate::campaign::TOOL_LIMIT;
use crate::corrupt::ending::{self, Ending};
use crate::corrupt::{Originals, damage, modules};

const RUN: &str = "run";

pub struct Checkpoints {
    run: PathBuf,
    checkpoint: Checkpoint,
    paths: Vec<SavedPath>,
}

impl Checkpoints {
    pub fn build(directory: &Path) -> Result<Self> {
        modules::compile("program.c", DEFAULT_CLANG, &[], &directory.join("a.bc"))?;
        // Breadth first, a fault comes before the halt and several paths are open at it.
        let options = ["--search=bfs", "--max-tests=3", "--write-cov"];
        let arguments = options.into_iter().chain(["--output-dir", RUN, "a.bc"]);
        let ending = ending::of_engine(directory, &Vec::from_iter(arguments.map(String::from)))?;
        let run = directory.join(RUN);
        let store = Store::of_run(&run);
        let checkpoint = store.read()?;
        let paths = store.read_paths(&checkpoint.frontier)?;
        ensure!(
            ending == Ending::Ran && paths.len() > 1 && !checkpoint.accounts.findings.is_empty(),
            "the run has not halted with open paths and a finding"
        );
        Ok(Self {
            run,
            checkpoint,
            paths,
        })
    }
}

impl Originals for Checkpoints {
    fn damage(&self, random: &mut SmallRng, directory: &Path) -> Result<Vec<String>> {
        let mut copy = Command::new("cp");
        process::succeed(copy.arg("-r").arg(&self.run).arg(directory), TOOL_LIMIT)?;
        let store = Store::of_run(&directory.join(RUN));
        let mut checkpoint = self.checkpoint.clone();
        if random.random() {
            checkpoint = with_another_number(random, &checkpoint)?;
        } else {
            let mut paths = self.paths.clone();
            let [victim, donor] = [(); 2].map(|()| random.random_range(0..paths.len()));
            damage::bytes(random, &mut paths[victim].log, &self.paths[donor].log);
            let mut writer = FrontierWriter::new(&store);
            paths.iter().try_for_each(|path| writer.push(path, 0))?;
            checkpoint.frontier = writer.finish()?;
        }
        store.write(&checkpoint)?;
        Ok(vec![format!("--resume={RUN}")])
    }
}

/// The header stays, or the engine would take the checkpoint for another's and read little of it.
fn with_another_number(random: &mut SmallRng, checkpoint: &Checkpoint) -> Result<Checkpoint> {
    loop {
        let mut document = serde_json::to_value(checkpoint)?;
        let part = ["accounts", "accounts", "accounts", "files", "frontier"];
        let part = &mut document[part[random.random_range(0..part.len())]];
        if let Some(number) = some_number(random, part) {
            *number = damage::EDGES[random.random_range(0..damage::EDGES.len())].into();
            if let Ok(damaged) = serde_json::from_value(document) {
                return Ok(damaged);
            }
        }
    }
}

/// Walks down at random, so that a lone count is as likely as a long list.
fn some_number<'a>(random: &mut SmallRng, value: &'a mut Value) -> Option<&'a mut Value> {
    let children: Vec<_> = match value {
        Value::Number(_) => return Some(value),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => return None,
    };
    let position = random.random_range(0..children.len().max(1));
    some_number(random, children.into_iter().nth(position)?)
}
