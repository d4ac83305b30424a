//! A lowered module: code, data, and the side tables that tie them to the source.

use std::ops::Range;
use std::path::Path;

use index_vec::IndexVec;
use klee_basic::{BitVec, Width};
use serde::{Deserialize, Serialize};

use super::{
    Caveat, ConstId, DebugInfo, EdgeId, FileId, FunctionId, GlobalId, Inst, LandingPad, Pc, Scalar,
    SiteId,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Program {
    pub pointer_width: Width,
    /// Whether it is firmware for ARM or RISC-V, which passes variadic arguments in aligned slots.
    pub is_embedded: bool,
    pub address_space: AddressSpace,
    /// The code of all functions, one after the other.
    pub code: IndexVec<Pc, Inst>,
    /// The LLVM instruction that each element of `code` came from.
    pub code_sites: IndexVec<Pc, SiteId>,
    pub edges: IndexVec<EdgeId, Edge>,
    pub constants: IndexVec<ConstId, Constant>,
    /// The functions, in ascending order of address.
    pub functions: IndexVec<FunctionId, Function>,
    /// The variables, with a gap after each, and in ascending order of address if counted round
    /// from the heap.
    pub globals: IndexVec<GlobalId, Global>,
    pub sites: IndexVec<SiteId, Site>,
    pub files: IndexVec<FileId, SourceFile>,
    pub debug: DebugInfo,
    pub pruned: Vec<PrunedFunction>,
    /// The caveats that concern every path, from its start.
    pub caveats: Vec<Caveat>,
    /// The function at which a run starts. It takes up to three of argc, argv and envp, and runs
    /// the ifunc resolvers and global constructors, the entry function, and then the global
    /// destructors.
    pub entry: FunctionId,
    /// The module as text: the contents of `assembly.ll`.
    pub assembly: String,
}

/// Disjoint address ranges, none of which a native Linux process uses by default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddressSpace {
    pub functions: Range<u64>,
    /// Read-only variables. Unless one of the two is moved, this is the same range as `globals`.
    pub constants: Range<u64>,
    pub globals: Range<u64>,
    pub heap: Range<u64>,
    pub stack: Range<u64>,
}

