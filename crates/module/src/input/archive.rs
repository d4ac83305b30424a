//! A file as a list of members: those of an archive, or else the file itself.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;

use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};

use crate::error::{FileProblem, LoadError};
use crate::llvm::MappedFile;

pub struct InputFile {
    pub name: String,
    contents: MappedFile,
}

pub struct Member<'f> {
    /// `archive(member)`, or the name of the file.
    pub name: String,
    pub bytes: &'f [u8],
}

/// A defined symbol, and where [`InputFile::member_at`] finds its member.
pub type IndexEntry<'f> = (&'f [u8], u64);

impl InputFile {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let name = path.display().to_string();
        let file = match name.as_str() {
            "-" => std::io::stdin()
                .as_fd()
                .try_clone_to_owned()
                .map(File::from),
            _ => File::open(path),
        };
        match file.and_then(MappedFile::new) {
            Ok(contents) => Ok(Self { name, contents }),
            Err(error) => {
                let text = error.to_string();
                let reason = text.split(" (os error").next().unwrap_or_default();
                Err(FileProblem::Unreadable(reason.to_owned()).in_file(&name))
            }
        }
    }

    pub fn members(&self) -> Result<Vec<Member<'_>>, LoadError> {
        match self.archive()? {
            Some(archive) => archive.members().map(|member| self.read(member)).collect(),
            None => Ok(vec![Member {
                name: self.name.clone(),
                bytes: self.contents.bytes(),
            }]),
        }
    }

    pub(crate) fn has_index(&self) -> Result<bool, LoadError> {
        let symbols = self.archive()?.map(|archive| archive.symbols());
        let symbols = symbols.transpose().map_err(|error| self.bad(error))?;
        Ok(symbols.flatten().is_some_and(|mut it| it.next().is_some()))
    }

    /// `None` unless this is an archive with a symbol index.
    pub fn index(&self) -> Result<Option<Vec<IndexEntry<'_>>>, LoadError> {
        let Some(archive) = self.archive()? else {
            return Ok(None);
        };
        let symbols = archive.symbols().map_err(|error| self.bad(error))?;
        let mut entries = Vec::with_capacity(symbols.as_ref().map_or(0, |it| it.size_hint().0));
        for symbol in symbols.into_iter().flatten() {
            let symbol = symbol.map_err(|error| self.bad(error))?;
            entries.push((symbol.name(), symbol.offset().0));
        }
        // An `ar` that cannot read bitcode writes an empty index.
        Ok(Some(entries).filter(|entries| !entries.is_empty()))
    }

    pub fn member_at(&self, offset: u64) -> Result<Member<'_>, LoadError> {
        let archive = ArchiveFile::parse(self.contents.bytes());
        self.read(archive.and_then(|archive| archive.member(ArchiveOffset(offset))))
    }

    pub fn is_thin_archive(&self) -> bool {
        (self.contents.bytes()).starts_with(&object::archive::THIN_MAGIC)
    }

    fn archive(&self) -> Result<Option<ArchiveFile<'_>>, LoadError> {
        let bytes = self.contents.bytes();
        if self.is_thin_archive() {
            return Err(self.bad("it is thin, and so does not hold its members"));
        }
        let is_archive = bytes.starts_with(&object::archive::MAGIC);
        let archive = is_archive.then(|| ArchiveFile::parse(bytes));
        archive.transpose().map_err(|error| self.bad(error))
    }

    fn read<'f>(
        &'f self,
        member: object::Result<ArchiveMember<'f>>,
    ) -> Result<Member<'f>, LoadError> {
        let member = member.map_err(|error| self.bad(error))?;
        let bytes = member.data(self.contents.bytes());
        Ok(Member {
            name: format!("{}({})", self.name, member.name().escape_ascii()),
            bytes: bytes.map_err(|error| self.bad(error))?,
        })
    }

    fn bad(&self, reason: impl ToString) -> LoadError {
        FileProblem::Archive(reason.to_string()).in_file(&self.name)
    }
}
