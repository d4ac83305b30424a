//! Lowers the final module to the register IR.
//!
//! Invariant: lowering takes time linear in the module, and no instruction makes it fail: what
//! cannot run becomes a trap. llvm-ir says what each instruction does; operands, types and
//! constants, which it gets wrong or loses, come from LLVM's own view, walked in step with it.

mod address_space;
mod body;
mod caveats;
mod constant;
mod debug;
mod emit;
mod frame_size;
mod initialiser;
mod intrinsics;
mod mirror;
mod optimised;
mod passes;
mod policy;
mod shape;
mod sites;
mod symbols;
mod unit;
mod x86;

use std::fmt::Display;

use index_vec::IndexVec;

pub use body::check_function_name;
pub use intrinsics::library_function_for;
pub use mirror::is_reported_as_error;
pub use optimised::was_optimised;
pub use x86::add_time_stamp_counter;

use self::caveats::Caveats;
use self::unit::Unit;
use klee_ir::{Caveat, Function, FunctionId, Global, Parameter, Program};

use crate::llvm::{Module, READS_AHEAD_ATTRIBUTE, RUNTIME_ATTRIBUTE, SOURCE_ATTRIBUTE, Value};
use crate::{LoadConfig, LoadError, Messages};

/// What the engine cannot run, as a message that names it.
#[derive(Clone, Debug)]
struct Unsupported(String);

type Lowered<T> = Result<T, Unsupported>;

fn unsupported<T>(kind: &str, what: impl Display) -> Lowered<T> {
    Err(Unsupported(format!("unsupported {kind}: {what}")))
}

/// Leaves `module` without initialisers and debug information.
pub fn lower(
    module: &Module,
    entry: Value,
    config: &LoadConfig,
    messages: &mut Messages,
) -> Result<Program, LoadError> {
    mirror::normalise(module);
    let mut unit = Unit::new(module, config)?;
    unit.caveats = Caveats::find(module, &messages.assembly);
    let function_values = unit.symbols.functions.clone();
    let assembly = module.to_text();
    let sites = sites::collect(&function_values, &assembly, messages);
    let aimed_starts = sites.starts_of(&config.aim);
    let mut program = Program {
        pointer_width: unit.pointer_width,
        is_embedded: unit.architecture.is_embedded(),
        address_space: unit.symbols.address_space.clone(),
        code: IndexVec::new(),
        code_sites: IndexVec::new(),
        edges: IndexVec::new(),
        constants: IndexVec::new(),
        functions: (function_values.iter())
            .map(|&function| declare(&mut unit, function, config))
            .collect(),
        globals: lower_globals(&mut unit, messages),
        sites: sites.sites,
        files: sites.files,
        debug: Default::default(),
        pruned: Vec::new(),
        caveats: std::mem::take(&mut unit.caveats.of_program),
        entry: unit
            .symbols
            .function_id(entry)
            .expect("the entry function is in the module"),
        assembly,
    };
    program.debug = debug::read(module, &unit.symbols, &program, messages);
    let is_optimised = |&function: &Value| match config.optimize {
        true => !function.has_attribute("optnone"),
        false => !function.is_declaration() && was_optimised(function),
    };
    let is_optimised: IndexVec<FunctionId, bool> =
        function_values.iter().map(is_optimised).collect();

    // Only these functions look for leaks while the program still has frames.
    let checks_leaks_early = config.check_leaks
        && [
            "exit",
            "__lsan_do_leak_check",
            "__lsan_do_recoverable_leak_check",
        ]
        .iter()
        .any(|name| module.global(name).is_some());
    for (function, mirrored) in module.defined_functions().zip(mirror::read(module)?) {
        let id = unit
            .symbols
            .function_id(function)
            .expect("every definition has an id");
        let is_library = function.has_attribute(RUNTIME_ATTRIBUTE);
        let policy = policy::policy(is_library);
        let source = body::Source {
            function,
            mirrored: &mirrored,
            first_site: sites.functions[id].sites.start,
            aimed_starts: &aimed_starts,
            switch_type: config.switch_type,
            is_optimised: is_optimised[id],
            policy,
            is_from_source: function.has_attribute(SOURCE_ATTRIBUTE),
            keeps_pointers: checks_leaks_early && !is_optimised[id] && policy.checks_leaks,
        };
        let placed = body::lower(&mut unit, &source, &mut program);
        program.functions[id].body = Some(klee_ir::Body {
            entry: placed.entry,
            code: placed.code,
            sites: sites.functions[id].sites.clone(),
            assembly_line: sites.functions[id].assembly_line,
            start: sites.functions[id].start,
            registers: placed.registers,
            pointer_variables: source.keeps_pointers.then_some(placed.kept),
            is_optimised: source.is_optimised,
            is_library,
            policy,
            is_from_source: source.is_from_source,
            is_unsanitized: source.is_from_source && !function.has_attribute("sanitize_address"),
            reads_ahead: function.has_attribute(READS_AHEAD_ATTRIBUTE),
            frame_size: match policy.counts_stack {
                false => 0,
                true => frame_size::frame_size(function, &unit.layout, source.is_optimised),
            },
        });
    }
    program.constants = unit.constants.into_table();
    Ok(program)
}

fn declare(unit: &mut Unit, function: Value, config: &LoadConfig) -> Function {
    let names = debug::parameter_names(function, config.source_parameter_names);
    let ty = function.value_type();
    let mut scalars = |ty| {
        unit.shape(ty)
            .map(|shape| shape.scalars.clone())
            .unwrap_or_default()
    };
    let mut params = Vec::new();
    for (index, ty) in ty.parameters().into_iter().enumerate() {
        let name = names.get(index).cloned().unwrap_or_default();
        params.extend(scalars(ty).into_iter().map(|scalar| Parameter {
            name: name.clone(),
            scalar,
        }));
    }
    Function {
        name: function.name().into_owned(),
        results: scalars(ty.result()).into(),
        address: unit.symbols.address_of(function),
        params: params.into(),
        is_variadic: ty.is_variadic(),
        is_address_taken: symbols::is_address_taken(function),
        body: None,
    }
}

fn lower_globals(unit: &mut Unit, messages: &mut Messages) -> IndexVec<klee_ir::GlobalId, Global> {
    let variables = unit.symbols.variables.clone();
    let lower_one = |variable: Value| Global {
        name: variable.name().into_owned(),
        address: unit.symbols.address_of(variable),
        size: unit.layout.size_of(variable.value_type()),
        is_constant: variable.is_read_only(),
        is_thread_local: variable.is_thread_local(),
        initialiser: variable.definition().map(|contents| {
            let (initialiser, problem) = initialiser::lower(unit, contents);
            if let Some(Unsupported(problem)) = problem {
                let name = variable.name();
                messages
                    .warnings
                    .push(format!("part of {name} starts as zero: {problem}"));
                let what = format!("part of the first value of {name}");
                unit.caveats.of_program.push(Caveat::Approximated(what));
            }
            initialiser
        }),
    };
    variables.into_iter().map(lower_one).collect()
}
