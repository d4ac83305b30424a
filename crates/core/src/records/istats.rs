//! Writes `run.istats`, the profile of all workers in callgrind's format.
//!
//! Invariant: the file is replaced in one step, so a reader or a kill never meets half of one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};

use index_vec::{IndexVec, index_vec};
use klee_ir::{FileId, FunctionId, Program, SiteId, each_site};

use super::call_graph::{Calls, apportion};
use super::profile::{Cost, METRIC_COUNT, Metric};
use super::{Records, lock, warn_on_failure, with_file};

pub(super) const FILE_NAME: &str = "run.istats";
const DRAFT_NAME: &str = "run.istats.new";
const BUFFER_SIZE: usize = 64 << 10;
const UNKNOWN_FILE: &str = "???";

/// The short and long name of each [`Metric`].
const EVENTS: [(&str, &str); METRIC_COUNT] = [
    ("Icov", "CoveredInstructions"),
    ("Forks", "Forks"),
    ("Ireal", "InstructionRealTimes"),
    ("Itime", "InstructionTimes"),
    ("I", "Instructions"),
    ("UCdist", "MinDistToUncovered"),
    ("Rtime", "ResolveTime"),
    ("States", "States"),
    ("Iuncov", "UncoveredInstructions"),
    ("Q", "Queries"),
    ("Qiv", "QueriesInvalid"),
    ("Qv", "QueriesValid"),
    ("Qtime", "QueryTime"),
];

const TIMES: [Metric; 4] = [
    Metric::RealTime,
    Metric::ProcessorTime,
    Metric::ResolveTime,
    Metric::QueryTime,
];

pub(super) fn write(records: &Records) -> io::Result<()> {
    let draft = records.output.path().join(DRAFT_NAME);
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, File::create(&draft)?);
    write_header(records, &mut out)?;
    Totals::sum(records).write(&records.image.program, &mut out)?;
    out.flush()?;
    fs::rename(draft, records.output.path().join(FILE_NAME))
}

fn write_header(records: &Records, out: &mut impl Write) -> io::Result<()> {
    let module = one_line(&records.image.config.module.input.to_string_lossy());
    let pid = std::process::id();
    writeln!(
        out,
        "version: 1\ncreator: klee\npid: {pid}\ncmd: {module}\n\n"
    )?;
    writeln!(out, "positions: instr line")?;
    for (short, long) in EVENTS {
        writeln!(out, "event: {short} : {long}")?;
    }
    let short_names = EVENTS.map(|(short, _)| short).join(" ");
    writeln!(out, "events: {short_names} \nob=assembly.ll")
}

/// The format has no quoting, and reads a leading `(N)` as an abbreviation.
fn one_line(name: &str) -> String {
    let name = name.replace(char::is_control, "?");
    match name.starts_with('(') {
        true => format!("./{name}"),
        false => name,
    }
}

struct Totals {
    runs: IndexVec<SiteId, u64>,
    own: BTreeMap<SiteId, Cost>,
    /// The number of calls, and their inclusive cost.
    calls: BTreeMap<(SiteId, FunctionId), (u64, Cost)>,
}

impl Totals {
    fn sum(records: &Records) -> Self {
        let program = &records.image.program;
        let mut totals = Self {
            runs: index_vec![0; program.sites.len()],
            own: BTreeMap::new(),
            calls: BTreeMap::new(),
        };
        for post in records.snapshots() {
            let profile = lock(&post.profile);
            for (edge, &taken) in program.edges.iter().zip(&profile.edges) {
                if taken != 0 {
                    let runs = &mut totals.runs[edge.sites.clone()];
                    runs.iter_mut().for_each(|runs| *runs += taken);
                }
            }
            for (pc, cost) in &profile.own {
                *totals.own.entry(program.code_sites[*pc]).or_default() += cost;
            }
            for ((pc, callee), cost) in &profile.calls {
                let (count, inclusive) = totals.call(program.code_sites[*pc], *callee);
                *count += cost.indirect_calls;
                *inclusive += &cost.inclusive;
            }
        }
        if records.image.config.statistics.call_paths {
            totals.add_direct_calls(program);
            totals.estimate_inclusive(program, Metric::Covered, |runs| runs.min(1));
            if !records.image.config.statistics.times_instructions() {
                totals.estimate_inclusive(program, Metric::Instructions, |runs| runs);
            }
        }
        totals
    }

    fn call(&mut self, site: SiteId, callee: FunctionId) -> &mut (u64, Cost) {
        self.calls.entry((site, callee)).or_default()
    }

    fn add_direct_calls(&mut self, program: &Program) {
        for (pc, &site) in program.code_sites.iter_enumerated() {
            let runs = self.runs[site];
            if runs != 0
                && let Some(callee) = program.code[pc].direct_callee()
                && let Some(body) = &program.functions[callee].body
                // A path may have ended between the edge and the call.
                && self.runs[body.sites.start] != 0
            {
                self.call(site, callee).0 += runs;
            }
        }
    }

