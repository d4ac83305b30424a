//! The input of a run: one stream of bytes for each name that the program gives its inputs.
//!
//! Each object takes the next bytes of its name's stream, and zeros past the end. Any bytes are so an
//! input, and a change to one stream moves no other.

use std::ops::Range;

/// The streams, in the order in which their names were first met.
pub type Streams = Vec<Vec<u8>>;

/// One object of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub name: Vec<u8>,
    pub bytes: Vec<u8>,
}

/// A harness first takes its input's length, which is no stream but follows from the first one.
const LENGTH_NAME: &[u8] = b"size";
const DATA_NAME: &[u8] = b"data";

const MOST_BYTES: u64 = 1 << 20;
const MOST_OBJECTS: usize = 1 << 18;
const MOST_NAMES: usize = 1 << 10;

pub(crate) struct Inputs {
    names: Vec<Vec<u8>>,
    is_harness: bool,
    pub streams: Streams,
    /// How many bytes of each stream the run has taken.
    taken: Vec<usize>,
    /// The run's objects, each as its stream and its place there.
    objects: Vec<(usize, Range<usize>)>,
    /// The length that a harness has been told.
    length: Option<[u8; 4]>,
}

impl Inputs {
    pub fn new(is_harness: bool) -> Self {
        Self {
            names: Vec::from_iter(is_harness.then(|| DATA_NAME.to_vec())),
            is_harness,
            streams: Vec::new(),
            taken: Vec::new(),
            objects: Vec::new(),
            length: None,
        }
    }

    pub fn rewind(&mut self) {
        self.streams.resize(self.names.len(), Vec::new());
        self.taken.clear();
        self.taken.resize(self.names.len(), 0);
        self.objects.clear();
        self.length = None;
    }

    /// Drops the bytes that the run has not taken.
    pub fn trim(&mut self) {
        for (stream, taken) in self.streams.iter_mut().zip(&self.taken) {
            stream.truncate(*taken);
        }
    }

    pub fn taken_bytes(&self) -> usize {
        self.taken.iter().sum()
    }

    /// Whether a further object of this size leaves the input small enough to mutate and to keep.
    pub fn has_room_for(&self, size: u64) -> bool {
        self.objects.len() < MOST_OBJECTS
            && self.names.len() < MOST_NAMES
            && size <= MOST_BYTES.saturating_sub(self.taken_bytes() as u64)
    }

    fn stream_named(&mut self, name: &[u8]) -> usize {
        let known = self.names.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.names.push(name.to_vec());
            self.names.len() - 1
        })
    }

    /// Gives the bytes of the next object. The caller may change them, and so the input.
    pub fn take(&mut self, name: &[u8], size: usize) -> &mut [u8] {
        if self.is_harness && self.length.is_none() && name == LENGTH_NAME && size == 4 {
            let length = self.streams[0].len() as u32;
            return self.length.insert(length.to_le_bytes());
        }
        let number = self.stream_named(name);
        self.streams.resize(self.names.len(), Vec::new());
        self.taken.resize(self.names.len(), 0);
        let (stream, start) = (&mut self.streams[number], self.taken[number]);
        self.taken[number] += size;
        self.objects.push((number, start..start + size));
        stream.resize(stream.len().max(start + size), 0);
        &mut stream[start..start + size]
    }

    /// Gives the objects that the last run took from `streams`.
    pub fn objects_of(&self, streams: &Streams) -> Vec<Object> {
        let length = self.length.map(|bytes| (LENGTH_NAME, bytes.to_vec()));
        let taken = (self.objects.iter()).map(|(number, range)| {
            (
                &*self.names[*number],
                streams[*number][range.clone()].into(),
            )
        });
        let object = |(name, bytes): (&[u8], _)| Object {
            name: name.to_vec(),
            bytes,
        };
        length.into_iter().chain(taken).map(object).collect()
    }

    pub fn streams_of(&mut self, objects: &[Object]) -> Streams {
        let is_length = |object: &Object| self.is_harness && object.name == LENGTH_NAME;
        let length = objects.iter().position(is_length);
        let mut streams = Streams::new();
        for (position, object) in objects.iter().enumerate() {
            if Some(position) != length {
                let number = self.stream_named(&object.name);
                streams.resize(self.names.len(), Vec::new());
                streams[number].extend(&object.bytes);
            }
        }
        // A path may have chosen its length and not yet made its data.
        if let Some(bytes) = length.and_then(|at| objects[at].bytes.first_chunk()) {
            streams.resize(self.names.len(), Vec::new());
            let wanted = u32::from_le_bytes(*bytes) as usize;
            streams[0].truncate(wanted);
        }
        streams
    }
}

#[cfg(test)]
mod tests {
    use super::Inputs;

    #[test]
    fn objects_take_their_own_streams_and_give_them_back() {
        let mut inputs = Inputs::new(true);
        inputs.streams = vec![b"abc".to_vec()];
        inputs.rewind();
        assert_eq!(inputs.take(b"size", 4), [3, 0, 0, 0]);
        assert_eq!(inputs.take(b"data", 3), b"abc");
        inputs.take(b"int", 2)[1] = 7;
        assert_eq!(inputs.take(b"int", 1), [0]);
        let streams = inputs.streams.clone();
        assert_eq!(streams, [b"abc".to_vec(), vec![0, 7, 0]]);
        let objects = inputs.objects_of(&streams);
        let sizes: Vec<_> = objects.iter().map(|object| object.bytes.len()).collect();
        assert_eq!(sizes, [4, 3, 2, 1]);
        assert_eq!(inputs.streams_of(&objects), streams);
    }
}
