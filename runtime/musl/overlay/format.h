/* The printf family, with glibc's behaviour.
 *
 * Text that the program cannot read back is handed to the engine as terms and never forks; its
 * length is a term too. Text that is stored forks once for each length that it can have. */
#ifndef KLEE_MUSL_FORMAT_H
#define KLEE_MUSL_FORMAT_H

#include "libc/engine.h"
#include "posix/model.h"
#include <stdarg.h>

struct sink {
  /* One of the KLEE_OUTPUT values. */
  int output;
  /* Takes the text of a sink whose output is KLEE_OUTPUT_STORED. */
  void (*store)(struct sink *sink, const char *bytes, size_t count);
  size_t length;
  /* Set for wprintf and its kin. */
  const struct wide_printing *wide;
  /* Set if stdout has to know of the text that is not stored. */
  void (*note_shown)(bool ends_line);
};

static inline void note_open_line(const struct sink *sink) {
  if (sink->note_shown)
    sink->note_shown(false);
}

struct directive;
union argument;

/* What differs when the format and the output are wide. The directives are then read from a narrow
 * copy of the format, and `store` widens the ASCII that the other conversions give. */
struct wide_printing {
  /* Takes a part of the narrow copy. */
  void (*put_literal)(struct sink *sink, const char *start, size_t count);
  /* For %c and %s. False, with errno set, if the value has no text. */
  bool (*put_text)(struct sink *sink, const struct directive *directive,
                   const union argument *value);
};

/* What the narrow copy of a wide format has for all other characters. */
enum { NOT_ASCII = 0x7f };

/* Returns what printf does. */
int __klee_format(struct sink *sink, const char *format, va_list arguments);

/* Only `count` has to be concrete. */
void __klee_sink_write(struct sink *sink, const char *bytes, size_t count);
void __klee_sink_slice(struct sink *sink, const char *bytes, size_t count, size_t start,
                       size_t length);
void __klee_sink_repeat(struct sink *sink, char byte, size_t times);

/* `value` itself, which for a sink that stores is made concrete by one path for each value. */
size_t __klee_sink_settle(const struct sink *sink, size_t value);

/* The length of `text`, at most `limit`. `*extent` gets a concrete bound on it, up to which the
 * text can be read. */
size_t __klee_sink_measure(const struct sink *sink, const char *text, size_t limit, size_t *extent);

/* Where an argument comes from, unless it is a position counted from 1. */
enum { NO_ARGUMENT = -1, NEXT_ARGUMENT = 0 };

struct directive {
  struct klee_field field;
  int value_source, width_source, precision_source;
  /* In bytes, as the length modifier gives it for an integer. */
  int size;
  bool is_long_double, is_wide, has_locale_flags;
};

union argument {
  unsigned long long integer;
  void *pointer;
  double real;
  long double long_real;
};

/* Reads the directive that follows a '%', and returns its end, or null with errno set. */
const char *__klee_parse_directive(const char *text, struct directive *directive);

/* Takes the next argument, as the directive's type, or as an int if there is no directive. */
void __klee_next_argument(va_list *arguments, const struct directive *directive,
                          union argument *value);

/* The same by position, leaving `arguments` at the first. */
void __klee_argument_at(int position, const char *format, va_list *arguments,
                        const struct directive *directive, union argument *value);

#endif
