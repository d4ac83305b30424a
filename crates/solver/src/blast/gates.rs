//! A graph of logic gates.
//!
//! Invariant: no gate has a constant or repeated operand, and no two gates are alike, so equal
//! circuits are the same bits and queries share them.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate's output or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn constant(value: bool) -> Self {
        Self(value.into())
    }

    pub fn as_constant(self) -> Option<bool> {
        (self.0 < 2).then_some(self.is_negated())
    }

    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negate_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    fn positive(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    False,
    /// A free bit, with a number that means something to whoever made it.
    Input(u32),
    And([Bit; 2]),
    Xor([Bit; 2]),
    /// A multiplexer: the condition, then the bits for true and for false.
    Select([Bit; 3]),
    Majority([Bit; 3]),
}

impl Gate {
    pub fn operands(&self) -> &[Bit] {
        match self {
            Self::False | Self::Input(_) => &[],
            Self::And(operands) | Self::Xor(operands) => operands,
            Self::Select(operands) | Self::Majority(operands) => operands,
        }
    }
}

pub struct Gates {
    gates: Vec<Gate>,
    outputs: FxHashMap<Gate, Bit>,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            gates: vec![Gate::False],
            outputs: FxHashMap::default(),
        }
    }
}

impl Gates {
    pub fn len(&self) -> usize {
        self.gates.len()
    }

    pub fn get(&self, gate: usize) -> &Gate {
        &self.gates[gate]
    }

    fn intern(&mut self, gate: Gate) -> Bit {
        *self.outputs.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Bit((self.gates.len() as u32 - 1) << 1)
        })
    }

    pub fn input(&mut self, number: u32) -> Bit {
        self.intern(Gate::Input(number))
    }

    pub fn and(&mut self, left: Bit, right: Bit) -> Bit {
        let (low, high) = (left.min(right), left.max(right));
        if low == Bit::FALSE || low == !high {
            Bit::FALSE
        } else if low == Bit::TRUE || low == high {
            high
        } else {
            self.intern(Gate::And([low, high]))
        }
    }

    pub fn or(&mut self, left: Bit, right: Bit) -> Bit {
        !self.and(!left, !right)
    }

    pub fn xor(&mut self, left: Bit, right: Bit) -> Bit {
        let (low, high) = (left.min(right).positive(), left.max(right).positive());
        let output = if low == high {
            Bit::FALSE
        } else if low == Bit::FALSE {
            high
        } else {
            self.intern(Gate::Xor([low, high]))
        };
        output.negate_if(left.is_negated() != right.is_negated())
    }

    pub fn select(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        if condition.is_negated() {
            self.select(!condition, otherwise, then)
        } else if condition == Bit::FALSE || then == otherwise {
            otherwise
        } else if then == Bit::TRUE || then == condition {
            self.or(condition, otherwise)
        } else if then == Bit::FALSE || then == !condition {
            self.and(!condition, otherwise)
        } else if otherwise == Bit::FALSE || otherwise == condition {
            self.and(condition, then)
        } else if otherwise == Bit::TRUE || otherwise == !condition {
            self.or(!condition, then)
        } else if then == !otherwise {
            self.xor(condition, otherwise)
        } else {
            let negate = then.is_negated();
            let operands = [condition, then.positive(), otherwise.negate_if(negate)];
            self.intern(Gate::Select(operands)).negate_if(negate)
        }
    }

    /// True if at least two operands are: the carry of an adder or a comparison.
    pub fn majority(&mut self, mut operands: [Bit; 3]) -> Bit {
        operands.sort_unstable();
        let [low, middle, high] = operands;
        if middle == low || middle == high {
            middle
        } else if middle == !low {
            high
        } else if middle == !high {
            low
        } else if low == Bit::FALSE {
            self.and(middle, high)
        } else if low == Bit::TRUE {
            self.or(middle, high)
        } else {
            let negate = low.is_negated();
            let operands = operands.map(|operand| operand.negate_if(negate));
            self.intern(Gate::Majority(operands)).negate_if(negate)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_gate_has_a_constant_or_repeated_operand() {
        let mut gates = Gates::default();
        let inputs = [0, 1, 2].map(|number| gates.input(number));
        let bits: Vec<_> = (inputs.into_iter().chain([Bit::FALSE]))
            .flat_map(|bit| [bit, !bit])
            .collect();
        for (first, second) in bits.iter().flat_map(|a| bits.iter().map(move |b| (*a, *b))) {
            gates.and(first, second);
            gates.xor(first, second);
            for third in &bits {
                gates.select(first, second, *third);
                gates.majority([first, second, *third]);
            }
        }
        for gate in &gates.gates {
            let mut sources: Vec<_> = gate.operands().iter().map(|bit| bit.gate()).collect();
            sources.push(Bit::FALSE.gate());
            sources.sort_unstable();
            assert!(sources.is_sorted_by(|a, b| a < b), "{gate:?}");
        }
        let constants = [Bit::FALSE, Bit::TRUE, inputs[0]].map(Bit::as_constant);
        assert_eq!(constants, [Some(false), Some(true), None]);
    }
}
