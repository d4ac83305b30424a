//! Reduced ordered binary decision diagrams.
//!
//! Invariant: no two nodes stand for the same function, so a function that is never true is [`FALSE`].

use rustc_hash::FxHashMap;

/// A function of the input bits, by its node.
pub(super) type Bit = u32;
pub(super) const FALSE: Bit = 0;
pub(super) const TRUE: Bit = 1;

/// They take about 50 bytes each.
const MOST_NODES: usize = 1 << 21;
/// Of the table of recent results, in which a new one replaces an old one.
const RECENT_BITS: u32 = 18;

/// The steps are used up, there is no room for another node, or a term is too large to try.
#[derive(Debug)]
pub(super) struct TooHard;
pub(super) type Built<T = Bit> = Result<T, TooHard>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// Those with lower numbers are nearer to the root.
    variable: u32,
    /// The function where the variable is clear, and where it is set.
    sides: [Bit; 2],
}

pub(super) struct Nodes {
    nodes: Vec<Node>,
    known: FxHashMap<Node, Bit>,
    recent: Vec<([Bit; 3], Bit)>,
    pub steps_left: u64,
}

impl Default for Nodes {
    fn default() -> Self {
        let leaf = |bit| Node {
            variable: u32::MAX,
            sides: [bit; 2],
        };
        Self {
            nodes: vec![leaf(FALSE), leaf(TRUE)],
            known: FxHashMap::default(),
            recent: vec![([FALSE; 3], FALSE); 1 << RECENT_BITS],
            steps_left: 0,
        }
    }
}

impl Nodes {
    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MOST_NODES
    }

    pub fn spend(&mut self, steps: u64) -> Built<()> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooHard)?;
        Ok(())
    }

    pub fn variable(&mut self, variable: u32) -> Built {
        self.node(variable, [FALSE, TRUE])
    }

    fn node(&mut self, variable: u32, sides: [Bit; 2]) -> Built {
        if sides[0] == sides[1] {
            return Ok(sides[0]);
        } else if self.is_full() {
            return Err(TooHard);
        }
        let node = Node { variable, sides };
        Ok(*self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as Bit - 1
        }))
    }

    /// It recurses once for each variable.
    pub fn select(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Built {
        let then = if then == condition { TRUE } else { then };
        let otherwise = if otherwise == condition {
            FALSE
        } else {
            otherwise
        };
        if condition == TRUE || then == otherwise {
            return Ok(then);
        } else if condition == FALSE {
            return Ok(otherwise);
        } else if (then, otherwise) == (TRUE, FALSE) {
            return Ok(condition);
        }
        let operands = [condition, then, otherwise];
        let mix = |hash: u64, bit: &Bit| {
            (hash + u64::from(*bit)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1
        };
        let slot = (operands.iter().fold(0, mix) >> (63 - RECENT_BITS)) as usize;
        if self.recent[slot].0 == operands {
            return Ok(self.recent[slot].1);
        }
        self.spend(1)?;
        let nodes = operands.map(|bit| self.nodes[bit as usize]);
        let variable = nodes[0]
            .variable
            .min(nodes[1].variable)
            .min(nodes[2].variable);
        let mut sides = [FALSE; 2];
        for (side, result) in sides.iter_mut().enumerate() {
            let given = |at: usize| match nodes[at].variable == variable {
                true => nodes[at].sides[side],
                false => operands[at],
            };
            *result = self.select(given(0), given(1), given(2))?;
        }
        let result = self.node(variable, sides)?;
        self.recent[slot] = (operands, result);
        Ok(result)
    }

    pub fn not(&mut self, bit: Bit) -> Built {
        self.select(bit, FALSE, TRUE)
    }

    pub fn and(&mut self, left: Bit, right: Bit) -> Built {
        self.select(left.min(right), left.max(right), FALSE)
    }

    pub fn or(&mut self, left: Bit, right: Bit) -> Built {
        self.select(left.min(right), TRUE, left.max(right))
    }

    pub fn xor(&mut self, left: Bit, right: Bit) -> Built {
        let (low, high) = (left.min(right), left.max(right));
        if low == FALSE || low == high {
            return Ok(if low == high { FALSE } else { high });
        }
        let inverse = self.not(high)?;
        self.select(low, inverse, high)
    }

    /// Values of some variables that make the function true, whatever the others are.
    pub fn solution(&self, mut bit: Bit) -> Option<Vec<(u32, bool)>> {
        let mut values = Vec::new();
        while bit > TRUE {
            let Node { variable, sides } = self.nodes[bit as usize];
            let is_set = sides[0] == FALSE;
            values.push((variable, is_set));
            bit = sides[usize::from(is_set)];
        }
        (bit == TRUE).then_some(values)
    }
}
