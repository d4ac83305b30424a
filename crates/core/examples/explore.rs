//! Explores a module through the library, and reads the results.
//!
//! Usage: `cargo run -p klee-core --example explore MODULE OUTPUT-DIRECTORY`

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use klee_core::{Config, Halt};
use klee_support::ktest::KTest;

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let [module, output] = &words[..] else {
        return Err("usage: explore MODULE OUTPUT-DIRECTORY".into());
    };
    explore(module.as_ref(), output.as_ref(), &mut io::stdout())
}

pub fn explore(module: &Path, output: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    // The default is what `klee` does with no flags.
    let mut config = Config::default();
    config.module.input = module.into();
    config.process.arguments = vec![module.into()];
    config.output.directory = Some(output.into());
    config.limits.time = Some(Duration::from_secs(60));

    // Another thread could stop the run with a clone of this.
    let halt = Halt::default();
    let summary = klee_core::run(config, &halt)?;

    writeln!(out, "complete: {}", summary.is_complete())?;
    for lost in &summary.losses {
        writeln!(out, "lost at {}: {}", lost.position, lost.loss)?;
    }
    for finding in &summary.findings {
        writeln!(out, "found at {}: {}", finding.position, finding.message)?;
    }
    for entry in fs::read_dir(&summary.output_directory)? {
        let path = entry?.path();
        if path.extension().is_some_and(|suffix| suffix == "ktest") {
            for object in KTest::read(&path)?.objects {
                let name = object.name.escape_ascii();
                writeln!(out, "input {name}: {:?}", object.bytes)?;
            }
        }
    }
    Ok(())
}
