//! The bytes of a file. Of a large archive only the members that are read cost time or memory.

use std::fs::File;
use std::io::{self, Read};

use memmap2::Mmap;

pub enum MappedFile {
    Mapped(Mmap),
    /// The contents of what cannot be mapped, such as a pipe.
    Copied(Vec<u8>),
}

impl MappedFile {
    pub fn new(mut file: File) -> io::Result<Self> {
        // SAFETY: the mapping is only read, as input that is not trusted. That a program's files do
        // not change while it is loaded is what any linker assumes.
        let mapped = unsafe { Mmap::map(&file) };
        if let Some(mapped) = mapped.ok().filter(|mapped| !mapped.is_empty()) {
            return Ok(Self::Mapped(mapped));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self::Copied(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Mapped(mapped) => mapped,
            Self::Copied(bytes) => bytes,
        }
    }
}
