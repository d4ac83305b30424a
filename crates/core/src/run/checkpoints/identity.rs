//! What a checkpoint belongs to: a module, the settings that give it its meaning, and an engine.
//!
//! Invariant: the module is read before it is loaded and kept, since the user may build another
//! while the run goes on. Everything else is worked out only if a checkpoint is written or read.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use klee_checkpoint::{Digest, Header, Invocation, digest};
use klee_ir::Program;
use klee_module::LoadConfig;

use crate::config::{Config, LibraryConfig};

/// The name of the one setting that a resumed run takes over, whatever its options are.
pub(super) const FEW_VALUES: &str = "splitting on few values";

pub(crate) struct Identity {
    /// The content of its file.
    pub module: Vec<u8>,
    libraries: Vec<u64>,
    /// How to load the module, as the user gave it, before the engine added its own parts.
    loading: LoadConfig,
    directory: PathBuf,
}

impl Identity {
    /// Gives the run's identity, or `None` if the module is no file that can be read twice.
    pub fn of(config: &Config) -> Option<Self> {
        let input = &config.module.input;
        if input.as_os_str() == "-" || !input.is_file() {
            return None;
        }
        let libraries = config.module.libraries.iter();
        let libraries = libraries.filter(|library| library.path.is_file());
        Some(Self {
            module: fs::read(input).ok()?,
            libraries: libraries
                .map(|library| digest(&fs::read(&library.path).unwrap_or_default()))
                .collect(),
            loading: config.module.clone(),
            directory: std::env::current_dir().unwrap_or_default(),
        })
    }

    pub fn module_digest(&self) -> u64 {
        let mut all = Digest::new();
        all.update(&self.module);
        for library in &self.libraries {
            all.update(&library.to_le_bytes());
        }
        all.digest()
    }

    pub fn semantics(&self, config: &Config) -> BTreeMap<String, String> {
        let loading = LoadConfig {
            input: PathBuf::new(),
            made_for: None,
            libraries: Vec::new(),
            keep_bitcode: false,
            disable_verify: false,
            verify_each: false,
            ..self.loading.clone()
        };
        let libraries = LibraryConfig {
            directory: None,
            ..config.libraries.clone()
        };
        let others: [(&str, &dyn Debug); 5] = [
            (
                "arguments",
                &config.process.arguments.get(1..).unwrap_or_default(),
            ),
            ("external calls", &config.external.policy),
            ("merging", &config.search.merge),
            (FEW_VALUES, &config.splits_few_values()),
            ("replayed path", &config.replay.path_file),
        ];
        let others = others.map(|(name, value)| (name.to_owned(), format!("{value:?}")));
        let groups: [&dyn Debug; 3] = [&config.semantics, &loading, &libraries];
        // The companions are part of the program, whose digest is compared.
        let settings = groups.into_iter().flat_map(fields);
        let settings = settings.filter(|(name, _)| name != "companions");
        let settings = settings.filter(|(name, _)| name != "aim" || !loading.aim.is_empty());
        let commutes = config.semantics.commutes_floats;
        let settings = settings.filter(|(name, _)| name != "commutes floats" || commutes);
        settings.chain(others).collect()
    }

    /// Leaves the environment out, since what may be saved of it grows during the run.
    pub fn header(&self, config: &Config, program: &Program) -> Header {
        Header {
            module: self.module_digest(),
            engine: engine_digest(program),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            semantics: self.semantics(config),
            invocation: Invocation {
                directory: self.directory.clone().into(),
                command: config.checkpoints.command.clone(),
                arguments: config.process.arguments.clone(),
                sources: match &config.process.first_run {
                    Some(first) => first.sources.clone(),
                    None => config.checkpoints.sources.clone(),
                },
                ..Invocation::default()
            },
            is_part: false,
            emits_all_errors: config.output.emit_all_errors,
        }
    }
}

/// The names and values of a structure's fields. Going by its debug form covers future ones too.
fn fields(group: &dyn Debug) -> Vec<(String, String)> {
    let mut fields: Vec<(String, String)> = Vec::new();
    let text = format!("{group:#?}");
    for line in text.lines().filter_map(|line| line.strip_prefix("    ")) {
        match (line.split_once(": "), fields.last_mut()) {
            (Some((name, value)), _) if !line.starts_with(' ') => {
                fields.push((name.replace('_', " "), value.to_owned()));
            }
            (_, Some((_, value))) => *value += line.trim(),
            (_, None) => {}
        }
    }
    for (_, value) in &mut fields {
        *value = value.trim_end_matches(',').replace(",)", ")");
    }
    fields
}

/// Two engines with the same digest ask the same questions of the same instructions.
fn engine_digest(program: &Program) -> u64 {
    let mut all = Digest::new();
    all.update(env!("CARGO_PKG_VERSION").as_bytes());
    all.update(&build_id().unwrap_or_default());
    let names_the_file =
        |line: &str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
    let mut assembly = program.assembly.as_str();
    while let Some((line, rest)) = assembly.split_once('\n')
        && names_the_file(line)
    {
        assembly = rest;
    }
    all.update(assembly.as_bytes());
    all.digest()
}

/// The linker's hash of this executable, or failing that a hash of its file.
fn build_id() -> Option<Vec<u8>> {
    const NOTE: &[u8] = b"\x03\0\0\0GNU\0";
    /// The notes follow the ELF headers.
    const SEARCHED_BYTES: u64 = 8192;
    let (mut file, mut content) = (File::open("/proc/self/exe").ok()?, Vec::new());
    (&mut file)
        .take(SEARCHED_BYTES)
        .read_to_end(&mut content)
        .ok()?;
    let noted = |start: usize| {
        let length = u32::from_le_bytes(*content[..start].last_chunk()?) as usize;
        Some(content[start + NOTE.len()..].get(..length)?.to_vec())
    };
    let start = content.windows(NOTE.len()).position(|bytes| bytes == NOTE);
    start.and_then(noted).or_else(|| {
        file.read_to_end(&mut content).ok()?;
        Some(digest(&content).to_le_bytes().to_vec())
    })
}
