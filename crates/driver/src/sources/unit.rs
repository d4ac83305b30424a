//! One file of the program, and the flags that decide what it means.
//!
//! Invariant: the bitcode, the sanitized build and the exported suite all start from these flags.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use klee_module::{Format, InputFile};
use memchr::memmem;

use crate::clang::Clang;
use crate::files;

/// Old C that gcc 12 accepts with a warning, and clang 16 and later only if told to.
const LENIENCE: [&str; 4] = [
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
];

/// Under AddressSanitizer, libstdc++ marks the spare capacity of its vectors only if asked to.
const MARK_VECTORS: &str = "-D_GLIBCXX_SANITIZE_VECTOR";

/// The types that are built into gcc, and that glibc's headers define for other compilers.
const GCC_FLOATS: [(&str, &str); 5] = [
    ("_Float32", "float"),
    ("_Float64", "double"),
    ("_Float32x", "double"),
    ("_Float64x", "long double"),
    ("_Float128", "__float128"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    Cxx,
    /// Bitcode, textual IR or an archive of bitcode, which is linked as it is.
    Bitcode,
}

impl Language {
    pub fn of(file: &Path) -> Option<Self> {
        Some(match file.extension()?.to_str()? {
            "c" => Self::C,
            "i" => Self::PreprocessedC,
            "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP" | "ii" => Self::Cxx,
            "bc" | "ll" | "bca" => Self::Bitcode,
            "o" | "a" if holds_bitcode(file) => Self::Bitcode,
            _ => return None,
        })
    }
}

/// Whether an object or archive is bitcode throughout, as after a build with `-flto`. A thin
/// archive counts too, so that it is refused with the reason.
fn holds_bitcode(path: &Path) -> bool {
    let Some(Ok(file)) = path.is_file().then(|| InputFile::open(path)) else {
        return false;
    };
    if file.is_thin_archive() {
        return true;
    }
    let members = file.members().unwrap_or_default();
    let mut formats = members.iter().map(|member| member.format());
    !members.is_empty() && formats.all(|format| matches!(format, Ok(Format::Bitcode { .. })))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// The absolute path of the directory in which the compiler runs.
    pub directory: PathBuf,
    pub file: PathBuf,
    pub language: Language,
    /// A flag that takes a path is followed by it as a word of its own.
    pub flags: Vec<OsString>,
    /// The file after preprocessing, if clang is to compile that in its place.
    pub expanded: Option<PathBuf>,
}

impl Unit {
    pub fn path(&self) -> PathBuf {
        files::resolve(&self.directory.join(&self.file))
    }

    pub fn with_expanded_text(&self, text: PathBuf) -> Self {
        Self {
            expanded: Some(text),
            ..self.clone()
        }
    }

    /// Adds those of `flags` that suit this unit's language.
    pub fn add_flags(&mut self, flags: &[OsString]) {
        let is_cxx = self.language == Language::Cxx;
        let suits = |flag: &&OsString| match flag.as_bytes().strip_prefix(b"-std=") {
            Some(standard) => standard.contains(&b'+') == is_cxx,
            None => true,
        };
        self.flags.extend(flags.iter().filter(suits).cloned());
    }

    /// Compiles the file into `output`. What is in `defaults` gives way to the unit's own flags.
    pub(crate) fn command(&self, clang: &Clang, defaults: &[OsString], output: &Path) -> Command {
        let mut command = clang.command();
        command.current_dir(&self.directory).args(defaults);
        match self.language {
            Language::C => command.args(["-x", "c"]).args(LENIENCE),
            Language::PreprocessedC => command.args(LENIENCE).args(self.flags_for_gcc_output()),
            Language::Cxx => command.args(["-x", "c++", "-stdlib=libc++", MARK_VECTORS]),
            Language::Bitcode => &mut command,
        };
        if self.language != Language::Bitcode {
            command.args(["-Wno-unknown-warning-option", "-Wno-error=return-mismatch"]);
        }
        if let Some(text) = &self.expanded {
            let is_cxx = self.language == Language::Cxx;
            let flags = self.flags.iter().enumerate().filter(|&(at, flag)| {
                let is_included = |flag: &OsString| flag == "-include" || flag == "-imacros";
                !is_included(flag) && !self.flags[..at].last().is_some_and(is_included)
            });
            command
                .args(flags.map(|(_, flag)| flag))
                .args(["-w", "-c", "-o"])
                .arg(output);
            command
                .args([
                    "-x",
                    if is_cxx {
                        "c++-cpp-output"
                    } else {
                        "cpp-output"
                    },
                ])
                .arg(text);
            return command;
        }
        let mut flags = self.flags.iter();
        while let Some(flag) = flags.next() {
            // For a plain `-include`, clang prefers the build's precompiled form of the header,
            // which was made with other flags or by another compiler.
            match flags.as_slice().first().filter(|_| flag == "-include") {
                Some(_) => command
                    .args(["-Xclang", "-include", "-Xclang"])
                    .args(flags.next()),
                None => command.arg(flag),
            };
        }
        command.arg("-c").arg("-o").arg(output);
        match self.file.as_os_str().as_bytes().first() {
            // Neither a flag nor a response file.
            Some(b'-' | b'@') => command.arg(Path::new(".").join(&self.file)),
            _ => command.arg(&self.file),
        };
        command
    }

    /// Headers that were expanded for gcc hold things that only gcc knows, so the text is
    /// preprocessed once more, with no macros but those that mend it.
    fn flags_for_gcc_output(&self) -> Vec<String> {
        let text = fs::read(self.path()).unwrap_or_default();
        let is_built_in = |(name, _): &&(&str, &str)| {
            memmem::find(&text, format!(" {name};").as_bytes()).is_none()
        };
        let floats = GCC_FLOATS.iter().filter(is_built_in);
        let fixed = ["-x", "c", "-undef", "-w", "-D__malloc__(...)=__malloc__"];
        (fixed.into_iter().map(String::from))
            .chain(floats.map(|(name, meaning)| format!("-D{name}={meaning}")))
            .collect()
    }
}
