//! Loads, links and lowers LLVM modules into the engine's own register IR.
//!
//! Invariant: this is the only crate that sees LLVM. An [`Program`] holds no LLVM handle.
//!
//! The modules stand in layers, the lowest first. None names a module of a later layer.

// Plain data, and the fence around LLVM.
mod config;
mod dwarf;
mod llvm;

// What the steps share.
mod error;
mod lists;
mod merge;

// The first step and the last: files to a module, and a module to the register IR.
mod input;
mod lower;

// Linking, which has to know what lowering will call.
mod link;

// What a harness is made from.
pub mod interface;

// Changes to a linked module.
pub mod combine;
mod prepare;
pub mod rust;

use klee_ir::{Program, PrunedFunction};

pub use config::{
    Companion, CompanionKind, Library, LoadConfig, RegionStarts, Replaceable, SourceLines,
    SwitchType,
};
pub use error::{FileProblem, LoadError};
pub use input::{Architecture, Format, InputFile, Member};
pub use llvm::SOURCE_ATTRIBUTE;
pub use lower::is_reported_as_error;

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Loaded {
    pub program: Program,
    /// Warnings for the user, each without the `KLEE: WARNING: ` in front.
    pub warnings: Vec<String>,
    /// Notes for the user, each without the `KLEE: ` in front.
    pub notes: Vec<String>,
    /// The final module, if [`LoadConfig::keep_bitcode`] asks for it.
    pub bitcode: Option<Vec<u8>>,
}

/// What loading has to tell the user besides errors.
#[derive(Default)]
struct Messages {
    pruned: Vec<PrunedFunction>,
    /// The module-level assembly, which linking removes.
    assembly: String,
    warnings: Vec<String>,
    notes: Vec<String>,
}

/// Reads the program, links what it needs from the libraries, and lowers the result.
pub fn load(config: &LoadConfig) -> Result<Loaded, LoadError> {
    load_with(&mut config.clone(), |_, _| Ok(()))
}

/// Loads as [`load`] does, but `complete` may add to the configuration once the program's target is known.
pub fn load_with<E: From<LoadError>>(
    config: &mut LoadConfig,
    complete: impl FnOnce(&mut LoadConfig, Architecture) -> Result<(), E>,
) -> Result<Loaded, E> {
    if config.entry_point.is_empty() {
        return Err(LoadError::EmptyEntryPoint.into());
    }
    let mut messages = Messages::default();
    let context = input::context_for(&[&config.input]);
    let mut module = input::read_program(&context, config, &mut messages)?;
    complete(config, Architecture::of(&module))?;
    let config = &*config;
    link::add_companions(&mut module, config)?;
    prepare::before_linking(&mut module, config)?;
    let aliases = prepare::parse_function_aliases(&config.function_aliases)?;
    let roots = std::iter::once(&config.entry_point)
        .chain(&config.keep)
        .chain(aliases.iter().map(|alias| &alias.replacement));
    link::link_libraries(&mut module, roots, config, &mut messages)?;
    let entry = prepare::prepare(&mut module, &aliases, config, &mut messages)?;
    let bitcode = config.keep_bitcode.then(|| module.to_bitcode());
    let mut program = lower::lower(&module, entry, config, &mut messages)?;
    program.pruned = messages.pruned;
    Ok(Loaded {
        program,
        warnings: [context.take_warnings(), messages.warnings].concat(),
        notes: messages.notes,
        bitcode,
    })
}
