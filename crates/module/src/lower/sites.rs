//! Ties each LLVM instruction to its source position and to its line in the assembly.

use std::ops::Range;
use std::path::Path;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{DebugFile, DebugLocation, Opcode, RUNTIME_ATTRIBUTE, Value};
use crate::{Messages, SourceLines};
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
}

/// `functions` lists the definitions in the order in which `assembly` shows them.
pub fn collect(
    functions: &IndexVec<FunctionId, Value>,
    assembly: &str,
    messages: &mut Messages,
) -> Sites {
    let mut table = Sites::default();
    let mut lines = (1..).zip(assembly.lines());
    for (id, &function) in functions.iter_enumerated() {
        let start = table.sites.next_idx();
        // LLVM's API does not tell where it has printed something, so the text has to.
        let mut assembly_line = 0;
        let mut instruction_lines = Vec::new();
        if !function.is_declaration() {
            let header = lines.find(|(_, line)| line.starts_with("define "));
            assembly_line = header.map_or(0, |(number, _)| number);
            let body = lines.by_ref().take_while(|(_, line)| *line != "}");
            let instructions = body.filter(|(_, line)| starts_instruction(line));
            instruction_lines.extend(instructions.map(|(number, _)| number));
        }
        let fallback = function.function_location();
        let is_synthesised = function.name_bytes().starts_with(b"__klee_")
            && fallback.is_none()
            && function.has_attribute(RUNTIME_ATTRIBUTE);
        let mut previous: Option<Value> = None;
        for (index, instruction) in function.instructions().enumerate() {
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
                assembly_line: instruction_lines
                    .get(index)
                    .copied()
                    .unwrap_or(assembly_line),
                location,
                is_coverable: !is_past_the_end && !is_synthesised,
            });
            previous = Some(instruction);
        }
        if instruction_lines.len() != table.sites.len() - start.index() {
            messages.warnings.push(format!(
                "cannot find the instructions of {} in assembly.ll; reports may give wrong lines of it",
                function.name()
            ));
        }
        let location = fallback.map(|location| table.locate(location));
        table.functions.push(FunctionSites {
            start: location,
            sites: start..table.sites.next_idx(),
            assembly_line,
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
    /// The instructions on one of `lines` that follow one of another line.
    pub fn starts_of(&self, lines: &SourceLines) -> FxHashSet<SiteId> {
        if lines.is_empty() {
            return FxHashSet::default();
        }
        let wanted = Vec::from_iter(self.files.iter().map(|file| {
            let path = Path::new(&file.directory).join(&file.name);
            lines.get(&path.canonicalize().ok()?)
        }));
        let (mut starts, mut previous) = (FxHashSet::default(), None);
        for (id, site) in self.sites.iter_enumerated() {
            let here = site.location.map(|at| (at.file, at.line));
            if std::mem::replace(&mut previous, here) != here
                && let Some((file, line)) = here
                && wanted[file.index()].is_some_and(|lines| lines.contains(&line))
            {
                starts.insert(id);
            }
        }
        starts
    }

    fn locate(&mut self, DebugLocation { file, line, column }: DebugLocation) -> Location {
        let file = *self.file_ids.entry(file).or_insert_with(|| {
            let source = file.to_source_file();
            *self
                .files_by_name
                .entry(source.clone())
                .or_insert_with(|| self.files.push(source))
        });
        Location { file, line, column }
    }
}
