/* Formatting onto a stream. */
#include "stream.h"

int vfprintf(FILE *stream, const char *format, va_list arguments) {
  FLOCK(stream);
  struct stream_sink open;
  __klee_open_sink(&open, stream);
  int length = __klee_format(&open.sink, format, arguments);
  FUNLOCK(stream);
  return open.has_failed ? -1 : length;
}
