/* Formatting into memory. */
#include "format.h"
#include <stdio.h>
#include <string.h>

struct memory_sink {
  struct sink sink;
  char *cursor;
  size_t room;
};

static void store(struct sink *sink, const char *bytes, size_t count) {
  struct memory_sink *memory = (struct memory_sink *)sink;
  if (fork_on(count > memory->room))
    count = __klee_sink_settle(sink, memory->room);
  if (!count)
    return;
  memcpy(memory->cursor, bytes, count);
  memory->cursor += count;
  memory->room -= count;
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
  struct memory_sink memory = {{KLEE_OUTPUT_STORED, store, 0}, buffer, size ? size - 1 : 0};
  int length = __klee_format(&memory.sink, format, arguments);
  if (size)
    *memory.cursor = '\0';
  return length;
}
