/* Regular expressions in all of GNU's syntaxes, compiled to programs for a backtracking matcher.
 *
 * Characters are only ever compared, never used to build tables, so a symbolic pattern forks on
 * which of its characters are operators, and a symbolic text on whether they match. */
#ifndef KLEE_MUSL_REGEX_PROGRAM_H
#define KLEE_MUSL_REGEX_PROGRAM_H

#include "libc/engine.h"
#include <regex.h>

enum opcode {
  OP_CHARACTER, /* `first` */
  OP_SET,       /* any of the next `first` instructions, or none of them if `second` */
  OP_RANGE,     /* in a set: `first` to `second` */
  OP_CLASS,     /* in a set: the class numbered `first` */
  OP_ASSERT,    /* the `enum assertion` in `first` */
  OP_BACK_REFERENCE,
  OP_SAVE,  /* the position, in slot `first`; group N has slots 2N and 2N + 1 */
  OP_SPLIT, /* go on, and later try `first` instructions ahead */
  OP_JUMP,  /* `first` instructions ahead */
  OP_LOOP,  /* jump, unless the position is still the one in slot `second` */
  OP_MATCH,
};

enum assertion { LINE_START, LINE_END, TEXT_START, TEXT_END, WORD_START, WORD_END, EDGE, NO_EDGE };

struct instruction {
  enum opcode opcode;
  int first, second;
};

/* What the `buffer` of a regex_t points to. */
struct re_dfa_t {
  struct instruction *code;
  int length, capacity;
  /* Loops number their slots from -1 down. */
  int loops;
  bool has_back_references, repeats_groups;
  /* Whether a repeated group, or two alternatives, can be empty. glibc chooses otherwise there. */
  bool has_empty_choices;
};

/* Sets `buffer`, `re_nsub` and `syntax`, after reading `translate`. */
reg_errcode_t __klee_regex_compile(regex_t *regex, const char *pattern, size_t length,
                                   reg_syntax_t syntax);

struct search {
  const char *text;
  int length;
  /* The places where a match may start, in this order. */
  int first_start, last_start;
  bool starts_line, ends_line;
  /* Receives the first `group_count` groups. */
  regmatch_t *groups;
  size_t group_count;
};

/* Where the longest match at the first possible place starts, or -1. */
int __klee_regex_search(const regex_t *regex, const struct search *search);

/* Reads one character, through the regex's translation table. */
int __klee_regex_decode(const regex_t *regex, const char *text, size_t limit, int *size);

/* The upper case of a character, if the regex ignores case. Ranges are of these, as in glibc. */
int __klee_regex_fold(const regex_t *regex, int c);

/* The number of a class such as "alpha", or -1. */
int __klee_regex_class(const char *name, size_t length);

#endif
