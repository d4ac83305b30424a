//! The cached builds of the parsers, which `test-suite/parsers/Makefile` declares and makes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::bench::gcov::Counts;
use crate::bench::make::Makefile;
use crate::bench::selection::Selection;

const MAKEFILE: Makefile = Makefile("parsers");

pub struct Parser {
    pub name: String,
    pub input_size: usize,
    /// The source file whose lines count.
    pub scored_file: String,
    directory: PathBuf,
}

pub struct Replay {
    pub percent_covered: f64,
    /// The inputs on which the parser crashed or hung, and which therefore count for nothing.
    pub crashes: usize,
}

impl Parser {
    pub fn names() -> Result<Vec<String>> {
        let list = MAKEFILE.ask("list")?;
        let names = list.lines().filter_map(|row| row.split(' ').next());
        Ok(names.map(str::to_owned).collect())
    }

    /// Builds only what an engine needs.
    pub fn build_bitcode(name: &str) -> Result<PathBuf> {
        let bitcode = format!(
            "{}/{name}/program.bc",
            MAKEFILE.ask("directory")?.trim_end()
        );
        MAKEFILE.build(&[&bitcode])?;
        Ok(bitcode.into())
    }

    pub fn build_selected(selection: &Selection) -> Result<Vec<Self>> {
        let list = MAKEFILE.ask("list")?;
        let rows: Vec<Vec<_>> = list.lines().map(|row| row.split(' ').collect()).collect();
        let names = selection.among(&Vec::from_iter(rows.iter().map(|row| row[0])))?;
        let directory = MAKEFILE.build(&names)?;
        let selected = rows.iter().filter(|row| names.contains(&row[0]));
        let parse = |row: &Vec<&str>| {
            let [name, size, scored_file] = row[..] else {
                bail!("the Makefile lists a parser as {row:?}");
            };
            Ok(Self {
                name: name.to_owned(),
                input_size: size.parse()?,
                scored_file: scored_file.to_owned(),
                directory: directory.join(name),
            })
        };
        selected.map(parse).collect()
    }

    pub fn bitcode(&self) -> PathBuf {
        self.directory.join("program.bc")
    }

    pub fn fuzzer(&self) -> PathBuf {
        self.directory.join("fuzzer")
    }

    /// Runs the gcov build on `inputs`, and leaves its files in the directory `run`.
    pub fn replay(&self, inputs: &[Vec<u8>], run: &Path) -> Result<Replay> {
        let size = self.input_size;
        let all_fit = inputs.iter().all(|input| input.len() == size);
        ensure!(all_fit, "an input does not have {size} bytes");
        let (objects, joined) = (self.directory.join("gcov"), run.join("inputs"));
        fs::write(&joined, inputs.concat())?;
        let counts = Counts::new(&objects, run)?;
        let mut replayer = Command::new(objects.join("replay"));
        counts.collect_from(&mut replayer);
        let finished = replayer.stdin(File::open(joined)?).output()?;
        let crashes = String::from_utf8_lossy(&finished.stdout).trim().parse();
        Ok(Replay {
            crashes: crashes.with_context(|| format!("cannot replay: {finished:?}"))?,
            percent_covered: counts.percent_covered(&self.scored_file, &self.scored_file)?,
        })
    }
}
