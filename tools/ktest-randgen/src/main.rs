//! Makes a test with random values for the given `--sym-*` arguments.
//!
//! Invariant: a seed other than 0 gives the same test on every run.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail};
use klee_support::ktest::KTest;
use klee_support::posix::{Request, Word};
use klee_support::text;

const USAGE: &str = "\
Usage: ktest-randgen SEED INPUT...

SEED is a number; 0 takes one from the time. The inputs are those of klee --posix-runtime:
  --sym-arg N, --sym-args MIN MAX N, --sym-files K N, --sym-stdin N, --sym-stdout,
  --sym-env NAME N, --sym-sockets K N, --sym-clock N, --sym-random N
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
    let seed = match seed.parse::<u64>() {
        Ok(0) => UNIX_EPOCH.elapsed()?.as_nanos() as u64 ^ u64::from(process::id()),
        Ok(seed) => seed,
        Err(_) => bail!("the seed must be a number, not {seed:?}"),
    };
    let request = Request::parse(&args[1..])?;
    for word in &request.words {
        if let Word::Concrete(word) = word {
            bail!("Unexpected option <{}>", String::from_utf8_lossy(word));
        }
    }
    let objects = request.random_objects(seed)?;
    let path = request.output.unwrap_or_else(|| "random.bout".into());
    let path = PathBuf::from(OsString::from_vec(path));
    Ok(text::write(&path, KTest { args, objects }.to_bytes())?)
}
