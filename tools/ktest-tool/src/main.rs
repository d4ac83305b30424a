//! Shows `.ktest` files, extracts their objects, and converts them to and from JSON.
//!
//! Invariant: misuse exits with status 2, and any other failure with one line and status 1.

mod listing;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use klee_cli as cli;
use klee_support::ktest::{KTest, json};
use klee_support::text;

/// Shows the arguments and objects that .ktest files hold.
#[derive(Parser)]
#[command(version, infer_long_args = true, args_override_self = true)]
#[command(after_help = "To edit a test:
  ktest-tool --json old.ktest > test.json
  ktest-tool --from-json test.json new.ktest
In the JSON, an object's \"hex\" may be replaced by \"text\", or by \"int\" and \"size\".")]
struct Options {
    /// Leave out the zero bytes at the end of each object
    #[arg(long)]
    trim_zeros: bool,
    /// Write the bytes of the object NAME to FILE.NAME and print nothing
    #[arg(long, value_name = "NAME")]
    extract: Vec<OsString>,
    /// Print each test as a JSON document
    #[arg(long, conflicts_with_all = ["trim_zeros", "extract"])]
    json: bool,
    /// Write FILE from a document such as --json prints; - is standard input
    #[arg(long, value_name = "JSON", conflicts_with_all = ["trim_zeros", "extract", "json"])]
    from_json: Option<PathBuf>,
    /// The tests
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

/// KLEE's message, which has no `ERROR:` before it.
#[derive(Debug, thiserror::Error)]
#[error("Could not find object{}: {}", if .0.len() > 1 { "s" } else { "" }, .0.join(", "))]
struct MissingObjects(Vec<String>);

fn main() -> ExitCode {
    cli::write_manual_if_asked(<Options as clap::CommandFactory>::command);
    match run(&Options::parse()) {
        Ok(status) => status,
        Err(error) if cli::is_closed_pipe(error.as_ref()) => ExitCode::SUCCESS,
        Err(error) if error.is::<MissingObjects>() => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("ERROR: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<ExitCode> {
    if let Some(document) = &options.from_json {
        let [file] = options.files.as_slice() else {
            let misuse = clap::error::ErrorKind::TooManyValues;
            clap::Error::raw(misuse, "--from-json writes exactly one FILE\n").exit();
        };
        let test = read_json(document).with_context(|| document.display().to_string())?;
        text::write(file, test.to_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut stdout = io::stdout().lock();
    for file in &options.files {
        if !file.exists() {
            // Scripts written for KLEE look for this line on standard output.
            writeln!(stdout, "ERROR: file {} not found", file.display())?;
            return Ok(ExitCode::FAILURE);
        }
        let test = KTest::read(file).map_err(|error| anyhow!("{}: {error}", file.display()))?;
        if options.json {
            writeln!(stdout, "{}", json::render(&test))?;
        } else if options.extract.is_empty() {
            stdout.write_all(listing::render(file, &test, options.trim_zeros).as_bytes())?;
        } else {
            extract(file, &test, options)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read_json(path: &Path) -> Result<KTest> {
    let mut document = Vec::new();
    let read = if path == Path::new("-") {
        io::stdin().read_to_end(&mut document)
    } else {
        fs::File::open(path).and_then(|mut file| file.read_to_end(&mut document))
    };
    read.map_err(|error| anyhow!(text::reason(&error)))?;
    json::parse(&document).map_err(anyhow::Error::msg)
}

fn extract(file: &Path, test: &KTest, options: &Options) -> Result<()> {
    let mut missing = Vec::new();
    for name in &options.extract {
        let mut newest_first = test.objects.iter().rev();
        match newest_first.find(|object| object.name == name.as_bytes()) {
            Some(object) => {
                let path = [file.as_os_str(), name].join(OsStr::new("."));
                let bytes = listing::shown_bytes(&object.bytes, options.trim_zeros);
                text::write(Path::new(&path), bytes)?;
            }
            None => missing.push(name.display().to_string()),
        }
    }
    ensure!(missing.is_empty(), MissingObjects(missing));
    Ok(())
}
