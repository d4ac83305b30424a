//! What the functions of one module share while they are lowered.

use std::rc::Rc;

use klee_basic::Width;
use rustc_hash::FxHashMap;

use super::Lowered;
use super::caveats::Caveats;
use super::constant::ConstantPool;
use super::shape::Shape;
use super::symbols::Symbols;
use super::x86::TIME_STAMP_COUNTER;
use crate::input::Architecture;
use crate::llvm::{DataLayout, Module, Type};
use crate::{LoadConfig, LoadError};
use klee_ir::{ConstId, Constant, Hazard};

pub struct Unit {
    pub layout: DataLayout,
    pub pointer_width: Width,
    pub symbols: Symbols,
    pub constants: ConstantPool,
    pub is_x86: bool,
    pub architecture: Architecture,
    /// The optional hazards that are checked for.
    pub hazards: Vec<Hazard>,
    /// A pointer to it, if the program reads it.
    pub time_stamp_counter: Option<Constant>,
    pub caveats: Caveats,
    /// Whether `llvm.assume` of a false condition is a fault. KLEE drops these calls.
    pub checks_assumptions: bool,
    shapes: FxHashMap<Type, Lowered<Rc<Shape>>>,
    selectors: FxHashMap<ConstId, i32>,
}

impl Unit {
    pub fn new(module: &Module, config: &LoadConfig) -> Result<Self, LoadError> {
        let layout = module.data_layout();
        let (pointer_width, triple) = (layout.pointer_width(), module.triple());
        let symbols = Symbols::new(module, &layout, config)?;
        let counter = module.global(TIME_STAMP_COUNTER);
        Ok(Self {
            pointer_width,
            architecture: Architecture::of(module),
            hazards: config.hazards.clone(),
            is_x86: triple.is_empty() || triple.starts_with("x86_64") || triple.contains("86-"),
            time_stamp_counter: counter.map(|counter| symbols.pointer_to(counter, pointer_width)),
            symbols,
            layout,
            constants: ConstantPool::default(),
            caveats: Caveats::default(),
            checks_assumptions: config.keep_instructions,
            shapes: FxHashMap::default(),
            selectors: FxHashMap::default(),
        })
    }

    pub fn shape(&mut self, ty: Type) -> Lowered<Rc<Shape>> {
        let shape = self.shapes.entry(ty);
        shape
            .or_insert_with(|| Shape::of(ty, &self.layout).map(Rc::new))
            .clone()
    }

    /// The positive number by which landing pads know the exception type `type_info`.
    pub fn selector(&mut self, type_info: ConstId) -> i32 {
        let next = self.selectors.len() as i32 + 1;
        *self.selectors.entry(type_info).or_insert(next)
    }
}
