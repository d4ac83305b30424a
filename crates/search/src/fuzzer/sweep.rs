//! Counts through the small values of an input that is only one or two numbers.
//!
//! Mutants keep returning to the values near their parents, and so can miss a single one among few.

use klee_concrete::Streams;

const LONGEST_NUMBER: usize = 8;

#[derive(Default)]
pub(super) struct Sweep {
    /// How many values it has given. They have 16 bits.
    count: u32,
    has_turn: bool,
}

impl Sweep {
    /// Changes every other `input` that is so short to the next value. Gives whether it has.
    pub fn take_turn(&mut self, input: &mut Streams) -> bool {
        self.has_turn = !self.has_turn;
        let (true, Ok(value)) = (self.has_turn, u16::try_from(self.count)) else {
            return false;
        };
        let [low, high] = value.to_le_bytes();
        let mut numbers = input.iter_mut().filter(|stream| !stream.is_empty());
        let is_short = |number: &[u8]| number.len() <= LONGEST_NUMBER;
        match (numbers.next(), numbers.next(), numbers.next()) {
            (Some(only), None, _) if is_short(only) => set(only, &[low, high]),
            (Some(first), Some(second), None) if is_short(first) && is_short(second) => {
                set(first, &[low]);
                set(second, &[high]);
            }
            _ => return false,
        }
        self.count += 1;
        true
    }
}

fn set(number: &mut [u8], low_bytes: &[u8]) {
    let bytes = low_bytes.iter().chain(std::iter::repeat(&0));
    (number.iter_mut().zip(bytes)).for_each(|(place, byte)| *place = *byte);
}
