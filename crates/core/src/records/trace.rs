//! The instruction trace of `--debug-print-instructions`.
//!
//! Invariant: it has a line for each instruction that the run counts. An edge's instructions, up to
//! the next call or terminator, are listed as the edge is taken.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::write::GzEncoder;
use klee_ir::{EdgeId, Program, each_site};
use klee_support::OutputDirectory;

use super::{Records, warn_on_failure};
use crate::config::{DebugConfig, TraceDetail};

const FILE_NAME: &str = "instructions.txt";

pub(super) struct Trace {
    stderr: Option<TraceDetail>,
    file: Option<(TraceDetail, io::Result<Sink>)>,
    /// Where each line of the assembly is.
    lines: Vec<Range<usize>>,
}

enum Sink {
    Plain(BufWriter<File>),
    Compressed(Box<BufWriter<GzEncoder<File>>>),
}

impl Sink {
    fn create(output: &OutputDirectory, is_compressed: bool) -> io::Result<Self> {
        let create = |name: &str| output.create_file(name).map_err(io::Error::other);
        Ok(if is_compressed {
            let encoder = GzEncoder::new(create(&format!("{FILE_NAME}.gz"))?, Compression::fast());
            Self::Compressed(Box::new(BufWriter::new(encoder)))
        } else {
            Self::Plain(BufWriter::new(create(FILE_NAME)?))
        })
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.write_all(text.as_bytes()),
            Self::Compressed(file) => file.write_all(text.as_bytes()),
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(mut file) => file.flush(),
            Self::Compressed(file) => file.into_inner()?.try_finish(),
        }
    }
}

impl Trace {
    pub fn new(config: &DebugConfig, program: &Program, output: &OutputDirectory) -> Option<Self> {
        config.trace_to_file.or(config.trace_to_stderr)?;
        let mut start = 0;
        let lines = program.assembly.split('\n').map(|line| {
            let range = start..start + line.len();
            start = range.end + 1;
            range
        });
        Some(Self {
            stderr: config.trace_to_stderr,
            file: config
                .trace_to_file
                .map(|detail| (detail, Sink::create(output, config.compress_trace))),
            lines: lines.collect(),
        })
    }

    #[cold]
    pub fn write(&mut self, records: &Records, edge: EdgeId, state: u64) {
        let render = |detail| render(&records.image.program, &self.lines, edge, state, detail);
        if let Some(detail) = self.stderr {
            // With no stderr there is nobody to tell.
            _ = io::stderr().write_all(render(detail).as_bytes());
        }
        if let Some((detail, sink)) = &mut self.file
            && let Some(sink) = warn_on_failure(records, FILE_NAME, sink.as_mut())
        {
            warn_on_failure(records, FILE_NAME, sink.write(&render(*detail)));
        }
    }

    pub fn finish(&mut self, records: &Records) {
        if let Some((_, sink)) = self.file.take() {
            warn_on_failure(records, FILE_NAME, sink.and_then(Sink::finish));
        }
    }
}

fn render(
    program: &Program,
    lines: &[Range<usize>],
    edge: EdgeId,
    state: u64,
    detail: TraceDetail,
) -> String {
    let mut text = String::new();
    for site in each_site(&program.edges[edge].sites).map(|site| &program.sites[site]) {
        match site.location {
            _ if detail == TraceDetail::Compact => {}
            Some(at) => {
                let file = &program.files[at.file].name;
                _ = write!(text, "     {file}:{} {}:", at.line, at.column);
            }
            None => text.push_str("     [no debug info]:"),
        }
        _ = write!(text, "{}:{state}", site.assembly_line);
        if detail == TraceDetail::All
            && let Some(line) = lines.get((site.assembly_line as usize).wrapping_sub(1))
        {
            _ = write!(text, ":{}", &program.assembly[line.clone()]);
        }
        text.push('\n');
    }
    text
}
