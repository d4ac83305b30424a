//! Programs that are nearly safe: loops that keep some invariant but for a rare input or round, each
//! followed by checks of what would hold if they always did.
//!
//! Invariant: any way to fill the holes gives a program that ends, and whose only undefined behaviour
//! is in the functions of `complete/proofs.h`. So no body changes `i`, `j`, `k` or a loop's bound.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const MOST_MARKS: u32 = 64;
/// Below this depth a hole takes only the first few of its templates, which end soon.
const DEEPEST: u32 = 4;
const SHALLOW_TEMPLATES: usize = 3;

const HEADER: &str = "#include \"proofs.h\"
static uint32_t g, words[4];
static uint8_t bytes[24];
static struct { uint16_t low; int16_t high; uint32_t *link; } record;
static uint32_t step(uint32_t value, uint32_t *place) { if (value & $S) *place += $S; return value > $B ? 1 : 2; }
static void subject(void) {
uint32_t x = 0, y = 0, a = $S, b = $S, c = 0, i = 0, j = 0, local[2] = {0, $B}, *p = &g;
g = words[0] = words[1] = words[2] = words[3] = record.low = record.high = 0, record.link = words;
__builtin_memset(bytes, 0, sizeof bytes);
";

/// The rest of a program, and how many bits of each input byte it uses.
const PROGRAMS: &[(&str, u32)] = &[
    ("x = input(), y = input();\n$L\n$A\n$A", 8),
    ("x = input(), y = input();\n$L\n$A\n$A", 8),
    ("x = input(), y = input();\n$T\n$L\n$A\n$L\n$A", 8),
    ("x = input(), y = input();\n$T\n$T\n$T\n$A\n$T\n$A", 8),
    (
        "while ((x = input() & 3)) {\nswitch (x) {\ncase 1: $Z break;\ncase 2: $Z $Z break;\ndefault: $Z\n}\n$Y\n}\n$Y",
        2,
    ),
    (
        "y = input() & 3;\nwhile ((x = input() & 3)) {\nif (x == 1) { $Z } else { $Z }\n$Z\n$Y\n}\n$Y",
        2,
    ),
    (
        "for (i = 0; i < 8; i++) {\nx = input() & 3;\n$Z\n$T\n}\n$A\n$Y",
        2,
    ),
];

/// Each hole's letter with its templates. `$B`, `$S` and `$M` are a byte, a small number and a mark.
const HOLES: &[(char, &[&str])] = &[
    // A place, a value and a loop's bound.
    (
        'V',
        &[
            "a",
            "b",
            "c",
            "a",
            "b",
            "g",
            "*p",
            "local[1]",
            "words[$E & 3]",
            "record.low",
            "record.high",
            "*record.link",
            "bytes[$E & 15]",
        ],
    ),
    (
        'E',
        &[
            "x",
            "y",
            "i",
            "$S",
            "$B",
            "a",
            "b",
            "j",
            "(uint32_t)$V",
            "($E + $E)",
            "($E - $S)",
            "($E * $S)",
            "($E >> 1)",
            "($E & $B)",
            "(uint32_t)(int8_t)$E",
        ],
    ),
    (
        'N',
        &["x", "y", "(x & 15)", "$B", "(x + $S)", "(y >> 2)", "40"],
    ),
    // A condition, and one that seldom holds.
    (
        'C',
        &[
            "(i & 1)",
            "(x > $B)",
            "(y & $S)",
            "$E < $E",
            "$E == $E",
            "(int32_t)$E < 0",
            "($C && $C)",
            "($C || $C)",
            "$R",
        ],
    ),
    (
        'R',
        &[
            "(x == $B && i == $S)",
            "i == $B",
            "(y == $B && x == $B)",
            "(i == y && x == $B)",
            "(i + 1 == x && y == $B)",
            "$V == $B",
            "i > 250",
        ],
    ),
    // A statement.
    (
        'T',
        &[
            "$V += $S;",
            "if ($C) a++; else b++;",
            "if ($R) $V += 1;",
            "if ($R) $V = $E;",
            "if ($R) { $T }",
            "$V = $E;",
            "$V ^= $E;",
            "$V -= $S;",
            "a += 2, b++;",
            "c += i;",
            "if ($C) { $T }",
            "if ($C) { $T } else { $T }",
            "if ($C) { $M }",
            "if ($R) { $M }",
            "p = $C ? &g : words + ($E & 3);",
            "if ($C) p = local, *p += 1, p = &g;",
            "record.link = $C ? &g : words;",
            "c += step($E, $C ? &g : local);",
            "bytes[$E & 15] = $E;",
            "store(bytes, c++ & 31, 24, $E);",
            "switch ($E & 7) { case 0: $T break; case 1: $T case 5: $M break; }",
            "{ uint32_t scoped[2] = {$E, $E}; b += scoped[$E & 1]; }",
            "{ uint32_t *block = malloc(8); block[0] = $E, block[1] = a; a = block[$E & 1]; free(block); }",
        ],
    ),
    // A loop.
    (
        'L',
        &[
            "for (i = 0; i < $N; i++) { $T $T }",
            "for (i = 0; i < $N; i++) { a += 2, b++; $T }",
            "for (i = 0; i < $N; i++) { if ($C) a++; else b++; $T }",
            "for (i = 0; i < $N; i++) { c += $S; if ($R) c++; }",
            "for (i = 0; i < $N; i++) { $T if ($R) break; $T $A }",
            "for (i = 0; i < $N; i++) { if ($C) continue; $T }",
            "for (i = $N; i > 0; i--) { $T }",
            "for (i = 0; i <= $N; i += 3) { $T }",
            "for (i = x; (uint8_t)i != y; i++) { a += $S; $T }",
            "for (int8_t k = x; k > -100; k -= 2) { i++; $T }",
            "for (i = 0; i < (x & 31); i++) for (j = 0; j < (y & 7); j++) { $T }",
            "for (i = 0; i < (x & 15); i++) { for (j = i; j; j--) { b++; $T } $T }",
            "i = 0, j = $N;\nwhile (i < j) { if ($C) i++; else j--; $T }",
            "i = 0;\ndo { $T } while (++i < $N);",
            "c = 0;\nfor (i = 0; i < (x & 15) + 6; i++) { if ($C) store(bytes, c++, 24, 1); store(bytes, c++, 24, i); }",
            "for (i = 0; i < 20 * (x == $B) * y + (y & 7); i++) { a += $S; $T }",
            "for (i = 0; i < 6000 * (x == $B && y < 2); i++) { a += $S; if (i == 5000) b ^= y; }",
        ],
    ),
    // A check of what nearly always holds.
    (
        'A',
        &[
            "if ($V == $B) { $M }",
            "if (a - 2 * b == $S) { $M }",
            "if ($V > 2 * i + $S) { $M }",
            "if (a + b - i == $S + $S) { $M }",
            "if (a + b > i + 14) { $M }",
            "if (i > x + $S) { $M }",
            "if (i == $B && $V == $S) { $M }",
            "if ($V & 1) { $M }",
            "if (c != $S * i) { $M }",
            "if ($V < $V) { $M }",
            "if ((int32_t)$V < 0) { $M }",
            "if ($V > 1000) { $M }",
            "require($V != $B);",
            "require($V <= 3 * i + 20);",
            "c = divide(a, $V - $B);",
            "store(bytes, $V, 24, 0);",
        ],
    ),
    // A step of a machine with few states, and a check of one.
    (
        'Z',
        &[
            "a = (a + 1) % 5;",
            "if (a == $S) b = (b + x) & 7;",
            "c = x;",
            "if (b > 2) a = $S & 3;",
            "g = (g * 2 + (x & 1)) & 15;",
            "if (c == x) words[x] ^= 1;",
            "p = words + (a & 3);",
            "*p = x & 1;",
            "if (y == x) c = 0;",
            "record.low = (record.low + x) % 6;",
            "if (a == y) y = (y + 1) & 3;",
            "local[x & 1] = a & 1;",
            "b++;",
        ],
    ),
    (
        'Y',
        &[
            "if (a == $S && b == $S) { $M }",
            "if (g == 8 + $S) { $M }",
            "if (c == y && *p) { $M }",
            "if (words[1] && words[2] && a == $S) { $M }",
            "if (record.low == 5 && local[0]) { $M }",
            "require(a != 4 || b != 7 || c != 3);",
            "if (b == 12) { $M }",
        ],
    ),
];

pub fn program(seed: u64) -> String {
    let mut random = SmallRng::seed_from_u64(seed);
    let (body, bits) = PROGRAMS.choose(&mut random).expect("there are some");
    let mut filler = Filler { random, marks: 0 };
    filler.fill(&format!("{HEADER}{body}\n}}\nEXPORT({bits})\n"), 0)
}

struct Filler {
    random: SmallRng,
    marks: u32,
}

impl Filler {
    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let mut rest = piece.chars();
            text += &self.hole(rest.next().expect("a hole has a letter"), depth);
            text.extend(rest);
        }
        text
    }

    fn hole(&mut self, letter: char, depth: u32) -> String {
        match letter {
            'B' => self.random.random::<u8>().to_string(),
            'S' => self.random.random_range(0..8).to_string(),
            'M' => {
                self.marks += 1;
                format!("reach({});", (self.marks - 1) % MOST_MARKS)
            }
            _ => {
                let (_, all) = HOLES
                    .iter()
                    .find(|(known, _)| *known == letter)
                    .expect("the grammar has this hole");
                let allowed = if depth < DEEPEST {
                    all
                } else {
                    &all[..SHALLOW_TEMPLATES]
                };
                let template = allowed.choose(&mut self.random).expect("no table is empty");
                self.fill(template, depth + 1)
            }
        }
    }
}