    fn estimate_inclusive(&mut self, program: &Program, event: Metric, cost: impl Fn(u64) -> u64) {
        let own = program.functions.iter().map(|function| {
            let bodies = function.body.iter();
            let runs = bodies.flat_map(|body| &self.runs[body.sites.clone()]);
            runs.map(|runs| cost(*runs)).sum()
        });
        let calls = self.calls.iter().map(|((site, callee), (count, _))| Calls {
            caller: program.sites[*site].function.index(),
            callee: callee.index(),
            count: *count,
        });
        let (calls, own): (Vec<_>, Vec<_>) = (calls.collect(), own.collect());
        let shares = apportion(&calls, &own, program.entry.index());
        for ((_, inclusive), share) in self.calls.values_mut().zip(shares) {
            inclusive[event] = share;
        }
    }

    fn write(&self, program: &Program, out: &mut impl Write) -> io::Result<()> {
        let file_name = |file: Option<FileId>| match file {
            Some(file) => one_line(&program.files[file].name),
            None => UNKNOWN_FILE.to_owned(),
        };
        let place = |site: SiteId| {
            let location = program.sites[site].location;
            (location.map(|at| at.file), location.map_or(0, |at| at.line))
        };
        let (mut own, mut calls) = (self.own.iter().peekable(), self.calls.iter().peekable());
        let mut current_file = None;
        for function in &program.functions {
            let Some(body) = &function.body else { continue };
            let (function_file, _) = place(body.sites.start);
            if current_file.replace(function_file) != Some(function_file) {
                writeln!(out, "fl={}", file_name(function_file))?;
            }
            writeln!(out, "fn={}", one_line(&function.name))?;
            for id in each_site(&body.sites) {
                let (site, (file, line)) = (&program.sites[id], place(id));
                if current_file.replace(file) != Some(file) {
                    writeln!(out, "fl={}", file_name(file))?;
                }
                let position = [site.assembly_line, line];
                let (runs, is_coverable) = (self.runs[id], site.is_coverable);
                let counts = [
                    (Metric::Covered, (is_coverable && runs != 0).into()),
                    (Metric::Instructions, runs),
                    (Metric::Uncovered, (is_coverable && runs == 0).into()),
                ];
                match own.next_if(|(site, _)| **site == id) {
                    Some((_, charged)) => {
                        let mut cost = *charged;
                        cost.add_counts(&counts);
                        write_row(out, position, cost)?;
                    }
                    None => write_plain_row(out, position, counts.map(|(_, count)| count))?,
                }
                while let Some(((_, callee), (count, inclusive))) =
                    calls.next_if(|((site, _), _)| *site == id)
                {
                    let callee = &program.functions[*callee];
                    let Some(body) = callee.body.as_ref().filter(|_| *count != 0) else {
                        continue;
                    };
                    let (callee_file, callee_line) = place(body.sites.start);
                    if callee_file != file {
                        writeln!(out, "cfl={}", file_name(callee_file))?;
                    }
                    writeln!(out, "cfn={}", one_line(&callee.name))?;
                    writeln!(out, "calls={count} {} {callee_line}", body.assembly_line)?;
                    write_row(out, position, *inclusive)?;
                }
            }
        }
        Ok(())
    }
}

fn write_row(out: &mut impl Write, position: [u32; 2], mut cost: Cost) -> io::Result<()> {
    for time in TIMES {
        cost[time] = (cost[time] + 500) / 1000;
    }
    write_numbers(out, position.map(u64::from))?;
    write_numbers(out, cost.0)?;
    out.write_all(b"\n")
}

/// Writes one of the common rows, in which only three events can be other than zero.
fn write_plain_row(
    out: &mut impl Write,
    position: [u32; 2],
    [covered, runs, uncovered]: [u64; 3],
) -> io::Result<()> {
    write_numbers(out, position.map(u64::from))?;
    if uncovered != 0 {
        return out.write_all(b"0 0 0 0 0 0 0 0 1 0 0 0 0 \n");
    }
    out.write_all([b"0 0 0 0 ", b"1 0 0 0 "][covered as usize])?;
    write_numbers(out, [runs])?;
    out.write_all(b"0 0 0 0 0 0 0 0 \n")
}

fn write_numbers<const N: usize>(out: &mut impl Write, numbers: [u64; N]) -> io::Result<()> {
    for number in numbers {
        out.write_all(itoa::Buffer::new().format(number).as_bytes())?;
        out.write_all(b" ")?;
    }
    Ok(())
}

pub(super) fn write_istats(records: &Records) {
    with_file(&records.istats, |()| {
        warn_on_failure(records, FILE_NAME, write(records));
    });
}
