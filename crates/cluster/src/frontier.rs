//! Counts and copies saved paths, one segment in memory at a time.

use klee_support::checkpoint::{FrontierWriter, PathKind, Segment, Store};

use crate::error::Result;

/// How many paths there are of the kinds that more running can change.
#[derive(Default)]
pub struct Census {
    pub live: u64,
    pub repeated: u64,
    pub stuck: u64,
}

impl Census {
    pub fn of(store: &Store, frontier: &[Segment]) -> Result<Self> {
        let mut census = Self::default();
        for path in store.paths(frontier) {
            match path?.kind {
                PathKind::Live => census.live += 1,
                PathKind::Repeated => census.repeated += 1,
                PathKind::Stuck => census.stuck += 1,
                PathKind::Held => {}
            }
        }
        Ok(census)
    }

    pub fn runnable(&self) -> u64 {
        self.live + self.repeated
    }
}

pub fn copy(from: &Store, frontier: &[Segment], to: &Store) -> Result<Vec<Segment>> {
    let mut writer = FrontierWriter::new(to);
    for path in from.paths(frontier) {
        writer.push(&path?)?;
    }
    Ok(writer.finish()?)
}

pub fn paths_in(frontier: &[Segment]) -> u64 {
    frontier.iter().map(Segment::paths).sum()
}
