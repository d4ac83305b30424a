//! The running program, and the access to its registers and stack that every step needs.

use std::collections::hash_map::Entry;

use klee_basic::{BitVec, Width};
use klee_ir::{Body, EdgeId, FunctionId, Operand, Pc, Program, Reg};
use rustc_hash::FxHashMap;

use crate::compile::Code;
use crate::frame::{self, WIDE_CONSTANT};
use crate::heap::Heap;
use crate::inputs::Inputs;
use crate::interface::{Comparison, Ending, Flow, Settings, System};
use crate::memory::{ACCESSIBLE, Memory, RED_ZONE, STACK_END, place_of};
use crate::processor::Processor;

/// A run keeps this many of its comparisons, and this many places of suspected faults.
const MOST_COMPARISONS: usize = 1 << 14;
const MOST_SUSPECTS: usize = 16;

pub struct Guest<'a> {
    pub program: &'a Program,
    pub settings: Settings,
    pub system: &'a dyn System,
    pub code: Code,
    pub processor: Processor,
    pub memory: Memory,
    pub heap: Heap,
    pub inputs: Inputs,
    /// The values of more than 64 bits, by their handles.
    pub wide_values: Vec<BitVec>,
    pub errno: u64,
    /// The longest input of a harness, once it has said so.
    pub longest_input: Option<usize>,
    pub is_in_fuzz_call: bool,
    pub comparisons: Vec<Comparison>,
    /// The instructions at which the run may have had a fault.
    pub suspects: Vec<Pc>,
    /// The functions that have been called through a pointer, by their addresses.
    pub callees: FxHashMap<u64, FunctionId>,
}

impl<'a> Guest<'a> {
    pub fn body(&self) -> &'a Body {
        frame::body_at(self.program, self.processor.pc)
    }

    pub fn function_at(&mut self, address: u64) -> Option<FunctionId> {
        Some(match self.callees.entry(address) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(self.program.function_at(address)?),
        })
    }

    pub fn header(&mut self, position: usize) -> &mut u64 {
        &mut self.processor.frames[self.processor.frame + position]
    }

    pub fn word(&self, operand: Operand) -> u64 {
        let processor = &self.processor;
        match operand {
            Operand::Reg(register) => processor.frames[processor.frame + frame::position(register)],
            Operand::Const(id) => frame::constant_word(self.program, id),
        }
    }

    pub fn bits(&self, operand: Operand, width: Width) -> BitVec {
        self.bits_of(self.word(operand), width)
    }

    /// Gives the value that a register's word stands for.
    pub fn bits_of(&self, word: u64, width: Width) -> BitVec {
        if width <= 64 {
            return BitVec::new(width, word);
        }
        let value = match word.checked_sub(WIDE_CONSTANT) {
            Some(id) => self
                .program
                .constants
                .raw
                .get(id as usize)
                .map(|it| &it.bits),
            None => self.wide_values.get(word as usize),
        };
        // A call with the wrong prototype can pass a number for a handle.
        value.map_or_else(|| BitVec::zero(width), |value| value.resize(width, false))
    }

    pub fn word_of(&mut self, bits: BitVec) -> u64 {
        if bits.width() <= 64 {
            return bits.low_u64();
        }
        self.wide_values.push(bits);
        self.wide_values.len() as u64 - 1
    }

    pub fn set(&mut self, register: Reg, word: u64) {
        *self.header(frame::position(register)) = word;
        self.processor.last_result = word;
    }

    pub fn take(&mut self, edge: EdgeId) {
        self.code.count(edge);
        let edge = &self.program.edges[edge];
        self.processor.fuel -= i64::from(edge.sites.end.raw() - edge.sites.start.raw());
        self.processor.pc = edge.target;
    }

    pub fn allocate_local(&mut self, size: u64, align: u64) -> Flow<u64> {
        let top = place_of(self.processor.stack_top);
        let start = (top as u64 + RED_ZONE as u64).next_multiple_of(align.max(16));
        let end = start
            .checked_add(size)
            .filter(|end| *end <= STACK_END as u64);
        let (start, end) = (start as usize, end.ok_or(Ending::Fault)? as usize);
        self.memory.set_rights(top..start, 0);
        self.memory.set_rights(start..end, ACCESSIBLE);
        self.memory.set_rights(end..end + RED_ZONE, 0);
        self.processor.stack_top = self.memory.address_of(end.next_multiple_of(16));
        Ok(self.memory.address_of(start))
    }

    /// Notes a fault that the native program may survive.
    pub fn suspect(&mut self, pc: Pc) {
        if self.suspects.len() < MOST_SUSPECTS && !self.suspects.contains(&pc) {
            self.suspects.push(pc);
        }
    }

    pub fn note(&mut self, comparison: Comparison) {
        if self.comparisons.len() < MOST_COMPARISONS && self.comparisons.last() != Some(&comparison)
        {
            self.comparisons.push(comparison);
        }
    }
}