/// A transfer of control. Counting edges gives instruction counts and both kinds of coverage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub target: Pc,
    /// The LLVM instructions that run once the edge is taken, up to and including the next
    /// call or terminator. Empty for an edge that only lowering made.
    pub sites: Range<SiteId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constant {
    pub bits: BitVec,
    pub kind: ConstantKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ConstantKind {
    Plain,
    /// A pointer, or an integer made from one, that came from this global.
    Pointer(GlobalId),
    /// The difference of two such pointers, which leads from one global to another.
    Distance {
        from: GlobalId,
        to: GlobalId,
    },
    /// `undef` and `poison` (zero), or a local's first value (bytes of [`UNINITIALISED_BYTE`]).
    Uninitialised,
}

/// What fresh stack and heap memory holds.
pub const UNINITIALISED_BYTE: u8 = 0xAB;

#[derive(Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Zero for a weak function that nothing defines; those come first.
    pub address: u64,
    /// One for each scalar of each parameter. Parameter `i` arrives in register `i`.
    pub params: Box<[Parameter]>,
    pub results: Box<[Scalar]>,
    pub is_variadic: bool,
    pub is_address_taken: bool,
    /// `None` for a declaration.
    pub body: Option<Body>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Empty if neither the IR nor the debug information names it.
    pub name: String,
    pub scalar: Scalar,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Body {
    pub entry: EdgeId,
    pub code: Range<Pc>,
    pub sites: Range<SiteId>,
    /// The line of `define` in the assembly.
    pub assembly_line: u32,
    /// Where the definition starts in the source.
    pub start: Option<Location>,
    /// The size of a frame. The parameters' registers are never written, so traces can show them.
    pub registers: u32,
    /// The registers of the variables that can hold a pointer, if they keep their values for the
    /// sake of the leak check. Any other register is then of no account once it is dead.
    pub pointer_variables: Option<Range<u32>>,
    /// Whether an optimiser may have speculated instructions here.
    pub is_optimised: bool,
    /// Whether the code comes from a runtime library and not from the user. Coverage and reports
    /// attribute code by this. How it runs is decided by `policy` alone.
    pub is_library: bool,
    pub policy: Policy,
    /// Whether the driver compiled it from a source, as for a build with sanitizers.
    pub is_from_source: bool,
    /// Whether that source exempts it from AddressSanitizer, with `no_sanitize`.
    pub is_unsanitized: bool,
    /// Whether it is a runtime function that reads past the terminator of a symbolic string, so as
    /// not to fork, and makes no use of what it finds there.
    pub reads_ahead: bool,
    /// The bytes of native stack that a call of it takes at least; 0 in a runtime library.
    pub frame_size: u32,
}

/// Which of the engine's checks and choices apply while a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// Whether its arithmetic is checked for undefined behaviour, and its `undef` is uninitialised.
    pub checks_undefined_behaviour: bool,
    /// Whether it may read a whole aligned word that ends past its object, whatever the checks.
    pub may_overread_words: bool,
    /// Whether its plain loads and stores are checked for data races.
    pub checks_races: bool,
    /// Whether the scheduler may switch threads in it when it does not block.
    pub is_preemptible: bool,
    /// Whether its frame and its variable-length arrays count against the native stack's limit.
    pub counts_stack: bool,
    /// Whether `--malloc-may-fail` applies to the allocations that it asks for.
    pub allocations_may_fail: bool,
    /// Whether a heap block is checked for leaks if this function is among its allocator's callers.
    pub checks_leaks: bool,
    /// Whether its `klee_get_value` is known to lose no behaviour, and so leaves a run complete.
    pub concretises_safely: bool,
    /// Whether it is known to call only functions whose address is taken, even through a bad pointer.
    pub has_trusted_calls: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_constant: bool,
    pub is_thread_local: bool,
    /// `None` for a variable that the module only declares.
    pub initialiser: Option<Initialiser>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Initialiser {
    /// Runs of bytes by ascending offset; the rest is zero.
    pub runs: Vec<(u64, Vec<u8>)>,
    /// The offsets at which `runs` hold a pointer that came from a global.
    pub pointers: Vec<(u64, GlobalId)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Site {
    pub function: FunctionId,
    /// The instruction's line in [`Program::assembly`], counted from 1.
    pub assembly_line: u32,
    pub location: Option<Location>,
    /// False for an `unreachable` after a call that never returns, which coverage leaves out.
    pub is_coverable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub directory: String,
}

impl SourceFile {
    /// Whether it is a header of the system or the compiler, whose code is not the user's own.
    pub fn is_system_header(&self) -> bool {
        let path = Path::new(&self.directory).join(&self.name);
        let roots = [
            "/usr/include",
            "/usr/local/include",
            "/usr/lib",
            "/usr/bin/../lib",
            // Rust's std and the crates that it is built from.
            "/rustc",
            "/rust/deps",
        ];
        roots.iter().any(|root| path.starts_with(root))
            || self.name.contains("include/c++/")
            || path.ends_with("klee/klee.h")
    }
}

/// A function of the user's that loading dropped, since nothing leads to it from the entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrunedFunction {
    pub name: String,
    pub file: SourceFile,
    /// The lines of `file` at which it has code, in order.
    pub lines: Vec<u32>,
    /// The line of each of its branches, and how many sides that has.
    pub branches: Vec<(u32, usize)>,
}

impl Program {
    pub fn site_at(&self, pc: Pc) -> &Site {
        &self.sites[self.code_sites[pc]]
    }

    /// Where an exception lands that comes out of the call at `pc`.
    pub fn landing_pad_of(&self, pc: Pc) -> Option<(EdgeId, &LandingPad)> {
        let Inst::Call(call) = self.code.get(pc)? else {
            return None;
        };
        let edge = call.unwind?;
        match &self.code[self.edges[edge].target] {
            Inst::LandingPad(pad) => Some((edge, pad)),
            _ => unreachable!("an unwind edge leads to a landing pad"),
        }
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.position(|function| function.name == name)
    }

    pub fn function_at(&self, address: u64) -> Option<FunctionId> {
        let found = self
            .functions
            .binary_search_by_key(&address, |function| function.address);
        found.ok().filter(|_| address != 0)
    }
}

pub fn each_site(sites: &Range<SiteId>) -> impl Iterator<Item = SiteId> + use<> {
    (sites.start.raw()..sites.end.raw()).map(SiteId::from_raw)
}
