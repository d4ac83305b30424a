//! The live paths that are on disk: those that memory had no room for, and those of a checkpoint.
//!
//! Invariant: a path in this queue is in no worker's pool. A file is removed once all its paths have
//! been taken, unless the checkpoint still names it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use klee_checkpoint::{Segment, Store};
use klee_ir::Pc;
use rustc_hash::FxHashSet;

use crate::records::Records;
use crate::state::State;
use crate::summary::Loss;

pub(crate) struct DiskQueue {
    pub store: Store,
    /// How many are waiting. It is read after every turn.
    pub paths: Arc<AtomicU64>,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// The state that all logs start from.
    root: Option<Box<State>>,
    waiting: Vec<Segment>,
    /// The segments that a worker is rebuilding.
    lent: Vec<Segment>,
    /// The paths that did not replay. They stay in the checkpoint, for a later run to try again.
    stuck: Vec<Segment>,
    stuck_losses: Vec<(Loss, Pc, u64)>,
    /// The files that the checkpoint names.
    pinned: FxHashSet<u64>,
}

impl DiskQueue {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            paths: Arc::default(),
            contents: Mutex::default(),
        }
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the first path, to rebuild others from. It must have no seeds yet, and have taken no edge.
    pub fn set_root(&self, root: &State) {
        self.contents().root = Some(Box::new(root.clone()));
    }

    pub fn root(&self) -> Box<State> {
        let root = self.contents().root.clone();
        root.expect("it is set before any worker starts")
    }

    pub fn waiting_paths(&self) -> u64 {
        self.paths.load(Relaxed)
    }

    pub fn put(&self, segments: &[Segment]) {
        let mut contents = self.contents();
        contents.waiting.extend(segments);
        (self.paths).fetch_add(segments.iter().map(Segment::paths).sum(), Relaxed);
    }

    /// Lends a worker up to `most` paths. It takes those that came last, which keeps the queue short.
    pub fn lend(&self, mut most: u64) -> Vec<Segment> {
        let (mut contents, mut loan) = (self.contents(), Vec::new());
        while most > 0
            && let Some(mut lent) = contents.waiting.pop()
        {
            if lent.paths() > most {
                let end = lent.end - most;
                contents.waiting.push(Segment { end, ..lent });
                lent.start = end;
            }
            most -= lent.paths();
            contents.lent.push(lent);
            self.paths.fetch_sub(lent.paths(), Relaxed);
            loan.push(lent);
        }
        loan.reverse();
        loan
    }

    /// Ends a loan: the paths are in a pool, or have been put back.
    pub fn settle(&self, segment: Segment) {
        let contents = &mut *self.contents();
        contents.lent.retain(|lent| *lent != segment);
        let mut others = [&contents.waiting, &contents.lent, &contents.stuck]
            .into_iter()
            .flatten();
        if !contents.pinned.contains(&segment.checksum)
            && !others.any(|other| other.checksum == segment.checksum)
        {
            self.store.remove_segment(&segment);
        }
    }

    pub fn set_aside(&self, segments: Vec<Segment>, losses: Vec<(Loss, Pc, u64)>) {
        let mut contents = self.contents();
        contents.stuck.extend(segments);
        contents.stuck_losses.extend(losses);
    }

    pub fn has_stuck_paths(&self) -> bool {
        !self.contents().stuck.is_empty()
    }

    /// Gives all segments of the queue. None may be lent.
    pub fn segments(&self) -> Vec<Segment> {
        let contents = self.contents();
        [&contents.stuck[..], &contents.waiting].concat()
    }

    /// Makes these segments the checkpoint's, so that they stay on disk.
    pub fn pin(&self, frontier: &[Segment]) {
        self.contents().pinned = frontier.iter().map(|segment| segment.checksum).collect();
    }

    /// Removes the files that neither the checkpoint nor `needed` names.
    pub fn tidy(&self, needed: &[Segment]) {
        let whole = |checksum: &u64| Segment {
            checksum: *checksum,
            start: 0,
            end: 0,
        };
        let pinned: Vec<_> = self.contents().pinned.iter().map(whole).collect();
        self.store.keep_only(&[&pinned[..], needed].concat());
    }

    /// Counts what is left at the end of a run, after its last checkpoint.
    pub fn count_losses(&self, records: &Records) {
        let mut contents = self.contents();
        for (loss, pc, count) in contents.stuck_losses.drain(..) {
            records.ledger.lose_many(loss, pc, count);
        }
        if let (Some(root), count @ 1..) = (&contents.root, self.waiting_paths()) {
            records.ledger.lose_many(Loss::Halted, root.pc(), count);
        }
    }
}
