//! What the functions of one module share while they are lowered.

use std::rc::Rc;

use klee_basic::Width;
use rustc_hash::FxHashMap;

use super::Lowered;
use super::constant::ConstantPool;
use super::shape::Shape;
use super::symbols::Symbols;
use crate::ir::ConstId;
use crate::llvm::{DataLayout, Module, Type};
use crate::{LoadConfig, LoadError};

pub struct Unit {
    pub layout: DataLayout,
    pub pointer_width: Width,
    pub symbols: Symbols,
    pub constants: ConstantPool,
    shapes: FxHashMap<Type, Lowered<Rc<Shape>>>,
    selectors: FxHashMap<ConstId, i32>,
}

impl Unit {
    pub fn new(module: &Module, config: &LoadConfig) -> Result<Self, LoadError> {
        let layout = module.data_layout();
        Ok(Self {
            pointer_width: layout.pointer_width(),
            symbols: Symbols::new(module, &layout, config)?,
            layout,
            constants: ConstantPool::default(),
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
