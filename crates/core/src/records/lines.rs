//! Turns the workers' counts into the coverage of the lines of the user's own code.
//!
//! Invariant: a line has not run if every path that entered its block ended at a fault before it.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use klee_ir::{EdgeId, FileId, Inst, Program, SiteId, each_site};
use klee_support::records::coverage::{
    Function, Line, SourceCoverage, SourceFile, Sources, checksum, read_source,
};

use super::coverage_counts::source_branch;
use super::own_code::{own_sites, user_bodies};
use super::profile::{Metric, ProfileSnapshot};
use super::timeline::milliseconds;
use super::{Records, lock};

type Lines = BTreeMap<u32, Line>;

#[derive(Default)]
struct Draft {
    functions: Vec<Function>,
    lines: Lines,
}

impl Draft {
    fn line(&mut self, line: u32) -> &mut Line {
        self.lines.entry(line).or_insert_with(|| Line {
            line,
            ..Line::default()
        })
    }
}

/// Gives the sum of all workers' profiles.
pub(super) fn summed_profile(records: &Records) -> ProfileSnapshot {
    let mut sum = ProfileSnapshot {
        edges: vec![0; records.image.program.edges.len()],
        ..ProfileSnapshot::default()
    };
    for post in records.snapshots() {
        sum.add(&lock(&post.profile));
    }
    sum
}

/// How often each instruction has run. Edges count whole blocks, which paths join by forking
/// and leave by a fault.
fn runs(program: &Program, profile: &ProfileSnapshot) -> IndexVec<SiteId, u64> {
    let mut changes = index_vec![0_i64; program.sites.len()];
    for (pc, cost) in &profile.own {
        changes[program.code_sites[*pc]] += cost[Metric::Forks] as i64;
    }
    for (pc, faults) in &profile.faults {
        changes[program.code_sites[*pc]] -= *faults as i64;
    }
    let mut entries = BTreeMap::<_, u64>::new();
    for (edge, &taken) in program.edges.iter().zip(&profile.edges) {
        if taken != 0 && !edge.sites.is_empty() {
            *entries
                .entry((edge.sites.start, edge.sites.end))
                .or_default() += taken;
        }
    }
    let mut runs = index_vec![0; program.sites.len()];
    for ((start, end), mut paths) in entries {
        for site in each_site(&(start..end)) {
            runs[site] += paths;
            paths = paths.saturating_add_signed(changes[site]);
        }
    }
    runs
}

fn sides(program: &Program, inst: &Inst) -> Option<Vec<EdgeId>> {
    let Inst::Switch(switch) = inst else {
        return source_branch(program, inst).map(Vec::from);
    };
    let cases = switch.cases.iter().map(|(_, edge)| *edge);
    let mut edges: Vec<_> = cases.chain([switch.default]).collect();
    edges.retain(|edge| !program.edges[*edge].sites.is_empty());
    edges.sort_unstable();
    edges.dedup();
    (edges.len() > 1).then_some(edges)
}

/// `untraced` are the kinds of path that may have stood anywhere.
pub(super) fn measure(records: &Records, untraced: Sources) -> SourceCoverage {
    let (program, profile) = (&records.image.program, summed_profile(records));
    let runs = runs(program, &profile);
    let mut drafts: IndexVec<FileId, Draft> =
        program.files.iter().map(|_| Draft::default()).collect();
    let mut missed = Vec::new();
    for (function, body) in user_bodies(program) {
        for (site, at) in own_sites(&records.image, body) {
            let line = drafts[at.file].line(at.line);
            // Instructions without a place of their own have that of the definition.
            let counted = if Some(at) == body.start {
                body.sites.start
            } else {
                site
            };
            line.hits = line.hits.max(runs[counted]);
            if line.hits == 0 {
                missed.push((site, at));
            }
        }
        if let Some(start) = body.start.filter(|at| records.image.is_own_file[at.file]) {
            drafts[start.file].functions.push(Function {
                name: function.name.clone(),
                line: start.line,
                calls: profile.edges[body.entry.index()],
            });
        }
        let code = program.code[body.code.clone()].iter();
        for (inst, &site) in code.zip(&program.code_sites[body.code.clone()]) {
            if let Some(sides) = sides(program, inst)
                && let Some(at) = program.sites[site].location
                && let Some(line) = drafts[at.file].lines.get_mut(&at.line)
            {
                let counts = sides.iter().map(|edge| profile.edges[edge.index()]);
                line.branches.push(counts.collect());
            }
        }
    }
    missed.retain(|(_, at)| drafts[at.file].lines[&at.line].hits == 0);
    if !missed.is_empty() {
        let reach = records.frontier.reach(records, untraced);
        for (site, at) in missed {
            drafts[at.file].line(at.line).reached_from |= reach[site];
        }
    }
    for (pc, cost) in &profile.user_lines {
        if let Some(at) = program.site_at(*pc).location
            && let Some(line) = drafts[at.file].lines.get_mut(&at.line)
        {
            line.forks += cost[Metric::Forks];
            line.queries += cost[Metric::Queries];
            line.solver_microseconds += (cost[Metric::QueryTime] + 500) / 1000;
        }
    }
    let now = milliseconds(records.wall_time());
    let timeline = lock(&records.timeline);
    for (file, draft) in drafts.iter_mut_enumerated() {
        for line in draft.lines.values_mut().filter(|line| line.hits != 0) {
            line.first_hit_milliseconds =
                Some(timeline.first_hit((file, line.line)).unwrap_or(now));
        }
    }
    drop(timeline);
    finish(program, drafts)
}

/// Adds the functions that loading dropped.
fn finish(program: &Program, drafts: IndexVec<FileId, Draft>) -> SourceCoverage {
    let mut files: rustc_hash::FxHashMap<_, _> = program.files.iter().zip(drafts).collect();
    for pruned in program
        .pruned
        .iter()
        .filter(|pruned| !pruned.file.is_system_header())
    {
        let draft = files.entry(&pruned.file).or_default();
        pruned.lines.iter().for_each(|line| _ = draft.line(*line));
        for &(line, sides) in &pruned.branches {
            draft.line(line).branches.push(vec![0; sides]);
        }
        draft.functions.push(Function {
            name: pruned.name.clone(),
            line: pruned.lines.first().copied().unwrap_or(0),
            calls: 0,
        });
    }
    let files = files
        .into_iter()
        .filter(|(_, draft)| !draft.lines.is_empty());
    let files = files.map(|(source, mut draft)| {
        (draft.functions).sort_by(|a, b| (a.line, &a.name).cmp(&(b.line, &b.name)));
        let mut file = SourceFile {
            name: source.name.clone(),
            directory: source.directory.clone(),
            checksum: None,
            functions: draft.functions,
            lines: draft.lines.into_values().collect(),
        };
        file.checksum = read_source(&file.path()).map(|text| checksum(&text));
        file
    });
    SourceCoverage::new(files.collect())
}
