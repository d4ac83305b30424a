//! Where an instruction is in the source, and which line of the user's it is reported at.
//!
//! Invariant: the runtime libraries and the system's headers are never blamed if a line of the
//! user's led there, whether they were called or inlined.

use klee_ir::{FunctionId, Pc, Position};
use klee_memory::Thread;

use super::Image;

/// A mangled symbol or type as it is written in C++ or Rust; anything else as it is.
pub(crate) fn demangle(name: &str) -> String {
    // Rust's older scheme is that of C++, so only its own is recognised.
    if let Some(Ok(symbol)) = name
        .starts_with("_R")
        .then(|| rustc_demangle::try_demangle(name))
    {
        return format!("{symbol:#}");
    }
    let symbol = cpp_demangle::Symbol::new(name).ok();
    symbol
        .and_then(|symbol| symbol.demangle().ok())
        .unwrap_or_else(|| name.to_owned())
}

impl Image {
    /// The innermost instruction of the user's own code that the path is at.
    pub fn user_pc(&self, thread: &Thread) -> Pc {
        let is_users = |function: FunctionId| {
            function != self.program.entry
                && self.program.functions[function]
                    .body
                    .as_ref()
                    .is_some_and(|body| !body.is_library)
        };
        thread
            .positions()
            .find(|(frame, _)| is_users(frame.function))
            .map_or(thread.pc, |(_, pc)| pc)
    }

    /// The call that allocates or frees a block: [`Self::user_pc`], but past Rust's std too.
    pub fn allocating_pc(&self, thread: &Thread) -> Pc {
        let pc = self.user_pc(thread);
        match self.is_in_header(pc) && self.function_name(pc).starts_with("_R") {
            true => self.own_pc(thread),
            false => pc,
        }
    }

    /// `FILE:LINE`, if there is debug information.
    pub fn source_line(&self, pc: Pc) -> Option<String> {
        let location = self.program.site_at(pc).location?;
        Some(format!(
            "{}:{}",
            self.program.files[location.file].name, location.line
        ))
    }

    /// `FILE:LINE`, or else the function.
    pub fn position(&self, pc: Pc) -> String {
        self.source_line(pc)
            .unwrap_or_else(|| format!("{}()", self.function_name(pc)))
    }

    /// The instruction as `assembly.ll` has it.
    pub fn assembly_line(&self, pc: Pc) -> &str {
        let number = self.program.site_at(pc).assembly_line as usize;
        self.program
            .assembly
            .lines()
            .nth(number.saturating_sub(1))
            .unwrap_or_default()
    }

    pub fn function_name(&self, pc: Pc) -> &str {
        &self.program.functions[self.program.site_at(pc).function].name
    }

    pub fn is_in_runtime(&self, pc: Pc) -> bool {
        let function = self.program.site_at(pc).function;
        let body = self.program.functions[function].body.as_ref();
        function == self.program.entry || body.is_none_or(|body| body.is_library)
    }

    pub fn is_in_header(&self, pc: Pc) -> bool {
        let site = self.program.site_at(pc);
        // Rust's std comes optimised, so many of its instructions have no line.
        let location = site.location.or_else(|| {
            let function = &self.program.functions[site.function];
            let body = function.body.as_ref()?;
            body.start.filter(|_| function.name.starts_with("_R"))
        });
        location.is_some_and(|at| !self.is_own_file[at.file])
    }

    /// Where the user's code calls the system header's function that was inlined at `pc`.
    pub fn inlined_from(&self, pc: Pc) -> Option<Position> {
        if self.is_in_runtime(pc) || !self.is_in_header(pc) {
            return None;
        }
        // Reading the debug information is slow, and only an optimiser inlines the user's code
        // into a header's function.
        let function = &self.program.functions[self.program.site_at(pc).function];
        let body = function.body.as_ref()?;
        if !body.is_optimised && body.start.is_some_and(|at| !self.is_own_file[at.file]) {
            return None;
        }
        let frames = self.program.source_frames(self.program.code_sites[pc]);
        let mut positions = frames.into_iter().map(|frame| frame.position);
        positions.find(|at| at.line != 0 && !at.file.is_system_header())
    }

    pub fn has_own_line(&self, pc: Pc) -> bool {
        !self.is_in_runtime(pc) && (!self.is_in_header(pc) || self.inlined_from(pc).is_some())
    }

    /// Like [`Self::user_pc`], but it also passes over the functions of system headers.
    pub fn own_pc(&self, thread: &Thread) -> Pc {
        let mut pcs = thread.positions().map(|(_, pc)| pc);
        (pcs.find(|pc| self.has_own_line(*pc))).unwrap_or_else(|| self.user_pc(thread))
    }

    /// The user's file and line at `pc`, or else whichever it has.
    pub fn own_line(&self, pc: Pc) -> Option<(String, u32)> {
        let inlined = self.inlined_from(pc).map(|at| (at.file.name, at.line));
        inlined.or_else(|| {
            let location = self.program.site_at(pc).location?;
            Some((
                self.program.files[location.file].name.clone(),
                location.line,
            ))
        })
    }

    /// Gives [`Self::own_line`] as `FILE:LINE`, or the function's name if there is no line.
    pub fn own_position(&self, pc: Pc) -> String {
        let line = self.own_line(pc);
        line.map_or_else(
            || self.position(pc),
            |(file, line)| format!("{file}:{line}"),
        )
    }

    /// Whether the instruction has a line in a source of the user's.
    pub fn is_own_code(&self, pc: Pc) -> bool {
        let site = self.program.site_at(pc);
        let body = self.program.functions[site.function].body.as_ref();
        body.is_some_and(|body| !body.is_library)
            && site.location.is_some_and(|at| self.is_own_file[at.file])
    }
}
