//! Ties each LLVM instruction to its source position and to its line in the assembly.

use std::ops::Range;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::LoadConfig;
use crate::llvm::{DebugFile, DebugLocation, Opcode, RUNTIME_ATTRIBUTE, Value};
use klee_ir::{FileId, FunctionId, Location, Site, SiteId, SourceFile};

#[derive(Default)]
pub struct Sites {
    pub sites: IndexVec<SiteId, Site>,
    pub files: IndexVec<FileId, SourceFile>,
    pub functions: IndexVec<FunctionId, FunctionSites>,
    file_ids: FxHashMap<DebugFile, FileId>,
    files_by_name: FxHashMap<SourceFile, FileId>,
}

pub struct FunctionSites {
    /// One for each instruction, in the module's order.
    pub sites: Range<SiteId>,
    pub assembly_line: u32,
    pub start: Option<Location>,
    pub parameter_names: Vec<String>,
}

/// `functions` lists the definitions in the order in which `assembly` shows them.
pub fn collect(
    functions: &IndexVec<FunctionId, Value>,
    assembly: &str,
    config: &LoadConfig,
) -> Sites {
    let mut table = Sites::default();
    let described_parameters = match config.source_parameter_names {
        true => described_parameters(assembly),
        false => FxHashMap::default(),
    };
    let mut lines = (1..).zip(assembly.lines());
    let mut next_line =
        |wanted: fn(&str) -> bool| lines.find(|(_, line)| wanted(line)).unwrap_or((0, ""));
    for (id, &function) in functions.iter_enumerated() {
        let start = table.sites.next_idx();
        let (assembly_line, header) = match function.is_declaration() {
            true => (0, ""),
            false => next_line(|line| line.starts_with("define ")),
        };
        let fallback = function.function_location();
        let is_synthesised = function.name_bytes().starts_with(b"__klee_")
            && fallback.is_none()
            && function.has_attribute(RUNTIME_ATTRIBUTE);
        let mut previous: Option<Value> = None;
        for instruction in function.instructions() {
            let is_past_the_end = instruction.opcode() == Some(Opcode::LLVMUnreachable)
                && previous.is_some_and(|call| {
                    call.opcode() == Some(Opcode::LLVMCall) && call.call_has_attribute("noreturn")
                });
            let location = instruction
                .location()
                .or(fallback)
                .map(|location| table.locate(location));
            table.sites.push(Site {
                function: id,
                assembly_line: next_line(starts_instruction).0,
                location,
                is_coverable: !is_past_the_end && !is_synthesised,
            });
            previous = Some(instruction);
        }
        let subprogram = field(header, " !dbg ", ' ');
        let described = subprogram.and_then(|subprogram| described_parameters.get(subprogram));
        let location = fallback.map(|location| table.locate(location));
        table.functions.push(FunctionSites {
            start: location,
            sites: start..table.sites.next_idx(),
            assembly_line,
            parameter_names: parameter_names(function, described.map_or(&[], Vec::as_slice)),
        });
    }
    table
}

/// Debug records, cases and clauses are indented further, and `]` closes a `switch`.
fn starts_instruction(line: &str) -> bool {
    line.strip_prefix("  ")
        .is_some_and(|rest| !rest.starts_with([' ', ']', ';']))
}

impl Sites {
    fn locate(&mut self, DebugLocation { file, line, column }: DebugLocation) -> Location {
        let file = *self.file_ids.entry(file).or_insert_with(|| {
            let source = SourceFile {
                name: file.name(),
                directory: file.directory(),
            };
            *self
                .files_by_name
                .entry(source.clone())
                .or_insert_with(|| self.files.push(source))
        });
        Location { file, line, column }
    }
}

fn field<'a>(line: &'a str, key: &str, end: char) -> Option<&'a str> {
    line.split_once(key)?.1.split(end).next()
}

/// For each subprogram, the numbers and names of its parameters. The C API cannot reach them.
fn described_parameters(assembly: &str) -> FxHashMap<&str, Vec<(usize, &str)>> {
    let mut subprograms: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for rest in assembly.split(" = !DILocalVariable(").skip(1) {
        let line = rest.lines().next().unwrap_or_default();
        let number = field(line, "arg: ", ',').and_then(|number| number.parse().ok());
        if let (Some(number), Some(scope)) = (number, field(line, "scope: ", ',')) {
            let name = field(line, "name: \"", '"').unwrap_or_default();
            subprograms.entry(scope).or_default().push((number, name));
        }
    }
    subprograms
}

fn parameter_names(function: Value, described: &[(usize, &str)]) -> Vec<String> {
    let mut names: Vec<_> = function
        .parameters()
        .map(|parameter| parameter.name().into_owned())
        .collect();
    // The numbers are the source's, which the calling convention may have changed.
    if described.iter().map(|&(number, _)| number).max() == Some(names.len()) {
        for &(number, name) in described {
            if let Some(slot) = names
                .get_mut(number.wrapping_sub(1))
                .filter(|slot| slot.is_empty())
            {
                name.clone_into(slot);
            }
        }
    }
    names
}
