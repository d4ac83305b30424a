//! Every call into the C library.
//!
//! Invariant: a [`Node`] is an index into its instance's table of live nodes, so no pointer leaves
//! this module. Boolector checks sorts and the order of calls itself, and aborts on a mistake.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use boolector_sys as sys;

type RawNode = *mut sys::BoolectorNode;
type RawBinary = unsafe extern "C" fn(*mut sys::Btor, RawNode, RawNode) -> RawNode;
type StopCheck = Box<dyn Fn() -> bool>;

/// A bit-vector or an array. Booleans are bit-vectors of width 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(usize);

/// The operators with two operands. They mean what they do in SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    Concat,
    /// Reads an array at an index.
    Read,
}

impl Binary {
    fn function(self) -> RawBinary {
        match self {
            Self::Add => sys::boolector_add,
            Self::Sub => sys::boolector_sub,
            Self::Mul => sys::boolector_mul,
            Self::UDiv => sys::boolector_udiv,
            Self::SDiv => sys::boolector_sdiv,
            Self::URem => sys::boolector_urem,
            Self::SRem => sys::boolector_srem,
            Self::And => sys::boolector_and,
            Self::Or => sys::boolector_or,
            Self::Xor => sys::boolector_xor,
            Self::Shl => sys::boolector_sll,
            Self::LShr => sys::boolector_srl,
            Self::AShr => sys::boolector_sra,
            Self::Eq => sys::boolector_eq,
            Self::Ult => sys::boolector_ult,
            Self::Slt => sys::boolector_slt,
            Self::Concat => sys::boolector_concat,
            Self::Read => sys::boolector_read,
        }
    }
}

/// An instance for one query: build nodes, assert some, solve once, read values.
pub struct Boolector {
    raw: *mut sys::Btor,
    nodes: Vec<RawNode>,
    /// The check that stops a search. It is boxed a second time because C holds its address.
    should_stop: *mut StopCheck,
}

unsafe extern "C" fn call_stop_check(should_stop: *mut c_void) -> i32 {
    // SAFETY: the pointer is the instance's `should_stop`, which outlives the C solver.
    let should_stop = unsafe { &*should_stop.cast::<StopCheck>() };
    i32::from(should_stop())
}

impl Boolector {
    /// `should_stop` is polled during the search, which is abandoned once it returns true.
    pub fn new(should_stop: impl Fn() -> bool + 'static) -> Self {
        let should_stop = Box::into_raw(Box::new(Box::new(should_stop) as StopCheck));
        // SAFETY: the instance is fresh, and `should_stop` is freed only after it is deleted.
        let raw = unsafe {
            let raw = sys::boolector_new();
            sys::boolector_set_opt(raw, sys::BTOR_OPT_MODEL_GEN, 1);
            sys::boolector_set_opt(raw, sys::BTOR_OPT_AUTO_CLEANUP, 1);
            sys::boolector_set_term(raw, Some(call_stop_check), should_stop.cast());
            raw
        };
        Self {
            raw,
            nodes: Vec::new(),
            should_stop,
        }
    }

    fn keep(&mut self, node: RawNode) -> Node {
        self.nodes.push(node);
        Node(self.nodes.len() - 1)
    }

    /// The constant with these bits, the most significant first.
    pub fn constant(&mut self, bits: impl Iterator<Item = bool>) -> Node {
        let digits: Vec<u8> = bits.map(|bit| b'0' + u8::from(bit)).collect();
        let digits = CString::new(digits).expect("digits are not NUL");
        // SAFETY: the instance is live and the string outlives the call.
        self.keep(unsafe { sys::boolector_const(self.raw, digits.as_ptr()) })
    }

    pub fn variable(&mut self, width: u32) -> Node {
        // SAFETY: the instance is live, the sort is its own, and a name is optional.
        self.keep(unsafe {
            let sort = sys::boolector_bitvec_sort(self.raw, width);
            sys::boolector_var(self.raw, sort, ptr::null())
        })
    }

    pub fn array(&mut self, index_width: u32, element_width: u32) -> Node {
        // SAFETY: the instance is live, the sorts are its own, and a name is optional.
        self.keep(unsafe {
            let index = sys::boolector_bitvec_sort(self.raw, index_width);
            let element = sys::boolector_bitvec_sort(self.raw, element_width);
            let sort = sys::boolector_array_sort(self.raw, index, element);
            sys::boolector_array(self.raw, sort, ptr::null())
        })
    }

    pub fn not(&mut self, operand: Node) -> Node {
        // SAFETY: the instance is live and so is every node in its table.
        self.keep(unsafe { sys::boolector_not(self.raw, self.nodes[operand.0]) })
    }

