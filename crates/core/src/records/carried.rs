//! What the records take from a run into the one that resumes it.
//!
//! Invariant: it is valid only for the program that it was saved from. The paths that were open
//! are not in it, since the next run has them again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use klee_ir::{FunctionId, Pc, Program};
use klee_support::records::Work;
use klee_support::records::carried::Statistics;
use klee_support::records::summary::LossKind;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::lines::summed_profile;
use super::profile::{CallCost, Cost, Metric, ProfileSnapshot};
use super::tally::Snapshot;
use super::{Earlier, Records, lock};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SavedStatistics(Statistics);

fn listed<T, U>(map: FxHashMap<Pc, T>, convert: fn(T) -> U) -> Vec<(u32, U)> {
    map.into_iter()
        .map(|(pc, value)| (pc.raw(), convert(value)))
        .collect()
}

fn mapped<T, U>(list: Vec<(u32, T)>, convert: fn(T) -> U) -> FxHashMap<Pc, U> {
    list.into_iter()
        .map(|(pc, value)| (Pc::from_raw(pc), convert(value)))
        .collect()
}

impl SavedStatistics {
    /// Holds what the workers have posted.
    pub fn save(records: &Records) -> Self {
        let (records, mut profile) = (&records, summed_profile(records));
        for cost in profile.own.values_mut() {
            (cost[Metric::States], cost[Metric::DistanceToUncovered]) = (0, 0);
        }
        let mut traced = records
            .frontier
            .traced
            .each_ref()
            .map(|count| count.load(Relaxed));
        traced[LossKind::Unfinished as usize] = 0;
        let calls = profile.calls.into_iter();
        Self(Statistics {
            wall_time: records.wall_time(),
            processor_time: records.processor_time(),
            work: Work {
                live_states: 0,
                ..records.work()
            },
            edges: profile.edges,
            own: listed(profile.own, |cost| cost.0),
            user_lines: listed(profile.user_lines, |cost| cost.0),
            calls: calls
                .map(|((pc, callee), cost)| {
                    (
                        (pc.raw(), callee.raw()),
                        (cost.indirect_calls, cost.inclusive.0),
                    )
                })
                .collect(),
            faults: listed(profile.faults, |count| count),
            marks: records.frontier.lasting_marks(),
            traced,
            first_hits: lock(&records.timeline).save(records),
        })
    }

    /// Whether all that it names is in the program.
    pub fn fits(&self, program: &Program) -> bool {
        let saved = &self.0;
        let costs = saved.own.iter().chain(&saved.user_lines);
        let mut instructions = (costs.map(|(pc, _)| pc))
            .chain(saved.calls.iter().map(|((pc, _), _)| pc))
            .chain(saved.faults.iter().map(|(pc, _)| pc));
        let mut callees = saved.calls.iter().map(|((_, callee), _)| callee);
        instructions.all(|pc| (*pc as usize) < program.code.len())
            && callees.all(|callee| (*callee as usize) < program.functions.len())
    }

    /// Once, before the records are [kept](super::keep).
    pub fn restore(self, records: &Records) {
        let (saved, records, post) = (self.0, &records, Snapshot::default());
        _ = records.earlier.set(Earlier {
            wall_time: saved.wall_time,
            processor_time: saved.processor_time,
        });
        let pair = |pc, callee| (Pc::from_raw(pc), FunctionId::from_raw(callee));
        let calls = saved.calls.into_iter();
        *lock(&post.work) = saved.work;
        *lock(&post.profile) = ProfileSnapshot {
            edges: saved.edges,
            own: mapped(saved.own, Cost),
            user_lines: mapped(saved.user_lines, Cost),
            calls: calls
                .map(|((pc, callee), (indirect_calls, inclusive))| {
                    let mut cost = CallCost::default();
                    (cost.indirect_calls, cost.inclusive) = (indirect_calls, Cost(inclusive));
                    (pair(pc, callee), cost)
                })
                .collect(),
            faults: mapped(saved.faults, |count| count),
        };
        lock(&records.snapshots).push(Arc::new(post));
        lock(&records.timeline).restore(&saved.first_hits);
        records
            .frontier
            .add_marks(&records.image.program, &saved.marks);
        for (count, earlier) in records.frontier.traced.iter().zip(saved.traced) {
            count.fetch_add(earlier, Relaxed);
        }
    }
}
