//! Runs one finding of an earlier run natively, by itself or in gdb.
//!
//! Invariant: the build is that of `--confirm`, from the files as they are now, so the same command
//! shows a bug and later shows that it is fixed.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use klee_core::{Config, Finding};
use klee_module::combine::Symbols;
use klee_support::records::finding::Verdict;
use klee_support::records::summary::RunSummary;
use klee_support::run_files::split_test_file;
use klee_support::text::printable_lines;

use super::symptom::symptom;
use super::{announce, binary, other_bugs, trial};
use crate::clang::Clang;
use crate::companions::bitcode_object;
use crate::error::{DriverError, OrCannot, Result};
use crate::harness::Harness;
use crate::native::{Natives, Replayer};
use crate::sources::GivenFlags;
use crate::{Request, embedded, note};

/// Every sanitizer calls this once it has printed a report.
const AFTER_REPORT: &str = "__sanitizer_report_error_summary";

pub struct Reproduction {
    /// The absolute path of the run's directory.
    pub run: PathBuf,
    test: PathBuf,
    bug: Finding,
    findings: Vec<Finding>,
}

impl Reproduction {
    /// `file` is the `.ktest` file of a finding, or another file of that test.
    pub fn of(file: &Path) -> Result<Self> {
        let test = file.canonicalize().or_cannot("read", file)?;
        let name = test.file_name().unwrap_or_default().to_string_lossy();
        let refusal = |problem| DriverError::malformed(file, problem);
        let (number, _) = split_test_file(&name).ok_or_else(|| refusal("not a test of a run"))?;
        let run = test.parent().unwrap_or(&test).to_owned();
        let findings = RunSummary::read(&run)?.findings;
        let bug = findings.iter().find(|finding| finding.test == Some(number));
        let bug = bug.ok_or_else(|| refusal("no finding in summary.json has this test"))?;
        Ok(Self {
            test: test.with_file_name(bug.test_file().unwrap_or_default()),
            bug: bug.clone(),
            run,
            findings,
        })
    }

    fn executable(&self) -> PathBuf {
        binary::path(&self.run, symptom(&self.bug.kind).sanitizers)
    }

    /// Whether the run's directory has a build that will do.
    pub fn is_built(&self) -> bool {
        binary::is_current(&self.executable())
    }

    /// `request` and `config` are those of the run, and the current directory must be too.
    pub fn build(&self, request: &Request, config: &Config) -> Result {
        let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
        let scratch = scratch.or_cannot("create a directory in", std::env::temp_dir())?;
        let (scratch, clang) = (scratch.path(), Clang::find(request.clang.as_deref())?);
        embedded::unpack(embedded::HEADER, scratch)?;
        let mut objects = match request.sources.is_empty() {
            true => vec![bitcode_object(&config.module.input)?],
            false if request.functions.name.is_some() => {
                let mut request = request.clone();
                (request.functions.harness_file, request.confirm) = (None, true);
                crate::function::compile(&request, config, None, &clang, scratch)?.objects
            }
            false => (request.sources).compile(&clang, scratch, &request.entries())?,
        };
        let mut symbols = Symbols::default();
        objects
            .iter()
            .for_each(|object| symbols.add(&object.symbols));
        let libraries = config.module.libraries.iter().map(|library| &library.path);
        for library in libraries.filter(|path| path.extension().is_some_and(|it| it == "bc")) {
            objects.push(bitcode_object(library)?);
        }
        let natives = Natives {
            request,
            clang: Natives::clang_for(request, &objects)?,
            replayer: Replayer::find(request)?,
            objects: &objects,
            harness: Harness::for_program(&symbols, request),
            entry: request.entry.as_deref(),
            link_flags: GivenFlags::sort(&request.sources.flags).linking,
            scratch,
        };
        binary::build(&natives, symptom(&self.bug.kind).sanitizers, &self.run).map(drop)
    }

    /// Shows what the program and the sanitizers print, and what that says of the finding.
    pub fn replay(&self, request: &Request) -> Result<Verdict> {
        let replayer = Replayer::find(request)?.keeping_output();
        let others = other_bugs(&self.bug, &self.findings);
        let (confirmation, printed) = trial::run(
            &replayer,
            &self.executable(),
            &self.test,
            &self.bug,
            &others,
        )?;
        if !printed.is_empty() {
            _ = writeln!(
                io::stderr(),
                "{}",
                printable_lines(printed.as_bytes()).trim_end()
            );
        }
        announce(&self.bug, &confirmation);
        Ok(confirmation.verdict)
    }

    /// Replaces this process by a debugging session, and returns only if that fails.
    pub fn debug(&self, request: &Request) -> Result {
        let mut command = Replayer::find(request)?.command();
        trial::set_options(&mut command, &self.bug, None);
        command.arg("--gdb");
        for order in self.orders_for_gdb() {
            command.arg("--gdb-command").arg(order);
        }
        match self.bug.kind.as_str() {
            "leak" => {
                note("gdb stops where the leaked block is allocated, each time that line runs")
            }
            "hang" | "deadlock" => note("the program will not end; press Ctrl-C to stop it in gdb"),
            _ => {}
        }
        let failure = command.arg(self.executable()).arg(&self.test).exec();
        Err(failure).or_cannot("run", command.get_program())
    }

    /// They run the program up to the fault, and select the user's own frame.
    fn orders_for_gdb(&self) -> Vec<String> {
        let place = self.bug.source.as_ref().map(|source| &source.place);
        let stop = match place.filter(|_| self.bug.kind == "leak") {
            Some(place) => {
                let file = place.file.rsplit('/').next().unwrap_or_default();
                format!("break -source '{file}' -line {}", place.line)
            }
            None => format!("break {AFTER_REPORT}"),
        };
        let mut orders = vec![stop, "run".to_owned()];
        let own = self.bug.stack.iter().find(|frame| !frame.is_library);
        // Without debug information there is no frame to show.
        let own = own.filter(|frame| frame.place.is_some() && self.bug.kind != "leak");
        orders.extend(own.map(|frame| format!("frame function {}", frame.function)));
        orders.retain(|order| !order.contains(char::is_control));
        orders
    }
}
