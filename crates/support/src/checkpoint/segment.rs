//! Saved paths, a few thousand to a file.
//!
//! Invariant: a segment's file never changes, and its name is the checksum of its content. Each
//! [`SavedPath`] stands alone, so any subset of a frontier is a frontier.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::wire::{Reader, put_bytes, put_number};
use super::{CheckpointError, Store};
use crate::ktest::KTestObject;

pub(super) const FILE_PREFIX: &str = "paths-";
/// A segment is read whole, so these bound the memory that a frontier of any size takes.
const MOST_PATHS: u64 = 4096;
const MOST_BYTES: usize = 4 << 20;

/// One unfinished path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SavedPath {
    pub kind: PathKind,
    /// What the path was told, which only the engine that wrote it can read. Relatives share a
    /// prefix, and are cheapest to store and rebuild side by side. Empty for the program's start.
    pub log: Vec<u8>,
    /// Inputs that lead to the path, for [`SavedPath::inputs`]. Empty if they were left out.
    pub model: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PathKind {
    #[default]
    Live,
    /// It failed a `klee_assume`, which is an error only if no path of the whole run meets it.
    Held,
    /// Its descendants could not be logged, so all of them are explored again.
    Repeated,
    /// It did not replay when that was last tried.
    Stuck,
}

impl PathKind {
    const ALL: [Self; 4] = [Self::Live, Self::Held, Self::Repeated, Self::Stuck];
}

impl SavedPath {
    pub fn add_input(&mut self, name: &[u8], bytes: &[u8]) {
        put_bytes(&mut self.model, name);
        put_bytes(&mut self.model, bytes);
    }

    pub fn inputs(&self) -> Vec<KTestObject> {
        let mut reader = Reader(&self.model);
        std::iter::from_fn(|| {
            Some(KTestObject {
                name: reader.bytes()?.to_vec(),
                bytes: reader.bytes()?.to_vec(),
            })
        })
        .collect()
    }
}

/// The paths `start..end` of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    pub checksum: u64,
    pub start: u64,
    pub end: u64,
}

impl Segment {
    pub fn paths(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    pub fn file_name(&self) -> String {
        format!("{FILE_PREFIX}{:016x}", self.checksum)
    }
}

impl Store {
    pub(super) fn read_checked(&self, segment: &Segment) -> Result<Vec<u8>, CheckpointError> {
        let content = self.read_file(&segment.file_name())?;
        if xxh3_64(&content) != segment.checksum {
            return Err(self.damaged(&segment.file_name(), "its checksum is wrong"));
        }
        Ok(content)
    }

    pub fn read_segment(&self, segment: &Segment) -> Result<Vec<SavedPath>, CheckpointError> {
        decode(&self.read_checked(segment)?, segment)
            .ok_or_else(|| self.damaged(&segment.file_name(), "it does not hold its paths"))
    }
}

fn decode(content: &[u8], segment: &Segment) -> Option<Vec<SavedPath>> {
    let records = lz4_flex::decompress_size_prepended(content).ok()?;
    let (mut reader, mut log, mut paths) = (Reader(&records), Vec::new(), Vec::new());
    for position in 0..segment.end {
        let kind = *PathKind::ALL.get(usize::from(reader.byte()?))?;
        log.truncate(reader.number()? as usize);
        log.extend_from_slice(reader.bytes()?);
        let model = reader.bytes()?;
        if position >= segment.start {
            paths.push(SavedPath {
                kind,
                log: log.clone(),
                model: model.to_vec(),
            });
        }
    }
    Some(paths)
}

/// Writes paths into as many segments as they need.
pub struct FrontierWriter<'a> {
    store: &'a Store,
    written: Vec<Segment>,
    records: Vec<u8>,
    previous_log: Vec<u8>,
    paths: u64,
    /// What the paths take once they are read.
    bytes: usize,
}

impl<'a> FrontierWriter<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            written: Vec::new(),
            records: Vec::new(),
            previous_log: Vec::new(),
            paths: 0,
            bytes: 0,
        }
    }

    pub fn push(&mut self, path: &SavedPath) -> Result<(), CheckpointError> {
        let shared = shared_length(&self.previous_log, &path.log);
        self.records.push(path.kind as u8);
        put_number(&mut self.records, shared as u64);
        put_bytes(&mut self.records, &path.log[shared..]);
        put_bytes(&mut self.records, &path.model);
        self.previous_log.truncate(shared);
        self.previous_log.extend_from_slice(&path.log[shared..]);
        self.paths += 1;
        self.bytes += path.log.len() + path.model.len();
        if self.paths == MOST_PATHS || self.bytes >= MOST_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Segment>, CheckpointError> {
        if self.paths > 0 {
            self.flush()?;
        }
        Ok(self.written)
    }

    fn flush(&mut self) -> Result<(), CheckpointError> {
        let content = lz4_flex::compress_prepend_size(&self.records);
        let segment = Segment {
            checksum: xxh3_64(&content),
            start: 0,
            end: self.paths,
        };
        self.store.write_file(&segment.file_name(), &content)?;
        self.written.push(segment);
        self.records.clear();
        self.previous_log.clear();
        (self.paths, self.bytes) = (0, 0);
        Ok(())
    }
}

fn shared_length(left: &[u8], right: &[u8]) -> usize {
    const STRIDE: usize = 32;
    let chunks = (left.as_chunks::<STRIDE>().0.iter()).zip(right.as_chunks::<STRIDE>().0);
    let coarse = STRIDE * chunks.take_while(|(left, right)| left == right).count();
    let rest = left[coarse..].iter().zip(&right[coarse..]);
    coarse + rest.take_while(|(left, right)| left == right).count()
}
