/* Where formatted text goes. */
#include "format.h"
#include <string.h>

void __klee_sink_write(struct sink *sink, const char *bytes, size_t count) {
  sink->length += count;
  if (!count)
    return;
  if (sink->note_shown)
    sink->note_shown(is_surely_zero(bytes[count - 1] - '\n'));
  if (sink->output == KLEE_OUTPUT_STORED)
    sink->store(sink, bytes, count);
  else if (sink->output != KLEE_OUTPUT_DISCARDED)
    __klee_print(sink->output, bytes, count);
}

void __klee_sink_slice(struct sink *sink, const char *bytes, size_t count, size_t start,
                       size_t length) {
  if (sink->output == KLEE_OUTPUT_STORED || !(klee_is_symbolic(start) | klee_is_symbolic(length))) {
    __klee_sink_write(sink, bytes + start, length);
    return;
  }
  sink->length += length;
  note_open_line(sink);
  if (sink->output != KLEE_OUTPUT_DISCARDED)
    __klee_print_slice(sink->output, bytes, count, start, length);
}

void __klee_sink_repeat(struct sink *sink, char byte, size_t times) {
  if (is_surely_zero(times))
    return;
  if (sink->output != KLEE_OUTPUT_STORED) {
    sink->length += times;
    note_open_line(sink);
    if (sink->output != KLEE_OUTPUT_DISCARDED)
      __klee_print_repeated(sink->output, byte, times);
    return;
  }
  char run[256];
  memset(run, byte, sizeof run);
  for (times = __klee_sink_settle(sink, times); times > sizeof run; times -= sizeof run)
    __klee_sink_write(sink, run, sizeof run);
  __klee_sink_write(sink, run, times);
}

size_t __klee_sink_settle(const struct sink *sink, size_t value) {
  if (sink->output != KLEE_OUTPUT_STORED || !klee_is_symbolic(value))
    return value;
  /* Volatile, or the optimiser would hand back `value`. */
  volatile size_t candidate = 0;
  while (candidate != value)
    candidate++;
  return candidate;
}

size_t __klee_sink_measure(const struct sink *sink, const char *text, size_t limit,
                           size_t *extent) {
  if (sink->output == KLEE_OUTPUT_STORED)
    return *extent = strnlen(text, limit);

  __klee_require_readable(text, limit != 0);
  size_t index = 0;
  if (!klee_is_symbolic(limit))
    for (;; index++) {
      if (index == limit || is_surely_zero(text[index]))
        return *extent = index;
      if (klee_is_symbolic(text[index]))
        break;
    }

  size_t length = index;
  bool continues = true;
  for (size_t readable = 0; !is_surely_zero(continues &= index < limit); index++) {
    if (!readable)
      readable = __klee_readable_bytes(text + index, 256);
    /* Where reading might fault, only the paths that must read go on. */
    if (readable)
      readable--;
    else if (!continues)
      break;
    continues &= text[index] != '\0';
    if (is_surely_zero(continues))
      break;
    length += continues;
  }
  *extent = index;
  return length;
}
