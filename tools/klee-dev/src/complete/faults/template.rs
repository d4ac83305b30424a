//! Reads `complete/faults.txt`, and fills the holes of its pieces. That file describes the notation.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

const PIECES: &str = include_str!("../../../../../test-suite/complete/faults.txt");
const TYPES: [&str; 4] = ["uint8_t", "uint16_t", "uint32_t", "uint64_t"];
/// In these two lists, `$B` is a byte.
const VALUES: [&str; 8] = [
    "(x + 0u)",
    "(x ^ $B)",
    "(x + $B & 255)",
    "(x * 37u + $B & 255)",
    "(255u - x)",
    "((x >> 4 | x << 4) & 255u)",
    "(x < $B ? x + 0u : $B)",
    "(x & $B)",
];
const CONDITIONS: [&str; 7] = [
    "(x == $B)",
    "(x != $B)",
    "($V < $B / 8)",
    "($V % 16 == 3)",
    "($V > 240 && (x & 1))",
    "(x == $B || $V == $B)",
    "(($V & 0x33) == 0x21)",
];

#[derive(Clone, Copy)]
pub struct Template {
    pub name: &'static str,
    tags: &'static str,
    /// What stands outside the piece's function.
    pub outside: &'static str,
    pub body: &'static str,
}

impl Template {
    pub fn all() -> impl Iterator<Item = Self> {
        PIECES.split("\n== ").skip(1).map(|piece| {
            let (head, text) = piece.split_once('\n').expect("a piece has a body");
            let (name, tags) = head.split_once(' ').unwrap_or((head, ""));
            let (outside, body) = text.split_once("\n--\n").unwrap_or(("", text));
            Self {
                name,
                tags,
                outside,
                body,
            }
        })
    }

    pub fn has(&self, tag: &str) -> bool {
        self.tags.split(' ').any(|own| own == tag)
    }
}

/// What is the same throughout one piece.
pub struct Filler<'a> {
    random: &'a mut SmallRng,
    number: usize,
    is_faulty: bool,
    count: u32,
    ty: &'static str,
}

impl<'a> Filler<'a> {
    pub fn new(random: &'a mut SmallRng, number: usize, is_faulty: bool) -> Self {
        Self {
            count: random.random_range(3..=12),
            ty: TYPES.choose(random).expect("there are some"),
            random,
            number,
            is_faulty,
        }
    }

    pub fn fill(&mut self, mut template: &str) -> String {
        self.choices(&mut template)
            .concat()
            .replace('@', &self.number.to_string())
    }

    /// Reads up to the end of the enclosing choice, and gives each of its alternatives filled.
    fn choices(&mut self, rest: &mut &str) -> Vec<String> {
        let (mut earlier, mut text) = (Vec::new(), String::new());
        loop {
            let Some((before, after)) = rest.split_once('$') else {
                text += std::mem::take(rest);
                break;
            };
            let hole;
            (hole, *rest) = after.split_at(1);
            text += before;
            match hole {
                ")" | "}" => break,
                "|" => earlier.push(std::mem::take(&mut text)),
                "(" => text += &self.choices(rest)[usize::from(self.is_faulty)],
                "{" => {
                    text += self
                        .choices(rest)
                        .choose(self.random)
                        .expect("there is one")
                }
                "!" => text.push(if self.is_faulty { '1' } else { '0' }),
                "N" => text += &self.count.to_string(),
                "T" => text += self.ty,
                "B" => text += &format!("{}u", self.random.random::<u8>()),
                "V" => text += &self.any_of(&VALUES),
                "C" => text += &self.any_of(&CONDITIONS),
                _ => unreachable!("the notation has no hole ${hole}"),
            }
        }
        earlier.push(text);
        earlier
    }

    fn any_of(&mut self, templates: &[&str]) -> String {
        let template = templates.choose(self.random).expect("there are some");
        self.fill(template)
    }
}
