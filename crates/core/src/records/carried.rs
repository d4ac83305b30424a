//! What the records take from a run into the one that resumes it.
//!
//! Invariant: it is valid only for the program that it was saved from. The paths that were open
//! are not in it, since the next run has them again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use klee_module::ir::{FunctionId, Pc};
use klee_support::records::Work;
use klee_support::records::summary::LossKind;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::lines::summed_profile;
use super::profile::{CallCost, Cost, Event, PostedProfile};
use super::tally::Post;
use super::{Earlier, lock};
use crate::engine::Engine;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Carried {
    wall_time: Duration,
    processor_time: Duration,
    work: Work,
    edges: Vec<u64>,
    own: Vec<(u32, Cost)>,
    user_lines: Vec<(u32, Cost)>,
    calls: Vec<(u32, u32, CallCost)>,
    faults: Vec<(u32, u64)>,
    marks: Vec<(u32, u8)>,
    traced: [u64; 3],
    first_hits: Vec<(u32, u32, u64)>,
}

fn listed<T>(map: FxHashMap<Pc, T>) -> Vec<(u32, T)> {
    map.into_iter()
        .map(|(pc, value)| (pc.raw(), value))
        .collect()
}

fn mapped<T>(list: Vec<(u32, T)>) -> FxHashMap<Pc, T> {
    list.into_iter()
        .map(|(pc, value)| (Pc::from_raw(pc), value))
        .collect()
}

impl Carried {
    /// Holds what the workers have [posted](crate::executor::Workbench::post_counts).
    pub fn save(engine: &Engine) -> Self {
        let (records, mut profile) = (&engine.records, summed_profile(engine));
        for cost in profile.own.values_mut() {
            (cost[Event::States], cost[Event::DistanceToUncovered]) = (0, 0);
        }
        let mut traced = records
            .frontier
            .traced
            .each_ref()
            .map(|count| count.load(Relaxed));
        traced[LossKind::Unfinished as usize] = 0;
        let calls = profile.calls.into_iter();
        Self {
            wall_time: records.wall_time(),
            processor_time: records.processor_time(),
            work: Work {
                live_states: 0,
                ..records.work()
            },
            edges: profile.edges,
            own: listed(profile.own),
            user_lines: listed(profile.user_lines),
            calls: calls
                .map(|((pc, callee), cost)| (pc.raw(), callee.raw(), cost))
                .collect(),
            faults: listed(profile.faults),
            marks: records.frontier.lasting_marks(),
            traced,
            first_hits: lock(&records.timeline).save(engine),
        }
    }

    /// Once, before the records are [kept](super::keep).
    pub fn restore(self, engine: &Engine) {
        let (records, post) = (&engine.records, Post::default());
        _ = records.earlier.set(Earlier {
            wall_time: self.wall_time,
            processor_time: self.processor_time,
        });
        let pair = |pc, callee| (Pc::from_raw(pc), FunctionId::from_raw(callee));
        let calls = self.calls.into_iter();
        *lock(&post.work) = self.work;
        *lock(&post.profile) = PostedProfile {
            edges: self.edges,
            own: mapped(self.own),
            user_lines: mapped(self.user_lines),
            calls: calls
                .map(|(pc, callee, cost)| (pair(pc, callee), cost))
                .collect(),
            faults: mapped(self.faults),
        };
        lock(&records.posts).push(Arc::new(post));
        lock(&records.timeline).restore(&self.first_hits);
        records.frontier.add_marks(&engine.program, &self.marks);
        for (count, earlier) in records.frontier.traced.iter().zip(self.traced) {
            count.fetch_add(earlier, Relaxed);
        }
    }
}
