//! Where the x86-64 calling convention puts arguments and results.
//!
//! The compiler has already split small structures into scalars and turned large results into
//! pointers, so only scalars, vectors and copies on the stack are left.

const INTEGER_REGISTERS: usize = 6;
const VECTOR_SIZE: usize = 16;
pub(crate) const VECTOR_BYTES: usize = 8 * VECTOR_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    /// A vector, or a float other than `long double`.
    Vector,
    X87,
    /// Always on the stack.
    Memory {
        align: usize,
    },
}

/// The arguments of one call.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    integers: Vec<u8>,
    vectors: Vec<u8>,
    pub(crate) stack: Vec<u8>,
}

impl Frame {
    /// Adds the next argument, given as little-endian bytes.
    pub fn push(&mut self, class: Class, bytes: &[u8]) {
        let natural = if bytes.len() > 8 { 16 } else { 8 };
        let (area, slot, align) = match class {
            Class::Integer if self.integers.len() + bytes.len() <= 8 * INTEGER_REGISTERS => {
                (&mut self.integers, 8, 8)
            }
            Class::Vector if self.vectors.len() + bytes.len() <= VECTOR_BYTES => {
                (&mut self.vectors, VECTOR_SIZE, VECTOR_SIZE)
            }
            Class::Memory { align } => (&mut self.stack, 8, align.max(8)),
            Class::Integer | Class::Vector | Class::X87 => (&mut self.stack, 8, natural),
        };
        area.resize(area.len().next_multiple_of(align), 0);
        area.extend(bytes);
        area.resize(area.len().next_multiple_of(slot), 0);
    }

    pub(crate) fn integers(&self) -> impl Iterator<Item = u64> {
        let words = self.integers.as_chunks().0.iter();
        let words = words.map(|word| u64::from_le_bytes(*word));
        words.chain([0; INTEGER_REGISTERS]).take(INTEGER_REGISTERS)
    }

    pub(crate) fn vectors(&self) -> [u8; VECTOR_BYTES] {
        let mut registers = [0; VECTOR_BYTES];
        registers[..self.vectors.len()].copy_from_slice(&self.vectors);
        registers
    }
}

/// The registers after a call.
#[derive(Clone, Debug)]
pub struct Results {
    /// `rax` and `rdx`, or else the top two of the x87 stack.
    scalars: [u8; 32],
    vectors: [u8; VECTOR_BYTES],
    scalars_taken: usize,
    vectors_taken: usize,
}

impl Results {
    pub(crate) fn new(scalars: [u8; 32], vectors: [u8; VECTOR_BYTES]) -> Self {
        Self {
            scalars,
            vectors,
            scalars_taken: 0,
            vectors_taken: 0,
        }
    }

    /// The scalar and the vector registers, as far as results have been taken from them.
    pub fn taken(&self) -> [&[u8]; 2] {
        [
            &self.scalars[..self.scalars_taken],
            &self.vectors[..self.vectors_taken],
        ]
    }

    /// Gives those results again. `None` if they are too many to be registers.
    pub fn from_taken([scalars, vectors]: [&[u8]; 2]) -> Option<Self> {
        let mut results = Self::new([0; 32], [0; VECTOR_BYTES]);
        (results.scalars.get_mut(..scalars.len())?).copy_from_slice(scalars);
        (results.vectors.get_mut(..vectors.len())?).copy_from_slice(vectors);
        Some(results)
    }

    /// The next result, or `None` if no register is left for it.
    pub fn take(&mut self, class: Class, size: usize) -> Option<&[u8]> {
        let (registers, taken, slot) = match class {
            Class::Integer => (&self.scalars[..16], &mut self.scalars_taken, 8),
            Class::X87 => (&self.scalars[..], &mut self.scalars_taken, 16),
            Class::Vector => (
                &self.vectors[..4 * VECTOR_SIZE],
                &mut self.vectors_taken,
                VECTOR_SIZE,
            ),
            Class::Memory { .. } => return None,
        };
        let bytes = registers.get(*taken..*taken + size)?;
        *taken += size.next_multiple_of(slot);
        Some(bytes)
    }
}
