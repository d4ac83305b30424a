//! Makes a program from a seed by filling the holes of the grammar.
//!
//! Invariant: a seed names one program, and each of its statements is a range of whole lines.

use std::ops::Range;

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};

use crate::complete::grammar::*;

const EXPRESSION_DEPTH: u32 = 2;
const NESTING: u32 = 2;
const HELPERS: u32 = 2;

#[derive(Clone, Default)]
pub struct Program {
    lines: Vec<String>,
    /// Outer statements come after those that they hold.
    pub statements: Vec<Range<usize>>,
    /// Whether a float can bear on the outcome or the result.
    pub has_floats: bool,
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator {
            random: SmallRng::seed_from_u64(seed),
            program: Self::default(),
            marks: 0,
            functions: 1,
        };
        generator.program.has_floats = generator.random.random();
        generator.whole_program();
        generator.program
    }

    /// The program without these lines, unless they are gone already.
    pub fn without(&self, statement: Range<usize>) -> Option<Self> {
        let mut smaller = self.clone();
        smaller.lines[statement].fill(String::new());
        (smaller.lines != self.lines).then_some(smaller)
    }

    pub fn has_merge_region(&self) -> bool {
        (self.lines.iter()).any(|line| line.contains("klee_open_merge"))
    }

    pub fn text(&self) -> String {
        let kept = self.lines.iter().filter(|line| !line.is_empty());
        kept.flat_map(|line| [line, "\n"]).collect()
    }
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Context {
    nesting: u32,
    may_return: bool,
    may_leave_loop: bool,
}

struct Generator {
    random: SmallRng,
    program: Program,
    marks: u32,
    /// How many functions are defined, and so may be called without recursion.
    functions: u32,
}

impl Generator {
    fn whole_program(&mut self) {
        let outermost = Context {
            nesting: 0,
            may_return: true,
            may_leave_loop: false,
        };
        let input_size = self.random.random_range(1..=2);
        self.emit(HEADER, "", outermost);
        for number in 1..=HELPERS {
            let head = format!("static uint32_t f{number}(uint32_t x, uint32_t y, uint32_t *p) {{");
            let body = format!("{LOCALS}\n$BODY\n{RESULT}");
            self.function(
                &head,
                &body,
                Context {
                    nesting: 1,
                    ..outermost
                },
            );
        }
        let second_input = if input_size == 1 {
            "y = (x * 37 + $B) & 255;\n"
        } else {
            ""
        };
        let body = format!(
            "{second_input}{SETUP}\n{LOCALS}\n$BODY\n$BODY\n$BODY\n$BODY\nmark($E & 1);\n{RESULT}"
        );
        self.function(
            "static uint32_t subject(uint32_t x, uint32_t y) {",
            &body,
            outermost,
        );
        self.emit(&format!("EXPORT({input_size})"), "", outermost);
    }

    fn function(&mut self, head: &str, body: &str, context: Context) {
        self.emit(head, "", context);
        self.emit(body, "  ", context);
        self.emit("}", "", context);
        self.functions += 1;
    }

    fn emit(&mut self, template: &str, indent: &str, context: Context) {
        for line in template.lines() {
            let hole = line.trim_start();
            let mut inner = context;
            match hole {
                "$BODY" => {}
                "$LOOP" => inner.may_leave_loop = true,
                "$SEALED" => (inner.may_return, inner.may_leave_loop) = (false, false),
                _ => {
                    let filled = self.fill(line, EXPRESSION_DEPTH);
                    self.program.lines.push(format!("{indent}{filled}"));
                    continue;
                }
            }
            let indent = format!("{indent}{}", &line[..line.len() - hole.len()]);
            for _ in 0..self.random.random_range(1..=2) {
                self.statement(&indent, inner);
            }
        }
    }

    fn statement(&mut self, indent: &str, context: Context) {
        let template = match self.random.random_range(0..20) {
            0..8 if context.nesting < NESTING => self.pick(COMPOUND_STATEMENTS),
            8..10 => self.pick(LIBRARY_CALLS),
            10..12 => self.pick(FAULTS),
            12 if context.may_return && context.nesting > 0 => RETURN,
            13..16 if context.may_leave_loop => self.pick(LOOP_EXITS),
            _ => self.pick(SIMPLE_STATEMENTS),
        };
        let (start, nesting) = (self.program.lines.len(), context.nesting + 1);
        self.emit(template, indent, Context { nesting, ..context });
        self.program
            .statements
            .push(start..self.program.lines.len());
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &self.hole(hole, depth);
            text += rest;
        }
        text
    }

    fn hole(&mut self, hole: &str, depth: u32) -> String {
        let is_leaf = depth == 0 || self.random.random_ratio(2, 5);
        let (templates, depth) = match hole {
            "E" if is_leaf => (WORD_LEAVES, 0),
            "E" => (WORDS, depth - 1),
            "F" if is_leaf => (FLOAT_LEAVES, 0),
            "F" => (FLOATS, depth - 1),
            "C" if is_leaf || self.random.random() => (COMPARISONS, depth),
            "C" => (CONDITIONS, depth - 1),
            "V" => (PLACES, depth.saturating_sub(1)),
            "B" => return format!("{}u", self.random.random::<u8>()),
            "K" if self.random.random() => return format!("{}u", self.pick_constant()),
            "K" => return format!("{}u", self.random.random::<u32>()),
            "G" => return format!("f{}", self.random.random_range(0..self.functions)),
            "M" => {
                self.marks += 1;
                return format!("mark({})", self.marks);
            }
            _ => unreachable!("the grammar has no hole ${hole}"),
        };
        let template = self.pick(templates);
        self.fill(template, depth)
    }

    fn pick_constant(&mut self) -> u32 {
        *CONSTANTS.choose(&mut self.random).expect("there are some")
    }

    fn pick(&mut self, templates: &[&'static str]) -> &'static str {
        let is_allowed = |template: &&&str| self.program.has_floats || !template.contains("$F");
        let allowed = templates.iter().filter(is_allowed);
        allowed.choose(&mut self.random).expect("no table is empty")
    }
}
