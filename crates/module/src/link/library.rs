//! One library: which member defines a symbol, each member handed out once.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::exports;
use crate::error::LoadError;
use crate::input::{self, InputFile, Member};
use crate::llvm::{Context, Module};

/// The first member that defines each symbol.
type Index<'f> = FxHashMap<Cow<'f, [u8]>, u64>;

pub struct OpenLibrary<'f, 'c> {
    pub file: &'f InputFile,
    pub is_runtime: bool,
    verify: bool,
    context: &'c Context,
    /// Made at the first question, since a small program asks the runtime none.
    index: OnceCell<Result<Index<'f>, LoadError>>,
    /// Members that were read to make an index; `None` for those already handed out.
    members: FxHashMap<u64, Option<Module<'c>>>,
}

impl<'f, 'c> OpenLibrary<'f, 'c> {
    pub fn new(
        context: &'c Context,
        file: &'f InputFile,
        is_runtime: bool,
        verify: bool,
    ) -> Result<Self, LoadError> {
        let mut library = Self {
            file,
            is_runtime,
            verify,
            context,
            index: OnceCell::new(),
            members: FxHashMap::default(),
        };
        if file.has_index()? {
            return Ok(library);
        }
        let mut index = Index::default();
        for (number, member) in (0..).zip(file.members()?) {
            let module = library.read(&member)?;
            for global in exports(&module) {
                let name = global.name_bytes().to_vec();
                index.entry(name.into()).or_insert(number);
            }
            library.members.insert(number, Some(module));
        }
        library.index = Ok(index).into();
        Ok(library)
    }

    fn member_with(&self, name: &[u8]) -> Option<u64> {
        let index = self.index.get_or_init(|| {
            let entries = self.file.index()?.unwrap_or_default().into_iter().rev();
            Ok(entries
                .map(|(name, member)| (name.into(), member))
                .collect())
        });
        index.as_ref().ok()?.get(name).copied()
    }

    /// Fails if an answer has rested on an index that could not be read.
    pub fn close(self) -> Result<(), LoadError> {
        self.index.into_inner().transpose().map(drop)
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.member_with(name).is_some()
    }

    /// The member that defines `name`, unless it was taken before.
    pub fn take_member(&mut self, name: &[u8]) -> Result<Option<Module<'c>>, LoadError> {
        let Some(member) = self.member_with(name) else {
            return Ok(None);
        };
        match self.members.insert(member, None) {
            Some(module) => Ok(module),
            None => self.read(&self.file.member_at(member)?).map(Some),
        }
    }

    fn read(&self, member: &Member) -> Result<Module<'c>, LoadError> {
        match self.is_runtime {
            true => input::read_trusted(self.context, member),
            false => input::read_untrusted(self.context, member, self.verify),
        }
    }
}
