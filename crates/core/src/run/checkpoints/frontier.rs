//! Writes the live paths of a checkpoint.

use std::convert::Infallible;
use std::mem::replace;

use klee_checkpoint::{
    CheckpointError, FrontierWriter, PathKind, PathTree, SavedPath, Segment, Store, TreeBuilder,
};

use crate::oracle::for_each_saved;
use crate::state::State;

/// One worker's live paths at a checkpoint.
#[derive(Default)]
pub(crate) struct SavedPaths {
    pub(super) segments: Vec<Segment>,
    /// Other workers may have descendants of these too.
    pub(super) repeated: Option<PathTree>,
    pub(super) failure: Option<CheckpointError>,
}

impl SavedPaths {
    pub fn write(store: &Store, live: &[&State], held: &[&State]) -> Self {
        let (mut share, mut writer) = (Self::default(), FrontierWriter::new(store));
        let mut repeated = TreeBuilder::default();
        // How much of the log has stayed since the last path that each of the two was given.
        let mut unchanged = [0; 2];
        let mut save = |path: &SavedPath, shared: usize| {
            let is_repeated = path.kind == PathKind::Repeated;
            unchanged = unchanged.map(|length| length.min(shared));
            let shared = replace(&mut unchanged[usize::from(is_repeated)], path.log.len());
            if !is_repeated {
                return writer.push(path, shared);
            }
            repeated.insert(path, shared);
            Ok(())
        };
        // What is written last is rebuilt first. That is the paths that covered new code, since
        // resuming removes their tests, and only a path in memory gets another at the next halt.
        let (covering, others): (Vec<&State>, Vec<&State>) = (live.iter())
            .partition(|state| state.search.has_covered_new && state.can_leave_memory());
        let written = for_each_saved(&others, PathKind::Live, &mut save)
            .and_then(|()| for_each_saved(held, PathKind::Held, &mut save))
            .and_then(|()| for_each_saved(&covering, PathKind::Live, &mut save))
            .and_then(|()| writer.finish());
        share.repeated = Some(repeated.finish()).filter(|tree| !tree.is_empty());
        match written {
            Ok(segments) => share.segments = segments,
            Err(failure) => share.failure = Some(failure),
        }
        share
    }

    pub(super) fn is_empty(&self) -> bool {
        self.segments.is_empty() && self.repeated.is_none() && self.failure.is_none()
    }
}

/// Writes the paths of these trees, and only one of those that have the same log.
pub(super) fn write_distinct(
    store: &Store,
    trees: &[PathTree],
) -> Result<Vec<Segment>, CheckpointError> {
    let mut all = TreeBuilder::default();
    for tree in trees {
        let add = |path: &mut SavedPath, shared| {
            all.insert(path, shared);
            Ok::<_, Infallible>(())
        };
        let Ok(()) = tree.visit(|_| true, add);
    }
    let mut writer = FrontierWriter::new(store);
    let write = |path: &mut SavedPath, shared| match shared == path.log.len() {
        true => Ok(()),
        false => writer.push(path, shared),
    };
    all.finish().visit(|_| true, write)?;
    writer.finish()
}
