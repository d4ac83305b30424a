//! The C that programs are made of, as templates.
//!
//! Invariant: any way to fill the holes, and to leave statements out, gives a program that ends and
//! has no undefined behaviour but in the functions of `complete/subject.h`. So `p` always points to
//! four words, `text` keeps its last zero, and only a whole statement or condition has an effect.
//!
//! | Hole | Stands for |
//! |---|---|
//! | `$E`, `$F`, `$C` | A `uint32_t`, a floating-point value, a condition |
//! | `$V` | A place to store an integer |
//! | `$B`, `$K` | A constant: a byte, any word |
//! | `$M` | A new mark |
//! | `$G` | A function that was defined earlier |
//! | `$BODY` | Statements, on a line of its own |
//! | `$LOOP` | The same, where `break` and `continue` may be used |
//! | `$SEALED` | The same, which must be left at their end |

pub const HEADER: &str = r#"#include "subject.h"

static const uint8_t table[16] = {$B, $B, $B, $B, $B, $B, $B, $B, $B, $B, $B, $B, $B, $B, $B, $B};
static uint8_t bytes[8];
static uint32_t words[4], rows[2][4], *pointers[2];
static char text[8];
static struct record { uint8_t small; int16_t medium; uint32_t bits : 5, more : 11; uint64_t large; } records[2];
static union { uint32_t word[2]; uint16_t half[4]; uint8_t byte[8]; } overlay;

static uint32_t truncated(double value) { return value > -1e9 && value < 1e9 ? (int32_t)value : 7; }
static uint32_t sign(int value) { return (value > 0) - (value < 0); }
static uint32_t offset(const char *found) { return found ? found - text : 9; }
static uint32_t f0(uint32_t x, uint32_t y, uint32_t *p) { return x + p[y & 3]; }"#;

pub const LOCALS: &str = "uint32_t a = x ^ $B, b = y + $B, i = 1, local[4] = {$K, y, $B, x};
float f = x * 0.25f;
double g = y - 100.5;";

/// The native build calls the subject many times, so it sets every global first.
pub const SETUP: &str = "uint32_t *p = words;
for (int n = 0; n < 8; n++) bytes[n] = n * $B, overlay.byte[n] = n + $B, rows[n / 4][n % 4] = n * $K;
words[0] = $K, words[1] = x, words[2] = $B, words[3] = y << 8;
pointers[0] = words, pointers[1] = rows[1];
records[0] = (struct record){x, -$B, 3, y, $K}, records[1] = (struct record){$B, y, x, 5, 0};
memcpy(text, \"1a b-2c\", 8);
text[$B % 3] = x;";

pub const RESULT: &str = "return a + 3 * b + 5 * local[1] + 7 * p[2] + 11 * bytes[3] + overlay.word[0] + records[1].medium;";

pub const CONSTANTS: &[u32] = &[
    0,
    1,
    2,
    127,
    128,
    255,
    256,
    0xffff,
    0x7fff_ffff,
    0x8000_0000,
    u32::MAX,
];

pub const WORD_LEAVES: &[&str] = &["x", "x", "y", "y", "a", "a", "b", "b", "i", "$B", "$K"];

pub const WORDS: &[&str] = &[
    "($E + $E)",
    "($E - $E)",
    "($E * $E)",
    "($E & $E)",
    "($E | $E)",
    "($E ^ $E)",
    "(~$E)",
    "(-$E)",
    "($E << ($E & 31))",
    "($E >> ($E & 7))",
    "($E / ($E | 1))",
    "($E % ($B + 1))",
    "(uint32_t)((int32_t)$E >> ($E & 31))",
    "(uint32_t)((int32_t)$E / (int32_t)(($E & 15) + 1))",
    "(uint32_t)((int16_t)$E % -7)",
    "(uint32_t)(int8_t)$E",
    "(uint32_t)(uint16_t)$E",
    "(uint32_t)((uint64_t)$E * $K >> 29)",
    "(uint32_t)((int64_t)(int32_t)$E * (int8_t)$E >> 32)",
    "(uint32_t)abs((int16_t)$E)",
    "(uint32_t)__builtin_popcount($E)",
    "(uint32_t)__builtin_clz($E | 1)",
    "__builtin_bswap32($E)",
    "__builtin_rotateleft32($E, $E)",
    "($E < $E ? $E : $E)",
    "(uint32_t)($E == $E)",
    "(uint32_t)table[$E & 15]",
    "(uint32_t)$V",
    "(uint32_t)$V",
    "(uint32_t)$V",
    "(uint32_t)(p == words)",
    "truncated($F)",
    "truncated($F)",
];

pub const PLACES: &[&str] = &[
    "a",
    "a",
    "b",
    "b",
    "*p",
    "p[$E & 3]",
    "local[$E & 3]",
    "bytes[$E & 7]",
    "rows[$E & 1][$E & 3]",
    "pointers[$E & 1][$E & 3]",
    "((uint8_t *)p)[$E & 15]",
    "overlay.byte[$E & 7]",
    "overlay.half[$E & 3]",
    "records[$E & 1].medium",
    "records[$E & 1].more",
    "records[$E & 1].large",
];

pub const FLOAT_LEAVES: &[&str] = &[
    "f",
    "g",
    "(float)x",
    "(double)(int8_t)y",
    "0.1f",
    "(-2.5)",
    "1e30f",
];

pub const FLOATS: &[&str] = &[
    "($F + $F)",
    "($F - $F)",
    "($F * $F)",
    "($F / $F)",
    "(-$F)",
    "(float)$F",
    "(float)$E",
    "(double)(int32_t)$E",
    "(double)((long double)$F * 3)",
    "fabs($F)",
    "floor($F)",
];

pub const COMPARISONS: &[&str] = &[
    "$E < $E",
    "($E & 255) > $B",
    "($E & 255) <= $B",
    "($E & 255) == $B",
    "(int8_t)$E < (int8_t)$E",
    "(int32_t)$E >= 0",
    "$E % 3 == 1",
    "($E & 4)",
    "x * 256 + y == $B * 251",
    "$F < $F",
    "$F >= $B",
    "$F != $F",
    "isdigit($E & 127)",
];

pub const CONDITIONS: &[&str] = &[
    "($C && $C)",
    "($C || $C)",
    "!($C)",
    "($C && $M && $C)",
    "($C || ($M && $C))",
];

pub const SIMPLE_STATEMENTS: &[&str] = &[
    "$V = $E;",
    "$V = $E;",
    "$V = $E;",
    "$V ^= $E;",
    "a += $E;",
    "b = $C ? $E : $E;",
    "if ($C) a = $E;",
    "if ($C) b ^= $B; else a += $B;",
    "f = $F;",
    "g = $F;",
    "mark($E & 1);",
    "p = $C ? local : words;",
    "p = rows[$E & 1];",
    "p = pointers[$E & 1];",
    "pointers[$E & 1] = rows[$E & 1];",
    "records[$E & 1] = records[$E & 1];",
    "a = $G($E, $E, p);",
    "b += $G($E, $E, local);",
    "a ^= ($C ? $G : $G)($E, $E, p);",
    "for (int n = 0; n < 8; n++) bytes[n] += a >> n;",
];

pub const LIBRARY_CALLS: &[&str] = &[
    "text[$E % 7] = $E;",
    "mark(strlen(text));",
    "mark(sign(strcmp(text, \"1a b-2c\")));",
    "mark(sign(strncmp(text, \"1ab\", $E & 3)));",
    "mark(sign(memcmp(bytes, text, $E & 3)));",
    "mark(offset(strchr(text, 'a')));",
    "mark(offset(strrchr(text, $E & 127)));",
    "mark(offset(memchr(text, $E & 255, 7)));",
    "mark(offset(strstr(text, \"a \")));",
    "a += strspn(text, \"12a\");",
    "b += atoi(text);",
    "a = toupper($E & 127);",
    "strcpy((char *)bytes, text);",
    "memmove(bytes + ($E & 3), bytes + 1, $E & 3);",
    "memset(p, $E, $E & 15);",
    "memcpy(&overlay, table + ($E & 7), 8);",
];

pub const FAULTS: &[&str] = &[
    "a = divide(__LINE__, $E, $E & 31);",
    "b = shift(__LINE__, $E, $E % 35);",
    "a += load(__LINE__, bytes, (int32_t)($E % 10) - 1, 8);",
    "store(__LINE__, (uint8_t *)local, $E % 18, 16);",
    "require(__LINE__, $C || $C);",
    "{
  uint32_t size = 1 + ($E & 7);
  uint8_t *block = calloc(size, 1);
  if ($C) free(block), size = 0;
  b += load(__LINE__, block, $E & 1, size);
  if (size) free(block);
}",
];

