//! One library: which member defines a symbol, each member handed out once.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::exports;
use crate::error::LoadError;
use crate::input::{self, InputFile, Member};
use crate::llvm::{Context, Module};

pub struct OpenLibrary<'f, 'c> {
    pub file: &'f InputFile,
    pub is_runtime: bool,
    verify: bool,
    context: &'c Context,
    /// The first member that defines each symbol.
    index: FxHashMap<Cow<'f, [u8]>, u64>,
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
            index: FxHashMap::default(),
            members: FxHashMap::default(),
        };
        if let Some(entries) = file.index()? {
            let entries = entries.into_iter().rev();
            library.index = entries
                .map(|(name, member)| (name.into(), member))
                .collect();
            return Ok(library);
        }
        for (number, member) in (0..).zip(file.members()?) {
            let module = library.read(&member)?;
            for global in exports(&module) {
                let name = global.name_bytes().to_vec();
                library.index.entry(name.into()).or_insert(number);
            }
            library.members.insert(number, Some(module));
        }
        Ok(library)
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.index.contains_key(name)
    }

    /// The member that defines `name`, unless it was taken before.
    pub fn take_member(&mut self, name: &[u8]) -> Result<Option<Module<'c>>, LoadError> {
        let Some(&member) = self.index.get(name) else {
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
