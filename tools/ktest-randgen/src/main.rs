//! Makes a test with random values for the given `--sym-*` arguments.
//!
//! Invariant: a seed other than 0 gives the same test on every run.

mod random;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::time::UNIX_EPOCH;
use std::{env, fs};

use anyhow::{Result, anyhow, bail};
use klee_support::ktest::KTest;
use klee_support::posix::{Content, FileStatus, Request, Slot, Word};
use klee_support::text;

use random::Random;

const USAGE: &str = "\
Usage: ktest-randgen SEED INPUT...

SEED is a number; 0 takes one from the time. The inputs are those of klee --posix-runtime:
  --sym-arg N, --sym-args MIN MAX N, --sym-files K N, --sym-stdin N, --sym-stdout,
  --sym-env NAME N, --sym-sockets K N
  --bout-file FILE    write the test to FILE instead of random.bout

Example: ktest-randgen 7 --sym-args 0 2 4 --sym-files 1 8";

fn main() -> ExitCode {
    let mut words: Vec<_> = env::args_os().map(OsStringExt::into_vec).collect();
    if words.len() < 3 {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    }
    let seed = words.remove(1);
    match generate(&String::from_utf8_lossy(&seed), words) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("ktest-randgen: {error}");
            ExitCode::FAILURE
        }
    }
}

fn generate(seed: &str, args: Vec<Vec<u8>>) -> Result<()> {
    let mut random = Random::new(match seed.parse::<u64>() {
        Ok(0) => UNIX_EPOCH.elapsed()?.as_nanos() as u32 ^ process::id(),
        // Wider seeds are folded, so that their high bits still count.
        Ok(seed) => (seed ^ seed >> 32) as u32,
        Err(_) => bail!("the seed must be a number, not {seed:?}"),
    });
    let request = Request::parse(&args[1..])?;
    for word in &request.words {
        if let Word::Concrete(word) = word {
            bail!("Unexpected option <{}>", String::from_utf8_lossy(word));
        }
    }
    let objects = request.objects(|slot| random_bytes(slot, &mut random))?;
    let path = request.output.unwrap_or_else(|| "random.bout".into());
    let path = PathBuf::from(OsString::from_vec(path));
    fs::write(&path, KTest { args, objects }.to_bytes())
        .map_err(|error| anyhow!("cannot write {}: {}", path.display(), text::reason(&error)))
}

/// What is short of the slot's size becomes zeros.
fn random_bytes(slot: &Slot, random: &mut Random) -> Vec<u8> {
    let length = match slot.content {
        Content::Count { least, most } => {
            return (least + random.below(most - least + 1))
                .to_le_bytes()
                .into();
        }
        Content::Status { size } => return FileStatus::default().encode(size),
        Content::FailingCall => 0,
        Content::Text => random.below(slot.size),
        Content::Data => slot.size,
    };
    (0..length).map(|_| 1 + random.below(255) as u8).collect()
}