pub const COMPOUND_STATEMENTS: &[&str] = &[
    "if ($C) {\n  $M;\n  $BODY\n}",
    "if ($C) {\n  $M;\n  $BODY\n} else {\n  $BODY\n}",
    "if ($C) {\n  $BODY\n} else if ($C) {\n  $M;\n  $BODY\n}",
    "for (uint32_t n = $E & 3, i = 0; i < n; i++) {\n  $M;\n  $LOOP\n}",
    "for (uint32_t n = $E & 255; n; n >>= 3) {\n  $LOOP\n  $M;\n}",
    "for (uint32_t i = 0; i < 2; i++) {\n  $LOOP\n}",
    "switch ($E % 7) {
case 0:
  $M;
  $BODY
case 2:
case 3:
  $M;
  break;
case 5:
  $BODY
  break;
default:
  $M;
}",
    "switch ($E & 255) {
case 0 ... 9: a = $B; break;
case 'a': a = $B; $M; break;
case 128: a = $B; break;
case 255: a = $B; $M;
}",
    "klee_open_merge();\nif ($C) {\n  $M;\n  $SEALED\n} else {\n  $SEALED\n}\nklee_close_merge();",
    "klee_open_merge();\n{\n  $SEALED\n}\nklee_close_merge();",
    "{
  uint32_t *saved = p, *block = calloc(4 + ($E & 3), 4);
  block[$E & 3] = $E;
  if ($C) p = block;
  $SEALED
  a += block[$E & 3];
  p = saved;
  free(block);
}",
    "{
  uint32_t size = 1 + ($E & 7), larger = size + ($E & 3);
  uint8_t *block = malloc(size);
  memset(block, $E, size);
  block[$E % size] = $E;
  block = realloc(block, larger);
  b += block[$E % size];
  free(block);
}",
    "{
  struct node { uint32_t key; struct node *next; } *head = 0, *node;
  for (uint32_t n = $E % 3; n; n--) node = malloc(sizeof *node), *node = (struct node){$E + n, head}, head = node;
  for (; head; node = head, head = head->next, free(node))
    if (head->key & 2) $M;
}",
];

pub const RETURN: &str = "if ($C) return $M, $E;";
pub const LOOP_EXITS: &[&str] = &["if ($C) break;", "if ($C) continue;"];
