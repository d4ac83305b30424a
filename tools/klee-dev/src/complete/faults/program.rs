//! Makes a program of a few pieces from a seed.
//!
//! Invariant: pieces share nothing but the input, so what one does natively alone is what it does
//! in the program, unless an earlier one has ended the run.

use std::fmt::Write;
use std::ops::Range;

use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use super::template::{Filler, Template};

/// The ways to call the piece `CALL`.
const CALLS: [&str; 5] = [
    "CALL;",
    "CALL;",
    "CALL;",
    "for (int round = 0; round < 1; round++) CALL;",
    "{ Piece *volatile chosen = NAME; chosen(x, data); }",
];

/// How the program gets its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Main,
    Harness,
    Argument,
}

pub struct Piece {
    pub name: &'static str,
    /// The piece's lines, counted from 1.
    pub lines: Range<u32>,
}

pub struct Program {
    seed: u64,
    pub is_cxx: bool,
    pub needs_memory_sanitizer: bool,
    pub entry: Entry,
    pub pieces: Vec<Piece>,
    pub text: String,
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        let random = &mut SmallRng::seed_from_u64(seed);
        // The first piece is of the kind that the program is there for. The shares go by cost.
        let (entry, tag) = match random.random_range(0..100) {
            0..8 => (Entry::Harness, Some("harness")),
            8..11 => (Entry::Argument, Some("argument")),
            11..16 => (Entry::Main, Some("library")),
            16..32 => (Entry::Main, Some("c++")),
            _ => (Entry::Main, None),
        };
        let (has_library, is_cxx) = (
            tag == Some("library"),
            matches!(tag, Some("library" | "c++")),
        );
        let fits = |template: &Template| {
            let excluded = [
                ("c", is_cxx),
                ("c++", !is_cxx),
                ("library", !has_library),
                ("uninit", has_library),
                ("harness", entry != Entry::Harness),
                ("argument", entry != Entry::Argument),
            ];
            !(excluded.iter()).any(|(tag, is_excluded)| *is_excluded && template.has(tag))
        };
        let mut program = Self {
            seed,
            is_cxx,
            needs_memory_sanitizer: false,
            entry,
            pieces: Vec::new(),
            text: String::from(if has_library {
                "#define HAS_LIBRARY\n"
            } else {
                ""
            }),
        };
        program.text += "#include \"faults.h\"\n";
        let (may_have_faults, mut offers) = (random.random_ratio(2, 3), String::new());
        for number in 0..random.random_range(1..=3) {
            let is_due =
                |template: &Template| number > 0 || tag.is_none_or(|tag| template.has(tag));
            let template = Template::all().filter(fits).filter(is_due).choose(random);
            let template = template.expect("each tag has a piece");
            let is_faulty = may_have_faults && (number == 0 || random.random());
            program.add_piece(template, &mut Filler::new(random, number, is_faulty));
            let (entry, is_uninit) = (format!("{entry:?}").to_uppercase(), template.has("uninit"));
            _ = writeln!(
                offers,
                "  offer(__FILE__, {entry}, {number}, {}, piece{number});",
                u8::from(is_uninit)
            );
            program.needs_memory_sanitizer |= is_uninit;
        }
        program.add_entry(&offers, random);
        program
    }

    pub fn file_name(&self) -> String {
        format!(
            "program{}.{}",
            self.seed,
            if self.is_cxx { "cpp" } else { "c" }
        )
    }

    fn add_piece(&mut self, template: Template, filler: &mut Filler) {
        let next_line = |text: &str| text.lines().count() as u32 + 1;
        let start = next_line(&self.text);
        let body = template.body.trim_end().replace('\n', "\n  ");
        self.text += &filler.fill(&format!(
            "\n/* {} */\n{}\nstatic void piece@(uint8_t x, const uint8_t *data) {{\n  {body}\n}}\n",
            template.name, template.outside
        ));
        self.pieces.push(Piece {
            name: template.name,
            lines: start..next_line(&self.text),
        });
    }

    fn add_entry(&mut self, offers: &str, random: &mut SmallRng) {
        let head = match self.entry {
            Entry::Main => {
                "int main(void) {\n  uint8_t data[1];\n  klee_make_symbolic(data, 1, \"data\");"
            }
            Entry::Harness => {
                "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n  if (size == 0) return 0;"
            }
            Entry::Argument => {
                "int main(int argc, char **argv) {\n  const uint8_t *data = (uint8_t *)argv[1];"
            }
        };
        _ = writeln!(
            self.text,
            "\n#ifdef NATIVE\n__attribute__((constructor)) static void announce(void) {{\n{offers}}}\n\
             #else\n{head}\n  uint8_t x = data[0];"
        );
        for number in 0..self.pieces.len() {
            let call = CALLS.iter().choose(random).expect("there are some");
            let call = call
                .replace("CALL", "NAME(x, data)")
                .replace("NAME", &format!("piece{number}"));
            _ = writeln!(self.text, "  {call}");
        }
        self.text += "  return 0;\n}\n#endif\n";
    }
}