    pub fn binary(&mut self, op: Binary, left: Node, right: Node) -> Node {
        // SAFETY: the instance is live and so is every node in its table.
        self.keep(unsafe { op.function()(self.raw, self.nodes[left.0], self.nodes[right.0]) })
    }

    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        let [condition, then, otherwise] = [condition, then, otherwise].map(|at| self.nodes[at.0]);
        // SAFETY: the instance is live and so is every node in its table.
        self.keep(unsafe { sys::boolector_cond(self.raw, condition, then, otherwise) })
    }

    pub fn write(&mut self, array: Node, index: Node, element: Node) -> Node {
        let [array, index, element] = [array, index, element].map(|at| self.nodes[at.0]);
        // SAFETY: the instance is live and so is every node in its table.
        self.keep(unsafe { sys::boolector_write(self.raw, array, index, element) })
    }

    pub fn extract(&mut self, operand: Node, offset: u32, width: u32) -> Node {
        let operand = self.nodes[operand.0];
        // SAFETY: the instance is live and so is every node in its table.
        self.keep(unsafe { sys::boolector_slice(self.raw, operand, offset + width - 1, offset) })
    }

    pub fn extend(&mut self, operand: Node, extra_bits: u32, signed: bool) -> Node {
        let extend = if signed {
            sys::boolector_sext
        } else {
            sys::boolector_uext
        };
        // SAFETY: the instance is live and so is every node in its table.
        self.keep(unsafe { extend(self.raw, self.nodes[operand.0], extra_bits) })
    }

    pub fn assert(&mut self, condition: Node) {
        // SAFETY: the instance is live and so is every node in its table.
        unsafe { sys::boolector_assert(self.raw, self.nodes[condition.0]) }
    }

    /// Whether the assertions are satisfiable, or `None` if the search was stopped.
    pub fn solve(&mut self) -> Option<bool> {
        // SAFETY: the instance is live.
        match unsafe { sys::boolector_sat(self.raw) }.cast_unsigned() {
            sys::BtorSolverResult_BTOR_RESULT_SAT => Some(true),
            sys::BtorSolverResult_BTOR_RESULT_UNSAT => Some(false),
            _ => None,
        }
    }

    /// The low 64 bits of a bit-vector in the solution that [`Self::solve`] found.
    pub fn value(&mut self, node: Node) -> u64 {
        // SAFETY: the instance and the node are live. Boolector returns a C string, which is read
        // before it is given back.
        unsafe {
            let digits = sys::boolector_bv_assignment(self.raw, self.nodes[node.0]);
            let value = (CStr::from_ptr(digits).to_bytes().iter())
                .fold(0, |value, digit| value << 1 | u64::from(*digit == b'1'));
            sys::boolector_free_bv_assignment(self.raw, digits);
            value
        }
    }
}

impl Drop for Boolector {
    fn drop(&mut self) {
        // SAFETY: both were created in `new` and are freed only here, the C solver first. Its
        // automatic clean-up releases all nodes and sorts.
        unsafe {
            sys::boolector_delete(self.raw);
            drop(Box::from_raw(self.should_stop));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(solver: &mut Boolector, value: u64) -> Node {
        solver.constant((0..64).rev().map(|bit| value >> bit & 1 == 1))
    }

    /// Asks for two factors of `product` between 2 and `2^width`.
    fn factor(solver: &mut Boolector, product: u64, width: u32) -> [Node; 2] {
        let factors = [(); 2].map(|()| {
            let narrow = solver.variable(width);
            let factor = solver.extend(narrow, 64 - width, false);
            let one = word(solver, 1);
            let proper = solver.binary(Binary::Ult, one, factor);
            solver.assert(proper);
            factor
        });
        let actual = solver.binary(Binary::Mul, factors[0], factors[1]);
        let wanted = word(solver, product);
        let equal = solver.binary(Binary::Eq, actual, wanted);
        solver.assert(equal);
        factors
    }

    #[test]
    fn finds_a_solution() {
        let mut solver = Boolector::new(|| false);
        let [left, right] = factor(&mut solver, 221, 8);
        assert_eq!(solver.solve(), Some(true));
        assert_eq!(solver.value(left) * solver.value(right), 221);
    }

    #[test]
    fn proves_that_there_is_none() {
        let mut solver = Boolector::new(|| false);
        factor(&mut solver, 223, 8);
        assert_eq!(solver.solve(), Some(false));
    }

    #[test]
    fn a_stopped_search_has_no_answer() {
        let mut solver = Boolector::new(|| true);
        factor(&mut solver, (1 << 61) - 1, 32);
        assert_eq!(solver.solve(), None);
    }
}
