//! Reads the members of rlibs, and keeps each as bitcode of our own LLVM for the next link.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_128;

use super::shims;
use crate::error::{FileProblem, LoadError};
use crate::input::{self, InputFile, Member};
use crate::link::exports;
use crate::llvm::{Context, Module};

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";

#[derive(Clone, Debug)]
pub struct RustInput {
    pub path: PathBuf,
    /// The directory that keeps the file's members in translated form, if one does.
    pub cache: Option<PathBuf>,
}

pub struct Archive<'a> {
    file: &'a InputFile,
    pub input: &'a RustInput,
    index: FxHashMap<Cow<'a, [u8]>, Place>,
    taken: FxHashSet<Place>,
}

/// Where a member is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Offset(u64),
    Position(usize),
}

impl<'a> Archive<'a> {
    pub fn new(
        context: &Context,
        file: &'a InputFile,
        input: &'a RustInput,
    ) -> Result<Self, LoadError> {
        let mut index = FxHashMap::default();
        // rustc indexes an rlib. Another archive's `ar` may have left out bitcode that it cannot read.
        if input.path.extension().is_none_or(|suffix| suffix != "rlib") {
            for (position, member) in file.members()?.iter().enumerate().rev() {
                if member.bytes.starts_with(BITCODE_MAGIC) {
                    let module = input::read_trusted(context, member)?;
                    let names = exports(&module).map(|it| it.name_bytes().to_vec().into());
                    index.extend(names.map(|name| (name, Place::Position(position))));
                }
            }
        }
        for (name, offset) in file.index()?.into_iter().flatten() {
            index.entry(name.into()).or_insert(Place::Offset(offset));
        }
        Ok(Self {
            file,
            input,
            index,
            taken: FxHashSet::default(),
        })
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.index.contains_key(name)
    }

    /// The member that defines `name`, unless it was taken before.
    pub fn take(&mut self, name: &[u8]) -> Result<Option<Member<'a>>, LoadError> {
        let place = self.index.get(name).filter(|it| self.taken.insert(**it));
        let member = |place: &Place| match *place {
            Place::Offset(offset) => self.file.member_at(offset),
            Place::Position(position) => Ok(self.file.members()?.swap_remove(position)),
        };
        place.map(member).transpose()
    }
}

pub struct Reader<'a, 'c> {
    pub context: &'c Context,
    pub llvm_library: Option<&'a Path>,
}

impl<'c> Reader<'_, 'c> {
    /// Gives `None` for a member without bitcode, whose symbols then stay undefined.
    pub fn read(&self, member: &Member, of: &RustInput) -> Result<Option<Module<'c>>, LoadError> {
        let Some(bytes) = bitcode_in(member.bytes) else {
            return Ok(None);
        };
        let name = &member.name;
        let key = format!("{:032x}.bc", xxh3_128(bytes));
        let kept = of.cache.as_ref().map(|cache| cache.join(key));
        // A damaged file is made again.
        if let Some(bitcode) = kept.as_ref().and_then(|kept| fs::read(kept).ok())
            && let Ok(module) = self.context.parse_bitcode_lazily(&bitcode, name)
        {
            return Ok(Some(module));
        }
        let original = Member {
            name: name.clone(),
            bytes,
        };
        let mut module = input::read_compiled(self.context, &original, self.llvm_library)?;
        let is_precompiled = member.bytes.starts_with(b"\x7FELF");
        shims::install(&module, is_precompiled);
        if let Some(kept) = kept {
            // Without its types and variables, std is read several times faster.
            if is_precompiled {
                (module.run_passes("strip-nonlinetable-debuginfo", false))
                    .map_err(LoadError::Transform)?;
            }
            let unwritable = |error| format!("cannot write {}: {error}", kept.display());
            keep(&kept, &module.to_bitcode())
                .map_err(|error| FileProblem::Unreadable(unwritable(error)).in_file(name))?;
        }
        Ok(Some(module))
    }
}

/// The objects of std are native code, with their bitcode in a section.
fn bitcode_in(bytes: &[u8]) -> Option<&[u8]> {
    if bytes.starts_with(BITCODE_MAGIC) {
        return Some(bytes);
    }
    let file = object::File::parse(bytes).ok()?;
    let bitcode = file.section_by_name(".llvmbc")?.data().ok();
    bitcode.filter(|bitcode| !bitcode.is_empty())
}

/// Several links may write the same file at once, so it appears whole or not at all.
fn keep(path: &Path, bitcode: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let draft = path.with_extension(std::process::id().to_string());
    fs::write(&draft, bitcode)?;
    fs::rename(&draft, path)
}
