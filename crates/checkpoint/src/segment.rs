//! Saved paths, a few thousand to a file, each as what its log adds to that of the one before.
//!
//! Invariant: a segment's file never changes, and its name is the checksum of its content. Each
//! [`SavedPath`] stands alone, so any subset of a frontier is a frontier.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::wire::{Reader, put_bytes, put_number};
use super::{CheckpointError, Store};
use klee_support::ktest::KTestObject;

pub(super) const FILE_PREFIX: &str = "paths-";
/// A segment is read whole, so it ends after this many paths or bytes. One with long logs goes on
/// until it is twice as long as the log that the next has to spell out again, so that all together
/// take at most twice what the paths' tree does.
const USUAL_PATHS: u64 = 4096;
const USUAL_BYTES: usize = 4 << 20;
/// The most paths in a segment. LZ4 takes less than 4 GiB, and a path takes at least four bytes.
const MOST_PATHS: u64 = 1 << 30;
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
    /// The path failed a `klee_assume`, which is an error only if no path of the whole run meets
    /// it.
    Held,
    /// The path's descendants could not be logged, so all of them are explored again.
    Repeated,
    /// The path did not replay when that was last tried.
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
    pub(super) fn visit_segment(
        &self,
        segment: &Segment,
        mut visit: impl FnMut(&SavedPath, usize) -> Result<(), CheckpointError>,
    ) -> Result<(), CheckpointError> {
        let name = segment.file_name();
        let content = self.read_file(&name)?;
        if xxh3_64(&content) != segment.checksum {
            return Err(self.damaged(&name, "its checksum is wrong"));
        }
        let damaged = || self.damaged(&name, "it does not hold its paths");
        let records = decompress(&content).ok_or_else(damaged)?;
        let (mut reader, mut path) = (Reader(&records), SavedPath::default());
        for position in 0..segment.end {
            let shared = read_record(&mut reader, &mut path).ok_or_else(damaged)?;
            if position >= segment.start {
                visit(&path, if position == segment.start { 0 } else { shared })?;
            }
        }
        Ok(())
    }
}

fn decompress(content: &[u8]) -> Option<Vec<u8>> {
    let (size, compressed) = lz4_flex::block::uncompressed_size(content).ok()?;
    if size / GREATEST_EXPANSION > compressed.len() {
        return None;
    }
    lz4_flex::decompress(compressed, size).ok()
}

/// Turns `path` into the next one, and says how many bytes of its log have stayed.
fn read_record(reader: &mut Reader, path: &mut SavedPath) -> Option<usize> {
    path.kind = *PathKind::ALL.get(usize::from(reader.byte()?))?;
    let shared = usize::try_from(reader.number()?).ok()?;
    if shared > path.log.len() {
        return None;
    }
    path.log.truncate(shared);
    path.log.extend_from_slice(reader.bytes()?);
    reader.bytes()?.clone_into(&mut path.model);
    Some(shared)
}

/// Writes paths into as many segments as they need.
pub struct FrontierWriter<'a> {
    store: &'a Store,
    written: Vec<Segment>,
    records: Vec<u8>,
    previous_log: Vec<u8>,
    paths: u64,
}

impl<'a> FrontierWriter<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            written: Vec::new(),
            records: Vec::new(),
            previous_log: Vec::new(),
            paths: 0,
        }
    }

    /// The first `known` bytes of the log are known to be those of the path before it.
    pub fn push(&mut self, path: &SavedPath, known: usize) -> Result<(), CheckpointError> {
        let known = known.min(self.previous_log.len());
        let shared = known + shared_length(&self.previous_log[known..], &path.log[known..]);
        self.records.push(path.kind as u8);
        put_number(&mut self.records, shared as u64);
        put_bytes(&mut self.records, &path.log[shared..]);
        put_bytes(&mut self.records, &path.model);
        self.previous_log.truncate(shared);
        self.previous_log.extend_from_slice(&path.log[shared..]);
        self.paths += 1;
        let is_full = self.paths >= USUAL_PATHS || self.records.len() >= USUAL_BYTES;
        if is_full && self.records.len() >= 2 * path.log.len() {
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
        self.paths = 0;
        Ok(())
    }
}

/// The length of the longest common prefix.
pub fn shared_length(left: &[u8], right: &[u8]) -> usize {
    const STRIDE: usize = 32;
    let chunks = (left.as_chunks::<STRIDE>().0.iter()).zip(right.as_chunks::<STRIDE>().0);
    let coarse = STRIDE * chunks.take_while(|(left, right)| left == right).count();
    let rest = left[coarse..].iter().zip(&right[coarse..]);
    coarse + rest.take_while(|(left, right)| left == right).count()
}
