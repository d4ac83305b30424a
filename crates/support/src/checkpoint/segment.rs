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
/// A segment is read whole, so these bound the memory that a frontier of any size takes. They are
/// part of the format: a file that goes on after reaching either is damaged.
const MOST_PATHS: u64 = 4096;
const MOST_BYTES: usize = 4 << 20;
/// No byte of LZ4 stands for more than this many.
const GREATEST_EXPANSION: usize = 255;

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

    pub(super) fn is_possible(&self) -> bool {
        self.start <= self.end && self.end <= MOST_PATHS
    }

    pub fn file_name(&self) -> String {
        format!("{FILE_PREFIX}{:016x}", self.checksum)
    }
}

impl Store {
    pub fn read_segment(&self, segment: &Segment) -> Result<Vec<SavedPath>, CheckpointError> {
        let mut paths = Vec::new();
        self.visit_segment(segment, |path| paths.push(path.clone()))?;
        Ok(paths)
    }

    pub(super) fn visit_segment(
        &self,
        segment: &Segment,
        visit: impl FnMut(&SavedPath),
    ) -> Result<(), CheckpointError> {
        let name = segment.file_name();
        let content = self.read_file(&name)?;
        if xxh3_64(&content) != segment.checksum {
            return Err(self.damaged(&name, "its checksum is wrong"));
        }
        decode(&content, segment, visit)
            .ok_or_else(|| self.damaged(&name, "it does not hold its paths"))
    }
}

fn decode(content: &[u8], segment: &Segment, mut visit: impl FnMut(&SavedPath)) -> Option<()> {
    let (size, compressed) = lz4_flex::block::uncompressed_size(content).ok()?;
    if size / GREATEST_EXPANSION > compressed.len() {
        return None;
    }
    let records = lz4_flex::decompress(compressed, size).ok()?;
    let (mut reader, mut path, mut bytes) = (Reader(&records), SavedPath::default(), 0);
    for position in 0..segment.end {
        path.kind = *PathKind::ALL.get(usize::from(reader.byte()?))?;
        let shared = usize::try_from(reader.number()?).ok()?;
        if shared > path.log.len() || bytes >= MOST_BYTES {
            return None;
        }
        path.log.truncate(shared);
        path.log.extend_from_slice(reader.bytes()?);
        reader.bytes()?.clone_into(&mut path.model);
        bytes += path.log.len() + path.model.len();
        if position >= segment.start {
            visit(&path);
        }
    }
    Some(())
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
