//! The wire format of `host/message.c`: a length, then words and counted byte strings.

use std::io;

pub(crate) const WORD: usize = size_of::<u64>();

#[derive(Clone, Copy)]
pub(crate) enum RequestKind {
    FindSymbol,
    FindExtent,
    Read,
    Call,
    Confine,
    Run,
}

pub(crate) struct Request(Vec<u8>);

impl Request {
    pub fn new(request_kind: RequestKind) -> Self {
        let mut request = Self(vec![0; WORD]);
        request.words([request_kind as u64]);
        request
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u64>) -> &mut Self {
        self.0.extend(words.into_iter().flat_map(u64::to_le_bytes));
        self
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.words([bytes.len() as u64]).0.extend(bytes);
        self
    }

    pub fn finish(&mut self) -> &[u8] {
        let length = (self.0.len() - WORD) as u64;
        self.0[..WORD].copy_from_slice(&length.to_le_bytes());
        &self.0
    }
}

/// A callee can corrupt the process that writes this, so nothing in it is trusted.
pub(crate) struct Reply {
    content: Vec<u8>,
    taken: usize,
}

pub(crate) fn garbled() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its reply is garbled")
}

impl Reply {
    pub fn new(content: Vec<u8>) -> Self {
        Self { content, taken: 0 }
    }

    fn take(&mut self, length: usize) -> io::Result<&[u8]> {
        let taken = self.content[self.taken..]
            .get(..length)
            .ok_or_else(garbled)?;
        self.taken += length;
        Ok(taken)
    }

    pub fn word(&mut self) -> io::Result<u64> {
        Ok(u64::from_le_bytes(fixed(self.take(WORD)?)?))
    }

    pub fn bytes(&mut self) -> io::Result<&[u8]> {
        let length = self.word()?;
        self.take(length as usize)
    }
}

pub(crate) fn fixed<const LENGTH: usize>(bytes: &[u8]) -> io::Result<[u8; LENGTH]> {
    bytes.try_into().map_err(|_| garbled())
}
