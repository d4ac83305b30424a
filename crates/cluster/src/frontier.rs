//! Counts and copies saved paths, one segment in memory at a time.

use klee_checkpoint::{FrontierWriter, PathKind, Segment, Store};

use crate::error::Result;

/// How many paths there are of the kinds that more running can change.
#[derive(Default)]
pub struct FrontierCounts {
    pub live: u64,
    pub repeated: u64,
    pub stuck: u64,
}

impl FrontierCounts {
    pub fn of(store: &Store, frontier: &[Segment]) -> Result<Self> {
        let mut frontier_counts = Self::default();
        store.visit(frontier, |path, _| {
            match path.kind {
                PathKind::Live => frontier_counts.live += 1,
                PathKind::Repeated => frontier_counts.repeated += 1,
                PathKind::Stuck => frontier_counts.stuck += 1,
                PathKind::Held => {}
            }
            Ok(())
        })?;
        Ok(frontier_counts)
    }

    pub fn runnable(&self) -> u64 {
        self.live + self.repeated
    }
}

pub fn copy(from: &Store, frontier: &[Segment], to: &Store) -> Result<Vec<Segment>> {
    let mut writer = FrontierWriter::new(to);
    from.visit(frontier, |path, shared| writer.push(path, shared))?;
    Ok(writer.finish()?)
}

pub fn paths_in(frontier: &[Segment]) -> u64 {
    frontier.iter().map(Segment::paths).sum()
}
